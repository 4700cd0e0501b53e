//! What all the kinds of edit to one statement are made with.

use super::edit::{Class, Edit};
use super::names::Names;
use crate::case::Case;
use crate::source::{StatementId, Tokens, precedence};
use fpverify_cfa::Span;
use std::ops::Range;

/// Collects the edits of one statement.
pub(super) struct Editor<'a> {
    pub case: &'a Case<'a>,
    pub statement: StatementId,
    pub tokens: &'a Tokens<'a>,
    pub names: Names<'a>,
    /// The expression being edited.
    pub expression: Range<usize>,
    pub edits: Vec<Edit>,
}

impl<'a> Editor<'a> {
    pub fn new(case: &'a Case<'a>, statement: StatementId) -> Self {
        Self {
            case,
            statement,
            tokens: case.source.tokens(statement),
            names: Names::new(case, statement),
            expression: 0..0,
            edits: Vec::new(),
        }
    }

    pub fn push(&mut self, span: Span, text: String, class: Class, likelihood: f64) -> &mut Edit {
        self.edits.push_mut(Edit {
            statement: self.statement,
            changes: vec![(span, text)],
            class,
            likelihood,
            description: None,
            unknown: None,
        })
    }

    pub fn replace(
        &mut self,
        tokens: Range<usize>,
        text: impl Into<String>,
        class: Class,
        likelihood: f64,
    ) {
        if !tokens.is_empty() {
            self.push(self.tokens.span(tokens), text.into(), class, likelihood);
        }
    }

    /// Replaces tokens by an expression whose loosest operator is given, in parentheses if need be.
    pub fn substitute(
        &mut self,
        tokens: Range<usize>,
        text: String,
        operator: &str,
        class: Class,
        likelihood: f64,
    ) {
        let own = precedence(operator);
        let is_first = tokens.start == self.expression.start
            || matches!(self.tokens.before(tokens.start), "(" | "[");
        let is_free = (is_first
            || self
                .tokens
                .binary(tokens.start - 1)
                .is_some_and(|it| Some(it) < own))
            && self.tokens.binary(tokens.end) <= own;
        self.replace(
            tokens,
            if is_free { text } else { format!("({text})") },
            class,
            likelihood,
        );
    }

    pub fn is_in_subscript(&self, at: usize) -> bool {
        (self.expression.start..at)
            .any(|open| self.tokens.at(open) == "[" && self.tokens.after(open) > at)
    }
}
