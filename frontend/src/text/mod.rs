//! From the bytes of a file to its tokens, each with its place in the file that the user wrote.

mod lex;
mod pragma;
mod preprocess;
mod realign;

pub use lex::{Token, TokenKind, lex};
pub(crate) use pragma::Packing;

use crate::commands::Flags;
use crate::error::{Error, Fault};
use fpverify_cfa::{DataModel, FileId, SourceFile, Sources};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

/// The most bytes of one file, before and after preprocessing.
pub(crate) const MAX_FILE_BYTES: usize = 256 << 20;

/// A translation unit, ready to parse.
pub(crate) struct Unit<'a> {
    /// Ends with a token of kind [`TokenKind::End`].
    pub tokens: Vec<Token<'a>>,
    pub packing: Packing,
}

/// Reads a file, or just enough of it to show that it is too large.
pub(crate) fn read(path: PathBuf) -> Result<SourceFile, Error> {
    let mut text = Vec::new();
    let read = File::open(&path).and_then(|file| {
        text.reserve(file.metadata()?.len().min(MAX_FILE_BYTES as u64) as usize + 1);
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut text)
    });
    match read {
        Ok(_) => Ok(SourceFile::new(path, text)),
        Err(error) => Err(Error::new(format!(
            "cannot read {}: {error}",
            path.display()
        ))),
    }
}

/// Adds a file and what it includes to `sources`, and gives its tokens to `consume`.
pub(crate) fn with_tokens<T>(
    file: SourceFile,
    is_stored: bool,
    flags: &Flags,
    model: DataModel,
    sources: &mut Sources,
    consume: impl FnOnce(Unit) -> Result<T, Fault>,
) -> Result<T, Error> {
    check_is_text(&file)?;
    let is_preprocessed = file
        .path
        .extension()
        .is_some_and(|extension| extension == "i");
    let text = file.text.clone();
    let id = sources.push(file);
    let written = lex::lex(&text, id);
    let output;
    let tokens = if is_preprocessed || !preprocess::is_needed(&text, &written, flags) {
        written
    } else {
        output = preprocess::run(&sources[id], &written, is_stored, flags, model)?;
        realign::realign(&output.text, id, &written, sources)
    };
    pragma::apply(tokens)
        .and_then(consume)
        .map_err(|fault| fault.locate(sources))
}

/// The tokens of a text that needs no preprocessing.
pub(crate) fn plain_unit(text: &[u8], file: FileId) -> Result<Unit<'_>, Fault> {
    pragma::apply(lex::lex(text, file))
}

fn check_is_text(file: &SourceFile) -> Result<(), Error> {
    let refuse = |why: &str| Err(Error::new(format!("{}: {why}", file.path.display())));
    let start = &file.text[..file.text.len().min(64)];
    if file.text.len() > MAX_FILE_BYTES {
        refuse(&format!(
            "the file is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        ))
    } else if start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") {
        refuse("the file is in UTF-16 or UTF-32; save it as UTF-8")
    } else if start.contains(&0) {
        refuse("the file is not C text: it holds NUL bytes")
    } else {
        Ok(())
    }
}
