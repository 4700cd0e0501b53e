//! Compiled code against gcc's, and against the definition of each way of rounding.

use super::*;
use crate::support::corpus;
use fpverify_cfa::{FloatOp, Format, Op, RoundingMode, Sort, convert, eval};
use fpverify_interpreter::stochastic::{Draw, Numbers, Random, Rounding};
use std::fs::File;

fn assert_as_gcc(file: &Path, arguments: &[&str]) {
    let project = project("");
    let expected = natively(project.folder(), file, arguments).stdout;
    let found = at_nearest(project.folder(), file, arguments);
    let [text, errors] = [&found.stdout, &found.stderr].map(|own| String::from_utf8_lossy(own));
    assert_eq!(
        text,
        String::from_utf8_lossy(&expected),
        "{file:?}\n{errors}"
    );
    assert!(found.stdout == expected && !expected.is_empty() && found.status.success());
}

#[test]
fn nearest_prints_what_gcc_prints() {
    assert_as_gcc(&program("calls.c"), &["one", "two words"]);
    assert_as_gcc(&program("language.c"), &[]);
    assert_as_gcc(&program("environment.c"), &[]);
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/stochastic");
    for example in examples.read_dir().unwrap() {
        assert_as_gcc(&example.unwrap().path(), &[]);
    }
}

/// Reads ../shared/corpus.
#[test]
fn nearest_prints_what_gcc_prints_on_the_kernels() {
    let Some(kernels) = corpus("kernels") else {
        return;
    };
    for kernel in ["heat.c", "matmul.c", "orbit.c", "rectangles.c"] {
        assert_as_gcc(&kernels.join(kernel), &["2"]);
    }
}

#[test]
fn exact_programs_do_not_change_and_the_library_rounds_to_nearest() {
    let project = project("");
    for file in ["calls.c", "language.c"] {
        for mode in ["random", "nearness_scomdet"] {
            let file = program(file);
            let options =
                format!("stochastic {file:?} --rounding {mode} --samples 4 --tolerance 0");
            let run = run_in(project.folder(), &options);
            assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
        }
    }
}

/// An operation of operations.c.
struct Case {
    format: Format,
    code: usize,
    bits: [u64; 3],
}

fn cases() -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(1);
    let case = |index: usize| {
        let format = [Format::BINARY32, Format::BINARY64][index % 2];
        let (fraction_bits, bias) = (format.precision() - 1, format.max_exponent() as u64);
        let bits = [(); 3].map(|()| {
            let exponent = match random.u8(..10) {
                0 => random.u64(..3),
                1 => 2 * bias + 1 - random.u64(..3),
                2 => random.u64(..2 * bias),
                3 => bias - u64::from(fraction_bits) - random.u64(..3),
                4 => bias + random.u64(..40) - 24,
                _ => bias + random.u64(..2),
            };
            let dropped =
                [0, 0, fraction_bits - 2, fraction_bits, fraction_bits / 2][random.usize(..5)];
            let fraction = random.u64(..1 << fraction_bits) >> dropped << dropped;
            random.u64(..2) << (format.width() - 1) | exponent << fraction_bits | fraction
        });
        let code = index / 2 % 10;
        Case { format, code, bits }
    };
    (0..3600).map(case).collect()
}

impl Case {
    fn result(&self, numbers: &mut Numbers, rounding: Rounding) -> String {
        use FloatOp::*;
        let (format, signed) = (self.format, true);
        let floats = self
            .bits
            .map(|bits| fpverify_cfa::Value::new(Sort::Float(format), bits.into()));
        let op = [Add, Sub, Mul, Div, Fma, Sqrt, Convert(Format::BINARY32)].get(self.code);
        let result = match (op, format) {
            (Some(Convert(_)), Format::BINARY32) => floats[0],
            (Some(&op), _) => numbers.perturb(rounding, op, &floats[..op.arity()]),
            (None, _) if self.code == 9 => {
                let four = convert(4.0.into(), format, RoundingMode::default());
                numbers.perturb(rounding, Mul, &[four, floats[0]])
            }
            (None, _) => {
                let whole = fpverify_cfa::Value::int([64, 32][self.code - 7], self.bits[0].into());
                let is_exact = (self.code, format) == (8, Format::BINARY64);
                let rounding = if is_exact {
                    Rounding::NEAREST
                } else {
                    rounding
                };
                numbers.perturb(rounding, FromInt { signed, format }, &[whole])
            }
        };
        let result = convert(result, format, RoundingMode::default());
        let is_number = eval(Op::FEq, RoundingMode::default(), &[result, result]).is_true();
        if is_number { result.bits() } else { 1 }.to_string()
    }
}

/// The results of the first sample.
fn compiled(cases: &[Case], options: &str) -> Vec<String> {
    let project = project("");
    let line = |Case {
                    format,
                    code,
                    bits: [a, b, c],
                }: &Case| { format!("{} {code} {a} {b} {c}\n", format.width()) };
    project.write("cases", &cases.iter().map(line).collect::<String>());
    let options = format!(
        "stochastic {:?} --json --samples 1 {options}",
        program("operations.c")
    );
    let input = File::open(project.folder().join("cases")).unwrap();
    let output = command(project.folder(), &options)
        .stdin(input)
        .output()
        .unwrap();
    let result: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let outputs = result["outputs"].as_array().unwrap();
    assert_eq!(outputs.len(), cases.len());
    outputs
        .iter()
        .map(|own| own["samples"][0].as_str().unwrap().into())
        .collect()
}

#[test]
fn every_mode_compiles_to_its_definition() {
    let cases = cases();
    let excluded = ("random --include function:main", Rounding::NEAREST);
    for &(name, rounding) in Rounding::ALL.iter().chain([&excluded]) {
        let mut numbers = Numbers::new(Random(0).bits());
        for (case, found) in cases
            .iter()
            .zip(compiled(&cases, &format!("--rounding {name}")))
        {
            // An integer is converted in other steps, and so with other draws.
            let is_open = |draw| draw == Draw::Fresh || matches!(case.code, 7 | 8);
            let allowed = match rounding {
                Rounding::Chance(_, draw) if is_open(draw) => {
                    vec![Rounding::NEAREST, Rounding::Farthest]
                }
                _ => vec![rounding],
            };
            let allowed: Vec<_> = allowed
                .iter()
                .map(|&own| case.result(&mut numbers, own))
                .collect();
            let Case { format, code, bits } = case;
            assert!(
                allowed.contains(&found),
                "{name} {format} {code} {bits:x?}: {found} {allowed:?}"
            );
        }
    }
}

#[test]
fn fresh_draws_have_the_right_odds() {
    let project = project(
        "float sinf(float); int main(void) { int up[6] = {0}; double one = 1; float third = 3;
           for (int i = 0; i < 100000; i++) {
             int first = one + 0x1p-54 > 1, second = one + 0x1p-54 > 1;
             up[0] += first, up[1] += first & second, up[2] += 1 / third > 0x1.555554p-2f;
             up[3] += exp(0x1p-55) > 1, up[4] += sinf(0x1p-12f) == 0x1p-12f;
             up[5] += 0x1p-1074 * one * 0.125 > 0; }
           for (int i = 0; i < 6; i++) printf(\"%d\\n\", up[i]); }",
    );
    let sixth = 1.0 / 6.0;
    let modes = [
        ("random", [0.5, 0.25, 0.5, 0.5, 0.5, 0.5]),
        (
            "nearness",
            [0.25, 0.0625, 4.0 * sixth, 0.125, 5.0 * sixth, 0.125],
        ),
    ];
    for (mode, odds) in modes {
        let result = json(&project, &format!("--rounding {mode} --samples 1"));
        for (output, expected) in result["outputs"].as_array().unwrap().iter().zip(odds) {
            let count: f64 = output["samples"][0].as_str().unwrap().parse().unwrap();
            assert!((count / 1e5 - expected).abs() < 0.007, "{mode}: {output}");
        }
    }
}

#[test]
fn libraries_take_and_give_records_and_call_back() {
    let shared = "typedef struct { float x, y, z; } Floats; typedef struct { char c; double d; } Mixed;
        typedef struct { long a[5]; } Large; typedef struct { long double x; } Extended;
        typedef Large Callback(Floats, Mixed, long double, Large, long, long, long, long, Mixed, short);
        Mixed drive(Callback *, Extended (*)(Extended), Floats (*)(_Complex float)); extern int calls;";
    let project = project(&format!(
        "{shared}
         static Large back(Floats f, Mixed m, long double l, Large big, long a, long b, long c, long d,
                           Mixed last, short s) {{
           return (Large){{f.x + f.z, m.c + m.d, l, big.a[4] + a + b + c + d, last.d + last.c + s}}; }}
         static Extended twice(Extended e) {{ e.x *= 2; return e; }}
         static Floats spread(_Complex float z) {{ return (Floats){{__real__ z, 0, __imag__ z}}; }}
         int main(void) {{ Mixed m = drive(back, twice, spread); printf(\"%d %g %d\\n\", m.c, m.d, calls); }}"
    ));
    project.write(
        "drive.c",
        &format!(
            "{shared} int calls = 40;
             Mixed drive(Callback *back, Extended (*twice)(Extended), Floats (*spread)(_Complex float)) {{
               Large r = back(spread(__builtin_complex(1.f, 2.f)), (Mixed){{3, 4}}, twice((Extended){{2.5}}).x,
                              (Large){{.a[4] = 6}}, 7, 8, 9, 10, (Mixed){{11, 12}}, -13);
               calls++;
               return (Mixed){{r.a[0], r.a[1] + 10 * r.a[2] + 100 * r.a[3] + 10000 * r.a[4]}}; }}"
        ),
    );
    gcc(project.folder(), "-shared -fPIC drive.c -o libdrive.so");
    for options in ["-L . -ldrive -lm", "drive.c"] {
        let result = json(&project, &format!("{options} --samples 2 --tolerance 0"));
        assert_eq!(result["reference"]["stdout"], "3 104057 41\n", "{result}");
        assert_eq!(result["failed_samples"], 0);
    }
    assert!(
        run(&project, "")
            .stderr
            .contains("is defined by no file and no library")
    );
    assert!(
        run(&project, "-lnone_such")
            .stderr
            .contains("cannot find -lnone_such")
    );
}
