//! Integers against Rust's, and the fast path against the software float.

use super::*;
use crate::Exception;
use fastrand::Rng;

const NEAREST: RoundingMode = RoundingMode::NearestEven;

#[test]
fn bytes_behave_as_in_rust() {
    for (a, b) in (0..=255u8).flat_map(|a| (0..=255u8).map(move |b| (a, b))) {
        let (x, y, shift) = (a as i8, b as i8, u32::from(b));
        let by_zero = if x < 0 { 1 } else { 255 };
        let cases = [
            (Op::Add, a.wrapping_add(b)),
            (Op::Sub, a.wrapping_sub(b)),
            (Op::Mul, a.wrapping_mul(b)),
            (Op::UDiv, a.checked_div(b).unwrap_or(255)),
            (Op::URem, a.checked_rem(b).unwrap_or(a)),
            (
                Op::SDiv,
                if y == 0 {
                    by_zero
                } else {
                    x.wrapping_div(y) as u8
                },
            ),
            (Op::SRem, if y == 0 { a } else { x.wrapping_rem(y) as u8 }),
            (Op::Shl, a.unbounded_shl(shift)),
            (Op::LShr, a.unbounded_shr(shift)),
            (Op::AShr, x.unbounded_shr(shift) as u8),
            (Op::ULt, (a < b).into()),
            (Op::SLt, (x < y).into()),
            (Op::AddOverflows, x.overflowing_add(y).1.into()),
            (Op::SubOverflows, x.overflowing_sub(y).1.into()),
            (Op::MulOverflows, x.overflowing_mul(y).1.into()),
        ];
        let operands = [a, b].map(|byte| Value::int(8, byte.into()));
        for (op, expected) in cases {
            assert_eq!(
                eval(op, NEAREST, &operands).bits(),
                u128::from(expected),
                "{op:?} {a} {b}"
            );
        }
        let joined = eval(Op::Concat, NEAREST, &operands);
        assert_eq!(joined, Value::int(16, u16::from_be_bytes([a, b]).into()));
        assert_eq!(
            eval(Op::Extract { low: 8, width: 8 }, NEAREST, &[joined]),
            operands[0]
        );
        assert_eq!(
            eval(Op::SignExtend(128), NEAREST, &operands[..1]).signed(),
            i128::from(x)
        );
    }
}

#[test]
fn the_widest_integers_wrap() {
    let (least, minus_one) = (Value::int(128, i128::MIN), Value::int(128, -1));
    assert_eq!(eval(Op::SDiv, NEAREST, &[least, minus_one]), least);
    assert_eq!(eval(Op::SRem, NEAREST, &[least, minus_one]).bits(), 0);
    assert!(eval(Op::MulOverflows, NEAREST, &[least, minus_one]).is_true());
    assert_eq!(eval(Op::AShr, NEAREST, &[least, minus_one]), minus_one);
}

/// Floats near zero, the smallest normal, one, the limits of integers, and infinity, or anywhere.
fn draw(rng: &mut Rng, format: Format) -> Value {
    let (bias, fraction_bits) = (i128::from(format.max_exponent()), format.precision() - 1);
    let power = [0, 1, 7, 8, 15, 31, 32, 63, 64][rng.usize(..9)];
    let exponent = [
        0,
        1,
        bias - 1,
        bias + power,
        bias + power,
        2 * bias + 1,
        rng.i128(0..2 * bias),
    ];
    let fraction = [
        0,
        1,
        -1,
        rng.i128(0..8) << (fraction_bits - 3),
        rng.i128(0..1 << fraction_bits),
    ];
    let size = ((exponent[rng.usize(..7)] << fraction_bits) + fraction[rng.usize(..5)]).max(0);
    Value::from_ordinal(format, if rng.bool() { size } else { !size })
}

#[test]
fn the_fast_path_agrees_with_the_software_float() {
    use FloatOp::*;
    let mut rng = Rng::with_seed(1);
    let mut ops = vec![
        Add,
        Sub,
        Mul,
        Div,
        Fma,
        Sqrt,
        Fmod,
        Min,
        Max,
        NextAfter,
        RoundToIntegral(None),
    ];
    ops.extend(RoundingMode::ALL.map(|mode| RoundToIntegral(Some(mode))));
    for (signed, format) in [(false, Format::BINARY32), (true, Format::BINARY64)] {
        ops.extend([
            Convert(format),
            FromInt { signed, format },
            FromInt {
                signed: !signed,
                format,
            },
        ]);
        ops.extend([1, 8, 32, 64, 128].map(|width| ToInt { signed, width }));
    }
    for op in ops {
        for format in [Format::BINARY32, Format::BINARY64].repeat(2000) {
            let mut operands = [(); 3].map(|()| draw(&mut rng, format));
            if matches!(op, FromInt { .. }) {
                operands[0] = Value::int(rng.u8(1..=64), rng.i128(..) >> rng.u32(..128));
            }
            let (expected, flags) = software::compute(op, NEAREST, &operands);
            assert_eq!(
                eval(Op::Float(op), NEAREST, &operands),
                expected,
                "{op:?} {operands:x?}"
            );
            for exception in Exception::ALL {
                let raised = eval(Op::Raises(op, exception), NEAREST, &operands).is_true();
                assert_eq!(
                    raised,
                    flags.contains(exception),
                    "{op:?} {exception:?} {operands:x?}"
                );
            }
        }
    }
}

#[test]
fn ordinals_count_floats_in_order() {
    let mut rng = Rng::with_seed(2);
    for format in [
        Format::BINARY16,
        Format::BINARY32,
        Format::X87,
        Format::BINARY128,
    ]
    .repeat(1000)
    {
        let (x, infinity) = (draw(&mut rng, format), Value::infinity(format));
        assert_eq!(Value::from_ordinal(format, x.ordinal()), x);
        assert_eq!(eval(Op::FNeg, NEAREST, &[x]).ordinal(), !x.ordinal());
        if !x.is_nan() && x != infinity && x.ordinal() != -1 {
            let next = eval(Op::Float(FloatOp::NextAfter), NEAREST, &[x, infinity]);
            assert_eq!(next.ordinal(), x.ordinal() + 1, "{x:x?}");
        }
    }
}
