//! The edits that are offered for a failure. Programs start on line 2.

use crate::localization::{assert_mended, items, lines, localize};
use crate::support::{Project, main_with};
use serde_json::Value;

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
