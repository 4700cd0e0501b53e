//! Reading objects, and converting values.

use super::{Parsed, Parser, fail};
use crate::tree::{Expr, ExprId, ExprKind, Item};
use crate::types::{Floating, Integer, Kind, Type};
use fpverify_cfa::Span;

impl Parser<'_> {
    pub(super) fn is_lvalue(&self, mut id: ExprId) -> bool {
        while let ExprKind::Member { base, .. } = self.expr(id).kind {
            id = base;
        }
        self.expr(id).kind.designates() || matches!(self.expr(id).kind, ExprKind::Unsupported(_))
    }

    pub(super) fn is_bit_field(&self, id: ExprId) -> bool {
        matches!(
            self.expr(id).kind,
            ExprKind::Member {
                bit_width: Some(_),
                ..
            }
        )
    }

    /// Reads an object, or takes the address of an array or function.
    pub(super) fn value(&mut self, id: ExprId) -> Parsed<ExprId> {
        if !self.expr(id).kind.designates() {
            return Ok(id);
        }
        let Expr { ty, span, .. } = *self.expr(id);
        if matches!(self.types()[ty], Kind::Array(..) | Kind::Function(_)) {
            let pointer = self.adjusted(ty);
            return Ok(self.take_address(id, pointer, span));
        }
        self.require_complete_or_void(ty, span)?;
        let ty = self.value_type(id);
        Ok(self.make(ExprKind::Read(id), ty, span))
    }

    /// The type of what an object holds. A bit-field's is promoted by its width, as in gcc.
    pub(super) fn value_type(&mut self, id: ExprId) -> Type {
        let Expr { ty, ref kind, .. } = *self.expr(id);
        match (kind, &self.types()[ty]) {
            (
                &ExprKind::Member {
                    bit_width: Some(width),
                    ..
                },
                &Kind::Int(declared),
            ) if width < declared.width => {
                let Integer { signed, .. } = declared;
                if width < 32 {
                    self.types().int
                } else {
                    self.tree.types.integer(width, signed)
                }
            }
            _ => ty.unqualified(),
        }
    }

    /// What any operation on these operands gives, if one of them has a type with no meaning.
    pub(super) fn opaque(&mut self, operands: &[ExprId], span: Span) -> Option<ExprId> {
        let (id, name) = operands
            .iter()
            .find_map(|&id| match self.types()[self.ty(id)] {
                Kind::Opaque { name, .. } => Some((id, name)),
                _ => None,
            })?;
        let name = match &self.expr(id).kind {
            ExprKind::Unsupported(own) => own.clone(),
            _ => name.into(),
        };
        let refusal = self.unsupported(name, self.ty(id).unqualified(), span);
        Some(self.leave_out(refusal, operands))
    }

    /// The value with all the precision that it was computed in.
    pub(super) fn unrounded(&mut self, id: ExprId) -> ExprId {
        match self.expr(id).kind {
            ExprKind::Excess(wide) => wide,
            _ => id,
        }
    }

    /// The type in which arithmetic on this one is done.
    pub(super) fn evaluation_type(&mut self, ty: Type) -> Type {
        match self.types().floating(ty) {
            Some(part) if part.has_excess_precision() => self
                .tree
                .types
                .floating_type(Floating::Float, self.tree.types.is_complex(ty)),
            _ => ty,
        }
    }

    /// Gives a result computed in the evaluation type its own type.
    pub(super) fn with_excess(&mut self, id: ExprId, ty: Type) -> ExprId {
        if self.ty(id).is(ty) {
            id
        } else {
            self.make(ExprKind::Excess(id), ty, self.expr(id).span)
        }
    }

    /// Converts a value that is known to be convertible.
    pub(super) fn convert(&mut self, id: ExprId, ty: Type) -> ExprId {
        let id = self.unrounded(id);
        if self.ty(id).is(ty) {
            id
        } else {
            self.convert_at(id, ty, self.expr(id).span)
        }
    }

    fn convert_at(&mut self, id: ExprId, ty: Type, span: Span) -> ExprId {
        let ty = ty.unqualified();
        match (self.opaque(&[id], span), &self.types()[ty]) {
            (Some(refusal), _) => {
                self.tree.exprs[refusal].ty = ty;
                refusal
            }
            (None, &Kind::Opaque { name, .. }) => {
                let refusal = self.unsupported(name, ty, span);
                self.leave_out(refusal, &[id])
            }
            _ => self.make(ExprKind::Convert(id), ty, span),
        }
    }

    pub(super) fn promote(&mut self, id: ExprId) -> ExprId {
        let promoted = self.types().promoted(self.ty(id));
        if promoted.is(self.ty(id)) {
            id
        } else {
            self.convert(id, promoted)
        }
    }

    fn is_convertible(&self, from: Type, to: Type) -> bool {
        let types = self.types();
        let is_address = |ty| types.is_integer(ty) || types.pointee(ty).is_some();
        let is_opaque = |ty| matches!(types[ty], Kind::Opaque { .. });
        types.is_arithmetic(from) && types.is_arithmetic(to)
            || is_address(from) && is_address(to)
            || from.is(to) && types.record(to).is_some()
            || is_opaque(from)
            || is_opaque(to)
    }

    fn inconvertible<T>(&self, id: ExprId, ty: Type, span: Span) -> Parsed<T> {
        let [from, to] = [self.ty(id), ty].map(|ty| self.types().describe(ty));
        fail(span, format!("cannot convert `{from}` to `{to}`"))
    }

    /// Converts as an assignment does.
    pub(super) fn assigned(&mut self, id: ExprId, ty: Type) -> Parsed<ExprId> {
        let id = self.value(id)?;
        if !self.is_convertible(self.ty(id), ty) {
            return self.inconvertible(id, ty, self.expr(id).span);
        }
        self.note_conversion(id, ty);
        Ok(self.convert(id, ty))
    }

    pub(super) fn cast(&mut self, id: ExprId, ty: Type, span: Span) -> Parsed<ExprId> {
        let id = self.value(id)?;
        let id = self.unrounded(id);
        if self.types().is_void(ty) || self.is_convertible(self.ty(id), ty) {
            return Ok(self.convert_at(id, ty, span));
        }
        self.union_of(id, ty, span)
            .map_or_else(|| self.inconvertible(id, ty, span), Ok)
    }

    /// The union that holds this value in a member of its type.
    pub(super) fn union_of(&mut self, value: ExprId, ty: Type, span: Span) -> Option<ExprId> {
        let types = self.types();
        let union = types.record(ty).filter(|record| record.is_union)?;
        let fits = |member: Type| {
            types.compatible(member.unqualified(), self.ty(value))
                || union.is_transparent && self.is_convertible(self.ty(value), member)
        };
        let member = union
            .members
            .iter()
            .find(|member| member.bit_width.is_none() && fits(member.ty))?
            .ty;
        let item = Item {
            bit_offset: 0,
            bit_width: None,
            value: self.convert(value, member),
        };
        let literal = ExprKind::CompoundLiteral(self.hidden_local(ty, span), [item].into());
        let literal = self.make(literal, ty, span);
        Some(self.make(ExprKind::Read(literal), ty.unqualified(), span))
    }

    /// A scalar that is to be compared with zero.
    pub(super) fn condition(&mut self, id: ExprId) -> Parsed<ExprId> {
        let id = self.value(id)?;
        let Expr { ty, span, .. } = *self.expr(id);
        match self.types()[ty] {
            Kind::Opaque { .. } => Ok(self.convert(id, self.types().int)),
            _ if self.types().is_scalar(ty) => Ok(self.unrounded(id)),
            _ => fail(
                span,
                format!("`{}` cannot be a condition", self.types().describe(ty)),
            ),
        }
    }

    pub(super) fn is_null_constant(&self, id: ExprId) -> bool {
        let Expr {
            ty,
            ref kind,
            has_effects,
            ..
        } = *self.expr(id);
        match *kind {
            ExprKind::Convert(inner) if self.types().pointee(ty) == Some(self.types().void) => {
                !has_effects && self.integer_value(inner) == Some(0)
            }
            _ => false,
        }
    }
}
