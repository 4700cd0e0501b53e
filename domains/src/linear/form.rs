//! A linear form, however its weights are stored.

use crate::reals::middle_and_radius;
use std::borrow::Borrow;

/// At least the real that up to eight operations on positive numbers rounded to `value`.
#[inline]
pub fn above(value: f64) -> f64 {
    value * (1.0 + 8.0 * f64::EPSILON) + 1e-300
}

/// A real within `error` of `center` plus a weighted sum of symbols.
#[derive(Clone, Copy, Debug, Default)]
pub struct Form<W> {
    /// The weight of each symbol.
    pub weights: W,
    /// The constant.
    pub center: f64,
    /// At least the size of the weighted sum.
    pub radius: f64,
    /// How far the real can be from the rest.
    pub error: f64,
}

/// The weights of one form. The default has none.
pub trait Weights: Clone + Default {
    /// More than all underflows in one combination of forms can lose.
    const TINY: f64;

    /// Bounds on the weighted sum, whose size is at most `radius`.
    #[inline]
    fn extent(&self, radius: f64) -> [f64; 2] {
        [-radius, radius]
    }
}

impl<W: Weights> Form<W> {
    /// Any real from `low` to `high`.
    #[inline]
    pub fn interval(low: f64, high: f64) -> Self {
        let (center, error) = middle_and_radius((low, high));
        Self::around(center, error)
    }

    /// Any real within `error` of `center`.
    #[inline]
    pub fn around(center: f64, error: f64) -> Self {
        Self {
            center,
            error,
            ..Self::default()
        }
    }

    /// The least and the greatest value. They mean something only if the form is finite.
    #[inline]
    pub fn bounds(&self) -> [f64; 2] {
        let [low, high] = self.weights.extent(self.radius);
        [
            (self.center + (low - self.error).next_down()).next_down(),
            (self.center + (high + self.error).next_up()).next_up(),
        ]
    }

    /// The sum of the sizes of all that the form adds up, rounded to nearest.
    #[inline]
    pub fn size(&self) -> f64 {
        self.center.abs() + self.radius + self.error
    }

    /// Whether nothing in it has overflowed, or is about to.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.size() < f64::MAX / 4.0
    }

    /// The form with more error.
    #[inline]
    #[must_use]
    pub fn widened(mut self, error: f64) -> Self {
        self.error = (self.error + error).next_up();
        self
    }

    /// The form plus any real from `low` to `high`.
    #[inline]
    #[must_use]
    pub fn shifted(mut self, low: f64, high: f64) -> Self {
        if low == -high {
            return self.widened(high);
        }
        let (middle, radius) = middle_and_radius((low, high));
        self.center += middle;
        let error = above(radius + self.center.abs() * 0.5 * f64::EPSILON);
        self.widened(error)
    }
}

/// Adds up the weights of forms.
pub trait Storage {
    /// Those of one form.
    type Weights: Weights;

    /// Adds a multiple of some weights to the sum that is being made.
    fn add(&mut self, factor: f64, weights: &Self::Weights);

    /// Ends that sum. Gives its weights, their radius rounded to nearest, and the most additions
    /// that a part of the radius went through.
    fn finish(&mut self) -> (Self::Weights, f64, usize);

    /// The product of two reals, each less the center of its form, if the storage has symbols for
    /// the products of its symbols.
    fn product_of_deviations(
        &mut self,
        _: [&Form<Self::Weights>; 2],
    ) -> Option<Form<Self::Weights>> {
        None
    }

    /// The part of a form that is in symbols with such products, as a real of its own.
    fn truncated(&mut self, _: &Form<Self::Weights>) -> Option<Form<Self::Weights>> {
        None
    }

    /// The exact weighted sum of some reals. Overflow gives a form that is not finite.
    #[inline]
    fn combine<F: Borrow<Form<Self::Weights>>>(
        &mut self,
        parts: impl IntoIterator<Item = (f64, F)>,
    ) -> Form<Self::Weights> {
        let (mut center, mut error, mut size, mut count) = (0.0, 0.0, 0.0, 0.0);
        for (factor, form) in parts {
            let form = form.borrow();
            center += factor * form.center;
            error += factor.abs() * form.error;
            size += factor.abs() * (form.center.abs() + form.radius);
            count += 1.0;
            self.add(factor, &form.weights);
        }
        let (weights, radius, depth) = self.finish();
        // A sum of n products is off by less than n half epsilons of the sum of their sizes.
        let inflation = 1.0 + (count + depth as f64 + 16.0) * f64::EPSILON;
        Form {
            weights,
            center,
            radius: radius * inflation,
            error: (error + size * (count * 0.5 * f64::EPSILON)) * inflation + Self::Weights::TINY,
        }
    }
}
