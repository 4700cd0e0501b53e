//! How far a library may be from the true functions. `docs/libm.md` says how these are measured.

use super::native::{FORMATS, computing_rank, glibc_version, runs_at_nearest};
use crate::{Format, LibmFunction, Library, RoundingMode};

/// The first glibc on which `sin`, `cos` and `log2` are known to be within one float.
const ACCURATE_GLIBC: (u8, u8) = (2, 34);
/// The first on which `sincos` is known to give what `sin` and `cos` do.
const CONSISTENT_GLIBC: (u8, u8) = (2, 36);

/// The version of a glibc. One that is not known is taken to be old.
fn version(library: Library) -> Option<(u8, u8)> {
    match library {
        Library::ThisMachine => Some(glibc_version()),
        Library::Glibc(version) => Some(version.unwrap_or_default()),
        _ => None,
    }
}

/// This machine's result is less than this many floats away from the true result, apart from the
/// [error of reduction](reduction_error).
///
/// So any library within `n` ULPs of the true result is within `n + tolerance` of this one. That
/// is only for a function that [has a tolerance](LibmFunction::has_tolerance).
pub fn tolerance(function: LibmFunction, format: Format, mode: RoundingMode) -> u32 {
    tolerance_of(Library::ThisMachine, function, format, mode)
}

/// The same for any library. Those that are no glibc descend from Sun's fdlibm.
pub fn tolerance_of(
    library: Library,
    function: LibmFunction,
    format: Format,
    mode: RoundingMode,
) -> u32 {
    use LibmFunction::*;
    let wide = FORMATS[computing_rank(format)];
    let is_accurate = version(library).is_some_and(|own| own >= ACCURATE_GLIBC);
    let is_fdlibm = version(library).is_none();
    let at_nearest = match (function, wide.precision()) {
        (Lgamma | Tgamma, _) if is_fdlibm => 4096,
        (Pow, ..=24) if is_fdlibm => 512,
        (Erfc, ..=24) if is_fdlibm => 128,
        (Tan, ..=24) if is_fdlibm => 16,
        (Lgamma | Tgamma, _) => 32,
        (Pow, 54..) => 64,
        (_, 54..) => 12,
        (Sin | Cos | Asin | Acos | Atan | Exp | Exp2 | Log | Log2 | Pow, _) if is_accurate => 1,
        (Cbrt | Erfc, _) => 10,
        (Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp10 | Log10, _) => 4,
        _ => 3,
    };
    let library = if runs_at_nearest(mode) {
        at_nearest
    } else {
        2 * at_nearest + 2
    };
    library + u32::from(wide != format)
}

/// How far a library's reduction of an angle can be off. It shows only next to a multiple of π/2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reduction {
    /// The size of the least argument that is affected.
    pub from: f64,
    /// The library computes the function of an angle that is at most this far from the argument.
    pub error: f64,
}

/// The errors that `sin`, `cos` or `tan` has beyond its [`tolerance`]. Each that applies is added.
pub fn reduction_errors(
    library: Library,
    function: LibmFunction,
    format: Format,
) -> impl Iterator<Item = Reduction> {
    use LibmFunction::{Cos, Sin, Tan};
    let steps: &[(f64, i32)] = match (version(library), format) {
        _ if !matches!(function, Sin | Cos | Tan) => &[],
        (Some(_), Format::BINARY64) => &[(1e8, -90)],
        // From 2^15 on, newlib was seen to be off by up to 2^-22.5 at one argument in 500.
        (None, Format::BINARY32) => &[(1.0, -30), (16384.0, -21)],
        _ => &[],
    };
    steps.iter().map(|&(from, exponent)| Reduction {
        from,
        error: 2f64.powi(exponent),
    })
}

/// The exponent beyond which a library's `pow` of a negative number may have the wrong sign. fdlibm, from
/// which newlib's comes, forgets there whether the exponent is odd.
pub fn unsigned_powers_from(
    library: Library,
    function: LibmFunction,
    format: Format,
) -> Option<f64> {
    let has_odd_exponents = format.precision() > 31;
    (function == LibmFunction::Pow && has_odd_exponents && !library.is_glibc())
        .then_some(2147483648.0)
}

/// Whether a library's `sincos`, into which gcc merges calls, may differ from its `sin` and `cos`.
pub fn has_other_sincos(library: Library) -> bool {
    version(library).is_some_and(|own| own < CONSISTENT_GLIBC)
}

/// Whether a function scales a subnormal argument by a multiplication. If the processor takes
/// such operands for zero, the result then has nothing to do with the true one.
pub fn scales_subnormals(function: LibmFunction) -> bool {
    use LibmFunction::*;
    matches!(
        function,
        Log | Log2 | Log10 | Pow | Atan2 | Cbrt | Lgamma | Tgamma | J0 | J1 | Y0 | Y1
    )
}

/// A bound on what the reduction of its angle adds to the error of this machine's function, where
/// the result is at most `magnitude` in size.
pub fn error_of_reduction(function: LibmFunction, format: Format, magnitude: f64) -> f64 {
    /// No `double` that is reduced lies this close to a multiple of π/2.
    const CLOSEST: f64 = 1e-19;
    let slope = if function == LibmFunction::Tan {
        1.0 + magnitude * magnitude
    } else {
        1.0
    };
    let reductions =
        reduction_errors(Library::ThisMachine, function, format).filter(|_| magnitude >= CLOSEST);
    reductions.fold(0.0, |sum, own| sum + own.error * slope)
}

/// A bound on the distance between the library's result and the true one, where either is at most
/// `magnitude` in size. It is infinite if the result can overflow.
pub fn absolute_error(
    function: LibmFunction,
    format: Format,
    mode: RoundingMode,
    magnitude: f64,
) -> f64 {
    let steps = f64::from(tolerance(function, format, mode));
    let power = |exponent: i32| match exponent.clamp(-1022, 1024) {
        1024 => f64::INFINITY,
        exponent => f64::from_bits(((exponent + 1023) as u64) << 52),
    };
    let relative = steps * power(1 - format.precision() as i32);
    // The other result may lie in the next binade, where floats are twice as far apart.
    let largest = (magnitude * (1.0 + 2.0 * relative).next_up()).next_up();
    let exponent = (largest.to_bits() >> 52) as i32 - 1023;
    let finite_limit = power(format.max_exponent()) * (2.0 - 2.0 * relative);
    if !function.has_tolerance() || relative > 0.25 || largest.is_nan() || largest >= finite_limit {
        return f64::INFINITY;
    }
    let error = steps * power(exponent.max(format.min_exponent()) + 1 - format.precision() as i32);
    match error_of_reduction(function, format, largest) {
        0.0 => error,
        more => (error + more).next_up(),
    }
}
