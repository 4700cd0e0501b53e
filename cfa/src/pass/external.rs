//! Stops runs where they would use a global that cannot be given a value.

use crate::{Action, Block, Body, GlobalId, Operand, Program, Terminator, Transfer};

/// Makes each use of an array or record that no file defines, or gives a size, unsupported.
pub(super) fn stop_at_unknown_sizes(program: &mut Program) {
    let Program {
        functions, globals, ..
    } = program;
    let is_unknown = |id: &GlobalId| globals[*id].size == 0 && globals[*id].initializers.is_none();
    if !globals.ids().any(|id| is_unknown(&id)) {
        return;
    }
    let named = |operand: &Operand| match operand {
        Operand::Global(id) => Some(*id).filter(is_unknown),
        _ => None,
    };
    let describe = |id: GlobalId| {
        format!(
            "a use of `{}`, which no file defines or gives a size",
            globals[id].variable.name
        )
    };
    for body in functions.iter_mut().flat_map(|function| &mut function.body) {
        stop_at(body, named, describe);
    }
}

/// Ends each block as unsupported before its first action, or its result, in which a global is
/// found. The rest stays as a block that nothing leads to, so that its checks still count.
fn stop_at(
    body: &mut Body,
    named: impl Fn(&Operand) -> Option<GlobalId>,
    describe: impl Fn(GlobalId) -> String,
) {
    let in_action = |action: &Action| {
        let mut found = None;
        action.for_each_operand(|operand| found = found.or(named(operand)));
        found
    };
    for id in body.blocks.ids() {
        let Block {
            instructions,
            terminator,
        } = &body.blocks[id];
        let mut numbered = instructions.iter().enumerate();
        let first = numbered.find_map(|(at, it)| Some((at, it.span, in_action(&it.action)?)));
        let returned = terminator.transfer.operand().and_then(&named);
        if let Some((at, span, global)) =
            first.or(returned.map(|global| (instructions.len(), terminator.span, global)))
        {
            let stop = Terminator {
                transfer: Transfer::Unsupported(describe(global).into()),
                span,
            };
            let block = &mut body.blocks[id];
            let rest = Block {
                instructions: block.instructions.split_off(at),
                terminator: std::mem::replace(&mut block.terminator, stop),
            };
            body.blocks.push(rest);
        }
    }
}
