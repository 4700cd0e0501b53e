//! Where failures are blamed, and why. Programs start on line 2.

use crate::support::{Project, corpus, main_with, run_in};
use serde_json::Value;
use std::process::Command;

/// So much that no result depends on the speed of the machine.
const AMPLE: &str = "--localize-time 600 --timeout 900";

pub fn localize(project: &Project, options: &str) -> Value {
    let result = project.json(&format!("{AMPLE} {options}"));
    assert_eq!(result["verdict"], "unsafe", "{result:#}");
    result
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

pub fn lines(places: &Value) -> Vec<u64> {
    items(places)
        .map(|place| place["line"].as_u64().unwrap())
        .collect()
}

fn ranked_lines(result: &Value) -> Vec<u64> {
    items(&result["faults"])
        .map(|fault| lines(&fault["locations"])[0])
        .collect()
}

/// Checks the first fault, and that `patch` makes a safe program of its repair.
#[track_caller]
pub fn assert_mended(
    project: &Project,
    options: &str,
    line: u64,
    cause: &str,
    new_text: &str,
) -> Value {
    let result = localize(project, options);
    let fault = &result["faults"][0];
    assert_eq!(
        (ranked_lines(&result)[0], &fault["cause"]),
        (line, &cause.into()),
        "{result:#}"
    );
    let diff = fault["repair"]["diff"].as_str().unwrap_or_default();
    assert!(
        fault["repair"]["verified"] == true && diff.contains(new_text),
        "{fault:#}"
    );
    project.write("repair.diff", diff);
    let mut patch = Command::new("patch");
    match patch
        .args(["-p0", "-f", "-i", "repair.diff"])
        .current_dir(project.folder())
        .output()
    {
        Ok(_) => drop(project.expect("safe", options)),
        Err(_) => crate::support::skip("`patch` is missing"),
    }
    fault.clone()
}

#[test]
fn nested_conditions_have_three_minimal_cores() {
    let project = Project::new(
        "int main(void) {
  int x = any_int();
  if (x > 0)
    if (x < 5)
      if (x > 1)
        if (x != 6 && x != -1)
          reach_error();
}",
    );
    let expected = [vec![3], vec![4, 5], vec![5, 6]];
    let all = localize(&project, "--localizer maxsat");
    assert_eq!(
        items(&all["cores"]).map(lines).collect::<Vec<_>>(),
        expected
    );
    let one = localize(&project, "--localizer core");
    let cores: Vec<_> = items(&one["cores"]).map(lines).collect();
    assert!(
        cores.len() == 1 && expected.contains(&cores[0]),
        "{cores:?}"
    );
}

#[test]
fn steps_that_undo_each_other_leave_the_abstract_trace() {
    let project = main_with(
        "\n  int x = 5;\n  x = x + 5;\n  x = x + 1;\n  x = x - 1;\n  if (x == 10) reach_error();\n",
    );
    let result = localize(&project, "--localizer invariants");
    let stretch = |it: &Value| {
        format!(
            "{:?} {} {}",
            lines(&it["statements"]),
            it["invariant"],
            it["irrelevant_steps"]
        )
    };
    let trace: Vec<_> = items(&result["abstract_trace"]).map(stretch).collect();
    assert_eq!(trace, [r#"[3] "x == 5" 0"#, r#"[4] "x == 10" 2"#]);
}

const PRIMES: &str = "int is_prime(int x) {
  int result = 1;
  for (int i = 2; i <= x / 2 + 1; i++)
    if (x % i == 0)
      result = 0;
  return result;
}
int reference(int x) { return x == 2 || x == 3 || x == 5 || x == 7; }
int main(void) {
  int x = any_int();
  assume(x >= 2 && x <= 10);
  assert(is_prime(x) == reference(x));
}";

#[test]
fn a_primality_test_can_be_mended_in_its_header_or_its_condition() {
    let project = Project::new(PRIMES);
    let result = localize(&project, "--localizer maxsat --trust reference");
    let sets: Vec<_> = items(&result["correction_sets"]).map(lines).collect();
    assert!(
        sets.contains(&vec![4]) && sets.contains(&vec![5]),
        "{sets:?}"
    );
    assert_mended(
        &project,
        "--trust reference",
        4,
        "logic",
        "+  for (int i = 2; i <",
    );
}

#[test]
fn trusted_and_banned_code_is_not_blamed() {
    let project = Project::new(PRIMES);
    let blamed = |options| ranked_lines(&localize(&project, options));
    assert!(blamed("").contains(&9));
    assert!(blamed("--trust is_prime").iter().all(|line| *line > 8));
    assert!(blamed("--ban i").iter().all(|line| ![4, 5].contains(line)));
    assert!(blamed("--trust a.c").is_empty());
    assert!(
        project
            .refusal("--trust nothing.c")
            .contains("no such file or function")
    );
}

#[test]
fn a_statement_with_more_to_get_wrong_ranks_higher() {
    let scores = |limit: &str| {
        let project = Project::new(&format!(
            "#define LIMIT 3
            int main(void) {{
              int x = any_int(), alarm = 0, three = 3;
              int is_high = x > {limit};
              if (is_high)
                alarm = 1;
              assert(x > 5 || !alarm);
            }}"
        ));
        let result = localize(&project, "--localizer maxsat");
        [5, 6].map(|line| {
            let fault = items(&result["faults"]).find(|it| lines(&it["locations"]) == [line]);
            fault.unwrap()["score"].as_f64().unwrap()
        })
    };
    let [variable, number, named] = ["three", "3", "LIMIT"].map(scores);
    assert_eq!(named, number);
    assert!(number[0] - number[1] > variable[0] - variable[1]);
    assert!(variable[0] > variable[1], "{variable:?}");
}

#[test]
fn the_verdict_does_not_depend_on_localization() {
    let project = Project::new(PRIMES);
    assert_eq!(project.expect("unsafe", "")["faults"], Value::Null);
    let hurried = project.run("--json --localize-time 0.000001");
    assert_eq!(
        (hurried.code, &hurried.json()["out_of_time"]),
        (1, &true.into())
    );
}

#[test]
fn a_statement_that_is_wrong_twice_needs_two_occurrences_changed() {
    let project = main_with(
        "\n  int a[2];\n  for (int *p = a; p != a + 2; p++)\n    *p = 7;\n  assert((a[0] == 1) & (a[1] == 2));\n",
    );
    let sets = |per| {
        let result = localize(
            &project,
            &format!("--localizer maxsat --ban a --selectors {per}"),
        );
        items(&result["correction_sets"])
            .map(lines)
            .collect::<Vec<_>>()
    };
    assert_eq!(sets("statement"), [[5]]);
    assert_eq!(sets("occurrence"), [[5, 5]]);
}

#[test]
fn each_invariant_makes_the_rest_of_the_program_fail() {
    let steps = [
        "a = x * 3.0f;",
        "b = a - 0.7f;",
        "a = b * b + x;",
        "b = a / 2.0f;",
    ];
    let source = format!(
        "float a, b, x = any_float(); assume(x > 1 && x < 4);\n{}\nassert(b < 20.0f);",
        steps.join("\n")
    );
    let result = localize(&main_with(&source), "--localizer invariants");
    assert!(items(&result["abstract_trace"]).count() >= steps.len());
    for stretch in items(&result["abstract_trace"]) {
        let done = *lines(&stretch["statements"]).last().unwrap() as usize - 2;
        let (invariant, rest) = (
            stretch["invariant"].as_str().unwrap(),
            steps[done..].concat(),
        );
        let start = "float a = any_float(), b = any_float(), x = any_float();";
        main_with(&format!(
            "{start} assume({invariant}); {rest} assert(!(b < 20.0f));"
        ))
        .expect("safe", "");
    }
}

#[test]
fn a_cancellation_is_told_in_bits_and_confirmed() {
    let project = Project::new(
        "float growth(float rate) {
  float factor = 1.0f + rate;
  float gain = factor - 1.0f;
  return gain / rate;
}
int main(void) {
  float rate = any_float();
  assume(rate >= 1e-6f && rate <= 1.5e-6f);
  float ratio = growth(rate);
  assert(ratio > 0.999f && ratio < 1.001f);
}",
    );
    assert_eq!(
        items(&localize(&project, "")["exact_sets"])
            .map(lines)
            .collect::<Vec<_>>(),
        [[3]]
    );
    let fault = assert_mended(&project, "", 4, "rounding", "+  float gain = rate;");
    assert_eq!(fault["confirmed"], true);
    assert!(
        fault["story"][0]
            .as_str()
            .unwrap()
            .contains("cancels 20 of the 24 bits"),
        "{fault:#}"
    );
}

#[test]
fn a_long_sum_is_blamed_for_what_it_absorbs() {
    let project = main_with(
        "\n  float sum = 16777000.0f;\n  for (int i = 0; i < 40000; i++)\n    sum += 1.0f;\n  assert(sum > 16800000.0f);\n",
    );
    let fault = assert_mended(&project, "", 5, "rounding", "+  double sum");
    assert!(
        fault["story"][0]
            .as_str()
            .unwrap()
            .contains("1 vanishes beside 16777216"),
        "{fault:#}"
    );
}

#[test]
fn an_equality_that_holds_of_the_reals_fails_by_rounding() {
    let project =
        main_with("long double x = any_int(), y = x / 3 + 1e30L; assert(y - 1e30L == x / 3);");
    assert_eq!(localize(&project, "")["faults"][0]["cause"], "rounding");
}

#[test]
fn a_nan_is_followed_from_its_birth() {
    let project = Project::new(
        "double limit(double v) {
  if (v > 1.0)
    return 1.0;
  return v;
}
int main(void) {
  double a = any_int() & 3, b = any_int() & 3;
  double share = a / b;
  assert(limit(share) <= 1.0);
}",
    );
    let stories = localize(&project, "--property reach")["faults"].to_string();
    assert!(
        stories.contains("a NaN is born in `a / b`, from 0 and 0"),
        "{stories}"
    );
    assert!(
        stories.contains("a NaN slips through `v > 1.0`"),
        "{stories}"
    );
    assert_mended(&project, "--property reach", 3, "logic", "!(v <= 1.0)");
}

#[test]
fn what_magnifies_a_rounding_error_is_blamed_first() {
    let cents = "#include <math.h>
int cents(double price) {
  double scaled = price * 100;
  return (int)scaled;
}
int main(void) { int n = any_int() & 255; assert(cents(n / 100.0) == n); }";
    assert_mended(
        &Project::new(cents),
        "",
        5,
        "rounding",
        "(int)round(scaled)",
    );
    let angle = "#include <math.h>
float angle(float x, float y) {
  float size = sqrtf(x * x + y * y);
  float dot = x / size * (x / size) + y / size * (y / size);
  return acosf(dot);
}
int main(void) { float a = angle(any_int() & 63, 3); assert(a == a); }";
    let result = localize(&Project::new(angle), "");
    assert_eq!(result["faults"][0]["cause"], "rounding");
    assert!(
        result["faults"]
            .to_string()
            .contains("acosf(fminf(fmaxf(dot, -1), 1))"),
        "{result:#}"
    );
}

#[test]
fn failures_of_operations_are_localized_too() {
    let past_the_end = "\n  int a[4];\n  for (int i = 0; i <= 4; i++)\n    a[i] = i;\n";
    assert_mended(&main_with(past_the_end), "", 4, "logic", "i < 4");
    let wrapping = "\n  int low = any_int(), high = any_int();\n  assume(0 <= low && low <= high);\n  int middle = (low + high) / 2;\n";
    assert_mended(
        &main_with(wrapping),
        "",
        5,
        "range",
        "low + (high - low) / 2",
    );
    let below_zero =
        "\n  double x = any_int() & 7;\n  double y = sqrt(x * 0.1 * 3 - x * 3 * 0.1 - 1e-30);\n";
    assert_eq!(
        ranked_lines(&localize(&main_with(below_zero), "--property nan"))[0],
        4
    );
}

/// The rank of the first true line of each task, with its fault and the expected cause.
fn ranks_in(name: &str) -> Option<Vec<(usize, Value, String)>> {
    let folder = corpus(name)?;
    let tasks = std::fs::read_to_string(folder.join("tasks.tsv")).unwrap();
    let rank = |task: &str| {
        let fields: Vec<_> = task.split('\t').collect();
        let result = run_in(
            &folder,
            &format!("{} {} --json --no-report", fields[0], fields[2]),
        )
        .json();
        let is_true = |line: &u64| fields[1].split(',').any(|it| it == line.to_string());
        let position = ranked_lines(&result)
            .iter()
            .position(is_true)
            .unwrap_or_else(|| panic!("{task}"));
        (
            position + 1,
            result["faults"][position].clone(),
            fields.get(3).unwrap_or(&"logic").to_string(),
        )
    };
    Some(tasks.lines().skip(1).map(rank).collect())
}

#[test]
#[ignore = "long"]
fn long_faults_of_the_corpus_rank_high() {
    let (Some(tcas), Some(numeric)) = (ranks_in("tcas"), ranks_in("numeric-faults")) else {
        return;
    };
    let within = |all: &[(usize, Value, String)], top| all.iter().filter(|it| it.0 <= top).count();
    assert!(within(&tcas, 5) >= 23 && within(&tcas, 1) >= 14);
    assert!(within(&numeric, 3) == numeric.len() && within(&numeric, 1) >= 6);
    for (_, fault, cause) in numeric {
        assert_eq!(
            (&fault["cause"], fault["confirmed"] == true),
            (&cause.as_str().into(), cause == "rounding")
        );
    }
}

#[test]
fn rounding_is_not_blamed_for_a_run_in_which_nothing_rounds() {
    let project = Project::new(
        "double sqrt(double);
double f(double x, double y) {
  double n = x * x + y * y;
  double s = 1. / sqrt(n);
  return s * x;
}",
    );
    let result = localize(&project, "--function f --range x=-10..10 --range y=-10..10").to_string();
    assert!(
        result.contains(r#""cause":"logic""#) && !result.contains("doing it exactly"),
        "{result}"
    );
}

#[test]
fn a_float_in_a_union_is_not_called_by_the_name_of_an_integer() {
    let project = Project::new(
        "float f(float x) {
  union { float f; int i; } u = {x};
  u.i = 0x5F1F1412 - (u.i >> 1);
  return u.f;
}",
    );
    let result = localize(&project, "--function f --range x=0..2").to_string();
    assert!(
        result.contains("signbit(") && !result.contains("signbit(u.i)"),
        "{result}"
    );
}

#[test]
fn a_failure_is_followed_through_memory_that_has_shadows() {
    // The compiler may fold `exp` of a constant, so the run notes in shadows which elements are one.
    let project = Project::new(
        "double cells[2];
void put(int at, double x) { cells[at] = x; }
int main(void) {
  double x = any_double();
  assume(x >= 1 && x <= 2);
  double scaled = x * 3;
  put(0, scaled), put(1, 0.3);
  assert(exp(cells[0]) + exp(cells[1]) < 300);
}",
    );
    let result = localize(&project, "--localizer invariants");
    assert!(ranked_lines(&result).contains(&7), "{result:#}");
}
