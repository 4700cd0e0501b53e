//! What each operation gives when nothing is rounded.

use super::libm;
use super::real::Real;
use fpverify_cfa::work::{Work, charge};
use fpverify_cfa::{
    FloatClass, FloatOp, Format, LibmFunction, Op, RoundingMode, Sort, Value, eval,
};
use std::cmp::Ordering;

/// The last bits of an inexact number, which earlier operations may have spoilt.
const NOISE_BITS: u64 = 24;
/// The bits that [`stabilize`] wants two precisions to share: more than any format has.
const STABLE_BITS: i64 = 120;
const FIRST_PRECISION: u64 = 192;
const LAST_PRECISION: u64 = 192 << 6;

/// What an operation gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// In place of a float.
    Real(Real),
    /// A truth value or an integer.
    Value(Value),
}

/// Does operations on real numbers, at one precision.
#[derive(Clone, Copy, Debug)]
pub struct Calculator {
    precision: u64,
    has_guessed: bool,
}

impl Calculator {
    /// A calculator that keeps this many bits, and at least 160.
    pub fn new(precision: u64) -> Self {
        Self {
            precision: precision.max(160),
            has_guessed: false,
        }
    }

    /// The bits that it keeps.
    pub fn precision(&self) -> u64 {
        self.precision
    }

    /// Whether it took two inexact numbers for equal because it could not tell them apart. That
    /// makes `x / 3 * 3 == x` true, but a higher precision may find a difference.
    pub fn has_guessed(&self) -> bool {
        self.has_guessed
    }

    fn are_indistinct(&mut self, a: &Real, b: &Real) -> bool {
        self.agree_in(self.precision - NOISE_BITS, a, b)
    }

    fn agree_in(&mut self, bits: u64, a: &Real, b: &Real) -> bool {
        let is_close =
            a.length().max(b.length()) >= self.precision && a.shared_bits(b) >= bits as i64;
        self.has_guessed |= is_close;
        is_close
    }

    fn difference(&mut self, a: &Real, b: &Real) -> Real {
        match a.negative == b.negative && self.are_indistinct(a, b) {
            true => Real::from(0),
            false => a.minus(b, self.precision),
        }
    }

    /// An operand may have lost many of its bits to a cancellation, so half of them must do.
    fn compare(&mut self, a: &Real, b: &Real) -> Option<Ordering> {
        match self.agree_in(self.precision / 2, a, b) {
            true => Some(Ordering::Equal),
            false => a.compare(b),
        }
    }

    /// The number, or the whole one that it cannot be told from. Functions jump or end at those.
    fn snapped(&mut self, x: &Real) -> Real {
        let nearest = x.to_integral(RoundingMode::NearestEven);
        match self.are_indistinct(x, &nearest) {
            true => nearest,
            false => x.clone(),
        }
    }

    fn integral(&mut self, x: &Real, mode: RoundingMode) -> Real {
        self.snapped(x).to_integral(mode)
    }

    /// The exact result of `op`. Each operand comes as the program has it and, if it is a float, as
    /// the number that it stands for. None if the operation is about integers or about a float's
    /// representation: then its usual result stands.
    pub fn apply(
        &mut self,
        op: Op,
        mode: RoundingMode,
        values: &[Value],
        reals: &[Real],
    ) -> Option<Answer> {
        let (a, b) = (&reals[0], reals.get(1).unwrap_or(&reals[0]));
        let truth = |truth: bool| Some(Answer::Value(truth.into()));
        Some(Answer::Real(match op {
            Op::FEq => return truth(self.compare(a, b).is_some_and(Ordering::is_eq)),
            Op::FLt => return truth(self.compare(a, b).is_some_and(Ordering::is_lt)),
            Op::FLe => return truth(self.compare(a, b).is_some_and(Ordering::is_le)),
            Op::Is(FloatClass::Nan) => return truth(a.is_nan()),
            Op::Is(FloatClass::Infinite) => return truth(!a.is_finite() && !a.is_nan()),
            Op::Is(FloatClass::Zero) => return truth(a.is_zero()),
            Op::Float(FloatOp::ToInt { .. }) => {
                let whole = self.integral(a, RoundingMode::TowardZero);
                let wide = whole.round(Format::BINARY128, RoundingMode::TowardZero);
                return Some(Answer::Value(eval(op, mode, &[wide])));
            }
            Op::Float(op) => self.compute(op, mode, values, reals)?,
            Op::FNeg => a.negated(),
            Op::FAbs => a.with_sign(false),
            Op::CopySign => a.with_sign(b.negative),
            Op::Select if matches!(values[1].sort(), Sort::Float(_)) => {
                reals[if values[0].is_true() { 1 } else { 2 }].clone()
            }
            _ => return None,
        }))
    }

    fn cost(&self, op: FloatOp) -> Work {
        let length = self.precision.div_ceil(FIRST_PRECISION);
        match op {
            FloatOp::Libm(LibmFunction::Lgamma | LibmFunction::Tgamma) => {
                Work::millis(length * length)
            }
            FloatOp::Libm(function) if !function.has_tolerance() => {
                Work::micros(200 * length * length)
            }
            FloatOp::Libm(_) => Work::micros(25 * length * length),
            FloatOp::Sqrt => Work::micros(5 * length),
            _ => Work::nanos(500 * length),
        }
    }

    fn compute(
        &mut self,
        op: FloatOp,
        mode: RoundingMode,
        values: &[Value],
        reals: &[Real],
    ) -> Option<Real> {
        charge(self.cost(op));
        let (a, b) = (&reals[0], reals.get(1).unwrap_or(&reals[0]));
        let precision = self.precision;
        Some(match op {
            FloatOp::Add => self.difference(a, &b.negated()),
            FloatOp::Sub => self.difference(a, b),
            FloatOp::Mul => a.times(b, precision),
            FloatOp::Div => a.over(b, precision),
            FloatOp::Fma => self.difference(&a.times(b, 2 * precision), &reals[2].negated()),
            FloatOp::Sqrt => a.root(2, precision),
            FloatOp::Fmod => a.remainder(b, RoundingMode::TowardZero),
            FloatOp::Remainder => a.remainder(b, RoundingMode::NearestEven),
            FloatOp::RoundToIntegral(fixed) => self.integral(a, fixed.unwrap_or(mode)),
            FloatOp::Min | FloatOp::Max => match a.compare(b) {
                None if a.is_nan() => b.clone(),
                Some(order) if order.is_gt() == (op == FloatOp::Min) => b.clone(),
                _ => a.clone(),
            },
            FloatOp::Scalb => a.shifted(values[1].signed().clamp(-1 << 60, 1 << 60) as i64),
            FloatOp::Convert(_) => a.clone(),
            FloatOp::FromInt { signed: true, .. } => values[0].signed().into(),
            FloatOp::FromInt { .. } => Real::of(values[0]),
            FloatOp::Libm(
                function @ (LibmFunction::Asin | LibmFunction::Acos | LibmFunction::Acosh),
            ) => libm::evaluate(function, &[self.snapped(a)], precision),
            FloatOp::Libm(function) | FloatOp::FlushedLibm(function) => {
                libm::evaluate(function, reals, precision)
            }
            FloatOp::NextAfter | FloatOp::ToInt { .. } => return None,
        })
    }
}

/// Repeats a computation at twice the precision until two results agree, and gives the last. None
/// if the computation gives none, or has not settled at some 12,000 bits.
///
/// A result that shrinks with the precision, as the sine of pi does, is zero once it is far below
/// every number of `format`.
pub fn stabilize(
    format: Format,
    mut compute: impl FnMut(&mut Calculator) -> Option<Real>,
) -> Option<Real> {
    let mut precision = FIRST_PRECISION;
    let mut previous = compute(&mut Calculator::new(precision))?;
    while precision < LAST_PRECISION {
        precision *= 2;
        let mut calculator = Calculator::new(precision);
        let result = compute(&mut calculator)?;
        let is_sure = !calculator.has_guessed() || precision == LAST_PRECISION;
        if is_sure && result.shared_bits(&previous) >= STABLE_BITS {
            return Some(result);
        }
        let negligible = i64::from(format.min_subnormal_exponent()) - STABLE_BITS;
        if let (true, Some(now), Some(before)) = (is_sure, result.exponent(), previous.exponent())
            && now < negligible.min(before - precision as i64 / 4)
        {
            return Some(Real::from(0));
        }
        previous = result;
    }
    None
}
