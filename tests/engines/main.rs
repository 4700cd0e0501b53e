//! Every engine alone, against programs whose verdict is known from trying all their inputs.
//! The bounds lie on the true extreme and one ULP inside it, where a rule that is off by a hair
//! gives a wrong verdict.

mod generate;
mod truth;

use generate::Subject;
use std::collections::BTreeMap;
use std::ops::Range;
use std::process::Command;
use truth::{PRELUDE, Truth};

/// Each engine, the work that it gets, and the least percentages of safe and of unsafe programs
/// that it must decide, so that one that gives up on everything does not pass.
const ENGINES: [(&str, &str, [usize; 2]); 7] = [
    ("", "0.5", [70, 70]),
    ("execute", "0.01", [0, 10]),
    ("search", "0.01", [0, 25]),
    ("enumerate", "0.1", [25, 25]),
    ("prune", "0.1", [40, 40]),
    ("invariants", "0.03", [5, 0]),
    ("sat", "0.1", [5, 5]),
];

/// A condition on the result `r`, and whether it holds for all inputs.
fn claims(subject: &Subject, truth: &Truth, seed: u64) -> Vec<(String, bool)> {
    let Some(extremes) = truth.extremes.as_ref().filter(|_| !seed.is_multiple_of(8)) else {
        return vec![("r == r".into(), !truth.has_nan)];
    };
    let side = (seed % 2) as usize;
    let (beyond, bound) = (
        ["<", ">"][side],
        format!("({}){}", subject.real, extremes[side]),
    );
    vec![
        (format!("!(r {beyond} {bound})"), true),
        (format!("!(r {beyond}= {bound})"), false),
    ]
}

fn program(subject: &Subject, truth: &Truth, claim: &str) -> String {
    let Subject {
        real,
        definition,
        reach,
        ..
    } = subject;
    let [x0, x1, y0, y1] = truth.domain.each_ref().map(|end| format!("({real}){end}"));
    let input = format!("__VERIFIER_nondet_{}", real.replace(' ', "_"));
    format!(
        "{PRELUDE}{real} {input}(void);
int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int), reach_error(void);
static {real} f{definition}
int main(void) {{
  {real} x = {input}(), y = {input}();
  int k = __VERIFIER_nondet_int();
  __VERIFIER_assume(x >= {x0} && x <= {x1});
  __VERIFIER_assume(y >= {y0} && y <= {y1});
  __VERIFIER_assume(k >= -{reach} && k <= {reach});
  {real} r = f(x, y, k);
  if (!({claim})) reach_error();
}}
"
    )
}

fn check(seeds: Range<u64>) {
    let folder = tempfile::tempdir().unwrap();
    let subjects: Vec<_> = seeds.clone().map(generate::subject).collect();
    let truths = truth::truths(&subjects, folder.path());
    let (source, file) = (
        folder.path().join("subject.c"),
        folder.path().join("subject.i"),
    );
    let (mut asked, mut decided) = ([0; 2], BTreeMap::<&str, [usize; 2]>::new());
    for (seed, (subject, truth)) in seeds.zip(subjects.iter().zip(&truths)) {
        for (claim, is_safe) in claims(subject, truth, seed) {
            let text = program(subject, truth, &claim);
            std::fs::write(&source, &text).unwrap();
            assert!(
                Command::new("cc")
                    .arg("-E")
                    .arg(&source)
                    .arg("-o")
                    .arg(&file)
                    .status()
                    .unwrap()
                    .success()
            );
            let expected = usize::from(!is_safe);
            asked[expected] += 1;
            for (engine, work, _) in ENGINES {
                let mut command = Command::new(env!("CARGO_BIN_EXE_fpverify"));
                command
                    .arg(&file)
                    .args(["--property", "reach", "--verdict-only", "--jobs", "1"]);
                command.args(["--work", work, "--rounding", subject.rounding.0]);
                command.args(["--engine", engine].iter().filter(|_| !engine.is_empty()));
                let output = command.output().unwrap();
                let said =
                    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                let is_right = output.status.code() == Some(expected as i32);
                // These programs are fully defined, so a counterexample that does not replay is a bug.
                let is_undecided = output.status.code() == Some(3) && !said.contains("replay");
                assert!(
                    is_right || is_undecided,
                    "seed {seed}, safe: {is_safe}, {command:?}\n{said}\n{text}"
                );
                decided.entry(engine).or_default()[expected] += usize::from(is_right);
            }
        }
    }
    println!("of {asked:?} safe and unsafe programs, each engine decided {decided:?}");
    for (engine, _, least) in ENGINES {
        for side in 0..2 {
            assert!(
                100 * decided[engine][side] >= least[side] * asked[side],
                "`{engine}` decides too few"
            );
        }
    }
}

#[test]
fn no_engine_is_wrong_at_the_true_extreme() {
    check(0..40);
}

#[test]
#[ignore = "long"]
fn long_no_engine_is_wrong_on_hundreds_of_programs() {
    check(1000..1300);
}
