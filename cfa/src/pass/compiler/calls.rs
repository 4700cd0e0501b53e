//! What a compiler may make of a call of the maths library.

use super::code::Code;
use super::constants::Constants;
use super::graph::{Node, Nodes, Operation};
use crate::pass::emit::{self, truth};
use crate::pass::library::{clamp, distance};
use crate::{
    BuildChoice, Compiler, Exception, FloatClass, FloatOp, Format, Function, LibmFunction, Library,
    Op, Operand, RegisterId, Sort, Target,
};

/// Whether this is the model through which other models ask if the compiler knows a number.
pub(super) fn asks_if_constant(function: &Function) -> bool {
    function.is_model && function.name.starts_with("__fpverify_is_constant")
}

/// Whether `pow` may become other arithmetic.
pub(super) fn rewrites_powers(target: Target) -> bool {
    target.build.builtins && target.build.may_optimize
}

/// The nodes of which the choices at a call have to know whether they are constant.
pub(super) fn asked(target: Target, operation: &Operation, candidates: &Nodes) -> Vec<Node> {
    let known = operation
        .from
        .iter()
        .copied()
        .filter(|&node| candidates[node]);
    match operation.op {
        _ if !target.build.builtins => Vec::new(),
        Op::Float(FloatOp::Libm(LibmFunction::Pow)) => known.collect(),
        Op::Float(FloatOp::Libm(_)) if known.clone().count() == operation.from.len() => {
            known.collect()
        }
        _ => Vec::new(),
    }
}

/// A call that has just put the library's result in `dest`.
pub(super) struct LibraryCall<'a> {
    pub dest: RegisterId,
    pub format: Format,
    pub operands: &'a [Operand],
}

impl LibraryCall<'_> {
    /// Lets the compiler compute a function of constants: gcc rounds the true result correctly,
    /// and clang calls its own machine's `double` function. Under `-frounding-math` they keep only
    /// exact results.
    pub fn fold(
        &self,
        out: &mut Code,
        constants: &mut Constants,
        function: LibmFunction,
        only_exact: bool,
    ) {
        let target = out.target;
        let wide = match target.build.compiler {
            _ if !target.build.builtins => return,
            Compiler::Gcc => Format::BINARY128,
            Compiler::Clang if self.format.width() <= 64 => Format::BINARY64,
            Compiler::Clang => return,
        };
        let is_known = constants.is_known(out, self.operands);
        out.only_if(is_known, |out| {
            let to = |out: &mut Code, format, value| match out.sort(value) == Sort::Float(format) {
                true => value,
                false => out.float(FloatOp::Convert(format), &[value]),
            };
            let arguments: Vec<_> = self
                .operands
                .iter()
                .map(|&own| to(out, wide, own))
                .collect();
            let mut result = out.float(FloatOp::Libm(function), &arguments);
            if self.format == Format::BINARY128 {
                // No format is wider, so all that is known is the library's distance from the truth.
                let chosen = out.choose(
                    Sort::Float(wide),
                    crate::Indeterminate::Build(BuildChoice::Folding),
                );
                let error = distance(out, function, result, 1, false);
                result = clamp(out, [result, chosen], error);
            }
            let mut allowed = truth(true);
            if only_exact && self.format != wide {
                let narrowing = Op::Raises(FloatOp::Convert(self.format), Exception::Inexact);
                let is_inexact = out.compute(narrowing, &[result]);
                allowed = out.not(is_inexact);
            }
            let result = to(out, self.format, result);
            out.offer(self.dest, result, allowed, BuildChoice::Folding);
        });
    }

    /// Whether the compiler may know that an operand is this number.
    pub fn is_known_as(
        &self,
        out: &mut Code,
        constants: &mut Constants,
        at: usize,
        number: Operand,
    ) -> Operand {
        let is_known = constants.is_known(out, &[self.operands[at]]);
        if is_known == truth(false) {
            return is_known;
        }
        let is_equal = out.compute(Op::FEq, &[self.operands[at], number]);
        out.and(is_known, is_equal)
    }

    pub fn number(&self, number: f64) -> Operand {
        emit::number(number, self.format)
    }

    /// Lets the compiler replace `pow` as it does without `-ffast-math`.
    pub fn rewrite_power(&self, out: &mut Code, constants: &mut Constants) {
        if !rewrites_powers(out.target) {
            return;
        }
        let (x, y) = (self.operands[0], self.operands[1]);
        // The call's own checks stand for those of what replaces it.
        let compute =
            |out: &mut Code, op, operands: &[Operand]| out.alternative(op, operands, truth(false));
        let mut rewrite = |out: &mut Code, at, number, write: &dyn Fn(&mut Code) -> Operand| {
            let applies = self.is_known_as(out, constants, at, self.number(number));
            out.only_if(applies, |out| {
                let result = write(out);
                out.offer(self.dest, result, truth(true), BuildChoice::Rewriting);
            });
        };
        rewrite(out, 1, 2.0, &|out| compute(out, FloatOp::Mul, &[x, x]));
        rewrite(out, 1, -1.0, &|out| {
            compute(out, FloatOp::Div, &[self.number(1.0), x])
        });
        if out.target.build.compiler == Compiler::Gcc {
            return;
        }
        rewrite(out, 1, 0.5, &|out| {
            let root = compute(out, FloatOp::Sqrt, &[x]);
            out.compute(Op::FAbs, &[root])
        });
        rewrite(out, 0, 10.0, &|out| {
            compute(out, FloatOp::Libm(LibmFunction::Exp10), &[y])
        });
        let is_known = constants.is_known(out, &[x]);
        if is_known != truth(false) {
            let is_binary = is_power_of_two(out, x);
            let applies = out.and(is_known, is_binary);
            out.only_if(applies, |out| {
                let exponent = out.float(FloatOp::Libm(LibmFunction::Log2), &[x]);
                let exponent = compute(out, FloatOp::Mul, &[exponent, y]);
                let result = compute(out, FloatOp::Libm(LibmFunction::Exp2), &[exponent]);
                out.offer(self.dest, result, truth(true), BuildChoice::Rewriting);
            });
        }
    }

    /// Lets `fmin` or `fmax` give either of two zeros, if that can show: the compiler may swap the
    /// operands. Where an instruction or another library does the work, a signalling NaN can lose
    /// to a number as a quiet one does.
    pub fn choose_extremum(&self, out: &mut Code, sign_shows: bool) {
        let (target, result) = (out.target, Operand::Register(self.dest));
        let (a, b) = (self.operands[0], self.operands[1]);
        let is_foreign = target.library != Library::ThisMachine;
        if sign_shows && (target.build.builtins || is_foreign) {
            let [a_sign, b_sign] = [a, b].map(|own| out.is(FloatClass::SignBit, own));
            let [a_zero, b_zero] = [a, b].map(|own| out.is(FloatClass::Zero, own));
            let (differ, are_zero) = (
                out.compute(Op::Xor, &[a_sign, b_sign]),
                out.and(a_zero, b_zero),
            );
            let is_open = out.and(differ, are_zero);
            let chosen = out.decide(is_open, BuildChoice::Extremum);
            let other = out.compute(Op::FNeg, &[result]);
            out.replace(self.dest, chosen, other);
        }
        if is_foreign || target.build.builtins && target.build.compiler == Compiler::Clang {
            let [a_nan, b_nan, gives_nan] = [a, b, result].map(|own| out.is(FloatClass::Nan, own));
            let has_number = out.compute(Op::Xor, &[a_nan, b_nan]);
            let is_open = out.and(has_number, gives_nan);
            let chosen = out.decide(is_open, BuildChoice::Extremum);
            let number = out.select(a_nan, b, a);
            out.replace(self.dest, chosen, number);
        }
    }

    /// With no instruction for it, newlib's `fma` rounds twice.
    pub fn unfuse(&self, out: &mut Code) {
        let target = out.target;
        if target.library.is_glibc()
            || target.library == Library::Musl
            || target.build.fused.contains(self.format)
        {
            return;
        }
        let wide = if self.format.width() < 64 {
            Format::BINARY64
        } else {
            self.format
        };
        let convert = |out: &mut Code, format, own| out.float(FloatOp::Convert(format), &[own]);
        let operands: Vec<_> = self
            .operands
            .iter()
            .map(|&own| convert(out, wide, own))
            .collect();
        let product = out.float(FloatOp::Mul, &operands[..2]);
        let sum = out.float(FloatOp::Add, &[product, operands[2]]);
        let result = convert(out, self.format, sum);
        out.offer(self.dest, result, truth(true), BuildChoice::LibraryError);
    }
}

/// Whether a float is a normal power of two, of either sign.
pub(super) fn is_power_of_two(out: &mut Code, value: Operand) -> Operand {
    let format = out.sort(value).format().expect("it is a float");
    let is_whole = out.has_no_fraction(value, format);
    let is_normal = out.is(FloatClass::Normal, value);
    out.and(is_whole, is_normal)
}
