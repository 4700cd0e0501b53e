use super::*;
use fpverify_cfa::{FloatOp, Format, LibmFunction, RoundingMode};

const NEAREST: RoundingMode = RoundingMode::NearestEven;
const EDGES: [f64; 14] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -3.0,
    0.5,
    -2.5,
    1e-300,
    1e300,
    5e-324,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn exactly(calculator: &mut Calculator, op: FloatOp, reals: &[Real]) -> Real {
    match calculator.apply(Op::Float(op), NEAREST, &[], reals) {
        Some(Answer::Real(real)) => real,
        other => panic!("{op:?} gave {other:?}"),
    }
}

fn sample(random: &mut fastrand::Rng) -> f64 {
    match random.u8(..4) {
        0 => EDGES[random.usize(..EDGES.len())],
        1 => f64::from_bits(random.u64(..)),
        _ => (random.f64() - 0.5) * 2f64.powi(random.i32(-6..8)),
    }
}

#[test]
fn rounding_an_exact_result_gives_the_ieee_result() {
    use FloatOp::*;
    let mut random = fastrand::Rng::with_seed(1);
    let floor = RoundToIntegral(Some(RoundingMode::Downward));
    let rint = RoundToIntegral(None);
    for op in [Add, Sub, Mul, Div, Fma, Sqrt, Fmod, Remainder, floor, rint] {
        for format in [Format::BINARY16, Format::BINARY64, Format::X87] {
            for _ in 0..400 {
                let values: Vec<_> = (0..op.arity())
                    .map(|_| fpverify_cfa::convert(sample(&mut random).into(), format, NEAREST))
                    .collect();
                let reals: Vec<_> = values.iter().copied().map(Real::of).collect();
                let got = exactly(&mut Calculator::new(160), op, &reals).round(format, NEAREST);
                let wanted = eval(Op::Float(op), NEAREST, &values);
                let agree = got == wanted || got.is_nan() && wanted.is_nan();
                assert!(agree, "{op:?} {values:?}: {got:?}, not {wanted:?}");
            }
        }
    }
}

#[test]
fn functions_agree_with_the_c_library_and_across_precisions() {
    let mut random = fastrand::Rng::with_seed(2);
    for &function in LibmFunction::ALL {
        let op = FloatOp::Libm(function);
        let edges = EDGES.iter().flat_map(|&x| EDGES.map(|y| [x, y]));
        let edges = edges.step_by(if function.arity() == 1 {
            EDGES.len()
        } else {
            1
        });
        let samples: Vec<_> = (0..40)
            .map(|_| [0; 2].map(|_| sample(&mut random)))
            .collect();
        for point in edges.chain(samples) {
            let values = &point.map(Value::from)[..function.arity()];
            let reals: Vec<_> = values.iter().copied().map(Real::of).collect();
            let [coarse, fine] = [160, 260].map(|p| exactly(&mut Calculator::new(p), op, &reals));
            assert!(coarse.shared_bits(&fine) >= 150, "{function:?} {point:?}");
            let rounded = eval(Op::Float(op), NEAREST, values);
            let is_close = fine.error_in_ulps(rounded) < 8.0 || fine.to_f64() == rounded.to_f64();
            let gap = (fine.to_f64() - rounded.to_f64()).abs();
            let is_close = is_close || !function.has_tolerance() && gap < 1e-16;
            assert!(is_close, "{function:?} {point:?}: {}", fine.to_decimal(20));
        }
    }
}

#[test]
fn known_constants_have_their_digits() {
    let digits = |function, x: f64| {
        let operands = [Real::of(x.into())];
        exactly(
            &mut Calculator::new(200),
            FloatOp::Libm(function),
            &operands,
        )
        .to_decimal(36)
    };
    let pi = "3.14159265358979323846264338327950288e0";
    assert_eq!(digits(LibmFunction::Acos, -1.0), pi);
    let e = "2.7182818284590452353602874713526625e0";
    assert_eq!(digits(LibmFunction::Exp, 1.0), e);
    assert_eq!(digits(LibmFunction::Tgamma, 11.0), "3.6288e6");
}

#[test]
fn precision_rises_until_an_absorbed_term_returns() {
    let [one, three, tiny] = [1.0, 3.0, 1e-300].map(|x: f64| Real::of(x.into()));
    let recovered = stabilize(fpverify_cfa::Format::BINARY64, |calculator| {
        let sum = exactly(calculator, FloatOp::Add, &[one.clone(), tiny.clone()]);
        Some(exactly(calculator, FloatOp::Sub, &[sum, one.clone()]))
    });
    assert_eq!(recovered, Some(tiny));
    let zero = stabilize(fpverify_cfa::Format::BINARY64, |calculator| {
        let third = exactly(calculator, FloatOp::Div, &[one.clone(), three.clone()]);
        let whole = exactly(calculator, FloatOp::Mul, &[third, three.clone()]);
        Some(exactly(calculator, FloatOp::Sub, &[whole, one.clone()]))
    });
    assert!(zero.is_some_and(|zero| zero.is_zero()));
}
