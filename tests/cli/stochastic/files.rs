//! What a program does to files stays in its own folder.

use super::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

fn with_data() -> Project {
    let project = project("");
    fs::create_dir_all(project.folder().join("data/folder")).unwrap();
    let names =
        "appended updated absolute target renamed replaced removed cut kept linked folder/inner";
    for name in names.split(' ') {
        project.write(&format!("data/{name}"), name);
    }
    symlink("target", project.folder().join("data/link")).unwrap();
    project
}

/// The name, mode and content of everything under a folder.
fn snapshot(folder: &Path) -> Vec<String> {
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let describe = |path: PathBuf| {
        let mode = path.symlink_metadata().unwrap().permissions().mode();
        let inner = path.is_dir().then(|| snapshot(&path));
        format!(
            "{path:?} {mode:o} {:?} {inner:?}",
            fs::read_to_string(&path).ok()
        )
    };
    let mut all: Vec<_> = entries.map(describe).collect();
    all.sort();
    all
}

/// Makes the kernel seem to lack every system call since Linux 5.1: Landlock's, `close_range`
/// and `pidfd_open` among them.
fn act_as_old_kernel() -> std::io::Result<()> {
    let step = |code: u32, skip, k| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip,
        k,
    };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(
            libc::BPF_JMP | libc::BPF_JGE,
            1,
            libc::SYS_pidfd_send_signal as u32,
        ),
        step(
            libc::BPF_RET,
            0,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
        ),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    // SAFETY: the filter outlives the calls, which only restrict this process.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            | libc::prctl(
                libc::PR_SET_SECCOMP,
                libc::SECCOMP_MODE_FILTER,
                &raw const filter,
            )
    };
    match failed {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}

/// What a program prints with nothing perturbed, on this kernel or as if on an old one.
fn printed(project: &Project, options: &str, is_old: bool) -> String {
    let mut command = command(
        project.folder(),
        &format!("stochastic --rounding nearest {options}"),
    );
    if is_old {
        // SAFETY: the function only makes system calls.
        unsafe { command.pre_exec(act_as_old_kernel) };
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into()
}

#[test]
fn a_program_sees_its_changes_and_nobody_else_does() {
    let [real, confined] = [with_data(), with_data()];
    let before = snapshot(confined.folder());
    let expected = natively(
        real.folder(),
        &program("files.c"),
        &[real.folder().to_str().unwrap()],
    );
    assert!(expected.status.success());
    for is_old in [false, true] {
        let options = format!("{:?} -- {:?}", program("files.c"), confined.folder());
        assert_eq!(
            printed(&confined, &options, is_old),
            String::from_utf8_lossy(&expected.stdout)
        );
        assert_eq!(snapshot(confined.folder()), before);
    }
}

#[test]
fn a_write_that_is_not_redirected_fails() {
    let project = project(
        r#"int open(const char *, int, ...), sprintf(char *, const char *, ...);
         int main(void) { char path[64]; sprintf(path, "/proc/self/fd/%d", open("mine", 0));
           printf("%d %d\n", open(path, 01001) < 0, open("/proc/self/cwd/mine", 01001) < 0); }"#,
    );
    project.write("mine", "intact");
    for is_old in [false, true] {
        assert_eq!(printed(&project, "a.c", is_old), "1 1\n");
        let content = fs::read_to_string(project.folder().join("mine"));
        assert_eq!(content.unwrap(), "intact");
    }
}

#[test]
fn a_library_that_writes_as_it_loads_is_confined() {
    let project = project("int main(void) { printf(\"1\\n\"); }");
    project.write("mine", "intact");
    project.write(
        "eager.c",
        "__attribute__((constructor)) void start(void) { creat(\"mine\", 0600); }",
    );
    gcc(project.folder(), "-shared -fPIC eager.c -o libeager.so");
    let result = json(&project, "-L . -l eager --samples 1");
    assert!(
        result["reference"]["redirected"][0]
            .as_str()
            .unwrap()
            .ends_with("/mine")
    );
    assert_eq!(
        fs::read_to_string(project.folder().join("mine")).unwrap(),
        "intact"
    );
}

#[test]
fn a_command_compares_the_files_of_two_runs() {
    let project = project(
        "void *fopen(const char *, const char *); int fprintf(void *, const char *, ...);
         int main(int argc) { fprintf(fopen(\"result\", \"w\"), \"%a\\n\", argc / 3.0); }",
    );
    project.write("same.sh", "cmp -s \"$1/cwd/result\" \"$2/cwd/result\"");
    assert_eq!(
        run(&project, "--compare 'sh same.sh' --rounding downward").code,
        0
    );
    assert_eq!(
        run(
            &project,
            "--compare 'sh same.sh' --rounding upward --keep runs"
        )
        .code,
        1
    );
    let kept = fs::read_to_string(project.folder().join("runs/sample-1/cwd/result"));
    assert_eq!(kept.unwrap(), "0x1.5555555555556p-2\n");
    assert!(!project.folder().join("result").exists());
    assert_eq!(run(&project, "--keep runs").code, 2);
    assert_eq!(run(&project, "--compare ./absent").code, 2);
}

#[test]
fn a_program_that_reads_nothing_does_not_wait_for_input() {
    let project = project(r#"int main(int argc) { printf("%g\n", argc / 3.0); }"#);
    let mut command = command(project.folder(), "stochastic a.c --samples 1");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let _never_closed = child.stdin.take();
    assert!(child.wait().unwrap().success());
}
