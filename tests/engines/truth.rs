//! What a subject really returns, by running gcc's build of it on every input.

use crate::generate::Subject;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

/// What the subjects call. A NaN's bits are kept out of integers, and casts stay in range.
pub const PRELUDE: &str = "#include <math.h>
#include <string.h>
static int whole(long double v) { return v > -1e6 && v < 1e6 ? (int)v : 0; }
static int low_word(double v) { union { double d; int w[2]; } u = {v}; return v == v ? u.w[0] >> 29 ^ u.w[0] ^ u.w[1] : 0; }
";

/// The exact domain and range of a subject, as C literals.
pub struct Truth {
    /// The ends of `x` and of `y`.
    pub domain: [String; 4],
    /// The least and greatest results that are numbers, if there are any.
    pub extremes: Option<[String; 2]>,
    pub has_nan: bool,
}

pub fn truths(subjects: &[Subject], folder: &Path) -> Vec<Truth> {
    let mut source = format!("{PRELUDE}#include <fenv.h>\n#include <stdio.h>\n{ENUMERATE}");
    let mut calls = String::new();
    for (number, subject) in subjects.iter().enumerate() {
        let Subject {
            real,
            definition,
            windows: [(x, xs), (y, ys)],
            reach,
            rounding: (_, mode),
        } = subject;
        writeln!(source, "static {real} f{number}{definition}").unwrap();
        writeln!(
            calls,
            "  ENUMERATE({real}, f{number}, {x}, {xs}, {y}, {ys}, {reach}, {mode})"
        )
        .unwrap();
    }
    writeln!(source, "int main(void) {{\n{calls}}}").unwrap();
    let (file, program) = (folder.join("truth.c"), folder.join("truth"));
    std::fs::write(&file, source).unwrap();
    let flags = [
        "-O0",
        "-ffp-contract=off",
        "-frounding-math",
        "-fno-builtin",
        "-fwrapv",
        "-w",
    ];
    assert!(
        Command::new("cc")
            .args(flags)
            .arg(&file)
            .arg("-o")
            .arg(&program)
            .arg("-lm")
            .status()
            .unwrap()
            .success()
    );
    let output = String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap();
    let truths: Vec<_> = output.lines().map(parse).collect();
    assert_eq!(truths.len(), subjects.len());
    truths
}

const ENUMERATE: &str = r#"
#define NEXT(v, to) _Generic(v, float: nextafterf, double: nextafter, default: nextafterl)(v, to)
#define WINDOW(T, v, centre, steps) T v##0 = centre, v##1 = centre; \
  for (int i = 0; i < steps; i++) v##0 = NEXT(v##0, -INFINITY), v##1 = NEXT(v##1, INFINITY);
/* A window that holds one zero holds both. */
#define EACH(T, v) for (T v = v##0 == 0 ? -0.0 : v##0; v <= v##1; \
  v = v == 0 && signbit(v) ? 0 : NEXT(v, INFINITY))
#define ENUMERATE(T, f, xc, xs, yc, ys, reach, mode) { \
  WINDOW(T, x, xc, xs) WINDOW(T, y, yc, ys) \
  T least = INFINITY, most = -INFINITY; int has_nan = 0, has_number = 0; \
  EACH(T, x) EACH(T, y) for (int k = -reach; k <= reach; k++) { \
    fesetround(mode); T r = f(x, y, k); fesetround(FE_TONEAREST); \
    if (r != r) has_nan = 1; else has_number = 1; \
    if (r < least) least = r; \
    if (r > most) most = r; \
  } \
  printf("%La %La %La %La %La %La %d %d\n", (long double)x0, (long double)x1, (long double)y0, \
         (long double)y1, (long double)least, (long double)most, has_number, has_nan); }
"#;

fn parse(line: &str) -> Truth {
    let words: Vec<_> = line.split(' ').collect();
    let literal = |at: usize| format!("{}L", words[at]).replace("infL", "INFINITY");
    Truth {
        domain: [0, 1, 2, 3].map(literal),
        extremes: (words[6] == "1").then(|| [4, 5].map(literal)),
        has_nan: words[7] == "1",
    }
}
