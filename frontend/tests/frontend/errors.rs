//! Bad input gets a place and a plain message.

use crate::{compile, compile_with};
use fpverify_frontend::Options;

#[test]
fn each_fault_is_named() {
    let programs = [
        "int f(void) { return 1 }",
        "int f(void) {\n  int x = 1\n  return x;\n}",
        "int f(void) { return 1;",
        "int f(void) { return y; }",
        "real f(void);",
        "void f(void) { real x; }",
        "void f(float x) { x % 2; }",
        "void f(float x) { int *p = x; }",
        "void f(const int x) { x = 1; }",
        "void f(int x) { x + 1 = 1; }",
        "struct s { int a; }; int f(struct s v) { return v.b; }",
        "struct s { int a; }; int f(struct s v) { return v ? 1 : 0; }",
        "struct s; int f(struct s *p) { return sizeof *p; }",
        "struct s { int a; } int f(void);",
        "int g(int); int f(void) { return g(1, 2); }",
        "int f(void); float f(void);",
        "int f(void) { return 0; } int f(void) { return 1; }",
        "int x; int y = x;",
        "int a[-1];",
        "int a[2] = {[2] = 1};",
        "void f(void) { goto nowhere; }",
        "void f(void) { break; }",
        "void f(int x) { switch (x) { case 1: case 0 ... 2:; } }",
        "_Static_assert(sizeof(int) == 2, \"small\");",
        "float x = 1.5.2;",
        "long x = 99999999999999999999;",
        "char *s = \"open;",
        "int x; /* open",
        "int x = 1 @ 2;",
        "#include \"absent.h\"",
        "int x;\n#error not ready",
        "#if 1",
        "#pragma GCC optimize(\"fast-math\")",
        "\u{0}\u{1}binary",
    ];
    let errors = programs.map(|text| {
        format!(
            "{}\n    {}\n",
            text.escape_debug(),
            compile(text).unwrap_err()
        )
    });
    insta::assert_snapshot!(errors.concat());
}

#[test]
fn a_name_has_one_definition_in_all_files() {
    let link = |a: &str, b: &str| {
        compile_with(
            &[("a.c", a.as_bytes()), ("b.c", b.as_bytes())],
            &Options::default(),
        )
    };
    assert_eq!(
        link("int x = 1;", "\nint x = 2;").unwrap_err().to_string(),
        "b.c:2:5: `x` is defined twice: here, and in a.c"
    );
    assert!(link("int x = 1;", "int x(void);").is_err());
    assert_eq!(
        link("static int x = 1;", "static int x = 2;")
            .unwrap()
            .globals
            .len(),
        2
    );
    assert_eq!(
        link("extern int x[];", "int x[3];")
            .unwrap()
            .globals
            .iter()
            .map(|x| x.size)
            .sum::<u64>(),
        12
    );
    let inline = "inline int f(void) { return 1; }";
    assert_eq!(link(inline, inline).unwrap().functions.len(), 1);
}

#[test]
fn a_missing_file_is_named() {
    let error = fpverify_frontend::compile(&["absent.c".into()], &Options::default()).unwrap_err();
    assert!(
        error.message.starts_with("cannot read absent.c: "),
        "{error}"
    );
}
