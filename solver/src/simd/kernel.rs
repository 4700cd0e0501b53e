//! The steps of a tape, and what each does to a lane.

use super::lanes::{Frame, Register, Size, Source};
use fpverify_cfa::libm::{native_f32, native_f64};
use fpverify_cfa::{Exception, FloatClass, FloatOp, Op, RoundingMode, Sort, Value, eval};

/// A loop over lanes. Integer ones serve every width up to the size of the lane; float ones are
/// for binary32 and binary64, and round to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kernel {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    AddOverflows,
    SubOverflows,
    MulOverflows,
    UDiv,
    URem,
    SDiv,
    SRem,
    /// Shifts right by this much, and keeps the bits of the result's width.
    Extract(u8),
    SignExtend,
    /// Joins two values in lanes of one size.
    Concat,
    Select,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// `a * b + c`, rounded twice.
    MulAdd,
    Fma,
    Sqrt,
    Min,
    Max,
    RoundToIntegral(RoundingMode),
    CopySign,
    FEq,
    FLt,
    FLe,
    Is(FloatClass),
    /// To the other of the two formats.
    Convert,
    FromSigned,
    FromUnsigned,
    /// To a signed integer that fills its lane.
    ToSigned,
    /// Where the third operand, the result of arithmetic on the first two, is NaN, makes it the
    /// NaN of x86-64. The compiler may have commuted the operands.
    MendNan,
    /// Whether arithmetic on the first two operands, which gave the third, raised the exception:
    /// invalid, overflow or division by zero.
    Raised(Exception),
    /// Whether the first operand is not strictly between the other two.
    Outside,
    /// The [`Fallback`] at this index.
    Fallback(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub kernel: Kernel,
    /// The width of the first operand, or of the arms of a selection.
    pub width: u8,
    pub result_width: u8,
    pub target: Register,
    pub sources: [Source; 3],
}

/// An operation that is computed one lane at a time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fallback {
    pub op: Op,
    pub mode: RoundingMode,
    /// The sort of each operand, and the value of a constant one.
    pub operands: [Value; 3],
    /// The lanes that are needed are those in which this has this truth.
    pub guard: (Source, bool),
}

/// Runs a step whose operands are in lanes of `$uint`.
macro_rules! executor {
    ($name:ident, $uint:ty, $int:ty, $float:ty, $other:ty) => {
        #[inline(always)]
        fn $name(step: &Instruction, frame: &mut Frame) {
            const QUIET: $uint = 1 << (<$float>::MANTISSA_DIGITS - 2);
            let (to, from) = (step.target, &step.sources);
            let unused = <$uint>::BITS - u32::from(step.width);
            let mask = <$uint>::MAX >> unused;
            let result_mask = u64::MAX >> (64 - step.result_width);
            // Moved to the top of the lane, a value of any width compares and overflows alike.
            let top = |a: $uint| (a << unused) as $int;
            let signed = |a: $uint| top(a) >> unused;
            macro_rules! int {
                (|$a:ident, $b:ident| $result:expr) => {
                    frame.map2(to, from, |$a: $uint, $b: $uint| $result)
                };
            }
            macro_rules! float {
                (|$a:ident| $result:expr) => {
                    frame.map1(to, from, |$a: $float| $result)
                };
                (|$a:ident, $b:ident| $result:expr) => {
                    frame.map2(to, from, |$a: $float, $b: $float| $result)
                };
            }
            let signals = |a: $float| a.is_nan() & (a.to_bits() & QUIET == 0);
            let narrow = to.size == Size::Bits32;
            match step.kernel {
                Kernel::Add => int!(|a, b| a.wrapping_add(b) & mask),
                Kernel::Sub => int!(|a, b| a.wrapping_sub(b) & mask),
                Kernel::Mul => int!(|a, b| a.wrapping_mul(b) & mask),
                Kernel::And => int!(|a, b| a & b),
                Kernel::Or => int!(|a, b| a | b),
                Kernel::Xor => int!(|a, b| a ^ b),
                Kernel::Shl => int!(|a, b| if b < <$uint>::BITS.into() {
                    a << b & mask
                } else {
                    0
                }),
                Kernel::LShr => int!(|a, b| if b < <$uint>::BITS.into() { a >> b } else { 0 }),
                Kernel::AShr => {
                    int!(|a, b| (signed(a) >> b.min((<$uint>::BITS - 1).into())) as $uint & mask)
                }
                Kernel::Eq => int!(|a, b| u32::from(a == b)),
                Kernel::ULt => int!(|a, b| u32::from(a < b)),
                Kernel::SLt => int!(|a, b| u32::from(top(a) < top(b))),
                Kernel::AddOverflows => {
                    int!(|a, b| u32::from((top(a).wrapping_add(top(b)) < top(a)) != (top(b) < 0)))
                }
                Kernel::SubOverflows => {
                    int!(|a, b| u32::from((top(a).wrapping_sub(top(b)) > top(a)) != (top(b) < 0)))
                }
                Kernel::MulOverflows => int!(|a, b| u32::from(top(a).overflowing_mul(signed(b)).1)),
                Kernel::UDiv => int!(|a, b| a.checked_div(b).unwrap_or(mask)),
                Kernel::URem => int!(|a, b| a.checked_rem(b).unwrap_or(a)),
                Kernel::SDiv => int!(|a, b| match signed(b) {
                    0 if top(a) < 0 => 1,
                    0 => mask,
                    _ => signed(a).wrapping_div(signed(b)) as $uint & mask,
                }),
                Kernel::SRem => int!(|a, b| match signed(b) {
                    0 => a,
                    _ => signed(a).wrapping_rem(signed(b)) as $uint & mask,
                }),
                Kernel::Extract(low) if narrow => {
                    frame.map1(to, from, |a: $uint| {
                        (u64::from(a >> low) & result_mask) as u32
                    });
                }
                Kernel::Extract(low) => {
                    frame.map1(to, from, |a: $uint| u64::from(a >> low) & result_mask)
                }
                Kernel::SignExtend if narrow => {
                    frame.map1(to, from, |a| {
                        (i64::from(signed(a)) as u64 & result_mask) as u32
                    });
                }
                Kernel::SignExtend => {
                    frame.map1(to, from, |a| i64::from(signed(a)) as u64 & result_mask)
                }
                Kernel::Concat => {
                    let below = step.result_width - step.width;
                    match narrow {
                        true => frame.map2(to, from, |a: u32, b: u32| a << below | b),
                        false => int!(|a, b| u64::from(a) << below | u64::from(b)),
                    }
                }
                Kernel::Select => {
                    frame.map3(
                        to,
                        from,
                        |truth: u32, a: $uint, b: $uint| if truth != 0 { a } else { b },
                    );
                }
                Kernel::FAdd => float!(|a, b| a + b),
                Kernel::FSub => float!(|a, b| a - b),
                Kernel::FMul => float!(|a, b| a * b),
                Kernel::FDiv => float!(|a, b| a / b),
                Kernel::MulAdd => frame.map3(to, from, |a: $float, b: $float, c: $float| a * b + c),
                Kernel::Fma => frame.map3(to, from, |a: $float, b, c| a.mul_add(b, c)),
                Kernel::Sqrt => float!(|a| a.sqrt()),
                Kernel::Min | Kernel::Max => {
                    let is_min = step.kernel == Kernel::Min;
                    float!(|a, b| {
                        let first = if is_min { a < b } else { b < a };
                        let chosen = if first | b.is_nan() { a } else { b };
                        if signals(a) | signals(b) {
                            <$float>::NAN
                        } else {
                            chosen
                        }
                    })
                }
                Kernel::RoundToIntegral(mode) => {
                    // The library's rounding may hand back a signaling NaN.
                    let quiet = |a: $float| if a.is_nan() { <$float>::NAN } else { a };
                    match mode {
                        RoundingMode::NearestEven => float!(|a| quiet(a.round_ties_even())),
                        RoundingMode::NearestAway => float!(|a| quiet(a.round())),
                        RoundingMode::Upward => float!(|a| quiet(a.ceil())),
                        RoundingMode::Downward => float!(|a| quiet(a.floor())),
                        RoundingMode::TowardZero => float!(|a| quiet(a.trunc())),
                    }
                }
                Kernel::CopySign => int!(|a, b| a & mask >> 1 | b & !(mask >> 1)),
                Kernel::FEq => float!(|a, b| u32::from(a == b)),
                Kernel::FLt => float!(|a, b| u32::from(a < b)),
                Kernel::FLe => float!(|a, b| u32::from(a <= b)),
                Kernel::Is(class) => {
                    let (normal, infinity) = (2 * QUIET, <$float>::INFINITY.to_bits());
                    let (bits, least, greatest) = match class {
                        FloatClass::Zero => (mask >> 1, 0, 0),
                        FloatClass::Subnormal => (mask >> 1, 1, normal - 1),
                        FloatClass::Normal => (mask >> 1, normal, infinity - 1),
                        FloatClass::Infinite => (mask >> 1, infinity, infinity),
                        FloatClass::Nan => (mask >> 1, infinity + 1, mask),
                        FloatClass::SignBit => (mask, !(mask >> 1), mask),
                    };
                    frame.map1(to, from, |a: $uint| {
                        u32::from((a & bits).wrapping_sub(least) <= greatest - least)
                    });
                }
                Kernel::Convert => float!(|a| a as $other),
                Kernel::FromSigned if narrow => frame.map1(to, from, |a| signed(a) as f32),
                Kernel::FromSigned => frame.map1(to, from, |a| signed(a) as f64),
                Kernel::FromUnsigned if narrow => frame.map1(to, from, |a: $uint| a as f32),
                Kernel::FromUnsigned => frame.map1(to, from, |a: $uint| a as f64),
                Kernel::ToSigned if narrow => float!(|a| a as i32 as u32),
                Kernel::ToSigned => float!(|a| a as i64 as u64),
                Kernel::MendNan => frame.map3(to, from, |a: $float, b: $float, result: $float| {
                    let other = if b.is_nan() {
                        b
                    } else {
                        <$float>::NEG_INFINITY
                    };
                    let nan = if a.is_nan() { a } else { other }.to_bits() | QUIET;
                    if result.is_nan() {
                        nan
                    } else {
                        result.to_bits()
                    }
                }),
                Kernel::Raised(Exception::Invalid) => {
                    frame.map3(to, from, |a: $float, b: $float, result: $float| {
                        let born = result.is_nan() & !a.is_nan() & !b.is_nan();
                        u32::from(born | signals(a) | signals(b))
                    })
                }
                Kernel::Raised(exception) => {
                    let by_zero = exception == Exception::DivisionByZero;
                    frame.map3(to, from, |a: $float, b: $float, result: $float| {
                        let born = result.is_infinite() & a.is_finite() & b.is_finite();
                        u32::from(born & ((b == 0.0) == by_zero))
                    })
                }
                Kernel::Outside => frame.map3(to, from, |a: $float, low: $float, high: $float| {
                    u32::from(!((low < a) & (a < high)))
                }),
                Kernel::Fallback(_) => unreachable!("`execute` takes these"),
            }
        }
    };
}

executor!(execute_32, u32, i32, f32, f64);
executor!(execute_64, u64, i64, f64, f32);

#[inline(always)]
pub(super) fn execute(step: &Instruction, fallbacks: &[Fallback], frame: &mut Frame) {
    match step.kernel {
        Kernel::Fallback(index) => fall_back(step, &fallbacks[index as usize], frame),
        _ if step.width <= 32 => execute_32(step, frame),
        _ => execute_64(step, frame),
    }
}

#[inline(never)]
fn fall_back(step: &Instruction, fallback: &Fallback, frame: &mut Frame) {
    let Fallback {
        op,
        mode,
        mut operands,
        guard,
    } = *fallback;
    let (to, from) = (step.target, &step.sources);
    match (op, mode, operands[0].sort()) {
        (Op::Float(FloatOp::Libm(function)), RoundingMode::NearestEven, Sort::F32) => {
            let (native, float) = (native_f32(function), f32::from_bits);
            frame.map_sparsely(to, from, guard, |a, b| {
                native.call(float(a), float(b)).to_bits()
            });
        }
        (Op::Float(FloatOp::Libm(function)), RoundingMode::NearestEven, Sort::F64) => {
            let (native, float) = (native_f64(function), f64::from_bits);
            frame.map_sparsely(to, from, guard, |a, b| {
                native.call(float(a), float(b)).to_bits()
            });
        }
        _ => {
            let operands = &mut operands[..op.arity()];
            for lane in 0..frame.count {
                if (frame.get(guard.0, lane) != 0) != guard.1 {
                    // Other steps rely on the bits beyond a value's width being clear.
                    frame.registers.set(to, lane, 0);
                    continue;
                }
                for (operand, source) in operands.iter_mut().zip(from) {
                    if let Source::Register(register) = *source {
                        *operand = Value::new(operand.sort(), frame.registers.get(register, lane));
                    }
                }
                frame
                    .registers
                    .set(to, lane, eval(op, mode, operands).bits());
            }
        }
    }
}
