//! What memory an access or a call may read and write.
//!
//! This is a mod/ref analysis (Banning, "An efficient way to find the side effects of procedure
//! calls and the aliases of variables", POPL 1979) over the classes of [`PointsTo`], which it
//! refines by the members of structures.

use super::points_to::{Class, PointsTo};
use super::type_key::{TypeKey, TypeKeys};
use crate::{Access, Action, CType, Call, FunctionId, Operand, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A member of a structure, or with none, any part of an object.
type Part = Option<(TypeKey, u32)>;

/// Parts of classes of objects, each with whether it may be written.
#[derive(Clone, Debug, Default)]
pub struct Footprint(FxHashMap<Class, FxHashMap<Part, bool>>);

impl Footprint {
    /// Whether it has no memory at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether anything may be written.
    pub fn writes(&self) -> bool {
        self.0
            .values()
            .flat_map(FxHashMap::values)
            .any(|&writes| writes)
    }

    /// Whether one of the two may write what the other uses.
    pub fn conflicts(&self, other: &Self) -> bool {
        if self.0.len() > other.0.len() {
            return other.conflicts(self);
        }
        let shared = self
            .0
            .iter()
            .filter_map(|(class, parts)| Some((parts, other.0.get(class)?)));
        shared.into_iter().any(|(own, theirs)| {
            own.iter().any(|(part, &writes)| {
                let clashes = |also_writes: &bool| writes || *also_writes;
                match part {
                    None => theirs.values().any(clashes),
                    _ => [part, &None]
                        .into_iter()
                        .filter_map(|it| theirs.get(it))
                        .any(clashes),
                }
            })
        })
    }

    fn add(&mut self, class: Option<Class>, part: Part, writes: bool) {
        if let Some(class) = class {
            *self.0.entry(class).or_default().entry(part).or_default() |= writes;
        }
    }
}

/// Finds the footprints in one program.
pub struct Footprints<'p> {
    program: &'p Program,
    points_to: PointsTo,
    keys: TypeKeys,
    /// Whether different members cannot overlap: by strict aliasing, or since no pointer is cast.
    trusts_members: bool,
    /// The classes that can be reached from a global.
    global: FxHashSet<Class>,
    /// What each function does, with all that it calls.
    summaries: FxHashMap<FunctionId, Rc<Footprint>>,
}

impl<'p> Footprints<'p> {
    /// Analyses a program.
    pub fn new(program: &'p Program) -> Self {
        let points_to = PointsTo::new(program, &program.functions.ids().collect::<Vec<_>>());
        let globals = program.globals.ids().map(Operand::Global);
        let roots = globals.filter_map(|global| points_to.class(FunctionId::default(), global));
        Self {
            program,
            global: reached_from(&points_to, roots),
            points_to,
            keys: TypeKeys::default(),
            trusts_members: program.target().build.strict_aliasing || !program.has_casts(),
            summaries: FxHashMap::default(),
        }
    }

    /// The footprint of a load or a store in a function.
    pub fn of_access(&mut self, function: FunctionId, access: Access, writes: bool) -> Footprint {
        let mut footprint = Footprint::default();
        self.add_access(function, access, writes, &mut footprint);
        footprint
    }

    /// The footprint of an action in a function. That of a call has only what was there before it.
    pub fn of_action(&mut self, function: FunctionId, action: &Action) -> Footprint {
        let mut footprint = Footprint::default();
        self.add_action(function, action, &mut footprint);
        let Action::Call(call) = action else {
            return footprint;
        };
        let slots = &self.program.functions[function]
            .body
            .as_ref()
            .expect("it calls")
            .slots;
        // The copy of an argument, or the room for a result, belongs to this call alone.
        let root = |&argument: &Operand| match (argument, self.points_to.class(function, argument)?)
        {
            (Operand::Slot(slot), class) if slots[slot].variable.is_none() => {
                self.points_to.behind(class)
            }
            (_, class) => Some(class),
        };
        let passed = reached_from(&self.points_to, call.arguments.iter().filter_map(root));
        for (callee, _) in self.points_to.callees(self.program, call) {
            for (&class, parts) in &self.summary(callee).0 {
                for (&part, &writes) in parts {
                    footprint.add(Some(class), part, writes);
                }
            }
        }
        footprint
            .0
            .retain(|class, _| passed.contains(class) || self.global.contains(class));
        footprint
    }

    fn summary(&mut self, start: FunctionId) -> Rc<Footprint> {
        if let Some(known) = self.summaries.get(&start) {
            return known.clone();
        }
        let (program, mut footprint) = (self.program, Footprint::default());
        let (mut seen, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
        while let Some(id) = pending.pop() {
            for action in program.functions[id].actions() {
                self.add_action(id, action, &mut footprint);
                if let Action::Call(call) = action {
                    let callees = self.points_to.callees(program, call).into_iter();
                    pending.extend(
                        callees
                            .map(|(callee, _)| callee)
                            .filter(|&it| seen.insert(it)),
                    );
                }
            }
        }
        self.summaries
            .entry(start)
            .or_insert(Rc::new(footprint))
            .clone()
    }

    fn add_access(
        &mut self,
        function: FunctionId,
        access: Access,
        writes: bool,
        to: &mut Footprint,
    ) {
        let member = access
            .view
            .and_then(|view| view.member)
            .filter(|_| self.trusts_members);
        let part = member
            .map(|(structure, position)| (self.keys.of(&self.program.types, structure), position));
        to.add(self.points_to.class(function, access.address), part, writes);
    }

    /// Adds what an action does itself, without the functions that it enters.
    fn add_action(&mut self, function: FunctionId, action: &Action, to: &mut Footprint) {
        let mut whole =
            |pointer, writes| to.add(self.points_to.class(function, pointer), None, writes);
        match *action {
            Action::Load { from, .. } => self.add_access(function, from, false, to),
            Action::Store { to: place, .. } => self.add_access(function, place, true, to),
            Action::Copy {
                to: target, from, ..
            } => {
                whole(target, true);
                whole(from, false);
            }
            Action::Fill { to: pointer, .. } | Action::Free { pointer, .. } => whole(pointer, true),
            Action::Call(ref call) if self.points_to.callees(self.program, call).is_empty() => {
                for (position, &argument) in call.arguments.iter().enumerate() {
                    let writes = !self.only_reads(call, position);
                    whole(argument, writes);
                }
            }
            _ => {}
        }
    }

    /// Whether a function with no body takes a pointer to something `const`.
    fn only_reads(&self, call: &Call, position: usize) -> bool {
        matches!(&self.program.types[call.signature], CType::Function(own) if own.reads_only.contains(&position))
    }
}

/// These classes, and those that pointers in them lead to.
fn reached_from(points_to: &PointsTo, roots: impl Iterator<Item = Class>) -> FxHashSet<Class> {
    let mut reached = FxHashSet::default();
    for root in roots {
        let mut next = Some(root);
        while let Some(class) = next.filter(|&class| reached.insert(class)) {
            next = points_to.behind(class);
        }
    }
    reached
}
