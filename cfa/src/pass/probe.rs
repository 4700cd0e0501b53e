//! Checks that always fail, put in to ask whether assertions and assumptions are reached at all.

use super::emit::{rewrite, truth};
use super::entry::Entry;
use super::sites::{hidden_checks, reachable_functions};
use super::termination::{ends_badly, open_ended_iterations};
use crate::{
    Action, Block, BlockId, Body, Check, Function, FunctionId, IdVec, Instruction, Operand,
    Program, Property, Site, Span, Transfer,
};
use std::collections::BTreeSet;

/// A question of whether any run comes to a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// The assertion, or other check, at this place.
    Assertion(Span),
    /// The assumption at this place, which has this number: each part of `a && b` is one.
    BeforeAssumption(Span, u32),
    /// What follows that assumption.
    AfterAssumption(Span, u32),
    /// The end of a run from the function at this place, or of an iteration of a loop that may
    /// have none.
    End(Span),
}

impl Probe {
    fn instruction(self) -> Instruction {
        let Site { span, check } = self.site();
        Instruction {
            action: Action::Check {
                check,
                holds: truth(false),
            },
            span,
        }
    }

    /// The place that it is about.
    pub fn span(self) -> Span {
        match self {
            Self::Assertion(span)
            | Self::BeforeAssumption(span, _)
            | Self::AfterAssumption(span, _)
            | Self::End(span) => span,
        }
    }

    /// The site of the check that fails when a run comes to the point.
    pub fn site(self) -> Site {
        // Nobody is shown these sites, so an end beyond every file can tell them apart.
        let end = match self {
            Self::Assertion(span) => span.end,
            Self::End(_) => u32::MAX,
            Self::BeforeAssumption(_, number) => u32::MAX - 1 - 2 * number,
            Self::AfterAssumption(_, number) => u32::MAX - 2 - 2 * number,
        };
        Site {
            span: Span { end, ..self.span() },
            check: Check::Probe,
        }
    }
}

/// The functions that a run from `entry` might call and that the user sees into, `entry` aside.
fn visible(program: &Program, entry: FunctionId) -> Vec<FunctionId> {
    let mut functions = reachable_functions(program, entry);
    functions.retain(|&id| id != entry && !program.functions[id].is_opaque());
    functions
}

/// Whether the user has stated an assumption here, other than the range of a volatile.
fn is_stated(action: &Action, span: Span, entry: &Entry) -> bool {
    matches!(action, Action::Assume(_)) && !entry.volatile_places.contains(&span)
}

/// The functions in which a run can come to an assumption that the user states.
pub fn assuming<'a>(program: &'a Program, entry: &'a Entry) -> impl Iterator<Item = &'a Function> {
    let functions = visible(program, entry.function).into_iter();
    functions.map(|id| &program.functions[id]).filter(|function| {
        let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
        let is_live = |it: &&Instruction| !matches!(it.action, Action::Check { check, holds } if check.ends_run() && holds == truth(false));
        let mut instructions = blocks.flat_map(|block| block.instructions.iter().take_while(is_live));
        instructions.any(|it| is_stated(&it.action, it.span, entry))
    })
}

/// Puts a probe before and after each assumption, and wherever a run has not been discarded.
pub fn probe_assumptions(program: &mut Program, entry: &Entry) -> Vec<Probe> {
    let end = Probe::End(program.functions[entry.function].span);
    let mut probes = vec![end];
    for id in visible(program, entry.function)
        .into_iter()
        .chain([entry.function])
    {
        let is_clause = program.functions[id].is_clause();
        let Some(body) = &mut program.functions[id].body else {
            continue;
        };
        let is_last = |block: &Block| match block.terminator.transfer {
            Transfer::Exit => !ends_badly(block),
            Transfer::Return(_) => id == entry.function,
            _ => false,
        };
        let mut ends = open_ended_iterations(body);
        ends.extend(
            body.blocks
                .ids()
                .filter(|&block| is_last(&body.blocks[block])),
        );
        ends.into_iter()
            .for_each(|block| body.blocks[block].instructions.push(end.instruction()));
        rewrite(body, |out, action| {
            // An assumption of zero is meant to cut off a branch.
            if id == entry.function
                || !is_stated(&action, out.span, entry)
                || action == Action::Assume(truth(false)) && !is_clause
            {
                return out.push(action);
            }
            let pair = [Probe::BeforeAssumption, Probe::AfterAssumption]
                .map(|probe| probe(out.span, probes.len() as u32));
            out.instructions.push(pair[0].instruction());
            out.push(action);
            out.instructions.push(pair[1].instruction());
            probes.extend(pair);
        });
    }
    probes
}

/// Puts a probe at each assertion of the functions that a run from `entry` might call.
pub fn probe_assertions(program: &mut Program, entry: FunctionId) -> Vec<Probe> {
    let asserts = |id| hidden_checks(program, Some(id)).into_iter().any(is_reach);
    let asserting: IdVec<FunctionId, bool> = program.functions.ids().map(asserts).collect();
    let mut probes = Vec::new();
    for id in visible(program, entry) {
        let Some(body) = &mut program.functions[id].body else {
            continue;
        };
        probe_guards(body, &mut probes);
        rewrite(body, |out, action| {
            let is_assertion = match &action {
                Action::Check { check, holds } => is_reach(*check) && *holds != truth(false),
                // An assertion of zero marks a place that is meant to be unreachable.
                Action::Call(call) => {
                    matches!(call.callee, Operand::Function(callee) if asserting[callee])
                        && !matches!(call.arguments[..], [Operand::Constant(value)] if !value.is_true())
                }
                _ => false,
            };
            let probe = is_assertion.then_some(Probe::Assertion(out.span));
            out.instructions.extend(probe.map(Probe::instruction));
            probes.extend(probe);
            out.push(action);
        });
    }
    probes.sort_by_key(|probe| probe.site());
    probes.dedup();
    probes
}

/// Puts a probe before the code of each of these places, in the functions that a run from `entry`
/// might call.
pub fn probe_places(
    program: &mut Program,
    entry: FunctionId,
    places: &BTreeSet<Span>,
) -> Vec<Probe> {
    let mut probed = BTreeSet::new();
    for id in visible(program, entry) {
        for block in program.functions[id]
            .body
            .iter_mut()
            .flat_map(|body| body.blocks.iter_mut())
        {
            let mut here = BTreeSet::new();
            for instruction in std::mem::take(&mut block.instructions) {
                if places.contains(&instruction.span) && here.insert(instruction.span) {
                    block
                        .instructions
                        .push(Probe::Assertion(instruction.span).instruction());
                }
                block.instructions.push(instruction);
            }
            probed.extend(here);
        }
    }
    probed.into_iter().map(Probe::Assertion).collect()
}

fn is_reach(check: Check) -> bool {
    check.property() == Property::Reach
}

/// A branch to a certain failure is an assertion too, as in `if (!ok) reach_error();`.
fn probe_guards(body: &mut Body, probes: &mut Vec<Probe>) {
    let failure = |block: &Block| {
        block
            .instructions
            .iter()
            .find_map(|instruction| match instruction.action {
                Action::Check { check, holds } if is_reach(check) && holds == truth(false) => {
                    Some(instruction.span)
                }
                _ => None,
            })
    };
    let failures: IdVec<BlockId, Option<Span>> = body.blocks.iter().map(failure).collect();
    for block in body.blocks.iter_mut() {
        if let Transfer::Branch {
            condition: Operand::Register(_),
            then,
            otherwise,
        } = block.terminator.transfer
        {
            for probe in [failures[then], failures[otherwise]]
                .into_iter()
                .flatten()
                .map(Probe::Assertion)
            {
                block.instructions.push(probe.instruction());
                probes.push(probe);
            }
        }
    }
}
