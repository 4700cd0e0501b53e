//! What a result tells of a proof, whole or unfinished, and proofs by running.

use crate::support::{Project, main_with};
use std::process::Command;

const FILTER: &str = "struct { float past[2]; } state;
int main(void) {
  unsigned char phase = 200;
  while (any_int()) {
    float x = any_float(); assume(x >= 1 && x <= 2);
    state.past[1] = state.past[1] / 2 + x;
    phase = phase < 9 ? phase + 1 : 0;
    assert(state.past[1] <= 4 && phase < 10);
  }
}";

#[test]
fn a_proof_shows_its_invariant() {
    let project = Project::new(FILTER);
    let invariant = &project.expect("safe", "--work 5")["invariants"][0];
    assert_eq!(
        (&invariant["line"], &invariant["from_iteration"]),
        (&5.into(), &2.into())
    );
    let text = project.run("--work 5").stdout;
    assert!(text.contains("state.past[1] <= 4.0f"), "{text}");
}

#[test]
fn the_invariant_of_a_witness_holds_in_every_iteration() {
    let project = Project::new(FILTER);
    project.expect("safe", "--work 5 --witness w.yml");
    let witness = project.read("w.yml");
    assert!(
        witness.contains("loop_invariant") && witness.contains("column: 3"),
        "{witness}"
    );
    let value = witness
        .lines()
        .find_map(|line| line.trim().strip_prefix("value: "));
    let invariant = value.unwrap().trim_matches(['"', '\'']);
    let driver = "#include <stdlib.h>
        int __VERIFIER_nondet_int(void) { static int left = 1000; return left--; }
        float __VERIFIER_nondet_float(void) { return 1 + (rand() % 9 > 0); }
        void __VERIFIER_assume(int holds) {}
        void __VERIFIER_assert(int holds) { if (!holds) exit(1); }";
    project.write("driver.c", driver);
    // The second program starts in a state that the invariant must exclude.
    for (start, code) in [("= 200;", 0), ("= 200; state.past[1] = 9;", 1)] {
        let checked = FILTER
            .replace("while (", &format!("while (assert({invariant}), "))
            .replace("= 200;", start);
        project.write("b.c", &format!("#include \"prelude.h\"\n{checked}"));
        let mut run = Command::new("sh");
        run.args(["-c", "cc b.c driver.c && ./a.out"])
            .current_dir(project.folder());
        assert_eq!(run.status().unwrap().code(), Some(code), "{invariant}");
    }
}

#[test]
fn a_limit_tells_the_proved_checks_from_the_open() {
    for (start, end) in [("", ""), ("while (any_int()) {", "}")] {
        let project = main_with(&format!(
            "float y = 0; {start} y = y / 2 + (any_int() & 1);
            assert(y <= 2);
            unsigned long a = (unsigned)any_int(), b = (unsigned)any_int();
            assert(a * b != 2305843009213693951); /* a prime */ {end}"
        ));
        let result = project.expect("unknown", "--property reach --jobs 1 --work 0.6");
        let progress = result["progress"].as_array().unwrap().iter();
        let states: Vec<_> = progress
            .map(|it| (it["line"].as_u64(), it["proved"].as_bool()))
            .collect();
        assert_eq!(
            states,
            [(Some(3), Some(true)), (Some(5), Some(false))],
            "{result}"
        );
        assert_eq!(
            result["progress"][1]["operands"][1], "2305843009213693951",
            "{result}"
        );
    }
}

#[test]
fn a_few_runs_are_simply_run() {
    let program = |limit: u32, more: &str| {
        main_with(&format!(
            "int test = any_int(); assume(test >= 20 && test < 40);
            unsigned long n = test; int steps = 0; {more}
            for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
            assert(steps <= {limit});"
        ))
    };
    let options = "--property reach --engine execute --work 0.1";
    program(111, "").expect("safe", options);
    program(110, "").expect("unsafe", options);
    // These have more runs than twenty, and a few of those fail.
    for more in [
        "if (any_int() == 0x5eed5eed - test) n = 97;",
        "int k; if (k == 5) n = 97;",
    ] {
        assert_ne!(
            program(111, more).json(&format!("{options} --verdict-only"))["verdict"],
            "safe"
        );
    }
}

/// No template relates these two, and no number of iterations does.
const TANKS: &str = "struct tanks { int upper, lower; };
void flow(struct tanks *t, int up) {
  if (up && t->lower >= 3) t->lower -= 3, t->upper += 1;
  else if (t->upper > 0) t->lower += 3, t->upper -= 1;
}
int main(void) {
  struct tanks own = {100000, 0};
  for (;;) { flow(&own, any_int()); assert(own.lower <= 300000); }
}";

#[test]
fn a_suggested_invariant_is_used_only_if_it_is_true() {
    let project = Project::new(TANKS);
    let with = |guess| format!("--property reach --work 2 --invariant '{guess}'");
    let result = project.expect(
        "safe",
        &with("own.upper >= 0 && own.upper <= 100000 && 3 * own.upper + own.lower == 300000"),
    );
    assert!(!result["assumptions"].to_string().contains("upper"));
    let faulty = Project::new(&TANKS.replace("<= 300000", "<= 299999"));
    faulty.expect(
        "unknown",
        &format!("--engine invariants {}", with("own.lower < 1000")),
    );
    let repeated = "--function flow --init 't->upper = 100000, t->lower = 0' --repeat forever --ensure 't->lower <= 300000'";
    let guess = with("t->upper >= 0 && t->upper <= 100000 && 3 * t->upper + t->lower == 300000");
    project.expect("safe", &format!("{repeated} {guess}"));
    let run = project.run(&with("middle > 0"));
    assert!(
        run.code == 2 && run.stderr.contains("middle"),
        "{}",
        run.stderr
    );
}

#[test]
fn algebra_and_lemmas_prove_the_usual_fixes_and_not_their_faults() {
    for (body, right, wrong) in [
        (
            "float v[3] = {a, b, c}, s = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
             if (s <= 1) assert(a * b - b * c + a * c < LIMIT);",
            "1.001f", "0.49f",
        ),
        (
            "float n = __builtin_sqrtf(a * a + b * b), most = c + 6;
             if (n > most) a *= most / n, b *= most / n;
             assert(a * a + b * b <= most * most * LIMIT);",
            "1.0001f", "0.9999f",
        ),
        (
            "double x = a / 3., y = b / 7., s = x + y, v = s - x, e = (x - (s - v)) + (y - v);
             assert(s + LIMIT == s);",
            "e", "2 * e",
        ),
        (
            "double all[6] = {a / 3., b / 3., c / 3., a / 7., b / 7., c / 7.}, mean = 0, sum = 0;
             for (int i = 0; i < 6; i++) { double d = all[i] - mean; mean += d / LIMIT; sum += d * (all[i] - mean); }
             assert(sum >= 0);",
            "(i + 1)", "0.5",
        ),
    ] {
        for (limit, verdict) in [(right, "safe"), (wrong, "unsafe")] {
            let source = format!("void f(float a, float b, float c) {{ {} }}", body.replace("LIMIT", limit));
            let ranges = "--range a=-5..5 --range b=-5..5 --range c=-5..5";
            Project::new(&source).expect(verdict, &format!("--function f {ranges} --property reach --work 10"));
        }
    }
}

#[test]
fn interpolation_in_a_large_map_stays_among_its_entries() {
    let source = "
static float knots[48], gain[48][48];
static int cell(float x) {
  int at = 0;
  for (int step = 32; step; step /= 2) if (at + step < 47 && knots[at + step] <= x) at += step;
  return at;
}
static float mix(float a, float b, float w) { return a + w * (b - a); }
void f(float rpm, float load) {
  for (int i = 0; i < 48; i++) knots[i] = i * (i + 3) * 0.5f;
  for (int i = 0; i < 48 * 48; i++) gain[i / 48][i % 48] = 200 + i * 29 % 61;
  int i = cell(rpm), j = cell(load);
  float u = (rpm - knots[i]) / (knots[i + 1] - knots[i]), v = (load - knots[j]) / (knots[j + 1] - knots[j]);
  float out = mix(mix(gain[i][j], gain[i][j + 1], v), mix(gain[i + 1][j], gain[i + 1][j + 1], v), u);
  assert(199.99f <= out && out <= 260.01f);
}";
    for (top, verdict) in [(1175, "safe"), (1400, "unsafe")] {
        let ranges = format!("--range rpm=0..{top} --range load=0..1175");
        Project::new(source).expect(
            verdict,
            &format!("--function f {ranges} --initial-state --work 20"),
        );
    }
}
