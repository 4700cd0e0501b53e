//! What is computed at translation time. A constant expression is lowered like any other, and is
//! constant if that leaves no instruction.

use super::builder::{Builder, Folding, number, truth};
use super::{Journal, Linker, Yield};
use crate::error::Fault;
use crate::tree::{ExprId, ExprKind, Item, Object, Tree};
use fpverify_cfa::libm::correctly_rounded;
use fpverify_cfa::{
    Access, Exception, FloatClass, FloatOp, GlobalId, Initializer, Op, Operand, PointerOp, Program,
    RoundingMode, Sort, Span, Value, Volatility,
};
use smallvec::SmallVec;

/// The value of an integer or floating expression, if it is constant.
pub(crate) fn constant(tree: &Tree, id: ExprId) -> Option<Value> {
    if let ExprKind::Constant(value) = tree.exprs[id].kind {
        return Some(value);
    }
    let mut scratch = Program::default();
    let mut journal = Journal::default();
    let mut linker = Linker::new(tree, &mut scratch, &mut journal);
    let mut builder = Builder::new(&mut linker);
    builder.folding = Some(Folding::default());
    match (builder.value(id), builder.folding?.obstacle) {
        (Yield::Scalar(Operand::Constant(value)), None) => Some(value),
        _ => None,
    }
}

fn eval(op: Op, operands: &[Value]) -> Value {
    fpverify_cfa::eval(op, RoundingMode::NearestEven, operands)
}

/// Whether an operation is defined, raises nothing and gives one result in every rounding mode.
fn is_silent(op: Op, values: &[Value], signed: bool) -> bool {
    let holds = |op| eval(op, values).is_true();
    let in_range = || values[1].bits() < u128::from(values[0].sort().width());
    match op {
        Op::Add => !signed || !holds(Op::AddOverflows),
        Op::Sub => !signed || !holds(Op::SubOverflows),
        Op::Mul => !signed || !holds(Op::MulOverflows),
        Op::Shl if signed => {
            let room = values[0].bits().leading_zeros() + values[0].sort().width() - 128;
            values[1].bits() < u128::from(room)
        }
        Op::Shl | Op::LShr | Op::AShr => in_range(),
        Op::SDiv | Op::SRem => values[1].signed() != -1,
        Op::Float(op @ (FloatOp::Convert(_) | FloatOp::FromInt { .. })) => {
            !holds(Op::Raises(op, Exception::Inexact)) && !holds(Op::Raises(op, Exception::Invalid))
        }
        Op::Float(_) => false,
        _ => true,
    }
}

impl Builder<'_, '_> {
    pub fn fold(&self, op: Op, operands: &[Operand], signed: bool) -> Option<Value> {
        let values = operands.iter().map(|operand| operand.constant());
        let values: SmallVec<[Value; 3]> = values.collect::<Option<_>>()?;
        match op {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem if !values[1].is_true() => return None,
            _ if self.folding.is_none() && !is_silent(op, &values, signed) => return None,
            Op::Float(FloatOp::Libm(function)) => return correctly_rounded(function, &values),
            _ => {}
        }
        let result = eval(op, &values);
        let is = |class, value| eval(Op::Is(class), &[value]).is_true();
        match op {
            // gcc makes its own NaN, whose sign is not the processor's.
            Op::Float(op @ (FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Div))
                if is(FloatClass::Nan, result)
                    && !values.iter().any(|&v| is(FloatClass::Nan, v)) =>
            {
                let signs = [0, 1].map(|position| is(FloatClass::SignBit, values[position]));
                let is_negative = matches!(op, FloatOp::Mul | FloatOp::Div) && signs[0] != signs[1];
                let positive = eval(Op::FAbs, &[result]);
                Some(if is_negative {
                    eval(Op::FNeg, &[positive])
                } else {
                    positive
                })
            }
            _ => Some(result),
        }
    }

    /// Remembers a conversion in a constant expression that saturates.
    pub fn note_misfit(&mut self, op: Op, operands: &[Operand], span: Span) {
        if let (Op::Float(cast @ FloatOp::ToInt { .. }), &[Operand::Constant(value)], Some(folding)) =
            (op, operands, &mut self.folding)
            && eval(Op::Raises(cast, Exception::Invalid), &[value]).is_true()
        {
            folding.misfits.push(span);
        }
    }

    /// The value of a `const` number, within a constant expression.
    pub fn named_constant(&self, id: ExprId) -> Option<Value> {
        self.folding.as_ref()?;
        let object = match self.expr(id).kind {
            ExprKind::Local(local) => Object::Local(local),
            ExprKind::Symbol(symbol) => Object::Static(symbol),
            _ => return None,
        };
        let value = *self.linker.tree.constants.get(&object)?;
        (self.types.sort(self.expr(id).ty) == Some(value.sort())).then_some(value)
    }

    /// A part of a read-only object that is already initialized, within a constant expression.
    pub fn fold_load(&mut self, from: Access, sort: Sort) -> Option<Operand> {
        self.folding.as_ref()?;
        let (Operand::Global(id), bytes) = self.address_of(from.address)? else {
            return None;
        };
        let global = &self.linker.program.globals[id];
        let all = global
            .initializers
            .as_ref()
            .filter(|_| global.read_only && global.volatility == Volatility::None)?;
        let target = self.types.target;
        let start = from.bit_offset.checked_add_signed(bytes.checked_mul(8)?)?;
        let end = start
            .checked_add(target.width(sort).into())
            .filter(|&end| end <= 8 * global.size)?;
        let sort_of = |own: &Initializer| self.body.sort(&own.value);
        let last = all[..all.partition_point(|own| own.bit_offset < end)].last();
        match last.filter(|own| own.bit_offset + u64::from(target.width(sort_of(own))) > start) {
            None => Some(number(sort, 0)),
            Some(own) if own.bit_offset != start || sort_of(own) != sort => None,
            Some(&Initializer {
                value, addend: 0, ..
            }) => Some(value),
            Some(&Initializer { value, addend, .. }) => {
                self.fold_address(PointerOp::Offset, &[value, self.word(addend as u64)], sort)
            }
        }
    }

    /// An operand as a static address or null, plus some bytes.
    pub fn address_of(&self, operand: Operand) -> Option<(Operand, i64)> {
        match operand {
            Operand::Register(id) => self.folding.as_ref()?.addresses.get(&id).copied(),
            Operand::Constant(value) => Some((Operand::Null, value.signed() as i64)),
            _ => Some((operand, 0)),
        }
    }

    pub fn fold_address(
        &mut self,
        op: PointerOp,
        operands: &[Operand],
        sort: Sort,
    ) -> Option<Operand> {
        self.folding.as_ref()?;
        let first = self.address_of(operands[0])?;
        let second = operands
            .get(1)
            .map_or(Some((Operand::Null, 0)), |&other| self.address_of(other))?;
        let (base, bytes) = match op {
            PointerOp::Offset if second.0 == Operand::Null => {
                (first.0, first.1.wrapping_add(second.1))
            }
            PointerOp::ToInt | PointerOp::FromInt => first,
            PointerOp::Difference if first.0 == second.0 => {
                (Operand::Null, first.1.wrapping_sub(second.1))
            }
            PointerOp::Lt if first.0 == second.0 => return Some(truth(first.1 < second.1)),
            PointerOp::Eq => return Some(truth(first == second)),
            _ => return None,
        };
        if base == Operand::Null && sort != Sort::Pointer {
            return Some(self.word(bytes as u64));
        }
        let register = self.body.temporary(sort);
        self.folding
            .as_mut()?
            .addresses
            .insert(register, (base, bytes));
        Some(Operand::Register(register))
    }

    /// The first value of a static object, and the byte at which it ends.
    pub fn initializers(
        mut self,
        global: GlobalId,
        items: &[Item],
    ) -> Result<(Vec<Initializer>, u64), Fault> {
        self.folding = Some(Folding::default());
        let mut initializers = Vec::with_capacity(items.len());
        let mut end = 0;
        for &Item {
            bit_offset,
            bit_width,
            value,
        } in items
        {
            let expr = self.expr(value);
            let bits = 8 * self.types.size(expr.ty).unwrap_or(0);
            end = bit_offset + bit_width.map_or(bits, u64::from);
            let scalars: SmallVec<[Operand; 2]> = match self.value(value) {
                Yield::Scalar(scalar) => [self.narrow(scalar, bit_width, expr.span)][..].into(),
                Yield::Complex(parts) => parts.into(),
                _ => {
                    self.obstruct(expr.span);
                    SmallVec::new()
                }
            };
            if let Some(span) = self.folding.as_ref().and_then(|folding| folding.obstacle) {
                return Err(Fault::new(
                    span,
                    "the initializer of a static object must be constant",
                ));
            }
            for (scalar, bit_offset) in scalars.into_iter().zip([bit_offset, bit_offset + bits / 2])
            {
                let (value, addend) = match (scalar, self.address_of(scalar)) {
                    (Operand::Constant(_), _) | (_, None) => (scalar, 0),
                    (_, Some((Operand::Null, address))) => (self.word(address as u64), 0),
                    (_, Some(address)) => address,
                };
                if !matches!(value, Operand::Constant(value) if !value.is_true()) {
                    initializers.push(Initializer {
                        bit_offset,
                        value,
                        addend,
                    });
                }
            }
        }
        let misfits = self.folding.into_iter().flat_map(|folding| folding.misfits);
        self.linker
            .program
            .misfits
            .extend(misfits.map(|span| (global, span)));
        Ok((initializers, end.div_ceil(8)))
    }
}
