//! The page of `fpverify search`.

use crate::browser::Page;
use crate::search::run;
use crate::support::Project;
use std::path::PathBuf;

const SHADES: &str = "[...document.querySelectorAll('#map path.accent')]
    .map(it => +(it.getAttribute('opacity') ?? 1))";

/// Searches one version of `f`, and gives the path of its page.
fn report(project: &Project, name: &str, options: &str) -> PathBuf {
    let options = format!("-D{name} {options} --timeout 1e6 --report {name}.html");
    let run = run(project, &options);
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    project.folder().join(format!("{name}.html"))
}

/// The opacity of each cell that has a finite error.
fn shades(page: &mut Page) -> Vec<f64> {
    serde_json::from_value(page.evaluate(SHADES)).unwrap()
}

#[test]
fn an_infinite_error_stands_out_and_accurate_code_is_faint() {
    let project = Project::new(
        "#ifdef LENGTH
        float f(float x, float y) { return sqrtf(x * x + /* <b> */ y * y); }
        #elif defined RATIO
        float f(float x) { float e = expf(x); return e / (e + 1); }
        #else
        int sink; float f(float x) { assert(x + 1 > x); return x / 3; }
        #endif",
    );
    let length = report(&project, "LENGTH", "--range x=1..1e30 --range y=1..1e30");
    let ratio = report(&project, "RATIO", "--range x=0..177.4");
    let failing = report(&project, "FAILING", "--range x=1..33554432");
    for mut page in Page::in_each_browser(&length) {
        // A square overflows from 1.8e19, which is 64% of the way along each side.
        let (finite, infinite) = (shades(&mut page), page.count("#map path.bad"));
        assert_eq!(finite.len() + infinite as usize, 48 * 48);
        assert!((29 * 29..=31 * 31).contains(&finite.len()), "{finite:?}");
        assert!(finite.iter().all(|&shade| shade < 0.3), "{finite:?}");
        page.assert_shows("#map", &["an infinity", "the worst point"]);
        page.assert_legible();

        // `expf` overflows from the middle on.
        page.visit(&ratio);
        let [left, _, right, _] = page.boxes("#map svg")[0];
        let bands = page.boxes("#map path.bad");
        assert!((127..=129).contains(&bands.len()), "{}", bands.len());
        assert!((bands[0][0] - left.midpoint(right)).abs() < 8.0);
        assert!(page.boxes("#map path.dots")[0][2] < bands[0][0] + 8.0);
        page.assert_legible();

        // Only the last of 25 binades fails.
        page.visit(&failing);
        assert!((10..=12).contains(&page.count("#map path.bad")));
    }
}

#[test]
fn the_axes_are_the_inputs_that_matter_and_show_their_values() {
    let project = Project::new(
        "#ifdef FOUR
        double f(double a, double b, double c, double d) {
          return (a + b) * (b * b - /* <b> */ d * d); }
        #else
        double f(double x) { return x / 3; }
        #endif",
    );
    let ranges = ["a", "b", "c", "d"].map(|name| format!("--range {name}=1..2"));
    let four = report(&project, "FOUR", &ranges.join(" "));
    let any = report(&project, "ANY", "");
    for mut page in Page::in_each_browser(&four) {
        assert_eq!(page.text("#map .title"), "db");
        page.assert_shows("h1", &["is off by"]);
        page.assert_shows("#shares", &["d * d"]);
        page.assert_shows(".listing", &["/* <b> */"]);
        let shades = shades(&mut page);
        let diagonal = (0..48).map(|bin| shades[49 * bin]).fold(1.0, f64::min);
        assert!(diagonal > shades[47] && diagonal > shades[47 * 48]);
        page.assert_legible();

        page.visit(&any);
        assert_eq!(page.text("#map .across"), "x");
        let labels = page.text("#map text[text-anchor=middle]");
        assert!(
            labels.contains("-1e100-1-1e-100") && labels.contains("1e-10011e100"),
            "{labels}"
        );
        page.assert_legible();
    }
}
