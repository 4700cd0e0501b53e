//! Checks forms against a real run, by finding the value that each symbol has in it.

use super::Affine;
use fpverify_cfa::range::Range;
use fpverify_cfa::{IdVec, Value};
use fpverify_domains::linear::lanes::LANES;
use fpverify_encoder::Term;

impl Affine {
    /// The first term whose form cannot give its value, with the symbols that earlier terms need.
    pub(crate) fn first_misfit(&self, values: &IdVec<Term, Value>) -> Option<Term> {
        let mut symbols = vec![0.0; self.symbols.len().next_multiple_of(LANES)];
        // How far this check's own arithmetic may have put each symbol off.
        let mut doubts = vec![0.0; self.symbols.len().next_multiple_of(LANES)];
        let inputs = self.symbols[..self.inputs].iter().copied();
        inputs.chain(values.ids()).find(|&term| {
            let Some(form) = self.forms[term] else {
                return false;
            };
            let Some((value, _)) = Range::constant(values[term]).finite_bounds() else {
                return true;
            };
            let (weights, own) = (
                self.store.weights(&form),
                self.symbols.iter().position(|&named| named == term),
            );
            let others = || {
                weights
                    .iter()
                    .enumerate()
                    .filter(|&(symbol, _)| Some(symbol) != own)
            };
            let rest = value
                - form.center
                - others()
                    .map(|(at, weight)| weight * symbols[at])
                    .sum::<f64>();
            let doubt = 1e-14 * (form.center.abs() + form.radius + form.error)
                + others()
                    .map(|(at, weight)| weight.abs() * doubts[at])
                    .sum::<f64>();
            let Some(own) = own else {
                return rest.abs() > form.error + doubt;
            };
            (symbols[own], doubts[own]) = (
                (rest / weights[own]).clamp(-1.0, 1.0),
                (doubt / weights[own]).min(2.0),
            );
            if self.store.has_polynomials && own == 0 {
                for degree in 2..=LANES {
                    symbols[degree - 1] = (degree as f64 * symbols[0].acos()).cos();
                    doubts[degree - 1] = (degree * degree) as f64 * doubts[0];
                }
            }
            rest.abs() > weights[own] + doubt
        })
    }
}
