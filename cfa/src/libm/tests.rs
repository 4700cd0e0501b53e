//! The enclosures against this machine's library, and the library against gcc's calls of it.

use super::native::FORMATS;
use super::*;
use crate::eval::convert;
use crate::{Format, LibmFunction, RoundingMode, Value};
use LibmFunction::*;
use fastrand::Rng;

const NEAREST: RoundingMode = RoundingMode::NearestEven;
const HARDWARE_MODES: [RoundingMode; 4] = [
    NEAREST,
    RoundingMode::Upward,
    RoundingMode::Downward,
    RoundingMode::TowardZero,
];

/// The ordinal of a float that is not NaN: anywhere, of moderate size, or close to a landmark.
fn draw(rng: &mut Rng, format: Format) -> i128 {
    const LANDMARKS: [f64; 12] = [
        0.0,
        0.5,
        1.0,
        1.4616321449683623,
        2.0,
        3.0,
        10.0,
        88.7228,
        709.78,
        std::f64::consts::FRAC_PI_2,
        std::f64::consts::PI,
        f64::INFINITY,
    ];
    let infinity = Value::infinity(format).ordinal();
    let near = |number: f64| convert(number.into(), format, NEAREST).ordinal();
    let offset = match rng.u32(..3) {
        0 => 0,
        1 => rng.i128(-4..=4),
        _ => rng.i128(..) >> rng.u32(128 - format.precision()..128),
    };
    let center = match rng.u32(..4) {
        0 => rng.i128(0..=infinity),
        1 => near(LANDMARKS[rng.usize(..LANDMARKS.len())]),
        _ => near(rng.f64() * f64::from(1 << rng.u32(..7))),
    };
    let size = center.saturating_add(offset).clamp(0, infinity);
    if rng.u32(..3) == 0 { !size } else { size }
}

fn draw_interval(rng: &mut Rng, format: Format) -> (i128, i128) {
    let a = draw(rng, format);
    let width = (rng.u128(..) >> rng.u32(126 - format.precision()..128)) as i128;
    let b = match rng.u32(..4) {
        0 => a,
        1 => draw(rng, format),
        _ => a
            .saturating_add(width)
            .min(Value::infinity(format).ordinal()),
    };
    (a.min(b), a.max(b))
}

fn holds(enclosure: Enclosure, result: Value) -> bool {
    let within =
        |(low, high): (Value, Value)| (low.ordinal()..=high.ordinal()).contains(&result.ordinal());
    if result.is_nan() {
        enclosure.nan
    } else {
        enclosure.interval.is_some_and(within)
    }
}

fn check_enclosures(rounds: usize) {
    let mut rng = Rng::with_seed(1);
    for &function in LibmFunction::ALL {
        for &format in FORMATS.iter().chain([&Format::BINARY16]) {
            for round in 0..rounds {
                let mode = if round % 2 == 0 {
                    NEAREST
                } else {
                    RoundingMode::ALL[rng.usize(1..5)]
                };
                let value = |ordinal| Value::from_ordinal(format, ordinal);
                let spans = [(); 2].map(|()| draw_interval(&mut rng, format));
                let arguments = spans.map(|(low, high)| (value(low), value(high)));
                let found = enclosure(function, format, mode, &arguments[..function.arity()]);
                for _ in 0..12 {
                    let point = spans.map(|(low, high)| {
                        value(match rng.u32(..4) {
                            0 => low.saturating_add(rng.i128(0..3)).min(high),
                            1 => high.saturating_sub(rng.i128(0..3)).max(low),
                            2 => draw(&mut rng, format).clamp(low, high),
                            _ => rng.i128(low..=high),
                        })
                    });
                    let result = call(function, mode, &point);
                    assert!(
                        holds(found, result),
                        "{function:?} {format} {mode:?} {spans:x?}: {point:x?} gives {result:x?}, not in {found:x?}"
                    );
                }
            }
        }
    }
}

#[test]
fn enclosures_hold_the_library() {
    check_enclosures(1000);
}

#[test]
#[ignore = "long"]
fn long_enclosures_hold_the_library() {
    check_enclosures(40_000);
}

fn enclose(function: LibmFunction, arguments: &[(f32, f32)]) -> (Option<(f32, f32)>, bool) {
    let arguments: Vec<_> = arguments
        .iter()
        .map(|&(low, high)| (low.into(), high.into()))
        .collect();
    let found = enclosure(function, Format::BINARY32, NEAREST, &arguments);
    (
        found
            .interval
            .map(|(low, high)| (low.to_f32(), high.to_f32())),
        found.nan,
    )
}

#[test]
fn enclosures_are_tight() {
    let infinity = f32::INFINITY;
    assert_eq!(
        enclose(Sin, &[(-infinity, infinity)]),
        (Some((-1.0, 1.0)), true)
    );
    assert_eq!(enclose(Sin, &[(0.0, 3.0)]), (Some((0.0, 1.0)), false));
    assert_eq!(
        enclose(Cos, &[(0.0, 1.0)]),
        (Some((1f32.cos().next_down(), 1.0)), false)
    );
    assert_eq!(enclose(Exp, &[(-infinity, 0.0)]), (Some((0.0, 1.0)), false));
    assert_eq!(
        enclose(Exp, &[(1.0, 1.0)]),
        (Some((1f32.exp(), 1f32.exp())), false)
    );
    assert_eq!(enclose(Tanh, &[(11.0, 20.0)]), (Some((1.0, 1.0)), false));
    assert_eq!(enclose(Log, &[(-2.0, -1.0)]), (None, true));
    assert_eq!(enclose(Log, &[(-2.0, 1.0)]), (Some((-infinity, 0.0)), true));
    assert_eq!(
        enclose(Pow, &[(-3.0, 2.0), (2.0, 2.0)]),
        (Some((0.0, 9f32.next_up())), false)
    );
    assert_eq!(enclose(Pow, &[(-3.0, -2.0), (0.5, 0.5)]), (None, true));
}

#[test]
fn a_nan_argument_is_enclosed() {
    let mut rng = Rng::with_seed(2);
    for &function in LibmFunction::ALL {
        let found = enclosure_of_nan(function, Format::BINARY32);
        for _ in 0..300 {
            let other = Value::from_ordinal(Format::BINARY32, draw(&mut rng, Format::BINARY32));
            let mut point = [f32::NAN.into(), other];
            point.swap(0, rng.usize(..function.arity()));
            assert!(
                holds(found, call(function, NEAREST, &point)),
                "{function:?} {point:?}"
            );
        }
    }
}

/// The library is nearer than its tolerance to the binary128 result, which stands for the true one.
#[test]
fn the_library_is_within_its_tolerance() {
    let mut rng = Rng::with_seed(3);
    for &function in LibmFunction::ALL.iter().filter(|it| it.has_tolerance()) {
        for &format in &FORMATS[..FORMATS.len() - 1] {
            for _ in 0..1000 {
                let point = [(); 2].map(|()| Value::from_ordinal(format, draw(&mut rng, format)));
                let truth = call(
                    function,
                    NEAREST,
                    &point.map(|x| convert(x, Format::BINARY128, NEAREST)),
                );
                let [below, above] = [RoundingMode::Downward, RoundingMode::Upward]
                    .map(|mode| convert(truth, format, mode).ordinal());
                for mode in HARDWARE_MODES {
                    let result = call(function, mode, &point);
                    let steps = i128::from(tolerance(function, format, mode));
                    let near = (below - steps + 1..above + steps).contains(&result.ordinal());
                    assert!(
                        if truth.is_nan() {
                            result.is_nan()
                        } else {
                            near
                        },
                        "{function:?} {format} {mode:?} {point:x?}: {result:x?}, truly {truth:x?}"
                    );
                }
            }
        }
    }
}

#[test]
fn derivatives_and_errors_bound_the_true_function() {
    let mut rng = Rng::with_seed(4);
    let mut checked = 0;
    for &function in LibmFunction::ALL {
        for _ in 0..1000 {
            let low = (rng.f32() - 0.4) * f32::from(1u8 << rng.u32(..5));
            let high = low + (0.1 + rng.f32()) / f32::from(1u8 << rng.u32(..8));
            let Some((least, greatest)) = derivative(function, low.into(), high.into()) else {
                continue;
            };
            let truth = |x: f64| native_f64(function).call(x, x);
            let step = f64::from(high - low) / 64.0;
            let x = f64::from(low) + step * (0.01 + 62.9 * rng.f64());
            let (secant, noise) = (
                (truth(x + step) - truth(x)) / step,
                truth(x).abs() * 1e-14 / step,
            );
            assert!(
                least - noise <= secant && secant <= greatest + noise,
                "{function:?} {low} {high}"
            );
            let result = f64::from(native_f32(function).call(low, low));
            let bound = absolute_error(function, Format::BINARY32, NEAREST, result.abs());
            assert!(
                (result - truth(low.into())).abs() <= bound,
                "{function:?} {low}"
            );
            checked += 1;
        }
    }
    assert!(checked > 15_000);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn calls_agree_with_a_compiled_program() {
    use std::fmt::Write;
    use std::process::Command;

    let mut rng = Rng::with_seed(5);
    let mut source = String::from(
        "#define _GNU_SOURCE\n#include <fenv.h>\n#include <math.h>\n#include <stdio.h>\n\
         typedef unsigned long long word;\n\
         #define RUN(type, call) for (int i = 0; i < 64; i++) { \
           union { word w[2]; type f; } x, y, r = {{0}}; int mode; \
           if (scanf(\"%d %llx %llx %llx %llx\", &mode, x.w, x.w + 1, y.w, y.w + 1) != 5) return 1; \
           fesetround((int[]){FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[mode]); \
           r.f = call; printf(\"%016llx%016llx\\n\", r.w[1], r.w[0]); }\nint main(void) {\n",
    );
    let (mut input, mut expected) = (String::new(), Vec::new());
    let types = [
        ("float", "f"),
        ("double", ""),
        ("long double", "l"),
        ("_Float128", "f128"),
    ];
    for &function in LibmFunction::ALL {
        for (&format, (name, suffix)) in FORMATS.iter().zip(types) {
            let arguments = ["x.f", "x.f, y.f"][function.arity() - 1];
            writeln!(
                source,
                "RUN({name}, {}{suffix}({arguments}))",
                function.name()
            )
            .unwrap();
            for round in 0..64 {
                let point = [(); 2].map(|()| Value::from_ordinal(format, draw(&mut rng, format)));
                let [x, y] = point.map(|x| format!("{:x} {:x}", x.bits() as u64, x.bits() >> 64));
                writeln!(input, "{} {x} {y}", round % 4).unwrap();
                expected.push((
                    function,
                    point,
                    call(function, HARDWARE_MODES[round % 4], &point),
                ));
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let [c, program, points] = ["a.c", "a", "points"].map(|name| folder.path().join(name));
    std::fs::write(&c, source + "}\n").unwrap();
    std::fs::write(&points, input).unwrap();
    let mut compile = Command::new("cc");
    compile
        .args(["-O0", "-frounding-math", "-fno-builtin", "-o"])
        .args([&program, &c])
        .arg("-lm");
    assert!(compile.status().unwrap().success());
    let output = Command::new(program)
        .stdin(std::fs::File::open(points).unwrap())
        .output()
        .unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.lines().count(), expected.len());
    for (line, (function, point, ours)) in output.lines().zip(expected) {
        let theirs = Value::new(ours.sort(), u128::from_str_radix(line, 16).unwrap());
        assert_eq!(ours, theirs, "{function:?} {point:x?}");
    }
}

/// Sweeps every `stride`th binary32 argument, checking what [`enclosure`] rests on: the result is
/// within the tolerance of the binary64 one and has its sign, and each run of arguments, each
/// piece, and the whole domain stay within their enclosures.
fn sweep(function: LibmFunction, stride: usize) {
    let (format, run_length) = (Format::BINARY32, 4096 * stride as i64);
    let (narrow, wide) = (native_f32(function), native_f64(function));
    let steps = i64::from(tolerance(function, format, NEAREST));
    // This turns bits into ordinals and back, several times faster than `Value` does.
    let flip = |bits: i32| bits ^ (bits >> 31) & i32::MAX;
    let ordinal = |x: f32| i64::from(flip(x.to_bits() as i32));
    let float = |ordinal: i64| f32::from_bits(flip(ordinal as i32) as u32);
    let enclose = |low, high| {
        enclosure(
            function,
            format,
            NEAREST,
            &[(float(low).into(), float(high).into())],
        )
    };
    let cuts = shape::cuts(function, 0)
        .iter()
        .map(|cut| cut.argument.to_f32());
    let mut ends: Vec<_> = cuts
        .chain([-f32::INFINITY, -0.0, 0.0, f32::INFINITY])
        .map(ordinal)
        .collect();
    ends.sort_unstable();
    for piece in ends.windows(2) {
        for start in (piece[0]..=piece[1]).step_by(run_length as usize) {
            let end = (start + run_length - 1).min(piece[1]);
            let (mut least, mut greatest, mut nan) = (i64::MAX, i64::MIN, None);
            for x in (start..end + 1).step_by(stride).map(float) {
                let (result, truth) = (narrow.call(x, x), wide.call(x.into(), x.into()));
                if truth.is_nan() && result.is_nan() {
                    nan = Some(result);
                    continue;
                }
                let (place, rounded) = (ordinal(result), truth as f32);
                let below = ordinal(rounded) - i64::from(f64::from(rounded) > truth);
                let above = ordinal(rounded) + i64::from(f64::from(rounded) < truth);
                let is_near = below - steps < place && place < above + steps && !result.is_nan();
                assert!(
                    is_near && (place < 0) == truth.is_sign_negative(),
                    "{function:?} {x:e}"
                );
                (least, greatest) = (least.min(place), greatest.max(place));
            }
            let numbers = [least, greatest]
                .into_iter()
                .filter(|_| least <= greatest)
                .map(float);
            for result in numbers.chain(nan) {
                for found in [enclose(start, end), enclose(piece[0], piece[1])] {
                    assert!(
                        holds(found, result.into()),
                        "{function:?} from {:e}",
                        float(start)
                    );
                }
            }
        }
    }
}

#[test]
fn a_sample_of_binary32_is_swept() {
    for &function in LibmFunction::ALL
        .iter()
        .filter(|function| function.arity() == 1 && function.has_tolerance())
    {
        sweep(function, 65_521);
    }
}

/// `LIBM_SWEEP_STRIDE` thins the sweeps, for a machine with little time.
macro_rules! long_sweeps {
    ($($name:ident $function:ident)*) => {$(
        #[test]
        #[ignore = "long"]
        fn $name() {
            let stride = std::env::var("LIBM_SWEEP_STRIDE").map_or(1, |text| text.parse().unwrap());
            sweep($function, stride);
        }
    )*};
}

long_sweeps! {
    long_sweep_sin Sin long_sweep_cos Cos long_sweep_tan Tan long_sweep_asin Asin
    long_sweep_acos Acos long_sweep_atan Atan long_sweep_sinh Sinh long_sweep_cosh Cosh
    long_sweep_tanh Tanh long_sweep_asinh Asinh long_sweep_acosh Acosh long_sweep_atanh Atanh
    long_sweep_exp Exp long_sweep_exp2 Exp2 long_sweep_exp10 Exp10 long_sweep_expm1 Expm1
    long_sweep_log Log long_sweep_log2 Log2 long_sweep_log10 Log10 long_sweep_log1p Log1p
    long_sweep_cbrt Cbrt long_sweep_erf Erf long_sweep_erfc Erfc long_sweep_lgamma Lgamma
    long_sweep_tgamma Tgamma
}
