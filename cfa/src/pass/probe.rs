//! Checks that always fail, put in to ask whether assertions and assumptions are reached at all.

use super::emit::{Emitter, rewrite, truth};
use super::sites::{hidden_checks, reachable_functions};
use crate::{
    Action, Block, BlockId, Body, Check, FunctionId, IdVec, Instruction, Operand, Program,
    Property, Site, Span, Transfer,
};

/// A question of whether any run comes to a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// The assertion at this place.
    Assertion(Span),
    /// The assumption at this place.
    BeforeAssumption(Span),
    /// What follows the assumption at this place.
    AfterAssumption(Span),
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

    /// The site of the check that fails when a run comes to the point.
    pub fn site(self) -> Site {
        match self {
            Self::Assertion(span) | Self::BeforeAssumption(span) => Site {
                span,
                check: Check::Probe,
            },
            Self::AfterAssumption(span) => Site {
                span: Span {
                    start: span.end,
                    ..span
                },
                check: Check::Probe,
            },
        }
    }
}

/// Puts a failing [`Check::Probe`] at each assertion and around each assumption of the functions
/// that a run from `entry` might call.
pub fn insert_probes(program: &mut Program, entry: FunctionId) -> Vec<Probe> {
    let asserts = |id| hidden_checks(program, Some(id)).into_iter().any(is_reach);
    let asserting: IdVec<FunctionId, bool> = program.functions.ids().map(asserts).collect();
    let mut probes = Vec::new();
    for id in reachable_functions(program, entry) {
        let function = &mut program.functions[id];
        let is_opaque = function.is_opaque();
        let Some(body) = function.body.as_mut().filter(|_| !is_opaque) else {
            continue;
        };
        probe_guards(body, &mut probes);
        rewrite(body, |out, action| {
            let span = out.span;
            let (before, after) = match &action {
                Action::Check { check, holds } if is_reach(*check) && *holds != truth(false) => {
                    (Some(Probe::Assertion(span)), None)
                }
                // An assertion of zero marks a place that is meant to be unreachable.
                Action::Call(call)
                    if matches!(call.callee, Operand::Function(callee) if asserting[callee])
                        && !matches!(call.arguments[..], [Operand::Constant(value)] if !value.is_true()) =>
                {
                    (Some(Probe::Assertion(span)), None)
                }
                Action::Assume(_) => (
                    Some(Probe::BeforeAssumption(span)),
                    Some(Probe::AfterAssumption(span)),
                ),
                _ => (None, None),
            };
            let mut place = |out: &mut Emitter, probe: Option<Probe>| {
                out.instructions.extend(probe.map(Probe::instruction));
                probes.extend(probe);
            };
            place(out, before);
            out.push(action);
            place(out, after);
        });
    }
    probes.sort_by_key(|probe| probe.site());
    probes.dedup();
    probes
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
