//! The math libraries of other targets keep to the errors that proofs assume of them.

use super::toolchain::{AARCH64, CORTEX_M4F, RISCV64, Toolchain};
use fpverify_cfa::libm::{correctly_rounded, reduction_errors, tolerance_of, unsigned_powers_from};
use fpverify_cfa::{Format, LibmFunction, Library, RoundingMode, Value, convert};
use tempfile::TempDir;

/// Passes on each argument and result. An argument is ordinary, near a multiple of π/2, near one,
/// or of any size.
const SAMPLER: &str = "
static unsigned long long state = 1;
static double unit(void) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (state >> 11) * 0x1p-53;
}
static double draw(void) {
  double kind = unit(), size = unit() * 2 - 1;
  if (kind < 0.4) return size * 12;
  if (kind < 0.5) return (int)(size * 300) * 1.5707963267948966;
  if (kind < 0.6) return 1 + size / 64;
  return __builtin_ldexp(size, (int)(unit() * (kind < 0.9 ? 16 : 240)) - (kind < 0.9 ? 8 : 120));
}
#define SAMPLE(REAL, name, ...) for (int i = 0; i < COUNT; i++) { \\
  REAL x = draw(), y = draw(); out(x); out(y); out(__builtin_##name(__VA_ARGS__)); }
";

fn check(toolchain: Toolchain, library: Library, count: usize) {
    let formats = [
        (Format::BINARY32, "float", "f"),
        (Format::BINARY64, "double", ""),
    ];
    let cases = Vec::from_iter(formats.iter().flat_map(|own| {
        LibmFunction::ALL
            .iter()
            .filter(|function| function.has_tolerance())
            .map(move |&function| (own, function))
    }));
    let sample = |&((_, real, suffix), function): &(&(Format, &str, &str), LibmFunction)| {
        let arguments = ["x", "y"][..function.arity()].join(", ");
        format!("SAMPLE({real}, {}{suffix}, {arguments})\n", function.name())
    };
    let samples: String = cases.iter().map(sample).collect();
    let source = format!("#define COUNT {count}\n{SAMPLER}void run(void) {{\n{samples}}}");
    let numbers = toolchain.run(TempDir::new().unwrap().path(), &source);
    assert_eq!(numbers.len(), 3 * count * cases.len());

    let (mode, mut breaches) = (RoundingMode::NearestEven, Vec::new());
    for ((&(format, ..), function), numbers) in cases.into_iter().zip(numbers.chunks(3 * count)) {
        for &[x, y, result] in numbers.as_chunks().0 {
            let [first, second, given] =
                [x, y, result].map(|own| convert(Value::from(own), format, mode));
            let right = correctly_rounded(function, &[first, second][..function.arity()]).unwrap();
            let truth = convert(right, Format::BINARY64, mode).to_f64();
            let is_gamma = matches!(function, LibmFunction::Lgamma | LibmFunction::Tgamma);
            let slope = if function == LibmFunction::Tan {
                1.0 + truth * truth
            } else {
                1.0
            };
            let is_near = || {
                let mut reductions = reduction_errors(library, function, format);
                given.ordinal().abs_diff(right.ordinal())
                    <= u128::from(tolerance_of(library, function, format, mode))
                    || reductions.any(|own| {
                        x.abs() >= own.from && (result - truth).abs() <= own.error * slope
                    })
            };
            let is_allowed = match truth {
                _ if is_gamma && x < 0.0 && !library.is_glibc() => true,
                _ if x < 0.0
                    && unsigned_powers_from(library, function, format)
                        .is_some_and(|it| y.abs() > it) =>
                {
                    true
                }
                _ if truth.is_nan() => result.is_nan(),
                _ if truth.is_infinite() => result == truth,
                _ => result.is_finite() && is_near(),
            };
            if !is_allowed {
                breaches.push(format!(
                    "{function:?} in {format:?} of {x:e}, {y:e} is {result:e}, not {truth:e}"
                ));
            }
        }
    }
    assert!(breaches.is_empty(), "{library}: {breaches:#?}");
}

fn check_all(count: usize) {
    let glibc = Library::Glibc(None);
    for (toolchain, library) in [
        (CORTEX_M4F, Library::Newlib),
        (AARCH64, glibc),
        (RISCV64, glibc),
    ] {
        if toolchain.is_installed() {
            check(toolchain, library, count);
        }
    }
}

#[test]
fn a_few_samples() {
    check_all(200);
}

#[test]
#[ignore = "takes a minute"]
fn many_samples() {
    check_all(20_000);
}
