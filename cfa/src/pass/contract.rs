//! Fuses products into the sums that use them, as a compiler may.
//!
//! Each register that can hold a product gets shadows that hold its factors, so a product is
//! followed through assignments, negations and branches, though not through memory or calls.

use super::emit::{Emitter, constant, float_of, rewrite, truth};
use crate::{
    Action, Body, FloatOp, Id, Indeterminate, Op, Operand, Program, RegisterId, RoundingMode, Sort,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which products are fused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// Each one that is added within its own expression; of two, the left.
    WithinExpressions,
    /// Any, across statements too, by a choice each time.
    Any,
}

/// Contracts the `float` and `double` sums of the user's functions.
pub fn contract(program: &mut Program, fusion: Fusion) {
    let functions = program
        .functions
        .iter_mut()
        .filter(|function| !function.is_model);
    for body in functions.filter_map(|function| function.body.as_mut()) {
        let shadows = make_shadows(body, fusion);
        let mut fused = FxHashSet::default();
        rewrite(body, |out, action| {
            let product = product(out, &action, &shadows);
            let shadow = action.dest().and_then(|dest| shadows.get(&dest));
            fuse(out, action, &shadows, fusion, &mut fused);
            if let Some(shadow) = shadow {
                shadow.set(out, product);
            }
        });
        drop_fused(body, fused);
        clear_shadows(body, &shadows);
    }
}

/// A value that, if `valid`, is the rounded product of `factors`.
#[derive(Clone, Copy)]
struct Product {
    valid: Operand,
    factors: [Operand; 2],
}

struct Shadow {
    valid: RegisterId,
    factors: [RegisterId; 2],
    /// Whether the register is only ever written with a product.
    is_certain: bool,
}

type Shadows = FxHashMap<RegisterId, Shadow>;

impl Shadow {
    fn get(&self) -> Product {
        let valid = if self.is_certain {
            truth(true)
        } else {
            Operand::Register(self.valid)
        };
        Product {
            valid,
            factors: self.factors.map(Operand::Register),
        }
    }

    fn set(&self, out: &mut Emitter, product: Option<Product>) {
        let zero = constant(out.registers[self.factors[0]].sort, 0);
        let Product { valid, factors } = product.unwrap_or(Product {
            valid: truth(false),
            factors: [zero; 2],
        });
        out.push(Action::Assign {
            dest: self.valid,
            value: valid,
        });
        for (dest, value) in self.factors.into_iter().zip(factors) {
            out.push(Action::Assign { dest, value });
        }
    }
}

/// The register that an action copies or negates.
fn passes_on(action: &Action) -> Option<RegisterId> {
    match action {
        Action::Assign {
            value: Operand::Register(source),
            ..
        } => Some(*source),
        Action::Compute {
            op: Op::FNeg,
            operands,
            ..
        } => match operands[0] {
            Operand::Register(source) => Some(source),
            _ => None,
        },
        _ => None,
    }
}

fn make_shadows(body: &mut Body, fusion: Fusion) -> Shadows {
    let mut writes = vec![0u32; body.registers.len()];
    body.parameters
        .iter()
        .for_each(|parameter| writes[parameter.index()] += 1);
    let mut receivers = FxHashMap::<RegisterId, Vec<RegisterId>>::default();
    let mut pending = Vec::new();
    for action in body.actions() {
        let Some(dest) = action.dest() else { continue };
        writes[dest.index()] += 1;
        if let Action::Compute {
            op: Op::Float(FloatOp::Mul),
            ..
        } = action
        {
            pending.push((dest, true));
        } else if let Some(source) = passes_on(action) {
            receivers.entry(source).or_default().push(dest);
        }
    }
    let mut shadows = Shadows::default();
    while let Some((register, from_certain)) = pending.pop() {
        let (sort, is_named) = (
            body.registers[register].sort,
            body.registers[register].variable.is_some(),
        );
        let is_certain = from_certain && writes[register.index()] == 1;
        if matches!(sort, Sort::F32 | Sort::F64)
            && (fusion == Fusion::Any || is_certain && !is_named)
            && !shadows.contains_key(&register)
        {
            let (valid, factors) = (
                body.temporary(Sort::BOOL),
                [sort; 2].map(|sort| body.temporary(sort)),
            );
            shadows.insert(
                register,
                Shadow {
                    valid,
                    factors,
                    is_certain,
                },
            );
            pending.extend(
                receivers
                    .get(&register)
                    .into_iter()
                    .flatten()
                    .map(|&next| (next, is_certain)),
            );
        }
    }
    shadows
}

/// Parameters are written by no instruction, so their shadows are set at the entry.
fn clear_shadows(body: &mut Body, shadows: &Shadows) {
    let entry = &mut body.blocks[crate::BlockId::new(0)];
    let span = entry.terminator.span;
    let mut out = Emitter {
        registers: &mut body.registers,
        instructions: Vec::new(),
        span,
    };
    for shadow in body
        .parameters
        .iter()
        .filter_map(|parameter| shadows.get(parameter))
    {
        shadow.set(&mut out, None);
    }
    entry.instructions.splice(..0, out.instructions);
}

/// The product that an action is about to give.
fn product(out: &mut Emitter, action: &Action, shadows: &Shadows) -> Option<Product> {
    shadows.get(&action.dest()?)?;
    if let Action::Compute {
        op: Op::Float(FloatOp::Mul),
        operands,
        ..
    } = action
    {
        let mut save = |value| out.define(out.sort(value), |dest| Action::Assign { dest, value });
        return Some(Product {
            valid: truth(true),
            factors: [save(operands[0]), save(operands[1])],
        });
    }
    let mut product = shadows.get(&passes_on(action)?)?.get();
    if let Action::Compute { .. } = action {
        product.factors[0] = out.compute(Op::FNeg, &product.factors[..1]);
    }
    Some(product)
}

/// Writes an action; a sum of a product as one fused operation, which multiplies by one if the
/// choice is not to fuse. Notes the registers that were certainly fused.
fn fuse(
    out: &mut Emitter,
    action: Action,
    shadows: &Shadows,
    fusion: Fusion,
    fused: &mut FxHashSet<RegisterId>,
) {
    let Action::Compute {
        dest,
        op: Op::Float(op @ (FloatOp::Add | FloatOp::Sub)),
        operands,
        ..
    } = &action
    else {
        return out.push(action);
    };
    let shadow = |side: usize| match operands[side] {
        Operand::Register(register) => Some((side, register, shadows.get(&register)?.get())),
        _ => None,
    };
    let (candidates, Some(format)) = ([shadow(0), shadow(1)], out.sort(operands[0]).format())
    else {
        return out.push(action);
    };
    if candidates.iter().all(Option::is_none) {
        return out.push(action);
    }
    let signed = |out: &mut Emitter, side: usize, value: Operand| match (op, side) {
        (FloatOp::Sub, 1) => out.compute(Op::FNeg, &[value]),
        _ => value,
    };
    let terms = [operands[0], signed(out, 1, operands[1])];
    let one = Operand::Constant(float_of(1, format, RoundingMode::default()));
    let mut arguments = [terms[0], one, terms[1]];
    let mut taken = truth(false);
    for (side, register, Product { valid, factors }) in candidates.into_iter().flatten() {
        let mut fuses = out.and_not(valid, taken);
        if fusion == Fusion::Any {
            let chosen = out.temporary(Sort::BOOL);
            out.push(Action::Assign {
                dest: chosen,
                value: truth(false),
            });
            out.push(Action::Choose {
                dest: chosen,
                when: fuses,
                reason: Indeterminate::Contraction,
            });
            fuses = Operand::Register(chosen);
        } else if fuses == truth(true) {
            fused.insert(register);
        }
        let if_fused = [signed(out, side, factors[0]), factors[1], terms[1 - side]];
        for (argument, fused) in arguments.iter_mut().zip(if_fused) {
            *argument = out.select(fuses, fused, *argument);
        }
        taken = out.or(taken, fuses);
    }
    let (op, operands) = (Op::Float(FloatOp::Fma), arguments[..].into());
    out.push(Action::Compute {
        dest: *dest,
        op,
        operands,
        signed: false,
    });
}

/// Removes the products that nothing reads any more, as they cannot overflow once fused.
fn drop_fused(body: &mut Body, mut fused: FxHashSet<RegisterId>) {
    let mut reads = vec![0i32; body.registers.len()];
    let count = |reads: &mut [i32], operand: &Operand, change: i32| {
        if let Operand::Register(register) = operand {
            reads[register.index()] += change;
        }
    };
    for block in body.blocks.iter() {
        block
            .terminator
            .transfer
            .operand()
            .inspect(|operand| count(&mut reads, operand, 1));
    }
    body.actions()
        .for_each(|action| action.for_each_operand(|operand| count(&mut reads, operand, 1)));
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
                fused.extend(
                    passes_on(action)
                        .filter(|_| action.dest().is_some_and(|dest| fused.contains(&dest))),
                );
            }
            !is_unread
        });
        block.instructions.reverse();
    }
}
