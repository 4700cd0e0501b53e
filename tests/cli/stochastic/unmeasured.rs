//! Which numbers count, and that nothing passes unless it was measured.

use super::*;

/// A program in which `bad` has no right digit, and `good` has fifteen.
fn computing(rest: &str) -> Project {
    Project::new(&format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
         int main(int argc, char **argv) {{
           double good = argc / 3.0, bad = (good + 4e15) - 4e15;\n{rest} }}"
    ))
}

#[track_caller]
fn expect(project: &Project, options: &str, code: i32, text: &str) {
    let run = run(project, &format!("--samples 6 --no-report {options}"));
    let all = run.stdout + &run.stderr;
    assert!(
        run.code == code && all.contains(text),
        "{}: {all}",
        run.code
    );
}

#[test]
fn results_in_files_and_on_the_standard_error_are_compared() {
    let project = computing(
        r#"printf("%.17g\n", good); fprintf(stderr, "%.17g\n", good * 7);
           fprintf(fopen("table.csv", "w"), "name,value\nbad,%g\n", bad);"#,
    );
    expect(&project, "--tolerance 1e-9", 1, "on line 2 of table.csv");
    expect(
        &project,
        "--tolerance 1e-9 --output stdout --output stderr",
        0,
        "PASS",
    );
    expect(
        &project,
        "--tolerance 1e-20 --output stderr",
        1,
        "line 1 of the standard error",
    );
    expect(&project, "--tolerance 1e-9 --output '*.csv'", 1, "FAIL");
    expect(&project, "--output absent.csv", 2, "writes no such file");
    assert!(!project.folder().join("table.csv").exists());
    expect(
        &project,
        "--tolerance 1e-9 --unconfined",
        3,
        "table.csv cannot be compared",
    );
}

#[test]
fn what_was_not_measured_is_unknown() {
    let cases = [
        (r#"printf("%g\n", good); return 1;"#, "exited with status 1"),
        (r#"printf("%g\n", good); abort();"#, "aborted"),
        (r#"puts("done");"#, "wrote no number"),
        (
            r#"printf("%d %g\n", 1, (good - good) / (argc - 1));"#,
            "a NaN on line 1",
        ),
        (
            r#"printf("%d %g\n", 1, good / (argc - 1));"#,
            "only whole numbers",
        ),
        (r#"printf("%d %d\n", 1, getpid());"#, "only whole numbers"),
        (
            r#"double both[] = {0, bad}; printf("%g\n", good);
               fwrite(both, 8, 2, fopen("field.bin", "w"));"#,
            "field.bin changes",
        ),
        (
            r#"char name[] = "out-XXXXXX"; printf("%g\n", good); dprintf(mkstemp(name), "%g", bad);"#,
            "not every run writes",
        ),
    ];
    for (rest, why) in cases {
        expect(&computing(rest), "--tolerance 1e-3", 3, why);
    }
    let idle =
        project(r#"int main(int argc) { printf("0.5\n"); if (argc > 1) return argc / 3.0; }"#);
    expect(&idle, "", 3, "no floating-point operation");
    let sound = computing(r#"printf("%g\n", good);"#);
    expect(
        &sound,
        "--tolerance 1 --rounding nearest",
        3,
        "perturbs nothing",
    );
    expect(&sound, "--tolerance 1 --select absent", 3, "no number");
}

#[test]
fn arithmetic_in_a_library_is_perturbed_too() {
    let project = project(
        r#"double lose(double); int main(int argc) { printf("%.17g\n", lose(argc) / 7); }"#,
    );
    project.write(
        "lose.c",
        "double lose(double x) { return (x / 3 + 4e15) - 4e15; }",
    );
    gcc(project.folder(), "-shared -fPIC lose.c -o liblose.so");
    expect(&project, "-L . -l lose --tolerance 1e-9", 1, "FAIL");
}

#[test]
fn a_function_of_libm_with_an_exact_result_starts_no_cancellation() {
    let cancels = |power: &str| {
        let project = computing(&format!(
            r#"double pow(double, double); printf("%g\n", pow(5 * argc, {power}) - 1220703120);"#
        ));
        json(&project, "--samples 1")["origins"] != serde_json::json!([])
    };
    assert_eq!([cancels("13"), cancels("13.000000001")], [false, true]);
}

#[test]
fn what_varies_by_itself_is_left_out_and_patterns_choose_among_the_rest() {
    let project =
        computing(r#"printf("pid %d good %.17g\nbad %g, good %g\n", getpid(), good, bad, good);"#);
    expect(&project, "--tolerance 1e-3", 1, "on line 1, is left out");
    expect(
        &project,
        "--tolerance 1e-3 --localize",
        1,
        "perturbing only a.c:6",
    );
    expect(&project, "--tolerance 1e-3 --ignore ^bad", 0, "| varies 15");
    expect(
        &project,
        "--tolerance 1e-3 --ignore 'bad (\\S+)'",
        0,
        "PASS",
    );
    expect(
        &project,
        "--tolerance 1e-3 --select 'good (\\S+)'",
        0,
        "PASS",
    );
    expect(&project, "--tolerance 1e-3 --select ', good'", 1, "FAIL");
    expect(&project, "--select '('", 2, "--select");
}

#[test]
fn a_printed_zero_gets_an_absolute_tolerance_and_not_the_headline() {
    let project = computing(r#"printf("%.17g\nresidual %g\n", good, good - 1 / 3.0);"#);
    let result = json(&project, "--exclude op:sub");
    assert_eq!(result["suggested_tolerance"], 1e-15, "{result}");
    assert_eq!(result["suggested_absolute_tolerance"], 1e-15);
    expect(&project, "", 0, "on line 1, has 15.7");
    expect(&project, "--tolerance 1e-15", 1, "FAIL");
    expect(
        &project,
        "--tolerance 1e-15 --absolute-tolerance 1e-15",
        0,
        "PASS",
    );
}

#[test]
fn localizing_that_runs_out_of_time_keeps_the_verdict() {
    let options = "--tolerance 1e-3 --localize --localize-timeout 0.000001";
    expect(
        &computing(r#"printf("%g\n", bad);"#),
        options,
        1,
        "localizing ran out of time",
    );
}
