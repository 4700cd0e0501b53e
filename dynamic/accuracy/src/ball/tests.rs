//! Balls against the oracle's arithmetic.

use super::Ball;
use fastrand::Rng;
use fpverify_cfa::{FloatOp, Format, LibmFunction, Op, RoundingMode, Sort, Value, convert};
use fpverify_interpreter::exact::{Answer, Calculator, Real};

/// Enough bits for any sum of doubles, and enough for one function.
const SUM_BITS: u64 = 4096;
const FUNCTION_BITS: u64 = 256;

fn exactly(op: FloatOp, operands: &[&Real], precision: u64) -> Real {
    let reals: Vec<Real> = operands.iter().copied().cloned().collect();
    let values = [Value::from(0.0); 2];
    let mode = RoundingMode::NearestEven;
    match Calculator::new(precision).apply(Op::Float(op), mode, &values, &reals) {
        Some(Answer::Real(real)) => real,
        other => panic!("{op:?} gave {other:?}"),
    }
}

/// Checks what a ball claims, and says whether it has at least 40 right bits.
#[track_caller]
fn holds(ball: Ball, truth: &Real, what: impl std::fmt::Debug) -> bool {
    let real = |number: f64| Real::of(number.into());
    if ball.is_special() {
        assert_eq!(real(ball.high).shared_bits(truth), i64::MAX, "{what:?}");
    } else if ball.is_finite() {
        let centre = real(ball.high).plus(&real(ball.low), SUM_BITS);
        let miss = centre.minus(truth, 64).to_f64().abs();
        assert!(
            miss <= ball.radius * super::SLACK,
            "{what:?}: {ball:?} misses by {miss:e}"
        );
        let [below, above] = ball.ends().map(|end| real(end).compare(truth).unwrap());
        assert!(below.is_le() && above.is_ge(), "{what:?}: {ball:?}");
    }
    ball.radius <= ball.high.abs() * 1e-12
}

fn number(rng: &mut Rng, spread: i32) -> (Ball, Real) {
    let size = match rng.u8(..8) {
        0 => f64::from(rng.u8(..4)),
        _ => (1.0 + rng.f64()) * 2f64.powi(rng.i32(-spread..=spread)),
    };
    let number = if rng.bool() { size } else { -size };
    (number.into(), Real::of(number.into()))
}

#[test]
fn arithmetic_encloses_the_truth() {
    let (mut rng, mut sharp) = (Rng::with_seed(1), 0);
    for round in 0..3000 {
        let spread = [1, 40, 600][round % 3];
        let mut pool: Vec<_> = (0..3).map(|_| number(&mut rng, spread)).collect();
        for _ in 0..6 {
            let [(a, x), (b, y)] = [0, 1].map(|_| pool[rng.usize(..pool.len())].clone());
            let (op, ball) = match rng.u8(..6) {
                0 => (FloatOp::Add, a + b),
                1 => (FloatOp::Sub, a - b),
                2 => (FloatOp::Mul, a * b),
                3 => (FloatOp::Div, a / b),
                4 => (FloatOp::Max, a.max(b)),
                _ => (FloatOp::Sqrt, a.sqrt()),
            };
            let truth = exactly(op, &[&x, &y], SUM_BITS);
            // The sign of a zero divisor is not tracked.
            if truth.is_zero() {
                continue;
            }
            sharp += u32::from(holds(ball, &truth, (op, a, b)));
            pool.push((ball, truth));
        }
    }
    assert!(sharp > 12_000, "only {sharp} results were sharp");
}

#[test]
fn functions_enclose_the_truth() {
    let mut rng = Rng::with_seed(2);
    for &function in LibmFunction::ALL.iter().filter(|it| it.has_tolerance()) {
        let is_slow = matches!(function, LibmFunction::Lgamma | LibmFunction::Tgamma);
        let mut sharp = 0;
        for round in 0..if is_slow { 12 } else { 60 } {
            let [(a, x), (b, y)] = [0, 1].map(|_| {
                let ((a, x), third) = (number(&mut rng, 4), Real::from(3));
                match round % 2 {
                    0 => (a / 3.0.into(), x.over(&third, FUNCTION_BITS)),
                    _ => (a, x),
                }
            });
            let truth = exactly(
                FloatOp::Libm(function),
                &[&x, &y][..function.arity()],
                FUNCTION_BITS,
            );
            for format in [Format::BINARY64, Format::X87, Format::BINARY128] {
                let ball = Ball::libm(function, [a, b], format);
                sharp += u32::from(holds(ball, &truth, (function, format, a, b)));
            }
        }
        assert!(sharp >= 9, "{function:?} was sharp {sharp} times");
    }
}

#[test]
fn short_formats_convert_as_the_software_does() {
    let (mut rng, mode) = (Rng::with_seed(3), RoundingMode::NearestEven);
    for format in [Format::BINARY16, Format::BFLOAT16, Format::BINARY32] {
        for _ in 0..30_000 {
            let short = Value::new(Sort::Float(format), rng.u128(..));
            let wide = convert(short, Format::BINARY64, mode).to_f64();
            let split = Ball::of(short).high;
            assert!(split.to_bits() == wide.to_bits() || split.is_nan() && wide.is_nan());
            // Ties, their neighbours, and numbers beyond the range.
            let next = Ball::of(Value::from_ordinal(format, short.ordinal() + 1)).high;
            let tie = (wide + next) / 2.0;
            for number in [
                wide,
                tie,
                tie.next_up(),
                tie.next_down(),
                wide * 1e30,
                wide / 1e30,
            ] {
                let expected = number
                    .is_finite()
                    .then(|| convert(number.into(), format, mode));
                assert_eq!(Ball::from(number).to_short(format), expected, "{number:e}");
            }
        }
    }
}
