//! `fpverify search` on code as maths libraries write it, and against references.

use crate::schema;
use crate::search::{assert_close, assert_mentions, figure, inputs, run, search, ulps};
use crate::support::Project;
use serde_json::{Value, json};

const CUBIC: &str = "float f(float x) { return 1 + x * (1 + x * (0.5f + x * 0.1666f)); }";

fn cubic_error(x: f32) -> f64 {
    ulps(1.0 + x * (1.0 + x * (0.5 + x * 0.1666)), f64::from(x).exp())
}

fn names(result: &Value) -> Vec<&str> {
    let inputs = result["worst"]["inputs"].as_array().unwrap();
    inputs
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_reference_adds_the_error_of_the_method() {
    assert!(figure(&search(CUBIC, "--range x=0.124..0.125"), "ulps") < 1.0);
    let floats = (0.124f32.to_bits()..=0.125f32.to_bits()).map(f32::from_bits);
    let most = floats.map(cubic_error).fold(0.0, f64::max);
    let source =
        format!("{CUBIC} long double truth(long double x) {{ return pow(exp(x / 2), 2); }}");
    for reference in ["exp", "expf", "truth"] {
        let options = format!("--range x=0.124..0.125 --exhaustive --reference {reference}");
        let result = search(&source, &options);
        assert_close(figure(&result, "ulps"), most);
        let shares = result["worst"]["shares"].as_array().unwrap();
        assert_eq!(shares[0]["operation"], "method");
        assert_close(
            shares.iter().map(|it| it["share"].as_f64().unwrap()).sum(),
            1.0,
        );
        schema::check(&[result]);
    }
}

#[test]
fn a_reference_may_write_its_results_and_the_function_may_have_its_name() {
    let source = "
      void f(float x, float *out) { out[0] = x * x; out[1] = x; out[2] = 7; }
      void g(float x, float *out) { out[0] = x * x; out[1] = sin(x); }";
    let result = search(source, "--range x=0.25..0.5 --length out=3 --reference g");
    assert_eq!(
        (&result["worst"]["output"], inputs(&result)),
        (&json!("out[1]"), vec![0.5])
    );
    assert_close(figure(&result, "ulps"), ulps(0.5, 0.5f64.sin()));

    let own = "float sqrtf(float x) { return (1 + x) / 2; } float f(float x) { return sqrtf(x); }";
    let result = search(own, "--range x=1..4 --reference sqrtf --metric absolute");
    assert_close(figure(&result, "absolute"), 0.5);
}

#[test]
fn what_does_not_fit_the_function_is_refused() {
    let project = Project::new(&format!(
        "{CUBIC} float pair(float x, float y) {{ return x; }}"
    ));
    for (options, message) in [
        ("--reference pow", "takes 2"),
        ("--reference pair", "the function's parameters"),
        ("--reference nothing", "no function `nothing`"),
        ("--output y", "such as: f()"),
        ("--rounding any", "one rounding mode"),
    ] {
        let run = run(&project, options);
        assert_eq!(run.code, 2, "{options}");
        assert!(run.stderr.contains(message), "{options}: {}", run.stderr);
    }
}

#[test]
fn sums_that_are_meant_to_round_do_so_in_the_exact_run() {
    for (body, is_meant) in [
        ("return (x + 0x1.8p23f) - 0x1.8p23f;", true),
        ("return x - 0x1p23f + 0x1p23f - 1;", true),
        (
            "static const struct { float a, shift; } t = {1, 0x1.8p19f}; float k = x + t.shift; k -= t.shift; return k;",
            true,
        ),
        (
            "union { float f; int i; } u = {x + 0x1.8p23f}; return (short)u.i;",
            true,
        ),
        ("return (x + 0x1p22f) - 0x1p22f;", false),
        ("return (x + 0x1.8p19f) - 0x1.80002p19f;", false),
    ] {
        let result = search(
            &format!("float f(float x) {{ {body} }}"),
            "--range x=-9..-2",
        );
        assert_eq!(figure(&result, "ulps") == 0.0, is_meant, "{body}");
        assert_eq!(
            result["assumptions"].to_string().contains("a.c:2"),
            is_meant,
            "{body}"
        );
        assert_eq!(result["notes"], json!([]), "{body}");
    }
}

#[test]
fn words_of_a_float_are_followed_through_memory() {
    let source = "float f(float x) {
      union { float f; unsigned short half[2]; struct { unsigned low : 5, rest : 27; }; } u = {x}, v;
      u.low = 3;
      v = u;
      v.half[1] += 128;
      return v.f * x - 2; }";
    let error = |x: f32| {
        let doubled = f32::from_bits((x.to_bits() & !31 | 3) + (128 << 16));
        ulps(doubled * x - 2.0, f64::from(doubled) * f64::from(x) - 2.0)
    };
    let result = search(source, "--range x=1.01..1.04 --exhaustive");
    let floats = (1.01f32.to_bits()..=1.04f32.to_bits()).map(f32::from_bits);
    assert_close(
        figure(&result, "ulps"),
        floats.map(error).fold(0.0, f64::max),
    );
    // Work is counted, so the points tell that paths are replayed and not recorded anew.
    let points = search(source, "--range x=1..2")["points"].as_u64();
    assert!(points > Some(15_000), "{points:?}");
}

#[test]
fn bits_of_an_inexact_result_are_pointed_out() {
    let source = "float f(float x) {\n union { float f; int i; } u = {1 + x};\n u.i += 1 << 23;\n return u.f * x; }";
    let result = search(source, "--range x=1e-9..2e-9");
    assert_eq!(result["notes"][0]["line"], 4);
    assert_mentions(&result["notes"], "--reference");
}

#[test]
fn outputs_are_chosen_and_room_for_them_is_no_input() {
    let source = "int calls; struct result { double value, bound; };
      int f(double x, struct result *r) { calls = 1; r->value = x / 3; r->bound = (x + 1e9) - 1e9; return 0; }";
    let result = search(source, "--range x=1..2");
    assert_eq!(
        (&result["worst"]["output"], names(&result)),
        (&json!("r->bound"), vec!["x"])
    );
    let result = search(source, "--range x=1..2 --output 'r->value'");
    assert_close(figure(&result, "ulps"), 1.0 / 3.0);

    let sometimes = "void f(double x, double *root) { if (x * 3 >= 1) *root = x / 7; }";
    let result = search(sometimes, "--range x=0..1");
    assert!(figure(&result, "ulps") <= 0.5, "{result:#}");
    assert_mentions(&result["notes"], "only one of");
}

#[test]
fn the_rounding_mode_is_the_programs() {
    for (mode, is_above) in [("upward", true), ("rtz", false)] {
        let options = format!("--range x=1..1.01 --exhaustive --rounding {mode}");
        let result = search("float f(float x) { return x / 7; }", &options);
        let computed: f32 = result["worst"]["computed"]["decimal"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        assert_eq!(
            7.0 * f64::from(computed) > f64::from(inputs(&result)[0] as f32),
            is_above
        );
        assert_close(figure(&result, "ulps"), 6.0 / 7.0);
    }
}

#[test]
fn a_search_that_saw_little_of_the_domain_is_unknown() {
    let project =
        Project::new("double g(double); double f(double x) { return x == 1 ? x : g(x); }");
    let run = run(&project, "--range x=1..2 --json");
    assert_eq!(run.code, 3);
    assert_mentions(&run.json()["reason"], "`g`");
}

#[test]
fn running_out_of_memory_is_a_result_of_the_search() {
    let project = Project::new(CUBIC);
    let run = run(&project, "--range x=1..2 --exhaustive --memory 1 --json");
    let result = run.json();
    assert_eq!(
        (run.code, &result["status"], &result["function"]),
        (3, &json!("unknown"), &json!("f"))
    );
    assert_eq!(result["reason"]["message"], "out of memory");
    schema::check(&[result]);
}

#[test]
fn a_zero_that_no_precision_reaches_is_zero() {
    let result = search(
        "double f(double x) { return x * sin(acos(-1)); }",
        "--range x=1..2 --metric absolute",
    );
    assert_eq!(result["worst"]["exact"], "0");
    assert_close(
        figure(&result, "absolute"),
        2.0 * std::f64::consts::PI.sin(),
    );
}
