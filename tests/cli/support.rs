//! Runs the command on programs in a temporary folder.

pub use fpverify_system::testing::{corpus, skip};
use serde_json::Value;
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// Declarations for short programs, which are quicker to compile than the system's headers.
const PRELUDE: &str = "
void __VERIFIER_assert(int), __VERIFIER_assume(int), reach_error(void), abort(void);
float __VERIFIER_nondet_float(void);
double __VERIFIER_nondet_double(void);
int __VERIFIER_nondet_int(void);
void *malloc(__SIZE_TYPE__), free(void *);
double sqrt(double), exp(double), log(double), pow(double, double), sin(double), acos(double);
float sqrtf(float), expf(float);
int fetestexcept(int), feclearexcept(int);
#define assert __VERIFIER_assert
#define assume __VERIFIER_assume
#define any_float __VERIFIER_nondet_float
#define any_double __VERIFIER_nondet_double
#define any_int __VERIFIER_nondet_int
";

/// The option for a test that needs this target. Where it is the default, that is what is tested.
pub const X86_64: &str = match cfg!(target_arch = "x86_64") {
    true => "",
    false => "--target x86_64",
};

/// What the command did.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

/// The command with these arguments, split as a shell would, to be run in `folder`.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fpverify"));
    command
        .current_dir(folder)
        .args(shlex::split(arguments).unwrap())
        .env_remove("CLICOLOR_FORCE");
    command
}

pub fn run_in(folder: &Path, arguments: &str) -> Run {
    let output = command(folder, arguments).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        code: output
            .status
            .code()
            .unwrap_or_else(|| panic!("killed: {stderr}")),
        stdout,
        stderr,
    }
}

/// A folder that holds a program as `a.c`.
pub struct Project(TempDir);

impl Project {
    /// The program starts on line 2, after the prelude.
    pub fn new(source: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("prelude.h", PRELUDE);
        project.write("a.c", &format!("#include \"prelude.h\"\n{source}\n"));
        project
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder().join(name)).unwrap()
    }

    pub fn run(&self, options: &str) -> Run {
        run_in(self.folder(), &format!("a.c {options}"))
    }

    pub fn json(&self, options: &str) -> Value {
        self.run(&format!("{options} --json")).json()
    }

    /// Checks the verdict, and that the exit code agrees.
    #[track_caller]
    pub fn expect(&self, verdict: &str, options: &str) -> Value {
        let run = self.run(&format!("{options} --json --verdict-only"));
        let result = run.json();
        let source = std::fs::read_to_string(self.folder().join("a.c")).unwrap();
        assert_eq!(result["verdict"], verdict, "{source}{options}\n{result:#}");
        assert_eq!(
            ["safe", "unsafe", "", "unknown"][run.code as usize],
            verdict
        );
        result
    }

    /// Checks that the command is refused, and returns its message.
    #[track_caller]
    pub fn refusal(&self, options: &str) -> String {
        let run = self.run(options);
        assert_eq!(
            (run.code, run.stdout.as_str()),
            (2, ""),
            "{options}\n{}",
            run.stderr
        );
        run.stderr
    }
}

/// A program whose `main` has this body.
pub fn main_with(body: &str) -> Project {
    Project::new(&format!("int main(void) {{ {body} return 0; }}"))
}

/// The two ends of a new terminal: the screen, and what a program writes to.
pub fn pseudo_terminal() -> [File; 2] {
    let mut options = File::options();
    options.read(true).write(true).custom_flags(libc::O_NOCTTY);
    let screen = options.open("/dev/ptmx").unwrap();
    let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
    // SAFETY: these calls take no pointer, and the new descriptor gets one owner.
    let terminal = unsafe {
        libc::unlockpt(screen.as_raw_fd());
        File::from_raw_fd(libc::ioctl(screen.as_raw_fd(), libc::TIOCGPTPEER, flags))
    };
    [screen, terminal]
}
