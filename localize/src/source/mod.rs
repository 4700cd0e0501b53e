//! The statements of the user's files, as the user wrote them.

mod split;
mod tokens;

pub(crate) use tokens::{Tokens, precedence};

use fpverify_cfa::{FileId, IdVec, Program, Span, define_id};
use fpverify_frontend::{TokenKind, lex};
use std::collections::BTreeMap;
use std::ops::Range;

define_id!(
    /// A statement of a [`Source`].
    pub StatementId
);

/// What a statement is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Declaration,
    /// A declaration whose initializers are constants: it is `static`, or outside any function.
    Static,
    Expression,
    Return,
    /// The head of an `if` or a `switch`.
    Condition,
    LoopStart,
    LoopCondition,
    LoopStep,
}

/// A simple statement, or one part of the head of a compound one.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub span: Span,
    pub kind: Kind,
    pub tokens: Range<usize>,
    /// The tokens of each full expression in it.
    pub expressions: Vec<Range<usize>>,
    /// The tokens of the function that it is in, with its head.
    pub function: Range<usize>,
    /// The byte at which what it declares goes out of scope.
    pub scope_end: u32,
}

/// The statements of the files that define the user's functions.
pub struct Source<'p> {
    pub(crate) program: &'p Program,
    pub(crate) statements: IdVec<StatementId, Statement>,
    files: BTreeMap<FileId, Tokens<'p>>,
    /// By file and first byte, the end of each stretch of text that belongs to a statement.
    regions: BTreeMap<(FileId, u32), (u32, StatementId)>,
}

impl<'p> Source<'p> {
    pub(crate) fn new(program: &'p Program) -> Self {
        let mut source = Self {
            program,
            statements: IdVec::default(),
            files: BTreeMap::new(),
            regions: BTreeMap::new(),
        };
        let functions = program.functions.iter();
        for function in functions.filter(|it| it.body.is_some() && !it.is_model) {
            let file = function.span.file;
            if !source.files.contains_key(&file) {
                source.add(file);
            }
        }
        source
    }

    fn add(&mut self, file: FileId) {
        let text = &self.program.sources[file].text;
        let all = lex(text, file).into_iter();
        let (directives, list) = all.partition(|token| token.kind == TokenKind::Directive);
        let tokens = Tokens {
            text,
            list,
            directives,
        };
        for (statement, keyword) in split::statements(&tokens) {
            let Span { start, end, .. } = statement.span;
            let id = self.statements.push(statement);
            self.regions.insert((file, start), (end, id));
            if let Some(keyword) = keyword.map(|position| &tokens.list[position]) {
                self.regions
                    .insert((file, keyword.start), (keyword.end, id));
            }
        }
        self.files.insert(file, tokens);
    }

    /// The statement that a place is in.
    pub(crate) fn at(&self, span: Span) -> Option<StatementId> {
        let mut before = self.regions.range((span.file, 0)..=(span.file, span.focus));
        let (_, &(end, id)) = before.next_back()?;
        (span.focus < end).then_some(id)
    }

    /// The tokens of the file that a statement is in.
    pub(crate) fn tokens(&self, id: StatementId) -> &Tokens<'p> {
        &self.files[&self.statements[id].span.file]
    }

    /// The identifiers and keywords of a statement.
    pub(crate) fn words(&self, id: StatementId) -> impl Iterator<Item = &'p str> {
        let (tokens, positions) = (self.tokens(id), self.statements[id].tokens.clone());
        positions
            .filter(|&position| tokens.is_word(position))
            .map(|position| tokens.at(position))
    }

    /// The text of a span on one line, with the middle left out if it is long.
    pub(crate) fn quote(&self, span: Span) -> String {
        const MAX_CHARACTERS: usize = 60;
        let text = &self.program.sources[span.file].text;
        let bytes = text.get(span.start as usize..span.end as usize);
        let text = String::from_utf8_lossy(bytes.unwrap_or_default());
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match line.split_once('(') {
            _ if line.chars().count() <= MAX_CHARACTERS => line,
            Some((callee, _)) if line.ends_with(')') && !callee.contains(' ') => {
                format!("{callee}(...)")
            }
            _ => line.chars().take(MAX_CHARACTERS - 3).collect::<String>() + "...",
        }
    }

    pub(crate) fn line(&self, span: Span) -> u32 {
        self.program.sources[span.file].locate(span.focus).line
    }
}
