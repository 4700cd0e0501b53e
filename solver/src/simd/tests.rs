//! Random term graphs against `eval`.

use super::*;
use crate::{Answer, Budget, Model};
use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_cfa::{FloatClass, FloatOp, Format, LibmFunction, Op, RoundingMode, Sort};
use fpverify_encoder::random::{Generator, operations, value};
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

/// A graph in which any operation on any sort can appear.
fn random_graph(seed: u64, size: usize) -> Generator {
    let mut it = Generator::new(seed, &FORMATS);
    it.adds_variables = true;
    let (width, other, format) = (it.pick(&WIDTHS), it.pick(&WIDTHS), it.format);
    let (int, float) = (Sort::Int(width), Sort::Float(format));
    let mut all = [operations(format, width), operations(format, 1)].concat();
    all.retain(|(op, _)| match *op {
        Op::Concat => width <= 64,
        Op::ZeroExtend(wide) | Op::SignExtend(wide) => wide <= 128,
        Op::Raises(..) => it.rng.u8(..16) == 0,
        _ => true,
    });
    all.extend([Op::Shl, Op::LShr, Op::AShr].map(|op| (op, vec![int, Sort::Int(other)])));
    let extensions = [Op::ZeroExtend(other), Op::SignExtend(other)];
    all.extend(
        extensions
            .map(|op| (op, vec![int]))
            .into_iter()
            .filter(|_| other > width),
    );
    let basic = [
        FloatOp::Add,
        FloatOp::Add,
        FloatOp::Sub,
        FloatOp::Mul,
        FloatOp::Mul,
    ];
    for _ in 0..6 {
        let rarer = [
            FloatOp::Libm(it.pick(LibmFunction::ALL)),
            FloatOp::Convert(it.pick(&FORMATS)),
            FloatOp::RoundToIntegral(Some(it.pick(&RoundingMode::ALL))),
        ];
        let ops = basic.into_iter().chain(rarer);
        all.extend(ops.map(|op| (Op::Float(op), vec![float; op.arity()])));
    }
    (0..size).for_each(|_| _ = it.grow(&all));
    it
}

/// A conjunction of some truth values of a random graph.
pub(crate) fn random_goal(seed: u64) -> (Terms, Term) {
    let Generator {
        mut terms,
        made,
        mut rng,
        ..
    } = random_graph(seed, 40);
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
    let Generator {
        mut terms,
        made,
        mut rng,
        ..
    } = random_graph(seed, 12);
    let values = terms.evaluate(|id| value(&mut rng, terms.sort(terms.variables()[id])));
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
        let Generator {
            mut terms,
            made,
            mut rng,
            ..
        } = random_graph(seed, 30);
        let mut roots: Vec<_> = made.iter().copied().filter(|_| rng.u32(..4) == 0).collect();
        let sort = Sort::Float(pick(&mut rng, &FORMATS));
        roots.push(terms.constant(value(&mut rng, sort)));
        let exact = rng.bool();
        let tape = Arc::new(Tape::compile(&terms, &roots, exact));
        let variables = terms.variables();
        let models: Vec<Model> = (0..LANES)
            .map(|_| {
                variables
                    .ids()
                    .map(|id| value(&mut rng, terms.sort(variables[id])))
                    .collect()
            })
            .collect();
        let expected: Vec<_> = models
            .iter()
            .map(|model| terms.evaluate(|id| model[id]))
            .collect();
        for simd in Simd::available() {
            let mut evaluator = Evaluator {
                simd,
                ..Evaluator::new(tape.clone(), LANES)
            };
            for (lane, model) in models.iter().enumerate() {
                model
                    .ids()
                    .for_each(|id| evaluator.set(id, lane, model[id].bits()));
            }
            evaluator.run(LANES);
            for (lane, values) in expected.iter().enumerate() {
                for (position, &root) in roots.iter().enumerate() {
                    let (found, wanted) = (evaluator.root(position, lane), values[root]);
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
