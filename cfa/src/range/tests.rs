//! Every rule against [`eval`]: on all members of small ranges, and on chosen members of wide ones.

use super::*;
use crate::{Exception, FloatClass, FloatOp, LibmFunction, Op, RoundingMode, eval};
use fastrand::Rng;

/// A range and some, or all, of its members.
#[derive(Clone)]
struct Sample {
    range: Range,
    members: Vec<Value>,
}

fn format(exponent_bits: u32, precision: u32) -> Format {
    Format::new(exponent_bits, precision).unwrap()
}

fn values(sort: Sort) -> impl Iterator<Item = Value> {
    (0..=sort.mask()).map(move |bits| Value::new(sort, bits))
}

fn hull(sort: Sort, values: &[Value]) -> Range {
    values.iter().fold(Range::empty(sort), |range, &value| {
        range.join(&value.into())
    })
}

/// A value that is likely to be at or near an edge of some rule.
fn awkward(rng: &mut Rng, sort: Sort) -> Value {
    let Some(format) = sort.format() else {
        let base = [
            0,
            1 << rng.u32(..sort.width()),
            rng.u128(..) >> rng.u32(..128),
        ][rng.usize(..3)];
        let bits = base.wrapping_add_signed(rng.i128(-2..=2));
        return Value::new(sort, if rng.u8(..4) == 0 { !bits } else { bits });
    };
    let (binade, infinity) = (order::smallest_normal(format), order::infinity(format));
    let near_one =
        (format.max_exponent() + rng.i32(-3..=3) * rng.i32(0..=12)).max(0) as u128 * binade;
    let bases = [
        0,
        binade,
        infinity,
        near_one,
        near_one + rng.u128(..binade),
        rng.u128(..infinity),
    ];
    let size = bases[rng.usize(..bases.len())].saturating_add_signed(rng.i128(-2..=1));
    let size = if rng.u8(..24) == 0 {
        infinity + rng.u128(..binade)
    } else {
        size.min(infinity)
    };
    order::value(format, order::with_sign(rng.bool(), size))
}

fn sample(rng: &mut Rng, sort: Sort) -> Sample {
    let mut members = vec![awkward(rng, sort)];
    for _ in 0..rng.usize(..3) {
        let near = Value::new(
            sort,
            members[0].bits() ^ rng.u128(..) & int::low_bits(rng.u32(..sort.width())),
        );
        members.push(if rng.bool() { near } else { awkward(rng, sort) });
    }
    let range = hull(sort, &members);
    if sort.width() <= 6 {
        members = values(sort)
            .filter(|&value| range.contains(value))
            .collect();
    } else {
        members.extend((0..2).filter_map(|_| range.member(rng.f64())));
        members.extend(
            (0..6)
                .map(|_| awkward(rng, sort))
                .filter(|&value| range.contains(value)),
        );
    }
    Sample { range, members }
}

/// Every interval of a tiny sort, and for floats each also with every NaN.
fn all_samples(sort: Sort) -> Vec<Sample> {
    let nans: Vec<_> = values(sort)
        .filter(|&value| sort.format().is_some() && order::number_key(value).is_none())
        .collect();
    let mut ranges = Vec::new();
    for (low, high) in values(sort).flat_map(|low| values(sort).map(move |high| (low, high))) {
        let (signed, unsigned) = (Range::between(low, high), hull(sort, &[low, high]));
        for range in [signed, unsigned, signed.join(&hull(sort, &nans))] {
            if !ranges.contains(&range) {
                ranges.push(range);
            }
        }
    }
    let members = |range: Range| {
        values(sort)
            .filter(|&value| range.contains(value))
            .collect()
    };
    ranges
        .into_iter()
        .map(|range| Sample {
            range,
            members: members(range),
        })
        .collect()
}

fn int_operations(width: u8) -> Vec<(Op, Vec<Sort>)> {
    use Op::*;
    let sort = Sort::Int(width);
    let binary = [
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, Eq, ULt, SLt,
    ];
    let binary = binary
        .into_iter()
        .chain([AddOverflows, SubOverflows, MulOverflows]);
    let mut operations: Vec<_> = binary.map(|op| (op, vec![sort; 2])).collect();
    operations.extend([Shl, LShr, AShr].map(|op| (op, vec![sort, Sort::Int(3)])));
    operations.extend([(Not, vec![sort]), (Select, vec![Sort::BOOL, sort, sort])]);
    for low in [0, width / 3, width / 2] {
        let lengths = [1, (width - low).div_ceil(2), width - low];
        operations.extend(lengths.map(|width| (Extract { low, width }, vec![sort])));
    }
    if width < 126 {
        operations
            .extend([ZeroExtend(width + 2), SignExtend(width + 2)].map(|op| (op, vec![sort])));
        operations.push((Concat, vec![sort, Sort::Int(2)]));
    }
    operations
}

fn float_operations(own: Format, others: &[Format], width: u8) -> Vec<(Op, Vec<Sort>)> {
    use FloatOp::*;
    let (sort, int) = (Sort::Float(own), Sort::Int(width));
    let plain = [
        Add, Sub, Mul, Div, Fma, Sqrt, Fmod, Remainder, Min, Max, NextAfter,
    ];
    let mut raising: Vec<_> = (plain.into_iter())
        .chain([None, Some(RoundingMode::Downward)].map(RoundToIntegral))
        .chain(others.iter().map(|&format| Convert(format)))
        .chain([false, true].map(|signed| ToInt { signed, width }))
        .map(|op| (op, vec![sort; op.arity()]))
        .collect();
    raising.push((Scalb, vec![sort, int]));
    raising.extend([false, true].map(|signed| {
        (
            FromInt {
                signed,
                format: own,
            },
            vec![int],
        )
    }));
    let mut operations = Vec::new();
    for (op, sorts) in raising {
        operations
            .extend(Exception::ALL.map(|exception| (Op::Raises(op, exception), sorts.clone())));
        operations.push((Op::Float(op), sorts));
    }
    use FloatClass::*;
    let quiet = [
        Op::FNeg,
        Op::FAbs,
        Op::CopySign,
        Op::FEq,
        Op::FLt,
        Op::FLe,
        Op::ToBits,
    ];
    let classes = [Nan, Infinite, Zero, Subnormal, Normal, SignBit].map(Op::Is);
    operations.extend(
        quiet
            .into_iter()
            .chain(classes)
            .map(|op| (op, vec![sort; op.arity()])),
    );
    operations.push((Op::FromBits(own), vec![Sort::Int(own.width() as u8)]));
    operations.push((Op::Select, vec![Sort::BOOL, sort, sort]));
    operations
}

fn choices(samples: &[&Sample]) -> Vec<Vec<Value>> {
    samples.iter().fold(vec![vec![]], |prefixes, sample| {
        let extend = |prefix: &Vec<Value>| {
            sample
                .members
                .iter()
                .map(|&last| [&prefix[..], &[last]].concat())
                .collect::<Vec<_>>()
        };
        prefixes.iter().flat_map(extend).collect()
    })
}

fn check(rng: &mut Rng, op: Op, mode: RoundingMode, samples: &[&Sample]) {
    let ranges: Vec<_> = samples.iter().map(|sample| sample.range).collect();
    let choices = choices(samples);
    let results: Vec<_> = choices
        .iter()
        .map(|values| eval(op, mode, values))
        .collect();
    let image = forward(op, mode, &ranges);
    for (values, &result) in choices.iter().zip(&results) {
        assert!(
            image.contains(result),
            "{op:?} {mode:?} {ranges:?}: {image:?} lacks {result:?} of {values:?}"
        );
    }
    // Narrowing by shaving is slow, and is the same code for every exception.
    let shaves = matches!(op, Op::Raises(..));
    for count in 1..=if shaves && rng.u8(..16) != 0 { 0 } else { 2 } {
        let picked: Vec<_> = (0..count)
            .filter_map(|_| rng.choice(&results).copied())
            .collect();
        let (wanted, mut narrowed) = (hull(image.sort(), &picked), ranges.clone());
        backward(op, mode, &wanted, &mut narrowed);
        for (values, _) in choices
            .iter()
            .zip(&results)
            .filter(|(_, result)| wanted.contains(**result))
        {
            let kept = values
                .iter()
                .zip(&narrowed)
                .all(|(&value, range)| range.contains(value));
            assert!(
                kept,
                "{op:?} {mode:?} {ranges:?} to {wanted:?}: {narrowed:?} lacks {values:?}"
            );
        }
    }
    if ranges.len() == 2 && ranges[0].sort() == ranges[1].sort() && rng.u8(..4) == 0 {
        let image = forward_repeated(op, mode, &ranges[0]);
        for &value in &samples[0].members {
            let result = eval(op, mode, &[value; 2]);
            let narrowed = backward_repeated(op, mode, &result.into(), &ranges[0]);
            assert!(
                image.contains(result) && narrowed.contains(value),
                "{op:?} {mode:?} twice {value:?} of {ranges:?}"
            );
        }
    }
}

fn modes(op: Op) -> &'static [RoundingMode] {
    &RoundingMode::ALL[..if op.rounds() { 5 } else { 1 }]
}

fn check_samples(operations: Vec<(Op, Vec<Sort>)>, rounds: usize) {
    let mut rng = Rng::with_seed(rounds as u64);
    for (op, sorts) in operations {
        for round in 0..rounds {
            let samples: Vec<_> = sorts.iter().map(|&sort| sample(&mut rng, sort)).collect();
            let mode = modes(op).get(round % 6).copied().unwrap_or_default();
            if samples
                .iter()
                .map(|sample| sample.members.len())
                .product::<usize>()
                < 1000
            {
                check(&mut rng, op, mode, &samples.iter().collect::<Vec<_>>());
            }
        }
    }
}

fn check_all(operations: Vec<(Op, Vec<Sort>)>) {
    let mut rng = Rng::with_seed(1);
    for (op, sorts) in operations {
        let all: Vec<_> = sorts.iter().map(|&sort| all_samples(sort)).collect();
        for &mode in modes(op) {
            for first in &all[0] {
                let Some(seconds) = all.get(1) else {
                    check(&mut rng, op, mode, &[first]);
                    continue;
                };
                for second in seconds {
                    let third = all.get(2).and_then(|thirds| rng.choice(thirds));
                    check(
                        &mut rng,
                        op,
                        mode,
                        &[first, second].into_iter().chain(third).collect::<Vec<_>>(),
                    );
                }
            }
        }
    }
}

fn check_floats(rounds: usize) {
    let tiny = [format(2, 2), format(3, 2), format(2, 4), format(3, 3)];
    let wide = [
        Format::BINARY32,
        Format::BINARY64,
        Format::X87,
        Format::BINARY128,
    ];
    for (formats, width) in [(tiny, 4), (wide, 32)] {
        for own in formats {
            check_samples(float_operations(own, &formats, width), rounds);
        }
    }
}

#[test]
fn integer_rules_hold_on_samples() {
    for width in [1, 2, 4, 5, 32, 64, 128] {
        check_samples(int_operations(width), 300);
    }
}

#[test]
fn float_rules_hold_on_samples() {
    check_floats(18);
}

#[test]
fn hardware_paths_hold_on_samples() {
    for (own, other) in [
        (Format::BINARY32, Format::BINARY64),
        (Format::BINARY64, Format::BINARY32),
    ] {
        let operations = [
            FloatOp::Add,
            FloatOp::Sub,
            FloatOp::Mul,
            FloatOp::Div,
            FloatOp::Convert(other),
        ];
        check_samples(
            operations
                .map(|op| (Op::Float(op), vec![Sort::Float(own); op.arity()]))
                .into(),
            1500,
        );
    }
}

#[test]
fn library_rules_hold_on_samples() {
    for sort in [Sort::F32, Sort::F64] {
        let call = |&function: &LibmFunction| {
            (
                Op::Float(FloatOp::Libm(function)),
                vec![sort; function.arity()],
            )
        };
        check_samples(LibmFunction::ALL.iter().map(call).collect(), 30);
    }
}

#[test]
#[ignore = "long"]
fn long_rules_hold_on_every_interval_of_tiny_sorts() {
    (1..=4).for_each(|width| check_all(int_operations(width)));
    check_all(float_operations(
        format(2, 2),
        &[format(2, 2), format(3, 2), format(2, 3)],
        3,
    ));
}

#[test]
#[ignore = "long"]
fn long_float_rules_hold_on_samples() {
    check_floats(600);
}

#[test]
fn set_operations_agree_with_the_members() {
    let mut rng = Rng::with_seed(2);
    for sort in [Sort::BOOL, Sort::Int(5), Sort::Float(format(2, 4))] {
        for _ in 0..2000 {
            let (a, b) = (sample(&mut rng, sort), sample(&mut rng, sort));
            let (met, joined) = (a.range.meet(&b.range), a.range.join(&b.range));
            let splits = [a.range.split(), Some(a.range.split_after(b.members[0]))];
            for value in values(sort) {
                let (in_a, in_b) = (a.members.contains(&value), b.members.contains(&value));
                assert_eq!(met.contains(value), in_a && in_b);
                assert!(joined.contains(value) || !in_a && !in_b);
                for parts in splits.iter().flatten() {
                    assert_eq!(
                        parts.iter().filter(|part| part.contains(value)).count(),
                        usize::from(in_a)
                    );
                }
            }
            assert_eq!(
                met.is_empty(),
                !a.members.iter().any(|value| b.members.contains(value))
            );
            assert!(a.range.count() >= a.members.len() as u128);
            assert_eq!(a.range.as_constant().is_some(), a.members.len() == 1);
            assert_eq!(
                splits[0].is_some_and(|parts| !parts.iter().any(Range::is_empty)),
                a.members.len() > 1
            );
            assert!(a.members.contains(&a.range.member(rng.f64()).unwrap()));
        }
    }
}

#[test]
fn narrowing_minds_absorption() {
    let big = Range::constant(16_777_216f32.into());
    let mut operands = [big, Range::full(Sort::F32)];
    backward(
        Op::Float(FloatOp::Add),
        RoundingMode::NearestEven,
        &big,
        &mut operands,
    );
    assert_eq!(operands[1], Range::reals(Format::BINARY32, -0.5, 1.0));
}

#[test]
fn a_test_on_the_high_word_bounds_the_float() {
    let mode = RoundingMode::NearestEven;
    let mut masked = [
        Range::full(Sort::Int(32)),
        Value::int(32, 0x7fff_ffff).into(),
    ];
    backward(
        Op::And,
        mode,
        &Range::unsigned(32, 0, 0x3fef_ffff),
        &mut masked,
    );
    let mut bits = [Range::full(Sort::Int(64))];
    backward(
        Op::Extract { low: 32, width: 32 },
        mode,
        &masked[0],
        &mut bits,
    );
    let mut float = [Range::full(Sort::F64)];
    backward(Op::ToBits, mode, &bits[0], &mut float);
    assert_eq!(
        float[0].finite_bounds(),
        Some((-1f64.next_down(), 1f64.next_down()))
    );
}
