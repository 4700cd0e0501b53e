//! Random term graphs against `eval`.

use super::*;
use crate::{Answer, Budget, Model};
use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_cfa::{
    Exception, FloatClass, FloatOp, Format, LibmFunction, Op, RoundingMode, Sort, convert,
};
use fpverify_encoder::{Term, Terms};

const WIDTHS: [u8; 10] = [1, 5, 8, 16, 32, 32, 33, 64, 80, 128];
const FORMATS: [Format; 7] = [
    Format::BINARY32,
    Format::BINARY32,
    Format::BINARY64,
    Format::BINARY64,
    Format::BINARY16,
    Format::X87,
    Format::BINARY128,
];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn draw(rng: &mut Rng, sort: Sort) -> Value {
    let Some(format) = sort.format() else {
        let choices = [
            rng.i128(-2..3),
            rng.i128(0..70),
            rng.i128(..),
            (sort.mask() / 2) as i128,
        ];
        return Value::new(
            sort,
            (pick(rng, &choices) as u128).wrapping_add(rng.u128(..2)),
        );
    };
    let infinity = Value::infinity(format).ordinal();
    let modest = f64::from(rng.u8(..32)) / 4.0 * pick(rng, &[1.0, 1.0, 1.1, 268_435_456.0]);
    let modest = convert(modest.into(), format, RoundingMode::NearestEven).ordinal();
    let nan = infinity + rng.i128(1..1 << (format.precision() - 1));
    let choices = [
        0,
        1,
        infinity,
        infinity - 1,
        nan,
        modest,
        modest,
        modest,
        rng.i128(0..infinity),
    ];
    let size = pick(rng, &choices);
    Value::from_ordinal(format, if rng.bool() { size } else { !size })
}

/// A growing graph, in which any operation on any sort can appear.
struct Graph {
    terms: Terms,
    made: Vec<Term>,
    rng: Rng,
}

impl Graph {
    fn operand(&mut self, sort: Sort) -> Term {
        let fitting: Vec<_> = self
            .made
            .iter()
            .rev()
            .copied()
            .filter(|&term| self.terms.sort(term) == sort)
            .take(4)
            .collect();
        match self.rng.u32(..8) {
            0 => self.terms.constant(draw(&mut self.rng, sort)),
            2.. if !fitting.is_empty() => pick(&mut self.rng, &fitting),
            _ => {
                self.made.push(self.terms.variable(sort));
                self.made[self.made.len() - 1]
            }
        }
    }

    fn integer_op(&mut self, width: u8) -> (Op, [Sort; 3]) {
        use Op::*;
        let (rng, sort) = (&mut self.rng, Sort::Int(width));
        let (other, low) = (pick(rng, &WIDTHS), rng.u8(..width));
        let (signed, format) = (rng.bool(), pick(rng, &FORMATS));
        let plain = [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Not, Eq, ULt, SLt,
        ];
        let op = match rng.u32(..12) {
            0 => {
                return (
                    pick(rng, &[Shl, LShr, AShr]),
                    [sort, Sort::Int(other), sort],
                );
            }
            1 if other <= 128 - width => return (Concat, [sort, Sort::Int(other), sort]),
            2 if other > width => pick(rng, &[ZeroExtend(other), SignExtend(other)]),
            3 => Extract {
                low,
                width: rng.u8(1..=width - low),
            },
            4 => Float(FloatOp::FromInt { signed, format }),
            5 => return (FromBits(format), [Sort::Int(format.width() as u8); 3]),
            6 => pick(
                rng,
                &[AddOverflows, SubOverflows, MulOverflows, Shl, LShr, AShr],
            ),
            7 => return (Select, [Sort::BOOL, sort, sort]),
            _ => pick(rng, &plain),
        };
        (op, [sort; 3])
    }

    fn float_op(&mut self, format: Format) -> (Op, [Sort; 3]) {
        use FloatClass::*;
        use FloatOp::*;
        let (rng, sort) = (&mut self.rng, Sort::Float(format));
        let rarer = [
            Fma,
            Sqrt,
            Min,
            Max,
            NextAfter,
            RoundToIntegral(None),
            RoundToIntegral(Some(pick(rng, &RoundingMode::ALL))),
            Convert(pick(rng, &FORMATS)),
            ToInt {
                signed: rng.bool(),
                width: pick(rng, &WIDTHS),
            },
        ];
        let (basic, rare) = (
            pick(rng, &[Add, Add, Sub, Mul, Mul, Div]),
            pick(rng, &rarer),
        );
        let op = match rng.u32(..12) {
            0 => return (Op::Select, [Sort::BOOL, sort, sort]),
            1 => pick(rng, &[Op::FNeg, Op::FAbs, Op::CopySign, Op::ToBits]),
            2 => pick(rng, &[Op::FEq, Op::FLt, Op::FLe]),
            3 => Op::Is(pick(
                rng,
                &[Nan, Infinite, Zero, Subnormal, Normal, SignBit],
            )),
            4 => Op::Float(Libm(pick(rng, LibmFunction::ALL))),
            5 => Op::Raises(pick(rng, &[basic, rare]), pick(rng, &Exception::ALL)),
            6 | 7 => Op::Float(rare),
            _ => Op::Float(basic),
        };
        (op, [sort; 3])
    }

    fn random(seed: u64, size: usize) -> Self {
        let mut graph = Self {
            terms: Terms::default(),
            made: Vec::new(),
            rng: Rng::with_seed(seed),
        };
        let (width, format) = (
            pick(&mut graph.rng, &WIDTHS),
            pick(&mut graph.rng, &FORMATS),
        );
        for _ in 0..size {
            let (op, sorts) = match graph.rng.u32(..8) {
                0 => graph.integer_op(1),
                1 | 2 => graph.integer_op(width),
                _ => graph.float_op(format),
            };
            let operands: Vec<_> = sorts[..op.arity()]
                .iter()
                .map(|&sort| graph.operand(sort))
                .collect();
            let mode = RoundingMode::ALL
                .get(graph.rng.usize(..40))
                .copied()
                .unwrap_or_default();
            graph
                .made
                .push(graph.terms.apply_verbatim(op, mode, &operands));
        }
        graph
    }
}

/// A conjunction of some truth values of a random graph.
pub(crate) fn random_goal(seed: u64) -> (Terms, Term) {
    let Graph {
        mut terms,
        made,
        mut rng,
    } = Graph::random(seed, 40);
    let mut goal = terms.truth(true);
    for term in made {
        if terms.sort(term) == Sort::BOOL && rng.u32(..4) == 0 {
            let literal = if rng.bool() {
                term
            } else {
                terms.apply(Op::Not, &[term])
            };
            goal = terms.apply(Op::And, &[goal, literal]);
        }
    }
    (terms, goal)
}

/// A goal that has a model, and few others: some terms of a random graph have the bits that they
/// have there. One variable lies in a window of `window` bit patterns, and the others are fixed.
pub(crate) fn planted_goal(seed: u64, window: u128) -> (Terms, Term) {
    let Graph {
        mut terms,
        made,
        mut rng,
    } = Graph::random(seed, 12);
    let values = terms.evaluate(|id| draw(&mut rng, terms.sort(terms.variables()[id])));
    let variables: Vec<_> = terms.variables().iter().copied().collect();
    let (free, mut goal) = (pick(&mut rng, &variables), terms.truth(true));
    for term in made {
        let is_float = terms.sort(term).format().is_some();
        let bits = if is_float {
            terms.apply(Op::ToBits, &[term])
        } else {
            term
        };
        let (sort, planted) = (terms.sort(bits), values[term].bits());
        let reach = match variables.contains(&term) {
            true if term == free => window,
            false if rng.bool() => continue,
            _ => 0,
        };
        let below = rng.u128(..=reach);
        let ends = [
            planted.saturating_sub(below),
            planted.saturating_add(reach - below).min(sort.mask()),
        ];
        let [low, high] = ends.map(|end| terms.constant(Value::new(sort, end)));
        for sides in [[bits, low], [high, bits]] {
            let outside = terms.apply(Op::ULt, &sides);
            let inside = terms.not(outside);
            goal = terms.and(goal, inside);
        }
    }
    (terms, goal)
}

fn check_tapes(seeds: std::ops::Range<u64>) {
    const LANES: usize = 21;
    for seed in seeds {
        let Graph {
            mut terms,
            made,
            mut rng,
        } = Graph::random(seed, 30);
        let mut roots: Vec<_> = made.iter().copied().filter(|_| rng.u32(..4) == 0).collect();
        let sort = Sort::Float(pick(&mut rng, &FORMATS));
        roots.push(terms.constant(draw(&mut rng, sort)));
        let exact = rng.bool();
        let tape = Arc::new(Tape::compile(&terms, &roots, exact));
        let variables = terms.variables();
        let models: Vec<Model> = (0..LANES)
            .map(|_| {
                variables
                    .ids()
                    .map(|id| draw(&mut rng, terms.sort(variables[id])))
                    .collect()
            })
            .collect();
        let expected: Vec<_> = models
            .iter()
            .map(|model| terms.evaluate(|id| model[id]))
            .collect();
        for simd in Simd::available() {
            let mut batch = Evaluator {
                simd,
                ..Evaluator::new(tape.clone(), LANES)
            };
            for (lane, model) in models.iter().enumerate() {
                model
                    .ids()
                    .for_each(|id| batch.set(id, lane, model[id].bits()));
            }
            batch.run(LANES);
            for (lane, values) in expected.iter().enumerate() {
                for (position, &root) in roots.iter().enumerate() {
                    let (found, wanted) = (batch.root(position, lane), values[root]);
                    let both_nan =
                        found.sort().format().is_some() && found.is_nan() && wanted.is_nan();
                    assert!(
                        found == wanted || (!exact && both_nan),
                        "seed {seed} {simd:?} {:?}: {found:x?}, not {wanted:x?}",
                        terms.node(root)
                    );
                }
            }
        }
    }
}

#[test]
fn tapes_agree_with_eval() {
    check_tapes(0..3000);
}

#[test]
#[ignore = "long"]
fn long_tapes_agree_with_eval() {
    check_tapes(3000..200_000);
}

/// Every model that a sweep meets, in slices as short as they come.
fn models(terms: &Terms, goal: Term, ranges: &[Range]) -> Vec<Model> {
    let mut enumerator = Enumerator::new(terms, goal);
    let (mut sweep, mut found) = (enumerator.sweep(ranges).unwrap(), Vec::new());
    loop {
        match enumerator.run(&mut sweep, &Budget::new(Work::ZERO)) {
            Answer::Satisfiable(model) => found.push(model),
            Answer::Paused => {}
            _ => return found,
        }
    }
}

#[test]
fn a_sweep_meets_each_point_of_a_box_once() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..60 {
        let mut terms = Terms::default();
        let (mut goal, mut ranges, mut points) = (terms.truth(true), Vec::new(), 1);
        for _ in 0..rng.u32(1..5) {
            let (first, count) = (rng.i128(-8..4), rng.i128(1..8));
            let (low, high) = match rng.bool().then(|| pick(&mut rng, &FORMATS)) {
                Some(format) => {
                    let binade = rng.i128(-2..3) << (format.precision() - 1);
                    let end = |at| Value::from_ordinal(format, binade + at);
                    (end(first), end(first + count - 1))
                }
                None => {
                    let width = pick(&mut rng, &WIDTHS[1..]);
                    (
                        Value::int(width, first),
                        Value::int(width, first + count - 1),
                    )
                }
            };
            let variable = terms.variable(low.sort());
            let equal = if low.sort().format().is_some() {
                Op::FEq
            } else {
                Op::Eq
            };
            let used = terms.apply_verbatim(equal, RoundingMode::NearestEven, &[variable; 2]);
            goal = terms.apply_verbatim(Op::And, RoundingMode::NearestEven, &[goal, used]);
            ranges.push(Range::between(low, high));
            points *= count as usize;
        }
        let found = models(&terms, goal, &ranges);
        let distinct: rustc_hash::FxHashSet<Vec<_>> = found
            .iter()
            .map(|model| model.ids().map(|id| model[id]).collect())
            .collect();
        assert_eq!(
            (found.len(), distinct.len()),
            (points, points),
            "{ranges:?}"
        );
        assert!(distinct.iter().all(|point| {
            point
                .iter()
                .zip(&ranges)
                .all(|(&x, range)| range.contains(x))
        }));
    }
}

#[test]
fn a_sweep_has_every_nan_only_if_the_goal_can_tell() {
    let sort = Sort::Float(Format::BINARY16);
    let mut terms = Terms::default();
    let x = terms.variable(sort);
    let is_nan = terms.apply(Op::Is(FloatClass::Nan), &[x]);
    assert_eq!(models(&terms, is_nan, &[Range::full(sort)]).len(), 4);
    let sum = terms.apply(Op::Float(FloatOp::Add), &[x, x]);
    let bits = terms.apply(Op::ToBits, &[sum]);
    let pattern = terms.constant(Value::int(16, 0xfe55));
    let goal = terms.apply(Op::Eq, &[bits, pattern]);
    let found: Vec<_> = models(&terms, goal, &[Range::full(sort)])
        .iter()
        .map(|model| model[VariableId::new(0)].bits())
        .collect();
    assert_eq!(found, [0xfc55, 0xfe55]);
}
