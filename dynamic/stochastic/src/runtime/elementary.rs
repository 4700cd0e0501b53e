//! The commonest functions of `double`, to some 64 bits, several times quicker than `long double`.
//!
//! Each declines arguments that are out of the ordinary, and results too near to a `double` to say
//! on which side they lie, exact ones among them. The library's wider function then answers.

use crate::gates::{Extended, Pair, call_extended};
use fpverify_cfa::{FloatOp, Format, LibmFunction, Op, RoundingMode, Value, convert, eval};
use std::sync::OnceLock;

/// The entries of a table in a doubling, or in half a turn.
const STEPS: f64 = 128.0;
/// A bound on the relative error of a result.
const ERROR: f64 = 1.0 / (1u64 << 62) as f64;
/// Up to this logarithm, both parts of a result are normal numbers.
const MAX_LOGARITHM: f64 = 600.0;
/// Up to this exponent, the error of a logarithm does not spoil a power.
const MAX_EXPONENT: f64 = 1024.0;
const MAX_ANGLE: f64 = 1e9;
/// The share of an angle below which the error of its reduction spoils a sine.
const LEAST_SINE: f64 = 1e-12;
/// The least index of [`Tables::logarithms`], at which it divides the binades.
const FIRST_INDEX: usize = 96;

struct Tables {
    ln_2: Pair,
    pi: Pair,
    /// Two to the power of each step.
    powers: [Pair; 128],
    /// About the inverse of each number of steps, and minus the logarithm of just that.
    logarithms: [(f64, Pair); FIRST_INDEX + 1],
    /// The sine of each step around the circle.
    sines: [Pair; 256],
}

static TABLES: OnceLock<Tables> = OnceLock::new();

/// What stands for [`call_extended`] with this function's `long double` version.
pub(crate) fn quickest(function: LibmFunction) -> Extended {
    #[target_feature(enable = "fma")]
    unsafe extern "C" fn answer<const FUNCTION: usize>(x: f64, y: f64, wider: u64) -> Pair {
        let quick = TABLES
            .get()
            .and_then(|tables| tables.evaluate(LibmFunction::ALL[FUNCTION], x, y));
        // SAFETY: the caller passes what `call_extended` needs.
        quick.unwrap_or_else(|| unsafe { call_extended(x, y, wider) })
    }
    use LibmFunction::*;
    let quick: Extended = match function {
        _ if !is_x86_feature_detected!("fma") => return call_extended,
        Exp => answer::<{ Exp as usize }>,
        Log => answer::<{ Log as usize }>,
        Pow => answer::<{ Pow as usize }>,
        Sin => answer::<{ Sin as usize }>,
        Cos => answer::<{ Cos as usize }>,
        _ => return call_extended,
    };
    TABLES.get_or_init(Tables::new);
    quick
}

#[inline(always)]
fn sum(a: f64, b: f64) -> Pair {
    let high = a + b;
    let part = high - a;
    Pair(high, (a - (high - part)) + (b - part))
}

#[inline(always)]
fn product(a: f64, b: f64) -> Pair {
    Pair(a * b, a.mul_add(b, -(a * b)))
}

/// The polynomial with these coefficients, the leading one first.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut value = coefficients[0];
    for &coefficient in &coefficients[1..] {
        value = value.mul_add(x, coefficient);
    }
    value
}

/// The number of steps of a `period` that is nearest to `x`, and what that leaves.
#[inline(always)]
fn reduce(x: Pair, period: Pair) -> (i64, Pair) {
    let steps = (x.0 * (STEPS / period.0)).round_ties_even();
    // The leading bits cancel, so that the first part is exact.
    let periods = -steps / STEPS;
    let rest = sum(
        periods.mul_add(period.0, x.0),
        periods.mul_add(period.1, x.1),
    );
    (steps as i64, rest)
}

impl Tables {
    fn new() -> Self {
        let mode = RoundingMode::NearestEven;
        let wide = |number: f64| convert(number.into(), Format::BINARY128, mode);
        let apply = |op, operands: &[Value]| eval(Op::Float(op), mode, operands);
        let libm = |function, x| apply(FloatOp::Libm(function), &[x]);
        let split = |value| {
            let high = convert(value, Format::BINARY64, mode).to_f64();
            let low = apply(FloatOp::Sub, &[value, wide(high)]);
            Pair(high, convert(low, Format::BINARY64, mode).to_f64())
        };
        let steps = |count: usize| wide(count as f64 / STEPS);
        let pi = libm(LibmFunction::Acos, wide(-1.0));
        Self {
            ln_2: split(libm(LibmFunction::Log, wide(2.0))),
            pi: split(pi),
            powers: std::array::from_fn(|step| split(libm(LibmFunction::Exp2, steps(step)))),
            logarithms: std::array::from_fn(|index| {
                let inverse = STEPS / (FIRST_INDEX + index) as f64;
                (
                    inverse,
                    split(libm(LibmFunction::Log, wide(inverse))).times(-1.0),
                )
            }),
            sines: std::array::from_fn(|step| {
                let angle = apply(
                    FloatOp::Mul,
                    &[pi, steps((step % 128).min(128 - step % 128))],
                );
                split(libm(LibmFunction::Sin, angle)).times(if step < 128 { 1.0 } else { -1.0 })
            }),
        }
    }

    /// The nearest `double` to a function's value, and what that lacks.
    #[inline(always)]
    fn evaluate(&self, function: LibmFunction, x: f64, y: f64) -> Option<Pair> {
        let value = match function {
            LibmFunction::Exp => self.exp(Pair(x, 0.0))?,
            LibmFunction::Log => self.log(x)?,
            LibmFunction::Pow => self.pow(x, y)?,
            LibmFunction::Sin => self.sine(x.abs(), 0)?.times(1f64.copysign(x)),
            LibmFunction::Cos => self.sine(x.abs(), 64)?,
            _ => return None,
        };
        (value.1.abs() > ERROR * value.0.abs()).then_some(value)
    }

    #[inline(always)]
    fn exp(&self, x: Pair) -> Option<Pair> {
        (x.0.abs() < MAX_LOGARITHM).then_some(())?;
        let (steps, Pair(r, low)) = reduce(x, self.ln_2);
        let series = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5];
        let beyond_linear = (r * r).mul_add(polynomial(r, series), low.mul_add(r, low));
        let power = self.powers[steps as usize % 128];
        let linear = product(power.0, r);
        let leading = sum(power.0, linear.0);
        let small = power.1.mul_add(r, power.1) + linear.1 + leading.1;
        let scale = f64::from_bits((((steps >> 7) + 1023) as u64) << 52);
        Some(sum(leading.0, power.0.mul_add(beyond_linear, small)).times(scale))
    }

    #[inline(always)]
    fn log(&self, x: f64) -> Option<Pair> {
        (x > 0.0 && x.is_normal()).then_some(())?;
        let least = FIRST_INDEX as f64 / STEPS;
        let binades = (x.to_bits() as i64 - least.to_bits() as i64) >> 52;
        let near_one = f64::from_bits((x.to_bits() as i64 - (binades << 52)) as u64);
        let index = near_one.mul_add(STEPS, 0.5 - FIRST_INDEX as f64) as usize;
        let &(inverse, logarithm) = self.logarithms.get(index)?;
        let ratio = product(near_one, inverse);
        let Pair(z, low) = sum(ratio.0 - 1.0, ratio.1);
        let square = product(z, -0.5 * z);
        let series = [
            1.0 / 9.0,
            -1.0 / 8.0,
            1.0 / 7.0,
            -1.0 / 6.0,
            0.2,
            -0.25,
            1.0 / 3.0,
        ];
        let whole = product(binades as f64, self.ln_2.0);
        let (coarse, fine) = (sum(whole.0, logarithm.0), sum(z, square.0));
        let leading = sum(coarse.0, fine.0);
        let small = (binades as f64).mul_add(self.ln_2.1, whole.1 + logarithm.1)
            + (coarse.1 + fine.1)
            + (low * z.mul_add(z, 1.0 - z) + square.1);
        let rest = (z * z * z).mul_add(polynomial(z, series), small + leading.1);
        Some(sum(leading.0, rest))
    }

    #[inline(always)]
    fn pow(&self, x: f64, y: f64) -> Option<Pair> {
        (y.abs() < MAX_EXPONENT && (x > 0.0 || y.trunc() == y)).then_some(())?;
        let logarithm = self.log(x.abs())?;
        let scaled = product(logarithm.0, y);
        let size = self.exp(Pair(scaled.0, logarithm.1.mul_add(y, scaled.1)))?;
        Some(size.times(if x < 0.0 && y as i64 & 1 == 1 {
            -1.0
        } else {
            1.0
        }))
    }

    /// The sine of an angle that is not negative, and of so many steps more.
    #[inline(always)]
    fn sine(&self, angle: f64, more: usize) -> Option<Pair> {
        (angle < MAX_ANGLE).then_some(())?;
        let (steps, Pair(r, low)) = reduce(Pair(angle, 0.0), self.pi);
        let at = |ahead: usize| self.sines[(steps as usize + more + ahead) % 256];
        let (sine, cosine, square) = (at(0), at(64), r * r);
        let even = polynomial(square, [1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5]);
        let odd = polynomial(square, [-1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0]);
        let (even, odd) = (
            square.mul_add(even, -r * low),
            (r * square).mul_add(odd, low),
        );
        let linear = product(cosine.0, r);
        let leading = sum(sine.0, linear.0);
        let small = cosine.1.mul_add(r, sine.1) + linear.1 + leading.1;
        let value = sum(
            leading.0,
            sine.0.mul_add(even, cosine.0.mul_add(odd, small)),
        );
        (value.0.abs() > LEAST_SINE * angle).then_some(value)
    }
}

impl Pair {
    /// The product with plus or minus a power of two.
    #[inline(always)]
    fn times(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use LibmFunction::*;
    use fpverify_interpreter::stochastic::Random;

    /// The relative error against the library's binary128 function.
    fn error(function: LibmFunction, x: f64, y: f64, found: Pair) -> f64 {
        let mode = RoundingMode::NearestEven;
        let wide = |number: f64| convert(number.into(), Format::BINARY128, mode);
        let operands = &[wide(x), wide(y)][..function.arity()];
        let exact = eval(Op::Float(FloatOp::Libm(function)), mode, operands);
        let less = |value, part| eval(Op::Float(FloatOp::Sub), mode, &[value, wide(part)]);
        let gap = [found.0, found.1].into_iter().fold(exact, less);
        (convert(gap, Format::BINARY64, mode).to_f64() / found.0).abs()
    }

    #[test]
    fn results_are_well_within_the_error_bound() {
        let (tables, mut random) = (Tables::new(), Random(1));
        let mut between = |[low, high]: [f64; 2]| {
            low + (high - low) * ((random.bits() >> 11) as f64 / (1u64 << 53) as f64)
        };
        let beside_pi = [std::f64::consts::PI - 1e-9, std::f64::consts::PI + 1e-9];
        for (function, xs, ys) in [
            (Exp, [-600.0, 600.0], [0.0; 2]),
            (Exp, [-0.01, 0.01], [0.0; 2]),
            (Log, [0.0, 4.0], [0.0; 2]),
            (Log, [0.98, 1.02], [0.0; 2]),
            (Log, [0.0, 1e300], [0.0; 2]),
            (Pow, [0.0, 100.0], [-50.0, 50.0]),
            (Pow, [0.6, 1.6], [-MAX_EXPONENT, MAX_EXPONENT]),
            (Pow, [-9.0, 0.0], [3.0; 2]),
            (Pow, [-9.0, 0.0], [-2.0; 2]),
            (Sin, [-7.0, 7.0], [0.0; 2]),
            (Sin, [-0.05, 0.05], [0.0; 2]),
            (Sin, beside_pi, [0.0; 2]),
            (Cos, [-7.0, 7.0], [0.0; 2]),
            (Cos, [0.0, MAX_ANGLE], [0.0; 2]),
        ] {
            let mut answered = 0;
            for (x, y) in (0..5000).map(|_| (between(xs), between(ys))) {
                if let Some(found) = tables.evaluate(function, x, y) {
                    let error = error(function, x, y, found);
                    assert!(error < ERROR / 2.0, "{function:?}({x}, {y}): {error:e}");
                    assert_eq!(found.0 + found.1, found.0);
                    answered += 1;
                }
            }
            assert!(answered > 4800, "{function:?} on {xs:?}: {answered}");
        }
    }

    #[test]
    fn exact_and_special_results_are_declined() {
        let tables = Tables::new();
        let mut cases = vec![
            (Exp, 0.0, 0.0),
            (Log, 1.0, 0.0),
            (Sin, -0.0, 0.0),
            (Cos, 0.0, 0.0),
        ];
        cases.extend([
            (Exp, 710.0, 0.0),
            (Log, -1.0, 0.0),
            (Pow, -2.0, 0.5),
            (Pow, 0.0, 2.0),
        ]);
        for whole in (1..2000).map(f64::from) {
            cases.extend([
                (Pow, -whole, 3.0),
                (Pow, whole * whole, 1.5),
                (Pow, whole / 7.0, 1.0),
            ]);
        }
        for function in [Exp, Log, Pow, Sin, Cos] {
            cases.extend([f64::NAN, f64::INFINITY].map(|special| (function, special, special)));
        }
        for (function, x, y) in cases {
            assert!(
                tables.evaluate(function, x, y).is_none(),
                "{function:?}({x}, {y})"
            );
        }
    }
}
