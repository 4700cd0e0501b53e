//! The template of each form: the one definition of the ways of rounding, as vector instructions.

use super::codes::{self, choose};
use super::runtime::{self, Coins};
use super::template::{Builder, Constants, Source, Step, Template, Word, intern};
use crate::binary::{Form, Shape};
use fpverify_cfa::{FloatOp, Format, RoundingMode};
use fpverify_interpreter::stochastic::{Bitwise, Calculator, Key, Lot, Rounding, round};
use iced_x86::Code;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const SINGLE: Format = Format::BINARY32;
const DOUBLE: Format = Format::BINARY64;

/// The templates of one way of rounding.
pub(crate) struct Templates {
    pub(super) rounding: Rounding,
    pub(super) constants: Constants,
    made: FxHashMap<(Form, bool), Arc<Template>>,
    /// The forms that code leaves to the tracer, by their numbers.
    forms: Vec<Form>,
}

impl Templates {
    pub fn new(rounding: Rounding) -> Self {
        Self {
            rounding,
            constants: Constants::default(),
            made: FxHashMap::default(),
            forms: Vec::new(),
        }
    }

    /// The bytes from [`runtime::CONSTANTS`] on.
    pub fn constant_bytes(&self) -> Vec<u8> {
        self.constants.0.concat()
    }

    pub fn form(&self, number: u8) -> Option<Form> {
        self.forms.get(usize::from(number)).copied()
    }

    pub(super) fn number_of(&mut self, form: Form) -> u8 {
        let position = intern(&mut self.forms, form);
        position.try_into().expect("there are fewer than 256 forms")
    }

    pub(super) fn get(&mut self, form: Form, is_careful: bool) -> Arc<Template> {
        let make = || {
            let rounding = self.rounding;
            let mut builder = Builder::new(
                form.lanes,
                &mut self.constants,
                rounding.picks_neighbour(),
                is_careful,
            );
            let result = builder.compute(form, rounding);
            Arc::new(builder.finish(result))
        };
        self.made
            .entry((form, is_careful))
            .or_insert_with(make)
            .clone()
    }
}

pub(super) fn sign_bit(format: Format) -> u64 {
    1 << (format.width() - 1)
}

impl Builder<'_> {
    fn compute(&mut self, form: Form, rounding: Rounding) -> Word {
        let input = |position| Word {
            source: Source::Input(position),
            format: form.from,
        };
        let mut operands: Vec<_> = (0..form.arity()).map(input).collect();
        match form.shape {
            Shape::Plain(op, signs) => {
                for (position, lanes) in [(0, [signs.first; 2]), (form.arity() - 1, signs.last)] {
                    if lanes != [false; 2] {
                        let bit = |lane| u64::from(lanes[lane as usize % 2]) * sign_bit(form.from);
                        let signs = self.vector(form.from, bit);
                        operands[position] = self.combine(&codes::XOR, operands[position], signs);
                    }
                }
                round(self, rounding, op, &operands)
            }
            Shape::Horizontal(op) => {
                let even_and_odd = if form.from == SINGLE {
                    [0x88, 0xdd]
                } else {
                    [0, 0xf]
                };
                let terms =
                    even_and_odd.map(|lanes| self.apply_with(&codes::SHUFFLE, &operands, lanes));
                round(self, rounding, op, &terms)
            }
            Shape::FromInteger { signed } => {
                self.convert_integer(operands[0], signed, form.to, rounding)
            }
            Shape::Pair => {
                // An infinity leaves no finite rest, and a zero must keep its sign.
                let (sum, size) = (
                    round(self, rounding, FloatOp::Add, &operands),
                    self.abs(operands[1]),
                );
                let [zero, infinity] =
                    [0.0, f64::INFINITY].map(|number| self.number(form.from, number));
                let (is_some, is_finite) = (self.less(zero, size), self.less(size, infinity));
                let is_inexact = self.combine(&codes::AND, is_some, is_finite);
                self.by_sign(is_inexact, [sum, operands[0]])
            }
            Shape::Argument => {
                let rounding = match rounding {
                    Rounding::Flush { operands, .. } => Rounding::Flush {
                        operands,
                        results: false,
                    },
                    _ => rounding,
                };
                round(self, rounding, form.op(), &operands)
            }
        }
    }

    /// Each half of an integer becomes a float exactly, as the digits of a power of two that is
    /// then taken away. Their sum is the one operation that rounds.
    fn convert_integer(
        &mut self,
        integer: Word,
        signed: bool,
        to: Format,
        rounding: Rounding,
    ) -> Word {
        let (format, half) = (integer.format, integer.format.width() / 2);
        let offset = u64::from(signed) * sign_bit(format);
        let (offset_bits, low_bits) = (
            self.bits(format, offset),
            self.bits(format, (1 << half) - 1),
        );
        let unsigned = self.combine(&codes::XOR, integer, offset_bits);
        let digits = [
            self.shift_right(unsigned, half),
            self.combine(&codes::AND, integer, low_bits),
        ];
        let terms =
            [(digits[0], half, offset), (digits[1], 0, 0)].map(|(digits, shift, offset)| {
                let power = 2f64.powi((format.precision() - 1 + shift) as i32);
                let (power, excess) = (
                    self.number(format, power),
                    self.number(format, power + offset as f64),
                );
                let number = self.combine(&codes::OR, digits, power);
                self.apply(&codes::SUB, &[number, excess])
            });
        if format == to && self.rounds_upward {
            return round(self, rounding, FloatOp::Add, &terms);
        }
        let mut sum = self.apply(&codes::ADD, &terms);
        if format != to {
            let low = self.apply(&codes::SUB, &[sum, terms[0]]);
            let error = self.combine(&codes::XOR, low, terms[1]);
            self.add_doubt(error);
            if !self.rounds_upward {
                sum = self.upward(FloatOp::Convert(to), &[sum]);
            }
        }
        round(self, rounding, FloatOp::Convert(to), &[sum])
    }

    pub(super) fn abs(&mut self, word: Word) -> Word {
        let others = self.bits(word.format, sign_bit(word.format) - 1);
        self.combine(&codes::AND, word, others)
    }

    pub(super) fn negate(&mut self, word: Word) -> Word {
        let bit = self.bits(word.format, sign_bit(word.format));
        self.combine(&codes::XOR, word, bit)
    }

    pub(super) fn fused(&mut self, table: &[Code], operands: [Word; 3]) -> Word {
        let step = self.step(table, &operands);
        self.push(Step {
            is_fused: true,
            ..step
        })
    }

    /// The same numbers in a format that is at least as wide.
    pub(super) fn widen(&mut self, word: Word, format: Format) -> Word {
        match word.format == format {
            true => word,
            false => self.widening(&codes::WIDEN, word),
        }
    }

    fn widening(&mut self, table: &[Code], word: Word) -> Word {
        let step = self
            .step(table, &[word])
            .with_code(choose(table, DOUBLE, self.lanes));
        self.push(step.giving(DOUBLE))
    }

    /// An operation in the mode that the processor is in, or in the program's.
    fn arithmetic(&mut self, op: FloatOp, operands: &[Word], is_nearest: bool) -> Word {
        // The scalar forms of one operand take a second, for the other lanes.
        let twice = [operands[0]; 2];
        let single = &twice[..if self.lanes == 1 { 2 } else { 1 }];
        let step = match op {
            FloatOp::Add => self.step(&codes::ADD, operands),
            FloatOp::Sub => self.step(&codes::SUB, operands),
            FloatOp::Mul => self.step(&codes::MUL, operands),
            FloatOp::Div => self.step(&codes::DIV, operands),
            FloatOp::Fma => Step {
                is_fused: true,
                ..self.step(&codes::FMADD, operands)
            },
            FloatOp::Sqrt => self.step(&codes::SQRT, single),
            FloatOp::Convert(format) if format == operands[0].format => return operands[0],
            _ => self.step(&codes::NARROW, single).giving(SINGLE),
        };
        self.push(Step { is_nearest, ..step })
    }
}

impl Calculator for Builder<'_> {
    type Word = Word;

    fn format(&self, word: Word) -> Format {
        word.format
    }

    fn constant(&mut self, format: Format, bits: u128) -> Word {
        self.bits(format, bits as u64)
    }

    fn key(&mut self, format: Format, key: Key) -> Word {
        Word {
            source: Source::Memory(runtime::key(format, key)),
            format,
        }
    }

    /// The lanes get the generator's 32 bits times different odd numbers.
    fn draw(&mut self, format: Format) -> Word {
        let step = self.step(
            &codes::MOVE,
            &[Word {
                source: Source::Random,
                format: SINGLE,
            }],
        );
        // With lanes this narrow, the state is always taken to be in 128 bits.
        let state = self.push(
            step.with_code(Code::VEX_Vmovd_xmm_rm32)
                .giving(Format::BINARY16),
        );
        let step = self.step(&codes::BROADCAST, &[state]).with_code(choose(
            &codes::BROADCAST,
            format,
            self.lanes,
        ));
        let repeated = self.push(step.giving(format));
        if self.lanes == 1 {
            return repeated;
        }
        let mut random = fpverify_interpreter::stochastic::Random(0);
        let factors: [u64; 8] = std::array::from_fn(|_| random.bits() | 0x1_0000_0001);
        let factors = self.vector(format, |lane| factors[lane as usize]);
        self.combine(&codes::PARTS_MUL, repeated, factors)
    }

    fn coin(&mut self, format: Format) -> Word {
        Word {
            source: Source::Coins(Coins::Masks(format.width() / 8)),
            format,
        }
    }

    fn bitwise(&mut self, op: Bitwise, a: Word, b: Word) -> Word {
        let table = match op {
            Bitwise::And
                if let Source::Coins(Coins::Masks(bytes)) = a.source
                    && b == self.bits(a.format, sign_bit(a.format)) =>
            {
                return Word {
                    source: Source::Coins(Coins::Signs(bytes)),
                    ..a
                };
            }
            Bitwise::And => &codes::AND,
            Bitwise::Or => &codes::OR,
            Bitwise::Xor => &codes::XOR,
            Bitwise::Add => &codes::INTEGER_ADD,
            Bitwise::MulParts => &codes::PARTS_MUL,
        };
        self.combine(table, a, b)
    }

    fn add_parts(&mut self, word: Word) -> Word {
        if word.format == SINGLE {
            return word;
        }
        let swapped = self.apply_with(&codes::PARTS_SHUFFLE, &[word], 0xb1);
        self.combine(&codes::PARTS_ADD, word, swapped)
    }

    fn shift_right(&mut self, word: Word, amount: u32) -> Word {
        let word = self.in_register(word);
        self.apply_with(&codes::SHIFT_RIGHT, &[word], amount as u8)
    }

    fn resize(&mut self, word: Word, format: Format) -> Word {
        if word.format == format {
            word
        } else if format == DOUBLE {
            let extended = self.widening(&codes::ZERO_EXTEND, word);
            self.apply_with(&codes::SHIFT_LEFT, &[extended], 32)
        } else if self.lanes <= 2 {
            self.apply_with(&codes::PARTS_SHUFFLE, &[word], 0xdd)
                .cast(SINGLE)
        } else {
            let odd_parts =
                self.vector(DOUBLE, |lane| [3 << 32 | 1, 7 << 32 | 5][lane as usize % 2]);
            let step = self.step(&codes::MOVE, &[odd_parts, word]);
            self.push(step.with_code(Code::VEX_Vpermd_ymm_ymm_ymmm256))
                .cast(SINGLE)
        }
    }

    fn less(&mut self, a: Word, b: Word) -> Word {
        self.apply_with(&codes::COMPARE, &[a, b], codes::LESS)
    }

    fn by_sign(&mut self, word: Word, [first, second]: [Word; 2]) -> Word {
        let word = self.in_register(word);
        self.apply(&codes::SELECT, &[second, first, word])
    }

    fn min(&mut self, a: Word, b: Word) -> Word {
        self.apply(&codes::MIN, &[a, b])
    }

    fn max(&mut self, a: Word, b: Word) -> Word {
        self.apply(&codes::MAX, &[a, b])
    }

    fn step_down(&mut self, word: Word, mask: Word) -> Word {
        self.combine(&codes::INTEGER_ADD, word, mask)
    }

    fn upward(&mut self, op: FloatOp, operands: &[Word]) -> Word {
        self.arithmetic(op, operands, false)
    }

    fn nearest(&mut self, op: FloatOp, operands: &[Word], mode: RoundingMode) -> Word {
        let even = self.arithmetic(op, operands, self.rounds_upward);
        // A root is never halfway.
        if mode == RoundingMode::NearestEven || op == FloatOp::Sqrt {
            return even;
        }
        let ends = [RoundingMode::Downward, RoundingMode::Upward]
            .map(|mode| round(self, Rounding::Ieee(mode), op, operands));
        self.away_if_halfway(op, operands, ends, even)
    }

    fn by_distance(&mut self, lot: Lot<Word>, choices: [Word; 2]) -> Word {
        let goes_down = self.is_far_below(lot);
        self.by_sign(goes_down, choices)
    }

    /// A number that is normal in the narrow format is rounded as an integer, and a smaller one by
    /// adding a number whose last digit is the least subnormal.
    fn narrow(&mut self, word: Word, narrow: Format) -> Word {
        let format = word.format;
        if narrow == SINGLE {
            let narrowed = self.arithmetic(FloatOp::Convert(SINGLE), &[word], false);
            return self.widen(narrowed, format);
        }
        let (size, dropped) = (self.abs(word), format.precision() - narrow.precision());
        let [one, almost_half, kept] =
            [1, (1 << (dropped - 1)) - 1, u64::MAX << dropped].map(|bits| self.bits(format, bits));
        let shifted = self.shift_right(size, dropped);
        let is_odd = self.combine(&codes::AND, shifted, one);
        let raised = [almost_half, is_odd].into_iter().fold(size, |sum, term| {
            self.combine(&codes::INTEGER_ADD, sum, term)
        });
        let normal = self.combine(&codes::AND, raised, kept);
        let least = 2f64.powi(narrow.min_exponent());
        let greatest =
            2f64.powi(narrow.max_exponent()) * (2.0 - 2f64.powi(1 - narrow.precision() as i32));
        let numbers = [
            least,
            least * 2f64.powi(dropped as i32),
            greatest,
            f64::INFINITY,
        ];
        let [least, shift, greatest, infinity] = numbers.map(|number| self.number(format, number));
        let sum = self.apply(&codes::ADD, &[size, shift]);
        let subnormal = self.apply(&codes::SUB, &[sum, shift]);
        // A NaN is not above anything, and the sums keep it.
        let (is_normal, overflows) = (self.less(least, size), self.less(greatest, normal));
        let normal = self.by_sign(overflows, [infinity, normal]);
        let (rounded, sign) = (
            self.by_sign(is_normal, [normal, subnormal]),
            self.combine(&codes::XOR, word, size),
        );
        self.combine(&codes::OR, rounded, sign)
    }
}
