//! What all the kinds of edit to one statement are made with.

use super::edit::Edit;
use super::names::Names;
use crate::case::Case;
use crate::expression::Expression;
use crate::tuning::Prior;
use fpverify_cfa::Span;
use fpverify_cfa::syntax::{Precedence, StatementId};

/// Collects the edits of one statement.
pub(super) struct Editor<'a> {
    pub case: &'a Case<'a>,
    pub statement: StatementId,
    pub names: Names<'a>,
    pub edits: Vec<Edit>,
}

impl<'a> Editor<'a> {
    pub fn new(case: &'a Case<'a>, statement: StatementId) -> Self {
        Self {
            case,
            statement,
            names: Names::new(case, statement),
            edits: Vec::new(),
        }
    }

    pub fn replace(&mut self, span: Span, text: impl Into<String>, prior: Prior) -> &mut Edit {
        self.edits.push_mut(Edit {
            statement: self.statement,
            changes: vec![(span, text.into())],
            prior,
            description: None,
            unknown: None,
        })
    }

    /// Replaces an expression by one of the given precedence, in parentheses if need be.
    pub fn substitute(&mut self, old: Expression, text: String, own: Precedence, prior: Prior) {
        self.replace(old.span(), old.fit(text, own), prior);
    }
}
