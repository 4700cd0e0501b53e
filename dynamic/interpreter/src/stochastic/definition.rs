//! What each way of rounding does.
//!
//! Everything is built from operations that round upward, because rounding `x` down is negating
//! what `-x` rounds up to. A processor can then stay in one mode, and needs no residual to find
//! the neighbours, so underflow and overflow are no special cases.

use super::{Bitwise, Calculator, Draw, Key, Lot, Odds, Rounding};
use fpverify_cfa::{FloatOp, Format, RoundingMode, Value};
use smallvec::SmallVec;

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
                let [low, high] = self.ends(operands);
                let nearest = self.round(Rounding::NEAREST, operands);
                let both = self.xor(low, high);
                self.xor(both, nearest)
            }
            Rounding::Chance(Odds::Even, Draw::Fresh) => self.by_coin(operands),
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

    fn by_coin(&mut self, operands: &[C::Word]) -> C::Word {
        let coin = self.calculator.coin(self.format);
        if !self.is_sum() {
            let down = self.sign(coin);
            return self.neighbour(operands, down);
        }
        // A set mask is a NaN, which `min` passes over. The first term, which a loop is likely to
        // be waiting for, is not delayed by the coin.
        let second = self.negated_second_term(operands);
        let vetoed = self.calculator.bitwise(Bitwise::Or, second, coin);
        let minus_low = self.calculator.upward(FloatOp::Sub, &[vetoed, operands[0]]);
        let (low, high) = (self.negate(minus_low), self.high(operands));
        self.calculator.min(low, high)
    }

    fn by_chance(&mut self, odds: Odds, draw: Draw, given: &[C::Word]) -> C::Word {
        // A symmetric mode rounds the magnitude, and gives the choices their sign back.
        let is_symmetric = matches!(draw, Draw::Symmetric | Draw::SymmetricGap);
        let sign = is_symmetric.then(|| self.sign_of_result(given));
        let operands = &match sign {
            Some(_) if matches!(self.op, FloatOp::Mul | FloatOp::Div) => {
                given.iter().map(|&word| self.abs(word)).collect()
            }
            Some(sign) => self.mirror(given, sign),
            None => Operands::<C>::from_slice(given),
        };
        let ends = match odds {
            // The same numbers as below, without waiting for the sign.
            Odds::Nearness if is_symmetric && self.is_sum() => {
                let (minus_low, high) = (self.negated_low(given), self.high(given));
                let minus_inner = self.calculator.min(minus_low, high);
                [
                    self.negate(minus_inner),
                    self.calculator.max(minus_low, high),
                ]
            }
            Odds::Nearness => [self.low(operands), self.high(operands)],
            _ => self.ends(operands),
        };
        let choices = ends
            .map(|end| sign.map_or(end, |sign| self.calculator.bitwise(Bitwise::Or, end, sign)));
        let bits = match draw {
            Draw::Fresh => self.calculator.draw(self.format),
            Draw::Operands => self.hash(Key::of(self.op), operands),
            Draw::Commutative | Draw::Symmetric => self.commutative_hash(operands, is_symmetric),
            Draw::Gap | Draw::SymmetricGap => self.hash(Key::GAP, &[ends[1]]),
        };
        match odds {
            Odds::Even => self.calculator.by_sign(bits, choices),
            Odds::Biased => {
                // The sum of two fractions carries with a probability that one of them sets.
                let bias = self.calculator.key(self.format, Key::BIAS);
                let [a, b] = [bits, bias].map(|word| self.calculator.shift_right(word, 1));
                let sum = self.add(a, b);
                self.calculator.by_sign(sum, choices)
            }
            Odds::Nearness => {
                let is_ordered = is_symmetric && self.is_sum();
                let ordered = is_ordered.then(|| self.terms_of_magnitude(given));
                let lot = Lot {
                    op: if is_ordered { FloatOp::Add } else { self.op },
                    operands: ordered.as_ref().map_or(operands, |terms| terms),
                    low_and_high: ends,
                    draw: bits,
                    is_ordered,
                };
                self.calculator.by_distance(lot, choices)
            }
        }
    }

    /// Two terms whose sum is the magnitude of this one, the greater first.
    fn terms_of_magnitude(&mut self, terms: &[C::Word]) -> [C::Word; 2] {
        let [a, b] = [self.abs(terms[0]), self.abs(terms[1])];
        let mut signs = self.xor(terms[0], terms[1]);
        if self.op == FloatOp::Sub {
            signs = self.negate(signs);
        }
        let (lesser, sign) = (self.calculator.min(a, b), self.sign(signs));
        [self.calculator.max(a, b), self.xor(lesser, sign)]
    }

    fn commutative_hash(&mut self, operands: &[C::Word], is_symmetric: bool) -> C::Word {
        let (mut op, mut operands) = (self.op, Operands::<C>::from_slice(operands));
        if op == FloatOp::Sub {
            (op, operands[1]) = (FloatOp::Add, self.negate(operands[1]));
        }
        if is_symmetric && op == FloatOp::Fma {
            (operands[0], operands[1]) = (self.abs(operands[0]), self.abs(operands[1]));
        }
        if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma) {
            let (a, b) = (operands[0], operands[1]);
            operands[0] = self.calculator.min(a, b);
            operands[1] = self.calculator.max(a, b);
        }
        self.hash(Key::of(op), &operands)
    }

    /// Bits whose leading ones are uniformly distributed, by the multiplications and shifts of
    /// MurmurHash. Were they linear in the words, the errors of a running sum would cancel better
    /// than chance lets them. The first word, which a loop is likely to be waiting for, comes last.
    fn hash(&mut self, key: Key, words: &[C::Word]) -> C::Word {
        let format = self.calculator.format(words[0]);
        let mut state = self.calculator.key(format, Key::SALT);
        let [second, third] = Key::LATER_OPERANDS;
        for (&word, key) in words.iter().zip([key, second, third]).rev() {
            let mixed = self.xor(state, word);
            let product = self.times(mixed, key);
            let shifted = self.calculator.shift_right(product, 15);
            state = self.xor(product, shifted);
        }
        let folded = self.calculator.add_parts(state);
        let bits = self.times(folded, Key::SALT);
        self.calculator.resize(bits, self.format)
    }

    fn is_sum(&self) -> bool {
        matches!(self.op, FloatOp::Add | FloatOp::Sub)
    }

    fn negated_second_term(&mut self, operands: &[C::Word]) -> C::Word {
        match self.op {
            FloatOp::Add => self.negate(operands[1]),
            _ => operands[1],
        }
    }

    fn negated_low(&mut self, terms: &[C::Word]) -> C::Word {
        let second = self.negated_second_term(terms);
        self.calculator.upward(FloatOp::Sub, &[second, terms[0]])
    }

    /// Both neighbours. If the result is exact they are the same, down to the sign of a zero.
    fn ends(&mut self, operands: &[C::Word]) -> [C::Word; 2] {
        let low = self.low(operands);
        [self.with_usual_zero(low, operands), self.high(operands)]
    }

    fn high(&mut self, operands: &[C::Word]) -> C::Word {
        self.calculator.upward(self.op, operands)
    }

    fn low(&mut self, operands: &[C::Word]) -> C::Word {
        if self.is_sum() {
            let negated = self.negated_low(operands);
            return self.negate(negated);
        }
        let down = self.sign_bit(self.format);
        self.directed(operands, down)
    }

    /// As [`Self::directed`], but an exact zero has the sign that nearest gives it.
    fn neighbour(&mut self, operands: &[C::Word], down: C::Word) -> C::Word {
        let result = self.directed(operands, down);
        self.with_usual_zero(result, operands)
    }

    /// Terms that cancel give -0 when rounding downward, and +0 in every other mode.
    fn with_usual_zero(&mut self, result: C::Word, operands: &[C::Word]) -> C::Word {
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
        let one = Value::nearest(1.0, format);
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
        self.calculator.bitwise(Bitwise::MulParts, word, key)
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
        let format = self.calculator.format(word);
        let others = self
            .calculator
            .constant(format, (1 << (format.width() - 1)) - 1);
        self.calculator.bitwise(Bitwise::And, word, others)
    }

    fn add(&mut self, a: C::Word, b: C::Word) -> C::Word {
        self.calculator.bitwise(Bitwise::Add, a, b)
    }
}
