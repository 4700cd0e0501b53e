//! `--tests`, and the functions that read and make text.

use crate::search::assert_mentions;
use crate::support::{Project, run_in};
use serde_json::{Value, json};
use std::process::Command;

/// Prints the mean of each line's two numbers, and then how many lines there were.
const MEANS: &str = "int printf(const char *, ...), scanf(const char *, ...);
int main(void) {
  int lines = 0;
  for (double a, b; scanf(\"%lf %lf\", &a, &b) == 2;) {
    lines++;
    double mean = a;
    if (b != 0)
      mean = (a + b) / 2;
    printf(\"mean %7.3f\\n\", mean);
  }
  printf(\"%d lines\\n\", lines);
}";

fn with_tests(source: &str) -> Project {
    let project = Project::new(source);
    std::fs::create_dir(project.folder().join("tests")).unwrap();
    let tests: [&[(f64, f64)]; 4] = [
        &[],
        &[(1.5, 0.0)],
        &[(4.0, 0.0), (1.0, 2.5)],
        &[(7.0, 1.0), (-3.0, 8.0), (2.0, 5.0)],
    ];
    for (name, pairs) in tests.iter().enumerate() {
        let input: String = pairs.iter().map(|(a, b)| format!("{a} {b}\n")).collect();
        let mean = |&(a, b): &(f64, f64)| {
            format!("mean {:7.3}\n", if b == 0.0 { a } else { (a + b) / 2.0 })
        };
        let output =
            pairs.iter().map(mean).collect::<String>() + &format!("{} lines\n", pairs.len());
        project.write(&format!("tests/{name}.in"), &input);
        project.write(&format!("tests/{name}.out"), &output);
    }
    project
}

fn judged(source: &str, verdict: &str, options: &str) -> Value {
    with_tests(source).expect(verdict, &format!("--tests tests {options}"))
}

#[test]
fn text_is_made_and_read_as_the_c_library_does() {
    let project = Project::new("");
    project.write("a.c", include_str!("text.c"));
    project.write(
        "input",
        "12 , abcd\n0x1f,b\n\nlong line that is cut\n077,\n-\n1.5e3 unit\n-.25 x nan y 3",
    );
    let shell = |script: &str| {
        let status = Command::new("sh")
            .args(["-ec", script])
            .current_dir(project.folder())
            .status();
        assert!(status.unwrap().success());
    };
    shell(
        "gcc -w -frounding-math -fno-builtin a.c -lm -o native; mkdir tests; for n in 1 2 3 4; do \
         cp input tests/$n.in; echo \"$n 'two words'\" > tests/$n.args; \
         ./native $n 'two words' < input > tests/$n.out 2> /dev/null; done",
    );
    let result = project.expect("safe", "--tests tests --property undefined --work 60");
    assert_eq!(result["tests"], json!({"all": 4, "passed": 4, "failed": 0}));
}

#[test]
fn the_first_output_that_differs_is_the_failure() {
    judged(MEANS, "safe", "");
    for (old, new, failed, note) in [
        ("/ 2", "/ 4", 2, r#"printed is \"mean   2.000\\n"#),
        ("lines++", "lines = 1", 2, r#"line 3 should be \"2 lines"#),
        (
            "  printf(\"%d lines",
            "  if (lines) printf(\"%d lines",
            1,
            "the output has ended",
        ),
        (
            "lines);",
            "lines); printf(\"more\");",
            4,
            "line 2 should be nothing",
        ),
        ("lines++", "if (++lines > 2) abort()", 1, "tests/3"),
        ("lines++", "while (lines++ == 2) lines = 2", 1, "never ends"),
    ] {
        let result = judged(&MEANS.replace(old, new), "unsafe", "--property nan");
        assert_eq!(result["tests"]["failed"], failed, "{new}");
        assert_mentions(&result, note);
    }
}

#[test]
fn a_test_that_does_not_decide_the_run_is_no_pass() {
    for (new, reason) in [
        ("lines += any_int() > 0", "cannot give"),
        ("int unset; lines += 1 + unset", "undefined"),
    ] {
        let result = judged(
            &MEANS.replace("lines++", new),
            "unknown",
            "--property reach",
        );
        assert_mentions(&result["reason"], reason);
    }
}

#[test]
fn numbers_may_be_off_by_the_tolerance() {
    let source = MEANS.replace("/ 2", "/ 2 + 0.01").replace("%7.3f", "%.4f");
    judged(&source, "safe", "--tolerance 0.01");
    judged(&source, "safe", "--absolute-tolerance 0.011");
    judged(&source, "unsafe", "--tolerance 0.001");
    judged(
        &source.replace("mean %", "sum %"),
        "unsafe",
        "--tolerance 0.01",
    );
}

#[test]
fn tests_may_be_saved_on_windows_but_not_left_incomplete() {
    let project = with_tests(MEANS);
    for name in ["tests/3.in", "tests/3.out"] {
        project.write(
            name,
            &format!("\u{feff}{}", project.read(name).replace('\n', "\r\n")),
        );
    }
    project.expect("safe", "--tests tests");
    project.write("tests/4.in", "1 2");
    for (folder, message) in [
        ("tests", "tests/4.out"),
        (".", "no NAME.in"),
        ("absent", "cannot read"),
    ] {
        let run = run_in(project.folder(), &format!("a.c --tests {folder}"));
        assert!(
            run.code == 2 && run.stderr.contains(message),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_fault_is_ranked_and_repaired_from_tests() {
    let result = with_tests(&MEANS.replace("(a + b)", "(a - b)"))
        .json("--tests tests --no-report --work 60");
    let first = &result["faults"][0];
    assert_eq!(first["locations"][0]["line"], 9, "{result:#}");
    assert_eq!(first["repair"]["verified"], true);
    assert_mentions(&first["repair"]["diff"], "+      mean = (a + b) / 2;");
}

#[test]
fn the_length_of_a_text_is_known_for_a_range_of_values() {
    for (format, ty, fits, overruns) in [
        ("%.1f", "double", "-9.94..99.94", "0..99.96"),
        ("%d", "int", "-999..9999", "-1000..0"),
    ] {
        let project = Project::new(&format!(
            "int sprintf(char *, const char *, ...);
             void f({ty} x) {{ char text[5]; sprintf(text, \"{format}\", x); assert(text[0]); }}"
        ));
        project.expect("safe", &format!("--function f --range x={fits}"));
        project.expect("unsafe", &format!("--function f --range x={overruns}"));
    }
}

#[test]
fn lines_and_characters_are_inputs_without_tests() {
    let source = "#include <stdio.h>
        int main(void) { char line[4]; if (fgets(line, SIZE, stdin) && getchar() == 'x') assert(!line[0] || !line[1] || !line[2] || !line[3]); }";
    Project::new(source).expect("safe", "-DSIZE=4");
    Project::new(source).expect("unsafe", "-DSIZE=5");
}
