//! Places in source files.

use fpverify_cfa::{Program, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A place in a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The path, as it was given.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text to show.
    #[serde(skip)]
    pub excerpt: Excerpt,
}

/// The line of a [`Place`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    /// The line, without its end. The places on it share it.
    pub text: Arc<str>,
    /// The bytes of it to underline.
    pub marked: Range<usize>,
}

impl Place {
    /// A span's place, with its line to show.
    pub fn new(program: &Program, span: Span) -> Self {
        let (place, file) = (Self::bare(program, span), &program.sources[span.file]);
        let text = file.line(place.line);
        let offset = |byte: u32| file.line_before(place.line, byte).len();
        let (from, to) = (offset(span.start), offset(span.end));
        let indent = text.len() - text.trim_start().len();
        let marked = from.max(indent).min(to)..to;
        Self {
            excerpt: Excerpt { text, marked },
            ..place
        }
    }

    /// The code that is marked.
    pub(crate) fn code(&self) -> &str {
        self.excerpt
            .text
            .get(self.excerpt.marked.clone())
            .unwrap_or_default()
    }

    /// The same, in a form that no formatter changes.
    pub(crate) fn code_without_spaces(&self) -> String {
        self.code().split_whitespace().collect()
    }

    /// A span's line and column, without its text.
    pub fn bare(program: &Program, span: Span) -> Self {
        let file = &program.sources[span.file];
        let location = file.locate(span.focus);
        Self {
            file: file.path.display().to_string(),
            line: location.line,
            column: location.column,
            excerpt: Excerpt::default(),
        }
    }
}

impl Excerpt {
    /// A line with the character in one column marked.
    pub fn at_column(text: Arc<str>, column: u32) -> Self {
        let character = text.char_indices().nth(column.saturating_sub(1) as usize);
        let marked = character.map_or(text.len()..text.len(), |(at, c)| at..at + c.len_utf8());
        Self { text, marked }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
