//! What the source takes memory for: the types, casts and alignments that optimizers rely on.

use super::builder::Builder;
use super::puns::{Path, Puns, is_byte, retyping};
use crate::tree::{ExprId, ExprKind};
use crate::types::Type;
use fpverify_cfa::{Access, Check, Op, Operand, PointerOp, Sort, Span, View};

impl Builder<'_, '_> {
    /// Whether the program is to be checked for these things. The library's models are trusted.
    pub fn checks_views(&self) -> bool {
        self.folding.is_none() && !self.linker.is_model && !self.linker.tree.real_library
    }

    /// Gives the access of an object its type, and checks its alignment.
    pub fn viewed(&mut self, object: ExprId, mut access: Access, is_bit_field: bool) -> Access {
        let (tree, types, expr) = (self.linker.tree, self.types, self.expr(object));
        if tree.is_private(object) || !self.checks_views() {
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
        let Puns { casts, reads_bytes } = self.linker.puns;
        let is_exposed = !tree.is_private(object)
            && (casts || reads_bytes || tree.externals.contains_key("memcpy"));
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
        let dest = self.offset_apart(pointer, 0, span);
        self.body
            .casts
            .extend(types.into_iter().map(|ty| (dest, ty)));
        Operand::Register(dest)
    }
}
