//! Operators and conversions on values that are already computed.

use super::Yield;
use super::builder::{Builder, number};
use crate::tree::Operator;
use crate::types::{Kind, Type};
use fpverify_cfa::{FloatOp, Op, Operand, PointerOp, Sort, Span};
use std::cmp::Ordering;

impl Builder<'_, '_> {
    pub fn resize(&mut self, value: Operand, signed: bool, width: u8, span: Span) -> Operand {
        let op = match self.body.sort(&value).width().cmp(&width.into()) {
            Ordering::Equal => return value,
            Ordering::Greater => Op::Extract { low: 0, width },
            Ordering::Less if signed => Op::SignExtend(width),
            Ordering::Less => Op::ZeroExtend(width),
        };
        self.compute(op, &[value], span)
    }

    #[inline(never)]
    pub fn convert(&mut self, value: Yield, from: Type, to: Type, span: Span) -> Yield {
        let signs = (self.types.is_signed(from), self.types.is_signed(to));
        match (&self.types[to], self.types.sort(to), value) {
            (Kind::Void, ..) => Yield::Nothing,
            _ if from.is(to) => value,
            (Kind::Bool, ..) => {
                let holds = self.is_nonzero(value, span);
                Yield::Scalar(self.resize(holds, false, 8, span))
            }
            (Kind::Complex(part), ..) => {
                let sort = Sort::Float(part.format(self.types.target));
                Yield::Complex([0, 1].map(|position| match value.scalars().get(position) {
                    Some(&own) => self.convert_scalar(own, sort, signs, span),
                    None => number(sort, 0),
                }))
            }
            (_, Some(sort), Yield::Scalar(real) | Yield::Complex([real, _])) => {
                Yield::Scalar(self.convert_scalar(real, sort, signs, span))
            }
            _ => value,
        }
    }

    /// `signs` tells whether the source and the result are signed integers.
    fn convert_scalar(
        &mut self,
        value: Operand,
        to: Sort,
        signs: (bool, bool),
        span: Span,
    ) -> Operand {
        let op = match (self.body.sort(&value), to) {
            (from, _) if from == to => return value,
            (Sort::Int(_), Sort::Int(width)) => return self.resize(value, signs.0, width, span),
            (Sort::Pointer, _) => {
                let address = self.pointer(PointerOp::ToInt, &[value], span);
                return self.convert_scalar(address, to, (true, signs.1), span);
            }
            (_, Sort::Pointer) => {
                let address = self.convert_scalar(value, self.word_sort(), signs, span);
                return self.pointer(PointerOp::FromInt, &[address], span);
            }
            (Sort::Int(_), Sort::Float(format)) => FloatOp::FromInt {
                signed: signs.0,
                format,
            },
            (Sort::Float(_), Sort::Int(width)) => FloatOp::ToInt {
                signed: signs.1,
                width,
            },
            (Sort::Float(_), Sort::Float(format)) => FloatOp::Convert(format),
        };
        self.compute(Op::Float(op), &[value], span)
    }

    /// `-value` or `~value`.
    #[inline(never)]
    pub fn unary(&mut self, negates: bool, value: Yield, ty: Type, span: Span) -> Yield {
        if let Yield::Complex([real, imaginary]) = value {
            let real = if negates {
                self.compute(Op::FNeg, &[real], span)
            } else {
                real
            };
            return Yield::Complex([real, self.compute(Op::FNeg, &[imaginary], span)]);
        }
        let op = match self.body.sort(&value.scalar()) {
            Sort::Float(_) => Op::FNeg,
            sort if negates => {
                return self.binary(
                    Operator::Sub,
                    Yield::Scalar(number(sort, 0)),
                    value,
                    ty,
                    span,
                );
            }
            _ => Op::Not,
        };
        Yield::Scalar(self.compute(op, &[value.scalar()], span))
    }

    #[inline(never)]
    pub fn binary(
        &mut self,
        operator: Operator,
        left: Yield,
        right: Yield,
        ty: Type,
        span: Span,
    ) -> Yield {
        let signed = self.types.is_signed(ty);
        let by_sign = |unsigned, with_sign| if signed { with_sign } else { unsigned };
        let op = match (operator, self.types.floating(ty)) {
            (Operator::Add, Some(_)) => Op::Float(FloatOp::Add),
            (Operator::Sub, Some(_)) => Op::Float(FloatOp::Sub),
            (Operator::Mul, Some(_)) => Op::Float(FloatOp::Mul),
            (_, Some(_)) => Op::Float(FloatOp::Div),
            (Operator::Add, _) => Op::Add,
            (Operator::Sub, _) => Op::Sub,
            (Operator::Mul, _) => Op::Mul,
            (Operator::Div, _) => by_sign(Op::UDiv, Op::SDiv),
            (Operator::Rem, _) => by_sign(Op::URem, Op::SRem),
            (Operator::And, _) => Op::And,
            (Operator::Or, _) => Op::Or,
            (Operator::Xor, _) => Op::Xor,
            (Operator::Shl, _) => Op::Shl,
            _ => by_sign(Op::LShr, Op::AShr),
        };
        let may_not_wrap =
            signed && !self.frame.wrapping && matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
        let (left, right) = (left.scalars(), right.scalars());
        let real = self.compute_signed(op, &[left[0], right[0]], may_not_wrap, span);
        let scales = matches!(operator, Operator::Mul | Operator::Div);
        let imaginary = match (left, right) {
            (&[_, a], &[_, b]) => self.compute(op, &[a, b], span),
            (&[_, a], &[b]) | (&[a], &[_, b]) if scales => self.compute(op, &[a, b], span),
            (&[_], &[_, b]) if operator == Operator::Sub => self.compute(Op::FNeg, &[b], span),
            (&[_, own], _) | (_, &[_, own]) => own,
            _ => return Yield::Scalar(real),
        };
        Yield::Complex([real, imaginary])
    }

    #[inline(never)]
    pub fn compare(
        &mut self,
        operator: Operator,
        left: Yield,
        right: Yield,
        signed: bool,
        span: Span,
    ) -> Operand {
        use Operator::{Eq, Ge, Gt, Le, Lt, Ne};
        let (a, b) = (left.scalars()[0], right.scalars()[0]);
        let (a, b) = if matches!(operator, Gt | Ge) {
            (b, a)
        } else {
            (a, b)
        };
        let sort = self.body.sort(&a);
        let less = if signed { Op::SLt } else { Op::ULt };
        let mut holds = match (sort, operator) {
            (Sort::Float(_), Eq | Ne) => self.compute(Op::FEq, &[a, b], span),
            (Sort::Float(_), Lt | Gt) => self.compute(Op::FLt, &[a, b], span),
            (Sort::Float(_), _) => return self.compute(Op::FLe, &[a, b], span),
            (Sort::Int(_), Eq | Ne) => self.compute(Op::Eq, &[a, b], span),
            (Sort::Int(_), Lt | Gt) => self.compute(less, &[a, b], span),
            (Sort::Int(_), _) => self.compute(less, &[b, a], span),
            (Sort::Pointer, Eq | Ne) => self.pointer(PointerOp::Eq, &[a, b], span),
            (Sort::Pointer, Lt | Gt) => self.pointer(PointerOp::Lt, &[a, b], span),
            (Sort::Pointer, _) => self.pointer(PointerOp::Lt, &[b, a], span),
        };
        if let (Yield::Complex([_, a]), Yield::Complex([_, b])) = (left, right) {
            let also = self.compute(Op::FEq, &[a, b], span);
            holds = self.compute(Op::And, &[holds, also], span);
        }
        if matches!(operator, Ne | Le | Ge) {
            self.compute(Op::Not, &[holds], span)
        } else {
            holds
        }
    }
}
