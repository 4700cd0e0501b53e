//! Rewrites against the terms as written, on random graphs and edge-biased values.

use super::*;
use crate::random::{Generator, operations, value};
use fpverify_cfa::{FloatOp, Format};

#[test]
fn rewrites_keep_every_bit() {
    let formats = [Format::BINARY16, Format::BFLOAT16];
    let shapes = [(0, 1), (0, 8), (0, 16), (1, 3), (1, 16)];
    let mut all = shapes
        .map(|(at, width)| operations(formats[at], width))
        .concat();
    all.retain(|(op, _)| match op {
        Op::Float(op) => matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Div),
        _ => !matches!(op, Op::Raises(..)),
    });
    for (narrow, wide) in [(1, 8), (1, 16), (3, 8), (8, 16), (16, 16)] {
        let ops = [Op::ZeroExtend(wide), Op::SignExtend(wide)];
        all.extend(ops.map(|op| (op, vec![Sort::Int(narrow)])));
        all.push((
            Op::Extract {
                low: 0,
                width: narrow,
            },
            vec![Sort::Int(wide)],
        ));
    }
    // Most rewrites are of these.
    let common = all
        .iter()
        .filter(|(op, _)| matches!(op, Op::Select | Op::Eq | Op::Not));
    let common: Vec<_> = common.cloned().collect();
    let all = [&all[..], &common, &common, &common].concat();
    let mut rewritten = 0;
    for seed in 0..3000 {
        let mut it = Generator::new(seed, &formats);
        let sorts = [1, 3, 8, 16]
            .map(Sort::Int)
            .into_iter()
            .chain(formats.map(Sort::Float));
        sorts.for_each(|sort| _ = it.variable(sort));
        (0..100).for_each(|_| _ = it.grow(&all));
        let Generator {
            mut terms, mut rng, ..
        } = it;
        let mut simplified = IdVec::<Term, Term>::default();
        for term in terms.ids() {
            let simpler = match *terms.node(term) {
                Node::Apply { op, mode, operands } => {
                    let operands = &operands.map(|it| simplified[it])[..op.arity()];
                    let simpler = terms.apply_rounded(op, mode, operands);
                    rewritten += usize::from(terms.node(simpler).operands() != operands);
                    simpler
                }
                _ => term,
            };
            simplified.push(simpler);
        }
        for _ in 0..12 {
            let values = terms.evaluate(|id| value(&mut rng, terms.sort(terms.variables()[id])));
            for (written, &simpler) in simplified.entries() {
                let node = terms.node(written);
                assert_eq!(values[written], values[simpler], "seed {seed}: {node:?}");
            }
        }
    }
    assert!(rewritten > 50_000, "only {rewritten} terms were rewritten");
}

#[test]
fn a_word_put_back_into_a_float_is_the_float() {
    let mut terms = Terms::default();
    let x = terms.variable(Sort::F64);
    let bits = terms.bits(x);
    let halves = [32, 0].map(|low| terms.extract(bits, low, 32));
    let whole = terms.apply(Op::Concat, &halves);
    assert_eq!(terms.reinterpret(whole, Sort::F64), x);
}

#[test]
fn a_c_conjunction_becomes_a_conjunction() {
    let mut terms = Terms::default();
    let [a, b] = [(); 2].map(|()| terms.variable(Sort::BOOL));
    let (zero, b_as_int) = (terms.int(32, 0), terms.resize(b, 32));
    let a_and_b = terms.select(a, b_as_int, zero);
    let is_false = terms.equal(a_and_b, zero);
    assert_eq!(terms.not(is_false), terms.and(a, b));
}

#[test]
fn a_slice_keeps_only_what_its_roots_need() {
    let mut terms = Terms::default();
    let [_, x, _] = [(); 3].map(|()| terms.variable(Sort::F32));
    let square = terms.apply(Op::Float(FloatOp::Mul), &[x, x]);
    let (slice, roots, origins) = terms.slice(&[square]);
    assert_eq!(*origins, [VariableId::new(1)]);
    assert_eq!(slice.evaluate(|_| 3f32.into())[roots[0]], 9f32.into());
}

#[test]
fn widened_integers_compare_as_they_did() {
    let (mut terms, mut rng) = (Terms::default(), fastrand::Rng::with_seed(1));
    let edges = [
        0,
        1,
        -1,
        (1 << 31) - 1,
        1 << 31,
        -1 << 31,
        (-1 << 31) - 1,
        (1 << 32) - 1,
        1 << 32,
    ];
    let mut sides = edges.map(|edge: i128| terms.int(64, edge)).to_vec();
    for width in [1, 16, 31, 32, 32, 33] {
        let narrow = terms.variable(Sort::Int(width));
        sides.extend([Op::SignExtend(64), Op::ZeroExtend(64)].map(|op| terms.apply(op, &[narrow])));
    }
    let mut pairs = Vec::new();
    for op in [Op::Eq, Op::SLt, Op::ULt] {
        for (&a, &b) in sides.iter().flat_map(|a| sides.iter().map(move |b| (a, b))) {
            pairs.push([
                terms.apply(op, &[a, b]),
                terms.apply_verbatim(op, Default::default(), &[a, b]),
            ]);
        }
    }
    for _ in 0..300 {
        let values = terms.evaluate(|id| value(&mut rng, terms.sort(terms.variables()[id])));
        for &[simplified, written] in &pairs {
            assert_eq!(
                values[simplified],
                values[written],
                "{:?}",
                terms.node(written)
            );
        }
    }
    let ints = [(); 2].map(|()| terms.variable(Sort::Int(32)));
    let longs = ints.map(|int| terms.apply(Op::SignExtend(64), &[int]));
    assert_eq!(terms.apply(Op::SLt, &longs), terms.apply(Op::SLt, &ints));
}
