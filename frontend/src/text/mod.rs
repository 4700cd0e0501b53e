//! From the bytes of a file to its tokens, each with its place in the file that the user wrote.

mod lex;
mod pragma;
mod preprocess;
mod realign;

pub(crate) use lex::Provenance;
pub use lex::{Token, TokenKind, lex};
pub(crate) use pragma::Packing;

use crate::commands::Flags;
use crate::error::{Error, Fault};
use fpverify_cfa::{FileId, SourceFile, Sources, Target};
use std::path::PathBuf;

/// A translation unit, ready to parse.
pub(crate) struct Unit<'a> {
    /// Ends with a token of kind [`TokenKind::End`].
    pub tokens: Vec<Token<'a>>,
    pub packing: Packing,
}

fn read(path: PathBuf) -> Result<SourceFile, Error> {
    match fpverify_system::read(&path) {
        Ok(text) => Ok(SourceFile::new(path, text)),
        Err(error) => Err(Error::new(format!(
            "cannot read {}: {error}",
            path.display()
        ))),
    }
}

/// A file that the preprocessor has included. One that cannot be read again only loses its places.
fn read_header(path: PathBuf) -> Result<SourceFile, Error> {
    let text = path.is_file().then(|| fpverify_system::read(&path).ok());
    let text = text.flatten().unwrap_or_default();
    if fpverify_system::is_utf16(&text) {
        return Err(Error::new(format!(
            "{}: this header is in UTF-16, which `cc` cannot include; save it as UTF-8",
            path.display()
        )));
    }
    Ok(SourceFile::new(path, text))
}

/// A file, with what the preprocessor makes of it if it needs that.
pub(crate) struct Expanded {
    file: SourceFile,
    output: Option<preprocess::Output>,
}

/// Reads a file, unless its text is `given`, and preprocesses it.
pub(crate) fn expand(
    path: PathBuf,
    given: Option<SourceFile>,
    flags: &Flags,
    target: Target,
) -> Result<Expanded, Error> {
    // A pipe cannot be read again by the preprocessor.
    let mut is_stored = given.is_none() && path.is_file();
    let mut file = given.map_or_else(|| read(path), Ok)?;
    // Any other text keeps its bytes, for a string literal means them.
    if fpverify_system::is_utf16(&file.text) {
        let text = fpverify_system::decode(&file.text).into_owned();
        (file, is_stored) = (SourceFile::new(file.path, text.into()), false);
    }
    check_is_text(&file)?;
    let mut output = None;
    if file
        .path
        .extension()
        .is_none_or(|extension| extension != "i")
    {
        let written = lex::lex(&file.text, FileId::default());
        if preprocess::is_needed(&file.text, &written, flags) {
            output = Some(preprocess::run(&file, &written, is_stored, flags, target)?);
        }
    }
    Ok(Expanded { file, output })
}

/// Adds a file and what it includes to `sources`, and gives its tokens to `consume`.
pub(crate) fn with_tokens<T>(
    Expanded { file, output }: Expanded,
    sources: &mut Sources,
    consume: impl FnOnce(Unit) -> Result<T, Fault>,
) -> Result<T, Error> {
    let text = file.text.clone();
    let id = sources.push(file);
    let written = lex::lex(&text, id);
    let tokens = match &output {
        Some(output) => realign::realign(&output.text, id, &written, sources)?,
        None => written,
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
    if file.text[..file.text.len().min(64)].contains(&0) {
        let path = file.path.display();
        return Err(Error::new(format!(
            "{path}: the file holds NUL bytes; if it is C, save it as UTF-8"
        )));
    }
    Ok(())
}
