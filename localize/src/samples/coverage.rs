//! Which statements a run executes.
//!
//! A copy of the program gets a check that always holds in each statement. The interpreter notes the
//! checks that it reaches at almost no cost.

use crate::source::Source;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{Action, Check, Instruction, Operand, Program, Transfer};
use fpverify_interpreter::{Machine, Scripted};
use std::collections::BTreeSet;

/// The program with its probes. The declaration of a static object counts as run where it is named.
pub(super) fn with_probes(source: &Source) -> Program {
    let mut program = source.program.clone();
    let functions = program.functions.iter_mut().filter(|it| !it.is_model);
    for block in functions
        .flat_map(|it| &mut it.body)
        .flat_map(|it| it.blocks.iter_mut())
    {
        let (mut seen, mut all) = (BTreeSet::new(), Vec::new());
        let mut probe = |span, all: &mut Vec<_>| {
            if source.at(span).is_some_and(|id| seen.insert(id)) {
                let (check, holds) = (Check::Probe, Operand::Constant(true.into()));
                all.push(Instruction {
                    action: Action::Check { check, holds },
                    span,
                });
            }
        };
        for instruction in std::mem::take(&mut block.instructions) {
            probe(instruction.span, &mut all);
            instruction.action.for_each_operand(|operand| {
                if let Operand::Global(id) = *operand
                    && !matches!(instruction.action, Action::Store { .. })
                {
                    probe(source.program.globals[id].variable.span, &mut all);
                }
            });
            all.push(instruction);
        }
        if !matches!(block.terminator.transfer, Transfer::Jump(_)) {
            probe(block.terminator.span, &mut all);
        }
        block.instructions = all;
    }
    program
}

/// The statements that such a program has executed since this was last asked.
pub(super) fn take_executed(
    machine: &mut Machine<Scripted>,
    source: &Source,
) -> BTreeSet<StatementId> {
    let probes = machine
        .checks_reached()
        .filter(|site| site.check == Check::Probe);
    let executed = probes.filter_map(|site| source.at(site.span)).collect();
    machine.forget_checks();
    executed
}
