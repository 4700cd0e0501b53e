//! The exceptions of floating-point operations, as checks and as flags.

use super::compiler::uses_environment;
use super::emit::{Emitter, constant, truth};
use super::flush::{Flushing, spoil};
use super::library::Maths;
use crate::{
    Action, Check, Exception, FenvBits, FloatClass, FloatOp, Format, GlobalId, Indeterminate,
    LibmFunction, Op, Operand, Properties, RegisterId, RoundingMode, Sort, Target, Value,
};

const FLAGS: Sort = Sort::Int(32);

/// How a program's floating-point operations behave, and what is asked of them.
pub(super) struct Arithmetic {
    pub target: Target,
    pub properties: Properties,
    /// Whether the rounding mode can be other than the default.
    pub directed: bool,
    /// The global that collects the raised exceptions, if the program reads them.
    pub flags: Option<GlobalId>,
    pub maths: Maths,
}

impl Arithmetic {
    /// Writes what comes before any operation: the flushing of operands, and a comparison's flag.
    pub fn prepare(&self, out: &mut Emitter, op: Op, operands: &mut [Operand]) {
        if self.target.flushes_subnormals && Flushing::of(op) == Flushing::Always {
            self.flush(out, op, operands);
        }
        if let (Some(global), Op::FEq | Op::FLt | Op::FLe) = (self.flags, op)
            && uses_environment(self.target, [out.sort(operands[0]); 2])
        {
            let invalid = match op {
                Op::FEq => out.any(operands, is_signaling),
                _ => out.any(operands, is_nan),
            };
            let flags = as_flags(out, self.target.fenv(), &[(Exception::Invalid, invalid)]);
            raise(out, global, flags);
        }
    }

    fn flush(&self, out: &mut Emitter, op: Op, operands: &mut [Operand]) {
        for operand in operands {
            *operand = Flushing::of(op)
                .apply(out, self.target, *operand, truth(false))
                .0;
        }
    }

    /// Writes an operation with its checks and flags, which count only if it `happens`.
    /// If a compiler has fused it from a sum and a product, `product` is the value of that alone.
    pub fn compute(
        &self,
        out: &mut Emitter,
        dest: RegisterId,
        op: FloatOp,
        given: &[Operand],
        happens: Operand,
        product: Option<Operand>,
    ) {
        const CHECKS: [(Check, Exception); 3] = [
            (Check::DivByZero, Exception::DivisionByZero),
            (Check::Overflow, Exception::Overflow),
            (Check::Underflow, Exception::Underflow),
        ];
        let (target, sort) = (self.target, out.registers[dest].sort);
        let covers = |check| self.properties.covers(check) && happens != truth(false);
        let open = match op {
            FloatOp::Libm(function) => Some(function).filter(|&own| self.maths.is_open(own)),
            _ => None,
        };
        let is_watched = covers(Check::Nan) || CHECKS.iter().any(|&(check, _)| covers(check));
        if !is_watched && !target.flushes_subnormals && self.flags.is_none() && open.is_none() {
            let (op, operands) = (Op::Float(op), given.into());
            return out.push(Action::Compute {
                dest,
                op,
                operands,
                signed: false,
            });
        }

        let (mut operands, mut flushing) = (given.to_vec(), Flushing::of(Op::Float(op)));
        let mut done = op;
        match op {
            _ if !target.flushes_subnormals => flushing = Flushing::Never,
            FloatOp::Libm(_) if open.is_some() => flushing = Flushing::Maybe,
            FloatOp::Libm(function) if matches!(sort, Sort::F32 | Sort::F64) => {
                done = FloatOp::FlushedLibm(function)
            }
            _ if flushing == Flushing::Maybe => self.flush(out, Op::Float(op), &mut operands),
            _ => {}
        }
        let mut result = out.float(done, &operands);
        if let Some(function) = open {
            result = self.maths.result(out, function, &operands, result);
        }
        if flushing == Flushing::Maybe {
            result = spoil(out, target, op, given, result);
        }
        let mut operation = Operation {
            op,
            operands: &operands,
            result,
            flushed: truth(false),
            arithmetic: self,
        };
        if flushing != Flushing::Never {
            let is_tiny = operation.raises(out, Exception::Underflow);
            (result, operation.flushed) = flushing.apply(out, target, result, is_tiny);
        }
        let mut forbid = |check: Check, failure: &dyn Fn(&mut Emitter) -> Operand| {
            if covers(check) {
                let fails = failure(out);
                let fails = out.and(happens, fails);
                let holds = out.not(fails);
                out.check(check, holds);
            }
        };
        forbid(Check::Nan, &|out| {
            let makes_nan = operation.makes_nan(out);
            // A NaN that the product has by itself was born there, and has its own check.
            let is_older = out.any(product.as_slice(), is_nan);
            out.and_not(makes_nan, is_older)
        });
        for (check, exception) in CHECKS {
            forbid(check, &|out| operation.raises(out, exception));
        }
        if let Some(global) = self
            .flags
            .filter(|_| uses_environment(target, [sort, out.sort(given[0])]))
        {
            let flags = operation.flags(out);
            let flags = out.select(happens, flags, constant(FLAGS, 0));
            raise(out, global, flags);
        }
        out.assign(dest, result);
    }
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

/// The bits of the exceptions whose condition is true.
fn as_flags(out: &mut Emitter, bits: FenvBits, raised: &[(Exception, Operand)]) -> Operand {
    let none = constant(FLAGS, 0);
    let possible = raised
        .iter()
        .filter(|(_, is_raised)| *is_raised != truth(false));
    possible.fold(none, |flags, &(exception, is_raised)| {
        let bit = out.select(
            is_raised,
            constant(FLAGS, bits.exception(exception).into()),
            none,
        );
        out.compute(Op::Or, &[flags, bit])
    })
}

/// Adds `flags` to the global.
fn raise(out: &mut Emitter, global: GlobalId, flags: Operand) {
    let place = Operand::Global(global).into();
    let before = out.load(FLAGS, place);
    let value = out.compute(Op::Or, &[before, flags]);
    out.store(place, value);
}

/// An operation that has been done.
struct Operation<'a> {
    op: FloatOp,
    operands: &'a [Operand],
    result: Operand,
    /// Whether the result was then flushed to zero.
    flushed: Operand,
    arithmetic: &'a Arithmetic,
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

    /// The flags that it raises.
    fn flags(&self, out: &mut Emitter) -> Operand {
        let bits = self.arithmetic.target.fenv();
        let mut exceptions = Exception::ALL.to_vec();
        let mut arbitrary = constant(FLAGS, 0);
        if let FloatOp::Libm(_) = self.op {
            // C leaves these two to the library.
            let open = [Exception::Underflow, Exception::Inexact];
            exceptions.retain(|exception| !open.contains(exception));
            let chosen = out.choose(FLAGS, Indeterminate::Library);
            let mask = open.map(|own| u128::from(bits.exception(own))).iter().sum();
            arbitrary = out.compute(Op::And, &[chosen, constant(FLAGS, mask)]);
        }
        let condition = |exception| (exception, self.raises(out, exception));
        let raised: Vec<_> = exceptions.into_iter().map(condition).collect();
        let flags = as_flags(out, bits, &raised);
        out.compute(Op::Or, &[arbitrary, flags])
    }

    fn raises(&self, out: &mut Emitter, exception: Exception) -> Operand {
        let raised = match (self.op, out.sort(self.result)) {
            (FloatOp::Libm(function), Sort::Float(format)) => {
                self.library_raises(out, function, format, exception)
            }
            (op, _) if can_raise(op, out.sort(self.operands[0]), exception) => {
                let raised = out.compute(Op::Raises(op, exception), self.operands);
                let also = self.is_tiny_until_rounded(out, exception);
                out.or(raised, also)
            }
            _ => truth(false),
        };
        match exception {
            Exception::Underflow | Exception::Inexact => out.or(raised, self.flushed),
            _ => raised,
        }
    }

    /// Arm, unlike the others, reports an underflow too if rounding lifts a tiny result to the least
    /// normal number.
    fn is_tiny_until_rounded(&self, out: &mut Emitter, exception: Exception) -> Operand {
        if exception != Exception::Underflow || !self.arithmetic.target.architecture.is_arm() {
            return truth(false);
        }
        let truncated = self.in_mode(out, RoundingMode::TowardZero);
        let is_tiny = out.is(FloatClass::Subnormal, truncated);
        let is_lifted = out.is(FloatClass::Normal, self.result);
        out.and(is_tiny, is_lifted)
    }

    /// The result in another rounding mode.
    fn in_mode(&self, out: &mut Emitter, mode: RoundingMode) -> Operand {
        out.in_mode(
            |_, _| super::emit::mode_number(mode),
            |out| out.float(self.op, self.operands),
        )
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
            Pow | Tgamma | Y0 | Y1 => is_zero(out, first),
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
                Log | Log2 | Log10 | Log1p | Atanh | Pow | Tgamma | Lgamma | Y0 | Y1,
            ) => {
                let (is_infinite, is_pole) = (out.is(FloatClass::Infinite, result), is_pole(out));
                out.and(is_infinite, is_pole)
            }
            (
                Exception::Overflow,
                Tan | Sinh | Cosh | Exp | Exp2 | Exp10 | Expm1 | Pow | Hypot | Lgamma | Tgamma | Y1,
            ) => {
                let (is_huge, is_pole) = (self.is_huge(out), is_pole(out));
                out.and_not(is_huge, is_pole)
            }
            (
                Exception::Underflow,
                Cos | Acos | Cosh | Acosh | Log | Log2 | Log10 | Cbrt | Lgamma | J0 | Y0 | Y1,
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
            _ if self.arithmetic.maths.is_open(function) => return truth(false),
            (LibmFunction::Exp2, &[exponent]) => (None, exponent),
            (LibmFunction::Pow, &[base, exponent]) => (Some(base), exponent),
            _ => return truth(false),
        };
        let truncation = FloatOp::RoundToIntegral(Some(RoundingMode::TowardZero));
        let whole = out.float(truncation, &[exponent]);
        let is_whole = out.compute(Op::FEq, &[whole, exponent]);
        // A smaller power becomes zero, or in a directed mode perhaps the least subnormal.
        let floor = constant(Sort::Float(format), self.arithmetic.directed.into());
        let magnitude = out.compute(Op::FAbs, &[self.result]);
        let is_kept = out.compute(Op::FLt, &[floor, magnitude]);
        let is_exact = out.and(is_whole, is_kept);
        let Some(base) = base else { return is_exact };

        let is_binary = out.has_no_fraction(base, format);
        let one = Operand::Constant(Value::from_whole(1, format, RoundingMode::default()));
        let is_first = out.compute(Op::FEq, &[exponent, one]);
        let is_power_of_two = out.and(is_binary, is_exact);
        out.or(is_first, is_power_of_two)
    }

    /// Whether the result is infinite, or would be if a directed rounding had not saturated it.
    fn is_huge(&self, out: &mut Emitter) -> Operand {
        let mut results = vec![self.result];
        if self.arithmetic.directed {
            results.push(self.in_mode(out, RoundingMode::NearestEven));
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
