//! C programs of any size, with seeded constants.

use std::path::{Path, PathBuf};

const PRELUDE: &str = include_str!("programs/prelude.h");
pub const COMMANDS: &str = "compile_commands.json";
pub const EXECUTABLE: &str = "./built";
pub const TESTS: &str = "tests";
/// The comment on a line that is to blame.
pub const FAULT: &str = "/* the fault */";

/// What grows in a program.
#[derive(Clone, Copy)]
pub enum Program {
    /// Whatever this text does with the macro `N`.
    Written(&'static str),
    /// The terms of a series, in a program that is compiled too.
    Built,
    /// The tests of a faulty program, each with ten numbers.
    Tested,
    /// Functions that are never called.
    Functions,
    /// The depth of one expression.
    Nesting,
    /// Files, whose functions are called in turn.
    Files,
    /// Files that are each a whole safe program.
    Tasks,
    /// Files with a function each, and a project's file with a check for every other one.
    Project,
    /// Assignments, one after another.
    Assignments,
    /// `if` statements, one after another.
    Branches,
    /// The cases of a `switch`, each with an assertion.
    Switch,
    /// Short loops of an unknown length, one after another.
    Loops,
    /// Stores to an array, each followed by a way out.
    Exits,
    /// Statements that every property has something to check in.
    Checks,
    /// Assertions, of which one in ten can fail.
    Assertions,
    /// A table that is read at an unknown index. One entry may be out of line.
    Table { has_outlier: bool },
    /// Additions, of which one is a subtraction by mistake.
    Slip,
    /// Lines of a printed result, of which one loses its digits.
    Cancellation,
    /// The signals of a generated controller, each with an input, a filter and an output.
    Signals,
}

/// Seeded constants.
struct Constants(fastrand::Rng);

impl Constants {
    fn between(&mut self, low: f64, high: f64) -> String {
        format!("{:.4}f", low + (high - low) * self.0.f64())
    }

    /// An expression that stays in 0..1 if `x` and `u` do.
    fn blend(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.between(0.1, 0.5));
        format!("x * {a} + u * {b}")
    }
}

fn lines(count: u32, mut line: impl FnMut(u32) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

/// A `main` that has two inputs `x` and `u`.
fn main_with(body: &str, claim: &str) -> String {
    format!(
        "int main(void) {{\n  float x = input(0, 1);\n  float u = input(0, 1);\n{body}  assert({claim});\n}}\n"
    )
}

fn write_project(size: u32, folder: &Path) -> std::io::Result<()> {
    let command =
        |at| format!(r#"{{"directory": ".", "file": "p{at}.c", "command": "cc -O2 -c p{at}.c"}}"#);
    let commands: Vec<_> = (0..size).map(command).collect();
    std::fs::write(folder.join(COMMANDS), format!("[{}]", commands.join(",\n")))?;
    let checks = lines(size / 2, |at| {
        format!("[[check]]\nfunction = \"g{}\"", 2 * at)
    });
    let top =
        format!("compile-commands = \"{COMMANDS}\"\nrange = {{ x = \"0..1\", u = \"0..1\" }}");
    std::fs::write(folder.join("fpverify.toml"), format!("{top}\n{checks}"))
}

fn write_tests(count: u32, folder: &Path, random: &mut fastrand::Rng) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for at in 0..count {
        let numbers = [(); 10].map(|()| random.u32(..95));
        let mean = f64::from(numbers.iter().sum::<u32>()) / 10.0;
        let input = numbers.map(|number| number.to_string()).join("\n");
        std::fs::write(folder.join(format!("{at}.in")), input)?;
        std::fs::write(folder.join(format!("{at}.out")), format!("{mean:.3}\n"))?;
    }
    Ok(())
}

fn build(folder: &Path) -> std::io::Result<()> {
    let mut cc = std::process::Command::new("cc");
    cc.current_dir(folder)
        .args(["-O2", "-g", "p0.c", "-o", EXECUTABLE]);
    match cc.status()?.success() {
        true => Ok(()),
        false => Err(std::io::Error::other("cc failed")),
    }
}

impl Program {
    /// The names of the files, with `main` in the first.
    pub fn files(self, size: u32) -> Vec<PathBuf> {
        let count = match self {
            Self::Files | Self::Tasks | Self::Project => size,
            _ => 1,
        };
        (0..count).map(|at| format!("p{at}.c").into()).collect()
    }

    pub fn write(self, size: u32, folder: &Path) -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let mut constants = Constants(fastrand::Rng::with_seed(1));
        for (file, name) in (0..).zip(self.files(size)) {
            let text = self.text(size, file, &mut constants);
            std::fs::write(
                folder.join(name),
                format!("#define N {size}\n{PRELUDE}\n{text}"),
            )?;
        }
        match self {
            Self::Project => write_project(size, folder),
            Self::Tested => write_tests(size, &folder.join(TESTS), &mut constants.0),
            Self::Built => build(folder),
            _ => Ok(()),
        }
    }

    fn text(self, size: u32, file: u32, random: &mut Constants) -> String {
        let mut function = |at| {
            format!(
                "float f{at}(float x, float u) {{\n  float y = {};\n  return y > 1 ? 1 : y;\n}}",
                random.blend()
            )
        };
        let safe = |body: String| main_with(&body, "x <= 1");
        match self {
            Self::Written(text) => text.into(),
            Self::Built => include_str!("programs/series.c").into(),
            Self::Tested => include_str!("programs/average.c").into(),
            Self::Functions => lines(size, function) + &safe("  x = f0(x, u);\n".into()),
            Self::Files if file > 0 => function(file) + "\n",
            Self::Files => {
                let call = |at| format!("  float f{at}(float, float);\n  x = f{at}(x, u);");
                function(0) + "\n" + &safe(lines(size, call))
            }
            Self::Project if file % 2 == 1 => function(file) + "\n",
            Self::Project => {
                let callee = format!("f{}", file + 1);
                format!(
                    "float {callee}(float, float);\nshort g{file}(float x, float u) {{\n  return {callee}(x, u) * 1000;\n}}\n"
                )
            }
            Self::Nesting => {
                let terms = lines(size, |_| {
                    format!("{} + u * 0.5f * (", random.between(0.1, 0.5))
                });
                safe(format!("  x = {terms}x{};\n", ")".repeat(size as usize)))
            }
            Self::Tasks => Self::Assignments.text(20, file, random),
            Self::Assignments => safe(lines(size, |_| format!("  x = {};", random.blend()))),
            Self::Branches => safe(lines(size, |_| {
                let (limit, step) = (random.between(0.2, 0.8), random.between(0.0, 0.1));
                format!(
                    "  if (x > {limit}) x = {}; else x += {step};",
                    random.blend()
                )
            })),
            Self::Switch => {
                let cases = lines(size, |at| {
                    format!(
                        "  case {at}: x = {}; assert(x <= 1); break;",
                        random.blend()
                    )
                });
                safe(format!("  switch (index_below(N)) {{\n{cases}  }}\n"))
            }
            Self::Loops => {
                let turn = |_| format!("  for (int i = 0; i < n; i++) x = {};", random.blend());
                safe(format!("  int n = index_below(10);\n{}", lines(size, turn)))
            }
            Self::Exits => {
                let step = |at| {
                    let limit = random.between(0.0, 0.01);
                    format!("  a[{at}] = x = input(0, 1);\n  if (x < {limit}) goto done;")
                };
                safe(format!(
                    "  static float a[N];\n{}done:\n",
                    lines(size, step)
                ))
            }
            Self::Checks => {
                let step = |_| {
                    let scale = random.between(0.1, 0.4);
                    format!("  x = 1 + w[(int)x] * {scale} / (x + u + 2);")
                };
                let start = "  float w[3] = {1, 1.5f, 2};\n".to_string();
                main_with(&(start + &lines(size, step)), "x <= 2")
            }
            Self::Assertions => safe(lines(size, |at| {
                let check = match at % 10 {
                    0 => "if (index_below(2)) assert(x < 0.05f);",
                    _ => "assert(x <= 1);",
                };
                format!("  x = {};\n  {check}", random.blend())
            })),
            Self::Table { has_outlier } => {
                let entries = lines(size, |at| match has_outlier && at == size / 3 * 2 {
                    true => "2,".into(),
                    false => random.between(0.0, 1.0) + ",",
                });
                format!("static const float table[N] = {{\n{entries}}};\n")
                    + &safe("  x = table[index_below(N)];\n".into())
            }
            Self::Signals => {
                let record = |ty, name| {
                    format!(
                        "struct {{\n{}}} {name};\n",
                        lines(size, |at| format!("  {ty} s{at};"))
                    )
                };
                let clear = lines(size, |at| format!("  state.s{at} = 0;"));
                let step = lines(size, |at| {
                    let [a, b] = [(); 2].map(|()| random.between(0.1, 0.5));
                    format!(
                        "  state.s{at} = state.s{at} * {a} + in.s{at} * {b};\n  out.s{at} = state.s{at} * 100;"
                    )
                });
                let records =
                    record("float", "in") + &record("float", "state") + &record("short", "out");
                format!("{records}void start(void) {{\n{clear}}}\nvoid step(void) {{\n{step}}}\n")
            }
            Self::Slip => {
                let step = |at| match at == size / 2 {
                    true => format!("  x = x - u * N; {FAULT}"),
                    false => format!("  x = x + u * {};", random.between(0.1, 0.9)),
                };
                main_with(&lines(size, step), "x >= 0")
            }
            Self::Cancellation => {
                let steps = lines(size, |at| match at == size / 2 {
                    true => format!("  x = (x + 1e15) - 1e15; {FAULT}"),
                    false => format!("  x = x * 0.9999 + {};", random.between(0.1, 0.9)),
                });
                format!(
                    "int printf(const char *, ...);\nint main(void) {{\n  double x = 1;\n{steps}  printf(\"%.17g\\n\", x);\n}}\n"
                )
            }
        }
    }
}
