//! Gives the NaNs that operations produce the bits that they have on the target. The operations
//! themselves make x86's.

use super::emit::{Emitter, constant, rewrite, truth};
use crate::{
    Action, Architecture, FloatClass, FloatOp, Format, Indeterminate, NanRule, Op, Operand,
    Program, RoundingMode, Sort, Target, Value, eval,
};

/// The rewriting of one program.
#[derive(Clone, Copy)]
pub struct TargetNans {
    target: Target,
    /// Whether the compiler may move a negation across an operation, and so turn a NaN's sign.
    moves_signs: bool,
}

impl TargetNans {
    /// None if the target is x86, or no run can tell one NaN from another. This has to be asked
    /// before instrumentation, which looks at bits itself.
    pub fn of(program: &Program) -> Option<Self> {
        let target = program.target();
        if target.architecture.is_x86() {
            return None;
        }
        let in_use = super::in_use(program);
        let used = program
            .functions
            .entries()
            .filter(|&(id, _)| in_use.contains(&Operand::Function(id)));
        let [
            mut reads_bits,
            mut loads_integers,
            mut negates,
            mut multiplies,
            mut subtracts,
        ] = [false; 5];
        for body in used.flat_map(|(_, function)| &function.body) {
            for action in body.actions() {
                match *action {
                    Action::Compute { op, .. } => match op {
                        Op::ToBits | Op::Is(FloatClass::SignBit) | Op::CopySign => {
                            reads_bits = true
                        }
                        Op::FNeg => negates = true,
                        Op::Float(FloatOp::Mul) => multiplies = true,
                        Op::Float(FloatOp::Sub) => subtracts = true,
                        _ => {}
                    },
                    Action::Load { dest, .. } => {
                        loads_integers |= matches!(body.registers[dest].sort, Sort::Int(_))
                    }
                    _ => {}
                }
            }
        }
        // Arm's `vmls` subtracts a product by negating it.
        negates |= target.architecture == Architecture::Arm && multiplies && subtracts;
        let moves_signs = negates && target.build.may_optimize;
        (reads_bits || loads_integers).then_some(Self {
            target,
            moves_signs,
        })
    }

    /// Rewrites an instrumented program. `stops_at_new` tells that a run ends where a NaN is born.
    pub fn apply(self, program: &mut Program, stops_at_new: bool) {
        for body in program.bodies_mut() {
            rewrite(body, |out, action| match action {
                Action::Compute {
                    dest,
                    op: Op::Float(op),
                    ref operands,
                    ..
                } if let Sort::Float(format) = out.registers[dest].sort
                    && !matches!(op, FloatOp::FromInt { .. })
                    && let rule = self.rule(out, op, operands, format)
                    && !(rule == NanRule::Arm && stops_at_new) =>
                {
                    let result = out.float(op, operands);
                    let value = self.replace(out, rule, result, operands, format, stops_at_new);
                    out.assign(dest, value);
                }
                _ => out.push(action),
            });
        }
    }

    fn rule(self, out: &Emitter, op: FloatOp, operands: &[Operand], format: Format) -> NanRule {
        use FloatOp::*;
        let rule = self.target.nan_rule(format);
        let operand = out.sort(operands[0]).format().unwrap_or(format);
        // A compiler drops `* 1` and `- 0`, and then the NaN is the operand's.
        let is_neutral = |own: &Operand| match *own {
            Operand::Constant(value) if value.sort() == Sort::Float(format) => {
                let size = eval(Op::FAbs, RoundingMode::default(), &[value]);
                size.bits() == 0 || size == Value::from_whole(1, format, RoundingMode::default())
            }
            _ => false,
        };
        match op {
            _ if rule != self.target.nan_rule(operand) => NanRule::Any,
            Add | Sub | Mul | Div
                if rule == NanRule::Canonical && operands.iter().any(is_neutral) =>
            {
                NanRule::Any
            }
            Add | Sub | Mul | Div | Fma | Sqrt | Convert(_) => rule,
            // The C library computes the others, in its own way.
            _ => NanRule::Any,
        }
    }

    fn replace(
        self,
        out: &mut Emitter,
        rule: NanRule,
        result: Operand,
        operands: &[Operand],
        format: Format,
        stops_at_new: bool,
    ) -> Operand {
        let floats: Vec<_> = operands
            .iter()
            .copied()
            .filter(|&own| out.sort(own).format().is_some())
            .collect();
        let mut replaces = out.is(FloatClass::Nan, result);
        let takes_nan = out.any(&floats, |out, own| out.is(FloatClass::Nan, own));
        if rule == NanRule::Arm {
            replaces = out.and_not(replaces, takes_nan);
        } else if stops_at_new {
            // This changes nothing, but ranges often show that no operand is a NaN.
            replaces = out.and(replaces, takes_nan);
        }
        let bits = Sort::Int(format.width() as u8);
        let sign = 1u128 << (format.width() - 1);
        let quiet = (sign - 1) & u128::MAX << (format.precision() - 2);
        let open = match rule {
            NanRule::Any => u128::MAX,
            _ if self.moves_signs => sign,
            _ => 0,
        };
        let mut nan = constant(bits, quiet);
        if open != 0 && replaces != truth(false) {
            let any = out.choose_if(replaces, constant(bits, 0), Indeterminate::Nan);
            let chosen = out.compute(Op::And, &[any, constant(bits, open)]);
            nan = out.compute(Op::Or, &[chosen, nan]);
        }
        let nan = out.compute(Op::FromBits(format), &[nan]);
        out.select(replaces, nan, result)
    }
}
