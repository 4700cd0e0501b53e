//! Targets other than this machine: flushed subnormals, and other maths libraries.

use super::emit::{Emitter, constant, float_of, hidden_global, largest, truth};
use crate::libm::tolerance;
use crate::{
    Access, Action, FloatClass, FloatOp, GlobalId, Indeterminate, LibmFunction, Op, Operand,
    Program, RoundingMode, Sort, Value, eval,
};
use rustc_hash::FxHashMap;

/// How many calls of each transcendental function are remembered.
const REMEMBERED_CALLS: u64 = 8;
/// The bits that each remembered number takes.
const CELL_BITS: u64 = 128;

/// Whether the flush-to-zero and denormals-are-zero modes of SSE affect an operation.
pub(super) fn flushes(op: Op) -> bool {
    matches!(op, Op::FEq | Op::FLt | Op::FLe | Op::Float(_)) && op != Op::Float(FloatOp::NextAfter)
}

/// A zero of the value's sign if it is subnormal or `is_tiny`, else the value; and which it was.
pub(super) fn flush(out: &mut Emitter, value: Operand, is_tiny: Operand) -> (Operand, Operand) {
    let sort = out.sort(value);
    if !matches!(sort, Sort::F32 | Sort::F64) {
        return (value, truth(false));
    }
    let is_subnormal = out.is(FloatClass::Subnormal, value);
    let flushed = out.or(is_subnormal, is_tiny);
    let zero = out.compute(Op::CopySign, &[constant(sort, 0), value]);
    (out.select(flushed, zero, value), flushed)
}

/// For each transcendental function and sort, a global with the rounding modes and arguments of its
/// last calls and what was chosen for them. Any library gives the same result when it is asked
/// the same again.
#[derive(Default)]
pub(super) struct Memos(FxHashMap<(LibmFunction, Sort), GlobalId>);

impl Memos {
    pub fn new(program: &mut Program) -> Self {
        let mut called = Vec::new();
        for body in program.functions.iter().flat_map(|function| &function.body) {
            called.extend(body.actions().filter_map(|action| match *action {
                Action::Compute {
                    dest,
                    op: Op::Float(FloatOp::Libm(function)),
                    ..
                } => Some((function, body.registers[dest].sort)),
                _ => None,
            }));
        }
        let mut memos = Self::default();
        for key in called {
            let size = REMEMBERED_CALLS * (key.0.arity() as u64 + 2) * CELL_BITS / 8;
            // No call has the first modes.
            memos
                .0
                .entry(key)
                .or_insert_with(|| hidden_global(program, size, u8::MAX));
        }
        memos
    }

    /// An arbitrary value, unless a remembered call had this mode and these arguments.
    pub fn choose(
        &self,
        out: &mut Emitter,
        function: LibmFunction,
        arguments: &[Operand],
    ) -> Operand {
        let sort = out.sort(arguments[0]);
        let address = Operand::Global(self.0[&(function, sort)]);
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
                out.push(Action::Store {
                    to: cell(call, at),
                    value,
                });
            }
        };
        let mut chosen = out.choose(sort, Indeterminate::Library);
        for call in (0..REMEMBERED_CALLS).rev() {
            let load = |(&sort, at)| {
                out.define(sort, |dest| Action::Load {
                    dest,
                    from: cell(call, at),
                })
            };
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

/// The value nearest to `chosen` that a library within `ulps` of the true result could give, where
/// this machine's gave `result`. A result that is not finite stays.
pub(super) fn any_library(
    out: &mut Emitter,
    function: LibmFunction,
    [result, chosen]: [Operand; 2],
    ulps: u32,
    directed: bool,
) -> Operand {
    let Sort::Float(format) = out.sort(result) else {
        return result;
    };
    let modes = &RoundingMode::ALL[..if directed { RoundingMode::ALL.len() } else { 1 }];
    let own = modes
        .iter()
        .map(|&mode| tolerance(function, format, mode))
        .fold(0, u32::max);
    let upward = |op, operands: &[Value]| eval(Op::Float(op), RoundingMode::Upward, operands);
    let scaled = |number: i128, exponent: i32| {
        let number = float_of(number, format, RoundingMode::Upward);
        upward(FloatOp::Scalb, &[number, Value::int(32, exponent.into())])
    };
    let epsilons = |count: i128| scaled(count, 1 - format.precision() as i32);

    // The true result may lie in the next binade, whose ULP is twice as large.
    let magnitude = out.compute(Op::FAbs, &[result]);
    let growth = upward(FloatOp::Add, &[scaled(1, 0), epsilons(2 * i128::from(own))]);
    let bound = out.float(FloatOp::Mul, &[magnitude, Operand::Constant(growth)]);
    let bound = out.float(FloatOp::Min, &[bound, Operand::Constant(largest(format))]);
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
    let error = out.float(FloatOp::Mul, &[binade, distance]);

    // Clamping, unlike assuming, leaves every choice valid and makes the extremes easy to hit.
    let (low, high) = (
        out.float(FloatOp::Sub, &[result, error]),
        out.float(FloatOp::Add, &[result, error]),
    );
    let is_nan = out.is(FloatClass::Nan, chosen);
    let chosen = out.select(is_nan, result, chosen);
    let chosen = out.float(FloatOp::Max, &[chosen, low]);
    let chosen = out.float(FloatOp::Min, &[chosen, high]);
    let is_finite = out.is_finite(result, format);
    out.select(is_finite, chosen, result)
}
