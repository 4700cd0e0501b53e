//! Products of forms in a single input, to a high order.
//!
//! If the first symbol is the only input, the next seven stand for its Chebyshev polynomials, which
//! also range from -1 to 1. A form is then a Chebyshev model (Brisebarre and Joldes, "Chebyshev
//! interpolation polynomial-based tools for rigorous computing", 2010). Curvature cancels as slopes
//! do, and a converging iteration is seen to converge on boxes far wider than the root of its
//! tolerance.

use super::form::{Form, above};
use super::lanes::{Block, LANES};

fn size(weights: &[f64]) -> f64 {
    let inflation = 1.0 + weights.len() as f64 * f64::EPSILON;
    weights.iter().map(|weight| weight.abs()).sum::<f64>() * inflation
}

/// The polynomials in a row of weights. The other symbols are added to the error.
pub(super) fn part(row: &[Block], error: f64) -> Form<Block> {
    let (&weights, others) = row.split_first().unwrap_or((&[0.0; LANES], &[]));
    Form {
        weights,
        center: 0.0,
        radius: size(&weights),
        error: above(size(others.as_flattened()) + error),
    }
}

/// The product of two such parts.
pub(super) fn product([x, y]: [Form<Block>; 2]) -> Form<Block> {
    // The product of polynomials i and j is the mean of polynomials i + j and |i - j|.
    let mut by_degree = [0.0; 2 * LANES + 1];
    for i in 0..LANES {
        for j in 0..LANES {
            let half = 0.5 * (x.weights[i] * y.weights[j]);
            by_degree[i + j + 2] += half;
            by_degree[i.abs_diff(j)] += half;
        }
    }
    let rounding = x.radius * y.radius * (4 * LANES) as f64 * f64::EPSILON;
    let crossed = above(x.radius * y.error + y.radius * x.error + x.error * y.error);
    let weights: Block = std::array::from_fn(|at| by_degree[at + 1]);
    Form {
        weights,
        center: by_degree[0],
        radius: size(&weights),
        error: above(size(&by_degree[LANES + 1..]) + crossed + rounding),
    }
}
