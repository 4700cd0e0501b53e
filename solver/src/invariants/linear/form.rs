//! Linear forms over bounded real numbers, which account for their own rounding.

use fpverify_domains::reals::middle_and_radius;
use fpverify_encoder::Term;
use smallvec::SmallVec;

/// No symbol is larger, so that a coefficient that underflows loses less than [`TINY`].
pub(super) const HUGE: f64 = 1e150;
/// More than all that underflow can lose in one operation on forms.
pub(super) const TINY: f64 = 1e-165;

/// The least and the greatest value of a real number.
pub(super) type Span = (f64, f64);

/// A multiple of the value of a term.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summand {
    pub(super) symbol: Term,
    pub(super) factor: f64,
    /// The bounds of the symbol.
    pub(super) span: Span,
}

/// A real number that is within `error` of `constant` plus the summands.
#[derive(Clone, Debug, Default)]
pub(super) struct Form {
    /// In the order of their symbols.
    pub(super) summands: SmallVec<[Summand; 4]>,
    pub(super) constant: f64,
    pub(super) error: f64,
}

pub(super) fn magnitude((low, high): Span) -> f64 {
    low.abs().max(high.abs())
}

/// A bound on the rounding error of a sum of `count` products whose magnitudes add up to `size`.
pub(super) fn slack(count: usize, size: f64) -> f64 {
    (count + 4) as f64 * f64::EPSILON * size + TINY
}

/// The greatest value of `factor` times a member of a span, rounded to nearest.
pub(super) fn greatest(factor: f64, (low, high): Span) -> f64 {
    factor * if factor < 0.0 { low } else { high }
}

impl Form {
    /// Some number in a span.
    pub(super) fn within(span: Span) -> Self {
        let (constant, error) = middle_and_radius(span);
        Self {
            summands: SmallVec::new(),
            constant,
            error,
        }
    }

    /// The value of a term, whose span is not [huge](HUGE).
    pub(super) fn symbol(symbol: Term, span: Span) -> Self {
        Self {
            summands: [Summand {
                symbol,
                factor: 1.0,
                span,
            }]
            .into_iter()
            .collect(),
            ..Self::default()
        }
    }

    /// The sum of the magnitudes of all that the form adds up.
    pub(super) fn size(&self) -> f64 {
        let summands = self
            .summands
            .iter()
            .map(|summand| summand.factor.abs() * magnitude(summand.span));
        summands.sum::<f64>() + self.constant.abs() + self.error
    }

    pub(super) fn factor(&self, symbol: Term) -> f64 {
        let found = self
            .summands
            .binary_search_by_key(&symbol, |summand| summand.symbol);
        found.map_or(0.0, |position| self.summands[position].factor)
    }

    /// `a * x + b * y`.
    pub(super) fn combine(a: f64, x: &Self, b: f64, y: &Self) -> Self {
        let scaled = |by: f64| {
            move |summand: &Summand| Summand {
                factor: by * summand.factor,
                ..*summand
            }
        };
        let mut summands: SmallVec<[Summand; 4]> = x
            .summands
            .iter()
            .map(scaled(a))
            .chain(y.summands.iter().map(scaled(b)))
            .collect();
        summands.sort_by_key(|summand| summand.symbol);
        summands.dedup_by(|second, first| {
            let same = first.symbol == second.symbol;
            first.factor += if same { second.factor } else { 0.0 };
            same
        });
        summands.retain(|summand| summand.factor != 0.0);
        let rounding = slack(0, a.abs() * x.size() + b.abs() * y.size());
        let error = a.abs() * x.error + b.abs() * y.error + rounding;
        Self {
            summands,
            constant: a * x.constant + b * y.constant,
            error,
        }
    }

    pub(super) fn times(&self, factor: f64) -> Self {
        Self::combine(factor, self, 0.0, &Self::default())
    }

    pub(super) fn plus(&self, constant: f64) -> Self {
        Self::combine(1.0, self, 1.0, &Self::within((constant, constant)))
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        Self::combine(1.0, self, -1.0, other)
    }

    /// This form with more error, itself computed with a few roundings.
    pub(super) fn blurred(mut self, error: f64) -> Self {
        self.error += error + slack(4, self.error + error);
        self
    }

    /// An upper bound, which is never a NaN.
    pub(super) fn upper(&self) -> f64 {
        self.upper_with(|summand| summand.span)
    }

    /// An upper bound where the symbols are within other spans, no wider than their own.
    pub(super) fn upper_with(&self, span: impl Fn(&Summand) -> Span) -> f64 {
        let sum: f64 = self
            .summands
            .iter()
            .map(|summand| greatest(summand.factor, span(summand)))
            .sum();
        let bound = sum + self.constant + self.error + slack(self.summands.len(), self.size());
        if bound.is_finite() {
            bound
        } else {
            f64::INFINITY
        }
    }

    /// An upper bound where each of the constraints is at most zero. Subtracting any positive
    /// multiple of one can only raise the value, and may cancel a symbol.
    pub(super) fn upper_given<'a>(&self, constraints: impl Iterator<Item = &'a Self>) -> f64 {
        let mut best = (self.upper(), self.clone());
        for constraint in constraints {
            let multiples = constraint
                .summands
                .iter()
                .map(|summand| best.1.factor(summand.symbol) / summand.factor);
            let relaxed = multiples
                .filter(|&multiple| multiple > 0.0)
                .map(|multiple| Self::combine(1.0, &best.1, -multiple, constraint));
            let lowest = relaxed
                .map(|form| (form.upper(), form))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            best = lowest.filter(|lowest| lowest.0 < best.0).unwrap_or(best);
        }
        best.0
    }
}
