//! What follows from linear constraints on the symbols: contradictions, tighter inputs, and advice.

use super::Affine;
use crate::tuning::affine::{LINEAR_SHARE, MAX_TABLEAU, URGENCY};
use fpverify_domains::linear::lanes::{add_scaled, sum_over, vectorized};
use fpverify_domains::linear::{DenseForm as Form, Storage};
use fpverify_domains::propagation::Rule;
use fpverify_domains::reals::between;
use fpverify_domains::{Conflict, Propagator};
use fpverify_encoder::Term;

/// A real that is at most zero wherever all assumptions hold.
pub(super) type Constraint = Form;

impl Affine {
    pub(super) fn apply_constraints(&mut self, ranges: &mut Propagator) -> Result<(), Conflict> {
        for constraint in &self.demands {
            self.narrow_inputs(ranges, constraint)?;
        }
        self.demands
            .retain(|demand| demand.is_finite() && demand.radius > 0.0);
        let tightness = |at: &usize| {
            (self.demands[*at].center - self.demands[*at].error) / self.demands[*at].radius
        };
        let Some(tightest) =
            (0..self.demands.len()).max_by(|a, b| tightness(a).total_cmp(&tightness(b)))
        else {
            return Ok(());
        };
        let objective = self.demands.swap_remove(tightest);
        let mut rows: Vec<Constraint> = self
            .demands
            .iter()
            .chain(self.envelopes.iter().flat_map(|(_, rows)| rows))
            .copied()
            .collect();
        rows.retain(|row| {
            row.is_finite() && row.radius > 0.0 && row.center - row.error + row.radius > 0.0
        });
        rows.truncate(MAX_TABLEAU / self.symbols.len().max(1));

        let limit = |form: &Form| (form.error - form.center) / form.radius;
        self.simplex.start(
            self.symbols.len(),
            1.0 / objective.radius,
            self.store.row(&objective),
        );
        rows.iter().for_each(|row| {
            self.simplex
                .add_row(1.0 / row.radius, self.store.row(row), limit(row))
        });
        let own = self.simplex.solve(limit(&objective) + 1e-6);
        self.point = self.simplex.point();

        // Any sum of constraints with weights of at least zero is a constraint.
        let weighted = rows
            .iter()
            .zip(self.simplex.multipliers.iter().copied())
            .chain([(&objective, own)]);
        let parts = weighted
            .filter(|(_, weight)| *weight > 0.0)
            .map(|(row, weight)| (weight / row.radius, *row));
        let sum = self.store.combine(parts);
        self.closest = Some(sum).filter(Form::is_finite);
        self.narrow_inputs(ranges, &sum)
    }

    /// A lower bound on `sign` times a real. Where the form's own bound has a maximum fall below
    /// one of its operands, that operand can stand in for it.
    pub(super) fn least(&mut self, sign: f64, form: Form) -> f64 {
        let (mut weights, mut parts) = (self.store.row(&form).to_vec(), vec![(sign, form)]);
        weights
            .as_flattened_mut()
            .iter_mut()
            .for_each(|weight| *weight *= sign);
        let store = &self.store;
        vectorized(
            #[inline(always)]
            || {
                for (symbol, rows) in self.envelopes.iter().rev() {
                    let Some(&weight) = weights
                        .as_flattened()
                        .get(*symbol)
                        .filter(|&&weight| weight > 0.0)
                    else {
                        continue;
                    };
                    let (mut best, mut most) = (None, 0.0);
                    for row in rows {
                        let factor = weight / store.weights(row)[*symbol].abs();
                        let growth = sum_over(&weights, store.row(row), |own, added| {
                            (own + factor * added).abs() - own.abs()
                        });
                        let gain = factor * (row.center - row.error) - growth;
                        if gain > most {
                            (best, most) = (Some((factor, *row)), gain);
                        }
                    }
                    if let Some((factor, row)) = best {
                        add_scaled(&mut weights, factor, store.row(&row));
                        parts.push((factor, row));
                    }
                }
            },
        );
        self.store.work += (self.envelopes.len() * (4 + weights.len())) as u64;
        Some(self.store.combine(parts))
            .filter(Form::is_finite)
            .map_or(f64::NEG_INFINITY, |sum| sum.bounds()[0])
    }

    fn narrow_inputs(
        &self,
        ranges: &mut Propagator,
        constraint: &Constraint,
    ) -> Result<(), Conflict> {
        if !constraint.is_finite() {
            return Ok(());
        }
        let slack = -constraint.bounds()[0];
        if slack < 0.0 {
            return Err(Conflict);
        }
        for (symbol, (&weight, &term)) in self
            .store
            .weights(constraint)
            .iter()
            .zip(&self.symbols)
            .enumerate()
        {
            if slack < 1.9 * weight.abs()
                && matches!(ranges.graph.rules[term], Rule::Variable)
                && let Some(input) = self.forms[term]
            {
                // The symbol can leave its best end by only so much before the slack is used up.
                let reach = ((slack / weight.abs()).next_up() - 1.0).next_up();
                let offset = (reach * self.store.weights(&input)[symbol]).next_up();
                let (low, high) = if weight > 0.0 {
                    (f64::MIN, (input.center + offset).next_up())
                } else {
                    ((input.center - offset).next_down(), f64::MAX)
                };
                ranges.assume(term, &between(ranges.range(term).sort(), low, high))?;
            }
        }
        Ok(())
    }

    /// The value of an input that came closest to meeting the constraints in the last evaluation.
    pub(crate) fn promising(&self) -> impl Iterator<Item = (Term, f64)> {
        self.symbols
            .iter()
            .zip(&self.point)
            .filter_map(|(&term, position)| {
                self.forms[term].map(|form| (term, form.center + position * form.radius))
            })
    }

    /// For each input, how much it counts in the sums that have least room to meet their ranges.
    /// Among clauses, this favours the variables of the shortest.
    pub(crate) fn pressure(&self, ranges: &Propagator) -> Vec<(Term, f64)> {
        let mut pressure = vec![0.0; self.symbols.len()];
        for &term in &self.confined {
            let (Some(form), [low, high]) = (self.forms[term], ranges.reals[term]) else {
                continue;
            };
            let forbidden = 1.0 - (high - low) / (2.0 * form.radius);
            if forbidden > 0.0 {
                let urgency = (-URGENCY / forbidden).exp();
                for (pressure, weight) in pressure.iter_mut().zip(self.store.weights(&form)) {
                    *pressure += urgency * weight * weight;
                }
            }
        }
        self.of_inputs(ranges, pressure)
    }

    fn of_inputs(&self, ranges: &Propagator, scores: Vec<f64>) -> Vec<(Term, f64)> {
        let counts = |&(term, score): &(Term, f64)| {
            score > 0.0 && matches!(ranges.graph.rules[term], Rule::Variable)
        };
        self.symbols
            .iter()
            .copied()
            .zip(scores)
            .filter(counts)
            .collect()
    }

    /// For each input, how much of what the last evaluation left open is owed to its width.
    pub(crate) fn influence(&self, ranges: &Propagator) -> Vec<(Term, f64)> {
        let mut blame = vec![0.0; self.symbols.len()];
        let share_out = |blame: &mut [f64], form: &Form, amount: f64| {
            for (blame, weight) in blame.iter_mut().zip(self.store.weights(form)) {
                *blame += amount * weight.abs();
            }
        };
        let open = if self.closest.is_some() {
            self.closest.as_slice()
        } else {
            &self.undecided
        };
        open.iter()
            .filter(|form| form.radius > 0.0)
            .for_each(|form| share_out(&mut blame, form, 1.0 / form.radius));
        let is_input = |term: Term| matches!(ranges.graph.rules[term], Rule::Variable);
        for (blame, _) in blame
            .iter_mut()
            .zip(&self.symbols)
            .filter(|(_, term)| is_input(**term))
        {
            *blame *= LINEAR_SHARE;
        }
        for (symbol, &term) in self.symbols.iter().enumerate().rev() {
            let amount = blame[symbol];
            if amount > 0.0 {
                let causes = || {
                    ranges.graph.rules[term]
                        .operands()
                        .iter()
                        .filter_map(|&operand| self.forms[operand])
                };
                let total: f64 = causes().map(|form| form.radius).sum();
                if total > 0.0 {
                    causes()
                        .for_each(|form| share_out(&mut blame[..symbol], &form, amount / total));
                }
            }
        }
        self.of_inputs(ranges, blame)
    }
}
