//! Every command where things go wrong around it. It says why, and leaves nothing behind.

mod disk;
mod files;
mod memory;
mod resuming;
mod signals;
mod slurm;

use crate::support::{Project, command};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

/// A program that each command finds fault with.
const PROGRAM: &str = "int printf(const char *, ...);
float lose(float x) { return (x + 1) - x; }
int main(void) {
#ifdef __FPVERIFY_STOCHASTIC__
  printf(\"%.9g\\n\", lose(1e8f));
#else
  float x = any_float();
  assume(x >= 0 && x <= 10);
  assert(x - 1 > -1);
#endif
}";

const VERIFY: &str = "a.c --localize-time 1";
const SEARCH: &str = "search a.c --function lose --range x=0..1e9 --max-ulps 1 --effort 0.01";
const STOCHASTIC: &str = "stochastic a.c --tolerance 1e-3 --samples 8";
const BATCH: &str = "batch a.c";
const EARLIER: &str = include_str!("../released/out/index.html");
/// For a script in place of a tool: says that a stage is reached, and stays in it.
const STAY: &str = ": > \"$SITE/reached\"; sleep 600";
const COMPILE: &str = "PATH=$USUAL_PATH exec cc \"$@\"";
const SPIN: &str = "while :; do :; done";
const SWELL: &str = "x=x; while :; do x=$x$x; done";

/// Each command, and the page that it writes. All exit with 1.
fn commands() -> impl Iterator<Item = (&'static str, &'static str)> {
    let page = "fpverify-out/a.html";
    let stochastic = cfg!(target_arch = "x86_64").then_some((STOCHASTIC, page));
    let batch = (BATCH, "fpverify-out/batch/index.html");
    [(VERIFY, page), (SEARCH, page), batch]
        .into_iter()
        .chain(stochastic)
}

/// A project with its own `tmp` for temporaries, and its own `bin` at the start of the PATH.
struct Site(Project);

impl Site {
    fn new(source: &str) -> Self {
        let site = Self(Project::new(source));
        for folder in ["tmp", "bin", "fpverify-out/batch"] {
            std::fs::create_dir_all(site.path(folder)).unwrap();
        }
        commands().for_each(|(_, page)| site.0.write(page, EARLIER));
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.folder().join(name)
    }

    fn install(&self, name: &str, script: &str) {
        // Written by another process, it is not open in one that another test is starting.
        let write = format!("printf '#!/bin/sh\\n%s\\n' \"$0\" > bin/{name}");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &write, script])
            .current_dir(self.path(""));
        assert!(shell.status().unwrap().success());
        self.permit(&format!("bin/{name}"), 0o755);
    }

    /// Adds the files that version 0.1.0 wrote for `examples/batch`.
    fn add_released(&self) {
        let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/released/.");
        let copied = Command::new("cp")
            .args(["-r", released])
            .arg(self.path(""))
            .status();
        assert!(copied.unwrap().success());
    }

    fn permit(&self, name: &str, mode: u32) {
        std::fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = command(self.0.folder(), arguments);
        let usual = std::env::var("PATH").unwrap();
        command
            .env("PATH", format!("{}:{usual}", self.path("bin").display()))
            .env("USUAL_PATH", usual)
            .env("SITE", self.path(""))
            .env("TMPDIR", self.path("tmp"))
            .env_remove("RUST_BACKTRACE")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// The names of the processes that work in this folder or below it.
    fn processes(&self) -> Vec<String> {
        let here = self.path("").canonicalize().unwrap();
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        let is_here = |process: &PathBuf| {
            std::fs::read_link(process.join("cwd")).is_ok_and(|folder| folder.starts_with(&here))
        };
        let ours = all.map(|entry| entry.path()).filter(is_here);
        let names = ours.flat_map(|process| std::fs::read_to_string(process.join("comm")));
        names.map(|name| name.trim().into()).collect()
    }

    /// Checks that no process, temporary or draft is left.
    #[track_caller]
    fn assert_clean(&self, after: &str) {
        // A killed process takes a moment to go.
        eventually(|| self.processes().is_empty());
        assert_eq!(self.processes(), [""; 0], "after {after}");
        let is_litter = |file: &PathBuf| {
            file.parent() == Some(&self.path("tmp"))
                || file.to_string_lossy().contains("/.fpverify")
        };
        let litter: Vec<_> = below(&self.path(""))
            .into_iter()
            .filter(is_litter)
            .collect();
        assert!(litter.is_empty(), "after {after}: {litter:?}");
    }

    /// Runs a command, and checks its exit code, a part of what it says, and what it leaves.
    #[track_caller]
    fn expect(&self, command: &mut Command, code: i32, part: &str) {
        let output = command.output().unwrap();
        let story = format!("{:?}\n{}", command.get_args(), said(&output));
        assert_eq!(output.status.code(), Some(code), "{story}");
        assert!(said(&output).contains(part), "{story}");
        self.assert_clean(&story);
    }
}

fn below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let with_its_own = |path: PathBuf| below(&path).into_iter().chain([path]);
    entries.flat_map(|it| with_its_own(it.path())).collect()
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    (0..6000).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    })
}

/// Limits a resource of a process, or of this one if `process` is 0.
fn limit(process: u32, resource: libc::__rlimit_resource_t, amount: u64) {
    let limit = libc::rlimit {
        rlim_cur: amount,
        rlim_max: amount,
    };
    // SAFETY: the pointers are to a live `rlimit`, and null.
    unsafe { libc::prlimit(process as i32, resource, &limit, std::ptr::null_mut()) };
}

/// Has the command start under `ulimit`.
fn limited(mut command: Command, resource: libc::__rlimit_resource_t, amount: u64) -> Command {
    // SAFETY: a system call may be made between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            limit(0, resource, amount);
            Ok(())
        })
    };
    command
}

#[test]
fn a_missing_compiler_is_named() {
    let site = Site::new(PROGRAM);
    for (arguments, _) in commands() {
        let mut command = site.command(arguments);
        site.expect(command.env("PATH", site.path("bin")), 2, "there is no `cc`");
    }
    site.expect(&mut site.command("batch a.c --resume"), 1, "with 0 of 1");
    let plain = "void reach_error(void); int main(void) { reach_error(); }";
    site.0.write("plain.i", plain);
    let mut command = site.command("plain.i --confirm-native --verdict-only");
    site.expect(command.env("PATH", site.path("bin")), 1, "cannot build");
}

#[test]
fn what_a_dying_compiler_wrote_is_not_verified() {
    let site = Site::new(PROGRAM);
    let safe = "void reach_error(void); int main(void) { if (0) reach_error(); }";
    site.install("cc", &format!("echo '{safe}'; kill -KILL $$"));
    site.expect(&mut site.command(VERIFY), 2, "SIGKILL");
}
