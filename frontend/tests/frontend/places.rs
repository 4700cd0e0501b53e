//! Operations keep their places through the preprocessor, however the file is saved.

use crate::{compile, compile_with, computations, show};
use fpverify_frontend::Options;

fn places(text: impl AsRef<[u8]>) -> Vec<String> {
    let program = compile(text).unwrap();
    computations(&program)
        .map(|instruction| show(&program, instruction.span))
        .collect()
}

#[test]
fn the_focus_is_the_operator() {
    assert_eq!(
        places("float f(float a, float b) {\n  return (a + b)  *\n    -a; }"),
        ["2:13 a + b", "3:5 -a", "2:19 (a + b)  *\n    -a"]
    );
}

#[test]
fn a_macro_is_where_it_is_used_and_its_arguments_are_where_they_are() {
    let macros = "#define TWICE(x) ((x) + (x))\n#define HALF 0.5f\n#define NOTHING\nfloat f(float a, float b) {\n";
    let cases: [(&str, &[&str]); 7] = [
        (
            "return HALF * a - b;",
            &["5:13 HALF * a", "5:17 HALF * a - b"],
        ),
        (
            "return  TWICE(a) / b;",
            &["5:9 TWICE(a)", "5:18 TWICE(a) / b"],
        ),
        (
            "return TWICE(a * b);",
            &["5:16 a * b", "5:16 a * b", "5:8 TWICE(a * b)"],
        ),
        (
            "return TWICE(HALF * b);",
            &[
                "5:19 TWICE(HALF * b)",
                "5:19 TWICE(HALF * b)",
                "5:8 TWICE(HALF * b)",
            ],
        ),
        (
            "return TWICE(\n  a\n) - b;",
            &["5:8 TWICE(\n  a\n)", "7:3 TWICE(\n  a\n) - b"],
        ),
        (
            "NOTHING return NOTHING HALF /* c */ + a;",
            &["5:37 NOTHING HALF /* c */ + a"],
        ),
        (
            "#if 0\na + a;\n#endif\n#line 70 \"other.c\"\nreturn a \\\n - b;",
            &["10:2 a \\\n - b"],
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(places(format!("{macros}{body}\n}}")), expected, "{body}");
    }
}

#[test]
fn every_saved_form_gives_the_same_place() {
    for first_line in ["#include <float.h>", "// no preprocessing"] {
        let text = format!("{first_line}\nfloat f(float a) {{\n\t/* é */ return a * a; }}");
        let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
        let forms = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{text}\n"),
        ];
        for form in forms.map(String::into_bytes).into_iter().chain([latin1]) {
            assert_eq!(places(&form), ["3:19 a * a"]);
            let folder = tempfile::Builder::new()
                .prefix("é \"x\\")
                .tempdir()
                .unwrap();
            let (header, main) = (folder.path().join("ü b.h"), folder.path().join("-a b.c"));
            std::fs::write(&header, &form).unwrap();
            std::fs::write(&main, "#include \"ü b.h\"").unwrap();
            let program = fpverify_frontend::compile(&[main], &Options::default()).unwrap();
            let span = computations(&program).next().unwrap().span;
            assert_eq!(
                (
                    &program.sources[span.file].path,
                    show(&program, span).as_str()
                ),
                (&header, "3:19 a * a")
            );
        }
    }
}

#[test]
fn a_preprocessed_file_is_its_own_source() {
    let text = b"# 40 \"original.c\"\nfloat f(float linux) { return -linux; }";
    let program = compile_with(&[("a.i", text)], &Options::default()).unwrap();
    assert_eq!(
        show(&program, computations(&program).next().unwrap().span),
        "2:31 -linux"
    );
}
