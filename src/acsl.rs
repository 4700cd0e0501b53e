//! Names the ACSL annotations of a program, which are comments and so are not checked.

use fpverify_cfa::{Program, Span};
use fpverify_report::{Diagnostic, Place};

/// The words with which an annotation that states a property starts.
const KEYWORDS: [&str; 14] = [
    "assert",
    "check",
    "admit",
    "requires",
    "ensures",
    "assigns",
    "loop",
    "invariant",
    "behavior",
    "terminates",
    "decreases",
    "lemma",
    "global",
    "for",
];

/// A warning at the first annotation, if there is any.
pub(crate) fn warning(program: &Program) -> Option<Diagnostic> {
    let mut spans = program.sources.entries().flat_map(|(file, source)| {
        let text = &source.text;
        let signs = (2..text.len()).filter(|&at| text[at] == b'@');
        signs
            .filter(|&at| is_annotation(&text[at - 2..]))
            .map(move |at| {
                let start = at as u32 - 2;
                Span {
                    file,
                    start,
                    end: start + 3,
                    focus: start,
                }
            })
    });
    let first = spans.next()?;
    let message = match spans.count() {
        0 => "this ACSL annotation is not checked".into(),
        more => format!("this ACSL annotation is not checked, and nor are {more} more"),
    };
    let warning = Diagnostic::advice(message, "state it with `assert`");
    Some(warning.at(Some(Place::new(program, first))))
}

fn is_annotation(comment: &[u8]) -> bool {
    let Some(rest) = comment
        .strip_prefix(b"/*@")
        .or(comment.strip_prefix(b"//@"))
    else {
        return false;
    };
    let rest = rest
        .iter()
        .skip_while(|byte| byte.is_ascii_whitespace() || **byte == b'@');
    let word: Vec<u8> = rest
        .copied()
        .take_while(u8::is_ascii_alphanumeric)
        .collect();
    KEYWORDS.iter().any(|keyword| keyword.as_bytes() == word)
}
