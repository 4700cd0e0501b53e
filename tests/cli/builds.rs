//! A verdict is about the user's build: its files, their flags, and the processor.

use crate::support::{Project, Run, command, main_with, run_in};
use serde_json::json;
use std::os::unix::fs::PermissionsExt;

/// A project with these files, and a command for each line of `commands`, which ends in its file.
fn project(files: &[(&str, &str)], commands: &[&str]) -> Project {
    let project = Project::new("");
    for (name, text) in files {
        project.write(name, &format!("#include \"prelude.h\"\n{text}\n"));
    }
    let entry =
        |line: &&str| json!({"directory": ".", "file": line.rsplit(' ').next(), "command": line});
    project.write(
        "c.json",
        &json!(commands.iter().map(entry).collect::<Vec<_>>()).to_string(),
    );
    project
}

#[track_caller]
fn expect(project: &Project, code: i32, options: &str) -> Run {
    let run = run_in(
        project.folder(),
        &format!("--compile-commands c.json --verdict-only {options}"),
    );
    assert_eq!(run.code, code, "{options}\n{}{}", run.stdout, run.stderr);
    run
}

fn write_script(project: &Project, name: &str, text: &str) {
    project.write(name, &format!("#!/bin/sh\n{text}\n"));
    let permissions = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(project.folder().join(name), permissions).unwrap();
}

#[test]
fn only_the_needed_files_are_compiled() {
    let files = [
        (
            "f.c",
            "float half(float), by_macro(float); void f(void) { assert(half(by_macro(1)) == 1); }",
        ),
        ("half.c", "float half(float x) { return x / 2; }"),
        (
            "made.c",
            "#define MAKE(a, b) float a##b(float x) { return 2 * x; }\nMAKE(by_, macro)",
        ),
        ("broken.c", "static float half(float x) { no C }"),
        ("absent.c", "#include <absent.h>"),
    ];
    let commands = [
        "cc -ffast-math absent.c",
        "cc broken.c",
        "cc gone.c",
        "cc f.c",
        "cc half.c",
        "cc made.c",
    ];
    let project = project(&files, &commands);
    expect(&project, 0, "--function f");
    expect(&project, 0, "f.c --function f");
    assert!(
        expect(&project, 2, "--function g")
            .stderr
            .contains("defines `g`")
    );
}

#[test]
fn a_file_that_may_write_a_variable_or_replace_a_function_is_needed() {
    let reader =
        "float gain = 1, *const view = &gain; __attribute__((weak)) int hook(void) { return 0; }
                  void f(void) { assert(gain == 1 && !hook()); } int main(void) { f(); }";
    for (other, options, code) in [
        (
            "extern float gain; float peek(void) { return gain; }",
            "--function f",
            0,
        ),
        (
            "extern float gain; void tune(void) { gain = 2; }",
            "--function f",
            1,
        ),
        (
            "#define G(a, b) a##b\nextern float G(ga, in); void tune(void) { G(ga, in) = 2; }",
            "--function f",
            1,
        ),
        (
            "extern float *const view; void tune(void) { *view = 2; }",
            "--function f",
            1,
        ),
        ("int hook(void) { return 1; }", "--function f", 1),
        (
            "extern float gain; __attribute__((constructor)) static void early(void) { gain = 2; }",
            "",
            3,
        ),
    ] {
        expect(
            &project(&[("f.c", reader), ("g.c", other)], &["cc f.c", "cc g.c"]),
            code,
            options,
        );
    }
}

#[test]
fn a_variable_is_an_input_if_code_that_is_not_compiled_may_write_it() {
    let reader = "float gain = 1; void f(void) { assert(gain == 1); }";
    let files = [
        ("f.c", reader),
        ("main.c", "int main(void) {}"),
        ("quiet.s", "nop"),
        ("writer.s", "movl $0, gain"),
    ];
    for (commands, code) in [
        (&["cc f.c", "cc main.c", "cc quiet.s"][..], 0),
        (&["cc f.c"], 1),
        (&["cc f.c", "cc main.c", "cc writer.s"], 1),
        (&["cc f.c", "cc main.c", "c++ other.cpp"], 1),
    ] {
        expect(&project(&files, commands), code, "--function f");
    }
    let files = [
        (
            "main.c",
            "volatile int flag; int main(void) { flag = 0; assert(!flag); }",
        ),
        (
            "handler.c",
            "extern volatile int flag; void handler(void) { flag = 1; }",
        ),
    ];
    expect(&project(&files, &["cc main.c", "cc handler.c"]), 1, "");
}

#[test]
fn each_way_of_building_is_verified() {
    let files = [
        ("f.c", "int g(void); int main(void) { assert(g() == N); }"),
        ("g.c", "int g(void) { return N; }"),
    ];
    let paired = [
        "cc -DN=1 f.c",
        "cc -DN=2 g.c",
        "cc -DN=2 f.c",
        "cc -DN=1 g.c",
        "cc -DN=1 -g -Wall g.c",
    ];
    assert!(
        expect(&project(&files, &paired), 0, "")
            .stdout
            .contains("each of the 2 ways")
    );
    let run = expect(
        &project(&files, &["cc -DN=1 f.c", "cc -DN=1 g.c", "cc -DN=3 g.c"]),
        1,
        "",
    );
    assert!(run.stdout.contains("g.c with -DN=3"), "{}", run.stdout);
    expect(
        &project(
            &files,
            &["cc -DN=1 f.c", "cc -DN=1 g.c", "cc -DN=1 -Ofast g.c"],
        ),
        2,
        "",
    );
}

#[test]
fn a_text_that_tests_the_level_is_verified_at_both() {
    let project = Project::new("#include \"level.h\"\nint main(void) { assert(LEVEL == 0); }");
    project.write(
        "level.h",
        "#ifdef __OPTIMIZE__\n#define LEVEL 2\n#else\n#define LEVEL 0\n#endif\n",
    );
    project.expect("unsafe", "");
    project.expect("unsafe", "--target cortex-m0");
    project.expect("safe", "--cc 'gcc -O0'");
}

#[test]
fn a_harness_gets_the_flags_of_what_it_calls() {
    let files = [
        ("other.c", "int other;"),
        ("f.c", "int f(void) { return N; }"),
        (
            "harness.c",
            "int f(void); int main(void) { assert(f() == N && (char)200 > 0); }",
        ),
    ];
    let project = project(
        &files,
        &["cc -DN=1 other.c", "cc -DN=2 -funsigned-char f.c"],
    );
    expect(&project, 0, "harness.c");
    expect(&project, 0, "harness.c f.c");
}

#[test]
fn no_program_of_the_project_is_run() {
    let files = [("f.c", "int main(void) { assert(1); }")];
    for compiler in [
        "./gcc",
        "FOLDER/gcc",
        "gcc",
        "/bin/sh",
        "cc -wrapper ./gcc",
        "cc -B.",
        "cc -specs=gcc",
    ] {
        let project = project(&files, &[]);
        let folder = project.folder().to_str().unwrap();
        let line = format!("{} f.c", compiler.replace("FOLDER", folder));
        project.write(
            "c.json",
            &json!([{"directory": ".", "file": "f.c", "command": line}]).to_string(),
        );
        write_script(&project, "gcc", "touch ran; exec cc \"$@\"");
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let output = command(project.folder(), "--compile-commands c.json")
            .env("PATH", path)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{compiler}");
        assert!(!project.folder().join("ran").exists(), "{compiler}");
        if compiler == "./gcc" {
            expect(&project, 0, "--cc ./gcc");
            assert!(project.folder().join("ran").exists());
        }
    }
}

#[test]
fn the_default_compiler_is_not_taken_for_a_plain_one() {
    let body = "float x = __VERIFIER_nondet_float(), y = __VERIFIER_nondet_float();
                __VERIFIER_assume(x >= 1 && x <= 2 && y == x); __VERIFIER_assert(x * x - y * y == 0);";
    let project = main_with(body);
    project.write(
        "plain.c",
        &format!("float __VERIFIER_nondet_float(void); int main(void) {{ {body} }}"),
    );
    write_script(&project, "cc", "exec gcc -march=x86-64-v3 \"$@\"");
    let path = format!(
        "{}:{}",
        project.folder().display(),
        std::env::var("PATH").unwrap()
    );
    for file in ["a.c", "plain.c"] {
        let status = command(project.folder(), &format!("{file} --verdict-only"))
            .env("PATH", &path)
            .output();
        assert_eq!(status.unwrap().status.code(), Some(1), "{file}");
    }
}

#[test]
fn fast_math_is_overlooked_only_on_request() {
    let project = project(
        &[("f.c", "int main(void) { assert(__FAST_MATH__); }")],
        &["cc -O2 -ffast-math f.c"],
    );
    assert!(
        expect(&project, 2, "")
            .stderr
            .contains("--ignore-fast-math")
    );
    assert!(
        expect(&project, 0, "--ignore-fast-math")
            .stdout
            .contains("fast-math")
    );
}

#[test]
fn a_named_target_stands_in_for_a_missing_compiler() {
    let files = [(
        "f.c",
        "#include <stdint.h>\nint main(void) { assert(sizeof(long double) == N); }",
    )];
    let project = project(
        &files,
        &["/opt/absent/arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 -DN=8 f.c"],
    );
    assert!(expect(&project, 2, "").stderr.contains("not installed"));
    let run = expect(&project, 0, "--target cortex-m4f");
    assert!(
        run.stdout
            .contains("32-bit Arm with a single-precision FPU, newlib"),
        "{}",
        run.stdout
    );
    assert!(
        expect(&project, 2, "--target cortex-m0")
            .stderr
            .contains("`-mcpu=cortex-m4`")
    );
    assert!(
        project
            .refusal("--target aarch64 --cc gcc")
            .contains("x86-64")
    );
}

#[test]
fn a_nan_has_the_bits_that_the_processor_gives_it() {
    let bits = |nan: &str, expected: &str| {
        main_with(&format!(
            "volatile union {{ unsigned u; float f; }} zero = {{0}}, in = {{0xffc00123}}, out;
             out.f = {nan}; assert(out.u == {expected});"
        ))
    };
    for (nan, expected, targets) in [
        ("zero.f / zero.f", "0xffc00000", "x86_64 i386"),
        (
            "zero.f / zero.f",
            "0x7fc00000",
            "aarch64 cortex-m4f riscv32",
        ),
        ("in.f + 2", "0xffc00123", "x86_64 i386 aarch64 cortex-m4f"),
        ("in.f + 2", "0x7fc00000", "riscv32"),
    ] {
        for target in [
            "x86_64",
            "i386",
            "aarch64",
            "cortex-m4f",
            "riscv32",
            "cortex-m0",
        ] {
            let verdict = if targets.contains(target) {
                "safe"
            } else {
                "unsafe"
            };
            bits(nan, expected).expect(verdict, &format!("--target {target} --property reach"));
        }
    }
}

#[test]
fn variable_arguments_and_the_library_work_on_every_target() {
    let project = Project::new(
        "#include <stdarg.h>\n#include <stdio.h>\n#include <tgmath.h>
         double rest(va_list list) { int n = va_arg(list, int); return n + va_arg(list, long double); }
         double sum(const char *format, ...) {
           va_list list, copy; va_start(list, format); va_copy(copy, list); vprintf(format, copy);
           return rest(list);
         }
         int main(void) { assert(sum(\"%d %Lf\", 1, fabs(-2.0L)) == 3 && sizeof sqrt(2.f) == 4); }",
    );
    for (name, _) in fpverify::Target::NAMED {
        project.expect("safe", &format!("--target {name}"));
    }
}

#[test]
fn a_section_can_change_how_a_program_starts() {
    let check = "int main(void) { assert(g == 1); }";
    let own = Project::new(&format!(
        "__attribute__((section(\".ccmram\"))) int g = 1; {check}"
    ));
    own.expect("safe", "");
    own.expect("unsafe", "--target cortex-m4f");
    let hook = "static void set(void) { g = 2; } static void (*p)(void) __attribute__((section(\".init_array.5\"))) = set;";
    Project::new(&format!("int g = 1; {hook} {check}")).expect("unknown", "");
}
