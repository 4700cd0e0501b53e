//! What real programs and their libraries do.

use super::*;

#[test]
fn objects_archives_and_shared_libraries_are_linked_by_their_paths() {
    let project =
        project(r#"double third(double); int main(void) { printf("%.17g\n", third(1) * 7); }"#);
    project.write("third.c", "double third(double x) { return x / 3; }");
    gcc(project.folder(), "-fPIC -c third.c");
    gcc(
        project.folder(),
        "-shared -Wl,-soname,libthird.so.1 third.o -o libthird.so.1",
    );
    let mut archiver = Command::new("ar");
    archiver
        .current_dir(project.folder())
        .args(["rc", "libthird.a", "third.o"]);
    assert!(archiver.status().unwrap().success());
    for file in ["third.o", "libthird.a", "libthird.so.1"] {
        let printed = &json(&project, &format!("{file} --samples 1"))["outputs"][0]["reference"];
        assert_eq!(
            printed.as_str().unwrap().parse(),
            Ok(1.0 / 3.0 * 7.0),
            "{file}"
        );
    }
    for (options, message) in [
        ("", "its library with -l"),
        ("none.a", "cannot read none.a"),
    ] {
        let run = run(&project, options);
        assert!(
            run.code == 2 && run.stderr.contains(message),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn every_run_starts_at_the_same_second() {
    let seeded = project(
        r#"long time(long *); int usleep(int);
        int main(void) { long now; time(&now); printf("%ld\n", now); usleep(550000); }"#,
    );
    let result = json(&seeded, "--samples 2 --jobs 1");
    let output = &result["outputs"][0];
    assert_eq!(output["samples"][1], output["reference"]);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    assert!(now.abs_diff(output["reference"].as_str().unwrap().parse().unwrap()) < 600);
}

#[test]
fn a_failing_test_driver_is_quoted() {
    let project = project(
        r#"int main(int argc) {
          if (argc / 3.0 > 0x1.5555555555555p-2) return printf("FAIL: thirds\n"), 1;
          printf("passed\n"); }"#,
    );
    let result = json(&project, "--rounding upward --localize");
    assert_eq!(
        result["differences"][0]["what"],
        "exited with status 1; sample 1 printed `FAIL: thirds`"
    );
    assert_eq!(lines(&result["faults"][0]["locations"]), [3]);
    assert!(!result["warnings"].to_string().contains("tolerance of"));
}

#[test]
fn copied_calls_and_tests_of_overflow_compute_what_gcc_does() {
    let (project, file) = (project(""), program("loops.c"));
    let expected = natively(project.folder(), &file, &[]);
    assert_eq!(
        at_nearest(project.folder(), &file, &[]).stdout,
        expected.stdout
    );
    let options = format!("stochastic '{}' --json --samples 1", file.display());
    let result = run_in(project.folder(), &options).json();
    let counts = result["operations"].as_array().unwrap();
    let divisions = counts.iter().find(|own| own["operation"] == "div").unwrap();
    assert_eq!(divisions["count"], 2 * 50);
}

#[test]
fn the_common_functions_of_libm_round_to_the_right_side() {
    let project = project(
        r#"double cos(double);
        long double expl(long double), logl(long double), sinl(long double), cosl(long double),
          powl(long double, long double);
        int side(double found, long double exact) { return found > exact ? 1 : found < exact ? -1 : 0; }
        int main(void) {
          int counts[3] = {0};
          for (int i = 1; i <= 400; i++) {
            double x = i / 16.0;
            counts[1 + side(exp(-x), expl(-x))]++, counts[1 + side(log(x), logl(x))]++;
            counts[1 + side(sin(-x), sinl(-x))]++, counts[1 + side(cos(x), cosl(x))]++;
            counts[1 + side(pow(x, 1.25), powl(x, 1.25))]++;
          }
          printf("%d %d %a %a\n", counts[0], counts[2], pow(-3, 3), log(1)); }"#,
    );
    for (mode, wrong) in [("upward", 0), ("downward", 1)] {
        let outputs = &json(&project, &format!("--rounding {mode}"))["outputs"];
        let sample = |at: usize| outputs[at]["samples"][0].as_str().unwrap();
        assert_eq!([sample(2), sample(3)], ["-0x1.bp+4", "0x0p+0"]);
        // One result in 2,000 is a `double` as far as `long double` can tell.
        assert!(sample(wrong).parse::<u32>().unwrap() <= 2);
        assert!(sample(1 - wrong).parse::<u32>().unwrap() > 1980);
    }
}
