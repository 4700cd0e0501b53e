//! What a call can do, besides giving a result.

use super::loops::ends_badly;
use crate::pass::definitions::Definitions;
use crate::pass::points_to::address_taken;
use crate::{Action, Body, FunctionId, GlobalId, Id, IdVec, Operand, Program, Transfer};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Effects {
    pub reads_input: bool,
    /// Whether it looks at memory other than its own locals.
    pub reads: bool,
    /// Whether it changes such memory, or the rounding mode.
    pub writes: bool,
    /// Whether it can end the run.
    pub stops: bool,
    /// Whether it can do so without a failure, as `exit` does.
    pub exits: bool,
}

impl Effects {
    /// Those of an action that may use any memory, and may fail.
    const UNKNOWN: Self = Self {
        reads_input: false,
        reads: true,
        writes: true,
        stops: true,
        exits: false,
    };

    fn join(self, other: Self) -> Self {
        Self {
            reads_input: self.reads_input || other.reads_input,
            reads: self.reads || other.reads,
            writes: self.writes || other.writes,
            stops: self.stops || other.stops,
            exits: self.exits || other.exits,
        }
    }
}

/// The effects of every function, with those of what it calls.
pub(super) struct Summaries {
    functions: IdVec<FunctionId, Effects>,
    /// Those of a call through a pointer.
    indirect: Effects,
    /// For each global, whether a pointer can lead to it.
    is_exposed: IdVec<GlobalId, bool>,
}

impl Summaries {
    /// `reachable` are the functions that can be called.
    pub fn new(program: &Program, reachable: &[FunctionId]) -> Self {
        let mut summaries = Self {
            functions: vec![Effects::default(); program.functions.len()].into(),
            indirect: Effects::UNKNOWN,
            is_exposed: exposed_globals(program),
        };
        let mut callers = vec![Vec::new(); program.functions.len()];
        let pointed_to = FxHashSet::from_iter(address_taken(program, reachable));
        let mut through_pointer = Vec::new();
        for (id, body) in program.bodies_of(reachable) {
            summaries.functions[id] = own_effects(body);
            for action in body.actions() {
                let Action::Call(call) = action else { continue };
                match call.callee {
                    Operand::Function(callee) => callers[callee.index()].push(id),
                    _ => through_pointer.push(id),
                }
            }
        }
        for &id in &through_pointer {
            summaries.functions[id] = summaries.functions[id].join(summaries.indirect);
        }
        let mut pending = reachable.to_vec();
        while let Some(callee) = pending.pop() {
            let effects = summaries.functions[callee];
            let mut indirect: &[_] = &[];
            if pointed_to.contains(&callee) {
                (summaries.indirect, indirect) =
                    (summaries.indirect.join(effects), &through_pointer);
            }
            for &caller in callers[callee.index()].iter().chain(indirect) {
                let joined = summaries.functions[caller].join(effects);
                if std::mem::replace(&mut summaries.functions[caller], joined) != joined {
                    pending.push(caller);
                }
            }
        }
        summaries
    }

    /// Whether an object can be used other than by its name.
    pub fn is_exposed(&self, object: Operand) -> bool {
        !matches!(object, Operand::Global(id) if !self.is_exposed[id])
    }

    pub fn of(&self, action: &Action) -> Effects {
        match action {
            Action::Call(call) => match call.callee {
                Operand::Function(callee) => self.functions[callee],
                _ => self.indirect,
            },
            _ => direct_effects(action, |_| true),
        }
    }
}

fn exposed_globals(program: &Program) -> IdVec<GlobalId, bool> {
    let mut is_exposed: IdVec<GlobalId, bool> = vec![false; program.globals.len()].into();
    let mut note = |operand: &Operand| {
        if let Operand::Global(id) = *operand {
            is_exposed[id] = true;
        }
    };
    program.initializers().for_each(|it| note(&it.value));
    for body in program.bodies() {
        body.last_operands().for_each(&mut note);
        for action in body.actions() {
            match action {
                Action::Load { .. } => {}
                Action::Store { value, .. } => note(value),
                _ => action.for_each_operand(&mut note),
            }
        }
    }
    is_exposed
}

fn own_effects(body: &Body) -> Effects {
    let definitions = Definitions::new(body);
    let is_shared = |address| !matches!(definitions.root(address), Operand::Slot(_));
    let stops = body.blocks.iter().any(|block| {
        matches!(
            block.terminator.transfer,
            Transfer::Exit | Transfer::Unsupported(_)
        )
    });
    let effects = body
        .actions()
        .map(|action| direct_effects(action, is_shared));
    effects.fold(
        Effects {
            stops,
            exits: body.blocks.iter().any(|block| {
                matches!(block.terminator.transfer, Transfer::Exit) && !ends_badly(block)
            }),
            ..Effects::default()
        },
        Effects::join,
    )
}

fn direct_effects(action: &Action, is_shared: impl Fn(Operand) -> bool) -> Effects {
    let mut effects = Effects::default();
    match *action {
        Action::Input { .. } => effects.reads_input = true,
        Action::Load { from, .. } => effects.reads = is_shared(from.address),
        Action::Store { to, .. } => effects.writes = is_shared(to.address),
        Action::Fill { to, .. } => effects.writes = is_shared(to),
        Action::Copy { to, from, .. } => {
            (effects.writes, effects.reads) = (is_shared(to), is_shared(from))
        }
        // These change what any later operation can do, as a write and a read of it would.
        Action::Allocate { .. } | Action::Free { .. } | Action::SetRounding(_) => {
            effects = Effects::UNKNOWN;
        }
        Action::Assume(_) => effects.stops = true,
        Action::Check { check, .. } => effects.stops = check.ends_run(),
        _ => {}
    }
    effects
}
