//! Ctrl-C and `kill` at each stage.

use super::{EARLIER, PROGRAM, Site, VERIFY, commands, eventually, said};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

/// Says that the stage is reached, and stays in it.
const STAY: &str = ": > \"$SITE/reached\"; sleep 600";
const COMPILE: &str = "PATH=$USUAL_PATH exec cc \"$@\"";

fn is_reached(site: &Site) -> bool {
    site.path("reached").exists()
}

/// Stops a command at a stage, as a terminal does and as `kill` does. Returns the last site.
fn interrupt(arguments: &str, set_up: impl Fn() -> Site, is_ready: fn(&Site) -> bool) -> Site {
    let [_, site] = [(libc::SIGINT, -1), (libc::SIGTERM, 1)].map(|(signal, group)| {
        let site = set_up();
        let child = site.command(arguments).process_group(0).spawn().unwrap();
        let was_ready = eventually(|| is_ready(&site));
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(group * child.id() as i32, signal) };
        let output = child.wait_with_output().unwrap();
        let story = format!("{arguments}, signal {signal}\n{}", said(&output));
        assert!(was_ready && output.stdout.is_empty(), "{story}");
        assert_eq!(output.status.signal(), Some(signal), "{story}");
        site.assert_clean(&story);
        for (_, page) in commands() {
            assert_eq!(site.0.read(page), EARLIER, "{story}");
        }
        site
    });
    site
}

fn with_tool(name: &str, script: &str) -> Site {
    let site = Site::new(PROGRAM);
    site.install(name, script);
    site
}

#[test]
fn while_preprocessing() {
    for (arguments, _) in commands() {
        interrupt(arguments, || with_tool("cc", STAY), is_reached);
    }
}

#[test]
fn while_another_solver_works() {
    let options = "--engine sat --solver z3";
    for arguments in [format!("a.c {options}"), format!("batch a.c -- {options}")] {
        interrupt(&arguments, || with_tool("z3", STAY), is_reached);
    }
}

#[test]
fn while_localizing() {
    // Only a repair is compiled from a copy.
    let script = format!("case \"$*\" in *copy.c*) {STAY};; esac; {COMPILE}");
    let set_up = || {
        let body =
            "float x = any_float(); assume(x >= 0 && x <= 9); float y = x - 1; assert(y > x);";
        let site = Site::new(&format!(
            "int main(void) {{ {} }}",
            body.replace("; ", ";\n")
        ));
        site.install("cc", &script);
        site
    };
    interrupt("a.c", set_up, is_reached);
}

#[test]
fn while_writing_reports() {
    let set_up = || {
        let site = Site::new(PROGRAM);
        let made = Command::new("mkfifo").arg(site.path("log")).status();
        assert!(made.unwrap().success());
        site
    };
    let arguments = format!("{VERIFY} --report page --sarif log");
    let site = interrupt(&arguments, set_up, |site| site.path("page").exists());
    assert!(site.0.read("page").ends_with("</html>"));
}

#[test]
fn while_confirming_natively() {
    let building = format!(": > \"$TMPDIR/object\"; {STAY}");
    let running = format!(
        "for last; do :; done; printf '#!/bin/sh\\n%s' '{STAY}' > \"$last\"; chmod +x \"$last\""
    );
    for stage in [building, running] {
        let script = format!("if [ $1 = -E ]; then {COMPILE}; fi; {stage}");
        interrupt(
            "a.c --confirm-native",
            || with_tool("cc", &script),
            is_reached,
        );
    }
}

#[test]
fn while_searching() {
    let script = format!("({COMPILE}); : > reached");
    let is_compiled =
        |site: &Site| is_reached(site) && site.path("tmp").read_dir().unwrap().count() == 0;
    let arguments = "search a.c --function lose --effort 1000000 --max-ulps 1e30 --jobs 2";
    interrupt(arguments, || with_tool("cc", &script), is_compiled);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn while_sampling() {
    let rename =
        "int prctl(int, ...), sleep(int); int main(void) { prctl(15, \"sample\"); sleep(600); }";
    let is_running = |site: &Site| site.processes().contains(&"sample".into());
    interrupt("stochastic a.c", || Site::new(rename), is_running);
    let comparing = "stochastic a.c --samples 2 --compare stay";
    interrupt(comparing, || with_tool("stay", STAY), is_reached);
}

#[test]
fn a_batch_resumes_and_keeps_its_earlier_pages() {
    let page = "fpverify-out/batch/tasks/b.c.html";
    let set_up = || {
        let site = with_tool(
            "cc",
            &format!("case \"$*\" in *b.c*) {STAY};; esac; {COMPILE}"),
        );
        site.0.write("b.c", &site.0.read("a.c"));
        std::fs::create_dir(site.path(page).parent().unwrap()).unwrap();
        site.0.write(page, EARLIER);
        site
    };
    let site = interrupt("batch a.c b.c --jobs 1", set_up, is_reached);
    assert_eq!(site.0.read(page), EARLIER);
    site.install("cc", COMPILE);
    let mut resumed = site.command("batch a.c b.c --resume");
    site.expect(&mut resumed, 1, "resuming with 1 of 2");
    assert!(site.0.read(page).ends_with("</html>"));
}

#[test]
fn a_limit_leaves_as_little_as_a_signal() {
    let site = with_tool("cc", STAY);
    site.expect(&mut site.command("a.c --timeout 0.2"), 3, "out of time");
    let script = "while :; do :; done";
    site.install("cc", script);
    let mut batch = site.command("batch a.c --timeout 0.1");
    site.expect(&mut batch, 3, "out of CPU time");
}

#[test]
fn a_crashed_task_is_an_error_and_is_run_again() {
    let site = with_tool("cc", "kill -ABRT $PPID; sleep 600");
    site.expect(&mut site.command("batch a.c"), 2, "crashed: a.c");
    site.install("cc", COMPILE);
    site.expect(&mut site.command("batch a.c --resume"), 1, "with 0 of 1");
}
