//! The page of `fpverify bound`.

use crate::browser::Page;
use crate::support::{Project, run_in};

#[test]
fn the_bounds_and_their_shares_can_be_read() {
    let project = Project::new("double f(double x) { return /* <b> */ x < 1 ? x / 3 : 0.1 * x; }");
    let options = "--range x=0..2 --effort 0.1 --timeout 1e6 --report a.html";
    run_in(
        project.folder(),
        &format!("bound a.c --function f {options}"),
    );
    for mut page in Page::in_each_browser(&project.folder().join("a.html")) {
        page.assert_shows("#bounds", &["result", "e-17"]);
        page.assert_shows(".listing", &["% of the bound: x / 3", "/* <b> */"]);
        page.assert_legible();
        page.print();
        page.assert_shows("#notes", &["x is from 0 to 2"]);
    }
}
