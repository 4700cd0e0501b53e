//! Tightens the ranges of a box by [affine arithmetic](fpverify_domains::linear).
//!
//! Each term gets a linear form in the inputs. A term that is used twice also gets a symbol for its
//! own error, so that this can cancel too (Goubault and Putot, "Static analysis of finite precision
//! computations", 2011). The forms bound each term and decide comparisons. Those that assumptions
//! constrain then go to a linear program, which may refute the box or narrow its inputs.

mod constraints;
mod rules;
mod simplex;
#[cfg(test)]
mod witness;

use crate::tuning::affine::{FEW, MAX_SYMBOLS, MAX_WEIGHTS, NEGLIGIBLE};
use constraints::Constraint;
use fpverify_cfa::range::Range;
use fpverify_cfa::{IdVec, Op, Sort};
use fpverify_domains::linear::{Dense, DenseForm as Form, Storage, lanes};
use fpverify_domains::propagation::{Conflict, Propagator, Rule};
use fpverify_domains::reals::between;
use fpverify_encoder::Term;
use rules::Derived;
use simplex::Simplex;

/// Tightens the ranges of a [`Propagator`] by affine forms. It keeps its memory between calls.
#[derive(Debug, Default)]
pub struct Affine {
    store: Dense,
    forms: IdVec<Term, Option<Form>>,
    /// The term whose value or error each symbol stands for; a constant for a polynomial.
    symbols: Vec<Term>,
    max_symbols: usize,
    /// How many of the first symbols are inputs.
    inputs: usize,
    /// From the comparisons that are decided, but not by the forms.
    demands: Vec<Constraint>,
    /// For the symbol of each maximum or minimum, that it is beyond either operand.
    envelopes: Vec<(usize, [Constraint; 2])>,
    /// The computed terms on which the assumptions bear.
    confined: Vec<Term>,
    /// The differences of the sides of undecided comparisons.
    undecided: Vec<Form>,
    simplex: Simplex,
    /// The sum of constraints that came closest to a contradiction.
    closest: Option<Form>,
    /// The values of the symbols that came closest to meeting them.
    point: Vec<f64>,
}

impl Affine {
    /// Narrows the ranges by one evaluation of the forms of `live`: terms in dependency order, with
    /// the operands that matter to them. The ranges should then be propagated.
    pub(crate) fn tighten(
        &mut self,
        ranges: &mut Propagator,
        live: &[Term],
    ) -> Result<(), Conflict> {
        self.store.clear();
        self.symbols.clear();
        self.demands.clear();
        self.envelopes.clear();
        self.undecided.clear();
        self.point.clear();
        self.confined.clear();
        self.closest = None;
        self.max_symbols = (MAX_WEIGHTS / 4 / live.len().max(1)).clamp(8, MAX_SYMBOLS);
        if self.forms.len() < ranges.graph.rules.len() {
            self.forms = vec![None; ranges.graph.rules.len()].into();
        }
        // Inputs have the first symbols, which keeps early forms short.
        let (inputs, others): (Vec<Term>, Vec<Term>) = live
            .iter()
            .partition(|&&term| matches!(ranges.graph.rules[term], Rule::Variable));
        ranges
            .graph
            .order
            .iter()
            .for_each(|&term| self.forms[term] = None);
        let outcome = self.evaluate(ranges, &inputs, &others);
        ranges.work +=
            std::mem::take(&mut self.store.work) / 12 + std::mem::take(&mut self.simplex.work) / 16;
        outcome
    }

    /// Whether an input has become so much narrower that the last forms are out of date.
    pub(crate) fn is_outdated(&self, ranges: &Propagator) -> bool {
        self.symbols[..self.inputs].iter().any(|&term| {
            let [low, high] = ranges.reals[term];
            self.forms[term].is_some_and(|form| high - low < 0.5 * form.radius)
        })
    }

    fn evaluate(
        &mut self,
        ranges: &mut Propagator,
        inputs: &[Term],
        others: &[Term],
    ) -> Result<(), Conflict> {
        inputs
            .iter()
            .try_for_each(|&term| self.visit(ranges, term))?;
        self.inputs = self.symbols.len();
        self.store.has_polynomials = self.inputs == 1;
        if self.store.has_polynomials {
            self.symbols.resize(lanes::LANES, Term::default());
        }
        others
            .iter()
            .try_for_each(|&term| self.visit(ranges, term))?;
        self.apply_constraints(ranges)
    }

    fn visit(&mut self, ranges: &mut Propagator, term: Term) -> Result<(), Conflict> {
        ranges.refresh(term)?;
        ranges.work += 1;
        let sort = ranges.range(term).sort();
        if sort == Sort::BOOL {
            return self.compare(ranges, term);
        }
        let [low, high] = ranges.reals[term];
        let derivable = (low != high || ranges.is_assumed(term)) && self.store.size() < MAX_WEIGHTS;
        let derived = if derivable {
            self.derive(ranges, term)
                .filter(|derived| derived.form.is_finite())
        } else {
            None
        };
        if let Some(Derived { form, bounds, .. }) = derived {
            let [least, most] = [
                form.bounds()[0].max(bounds[0]),
                form.bounds()[1].min(bounds[1]),
            ];
            if !(least <= low && high <= most) {
                ranges.conclude(term, &between(sort, least, most))?;
            }
        }
        let [low, high] = ranges.reals[term];
        let plain = Some(Form::interval(low, high)).filter(Form::is_finite);
        let (form, extremum) = match (derived, plain) {
            (Some(derived), Some(plain)) if derived.form.error < plain.error => {
                (derived.form, derived.extremum)
            }
            (_, Some(plain)) => {
                // Users are better off with the range, but the form must still come within it.
                if let Some(derived) =
                    derived.filter(|derived| derived.form.radius > 0.0 && ranges.is_assumed(term))
                {
                    for sign in [1.0, -1.0] {
                        self.demands
                            .push(self.store.combine([(sign, derived.form), (-sign, plain)]));
                    }
                }
                (plain, derived.and_then(|derived| derived.extremum))
            }
            (_, None) => return Ok(()),
        };
        let (step, users) = (&ranges.graph.rules[term], ranges.graph.users(term).len());
        let matters = match step {
            Rule::Variable => true,
            _ if extremum.is_some() => true,
            _ if self.inputs < FEW && users < 2 * FEW && !matches!(step, Rule::Sum(_)) => users > 1,
            _ => users > 1 && form.error > NEGLIGIBLE * form.radius,
        };
        let named = matters && form.error > 0.0 && self.symbols.len() < self.max_symbols;
        let form = if named {
            self.store.name_error(form, self.symbols.len())
        } else {
            form
        };
        if named {
            self.symbols.push(term);
            if let Some((sign, others)) = extremum {
                let rows = others.map(|other| self.store.combine([(sign, other), (-sign, form)]));
                self.envelopes.push((self.symbols.len() - 1, rows));
            }
        }
        if ranges.is_assumed(term) && derived.is_some() && extremum.is_none() {
            self.confined.push(term);
        }
        self.forms[term] = Some(form);
        Ok(())
    }

    /// Decides a comparison by the difference of its sides, or else notes what it demands.
    fn compare(&mut self, ranges: &mut Propagator, term: Term) -> Result<(), Conflict> {
        let Rule::Apply {
            op,
            operands: [a, b, _],
            ..
        } = ranges.graph.rules[term]
        else {
            return Ok(());
        };
        let as_signed = op != Op::ULt || ranges.reals[a][0] >= 0.0 && ranges.reals[b][0] >= 0.0;
        let Some((left, right)) = self.forms[a]
            .zip(self.forms[b])
            .filter(|_| op.is_comparison() && as_signed)
        else {
            return Ok(());
        };
        let difference = self.store.combine([(1.0, left), (-1.0, right)]);
        if !difference.is_finite() {
            return Ok(());
        }
        let [mut low, mut high] = difference.bounds();
        if matches!(ranges.range(a), Range::Int(_)) {
            (low, high) = (low.ceil(), high.floor());
        }
        let equality = matches!(op, Op::FEq | Op::Eq);
        let possible = match op {
            _ if equality => Range::truths(low < 0.0 || high > 0.0, low <= 0.0 && high >= 0.0),
            Op::FLe => Range::truths(high > 0.0, low <= 0.0),
            _ => Range::truths(high >= 0.0, low < 0.0),
        };
        ranges.conclude(term, &possible)?;
        match ranges.range(term).as_truth() {
            _ if possible.as_truth().is_some() || difference.radius == 0.0 => {}
            None => self.undecided.push(difference),
            Some(false) if equality => self.undecided.push(difference),
            Some(truth) => {
                self.demands.extend(truth.then_some(difference));
                if equality || !truth {
                    self.demands.push(self.store.combine([(-1.0, difference)]));
                }
            }
        }
        Ok(())
    }
}
