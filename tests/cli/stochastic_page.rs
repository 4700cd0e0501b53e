//! The page of `fpverify stochastic`, in a browser.

use crate::browser::Page;
use crate::support::{Project, run_in};

const DRIFT: &str = r#"int printf(const char *, ...);
int main(void) {
  float sum = 0;
  for (int i = 0; i < 20000; i++)
    sum += 0.1f;
  printf("<b>exact</b> %.3f\n<i>sum</i> %.9g\n", 0.5, sum);
}"#;

#[test]
fn the_page_dims_doubtful_digits_and_marks_their_cause() {
    let project = Project::new(DRIFT);
    let arguments = "stochastic a.c --localize --tolerance 1e-6 --report a.html";
    assert_eq!(run_in(project.folder(), arguments).code, 1);
    let Some(mut page) = Page::open(&project.folder().join("a.html")) else {
        return;
    };
    assert!(page.text("h1").starts_with("FAIL"));
    assert!(page.text("#output").contains("<i>sum</i> 199"));
    let doubted =
        page.evaluate("[...document.querySelectorAll('.doubted')].map(e => e.textContent)");
    assert_eq!(doubted[0], "");
    assert!(doubted[1].as_str().unwrap().len() >= 4, "{doubted}");
    let faults = page.text("#faults");
    assert!(
        faults.contains("a.c:6") && !faults.contains("Unstable"),
        "{faults}"
    );
    assert!(page.text(".listing mark").contains("sum += 0.1f"));
    assert!(page.text("#operations").contains("20000"));
    assert_eq!(
        page.evaluate("document.querySelectorAll('.plot').length"),
        1
    );
}
