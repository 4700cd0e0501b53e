//! From the bytes of a file to its tokens, each with its place in the file that the user wrote.

mod clauses;
mod escape;
mod file;
mod lex;
mod pragma;
mod preprocess;
mod realign;

pub(crate) use clauses::expand_clauses;
pub(crate) use escape::unescape;
pub(crate) use lex::Provenance;
pub use lex::{Token, TokenKind, lex};
pub(crate) use pragma::{Packing, Unit};

use crate::commands::{Dialect, Recipe};
use crate::error::{Error, Fault};
use crate::headers::Shelf;
use file::{read, read_header};
use fpverify_cfa::{FileId, SourceFile, Sources};
use memchr::memmem;
use std::path::{Path, PathBuf};

/// A file, with what the preprocessor makes of it if it needs that.
pub(crate) struct Expanded {
    file: SourceFile,
    output: Option<Vec<u8>>,
}

impl Expanded {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The text that is parsed.
    pub fn text(&self) -> &[u8] {
        self.output.as_ref().unwrap_or(&self.file.text)
    }

    pub fn is_preprocessed(&self) -> bool {
        self.output.is_some()
    }

    /// The headers that it includes, but for the system's.
    pub fn headers(&self) -> impl Iterator<Item = PathBuf> {
        self.output
            .iter()
            .flat_map(|output| realign::users_headers(output))
    }

    /// Whether the file, or a header of the user's that it includes, has one of these words.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let Some(output) = &self.output else {
            return false;
        };
        let has_word = |text: &[u8]| {
            words
                .iter()
                .any(|word| memmem::find(text, word.as_bytes()).is_some())
        };
        let mut headers = realign::users_headers(output);
        has_word(&self.file.text)
            || headers.any(|path| read_header(path).is_ok_and(|header| has_word(&header.text)))
    }
}

fn is_final(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "i")
}

/// Reads a file, unless its text is `given`, and preprocesses it.
pub(crate) fn expand(
    path: &Path,
    given: Option<SourceFile>,
    recipe: &Recipe,
    shelf: &Shelf,
) -> Result<Expanded, Error> {
    // A pipe cannot be read again by the preprocessor.
    let mut is_stored = given.is_none() && path.is_file();
    let mut file = given.map_or_else(|| read(path.into()), Ok)?;
    // Any other text keeps its bytes, for a string literal means them.
    if fpverify_system::is_utf16(&file.text) {
        let text = fpverify_system::decode(&file.text).into_owned();
        (file, is_stored) = (SourceFile::new(file.path, text.into()), false);
    }
    check_is_text(&file)?;
    let mut output = None;
    if !is_final(path) {
        let written = lex::lex(&file.text, FileId::default());
        if recipe.adds_text || preprocess::is_needed(&file.text, &written) {
            output = Some(preprocess::run(&file, &written, is_stored, recipe, shelf)?);
        }
    }
    Ok(Expanded { file, output })
}

/// Adds a file and what it includes to `sources`, and gives `consume` its tokens, and its dialect
/// as the pragmas leave it.
pub(crate) fn with_tokens<T>(
    Expanded { file, output }: &Expanded,
    clauses: &[clauses::ClauseText],
    dialect: Dialect,
    sources: &mut Sources,
    consume: impl FnOnce(Unit, Dialect) -> Result<T, Fault>,
) -> Result<T, Error> {
    let id = sources.push(file.clone());
    let written = lex::lex(&file.text, id);
    let tokens = match output {
        Some(output) => realign::realign(output, id, &written, sources)?,
        None => written,
    };
    let clauses = clauses
        .iter()
        .map(|clause| clause.tokens(sources))
        .collect::<Result<_, _>>()?;
    pragma::apply(tokens, dialect, is_final(&file.path))
        .and_then(|(unit, dialect)| consume(Unit { clauses, ..unit }, dialect))
        .map_err(|fault| fault.locate(sources))
}

/// The tokens of a text that needs no preprocessing and has no pragmas.
pub(crate) fn plain_unit(text: &[u8], file: FileId) -> Result<Unit<'_>, Fault> {
    let dialect = Dialect::of(Default::default());
    Ok(pragma::apply(lex::lex(text, file), dialect, true)?.0)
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
