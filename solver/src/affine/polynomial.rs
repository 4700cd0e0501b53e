//! Products of forms in a single input, to a high order.
//!
//! If the first symbol is the only input, the next seven stand for its Chebyshev polynomials, which
//! also range from -1 to 1. Curvature then cancels as slopes do, and a converging iteration is seen
//! to converge on boxes far wider than the root of its tolerance.

use super::form::{Form, Store, above};
use super::lanes::{Block, LANES};

impl Store {
    /// The weights of the polynomials, the sum of their sizes, and the reach of all the rest.
    fn polynomial_part(&self, form: &Form) -> (Block, f64, f64) {
        let size = |weights: &[f64]| {
            let inflation = 1.0 + weights.len() as f64 * f64::EPSILON;
            weights.iter().map(|weight| weight.abs()).sum::<f64>() * inflation
        };
        let (&first, others) = self.row(form).split_first().unwrap_or((&[0.0; LANES], &[]));
        (
            first,
            size(&first),
            above(size(others.as_flattened()) + form.error),
        )
    }

    /// The polynomial in a form, as a real of its own.
    pub(super) fn truncated(&mut self, form: Form) -> Form {
        let (weights, size, _) = self.polynomial_part(&form);
        self.add_block(weights, size, Form::around(form.center, 0.0))
    }

    /// The product of two reals, each less the center of its form.
    pub(super) fn product_of_deviations(&mut self, a: &Form, b: &Form) -> Form {
        let ((x, size_x, rest_x), (y, size_y, rest_y)) =
            (self.polynomial_part(a), self.polynomial_part(b));
        // The product of polynomials i and j is the mean of polynomials i + j and |i - j|.
        let mut by_degree = [0.0; 2 * LANES + 1];
        for i in 0..LANES {
            for j in 0..LANES {
                let half = 0.5 * (x[i] * y[j]);
                by_degree[i + j + 2] += half;
                by_degree[i.abs_diff(j)] += half;
            }
        }
        let size = |weights: &[f64]| above(weights.iter().map(|weight| weight.abs()).sum());
        let rounding = size_x * size_y * (4 * LANES) as f64 * f64::EPSILON;
        let crossed = above(size_x * rest_y + size_y * rest_x + rest_x * rest_y);
        let error = above(size(&by_degree[LANES + 1..]) + crossed + rounding);
        let kept: Block = std::array::from_fn(|at| by_degree[at + 1]);
        self.work += 40;
        self.add_block(kept, size(&kept), Form::around(by_degree[0], error))
    }
}
