//! Real compilers, and the emulator that runs what they build.

use std::path::Path;
use std::process::Command;

/// One way to build a program.
#[derive(Clone, Copy)]
pub struct Toolchain {
    /// The compiler with its flags, as `--cc` takes them.
    pub cc: &'static str,
    linking: &'static str,
    emulator: &'static str,
}

const fn host(cc: &'static str) -> Toolchain {
    Toolchain {
        cc,
        linking: "",
        emulator: "",
    }
}

pub const CORTEX_M4F: Toolchain = Toolchain {
    cc: "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard -O2",
    linking: "-nostartfiles --specs=nosys.specs",
    emulator: "qemu-arm -cpu max",
};
pub const AARCH64: Toolchain = Toolchain {
    cc: "aarch64-linux-gnu-gcc -O2",
    linking: "-static",
    emulator: "qemu-aarch64",
};
pub const RISCV64: Toolchain = Toolchain {
    cc: "riscv64-linux-gnu-gcc -O2",
    linking: "-static",
    emulator: "qemu-riscv64",
};
pub const ALL: [Toolchain; 9] = [
    host("gcc -O0"),
    host("gcc -O2"),
    host("gcc -O2 -march=native"),
    host("clang -O0"),
    host("clang -O2"),
    host("clang -O2 -march=native"),
    CORTEX_M4F,
    AARCH64,
    RISCV64,
];

/// Writes each `double` that `run` passes to `out`. A Cortex-M has no system, so it asks the
/// emulator's.
const DRIVER: &str = r#"
void run(void);
#ifdef __arm__
static void linux_call(long number, long a, const void *b, long c) {
  register long r0 __asm__("r0") = a, r1 __asm__("r1") = (long)b, r2 __asm__("r2") = c;
  register long r7 __asm__("r7") = number;
  __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r7) : "memory");
}
void out(double value) { linux_call(4, 1, &value, sizeof value); }
void _start(void) { run(); linux_call(1, 0, 0, 0); }
#else
long write(int, const void *, unsigned long);
void out(double value) { write(1, &value, sizeof value); }
int main(void) { run(); }
#endif
"#;

impl Toolchain {
    /// Whether its programs are there.
    pub fn is_installed(self) -> bool {
        let is_there = |line: &str| {
            let program = line.split_whitespace().next();
            program.is_none_or(|program| Command::new(program).arg("--version").output().is_ok())
        };
        let is_installed = is_there(self.cc) && is_there(self.emulator);
        if !is_installed {
            fpverify_system::testing::skip(&format!("`{}` cannot run", self.cc));
        }
        is_installed
    }

    /// Builds `source`, which defines `run`, and gives all that it passes to `out`.
    pub fn run(self, folder: &Path, source: &str) -> Vec<f64> {
        std::fs::write(
            folder.join("native.c"),
            format!("void out(double);\n{source}"),
        )
        .unwrap();
        std::fs::write(folder.join("driver.c"), DRIVER).unwrap();
        let output_of = |line: String| {
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap());
            let output = command.args(words).current_dir(folder).output().unwrap();
            let complaint = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success(),
                "{line}: {}\n{complaint}",
                output.status
            );
            output.stdout
        };
        output_of(format!(
            "{} {} -w native.c driver.c -lm -o native",
            self.cc, self.linking
        ));
        let bytes = output_of(format!(
            "{} {}",
            self.emulator,
            folder.join("native").display()
        ));
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&own| f64::from_le_bytes(own))
            .collect()
    }
}
