//! Large programs compile, and those past a limit are refused with it.

use crate::{compile, computations};

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

fn function(body: String) -> String {
    format!("int g(int), a[1]; int f(int x) {{ {body} }}")
}

/// Every way to nest, at a depth.
fn nested(depth: usize) -> Vec<String> {
    let expressions = [
        ("(1 + x * ", ")"),
        ("g(", ")"),
        ("a[", "]"),
        ("- ", ""),
        ("(long)", ""),
        ("x = ", ""),
        ("x ? 1 : ", ""),
        ("sizeof ", ""),
        ("({", ";})"),
        ("x || x && x | x ^ x & x == x < x << x + x * (", ")"),
    ];
    let statements = [
        ("{", "}"),
        ("if (x) ; else ", ""),
        ("for (;;) ", ""),
        ("switch (x) ", ""),
    ];
    let mut programs = Vec::new();
    programs.extend(expressions.map(|(open, close)| function(nest(open, "x", close, depth) + ";")));
    programs.extend(statements.map(|(open, close)| function(nest(open, ";", close, depth))));
    programs.push(format!("int {};", nest("(", "x", ")", depth)));
    programs.push(format!("int x = {};", nest("{", "1", "}", depth)));
    programs.push(nest("struct {", "int x;", "} m;", depth));
    programs.push(nest("__typeof__(", "int", ")", depth) + " x;");
    programs
}

#[test]
fn nesting_works_up_to_its_limit() {
    for text in nested(19_990) {
        assert!(compile(&text).is_ok(), "{text:.60}");
    }
    for text in nested(20_010) {
        assert!(
            compile(&text)
                .unwrap_err()
                .message
                .contains("limit of 20000"),
            "{text:.60}"
        );
    }
}

#[test]
fn a_chain_of_operators_works_up_to_its_limit() {
    for link in [" + x", " && x", ", x"] {
        assert!(compile(function(format!("return x{};", link.repeat(199_000)))).is_ok());
        let error = compile(function(format!("return x{};", link.repeat(200_001)))).unwrap_err();
        assert!(error.message.contains("limit of 200000"));
    }
}

#[test]
fn types_and_ranges_have_limits() {
    let refusal = |text: String| compile(text).unwrap_err().message;
    assert!(refusal(format!("int {}p;", "*".repeat(300))).contains("limit of 256"));
    assert!(refusal("int a[] = {[0 ... 1 << 30] = 1};".into()).contains("limit of 16777216"));
    assert!(refusal("int a[1L << 40][1L << 40];".into()).contains("too large"));
}

#[test]
fn long_tables_and_files_compile() {
    let table: String = (1..=100_000).map(|n| format!("K({n}.5f), ")).collect();
    let program = compile(format!("#define K(x) -(x)\nfloat t[] = {{ {table} }};")).unwrap();
    assert_eq!(
        program
            .globals
            .first()
            .unwrap()
            .initializers
            .as_ref()
            .unwrap()
            .len(),
        100_000
    );
    let program = compile(format!(
        "#define K 3\n{}",
        function("x = x * K;\n".repeat(100_000))
    ))
    .unwrap();
    let last = computations(&program).last().unwrap().span;
    assert_eq!(crate::show(&program, last), "100001:7 x * K");
}
