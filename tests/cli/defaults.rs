//! What is checked with no `--property`, and when a proof does not count.

use crate::support::{Project, main_with};
use serde_json::Value;

fn assumes(result: &Value, text: &str) -> bool {
    result["assumptions"].to_string().contains(text)
}

#[track_caller]
fn fails(project: &Project, options: &str, property: &str) -> Value {
    let result = project.expect("unsafe", options);
    assert_eq!(result["violation"]["property"], property, "{result:#}");
    result
}

#[test]
fn a_nan_is_found_with_no_option() {
    let project = Project::new("float f(float x) { return sqrtf(x - 1); }");
    fails(&project, "--function f", "nan");
    project.expect("safe", "--function f --range x=1..2");
}

#[test]
fn abort_and_traps_are_failures() {
    for stop in ["abort()", "__builtin_abort()", "__builtin_trap()"] {
        let project = Project::new(&format!("void f(int n) {{ if (n == 7) {stop}; }}"));
        let result = fails(&project, "--function f --confirm-native", "abort");
        assert_eq!(result["native"]["confirmed"], true, "{result:#}");
        fails(&project, "--function f --property abort", "abort");
        project.expect("safe", "--function f --property cast");
    }
    main_with("void exit(int); if (any_int()) exit(1); assert(1 < 2);").expect("safe", "");
}

#[test]
fn beside_reach_error_abort_only_ends_a_run() {
    let with = |stop| {
        main_with(&format!(
            "int n = any_int(); if (n < 0) {stop}; if (n < 0) reach_error();"
        ))
    };
    with("abort()").expect("safe", "");
    fails(&with("__builtin_trap()"), "", "abort");
}

#[test]
fn a_loop_that_stalls_never_ends() {
    for source in [
        "float f(float a) { while (a > 4) a -= 8; return a; }",
        "unsigned f(float a) { unsigned turns = 0; while (a > 4) a -= 8, turns++; return turns; }",
        "float less(float a) { return a - 8; } float f(float a) { while (a > 4) a = less(a); return a; }",
        "float f(float a) { again: if (a > 4) { a -= 8; goto again; } return a; }",
        "unsigned n; void f(float *a) { while (*a > 4) *a -= 8, n++; }",
        "void less(float *a) { *a -= 8; } void f(float *a) { while (*a > 4) less(a); }",
        "int f(float a) { int n = 0; for (float t = a; t < a + a; t += 8) n |= 1; return n; }",
    ] {
        let project = Project::new(source);
        fails(&project, "--function f --range a=0..1e10", "termination");
        let result = project.expect("safe", "--function f --range a=0..100");
        assert!(!assumes(&result, "loops"), "{source}");
        project.expect(
            "safe",
            "--function f --range a=0..100 --property termination",
        );
    }
}

#[test]
fn a_cycle_of_any_length_never_ends() {
    let one_input =
        Project::new("void f(int n) { int k = 0; while (n == 123456789) k = 1 - k, n += k * 0; }");
    fails(&one_input, "--function f", "termination");
    let long = "int a[5] = {1, 2, 3, 4, 5}; while (a[0] != 6) { int t = a[0]; int i = 0; do a[i] = a[i + 1]; while (++i % 4); a[4] = t; }";
    let result = fails(&main_with(long), "", "termination");
    assert_eq!(result["violation"]["column"], 58);
    fails(
        &main_with("for (unsigned char i = 0; i < 300; i++) {}"),
        "",
        "termination",
    );
}

#[test]
fn a_loop_with_no_exit_or_with_inputs_may_go_on() {
    for body in [
        "float x = 3; for (;;) { float y = 40; while (y > x) y -= x; assert(y <= x); }",
        "int n = 0; while (any_int()) n = 1 - n; assert(n < 2);",
        "int n = 0; for (;;) { if (n > 1) abort(); n = 1 - n; }",
    ] {
        assert!(
            !assumes(&main_with(body).expect("safe", ""), "loops"),
            "{body}"
        );
    }
}

#[test]
fn what_a_loop_changes_out_of_sight_is_no_stall() {
    for source in [
        "int k; int next(void) { return ++k; } int main(void) { while (next() < 9) {} }",
        "int main(void) { int a[9] = {0}, *p = a; while (a[8] == 0) *p++ = 1; }",
        "#include <fenv.h>\nint main(void) { float x = 1; while (!fetestexcept(FE_OVERFLOW)) x *= 2; }",
        "int main(void) { int k = 0, *p = &k, *q = &k; while (*p < 9) ++*q; }",
    ] {
        Project::new(source).expect("safe", "--property termination");
    }
}

#[test]
fn an_end_that_is_not_shown_is_assumed_unless_it_was_asked_for() {
    let project = Project::new(
        "void f(unsigned long long n) { float y = 0;
           while (n > 1) { n = n % 2 ? n + 1 : n / 2 + (n >> 9); y = y / 2 + 1; assert(y <= 2); } }",
    );
    let options = "--function f --engine invariants";
    assert!(assumes(
        &project.expect("safe", options),
        "this was not shown"
    ));
    project.expect(
        "unknown",
        &format!("{options} --property termination --timeout 2"),
    );
}

#[test]
fn assumptions_that_contradict_each_other_are_refused() {
    for body in [
        "assume(x > 1 && x < -1);",
        "assume(x > 1); assume(x * x < 1);",
        "if (any_int()) assume(x > 1 && x < -1); else x = 0;",
        "for (int i = 0; i < 2; i++) assume(x >= 2 * i && x <= 2 * i + 1);",
        "if (!(x > 1 && x < -1)) assume(0);",
        "if (!(x > 1)) abort(); if (x > 0) abort(); reach_error();",
    ] {
        let project = main_with(&format!("float x = any_float(); {body} assert(x == 0);"));
        for options in [
            "",
            "--verdict-only",
            "--all",
            "--property cast --property reach",
        ] {
            assert!(project.refusal(options).contains("contradict"), "{body}");
        }
        project.expect("safe", "--property reach");
    }
    let conjunction = main_with("float x = any_float(); assume(x > 1 && x < -1); assert(x == 0);");
    assert!(
        conjunction.json("--property reach")["warnings"]
            .to_string()
            .contains("contradict")
    );
}

#[test]
fn assumptions_that_some_run_satisfies_are_not() {
    for body in [
        "float x = any_float(); if (x < 0 || x != x) assume(0); assert(x >= 0);",
        "for (int on = 1; on;) { float x = any_float(); assume(x > 0); assert(x >= 0); }",
        "float x = any_float(); assume(x == 2); if (x == 3) assume(x == 4); assert(x > 0);",
    ] {
        main_with(body).expect("safe", "");
    }
}

#[test]
fn a_property_that_no_operation_can_fail_holds() {
    let project = Project::new("int main(void) {}");
    project.expect("safe", "--property nan");
    for options in ["", "--property reach"] {
        assert!(project.refusal(options).contains("nothing to check"));
    }
}

#[test]
fn acsl_is_named_as_not_checked() {
    let with = |comment| {
        let project = Project::new(&format!("int f(int n) {{\n{comment}\nreturn n / 2; }}"));
        project.expect("safe", "--function f")["warnings"].clone()
    };
    for comment in [
        "/*@ assert n < 9; */",
        "//@ assert n < 9;",
        "/*@\n  @ loop invariant n; */",
    ] {
        let warning = &with(comment)[0];
        assert!(warning["message"].as_str().unwrap().contains("ACSL"));
        assert_eq!(warning["line"], 3);
    }
    assert_eq!(with("/*@{*/ /*@null@*/")[0], Value::Null);
}

#[test]
fn a_loop_is_watched_however_it_is_written() {
    let leaves_by_a_call = "void exit(int); void stop(float x) { if (x <= 0) exit(0); }
                            void f(float x) { for (;;) stop(x -= 1); }";
    fails(
        &Project::new(leaves_by_a_call),
        "--function f --range x=1e10",
        "termination",
    );
    // An even number never becomes 7.
    let of_one_macro = "#define SPIN(x) while (x != 7) { for (float t = 0; t < 2; t++) {} x += 2; }
                        void f(unsigned x) { SPIN(x) }";
    Project::new(of_one_macro).expect("unknown", "--function f --property termination --work 0.5");
}

#[test]
fn each_loop_gets_its_own_word_on_ending() {
    let project = Project::new(
        "int poll(void);
         int f(unsigned short *d, unsigned char n) {
           int steps = 0;
           while (poll()) {}
           for (unsigned char i = 0; i < n; i++) for (unsigned v = d[i]; v > 63; v /= 4) steps ^= 1;
           return steps;
         }
         void g(unsigned long n) { while (n > 1) n = n % 2 ? 3 * n + 1 : n / 2; }",
    );
    let options = "--function f --stub poll --range n=1..10 --length d=10 --all";
    let results = &project.expect("safe", options)["results"];
    let is_safe = |check: &serde_json::Value| check["verdict"] == "safe";
    assert!(
        results.as_array().unwrap().iter().all(is_safe),
        "{results:#}"
    );
    let results = project.json("--function g --all --verdict-only")["results"].to_string();
    assert!(
        results.contains("not shown that this loop ends"),
        "{results}"
    );
}
