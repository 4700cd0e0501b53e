//! One operation, as the program does it and as the exact run does.

use crate::ball::Ball;
use crate::tuning::Work;
use fpverify_cfa::{
    FloatClass, FloatOp, Format, LibmFunction, Op, RoundingMode, Sort, Value, eval,
};
use std::cmp::Ordering;

/// How closely transcendental functions are bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grade {
    /// In the next format that is well wider than the program's.
    Quick,
    /// In binary128.
    Fine,
}

impl Grade {
    /// The work of one call.
    pub(super) fn work(self) -> Work {
        match self {
            Self::Quick => 200,
            Self::Fine => 1500,
        }
    }

    fn format(self, program: Sort) -> Format {
        match (self, program.width()) {
            (Self::Quick, ..=32) => Format::BINARY64,
            (Self::Quick, 64) => Format::X87,
            _ => Format::BINARY128,
        }
    }
}

/// A basic operation, by the shortest way where there is one.
macro_rules! basic {
    ($slot:ident, $op:ident, $mode:ident, $a:ident $sign:tt $b:ident) => {{
        // A result that is stored by its own arm goes through no copy, which would stall.
        match ($a.value.sort(), $mode) {
            (Sort::F64, RoundingMode::NearestEven) => {
                $slot.value = ($a.value.to_f64() $sign $b.value.to_f64()).into();
            }
            (Sort::F32, RoundingMode::NearestEven) => {
                $slot.value = ($a.value.to_f32() $sign $b.value.to_f32()).into();
            }
            _ => $slot.evaluate($op, $mode, [$a, $b, $b]),
        }
        $slot.exact = $a.exact $sign $b.exact;
    }};
}

#[inline(never)]
fn evaluate(op: Op, mode: RoundingMode, values: [Value; 3]) -> Value {
    eval(op, mode, &values[..op.arity()])
}

/// What a node gave.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// As the program computes it.
    pub value: Value,
    /// For an integer, as the exact run has it.
    pub twin: Value,
    /// For a float, likewise.
    pub exact: Ball,
    /// A number at whose zero this node amplifies errors, or NaN if there is none.
    pub signal: f64,
}

impl Slot {
    /// Holds a value that is the same in both runs.
    #[inline(always)]
    pub(super) fn set(&mut self, value: Value) {
        self.value = value;
        match value.sort() {
            Sort::Float(_) => self.exact = Ball::of(value),
            _ => self.twin = value,
        }
    }

    #[inline(never)]
    fn evaluate(&mut self, op: Op, mode: RoundingMode, operands: [&Self; 3]) {
        self.value = evaluate(op, mode, operands.map(|operand| operand.value));
    }

    /// Holds an operation's result. Says whether an integer's twin is known.
    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: [&Self; 3],
        grade: Grade,
    ) -> bool {
        let [a, b, _] = operands;
        match op {
            Op::Float(FloatOp::Add) => {
                basic!(self, op, mode, a + b);
                self.signal = self.exact.high;
            }
            Op::Float(FloatOp::Sub) => {
                basic!(self, op, mode, a - b);
                self.signal = self.exact.high;
            }
            Op::Float(FloatOp::Mul) => basic!(self, op, mode, a * b),
            Op::Float(FloatOp::Div) => basic!(self, op, mode, a / b),
            Op::Float(FloatOp::Sqrt) => {
                match (a.value.sort(), mode) {
                    (Sort::F64, RoundingMode::NearestEven) => {
                        self.value = a.value.to_f64().sqrt().into()
                    }
                    (Sort::F32, RoundingMode::NearestEven) => {
                        self.value = a.value.to_f32().sqrt().into()
                    }
                    _ => self.evaluate(op, mode, operands),
                }
                self.exact = a.exact.sqrt();
            }
            _ => return self.compute_other(op, mode, operands, grade),
        }
        true
    }

    #[inline(never)]
    fn compute_other(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: [&Self; 3],
        grade: Grade,
    ) -> bool {
        let [a, b, c] = operands;
        self.value = match (op, mode) {
            (Op::Float(FloatOp::Convert(format)), RoundingMode::NearestEven) => {
                Ball::of(a.value).to_short(format)
            }
            _ => None,
        }
        .unwrap_or_else(|| evaluate(op, mode, [a.value, b.value, c.value]));
        if let Sort::Float(_) = self.value.sort() {
            self.exact = self
                .float(op, mode, operands, grade)
                .unwrap_or(Ball::UNKNOWN);
            return true;
        }
        let twin = self.integer(op, mode, operands);
        self.twin = twin.unwrap_or(self.value);
        twin.is_some()
    }

    fn float(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: [&Self; 3],
        grade: Grade,
    ) -> Option<Ball> {
        let (a, b, c) = (operands[0].exact, operands[1].exact, operands[2].exact);
        let whole = |x: Ball, mode| {
            let op = Op::Float(FloatOp::RoundToIntegral(Some(mode)));
            let rounded = x.stepped(|end| evaluate(op, mode, [end.into(); 3]));
            rounded.map(Ball::of)
        };
        let Op::Float(float_op) = op else {
            return match op {
                Op::FNeg => Some(-a),
                Op::FAbs => Some(size(a)),
                Op::CopySign => {
                    let is_negative = b.stepped(f64::is_sign_negative)?;
                    Some(if is_negative { -size(a) } else { size(a) })
                }
                Op::Select => Some(if operands[0].twin.is_true() { b } else { c }),
                _ => on_representation(op, mode, operands).map(Ball::of),
            };
        };
        Some(match float_op {
            FloatOp::Fma => {
                let sum = a * b + c;
                self.signal = sum.high;
                sum
            }
            FloatOp::Convert(_) => a,
            FloatOp::FromInt { signed, .. } => Ball::of_integer(operands[0].twin, signed),
            FloatOp::Max => a.max(b),
            FloatOp::Min => -(-a).max(-b),
            FloatOp::RoundToIntegral(fixed) => {
                self.signal = to_step(a, fixed.unwrap_or(mode));
                whole(a, fixed.unwrap_or(mode))?
            }
            FloatOp::Fmod | FloatOp::Remainder => {
                let mode = match float_op {
                    FloatOp::Fmod => RoundingMode::TowardZero,
                    _ => RoundingMode::NearestEven,
                };
                self.signal = to_step(a / b, RoundingMode::TowardZero);
                Some(a - whole(a / b, mode)? * b).filter(|rest| rest.is_finite())?
            }
            FloatOp::Scalb => {
                let power = i32::try_from(operands[1].twin.signed()).ok();
                a * 2f64
                    .powi(power.filter(|power| power.unsigned_abs() < 1000)?)
                    .into()
            }
            FloatOp::Libm(function) => {
                let result = Ball::libm(function, [a, b], grade.format(self.value.sort()));
                // The poles of the tangent amplify errors as its zeros do.
                self.signal = match function {
                    LibmFunction::Tan => 1.0 / (result.high + 1.0 / result.high),
                    _ => result.high,
                };
                result
            }
            _ => Ball::of(on_representation(op, mode, operands)?),
        })
    }

    fn integer(&mut self, op: Op, mode: RoundingMode, operands: [&Self; 3]) -> Option<Value> {
        let is_shared =
            |slot: &Self| slot.value.sort().format().is_none() && slot.twin == slot.value;
        if is_shared(operands[0]) && is_shared(operands[1]) && is_shared(operands[2]) {
            return Some(self.value);
        }
        let (a, b) = (operands[0].exact, operands[1].exact);
        let truth = match op {
            Op::FEq | Op::FLt | Op::FLe => {
                self.signal = (a - b).high;
                let is_same = std::ptr::eq(operands[0], operands[1]) && a.is_finite();
                let order = match is_same {
                    true => Some(Ordering::Equal),
                    false => order(a, b)?,
                };
                order.is_some_and(|order| match op {
                    Op::FEq => order.is_eq(),
                    Op::FLt => order.is_lt(),
                    _ => order.is_le(),
                })
            }
            Op::Is(FloatClass::Nan) => a.is_known().then_some(a.high.is_nan())?,
            Op::Is(FloatClass::Infinite) => a.is_known().then_some(a.high.is_infinite())?,
            Op::Is(FloatClass::Zero) => order(a, 0.0.into())? == Some(Ordering::Equal),
            Op::Float(FloatOp::ToInt { .. }) => {
                self.signal = to_step(a, RoundingMode::TowardZero);
                return a.stepped(|end| evaluate(op, mode, [end.into(); 3]));
            }
            Op::Raises(..) => return None,
            _ => return on_representation(op, mode, operands),
        };
        Some(truth.into())
    }
}

fn size(x: Ball) -> Ball {
    if x.high.is_sign_negative() { -x } else { x }
}

/// The order of two numbers, which is none if one is NaN, if it is known.
fn order(a: Ball, b: Ball) -> Option<Option<Ordering>> {
    match a.is_finite() && b.is_finite() {
        true => (a - b).sign().map(Some),
        false => (a.is_known() && b.is_known()).then(|| a.high.partial_cmp(&b.high)),
    }
}

/// The distance to the nearest place where rounding to a whole number jumps.
fn to_step(x: Ball, mode: RoundingMode) -> f64 {
    let step = match mode {
        RoundingMode::NearestEven | RoundingMode::NearestAway => x.high.floor() + 0.5,
        _ => x.high.round(),
    };
    (x - step.into()).high
}

/// The exact run's result of an operation that sees its floats rounded, if it is known.
fn on_representation(op: Op, mode: RoundingMode, operands: [&Slot; 3]) -> Option<Value> {
    let seen = |operand: &Slot| match operand.value.sort() {
        // A NaN keeps its bits, and a directed rounding is not worked out.
        Sort::Float(_) if operand.exact.high.is_nan() || mode != RoundingMode::NearestEven => None,
        Sort::Float(format) => operand.exact.nearest(format),
        _ => Some(operand.twin),
    };
    let [a, b, c] = operands;
    Some(evaluate(op, mode, [seen(a)?, seen(b)?, seen(c)?]))
}
