//! Who besides the run can write each volatile global: the hardware, a handler, or another file.

use crate::pass::definitions::Definitions;
use crate::{
    Action, Body, FunctionId, GlobalId, Operand, PointerOp, Program, VolatileRead, Volatility,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the program does with one global.
#[derive(Default)]
struct Usage {
    /// The offsets, in bits, at which the run stores. An index that varies counts as 0.
    stored: FxHashSet<u64>,
    /// The offsets at which it loads as it would a volatile.
    loaded: FxHashSet<u64>,
    is_copied: bool,
    /// Whether a function writes it that may run at any time.
    has_handler: bool,
    /// Whether its address goes anywhere but straight into an access.
    escapes: bool,
}

#[derive(Default)]
pub(super) struct Sharing {
    /// The globals that the run reads, and of which a part can change by itself.
    pub changing: Vec<GlobalId>,
    /// The volatile globals of which the run reads a part that only it writes.
    pub private: Vec<GlobalId>,
    /// Whether some volatile read goes through a pointer to an unknown object.
    pub reads_through_pointers: bool,
    /// For each changing global, the offsets that do not change.
    steady: FxHashMap<GlobalId, FxHashSet<u64>>,
    exposed: FxHashSet<GlobalId>,
    whole: FxHashSet<GlobalId>,
}

impl Sharing {
    /// `functions` and `globals` are those within reach of `entries`. A program that `is_open` has
    /// other files.
    pub fn new(
        program: &Program,
        entries: &[FunctionId],
        (functions, globals): (&[FunctionId], &[GlobalId]),
        is_open: bool,
    ) -> Self {
        let body = |id: &FunctionId| program.functions[*id].body.as_ref();
        let mut sharing = Self::default();
        if functions
            .iter()
            .filter_map(body)
            .all(|body| body.volatile_reads.is_empty())
            && globals
                .iter()
                .all(|&id| program.globals[id].volatility == Volatility::None)
        {
            return sharing;
        }
        let mut usages = FxHashMap::<GlobalId, Usage>::default();
        for initializer in program.initializers() {
            if let Operand::Global(target) = initializer.value {
                usages.entry(target).or_default().escapes = true;
            }
        }
        let handlers = handlers(program, entries);
        for id in program.functions.ids() {
            let role = (functions.binary_search(&id).is_ok(), handlers.contains(&id));
            body(&id).inspect(|body| sharing.survey(program, body, role, &mut usages));
        }
        for &id in globals {
            let (global, usage) = (&program.globals[id], usages.remove(&id).unwrap_or_default());
            let is_declared = global.volatility != Volatility::None;
            // libm makes its constants volatile only so that they are not folded.
            let is_constant = global.read_only && !global.is_external;
            let is_read =
                !usage.loaded.is_empty() || is_declared && (usage.is_copied || usage.escapes);
            if is_constant || !is_read || global.size == 0 || !is_declared && !usage.has_handler {
                continue;
            }
            let is_shared = usage.has_handler
                || usage.escapes
                || global.initializers.is_none()
                || is_open && global.is_external;
            let steady = if is_shared {
                FxHashSet::default()
            } else {
                usage.stored
            };
            if !usage.loaded.is_disjoint(&steady) {
                sharing.private.push(id);
            }
            if usage.is_copied || usage.escapes || !usage.loaded.is_subset(&steady) {
                sharing.changing.push(id);
                sharing.steady.insert(id, steady);
                sharing
                    .exposed
                    .extend((usage.escapes || usage.is_copied).then_some(id));
                sharing
                    .whole
                    .extend((global.volatility == Volatility::Whole).then_some(id));
            }
        }
        sharing
    }

    fn survey(
        &mut self,
        program: &Program,
        body: &Body,
        (is_in_run, is_handler): (bool, bool),
        usages: &mut FxHashMap<GlobalId, Usage>,
    ) {
        let definitions = Definitions::new(body);
        let mut note = |pointer: &Operand, change: &dyn Fn(&mut Usage, GlobalId)| {
            if let Operand::Global(global) = definitions.root(*pointer) {
                change(usages.entry(global).or_default(), global);
            }
        };
        let mut marked = FxHashSet::default();
        for read in body.volatile_reads.iter().filter(|_| is_in_run) {
            let pointer = match *read {
                VolatileRead::Load(dest) => match definitions.of(Operand::Register(dest)) {
                    Some(Action::Load { from, .. }) if marked.insert(dest) => from.address,
                    _ => continue,
                },
                VolatileRead::Copy { from, .. } => Operand::Register(from),
            };
            self.reads_through_pointers |=
                matches!(definitions.root(pointer), Operand::Register(_));
        }
        let escape = |usage: &mut Usage, _| usage.escapes = true;
        let write = |usage: &mut Usage, _| usage.has_handler |= is_handler;
        for action in body.actions() {
            match action {
                Action::Load { dest, from } => note(&from.address, &|usage, id| {
                    let is_whole = program.globals[id].volatility == Volatility::Whole;
                    usage.loaded.extend(
                        (is_in_run && (is_whole || marked.contains(dest)))
                            .then_some(from.bit_offset),
                    );
                }),
                Action::Store { to, value } => {
                    note(&to.address, &write);
                    note(&to.address, &|usage, _| {
                        usage.stored.extend(is_in_run.then_some(to.bit_offset))
                    });
                    note(value, &escape);
                }
                Action::Copy { to, from, .. } => {
                    note(to, &write);
                    note(from, &|usage, _| usage.is_copied |= is_in_run);
                }
                Action::Fill { to, .. } => note(to, &write),
                Action::Pointer {
                    op: PointerOp::Offset,
                    dest,
                    ..
                }
                | Action::Assign { dest, .. }
                    if definitions.of(Operand::Register(*dest)).is_some() => {}
                Action::Pointer { op, .. }
                    if !matches!(op, PointerOp::Offset | PointerOp::ToInt) => {}
                _ => action.for_each_operand(|operand| note(operand, &escape)),
            }
        }
        body.last_operands()
            .for_each(|operand| note(operand, &escape));
    }

    /// Whether a volatile read, at an offset from a pointer that comes from `root`, can be new.
    pub fn may_change(&self, root: Operand, bit_offset: u64) -> bool {
        match root {
            Operand::Global(global) => self
                .steady
                .get(&global)
                .is_some_and(|steady| !steady.contains(&bit_offset)),
            root => matches!(root, Operand::Register(_)),
        }
    }

    /// Whether every read of this changing global counts as volatile, whatever its cast.
    pub fn is_wholly_volatile(&self, root: Operand) -> bool {
        matches!(root, Operand::Global(global) if self.whole.contains(&global))
    }

    /// Whether a changing global can be read other than by a load that names it.
    pub fn is_exposed(&self, global: GlobalId) -> bool {
        self.exposed.contains(&global)
    }
}

/// The functions that may run between any two steps: those that the entries never call, those whose
/// address is handed out, and what all these call.
fn handlers(program: &Program, entries: &[FunctionId]) -> FxHashSet<FunctionId> {
    let with_callees = |mut pending: Vec<FunctionId>| {
        let mut all = FxHashSet::from_iter(pending.iter().copied());
        while let Some(id) = pending.pop() {
            for action in program.functions[id].actions() {
                if let Action::Call(call) = action {
                    pending.extend(call.callee.function().filter(|&callee| all.insert(callee)));
                }
            }
        }
        all
    };
    let called = with_callees(entries.to_vec());
    let mut handlers: Vec<_> = program
        .functions
        .ids()
        .filter(|id| !called.contains(id))
        .collect();
    for action in program.actions() {
        match action {
            Action::Call(call) => {
                handlers.extend(call.arguments.iter().flat_map(|it| it.function()))
            }
            _ => action.for_each_operand(|operand| handlers.extend(operand.function())),
        }
    }
    handlers.extend(program.initializers().filter_map(|it| it.value.function()));
    with_callees(handlers)
}
