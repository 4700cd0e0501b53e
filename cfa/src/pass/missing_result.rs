//! Checks that a result which is used was returned.
//!
//! Only the callee knows that it returns nothing, and only the caller that it wants something. A
//! flag is set between the return and the caller's next instruction, and is clear at other times.

use super::emit::{constant, hidden_global, rewrite};
use crate::{
    Action, Block, BlockId, Body, Check, FunctionId, Id, IdVec, Indeterminate, Instruction, Op,
    Operand, Program, RegisterId, Sort, Transfer,
};
use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Walker};

const FLAG: Sort = Sort::Int(8);

pub(super) fn check(program: &mut Program) {
    let bodies = program.functions.iter().map(|function| &function.body);
    let exits: IdVec<FunctionId, Vec<BlockId>> = bodies
        .map(|body| body.as_ref().map(empty_exits).unwrap_or_default())
        .collect();
    if exits.iter().all(Vec::is_empty) {
        return;
    }
    let flag = Operand::Global(hidden_global(program, 1, 0)).into();
    let set = |value| Action::Store {
        to: flag,
        value: constant(FLAG, value),
    };
    let may_miss = |callee| !matches!(callee, Operand::Function(id) if exits[id].is_empty());
    for id in program.functions.ids() {
        let Some(body) = &mut program.functions[id].body else {
            continue;
        };
        let is_read = read_registers(body);
        rewrite(body, |out, action| {
            let call = match &action {
                Action::Call(call) if may_miss(call.callee) => Some(call.dest),
                _ => None,
            };
            out.push(action);
            let Some(result) = call else { return };
            if result.is_some_and(|result| is_read[result]) {
                let missed = out.load(FLAG, flag);
                let holds = out.compute(Op::Eq, &[missed, constant(FLAG, 0)]);
                out.check(Check::MissingReturn, holds);
            }
            out.push(set(0));
        });
        for &exit in &exits[id] {
            let block = &mut body.blocks[exit];
            let (action, span) = (set(1), block.terminator.span);
            block.instructions.push(Instruction { action, span });
        }
    }
}

/// The blocks that can run, and that return a made-up result.
fn empty_exits(body: &Body) -> Vec<BlockId> {
    let is_empty = |block: &Block| {
        let (instructions, terminator) = (&block.instructions, &block.terminator);
        let makes_up = |step: &Instruction| {
            let reason = Indeterminate::MissingReturn;
            step.span == terminator.span
                && matches!(step.action, Action::Choose { reason: own, .. } if own == reason)
        };
        matches!(terminator.transfer, Transfer::Return(_)) && instructions.iter().any(makes_up)
    };
    if !body.blocks.iter().any(is_empty) {
        return Vec::new();
    }
    let graph = body.graph();
    let reached = Dfs::new(&graph, NodeIndex::new(body.entry().index())).iter(&graph);
    reached
        .map(|node| graph[node])
        .filter(|&id| is_empty(&body.blocks[id]))
        .collect()
}

fn read_registers(body: &Body) -> IdVec<RegisterId, bool> {
    let mut is_read: IdVec<RegisterId, bool> = vec![false; body.registers.len()].into();
    body.for_each_operand(|operand| {
        if let Operand::Register(register) = *operand {
            is_read[register] = true;
        }
    });
    is_read
}
