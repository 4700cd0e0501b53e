//! What the source takes memory for: the types, casts and alignments that optimizers rely on.

use super::builder::Builder;
use crate::tree::{ExprId, ExprKind, Tree};
use crate::types::{Kind, Type, TypeTable};
use fpverify_cfa::{Access, Action, Check, Op, Operand, PointerOp, Sort, Span, View};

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

fn is_byte(types: &TypeTable, ty: Type) -> bool {
    types.is_void(ty) || is_character(types, ty)
}

/// If an expression makes a pointer to a type that may not be there: what it is made from, if that
/// is known, and that type.
fn retyping(tree: &Tree, id: ExprId) -> Option<(Option<Type>, Type)> {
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
struct Path {
    /// Where it starts.
    whole: ExprId,
    /// The innermost structure, and the position of the member.
    member: Option<(Type, u32)>,
    union: Option<Type>,
    may_alias: bool,
    /// The alignment that the object has, if the whole has that of its type.
    align: u64,
}

impl Path {
    fn of(tree: &Tree, object: ExprId) -> Self {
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

impl Builder<'_, '_> {
    /// Whether the program is to be checked for these things. The library's models are trusted.
    pub fn checks_views(&self) -> bool {
        self.folding.is_none() && !self.linker.is_model && !self.linker.tree.real_library
    }

    /// Gives the access of an object its type, and checks its alignment.
    pub fn viewed(&mut self, object: ExprId, mut access: Access, is_bit_field: bool) -> Access {
        let (tree, types, expr) = (self.linker.tree, self.types, self.expr(object));
        let is_private =
            matches!(*tree.whole(object), ExprKind::Local(id) if !tree.addressed.contains(&id));
        if is_private || !self.checks_views() {
            return access;
        }
        let path = Path::of(tree, object);
        let align = path.align.min(types.align(expr.ty));
        let is_indirect = matches!(self.expr(path.whole).kind, ExprKind::Dereference(_));
        if self.linker.puns.casts && is_indirect && align > 1 && !is_bit_field {
            // The member's offset is a multiple of the alignment, and so can be left out.
            self.check_aligned(access.address, align, expr.span);
        }
        if types.is_scalar(expr.ty) && path.union.is_none() && !path.may_alias && !is_bit_field {
            access.view = Some(View {
                ty: self.linker.export(expr.ty),
                member: path
                    .member
                    .map(|(holder, position)| (self.linker.export(holder), position)),
            });
        }
        access
    }

    pub fn check_aligned(&mut self, pointer: Operand, align: u64, span: Span) {
        if self.checks_views() {
            let holds = self.pointer(PointerOp::IsAligned, &[pointer, self.word(align)], span);
            self.check(Check::Misaligned, holds, span);
        }
    }

    /// Checks a `_Bool` that has been read, where another type may have put its bits there.
    pub fn check_bool(&mut self, object: ExprId, value: Operand, span: Span) {
        let tree = self.linker.tree;
        let is_private =
            matches!(*tree.whole(object), ExprKind::Local(id) if !tree.addressed.contains(&id));
        let Puns { casts, reads_bytes } = self.linker.puns;
        let is_exposed =
            !is_private && (casts || reads_bytes || tree.externals.contains_key("memcpy"));
        if self.checks_views() && (is_exposed || Path::of(tree, object).union.is_some()) {
            let two = super::builder::number(Sort::Int(8), 2);
            let holds = self.compute(Op::ULt, &[value, two], span);
            self.check(Check::InvalidBool, holds, span);
        }
    }

    /// The pointer that an expression gives, noted in the body if it has changed its type.
    #[inline(never)]
    pub fn retyped(&mut self, id: ExprId, pointer: Operand) -> Operand {
        match self
            .linker
            .puns
            .casts
            .then(|| retyping(self.linker.tree, id))
            .flatten()
        {
            Some((from, to)) => {
                self.note_cast(pointer, from.into_iter().chain([to]), self.expr(id).span)
            }
            None => pointer,
        }
    }

    /// Notes arithmetic on bytes, after which a pointer can have any alignment.
    pub fn moved_by_bytes(&mut self, element: Type, pointer: Operand, span: Span) -> Operand {
        match self.linker.puns.casts && is_byte(self.types, element) {
            true => self.note_cast(pointer, [element], span),
            false => pointer,
        }
    }

    pub fn note_cast(
        &mut self,
        pointer: Operand,
        types: impl IntoIterator<Item = Type>,
        span: Span,
    ) -> Operand {
        if self.linker.is_model || self.linker.tree.real_library {
            return pointer;
        }
        let types: Vec<_> = types.into_iter().map(|ty| self.linker.export(ty)).collect();
        if self.folding.is_some() {
            if let Some((Operand::Global(global), _)) = self.address_of(pointer) {
                self.linker
                    .program
                    .casts
                    .extend(types.into_iter().map(|ty| (global, ty)));
            }
            return pointer;
        }
        // Unlike a plain copy, a move by nothing stays through the passes.
        let (dest, operands) = (
            self.body.temporary(Sort::Pointer),
            [pointer, self.word(0)].into(),
        );
        self.emit(
            Action::Pointer {
                dest,
                op: PointerOp::Offset,
                operands,
            },
            span,
        );
        self.body
            .casts
            .extend(types.into_iter().map(|ty| (dest, ty)));
        Operand::Register(dest)
    }
}
