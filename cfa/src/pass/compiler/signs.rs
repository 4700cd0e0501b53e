//! Finds the floats of which it can show whether a zero is positive or negative.

use super::graph::{Graph, Nodes};
use crate::{Action, FloatClass, FloatOp, LibmFunction, Op, Operand, Program, Sort};

/// Arithmetic and comparison treat both zeros alike, or pass the sign on to another zero. It shows
/// only in a divisor, in the bits, and in a few functions.
pub(super) fn zero_sign_shows(program: &Program, graph: &Graph) -> Nodes {
    use LibmFunction::{Atan2, Pow, Tgamma};
    let is_main = |id| program.functions[id].name == "main";
    let roots = graph.roots.iter().filter(|&&id| !is_main(id));
    let mut shown: Vec<_> = roots.map(|&id| graph.result(id)).collect();
    let mut edges: Vec<_> = graph.moves.iter().map(|own| own.edge).collect();
    for operation in &graph.operations {
        let is_nonzero = |operand: &Operand| matches!(operand, Operand::Constant(value) if !value.is(FloatClass::Zero));
        match operation.op {
            Op::ToBits
            | Op::Is(FloatClass::SignBit)
            | Op::Float(FloatOp::Libm(Atan2 | Pow | Tgamma)) => {
                shown.extend(&operation.from);
            }
            Op::CopySign | Op::Float(FloatOp::Div) => shown.push(operation.from[1]),
            Op::FAbs => continue,
            Op::Float(FloatOp::Add | FloatOp::Sub) if operation.operands.iter().any(is_nonzero) => {
                continue;
            }
            _ => {}
        }
        if operation.sort.format().is_some() {
            edges.extend(operation.from.iter().map(|&from| (from, operation.to)));
        }
    }
    for (id, body, action) in graph.actions(program) {
        match action {
            Action::Load { dest, from } => {
                let to = graph.register(id, *dest);
                let class = graph.memory(id, from.address);
                shown.extend(class.filter(|_| matches!(body.registers[*dest].sort, Sort::Int(_))));
                edges.extend(class.map(|class| (class, to)));
            }
            // The sign passes through a volatile variable too.
            Action::Assign { dest, value } => {
                edges.push((graph.operand(id, *value), graph.register(id, *dest)));
            }
            _ => {}
        }
    }
    graph.reach(shown, edges.into_iter().map(|(from, to)| (to, from)))
}
