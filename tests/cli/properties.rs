//! Each property fires at its boundary, and not just inside it.

use crate::support::{Project, main_with};

/// For each case of (parameters, body, safe range, unsafe range), verifies a function on both.
/// The unsafe range differs by one value, which must be the one reported.
#[track_caller]
fn boundaries(property: &str, cases: &[(&str, &str, &str, &str)]) {
    for (ty, body, inside, outside) in cases {
        let project = Project::new(&format!("void f({ty} x) {{ {body} }}"));
        let options = |range| format!("--function f --property {property} --range x={range}");
        project.expect("safe", &options(inside));
        let result = project.expect("unsafe", &options(outside));
        assert_eq!(result["violation"]["property"], property);
        assert_eq!(result["violation"]["line"], 2);
        let new_end = outside
            .split("..")
            .find(|end| !inside.split("..").any(|old| old == *end));
        let input = &result["inputs"][0];
        assert!(
            input["hex"].as_str() == new_end || input["decimal"].as_str() == new_end,
            "{body}: {input}"
        );
    }
}

#[test]
fn reach() {
    boundaries(
        "reach",
        &[
            (
                "float",
                "assert(x + 1.0f > x);",
                "0..0x1.fffffep+23",
                "0..0x1p+24",
            ),
            (
                "double",
                "if (x * 2 > 1) reach_error();",
                "0..0.5",
                "0..0x1.0000000000001p-1",
            ),
            ("int", "if (x == 7) abort(); assert(x < 7);", "0..7", "0..8"),
        ],
    );
}

#[test]
fn cast() {
    boundaries(
        "cast",
        &[
            (
                "float",
                "int i = x;",
                "-0x1p+31..0x1.fffffep+30",
                "-0x1p+31..0x1p+31",
            ),
            ("float", "int i = x;", "-0x1p+31..0", "-0x1.000002p+31..0"),
            (
                "double",
                "int i = x;",
                "-0x1.00000001fffffp+31..0",
                "-2147483649..0",
            ),
            (
                "double",
                "short i = x;",
                "0..0x1.fffffffffffffp+14",
                "0..32768",
            ),
            ("float", "unsigned i = x;", "-0x1.fffffep-1..5", "-1..5"),
            (
                "double",
                "unsigned long i = x;",
                "0..0x1.fffffffffffffp+63",
                "0..0x1p+64",
            ),
            (
                "long double",
                "long i = x;",
                "-0x1p+63..0",
                "-0x1.0000000000000002p+63..0",
            ),
        ],
    );
    main_with("float x = any_float(); assume(x != x); int i = x;").expect("unsafe", "");
    main_with("_Bool b = any_float(); assert(b <= 1);").expect("safe", "");
}

#[test]
fn undefined_arithmetic() {
    boundaries(
        "undefined",
        &[
            ("int", "x + 1;", "0..2147483646", "0..2147483647"),
            ("int", "x = -x;", "-2147483647..0", "-2147483648..0"),
            (
                "int",
                "int abs(int); abs(x);",
                "-2147483647..0",
                "-2147483648..0",
            ),
            ("int", "x *= x;", "0..46340", "0..46341"),
            ("int", "x = 1u << x;", "0..31", "0..32"),
            ("int", "x = 8 >> x;", "0..31", "-1..31"),
            ("int", "x = 1 << x;", "0..30", "0..31"),
            ("int", "x <<= 1;", "0..5", "-1..5"),
            ("unsigned", "x = 7 % x;", "1..9", "0..9"),
            ("int", "x /= -1;", "-2147483647..0", "-2147483648..0"),
        ],
    );
    main_with("unsigned u = any_int(); u = u * u + 1; int a[1]; a[u & 0] = 1;").expect("safe", "");
}

#[test]
fn undefined_memory() {
    boundaries(
        "undefined",
        &[
            ("int", "float a[4]; a[x] = 1;", "0..3", "0..4"),
            ("int", "float a[4], *p = a + 2; p[x] = 1;", "-2..1", "-3..1"),
            (
                "int",
                "struct { int a[2], b; } s; s.a[x] = 1;",
                "0..1",
                "0..2",
            ),
            (
                "int",
                "char *p = malloc(3); p[x] = 0; free(p);",
                "0..2",
                "0..3",
            ),
            ("int", "int y, *p = x ? &y : 0; *p = 1;", "1..2", "0..2"),
            (
                "int",
                "int *p = malloc(4); if (x) free(p); *p = 1;",
                "0..0",
                "0..1",
            ),
            (
                "int",
                "int *p = malloc(4); if (x) free(p); free(p);",
                "0..0",
                "0..1",
            ),
            (
                "int",
                "char a[2], *p = x ? \"a\" : a; *p = 1;",
                "0..0",
                "0..1",
            ),
            ("int", "float y; if (x < 3) y = 1; y += 1;", "0..2", "0..3"),
            (
                "int",
                "for (int i = 0; i < 2; i++) { int y; if (i < x) y = 1; y++; }",
                "2..3",
                "1..3",
            ),
            (
                "int",
                "if (x) goto in; { int y = 1; in: y++; }",
                "0..0",
                "0..1",
            ),
            (
                "int",
                "struct { int a : 3, b : 3; } s; s.a = 1; x = x ? s.b : s.a;",
                "0..0",
                "0..1",
            ),
        ],
    );
    let escaping =
        "int *local(void) { int y = 1, *p = &y; return p; } int main(void) { return *local(); }";
    Project::new(escaping).expect("unsafe", "");
}

#[test]
fn nan() {
    boundaries(
        "nan",
        &[
            ("float", "sqrtf(x);", "0..1", "-0x1p-149..1"),
            ("float", "x - x;", "0..0x1.fffffep+127", "0..inf"),
            ("float", "(x - 1) / (x - 1);", "0x1.000002p+0..2", "1..2"),
            ("double", "acos(x);", "0..1", "0..0x1.0000000000001p+0"),
        ],
    );
    main_with("float x = any_float(); x = x + 1;").expect("safe", "--property nan");
}

#[test]
fn overflow() {
    boundaries(
        "overflow",
        &[
            ("float", "x * x;", "0..0x1.fffffep+63", "0..0x1p+64"),
            (
                "float",
                "x + 0x1.fffffep+127f;",
                "0..0x1.fffffep+102",
                "0..0x1p+103",
            ),
            (
                "double",
                "float y = x;",
                "0..0x1.fffffefffffffp+127",
                "0..0x1.ffffffp+127",
            ),
            ("float", "expf(x);", "0..0x1.62e42ep+6", "0..0x1.62e43p+6"),
        ],
    );
    main_with("float x = any_float(); x = x - 1; x = 1 / (x * 0);")
        .expect("safe", "--property overflow");
    for saturated in ["float x = 0x1p100f; x *= x;", "float x = 89; expf(x);"] {
        main_with(saturated).expect("unsafe", "--property overflow --rounding toward_zero");
    }
}

#[test]
fn div_by_zero() {
    boundaries(
        "div-by-zero",
        &[
            ("float", "1 / (x - 1);", "0x1.000002p+0..2", "1..2"),
            ("double", "log(x - 1);", "0x1.0000000000001p+0..2", "1..2"),
        ],
    );
    main_with("double zero = 0; zero / zero; pow(2, 5000 + zero);")
        .expect("safe", "--property div-by-zero");
}

#[test]
fn underflow() {
    boundaries(
        "underflow",
        &[
            ("float", "x / 2;", "0x1p-125..1", "0x1.fffffep-126..1"),
            ("float", "expf(x);", "-0x1.5d589ep+6..0", "-0x1.5d58ap+6..0"),
        ],
    );
    main_with("float x = 0x1p-140f; x = x / 2 + any_float(); sin(0.0);")
        .expect("safe", "--property underflow");
}

#[test]
#[cfg(target_arch = "x86_64")] // Elsewhere the library is known only by its error bounds.
fn an_exact_tiny_power_does_not_underflow() {
    for (verdict, call) in [
        (
            "safe",
            "exp2(-1074), pow(-0.5, 1074), pow(4, -537), pow(0x3p-1074, 1)",
        ),
        ("unsafe", "exp2(-1075)"),
        ("unsafe", "exp2(-1060.5)"),
        ("unsafe", "pow(0.5, 1075)"),
        ("unsafe", "pow(3, -660)"),
    ] {
        let project = main_with(&format!("double exp2(double); {call};"));
        project.expect(verdict, "--property underflow");
    }
    main_with("pow(0.5, 1075);").expect("unsafe", "--property underflow --rounding upward");
}

#[test]
fn a_local_is_not_read_after_its_block() {
    for block in [
        "{ int x = 1; p = &x; }",
        "for (int i = 0; i < 2; i++) p = &i;",
        "while (1) { struct { int a[2]; } s = {{1, 2}}; p = s.a; break; }",
        "do { int x = 1; p = &x; continue; } while (0);",
        "switch (1) { case 1: { int x = 1; p = &x; break; } }",
        "for (int n = 1; n < 3; n++) { int a[n]; a[0] = 1; p = a; }",
    ] {
        let result = main_with(&format!("int *p; {block} return *p;")).expect("unsafe", "");
        assert_eq!(result["violation"]["property"], "undefined");
    }
    main_with(
        "for (int n = 1; n < 4; n++) {
             int x = 1, a[n], *p = &x, *q = a;
             *q = 2;
             while (1) break;
             switch (n) { case 1: break; case 2: continue; }
             assert(*p + *q == 3);
         }",
    )
    .expect("safe", "");
}

#[test]
fn an_offset_does_not_wrap_back_into_its_object() {
    let access = |index| {
        main_with(&format!(
            "int a[2] = {{0}}, *p = a + 1; long i = {index}; p[i] = 1;"
        ))
    };
    access("1L << 62").expect("unsafe", "");
    access("1L << 30").expect("unsafe", "--data-model ILP32");
    access("-1").expect("safe", "");
}

#[test]
fn what_is_undefined_and_unchecked_is_arbitrary() {
    for (body, reason) in [
        ("float x = 1e20f; assert((int)x != 5);", "cast out of range"),
        ("int n = 40; assert(1 << n != 5);", "shift by too much"),
        ("int y; assert(y != 5);", "uninitialized value"),
    ] {
        let result = main_with(body).expect("unsafe", "--property reach");
        assert_eq!(result["choices"][0]["reason"], reason);
        assert_eq!(result["choices"][0]["decimal"], "5");
    }
    main_with("int x = 2147483647; assert(x + 1 < 0);").expect("safe", "--property reach");
}

#[test]
fn losing_track_is_unknown() {
    for body in [
        "assert(1 / any_int() <= 1);",
        "int a[2], *p = a; p[any_int()] = 0; assert(p != 0);",
    ] {
        assert_eq!(
            main_with(body).expect("unknown", "--property reach")["reason"]["line"],
            2
        );
    }
}

#[test]
fn property_files_mean_what_they_say() {
    let project =
        main_with("int x = any_int(); assert(x != 1); if (x == 1) reach_error(); x++; BAD:;");
    for (formula, verdict) in [
        ("G ! call(reach_error())", "safe"),
        ("G ! overflow", "unsafe"),
        ("G ! label(BAD)", "unsafe"),
        ("G valid-free", "safe"),
    ] {
        project.write(
            "p.prp",
            &format!("CHECK( init(main()), LTL({formula}) )\r\n\r\n"),
        );
        project.expect(verdict, "--property p.prp");
    }
    for text in ["CHECK( init(main()), LTL(F end) )", ""] {
        project.write("p.prp", text);
        assert!(
            project
                .refusal("--property p.prp")
                .contains("not a property that can be checked")
        );
    }
}

#[test]
fn nothing_to_check_is_an_error() {
    assert!(main_with("").refusal("").contains("nothing to check"));
    Project::new("void unused(int x) { assert(x); } int main(void) { return 0; }")
        .expect("safe", "");
}

#[test]
fn a_check_that_is_never_called_is_still_a_check() {
    for unused in [
        "void __VERIFIER_assert(int holds) { if (!holds) reach_error(); }",
        "static void unused(int x) { assert(x); }",
        "static inline void unused(void) { reach_error(); }",
    ] {
        Project::new(&format!("{unused} int main(void) {{ return 0; }}"))
            .expect("safe", "--property reach");
    }
}

#[test]
fn a_float_must_fit_the_bit_field_that_it_is_stored_in() {
    for (statement, verdict) in [
        (
            "s.bits = 3.99f, s.bits = -4.99f, s.bits += 7.5f; assert(s.bits == 3);",
            "safe",
        ),
        ("s.bits = (int)100.f; assert(s.bits == -4);", "safe"),
        ("s.bits = 4.f;", "unsafe"),
        ("s.bits -= 5.f;", "unsafe"),
        ("struct s t = { 4.f };", "unsafe"),
    ] {
        let body = format!("struct s {{ int bits : 3; }} s = {{ 0 }}; {statement}");
        main_with(&body).expect(verdict, "");
    }
}
