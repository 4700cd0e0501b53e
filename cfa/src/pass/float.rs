//! The exceptions of floating-point operations, as checks and as flags.

use super::Instrumentation;
use super::emit::{Emitter, constant, float_of, truth};
use super::target::{Memos, any_library, flush, flushes};
use crate::{
    Action, Check, Exception, FloatClass, FloatOp, Format, GlobalId, Indeterminate, LibmFunction,
    Op, Operand, RegisterId, RoundingMode, Sort,
};

const FLAGS: Sort = Sort::Int(32);

/// The value of the `FE_*` macro on x86.
fn flag(exception: Exception) -> u128 {
    match exception {
        Exception::Invalid => 0x01,
        Exception::DivisionByZero => 0x04,
        Exception::Overflow => 0x08,
        Exception::Underflow => 0x10,
        Exception::Inexact => 0x20,
    }
}

/// Writes what comes before any operation: the flushing of operands, and a comparison's flag.
pub(super) fn prepare(
    out: &mut Emitter,
    settings: &Instrumentation,
    op: Op,
    operands: &mut [Operand],
) {
    if settings.flush_subnormals && flushes(op) {
        for operand in operands.iter_mut() {
            *operand = flush(out, *operand, truth(false)).0;
        }
    }
    if let Some(global) = settings.exceptions
        && matches!(op, Op::FEq | Op::FLt | Op::FLe)
    {
        let invalid = match op {
            Op::FEq => out.any(operands, is_signaling),
            _ => out.any(operands, is_nan),
        };
        raise(
            out,
            global,
            constant(FLAGS, 0),
            &[(Exception::Invalid, invalid)],
        );
    }
}

/// Writes an operation with its checks and flags.
pub(super) fn compute(
    out: &mut Emitter,
    settings: &Instrumentation,
    memos: &Memos,
    dest: RegisterId,
    op: FloatOp,
    operands: &[Operand],
) {
    const CHECKS: [(Check, Exception); 3] = [
        (Check::DivByZero, Exception::DivisionByZero),
        (Check::Overflow, Exception::Overflow),
        (Check::Underflow, Exception::Underflow),
    ];
    let covers = |check| settings.properties.covers(check);
    let bare = |dest| Action::Compute {
        dest,
        op: Op::Float(op),
        operands: operands.into(),
        signed: false,
    };
    let is_watched = covers(Check::Nan) || CHECKS.iter().any(|&(check, _)| covers(check));
    let ulps = settings
        .libm_ulps
        .filter(|_| matches!(op, FloatOp::Libm(_)));
    if !is_watched && !settings.flush_subnormals && settings.exceptions.is_none() && ulps.is_none()
    {
        return out.push(bare(dest));
    }

    let mut result = out.define(out.registers[dest].sort, bare);
    if let (Some(ulps), FloatOp::Libm(function)) = (ulps, op) {
        let chosen = memos.choose(out, function, operands);
        result = any_library(
            out,
            function,
            [result, chosen],
            ulps,
            settings.directed_rounding,
        );
    }
    let directed = settings.directed_rounding;
    let mut operation = Operation {
        op,
        operands,
        result,
        flushed: truth(false),
        directed,
        is_own_library: ulps.is_none(),
    };
    if settings.flush_subnormals && flushes(Op::Float(op)) {
        let is_tiny = operation.raises(out, Exception::Underflow);
        (result, operation.flushed) = flush(out, result, is_tiny);
    }
    let mut forbid = |check: Check, failure: &dyn Fn(&mut Emitter) -> Operand| {
        if covers(check) {
            let fails = failure(out);
            let holds = out.not(fails);
            out.check(check, holds);
        }
    };
    forbid(Check::Nan, &|out| operation.makes_nan(out));
    for (check, exception) in CHECKS {
        forbid(check, &|out| operation.raises(out, exception));
    }
    if let Some(global) = settings.exceptions {
        operation.set_flags(out, global);
    }
    out.push(Action::Assign {
        dest,
        value: result,
    });
}

fn is_nan(out: &mut Emitter, operand: Operand) -> Operand {
    out.is(FloatClass::Nan, operand)
}

fn is_zero(out: &mut Emitter, operand: Operand) -> Operand {
    out.is(FloatClass::Zero, operand)
}

fn is_signaling(out: &mut Emitter, operand: Operand) -> Operand {
    let zero = constant(out.sort(operand), 0);
    out.compute(
        Op::Raises(FloatOp::Add, Exception::Invalid),
        &[operand, zero],
    )
}

/// Adds `flags` to the global, and each exception whose condition is true.
fn raise(out: &mut Emitter, global: GlobalId, mut flags: Operand, raised: &[(Exception, Operand)]) {
    for &(exception, is_raised) in raised
        .iter()
        .filter(|(_, is_raised)| *is_raised != truth(false))
    {
        let bit = out.select(
            is_raised,
            constant(FLAGS, flag(exception)),
            constant(FLAGS, 0),
        );
        flags = out.compute(Op::Or, &[flags, bit]);
    }
    let place = Operand::Global(global).into();
    let before = out.define(FLAGS, |dest| Action::Load { dest, from: place });
    let value = out.compute(Op::Or, &[before, flags]);
    out.push(Action::Store { to: place, value });
}

/// An operation that has been done.
struct Operation<'a> {
    op: FloatOp,
    operands: &'a [Operand],
    result: Operand,
    /// Whether the result was then flushed to zero.
    flushed: Operand,
    /// Whether the rounding mode can be other than the default.
    directed: bool,
    /// Whether a transcendental result is this machine's.
    is_own_library: bool,
}

impl Operation<'_> {
    fn makes_nan(&self, out: &mut Emitter) -> Operand {
        use FloatOp::*;
        if !matches!(
            self.op,
            Add | Sub | Mul | Div | Fma | Sqrt | Fmod | Remainder | Libm(_)
        ) {
            return truth(false);
        }
        let (gives, takes) = (is_nan(out, self.result), out.any(self.operands, is_nan));
        out.and_not(gives, takes)
    }

    fn set_flags(&self, out: &mut Emitter, global: GlobalId) {
        let mut exceptions = Exception::ALL.to_vec();
        let mut arbitrary = constant(FLAGS, 0);
        if let FloatOp::Libm(_) = self.op {
            // C leaves these two to the library.
            let open = [Exception::Underflow, Exception::Inexact];
            exceptions.retain(|exception| !open.contains(exception));
            let chosen = out.choose(FLAGS, Indeterminate::Library);
            arbitrary = out.compute(
                Op::And,
                &[chosen, constant(FLAGS, open.map(flag).iter().sum())],
            );
        }
        let condition = |exception| (exception, self.raises(out, exception));
        let raised: Vec<_> = exceptions.into_iter().map(condition).collect();
        raise(out, global, arbitrary, &raised);
    }

    fn raises(&self, out: &mut Emitter, exception: Exception) -> Operand {
        let raised = match (self.op, out.sort(self.result)) {
            (FloatOp::Libm(function), Sort::Float(format)) => {
                self.library_raises(out, function, format, exception)
            }
            (op, _) if can_raise(op, out.sort(self.operands[0]), exception) => {
                out.compute(Op::Raises(op, exception), self.operands)
            }
            _ => truth(false),
        };
        match exception {
            Exception::Underflow | Exception::Inexact => out.or(raised, self.flushed),
            _ => raised,
        }
    }

    fn library_raises(
        &self,
        out: &mut Emitter,
        function: LibmFunction,
        format: Format,
        exception: Exception,
    ) -> Operand {
        use LibmFunction::*;
        let (first, result) = (self.operands[0], self.result);
        let is_pole = |out: &mut Emitter| match function {
            Log | Log2 | Log10 | Log1p | Atanh => truth(true),
            Pow | Tgamma => is_zero(out, first),
            Lgamma => out.compute(Op::FLe, &[first, constant(Sort::Float(format), 0)]),
            _ => truth(false),
        };
        let outcome = match (exception, function) {
            (Exception::Invalid, _) => {
                let (born, signaled) = (self.makes_nan(out), out.any(self.operands, is_signaling));
                return out.or(born, signaled);
            }
            (
                Exception::DivisionByZero,
                Log | Log2 | Log10 | Log1p | Atanh | Pow | Tgamma | Lgamma,
            ) => {
                let (is_infinite, is_pole) = (out.is(FloatClass::Infinite, result), is_pole(out));
                out.and(is_infinite, is_pole)
            }
            (
                Exception::Overflow,
                Tan | Sinh | Cosh | Exp | Exp2 | Exp10 | Expm1 | Pow | Hypot | Lgamma | Tgamma,
            ) => {
                let (is_huge, is_pole) = (self.is_huge(out), is_pole(out));
                out.and_not(is_huge, is_pole)
            }
            (
                Exception::Underflow,
                Cos | Acos | Cosh | Acosh | Log | Log2 | Log10 | Cbrt | Lgamma,
            ) => {
                return truth(false);
            }
            (Exception::Underflow, _) => {
                let (zero, subnormal) =
                    (is_zero(out, result), out.is(FloatClass::Subnormal, result));
                let is_tiny = out.or(zero, subnormal);
                let takes_zero = out.any(self.operands, is_zero);
                let is_power = self.is_exact_power(out, function, format);
                let is_exact = out.or(takes_zero, is_power);
                out.and_not(is_tiny, is_exact)
            }
            _ => return truth(false),
        };
        self.operands.iter().fold(outcome, |so_far, &operand| {
            let is_finite = out.is_finite(operand, format);
            out.and(so_far, is_finite)
        })
    }

    /// Whether a tiny result is certainly exact: `x` to the first power, or a power of two.
    fn is_exact_power(&self, out: &mut Emitter, function: LibmFunction, format: Format) -> Operand {
        let (base, exponent) = match (function, self.operands) {
            (LibmFunction::Exp2, &[exponent]) if self.is_own_library => (None, exponent),
            (LibmFunction::Pow, &[base, exponent]) if self.is_own_library => (Some(base), exponent),
            _ => return truth(false),
        };
        let truncation = FloatOp::RoundToIntegral(Some(RoundingMode::TowardZero));
        let whole = out.float(truncation, &[exponent]);
        let is_whole = out.compute(Op::FEq, &[whole, exponent]);
        // A smaller power becomes zero, or in a directed mode perhaps the least subnormal.
        let floor = constant(Sort::Float(format), self.directed.into());
        let magnitude = out.compute(Op::FAbs, &[self.result]);
        let is_kept = out.compute(Op::FLt, &[floor, magnitude]);
        let is_exact = out.and(is_whole, is_kept);
        let Some(base) = base else { return is_exact };

        let bits = out.compute(Op::ToBits, &[base]);
        let mask = constant(out.sort(bits), (1 << (format.precision() - 1)) - 1);
        let fraction = out.compute(Op::And, &[bits, mask]);
        let is_binary = out.compute(Op::Eq, &[fraction, constant(out.sort(bits), 0)]);
        let one = Operand::Constant(float_of(1, format, RoundingMode::default()));
        let is_first = out.compute(Op::FEq, &[exponent, one]);
        let is_power_of_two = out.and(is_binary, is_exact);
        out.or(is_first, is_power_of_two)
    }

    /// Whether the result is infinite, or would be if a directed rounding had not saturated it.
    fn is_huge(&self, out: &mut Emitter) -> Operand {
        let mut results = vec![self.result];
        if self.directed {
            let mode = out.define(Sort::Int(8), |dest| Action::GetRounding { dest });
            out.push(Action::SetRounding(constant(Sort::Int(8), 0)));
            results.push(out.float(self.op, self.operands));
            out.push(Action::SetRounding(mode));
        }
        out.any(&results, |out, result| out.is(FloatClass::Infinite, result))
    }
}

/// Whether some operands, the first being of this sort, make `op` raise the exception.
fn can_raise(op: FloatOp, operand: Sort, exception: Exception) -> bool {
    use Exception::*;
    match (exception, op, operand) {
        (Invalid | Inexact, ..) | (DivisionByZero, FloatOp::Div, _) => true,
        (DivisionByZero, ..) => false,
        (
            _,
            FloatOp::Mul | FloatOp::Div | FloatOp::Fma | FloatOp::Scalb | FloatOp::NextAfter,
            _,
        ) => true,
        (_, FloatOp::Convert(to), Sort::Float(from)) => {
            to.exponent_bits() < from.exponent_bits() || to.precision() < from.precision()
        }
        (Overflow, FloatOp::Add | FloatOp::Sub, _) => true,
        (Overflow, FloatOp::FromInt { format, .. }, _) => {
            operand.width() as i32 > format.max_exponent()
        }
        _ => false,
    }
}
