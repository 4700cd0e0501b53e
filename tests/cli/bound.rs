//! `fpverify bound`.

use crate::schema;
use crate::support::{Project, Run, X86_64, run_in};
use fpverify_report::bound::Figure;
use serde_json::Value;

const PRELUDE: &str =
    "double fabs(double), floor(double), fmod(double, double), cos(double), ldexp(double, int);";

fn run(source: &str, options: &str) -> Run {
    let project = Project::new(&format!("{PRELUDE} {source}"));
    let effort = if options.contains("--effort") {
        ""
    } else {
        "--effort 0.1"
    };
    run_in(
        project.folder(),
        &format!("bound a.c --function f {effort} --timeout 1e6 {options}"),
    )
}

#[track_caller]
fn bound(source: &str, options: &str, code: i32) -> Value {
    let run = run(source, &format!("{options} --json"));
    assert_eq!(
        run.code, code,
        "{source} {options}\n{}{}",
        run.stdout, run.stderr
    );
    run.json()
}

fn figure(output: &Value, name: &str) -> f64 {
    let text = output[name]
        .as_str()
        .unwrap_or_else(|| panic!("no {name} in {output:#}"));
    text.parse().unwrap()
}

/// Checks that the bound is above an error that occurs, and within a factor of it.
#[track_caller]
fn tight(source: &str, options: &str, factor: f64) -> Value {
    let output = bound(source, options, 0)["outputs"][0].take();
    let [absolute, found] = ["absolute", "found"].map(|name| figure(&output, name));
    assert!(
        found <= absolute && absolute <= factor * found,
        "{source} {options}\n{output:#}"
    );
    output
}

/// Checks that there is no bound, and why.
#[track_caller]
fn unbounded(source: &str, options: &str, reason: &str) {
    let result = bound(source, options, 3);
    assert!(result["outputs"][0]["absolute"].is_null(), "{result:#}");
    assert!(
        result["reason"]["message"]
            .as_str()
            .unwrap()
            .contains(reason),
        "{source}\n{result:#}"
    );
}

const RATIO: &str = "double f(double x, double y) { return x / (x + y); }";
const RATIO_RANGES: &str = "--range x=1..4 --range y=1..4";

#[test]
fn a_formula_gets_a_range_errors_and_shares() {
    let output = tight(RATIO, RATIO_RANGES, 1.2);
    let [low, high, ulps] = ["low", "high", "ulps"].map(|name| figure(&output, name));
    assert!(
        (0.19..=0.2).contains(&low) && (0.8..0.81).contains(&high) && (1.4..2.1).contains(&ulps),
        "{output:#}"
    );
    let shares = output["shares"].as_array().unwrap();
    assert_eq!(
        (&shares[0]["expression"], &shares[1]["operation"]),
        (&"x + y".into(), &"division".into())
    );
    let text = run(RATIO, RATIO_RANGES).stdout;
    assert!(
        text.starts_with("BOUNDED")
            && text.contains("and never NaN")
            && text.contains("occurs at x = "),
        "{text}"
    );
}

#[test]
fn exact_operations_cost_nothing() {
    let source = "double f(double x, short n) { return (x - 1.5) * 8 + 0 * n; }";
    assert_eq!(
        bound(source, "--range x=1..2 --max-absolute 0", 0)["outputs"][0]["absolute"],
        "0"
    );
}

#[test]
fn constants_have_their_errors() {
    let source =
        "double f(void) { float t = 0; for (int i = 0; i < 100; i++) t += 0.1f; return t; }";
    tight(source, "", 1.001);
    // The two runs leave this loop after different numbers of iterations.
    let source =
        "double f(void) { double s = 0; for (double t = 0; t < 1; t += 0.1) s += 1; return s; }";
    assert_eq!(tight(source, "", 1.001)["absolute"], "1");
}

#[test]
fn a_turned_decision_is_covered_and_named() {
    let step = tight(
        "float f(float x) { return x + 0.75f < 1 ? 0 : 10; }",
        "--range x=0..1 --effort 1",
        1.001,
    );
    assert_eq!(
        (&step["absolute"], &step["turns"][0]["line"]),
        (&"10".into(), &2.into())
    );
    for (source, options) in [
        (
            "float f(float x) { float y = x * 1.1f; if (y > 1) y = 1; else if (y < -1) y = -1; return y; }",
            "--range x=-2..2",
        ),
        (
            "float f(float x, float y) { float s = x + y; return s > 1 ? 3 * s - 2 : s; }",
            "--range x=0..1 --range y=0..1",
        ),
        (
            "double f(double x, double y) { double s = x * y - 0.5; return s > 1e-3 ? sqrt(s) - sqrt(1e-3) : 0; }",
            "--range x=0..1 --range y=0..1",
        ),
        (
            "float f(float x) { const float t[] = {0, 1, 4, 9, 16}; float p = x * 3.9f; int i = p; return t[i] + (p - i) * (t[i + 1] - t[i]); }",
            "--range x=0..1",
        ),
    ] {
        let output = tight(source, &format!("{options} --effort 1"), 30.0);
        assert!(!output["turns"].as_array().unwrap().is_empty(), "{source}");
    }
}

#[test]
fn arrays_records_calls_and_loops_are_followed() {
    let source = "struct p { float x; double y; };
        static float dot(const float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * a[i]; return s; }
        struct p f(float *a, int n) { return (struct p){dot(a, n), sin(a[0])}; }";
    let result = bound(source, "--range a=-1..1 --range n=1..6 --length a=n", 0);
    let [first, second] = [0, 1].map(|at| &result["outputs"][at]);
    assert_eq!(
        (&first["name"], &second["name"], &first["high"]),
        (&"result.x".into(), &"result.y".into(), &"6".into())
    );
    assert!(
        figure(first, "absolute") < 1.5e-6 && figure(second, "absolute") < 3e-16,
        "{result:#}"
    );
    schema::check(&[result]);
}

#[test]
fn a_filter_does_not_blow_up() {
    let source = "double f(double x[200]) { double a = 0, b = 0;
        for (int i = 0; i < 200; i++) { double y = 0.08 * x[i] + 1.56 * a - 0.64 * b; b = a; a = y; } return a; }";
    let output = &bound(source, "--range x=-1..1 --effort 1", 0)["outputs"][0];
    // A step rounds by up to 4e-16, and the filter's gain on that is 13.6.
    assert!(
        figure(output, "high") < 1.1 && figure(output, "absolute") < 1.5 * 4e-16 * 13.6,
        "{output:#}"
    );
}

#[test]
fn the_target_is_covered() {
    let source = "double f(double x) { double p = x * x; return p - p; }";
    let error = |options: &str| {
        figure(
            &bound(source, &format!("--range x=1..2 {options}"), 0)["outputs"][0],
            "absolute",
        )
    };
    assert_eq!(error(X86_64), 0.0);
    assert!(
        error("--target aarch64") >= f64::EPSILON && error("--fp-contract any") >= f64::EPSILON
    );
    tight(RATIO, &format!("{RATIO_RANGES} --rounding upward"), 2.5);
    let half = |options: &str| {
        bound(
            "float f(float x) { return x / 2; }",
            &format!("--range x=0..1 {options}"),
            0,
        )
    };
    assert!(
        figure(&half("")["outputs"][0], "absolute") < 1e-44
            && figure(&half("--flush-subnormals")["outputs"][0], "absolute") > 1e-38
    );
    let library = bound(
        "double f(double x) { return exp(x); }",
        "--range x=0.1..0.5 --libm-ulps 10",
        0,
    );
    assert!(
        (10.0..10.1).contains(&figure(&library["outputs"][0], "ulps")),
        "{library:#}"
    );
}

#[test]
fn a_reference_adds_the_error_of_the_method() {
    let series = "double f(double x) { return 1 + x * (1 + x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24 + x / 120)))); }";
    let output = tight(series, "--range x=-0.05..0.05 --reference exp", 1.02);
    assert_eq!(output["shares"][0]["operation"], "method");
    let versions = "float f(float x, float y) { return (x + y) * (x - y) / 3; } double g(double x, double y) { return x * x / 3 - y * y / 3; }";
    tight(versions, "--range x=1..2 --range y=1..2 --reference g", 3.0);
}

#[test]
fn a_sum_that_is_meant_to_round_does() {
    let source = "double f(double x) { return (x + 0x1.8p52) - 0x1.8p52; }";
    assert_eq!(
        bound(source, "--range x=-100..100", 0)["outputs"][0]["absolute"],
        "0"
    );
}

#[test]
fn an_input_can_have_an_error() {
    let error = |options: &str| {
        figure(
            &bound("double f(double x) { return x * x; }", options, 0)["outputs"][0],
            "absolute",
        )
    };
    assert!((0.41..0.412).contains(&error("--range x=2..2 --input-error x=0.1")));
    assert!((0.0804..0.0806).contains(&error("--range x=1..2 --input-error x=1%")));
    for bad in ["y=1", "x", "x=-1", "x=nan"] {
        assert_eq!(
            run(
                "double f(double x) { return x; }",
                &format!("--input-error {bad}")
            )
            .code,
            2,
            "{bad}"
        );
    }
}

#[test]
fn only_a_proved_limit_succeeds() {
    let limit = |options: &str, code| bound(RATIO, &format!("{RATIO_RANGES} {options}"), code);
    let (within, beyond) = (
        limit("--max-ulps 2 --max-relative 3e-16", 0),
        limit("--max-ulps 1 --no-report", 1),
    );
    assert_eq!(
        (&within["limits"][0]["proved"], &beyond["worst"]["metric"]),
        (&true.into(), &"ulps".into())
    );
    // The library may be off by a whole ULP, though it hardly is by more than half.
    let open = bound(
        "double f(double x) { return exp(x); }",
        "--range x=0.1..0.5 --max-ulps 0.9",
        3,
    );
    schema::check(&[within, beyond, open]);
    bound(
        "double f(double x) { assert(x * x < 3); return x; }",
        "--range x=1..2 --max-ulps 9",
        3,
    );
    bound(
        "double f(double x) { assume(x * x < -x * x); return x; }",
        "--range x=1..2 --max-ulps 9",
        3,
    );
}

#[test]
fn where_there_is_no_bound_the_reason_is_given() {
    unbounded(
        "double f(double x) { return 1 / (x - 0.5); }",
        "--range x=0..1",
        "divisor may be zero",
    );
    unbounded(
        "double f(double x) { return sqrt(x * x - 1); }",
        "--range x=0..2",
        "root of a negative",
    );
    unbounded("double f(double x) { return x * x; }", "", "may overflow");
    unbounded(
        "double f(double x) { return x + 1; }",
        "--range x=any",
        "infinite or NaN",
    );
    unbounded(
        "double f(double x) { return log(x); }",
        "--range x=0..1",
        "`log`",
    );
    unbounded(
        "double f(double x) { return (int)x; }",
        "--range x=0..1e10",
        "does not fit",
    );
    unbounded(
        "double f(int i) { double t[2] = {1, 2}; return t[i]; }",
        "--range i=0..2",
        "outside",
    );
    unbounded(
        "double g(double); double f(double x) { return g(x); }",
        "--range x=0..1",
        "`g`",
    );
}

#[test]
fn search_says_whether_its_limit_is_proved() {
    let project = Project::new(RATIO);
    let run = run_in(
        project.folder(),
        &format!(
            "search a.c --function f {RATIO_RANGES} --max-ulps 2 --effort 0.05 --timeout 1e6 --json"
        ),
    );
    assert_eq!(
        (run.code, &run.json()["limits"][0]["proved"]),
        (0, &true.into()),
        "{}",
        run.stdout
    );
}

#[test]
fn figures_are_rounded_outward() {
    let above = |number| Figure::above(number).unwrap().to_string();
    assert_eq!(
        [0.1, 0.125, -0.1, 9999.1, 8.0e6, 0.0, 5e-324].map(above),
        ["0.1001", "0.125", "-0.1", "10000", "8e6", "0", "4.941e-324"]
    );
    assert_eq!(
        Figure::around(-1.00002, -1.00001).map(|it| it.to_string()),
        ["-1.00002", "-1.00001"]
    );
}

#[test]
fn a_stable_filter_is_bounded_for_all_time() {
    // The gain is 1 / (1 - 0.75) = 4. Each call rounds twice, by at most 2^-22 in all.
    let filter =
        |pole| format!("static float y; float f(float x) {{ return y = {pole}f * y + x; }}");
    let options = "--range x=-1..1 --repeat forever --initial-state";
    let output = &bound(&filter("0.75"), options, 0)["outputs"][0];
    let [high, absolute, found] = ["high", "absolute", "found"].map(|name| figure(output, name));
    assert!(
        (4.0..4.1).contains(&high) && found <= absolute && absolute < 2e-6,
        "{output:#}"
    );
    assert_eq!(bound(&filter("1.01"), options, 3)["status"], "unknown");
}

#[test]
fn a_limit_must_hold_in_each_way_to_build() {
    let project = Project::new("double f(double x) { REAL y = x; return y; }");
    let entry = |real| serde_json::json!({"directory": project.folder(), "file": "a.c", "command": format!("cc -DREAL={real} -c a.c")});
    for reals in [["double", "float"], ["float", "double"]] {
        project.write(
            "commands.json",
            &Value::from(reals.map(entry).to_vec()).to_string(),
        );
        let run = run_in(
            project.folder(),
            "bound --compile-commands commands.json --function f --range x=1..2 --max-absolute 1e-12",
        );
        assert_eq!(run.code, 1, "{}{}", run.stdout, run.stderr);
    }
}

/// For x up to 4, `y` is 0 when it is computed, and x when it is exact.
#[test]
fn a_run_that_only_rounding_lets_through_is_covered() {
    for guard in [
        "__VERIFIER_assume(y == 0)",
        "if (y != 0) abort()",
        "if (y != 0) exit(1)",
    ] {
        let source = format!(
            "void abort(void), exit(int), __VERIFIER_assume(int);
             float f(float x) {{ float y = (x + 1e8f) - 1e8f; {guard}; return x * x; }}
             float g(float x) {{ if (x > 1) abort(); return x * x; }}"
        );
        for reference in ["", "--reference g"] {
            let output = &bound(&source, &format!("--range x=0..3 {reference}"), 0)["outputs"][0];
            assert!(figure(output, "high") >= 9.0, "{guard}: {output:#}");
            assert!(figure(output, "absolute") > 4e-7, "{guard}: {output:#}");
        }
    }
}

#[test]
fn the_floats_of_a_returned_union_are_results() {
    let source = "typedef union { float all[2]; struct { float x, y; } axis; } Vector;
        Vector f(float x, const float *k) { return (Vector){{0, ((x + 1e6f) - 1e6f) * *k}}; }";
    let result = bound(
        source,
        "--range x=0..1 --range k=1..2 --max-absolute 1e-6",
        1,
    );
    let names = result["outputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["name"]);
    assert_eq!(Vec::from_iter(names), ["result.axis.x", "result.axis.y"]);
}

#[test]
fn an_input_that_is_only_read_is_no_result() {
    let source = "int f(float x, const float *k) { return ((x + 1e6f) - 1e6f) * 1000 * *k; }";
    let refused = run(source, "--range x=0..1 --range k=1..2 --max-absolute 1e-6");
    assert!(
        refused.code == 2 && refused.stderr.contains("writes none"),
        "{}",
        refused.stderr
    );
}

#[test]
fn a_written_float_that_is_left_out_is_mentioned() {
    for (body, is_mentioned) in [
        ("*out = x * 3; return x;", true),
        ("return x + *out;", false),
    ] {
        let source = format!("float f(float x, float *out) {{ {body} }}");
        let result = bound(&source, "--range x=0..1 --range out=0..1", 0);
        let assumptions = result["assumptions"].to_string();
        assert_eq!(
            assumptions.contains("only what is returned"),
            is_mentioned,
            "{assumptions}"
        );
    }
}

#[test]
fn a_periodic_table_is_bounded_cell_by_cell() {
    let entry = |at: i32| {
        format!(
            "{:?}f",
            (f64::from(at) * std::f64::consts::TAU / 64.0).cos() as f32
        )
    };
    let source = format!(
        "static const float wave[65] = {{{}}};
         float f(float turns) {{
           float position = 64 * (turns < 0 ? turns + 1 : turns);
           int cell = position;
           if (cell == 64) cell = 0, position = 0;
           return wave[cell] + (position - cell) * (wave[cell + 1] - wave[cell]);
         }}",
        Vec::from_iter((0..=64).map(entry)).join(", ")
    );
    tight(&source, "--range turns=-0.9..0.9 --effort 1", 10.0);
}

/// 2.5e-38 less 2e-38 is subnormal, and a processor that flushes may give zero for it.
#[test]
fn a_remainder_can_be_flushed() {
    let source = "float fmodf(float, float); float f(float x) { return fmodf(x, 2e-38f); }";
    let output = &bound(source, "--range x=2.5e-38..2.6e-38 --flush-subnormals", 0)["outputs"][0];
    assert!(
        figure(output, "low") <= 0.0 && figure(output, "absolute") >= 6e-39,
        "{output:#}"
    );
}

#[test]
fn a_weighted_square_keeps_its_sign() {
    let source = "double f(double w, double x, double y) { return sqrt(x * x + w * y * y); }";
    let ranges = "--range x=-1..1 --range y=-1..1 --fp-contract off --range w";
    let output = &bound(source, &format!("{ranges}=0.5..1"), 0)["outputs"][0];
    assert!(
        figure(output, "low") == 0.0 && figure(output, "absolute") < 1e-7,
        "{output:#}"
    );
    unbounded(source, &format!("{ranges}=-0.5..1"), "root of a negative");
}

#[test]
fn the_script_for_fpbench_translates_and_measures() {
    let project = Project::new("");
    project.write(
        "a.fpcore",
        r#"; The inner `let` swaps the names, so the result is b - 1/4, which is exact.
        (FPCore (a b*) :name "swap (twice)" :pre (and (<= -1e3 a 1e3) (>= 1/2 b*) (< 0.25 b*))
          (let ([a b*] [b* a]) (if (< 0 a 1) (- a 1/4) (sqrt b*))))
        (FPCore sum (x) :name "sum" :precision binary32 :pre (<= 1 x 1.5) (let* ([y 2] [z y]) (+ x z)))
        (FPCore (x) :name "open" :pre (< 0 x) (- x))"#,
    );
    let output = std::process::Command::new("python3")
        .args([
            "-B",
            concat!(env!("CARGO_MANIFEST_DIR"), "/benchmarks/fpbench.py"),
        ])
        .args(["a.fpcore", "--binary", env!("CARGO_BIN_EXE_fpverify")])
        .current_dir(project.folder())
        .output();
    let Ok(output) = output else {
        return crate::support::skip("there is no python3");
    };
    let table = String::from_utf8_lossy(&output.stdout);
    let cells = |row: &str| Vec::from_iter(row.split('|').map(|it| it.trim().to_owned()));
    let rows: Vec<_> = table.lines().skip(2).map(cells).collect();
    assert_eq!(rows.len(), 3, "{output:?}");
    assert_eq!([&rows[0][1], &rows[0][2]], ["swap (twice)", "0"], "{table}");
    // Half a ULP of a `float` from 2 to 4 is 2^-23.
    assert_eq!([&rows[1][2], &rows[1][4]], ["1.193e-7", "0.5"], "{table}");
    assert_eq!(rows[2][2], "left out: `x` has no range");
}

#[test]
fn a_mask_on_the_sign_bit_keeps_the_error() {
    for change in [
        "&= ~SIGN",
        "^= SIGN",
        "|= SIGN",
        "= (v.u & ~SIGN) | (w.u & SIGN)",
    ] {
        let source = format!(
            "const unsigned SIGN = 0x80000000u;
            float f(float x, float y) {{
              union {{ float f; unsigned u; }} v = {{x * 1.1f + x}}, w = {{y}};
              v.u {change};
              return v.f * 0.7f;
            }}"
        );
        tight(&source, "--range x=-1..1 --range y=-1..1", 4.0);
    }
}

#[test]
fn a_fraction_jumps_by_a_half_where_the_exponent_changes() {
    for (ty, name) in [("float", "frexpf"), ("double", "frexp")] {
        let source = format!("{ty} f({ty} x) {{ int e; return {name}(x * 1.1f, &e); }}");
        tight(&source, "--range x=1..1.5", 2.0);
        let error = figure(
            &bound(&source, "--range x=1..2", 0)["outputs"][0],
            "absolute",
        );
        assert!((0.499..1.0).contains(&error), "{error}");
    }
}
