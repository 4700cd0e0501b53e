//! Time, memory and interruption.

use crate::support::{Project, command, main_with};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

const ENDLESS: &str = "unsigned long x = 1;\nwhile (x != 0) x = x * 6364136223846793005 + 1442695040888963407;\nreach_error();";

#[test]
fn a_time_out_names_the_loop() {
    let reason = &main_with(ENDLESS).expect("unknown", "--timeout 0.5 --engine execute")["reason"];
    assert!(
        reason["message"]
            .as_str()
            .unwrap()
            .starts_with("out of time; this loop"),
        "{reason}"
    );
    assert_eq!(reason["line"], 3);
}

#[test]
fn a_memory_out_is_unknown() {
    let hoard = "for (int i = 0; i < 100; i++) __builtin_memset(malloc(1 << 20), 1, 1 << 20);";
    let project = main_with(&format!("{hoard} {ENDLESS}"));
    let reason = &project.expect("unknown", "--memory 40")["reason"];
    assert!(
        reason["message"]
            .as_str()
            .unwrap()
            .starts_with("out of memory"),
        "{reason}"
    );
}

#[test]
fn a_repeated_state_ends_an_endless_loop() {
    let project = main_with("float x = 100; for (;;) { x = 0.5f * x + 1; assert(x >= 2); }");
    project.expect("safe", "--engine execute");
}

/// A program whose preprocessing waits on a named pipe, and the writing end once it does.
fn blocked(options: &str) -> (Project, std::process::Child, std::fs::File) {
    let project = Project::new("#include \"pipe.h\"");
    let pipe = project.folder().join("pipe.h");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let child = command(project.folder(), &format!("a.c {options}"))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let writer = std::fs::File::options().write(true).open(pipe).unwrap();
    (project, child, writer)
}

/// Waits until nothing reads the pipe. A killed process takes a moment to go.
fn await_no_reader(mut writer: std::fs::File) {
    let is_closed = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        std::io::Write::write_all(&mut writer, b" ").is_err()
    });
    assert!(is_closed, "the preprocessor is still running");
}

#[test]
fn the_time_limit_holds_while_compiling() {
    let (_project, child, writer) = blocked("--timeout 2");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stdout).contains("out of time while compiling"));
    await_no_reader(writer);
}

#[test]
fn an_interrupt_leaves_no_child() {
    let (_project, mut child, writer) = blocked("");
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
    await_no_reader(writer);
}
