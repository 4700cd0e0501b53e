//! The operators that lead to an object or to a part of one.

use super::{Parsed, Parser, fail};
use crate::text::Token;
use crate::tree::{ExprId, ExprKind, Operator};
use crate::types::{Kind, Record, Type};
use fpverify_cfa::Span;

impl Parser<'_> {
    pub(super) fn address(&mut self, operand: ExprId, span: Span) -> Parsed<ExprId> {
        if !self.is_lvalue(operand) || self.is_bit_field(operand) {
            return fail(span, "this has no address");
        }
        let pointer = self.tree.types.pointer_to(self.ty(operand));
        Ok(self.take_address(operand, pointer, span))
    }

    pub(super) fn dereference(&mut self, operand: ExprId, span: Span) -> Parsed<ExprId> {
        let pointer = self.value(operand)?;
        match self.types().pointee(self.ty(pointer)) {
            Some(target) => {
                let kind = self.member_element(pointer, target);
                Ok(self.make(kind.unwrap_or(ExprKind::Dereference(pointer)), target, span))
            }
            None => self.unfit_operand(pointer, span),
        }
    }

    /// An operand that its operator cannot take is an error, unless its type has no meaning here.
    fn unfit_operand(&mut self, operand: ExprId, span: Span) -> Parsed<ExprId> {
        let refusal = self.opaque(&[operand], span);
        refusal.map_or_else(|| self.invalid_operands(&[operand], span), Ok)
    }

    /// `*(s.a + i)` as `s.a[i]`, whose subscript is checked against the member.
    fn member_element(&self, pointer: ExprId, target: Type) -> Option<ExprKind> {
        if let ExprKind::Advance {
            pointer,
            count: index,
            backwards: false,
        } = self.expr(pointer).kind
            && let ExprKind::Address(array) = self.expr(pointer).kind
            && let ExprKind::Member { .. } = self.expr(array).kind
            && self.types().array(self.ty(array))?.0.is(target)
        {
            return Some(ExprKind::Element { array, index });
        }
        None
    }

    pub(super) fn subscript(&mut self, base: ExprId, index: ExprId, span: Span) -> Parsed<ExprId> {
        let (array, index) = if self.types().is_integer(self.ty(base)) {
            (index, base)
        } else {
            (base, index)
        };
        let index = self.value(index)?;
        if let Some(refusal) = self.opaque(&[array, index], span) {
            return Ok(refusal);
        }
        let ty = self.ty(array);
        match self.types().array(ty) {
            _ if !self.types().is_integer(self.ty(index)) => {
                fail(span, "a subscript must be an integer")
            }
            Some((element, _)) => {
                let index = self.convert(index, self.types().ptrdiff_t);
                Ok(self.make(ExprKind::Element { array, index }, element, span))
            }
            None if self.types().pointee(ty).is_some() => {
                let pointer = self.binary(Operator::Add, array, index, span)?;
                self.dereference(pointer, span)
            }
            None => fail(span, "only an array or a pointer can have a subscript"),
        }
    }

    /// `base.name`, through any anonymous members.
    pub(super) fn select(&mut self, mut base: ExprId, name: &Token, span: Span) -> Parsed<ExprId> {
        if let Some(refusal) = self.opaque(&[base], span) {
            return Ok(refusal);
        }
        loop {
            let ty = self.ty(base);
            let (record, position) = self.find_member(ty, name)?;
            let member = &record.members[position];
            let is_found = !member.name.is_empty();
            let kind = ExprKind::Member {
                base,
                bit_offset: member.bit_offset,
                bit_width: member.bit_width,
                position: position as u32,
            };
            base = self.make(kind, member.ty.qualified_as(ty), span);
            if is_found {
                return Ok(base);
            }
        }
    }

    /// The record of a type, and the position in it of the member that has or contains a name.
    pub(super) fn find_member(&self, ty: Type, name: &Token) -> Parsed<(&Record, usize)> {
        let spelling = String::from_utf8_lossy(name.text);
        if let Some(record) = self.types().record(ty)
            && let Some(&position) = record.positions.get(&*spelling)
        {
            return Ok((record, position));
        }
        let owner = self.types().describe(ty);
        fail(name.span(), format!("`{owner}` has no member `{spelling}`"))
    }

    /// The real or imaginary part.
    pub(super) fn part(&mut self, base: ExprId, is_imaginary: bool, span: Span) -> Parsed<ExprId> {
        let ty = self.ty(base);
        if let Kind::Complex(part) = self.types()[ty] {
            let bit_offset = if is_imaginary {
                8 * part.size(self.types().target)
            } else {
                0
            };
            let kind = ExprKind::Member {
                base,
                bit_offset,
                bit_width: None,
                position: is_imaginary.into(),
            };
            let part = self.intern(Kind::Float(part));
            return Ok(self.make(kind, part.qualified_as(ty), span));
        }
        if !self.types().is_arithmetic(ty) {
            return self.unfit_operand(base, span);
        }
        if !is_imaginary {
            return Ok(base);
        }
        let (base, zero) = (self.value(base)?, self.integer(0, ty.unqualified(), span));
        Ok(self.make(ExprKind::Sequence(base, zero), ty.unqualified(), span))
    }
}
