//! Bounds on the state of a linear filter that runs for ever, from its impulse response.
//!
//! Let the main path of a loop take the state `x` to `A x + u`, where `u` is all the rest: inputs,
//! rounding errors, and what is not linear. Then `d x` after an iteration is `(d A) x + d u` before
//! it. So a bound in direction `d` follows from one in direction `d A`, that from one in `d A A`,
//! and so on until the direction is so short that the ranges of the variables bound it well. The
//! way into the loop, and paths that reset the filter, are bounded at every link of this chain.
//!
//! `A` is only a guess: where a path does something else, the difference is bounded by ranges.
//!
//! For a plain filter this is the sum of the sizes of its impulse response, the worst-case peak gain
//! (Monniaux, "Compositional analysis of floating-point linear numerical filters", 2005).

use super::step::{Row, Step};
use crate::tuning::linear::{MAX_ORDER, MAX_WORK, NEGLIGIBLE, PATIENCE, STILL};
use fpverify_cfa::range::Range;
use fpverify_domains::linear::SparseForm as Form;
use fpverify_domains::linear::sparse::{HUGE, Span, greatest, magnitude, slack};
use fpverify_encoder::Term;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Bounds on linear combinations of some variables of a loop. They hold of a state if it and all
/// states before it were within the ranges from which the step was made.
pub(in crate::invariants) struct Response {
    /// The positions of the variables.
    group: Vec<usize>,
    spans: Vec<Span>,
    /// The paths into the loop, which give the initial values.
    entries: Vec<Map>,
    /// The paths that change the variables.
    paths: Vec<Map>,
    /// The position of the path that `A` is taken from.
    main: usize,
    /// The bounds found so far, by the bits of the direction.
    known: RefCell<FxHashMap<Vec<u64>, Span>>,
}

/// What one path does to a group, as a matrix.
struct Map {
    /// The factors of each old value of the group in its new values; then of each other symbol.
    columns: Vec<(Vec<f64>, Span)>,
    /// The error of each new value, with room for the rounding in [`Map::bounds`].
    errors: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: Span, factor: f64, span: Span) -> Span {
    (
        sum.0 - greatest(-factor, span),
        sum.1 + greatest(factor, span),
    )
}

/// The sum of two spans, rounded outward.
fn outward(a: Span, b: Span) -> Span {
    ((a.0 + b.0).next_down(), (a.1 + b.1).next_up())
}

impl Map {
    fn new(rows: &[&Row], state: &[Term], spans: &[Span]) -> Self {
        let column = |symbol| rows.iter().map(|row| row.form.factor(symbol)).collect();
        let summands = rows.iter().flat_map(|row| &row.form.weights);
        let mut symbols: BTreeMap<_, _> = summands
            .map(|summand| (summand.symbol, summand.span))
            .collect();
        let old = state
            .iter()
            .zip(spans)
            .map(|(symbol, &span)| (column(*symbol), symbols.remove(symbol).unwrap_or(span)));
        let mut columns: Vec<_> = old.collect();
        columns.extend(
            symbols
                .into_iter()
                .map(|(symbol, span)| (column(symbol), span)),
        );
        columns.push((rows.iter().map(|row| row.form.center).collect(), (1.0, 1.0)));
        let count = 2 * (rows.len() + columns.len());
        Self {
            errors: rows
                .iter()
                .map(|row| row.form.error + slack(count, row.form.size()))
                .collect(),
            columns,
        }
    }

    /// Bounds on `direction` times the new values, less `earlier` times the old ones.
    fn bounds(&self, direction: &[f64], earlier: &[f64]) -> Span {
        let (mut sum, mut size) = ((0.0, 0.0), 0.0);
        for (position, (column, span)) in self.columns.iter().enumerate() {
            let taken = earlier.get(position).copied().unwrap_or(0.0);
            sum = add(sum, dot(direction, column) - taken, *span);
            size += taken.abs() * magnitude(*span);
        }
        let error = direction
            .iter()
            .zip(&self.errors)
            .map(|(factor, error)| factor.abs() * error)
            .sum::<f64>();
        let error = error + slack(2 * self.columns.len() + direction.len(), size + error);
        let bounds = outward(sum, (-error, error));
        if bounds.0.is_finite() && bounds.1.is_finite() {
            bounds
        } else {
            (f64::NEG_INFINITY, f64::INFINITY)
        }
    }
}

impl Response {
    /// The responses of a loop, given a step made from the ranges in `state`. Variables that are
    /// left unchanged by the same paths are taken for one filter. If that gives several, all
    /// variables together are tried as one more.
    pub(in crate::invariants) fn all(entry: &Step, step: &Step, state: &[Range]) -> Vec<Self> {
        let mut filters = BTreeMap::<Vec<bool>, Vec<usize>>::new();
        for (variable, range) in state.iter().enumerate() {
            let is_bounded = range
                .finite_bounds()
                .is_some_and(|span| magnitude(span) <= HUGE);
            if is_bounded
                && range.sort().format().is_some()
                && entry.rows(variable).is_some()
                && let Some(rows) = step.rows(variable)
            {
                filters
                    .entry(rows.iter().map(|row| row.is_unchanged).collect())
                    .or_default()
                    .push(variable);
            }
        }
        let mut groups: Vec<_> = filters.into_values().collect();
        if groups.len() > 1 {
            groups.insert(0, groups.concat());
        }
        groups
            .into_iter()
            .filter(|group| group.len() <= MAX_ORDER)
            .filter_map(|group| Self::new(group, entry, step, state))
            .collect()
    }

    fn new(group: Vec<usize>, entry: &Step, step: &Step, state: &[Range]) -> Option<Self> {
        let spans: Vec<_> = group
            .iter()
            .map(|&variable| state[variable].finite_bounds())
            .collect::<Option<_>>()?;
        let symbols: Vec<_> = group.iter().map(|&variable| step.state[variable]).collect();
        let maps = |step: &Step, symbols: &[Term]| {
            let mut maps = Vec::new();
            for path in &step.paths {
                let rows: Vec<_> = group
                    .iter()
                    .map(|&variable| path[variable].as_ref())
                    .collect::<Option<_>>()?;
                if !rows.iter().all(|row| row.is_unchanged) {
                    maps.push(Map::new(&rows, symbols, &spans));
                }
            }
            Some(maps)
        };
        let (entries, paths) = (maps(entry, &[])?, maps(step, &symbols)?);
        let feedback = |map: &Map| {
            map.columns[..group.len()]
                .iter()
                .flat_map(|(column, _)| column)
                .filter(|&&factor| factor != 0.0)
                .count()
        };
        let main = (0..paths.len()).max_by_key(|&path| feedback(&paths[path]))?;
        Some(Self {
            group,
            spans,
            entries,
            paths,
            main,
            known: RefCell::default(),
        })
    }

    /// A form with its multiples of the group replaced by their bounds, if that lowers its upper
    /// bound. `state` has the symbol of each variable of the loop.
    pub(super) fn substitute(&self, form: Form, state: &[Term]) -> Form {
        let direction: Vec<_> = self
            .group
            .iter()
            .map(|&variable| form.factor(state[variable]))
            .collect();
        let Some(first) = direction.iter().find(|&&factor| factor != 0.0) else {
            return form;
        };
        // A direction and its opposite share one chain.
        let sign = first.signum();
        let direction: Vec<_> = direction.iter().map(|factor| sign * factor + 0.0).collect();
        let key = direction.iter().map(|factor| factor.to_bits()).collect();
        let span = *self
            .known
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| self.bounds(direction));
        let mut rest = form.clone();
        rest.weights.retain(|summand| {
            !self
                .group
                .iter()
                .any(|&variable| state[variable] == summand.symbol)
        });
        let replaced = rest.plus(sign, &Form::interval(span.0, span.1));
        if replaced.upper() < form.upper() {
            replaced
        } else {
            form
        }
    }

    /// Bounds on `direction` times the state. The last link of the chain is bounded by ranges, and
    /// each earlier one by the link after it.
    fn bounds(&self, direction: Vec<f64>) -> Span {
        let order = self.group.len();
        let chain = self.chain(direction);
        let mut links = chain.chunks(order).rev();
        let mut later = links.next().unwrap_or_default();
        let mut bounds = self.by_ranges(later);
        for direction in links {
            let entries = self.entries.iter().map(|map| map.bounds(direction, &[]));
            let paths = self.paths.iter().map(|map| {
                meet(
                    map.bounds(direction, &[]),
                    outward(map.bounds(direction, later), bounds),
                )
            });
            let join = |a: Span, b: Span| (a.0.min(b.0), a.1.max(b.1));
            let reached = entries
                .chain(paths)
                .fold((f64::INFINITY, f64::NEG_INFINITY), join);
            (bounds, later) = (meet(reached, self.by_ranges(direction)), direction);
        }
        bounds
    }

    /// The directions `d`, `d A`, `d A A` and so on, concatenated. The chain ends when they have
    /// become negligible. If they do not shrink, as in an unstable filter, only the first few are
    /// kept.
    fn chain(&self, mut chain: Vec<f64>) -> Vec<f64> {
        let order = self.group.len();
        let work: usize = self
            .entries
            .iter()
            .chain(&self.paths)
            .map(|map| map.columns.len() * order)
            .sum();
        let first = self.size(chain.iter().copied());
        // The longest direction of the last stretch of links, and of this one, which is twice as long.
        let (mut earlier, mut recent) = (first, 0f64);
        for links in 1..MAX_WORK / work {
            let start = chain.len() - order;
            for (column, _) in &self.paths[self.main].columns[..order] {
                chain.push(dot(&chain[start..start + order], column));
            }
            let (last, new) = chain[start..].split_at(order);
            let size = self.size(new.iter().copied());
            recent = recent.max(size);
            let is_still = self.size(last.iter().zip(new).map(|(a, b)| a - b)) < size * STILL;
            let is_stuck =
                is_still || links.is_power_of_two() && links >= PATIENCE && recent > 0.98 * earlier;
            if is_stuck || !(..=first / NEGLIGIBLE).contains(&size) {
                chain.truncate(2 * order * order);
                break;
            }
            if size <= first * NEGLIGIBLE {
                break;
            }
            if links.is_power_of_two() {
                (earlier, recent) = (recent, 0.0);
            }
        }
        chain
    }

    fn size(&self, direction: impl Iterator<Item = f64>) -> f64 {
        direction
            .zip(&self.spans)
            .map(|(factor, &span)| factor.abs() * magnitude(span))
            .sum()
    }

    fn by_ranges(&self, direction: &[f64]) -> Span {
        let sum = direction
            .iter()
            .zip(&self.spans)
            .fold((0.0, 0.0), |sum, (&factor, &span)| add(sum, factor, span));
        let error = slack(direction.len(), self.size(direction.iter().copied()));
        if error.is_finite() {
            outward(sum, (-error, error))
        } else {
            (f64::NEG_INFINITY, f64::INFINITY)
        }
    }
}

fn meet(a: Span, b: Span) -> Span {
    (a.0.max(b.0), a.1.min(b.1))
}
