//! The linear form of each term, within one case.

use crate::invariants::case::Case;
use crate::tuning::invariants::LINEAR_TERM;
use crate::tuning::linear::MAX_SYMBOLS;
use fpverify_cfa::work::charge;
use fpverify_domains::linear::sparse::{HUGE, Span, magnitude};
use fpverify_domains::linear::{Real, Sparse, SparseForm as Form};
use fpverify_domains::view::{Exact, View};
use fpverify_encoder::Term;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The forms of the terms of a case, made on demand. Integers are read as signed. A term that is
/// far from linear is a symbol, and one that may be infinite or NaN has no form.
pub(super) struct Forms<'a> {
    case: &'a Case<'a>,
    known: FxHashMap<Term, Option<Form>>,
}

impl<'a> Forms<'a> {
    pub(super) fn new(case: &'a Case<'a>) -> Self {
        Self {
            case,
            known: FxHashMap::default(),
        }
    }

    pub(super) fn span(&self, term: Term) -> Option<Span> {
        self.case
            .range(term)
            .finite_bounds()
            .filter(|&span| magnitude(span) <= HUGE)
    }

    /// The form of a term, which is a constant if its range is.
    pub(super) fn of(&mut self, root: Term) -> Option<Form> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            charge(LINEAR_TERM);
            let form = match self.span(term) {
                Some((low, high)) if low < high => {
                    let is_missing = |operand: &Term| !self.known.contains_key(operand);
                    if let Some(operand) = self.operands(term).into_iter().find(is_missing) {
                        pending.push(operand);
                        continue;
                    }
                    self.by_rule(term).or(Some(Form::symbol(term, (low, high))))
                }
                span => span.map(|(low, high)| Form::interval(low, high)),
            };
            self.known.insert(term, form);
            pending.pop();
        }
        self.known[&root].clone()
    }

    /// The form that a term has from its operands, whatever its own range.
    pub(super) fn derived(&mut self, term: Term) -> Option<Form> {
        for operand in self.operands(term) {
            self.of(operand);
        }
        self.by_rule(term)
    }

    /// The terms that the rule for this one reads. There are none if it is better kept as a symbol.
    fn operands(&self, term: Term) -> SmallVec<[Term; 3]> {
        match View::of(self.case.terms, term).map(|(view, _)| view.exact) {
            None | Some(Exact::Root | Exact::Function(_) | Exact::Extreme(_)) => SmallVec::new(),
            Some(Exact::Choice) => {
                SmallVec::from_iter(Some(self.case.resolve(term)).filter(|&arm| arm != term))
            }
            Some(_) => self.case.terms.node(term).operands().into(),
        }
    }

    fn by_rule(&self, term: Term) -> Option<Form> {
        let real = |operand| {
            let (form, (low, high)) = (self.known.get(&operand)?.clone()?, self.span(operand)?);
            Some(Real { form, low, high })
        };
        let reals: SmallVec<[_; 3]> = self
            .operands(term)
            .into_iter()
            .map(real)
            .collect::<Option<_>>()?;
        let ((view, [a, b, _]), last) = (View::of(self.case.terms, term)?, reals.last()?);
        if view.exact == Exact::Choice {
            return Some(last.form.clone());
        }
        let operands = [0, 1, 2].map(|at| reals.get(at).unwrap_or(last));
        let result = (self.case.terms.sort(term), magnitude(self.span(term)?));
        let form = Real::of_view(&mut Sparse::default(), view, operands, a == b, result)?.form;
        (form.weights.len() <= MAX_SYMBOLS).then_some(form)
    }
}
