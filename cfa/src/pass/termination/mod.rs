//! Termination as ordinary checks.
//!
//! A loop never ends if it comes back to a state that it was in: a lasso (Gupta, Henzinger,
//! Majumdar, Rybalchenko and Xu, "Proving non-termination", 2008). So after each iteration, the
//! state that decides the loop is compared with that after the two before. This finds a step that
//! is absorbed, and an iteration that swings between two values. Longer cycles, and those in
//! arrays, are left to the interpreter, which compares whole states.
//!
//! That no state repeats so soon proves nothing. A loop does end if a count of its iterations stays
//! below some bound, which is again an ordinary check.

mod effects;
mod loops;
mod state;

pub(super) use loops::ends_badly;

use super::blocks::{free_entry, is_reentered};
use super::definitions::Definitions;
use super::emit::{Emitter, constant, truth};
use super::sites::reachable_functions;
use crate::{
    Action, Block, BlockId, Body, Check, FunctionId, Id, Instruction, Op, Operand, PointerOp,
    Program, Properties, RegisterId, Sort, Span, Target, Transfer,
};
use effects::Summaries;
use loops::{Loop, loops};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;
use state::{Analysis, Carried};
use std::collections::BTreeSet;

/// How many earlier states are kept.
const HISTORY: usize = 2;
/// More iterations than any run makes.
const MAX_ITERATIONS: u128 = 1 << 62;

/// Checks each of the user's loops that has an exit, reads no input and is not plainly counted.
pub fn watch_loops(program: &mut Program, entry: FunctionId, properties: Properties) {
    let reachable = reachable_functions(program, entry);
    let (target, mut summaries) = (program.types.target, None);
    for &id in &reachable {
        let function = &program.functions[id];
        let Some(body) = function
            .body
            .as_ref()
            .filter(|_| !function.is_opaque() && id != entry)
        else {
            continue;
        };
        let cycles = loops(body);
        if cycles.is_empty() {
            continue;
        }
        let summaries = summaries.get_or_insert_with(|| Summaries::new(program, &reachable));
        if !cycles.iter().any(|cycle| can_end(cycle, body, summaries)) {
            continue;
        }
        let body = program.functions[id]
            .body
            .as_mut()
            .expect("it was just seen");
        if is_reentered(body) {
            free_entry(body);
        }
        let watched = plan(body, summaries, properties.covers(Check::SignedOverflow));
        let edges = Edges::new(body, watched.iter().map(|(cycle, _)| cycle));
        for (cycle, state) in &watched {
            watch(body, &edges, cycle, state.as_deref(), target);
        }
    }
}

/// Whether a run can leave a loop, or call `exit` from within it.
fn can_end(cycle: &Loop, body: &Body, summaries: &Summaries) -> bool {
    cycle.has_exit || cycle.actions(body).any(|action| summaries.of(action).exits)
}

/// The loops to watch, each with the state that decides it, if that is known.
fn plan(
    body: &Body,
    summaries: &Summaries,
    overflow_fails: bool,
) -> Vec<(Loop, Option<Vec<Carried>>)> {
    let definitions = Definitions::new(body);
    let dominators = simple_fast(&body.graph(), NodeIndex::new(body.entry().index()));
    let reads_input = |cycle: &Loop| {
        cycle
            .actions(body)
            .any(|action| summaries.of(action).reads_input)
    };
    let candidates = loops(body)
        .into_iter()
        .filter(|cycle| can_end(cycle, body, summaries) && !reads_input(cycle));
    let analyse = |cycle: Loop| {
        let analysis = Analysis::new(body, &definitions, &dominators, &cycle);
        let state =
            (!analysis.is_counted(overflow_fails)).then(|| analysis.deciding_state(summaries))?;
        Some((cycle, state))
    };
    candidates.filter_map(analyse).collect()
}

/// The blocks that end an iteration of a loop that is not plainly counted.
pub(super) fn open_ended_iterations(body: &Body) -> Vec<BlockId> {
    let definitions = Definitions::new(body);
    let dominators = simple_fast(&body.graph(), NodeIndex::new(body.entry().index()));
    let mut open = loops(body);
    open.retain(|cycle| !Analysis::new(body, &definitions, &dominators, cycle).is_counted(true));
    let latches = |cycle: Loop| {
        let blocks = cycle.blocks.into_iter();
        blocks.filter(move |&block| body.successors(block).any(|it| it == cycle.head))
    };
    open.into_iter().flat_map(latches).collect()
}

/// The places of the loops that have no exit.
pub fn endless_loops(program: &Program, entry: FunctionId) -> impl Iterator<Item = Span> {
    let functions = reachable_functions(program, entry).into_iter();
    functions
        .flat_map(|id| &program.functions[id].body)
        .flat_map(|body| {
            let endless = loops(body).into_iter().filter(|cycle| !cycle.has_exit);
            endless.map(|cycle| body.blocks[cycle.head].terminator.span)
        })
}

/// Puts code on the edges of a body, which it knows by the blocks that they joined at first.
struct Edges {
    /// The edges into each block of a watched loop: the source, and which of its successors it is.
    into: FxHashMap<BlockId, Vec<(BlockId, usize)>>,
}

impl Edges {
    fn new<'l>(body: &Body, cycles: impl Iterator<Item = &'l Loop>) -> Self {
        let blocks = cycles.flat_map(|cycle| &cycle.blocks);
        let mut into: FxHashMap<_, _> = blocks.map(|&block| (block, Vec::new())).collect();
        for (source, block) in body.blocks.entries() {
            for (position, target) in block.terminator.transfer.successors().enumerate() {
                into.entry(target)
                    .and_modify(|edges| edges.push((source, position)));
            }
        }
        Self { into }
    }

    /// Puts a new block on each edge into `target` whose source is wanted.
    fn insert(
        &self,
        body: &mut Body,
        target: BlockId,
        is_wanted: impl Fn(BlockId) -> bool,
        span: Span,
        write: impl Fn(&mut Emitter),
    ) {
        for &(source, position) in self.into[&target].iter().filter(|edge| is_wanted(edge.0)) {
            let mut out = Emitter::new(&mut body.registers, span);
            write(&mut out);
            let (instructions, new) = (out.instructions, BlockId::new(body.blocks.len()));
            let next = match (&mut body.blocks[source].terminator.transfer, position) {
                (Transfer::Jump(next) | Transfer::Branch { then: next, .. }, 0)
                | (
                    Transfer::Branch {
                        otherwise: next, ..
                    },
                    1,
                ) => std::mem::replace(next, new),
                _ => unreachable!("the edge was found there"),
            };
            let between = Block::new(instructions, Transfer::Jump(next), span);
            body.blocks.push(between);
        }
    }
}

/// The values of a loop's state after an earlier iteration, if there has been that one.
struct Snapshot {
    is_taken: RegisterId,
    values: Vec<RegisterId>,
}

fn watch(body: &mut Body, edges: &Edges, cycle: &Loop, state: Option<&[Carried]>, target: Target) {
    let span = body.blocks[cycle.head].terminator.span;
    let sort = |body: &Body, carried: &Carried| match *carried {
        Carried::Register(register) => body.registers[register].sort,
        Carried::Cell(_, sort) => sort,
    };
    let mut snapshot = |state: &[Carried]| Snapshot {
        is_taken: body.temporary(Sort::BOOL),
        values: state
            .iter()
            .map(|carried| body.temporary(sort(body, carried)))
            .collect(),
    };
    let history: Vec<_> = (0..HISTORY)
        .filter_map(|_| state.map(&mut snapshot))
        .collect();
    let is_inside = |block| cycle.members.contains(&block);
    for &block in &cycle.blocks {
        edges.insert(
            body,
            block,
            |source| !is_inside(source),
            span,
            |out| {
                out.push(Action::Check {
                    check: Check::LoopEntry,
                    holds: truth(true),
                });
                for &dest in history
                    .iter()
                    .flat_map(|it| it.values.iter().chain([&it.is_taken]))
                {
                    let value = match out.registers[dest].sort {
                        Sort::Pointer => Operand::Null,
                        sort => constant(sort, 0),
                    };
                    out.assign(dest, value);
                }
            },
        );
    }
    edges.insert(body, cycle.head, is_inside, span, |out| {
        compare(out, state.unwrap_or_default(), &history, target)
    });
}

/// Checks that the state is none of those in the history, and adds it to them.
fn compare(out: &mut Emitter, state: &[Carried], history: &[Snapshot], target: Target) {
    let read = |carried: &Carried| match *carried {
        Carried::Register(register) => Operand::Register(register),
        Carried::Cell(from, sort) => out.load(sort, from),
    };
    let now: Vec<_> = state.iter().map(read).collect();
    let mut repeats = truth(false);
    for snapshot in history {
        let mut is_same = Operand::Register(snapshot.is_taken);
        for (&value, &earlier) in now.iter().zip(&snapshot.values) {
            let equal = identical(out, [value, Operand::Register(earlier)], target);
            is_same = out.and(is_same, equal);
        }
        repeats = out.or(repeats, is_same);
    }
    let (check, holds) = (Check::Termination, out.not(repeats));
    out.push(Action::Check { check, holds });
    let mut newer: Vec<_> = now.into_iter().chain([truth(true)]).collect();
    let mut moves = Vec::new();
    for snapshot in history {
        let own = snapshot.values.iter().chain([&snapshot.is_taken]).copied();
        moves.extend(own.clone().zip(newer));
        newer = own.map(Operand::Register).collect();
    }
    for (dest, value) in moves.into_iter().rev() {
        out.assign(dest, value);
    }
}

/// Whether two scalars are the same in every bit.
fn identical(out: &mut Emitter, pair: [Operand; 2], target: Target) -> Operand {
    let (bits, is_same_object) = match out.sort(pair[0]) {
        Sort::Int(_) => (pair, truth(true)),
        Sort::Float(_) => (
            pair.map(|float| out.compute(Op::ToBits, &[float])),
            truth(true),
        ),
        Sort::Pointer => (
            pair.map(|pointer| out.pointer(PointerOp::Position, &[pointer], target)),
            out.pointer(PointerOp::SameObject, &pair, target),
        ),
    };
    let equal = out.compute(Op::Eq, &bits);
    out.and(equal, is_same_object)
}

/// Makes each [watched](watch_loops) loop also fail once it has run for longer than any run can, so
/// that a proof of its check shows that it ends.
pub fn count_iterations(program: &mut Program) {
    const COUNT: Sort = Sort::Int(64);
    for body in program.bodies_mut() {
        let mut checks = FxHashMap::<Span, usize>::default();
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            if let Action::Check {
                check: Check::Termination,
                ..
            } = instruction.action
            {
                *checks.entry(instruction.span).or_default() += 1;
            }
        }
        // The loops of one macro have one place. They share a count that is never reset.
        let is_shared = |span: &Span| checks.get(span) > Some(&1);
        let shared = BTreeSet::from_iter(checks.keys().copied().filter(is_shared));
        let mut counters = FxHashMap::default();
        for span in shared {
            let (dest, value, entry) = (body.temporary(COUNT), constant(COUNT, 0), body.entry());
            let action = Action::Assign { dest, value };
            body.blocks[entry]
                .instructions
                .insert(0, Instruction { action, span });
            counters.insert(span, dest);
        }
        super::emit::rewrite(body, |out, action| {
            if let Action::Check {
                check: check @ (Check::LoopEntry | Check::Termination),
                ..
            } = action
                && (check == Check::Termination || !is_shared(&out.span))
            {
                let dest = *counters
                    .entry(out.span)
                    .or_insert_with(|| out.temporary(COUNT));
                let mut value = constant(COUNT, 0);
                if check == Check::Termination {
                    value = out.compute(Op::Add, &[Operand::Register(dest), constant(COUNT, 1)]);
                    let holds = out.compute(Op::ULt, &[value, constant(COUNT, MAX_ITERATIONS)]);
                    out.check(check, holds);
                }
                out.assign(dest, value);
            }
            out.push(action);
        });
    }
}
