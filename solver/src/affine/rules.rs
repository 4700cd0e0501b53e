//! The affine form of each term, from those of its operands. The rules for smooth operations are
//! shared; those for choices are here, as they feed the linear program.
//!
//! A form describes a float, or the signed reading of an integer, wherever all assumptions hold.
//! Only terms that are certainly finite have one.

use super::Affine;
use crate::tuning::affine::LIBRARY_WORK;
use fpverify_cfa::Op;
use fpverify_domains::linear::{self, DenseForm as Form, Row, Storage, above};
use fpverify_domains::propagation::{Guarded, Propagator, Rule};
use fpverify_domains::reals::Sign;
use fpverify_domains::view::{Exact, Signed, View, extreme};
use fpverify_encoder::Term;

type Real = linear::Real<Row>;

/// A form, and what else was learnt in making it.
#[derive(Clone, Copy)]
pub(super) struct Derived {
    pub form: Form,
    /// Bounds that may be tighter than those of the form.
    pub bounds: [f64; 2],
    /// With a sign of 1, the result is at least these two; with -1, at most.
    pub extremum: Option<(f64, [Form; 2])>,
}

impl From<Form> for Derived {
    fn from(form: Form) -> Self {
        Self {
            form,
            bounds: form.bounds(),
            extremum: None,
        }
    }
}

impl Affine {
    fn real(&self, ranges: &Propagator, term: Term) -> Option<Real> {
        let [low, high] = ranges.reals[term];
        self.forms[term]
            .filter(|_| low <= high)
            .map(|form| Real { form, low, high })
    }

    pub(super) fn derive(&mut self, ranges: &Propagator, term: Term) -> Option<Derived> {
        match &ranges.graph.rules[term] {
            Rule::Fixed | Rule::Variable => None,
            Rule::Sum(sum) => {
                let error = sum.extent(&ranges.reals)?.error;
                let unknown = Form::around(0.0, f64::INFINITY);
                let parts = sum
                    .parts()
                    .map(|(weight, term)| (weight, self.forms[term].unwrap_or(unknown)));
                Some(self.store.combine(parts).widened(error).into())
            }
            Rule::Guarded(guarded) => self.guarded(ranges, guarded),
            &Rule::Apply {
                op: Op::Select,
                operands,
                ..
            } => self.select(ranges, operands),
            &Rule::Apply { op, mode, operands } => {
                let sort = ranges.range(term).sort();
                let view = View::new(op, mode, ranges.range(operands[0]).sort(), sort)?;
                let operand = |at: usize| self.real(ranges, operands[at.min(op.arity() - 1)]);
                let [a, b, c] = [operand(0)?, operand(1)?, operand(2)?];
                match view.exact {
                    Exact::Extreme(sign) => return Some(self.extremum(sign.into(), a, b)),
                    Exact::Magnitude => {
                        let negated = a.negated(&mut self.store);
                        return Some(self.extremum(1.0, a, negated));
                    }
                    Exact::Function(_) => self.store.work += LIBRARY_WORK,
                    _ => {}
                }
                let (is_square, result) = (operands[0] == operands[1], (sort, f64::INFINITY));
                let real = Real::of_view(&mut self.store, view, [&a, &b, &c], is_square, result)?;
                Some(Derived {
                    form: real.form,
                    bounds: [real.low, real.high],
                    extremum: None,
                })
            }
        }
    }

    /// The greater of two reals, or with a sign of -1 the lesser. This is the zonotope relaxation of
    /// a rectifier (Singh et al., "Fast and effective robustness certification", 2018).
    fn extremum(&mut self, sign: f64, a: Real, b: Real) -> Derived {
        let (ahead, behind) = if sign > 0.0 { (a, b) } else { (b, a) };
        let Real {
            form: lead,
            mut low,
            mut high,
        } = ahead.plus(&mut self.store, Sign::Minus, &behind);
        if low < 0.0 && high > 0.0 && !self.envelopes.is_empty() {
            (low, high) = (
                low.max(self.least(1.0, lead)),
                high.min(-self.least(-1.0, lead)),
            );
        }
        if low >= 0.0 || high <= 0.0 {
            return if low >= 0.0 { a.form } else { b.form }.into();
        }
        // The result is b + sign * max(lead, 0), and that maximum lies just above a line.
        let slope = (high / (high - low)).clamp(0.0, 1.0);
        let gap = Form::interval(0.0, above((-slope * low).max((1.0 - slope) * high)));
        let form = self
            .store
            .combine([(1.0, b.form), (sign * slope, lead), (sign, gap)]);
        Derived {
            extremum: Some((sign, [a.form, b.form])),
            ..form.into()
        }
    }

    fn guarded(&mut self, ranges: &Propagator, guarded: &Guarded) -> Option<Derived> {
        let operands @ [condition, then, otherwise] =
            [guarded.condition(), guarded.arm(true), guarded.arm(false)];
        let signed = |term| match ranges.graph.rules[term] {
            Rule::Apply {
                op: Op::FNeg,
                operands,
                ..
            } => -Signed::from(operands[0]),
            _ => term.into(),
        };
        let (sides, arms) = (guarded.sides().map(signed), [then, otherwise].map(signed));
        let is_zero = |term: Term| ranges.reals[term] == [0.0; 2];
        if ranges.range(condition).as_truth().is_none()
            && let Some((a, b)) = self.real(ranges, then).zip(self.real(ranges, otherwise))
            && let Some(sign) = extreme(guarded.comparison, sides, arms, is_zero)
        {
            return Some(self.extremum(sign.into(), a, b));
        }
        self.select(ranges, operands)
    }

    fn select(
        &mut self,
        ranges: &Propagator,
        [condition, then, otherwise]: [Term; 3],
    ) -> Option<Derived> {
        if let Some(truth) = ranges.range(condition).as_truth() {
            return Some(self.forms[if truth { then } else { otherwise }]?.into());
        }
        let (a, b) = (self.real(ranges, then)?, self.real(ranges, otherwise)?);
        let apart = a.plus(&mut self.store, Sign::Minus, &b).size();
        let middle = self.store.combine([(0.5, a.form), (0.5, b.form)]);
        Some(middle.widened(above(0.5 * apart)).into())
    }
}
