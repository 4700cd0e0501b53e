//! The operations under test, as data.

use std::cmp::Ordering;

use fp2bv::{BitVectors, Exception, Flags, Float, Format, Mode, RoundingMode, soft};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    Sqrt,
    Remainder,
    Fmod,
    RoundToIntegral,
    Min,
    Max,
    NextAfter,
    Scalb {
        width: u32,
    },
    Convert(Format),
    FromInt {
        width: u32,
        signed: bool,
    },
    ToInt {
        width: u32,
        signed: bool,
    },
    Equal,
    Less,
    LessEqual,
    /// Six bits: NaN, infinite, zero, subnormal, normal, sign.
    Classify,
    /// `copysign(-|x|, -y)`.
    Signs,
}

/// Operands; those that an operation does not have are zero.
pub type Operands = [u128; 3];
pub type Answer = (u128, Flags);

pub fn format(exponent_bits: u32, precision: u32) -> Format {
    Format::new(exponent_bits, precision).unwrap()
}

impl Operation {
    /// Every operation, with integers and other formats that are small.
    pub fn all() -> Vec<Self> {
        use Operation::*;
        let mut all = vec![
            Add,
            Sub,
            Mul,
            Div,
            Fma,
            Sqrt,
            Remainder,
            Fmod,
            RoundToIntegral,
            Min,
            Max,
            NextAfter,
        ];
        all.extend([
            Equal,
            Less,
            LessEqual,
            Classify,
            Signs,
            Scalb { width: 3 },
            Scalb { width: 7 },
        ]);
        all.extend([(2, 2), (2, 6), (3, 3), (4, 2), (5, 7)].map(|(e, p)| Convert(format(e, p))));
        for width in [1, 2, 4, 9] {
            for signed in [false, true] {
                all.extend([FromInt { width, signed }, ToInt { width, signed }]);
            }
        }
        all
    }

    pub fn operand_widths(self, format: Format) -> Vec<u32> {
        match self {
            Self::Fma => vec![format.width(); 3],
            Self::Scalb { width } => vec![format.width(), width],
            Self::FromInt { width, .. } => vec![width],
            Self::Sqrt
            | Self::RoundToIntegral
            | Self::Convert(_)
            | Self::ToInt { .. }
            | Self::Classify => vec![format.width()],
            _ => vec![format.width(); 2],
        }
    }

    /// The format of the result, if that is a float.
    pub fn result_format(self, format: Format) -> Option<Format> {
        match self {
            Self::Convert(target) => Some(target),
            Self::ToInt { .. } | Self::Equal | Self::Less | Self::LessEqual | Self::Classify => {
                None
            }
            _ => Some(format),
        }
    }

    /// Whether two answers are the same, taking all NaNs for one.
    pub fn agree(self, format: Format, x: Answer, y: Answer) -> bool {
        let is_nan = |bits| {
            self.result_format(format)
                .is_some_and(|format| soft::Float::from_bits(format, bits).is_nan())
        };
        x.1 == y.1 && (x.0 == y.0 || is_nan(x.0) && is_nan(y.0))
    }

    pub fn on_numbers(self, format: Format, mode: RoundingMode, operands: Operands) -> Answer {
        let [x, y, z] = operands.map(|bits| soft::Float::from_bits(format, bits));
        let test = |holds: bool, invalid: bool| {
            (
                holds.into(),
                invalid.then_some(Exception::Invalid).into_iter().collect(),
            )
        };
        let (result, flags) = match self {
            Self::Add => x.add(y, mode),
            Self::Sub => x.sub(y, mode),
            Self::Mul => x.mul(y, mode),
            Self::Div => x.div(y, mode),
            Self::Fma => x.fma(y, z, mode),
            Self::Sqrt => x.sqrt(mode),
            Self::Remainder => x.remainder(y),
            Self::Fmod => x.fmod(y),
            Self::RoundToIntegral => x.round_to_integral(mode),
            Self::Min => x.min(y),
            Self::Max => x.max(y),
            Self::NextAfter => x.next_after(y),
            Self::Scalb { width } => {
                x.scalb((operands[1] as i64) << (64 - width) >> (64 - width), mode)
            }
            Self::Convert(target) => x.convert(target, mode),
            Self::FromInt { width, signed } => {
                soft::Float::from_int(format, mode, operands[0], width, signed)
            }
            Self::Signs => (x.abs().neg().copysign(y.neg()), Flags::NONE),
            Self::ToInt { width, signed } => return x.to_int(mode, width, signed),
            Self::Equal => {
                return test(
                    x.compare(y) == Some(Ordering::Equal),
                    x.is_signaling() || y.is_signaling(),
                );
            }
            Self::Less => {
                return test(x.compare(y) == Some(Ordering::Less), x.compare(y).is_none());
            }
            Self::LessEqual => {
                return test(
                    x.compare(y).is_some_and(Ordering::is_le),
                    x.compare(y).is_none(),
                );
            }
            Self::Classify => {
                let classes = [
                    x.is_nan(),
                    x.is_infinite(),
                    x.is_zero(),
                    x.is_subnormal(),
                    x.is_normal(),
                    x.sign_bit(),
                ];
                return (
                    classes
                        .iter()
                        .fold(0, |bits, &class| bits << 1 | u128::from(class)),
                    Flags::NONE,
                );
            }
        };
        (result.bits(), flags)
    }

    /// The bits of the result, and the exceptions in the order of `Exception::ALL`.
    pub fn build<B: BitVectors>(
        self,
        b: &B,
        format: Format,
        mode: Mode<B>,
        operands: &[B::Word],
    ) -> (B::Word, [B::Bit; 5]) {
        let float = |index: usize| Float::from_bits(b, format, operands[index]);
        let only_invalid = |invalid| {
            Exception::ALL.map(|exception| b.and(invalid, b.truth(exception == Exception::Invalid)))
        };
        let test = |holds, invalid| (b.repeat(holds, 1), only_invalid(invalid));
        let (result, raised) = match self {
            Self::Add => float(0).add(b, float(1), mode),
            Self::Sub => float(0).sub(b, float(1), mode),
            Self::Mul => float(0).mul(b, float(1), mode),
            Self::Div => float(0).div(b, float(1), mode),
            Self::Fma => float(0).fma(b, float(1), float(2), mode),
            Self::Sqrt => float(0).sqrt(b, mode),
            Self::Remainder => float(0).remainder(b, float(1)),
            Self::Fmod => float(0).fmod(b, float(1)),
            Self::RoundToIntegral => float(0).round_to_integral(b, mode),
            Self::Min => float(0).min(b, float(1)),
            Self::Max => float(0).max(b, float(1)),
            Self::NextAfter => float(0).next_after(b, float(1)),
            Self::Scalb { .. } => float(0).scalb(b, operands[1], mode),
            Self::Convert(target) => float(0).convert(b, target, mode),
            Self::FromInt { signed, .. } => Float::from_int(b, format, operands[0], signed, mode),
            Self::ToInt { width, signed } => {
                let (word, raised) = float(0).to_int(b, width, signed, mode);
                return (
                    word,
                    Exception::ALL.map(|exception| raised.contains(exception)),
                );
            }
            Self::Equal => {
                return test(
                    float(0).equal(b, float(1)),
                    b.or(float(0).is_signaling(b), float(1).is_signaling(b)),
                );
            }
            Self::Less => return test(float(0).less(b, float(1)), float(0).unordered(b, float(1))),
            Self::LessEqual => {
                return test(
                    float(0).less_equal(b, float(1)),
                    float(0).unordered(b, float(1)),
                );
            }
            Self::Signs => {
                return (
                    float(0)
                        .abs(b)
                        .neg(b)
                        .copysign(b, float(1).neg(b))
                        .to_bits(b),
                    only_invalid(b.truth(false)),
                );
            }
            Self::Classify => {
                let x = float(0);
                let classes = [
                    x.is_nan(),
                    x.is_infinite(),
                    x.is_zero(),
                    x.is_subnormal(b),
                    x.is_normal(b),
                    x.sign_bit(b),
                ];
                return (
                    classes
                        .into_iter()
                        .fold(b.zeros(0), |word, class| b.append(word, class)),
                    only_invalid(b.truth(false)),
                );
            }
        };
        (
            result.to_bits(b),
            Exception::ALL.map(|exception| raised.contains(exception)),
        )
    }
}

/// The mode at the position `selector` in `RoundingMode::ALL`, or the last one.
pub fn selected_mode<B: BitVectors>(b: &B, selector: B::Word) -> Mode<B> {
    Mode::symbolic(|mode| match mode {
        RoundingMode::TowardZero => b.top_bit(selector),
        _ => b.equal(selector, b.constant(3, mode as u128)),
    })
}
