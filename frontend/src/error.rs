//! Why a program was refused.

use fpverify_cfa::{Location, SourceFile, Sources, Span};
use std::fmt;
use std::path::PathBuf;

/// Bad input: a missing file, a syntax or type error, a flag that cannot be honoured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// What is wrong, in plain words.
    pub message: String,
    /// Where, if it is inside a file.
    pub place: Option<Box<Place>>,
}

/// A place in a file, with the text to show for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text of that line, without its end.
    pub source_line: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            place: None,
        }
    }

    pub(crate) fn at(file: &SourceFile, offset: u32, message: impl Into<String>) -> Self {
        let Location { line, column } = file.locate(offset);
        let source_line = file.line(line).to_string();
        let place = Place {
            path: file.path.clone(),
            line,
            column,
            source_line,
        };
        Self {
            message: message.into(),
            place: Some(Box::new(place)),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(
                f,
                "{}:{}:{}: ",
                place.path.display(),
                place.line,
                place.column
            )?;
        }
        f.write_str(&self.message)
    }
}

/// An error whose place is still a span.
#[derive(Debug)]
pub(crate) struct Fault(Box<(Span, String)>);

impl Fault {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new((span, message.into())))
    }

    pub fn locate(self, sources: &Sources) -> Error {
        let (span, message) = *self.0;
        Error::at(&sources[span.file], span.focus, message)
    }
}
