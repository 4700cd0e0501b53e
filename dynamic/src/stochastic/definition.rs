//! What each way of rounding does.
//!
//! Everything is built from operations that round upward, because rounding `x` down is negating
//! what `-x` rounds up to. A processor can then stay in one mode, and needs no residual to find
//! the neighbours, so underflow and overflow are no special cases.

use super::{Draw, Odds, Rounding};
use fpverify_cfa::{FloatOp, Format, RoundingMode, Value, convert};
use smallvec::SmallVec;

/// An operation on the bit patterns of two floats of one format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bitwise {
    /// And.
    And,
    /// Exclusive or.
    Xor,
    /// Wrapping sum.
    Add,
    /// Wrapping product.
    Mul,
}

/// Names a random number that is fixed for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub usize);

impl Key {
    /// The number of keys.
    pub const COUNT: usize = 10;
    const BIAS: Self = Self(0);
    const STIR: Self = Self(1);
    const GAP: Self = Self(2);
    const THIRD_OPERAND: Self = Self(3);

    fn of(op: FloatOp) -> Self {
        Self(match op {
            FloatOp::Add => 4,
            FloatOp::Sub => 5,
            FloatOp::Mul => 6,
            FloatOp::Div => 7,
            FloatOp::Fma => 8,
            _ => 9,
        })
    }
}

/// What [`round`] is written in. An `op` is a sum, difference, product, quotient, fused
/// multiply-add, square root, or conversion to a narrower format.
pub trait Calculator {
    /// A float, or as many bits. A mask has all bits set or none.
    type Word: Copy;

    /// The format whose width a word has.
    fn format(&self, word: Self::Word) -> Format;
    /// The word with these bits.
    fn constant(&mut self, format: Format, bits: u128) -> Self::Word;
    /// The leading bits of a key, made odd.
    fn key(&mut self, format: Format, key: Key) -> Self::Word;
    /// New random bits.
    fn draw(&mut self, format: Format) -> Self::Word;
    /// A zero with a new random sign.
    fn coin(&mut self, format: Format) -> Self::Word;

    /// Combines two bit patterns.
    fn bitwise(&mut self, op: Bitwise, a: Self::Word, b: Self::Word) -> Self::Word;
    /// Shifts in zeros from the left.
    fn shift_right(&mut self, word: Self::Word, amount: u32) -> Self::Word;
    /// A word of another width with the same leading bits.
    fn resize(&mut self, word: Self::Word, format: Format) -> Self::Word;
    /// The mask of `a < b`.
    fn less(&mut self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `a` if `a < b`, else `b`.
    fn min(&mut self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `a` if `a > b`, else `b`.
    fn max(&mut self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// The float just below a positive one if `mask` is set, else the same one.
    fn step_down(&mut self, word: Self::Word, mask: Self::Word) -> Self::Word;

    /// The result rounded toward positive infinity.
    fn upward(&mut self, op: FloatOp, operands: &[Self::Word]) -> Self::Word;
    /// The result in one of the two modes that round to nearest.
    fn nearest(&mut self, op: FloatOp, operands: &[Self::Word], mode: RoundingMode) -> Self::Word;
    /// `low` if the exact result is more than a share of the gap below `high`, else `high`. The
    /// share is the fraction made of the leading `precision - 1` bits of `draw`.
    fn by_distance(
        &mut self,
        op: FloatOp,
        operands: &[Self::Word],
        low_and_high: [Self::Word; 2],
        draw: Self::Word,
    ) -> Self::Word;
    /// The nearest number of a narrower format, still in the format of `word`.
    fn narrow(&mut self, word: Self::Word, format: Format) -> Self::Word;
}

type Operands<C> = SmallVec<[<C as Calculator>::Word; 3]>;

/// The result of an operation under a way of rounding.
pub fn round<C: Calculator>(
    calculator: &mut C,
    rounding: Rounding,
    op: FloatOp,
    operands: &[C::Word],
) -> C::Word {
    let format = match op {
        FloatOp::Convert(format) => format,
        _ => calculator.format(operands[0]),
    };
    Operation {
        calculator,
        op,
        format,
    }
    .round(rounding, operands)
}

struct Operation<'c, C> {
    calculator: &'c mut C,
    op: FloatOp,
    /// The format of the result.
    format: Format,
}

impl<C: Calculator> Operation<'_, C> {
    fn round(&mut self, rounding: Rounding, operands: &[C::Word]) -> C::Word {
        match rounding {
            Rounding::Ieee(RoundingMode::Upward) => self.high(operands),
            Rounding::Ieee(RoundingMode::Downward) => self.low(operands),
            Rounding::Ieee(RoundingMode::TowardZero) => {
                let sign = self.sign_of_result(operands);
                let down = self.negate(sign);
                self.neighbour(operands, down)
            }
            Rounding::Ieee(mode) => self.calculator.nearest(self.op, operands, mode),
            Rounding::AwayFromZero => {
                let down = self.sign_of_result(operands);
                self.neighbour(operands, down)
            }
            Rounding::Farthest => {
                let (low, high) = (self.low(operands), self.high(operands));
                let low = self.calculator.min(low, high);
                let nearest = self.round(Rounding::NEAREST, operands);
                let both = self.xor(low, high);
                self.xor(both, nearest)
            }
            Rounding::Chance(odds, draw @ (Draw::Symmetric | Draw::SymmetricGap)) => {
                let sign = self.sign_of_result(operands);
                let positive = self.mirror(operands, sign);
                let magnitude = self.by_chance(odds, draw, &positive);
                self.xor(magnitude, sign)
            }
            Rounding::Chance(odds, draw) => self.by_chance(odds, draw, operands),
            Rounding::Narrow(format) => {
                let narrow = |&word| self.narrow(word, format);
                let operands: Operands<C> = operands.iter().map(narrow).collect();
                let result = self.round(Rounding::NEAREST, &operands);
                self.narrow(result, format)
            }
            Rounding::Flush {
                operands: flush_operands,
                results,
            } => {
                let flush = |&word| self.flush_if(flush_operands, word);
                let operands: Operands<C> = operands.iter().map(flush).collect();
                let result = self.round(Rounding::NEAREST, &operands);
                self.flush_if(results, result)
            }
        }
    }

    fn by_chance(&mut self, odds: Odds, draw: Draw, operands: &[C::Word]) -> C::Word {
        if (odds, draw) == (Odds::Even, Draw::Fresh) {
            let down = self.calculator.coin(self.format);
            return self.neighbour(operands, down);
        }
        let mut bits = self.draw(draw, operands);
        match odds {
            Odds::Even => {}
            Odds::Biased => {
                // The sum of two fractions carries with a probability that one of them sets.
                let bias = self.calculator.key(self.format, Key::BIAS);
                let [a, b] = [bits, bias].map(|word| self.calculator.shift_right(word, 1));
                bits = self.calculator.bitwise(Bitwise::Add, a, b);
            }
            Odds::Nearness => {
                let ends = [self.low(operands), self.high(operands)];
                return self.calculator.by_distance(self.op, operands, ends, bits);
            }
        }
        let down = self.sign(bits);
        self.neighbour(operands, down)
    }

    /// Bits whose leading ones are uniformly distributed.
    fn draw(&mut self, draw: Draw, operands: &[C::Word]) -> C::Word {
        match draw {
            Draw::Fresh => self.calculator.draw(self.format),
            Draw::Operands => self.hash(Key::of(self.op), operands),
            Draw::Gap | Draw::SymmetricGap => {
                let high = self.high(operands);
                self.hash(Key::GAP, &[high])
            }
            Draw::Commutative | Draw::Symmetric => {
                let (mut op, mut operands) = (self.op, Operands::<C>::from_slice(operands));
                if op == FloatOp::Sub {
                    (op, operands[1]) = (FloatOp::Add, self.negate(operands[1]));
                }
                if draw == Draw::Symmetric
                    && matches!(op, FloatOp::Mul | FloatOp::Div | FloatOp::Fma)
                {
                    let sign = self.sign(operands[1]);
                    operands[0] = self.xor(operands[0], sign);
                    operands[1] = self.xor(operands[1], sign);
                    if op == FloatOp::Fma {
                        operands[0] = self.abs(operands[0]);
                    }
                }
                if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma) {
                    let (a, b) = (operands[0], operands[1]);
                    operands[0] = self.calculator.min(a, b);
                    operands[1] = self.calculator.max(a, b);
                }
                self.hash(Key::of(op), &operands)
            }
        }
    }

    /// Products carry low bits up and shifts carry high bits down, so all reach the leading ones.
    fn hash(&mut self, key: Key, words: &[C::Word]) -> C::Word {
        let half = self.calculator.format(words[0]).width() / 2;
        let mut hash = words[0];
        for (&word, key) in words[1..].iter().zip([key, Key::THIRD_OPERAND]) {
            let upper = self.calculator.shift_right(hash, half);
            let (scaled, mixed) = (self.times(hash, key), self.xor(word, upper));
            hash = self.calculator.bitwise(Bitwise::Add, scaled, mixed);
        }
        if words.len() == 1 {
            hash = self.times(hash, key);
        }
        let upper = self.calculator.shift_right(hash, half);
        let folded = self.xor(hash, upper);
        let stirred = self.times(folded, Key::STIR);
        self.calculator.resize(stirred, self.format)
    }

    fn high(&mut self, operands: &[C::Word]) -> C::Word {
        self.calculator.upward(self.op, operands)
    }

    fn low(&mut self, operands: &[C::Word]) -> C::Word {
        let down = self.sign_bit(self.format);
        self.directed(operands, down)
    }

    /// As [`Self::directed`], but an exact zero has the sign that nearest gives it.
    fn neighbour(&mut self, operands: &[C::Word], down: C::Word) -> C::Word {
        let result = self.directed(operands, down);
        if !matches!(self.op, FloatOp::Add | FloatOp::Sub | FloatOp::Fma) {
            return result;
        }
        let high = self.high(operands);
        self.calculator.min(result, high)
    }

    /// The result rounded downward if `down` is -0, and upward if it is +0.
    fn directed(&mut self, operands: &[C::Word], down: C::Word) -> C::Word {
        if self.op == FloatOp::Sqrt {
            // The square of an inexact root, rounded upward twice, is above the operand.
            let high = self.high(operands);
            let square = self.calculator.upward(FloatOp::Mul, &[high, high]);
            let up = self.negate(down);
            let square_if_down = self.xor(square, up);
            let steps = self.calculator.less(operands[0], square_if_down);
            return self.calculator.step_down(high, steps);
        }
        let mirrored = self.mirror(operands, down);
        let result = self.high(&mirrored);
        self.xor(result, down)
    }

    /// Operands whose exact result is negated if `sign` is -0.
    fn mirror(&mut self, operands: &[C::Word], sign: C::Word) -> Operands<C> {
        let positions: &[usize] = match self.op {
            FloatOp::Add | FloatOp::Sub => &[0, 1],
            FloatOp::Fma => &[0, 2],
            _ => &[0],
        };
        let sign = self
            .calculator
            .resize(sign, self.calculator.format(operands[0]));
        let mut mirrored = Operands::<C>::from_slice(operands);
        for &position in positions {
            mirrored[position] = self.xor(mirrored[position], sign);
        }
        mirrored
    }

    fn sign_of_result(&mut self, operands: &[C::Word]) -> C::Word {
        let signed = match self.op {
            FloatOp::Mul | FloatOp::Div => self.xor(operands[0], operands[1]),
            FloatOp::Sqrt => return self.calculator.constant(self.format, 0),
            _ => self.high(operands),
        };
        self.sign(signed)
    }

    fn narrow(&mut self, word: C::Word, format: Format) -> C::Word {
        if self.calculator.format(word).precision() <= format.precision() {
            return word;
        }
        self.calculator.narrow(word, format)
    }

    fn flush_if(&mut self, wanted: bool, word: C::Word) -> C::Word {
        if !wanted {
            return word;
        }
        let format = self.calculator.format(word);
        let one = convert(Value::from(1.0), format, RoundingMode::NearestEven);
        let power = Value::int(32, format.min_exponent().into());
        let scale = fpverify_cfa::Op::Float(FloatOp::Scalb);
        let least = fpverify_cfa::eval(scale, RoundingMode::NearestEven, &[one, power]);
        let least_normal = self.calculator.constant(format, least.bits());
        let magnitude = self.abs(word);
        let is_tiny = self.calculator.less(magnitude, least_normal);
        let dropped = self.calculator.bitwise(Bitwise::And, magnitude, is_tiny);
        self.xor(word, dropped)
    }

    fn times(&mut self, word: C::Word, key: Key) -> C::Word {
        let key = self.calculator.key(self.calculator.format(word), key);
        self.calculator.bitwise(Bitwise::Mul, word, key)
    }

    fn xor(&mut self, a: C::Word, b: C::Word) -> C::Word {
        self.calculator.bitwise(Bitwise::Xor, a, b)
    }

    fn sign_bit(&mut self, format: Format) -> C::Word {
        self.calculator.constant(format, 1 << (format.width() - 1))
    }

    fn sign(&mut self, word: C::Word) -> C::Word {
        let bit = self.sign_bit(self.calculator.format(word));
        self.calculator.bitwise(Bitwise::And, word, bit)
    }

    fn negate(&mut self, word: C::Word) -> C::Word {
        let bit = self.sign_bit(self.calculator.format(word));
        self.xor(word, bit)
    }

    fn abs(&mut self, word: C::Word) -> C::Word {
        let sign = self.sign(word);
        self.xor(word, sign)
    }
}
