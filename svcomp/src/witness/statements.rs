//! The places that a waypoint may name: the starts of statements and of full expressions.

use super::constraint::text;
use fpverify_cfa::syntax::{Statement, StatementKind};
use fpverify_cfa::{FileId, Program, Span};
use std::collections::BTreeMap;

pub(super) struct Statements<'a> {
    program: &'a Program,
    by_start: BTreeMap<(FileId, u32), &'a Statement>,
}

/// The variable that a statement such as `x = f();` assigns a call's value to.
pub(super) struct Receiver {
    pub name: String,
    /// The statement that always runs next, if the text plainly has one.
    pub next: Option<Span>,
}

impl<'a> Statements<'a> {
    pub fn of(program: &'a Program) -> Self {
        let all = program.syntax.statements.iter();
        let by_start = all.map(|it| ((it.span.file, it.span.start), it)).collect();
        Self { program, by_start }
    }

    fn around(&self, span: Span) -> Option<&'a Statement> {
        let mut earlier = self
            .by_start
            .range((span.file, 0)..=(span.file, span.start));
        let (_, &statement) = earlier.next_back()?;
        (span.start < statement.span.end).then_some(statement)
    }

    /// The byte at which the full expression around a span starts.
    pub fn full_expression_start(&self, span: Span) -> u32 {
        let Some(statement) = self.around(span) else {
            return span.start;
        };
        let all = statement.expressions.iter();
        let mut spans = all.map(|&id| self.program.syntax.expressions[id].span);
        let own = spans.find(|it| (it.start..it.end).contains(&span.start));
        own.unwrap_or(statement.span).start
    }

    /// The same for the statement. The parts of a loop's head are no statements.
    pub fn statement_start(&self, span: Span) -> u32 {
        match self.around(span) {
            Some(statement) if !is_in_loop_head(statement) => statement.span.start,
            _ => self.full_expression_start(span),
        }
    }

    pub fn receiver(&self, call: Span) -> Option<Receiver> {
        let own = self.around(call).filter(|it| it.span.end == call.end)?;
        let before = text(
            self.program,
            Span {
                end: call.start,
                ..own.span
            },
        );
        let assigned = before.strip_suffix('=')?.trim_end();
        let name = match &own.declaration {
            Some(declaration) => text(self.program, declaration.names.last()?.0),
            None => assigned.into(),
        };
        let is_name = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let mut later = self
            .by_start
            .range((call.file, call.end)..=(call.file, u32::MAX));
        let next = later.next().map(|it| *it.1).filter(|next| {
            let between = Span {
                start: call.end,
                end: next.span.start,
                ..call
            };
            !is_in_loop_head(own) && text(self.program, between) == ";"
        });
        (is_name && assigned.ends_with(&name)).then(|| Receiver {
            name,
            next: next.map(|it| it.span),
        })
    }
}

fn is_in_loop_head(statement: &Statement) -> bool {
    use StatementKind::{LoopCondition, LoopStart, LoopStep};
    matches!(statement.kind, LoopStart | LoopCondition | LoopStep)
}
