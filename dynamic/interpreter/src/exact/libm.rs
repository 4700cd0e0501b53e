//! The functions of `math.h`, to any precision.

use super::real::{Real, Size};
use super::series::{Working, whole};
use fpverify_cfa::RoundingMode::{Downward, NearestEven};
use fpverify_cfa::{FloatOp, LibmFunction, Op, Value, eval};
use std::cmp::Ordering;

/// The bits beyond the precision that absorb the series' own rounding.
const GUARD_BITS: u64 = 64;

/// The function's value, with an error of about one unit in the last of `precision` bits.
pub(super) fn evaluate(function: LibmFunction, operands: &[Real], precision: u64) -> Real {
    let w = Working(precision + GUARD_BITS);
    let (x, y) = (&operands[0], &operands[operands.len() - 1]);
    let value = edge_case(function, operands).unwrap_or_else(|| match function {
        LibmFunction::Atan2 => atan2(w, x, y),
        LibmFunction::Pow => pow(w, x, y),
        LibmFunction::Hypot => w.sqrt(&w.add(&w.mul(x, x), &w.mul(y, y))),
        _ => unary(w, function, x),
    });
    value.shorten(precision)
}

/// The value where an operand is zero, infinite or NaN, if C fixes it as such or as a whole number.
fn edge_case(function: LibmFunction, operands: &[Real]) -> Option<Real> {
    if operands.iter().all(|x| x.exponent().is_some()) {
        return None;
    }
    // A `double` that agrees with the operand in sign, in parity and in its order against one.
    let likeness = |x: &Real| {
        let size = match x.with_sign(false).compare(&whole(1)) {
            _ if x.exponent().is_none() => 1.0,
            Some(Ordering::Less) => 0.5,
            Some(Ordering::Equal) => 1.0,
            _ if x.is_odd() => 3.0,
            _ if x.is_integer() => 2.0,
            _ => 1.5,
        };
        Value::from(size * x.stand_in())
    };
    let likenesses: Vec<_> = operands.iter().map(likeness).collect();
    let value = eval(Op::Float(FloatOp::Libm(function)), NearestEven, &likenesses).to_f64();
    let is_fixed = !value.is_finite() || value.fract() == 0.0 && function != LibmFunction::Hypot;
    is_fixed.then(|| Real::of_f64(value))
}

fn unary(w: Working, function: LibmFunction, x: &Real) -> Real {
    use LibmFunction as F;
    let (one, size) = (whole(1), x.with_sign(false));
    let odd = |value: Real| value.with_sign(x.negative);
    let (above, below) = (w.add(&one, x), w.sub(&one, x));
    match function {
        F::Sin => w.sine(x, 0),
        F::Cos => w.sine(x, 1),
        F::Tan => w.div(&w.sine(x, 0), &w.sine(x, 1)),
        F::Asin => w.atan(&w.div(x, &w.sqrt(&w.mul(&above, &below)))),
        F::Acos => w.atan(&w.sqrt(&w.div(&below, &above))).shifted(1),
        F::Atan => w.atan(x),
        F::Sinh | F::Cosh if x.exponent() > Some(46) => {
            Real::special(x.negative && function == F::Sinh, Size::Infinite)
        }
        F::Sinh => w.sub(&w.expm1(x), &w.expm1(&x.negated())).shifted(-1),
        F::Cosh => {
            let half = unary(w, F::Sinh, &x.shifted(-1));
            w.add(&one, &w.mul(&half, &half).shifted(1))
        }
        F::Tanh => {
            let e = w.expm1(&size.shifted(1).negated());
            odd(w.div(&e, &w.add(&e, &whole(2))))
        }
        F::Asinh => {
            let square = w.mul(x, x);
            let excess = w.div(&square, &w.add(&one, &w.sqrt(&w.add(&one, &square))));
            odd(w.log1p(&w.add(&size, &excess)))
        }
        F::Acosh if !below.negative && !below.is_zero() => Real::NAN,
        F::Acosh => {
            let excess = below.with_sign(false);
            w.log1p(&w.add(&excess, &w.sqrt(&w.mul(&excess, &above))))
        }
        F::Atanh if above.negative || below.negative => Real::NAN,
        F::Atanh => odd(w.log1p(&w.div(&size.shifted(1), &w.sub(&one, &size)))).shifted(-1),
        F::Exp => w.exp(x),
        F::Exp2 => pow(w, &whole(2), x),
        F::Exp10 => pow(w, &whole(10), x),
        F::Expm1 => w.expm1(x),
        F::Log | F::Log2 | F::Log10 if x.negative => Real::NAN,
        F::Log => w.log(x),
        F::Log2 => w.div(&w.log(x), &w.ln_2()),
        F::Log10 => w.div(&w.log(x), &w.log(&whole(10))),
        F::Log1p if above.negative => Real::NAN,
        F::Log1p => w.log1p(x),
        F::Cbrt => x.root(3, w.0),
        F::Erf => w.erf(x),
        F::Erfc => w.erfc(x),
        F::Lgamma if x.negative && x.is_integer() => Real::special(false, Size::Infinite),
        F::Lgamma => w.log_gamma(x),
        F::Tgamma if x.negative && x.is_integer() => Real::NAN,
        F::Tgamma => {
            let negative = x.negative && x.to_integral(Downward).is_odd();
            w.exp(&w.log_gamma(x)).with_sign(negative)
        }
        F::J0 => w.bessel_j(0, &size),
        F::J1 if x.negative => w.bessel_j(1, &size).negated(),
        F::J1 => w.bessel_j(1, x),
        F::Y0 | F::Y1 if x.negative => Real::NAN,
        F::Y0 => w.bessel_y(0, x),
        F::Y1 => w.bessel_y(1, x),
        F::Atan2 | F::Pow | F::Hypot => unreachable!("{function:?} has two operands"),
    }
}

fn atan2(w: Working, y: &Real, x: &Real) -> Real {
    let slope = match w.div(y, x).with_sign(false) {
        undefined if undefined.is_nan() => whole((!y.is_zero()).into()),
        slope => slope,
    };
    let angle = match x.negative {
        true => w.sub(&w.pi(), &w.atan(&slope)),
        false => w.atan(&slope),
    };
    angle.with_sign(y.negative)
}

fn pow(w: Working, base: &Real, exponent: &Real) -> Real {
    if exponent.is_integer() && exponent.exponent() < Some(20) {
        return base.power(exponent.to_i64(), w.0);
    } else if base.negative && !exponent.is_integer() {
        return Real::NAN;
    }
    let wide = Working(w.0 + GUARD_BITS);
    let size = w.exp(&wide.mul(exponent, &wide.log(&base.with_sign(false))));
    size.with_sign(base.negative && exponent.is_odd())
}
