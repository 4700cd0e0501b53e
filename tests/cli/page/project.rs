//! The page of `fpverify check`.

use crate::browser::Page;
use crate::support::{Project, run_in};

#[test]
fn the_filter_is_exact_and_stays_in_the_address() {
    let project = Project::new(
        "float half(float x) { return x / 2; }
        short pack_the_measured_angular_velocity(float x) { return (short)x; }
        float sensor(void); float opaque(void) { return sensor() * 2; }",
    );
    let checks = ["half", "pack_the_measured_angular_velocity", "opaque"];
    let checks = checks.map(|name| format!("[[check]]\nfunction = \"{name}\"\n"));
    let text = format!("files = [\"a.c\"]\n{}", checks.concat());
    project.write("fpverify.toml", &text);
    assert_eq!(run_in(project.folder(), "check").code, 1);
    for mut page in Page::in_each_browser(&project.folder().join("fpverify-out/project.html")) {
        page.click(".check .chip");
        page.assert_shows(
            ".check[open]",
            &["(short)x", "does not fit", "fpverify.toml:4"],
        );
        page.assert_legible();
        for (word, expected) in [("known", ""), ("unknown", "opaque"), ("proved", "half")] {
            page.filter(word);
            page.reload();
            assert_eq!(page.text(".check > summary code"), expected);
        }
        page.print();
        page.assert_shows("#checks", &["1 of 3 match proved", "--function half"]);
    }
}
