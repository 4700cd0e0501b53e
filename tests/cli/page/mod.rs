//! The pages, in a browser. This file has that of a verification.

mod bound;
mod document;
mod project;
mod search;
#[cfg(target_arch = "x86_64")]
mod stochastic;
mod values;

use crate::browser::Page;
use crate::schema::DRIFT;
use crate::support::{Project, main_with, run_in};
use std::path::PathBuf;

/// Verifies, checks the exit code, and gives the path of the report.
fn report(project: &Project, arguments: &str, code: i32) -> PathBuf {
    let options = "--report r.html --localize-time 600 --timeout 900";
    let run = run_in(project.folder(), &format!("{arguments} {options}"));
    assert_eq!(run.code, code, "{}{}", run.stdout, run.stderr);
    project.folder().join("r.html")
}

fn open(project: &Project, arguments: &str, code: i32) -> impl Iterator<Item = Page> + use<> {
    Page::in_each_browser(&report(project, arguments, code))
}

#[test]
fn a_fault_is_marked_explained_and_repaired() {
    let project = Project::new(DRIFT);
    for mut page in open(&project, "a.c", 1) {
        page.assert_shows(
            ".summary",
            &[
                "UNSAFE",
                "a.c:10",
                "an assertion fails",
                "rounding at line 5",
            ],
        );
        assert_eq!(page.text("mark.chosen"), "sum += 0.1f");
        page.assert_shows(
            ".fault[open]",
            &["removes the failure", "proved safe", "bits lost in sum"],
        );
        page.assert_shows(".diff .good", &["double sum = 0;"]);

        page.click(".fault:nth-child(2) > summary");
        page.hover(".fault[open] .to-trace");
        assert_eq!(page.text(".fault[open] .rank"), "2");
        let marked = page.evaluate("`line ${document.querySelector('.has-chosen').dataset.n}`");
        assert_eq!(marked, page.text(".fault[open] > summary > .dim"));
        assert_ne!(marked, "line 5");

        page.click(".fault > summary");
        page.click(".to-trace");
        page.assert_shows(".step.current", &["sum += 0.1f"]);

        page.click("[aria-controls=abstract]");
        page.assert_shows("#abstract", &["sum >=", "bits lost in sum"]);
        page.click("[aria-controls=flow]");
        let labels =
            "[...document.querySelectorAll('.edge.accent text')].map(it => it.textContent)";
        assert_eq!(
            page.evaluate(&format!("{labels}.filter(Boolean).sort().join()")),
            "false,true ×100,×100"
        );
        assert_eq!(
            page.evaluate("document.querySelector('.fails').textContent"),
            "assert(result < 10.0000015)"
        );
    }
}

#[test]
fn stepping_follows_calls_and_values() {
    let project = Project::new(DRIFT);
    for mut page in open(&project, "a.c", 1) {
        page.press("ArrowLeft");
        page.assert_shows(".step.current", &["assert", "fails"]);
        page.assert_shows("#variables", &["result", "10.000002", "10.000000149"]);
        page.assert_shows(".fold:not([open])", &["more steps in this loop"]);

        page.press("ArrowLeft");
        page.click("#back");
        assert_eq!(page.text("mark.chosen"), "return sum");
        page.assert_shows("#stack", &["main", "total"]);
        assert!(!page.text("#variables").contains("result"));
        page.press("ArrowRight");
        assert!(!page.text("#stack").contains("total"));

        page.press("Home");
        assert_eq!(page.text(".current .effect"), "calls total");
        assert!(!page.text("#stack").contains("total"));
        let mut sums = Vec::new();
        for _ in 0..12 {
            page.press("ArrowRight");
            sums.extend(
                page.text(".current .effect")
                    .strip_prefix("sum = ")
                    .map(String::from),
            );
        }
        assert_eq!(sums[..4], ["0", "0.1", "0.2", "0.3"]);
        page.assert_shows(".fold[open]", &["sum = 0.3"]);
    }
}

#[test]
fn hovering_shows_every_form_of_a_value() {
    let project = main_with(
        "float x = any_float(); assume(x == 0.1f);
        /* é😀 */\tfloat y = x + 1024;
        x = 2;
        assert(y - 1024 == 0.1f);",
    );
    for mut page in open(&project, "a.c", 1) {
        page.hover("[data-n='3'] i.n");
        assert_eq!(page.text("mark.hovered"), "x + 1024");
        let forms = [
            "1024.1",
            "1024.0999756",
            "0x1.000666p+10",
            "10001001",
            "00000000000001100110011",
        ];
        page.assert_shows("#tip", &forms);

        // A variable shows the value that it had there, not its last one.
        page.hover_over(3, "x +");
        assert_eq!(page.text("mark.hovered"), "x");
        page.assert_shows("#tip", &["0x1.99999ap-4"]);
        page.hover(".badge");
        assert_eq!(page.text("#tip"), "");
    }
}

#[test]
fn the_inputs_of_a_function_and_a_failing_operation_have_their_values() {
    let project = Project::new(
        "struct pair { float x, y; };\nvoid f(struct pair *p) {\n  p->x /= p->y + 0.0f;\n}",
    );
    for mut page in open(
        &project,
        "a.c --function f --range p=0..0 --property nan",
        1,
    ) {
        page.press("ArrowLeft");
        page.assert_shows("#variables", &["p->x", "p->y"]);
        page.hover("mark.bad");
        page.assert_shows("#tip", &["p->x /= p->y + 0.0f", "nan"]);
    }
}

#[test]
fn several_files_and_failures_stay_text() {
    const HOSTILE: &str = "/* </script><script>console.log(1)</script><img src=x><!-- */";
    let project = main_with("int check(int); int x = any_int();\nassert(x != 1);\ncheck(x);");
    let name = "<img src=y>&\".c";
    let body = format!("assert(x != 2 + 0 * sizeof \"</script>\x1b[2J\u{202e}\"); {HOSTILE}");
    project.write(
        name,
        &format!("#include \"prelude.h\"\r\nint check(int x) {{\r\n{body}\r\nreturn x; }}"),
    );
    for mut page in open(&project, &format!("a.c '{name}' --all"), 1) {
        page.click("a[href='#tab=checks']");
        page.click(".check:has(.s) .place");
        assert_eq!(page.text("#source [aria-selected=true]"), name);
        page.assert_shows("#source", &[HOSTILE, "\"</script>\u{fffd}[2J\u{fffd}\""]);
        assert_eq!(page.text("#checks .chip"), "unsafeunsafe");
        assert_eq!(page.text("#checks").matches("likeliest cause").count(), 1);
        assert_eq!(
            page.evaluate("[document.images.length, document.scripts.length].join()"),
            "0,3"
        );
    }
}

#[test]
fn a_proof_says_what_it_rests_on() {
    let project =
        Project::new("void f(float x) {\n  assert(x * x <= 1);\n  if (x > 2) assert(x == 7);\n}");
    for mut page in open(&project, "a.c --function f --range x=0..1 --engine sat", 0) {
        page.assert_shows(".summary", &["SAFE", "3 checks proved", "1 warning"]);
        page.assert_shows(
            "#details",
            &[
                "No assertion fails",
                "bit for bit",
                "x is from 0 to 1",
                "never reached",
            ],
        );
    }
}

#[test]
fn an_unknown_verdict_says_what_to_try() {
    let project = main_with("void mystery(void);\nmystery();\nassert(any_int());");
    for mut page in open(&project, "a.c", 3) {
        page.assert_shows(".summary", &["UNKNOWN", "mystery", "a.c:3"]);
        page.assert_shows("#details", &["proves nothing", "--stub"]);
        assert_eq!(page.text("mark.warn"), "mystery()");
    }
}

#[test]
fn a_long_run_of_a_large_program_makes_a_small_page() {
    let statement = |number| {
        format!(
            "    sum = sum * 0.999{number} + weights[{}] / (rate + {number}.5); /* stage {number} */\n",
            number % 4
        )
    };
    let body: String = (0..5_000).map(statement).collect();
    let project = main_with(&format!(
        "double weights[] = {{0.1, 0.2, 0.3, 0.4}}, rate = 0.7, sum = 0;
        for (int turn = 0; turn < 21; turn++) {{\n{body}}}\nassert(sum < 0);"
    ));
    let pages = open(&project, "a.c --property reach --localizer rounding", 1);
    let size = project.read("r.html").len();
    assert!(size < 2_500_000, "{size} bytes");
    for mut page in pages {
        page.click("[aria-controls=trace]");
        page.assert_shows("#position", &["/ 105,0"]);
        assert_eq!(page.text("mark.chosen"), "assert(sum < 0)");
    }
}

#[test]
fn tests_that_pass_are_not_called_a_proof() {
    let source = "int printf(const char *, ...), scanf(const char *, ...);
        int main(void) { int x; scanf(\"%d\", &x); assert(x != 77); printf(\"%d\\n\", x * 2); }";
    let project = Project::new(source);
    std::fs::create_dir(project.folder().join("tests")).unwrap();
    for input in [2, 3, 5] {
        project.write(&format!("tests/{input}.in"), &input.to_string());
        project.write(&format!("tests/{input}.out"), &format!("{}\n", 2 * input));
    }
    let passing = report(&project, "a.c --tests tests", 0);
    project.write("b.c", &project.read("a.c").replace("x * 2", "x + 2"));
    let options = "--report b.html --sarif b.sarif --localize-time 600 --timeout 900";
    let shown = run_in(project.folder(), &format!("b.c --tests tests {options}")).stdout;
    for text in [shown, project.read("b.sarif")] {
        assert!(text.contains("passes all the tests"), "{text}");
        assert!(!text.contains("proved"), "{text}");
    }
    for mut page in Page::in_each_browser(&passing) {
        page.assert_shows(".summary", &["3 of 3 tests passed", "nothing is proved"]);
        page.assert_shows("#details", &["The output is the expected one"]);
        let text = page.text("main, h1").to_lowercase();
        for claim in ["proved", "proof", "every run"] {
            assert!(!text.contains(claim), "{text}");
        }
        assert_eq!(page.count("#details .chip.good"), 0);
        page.assert_legible();
        page.visit(&project.folder().join("b.html"));
        page.assert_shows(".summary", &["Repair that passes all the tests"]);
        assert!(!page.text("body").to_lowercase().contains("proved"));
    }
}
