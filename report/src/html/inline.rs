//! Text within a line of a page.

use super::highlight::Highlighter;
use super::listing::{Piece, pieces};
use askama::Template;
use askama::filters::HtmlSafe;

/// Text in which what is between backticks is code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in text.split('`') %}{% if loop.index0 % 2 == 1 %}<code>{{ part }}</code>\
              {% else %}{% for word in part.split_inclusive(' ') %}{% if self::has_negative_exponent(word) %}\
              <span class=\"whole\">{{ word.trim_end() }}</span>{% if word.ends_with(' ') %} {% endif %}\
              {% else %}{{ word }}{% endif %}{% endfor %}{% endif %}{% endfor %}"
)]
pub struct Prose {
    text: String,
}

impl HtmlSafe for Prose {}

/// Whether a word is a number that a browser would break at its minus sign.
fn has_negative_exponent(word: &str) -> bool {
    word.contains("e-")
        && word
            .trim_matches(|it: char| !it.is_alphanumeric())
            .parse::<f64>()
            .is_ok()
}

/// A message, with its code set as code.
pub fn prose(text: &(impl AsRef<str> + ?Sized)) -> Prose {
    Prose {
        text: text.as_ref().into(),
    }
}

/// A line of C.
#[derive(Template)]
#[template(
    ext = "html",
    source = "<code>{% for piece in pieces %}{{ piece }}{% endfor %}</code>"
)]
pub struct Code {
    pieces: Vec<Piece>,
}

impl HtmlSafe for Code {}

/// A line of C, highlighted.
pub fn code(text: &(impl AsRef<str> + ?Sized)) -> Code {
    let text = text.as_ref().trim_end();
    Code {
        pieces: pieces(text, &Highlighter::default().line(text), &[]),
    }
}
