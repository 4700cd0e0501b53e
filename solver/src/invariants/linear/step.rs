//! The way into a loop, or one iteration of it, as a linear map for each path.

use super::form::{Form, Span};
use super::rules::Forms;
use crate::invariants::cases::Inquiry;
use fpverify_encoder::Term;

/// The value that a path gives to a variable.
pub(super) struct Row {
    pub(super) form: Form,
    pub(super) span: Span,
    /// The value that the variable had on this path, if that is finite.
    pub(super) old: Option<Form>,
    /// Whether it is the value that the variable had.
    pub(super) is_unchanged: bool,
}

pub(in crate::invariants) struct Step {
    /// The symbol of each variable's value before the step. The way into a loop has none.
    pub(super) state: Vec<Term>,
    /// For each path and each variable, its new value if that is finite.
    pub(super) paths: Vec<Vec<Option<Row>>>,
}

impl Step {
    /// The step whose new values are the targets of a question about the loop at `position`.
    pub(in crate::invariants) async fn new(inquiry: Inquiry<'_>, position: usize) -> Self {
        let (targets, state) = (
            &inquiry.question.targets,
            inquiry.question.state(position).to_vec(),
        );
        let mut paths = Vec::new();
        for case in inquiry.paths(targets).await {
            inquiry.executor.pause().await;
            let mut forms = Forms::new(&case);
            let row = |(variable, &target): (usize, &Term)| {
                let is_unchanged = state.get(variable) == Some(&case.resolve(target));
                Some(Row {
                    span: forms.span(target)?,
                    form: forms.of(target)?,
                    old: state.get(variable).and_then(|&old| forms.of(old)),
                    is_unchanged,
                })
            };
            paths.push(targets.iter().enumerate().map(row).collect());
        }
        Self { state, paths }
    }

    /// What each path gives to a variable, if that is always finite.
    pub(super) fn rows(&self, variable: usize) -> Option<Vec<&Row>> {
        self.paths
            .iter()
            .map(|rows| rows[variable].as_ref())
            .collect()
    }
}
