//! Each way of rounding has its defining property.

use super::*;
use fpverify_cfa::FloatOp::{Add, Convert, Div, Fma, Libm, Mul, Sqrt, Sub};
use fpverify_cfa::RoundingMode::{Downward, NearestEven, Upward};
use fpverify_cfa::{FloatClass, Format, LibmFunction, convert};

const OPS: [FloatOp; 7] = [Add, Sub, Mul, Div, Fma, Sqrt, Convert(Format::BINARY16)];

fn named(name: &str) -> Rounding {
    name.parse().unwrap()
}

fn ieee(op: FloatOp, mode: RoundingMode, operands: &[Value]) -> Value {
    eval(Op::Float(op), mode, operands)
}

fn test(op: Op, operands: &[Value]) -> bool {
    eval(op, NearestEven, operands).is_true()
}

fn negated(value: Value) -> Value {
    eval(Op::FNeg, NearestEven, &[value])
}

fn same(a: Value, b: Value) -> bool {
    a == b || [a, b].iter().all(|&x| test(Op::Is(FloatClass::Nan), &[x]))
}

/// Operations on special, tiny, huge, short and ordinary numbers, in three formats.
fn cases() -> impl Iterator<Item = (FloatOp, Vec<Value>)> {
    let mut random = Random(1);
    (0..6000).map(move |case| {
        let format = [Format::BINARY32, Format::BINARY64, Format::X87][case % 3];
        let op = OPS[case % OPS.len()];
        let mut number = || {
            let bits = random.bits();
            let fraction = 1.0 + (random.bits() >> 11) as f64 / (1u64 << 53) as f64;
            let (size, power) = match bits >> 1 & 7 {
                0 => (
                    [0.0, 0.0, f64::INFINITY, f64::NAN][bits as usize >> 4 & 3],
                    0,
                ),
                1 => (fraction, format.min_exponent() - (bits >> 4 & 15) as i32),
                2 => (fraction, format.max_exponent()),
                3 | 4 => ((bits >> 4 & 3) as f64, 0),
                _ => (fraction, (bits >> 4 & 7) as i32 - 4),
            };
            let signed = if bits & 1 == 0 { size } else { -size };
            let unscaled = convert(signed.into(), format, NearestEven);
            let power = Value::int(32, power.into());
            ieee(FloatOp::Scalb, NearestEven, &[unscaled, power])
        };
        (op, (0..op.arity()).map(|_| number()).collect())
    })
}

#[test]
fn results_are_neighbours_and_exact_ones_do_not_change() {
    let mut numbers = Numbers::new(2);
    for (op, operands) in cases() {
        let [low, nearest, high] = [Downward, NearestEven, Upward].map(|m| ieee(op, m, &operands));
        let inexact = test(Op::FLt, &[low, high]);
        for &(name, rounding) in Rounding::ALL.iter().filter(|(_, r)| r.picks_neighbour()) {
            let result = numbers.perturb(rounding, op, &operands);
            let right = match rounding {
                Rounding::Ieee(mode) => same(result, ieee(op, mode, &operands)),
                _ if !inexact => same(result, nearest),
                Rounding::AwayFromZero => result == if low.signed() < 0 { low } else { high },
                Rounding::Farthest => result == if nearest == low { high } else { low },
                _ => result == low || result == high,
            };
            assert!(right, "{name}: {op:?} {operands:x?} gave {result:x?}");
        }
    }
}

/// The share of 4000 seeds under which the result is the upper neighbour.
fn share_upward(name: &str, op: FloatOp, operands: &[Value]) -> f64 {
    let high = Numbers::new(0).perturb(named("upward"), op, operands);
    let goes_up = |&seed: &u64| Numbers::new(seed).perturb(named(name), op, operands) == high;
    (0..4000).filter(goes_up).count() as f64 / 4000.0
}

#[test]
fn nearness_is_unbiased_and_random_is_even() {
    let (ulp, tiny) = (f64::EPSILON, f64::from_bits(1));
    let positions: [(FloatOp, &[f64], f64); 8] = [
        (Add, &[1.0, ulp / 4.0], 0.25),
        (Sub, &[1.0, ulp / 8.0], 0.75),
        (Add, &[-1.0, -ulp / 8.0], 0.875),
        (Mul, &[tiny, 0.125], 0.125),
        (Div, &[1.0, 3.0], 1.0 / 3.0),
        (Add, &[f64::MAX, f64::MAX * ulp / 8.0], 0.25),
        (Convert(Format::BINARY32), &[16_777_216.5], 0.25),
        (Libm(LibmFunction::Exp), &[ulp / 4.0], 0.25),
    ];
    for (op, operands, position) in positions {
        let operands: Vec<Value> = operands.iter().map(|&x| x.into()).collect();
        for &(name, rounding) in Rounding::ALL {
            let expected = match rounding {
                Rounding::Chance(Odds::Nearness, _) => position,
                Rounding::Chance(..) => 0.5,
                _ => continue,
            };
            let share = share_upward(name, op, &operands);
            assert!((share - expected).abs() < 0.035, "{name} {op:?}: {share}");
        }
    }
}

#[test]
fn prandom_keeps_one_probability_for_a_run() {
    let share = |numbers: &mut Numbers, name, numerators: std::ops::Range<i32>| {
        let goes_up = |&n: &i32| {
            let operands = [f64::from(3 * n + 1).into(), 3.0.into()];
            numbers.perturb(named(name), Div, &operands) == ieee(Div, Upward, &operands)
        };
        numerators.filter(goes_up).count() as f64 / 1000.0
    };
    for name in ["prandom", "prandom_det", "prandom_comdet"] {
        let shares = (0..12).map(|seed| {
            let mut numbers = Numbers::new(seed);
            let first = share(&mut numbers, name, 0..1000);
            assert!((first - share(&mut numbers, name, -1000..0)).abs() < 0.09);
            first
        });
        let shares: Vec<f64> = shares.collect();
        assert!(shares.iter().any(|&p| p < 0.3) && shares.iter().any(|&p| p > 0.7));
    }
}

#[test]
fn deterministic_modes_keep_their_symmetries() {
    let mut numbers = Numbers::new(3);
    for (op, operands) in cases() {
        for &(name, rounding) in Rounding::ALL {
            let Rounding::Chance(_, draw) = rounding else {
                continue;
            };
            let mut apply = |op, operands: &[Value]| numbers.perturb(rounding, op, operands);
            let result = apply(op, &operands);
            let mut check = |op, changed: &[Value], expected| {
                let other = apply(op, changed);
                let holds = same(other, expected) || test(Op::FEq, &[other, expected]);
                assert!(holds, "{name}: {op:?} {operands:x?}");
            };
            if draw == Draw::Fresh {
                continue;
            }
            check(op, &operands, result);
            let mut changed = operands.clone();
            if draw != Draw::Operands && matches!(op, Add | Mul | Fma) {
                changed.swap(0, 1);
                check(op, &changed, result);
            }
            if draw != Draw::Operands && op == Sub {
                check(Add, &[operands[0], negated(operands[1])], result);
            }
            if matches!(draw, Draw::Symmetric | Draw::SymmetricGap) && op != Sqrt {
                let flipped: &[usize] = match op {
                    Add | Sub => &[0, 1],
                    Mul | Div => &[1],
                    Fma => &[1, 2],
                    _ => &[0],
                };
                flipped
                    .iter()
                    .for_each(|&i| changed[i] = negated(changed[i]));
                check(op, &changed, negated(result));
            }
        }
    }
}

#[test]
fn monotonic_modes_are_monotone() {
    for name in ["sr_monotonic", "sr_smonotonic"] {
        for (seed, start) in (0..).zip([1f32, -1.0, 1.5, -1.999_999]) {
            let mut numbers = Numbers::new(seed);
            let sums = (-2000..2000).map(|step| {
                let operands = [start.into(), (step as f32 * f32::EPSILON / 64.0).into()];
                numbers.perturb(named(name), Add, &operands).to_f32()
            });
            assert!(sums.collect::<Vec<_>>().is_sorted(), "{name}");
        }
    }
}

#[test]
fn flushing_keeps_signs_and_narrowing_rounds_operands() {
    let tiny = f64::MIN_POSITIVE;
    let cases = [
        ("ftz", Mul, -tiny, 0.5, -0.0),
        ("ftz", Mul, tiny / 2.0, 2.0, tiny),
        ("daz", Mul, -tiny / 2.0, 2.0, -0.0),
        ("daz", Mul, tiny, 0.5, tiny / 2.0),
        ("dazftz", Sub, tiny, 1.5 * tiny, -0.0),
        ("float", Add, 0.1, 0.2, f64::from(0.1f32 + 0.2f32)),
        ("binary16", Add, 2048.0, 1.0, 2048.0),
        ("binary16", Mul, 256.0, 256.0, f64::INFINITY),
        ("bfloat16", Add, 257.0, 3.0, 260.0),
    ];
    for (name, op, a, b, expected) in cases {
        let result = Numbers::new(0).perturb(named(name), op, &[a.into(), b.into()]);
        assert_eq!(result, expected.into(), "{name} {op:?}");
    }
}

#[test]
fn only_chosen_operations_are_perturbed() {
    let mut arithmetic = Stochastic::new(Rounding::Farthest, 0, |op, _: Context| op == Div);
    let context = Context {
        span: Default::default(),
        stack: &[],
    };
    let operands = [0.1.into(), 0.7.into()];
    for op in [Add, Div] {
        let result = arithmetic.compute(Op::Float(op), NearestEven, &operands, context);
        assert_eq!(result == ieee(op, NearestEven, &operands), op == Add);
    }
}
