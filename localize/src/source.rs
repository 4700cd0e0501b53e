//! Finds the statement that a place is in.

use crate::expression::Expression;
use fpverify_cfa::syntax::{Form, Statement, StatementId, StatementKind};
use fpverify_cfa::{FileId, Function, IdVec, Program, Span};
use fpverify_frontend::{TokenKind, lex};
use std::collections::BTreeMap;
use std::ops::Range;

/// The statements of the user's files, as the user wrote them.
pub(crate) struct Source<'p> {
    pub program: &'p Program,
    pub statements: &'p IdVec<StatementId, Statement>,
    /// By file and first byte, the end of each stretch of text that belongs to a statement.
    regions: BTreeMap<(FileId, u32), (u32, StatementId)>,
}

impl<'p> Source<'p> {
    pub fn new(program: &'p Program) -> Self {
        let statements = &program.syntax.statements;
        let regions = statements.entries().flat_map(|(id, statement)| {
            let spans = std::iter::once(statement.span).chain(statement.keyword);
            spans.map(move |span| ((span.file, span.start), (span.end, id)))
        });
        Self {
            program,
            statements,
            regions: regions.collect(),
        }
    }

    /// The statement that a place is in.
    pub fn at(&self, span: Span) -> Option<StatementId> {
        let mut before = self.regions.range((span.file, 0)..=(span.file, span.focus));
        let (_, &(end, id)) = before.next_back()?;
        (span.focus < end).then_some(id)
    }

    /// The statements that start within some bytes of a file.
    pub fn between(
        &self,
        file: FileId,
        bytes: Range<u32>,
    ) -> impl Iterator<Item = StatementId> + Clone {
        let regions = self
            .regions
            .range((file, bytes.start)..(file, bytes.end.max(bytes.start)));
        regions
            .filter(|(start, (_, id))| self.statements[*id].span.start == start.1)
            .map(|(_, &(_, id))| id)
    }

    /// The declaration of the local variable that an expression names, if it does.
    pub fn declaration_of(&self, name: Expression) -> Option<StatementId> {
        let place = Some(name.span()).filter(|_| name.form() == Form::Name)?;
        let declares = |&id: &StatementId| {
            self.statements[id].declaration.iter().any(|it| {
                let mut names = it
                    .names
                    .iter()
                    .map(|it| it.0)
                    .filter(|it| it.end <= place.start);
                place.start < it.scope_end
                    && names.any(|it| {
                        self.program.sources[it.file].bytes(it) == name.operator().as_bytes()
                    })
            })
        };
        let innermost = self
            .between(place.file, 0..place.start)
            .filter(declares)
            .last();
        innermost.filter(|&id| self.statements[id].kind == StatementKind::Declaration)
    }

    /// The user's function of this name.
    pub fn function(&self, name: &str) -> Option<&'p Function> {
        let mut named = self
            .program
            .functions_named(name)
            .map(|id| &self.program.functions[id]);
        named.find(|it| it.is_users())
    }

    /// Every expression of a statement, in the order of the text.
    pub fn expressions(&self, id: StatementId) -> Vec<Expression<'p>> {
        let roots = self.full_expressions(id);
        roots.flat_map(Expression::with_descendants).collect()
    }

    /// Those that are not part of another.
    pub fn full_expressions(&self, id: StatementId) -> impl Iterator<Item = Expression<'p>> {
        let roots = self.statements[id].expressions.iter();
        roots.map(|&root| Expression::new(self.program, root))
    }

    /// The identifiers and keywords of a statement, the names of macros included.
    pub fn words(&self, id: StatementId) -> impl Iterator<Item = &'p str> {
        let span = self.statements[id].span;
        let tokens = lex(self.program.sources[span.file].bytes(span), span.file).into_iter();
        let words = tokens.filter(|token| token.kind == TokenKind::Word);
        words.filter_map(|token| str::from_utf8(token.text).ok())
    }

    /// The text of a span on one line, with the middle left out if it is long.
    pub fn quote(&self, span: Span) -> String {
        const MAX_CHARACTERS: usize = 60;
        let text = String::from_utf8_lossy(self.program.sources[span.file].bytes(span));
        let line = on_one_line(&text);
        match line.split_once('(') {
            _ if line.chars().count() <= MAX_CHARACTERS => line,
            Some((callee, _)) if line.ends_with(')') && !callee.contains(' ') => {
                format!("{callee}(...)")
            }
            _ => line.chars().take(MAX_CHARACTERS - 3).collect::<String>() + "...",
        }
    }

    pub fn line(&self, span: Span) -> u32 {
        self.program.sources[span.file].locate(span.focus).line
    }
}

/// Code as a sentence can quote it.
pub(crate) fn on_one_line(code: &str) -> String {
    Vec::from_iter(code.split_whitespace()).join(" ")
}
