//! A box that is drawn around a run must never be refuted. The runs are those on which a relation
//! between terms takes its rarest outcome, or a term its extreme value, as a false lemma's are.

use super::{Attempt, refute};
use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::in_parallel;
use fpverify_cfa::{
    Exception, FloatOp, Format, IdVec, LibmFunction, Op, RoundingMode, Sort, Value, convert,
};
use fpverify_domains::Propagator;
use fpverify_encoder::{Term, Terms};

const RUNS: usize = 300;
const WIDE: [Format; 5] = [
    Format::BINARY16,
    Format::BINARY32,
    Format::BINARY64,
    Format::X87,
    Format::BINARY128,
];

type Run = IdVec<Term, Value>;

struct Computation {
    rng: Rng,
    format: Format,
    mode: RoundingMode,
    terms: Terms,
    floats: Vec<Term>,
    tests: Vec<Term>,
}

impl Computation {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let toys =
            [(3, 3), (4, 3), (4, 4), (5, 4), (3, 5)].map(|(e, p)| Format::new(e, p).unwrap());
        let formats = [&toys[..], &WIDE].concat();
        let format = formats[rng.usize(..formats.len())];
        let mode = RoundingMode::ALL
            .get(rng.usize(..10))
            .copied()
            .unwrap_or_default();
        let mut terms = Terms::default();
        let floats = (0..rng.usize(2..=3))
            .map(|_| terms.variable(Sort::Float(format)))
            .collect();
        let mut computation = Self {
            rng,
            format,
            mode,
            terms,
            floats,
            tests: Vec::new(),
        };
        for _ in 0..computation.rng.usize(1..5) {
            // The same operation on other operands makes a twin, as in a test of monotony.
            let (kind, operands) = (
                computation.rng.u8(..27),
                [(); 3].map(|()| computation.operand()),
            );
            let twin = [computation.operand(), operands[1], operands[2]];
            for operands in [operands, twin]
                .into_iter()
                .take(computation.rng.usize(1..=2))
            {
                let result = computation.operation(kind, operands);
                computation.floats.push(result);
            }
        }
        computation.compare_all();
        computation
    }

    fn operand(&mut self) -> Term {
        if self.rng.u8(..5) > 0 {
            return self.floats[self.rng.usize(..self.floats.len())];
        }
        let real = [2.0, 0.5, 2.0, 0.25, 1.0, 3.0, -2.0, 0.7f64][self.rng.usize(..8)];
        self.terms
            .constant(convert(real.into(), self.format, self.mode))
    }

    fn float(&mut self, op: FloatOp, operands: &[Term]) -> Term {
        let mode = RoundingMode::ALL
            .get(self.rng.usize(..30))
            .copied()
            .unwrap_or(self.mode);
        self.terms
            .apply_rounded(Op::Float(op), mode, &operands[..op.arity()])
    }

    fn operation(&mut self, kind: u8, [a, b, c]: [Term; 3]) -> Term {
        use FloatOp::*;
        let format = self.format;
        match kind {
            0..=9 => self.float([Add, Sub, Mul, Div][usize::from(kind) % 4], &[a, b]),
            10..=14 => {
                let fixed = RoundingMode::ALL.get(self.rng.usize(..7)).copied();
                let op = [Fma, Sqrt, Min, Max, RoundToIntegral(fixed)][usize::from(kind) - 10];
                self.float(op, &[a, b, c])
            }
            15 | 16 => self
                .terms
                .apply([Op::FAbs, Op::FNeg][usize::from(kind) - 15], &[a]),
            17 => {
                let test = self
                    .terms
                    .apply([Op::FLt, Op::FLe][self.rng.usize(..2)], &[a, b]);
                let other = if self.rng.bool() { b } else { c };
                let arms = if self.rng.bool() {
                    [a, other]
                } else {
                    [other, a]
                };
                self.terms.select(test, arms[0], arms[1])
            }
            18 => {
                let squares = [a, b].map(|side| self.float(Mul, &[side, side]));
                let sum = self.float(Add, &squares);
                self.float(Sqrt, &[sum])
            }
            24 => {
                let [aa, ab, bb] = [[a, a], [a, b], [b, b]].map(|sides| self.float(Mul, &sides));
                let (squares, twice) = (self.float(Add, &[aa, bb]), self.float(Add, &[ab, ab]));
                self.floats.push(squares);
                twice
            }
            25 => {
                let sizes = [a, b].map(|side| self.terms.apply(Op::FAbs, &[side]));
                self.tests.push(self.terms.apply(Op::FLt, &sizes));
                let sum = self.float(Add, &[a, b]);
                let part = self.float(Sub, &[sum, a]);
                let error = self.float(Sub, &[b, part]);
                self.floats.extend([sum, part]);
                self.float(Add, &[sum, error])
            }
            26 => {
                let product = self.float(Mul, &[a, b]);
                let taken = self.terms.apply(Op::FNeg, &[product]);
                let error = self.float(Fma, &[a, b, taken]);
                self.floats.push(product);
                self.float(Add, &[product, error])
            }
            19 => {
                let (inner, outer) = (self.rng.usize(..2), self.rng.usize(..4));
                let sum = self.float([Add, Sub][inner], &[a, b]);
                self.float([Div, Mul, Add, Sub][outer], &[sum, c])
            }
            20 => {
                let other = WIDE
                    .get(self.rng.usize(..7))
                    .copied()
                    .unwrap_or(Format::new(3, 2).unwrap());
                let converted = [a, b].map(|side| self.float(Convert(other), &[side]));
                let product = self.float(Mul, &converted);
                self.float(Convert(format), &[product])
            }
            21 => {
                let waves =
                    [LibmFunction::Sin, LibmFunction::Cos].map(|f| self.float(Libm(f), &[a]));
                let squares = waves.map(|wave| self.float(Mul, &[wave, wave]));
                self.float(Add, &squares)
            }
            _ => {
                let (signed, width) = (self.rng.u8(..4) > 0, [4, 8, 32, 64][self.rng.usize(..4)]);
                let whole = [a, b].map(|side| self.float(ToInt { signed, width }, &[side]));
                let op = [Op::Add, Op::Sub, Op::Mul, Op::SDiv][self.rng.usize(..4)];
                let result = self.terms.apply(op, &whole);
                for comparison in [Op::SLt, Op::ULt, Op::Eq] {
                    self.tests
                        .push(self.terms.apply(comparison, &[result, whole[0]]));
                }
                let resize = [
                    Op::ZeroExtend(128),
                    Op::SignExtend(128),
                    Op::Extract { low: 0, width: 3 },
                ];
                let resized = self.terms.apply(resize[self.rng.usize(..3)], &[result]);
                let back = self.float(FromInt { signed, format }, &[resized]);
                let factor = self.float(RoundToIntegral(None), &[c]);
                self.floats.extend([back, factor]);
                self.float([Mul, Add][usize::from(kind) % 2], &[back, factor])
            }
        }
    }

    fn compare_all(&mut self) {
        for (at, &a) in self.floats.iter().enumerate() {
            for &b in &self.floats[..at] {
                let overflows = Op::Raises(FloatOp::Div, Exception::Overflow);
                for op in [Op::FLt, Op::FLe, Op::FEq, overflows] {
                    self.tests
                        .push(self.terms.apply_rounded(op, self.mode, &[a, b]));
                }
            }
        }
    }

    /// Runs on inputs that are near each other, near underflow, moderate, or anything.
    fn runs(&mut self) -> Vec<Run> {
        let (format, rng) = (self.format, &mut self.rng);
        let top = Value::infinity(format).ordinal();
        let binade = 1 << (format.precision() - 1);
        let (middle, reach) = match rng.u8(..5) {
            0 => (0, 6 * binade),
            3 => (top - 1, 2 * binade),
            1 => (rng.i128(0..top), 20),
            2 => (top / 2, 3 * binade),
            _ => (top / 2, top),
        };
        let has_negatives = rng.bool();
        let mut input = |_| {
            let size = middle
                .saturating_add(rng.i128(-reach..=reach))
                .abs()
                .min(top - 1);
            Value::from_ordinal(
                format,
                if has_negatives && rng.bool() {
                    !size
                } else {
                    size
                },
            )
        };
        (0..RUNS).map(|_| self.terms.evaluate(&mut input)).collect()
    }

    /// Whether a box is refuted that has these runs and in which `term` is within `range`. The
    /// tests on which the runs agree may be assumed.
    fn is_refuted(&mut self, runs: &[&Run], term: Term, range: Range) -> bool {
        let hull = |term: Term| {
            let values = runs.iter().map(|run| Range::constant(run[term]));
            values.reduce(|a, b| a.join(&b)).unwrap()
        };
        let mut assumed = self.terms.variables().to_vec();
        let agreed = self
            .tests
            .iter()
            .filter(|&&test| hull(test).as_truth().is_some());
        assumed.extend(agreed.filter(|_| self.rng.u8(..8) == 0));
        assumed.extend(self.floats.iter().filter(|_| self.rng.bool()));
        let roots = [&assumed[..], &[term]].concat();
        let mut ranges = Propagator::new(&self.terms, &roots);
        let assumptions = assumed.iter().map(|&term| (term, hull(term)));
        let live = self.terms.cone(&roots);
        let attempt = Attempt {
            live: &live,
            latest: term,
            is_thorough: true,
            effort: 10_000,
        };
        (assumptions.chain([(term, range)]))
            .try_for_each(|(term, range)| ranges.assume(term, &range))
            .and_then(|()| ranges.propagate())
            .is_ok_and(|()| refute(&self.terms, &mut ranges, attempt).is_err())
    }
}

/// Gives the number of boxes without a run that algebra refuted and ranges did not.
fn check(seed: u64) -> usize {
    let mut computation = Computation::new(seed);
    let runs = computation.runs();
    let mut refuted = 0;
    let mut challenges = Vec::new();
    for test in computation.tests.clone() {
        let (true_runs, false_runs): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run[test].is_true());
        let is_rare = true_runs.len() < false_runs.len();
        match if is_rare { true_runs } else { false_runs }.first() {
            Some(&run) => challenges.push((run, test, Range::truth(is_rare))),
            None => {
                let all: Vec<_> = runs.iter().collect();
                refuted += usize::from(computation.is_refuted(&all, test, Range::truth(is_rare)));
            }
        }
    }
    for &term in &computation.floats {
        let numbers = || runs.iter().filter(|run| !run[term].is_nan());
        let key = |run: &&Run| run[term].ordinal();
        let extremes = [numbers().min_by_key(key), numbers().max_by_key(key)];
        challenges.extend(
            extremes
                .into_iter()
                .flatten()
                .map(|run| (run, term, run[term].into())),
        );
    }
    for (witness, term, range) in challenges {
        // Runs with the witness's signs leave the most that algebra can use.
        let floats = computation.floats.clone();
        let signs = |run: &Run| Vec::from_iter(floats.iter().map(|&term| run[term].signed() < 0));
        let alike = runs.iter().filter(|run| signs(run) == signs(witness));
        let company = [1, 4, RUNS][computation.rng.usize(..3)];
        let around: Vec<_> = alike.take(company).chain([witness]).collect();
        let is_refuted = computation.is_refuted(&around, term, range);
        assert!(
            !is_refuted,
            "seed {seed}: {term:?} in {range:?} of {:#?}",
            computation.terms
        );
    }
    refuted
}

#[test]
fn no_box_with_a_run_is_refuted() {
    assert!((0..100).map(check).sum::<usize>() > 25);
}

#[test]
#[ignore = "long"]
fn long_no_box_with_a_run_is_refuted() {
    let jobs = fpverify_cfa::work::cores();
    let refuted = in_parallel(4_900, jobs, |at| check(100 + at as u64));
    assert!(refuted.into_iter().sum::<usize>() > 1_000);
}
