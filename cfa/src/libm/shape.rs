//! Where each function is defined, and where it is monotone.

use super::native::{FORMATS, call};
use crate::eval::convert;
use crate::{Format, LibmFunction, RoundingMode, Value};
use std::sync::OnceLock;

/// An argument that ends a piece on which the true function is monotone.
///
/// When rounding to nearest, the library's results on a piece lie between those at its two ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub argument: Value,
    /// The library's result there, rounding to nearest.
    pub result: Value,
}

/// The cuts of a function of one argument, ascending from one end of its domain to the other.
/// Periodic, gamma and Bessel functions have none.
pub(super) fn cuts(function: LibmFunction, rank: usize) -> &'static [Cut] {
    const COUNT: usize = LibmFunction::ALL.len();
    static CUTS: [[OnceLock<Vec<Cut>>; FORMATS.len()]; COUNT] =
        [const { [const { OnceLock::new() }; FORMATS.len()] }; COUNT];
    CUTS[function as usize][rank].get_or_init(|| {
        let (format, mode) = (FORMATS[rank], RoundingMode::NearestEven);
        let cut = |argument: f64| {
            let argument = convert(argument.into(), format, mode);
            Cut {
                argument,
                result: call(function, mode, &[argument]),
            }
        };
        cut_arguments(function, format)
            .into_iter()
            .map(cut)
            .collect()
    })
}

fn cut_arguments(function: LibmFunction, format: Format) -> Vec<f64> {
    use LibmFunction::*;
    const INFINITY: f64 = f64::INFINITY;
    let precision = f64::from(format.precision());
    // Further cuts mark where the result has reached its limit, which makes enclosures exact there.
    let saturating = |at: f64| vec![-INFINITY, -at.ceil(), -0.0, 0.0, at.ceil(), INFINITY];
    match function {
        Atan | Sinh | Cosh | Asinh | Cbrt | Erfc => vec![-INFINITY, -0.0, 0.0, INFINITY],
        Tanh => saturating(0.35 * precision + 1.0),
        Erf => saturating((0.7 * precision).sqrt() + 0.5),
        Exp | Expm1 => saturating(0.7 * f64::from(2 - format.min_subnormal_exponent())),
        Exp2 | Exp10 => saturating(f64::from(2 - format.min_subnormal_exponent())),
        Asin | Acos | Atanh => vec![-1.0, -0.0, 0.0, 1.0],
        Acosh => vec![1.0, INFINITY],
        Log | Log2 | Log10 => vec![-0.0, 0.0, 1.0, INFINITY],
        Log1p => vec![-1.0, -0.0, 0.0, INFINITY],
        Sin | Cos | Tan | Lgamma | Tgamma | Atan2 | Pow | Hypot | J0 | J1 | Y0 | Y1 => Vec::new(),
    }
}
