//! Goals with one model or none.

use super::*;
use fpverify_cfa::work::Work;
use fpverify_cfa::{FloatOp, Format, Op, Sort, Value};
use fpverify_encoder::Terms;

/// Runs to the end in short slices, checking that the coverage only grows.
fn decide(terms: Terms, goal: fpverify_encoder::Term, jobs: usize) -> Answer {
    let mut engine = Enumerate::new(Arc::new(Query { terms, goal }), jobs);
    let (slice, mut covered) = (Work::millis(10 * (jobs as u64 - 1)), 0.0);
    loop {
        let answer = engine.run(&Budget::new(slice));
        let coverage = engine.coverage().unwrap_or(0.0);
        assert!(coverage >= covered - 1e-9);
        match answer {
            Answer::Paused => covered = coverage,
            answer => return answer,
        }
    }
}

/// Whether a hash of a small float and a byte, which ranges cannot follow, can be `wanted`. The
/// hash is one to one, and below 2^24 before its last multiplication.
fn can_hash_to(wanted: u32, jobs: usize) -> Answer {
    let mut terms = Terms::default();
    let (float, byte) = (
        terms.variable(Sort::Float(Format::BINARY16)),
        terms.variable(Sort::Int(8)),
    );
    let bits = terms.apply(Op::ToBits, &[float]);
    let joined = terms.apply(Op::Concat, &[bits, byte]);
    let wide = terms.apply(Op::ZeroExtend(32), &[joined]);
    let [factor, shift, wanted] =
        [FACTOR, 15, wanted].map(|n| terms.constant(Value::int(32, n.into())));
    let product = terms.apply(Op::Mul, &[wide, factor]);
    let shifted = terms.apply(Op::LShr, &[product, shift]);
    let hash = terms.apply(Op::Xor, &[product, shifted]);
    let goal = terms.apply(Op::Eq, &[hash, wanted]);
    decide(terms, goal, jobs)
}

const FACTOR: u32 = 0x9e37_79b1;

fn hash(number: u32) -> u32 {
    let product = number.wrapping_mul(FACTOR);
    product ^ product >> 15
}

#[test]
fn the_only_model_is_found_wherever_it_is() {
    // Both zeros, an infinity, a signaling NaN and the last pattern.
    for (number, jobs) in [
        (0, 1),
        (0x80_0000, 2),
        (0x7c_00ff, 1),
        (0x7d_2345, 3),
        (0xff_ffff, 2),
    ] {
        let float = Value::new(Sort::Float(Format::BINARY16), (number >> 8).into());
        let model = vec![float, Value::int(8, number.into())].into();
        assert_eq!(can_hash_to(hash(number), jobs), Answer::Satisfiable(model));
    }
}

#[test]
fn no_model_is_a_proof() {
    for jobs in [1, 2] {
        assert_eq!(can_hash_to(hash(1 << 24), jobs), Answer::Unsatisfiable);
    }
}

#[test]
fn a_planted_model_is_never_refuted() {
    let mut found = 0;
    for seed in 0..500 {
        let (terms, goal) = crate::simd::tests::planted_goal(seed, 1 << 16);
        match decide(terms.clone(), goal, 1) {
            Answer::Satisfiable(model) => {
                assert!(
                    terms.evaluate(|id| model[id])[goal].is_true(),
                    "seed {seed}"
                );
                found += 1;
            }
            answer => assert_ne!(answer, Answer::Unsatisfiable, "seed {seed}"),
        }
    }
    assert!(found > 400, "{found}");
}

#[test]
fn only_assumptions_make_a_double_enumerable() {
    let verdict = |high: f64| {
        let mut terms = Terms::default();
        let (x, low, high) = (
            terms.variable(Sort::F64),
            terms.constant(1.0),
            terms.constant(high),
        );
        let square = terms.apply(Op::Float(FloatOp::Mul), &[x, x]);
        let root = terms.apply(Op::Float(FloatOp::Sqrt), &[square]);
        let parts = [
            (Op::FLe, [low, x]),
            (Op::FLe, [x, high]),
            (Op::FLt, [root, x]),
        ];
        let [a, b, c] = parts.map(|(op, sides)| terms.apply(op, &sides));
        let assumed = terms.apply(Op::And, &[a, b]);
        let goal = terms.apply(Op::And, &[assumed, c]);
        decide(terms, goal, 1)
    };
    assert_eq!(verdict(1.0 + 1e-10), Answer::Unsatisfiable);
    assert!(matches!(verdict(2.0), Answer::GaveUp(_)));
}

#[test]
fn an_addend_is_dropped_only_where_it_is_absorbed() {
    // Below a power of two the gap is half as wide, so 256 - 1e-5 is not 256.
    let differs_from = |low: f32| {
        let mut terms = Terms::default();
        let x = terms.variable(Sort::F32);
        let [low, small] = [low, -1e-5].map(|number| terms.constant(number));
        let (assumed, sum) = (
            terms.apply(Op::FLe, &[low, x]),
            terms.apply(Op::Float(FloatOp::Add), &[x, small]),
        );
        let differs = terms.apply(Op::FLt, &[sum, x]);
        let goal = terms.apply(Op::And, &[assumed, differs]);
        decide(terms, goal, 1)
    };
    assert_eq!(
        differs_from(256.0),
        Answer::Satisfiable(vec![256f32.into()].into())
    );
    assert_eq!(differs_from(256f32.next_up()), Answer::Unsatisfiable);
}

/// An odd polynomial is odd in floats too, which no range can show.
#[test]
#[ignore = "long"]
fn long_twenty_operations_are_tried_on_every_float() {
    let mut terms = Terms::default();
    let x = terms.variable(Sort::F32);
    let coefficients = [0.11f32, -0.23, 0.37, -0.41].map(|number| terms.constant(number));
    let mut apply = |op, operands: &[_]| terms.apply_verbatim(op, Default::default(), operands);
    let (add, mul) = (Op::Float(FloatOp::Add), Op::Float(FloatOp::Mul));
    let [left, right] = [x, apply(Op::FNeg, &[x])].map(|x| {
        let square = apply(mul, &[x, x]);
        let even = coefficients.iter().fold(square, |sum, &coefficient| {
            let sum = apply(add, &[sum, coefficient]);
            apply(mul, &[sum, square])
        });
        apply(mul, &[even, x])
    });
    let right = apply(Op::FNeg, &[right]);
    let goal = apply(Op::FLt, &[left, right]);
    assert_eq!(decide(terms, goal, 2), Answer::Unsatisfiable);
}
