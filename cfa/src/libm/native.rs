//! Calls into the C library.

use crate::eval::convert;
use crate::{Format, LibmFunction, RoundingMode, Sort, Value};

/// An entry point of the C library, which computes at the current rounding mode.
#[derive(Clone, Copy, Debug)]
pub enum Native<T> {
    /// A function of one argument.
    Unary(extern "C" fn(T) -> T),
    /// A function of two arguments.
    Binary(extern "C" fn(T, T) -> T),
}

impl<T: Copy> Native<T> {
    /// The result, rounding to nearest. A function of one argument ignores `y`.
    #[inline]
    pub fn call(self, x: T, y: T) -> T {
        match self {
            Self::Unary(function) => function(x),
            Self::Binary(function) => function(x, y),
        }
    }

    fn address(self) -> *const () {
        match self {
            Self::Unary(function) => function as *const (),
            Self::Binary(function) => function as *const (),
        }
    }
}

// The names are those of C23's annex H, `sinf32` for `sinf`, which glibc gives to the same code.
// The usual names will not do: the compiler folds them, and Rust's runtime has a `cbrt` of its own.
macro_rules! entry_points {
    ($(#[$doc:meta])* $visibility:vis $getter:ident, $float:ty, $suffix:literal) => {
        entry_points! {
            $(#[$doc])* $visibility $getter, $float, $suffix;
            Sin "sin", Cos "cos", Tan "tan", Asin "asin", Acos "acos", Atan "atan", Sinh "sinh",
            Cosh "cosh", Tanh "tanh", Asinh "asinh", Acosh "acosh", Atanh "atanh", Exp "exp",
            Exp2 "exp2", Exp10 "exp10", Expm1 "expm1", Log "log", Log2 "log2", Log10 "log10",
            Log1p "log1p", Cbrt "cbrt", Erf "erf", Erfc "erfc", Lgamma "lgamma", Tgamma "tgamma",
            J0 "j0", J1 "j1", Y0 "y0", Y1 "y1";
            Atan2 "atan2", Pow "pow", Hypot "hypot"
        }
    };
    ($(#[$doc:meta])* $visibility:vis $getter:ident, $float:ty, $suffix:literal;
     $($unary:ident $unary_name:literal),*; $($binary:ident $binary_name:literal),*) => {
        $(#[$doc])*
        $visibility fn $getter(function: LibmFunction) -> Native<$float> {
            match function {
                $(LibmFunction::$unary => {
                    unsafe extern "C" {
                        #[link_name = concat!($unary_name, $suffix)]
                        safe fn entry(x: $float) -> $float;
                    }
                    Native::Unary(entry)
                })*
                $(LibmFunction::$binary => {
                    unsafe extern "C" {
                        #[link_name = concat!($binary_name, $suffix)]
                        safe fn entry(x: $float, y: $float) -> $float;
                    }
                    Native::Binary(entry)
                })*
            }
        }
    };
}

entry_points!(
    /// The `float` version of a function.
    pub native_f32, f32, "f32"
);
entry_points!(
    /// The `double` version of a function.
    pub native_f64, f64, "f64"
);
// Rust has no types for the wide formats, so only the addresses of these are used.
#[cfg(target_arch = "x86_64")]
entry_points!(misdeclared_x87, f64, "f64x");
entry_points!(misdeclared_binary128, f64, "f128");

/// The formats in which the library computes, narrowest first.
pub(super) const FORMATS: &[Format] = &[
    Format::BINARY32,
    Format::BINARY64,
    #[cfg(target_arch = "x86_64")]
    Format::X87,
    Format::BINARY128,
];

/// The place in [`FORMATS`] of the format in which functions of `format` are computed.
pub(super) fn computing_rank(format: Format) -> usize {
    let holds = |wide: &Format| {
        wide.precision() >= format.precision() && wide.exponent_bits() >= format.exponent_bits()
    };
    FORMATS.iter().position(holds).unwrap_or(FORMATS.len() - 1)
}

/// Whether the library runs at nearest, ties to even. It also does for ties away from zero, which
/// no machine offers.
pub(super) fn runs_at_nearest(mode: RoundingMode) -> bool {
    matches!(mode, RoundingMode::NearestEven | RoundingMode::NearestAway)
}

/// What this machine's library returns under a rounding mode.
///
/// A format that the library lacks is computed in the next wider one, and then rounded.
pub fn call(function: LibmFunction, mode: RoundingMode, arguments: &[Value]) -> Value {
    call_in(function, mode, false, arguments)
}

/// What it returns while the processor also takes subnormal operands and results for zero.
pub fn call_flushing(function: LibmFunction, mode: RoundingMode, arguments: &[Value]) -> Value {
    call_in(function, mode, true, arguments)
}

/// The true result rounded to nearest, as far as the result in binary128 tells. That is wrong for
/// fewer than one argument in 2^40, and there is none for binary128 itself.
pub fn correctly_rounded(function: LibmFunction, arguments: &[Value]) -> Option<Value> {
    let (wide, mode) = (Format::BINARY128, RoundingMode::NearestEven);
    let format = arguments[0].sort().format().filter(|&own| own != wide)?;
    let widened: Vec<_> = arguments
        .iter()
        .map(|&own| convert(own, wide, mode))
        .collect();
    Some(convert(call(function, mode, &widened), format, mode))
}

/// The major and minor version of this machine's glibc.
pub(super) fn glibc_version() -> (u8, u8) {
    unsafe extern "C" {
        safe fn gnu_get_libc_version() -> *const std::ffi::c_char;
    }
    static VERSION: std::sync::LazyLock<(u8, u8)> = std::sync::LazyLock::new(|| {
        // SAFETY: it gives a static string.
        let text = unsafe { std::ffi::CStr::from_ptr(gnu_get_libc_version()) }.to_string_lossy();
        let mut numbers = text.split('.').map(|part| part.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    });
    *VERSION
}

fn call_in(
    function: LibmFunction,
    mode: RoundingMode,
    flushes: bool,
    arguments: &[Value],
) -> Value {
    let (x, y) = (arguments[0], arguments[function.arity() - 1]);
    let format = x.sort().format().expect("libm takes floats");
    let wide = FORMATS[computing_rank(format)];
    if wide != format {
        let widened = [x, y].map(|argument| convert(argument, wide, mode));
        return convert(call(function, mode, &widened), format, mode);
    }
    let address = match format {
        Format::BINARY32 if runs_at_nearest(mode) && !flushes => {
            return native_f32(function).call(x.to_f32(), y.to_f32()).into();
        }
        Format::BINARY64 if runs_at_nearest(mode) && !flushes => {
            return native_f64(function).call(x.to_f64(), y.to_f64()).into();
        }
        Format::BINARY32 => native_f32(function).address(),
        Format::BINARY64 => native_f64(function).address(),
        #[cfg(target_arch = "x86_64")]
        Format::X87 => misdeclared_x87(function).address(),
        _ => misdeclared_binary128(function).address(),
    };
    // SAFETY: the address is of a libm function of one or two arguments of this format.
    let bits = unsafe { call_rounded(address, format, mode, flushes, [x.bits(), y.bits()]) };
    Value::new(Sort::Float(format), bits)
}

/// Sets the rounding mode, calls, and restores the mode, with no compiled code in between.
///
/// # Safety
/// `address` must be of a C function from one or two floats of `format` to one.
#[cfg(target_arch = "x86_64")]
unsafe fn call_rounded(
    address: *const (),
    format: Format,
    mode: RoundingMode,
    flushes: bool,
    mut arguments: [u128; 2],
) -> u128 {
    const FLUSH_TO_ZERO: u32 = 1 << 15;
    const DENORMALS_ARE_ZERO: u32 = 1 << 6;
    let control: u32 = match mode {
        RoundingMode::NearestEven | RoundingMode::NearestAway => 0,
        RoundingMode::Downward => 1,
        RoundingMode::Upward => 2,
        RoundingMode::TowardZero => 3,
    };
    // SAFETY: the arguments go both in registers and on the stack, which serves every format. The
    // stack stays aligned, r12 and r13 survive the call, both control words are restored, and an
    // x87 result is popped.
    unsafe {
        std::arch::asm!(
            "sub rsp, 48",
            "movups xmm0, [r12]",
            "movups xmm1, [r12 + 16]",
            "movups [rsp], xmm0",
            "movups [rsp + 16], xmm1",
            "stmxcsr [rsp + 32]",
            "fnstcw [rsp + 36]",
            "shl ecx, 10",
            "movzx edx, word ptr [rsp + 36]",
            "or edx, ecx",
            "mov [rsp + 40], edx",
            "fldcw [rsp + 40]",
            "shl ecx, 3",
            "or ecx, [rsp + 32]",
            "or ecx, esi",
            "mov [rsp + 44], ecx",
            "ldmxcsr [rsp + 44]",
            "call rax",
            "movups [r12], xmm0",
            "test r13d, r13d",
            "jz 2f",
            "fstp tbyte ptr [r12]",
            "2:",
            "ldmxcsr [rsp + 32]",
            "fldcw [rsp + 36]",
            "add rsp, 48",
            in("rax") address,
            in("ecx") control,
            in("esi") if flushes { FLUSH_TO_ZERO | DENORMALS_ARE_ZERO } else { 0 },
            in("r12") arguments.as_mut_ptr(),
            in("r13") u32::from(format == Format::X87),
            clobber_abi("C"),
        );
    }
    arguments[0]
}

/// Sets the rounding mode, calls, and restores the mode, with no compiled code in between.
///
/// # Safety
/// `address` must be of a C function from one or two floats to one.
#[cfg(target_arch = "aarch64")]
unsafe fn call_rounded(
    address: *const (),
    _format: Format,
    mode: RoundingMode,
    flushes: bool,
    mut arguments: [u128; 2],
) -> u128 {
    // This bit follows those of the mode.
    const FLUSH_TO_ZERO: u64 = 4;
    let control: u64 = match mode {
        RoundingMode::NearestEven | RoundingMode::NearestAway => 0,
        RoundingMode::Upward => 1,
        RoundingMode::Downward => 2,
        RoundingMode::TowardZero => 3,
    };
    // SAFETY: every format travels in the vector registers, x20 and x21 survive the call, and the
    // control register is restored.
    unsafe {
        std::arch::asm!(
            "ldp q0, q1, [x20]",
            "mrs x21, fpcr",
            "orr x1, x21, x1, lsl #22",
            "msr fpcr, x1",
            "blr x0",
            "msr fpcr, x21",
            "str q0, [x20]",
            in("x0") address,
            in("x1") control | if flushes { FLUSH_TO_ZERO } else { 0 },
            in("x20") arguments.as_mut_ptr(),
            out("x21") _,
            clobber_abi("C"),
        );
    }
    arguments[0]
}
