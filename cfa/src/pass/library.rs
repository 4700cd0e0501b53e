//! Maths libraries that are known only by their error.

use super::emit::{Emitter, constant, hidden_global, number, truth};
use crate::libm::{has_other_sincos, reduction_errors, tolerance_of, unsigned_powers_from};
use crate::{
    Access, Action, BuildChoice, FloatClass, FloatOp, Format, FunctionId, GlobalId, Indeterminate,
    LibmFunction, Library, Op, Operand, Program, RoundingMode, Sort, Value, eval,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::f64::consts::{FRAC_PI_2, PI};

const ERROR: Indeterminate = Indeterminate::Build(BuildChoice::LibraryError);
/// How many calls of each transcendental function are remembered.
const REMEMBERED_CALLS: u64 = 8;
/// The bits that each remembered number takes.
const CELL_BITS: u64 = 128;

/// The transcendental functions of a program's library.
pub(super) struct Maths {
    library: Library,
    /// The error that the user allows, instead of the library's own.
    ulps: Option<u32>,
    /// Whether the rounding mode can be other than the default.
    directed: bool,
    /// Whether `sin` and `cos` may be replaced by a `sincos` that gives other results.
    merges: bool,
    /// For each function and sort, a global with the rounding modes and arguments of its last calls
    /// and what was chosen for them. Any library gives the same result when it is asked the same
    /// again.
    memos: FxHashMap<(LibmFunction, Sort), GlobalId>,
}

impl Maths {
    /// The library of the `functions` that can run.
    pub fn new(
        program: &mut Program,
        functions: &[FunctionId],
        ulps: Option<u32>,
        directed: bool,
    ) -> Self {
        let mut called = FxHashSet::default();
        for body in functions.iter().flat_map(|&id| &program.functions[id].body) {
            called.extend(body.actions().filter_map(|action| match *action {
                Action::Compute {
                    dest,
                    op: Op::Float(FloatOp::Libm(function)),
                    ..
                } => Some((function, body.registers[dest].sort)),
                _ => None,
            }));
        }
        let library = program.target().library;
        let has_both = |&(function, sort): &_| {
            function == LibmFunction::Sin && called.contains(&(LibmFunction::Cos, sort))
        };
        let mut maths = Self {
            library,
            ulps,
            directed,
            merges: has_other_sincos(library) && called.iter().any(has_both),
            memos: FxHashMap::default(),
        };
        for key in called {
            if maths.is_open(key.0) && !maths.is_merged(key.0) {
                let size = REMEMBERED_CALLS * (key.0.arity() as u64 + 2) * CELL_BITS / 8;
                // No call has the first modes.
                maths
                    .memos
                    .insert(key, hidden_global(program, size, u8::MAX));
            }
        }
        maths
    }

    /// Whether a function may give other results than this machine's.
    pub fn is_open(&self, function: LibmFunction) -> bool {
        self.ulps.is_some() || self.library != Library::ThisMachine || self.is_merged(function)
    }

    fn is_merged(&self, function: LibmFunction) -> bool {
        self.merges && matches!(function, LibmFunction::Sin | LibmFunction::Cos)
    }

    /// What an [open](Self::is_open) function may give, where this machine's gave `result`.
    pub fn result(
        &self,
        out: &mut Emitter,
        function: LibmFunction,
        arguments: &[Operand],
        result: Operand,
    ) -> Operand {
        let format = out.sort(result).format().expect("libm gives floats");
        if !function.has_tolerance() {
            return out.unbounded(truth(true), result);
        }
        let chosen = self.choose(out, function, arguments);
        let ulps = self
            .ulps
            .unwrap_or_else(|| worst(self.library, function, format, self.directed));
        let mut error = distance(out, function, result, ulps, self.directed);
        let libraries = [
            Some(Library::ThisMachine),
            Some(self.library).filter(|_| self.ulps.is_none()),
        ];
        for reduction in libraries
            .into_iter()
            .flatten()
            .flat_map(|own| reduction_errors(own, function, format))
        {
            let mut more = number(reduction.error, format);
            if function == LibmFunction::Tan {
                let slope = out.float(FloatOp::Fma, &[result, result, number(1.0, format)]);
                more = out.float(
                    FloatOp::Mul,
                    &[slope, number(2.0 * reduction.error, format)],
                );
            }
            let size = out.compute(Op::FAbs, arguments);
            let is_reduced = out.compute(Op::FLe, &[number(reduction.from, format), size]);
            let more = out.select(is_reduced, more, number(0.0, format));
            error = out.float(FloatOp::Add, &[error, more]);
        }
        if self.ulps.is_some() {
            return clamp(out, [result, chosen], error);
        }
        let value = self.within_limits(out, function, arguments[0], [result, chosen], error);
        if let Some(limit) = unsigned_powers_from(self.library, function, format) {
            let size = out.compute(Op::FAbs, &[arguments[1]]);
            let is_large = out.compute(Op::FLt, &[number(limit, format), size]);
            let is_negative = out.compute(Op::FLt, &[arguments[0], number(0.0, format)]);
            let is_unsigned = out.compute(Op::And, &[is_large, is_negative]);
            return out.unbounded(is_unsigned, value);
        }
        if matches!(function, LibmFunction::Lgamma | LibmFunction::Tgamma)
            && !self.library.is_glibc()
        {
            let is_reflected = out.compute(Op::FLt, &[arguments[0], number(0.0, format)]);
            return out.unbounded(is_reflected, value);
        }
        value
    }

    /// What the libraries of real targets keep to, beyond their error: a result has the right sign,
    /// and is exact at a zero where Annex F of C asks so. At nearest it stays within the function's
    /// limits.
    fn within_limits(
        &self,
        out: &mut Emitter,
        function: LibmFunction,
        argument: Operand,
        [result, chosen]: [Operand; 2],
        mut error: Operand,
    ) -> Operand {
        use LibmFunction::*;
        let format = out.sort(result).format().expect("libm gives floats");
        // Only these can round to zero in one library and not in another.
        let can_vanish = matches!(function, Exp | Exp2 | Exp10 | Erfc | Pow | Atan2 | Tgamma);
        if !can_vanish {
            let size = out.compute(Op::FAbs, &[result]);
            error = out.float(FloatOp::Min, &[error, size]);
        }
        if matches!(function, Cos | Cosh | Exp | Exp2 | Exp10 | Pow) {
            let is_zero = out.is(FloatClass::Zero, argument);
            error = out.select(is_zero, number(0.0, format), error);
        }
        let mut value = clamp(out, [result, chosen], error);
        if can_vanish {
            value = out.compute(Op::CopySign, &[value, result]);
        }
        let limit = match function {
            _ if self.directed => return value,
            Sin | Cos | Tanh | Erf => 1.0,
            Asin | Atan if format.width() <= 64 => FRAC_PI_2,
            Acos | Atan2 if format.width() <= 64 => PI,
            Exp | Exp2 | Exp10 => {
                let falls = out.compute(Op::FLt, &[argument, number(0.0, format)]);
                let [below, above] = [FloatOp::Min, FloatOp::Max]
                    .map(|op| out.float(op, &[value, number(1.0, format)]));
                let value = out.select(falls, below, above);
                return unless_special(out, result, value);
            }
            _ => return value,
        };
        let value = out.float(FloatOp::Max, &[value, number(-limit, format)]);
        let value = out.float(FloatOp::Min, &[value, number(limit, format)]);
        unless_special(out, result, value)
    }

    /// An arbitrary value, unless a remembered call had this mode and these arguments.
    fn choose(&self, out: &mut Emitter, function: LibmFunction, arguments: &[Operand]) -> Operand {
        let sort = out.sort(arguments[0]);
        let Some(address) = self
            .memos
            .get(&(function, sort))
            .copied()
            .map(Operand::Global)
        else {
            return out.choose(sort, ERROR);
        };
        let mut question = vec![out.define(Sort::Int(8), |dest| Action::GetRounding { dest })];
        question.extend(arguments.iter().map(|&own| out.compute(Op::ToBits, &[own])));
        let sorts: Vec<_> = question
            .iter()
            .map(|&own| out.sort(own))
            .chain([sort])
            .collect();
        let cells = sorts.len() as u64;
        let cell = |call, at| Access::at(address, (call * cells + at) * CELL_BITS);
        let remember = |out: &mut Emitter, call, values: &[Operand]| {
            for (&value, at) in values.iter().zip(0..) {
                out.store(cell(call, at), value);
            }
        };
        let mut chosen = out.choose(sort, ERROR);
        for call in (0..REMEMBERED_CALLS).rev() {
            let load = |(&sort, at)| out.load(sort, cell(call, at));
            let earlier: Vec<_> = sorts.iter().zip(0..).map(load).collect();
            let mut is_same = truth(true);
            for (&now, &then) in question.iter().zip(&earlier) {
                let is_equal = out.compute(Op::Eq, &[now, then]);
                is_same = out.and(is_same, is_equal);
            }
            chosen = out.select(is_same, earlier[question.len()], chosen);
            if call + 1 < REMEMBERED_CALLS {
                remember(out, call + 1, &earlier);
            }
        }
        remember(out, 0, &[&question[..], &[chosen]].concat());
        chosen
    }
}

/// A library's tolerance in the modes that a program can be in.
fn worst(library: Library, function: LibmFunction, format: Format, directed: bool) -> u32 {
    let mode = if directed {
        RoundingMode::Upward
    } else {
        RoundingMode::NearestEven
    };
    tolerance_of(library, function, format, mode)
}

/// How far from this machine's `result` a library within `ulps` of the true result can be.
pub(super) fn distance(
    out: &mut Emitter,
    function: LibmFunction,
    result: Operand,
    ulps: u32,
    directed: bool,
) -> Operand {
    let format = out.sort(result).format().expect("libm gives floats");
    let own = worst(Library::ThisMachine, function, format, directed);
    let upward = |op, operands: &[Value]| eval(Op::Float(op), RoundingMode::Upward, operands);
    let scaled = |number: i128, exponent: i32| {
        let number = Value::from_whole(number, format, RoundingMode::Upward);
        upward(FloatOp::Scalb, &[number, Value::int(32, exponent.into())])
    };
    let epsilons = |count: i128| scaled(count, 1 - format.precision() as i32);

    // The true result may lie in the next binade, whose ULP is twice as large.
    let magnitude = out.compute(Op::FAbs, &[result]);
    let growth = upward(FloatOp::Add, &[scaled(1, 0), epsilons(2 * i128::from(own))]);
    let bound = out.float(FloatOp::Mul, &[magnitude, Operand::Constant(growth)]);
    let bound = out.float(
        FloatOp::Min,
        &[bound, Operand::Constant(Value::largest(format))],
    );
    let bits = out.compute(Op::ToBits, &[bound]);
    let exponent_mask = constant(out.sort(bits), u128::MAX << (format.precision() - 1));
    let exponent = out.compute(Op::And, &[bits, exponent_mask]);
    let binade = out.compute(Op::FromBits(format), &[exponent]);
    // This changes no value, but gives the binade a range without reasoning about bits.
    let binade = out.float(FloatOp::Min, &[binade, bound]);
    let binade = out.float(
        FloatOp::Max,
        &[binade, Operand::Constant(scaled(1, format.min_exponent()))],
    );
    let distance = Operand::Constant(epsilons(i128::from(ulps) + i128::from(own)));
    out.float(FloatOp::Mul, &[binade, distance])
}

/// The value nearest to `chosen` that is within `error` of `result`. A NaN chooses `result` itself.
pub(super) fn clamp(out: &mut Emitter, [result, chosen]: [Operand; 2], error: Operand) -> Operand {
    // Clamping, unlike assuming, leaves every choice valid and makes the extremes easy to hit.
    let (low, high) = (
        out.float(FloatOp::Sub, &[result, error]),
        out.float(FloatOp::Add, &[result, error]),
    );
    let is_nan = out.is(FloatClass::Nan, chosen);
    let value = out.float(FloatOp::Max, &[chosen, low]);
    let value = out.float(FloatOp::Min, &[value, high]);
    let is_exact = out.is(FloatClass::Zero, error);
    let stays = out.or(is_nan, is_exact);
    let value = out.select(stays, result, value);
    unless_special(out, result, value)
}

/// `value`, unless this machine's `result` is infinite or NaN: then that stays.
fn unless_special(out: &mut Emitter, result: Operand, value: Operand) -> Operand {
    let format = out.sort(result).format().expect("libm gives floats");
    let is_finite = out.is_finite(result, format);
    out.select(is_finite, value, result)
}
