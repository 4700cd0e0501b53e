//! Random computations that are small enough to run on every input.

use fastrand::Rng;
use fpverify_cfa::{FloatOp, Format, Id, IdVec, LibmFunction, Op, RoundingMode, Sort, Value};
use fpverify_encoder::{Term, Terms};

/// A random computation on a few inputs that have few values each.
pub(super) struct Generator {
    pub rng: Rng,
    format: Format,
    mode: RoundingMode,
    pub terms: Terms,
    pub floats: Vec<Term>,
    domains: Vec<Vec<Value>>,
    pub assumption: Term,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let tiny = [(3, 3), (4, 3), (3, 5)]
            .map(|(exponent, digits)| Format::new(exponent, digits).unwrap());
        let formats = [
            &tiny[..],
            &[
                Format::BINARY32,
                Format::BINARY32,
                Format::BINARY64,
                Format::BINARY16,
            ],
        ]
        .concat();
        let format = formats[rng.usize(..formats.len())];
        let mode = RoundingMode::ALL
            .get(rng.usize(..12))
            .copied()
            .unwrap_or_default();
        let terms = Terms::default();
        let assumption = terms.truth(true);
        let mut generator = Self {
            rng,
            format,
            mode,
            terms,
            floats: Vec::new(),
            domains: Vec::new(),
            assumption,
        };
        let inputs = generator.rng.usize(1..=3);
        (0..inputs).for_each(|_| generator.input([200, 20, 7][inputs - 1]));
        for _ in 0..generator.rng.usize(2..14) {
            let term = generator.operation();
            generator.floats.push(term);
        }
        generator
    }

    fn number(&mut self) -> Value {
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

    pub fn assume(&mut self, op: Op, operands: &[Term]) {
        let condition = self.terms.apply(op, operands);
        self.assumption = self.terms.and(self.assumption, condition);
    }

    /// Any float of a tiny format, neighbouring floats, or floats far apart made from an integer.
    fn input(&mut self, count: i128) {
        let sort = Sort::Float(self.format);
        let first = self
            .number()
            .ordinal()
            .min(Value::infinity(self.format).ordinal() - count);
        let first = first.max(!Value::infinity(self.format).ordinal());
        if sort.mask() < 2 * count as u128 {
            self.floats.push(self.terms.variable(sort));
            self.domains.push(
                (0..=sort.mask())
                    .map(|bits| Value::new(sort, bits))
                    .collect(),
            );
        } else if self.rng.bool() {
            let (input, at) = (self.terms.variable(sort), |ordinal| {
                Value::from_ordinal(self.format, ordinal)
            });
            // One more at each end, as a bound that is a zero admits both.
            let domain = (first - 1..=first + count).map(at).collect();
            let [low, high] = [first, first + count - 1].map(|end| self.terms.constant(at(end)));
            self.assume(Op::FLe, &[low, input]);
            self.assume(Op::FLe, &[input, high]);
            self.floats.push(input);
            self.domains.push(domain);
        } else {
            let width = count.ilog2() as u8 + 1;
            let input = self.terms.variable(Sort::Int(width));
            let conversion = FloatOp::FromInt {
                signed: self.rng.bool(),
                format: self.format,
            };
            let (whole, step) = (self.float(conversion, &[input]), self.constant());
            let scaled = self.float(FloatOp::Div, &[whole, step]);
            self.floats.push(scaled);
            self.domains.push(
                (0..1 << width)
                    .map(|number| Value::int(width, number))
                    .collect(),
            );
        }
    }

    fn constant(&mut self) -> Term {
        let value = self.number();
        self.terms.constant(value)
    }

    pub fn operand(&mut self) -> Term {
        let count = self.floats.len();
        let at = self.rng.usize(..count).max(self.rng.usize(..count));
        if self.rng.u8(..5) == 0 {
            self.constant()
        } else {
            self.floats[at]
        }
    }

    fn float(&mut self, op: FloatOp, operands: &[Term]) -> Term {
        self.terms
            .apply_rounded(Op::Float(op), self.mode, &operands[..op.arity()])
    }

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

    fn operation(&mut self) -> Term {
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

    /// The values of all terms at each point that meets the assumption.
    pub fn runs(&self) -> Vec<IdVec<Term, Value>> {
        let points = self.domains.iter().map(Vec::len).product();
        let run = |point: usize| {
            self.terms.evaluate(|variable| {
                let (before, domain) = (
                    &self.domains[..variable.index()],
                    &self.domains[variable.index()],
                );
                domain[point / before.iter().map(Vec::len).product::<usize>() % domain.len()]
            })
        };
        (0..points)
            .map(run)
            .filter(|values| values[self.assumption].is_true())
            .collect()
    }
}
