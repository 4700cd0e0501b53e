//! A reference for tiny formats: exact fractions, rounded by searching the list of all values.

use std::cmp::Ordering;

use fp2bv::{Exception, Flags, Format, RoundingMode};
use num_bigint::BigInt;
use num_rational::BigRational as Ratio;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::operation::{Answer, Operands, Operation};

fn whole(value: i128) -> Ratio {
    Ratio::from_integer(BigInt::from(value))
}

fn power_of_two(exponent: i32) -> Ratio {
    whole(2).pow(exponent)
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits as i128) << (128 - width) >> (128 - width)
}

/// Whether to take the upper of two magnitudes around a value, given how that compares with
/// their midpoint.
fn takes_upper(mode: RoundingMode, negative: bool, lower_is_odd: bool, side: Ordering) -> bool {
    match mode {
        RoundingMode::NearestEven => side.is_gt() || side.is_eq() && lower_is_odd,
        RoundingMode::NearestAway => side.is_ge(),
        RoundingMode::Upward => !negative,
        RoundingMode::Downward => negative,
        RoundingMode::TowardZero => false,
    }
}

fn round_to_whole(value: &Ratio, mode: RoundingMode) -> Ratio {
    let lower = value.abs().floor();
    let side = (value.abs() - &lower).cmp(&power_of_two(-1));
    let up =
        !value.is_integer() && takes_upper(mode, value.is_negative(), lower.numer().bit(0), side);
    (lower + whole(up.into())) * value.signum()
}

pub struct Reference {
    format: Format,
    /// The magnitudes by encoding. Infinity stands for the power of two after the largest number.
    magnitudes: Vec<Ratio>,
}

impl Reference {
    pub fn new(format: Format) -> Self {
        let fraction_bits = format.precision() - 1;
        let bias = (1 << (format.exponent_bits() - 1)) - 1;
        let magnitude = |bits: i128| {
            let (field, fraction) = (bits >> fraction_bits, bits & ((1 << fraction_bits) - 1));
            whole(fraction | field.min(1) << fraction_bits)
                * power_of_two(field.max(1) as i32 - bias - fraction_bits as i32)
        };
        let infinity = ((1 << format.exponent_bits()) - 1) << fraction_bits;
        Self {
            format,
            magnitudes: (0..=infinity).map(magnitude).collect(),
        }
    }

    fn infinity(&self) -> usize {
        self.magnitudes.len() - 1
    }

    fn smallest_normal(&self) -> usize {
        1 << (self.format.precision() - 1)
    }

    fn encode(&self, negative: bool, index: usize) -> u128 {
        u128::from(negative) << (self.format.width() - 1) | index as u128
    }

    fn decode(&self, bits: u128) -> Operand {
        let sign = 1 << (self.format.width() - 1);
        let (negative, index) = (bits & sign != 0, (bits & (sign - 1)) as usize);
        let magnitude = self
            .magnitudes
            .get(index)
            .cloned()
            .unwrap_or_else(|| whole(1));
        let nan = index > self.infinity();
        Operand {
            negative,
            index,
            nan,
            signaling: nan && index & (self.smallest_normal() / 2) == 0,
            infinite: index == self.infinity(),
            value: if negative { -magnitude } else { magnitude },
        }
    }

    fn nan(&self, invalid: bool) -> Answer {
        (
            self.encode(false, self.infinity() + 1),
            raised([(Exception::Invalid, invalid)]),
        )
    }

    /// Rounds the magnitude that `compare` compares with any other.
    fn round_by(
        &self,
        negative: bool,
        mode: RoundingMode,
        compare: impl Fn(&Ratio) -> Ordering,
    ) -> Answer {
        let lower = self
            .magnitudes
            .partition_point(|magnitude| compare(magnitude).is_ge())
            - 1;
        let beyond = lower == self.infinity();
        let lower = lower.min(self.infinity() - 1);
        let inexact = compare(&self.magnitudes[lower]).is_ne();
        let rounds_up = |low: &Ratio, high: &Ratio, odd| {
            takes_upper(mode, negative, odd, compare(&((low + high) / whole(2))))
        };
        let index = lower
            + usize::from(
                inexact
                    && rounds_up(
                        &self.magnitudes[lower],
                        &self.magnitudes[lower + 1],
                        lower % 2 == 1,
                    ),
            );

        // With no least exponent, this would be the value just below the smallest normal one.
        let normal = &self.magnitudes[self.smallest_normal()];
        let before = normal - &self.magnitudes[1] / whole(2);
        let tiny = compare(&before).is_le()
            || compare(normal).is_lt() && !rounds_up(&before, normal, true);
        let flags = raised([
            (Exception::Inexact, inexact),
            (Exception::Underflow, inexact && tiny),
            (Exception::Overflow, beyond || index == self.infinity()),
        ]);
        (self.encode(negative, index), flags)
    }

    fn round(&self, value: &Ratio, zero_is_negative: bool, mode: RoundingMode) -> Answer {
        let magnitude = value.abs();
        self.round_by(
            if value.is_zero() {
                zero_is_negative
            } else {
                value.is_negative()
            },
            mode,
            |other| magnitude.cmp(other),
        )
    }

    fn sum(&self, x: &Operand, y: &Operand, mode: RoundingMode) -> Answer {
        match (x.infinite, y.infinite) {
            (true, true) if x.negative != y.negative => self.nan(true),
            (true, _) => self.infinite(x.negative),
            (_, true) => self.infinite(y.negative),
            _ => self.round(
                &(&x.value + &y.value),
                if x.negative == y.negative {
                    x.negative
                } else {
                    mode == RoundingMode::Downward
                },
                mode,
            ),
        }
    }

    fn infinite(&self, negative: bool) -> Answer {
        (self.encode(negative, self.infinity()), Flags::NONE)
    }

    pub fn answer(&self, operation: Operation, mode: RoundingMode, operands: Operands) -> Answer {
        use Operation::*;
        let [x, mut y, z] = operands.map(|bits| self.decode(bits));
        if let Scalb { .. } = operation {
            y = self.decode(0);
        }
        let (nan, signaling) = (
            x.nan || y.nan || z.nan,
            x.signaling || y.signaling || z.signaling,
        );
        let opposite = x.negative != y.negative;
        let test = |holds: bool, invalid| {
            (
                u128::from(holds && !nan),
                raised([(Exception::Invalid, invalid)]),
            )
        };
        match operation {
            Equal => test(x.value == y.value, signaling),
            Less => test(x.value < y.value, nan),
            LessEqual => test(x.value <= y.value, nan),
            Classify => {
                let class = [
                    x.nan,
                    x.infinite,
                    x.index == 0,
                    x.index < self.smallest_normal(),
                    true,
                ]
                .iter()
                .position(|&is| is);
                (32 >> class.unwrap() | u128::from(x.negative), Flags::NONE)
            }
            Signs => (self.encode(!y.negative, x.index), Flags::NONE),
            FromInt {
                width,
                signed: true,
            } => self.round(&whole(signed(operands[0], width)), false, mode),
            FromInt { .. } => self.round(&whole(operands[0] as i128), false, mode),
            ToInt { width, signed } => x.to_int(mode, width, signed),
            Min | Max if !signaling && x.nan != y.nan => {
                (operands[usize::from(x.nan)], Flags::NONE)
            }
            Convert(target) if nan => Self::new(target).nan(signaling),
            _ if nan => self.nan(signaling),
            Min => (operands[usize::from(x.value >= y.value)], Flags::NONE),
            Max => (operands[usize::from(x.value <= y.value)], Flags::NONE),
            NextAfter if x.value == y.value => (operands[1], Flags::NONE),
            NextAfter => self.step(&x, y.value > x.value),
            Add => self.sum(&x, &y, mode),
            Sub => self.sum(&x, &self.decode(self.encode(!y.negative, y.index)), mode),
            Mul | Fma if x.infinite && y.index == 0 || y.infinite && x.index == 0 => self.nan(true),
            Mul if x.infinite || y.infinite => self.infinite(opposite),
            Mul => self.round(&(x.value * y.value), opposite, mode),
            Fma => self.sum(
                &Operand {
                    negative: opposite,
                    infinite: x.infinite || y.infinite,
                    value: &x.value * y.value,
                    ..x
                },
                &z,
                mode,
            ),
            Div if x.index == y.index && (x.infinite || x.index == 0) => self.nan(true),
            Div if x.infinite || y.index == 0 => (
                self.infinite(opposite).0,
                raised([(Exception::DivisionByZero, !x.infinite)]),
            ),
            Div if y.infinite => (self.encode(opposite, 0), Flags::NONE),
            Div => self.round(&(x.value / y.value), opposite, mode),
            Remainder | Fmod if x.infinite || y.index == 0 => self.nan(true),
            Remainder | Fmod if y.infinite => (operands[0], Flags::NONE),
            Remainder | Fmod => {
                let quotient_mode = if operation == Fmod {
                    RoundingMode::TowardZero
                } else {
                    RoundingMode::NearestEven
                };
                let multiple = round_to_whole(&(&x.value / &y.value), quotient_mode) * y.value;
                self.round(&(x.value - multiple), x.negative, mode)
            }
            Sqrt if x.value.is_negative() => self.nan(true),
            Convert(target) if x.infinite => Self::new(target).infinite(x.negative),
            Sqrt | RoundToIntegral | Scalb { .. } if x.infinite => self.infinite(x.negative),
            Sqrt => self.round_by(x.negative, mode, |root| x.value.cmp(&(root * root))),
            RoundToIntegral => {
                let rounded = round_to_whole(&x.value, mode);
                let (bits, flags) = self.round(&rounded, x.negative, mode);
                (
                    bits,
                    flags | raised([(Exception::Inexact, rounded != x.value)]),
                )
            }
            Scalb { width } => self.round(
                &(x.value * power_of_two(signed(operands[1], width) as i32)),
                x.negative,
                mode,
            ),
            Convert(target) => Self::new(target).round(&x.value, x.negative, mode),
        }
    }

    fn step(&self, x: &Operand, upward: bool) -> Answer {
        let negative = if x.index == 0 { !upward } else { x.negative };
        let index = if negative == upward {
            x.index - 1
        } else {
            x.index + 1
        };
        let (overflow, underflow) = (index == self.infinity(), index < self.smallest_normal());
        let flags = raised([
            (Exception::Overflow, overflow),
            (Exception::Underflow, underflow),
            (Exception::Inexact, overflow || underflow),
        ]);
        (self.encode(negative, index), flags)
    }
}

struct Operand {
    negative: bool,
    index: usize,
    nan: bool,
    signaling: bool,
    infinite: bool,
    value: Ratio,
}

impl Operand {
    fn to_int(&self, mode: RoundingMode, width: u32, signed: bool) -> Answer {
        let min = if signed { -(1 << (width - 1)) } else { 0 };
        let max = min + (1 << width) - 1;
        let rounded = round_to_whole(&self.value, mode);
        let integer = match self {
            Self { nan: true, .. } => 0,
            Self {
                infinite: true,
                negative,
                ..
            } => {
                if *negative {
                    i128::MIN
                } else {
                    i128::MAX
                }
            }
            _ => rounded.to_i128().unwrap(),
        };
        let invalid = self.nan || !(min..=max).contains(&integer);
        let flags = raised([
            (Exception::Invalid, invalid),
            (Exception::Inexact, !invalid && rounded != self.value),
        ]);
        (integer.clamp(min, max) as u128 & ((1 << width) - 1), flags)
    }
}

fn raised<const N: usize>(exceptions: [(Exception, bool); N]) -> Flags {
    exceptions
        .into_iter()
        .filter(|exception| exception.1)
        .map(|exception| exception.0)
        .collect()
}
