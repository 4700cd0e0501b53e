//! Expressions, for their value.

use super::Yield;
use super::builder::{Builder, truth};
use super::place::Place;
use crate::tree::{Expr, ExprId, ExprKind, Operator};
use crate::types::{Kind, Type};
use fpverify_cfa::{Check, FloatOp, Op, Operand, PointerOp, Sort, Span};

impl<'a> Builder<'_, 'a> {
    pub fn expr(&self, id: ExprId) -> &'a Expr {
        &self.linker.tree.exprs[id]
    }

    /// The type that an expression points to.
    pub fn pointee(&self, pointer: ExprId) -> Type {
        let ty = self.expr(pointer).ty;
        self.types.pointee(ty).expect("it is a pointer")
    }

    pub fn scalar(&mut self, id: ExprId) -> Operand {
        self.value(id).scalar()
    }

    pub fn value(&mut self, id: ExprId) -> Yield {
        let expr = self.expr(id);
        let Expr { ty, span, .. } = *expr;
        match expr.kind {
            ExprKind::Constant(value) => Yield::Scalar(Operand::Constant(value)),
            ExprKind::Read(object) => self.read(object, ty, span),
            ExprKind::Address(object) if let Some(symbol) = self.optional_symbol(object) => {
                Yield::Scalar(self.optional_address(symbol, span))
            }
            ExprKind::Address(object) => {
                let place = self.place(object, false);
                let address = self.address(place.access, span);
                Yield::Scalar(self.retyped(id, address))
            }
            ExprKind::Convert(operand) if self.types.is_void(ty) => {
                self.discard(operand);
                Yield::Nothing
            }
            ExprKind::Convert(operand) | ExprKind::Excess(operand) => {
                let value = self.value(operand);
                match self.convert(value, self.expr(operand).ty, ty, span) {
                    Yield::Scalar(scalar) => Yield::Scalar(self.retyped(id, scalar)),
                    other => other,
                }
            }
            ExprKind::Complex(real, imaginary) => {
                Yield::Complex([self.scalar(real), self.scalar(imaginary)])
            }
            ExprKind::Negate(operand) | ExprKind::Complement(operand) => {
                let value = self.value(operand);
                self.unary(matches!(expr.kind, ExprKind::Negate(_)), value, ty, span)
            }
            ExprKind::Binary(operator, left, right) if !operator.compares() => {
                let (left, right) = self.operands(operator, left, right);
                self.binary(operator, left, right, ty, span)
            }
            ExprKind::Binary(..) | ExprKind::Not(_) | ExprKind::Logical { .. } => {
                let holds = self.condition(id);
                Yield::Scalar(self.resize(holds, false, 32, span))
            }
            ExprKind::Advance {
                pointer,
                count,
                backwards,
            } => self.advance(pointer, count, backwards, span),
            ExprKind::Distance(to, from) => self.distance(to, from, span),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, [then, otherwise], expr)
            }
            ExprKind::Unordered(ref interference, whole) => {
                self.interfere(interference, span);
                self.value(whole)
            }
            ExprKind::Sequence(first, second) | ExprKind::Let(first, second) => {
                self.bind(first);
                self.value(second)
            }
            ExprKind::Bound(bound) => self.bindings[&bound],
            ExprKind::Assign(target, value) => self.assignment(target, value, expr),
            ExprKind::Update {
                target,
                value,
                yields_former,
            } => self.update(target, value, yields_former, expr),
            ExprKind::Call(callee, ref arguments) => self.call(id, callee, arguments, true),
            ExprKind::Intrinsic(intrinsic, ref arguments) => {
                self.generic_intrinsic(intrinsic, arguments, id)
            }
            ExprKind::SizeOf(measured) => Yield::Scalar(self.size_of(measured, span)),
            ExprKind::Statements(ref statements, last) => {
                self.statements(statements);
                last.map_or(Yield::Nothing, |last| self.value(last))
            }
            ExprKind::Unsupported(ref name) => self.refuse(name, &[id], ty, span),
            _ => self.read(id, ty, span),
        }
    }

    /// Evaluates for the effects alone. `(void)x` only says that `x` is unused, and reads nothing.
    pub fn discard(&mut self, id: ExprId) {
        match self.expr(id).kind {
            ExprKind::Call(callee, ref arguments) => drop(self.call(id, callee, arguments, false)),
            ExprKind::Unordered(ref interference, whole) => {
                self.interfere(interference, self.expr(id).span);
                self.discard(whole);
            }
            _ if self.reads_variable(id) => {}
            _ => drop(self.value(id)),
        }
    }

    fn bind(&mut self, id: ExprId) {
        let value = self.value(id);
        self.bindings.insert(id, value);
    }

    #[inline(never)]
    fn read(&mut self, object: ExprId, ty: Type, span: Span) -> Yield {
        match self.expr(object).kind {
            _ if let Some(value) = self.named_constant(object) => {
                return Yield::Scalar(Operand::Constant(value));
            }
            ExprKind::Member {
                base, bit_offset, ..
            } if self.types.is_complex(self.expr(base).ty)
                && !self.expr(base).kind.designates() =>
            {
                let Yield::Complex(parts) = self.value(base) else {
                    unreachable!("it is complex")
                };
                return Yield::Scalar(parts[usize::from(bit_offset > 0)]);
            }
            _ => {}
        }
        let place = self.accessed(object);
        let value = self.load(place, ty, span);
        if place.ty.is(self.types.bool) && place.bit_width.is_none() {
            self.check_bool(object, value.scalar(), span);
        }
        value
    }

    fn reads_variable(&self, id: ExprId) -> bool {
        let ExprKind::Read(object) = self.expr(id).kind else {
            return false;
        };
        matches!(
            self.expr(object).kind,
            ExprKind::Local(_) | ExprKind::Symbol(_)
        )
    }

    /// Evaluates left to right, but gcc reads a lone variable last if the operands commute.
    pub fn operands(&mut self, operator: Operator, left: ExprId, right: ExprId) -> (Yield, Yield) {
        use Operator::{Add, And, Mul, Or, Xor};
        let commutes = operator.compares() || matches!(operator, Add | Mul | And | Or | Xor);

        if commutes && self.expr(right).has_effects && self.reads_variable(left) {
            let right = self.value(right);
            return (self.value(left), right);
        }
        (self.value(left), self.value(right))
    }

    /// Whether the bytes of `count` elements might not fit a word, and so lead back into the object.
    fn can_wrap(&self, count: ExprId, element: Type) -> bool {
        let word = self.word_sort().width();
        let width = match self.expr(count).kind {
            ExprKind::Convert(narrow) => self.types.sort(self.expr(narrow).ty).map(Sort::width),
            _ => None,
        };
        let spare = word.saturating_sub(width.unwrap_or(word) + 1);
        self.types
            .size(element)
            .is_none_or(|size| size > 1 << spare)
    }

    #[inline(never)]
    fn advance(&mut self, pointer: ExprId, count: ExprId, backwards: bool, span: Span) -> Yield {
        let element = self.pointee(pointer);
        let can_wrap = self.can_wrap(count, element);
        let (pointer, count) = (self.scalar(pointer), self.scalar(count));
        if can_wrap {
            let size = self.size_of(element, span);
            let wraps = self.compute(Op::MulOverflows, &[count, size], span);
            let holds = self.compute(Op::Not, &[wraps], span);
            if holds != truth(true) {
                self.check(Check::Subscript, holds, span);
            }
        }
        let mut bytes = self.scaled(count, element, span);
        if backwards {
            bytes = self.compute(Op::Sub, &[self.word(0), bytes], span);
        }
        let moved = self.pointer(PointerOp::Offset, &[pointer, bytes], span);
        Yield::Scalar(self.moved_by_bytes(element, moved, span))
    }

    #[inline(never)]
    fn distance(&mut self, to: ExprId, from: ExprId, span: Span) -> Yield {
        let element = self.pointee(to);
        let pointers = [self.scalar(to), self.scalar(from)];
        let bytes = self.pointer(PointerOp::Difference, &pointers, span);
        let size = self.size_of(element, span);
        Yield::Scalar(if size == self.word(1) {
            bytes
        } else {
            self.compute(Op::SDiv, &[bytes, size], span)
        })
    }

    /// gcc finds the target first if the value is just a call, and otherwise last.
    #[inline(never)]
    fn assignment(&mut self, target: ExprId, value: ExprId, whole: &Expr) -> Yield {
        let is_call = matches!(self.expr(value).kind, ExprKind::Call(..));
        let early = is_call.then(|| self.accessed(target));
        self.name_input(value, |builder| builder.written_name(target));
        let locate = |builder: &mut Self| early.unwrap_or_else(|| builder.accessed(target));
        let (value, place) = self.value_for(value, locate);
        self.assign(place, value, whole.ty, whole.span)
    }

    /// A value to store, and then its place. A float that is not cast first must fit a bit-field
    /// itself, not just the bit-field's declared type.
    pub fn value_for(
        &mut self,
        id: ExprId,
        locate: impl FnOnce(&mut Self) -> Place,
    ) -> (Yield, Place) {
        let &Expr {
            ref kind, ty, span, ..
        } = self.expr(id);
        let (&ExprKind::Convert(operand), Some(Sort::Int(declared))) = (kind, self.types.sort(ty))
        else {
            return (self.value(id), locate(self));
        };
        let from = self.expr(operand);
        let is_implicit_truncation = from.span == span
            && !matches!(self.types[ty], Kind::Bool)
            && matches!(self.types.sort(from.ty), Some(Sort::Float(_)));
        if !is_implicit_truncation {
            return (self.value(id), locate(self));
        }
        let (float, place) = (self.scalar(operand), locate(self));
        let (signed, width) = (
            self.types.is_signed(ty),
            place.bit_width.unwrap_or(declared),
        );
        let whole = self.compute(Op::Float(FloatOp::ToInt { signed, width }), &[float], span);
        (
            Yield::Scalar(self.resize(whole, signed, declared, span)),
            place,
        )
    }

    pub fn written_name(&self, id: ExprId) -> Option<String> {
        let (tree, Expr { kind, span, .. }) = (self.linker.tree, self.expr(id));
        Some(match *kind {
            ExprKind::Local(local) => tree.locals[local].name.clone(),
            ExprKind::Symbol(symbol) => tree.symbols[symbol].name.clone(),
            _ => {
                let text = &self
                    .linker
                    .program
                    .sources
                    .get(fpverify_cfa::Id::index(span.file))?
                    .text;
                let text =
                    String::from_utf8_lossy(text.get(span.start as usize..span.end as usize)?);
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            }
        })
    }

    /// Lets an input that `value` reads directly take the name of what it is stored in.
    pub fn name_input(&mut self, value: ExprId, name: impl FnOnce(&Self) -> Option<String>) {
        let value = self.linker.tree.unconverted(value);
        if matches!(&self.expr(value).kind, ExprKind::Call(_, arguments) if arguments.is_empty()) {
            self.receiver = name(self)
                .filter(|name| !name.is_empty())
                .map(|name| (value, name));
        }
    }

    #[inline(never)]
    fn update(
        &mut self,
        target: ExprId,
        value: ExprId,
        yields_former: bool,
        whole: &Expr,
    ) -> Yield {
        let place = self.accessed(target);
        let former = self.load(place, whole.ty, self.expr(target).span);
        self.bindings.insert(target, former);
        let (value, _) = self.value_for(value, |_| place);
        let stored = self.assign(place, value, whole.ty, whole.span);
        if yields_former { former } else { stored }
    }
}

impl Yield {
    pub fn scalar(self) -> Operand {
        let Self::Scalar(operand) = self else {
            unreachable!("the checker found a scalar type")
        };
        operand
    }

    pub fn scalars(&self) -> &[Operand] {
        match self {
            Self::Scalar(operand) => std::slice::from_ref(operand),
            Self::Complex(parts) => parts,
            _ => &[],
        }
    }
}
