//! The choices that a build leaves to its compiler.

use crate::support::{Project, main_with};

/// `x * x` rounds to `square`, and is 2^-24 more. No compiler knows either.
fn with_inexact_product(helpers: &str, statements: &str) -> Project {
    Project::new(&format!(
        "{helpers}
        int main(void) {{
            volatile float hidden[] = {{0x1.001p0f, 0x1.002p0f}};
            float x = hidden[0], square = hidden[1];
            {statements}
        }}"
    ))
}

#[track_caller]
fn needs(project: &Project, options: &str, choice: &str) {
    let notes = project.expect("unsafe", options)["notes"].to_string();
    assert!(notes.contains(choice), "{notes}");
}

#[test]
fn a_product_is_fused_wherever_an_optimizer_sees_it() {
    for (helpers, statements) in [
        (
            "float times(float a) { return a * a; }",
            "assert(times(x) - square == 0);",
        ),
        (
            "float minus(float a, float b) { return a - b; }",
            "assert(minus(x * x, square) == 0);",
        ),
        (
            "void put(float *p, float a) { *p = a * a; }",
            "float p; put(&p, x); assert(p == square); assert(p - square == 0);",
        ),
        (
            "struct s { float a, b; };",
            "struct s u = {0, x * x}, v = u; assert(v.b - square == 0);",
        ),
        (
            "float powf(float, float);",
            "assert(powf(x, 2) - square != 0x1p-24f);",
        ),
        ("", "float one = 1; assert(x * x * one - square == 0);"),
        ("", "assert(__builtin_fabsf(x * x) - square == 0);"),
        ("", "float p = x * 0x1.001p0; assert(p - square == 0);"),
        (
            "",
            "_Complex float z = __builtin_complex(x, x); z *= z; assert(__real__ z == 0);",
        ),
        (
            "",
            "float tiny = x / x * 0x1p-149f; assert(tiny / 2 + tiny == tiny);",
        ),
    ] {
        let project = with_inexact_product(helpers, statements);
        project.expect("safe", "--fp-contract off");
        needs(&project, "--fp-contract any", "the compiler fuses");
    }
}

#[test]
fn the_usual_barriers_against_fusing_are_proved() {
    for (helpers, statements) in [
        ("", "volatile float p = x * x; assert(p - square == 0);"),
        (
            "",
            "float p = x * x; assert(*(volatile float *)&p - square == 0);",
        ),
        (
            "",
            r#"float p = x * x; __asm__("" : "+x"(p)); assert(p - square == 0);"#,
        ),
        (
            "",
            r#"float p; __asm__ volatile("" : "=x"(p) : "0"(x * x)); assert(p - square == 0);"#,
        ),
        (
            "__attribute__((noinline)) float times(float a) { return a * a; }",
            "assert(times(x) - square == 0);",
        ),
        (
            "__attribute__((noipa)) void put(float *p, float a) { *p = a * a; }",
            "float p; put(&p, x); assert(p - square == 0);",
        ),
    ] {
        with_inexact_product(helpers, statements).expect("safe", "--fp-contract any");
    }
    // This one has no operand, and so hides nothing that is in a register.
    with_inexact_product(
        "",
        r#"float p = x * x; __asm__("" ::: "memory"); assert(p - square == 0);"#,
    )
    .expect("unsafe", "--fp-contract any");
}

/// glibc's `cbrt(27.0)` is a little more than 3.
#[test]
fn a_call_on_constants_may_be_computed_by_the_compiler() {
    let with = |helpers: &str, statements: &str| {
        Project::new(&format!(
            "double cbrt(double); {helpers} int main(void) {{ {statements} }}"
        ))
    };
    with("", "assert(cbrt(27.0) == 3);").expect("safe", "");
    with("", "volatile double x = 27; assert(cbrt(x) > 3);").expect("safe", "");
    with("", "double x = 27; assert(cbrt(x) == 3);").expect("unsafe", "");
    for (helpers, statements) in [
        ("", "double x = 27; assert(cbrt(x) > 3);"),
        (
            "double side(double v) { return cbrt(v); }",
            "assert(side(27) > 3);",
        ),
        (
            "const double cubes[] = {8, 27};",
            "assert(cbrt(cubes[1]) > 3);",
        ),
        (
            "",
            "double x = any_double(); if (x == 27) assert(cbrt(x) > 3);",
        ),
        (
            "",
            "double x = 1; for (int i = 0; i < 3; i++) x *= 3; assert(cbrt(x) > 3);",
        ),
    ] {
        needs(
            &with(helpers, statements),
            "",
            "the compiler, not the library",
        );
    }
}

#[test]
fn either_zero_is_the_least() {
    let with = |claim| {
        main_with(&format!(
            "volatile double z = -0.0; double m = __builtin_fmin(0.0, z); assert({claim});"
        ))
    };
    with("m == 0").expect("safe", "");
    with("1 / m > 0").expect("unsafe", "");
    with("1 / m < 0").expect("unsafe", "");
}

#[test]
fn the_library_reads_the_bits_of_a_flushed_argument() {
    let project = main_with(
        "volatile double x = -1e-310; if (x >= 0) assert(!__builtin_isnan(pow(x, 2.2)));",
    );
    project.expect("safe", "--property reach");
    project.expect("unsafe", "--property reach --flush-subnormals");
    main_with("volatile double x = 1e-310; assert(log(x) > -1000);")
        .expect("safe", "--flush-subnormals");
}

/// Here this machine's cosine is off by more than 100,000 ULPs.
#[test]
fn another_library_need_not_share_an_error_of_reduction() {
    main_with("volatile double x = 0x1.69eab0985179bp+246; double c = cos(x); assert(__builtin_fabs(c - (double)cosl(x)) > 1e-12 * __builtin_fabs(c));"
        .replace("cos", "__builtin_cos").as_str())
        .expect("unsafe", "--libm-ulps 1");
}
