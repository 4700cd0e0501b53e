//! Forms that list their own few symbols, each with its bounds.

use super::form::{Form, Storage, Weights};
use fpverify_encoder::Term;
use smallvec::SmallVec;

/// No symbol is larger, so that a factor that underflows loses less than [`Weights::TINY`].
pub const HUGE: f64 = 1e150;

/// The least and the greatest value of a real number.
pub type Span = (f64, f64);

/// A multiple of a real number that belongs to a term, such as its value.
#[derive(Clone, Copy, Debug)]
pub struct Summand {
    /// The term.
    pub symbol: Term,
    /// The weight, which is not zero.
    pub factor: f64,
    /// The bounds of the symbol.
    pub span: Span,
}

/// The summands of a form, in the order of their symbols.
pub type Summands = SmallVec<[Summand; 4]>;

/// A form of a [`Sparse`] storage. It needs no other to stay valid.
pub type SparseForm = Form<Summands>;

/// The sum that is being made.
#[derive(Debug, Default)]
pub struct Sparse(Summands);

/// The largest size of a member.
#[inline]
pub fn magnitude((low, high): Span) -> f64 {
    low.abs().max(high.abs())
}

/// A bound on the rounding error of a sum of `count` products whose magnitudes add up to `size`.
#[inline]
pub fn slack(count: usize, size: f64) -> f64 {
    (count + 4) as f64 * f64::EPSILON * size + Summands::TINY
}

/// The greatest value of `factor` times a member of a span, rounded to nearest.
#[inline]
pub fn greatest(factor: f64, (low, high): Span) -> f64 {
    factor * if factor < 0.0 { low } else { high }
}

impl Weights for Summands {
    const TINY: f64 = 1e-165;

    fn extent(&self, radius: f64) -> [f64; 2] {
        let ends = |[low, high]: [f64; 2], it: &Summand| {
            [
                low - greatest(-it.factor, it.span),
                high + greatest(it.factor, it.span),
            ]
        };
        let slack = slack(self.len(), radius);
        self.iter().fold([-slack, slack], ends)
    }
}

impl Storage for Sparse {
    type Weights = Summands;

    fn add(&mut self, by: f64, weights: &Summands) {
        if weights.is_empty() {
            return;
        }
        let earlier = std::mem::take(&mut self.0);
        self.0.reserve_exact(earlier.len() + weights.len());
        let mut earlier = earlier.iter().peekable();
        for new in weights {
            let mut factor = by * new.factor;
            while let Some(old) = earlier.next_if(|old| old.symbol <= new.symbol) {
                match old.symbol == new.symbol {
                    true => factor += old.factor,
                    false => self.0.push(*old),
                }
            }
            if factor != 0.0 {
                self.0.push(Summand { factor, ..*new });
            }
        }
        self.0.extend(earlier.copied());
    }

    fn finish(&mut self) -> (Summands, f64, usize) {
        let sizes = self.0.iter().map(|it| it.factor.abs() * magnitude(it.span));
        let (radius, count) = (sizes.sum(), self.0.len());
        (std::mem::take(&mut self.0), radius, count)
    }
}

impl SparseForm {
    /// The value of a term.
    pub fn symbol(symbol: Term, span: Span) -> Self {
        debug_assert!(magnitude(span) <= HUGE);
        Self {
            weights: smallvec::smallvec![Summand {
                symbol,
                factor: 1.0,
                span
            }],
            radius: magnitude(span),
            ..Self::default()
        }
    }

    /// The weight of a symbol.
    pub fn factor(&self, symbol: Term) -> f64 {
        let found = self.weights.binary_search_by_key(&symbol, |it| it.symbol);
        found.map_or(0.0, |position| self.weights[position].factor)
    }

    /// This plus a multiple of another.
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        Sparse::default().combine([(1.0, self), (factor, other)])
    }

    /// A multiple of this.
    pub fn times(&self, factor: f64) -> Self {
        Sparse::default().combine([(factor, self)])
    }

    /// An upper bound, which is never a NaN.
    pub fn upper(&self) -> f64 {
        self.upper_with(|summand| summand.span)
    }

    /// An upper bound where the symbols are within other spans.
    pub fn upper_with(&self, span: impl Fn(&Summand) -> Span) -> f64 {
        let (mut sum, mut size) = (self.center + self.error, self.center.abs() + self.error);
        for (factor, span) in self.weights.iter().map(|it| (it.factor, span(it))) {
            sum += greatest(factor, span);
            size += factor.abs() * magnitude(span);
        }
        let bound = sum + slack(self.weights.len(), size);
        if bound.is_finite() {
            bound
        } else {
            f64::INFINITY
        }
    }

    /// An upper bound where each of the constraints is at most zero. Subtracting any positive
    /// multiple of one can only raise the value, and may cancel a symbol.
    pub fn upper_given<'a>(&self, constraints: impl Iterator<Item = &'a Self>) -> f64 {
        let mut best = (self.upper(), self.clone());
        for constraint in constraints {
            let lowest = (constraint.weights.iter())
                .map(|summand| best.1.factor(summand.symbol) / summand.factor)
                .filter(|&multiple| multiple > 0.0)
                .map(|multiple| best.1.plus(-multiple, constraint))
                .map(|form| (form.upper(), form))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            best = lowest.filter(|lowest| lowest.0 < best.0).unwrap_or(best);
        }
        best.0
    }
}
