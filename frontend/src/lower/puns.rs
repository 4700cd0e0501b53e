//! Finds the expressions that can make a pointer to a type that is not there.

use crate::tree::{ExprId, ExprKind, Tree};
use crate::types::{Kind, Type, TypeTable};

/// The greatest alignment that an access relies on. More is only asked for to be fast.
const MAX_ALIGN: u64 = 16;

/// What a whole program does with the types of its pointers.
#[derive(Clone, Copy, Default)]
pub(super) struct Puns {
    /// It may make a pointer to a type that is not there.
    pub casts: bool,
    /// It may look at the bytes of a structure.
    pub reads_bytes: bool,
}

impl Puns {
    pub fn new(tree: &Tree) -> Self {
        let types = &tree.types;
        let is_used = |name| {
            tree.externals
                .get(name)
                .is_some_and(|&id| tree.symbols[id].library_type.is_some())
        };
        let mut puns = Self {
            casts: false,
            reads_bytes: is_used("memcmp"),
        };
        for (id, expr) in tree.exprs.entries() {
            puns.casts |= retyping(tree, id).is_some();
            if let ExprKind::Convert(operand) = expr.kind
                && let Some((to, from)) = types
                    .pointee(expr.ty)
                    .zip(types.pointee(tree.exprs[operand].ty))
            {
                puns.reads_bytes |=
                    is_byte(types, to) && !types.is_void(to) && !is_character(types, from);
            }
        }
        puns
    }
}

fn is_character(types: &TypeTable, ty: Type) -> bool {
    matches!(types[ty], Kind::Int(integer) if integer.width == 8)
}

pub(super) fn is_byte(types: &TypeTable, ty: Type) -> bool {
    types.is_void(ty) || is_character(types, ty)
}

/// If an expression makes a pointer to a type that may not be there: what it is made from, if that
/// is known, and that type.
pub(super) fn retyping(tree: &Tree, id: ExprId) -> Option<(Option<Type>, Type)> {
    let (types, expr) = (&tree.types, &tree.exprs[id]);
    let to = types
        .pointee(expr.ty)
        .filter(|&to| !is_byte(types, to) && !types.is_function(to))?;
    match expr.kind {
        ExprKind::Convert(operand) => {
            let source = &tree.exprs[operand];
            let is_constant = |id| matches!(tree.exprs[id].kind, ExprKind::Constant(_));
            match (types.pointee(source.ty), &source.kind) {
                (_, ExprKind::Constant(_)) => None,
                (_, &ExprKind::Convert(inner)) if is_constant(inner) => None,
                (Some(from), _) if from.is(to) && types.align(from) >= types.align(to) => None,
                (Some(from), _) if types.is_void(from) => Some((None, to)),
                (from, _) => Some((Some(from.unwrap_or(types.void)), to)),
            }
        }
        // A member of a union or of a packed structure.
        ExprKind::Address(object) => {
            let path = Path::of(tree, object);
            let holder = path
                .union
                .or((path.align < types.align(to).min(MAX_ALIGN)).then_some(types.void));
            holder.map(|holder| (Some(holder), to))
        }
        _ => None,
    }
}

/// The way to an object through members and elements.
pub(super) struct Path {
    /// Where it starts.
    pub whole: ExprId,
    /// The innermost structure, and the position of the member.
    pub member: Option<(Type, u32)>,
    pub union: Option<Type>,
    pub may_alias: bool,
    /// The alignment that the object has, if the whole has that of its type.
    pub align: u64,
}

impl Path {
    pub fn of(tree: &Tree, object: ExprId) -> Self {
        let types = &tree.types;
        let mut path = Self {
            whole: object,
            member: None,
            union: None,
            may_alias: false,
            align: MAX_ALIGN,
        };
        loop {
            let expr = &tree.exprs[path.whole];
            path.may_alias |=
                expr.ty.may_alias || types.record(expr.ty).is_some_and(|own| own.may_alias);
            let (base, step) = match expr.kind {
                ExprKind::Element { array, .. } => (array, types.size(expr.ty).unwrap_or(0)),
                ExprKind::Member {
                    base,
                    bit_offset,
                    position,
                    ..
                } => {
                    let holder = tree.exprs[base].ty;
                    match types.record(holder) {
                        Some(record) if record.is_union => path.union = Some(holder),
                        Some(_) => _ = path.member.get_or_insert((holder, position)),
                        None => {}
                    }
                    (base, bit_offset / 8)
                }
                _ => {
                    path.align = path.align.min(types.align(expr.ty));
                    return path;
                }
            };
            path.align = 1 << (path.align | step).trailing_zeros();
            path.whole = base;
        }
    }
}
