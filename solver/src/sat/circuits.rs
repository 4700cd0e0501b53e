//! Values as words, and floats as the unpacked values of fp2bv.

use fp2bv::{BitVectors, Float, Mode, Raised};
use fpverify_cfa::range::{FloatRange, Range};
use fpverify_cfa::{Exception, FloatClass, FloatOp, Format, Op, RoundingMode, Sort};

use super::formula::{Symbolic, Theory};
use super::integer;

#[derive(Default)]
pub(super) struct Circuits<B>(pub B);

pub(super) enum Datum<B: BitVectors> {
    Truth(B::Bit),
    Int(B::Word),
    Float(Float<B>),
}

impl<B: BitVectors> Clone for Datum<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: BitVectors> Copy for Datum<B> {}

impl<B: BitVectors> Datum<B> {
    fn float(self) -> Float<B> {
        match self {
            Self::Float(float) => float,
            _ => unreachable!("terms are well sorted"),
        }
    }
}

/// The numbers in a range of floats. `None` for an x87 range that may hold irregular encodings,
/// whose values its bounds do not cover.
pub(super) fn describe_floats(range: &Range) -> Option<&FloatRange> {
    let irregular = range.float().may_be_nan() && range.sort() == Sort::Float(Format::X87);
    (!irregular).then(|| range.float())
}

impl<B: Symbolic> Circuits<B> {
    fn compute(
        &self,
        op: FloatOp,
        rounding: RoundingMode,
        operands: &[Datum<B>],
    ) -> (Datum<B>, Raised<B>) {
        let b = &self.0;
        let mode = Mode::constant(b, rounding);
        let at = |position: usize| operands[position].float();
        let (result, raised) = match op {
            FloatOp::Add => at(0).add(b, at(1), mode),
            FloatOp::Sub => at(0).sub(b, at(1), mode),
            FloatOp::Mul => at(0).mul(b, at(1), mode),
            FloatOp::Div => at(0).div(b, at(1), mode),
            FloatOp::Fma => at(0).fma(b, at(1), at(2), mode),
            FloatOp::Sqrt => at(0).sqrt(b, mode),
            FloatOp::Fmod => at(0).fmod(b, at(1)),
            FloatOp::Remainder => at(0).remainder(b, at(1)),
            FloatOp::RoundToIntegral(fixed) => {
                at(0).round_to_integral(b, Mode::constant(b, fixed.unwrap_or(rounding)))
            }
            FloatOp::Min => at(0).min(b, at(1)),
            FloatOp::Max => at(0).max(b, at(1)),
            FloatOp::NextAfter => at(0).next_after(b, at(1)),
            FloatOp::Scalb => at(0).scalb(b, self.encode(operands[1]), mode),
            FloatOp::Convert(format) => at(0).convert(b, format, mode),
            FloatOp::FromInt { signed, format } => {
                Float::from_int(b, format, self.encode(operands[0]), signed, mode)
            }
            FloatOp::ToInt { signed, width } => {
                let (word, raised) = at(0).to_int(
                    b,
                    width.into(),
                    signed,
                    Mode::constant(b, RoundingMode::TowardZero),
                );
                return (self.integer(word), raised);
            }
            FloatOp::Libm(_) | FloatOp::FlushedLibm(_) => unreachable!("libm has no circuit"),
        };
        (Datum::Float(result), raised)
    }

    fn integer(&self, word: B::Word) -> Datum<B> {
        match self.0.width(word) {
            1 => Datum::Truth(self.0.bit(word, 0)),
            _ => Datum::Int(word),
        }
    }

    fn restrict_float(&self, x: Float<B>, floats: &FloatRange) -> (B::Bit, Datum<B>) {
        let b = &self.0;
        let allowed_nan = b.and(b.truth(floats.may_be_nan()), x.is_nan());
        let Some((low, high)) = floats.bounds() else {
            return (allowed_nan, Datum::Float(x));
        };
        let [low, high] = [low, high].map(|end| self.constant(end).float());
        let between = b.and(x.is_between(b, low, high), !x.is_pseudo_denormal(b));
        (
            b.or(allowed_nan, between),
            Datum::Float(x.assume_between(b, low, high, floats.may_be_nan())),
        )
    }
}

impl<B: Symbolic> Theory for Circuits<B> {
    type Bits = B;
    type Datum = Datum<B>;

    fn bits(&self) -> &B {
        &self.0
    }

    fn decode(&self, sort: Sort, word: B::Word) -> Datum<B> {
        match sort.format() {
            Some(format) => Datum::Float(Float::from_bits(&self.0, format, word)),
            None => self.integer(word),
        }
    }

    fn encode(&self, datum: Datum<B>) -> B::Word {
        match datum {
            Datum::Truth(bit) => self.0.repeat(bit, 1),
            Datum::Int(word) => word,
            Datum::Float(float) => float.to_bits(&self.0),
        }
    }

    fn apply(&self, op: Op, mode: RoundingMode, operands: &[Datum<B>]) -> Datum<B> {
        use Datum::Truth;
        let b = &self.0;
        let at = |position: usize| operands[position].float();
        match (op, operands) {
            (Op::Not, &[Truth(x)]) => Truth(!x),
            (Op::And, &[Truth(x), Truth(y)]) => Truth(b.and(x, y)),
            (Op::Or, &[Truth(x), Truth(y)]) => Truth(b.or(x, y)),
            (Op::Select, &[Truth(condition), x, y]) => match (x, y) {
                (Truth(x), Truth(y)) => Truth(b.choose(condition, x, y)),
                (Datum::Float(x), Datum::Float(y)) => {
                    Datum::Float(Float::select(b, condition, x, y))
                }
                _ => Datum::Int(b.select(condition, self.encode(x), self.encode(y))),
            },
            (Op::Raises(FloatOp::RoundToIntegral(Some(_)), Exception::Inexact), _) => {
                Truth(b.truth(false))
            }
            (Op::Raises(op, exception), _) => {
                Truth(self.compute(op, mode, operands).1.contains(exception))
            }
            (Op::Float(op), _) => self.compute(op, mode, operands).0,
            (Op::FNeg, _) => Datum::Float(at(0).neg(b)),
            (Op::FAbs, _) => Datum::Float(at(0).abs(b)),
            (Op::CopySign, _) => Datum::Float(at(0).copysign(b, at(1))),
            (Op::FEq, _) => Truth(at(0).equal(b, at(1))),
            (Op::FLt, _) => Truth(at(0).less(b, at(1))),
            (Op::FLe, _) => Truth(at(0).less_equal(b, at(1))),
            (Op::Is(class), _) => Truth(match class {
                FloatClass::Nan => at(0).is_nan(),
                FloatClass::Infinite => at(0).is_infinite(),
                FloatClass::Zero => at(0).is_zero(),
                FloatClass::Subnormal => at(0).is_subnormal(b),
                FloatClass::Normal => at(0).is_normal(b),
                FloatClass::SignBit => at(0).sign_bit(b),
            }),
            (Op::ToBits, _) => Datum::Int(self.encode(operands[0])),
            (Op::FromBits(format), _) => self.decode(Sort::Float(format), self.encode(operands[0])),
            _ => self.integer(integer::apply(
                b,
                op,
                self.encode(operands[0]),
                self.encode(operands[operands.len() - 1]),
            )),
        }
    }

    fn restrict(&self, datum: Datum<B>, range: &Range) -> (B::Bit, Datum<B>) {
        let b = &self.0;
        let constant = range.as_constant();
        match (datum, constant) {
            _ if *range == Range::full(range.sort()) => (b.truth(true), datum),
            (Datum::Truth(bit), Some(value)) => {
                (b.xor(bit, b.truth(!value.is_true())), self.constant(value))
            }
            (Datum::Float(x), _) => match (describe_floats(range), constant) {
                (Some(floats), None) => self.restrict_float(x, floats),
                (Some(floats), Some(value)) if !floats.may_be_nan() => {
                    (self.restrict_float(x, floats).0, self.constant(value))
                }
                (_, Some(value)) => (
                    b.equal(x.to_bits(b), self.encode(self.constant(value))),
                    self.constant(value),
                ),
                (None, None) => (b.truth(true), datum),
            },
            _ => {
                let (condition, word) = integer::restrict(b, self.encode(datum), range.int());
                (
                    condition,
                    constant.map_or(self.integer(word), |value| self.constant(value)),
                )
            }
        }
    }
}
