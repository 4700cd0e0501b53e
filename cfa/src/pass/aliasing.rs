//! Checks strict aliasing: that memory is accessed only as its effective type (C11 6.5p7).
//!
//! Each type that is in use gets a tag of one byte, and two shadows hold a tag for each byte of an
//! object, as in LLVM's TypeSanitizer. The first has the declared type, which every access must
//! fit. The second serves memory with no one type: allocations, unions and arrays of characters.
//! There a store sets the tag, and a load must fit it. The tag zero fits everything.

use super::emit::{Emitter, constant, rewrite};
use super::points_to::{Class, PointsTo};
use super::type_key::{TypeKey, TypeKeys};
use crate::{
    Access, Action, CType, Check, FunctionId, Op, Operand, PointerOp, Program, Sort, Target,
    TypeId, Types, View,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The shadow with the declared types.
const DECLARED: u128 = 4;
/// The shadow with the types last stored.
const STORED: u128 = 5;
/// An object with more changes of type than this counts as having no declared type.
const MAX_RUNS: usize = 1024;

/// An object with a declared type: the function that can name it, its address, and the type.
type Declared = (Option<FunctionId>, Operand, TypeId);

/// The classes of objects whose address is cast, or whose type changes in another way.
pub(super) struct Casts {
    keys: TypeKeys,
    types: FxHashMap<Class, FxHashSet<TypeKey>>,
    declared: Vec<(Class, Declared)>,
}

impl Casts {
    pub fn new(program: &Program, functions: &[FunctionId], points_to: &PointsTo) -> Self {
        let (mut casts, mut objects) = (Vec::new(), Vec::<Declared>::new());
        let global = |(id, ty)| (None, Operand::Global(id), ty);
        casts.extend(program.casts.iter().copied().map(global));
        let globals = program.globals.entries();
        objects.extend(globals.map(|(id, own)| global((id, own.variable.ty))));
        for (id, body) in program.bodies_of(functions) {
            let cast = |&(register, ty)| (Some(id), Operand::Register(register), ty);
            casts.extend(body.casts.iter().map(cast));
            objects.extend(body.slots.entries().filter_map(|(slot, own)| {
                Some((Some(id), Operand::Slot(slot), own.variable.as_ref()?.ty))
            }));
        }
        let classify =
            |own: Declared| Some((points_to.class(own.0.unwrap_or_default(), own.1)?, own));
        let (mut keys, mut types) = (TypeKeys::default(), FxHashMap::<_, FxHashSet<_>>::default());
        for (class, (.., ty)) in casts.into_iter().filter_map(classify) {
            types
                .entry(class)
                .or_default()
                .insert(keys.of(&program.types, ty));
        }
        let mut declared: Vec<_> = objects.into_iter().filter_map(classify).collect();
        declared.retain(|&(class, (.., ty))| {
            let known = types.get_mut(&class);
            known
                .map(|known| known.insert(keys.of(&program.types, ty)))
                .is_some()
        });
        Self {
            keys,
            types,
            declared,
        }
    }

    /// Whether pointers into a class may have a type that what they point to does not have. A way
    /// through `void *` and back to the same type is harmless.
    pub fn mixes_types(&self, class: Class) -> bool {
        self.types.get(&class).is_some_and(|types| types.len() > 1)
    }
}

/// A scalar type, as a member of a structure or by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Effective {
    scalar: TypeKey,
    structure: Option<TypeKey>,
    /// For a pointer, whether it is `void *`, which compilers let alias any other pointer.
    points_to_void: Option<bool>,
}

impl Effective {
    /// None for a character type, which may alias anything.
    fn new(
        types: &Types,
        keys: &mut TypeKeys,
        ty: TypeId,
        structure: Option<TypeId>,
    ) -> Option<Self> {
        let points_to_void = match types[ty] {
            CType::Int { width: 8, .. } => return None,
            CType::Pointer(target) => Some(types[target] == CType::Void),
            _ => None,
        };
        Some(Self {
            scalar: keys.of(types, ty),
            structure: structure.map(|structure| keys.of(types, structure)),
            points_to_void,
        })
    }

    fn of_view(types: &Types, keys: &mut TypeKeys, view: Option<View>) -> Option<Self> {
        Self::new(
            types,
            keys,
            view?.ty,
            view?.member.map(|(structure, _)| structure),
        )
    }

    fn conflicts(self, other: Self) -> bool {
        let is_generic =
            matches!(self.points_to_void.zip(other.points_to_void), Some((a, b)) if a || b);
        self.scalar != other.scalar && !is_generic
            || self
                .structure
                .zip(other.structure)
                .is_some_and(|(a, b)| a != b)
    }
}

/// The types that are in use in one class of objects. The tag of each is its position plus one.
#[derive(Default)]
struct Tags {
    types: Vec<Effective>,
    has_declared: bool,
    has_untyped: bool,
}

impl Tags {
    /// Types past the last tag get zero, and so are checked only against those before.
    fn tag(&mut self, ty: Option<Effective>) -> u8 {
        let Some(ty) = ty else { return 0 };
        let position = self.types.iter().position(|&known| known == ty);
        let position = position.unwrap_or_else(|| {
            self.types.push(ty);
            self.types.len() - 1
        });
        u8::try_from(position + 1).unwrap_or(0)
    }

    fn conflicting(&self, ty: Effective) -> impl Iterator<Item = u8> {
        let tagged = (1..=u8::MAX).zip(&self.types);
        tagged.filter_map(move |(tag, known)| known.conflicts(ty).then_some(tag))
    }

    fn can_conflict(&self) -> bool {
        self.types
            .iter()
            .any(|&ty| self.conflicting(ty).next().is_some())
    }
}

/// Stretches of an object, in bytes, each with its declared type.
type Runs = Vec<(Range<u64>, Option<Effective>)>;

/// Adds the runs of a part of an object. None if there are too many.
fn add_runs(
    types: &Types,
    keys: &mut TypeKeys,
    (ty, structure): (TypeId, Option<TypeId>),
    bytes: Range<u64>,
    runs: &mut Runs,
) -> Option<()> {
    match &types[ty] {
        _ if bytes.is_empty() => {}
        CType::Array { element, .. } | CType::Complex(element) => {
            add_runs(types, keys, (*element, structure), bytes, runs)?;
        }
        CType::Record { is_union: true, .. } => runs.push((bytes, None)),
        CType::Record { fields, size, .. } => {
            for start in bytes.step_by((*size).max(1) as usize) {
                for field in fields {
                    let from = start + field.bit_offset / 8;
                    match field.bit_width {
                        Some(_) => runs.push((from..from, None)),
                        None => add_runs(
                            types,
                            keys,
                            (field.ty, Some(ty)),
                            from..from + types.size(field.ty),
                            runs,
                        )?,
                    }
                }
                (runs.len() <= MAX_RUNS).then_some(())?;
            }
        }
        _ => runs.push((bytes, Effective::new(types, keys, ty, structure))),
    }
    Some(())
}

pub(super) fn check(
    program: &mut Program,
    entry: FunctionId,
    functions: &[FunctionId],
    points_to: &PointsTo,
    mut casts: Casts,
) {
    let mixed = casts
        .types
        .keys()
        .filter(|&&class| casts.mixes_types(class));
    let mut classes: FxHashMap<Class, Tags> =
        mixed.map(|&class| (class, Tags::default())).collect();
    let (types, keys) = (&program.types, &mut casts.keys);
    for &id in functions {
        for action in program.functions[id].actions() {
            let (pointer, view) = match *action {
                Action::Load { from: access, .. } | Action::Store { to: access, .. } => {
                    (access.address, access.view)
                }
                Action::Allocate { dest, .. } => (Operand::Register(dest), None),
                _ => continue,
            };
            if let Some(tags) = points_to
                .class(id, pointer)
                .and_then(|class| classes.get_mut(&class))
            {
                tags.tag(Effective::of_view(types, keys, view));
                tags.has_untyped |= matches!(action, Action::Allocate { .. });
            }
        }
    }
    let mut declarations = FxHashMap::<_, Vec<_>>::default();
    for &(class, (function, object, ty)) in &casts.declared {
        let Some(tags) = classes.get_mut(&class) else {
            continue;
        };
        let mut runs = Runs::new();
        if add_runs(types, keys, (ty, None), 0..types.size(ty), &mut runs).is_none() {
            runs = vec![(0..0, None)];
        }
        for (bytes, ty) in runs {
            tags.has_declared |= ty.is_some();
            tags.has_untyped |= ty.is_none();
            let declaration = ty.map(|_| (class, object, bytes, tags.tag(ty)));
            declarations
                .entry(function.unwrap_or(entry))
                .or_default()
                .extend(declaration);
        }
    }
    classes.retain(|_, tags| tags.can_conflict());
    if classes.is_empty() {
        return;
    }
    let target = program.target();
    for &id in functions {
        let Some(body) = &mut program.functions[id].body else {
            continue;
        };
        rewrite(body, |out, action| {
            let written = match action {
                Action::Load { from: access, .. } | Action::Store { to: access, .. } => {
                    Some(access.address)
                }
                Action::Copy { to, .. } | Action::Fill { to, .. } => Some(to),
                _ => None,
            };
            let class = written.and_then(|pointer| points_to.class(id, pointer));
            if let Some(tags) = class.and_then(|class| classes.get_mut(&class)) {
                let effective = |access: Access| Effective::of_view(types, keys, access.view);
                Watcher { out, target, tags }.action(&action, effective);
            }
            out.push(action);
        });
        let span = body.blocks[body.entry()].terminator.span;
        let mut out = Emitter::new(&mut body.registers, span);
        for (class, object, bytes, tag) in declarations.remove(&id).unwrap_or_default() {
            if classes.contains_key(&class) {
                let word = |number: u64| constant(Sort::Int(target.pointer_width()), number.into());
                let shadow = out.shadow(object, DECLARED, target);
                let to = out.pointer(PointerOp::Offset, &[shadow, word(bytes.start)], target);
                let (byte, size) = (
                    constant(Sort::Int(8), tag.into()),
                    word(bytes.end - bytes.start),
                );
                out.push(Action::Fill { to, byte, size });
            }
        }
        let (prologue, first) = (out.instructions, body.entry());
        body.blocks[first].instructions.splice(0..0, prologue);
    }
}

/// Writes what comes before an action on a class with these tags.
struct Watcher<'a, 'e> {
    out: &'a mut Emitter<'e>,
    target: Target,
    tags: &'a mut Tags,
}

impl Watcher<'_, '_> {
    fn action(&mut self, action: &Action, effective: impl FnOnce(Access) -> Option<Effective>) {
        let (access, sort, is_store) = match *action {
            Action::Load { dest, from } => (from, self.out.registers[dest].sort, false),
            Action::Store { to, value } => (to, self.out.sort(value), true),
            Action::Copy { to, size, .. } | Action::Fill { to, size, .. }
                if self.tags.has_untyped =>
            {
                let (to, byte) = (
                    self.out.shadow(to, STORED, self.target),
                    constant(Sort::Int(8), 0),
                );
                return self.out.push(Action::Fill { to, byte, size });
            }
            _ => return,
        };
        let first = access.bit_offset / 8;
        let end = (access.bit_offset + u64::from(self.target.width(sort))).div_ceil(8);
        let ty = effective(access);
        if let Some(ty) = ty.filter(|_| self.tags.has_declared) {
            self.require_fit(access.address, DECLARED, [first, end - 1], ty);
        }
        match ty {
            _ if !self.tags.has_untyped => {}
            _ if is_store => {
                let to = Access::at(
                    self.out.shadow(access.address, STORED, self.target),
                    8 * first,
                );
                let sort = Sort::Int(8 * (end - first).min(16) as u8);
                let value = constant(sort, u128::from_le_bytes([self.tags.tag(ty); 16]));
                self.out.store(to, value);
            }
            Some(ty) => self.require_fit(access.address, STORED, [first, end - 1], ty),
            None => {}
        }
    }

    /// Checks the tags of the first and the last byte of an access.
    fn require_fit(&mut self, address: Operand, shadow: u128, bytes: [u64; 2], ty: Effective) {
        let wrong = self
            .tags
            .conflicting(ty)
            .map(|tag| constant(Sort::Int(8), tag.into()));
        let wrong: Vec<_> = wrong.collect();
        if wrong.is_empty() {
            return;
        }
        let shadow = self.out.shadow(address, shadow, self.target);
        for byte in bytes {
            let tag = self.out.load(Sort::Int(8), Access::at(shadow, 8 * byte));
            let conflicts = self
                .out
                .any(&wrong, |out, own| out.compute(Op::Eq, &[tag, own]));
            let holds = self.out.not(conflicts);
            self.out.check(Check::Aliasing, holds);
        }
    }
}
