//! Where failures are blamed, why, and how they are mended. Programs start on line 2.

use crate::support::{Project, corpus, main_with, run_in};
use serde_json::Value;
use std::process::Command;

/// So much that no result depends on the speed of the machine.
const AMPLE: &str = "--localize-time 600 --timeout 900";

fn localize(project: &Project, options: &str) -> Value {
    let result = project.json(&format!("{AMPLE} {options}"));
    assert_eq!(result["verdict"], "unsafe", "{result:#}");
    result
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn lines(places: &Value) -> Vec<u64> {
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
fn assert_mended(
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
fn what_an_assertion_expects_is_not_edited() {
    let project = main_with(
        "float x = 1 + (any_int() & 7);
  float y = x * x + 0.5f * x;
  float wanted = x * (x + 1);
  float tolerance = 1e-5f * x;
  float error = __builtin_fabsf(y - wanted);
  assert(error < tolerance);",
    );
    let result = localize(&project, "");
    let mut repaired = items(&result["faults"]).filter(|fault| !fault["repair"].is_null());
    assert_eq!(lines(&repaired.next().unwrap()["locations"]), [3]);
    assert_eq!(repaired.next(), None);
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

#[test]
fn constants_are_solved_for_in_macros_and_tables() {
    let main = "int main(void) { int k = any_int(); assume(k >= 0 && k < 3); assert(f(k) == 12.5 * (k + 1)); }";
    let in_macro =
        format!("#define STEP 12.75\ndouble f(int k) {{\n  return STEP * k + STEP;\n}}\n{main}");
    assert_mended(
        &Project::new(&in_macro),
        "",
        2,
        "logic",
        "+#define STEP 12.5",
    );
    let in_table = format!(
        "const double table[] = {{\n  12.5,\n  52.0,\n  37.5}};\ndouble f(int k) {{ return table[k]; }}\n{main}"
    );
    assert_mended(&Project::new(&in_table), "", 4, "logic", "+  25.0,");
}

#[test]
fn weakening_or_skipping_an_assertion_is_no_repair() {
    let project = Project::new(
        "void check(int holds) { if (!holds) reach_error(); }
int main(void) {
  float x = any_float();
  assume(x >= 0 && x <= 4);
  float bound = 3.0f;
  if (x > 1)
    check(x < bound);
}",
    );
    let result = localize(&project, "");
    assert!(
        items(&result["faults"]).all(|fault| fault["repair"].is_null()),
        "{result:#}"
    );
}

#[test]
fn a_repair_applies_to_a_file_as_it_was_saved() {
    let project = Project::new("");
    let text = "\u{feff}#include \"prelude.h\"\r\nint main(void) { /* é */\r\n  double x = any_int() & 7;\r\n  double half = 1 / 2 * x;\r\n  assert(half + half == x); }";
    project.write("a.c", text);
    assert_mended(&project, "", 4, "logic", "1.0 / 2 * x;\r\n");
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

/// The repairs of all the faults that were found.
fn repairs(result: &Value) -> Vec<&str> {
    let diffs = items(&result["faults"]).map(|fault| fault["repair"]["diff"].as_str());
    diffs.flatten().collect()
}

#[test]
fn a_repair_keeps_the_type_of_what_is_reached_through_a_pointer_or_a_format() {
    let absorbs = "if (!(x >= 0 && x <= LIMIT)) return 0;\n old = x;\n x += 1;\n assert(x > old);";
    for (ty, limit, reads, is_widened) in [
        ("float", "1e8f", "x = any_float();", true),
        (
            "float",
            "1e8f",
            "if (scanf(\"%f\", &x) != 1) return 0;",
            false,
        ),
        ("float", "1e8f", "float *p = &(x); *p = any_float();", false),
        ("double", "1e17", "x = any_double();", true),
        (
            "double",
            "1e17",
            "x = any_double(); printf(\"%g\", x);",
            false,
        ),
    ] {
        let project = Project::new(&format!(
            "int scanf(const char *, ...), printf(const char *, ...);\n#define LIMIT {limit}\n\
             int main(void) {{\n {ty} x = 0;\n {ty} old;\n {reads}\n {absorbs}\n}}"
        ));
        let result = localize(&project, "--property reach");
        let widens = |diff: &&str| diff.contains("+ double x") || diff.contains("+ long double x");
        assert_eq!(
            repairs(&result).iter().any(widens),
            is_widened,
            "{result:#}"
        );
    }
}

#[test]
fn statements_and_operands_are_found_around_macros() {
    let project = Project::new(
        "#define SWAP(a, b) do { float t = a; a = b; b = t; } while (0)
#define TWICE(x) ((x) + (x))
#define EACH(i, n) for (int i = 0; i < n; i++)
int main(void) {
  float low = any_float(), high = any_float(), sum = 0;
  assume(low >= 1 && low <= 2 && high >= 1 && high <= 2);
  if (high < low) SWAP(low, high);
  EACH(i, 2) {
    sum += TWICE(low - high) * 0.25f;
  }
  assert(sum >= 0 && (sum > 0 || low == high));
}",
    );
    let result = localize(&project, "--property reach");
    let mends = |diff: &&str| diff.contains("TWICE(high - low)") || diff.contains("sum -= TWICE");
    assert!(repairs(&result).iter().any(mends), "{result:#}");
}

#[test]
fn an_unstable_formula_is_rewritten() {
    let project = Project::new(
        "float gap(float x) {
  return __builtin_sqrtf(x + 1) - __builtin_sqrtf(x);
}
int main(void) {
  float x = any_float();
  assume(x >= 1e8f && x <= 1e9f);
  assert(gap(x) > 0);
}"
        .replace("__builtin_", "")
        .as_str(),
    );
    assert_mended(&project, "", 3, "rounding", "/ (sqrtf(x + 1");
}

#[test]
fn a_wrapping_loop_is_replaced_and_a_cast_goes_through_a_signed_type() {
    let wrap = Project::new(
        "float f(float a) {
  while (a > 3.14159f) a -= 6.28318f;
  while (a < -3.14159f) a += 6.28318f;
  return a;
}",
    );
    assert_mended(
        &wrap,
        "--function f --range a=0..1e9",
        3,
        "rounding",
        "remainderf(a, 6.28318f)",
    );
    let cast = Project::new("unsigned f(float x) {\n  return (unsigned)(x * 1000);\n}");
    assert_mended(&cast, "--function f --range x=-1..1", 3, "range", "(int)");
}

#[test]
fn a_number_that_is_too_large_is_not_left_to_wrap() {
    let project =
        Project::new("unsigned char f(float t) {\n  return (unsigned char)(3.4f *\n (t - 25));\n}");
    let result = localize(&project, "--function f --range t=25..110").to_string();
    assert!(
        !result.contains("(long long)") && !result.contains("(int)"),
        "{result}"
    );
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

#[test]
fn a_fused_product_gets_a_barrier() {
    let project = Project::new(
        "__attribute__((noinline)) double area(double a, double b) { return a * b; }
void f(double a, double b) {
  double rest = area(a, b) - a * b;
  assert(rest == 0);
}",
    );
    let options = "--function f --range a=1..2 --range b=1..2 --fp-contract any";
    assert_mended(
        &project,
        options,
        4,
        "rounding",
        "volatile double product = a * b;",
    );
}
