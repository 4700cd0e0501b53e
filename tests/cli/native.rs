//! Counterexamples reproduce with the real compiler.

use crate::support::{Project, main_with};
use std::process::Command;

#[track_caller]
fn confirms(project: &Project, options: &str) {
    let native = &project.expect("unsafe", &format!("{options} --confirm-native"))["native"];
    let detail = native["detail"].as_str().unwrap();
    if detail.starts_with("cc failed") && (detail.contains("asan") || detail.contains("ubsan")) {
        return crate::support::skip("cc has no sanitizers");
    }
    assert_eq!(native["confirmed"], true, "{options}: {detail}");
}

#[test]
fn the_command_in_a_harness_reproduces_the_failure() {
    let project =
        main_with("int n = any_int(); double x = any_double(); assert(n != -7 || x != 0.1);");
    assert_eq!(
        project.expect("unsafe", "--harness 'my harness.c'")["harness"],
        "my harness.c"
    );
    let text = std::fs::read_to_string(project.folder().join("my harness.c")).unwrap();
    let command = text
        .lines()
        .nth(1)
        .unwrap()
        .trim_start_matches("/*")
        .trim_end_matches("*/");
    let output = Command::new("sh")
        .args(["-c", command])
        .current_dir(project.folder())
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("the error is reached"),
        "{output:?}"
    );
}

#[test]
fn any_form_of_reach_error_is_seen() {
    for definition in [
        "void reach_error(void) {}",
        "inline void reach_error(void) {}",
    ] {
        let project = main_with("");
        project.write("a.c", &format!("{definition} int __VERIFIER_nondet_int(void); int main(void) {{ if (__VERIFIER_nondet_int() == 5) reach_error(); }}"));
        confirms(&project, "");
    }
}

#[test]
fn other_properties_are_confirmed() {
    confirms(&main_with("short s = any_float();"), "");
    confirms(&main_with("return any_int() + 1;"), "");
    confirms(
        &main_with("int *p = malloc(8), i = any_int(); assume(i >= 0 && i < 3); p[i] = 0;"),
        "",
    );
    confirms(
        &main_with("double x = any_double(); x = x * x;"),
        "--property overflow",
    );
    confirms(
        &main_with("double x = any_double(); x = sqrt(x);"),
        "--property nan",
    );
}

#[test]
fn the_target_is_set_up() {
    confirms(
        &main_with("float one = 1; assert(one + 0x1p-30f == 1);"),
        "--rounding any",
    );
    confirms(
        &main_with("float x = 0x1p-126f; assert(x / 2 * 2 == x);"),
        "--flush-subnormals",
    );
    let outside = "volatile float port; int get(int); int main(void) { assert(port != 2.5f || get(1) != 4); }";
    confirms(&Project::new(outside), "--stub get");
}

#[test]
fn a_static_function_is_called_with_its_inputs() {
    let project = Project::new(
        "struct mixed { float x, y; int n : 5; }; struct big { double d[3]; }; static int level;
         static struct big f(struct mixed m, const float *a, int n, struct big b, long double w) {
           assert(!(m.y == 2 && m.n == -3 && n == 2 && a[1] == 0.5f && b.d[2] == 7 && w == 0.1L && level == 9));
           level = 0;
           return b;
         }",
    );
    confirms(&project, "--function f --range n=0..3 --length a=n");
}

#[test]
fn what_a_compiled_program_cannot_show_is_not_confirmed() {
    let result = main_with("int y; return y;").expect("unsafe", "--confirm-native");
    assert_eq!(result["native"]["confirmed"], false);
    let result = main_with("float x = 1e20f; assert((int)x != 5);")
        .expect("unsafe", "--property reach --confirm-native");
    assert_eq!(result["native"]["confirmed"], false);
}

#[test]
fn a_harness_never_overwrites_an_input() {
    let project = main_with("assert(any_int());");
    std::os::unix::fs::symlink("a.c", project.folder().join("link.c")).unwrap();
    for path in ["a.c", "./link.c", "prelude.h"] {
        assert!(
            project
                .refusal(&format!("--harness {path}"))
                .contains("will not be overwritten"),
            "{path}"
        );
    }
    let result = project.expect("unsafe", "--harness a.c/harness.c");
    assert!(
        result["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .starts_with("cannot write")
    );
}

#[test]
fn a_harness_says_what_it_cannot_set() {
    let warnings = |source| {
        Project::new(source).expect("unsafe", "--function f --harness h.c")["warnings"].to_string()
    };
    assert!(
        warnings("void f(void) { static int calls; assert(calls++ != 4); }")
            .contains("cannot set a static")
    );
    assert_eq!(
        warnings(
            "void g(void) { abort(); } static int calls; void f(void) { assert(calls++ != 4); }"
        ),
        "[]"
    );
}

#[test]
fn a_file_name_stays_text() {
    let project = main_with("");
    std::fs::create_dir(project.folder().join("x*")).unwrap();
    project.write("x*/\"b.c", "int f(int n) { return n + 1; }");
    confirms(&project, "'x*/\"b.c' --function f");
}
