//! Computations on floats of one format: sums, products, clamps and detours through integers.

use super::Generator;
use crate::term::Term;
use fpverify_cfa::{FloatOp, LibmFunction, Op, Sort, Value};

impl Generator {
    /// Most often a small number.
    pub fn number(&mut self) -> Value {
        let real = match self.rng.u8(..16) {
            0..=4 => f64::from(self.rng.i8(-2..=3)),
            5 => (self.rng.f64() - 0.5) * 2f64.powi(self.format.max_exponent()) * 3.9,
            6 => (self.rng.f64() - 0.5) * 2f64.powi(self.format.min_exponent()),
            _ => self.rng.f64() * 6.0 - 3.0,
        };
        fpverify_cfa::eval(
            Op::Float(FloatOp::Convert(self.format)),
            self.mode,
            &[real.into()],
        )
    }

    /// Such a number as a term.
    pub fn constant(&mut self) -> Term {
        let value = self.number();
        self.terms.constant(value)
    }

    /// An earlier float, more often a late one, or a constant. All that was made must be floats.
    pub fn operand(&mut self) -> Term {
        let count = self.made.len();
        let at = self.rng.usize(..count).max(self.rng.usize(..count));
        if self.rng.u8(..5) == 0 {
            self.constant()
        } else {
            self.made[at]
        }
    }

    /// An operation, rounded in the mode of this graph. Surplus operands are ignored.
    pub fn float(&mut self, op: FloatOp, operands: &[Term]) -> Term {
        self.terms
            .apply_rounded(Op::Float(op), self.mode, &operands[..op.arity()])
    }

    /// Some comparison of two floats.
    pub fn test(&mut self, a: Term, b: Term) -> Term {
        let op = [Op::FLt, Op::FLt, Op::FLe, Op::FLe, Op::FEq][self.rng.usize(..5)];
        let operands = if self.rng.bool() { [a, b] } else { [b, a] };
        let test = self.terms.apply(op, &operands);
        if self.rng.u8(..4) == 0 {
            self.terms.not(test)
        } else {
            test
        }
    }

    /// A float such as numerical programs compute from earlier ones. It is not added to those.
    pub fn arithmetic(&mut self) -> Term {
        use FloatOp::*;
        let [a, b, c] = [(); 3].map(|()| self.operand());
        let zero = self.terms.constant(Value::new(Sort::Float(self.format), 0));
        match self.rng.u8(..20) {
            0..=7 => {
                let op = [Add, Sub, Mul, Div, Add, Sub, Mul][self.rng.usize(..7)];
                self.float(op, &[a, b])
            }
            8 | 9 => {
                let rare = [
                    Fma,
                    Sqrt,
                    Min,
                    Max,
                    RoundToIntegral(None),
                    Fmod,
                    Libm(LibmFunction::Tanh),
                    Libm(LibmFunction::Sin),
                    Libm(LibmFunction::Exp),
                ];
                let op = rare[self.rng.usize(..rare.len())];
                self.float(op, &[a, b, c])
            }
            10 => self
                .terms
                .apply(if self.rng.bool() { Op::FAbs } else { Op::FNeg }, &[a]),
            11..=14 => {
                let (negated, side) = (
                    self.terms.apply(Op::FNeg, &[a]),
                    if self.rng.bool() { zero } else { b },
                );
                let (test, other) = (
                    self.test(a, side),
                    [side, side, negated, c][self.rng.usize(..4)],
                );
                if self.rng.bool() {
                    self.terms.select(test, a, other)
                } else {
                    self.terms.select(test, other, a)
                }
            }
            15 | 16 => self.through_integers(a, b),
            _ => (0..self.rng.usize(3..7)).fold(zero, |sum, _| {
                let operands = [self.constant(), self.operand()];
                let product = self.float(Mul, &operands);
                let op = if self.rng.bool() { Add } else { Sub };
                self.float(op, &[sum, product])
            }),
        }
    }

    fn through_integers(&mut self, a: Term, b: Term) -> Term {
        let (signed, width) = (self.rng.u8(..4) != 0, [4, 8, 32][self.rng.usize(..3)]);
        let [a, mut b] = [a, b].map(|float| self.float(FloatOp::ToInt { signed, width }, &[float]));
        if self.rng.bool() {
            b = self.terms.int(width.into(), self.rng.i8(-2..=3));
        }
        let ops = [
            Op::Add,
            Op::Sub,
            Op::Mul,
            Op::SDiv,
            Op::Shl,
            Op::AShr,
            Op::LShr,
            Op::Xor,
            Op::SLt,
            Op::ULt,
            Op::Eq,
        ];
        let mut result = self.terms.apply(ops[self.rng.usize(..ops.len())], &[a, b]);
        if self.terms.sort(result) == Sort::BOOL {
            result = self.terms.select(result, a, b);
        }
        let extend = [
            Op::Not,
            Op::ZeroExtend(40),
            Op::SignExtend(40),
            Op::Extract { low: 0, width: 3 },
        ];
        result = self.terms.apply(extend[self.rng.usize(..4)], &[result]);
        self.float(
            FloatOp::FromInt {
                signed,
                format: self.format,
            },
            &[result],
        )
    }
}
