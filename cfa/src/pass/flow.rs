//! Where the addresses of objects can go.
//!
//! A pointer is followed through copies, offsets, direct calls, the initial content of globals and
//! what is put straight into locals. Once it is stored elsewhere, returned or given to an unknown
//! function, it has escaped.

use super::definitions::Definitions;
use super::parts::around;
use crate::{
    Access, Action, Body, CType, FunctionId, GlobalId, Operand, PointerOp, Program, RegisterId,
    SlotId, Sort,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most pointers in a row that are told apart.
const MAX_DEPTH: u8 = 4;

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
    /// It is a number that is read from there, and may be a piece of a pointer.
    Piece,
    /// It is a number that is computed from the source.
    Arithmetic,
}

/// What can be done with a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// What it points to is written.
    Write,
    /// It is written with what may be a pointer, or over one.
    Repoint,
    /// The pointers that lie where it points are put to any use.
    Expose,
    /// The same, of those that lie behind this many more pointers.
    ExposeBehind(u8),
    /// It is a number that a pointer is made of.
    Forge,
}

/// The temporaries that hold a pointer just read from memory, perhaps moved, and where it was read.
#[derive(Default)]
struct Cursors(FxHashMap<Operand, Access>);

impl Cursors {
    /// Follows an action, and tells whether it puts such a pointer back, as `*p += n` does. That
    /// lets nothing new lie there.
    fn is_advance(&mut self, body: &Body, action: &Action) -> bool {
        let origin = match action {
            Action::Store { to, value } => {
                return std::mem::take(&mut self.0).get(value) == Some(to);
            }
            Action::Load { from, .. } => Some(*from),
            _ if let Some(operands) = action.operands_of(PointerOp::Offset) => {
                self.0.get(&operands[0]).copied()
            }
            _ => None,
        };
        let dest = action
            .dest()
            .filter(|&dest| body.registers[dest].sort == Sort::Pointer);
        match (dest, origin) {
            (None, _) => {}
            (Some(dest), Some(origin)) if body.registers[dest].variable.is_none() => {
                self.0.insert(Operand::Register(dest), origin);
            }
            _ => *self = Self::default(),
        }
        false
    }
}

/// Whether an access is of a member that is a number. Any other may be of a piece of a pointer.
fn is_number(program: &Program, body: &Body, sort: Sort, from: &Access) -> bool {
    let types = &program.types;
    let object = match from.address {
        Operand::Global(global) => Some(program.globals[global].variable.ty),
        Operand::Slot(slot) => body.slots[slot].variable.as_ref().map(|it| it.ty),
        Operand::Register(pointer) => match body.registers[pointer]
            .variable
            .as_ref()
            .map(|it| &types[it.ty])
        {
            Some(&CType::Pointer(to)) if matches!(types[to], CType::Record { .. }) => Some(to),
            _ => None,
        },
        _ => None,
    };
    let member = object.and_then(|ty| around(types, ty, from.bit_offset).last());
    sort != Sort::Pointer
        && member.is_some_and(|(ty, offset)| offset == 0 && types.sort(ty) == Some(sort))
}

/// The functions that a call in `caller` can lead to, if they are known. Besides those that it names,
/// they are those that the library hands to one of its own helpers, which no other file can call.
fn callees(
    program: &Program,
    caller: FunctionId,
    body: &Body,
    callee: Operand,
) -> Option<Vec<FunctionId>> {
    if let Operand::Function(id) = callee {
        return Some(vec![id]);
    }
    let function = &program.functions[caller];
    if !function.is_model || !function.name.starts_with("__fpverify_") {
        return None;
    }
    let root = Definitions::new(body).root(callee);
    let position = body
        .parameters
        .iter()
        .position(|&own| Operand::Register(own) == root)?;
    let mut all = Vec::new();
    for body in program.bodies() {
        for action in body.actions() {
            if let Action::Call(call) = action
                && call.callee == Operand::Function(caller)
            {
                let passed = Definitions::new(body).root(*call.arguments.get(position)?);
                all.push(passed.function()?);
            }
        }
    }
    Some(all)
}

/// The globals that a program can change.
#[derive(Default)]
pub(super) struct Changeable {
    pub written: FxHashSet<GlobalId>,
    /// Those of them in which a pointer can change.
    pub repointed: FxHashSet<GlobalId>,
}

/// The flow of pointers in a whole program, from their uses back to their sources.
#[derive(Default)]
pub(super) struct Flow {
    sources: FxHashMap<Holder, Vec<(Holder, Edge)>>,
    escaped: Vec<Holder>,
    /// The pointers that lie in each object.
    contents: FxHashMap<Holder, Vec<Holder>>,
    used: Vec<(Holder, Use)>,
    /// The registers that are variables.
    named: Vec<Holder>,
}

impl Flow {
    pub fn new(program: &Program) -> Self {
        let mut flow = Self::default();
        for (id, global) in program.globals.entries() {
            for initializer in global.initializers.iter().flatten() {
                if let Operand::Global(target) = initializer.value {
                    let content = flow.contents.entry(Holder::Global(id)).or_default();
                    content.push(Holder::Global(target));
                    let member =
                        around(&program.types, global.variable.ty, initializer.bit_offset).last();
                    if member.is_some_and(|(ty, _)| matches!(program.types[ty], CType::Int { .. }))
                    {
                        flow.escaped.push(Holder::Global(target));
                    }
                }
            }
        }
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
            Operand::Register(own) => Some(Holder::Register(id, own)),
            _ => None,
        };
        let mut connect = |to: Holder, from: &Operand, edge: Edge| {
            if let Some(from) = holder(from) {
                self.sources.entry(to).or_default().push((from, edge));
            }
        };
        let mut put_to = |usage, pointer| self.used.extend(holder(pointer).zip(Some(usage)));
        let own = |register: &RegisterId| Holder::Register(id, *register);
        let (mut cursors, definitions) = (Cursors::default(), Definitions::new(body));
        for action in body.actions() {
            let is_advance = cursors.is_advance(body, action);
            match action {
                Action::Assign { dest, value } => connect(own(dest), value, Edge::Copy),
                Action::Pointer { dest, op, operands } => match op {
                    PointerOp::Offset => connect(own(dest), &operands[0], Edge::Copy),
                    PointerOp::FromInt => put_to(Use::Forge, &operands[0]),
                    PointerOp::ToInt => self.escaped.extend(holder(&operands[0])),
                    _ => {}
                },
                Action::Compute { dest, operands, .. } => {
                    // The user's code may take a pointer's bits apart and put them together again.
                    let keeps_bits = matches!(body.registers[*dest].sort, Sort::Int(8..));
                    let edge = match keeps_bits && !program.functions[id].is_model {
                        true => Edge::Copy,
                        false => Edge::Arithmetic,
                    };
                    for operand in operands {
                        connect(own(dest), operand, edge);
                    }
                }
                // The library never moves a pointer as a float.
                Action::Load { dest, .. }
                    if program.functions[id].is_model
                        && body.registers[*dest].sort.format().is_some() => {}
                Action::Load { dest, from }
                    if !is_number(program, body, body.registers[*dest].sort, from) =>
                {
                    let edge = if is_pointer(*dest) {
                        Edge::Load
                    } else {
                        Edge::Piece
                    };
                    connect(own(dest), &from.address, edge);
                }
                Action::Store { to, value } => {
                    put_to(Use::Write, &to.address);
                    if !is_number(program, body, body.sort(value), to) {
                        put_to(Use::Repoint, &to.address);
                    }
                    match (definitions.root(to.address), holder(value)) {
                        _ if is_advance => {}
                        (Operand::Slot(slot), Some(value)) => {
                            self.contents
                                .entry(Holder::Slot(id, slot))
                                .or_default()
                                .push(value);
                        }
                        (_, value) => self.escaped.extend(value),
                    }
                }
                Action::Copy { to, from, .. } => {
                    put_to(Use::Write, to);
                    put_to(Use::Repoint, to);
                    put_to(Use::Expose, from);
                }
                Action::Fill { to, .. } => {
                    put_to(Use::Write, to);
                    put_to(Use::Repoint, to);
                }
                Action::Call(call) => {
                    let callees = callees(program, id, body, call.callee);
                    for (position, argument) in call.arguments.iter().enumerate() {
                        let parameter = |&callee: &FunctionId| {
                            let parameters = &program.functions[callee].body.as_ref()?.parameters;
                            Some(Holder::Register(callee, *parameters.get(position)?))
                        };
                        let all = callees
                            .as_ref()
                            .and_then(|all| all.iter().map(parameter).collect::<Option<Vec<_>>>());
                        match all {
                            Some(all) => all
                                .into_iter()
                                .for_each(|to| connect(to, argument, Edge::Argument)),
                            None => self.escaped.extend(holder(argument)),
                        }
                    }
                }
                _ => {}
            }
        }
        self.escaped.extend(body.last_operands().filter_map(holder));
        let is_named = |&id: &RegisterId| is_pointer(id) && body.registers[id].variable.is_some();
        self.named
            .extend(body.registers.ids().filter(is_named).map(|id| own(&id)));
    }

    fn sources(&self, holder: Holder) -> impl Iterator<Item = (Holder, Edge)> {
        self.sources.get(&holder).into_iter().flatten().copied()
    }

    /// The globals that the program can change, together with other files if it `is_open`.
    pub fn changeable(&self, program: &Program, is_open: bool) -> Changeable {
        let any_use = |holder| [Use::Write, Use::Repoint, Use::Expose].map(|usage| (holder, usage));
        let mut pending = self.used.clone();
        let external = program
            .globals
            .entries()
            .filter(|(_, global)| is_open && global.is_external);
        let external = external.map(|(id, _)| Holder::Global(id));
        pending.extend(
            self.escaped
                .iter()
                .copied()
                .chain(external)
                .flat_map(any_use),
        );
        let (mut seen, mut globals) = (FxHashSet::default(), Changeable::default());
        while let Some((holder, usage)) = pending.pop() {
            match (holder, usage) {
                _ if !seen.insert((holder, usage)) => {}
                (Holder::Global(global), Use::Write) => globals.written.extend([global]),
                (Holder::Global(global), Use::Repoint) => globals.repointed.extend([global]),
                (Holder::Global(_) | Holder::Slot(..), Use::Expose) => {
                    let content = self.contents.get(&holder).into_iter().flatten();
                    pending.extend(content.copied().flat_map(any_use));
                }
                (Holder::Global(_) | Holder::Slot(..), Use::ExposeBehind(depth)) => {
                    let content = self.contents.get(&holder).into_iter().flatten();
                    pending.extend(content.flat_map(|&pointer| match depth.checked_sub(1) {
                        Some(depth) => vec![(pointer, Use::ExposeBehind(depth))],
                        None => any_use(pointer).into(),
                    }));
                }
                _ => pending.extend(
                    self.sources(holder)
                        .filter_map(|(source, edge)| match edge {
                            Edge::Load => Some(match usage {
                                Use::ExposeBehind(depth @ ..MAX_DEPTH) => {
                                    (source, Use::ExposeBehind(depth + 1))
                                }
                                _ => (source, Use::Expose),
                            }),
                            Edge::Piece => Some((source, Use::ExposeBehind(0))),
                            Edge::Copy | Edge::Argument => Some((source, usage)),
                            Edge::Arithmetic => (usage == Use::Forge).then_some((source, usage)),
                        }),
                ),
            }
        }
        globals
    }

    /// The slots whose address is stored, escapes, or comes into a variable of their own function.
    pub fn remembered(&self) -> FxHashSet<(FunctionId, SlotId)> {
        let mut slots = FxHashSet::default();
        let stored = self.contents.values().flatten();
        let stored: Vec<_> = stored.chain(&self.escaped).copied().collect();
        for (roots, edges) in [
            (&stored, &[Edge::Copy, Edge::Argument][..]),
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
