//! The calculator that computes.

use super::{Bitwise, Calculator, Key, Lot, Rounding, round};
use fpverify_cfa::RoundingMode::{self, Downward, NearestEven, Upward};
use fpverify_cfa::{FloatClass, FloatOp, Format, Op, Sort, Value, convert, eval};
use smallvec::SmallVec;

/// Holds any result of a format up to the x87's closely enough to place it in its gap.
const WIDE: Format = match Format::new(17, 111) {
    Ok(format) => format,
    Err(_) => unreachable!(),
};

/// The lowest bit of each part of 32 bits.
const PARTS: u128 = u128::MAX / u32::MAX as u128;

/// Whether an operation has a result that a [`Rounding`] can change.
pub fn is_perturbable(op: FloatOp) -> bool {
    use FloatOp::*;
    matches!(
        op,
        Add | Sub | Mul | Div | Fma | Sqrt | Convert(_) | FromInt { .. } | Libm(_)
    )
}

/// The format whose libm stands for the exact functions of `format`.
fn wider_libm_format(format: Format) -> Format {
    match format.precision() {
        ..=24 => Format::BINARY64,
        25..=53 => Format::X87,
        _ => Format::BINARY128,
    }
}

/// The SplitMix64 generator. It is spelled out so that a seed always means the same run.
#[derive(Clone, Debug)]
pub struct Random(pub u64);

impl Random {
    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn wide_bits(&mut self) -> u128 {
        u128::from(self.bits()) << 64 | u128::from(self.bits())
    }
}

/// Rounds concrete values of any format.
#[derive(Clone, Debug)]
pub struct Numbers {
    keys: [u128; Key::COUNT],
    random: Random,
}

impl Numbers {
    /// The calculator of the run with this seed.
    pub fn new(seed: u64) -> Self {
        let mut random = Random(Random(seed).bits());
        Self {
            keys: std::array::from_fn(|_| random.wide_bits()),
            random,
        }
    }

    /// The result of an operation that [can be perturbed](is_perturbable).
    pub fn perturb(&mut self, rounding: Rounding, op: FloatOp, operands: &[Value]) -> Value {
        match op {
            FloatOp::FromInt { signed, format } if rounding.picks_neighbour() => {
                let widen = FloatOp::FromInt {
                    signed,
                    format: Format::BINARY128,
                };
                let exact = float(widen, NearestEven, operands);
                round(self, rounding, FloatOp::Convert(format), &[exact])
            }
            FloatOp::FromInt { format, .. } => {
                let nearest = float(op, NearestEven, operands);
                round(self, rounding, FloatOp::Convert(format), &[nearest])
            }
            FloatOp::Libm(_) if rounding.picks_neighbour() => {
                let format = self.format(operands[0]);
                let widened = converted(operands, wider_libm_format(format));
                let exact = float(op, NearestEven, &widened);
                round(self, rounding, FloatOp::Convert(format), &[exact])
            }
            _ => round(self, rounding, op, operands),
        }
    }

    /// Whether `exact` is more than `share` of the gap below `high`. All are in [`WIDE`].
    fn is_far_below(exact: Value, [low, high]: [Value; 2], share: Value) -> bool {
        let gap = float(FloatOp::Sub, NearestEven, &[high, low]);
        let threshold = float(FloatOp::Fma, NearestEven, &[share.negated(), gap, high]);
        less(exact, threshold)
    }
}

fn float(op: FloatOp, mode: RoundingMode, operands: &[Value]) -> Value {
    eval(Op::Float(op), mode, operands)
}

fn less(a: Value, b: Value) -> bool {
    eval(Op::FLt, NearestEven, &[a, b]).is_true()
}

fn converted(values: &[Value], format: Format) -> SmallVec<[Value; 3]> {
    let each = |&value| convert(value, format, NearestEven);
    values.iter().map(each).collect()
}

/// `whole` times two to the `power`, in [`WIDE`].
fn scaled(whole: u128, power: i32) -> Value {
    let widen = FloatOp::FromInt {
        signed: false,
        format: WIDE,
    };
    let whole = float(widen, NearestEven, &[Value::new(Sort::Int(128), whole)]);
    let power = Value::int(32, power.into());
    float(FloatOp::Scalb, NearestEven, &[whole, power])
}

/// The end of a gap in [`WIDE`]. An infinity stands one step beyond the largest number.
fn widened_end(end: Value, format: Format) -> Value {
    let wide = convert(end, WIDE, NearestEven);
    if !end.is(FloatClass::Infinite) {
        return wide;
    }
    let beyond = scaled(1, format.max_exponent() + 1);
    eval(Op::CopySign, NearestEven, &[beyond, wide])
}

fn parts(word: Value) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (word.bits() >> shift) as u32)
}

fn leading(bits: u128, format: Format) -> Value {
    Value::new(Sort::Float(format), bits >> (128 - format.width()))
}

impl Calculator for Numbers {
    type Word = Value;

    fn format(&self, word: Value) -> Format {
        word.sort().format().expect("only floats are rounded")
    }

    fn constant(&mut self, format: Format, bits: u128) -> Value {
        Value::new(Sort::Float(format), bits)
    }

    fn key(&mut self, format: Format, key: Key) -> Value {
        self.constant(format, leading(self.keys[key.0], format).bits() | PARTS)
    }

    fn draw(&mut self, format: Format) -> Value {
        leading(self.random.wide_bits(), format)
    }

    fn coin(&mut self, format: Format) -> Value {
        leading(u128::from(self.random.bits() & 1).wrapping_neg(), format)
    }

    fn bitwise(&mut self, op: Bitwise, a: Value, b: Value) -> Value {
        let bits = match op {
            Bitwise::And => a.bits() & b.bits(),
            Bitwise::Or => a.bits() | b.bits(),
            Bitwise::Xor => a.bits() ^ b.bits(),
            Bitwise::Add => a.bits().wrapping_add(b.bits()),
            Bitwise::MulParts => {
                let products = parts(a)
                    .into_iter()
                    .zip(parts(b))
                    .map(|(a, b)| a.wrapping_mul(b));
                products.rfold(0, |bits, part| bits << 32 | u128::from(part))
            }
        };
        Value::new(a.sort(), bits)
    }

    fn add_parts(&mut self, word: Value) -> Value {
        let sum = parts(word).into_iter().fold(0, u32::wrapping_add);
        Value::new(word.sort(), u128::from(sum) * PARTS)
    }

    fn shift_right(&mut self, word: Value, amount: u32) -> Value {
        Value::new(word.sort(), word.bits() >> amount)
    }

    fn resize(&mut self, word: Value, format: Format) -> Value {
        leading(word.bits() << (128 - word.sort().width()), format)
    }

    fn less(&mut self, a: Value, b: Value) -> Value {
        Value::new(a.sort(), if less(a, b) { u128::MAX } else { 0 })
    }

    fn by_sign(&mut self, word: Value, choices: [Value; 2]) -> Value {
        choices[usize::from(word.signed() >= 0)]
    }

    fn min(&mut self, a: Value, b: Value) -> Value {
        if less(a, b) { a } else { b }
    }

    fn max(&mut self, a: Value, b: Value) -> Value {
        if less(b, a) { a } else { b }
    }

    fn step_down(&mut self, word: Value, mask: Value) -> Value {
        if !mask.is_true() {
            return word;
        }
        let zero = Value::new(word.sort(), 0);
        float(FloatOp::NextAfter, NearestEven, &[word, zero])
    }

    fn upward(&mut self, op: FloatOp, operands: &[Value]) -> Value {
        float(op, Upward, operands)
    }

    fn nearest(&mut self, op: FloatOp, operands: &[Value], mode: RoundingMode) -> Value {
        float(op, mode, operands)
    }

    fn by_distance(&mut self, lot: Lot<Value>, choices: [Value; 2]) -> Value {
        let (op, operands, [low, high], draw) = (lot.op, lot.operands, lot.low_and_high, lot.draw);
        if !less(low, high) {
            return choices[1];
        }
        let format = self.format(high);
        let goes_down = if format.precision() < WIDE.precision() {
            let exact = match op {
                FloatOp::Convert(_) => convert(operands[0], WIDE, Downward),
                _ => float(op, Downward, &converted(operands, WIDE)),
            };
            let digits = format.precision() - 1;
            let share = scaled(draw.bits() >> (format.width() - digits), -(digits as i32));
            let ends = [low, high].map(|end| widened_end(end, format));
            Self::is_far_below(exact, ends, share)
        } else {
            // No format can place a binary128 result, so it counts as halfway.
            draw.signed() >= 0
        };
        choices[usize::from(!goes_down)]
    }

    fn narrow(&mut self, word: Value, format: Format) -> Value {
        let narrow = convert(word, format, NearestEven);
        convert(narrow, self.format(word), NearestEven)
    }
}
