//! `fpverify search`. Errors are checked against references worked out here in a wider format.

use crate::schema;
use crate::support::{Project, Run, X86_64, run_in};
use serde_json::{Value, json};

pub fn run(project: &Project, options: &str) -> Run {
    let options = format!("search a.c --function f --effort 0.1 {options}");
    run_in(project.folder(), &options)
}

pub fn search(source: &str, options: &str) -> Value {
    run(&Project::new(source), &format!("{options} --json")).json()
}

pub fn inputs(result: &Value) -> Vec<f64> {
    let inputs = result["worst"]["inputs"].as_array();
    let number = |input: &Value| input["decimal"].as_str().unwrap().parse().unwrap();
    inputs
        .unwrap_or_else(|| panic!("{result:#}"))
        .iter()
        .map(number)
        .collect()
}

pub fn figure(result: &Value, name: &str) -> f64 {
    result["worst"][name]
        .as_f64()
        .unwrap_or_else(|| panic!("{result:#}"))
}

pub fn ulps(computed: f32, exact: f64) -> f64 {
    let unit = 2f64.powi(f64::from(exact as f32).abs().log2().floor() as i32 - 23);
    (f64::from(computed) - exact).abs() / unit
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= 1e-6 * expected.abs(),
        "{found} is not {expected}"
    );
}

#[track_caller]
pub fn assert_mentions(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "no `{text}` in {value:#}");
}

const GAP: &str = "float f(float x) {\n  float y = x + 1;\n  return sqrtf(y) - sqrtf(x);\n}";

fn gap_error(x: f32) -> f64 {
    let wide = f64::from(x);
    ulps(
        (x + 1.0).sqrt() - x.sqrt(),
        1.0 / ((wide + 1.0).sqrt() + wide.sqrt()),
    )
}

#[test]
fn an_error_is_real_and_its_shares_add_up() {
    let result = search(GAP, "--range x=0.01..100");
    assert_close(
        figure(&result, "ulps"),
        gap_error(inputs(&result)[0] as f32),
    );
    assert_close(
        figure(&result, "bits"),
        (1.0 + figure(&result, "ulps")).log2(),
    );
    assert!(figure(&result, "ulps") > 240.0, "{result:#}");
    let shares = result["worst"]["shares"].as_array().unwrap();
    assert_close(
        shares.iter().map(|it| it["share"].as_f64().unwrap()).sum(),
        1.0,
    );
    assert_eq!(shares[0]["operation"], "sqrt");
    let sum = &result["worst"]["cancellations"][0];
    assert_eq!([&sum["line"], &sum["column"]], [4, 19]);
}

#[test]
fn an_exhaustive_search_finds_the_maximum() {
    let result = search(GAP, "--range x=63..64.5 --exhaustive");
    let floats = (63f32.to_bits()..=64.5f32.to_bits()).map(f32::from_bits);
    assert_eq!(result["points"], floats.clone().count());
    assert_close(
        figure(&result, "ulps"),
        floats.map(gap_error).fold(0.0, f64::max),
    );
    assert_eq!(result["worst"]["exhaustive"], true);
}

#[test]
fn an_exhaustive_search_finds_a_needle() {
    let source = "float f(float x) {
      union { float f; unsigned u; } bits = {x};
      return bits.u * 2654435761u == 0x3f812345 * 2654435761u ? (x + 1e6f) - 1e6f : x * 3; }";
    let result = search(source, "--range x=1..1.02 --exhaustive");
    assert_eq!((inputs(&result)[0] as f32).to_bits(), 0x3f81_2345);
    let halves = "_Float16 f(_Float16 a, _Float16 b) { return a * b; }";
    let result = search(halves, "--range a=1..1.5 --range b=1..1.25 --exhaustive");
    assert_eq!(
        (figure(&result, "ulps"), &result["points"]),
        (0.5, &json!(513 * 257))
    );
}

#[test]
fn a_branch_that_rounding_turns_is_found_and_named() {
    let source = "double f(double x) {\n if (x * 3 >= 1)\n return 2;\n return 1; }";
    let result = search(source, "--range x=0..100");
    assert_eq!(inputs(&result), [1.0 / 3.0]);
    assert_eq!(figure(&result, "absolute"), 1.0);
    assert_eq!(result["worst"]["divergence"]["line"], 3);
}

#[test]
fn a_loop_accumulates_error() {
    let source = "float f(float x, int n) { float s = 0; while (n-- > 0) s += x; return s; }";
    let result = search(source, "--range x=0.1..1 --range n=0..100");
    let [x, n] = inputs(&result)[..] else {
        panic!("{result}")
    };
    let sum = (0..n as u32).fold(0.0, |sum, _| sum + x as f32);
    assert_close(figure(&result, "ulps"), ulps(sum, f64::from(x as f32) * n));
    assert!(figure(&result, "ulps") > 20.0, "{result:#}");
}

#[test]
fn ten_inputs_are_steered_to_a_zero() {
    let source = "float f(float a[5], float b[5]) {
      float s = 0; for (int i = 0; i < 5; i++) s += (i % 2 ? -a[i] : a[i]) * b[i]; return s; }";
    let result = search(source, "--range a=1..2 --range b=1..2 --metric relative");
    let point: Vec<_> = inputs(&result).iter().map(|&x| x as f32).collect();
    let (mut computed, mut exact) = (0f32, 0f64);
    for i in 0..5 {
        let (a, b) = (point[i] * [1.0, -1.0][i % 2], point[5 + i]);
        (computed, exact) = (computed + a * b, exact + f64::from(a) * f64::from(b));
    }
    assert_close(
        figure(&result, "relative"),
        (f64::from(computed) / exact - 1.0).abs(),
    );
    assert!(figure(&result, "relative") > 100.0, "{result:#}");
}

#[test]
fn the_precision_rises_where_128_bits_are_wrong() {
    // With fewer than 600 bits the sum absorbs its second term, and the result seems to be right.
    let source = "double f(double x) { return ((x / 3 + 0x1p-600) - x / 3) * 0x1p600 + 1; }";
    let result = search(source, "--range x=1..2");
    assert_eq!(result["worst"]["computed"]["decimal"], "1");
    assert_close(figure(&result, "relative"), 0.5);
    assert!(figure(&result, "precision") > 600.0);
}

#[test]
fn the_unit_is_that_of_the_float_nearest_to_the_exact_result() {
    // The computed result is zero, and the exact one is just below one.
    for (ty, one) in [("float", 1u64 << 23), ("double", 1 << 52)] {
        let source = format!("{ty} f({ty} x) {{ return ((1 + x) - 1) / x * (1 - x); }}");
        let result = search(&source, "--range x=1e-30..1e-20");
        assert_close(figure(&result, "ulps"), one as f64);
    }
}

#[test]
fn assumptions_confine_the_domain() {
    let source = "double f(double x, double y) {
      assume(x > 1 && x < 2 && y > 3 && y < 3.001); return x * y - x; }";
    let result = search(source, "");
    let [x, y] = inputs(&result)[..] else {
        panic!("{result}")
    };
    assert!(1.0 < x && x < 2.0 && 3.0 < y && y < 3.001, "{result:#}");
    assert!(figure(&result, "ulps") > 1.4, "{result:#}");
}

#[test]
fn results_in_records_and_arrays_are_measured() {
    let record = "struct pair { double kept, lost; };
      struct pair f(double x) { return (struct pair){2 * x, (x + 1e9) - 1e9}; }";
    assert_eq!(
        search(record, "--range x=1..2")["worst"]["output"],
        "f().lost"
    );
    let array = "void f(double *a, int n) { if (n == 3) a[2] = (a[0] + 1e9) - 1e9; }";
    let result = search(array, "--range a=1..2 --range n=1..5 --length a=n");
    assert_eq!(
        (&result["worst"]["output"], inputs(&result).len()),
        (&json!("a[2]"), 4)
    );
}

#[test]
fn a_float_taken_apart_in_memory_is_followed() {
    let source = "float f(float x) {
      union { float f; unsigned char b[4]; } u = {x};
      return u.b[1] == 0x5a ? (x + 1e6f) - 1e6f : x; }";
    let result = search(source, "--range x=1..1.004 --exhaustive");
    assert_eq!((inputs(&result)[0] as f32).to_bits(), 0x3f80_5aff);
}

#[test]
fn special_results_are_told_apart() {
    let overflow = search("double f(double x) { return sqrt(x * x); }", "");
    assert_eq!(overflow["worst"]["ulps"], "inf");
    assert_eq!(overflow["worst"]["shares"][0]["expression"], "x * x");

    let rightly = search("float f(float x) { return x * 3; }", "");
    assert_eq!(figure(&rightly, "ulps"), 0.5);
    assert_mentions(&rightly["notes"], "too large for its type");

    let undefined = search("double f(double x) { return sqrt(x); }", "--range x=-1..1");
    assert!(figure(&undefined, "ulps") <= 0.5);
    assert_mentions(&undefined["notes"], "undefined");

    let zero = "double f(double x) { return (x + 1) - 1 - x; }";
    let at_zero = search(zero, "--range x=0.1..0.2");
    assert_eq!(at_zero["worst"]["relative"], Value::Null);
    assert_mentions(&at_zero["notes"], "relative error has no meaning");
    let relative = search(zero, "--range x=0.1..0.2 --metric relative");
    assert_mentions(&relative["notes"], "relative error has no meaning");
    schema::check(&[overflow, rightly, undefined, at_zero, relative]);
}

#[test]
fn threads_change_nothing_and_the_seed_does() {
    let source = "double f(double x, double y) { return sin(x + y) - sin(x); }";
    let with = |options| search(source, &format!("--range x=1..9 --range y=1..9 {options}"));
    assert_eq!(with("--jobs 1"), with("--jobs 5"));
    assert_ne!(with("--seed 1")["points"], with("--seed 2")["points"]);
}

#[test]
fn limits_decide_the_exit_code() {
    let project = Project::new(GAP);
    let mut results = Vec::new();
    for (limits, code, metric) in [
        ("", 0, "ulps"),
        ("--max-ulps 1000", 0, "ulps"),
        ("--max-ulps 10", 1, "ulps"),
        ("--max-relative 1e-3", 0, "relative"),
        ("--max-ulps 1000 --max-relative 1e-6", 1, "relative"),
        ("--max-absolute 1e-9 --metric ulps", 1, "absolute"),
    ] {
        let run = run(&project, &format!("--range x=1..100 --json {limits}"));
        let result = run.json();
        assert_eq!(
            (run.code, &result["metric"]),
            (code, &json!(metric)),
            "{limits}"
        );
        assert_eq!(result["report"].is_string(), code == 1);
        results.push(result);
    }
    schema::check(&results);
}

#[test]
fn what_cannot_be_measured_is_unknown() {
    let mut results = Vec::new();
    for (body, options, reason) in [
        ("for (;;) {}", "", "never returns"),
        ("abort();", "", "never returns"),
        (
            "for (long n = 0;; n++) if (n < 0) return x;",
            "--max-steps 999",
            "within 999 steps",
        ),
        ("assume(x > 5); return x;", "", "this assumption is false"),
        ("return x + any_double();", "", "reads an input"),
        (
            "double g(double); return x < 1.5 ? x : g(x);",
            "--max-ulps 1",
            "`g`",
        ),
    ] {
        let project = Project::new(&format!("double f(double x) {{ {body} }}"));
        let run = run(&project, &format!("--range x=1..2 --json {options}"));
        assert_eq!(run.code, 3, "{body}");
        assert_mentions(&run.json()["reason"], reason);
        results.push(run.json());
    }
    schema::check(&results);
}

#[test]
fn bad_usage_is_refused() {
    for (source, options, message) in [
        (GAP, "--range x=2..1", "the range is empty"),
        (GAP, "--range z=1..2", "the inputs are: x"),
        (GAP, "--max-ulps=-1", "not negative"),
        (
            "float f(int n) { return n; }",
            "--range n=0.2..0.8",
            "holds no value",
        ),
        (
            "double f(double x) { return x; }",
            "--exhaustive",
            "at most 2^32",
        ),
        ("int f(double x) { return x; }", "", "returns no float"),
    ] {
        let run = run(&Project::new(source), options);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{options}");
        assert!(run.stderr.contains(message), "{options}: {}", run.stderr);
    }
}

#[test]
fn the_terminal_shows_the_point_and_its_causes() {
    let options = "--range x=99..99.01 --exhaustive --max-ulps 100 --no-report";
    let shown = run(&Project::new(GAP), &format!("{options} {X86_64}")).stdout;
    insta::assert_snapshot!(shown.replace("x86-64, glibc", "x86-64, this machine's glibc"));
}

/// The exit code and the result of a search with a limit.
fn limited(body: &str, options: &str) -> (i32, Value) {
    let project = Project::new(&format!(
        "double cos(double); double f(double x) {{ {body} }}"
    ));
    let run = run(&project, &format!("{options} --json --no-report"));
    (run.code, run.json())
}

#[test]
fn a_breakdown_through_rounding_is_an_infinite_error() {
    let mut results = Vec::new();
    for (body, range, failure) in [
        // The square underflows, and the exact result is one sixth.
        ("return (x - sin(x)) / (x * x * x);", "0..1e-100", None),
        // Only one double in the range makes the product round to one.
        ("return 1 / (x * 3 - 1);", "0.3..0.4", None),
        (
            "return (int)(1e-9 / ((x + 1e-9) - x));",
            "1e6..1e9",
            Some("does not fit"),
        ),
        ("assert(x + 1 > x); return x;", "1..1e17", Some("assertion")),
        (
            "double s = x; while (s < x + 2) s += 0.5; return s;",
            "1..5e15",
            Some("never"),
        ),
    ] {
        let (code, result) = limited(body, &format!("--range x={range} --max-absolute 1e300"));
        assert_eq!(
            (code, &result["worst"]["ulps"]),
            (1, &json!("inf")),
            "{body}: {result:#}"
        );
        assert_eq!(
            result["worst"]["failure"].is_object(),
            failure.is_some(),
            "{body}"
        );
        assert_mentions(&result["worst"]["failure"], failure.unwrap_or_default());
        results.push(result);
    }
    schema::check(&results);
}

#[test]
fn a_limit_is_not_met_by_what_was_left_out_or_guessed() {
    for (body, options, reason) in [
        (
            "assert(x != 1.2345); return x * x;",
            "--max-ulps 1",
            "assertion",
        ),
        (
            "return x > 1.01 ? x / 0 : x * x;",
            "--max-ulps 1 --range x=1.0099999999..2",
            "undefined",
        ),
        (
            "return (x * 0.1 + 1) - 1 - x * 0.1;",
            "--max-relative 1",
            "exact result is zero",
        ),
        (
            "return (x + 0x1.8p30) - 0x1.8p30;",
            "--max-ulps 1",
            "meant to round",
        ),
        (
            "union { double f; long i; } u = {x / 3}; u.i += 1L << 52; return u.f * x;",
            "--max-ulps 9",
            "reads the bits",
        ),
    ] {
        let range = if options.contains("range") {
            ""
        } else {
            "--range x=1..2"
        };
        let (code, result) = limited(body, &format!("{range} {options}"));
        assert_eq!(code, 3, "{body}: {result:#}");
        assert_mentions(&result["reason"], reason);
    }
    for (body, options) in [
        ("return 1 / x;", "--range x=0..1 --max-ulps 1"),
        (
            "return (x + 0x1.8p30) - 0x1.8p30;",
            "--range x=1..2 --max-absolute 1e-6",
        ),
    ] {
        assert_eq!(limited(body, options).0, 0, "{body}");
    }
}
