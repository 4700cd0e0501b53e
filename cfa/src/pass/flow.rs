//! Where the addresses of objects can go.
//!
//! A pointer is followed through copies, offsets, direct calls and the initial content of globals.
//! Once it is stored, returned or given to an unknown function, it has escaped.

use crate::{
    Action, Body, FunctionId, GlobalId, Operand, PointerOp, Program, RegisterId, SlotId, Sort,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// An address, or something that can hold one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Global(GlobalId),
    Slot(FunctionId, SlotId),
    Register(FunctionId, RegisterId),
}

/// How a register gets its pointer from a source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Copy,
    Argument,
    /// It is read from where the source points.
    Load,
}

/// What can be done with a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// What it points to is written.
    Write,
    /// The pointers that lie where it points are put to any use.
    Expose,
}

/// The flow of pointers in a whole program, from their uses back to their sources.
#[derive(Default)]
pub(super) struct Flow {
    sources: FxHashMap<Holder, Vec<(Holder, Edge)>>,
    escaped: Vec<Holder>,
    used: Vec<(Holder, Use)>,
    /// The registers that are variables.
    named: Vec<Holder>,
}

impl Flow {
    pub fn new(program: &Program) -> Self {
        let mut flow = Self::default();
        for (id, function) in program.functions.entries() {
            if let Some(body) = &function.body {
                flow.add(program, id, body);
            }
        }
        flow
    }

    fn add(&mut self, program: &Program, id: FunctionId, body: &Body) {
        let is_pointer = |register: RegisterId| body.registers[register].sort == Sort::Pointer;
        let holder = |operand: &Operand| match *operand {
            Operand::Global(global) => Some(Holder::Global(global)),
            Operand::Slot(slot) => Some(Holder::Slot(id, slot)),
            Operand::Register(own) if is_pointer(own) => Some(Holder::Register(id, own)),
            _ => None,
        };
        let mut connect = |to: Holder, from: &Operand, edge: Edge| {
            if let Some(from) = holder(from) {
                self.sources.entry(to).or_default().push((from, edge));
            }
        };
        let mut put_to = |usage, pointer| self.used.extend(holder(pointer).zip(Some(usage)));
        let own = |register: &RegisterId| Holder::Register(id, *register);
        for action in body.actions() {
            match action {
                Action::Assign { dest, value } => connect(own(dest), value, Edge::Copy),
                Action::Pointer { dest, op, operands } => match op {
                    PointerOp::Offset => connect(own(dest), &operands[0], Edge::Copy),
                    PointerOp::ToInt => self.escaped.extend(holder(&operands[0])),
                    _ => {}
                },
                Action::Load { dest, from } if is_pointer(*dest) => {
                    connect(own(dest), &from.address, Edge::Load);
                }
                Action::Store { to, value } => {
                    put_to(Use::Write, &to.address);
                    self.escaped.extend(holder(value));
                }
                Action::Copy { to, from, .. } => {
                    put_to(Use::Write, to);
                    put_to(Use::Expose, from);
                }
                Action::Fill { to, .. } => put_to(Use::Write, to),
                Action::Call(call) => {
                    let parameter = |position: usize| {
                        let Operand::Function(callee) = call.callee else {
                            return None;
                        };
                        let parameters = &program.functions[callee].body.as_ref()?.parameters;
                        Some(Holder::Register(callee, *parameters.get(position)?))
                    };
                    for (position, argument) in call.arguments.iter().enumerate() {
                        match parameter(position) {
                            Some(parameter) => connect(parameter, argument, Edge::Argument),
                            None => self.escaped.extend(holder(argument)),
                        }
                    }
                }
                _ => {}
            }
        }
        let results = body
            .blocks
            .iter()
            .filter_map(|block| block.terminator.transfer.operand());
        self.escaped.extend(results.filter_map(holder));
        let is_named = |&id: &RegisterId| is_pointer(id) && body.registers[id].variable.is_some();
        self.named
            .extend(body.registers.ids().filter(is_named).map(|id| own(&id)));
    }

    fn sources(&self, holder: Holder) -> impl Iterator<Item = (Holder, Edge)> {
        self.sources.get(&holder).into_iter().flatten().copied()
    }

    /// The globals that the program can change.
    pub fn changeable(&self, program: &Program) -> FxHashSet<GlobalId> {
        let any_use = |holder| [(holder, Use::Write), (holder, Use::Expose)];
        let mut pending = self.used.clone();
        pending.extend(self.escaped.iter().copied().flat_map(any_use));
        let (mut seen, mut globals) = (FxHashSet::default(), FxHashSet::default());
        while let Some((holder, usage)) = pending.pop() {
            match (holder, usage) {
                _ if !seen.insert((holder, usage)) => {}
                (Holder::Global(global), Use::Write) => globals.extend([global]),
                (Holder::Global(global), Use::Expose) => {
                    for initializer in program.globals[global].initializers.iter().flatten() {
                        if let Operand::Global(target) = initializer.value {
                            pending.extend(any_use(Holder::Global(target)));
                        }
                    }
                }
                _ => pending.extend(self.sources(holder).map(|(source, edge)| match edge {
                    Edge::Load => (source, Use::Expose),
                    Edge::Copy | Edge::Argument => (source, usage),
                })),
            }
        }
        globals
    }

    /// The slots whose address escapes, or comes into a variable of their own function.
    pub fn remembered(&self) -> FxHashSet<(FunctionId, SlotId)> {
        let mut slots = FxHashSet::default();
        for (roots, edges) in [
            (&self.escaped, &[Edge::Copy, Edge::Argument][..]),
            (&self.named, &[Edge::Copy]),
        ] {
            let (mut pending, mut seen) = (roots.clone(), FxHashSet::default());
            while let Some(holder) = pending.pop() {
                if let Holder::Slot(function, slot) = holder {
                    slots.insert((function, slot));
                } else if seen.insert(holder) {
                    let sources = self
                        .sources(holder)
                        .filter(|(_, edge)| edges.contains(edge));
                    pending.extend(sources.map(|(source, _)| source));
                }
            }
        }
        slots
    }
}
