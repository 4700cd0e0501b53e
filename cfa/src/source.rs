//! Source files and places in them.

use crate::{IdVec, define_id};
use std::path::PathBuf;
use std::sync::OnceLock;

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
        }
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

    /// The line and column of a byte.
    pub fn locate(&self, offset: u32) -> Location {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset).max(1);
        let before = self
            .text
            .get(starts[line - 1] as usize..offset as usize)
            .unwrap_or_default();
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        Location {
            line: line as u32,
            column: column as u32,
        }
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
        }
    }
}
