//! Digits, tests, and what else a sampling tells.

use super::*;
use serde_json::json as value;

const SUM: &str = "static float sum(int n) { float total = 0;
  for (int i = 0; i < n; i++) total += 0.1f;
  return total; }
int main(int argc, char **argv) { double third = argc / 3.0;
  printf(\"sum %.9g of %d\\nthird %.3f %.17g\\n\", sum(10000), 10000, third, third); }";

#[test]
fn digits_follow_from_the_samples_and_a_seed_repeats_them() {
    let project = project(SUM);
    let result = json(&project, "");
    let [sum, count, short, _] = &result["outputs"].as_array().unwrap()[..] else {
        panic!("{result}")
    };
    let number = |text: &Value| text.as_str().unwrap().parse::<f64>().unwrap();
    let samples = sum["samples"].as_array().unwrap();
    let errors = samples
        .iter()
        .map(|own| (number(own) / number(&sum["reference"]) - 1.0).abs());
    let digits = -errors.fold(0.0, f64::max).log10();
    assert!((sum["significant_digits"].as_f64().unwrap() - digits).abs() < 0.011);
    assert_eq!(
        (samples.len(), &sum["line"], &short["line"]),
        (20, &value!(1), &value!(2))
    );
    assert_eq!(
        [&count["significant_digits"], &short["significant_digits"]],
        [5.0, 3.0]
    );
    assert_eq!(
        result["operations"][0],
        value!({"operation": "add", "format": "binary32", "count": 10000})
    );
    assert_eq!(json(&project, "--jobs 1"), result);
    crate::schema::check(&[result.clone(), json(&project, "--localize")]);
    assert_ne!(json(&project, "--seed 1")["outputs"], result["outputs"]);
    assert_eq!(
        json(&project, "--confidence 0.5 --probability 0.8")["sample_count"],
        4
    );

    assert_eq!(
        run(
            &project,
            &format!("--tolerance {}", result["suggested_tolerance"])
        )
        .code,
        0
    );
    assert_eq!(run(&project, "--absolute-tolerance 1").code, 0);
    assert!(!project.folder().join("fpverify-out").exists());
    let failed = run(&project, "--tolerance 1e-6 --localize --samples 5");
    assert_eq!(failed.code, 1);
    insta::assert_snapshot!(failed.stdout);
    let page = std::fs::read_to_string(project.folder().join("fpverify-out/a.html")).unwrap();
    assert!(page.contains("Fault 1: perturbing only a.c:3") && page.contains("<svg"));
}

#[test]
fn code_is_included_and_excluded() {
    let project = project(SUM);
    let varies = |options: &str| {
        let result = json(&project, &format!("--rounding farthest {options}"));
        [0, 3].map(|index| result["outputs"][index]["relative_error"] != 0.0)
    };
    assert_eq!(varies("--include file:a.c"), [true, true]);
    assert_eq!(varies("--include function:sum"), [true, false]);
    assert_eq!(varies("--exclude line:a.c:2-3"), [false, true]);
    assert_eq!(varies("--include op:div --include line:3"), [false, false]);
    assert!(
        run(&project, "--exclude function:summ")
            .stderr
            .contains("matches no operation")
    );
}

#[test]
fn the_header_switches_perturbation_and_means_nothing_to_gcc() {
    let project = project(
        "\n#include <fpverify.h>\nint main(int argc) { for (int on = 0; on < 2; on++) {
           fpverify_perturb(on); printf(\"%a\\n\", argc / 3.0); } }",
    );
    let result = json(&project, "--rounding upward");
    assert_eq!(result["outputs"][0]["samples"][0], "0x1.5555555555555p-2");
    assert_eq!(result["outputs"][1]["samples"][0], "0x1.5555555555556p-2");
    project.write(
        "fpverify.h",
        &run_in(project.folder(), "stochastic --print-header").stdout,
    );
    gcc(project.folder(), "-I. a.c");
}

#[test]
fn crashes_hangs_and_other_shapes_are_results() {
    let cases = [
        (
            "*(volatile int *)0 = 1",
            "crashed with a segmentation fault",
        ),
        ("abort()", "aborted"),
        ("return 4", "exited with status 4"),
        ("for (;;)", "ran out of time"),
        (
            "for (;;) printf(\"%9999c\\n\", 'x')",
            "printed too much; sample 1 printed `x`",
        ),
        (
            "printf(\"odd\\n\")",
            "printed another shape of line 1, where the reference has `1`; sample 1 printed `odd`",
        ),
    ];
    for (action, what) in cases {
        let project = project(&format!(
            "int main(int argc) {{\nif (argc / 3.0 > 0x1.5555555555555p-2) {action};\nprintf(\"1\\n\"); }}"
        ));
        let result = json(&project, "--rounding upward --tolerance 1");
        assert_eq!(
            result["differences"],
            value!([{"what": what, "samples": [1]}])
        );
        assert_eq!(
            (
                &result["failed_samples"],
                lines(&result["unstable_branches"])
            ),
            (&value!(1), vec![3])
        );
    }
    assert_eq!(run(&project("int main(void) { abort(); }"), "").code, 3);
}

#[test]
fn exceptional_results_are_traced_to_where_they_arise() {
    let project = project(
        "int main(int argc) { double near = 1 + 0x1p-40 * argc, third = argc / 3.0;
           double harmless = near - 1;
           double harmful = (near + third) - 4 / 3.0;
           double root = sqrt(0x1.5555555555555p-2 - third);
           for (int i = 0; i < 1000; i++) near += 1;
           double tiny = 1e-300 * harmless;
           double huge = 1 / tiny;
           printf(\"%g %g %g\\n\", harmful, root, huge + 1); }",
    );
    let result = json(&project, "--watch 100");
    let origins = result["origins"].as_array().unwrap().iter();
    let origins: Vec<_> = origins
        .map(|own| format!("{} {}", own["kind"], own["line"]))
        .collect();
    assert_eq!(
        origins,
        [
            r#""cancellation" 4"#,
            r#""subnormal" 7"#,
            r#""infinity" 8"#,
            r#""nan" 5"#
        ]
    );
    assert!(result["origins"][3]["sample"].is_number());
}

#[test]
fn a_sample_that_is_traced_rounds_as_it_did() {
    let project = project(
        "int main(int argc) { double sum = 0;
           for (int i = 0; i < 9; i++) sum += argc / 9.0 * argc / 7 * 7 / 3 * 3;
           printf(\"%.3f\\n\", 5 + sqrt(sum - 1)); }",
    );
    for seed in 0..12 {
        let result = json(&project, &format!("--seed {seed}"));
        let samples = result["outputs"][0]["samples"].as_array().unwrap();
        let first = samples.iter().position(|own| own != "5.000").unwrap() + 1;
        let origins = result["origins"].as_array().unwrap();
        let nan = origins.iter().find(|own| own["kind"] == "nan");
        assert_eq!(
            nan.map(|own| &own["sample"]),
            Some(&first.into()),
            "{result}"
        );
    }
}

#[test]
fn a_function_is_called_on_values() {
    let project = project(
        "struct both { float sum; int count; };
         static struct both scale(double *list, unsigned char n, long double by, const char *name) {
           for (int i = 0; i < n; i++) list[i] *= by;
           return (struct both){list[0] + list[1], name[0]}; }
         ",
    );
    let result = json(&project, "--function scale -- 1,-0.25 2 0x1p1 A");
    let printed = "scale = 1.50000000e+00 65\nlist_0 = 2.0000000000000000e+00\nlist_1 = -5.0000000000000000e-01\n";
    assert_eq!(result["reference"]["stdout"], printed, "{result}");
    for (options, message) in [
        ("", "no `main`"),
        ("--function scale -- 1", "takes 4 values"),
        (
            "--function scale -- 1 256 1 A",
            "`256` is no value for the parameter `n`",
        ),
        ("--rounding any", "the rounding modes are"),
    ] {
        let run = run(&project, options);
        assert!(
            run.code == 2 && run.stderr.contains(message),
            "{}",
            run.stderr
        );
    }
}
