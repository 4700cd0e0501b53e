//! The way into a loop, or one iteration of it, as a linear map for each path.

use super::rules::Forms;
use crate::invariants::case::Case;
use fpverify_domains::linear::SparseForm as Form;
use fpverify_domains::linear::sparse::Span;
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

/// The new value of each variable as a linear form, for each path. The forms hold only within the
/// ranges that were assumed when the step was made, since those bound the rounding errors.
pub(in crate::invariants) struct Step {
    /// The symbol of each variable's value before the step. The way into a loop has none.
    pub(super) state: Vec<Term>,
    /// For each path and each variable, its new value if that is finite.
    pub(super) paths: Vec<Vec<Option<Row>>>,
}

impl Step {
    /// A step from variables with these symbols, as yet with no path.
    pub(in crate::invariants) fn new(state: &[Term]) -> Self {
        let (state, paths) = (state.to_vec(), Vec::new());
        Self { state, paths }
    }

    /// Adds the path on which the variables get the values of `targets`.
    pub(in crate::invariants) fn add_path(&mut self, case: &Case, targets: &[Term]) {
        let (mut forms, state) = (Forms::new(case), &self.state);
        let row = |(variable, &target): (usize, &Term)| {
            Some(Row {
                span: forms.span(target)?,
                form: forms.of(target)?,
                old: state.get(variable).and_then(|&old| forms.of(old)),
                is_unchanged: state.get(variable) == Some(&case.resolve(target)),
            })
        };
        self.paths
            .push(targets.iter().enumerate().map(row).collect());
    }

    /// What each path gives to a variable, if that is always finite.
    pub(super) fn rows(&self, variable: usize) -> Option<Vec<&Row>> {
        self.paths
            .iter()
            .map(|rows| rows[variable].as_ref())
            .collect()
    }
}
