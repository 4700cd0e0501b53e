//! The page of `fpverify stochastic`.

use crate::browser::Page;
use crate::support::{Project, run_in};
use std::path::PathBuf;

const DRIFT: &str = r#"int main(void) {
  float sum = 0; double twice = 0;
  for (int i = 0; i < 20000; i++) {
    sum += 0.1f; twice = i * 2.0; }
  dprintf(2, "<b>done</b>");
  printf("<b>exact</b> %.3f\n<i>sum</i> %.9g\n", twice, sum);
}"#;

/// Samples a program, and gives the path of its page.
fn report(project: &Project, name: &str, source: &str, options: &str) -> PathBuf {
    let start =
        "#include \"prelude.h\"\nint printf(const char *, ...), dprintf(int, const char *, ...);";
    project.write(&format!("{name}.c"), &format!("{start} {source}"));
    let arguments = format!("stochastic {name}.c --report {name}.html {options}");
    let run = run_in(project.folder(), &arguments);
    assert_ne!(run.code, 2, "{}", run.stderr);
    project.folder().join(format!("{name}.html"))
}

#[test]
fn doubtful_digits_are_set_off_and_the_operation_that_rounds_is_marked() {
    let project = Project::new("");
    let options = "--localize --tolerance 1e-6 --output stdout";
    for mut page in Page::in_each_browser(&report(&project, "drift", DRIFT, options)) {
        assert!(page.text("h1").starts_with("FAIL"));
        assert_eq!(page.text("#program"), "drift.c");
        page.assert_shows("#output", &["<i>sum</i>", "199"]);
        assert_eq!(page.text("#output tr:first-child .figure .doubted"), "");
        assert!(page.text("#output .figure .doubted").len() >= 4);
        let faults = page.text("#faults");
        assert!(
            faults.contains("drift.c:5") && !faults.contains("Unstable"),
            "{faults}"
        );
        assert_eq!(page.text(".listing mark"), "sum += 0.1f");
        assert_eq!(page.text("#stderr pre"), "<b>done</b>");
        page.assert_shows("#operations", &["20000"]);
        assert_eq!(page.count(".plot"), 1);
        page.assert_legible();
    }
}

#[test]
fn every_sample_is_accounted_for_and_each_nan_is_traced() {
    let project = Project::new("");
    let root = "int main(int argc) { double zero = argc - 1, handled = zero / zero;
        double root = sqrt(0x1.5555555555555p-2 - argc / 3.0);
        CHECK; printf(\"%d %.3f\\n\", handled != handled, 90 + root); }";
    let printed = report(&project, "printed", root, "-DCHECK=");
    let crash = report(
        &project,
        "crash",
        root,
        "'-DCHECK=if (root != root) abort()'",
    );
    let sum = |scale: &str, format: &str| {
        format!(
            "int main(void) {{ long double s = 0;
            for (int i = 1; i < 1000; i++) s += {scale} / i; printf(\"{format}\\n\", s); }}"
        )
    };
    let wide = [
        report(&project, "long", &sum("1.0L", "%.20Lf"), ""),
        report(&project, "hex", &sum("1.0L", "%La"), ""),
        report(&project, "tiny", &sum("1e-4000L", "%.20Le"), ""),
    ];
    for mut page in Page::in_each_browser(&printed) {
        page.assert_shows("#worst", &["Line 1, number 2", "printed", "nan"]);
        page.assert_shows("#histograms", &["Not drawn", "nan"]);
        for file in [&printed, &crash] {
            page.visit(file);
            page.assert_shows("[data-n='2'] + aside", &["a NaN arises here"]);
            page.assert_shows("[data-n='3'] ~ aside", &["in sample", "a NaN arises here"]);
            page.assert_legible();
        }
        for file in &wide {
            page.visit(file);
            assert!(page.count("#histograms path.boxes") > 2, "{file:?}");
            let [least, greatest] =
                [4, 5].map(|at| page.text(&format!("#worst td:nth-child({at})")));
            assert_ne!(least, greatest);
        }
        page.assert_legible();
    }
}

#[test]
fn a_long_table_follows_the_findings_and_has_the_digits_under_their_numbers() {
    let project = Project::new("");
    let table = "int main(void) { float s = 0;
        for (int i = 0; i < 3500; i++) { s += 0.1f; if (i > 9) printf(\"%.9g\\n\", s);
          else for (int k = 0; k < 12; k++) printf(\"%14.6e%s\", k % 2 ? s / 3 : 0.5, k < 11 ? \"\" : \"\\n\"); }
        long double odd = 1; __asm__(\"fsin\" : \"+t\"(odd)); return odd > 2; }";
    for mut page in Page::in_each_browser(&report(&project, "table", table, "--samples 4")) {
        assert!(page.boxes("#worst")[0][1] < 500.0);
        page.assert_shows("#warnings", &["table.c:5"]);
        let skipped = "[...document.querySelectorAll('.skipped')].reduce((sum, it) => sum + parseInt(it.innerText), 0)";
        let skipped = page.evaluate(skipped).as_u64().unwrap();
        assert_eq!([skipped, page.count("#output .printed")], [500, 3000]);
        let row = "#output tr:nth-child(10) .figure";
        assert_eq!(
            page.text(&format!("{row}:nth-child(odd) small")),
            "all".repeat(6)
        );
        let [numbers, digits] = ["> span", "small"].map(|it| page.boxes(&format!("{row} {it}")));
        for (number, digits) in numbers.iter().zip(&digits) {
            assert!(
                number[0] <= digits[0] && digits[2] <= number[2] + 1.0 && digits[1] > number[1]
            );
        }
        page.print();
        let [lines, table] = [".lines", ".lines table"].map(|it| page.boxes(it)[0]);
        assert!(table[3] <= lines[3] + 1.0);
    }
}
