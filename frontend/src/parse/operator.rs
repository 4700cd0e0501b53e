//! The typing rules of the operators.

use super::{Parsed, Parser, fail};
use crate::tree::{ExprId, ExprKind, Operator};
use crate::types::{Floating, Kind, Type};
use fpverify_cfa::{Architecture, Span};

impl Parser<'_> {
    #[cold]
    pub(super) fn invalid_operands<T>(&self, operands: &[ExprId], span: Span) -> Parsed<T> {
        let types = operands
            .iter()
            .map(|&id| format!("`{}`", self.types().describe(self.ty(id))));
        fail(
            span,
            format!(
                "this operator cannot take {}",
                types.collect::<Vec<_>>().join(" and ")
            ),
        )
    }

    #[inline(never)]
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Parsed<ExprId> {
        use Operator::{Add, Div, Mul, Shl, Shr, Sub};
        let (left, right) = (self.value(left)?, self.value(right)?);
        if let Some(refusal) = self.opaque(&[left, right], span) {
            return Ok(refusal);
        }
        let (a, b, types) = (self.ty(left), self.ty(right), self.types());
        let integers = (types.is_integer(a), types.is_integer(b));
        let pointers = (types.pointee(a).is_some(), types.pointee(b).is_some());
        let are_numbers = types.is_arithmetic(a) && types.is_arithmetic(b);
        let is_complex = types.is_complex(a) || types.is_complex(b);
        let is_arithmetic = match operator {
            Add | Sub | Mul | Div | Operator::Eq | Operator::Ne => are_numbers,
            _ if operator.compares() => are_numbers && !is_complex,
            _ => integers == (true, true),
        };
        match operator {
            Shl | Shr if integers == (true, true) => {
                let (left, right) = (self.promote(left), self.promote(right));
                Ok(self.make(ExprKind::Binary(operator, left, right), self.ty(left), span))
            }
            _ if is_arithmetic => self.arithmetic(operator, left, right, span),
            Add | Sub if pointers.0 && integers.1 => {
                self.offset(left, right, operator == Sub, span)
            }
            Add if integers.0 && pointers.1 => self.offset(right, left, false, span),
            Sub if pointers == (true, true) => {
                self.require_stride(left, span)?;
                Ok(self.make(
                    ExprKind::Distance(left, right),
                    self.types().ptrdiff_t,
                    span,
                ))
            }
            _ if operator.compares()
                && (pointers.0 || integers.0)
                && (pointers.1 || integers.1) =>
            {
                let pointer = if pointers.0 { a } else { b };
                let (left, right) = (self.convert(left, pointer), self.convert(right, pointer));
                Ok(self.make(
                    ExprKind::Binary(operator, left, right),
                    self.types().int,
                    span,
                ))
            }
            _ => self.invalid_operands(&[left, right], span),
        }
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Parsed<ExprId> {
        let common = self.tree.types.common(self.ty(left), self.ty(right));
        let wide = self.evaluation_type(common);
        let (mut left_type, mut right_type) = (wide, wide);
        if let Kind::Complex(part) = self.types()[wide]
            && !operator.compares()
        {
            // A real operand stays real, which matters to infinities and signed zeros.
            let is_complex = [left, right].map(|id| self.types().is_complex(self.ty(id)));
            if operator == Operator::Div && is_complex[1]
                || operator == Operator::Mul && is_complex == [true; 2]
            {
                let result = self.complex_call(operator, left, right, part, span)?;
                return Ok(self.with_excess(result, common));
            }
            [left_type, right_type] =
                is_complex.map(|own| self.tree.types.floating_type(part, own));
        }
        let (left, right) = (
            self.convert(left, left_type),
            self.convert(right, right_type),
        );
        let kind = ExprKind::Binary(operator, left, right);
        if operator.compares() {
            return Ok(self.make(kind, self.types().int, span));
        }
        let result = self.make(kind, wide, span);
        Ok(self.with_excess(result, common))
    }

    /// gcc multiplies and divides complex numbers by calling its own library.
    fn complex_call(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        part: Floating,
        span: Span,
    ) -> Parsed<ExprId> {
        let ty = self.intern(Kind::Complex(part));
        // On i386 that library keeps excess precision, which only a product of floats hides.
        let format = part.format(self.types().target);
        let width = format.width();
        if self.types().target.architecture == Architecture::I386
            && (width == 64 || width == 32 && operator == Operator::Div)
        {
            let refusal = self.unsupported("this complex operation in ILP32", ty, span);
            return Ok(self.leave_out(refusal, &[left, right]));
        }
        let operands = [left, right].map(|operand| self.convert(operand, ty));
        let mut parts = Vec::new();
        for operand in operands {
            let bound = self.make(ExprKind::Bound(operand), ty, span);
            parts.extend([
                self.part(bound, false, span)?,
                self.part(bound, true, span)?,
            ]);
        }
        let verb = if operator == Operator::Mul {
            "mul"
        } else {
            "div"
        };
        let name = format!("__{verb}{}c3", crate::library::mode_letter(format));
        let call = self.call_library(name, parts, span)?;
        let call = self.convert(call, ty);
        let rest = self.make(ExprKind::Let(operands[1], call), ty, span);
        Ok(self.make(ExprKind::Let(operands[0], rest), ty, span))
    }

    fn require_stride(&self, pointer: ExprId, span: Span) -> Parsed<()> {
        match self.types().pointee(self.ty(pointer)) {
            Some(target) if self.types().size(target).is_none() => {
                self.require_complete(target, span)
            }
            _ => Ok(()),
        }
    }

    fn offset(
        &mut self,
        pointer: ExprId,
        count: ExprId,
        backwards: bool,
        span: Span,
    ) -> Parsed<ExprId> {
        self.require_stride(pointer, span)?;
        let count = self.convert(count, self.types().ptrdiff_t);
        Ok(self.make(
            ExprKind::Advance {
                pointer,
                count,
                backwards,
            },
            self.ty(pointer),
            span,
        ))
    }

    #[inline(never)]
    pub(super) fn logical(
        &mut self,
        is_and: bool,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Parsed<ExprId> {
        let (left, right) = (self.condition(left)?, self.condition(right)?);
        Ok(self.make(
            ExprKind::Logical {
                is_and,
                left,
                right,
            },
            self.types().int,
            span,
        ))
    }

    /// `?:`, whose second operand GNU C can leave out.
    #[inline(never)]
    pub(super) fn choice(
        &mut self,
        first: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
        span: Span,
    ) -> Parsed<ExprId> {
        let first = self.value(first)?;
        let Some(then) = then else {
            let bound = self.make(ExprKind::Bound(first), self.ty(first), span);
            let choice = self.choice(bound, Some(bound), otherwise, span)?;
            return Ok(self.make(ExprKind::Sequence(first, choice), self.ty(choice), span));
        };
        let condition = self.condition(first)?;
        let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
        if let Some(refusal) = self.opaque(&[then, otherwise], span) {
            return Ok(self.leave_out(refusal, &[condition]));
        }
        let Some(ty) = self.choice_type(then, otherwise) else {
            return self.invalid_operands(&[then, otherwise], span);
        };
        let wide = self.evaluation_type(ty);
        let (then, otherwise) = (self.convert(then, wide), self.convert(otherwise, wide));
        let choice = self.make(
            ExprKind::Conditional(condition, then, otherwise),
            wide,
            span,
        );
        Ok(self.with_excess(choice, ty))
    }

    fn choice_type(&mut self, then: ExprId, otherwise: ExprId) -> Option<Type> {
        let (a, b, types) = (self.ty(then), self.ty(otherwise), self.types());
        Some(match (types.pointee(a), types.pointee(b)) {
            _ if types.is_arithmetic(a) && types.is_arithmetic(b) => self.tree.types.common(a, b),
            _ if types.is_void(a) || types.is_void(b) => types.void,
            (Some(_), _) if types.is_integer(b) || self.is_null_constant(otherwise) => a,
            (_, Some(_)) if types.is_integer(a) || self.is_null_constant(then) => b,
            (Some(x), Some(y)) => {
                let alike = types.compatible(x.unqualified(), y.unqualified());
                let target = if alike {
                    types.composite(x, y)
                } else {
                    types.void
                };
                self.tree
                    .types
                    .pointer_to(target.qualified_as(x).qualified_as(y))
            }
            _ => return a.is(b).then_some(a),
        })
    }

    fn require_modifiable(&self, target: ExprId, span: Span) -> Parsed<()> {
        let ty = self.ty(target);
        if !self.is_lvalue(target)
            || matches!(self.types()[ty], Kind::Array(..) | Kind::Function(_))
        {
            fail(span, "this cannot be assigned to")
        } else if ty.is_const {
            fail(span, "this is `const`, and cannot be assigned to")
        } else {
            self.require_complete(ty, span)
        }
    }

    #[inline(never)]
    pub(super) fn assign(&mut self, target: ExprId, value: ExprId, span: Span) -> Parsed<ExprId> {
        self.require_modifiable(target, span)?;
        let value = self.assigned(value, self.ty(target))?;
        let ty = self.value_type(target);
        Ok(self.make(ExprKind::Assign(target, value), ty, span))
    }

    /// A compound assignment. As in gcc, an operand with effects is evaluated first.
    #[inline(never)]
    pub(super) fn update(
        &mut self,
        target: ExprId,
        operator: Operator,
        operand: ExprId,
        yields_former: bool,
        span: Span,
    ) -> Parsed<ExprId> {
        self.require_modifiable(target, span)?;
        let operand = self.value(operand)?;
        let (ty, own_span) = (self.value_type(target), self.expr(target).span);
        let former = self.make(ExprKind::Bound(target), ty, own_span);
        let early = self
            .expr(operand)
            .has_effects
            .then(|| self.unrounded(operand));
        let right = early.map_or(operand, |id| {
            self.make(ExprKind::Bound(id), self.ty(id), self.expr(id).span)
        });
        let value = self.binary(operator, former, right, span)?;
        let value = self.assigned(value, self.ty(target))?;
        let update = self.make(
            ExprKind::Update {
                target,
                value,
                yields_former,
            },
            ty,
            span,
        );
        Ok(early.map_or(update, |early| {
            self.make(ExprKind::Let(early, update), ty, span)
        }))
    }

    pub(super) fn step(
        &mut self,
        target: ExprId,
        up: bool,
        is_postfix: bool,
        span: Span,
    ) -> Parsed<ExprId> {
        let one = self.integer(1, self.types().int, span);
        self.update(
            target,
            if up { Operator::Add } else { Operator::Sub },
            one,
            is_postfix,
            span,
        )
    }

    #[inline(never)]
    pub(super) fn prefix(
        &mut self,
        operator: &[u8],
        operand: ExprId,
        span: Span,
    ) -> Parsed<ExprId> {
        match operator {
            b"&" => return self.address(operand, span),
            b"*" => return self.dereference(operand, span),
            b"++" | b"--" => return self.step(operand, operator == b"++", false, span),
            b"__real__" | b"__imag__" => return self.part(operand, operator == b"__imag__", span),
            b"!" => {
                let operand = self.condition(operand)?;
                return Ok(self.make(ExprKind::Not(operand), self.types().int, span));
            }
            _ => {}
        }
        let operand = self.value(operand)?;
        if let Some(refusal) = self.opaque(&[operand], span) {
            return Ok(refusal);
        }
        let operand = self.promote(operand);
        let (ty, wide) = (self.ty(operand), self.unrounded(operand));
        let kind = match operator {
            _ if !self.types().is_arithmetic(ty) => return self.invalid_operands(&[operand], span),
            b"+" => return Ok(operand),
            b"-" => ExprKind::Negate(wide),
            _ if matches!(self.types()[ty], Kind::Float(_)) => {
                return self.invalid_operands(&[operand], span);
            }
            _ => ExprKind::Complement(wide),
        };
        let result = self.make(kind, self.ty(wide), span);
        Ok(self.with_excess(result, ty))
    }
}
