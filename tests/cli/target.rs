//! Rounding modes, contraction, flushing, other libraries, and exception flags.

use crate::support::{Project, main_with};

#[test]
fn rounding_sets_the_first_mode() {
    let project = main_with("float one = 1; assert(one + 0x1p-30f == 1);");
    for mode in ["nearest", "rna", "downward", "rtz"] {
        project.expect("safe", &format!("--rounding {mode}"));
    }
    for mode in ["upward", "rtp", "any"] {
        assert_eq!(
            project.expect("unsafe", &format!("--rounding {mode}"))["rounding"],
            "upward"
        );
    }
    let tie = main_with("float one = 1; assert(one + 0x1p-24f == 1);");
    assert_eq!(
        tie.expect("unsafe", "--rounding any")["rounding"],
        "nearest_away"
    );
    main_with("float one = 1; assert(one + 0x1p-30f >= 1);").expect("safe", "--rounding any");
}

/// `x * x` rounds to `square`, and is 2^-24 more.
fn with_inexact_product(statements: &str) -> Project {
    main_with(&format!(
        "float x = 0x1.001p0f, square = 0x1.002p0f;\n{statements}"
    ))
}

#[test]
fn contraction_fuses_products_of_either_sign() {
    for (difference, fused) in [
        ("x * x - square", "0x1p-24f"),
        ("square - x * x", "-0x1p-24f"),
        ("-(x * x) + square", "-0x1p-24f"),
        ("x * x - x * x", "0x1p-24f"),
    ] {
        let is = |value| with_inexact_product(&format!("assert({difference} == {value});"));
        is("0").expect("safe", "--fp-contract off");
        is(fused).expect("safe", "--fp-contract on");
        is("0").expect("unsafe", "--fp-contract any");
        is(fused).expect("unsafe", "--fp-contract any");
    }
}

#[test]
fn any_contraction_crosses_statements_and_names_the_line() {
    let project = with_inexact_product(
        "float other = x * 2 + 1, product = x * x;\nif (any_int()) x = 0;\nassert(product - square == 0);",
    );
    project.expect("safe", "--fp-contract on");
    let result = project.expect("unsafe", "--fp-contract any");
    assert_eq!(
        result["notes"][0],
        "these inputs fail once the compiler fuses line 5 of a.c"
    );
    with_inexact_product("float p = x * x; p = square; assert(p - square == 0);")
        .expect("safe", "--fp-contract any");
}

#[test]
fn a_nan_of_a_fused_product_is_listed_once() {
    let project = Project::new("float f(float a, float b, float c) { return 1 / a * b + 1 / c; }");
    let failures = |ranges: &str| {
        let options = format!("--function f --target cortex-m4f --property nan --all {ranges}");
        let checks = project.expect("unsafe", &options)["results"].take();
        let failed = checks
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["verdict"] == "unsafe");
        failed.count()
    };
    assert_eq!(failures("--range c=1..2"), 1);
    // Infinities of opposite signs meet in the sum.
    assert_eq!(failures("--range b=1..2"), 1);
    assert_eq!(failures(""), 2);
    // Only the fused form multiplies by the inverse, which is flushed to zero.
    let project = Project::new("float f(float a) { return a * a / 0x1p127f + 1; }");
    let options = "--function f --target cortex-m4f --property nan";
    project.expect("safe", options);
    project.expect("unsafe", &format!("{options} --flush-subnormals"));
}

#[test]
fn a_fused_product_does_not_overflow() {
    let project = main_with("float x = 0x1p64f; x = x * x - 0x1p127f;");
    project.expect("unsafe", "--property overflow");
    project.expect("safe", "--property overflow --fp-contract on");
}

#[test]
fn flushing_affects_operands_results_and_comparisons() {
    for body in [
        "float x = 0x1p-126f; assert(x / 2 * 2 == x);",
        "float x = 0x1p-130f; assert(x * 0x1p30f > 0);",
        "double x = 0x1p-1030; assert(x != 0);",
        "float x = any_float(), y = any_float(); assume(x > y && y > 0); assert(x - y > 0);",
    ] {
        main_with(body).expect("safe", "");
        main_with(body).expect("unsafe", "--flush-subnormals");
    }
    main_with("long double x = 0x1p-16400L; assert(x / 2 > 0);")
        .expect("safe", "--flush-subnormals");
    main_with("float x = 0x1p-126f; x /= 2;")
        .expect("unsafe", "--flush-subnormals --property underflow");
}

#[test]
fn another_library_may_be_off_by_its_ulps() {
    let off_by_less_than = |ulps| {
        main_with(&format!(
            "double x = 1, d = exp(x) - 0x1.5bf0a8b145769p1; assert(d < {ulps} * 0x1p-51 && -d < {ulps} * 0x1p-51);"
        ))
    };
    off_by_less_than(1).expect("safe", "");
    off_by_less_than(4).expect("unsafe", "--libm-ulps 4");
    off_by_less_than(7).expect("safe", "--libm-ulps 4");
    main_with("double x = 4; assert(sqrt(x) == 2);").expect("safe", "--libm-ulps 4");
    let bounded = Project::new("void f(double x) { assert(sin(x) < 0.85); }");
    bounded.expect("safe", "--function f --range x=0..1 --libm-ulps 100");
}

#[test]
fn another_library_may_answer_otherwise_in_another_mode() {
    let twice = |mode| {
        main_with(&format!(
            "int fesetround(int); double x = 1.5;
             fesetround(0x800); double first = exp(x);
             fesetround({mode}); assert(first >= exp(x));"
        ))
    };
    twice("0x800").expect("safe", "--libm-ulps 2");
    twice("0x400").expect("unsafe", "--libm-ulps 2");
}

#[test]
fn operations_raise_flags() {
    for (statement, flags) in [
        ("x = x + 1;", 0),
        ("x = x / 3;", 0x20),
        ("x = x / 0;", 0x04),
        ("x = x * 1e308 * 2;", 0x28),
        ("x = x * 1e-308 / 3;", 0x30),
        ("x = sqrt(-x);", 0x01),
        ("int less = x < __builtin_nan(\"\");", 0x01),
        ("int same = x == __builtin_nan(\"\");", 0),
        ("int less = __builtin_isless(x, __builtin_nan(\"\"));", 0),
        ("x = log(x - 1); feclearexcept(0x30);", 0x04),
    ] {
        let body = format!("double x = 1; {statement} assert(fetestexcept(0x3d) == {flags});");
        main_with(&body).expect("safe", "--property reach");
    }
    main_with("float x = any_float(); x *= 2; assert(!fetestexcept(0x08));").expect("unsafe", "");
}
