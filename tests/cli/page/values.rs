//! The values and the steps that a page shows.

use super::report;
use crate::browser::Page;
use crate::support::{Project, main_with};

const MEMORY: &str = "void *memset(void *, int, __SIZE_TYPE__);
struct state { float gain, history[2]; };
static void reset(struct state *s) {
  memset(s->history, 0, sizeof s->history);
}
int main(void) {
  struct state now = {1.5f, {7, 8}}, other = {2.5f, {3, 4}};
  reset(&now);
  other = now;
  unsigned large = 4000000000u;
  int k = 1;
  now.history[k] = 6.5f;
  float t = 1;
  { float t = 50; now.gain += t; }
  union { float f; unsigned u; } pun = {t};
  assert(now.history[k] + pun.u % 7 < t + (large - 1) % 2);
}";

#[test]
fn the_variables_and_the_hovered_values_are_those_of_the_run() {
    let project = Project::new(MEMORY);
    for mut page in Page::in_each_browser(&report(&project, "a.c --localizer rounding", 1)) {
        for (line, text, expression, value) in [
            (
                17,
                "<",
                "now.history[k] + pun.u % 7 < t + (large - 1) % 2",
                "false",
            ),
            (17, "[", "now.history[k]", "6.5"),
            (17, "- 1", "large - 1", "3999999999"),
            (17, "u % 7", "pun.u", "1065353216"),
            (17, "t +", "t", "0x1p+0"),
            (15, "t; }", "t", "50"),
            (5, "s->", "s", "&now"),
            (5, "s->", "s", "s->gain"),
        ] {
            page.hover_over(line, text);
            assert_eq!(page.text("mark.hovered"), expression);
            page.assert_shows("#tip dl", &[value]);
        }
        page.press("ArrowLeft");
        let rows = page
            .text("#variables td:nth-child(-n+2)")
            .replace(char::is_whitespace, "");
        for row in [
            "other.gain1.5other.history[0]0",
            "now.gain51.5",
            "t1",
            "pun.f1pun.u1065353216",
        ] {
            assert!(rows.contains(row), "no {row} in {rows}");
        }
        page.assert_shows("#rows", &["s->history[0] = 0", "other.gain = 1.5"]);
        page.assert_legible();
    }
}

#[test]
fn a_long_run_keeps_the_steps_that_matter_and_a_plot_leads_into_it() {
    let project = main_with(
        "float fuel = 250.0f, total = 0, noise = 0; int late = 0;
        for (int i = 1; i <= 3000; i++) {
          fuel -= 0.1f;
          noise += 0.3f;
          if (i > 1234) late = 1;
          if (i == 2601) total += sqrtf(fuel);
        }
        assert(total >= 0 || !late);",
    );
    let file = report(&project, "a.c --property reach --localizer rounding", 1);
    for mut page in Page::in_each_browser(&file) {
        page.assert_shows(".summary", &["a NaN is born"]);
        page.click(".to-trace");
        page.assert_shows(".step.current", &["total = ", "nan"]);
        page.assert_shows("#variables", &["2601"]);
        let first = "[...document.querySelectorAll('.step')].find(row => (window.fillRow(row), row.textContent.includes('late = 1late = 1')))";
        page.evaluate(&format!("{first}.click()"));
        page.assert_shows("#variables", &["1235"]);

        page.click("[aria-controls=abstract]");
        page.assert_shows("#abstract .plot", &["fuel", "iteration of line 4"]);
        page.assert_legible();
        page.click("#abstract [data-steps]");
        page.assert_shows(".step.current", &["fuel -= 0.1f"]);
        let counter = page.text("#variables [data-key=i]");
        let row = page.text("#variables tr:has([data-key=i])");
        let iteration: u32 = row.replace(&counter, "").trim().parse().unwrap();
        assert!((1300..1700).contains(&iteration), "{iteration}");
    }
}

#[test]
fn each_failure_can_be_selected_and_one_that_follows_from_another_says_so() {
    let project = main_with(
        "float x = any_float(); assume(x >= 1 && x <= 1e25f); int k = any_int();
        assert(k != 7);
        float square = x * x, ratio = square / square;
        assert(ratio == 1);",
    );
    for mut page in Page::in_each_browser(&report(&project, "a.c --all --localizer rounding", 1)) {
        let mut seen = Vec::new();
        for number in 1..=3 {
            page.click(&format!("#failures [data-select='{number}']"));
            page.click("[aria-controls=trace]");
            page.reload();
            let line = page.text(".step.current > .dim");
            page.assert_shows("h1", &[&format!("a.c:{line}")]);
            let follows = page
                .text(".summary")
                .contains("follows from the failure at a.c:4");
            seen.push((line, follows));
        }
        seen.sort();
        assert_eq!(
            seen,
            [("3".into(), false), ("4".into(), false), ("5".into(), true)]
        );
        page.click("[aria-controls=checks]");
        page.assert_legible();
    }
}
