//! Linear relations among terms, which ranges alone lose.
//!
//! Each term becomes a [linear form](fpverify_domains::linear) in the variables of its loop and in
//! the terms that are not linear, with its rounding errors bounded by ranges (Miné, "Relational
//! abstract domains for the detection of floating-point run-time errors", 2004). The forms of one
//! iteration are a [`Step`]. From it follow the bounds of a filter ([`Response`]) and those of a
//! value that creeps ([`Drift`]).

mod drift;
mod response;
mod rules;
mod step;
#[cfg(test)]
mod tests;

pub(super) use drift::Drift;
pub(super) use response::Response;
pub(super) use step::Step;

use super::case::Case;
use crate::tuning::linear::MAX_CONSTRAINTS;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Op, Sort};
use fpverify_domains::linear::SparseForm as Form;
use fpverify_domains::reals::between;
use fpverify_encoder::Term;
use rules::Forms;

/// A case as linear forms and inequalities.
pub(super) struct Linearization<'a> {
    case: &'a Case<'a>,
    forms: Forms<'a>,
    /// Each response that holds in the case, with the variables of its loop.
    responses: Vec<(&'a Response, &'a [Term])>,
}

impl<'a> Linearization<'a> {
    pub(super) fn new(case: &'a Case<'a>, responses: Vec<(&'a Response, &'a [Term])>) -> Self {
        Self {
            case,
            forms: Forms::new(case),
            responses,
        }
    }

    /// A range with every value that a term has in the case.
    pub(super) fn range(&mut self, term: Term) -> Range {
        let Some(form) = self.forms.of(term) else {
            return *self.case.range(term);
        };
        let constraints = self.constraints();
        let [low, high] =
            [form.times(-1.0), form].map(|form| self.upper(&form, constraints.iter()));
        between(self.case.terms.sort(term), -low, high)
    }

    /// Whether the case is seen to be empty.
    pub(super) fn is_contradictory(&mut self) -> bool {
        let constraints = self.constraints();
        constraints
            .iter()
            .enumerate()
            .any(|(position, constraint)| {
                let others = constraints[..position]
                    .iter()
                    .chain(&constraints[position + 1..]);
                self.upper(&constraint.times(-1.0), others) < 0.0
            })
    }

    fn upper<'f>(&self, form: &Form, constraints: impl Iterator<Item = &'f Form>) -> f64 {
        let bounded =
            |form, &(response, state): &(&Response, &[Term])| response.substitute(form, state);
        let by_responses = self.responses.iter().fold(form.clone(), bounded).upper();
        by_responses.min(form.upper_given(constraints))
    }

    /// The assumptions of the case as inequalities `form <= 0`. Those that the ranges of the
    /// symbols nearly imply anyway are left out.
    fn constraints(&mut self) -> Vec<Form> {
        let forms = self
            .case
            .constraints()
            .flat_map(|term| self.inequalities(term))
            .flatten();
        forms
            .filter(|form| form.upper() > 2.0 * form.error)
            .take(MAX_CONSTRAINTS)
            .collect()
    }

    /// The forms that are at most zero because of what is assumed of a term: the two ends of a
    /// number's range, or the outcome of a comparison.
    fn inequalities(&mut self, term: Term) -> [Option<Form>; 2] {
        let Some((op, [a, b, _])) = self.case.terms.operation(term) else {
            return [None, None];
        };
        if self.case.terms.sort(term) != Sort::BOOL {
            let Some(((low, high), form)) = self.forms.span(term).zip(self.forms.derived(term))
            else {
                return [None, None];
            };
            return [
                Some(form.clone().shifted(-high, -high)),
                Some(form.times(-1.0).shifted(low, low)),
            ];
        }
        let is_natural = |term| self.forms.span(term).is_some_and(|(low, _)| low >= 0.0);
        let is_signed = op == Op::SLt || op == Op::ULt && is_natural(a) && is_natural(b);
        let mut difference = |a, b| Some(self.forms.of(a)?.plus(-1.0, &self.forms.of(b)?));
        match (op, self.case.range(term).as_truth()) {
            (Op::FEq | Op::Eq, Some(true)) => [difference(a, b), difference(b, a)],
            (Op::FLt | Op::FLe, Some(true)) => [difference(a, b), None],
            (Op::FLt | Op::FLe, Some(false)) => [difference(b, a), None],
            (_, Some(true)) if is_signed => {
                [difference(a, b).map(|form| form.shifted(1.0, 1.0)), None]
            }
            (_, Some(false)) if is_signed => [difference(b, a), None],
            _ => [None, None],
        }
    }
}
