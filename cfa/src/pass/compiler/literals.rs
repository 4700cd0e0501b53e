//! Expressions that are made of literals alone. A compiler computes these at every level.

use crate::libm::correctly_rounded;
use crate::{
    Action, Body, FloatClass, FloatOp, LibmFunction, Op, Operand, RegisterId, RoundingMode, Value,
    eval,
};
use rustc_hash::FxHashMap;

/// The temporaries of a function that hold such expressions, with their values at nearest.
#[derive(Default)]
pub(super) struct Literals(FxHashMap<RegisterId, Value>);

impl Literals {
    /// Finds them. If `folds_calls`, calls of the library on them become what gcc makes of them.
    pub fn new(body: &mut Body, folds_calls: bool) -> Self {
        let mut literals = Self::default();
        let instructions = body
            .blocks
            .iter_mut()
            .flat_map(|block| &mut block.instructions);
        for action in instructions.map(|instruction| &mut instruction.action) {
            let Action::Compute {
                dest,
                op,
                ref operands,
                ..
            } = *action
            else {
                action.dest().map(|dest| literals.0.remove(&dest));
                continue;
            };
            let values = operands.iter().map(|&operand| literals.value(operand));
            let Some(values) = values.collect::<Option<smallvec::SmallVec<[_; 3]>>>() else {
                continue;
            };
            let value = match op {
                Op::Float(FloatOp::Libm(function)) => {
                    let Some(value) = folded(function, &values).filter(|_| folds_calls) else {
                        continue;
                    };
                    *action = Action::Assign {
                        dest,
                        value: Operand::Constant(value),
                    };
                    value
                }
                // What does not fit its integer is left to the run.
                Op::Float(cast @ FloatOp::ToInt { .. })
                    if at_nearest(Op::Raises(cast, crate::Exception::Invalid), &values)
                        .is_true() =>
                {
                    continue;
                }
                _ => at_nearest(op, &values),
            };
            literals.0.insert(dest, value);
        }
        literals
    }

    pub fn value(&self, operand: Operand) -> Option<Value> {
        match operand {
            Operand::Constant(value) => Some(value),
            Operand::Register(register) => self.0.get(&register).copied(),
            _ => None,
        }
    }
}

pub(super) fn at_nearest(op: Op, operands: &[Value]) -> Value {
    eval(op, RoundingMode::NearestEven, operands)
}

/// The result of a call that gcc always computes itself. It leaves errors, underflow and `signgam`
/// to the library, and knows `exp10` only in some dialects.
fn folded(function: LibmFunction, arguments: &[Value]) -> Option<Value> {
    let is_known = !matches!(function, LibmFunction::Lgamma | LibmFunction::Exp10);
    let is_finite = |&value: &Value| !value.is(FloatClass::Infinite) && !value.is_nan();
    correctly_rounded(function, arguments).filter(|&result| {
        is_known && arguments.iter().all(is_finite) && result.is(FloatClass::Normal)
    })
}
