//! A full disk, a closed pipe, and folders that cannot be written.

use super::{BATCH, EARLIER, PROGRAM, STOCHASTIC, Site, commands, limited};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Command;

const OTHERS: [&str; 3] = ["a.c --emit smt2", "man", "completions bash"];

fn full() -> File {
    File::create("/dev/full").unwrap()
}

fn closed() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

/// Has the command obey permissions, even as root.
fn unprivileged(mut command: Command) -> Command {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    // SAFETY: a system call may be made between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
            Ok(())
        })
    };
    command
}

/// The exit code of a command whose page cannot be written: only a batch is nothing without it.
fn code_without_files(arguments: &str) -> i32 {
    if arguments == BATCH { 2 } else { 1 }
}

#[test]
fn a_result_that_cannot_be_printed_is_an_error() {
    let site = Site::new(PROGRAM);
    for arguments in commands().map(|(arguments, _)| arguments).chain(OTHERS) {
        let why = "cannot write the result: No space left";
        site.expect(site.command(arguments).stdout(full()), 2, why);
    }
}

#[test]
fn a_reader_that_has_gone_changes_no_exit_code() {
    let site = Site::new(PROGRAM);
    let failing = commands().map(|(arguments, _)| (arguments, 1));
    let others = OTHERS.map(|arguments| (arguments, 0));
    for (arguments, code) in failing.chain(others).chain([("absent.c", 2)]) {
        let mut command = site.command(arguments);
        site.expect(command.stdout(closed()).stderr(closed()), code, "");
    }
    let mut resumed = site.command("batch a.c --resume");
    site.expect(resumed.stderr(full()), 1, "unsafe: a.c");
}

#[test]
fn a_full_disk_leaves_no_earlier_report_and_no_half_of_one() {
    for (arguments, page) in commands() {
        let site = Site::new(PROGRAM);
        let built = "stochastic --tolerance 1e-3 --samples 8 -- ./a";
        if arguments == STOCHASTIC {
            // The compiler would be the first to fill the disk.
            site.0.write("b.c", "int printf(const char *, ...); int main(int n) { printf(\"%g\", n * 1e8f + 1 - 1e8f); }");
            let mut cc = std::process::Command::new("cc");
            assert!(
                cc.args(["-w", "b.c", "-o", "a"])
                    .current_dir(site.0.folder())
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let arguments = if arguments == STOCHASTIC {
            built
        } else {
            arguments
        };
        let mut command = limited(site.command(arguments), libc::RLIMIT_FSIZE, 4000);
        let why = format!("{page}: File too large");
        site.expect(&mut command, code_without_files(arguments), &why);
        assert!(!site.path(page).exists());
    }
}

#[test]
fn a_batch_that_filled_the_disk_resumes() {
    let site = Site::new(PROGRAM);
    site.0.write("b.c", &site.0.read("a.c"));
    let arguments = "batch a.c b.c --no-report --jobs 1 --resume";
    // The journal has room for one result and a half.
    let mut command = limited(site.command(arguments), libc::RLIMIT_FSIZE, 480);
    site.expect(&mut command, 2, "journal.jsonl: File too large");
    site.expect(&mut site.command(arguments), 1, "resuming with 1 of 2");
}

#[test]
fn no_room_for_temporaries_is_an_error() {
    let site = Site::new(PROGRAM);
    for (arguments, _) in commands() {
        let mut command = limited(site.command(arguments), libc::RLIMIT_FSIZE, 0);
        site.expect(&mut command, 2, "File too large");
    }
    site.permit("tmp", 0o555);
    for (arguments, _) in commands() {
        let why = "(set TMPDIR): Permission denied";
        site.expect(&mut unprivileged(site.command(arguments)), 2, why);
    }
}

#[test]
fn a_read_only_folder_costs_only_the_files() {
    let site = Site::new(PROGRAM);
    let permit = |mode| ["", "fpverify-out", "fpverify-out/batch"].map(|it| site.permit(it, mode));
    permit(0o555);
    for (arguments, page) in commands() {
        let mut command = unprivileged(site.command(arguments));
        site.expect(
            &mut command,
            code_without_files(arguments),
            "Permission denied",
        );
        assert_eq!(site.0.read(page), EARLIER);
    }
    for (option, file) in [("sarif", "s"), ("harness", "h.c"), ("witness", "w.yml")] {
        let command = site.command(&format!("a.c --verdict-only --{option} {file}"));
        let why = format!("cannot write {file}: Permission denied");
        site.expect(&mut unprivileged(command), 1, &why);
    }
    permit(0o755);
}
