//! `compile_commands.json`: each flag is honoured or refused.

use fpverify_cfa::{Contraction, Operand, Program};
use fpverify_frontend::{Error, Options, compile};
use tempfile::TempDir;

/// A project whose one file defines `int value = EXPRESSION`.
fn project(flags: &str, expression: &str) -> (TempDir, Options) {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("my headers")).unwrap();
    write("my headers/gain.h", "#define GAIN 5");
    write(
        "a.c",
        &format!(
            "#if __has_include(<gain.h>)\n#include <gain.h>\n#endif\nint value = {expression};"
        ),
    );
    let entry = |file| serde_json::json!({"directory": folder.path(), "file": file, "command": format!("gcc {flags} -c {file} -o a.o")});
    write(
        "compile_commands.json",
        &serde_json::json!([entry("a.c"), entry("b.cpp")]).to_string(),
    );
    let options = Options {
        compile_commands: Some(folder.path().join("compile_commands.json")),
        ..Options::default()
    };
    (folder, options)
}

fn build(flags: &str, expression: &str) -> Result<Program, Error> {
    let (_folder, options) = project(flags, expression);
    compile(&[], &options)
}

#[test]
fn flags_change_the_program() {
    let cases = [
        ("-I 'my headers' -DN=2 -D M=3 -UM -Wall", "GAIN * N", 10),
        ("-include 'my headers/gain.h' -Wp,-DN=3", "GAIN * N", 15),
        ("-std=c99", "__STDC_VERSION__", 199_901),
        ("-funsigned-char", "(char)-1 + __CHAR_UNSIGNED__", 256),
        ("-mfma", "__FMA__", 1),
        ("-fshort-enums", "sizeof(enum { A })", 1),
        ("-fsingle-precision-constant", "sizeof 1.0", 4),
        (
            "-ffast-math -fno-fast-math -m32 -mfpmath=sse",
            "sizeof(long)",
            4,
        ),
    ];
    for (flags, expression, expected) in cases {
        let program = build(flags, expression).unwrap();
        let value = program
            .globals
            .first()
            .unwrap()
            .initializers
            .as_ref()
            .unwrap()[0]
            .value;
        assert_eq!(
            value,
            Operand::Constant(fpverify_cfa::Value::int(32, expected)),
            "{flags}"
        );
        assert_eq!(
            program.target().pointer_width() == 32,
            flags.contains("-m32")
        );
    }
}

#[test]
fn flags_with_no_model_are_refused_by_name() {
    for flag in [
        "-ffast-math",
        "-Ofast",
        "-ffinite-math-only",
        "-fno-signed-zeros",
        "-mfpmath=387",
        "-m32",
        "-mlong-double-64",
        "-fpack-struct",
        "-mcpu=cortex-m4",
        "@more",
    ] {
        let error = build(flag, "1").unwrap_err();
        assert!(error.message.contains(&format!("`{flag}`")), "{error}");
    }
}

#[test]
fn contraction_is_passed_on() {
    let cases = [
        ("-O2", Contraction::Off),
        ("-O2 -mfma -ffp-contract=on", Contraction::On),
        ("-O2 -march=native", Contraction::Fast),
        ("-O2 -mfma -std=c11", Contraction::Off),
        ("-O2 -mfma -ffp-contract=off", Contraction::Off),
    ];
    for (flags, expected) in cases {
        let target = build(flags, "1").unwrap().target();
        assert_eq!(target.build.fusing(), expected, "{flags}");
    }
}
