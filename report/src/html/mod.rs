//! Self-contained pages. Each extends `templates/layout.html`, and askama escapes its text.

mod highlight;
mod inline;
mod listing;
mod plot;
mod scale;
mod verification;

pub use inline::{Code, Prose, code, prose};
pub use listing::Listing;
pub use plot::{Plot, Series};
pub use scale::Axis;
pub use verification::verification_page;

use askama::filters::Safe;
use serde::Serialize;
use std::borrow::Borrow;
use std::fmt;

/// The style that all pages share.
pub const STYLE: Safe<&str> = Safe(include_str!("../../assets/base.css"));
/// The script that all pages share.
pub const SCRIPT: Safe<&str> = Safe(include_str!("../../assets/base.js"));

/// What a colour says. It is displayed as its CSS class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    /// Safe, or accurate.
    Good,
    /// Unknown, or suspect.
    Warn,
    /// A failure.
    Bad,
    /// Something to look at.
    Accent,
    /// Background.
    Muted,
}

impl fmt::Display for Tone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An element that holds a value as JSON, for a script to read with `readData(id)`.
pub fn data(id: &'static str, value: &impl Serialize) -> Safe<String> {
    let json = serde_json::to_string(value).expect("a page's data is JSON");
    // Only `<` can end the element, and JSON has it only in strings.
    let json = json.replace('<', "\\u003c");
    Safe(format!(
        r#"<script type="application/json" id="{id}">{json}</script>"#
    ))
}

/// A number with its thousands set apart.
pub fn grouped(number: usize) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// A count with its noun, such as `1 check` or `12,000 checks`.
pub fn count(number: impl Borrow<usize>, noun: &str) -> String {
    match *number.borrow() {
        1 => format!("1 {noun}"),
        number => format!("{} {noun}s", grouped(number)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_cannot_end_its_element() {
        let element = data("d", &"</script><!--").0;
        assert_eq!(element.matches('<').count(), 2, "{element}");
    }

    #[test]
    fn counts_are_grouped() {
        let texts = [1, 999, 1000, 1_234_567].map(|number| count(number, "run"));
        assert_eq!(texts, ["1 run", "999 runs", "1,000 runs", "1,234,567 runs"]);
    }
}
