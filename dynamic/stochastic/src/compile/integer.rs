//! Operations on integers. What C leaves undefined is left to the processor, as gcc leaves it.

use super::emitter::{Emitter, integer_type, machine_type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use fpverify_cfa::{Op, Sort};
use std::cmp::Ordering;

impl Emitter<'_, '_> {
    /// The result of any operation, with nothing perturbed.
    pub fn compute(&mut self, op: Op, operands: &[Value], sorts: &[Sort]) -> Value {
        let result = op.result_sort(|position| sorts[position]);
        let inline = match op {
            Op::Select => Some(self.ins().select(operands[0], operands[1], operands[2])),
            _ if sorts[0].format().or(result.format()).is_some() => self.float(op, operands, sorts),
            _ => self.integer(op, operands, sorts, result),
        };
        inline.unwrap_or_else(|| {
            self.evaluate(operands, sorts, result, move |values| {
                fpverify_cfa::eval(op, crate::runtime::rounding_mode(), values)
            })
        })
    }

    fn integer(&mut self, op: Op, values: &[Value], sorts: &[Sort], result: Sort) -> Option<Value> {
        let (width, ty) = (sorts[0].width(), machine_type(result));
        let (mut a, mut b) = (values[0], values[values.len() - 1]);
        if matches!(op, Op::SDiv | Op::SRem | Op::SLt) {
            b = self.spread_sign(b, width);
        }
        if matches!(
            op,
            Op::SDiv | Op::SRem | Op::SLt | Op::AShr | Op::SignExtend(_)
        ) {
            a = self.spread_sign(a, width);
        }
        let raw = match op {
            // Each index has such a test, which must be free to drop where nothing asks for it.
            Op::AddOverflows | Op::SubOverflows | Op::MulOverflows if width <= 64 => {
                return Some(self.overflows(op, [a, b], width));
            }
            Op::Concat => {
                let [high, low] = [a, b].map(|part| self.resize_integer(part, ty, false));
                let raised = self.ins().ishl_imm_u(high, i64::from(sorts[1].width()));
                self.ins().bor(raised, low)
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem if ty == I128 => return None,
            Op::Add => self.ins().iadd(a, b),
            Op::Sub => self.ins().isub(a, b),
            Op::Mul => self.ins().imul(a, b),
            Op::UDiv => self.ins().udiv(a, b),
            Op::SDiv => self.ins().sdiv(a, b),
            Op::URem => self.ins().urem(a, b),
            Op::SRem => self.ins().srem(a, b),
            Op::And => return Some(self.ins().band(a, b)),
            Op::Or => return Some(self.ins().bor(a, b)),
            Op::Xor => return Some(self.ins().bxor(a, b)),
            Op::Not if width == 1 => return Some(self.not(a)),
            Op::Not => self.ins().bnot(a),
            Op::Shl => self.ins().ishl(a, b),
            Op::LShr => self.ins().ushr(a, b),
            Op::AShr => self.ins().sshr(a, b),
            Op::Eq => return Some(self.ins().icmp(IntCC::Equal, a, b)),
            Op::ULt => return Some(self.ins().icmp(IntCC::UnsignedLessThan, a, b)),
            Op::SLt => return Some(self.ins().icmp(IntCC::SignedLessThan, a, b)),
            Op::ZeroExtend(_) => self.resize_integer(a, ty, false),
            Op::SignExtend(_) => self.resize_integer(a, ty, true),
            Op::Extract { low, .. } => {
                let lowered = self.ins().ushr_imm_u(a, i64::from(low));
                self.resize_integer(lowered, ty, false)
            }
            _ => return None,
        };
        Some(self.keep_low(raw, result.width()))
    }

    /// Whether a signed result does not fit, as the same operation at twice the width shows.
    fn overflows(&mut self, op: Op, operands: [Value; 2], width: u32) -> Value {
        let [a, b] = operands.map(|operand| {
            let operand = self.spread_sign(operand, width);
            self.resize_integer(operand, integer_type(2 * width), true)
        });
        let exact = match op {
            Op::AddOverflows => self.ins().iadd(a, b),
            Op::SubOverflows => self.ins().isub(a, b),
            _ => self.ins().imul(a, b),
        };
        let wrapped = self.spread_sign(exact, width);
        self.ins().icmp(IntCC::NotEqual, exact, wrapped)
    }

    pub fn resize_integer(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        match self.type_of(value).bits().cmp(&ty.bits()) {
            Ordering::Equal => value,
            Ordering::Greater => self.ins().ireduce(ty, value),
            Ordering::Less if signed => self.ins().sextend(ty, value),
            Ordering::Less => self.ins().uextend(ty, value),
        }
    }

    /// Clears the padding above `width` bits.
    pub fn keep_low(&mut self, value: Value, width: u32) -> Value {
        let ty = self.type_of(value);
        if width == ty.bits() {
            return value;
        }
        let mask = self.bits(ty, (1 << width) - 1);
        self.ins().band(value, mask)
    }

    /// Fills the padding above `width` bits with the sign.
    pub fn spread_sign(&mut self, value: Value, width: u32) -> Value {
        match i64::from(self.type_of(value).bits() - width) {
            0 => value,
            padding => {
                let raised = self.ins().ishl_imm_u(value, padding);
                self.ins().sshr_imm_u(raised, padding)
            }
        }
    }
}
