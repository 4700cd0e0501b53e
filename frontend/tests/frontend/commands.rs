//! Each flag, pragma and attribute is honoured, harmless or refused.

use crate::{compile_with, constants};
use fpverify_cfa::{Build, Contraction, Program};
use fpverify_frontend::{Error, Options, compile};
use tempfile::TempDir;

/// Builds a project whose one file defines `int value = EXPRESSION`.
fn build(command: &str, expression: &str) -> Result<Program, Error> {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("my headers")).unwrap();
    write("my headers/gain.h", "#define GAIN 5");
    write("outer.rsp", "\u{feff}-I \"my headers\"\r\n@inner.rsp\r\n");
    write("inner.rsp", "'-DN=1 + 2'");
    write("circle.rsp", "@circle.rsp");
    write(
        "a.c",
        &format!(
            "#if __has_include(<gain.h>)\n#include <gain.h>\n#endif\nint value = {expression};"
        ),
    );
    let entry = |file| serde_json::json!({"directory": folder.path(), "file": file, "command": format!("{command} -c {file} -o a.o")});
    write(
        "compile_commands.json",
        &serde_json::json!([entry("a.c"), entry("b.cpp")]).to_string(),
    );
    let options = Options {
        compile_commands: Some(folder.path().join("compile_commands.json")),
        ..Options::default()
    };
    compile(&[], &options)
}

#[test]
fn flags_change_the_program() {
    let cases = [
        ("gcc -I 'my headers' -DN=2 -D M=3 -UM -Wall", "GAIN * N", 10),
        (
            "gcc -include 'my headers/gain.h' -Wp,-MMD,a.d,-DN=3",
            "GAIN * N",
            15,
        ),
        (
            "gcc '--include=my headers/gain.h' --define-macro N=4",
            "GAIN * N",
            20,
        ),
        (
            "gcc -Xclang -include-pch -Xclang 'my headers/gain.h.pch'",
            "GAIN",
            5,
        ),
        (
            "ccache distcc gcc @outer.rsp -MD -MT a.o -MF a.d",
            "GAIN * N",
            7,
        ),
        ("distcc --std c99", "__STDC_VERSION__", 199_901),
        ("gcc -funsigned-char", "(char)-1 + __CHAR_UNSIGNED__", 256),
        (
            "gcc -mfma -Os -fPIC",
            "__FMA__ + __OPTIMIZE_SIZE__ + __PIC__",
            4,
        ),
        ("gcc -fshort-enums", "sizeof(enum { A })", 1),
        ("gcc -fsingle-precision-constant", "sizeof 1.0", 4),
        (
            "gcc -ffast-math -fno-fast-math -Ofast -O2 -m32 -msse2 -mfpmath=sse",
            "sizeof(long)",
            4,
        ),
    ];
    for (command, expression, expected) in cases {
        assert_eq!(
            constants(&build(command, expression).unwrap()),
            [expected],
            "{command}"
        );
    }
}

#[test]
fn flags_that_are_not_allowed_are_refused_by_name() {
    let flags = "-ffast-math -Ofast -ffinite-math-only -fno-signed-zeros -mfpmath=387 -m32 -mlong-double-64 \
        -fpack-struct -fshort-wchar -malign-double -fopenmp -ftree-parallelize-loops=2 -fnever-heard-of \
        -fplugin=a.so -specs=own.specs -wrapper -Btools -Wl,--wrap=sin @missing @circle.rsp";
    for flag in flags.split_whitespace() {
        let error = build(&format!("gcc {flag}"), "1").unwrap_err();
        assert!(error.message.contains(&format!("`{flag}`")), "{error}");
    }
    let error = build("gcc -D@inner.rsp", "1").unwrap_err();
    assert!(
        error.message.contains("`@inner.rsp` cannot be the value"),
        "{error}"
    );
}

#[test]
fn flags_say_what_the_compiler_may_do() {
    type Holds = fn(Build) -> bool;
    let cases: [(&str, Holds); 10] = [
        ("-O2", |it| {
            it.may_optimize && it.fusing() == Contraction::Off && it.math_errno
        }),
        ("-mfma", |it| {
            !it.may_optimize && it.fusing() == Contraction::Off
        }),
        ("-O2 -mavx512vl", |it| it.fusing() == Contraction::Fast),
        ("-O2 -march=x86-64-v3 -ffp-contract=on", |it| {
            it.fusing() == Contraction::On
        }),
        ("-O2 -mfma -std=c11", |it| it.fusing() == Contraction::Off),
        ("-O2 -mfma -mno-avx", |it| it.fusing() == Contraction::Off),
        ("-fno-strict-aliasing", |it| !it.strict_aliasing),
        ("-fno-math-errno -frounding-math", |it| {
            !it.math_errno && it.rounding_math
        }),
        ("-ffreestanding", |it| !it.builtins),
        ("-fno-builtin-sin", |it| it.builtins),
    ];
    for (flags, holds) in cases {
        assert!(
            holds(build(&format!("gcc {flags}"), "1").unwrap().target().build),
            "{flags}"
        );
    }
}

fn with_flags(flags: &str, text: &str) -> Result<Program, Error> {
    let cc = format!("gcc {flags}")
        .split(' ')
        .map(String::from)
        .collect();
    compile_with(
        &[("a.c", text.as_bytes())],
        &Options {
            cc,
            ..Options::default()
        },
    )
}

#[test]
fn pragmas_and_attributes_change_what_it_may_do() {
    let off = "#pragma GCC optimize(\"fp-contract=off\")\n";
    let function = "float f(float x) { return x * x + 1; }\n";
    let cases = [
        (
            "-O2",
            format!("__attribute__((target(\"avx2,fma\"))) {function}"),
            true,
        ),
        (
            "-O2",
            format!("__attribute__((target(\"avx2\"))) {function}"),
            false,
        ),
        (
            "-mfma",
            format!("[[gnu::optimize(\"O2\")]] {function}"),
            true,
        ),
        (
            "-O2 -mfma -std=c11",
            format!("#pragma GCC optimize(\"-ffp-contract=fast\")\n{function}"),
            true,
        ),
        ("-O2 -mfma", format!("{off}{function}"), false),
        ("-O2 -mfma", format!("{function}{off}"), true),
        (
            "-O2 -mfma",
            format!("#pragma GCC push_options\n{off}#pragma GCC pop_options\n{function}"),
            true,
        ),
        (
            "-O2 -mfma",
            format!("#pragma STDC FP_CONTRACT OFF\n{function}"),
            true,
        ),
    ];
    for (flags, text, fuses) in cases {
        let build = with_flags(flags, &text).unwrap().target().build;
        assert_eq!(build.fusing() != Contraction::Off, fuses, "{flags} {text}");
    }
}

#[test]
fn pragmas_and_attributes_that_are_not_allowed_are_refused_by_name() {
    let cases = [
        (
            "#pragma GCC optimize(\"single-precision-constant\")",
            "single-precision-constant",
        ),
        ("#pragma GCC target(\"fma\")", "#pragma GCC target"),
        ("#pragma weak f", "#pragma weak"),
        (
            "#pragma STDC CX_LIMITED_RANGE ON",
            "#pragma STDC CX_LIMITED_RANGE",
        ),
        ("_Pragma(\"clang fp reassociate(on)\")", "#pragma clang fp"),
        ("void f(void) __attribute__((ifunc(\"g\")));", "ifunc"),
        (
            "void f(void) __attribute__((target(\"fpmath=387\")));",
            "fpmath=387",
        ),
        (
            "void f(void) __attribute__((optimize(\"O2,fast-math\")));",
            "-ffast-math",
        ),
    ];
    for (text, name) in cases {
        let error = with_flags("-O2", text).unwrap_err();
        assert!(error.message.contains(&format!("`{name}`")), "{error}");
    }
    let vector =
        "typedef float __attribute__((mode(SF), vector_size(16))) lanes; int size = sizeof(lanes);";
    assert_eq!(constants(&with_flags("-O2", vector).unwrap()), [16]);
}
