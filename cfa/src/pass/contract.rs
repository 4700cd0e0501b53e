//! Fuses each product that is added within its own expression: `--fp-contract on`.

use super::emit::{Emitter, rewrite};
use crate::{Action, Body, FloatOp, Id, Op, Operand, Program, RegisterId, Sort};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which products are fused, whatever the build says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// None.
    Off,
    /// Each one that is added within its own expression; of two, the left.
    WithinExpressions,
    /// Any that an optimizer can see, by a choice each time.
    Any,
}

/// Overrides what a program's build may fuse, in `float` and `double`.
pub fn contract(program: &mut Program, fusion: Fusion) {
    let build = &mut program.types.target.build;
    build.contraction = crate::Contraction::Off;
    match fusion {
        Fusion::Off => {}
        Fusion::Any => {
            (build.contraction, build.fused) = (crate::Contraction::Fast, crate::Formats::BOTH);
            build.may_optimize = true;
        }
        Fusion::WithinExpressions => {
            let functions = program.functions.iter_mut().filter(|own| !own.is_model);
            functions
                .filter_map(|own| own.body.as_mut())
                .for_each(fuse_expressions);
        }
    }
}

fn fuse_expressions(body: &mut Body) {
    // The factors of the temporaries that hold products.
    let mut products = FxHashMap::<Operand, [Operand; 2]>::default();
    let mut fused = FxHashSet::default();
    let negated = |out: &mut Emitter, value| out.compute(Op::FNeg, &[value]);
    rewrite(body, |out, mut action| {
        if let Action::Compute {
            dest, op, operands, ..
        } = &mut action
            && matches!(out.registers[*dest].sort, Sort::F32 | Sort::F64)
        {
            let product = (operands.iter().enumerate())
                .find_map(|(side, own)| Some((side, *products.get(own)?)));
            match (*op, product) {
                (Op::Float(FloatOp::Mul), _) => {
                    let save =
                        |value| out.define(out.sort(value), |dest| Action::Assign { dest, value });
                    products.insert(
                        Operand::Register(*dest),
                        [operands[0], operands[1]].map(save),
                    );
                }
                (Op::FNeg, Some((_, [a, b]))) => {
                    products.insert(Operand::Register(*dest), [negated(out, a), b]);
                }
                (Op::Float(sum @ (FloatOp::Add | FloatOp::Sub)), Some((side, [a, b]))) => {
                    let mut arguments = [a, b, operands[1 - side]];
                    if sum == FloatOp::Sub {
                        arguments[2 - 2 * side] = negated(out, arguments[2 - 2 * side]);
                    }
                    fused.extend(operands[side].register());
                    (*op, *operands) = (Op::Float(FloatOp::Fma), arguments[..].into());
                }
                _ => {}
            }
        }
        out.push(action);
    });
    drop_fused(body, fused);
}

/// Removes the products that nothing reads any more, as they cannot overflow once fused.
fn drop_fused(body: &mut Body, mut fused: FxHashSet<RegisterId>) {
    let mut reads = vec![0i32; body.registers.len()];
    let count = |reads: &mut [i32], operand: &Operand, change: i32| {
        if let Operand::Register(register) = operand {
            reads[register.index()] += change;
        }
    };
    body.for_each_operand(|operand| count(&mut reads, operand, 1));
    for block in body.blocks.iter_mut().rev() {
        block.instructions.reverse();
        block.instructions.retain(|instruction| {
            let action = &instruction.action;
            let is_unread = action.dest().is_some_and(|dest| {
                reads[dest.index()] == 0
                    && (fused.contains(&dest)
                        || matches!(action, Action::Compute { op: Op::FNeg, .. }))
            });
            if is_unread {
                action.for_each_operand(|operand| count(&mut reads, operand, -1));
                if let Action::Compute {
                    dest,
                    op: Op::FNeg,
                    operands,
                    ..
                } = action
                    && fused.contains(dest)
                {
                    fused.extend(operands[0].register());
                }
            }
            !is_unread
        });
        block.instructions.reverse();
    }
}
