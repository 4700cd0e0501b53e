//! Drives a page in a headless browser.

mod chromium;
mod driver;
mod firefox;

use crate::support::skip;
use chromium::Chromium;
use driver::Driver;
use firefox::Firefox;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::Value;
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const NEXT_FRAME: &str = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))";

/// An open page.
pub struct Page(Box<dyn Driver>);

fn find(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut files = std::env::split_paths(&path)
        .flat_map(|it| Vec::from_iter(names.iter().map(|name| it.join(name))));
    let found = files.find(|file| file.is_file());
    if found.is_none() {
        skip(&format!("no {} on PATH", names[0]));
    }
    found
}

impl Page {
    /// Opens a file in Chromium and then in Firefox, as far as they are installed.
    pub fn in_each_browser(file: &Path) -> impl Iterator<Item = Self> + use<> {
        let chromium = find(&chromium::NAMES).map(|it| Self::new(Chromium::start(&it), file));
        let file = file.to_owned();
        let firefox = move || Some(Self::new(Firefox::start(&find(&firefox::NAMES)?), &file));
        (chromium.into_iter()).chain(std::iter::once_with(firefox).flatten())
    }

    fn new(driver: impl Driver + 'static, file: &Path) -> Self {
        let mut page = Self(Box::new(driver));
        page.visit(file);
        page
    }

    /// Opens another file.
    pub fn visit(&mut self, file: &Path) {
        assert!(file.is_file(), "{} was not written", file.display());
        let escaped = percent_encode(file.as_os_str().as_encoded_bytes(), ESCAPED);
        self.0.load(&format!("file://{escaped}"));
    }

    /// Opens the present address anew, as a link to it would.
    pub fn reload(&mut self) {
        let address = self.evaluate("location.href");
        self.0.load(address.as_str().unwrap());
    }

    /// Goes back to the last place within the page.
    pub fn back(&mut self) {
        self.evaluate("new Promise(done => { window.addEventListener('hashchange', () => done()); history.back(); })");
    }

    /// The value of a JavaScript expression.
    pub fn evaluate(&mut self, script: &str) -> Value {
        self.0.evaluate(script)
    }

    /// The text of all the visible elements that match, joined.
    pub fn text(&mut self, selector: &str) -> String {
        let script = format!(
            "{}.map(node => node.innerText ?? node.textContent).join('')",
            visible(selector)
        );
        self.evaluate(&script).as_str().unwrap().into()
    }

    #[track_caller]
    pub fn assert_shows(&mut self, selector: &str, parts: &[&str]) {
        let text = self.text(selector);
        for part in parts {
            assert!(text.contains(part), "no {part:?} in {text:?}");
        }
    }

    /// Scrolls to the first visible element that matches, and moves the mouse to the middle of the
    /// box that a function makes of it.
    fn point_at(&mut self, selector: &str, to_box: &str, clicks: bool) {
        let point = self.evaluate(&format!(
            "(async node => {{
                node.scrollIntoView({{block: 'nearest'}});
                await {NEXT_FRAME};
                const box = ({to_box})(node);
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})({}[0])",
            visible(selector)
        ));
        self.0
            .point_at([0, 1].map(|at| point[at].as_f64().unwrap()), clicks);
    }

    /// Moves the mouse to the middle of the first visible element that matches.
    pub fn hover(&mut self, selector: &str) {
        self.point_at(selector, "node => node.getClientRects()[0]", false);
    }

    /// Clicks there.
    pub fn click(&mut self, selector: &str) {
        self.point_at(selector, "node => node.getClientRects()[0]", true);
        // A page hears of a new address only after the click.
        self.evaluate(NEXT_FRAME);
    }

    /// Moves the mouse to the first character of some text in a line of the source.
    pub fn hover_over(&mut self, line: u32, text: &str) {
        let to_box = format!(
            "line => (from => window.rangeOf(window.textBetween({{line, from, to: from + 1}})[0]))
                (line.textContent.indexOf({})).getBoundingClientRect()",
            Value::from(text)
        );
        self.point_at(&format!("#source [data-n='{line}']"), &to_box, false);
    }

    /// Puts a text into the page's filter.
    pub fn filter(&mut self, text: &str) {
        self.evaluate(&format!(
            "(it => {{ it.value = {}; it.dispatchEvent(new Event('input')); }})(document.getElementById('search'))",
            Value::from(text)
        ));
    }

    /// How many elements match.
    pub fn count(&mut self, selector: &str) -> u64 {
        let count = self.evaluate(&format!("{}.length", visible(selector)));
        count.as_u64().unwrap()
    }

    /// The left, top, right and bottom of each visible element that matches.
    pub fn boxes(&mut self, selector: &str) -> Vec<[f64; 4]> {
        let sides =
            "node.getBoundingClientRect()).map(it => [it.left, it.top, it.right, it.bottom]";
        let boxes = self.evaluate(&format!("{}.map(node => {sides})", visible(selector)));
        serde_json::from_value(boxes).unwrap()
    }

    /// Presses a key, such as `ArrowLeft`.
    pub fn press(&mut self, key: &str) {
        self.0.press(key);
    }

    /// Gives the page the styles and the event of printing.
    pub fn print(&mut self) {
        self.evaluate(
            "[...document.styleSheets].flatMap(sheet => [...sheet.cssRules]).filter(rule => rule.media)
                .forEach(({media}) => media.mediaText = media.mediaText
                    .replace(/print|screen/g, kind => kind === 'print' ? 'screen' : 'print'))",
        );
        self.evaluate("window.dispatchEvent(new Event('beforeprint'))");
    }

    /// Checks that the page can be read in both themes, on a wide screen and on a phone.
    #[track_caller]
    pub fn assert_legible(&mut self) {
        for (width, theme) in [(390, "dark"), (1440, "light")] {
            self.0.resize(width, 900);
            self.evaluate(&format!(
                "document.documentElement.style.colorScheme = '{theme}'"
            ));
            self.evaluate(NEXT_FRAME);
            let flaws = self.evaluate(include_str!("flaws.js").trim_end());
            assert_eq!(flaws, Value::Array(Vec::new()), "{theme}, {width} px");
        }
    }
}

fn visible(selector: &str) -> String {
    let selector = Value::from(selector);
    format!("[...document.querySelectorAll({selector})].filter(node => node.checkVisibility())")
}
