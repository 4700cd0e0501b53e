//! Places in source files.

use serde::Serialize;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
