//! Source files and places in them.

use crate::{IdVec, define_id};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

define_id!(
    /// A file in [`Sources`].
    pub FileId
);

/// A stretch of a source file, in bytes of [`SourceFile::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// Where the whole expression or statement starts.
    pub start: u32,
    /// Just past its end.
    pub end: u32,
    /// What a line and column name: the operator of a binary expression, else `start`.
    pub focus: u32,
}

impl Span {
    /// Whether all the bytes of `inner` are among these.
    pub fn contains(self, inner: Self) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// A line and a column, both from 1. A column counts characters, and a tab is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A file that contributed code.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path as the user or the preprocessor gave it.
    pub path: PathBuf,
    /// The bytes as stored.
    pub text: Vec<u8>,
    line_starts: OnceLock<Vec<u32>>,
    lines: OnceLock<Vec<OnceLock<Line>>>,
}

/// A line, decoded once: generated code has thousands of places on one.
#[derive(Clone, Debug)]
struct Line {
    text: Arc<str>,
    is_ascii: bool,
}

/// The files of a program.
pub type Sources = IdVec<FileId, SourceFile>;

impl SourceFile {
    /// A file with this content.
    pub fn new(path: PathBuf, text: Vec<u8>) -> Self {
        Self {
            path,
            text,
            line_starts: OnceLock::new(),
            lines: OnceLock::new(),
        }
    }

    /// The text of a span in this file.
    pub fn bytes(&self, span: Span) -> &[u8] {
        let bytes = self.text.get(span.start as usize..span.end as usize);
        bytes.unwrap_or_default()
    }

    /// The offset of each line. Lines end as gcc ends them, and a byte-order mark is in none.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let first = if self.text.starts_with("\u{feff}".as_bytes()) {
                3
            } else {
                0
            };
            let ends_line = |&at: &usize| match self.text[at] {
                b'\r' => self.text.get(at + 1) != Some(&b'\n'),
                byte => byte == b'\n',
            };
            let later = (0..self.text.len())
                .filter(ends_line)
                .map(|at| at as u32 + 1);
            std::iter::once(first).chain(later).collect()
        })
    }

    fn decoded(&self, number: u32) -> &Line {
        let starts = self.line_starts();
        let lines = self
            .lines
            .get_or_init(|| vec![OnceLock::new(); starts.len()]);
        let index = number as usize - 1;
        lines[index].get_or_init(|| {
            let rest = &self.text[starts[index] as usize..];
            let mut pieces = rest.split(|byte| matches!(byte, b'\r' | b'\n'));
            let bytes = pieces.next().unwrap_or_default();
            Line {
                text: String::from_utf8_lossy(bytes).into(),
                is_ascii: bytes.is_ascii(),
            }
        })
    }

    /// The text of a line, counted from 1, without its end. What is not UTF-8 becomes U+FFFD.
    pub fn line(&self, number: u32) -> Arc<str> {
        self.decoded(number).text.clone()
    }

    /// The part of a [line](Self::line) that precedes a byte of the file.
    pub fn line_before(&self, number: u32, offset: u32) -> &str {
        let Line { text, is_ascii } = self.decoded(number);
        let start = self.line_starts()[number as usize - 1] as usize;
        let bytes = self.text.get(start..offset as usize).unwrap_or_default();
        let length = match is_ascii {
            true => bytes.len(),
            false => String::from_utf8_lossy(&bytes[..bytes.len().min(text.len())]).len(),
        };
        &text[..text.floor_char_boundary(length)]
    }

    /// The line and column of a byte.
    pub fn locate(&self, offset: u32) -> Location {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset).max(1) as u32;
        let before = self.line_before(line, offset);
        let characters = match self.decoded(line).is_ascii {
            true => before.len(),
            false => before.chars().count(),
        };
        let column = characters as u32 + 1;
        Location { line, column }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_give_the_same_place() {
        for text in ["a\n/*é*/x", "a\r\n/*é*/x", "a\r/*é*/x", "\u{feff}a\n/*é*/x"] {
            let file = SourceFile::new("a.c".into(), text.into());
            let place = |needle| file.locate(text.find(needle).unwrap() as u32);
            assert_eq!(place('a'), Location { line: 1, column: 1 });
            assert_eq!(place('x'), Location { line: 2, column: 6 });
            assert_eq!([&*file.line(1), &*file.line(2)], ["a", "/*é*/x"]);
        }
        let latin = SourceFile::new("a.c".into(), b"/*\xe9*/x\n".into());
        assert_eq!(latin.locate(5), Location { line: 1, column: 6 });
        assert_eq!(latin.line_before(1, 5), "/*\u{fffd}*/");
    }
}
