//! Bounds on random functions in tiny formats, against both runs on every input.

use crate::analysis::{Effort, Goal, bound_all, tighten};
use crate::build::{Builder, Source};
use crate::interval::Interval;
use crate::method::Normalizer;
use crate::program::distance;
use crate::tape::Run;
use crate::{Arithmetic, Input, InputError};
use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Budget, Work};
use fpverify_cfa::{
    FloatClass, FloatOp, Format, Id, IdVec, LibmFunction, Op, RoundingMode, Sort, Value, convert,
    eval,
};
use fpverify_encoder::{Node, Term, Terms};
use fpverify_interpreter::exact::{Answer, Calculator, Real};

struct Function {
    rng: Rng,
    format: Format,
    mode: RoundingMode,
    arithmetic: Arithmetic,
    terms: Terms,
    floats: Vec<Term>,
    inputs: Vec<(Vec<Value>, InputError)>,
}

impl Function {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (exponent, precision) = [
            (3, 3),
            (3, 4),
            (4, 3),
            (4, 5),
            (5, 4),
            (5, 7),
            (5, 11),
            (8, 24),
            (11, 53),
        ][rng.usize(..9)];
        let mut function = Self {
            format: Format::new(exponent, precision).unwrap(),
            mode: RoundingMode::ALL
                .get(rng.usize(..8))
                .copied()
                .unwrap_or_default(),
            arithmetic: Arithmetic {
                may_fuse: rng.u8(..5) == 0,
                flushes: rng.u8(..10) == 0,
                ..Arithmetic::default()
            },
            rng,
            terms: Terms::default(),
            floats: Vec::new(),
            inputs: Vec::new(),
        };
        let count = function.rng.usize(1..=3);
        (0..count).for_each(|_| function.input([100, 11, 5][count - 1]));
        for _ in 0..function.rng.usize(1..8) {
            let term = function.statement();
            function.floats.push(term);
        }
        function
    }

    fn number(&mut self) -> Value {
        let real = match self.rng.u8(..12) {
            0..=3 => f64::from(self.rng.i8(-2..=4)) / 2.0,
            4 => (self.rng.f64() - 0.5) * 2f64.powi(self.format.min_exponent() + 2),
            _ => self.rng.f64() * 4.0 - 1.5,
        };
        convert(real.into(), self.format, RoundingMode::NearestEven)
    }

    fn input(&mut self, most: i128) {
        let (count, top) = (
            self.rng.i128(most / 2..=most),
            Value::infinity(self.format).ordinal(),
        );
        let first = self.number().ordinal() - count / 2;
        let values = (first.max(-top)..(first + count).min(top))
            .map(|it| Value::from_ordinal(self.format, it));
        let error = match self.rng.u8(..12) {
            0 => InputError {
                absolute: 1.0 / 64.0,
                relative: 0.0,
            },
            1 => InputError {
                absolute: 0.0,
                relative: 1.0 / 32.0,
            },
            _ => InputError::default(),
        };
        self.inputs.push((values.collect(), error));
        self.floats
            .push(self.terms.variable(Sort::Float(self.format)));
    }

    fn operand(&mut self) -> Term {
        let count = self.floats.len();
        if self.rng.u8(..4) == 0 {
            let value = self.number();
            return self.terms.constant(value);
        }
        self.floats[self.rng.usize(..count).max(self.rng.usize(..count))]
    }

    fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.terms
            .apply_verbatim(op, self.mode, &operands[..op.arity()])
    }

    fn float(&mut self, op: FloatOp, operands: &[Term]) -> Term {
        self.apply(Op::Float(op), operands)
    }

    fn test(&mut self, a: Term, b: Term) -> Term {
        let op = [
            Op::FLt,
            Op::FLt,
            Op::FLe,
            Op::FLe,
            Op::FEq,
            Op::Is(FloatClass::Zero),
        ][self.rng.usize(..6)];
        let sides = if self.rng.bool() { [a, b] } else { [b, a] };
        let test = self.apply(op, &sides);
        match self.rng.u8(..8) {
            0 => self.terms.not(test),
            1 => {
                let (c, op) = (
                    self.operand(),
                    if self.rng.bool() { Op::And } else { Op::Or },
                );
                let other = self.test(a, c);
                self.apply(op, &[test, other])
            }
            _ => test,
        }
    }

    fn statement(&mut self) -> Term {
        use {FloatOp::*, LibmFunction::*};
        let [a, b, c] = [(); 3].map(|()| self.operand());
        let zero = self.terms.constant(Value::new(Sort::Float(self.format), 0));
        let choice = self.rng.usize(..1 << 20);
        match self.rng.u8(..23) {
            0..=7 => self.float([Add, Sub, Mul, Div, Add, Sub, Mul][choice % 7], &[a, b]),
            8 | 9 => {
                let ops = [
                    Fma,
                    Sqrt,
                    Min,
                    Max,
                    RoundToIntegral(None),
                    RoundToIntegral(Some(RoundingMode::Downward)),
                    Fmod,
                    Remainder,
                ];
                self.float(ops[choice % ops.len()], &[a, b, c])
            }
            10 => self.float(
                Libm(
                    [
                        Sin, Cos, Exp, Log, Tanh, Atan, Pow, Hypot, Atan2, Erf, Tan, Cbrt,
                    ][choice % 12],
                ),
                &[a, b],
            ),
            11 => self.apply([Op::FAbs, Op::FNeg, Op::FAbs][choice % 3], &[a]),
            12..=15 => {
                let (negated, side) = (
                    self.apply(Op::FNeg, &[a]),
                    if self.rng.bool() { zero } else { b },
                );
                let (test, scaled) = (self.test(a, side), self.float(Mul, &[a, c]));
                let other = [side, negated, scaled, c][choice % 4];
                let arms = if self.rng.bool() {
                    [test, a, other]
                } else {
                    [test, other, a]
                };
                self.apply(Op::Select, &arms)
            }
            16 => {
                let [low, high] = [self.number(), self.number()].map(|it| self.terms.constant(it));
                let [is_low, is_high] =
                    [[a, low], [high, a]].map(|sides| self.apply(Op::FLt, &sides));
                let inner = self.apply(Op::Select, &[is_low, low, a]);
                self.apply(Op::Select, &[is_high, high, inner])
            }
            17 => {
                let (signed, format) = (self.rng.bool(), self.format);
                let [a, b] = [a, b].map(|it| {
                    self.float(
                        ToInt {
                            signed: true,
                            width: 4,
                        },
                        &[it],
                    )
                });
                let whole = self.apply(
                    [Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::AShr, Op::SDiv][choice % 6],
                    &[a, b],
                );
                self.float(FromInt { signed, format }, &[whole])
            }
            18 => {
                let other = Format::new(self.rng.u32(3..7), self.rng.u32(3..14)).unwrap();
                let [a, b] = [a, b].map(|it| self.float(Convert(other), &[it]));
                let mixed = self.float([Add, Mul, Sub][choice % 3], &[a, b]);
                self.float(Convert(self.format), &[mixed])
            }
            19 => {
                let (width, from_bits) = (self.format.width(), Op::FromBits(self.format));
                let [sign, rest] = [1 << (width - 1), (1 << (width - 1)) - 1]
                    .map(|it| self.terms.constant(Value::new(Sort::Int(width as u8), it)));
                let [a, b] = [a, b].map(|it| self.apply(Op::ToBits, &[it]));
                let [size, other] = [[a, rest], [b, sign]].map(|it| self.apply(Op::And, &it));
                let (op, operands) = [
                    (Op::And, [a, rest]),
                    (Op::Xor, [sign, a]),
                    (Op::Or, [a, sign]),
                    (Op::Or, [size, other]),
                ][choice % 4];
                let bits = self.apply(op, &operands);
                self.apply(from_bits, &[bits])
            }
            // A loop, which may go on only while a test holds.
            _ => (0..self.rng.usize(2..6)).fold(a, |state, _| {
                let product = self.float(Mul, &[state, b]);
                let next = self.float([Add, Sub][choice % 2], &[product, c]);
                let goes_on = self.apply(Op::FLt, &[state, c]);
                if choice.is_multiple_of(3) {
                    self.apply(Op::Select, &[goes_on, next, state])
                } else {
                    next
                }
            }),
        }
    }

    /// The computed run, with the liberties of the target taken at random.
    fn computed(&mut self, inputs: &[Value]) -> IdVec<Term, Value> {
        let flush = |value: Value| match value.sort().format() {
            Some(_)
                if self.arithmetic.flushes
                    && eval(Op::Is(FloatClass::Subnormal), self.mode, &[value]).is_true() =>
            {
                Value::new(value.sort(), 0)
            }
            _ => value,
        };
        let mut values = IdVec::<Term, Value>::default();
        for term in self.terms.ids() {
            let value = match *self.terms.node(term) {
                Node::Constant(value) => value,
                Node::Variable(variable) => inputs[variable.index()],
                Node::Apply { op, mode, operands } => {
                    match self.terms.operands_of(operands[0], Op::Float(FloatOp::Mul)) {
                        Some([a, b, _])
                            if op == Op::Float(FloatOp::Add)
                                && self.arithmetic.may_fuse
                                && self.rng.bool() =>
                        {
                            eval(
                                Op::Float(FloatOp::Fma),
                                mode,
                                &[a, b, operands[1]].map(|it| values[it]),
                            )
                        }
                        _ => eval(op, mode, &operands.map(|it| values[it])[..op.arity()]),
                    }
                }
            };
            values.push(flush(value));
        }
        values
    }

    /// The exact run, as the interpreter has it.
    fn exact(&mut self, inputs: &[Value]) -> IdVec<Term, (Value, Real)> {
        // The least `double` must still show beside an ordinary one.
        let bits = if self.format == Format::BINARY64 {
            1400
        } else {
            256
        };
        let (mut calculator, mut values) = (
            Calculator::new(bits),
            IdVec::<Term, (Value, Real)>::default(),
        );
        for term in self.terms.ids() {
            let plain = |value| (value, Real::of(value));
            let pair = match *self.terms.node(term) {
                Node::Constant(value) => plain(value),
                Node::Variable(variable) => {
                    let (value, error) =
                        (inputs[variable.index()], self.inputs[variable.index()].1);
                    let shift = f64::from(self.rng.i8(-1..=1))
                        * (error.absolute
                            + error.relative * Interval::of_value(value).least() * 0.999);
                    let real = Real::of(value).plus(&Real::of(shift.into()), 2200);
                    // Code that reads its bits sees the true value, rounded.
                    match shift == 0.0 {
                        true => plain(value),
                        false => (real.round(self.format, self.mode), real),
                    }
                }
                Node::Apply { op, mode, operands } => {
                    let (bits, reals): (Vec<_>, Vec<_>) = operands[..op.arity()]
                        .iter()
                        .map(|&it| values[it].clone())
                        .unzip();
                    match calculator.apply(op, mode, &bits, &reals) {
                        Some(Answer::Real(real)) => (
                            real.round(self.terms.sort(term).format().unwrap(), mode),
                            real,
                        ),
                        Some(Answer::Value(value)) => plain(value),
                        None => plain(eval(op, mode, &bits)),
                    }
                }
            };
            values.push(pair);
        }
        values
    }
}

/// Checks one function. Gives the bound over the largest error, if there are both.
fn check(seed: u64) -> Option<f64> {
    let mut function = Function::new(seed);
    let result = function.floats[function.floats.len() - 1];
    let reference = (function.rng.u8(..6) == 0).then(|| function.statement());
    let [a, b] = [(); 2].map(|()| function.operand());
    let assumption = if function.rng.u8(..5) == 0 {
        function.test(a, b)
    } else {
        function.terms.truth(true)
    };

    let (mut builder, terms) = (Builder::new(function.arithmetic), &function.terms);
    let mut copies: IdVec<Term, _> = vec![None; terms.ids().len()].into();
    for (&term, (values, error)) in terms.variables().iter().zip(&function.inputs) {
        let range = Range::between(values[0], values[values.len() - 1]);
        copies[term] = Some(
            Input {
                register: Default::default(),
                range,
                error: *error,
            }
            .node(&mut builder),
        );
    }
    let truth = reference.unwrap_or(result);
    builder.translate(
        Source {
            terms,
            origins: &[],
        },
        &mut copies,
        &[result, truth, assumption],
    );
    let goal = |term: Term| Goal {
        result: copies[term].unwrap(),
        conditions: vec![(copies[assumption].unwrap(), &[Run::Computed])],
    };
    let goal = match reference {
        Some(reference) => {
            let normalizer = Normalizer::new(&builder);
            distance(&mut builder, &normalizer, goal(result), goal(reference))
        }
        None => goal(result),
    };
    let effort = Effort {
        factor: 0.02,
        limits: &[],
        budget: Budget::new(Work::millis(2)),
    };
    if function.rng.bool() {
        tighten(&mut builder.tape, &[goal.result], effort);
    }
    let bound = bound_all(&builder.tape, &[goal], effort).remove(0);
    let has_no_run = bound
        .obstacle
        .as_ref()
        .is_some_and(|it| it.cause == crate::Cause::NoRun);
    if !bound.range.is_finite() && !has_no_run {
        return None;
    }

    let mut largest = 0f64;
    for mut point in 0..function.inputs.iter().map(|it| it.0.len()).product() {
        let pick = |(values, _): &(Vec<Value>, _)| {
            let value = values[point % values.len()];
            point /= values.len();
            value
        };
        let inputs: Vec<_> = function.inputs.iter().map(pick).collect();
        let (computed, exact) = (function.computed(&inputs), function.exact(&inputs));
        if !computed[assumption].is_true() {
            continue;
        }
        let (value, real) = (computed[result], &exact[truth].1);
        let context = || {
            format!(
                "seed {seed} at {inputs:?}: {value:?} for {:e}, {bound:?}",
                real.to_f64()
            )
        };
        assert!(
            !has_no_run
                && bound.range.meet(Interval::of_value(value)) == Some(Interval::of_value(value)),
            "{}",
            context()
        );
        let gap = Real::of(value).minus(real, 64);
        let relative = if real.is_zero() {
            0.0
        } else {
            gap.over(real, 64).to_f64().abs()
        };
        // The exact run has only so many bits itself.
        let is_noise = gap.to_f64().abs() <= 1e-60 * real.to_f64().abs().max(1.0)
            && function.format.precision() < 53;
        for (error, most) in [
            (gap.to_f64().abs(), bound.absolute),
            (relative, bound.relative),
            (real.error_in_ulps(value), bound.ulps),
        ] {
            assert!(
                most.is_infinite() || is_noise || real.is_finite() && error <= most * (1.0 + 1e-15),
                "{error:e}, {}",
                context()
            );
        }
        largest = largest.max(gap.to_f64().abs());
    }
    (bound.absolute.is_finite() && largest > 0.0).then(|| bound.absolute / largest)
}

fn check_all(seeds: std::ops::Range<u64>) {
    let mut ratios: Vec<_> = seeds.clone().filter_map(check).collect();
    ratios.sort_by(f64::total_cmp);
    let (count, median) = (ratios.len(), ratios[ratios.len() / 2]);
    println!("{count} bounds on an error that occurs, with a median ratio of {median:.2}");
    assert!(
        3 * count > seeds.count() && median < 3.0,
        "{count} bounds, with a median ratio of {median}"
    );
}

#[test]
fn no_bound_is_below_the_largest_error() {
    check_all(0..400);
}

#[test]
#[ignore = "long"]
fn long_no_bound_is_below_the_largest_error() {
    check_all(400..40_000);
}

#[test]
fn intervals_are_rounded_outward_and_no_further() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let [a, b] = [(); 2].map(|()| match rng.u8(..4) {
            0 => f64::from(rng.i8(..)),
            1 => f64::from_bits(rng.u64(..) & !(1 << 52)),
            _ => rng.f64() * 8.0 - 4.0,
        });
        let (x, y) = (Interval::point(a), Interval::point(b));
        for (op, own) in [
            (FloatOp::Add, x + y),
            (FloatOp::Mul, x * y),
            (FloatOp::Div, x / y),
            (FloatOp::Sqrt, x.sqrt()),
        ] {
            let [low, high] = [RoundingMode::Downward, RoundingMode::Upward].map(|mode| {
                eval(Op::Float(op), mode, &[a.into(), b.into()][..op.arity()]).to_f64()
            });
            let is_ordinary = [a, b, low]
                .iter()
                .all(|it| (1e-100..1e100).contains(&it.abs()));
            assert!(
                own == Interval::UNKNOWN || own.low <= low && high <= own.high,
                "{op:?} {a:e} {b:e}"
            );
            assert!(
                !is_ordinary || own == Interval::new(low, high),
                "{op:?} {a:e} {b:e}"
            );
        }
    }
}
