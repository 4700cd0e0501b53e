//! Rewrites against the terms as written, on random graphs and edge-biased values.

use super::*;
use fastrand::Rng;
use fpverify_cfa::{FloatClass, FloatOp, Format};

const SORTS: [Sort; 6] = [
    Sort::BOOL,
    Sort::Int(3),
    Sort::Int(8),
    Sort::Int(16),
    Sort::Float(Format::BINARY16),
    Sort::Float(Format::BFLOAT16),
];

fn value(random: &mut Rng, sort: Sort) -> Value {
    // Among them: one, infinity and both kinds of NaN in either float format.
    let special = [
        0,
        0,
        1,
        1,
        2,
        u128::MAX,
        0x8000,
        0x3c00,
        0x3f80,
        0x7c00,
        0x7c01,
        0x7f81,
        0xfe02,
    ];
    let bits = if random.u8(..4) == 0 {
        random.u128(..)
    } else {
        random.choice(special).unwrap()
    };
    Value::new(sort, bits)
}

/// An operation whose first operand may have this sort, and the sorts of all its operands.
fn operation(random: &mut Rng, sort: Sort) -> (Op, Vec<Sort>) {
    let width = sort.width() as u8;
    let low = random.u8(..width);
    let ops = match sort {
        Sort::Float(_) => vec![
            Op::Float(FloatOp::Add),
            Op::Float(FloatOp::Mul),
            Op::Float(FloatOp::Div),
            Op::FNeg,
            Op::FAbs,
            Op::CopySign,
            Op::FEq,
            Op::FLt,
            Op::FLe,
            Op::Is(FloatClass::Nan),
            Op::Is(FloatClass::SignBit),
            Op::Is(FloatClass::Zero),
            Op::ToBits,
            Op::Select,
        ],
        _ => vec![
            Op::Add,
            Op::Sub,
            Op::Mul,
            Op::And,
            Op::Or,
            Op::Xor,
            Op::Not,
            Op::Shl,
            Op::AShr,
            Op::Eq,
            Op::Eq,
            Op::ULt,
            Op::SLt,
            Op::Select,
            Op::Select,
            Op::ZeroExtend(16),
            Op::SignExtend(16),
            Op::ZeroExtend(width.max(8)),
            Op::SignExtend(width.max(8)),
            Op::Extract { low, width: 1 },
            Op::Extract {
                low: low / 8 * 8,
                width: width.min(8),
            },
            if width == 16 {
                Op::FromBits(random.choice([Format::BINARY16, Format::BFLOAT16]).unwrap())
            } else {
                Op::Concat
            },
        ],
    };
    match random.choice(ops).unwrap() {
        Op::Select => (Op::Select, vec![Sort::BOOL, sort, sort]),
        op => (op, vec![sort; op.arity()]),
    }
}

#[test]
fn rewrites_keep_every_bit() {
    let mut rewritten = 0;
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let mut terms = Terms::default();
        // Each pair is one term as written and as simplified.
        let mut pairs: Vec<_> = SORTS
            .iter()
            .map(|&sort| [terms.variable(sort); 2])
            .collect();
        for _ in 0..60 {
            let sort = random.choice(SORTS).unwrap();
            let (op, sorts) = operation(&mut random, sort);
            let mut pick = |sort| {
                let mut fitting = pairs
                    .iter()
                    .rev()
                    .filter(|pair| terms.sort(pair[0]) == sort);
                let recent = fitting
                    .nth(random.usize(..3))
                    .copied()
                    .filter(|_| random.u8(..4) > 0);
                recent.unwrap_or_else(|| [terms.constant(value(&mut random, sort)); 2])
            };
            let operands: Vec<_> = sorts.into_iter().map(&mut pick).collect();
            let side = |side: usize| operands.iter().map(|pair| pair[side]).collect::<Vec<_>>();
            let mode = random.choice(RoundingMode::ALL).unwrap();
            let pair = [
                terms.apply_verbatim(op, mode, &side(0)),
                terms.apply_rounded(op, mode, &side(1)),
            ];
            rewritten += usize::from(pair[0] != pair[1]);
            if terms.value(pair[1]).is_none() || random.u8(..4) == 0 {
                pairs.push(pair);
            }
        }
        for _ in 0..12 {
            let values = terms.evaluate(|variable| value(&mut random, SORTS[variable.index()]));
            for &[written, simplified] in &pairs {
                assert_eq!(
                    values[written],
                    values[simplified],
                    "seed {seed}: {:?}",
                    terms.node(written)
                );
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
