//! The user's clauses as tokens, with the macros that stand at the end of a file.

use super::{Expanded, Token, is_final, lex, pragma, preprocess, realign};
use crate::commands::{Dialect, Recipe};
use crate::error::Error;
use crate::headers::Shelf;
use fpverify_cfa::{Clause, FileId, SourceFile, Sources};

/// What parts the file from its clauses, and those from each other, as they are preprocessed.
const SEPARATOR: &str = "__fpverify_clause";

/// A clause as a file of one line, and what the preprocessor makes of it if it needs that.
pub(crate) struct ClauseText {
    clause: Clause,
    file: SourceFile,
    output: Option<Vec<u8>>,
}

/// Preprocesses clauses as if they stood at the end of a unit.
pub(crate) fn expand_clauses(
    unit: &Expanded,
    clauses: &[Clause],
    recipe: &Recipe,
    shelf: &Shelf,
) -> Result<Vec<ClauseText>, Error> {
    let (mut all, mut joined) = (Vec::new(), unit.file.text.clone());
    let mut is_needed = unit.output.is_some();
    for clause in clauses {
        let line = clause.text.replace(['\r', '\n'], " ");
        let file = SourceFile::new(clause.kind.option().into(), line.clone().into());
        let tokens = lex(&file.text, FileId::default());
        if let Some(stray) = tokens.iter().find(|token| token.text.starts_with(b"#")) {
            return Err(Error::at(&file, stray.start, "this must be a C expression"));
        }
        is_needed |= preprocess::is_needed(&file.text, &tokens);
        joined.extend(format!("\n\n{SEPARATOR}\n{line}\n").bytes());
        all.push(ClauseText {
            clause: clause.clone(),
            file,
            output: None,
        });
    }
    if is_needed && !all.is_empty() && !is_final(unit.path()) {
        let joined = SourceFile::new(unit.file.path.clone(), joined);
        let failed = |error: Error| {
            Error::new(format!(
                "cannot expand the macros in {}: {}",
                clauses[0].kind.option(),
                error.message
            ))
        };
        let output = preprocess::run(
            &joined,
            &lex(&unit.file.text, FileId::default()),
            false,
            recipe,
            shelf,
        )
        .map_err(failed)?;
        let tokens = lex(&output, FileId::default());
        let mut pieces = tokens
            .split(|token| token.text == SEPARATOR.as_bytes())
            .skip(1);
        for clause in &mut all {
            let lost = || Error::at(&clause.file, 0, "this is no whole expression");
            let words = pieces
                .next()
                .ok_or_else(lost)?
                .iter()
                .filter(|token| !token.text.starts_with(b"#"));
            clause.output = Some(
                words
                    .map(|token| token.text)
                    .collect::<Vec<_>>()
                    .join(&b' '),
            );
        }
    }
    Ok(all)
}

impl ClauseText {
    /// Adds it to the sources, and gives its tokens.
    pub fn tokens(&self, sources: &mut Sources) -> Result<(&Clause, Vec<Token<'_>>), Error> {
        let id = sources.push(self.file.clone());
        let mut tokens = lex(&self.file.text, id);
        if let Some(output) = &self.output {
            tokens = realign::realign(output, id, &tokens, sources)?;
        }
        let (unit, _) = pragma::apply(tokens, Dialect::of(Default::default()), true)
            .map_err(|fault| fault.locate(sources))?;
        Ok((&self.clause, unit.tokens))
    }
}
