//! Operations on `float` and `double`, as the processor and the C library do them.

use super::emitter::{Emitter, integer_type, machine_type};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use fpverify_cfa::{self as cfa, FloatClass, FloatOp, Format, Op, RoundingMode, Sort};
use fpverify_interpreter::stochastic::Calculator;

/// Whether inline code handles values of this sort.
pub(super) fn is_inline(sort: Sort) -> bool {
    matches!(sort, Sort::F32 | Sort::F64 | Sort::Int(..=64))
}

/// The bits of the least normal number and of infinity.
pub(super) fn landmarks(format: Format) -> [u128; 2] {
    let least_normal = 1 << (format.precision() - 1);
    [
        least_normal,
        least_normal * ((1 << format.exponent_bits()) - 1),
    ]
}

impl Emitter<'_, '_> {
    /// An operation, if it has inline code. One that rounds does so in the processor's mode.
    pub fn float(&mut self, op: Op, operands: &[Value], sorts: &[Sort]) -> Option<Value> {
        let result = op.result_sort(|position| sorts[position]);
        if !is_inline(sorts[0]) || !is_inline(result) {
            return None;
        }
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        Some(match op {
            Op::Float(FloatOp::FromInt { signed, format }) => {
                self.convert_integer(a, sorts[0].width(), signed, format)
            }
            Op::Float(FloatOp::ToInt { signed, width }) => self.truncate(a, signed, width.into()),
            Op::Float(op) => self.arithmetic(op, operands),
            Op::FNeg => self.ins().fneg(a),
            Op::FAbs => self.ins().fabs(a),
            Op::CopySign => {
                let sign = self.number(self.type_of(a), -0.0);
                self.ins().bitselect(sign, b, a)
            }
            Op::FEq => self.compare(FloatCC::Equal, a, b),
            Op::FLt => self.compare(FloatCC::LessThan, a, b),
            Op::FLe => self.compare(FloatCC::LessThanOrEqual, a, b),
            Op::Is(class) => self.is(class, a),
            Op::ToBits => self.pattern(a),
            Op::FromBits(_) => self.with_pattern(a, machine_type(result)),
            _ => return None,
        })
    }

    /// An operation from floats to a float, in the processor's mode.
    pub fn arithmetic(&mut self, op: FloatOp, operands: &[Value]) -> Value {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        match op {
            FloatOp::Add => self.ins().fadd(a, b),
            FloatOp::Sub => self.ins().fsub(a, b),
            FloatOp::Mul => self.ins().fmul(a, b),
            // The other lanes would divide zero by zero, and raise a flag that the program reads.
            FloatOp::Div if self.unit.uses_environment => {
                let [dividend, divisor] = [a, b].map(|value| self.ins().extractlane(value, 0));
                let (quotient, ty) = (self.ins().fdiv(dividend, divisor), self.type_of(a));
                self.ins().scalar_to_vector(ty, quotient)
            }
            FloatOp::Div => self.ins().fdiv(a, b),
            FloatOp::Fma => self.ins().fma(a, b, operands[2]),
            FloatOp::Sqrt => self.ins().sqrt(a),
            FloatOp::Convert(format) => self.convert(a, machine_type(Sort::Float(format))),
            FloatOp::RoundToIntegral(mode) => match mode {
                Some(RoundingMode::NearestEven) => self.ins().nearest(a),
                Some(RoundingMode::Upward) => self.ins().ceil(a),
                Some(RoundingMode::Downward) => self.ins().floor(a),
                Some(RoundingMode::TowardZero) => self.ins().trunc(a),
                Some(RoundingMode::NearestAway) => self.call_libm("round", operands),
                None => self.call_libm("rint", operands),
            },
            FloatOp::Min | FloatOp::Max => {
                let extreme = match op {
                    FloatOp::Min => self.min(a, b),
                    _ => self.max(a, b),
                };
                let b_is_nan = self.mask(FloatCC::Unordered, b, b);
                self.ins().bitselect(b_is_nan, a, extreme)
            }
            FloatOp::Fmod => self.call_libm("fmod", operands),
            FloatOp::Remainder => self.call_libm("remainder", operands),
            FloatOp::NextAfter => self.call_libm("nextafter", operands),
            FloatOp::Scalb => self.call_libm("scalbn", operands),
            FloatOp::Libm(function) | FloatOp::FlushedLibm(function) => {
                self.call_libm(function.name(), operands)
            }
            FloatOp::FromInt { .. } | FloatOp::ToInt { .. } => unreachable!("it has an integer"),
        }
    }

    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        match (self.type_of(value), to) {
            (F32X4, F64X2) => self.ins().fvpromote_low(value),
            (F64X2, F32X4) => self.ins().fvdemote(value),
            _ => value,
        }
    }

    pub fn convert_integer(
        &mut self,
        value: Value,
        width: u32,
        signed: bool,
        format: Format,
    ) -> Value {
        let ty = machine_type(Sort::Float(format));
        let value = if signed {
            self.spread_sign(value, width)
        } else {
            value
        };
        let wide = self.resize_integer(value, I64, signed);
        let lane = match signed || width < 64 {
            true => self.ins().fcvt_from_sint(ty.lane_type(), wide),
            false => self.ins().fcvt_from_uint(ty.lane_type(), wide),
        };
        self.ins().scalar_to_vector(ty, lane)
    }

    /// A conversion to an integer, by the instructions that gcc would use.
    fn truncate(&mut self, value: Value, signed: bool, width: u32) -> Value {
        let through = if width < 32 || signed && width == 32 {
            I32
        } else {
            I64
        };
        let limit = self.number(self.type_of(value), 2f64.powi(through.bits() as i32 - 1));
        let least = self.bits(through, 1 << (through.bits() - 1));
        let truncate = |out: &mut Self, value| {
            let lane = out.ins().extractlane(value, 0);
            let saturated = out.ins().fcvt_to_sint_sat(through, lane);
            let fits = out.compare(FloatCC::LessThan, value, limit);
            out.ins().select(fits, saturated, least)
        };
        let mut whole = truncate(self, value);
        if !signed && width == 64 {
            let excess = self.ins().fsub(value, limit);
            let excess = truncate(self, excess);
            let large = self.ins().bxor(excess, least);
            let is_large = self.compare(FloatCC::GreaterThanOrEqual, value, limit);
            whole = self.ins().select(is_large, large, whole);
        }
        let sized = self.resize_integer(whole, integer_type(width), false);
        self.keep_low(sized, width)
    }

    fn is(&mut self, class: FloatClass, value: Value) -> Value {
        let format = self.format(value);
        let [least_normal, infinity] = landmarks(format);
        let sign = 1 << (format.width() - 1);
        let magnitudes = match class {
            FloatClass::Zero => 0..1,
            FloatClass::Subnormal => 1..least_normal,
            FloatClass::Normal => least_normal..infinity,
            FloatClass::Infinite => infinity..infinity + 1,
            FloatClass::Nan => infinity + 1..sign,
            FloatClass::SignBit => return self.has_pattern_in(value, sign..2 * sign),
        };
        let magnitude = self.ins().fabs(value);
        self.has_pattern_in(magnitude, magnitudes)
    }

    pub fn has_pattern_in(&mut self, value: Value, range: std::ops::Range<u128>) -> Value {
        let pattern = self.pattern(value);
        let ty = self.type_of(pattern);
        let (start, length) = (
            self.bits(ty, range.start),
            self.bits(ty, range.end - range.start),
        );
        if range.end - range.start == 1 {
            return self.ins().icmp(IntCC::Equal, pattern, start);
        }
        let beyond = self.ins().isub(pattern, start);
        self.ins().icmp(IntCC::UnsignedLessThan, beyond, length)
    }

    /// The bits of a float, as an integer.
    pub fn pattern(&mut self, value: Value) -> Value {
        let lane = self.ins().extractlane(value, 0);
        self.recast(lane, self.type_of(lane).as_int())
    }

    pub fn with_pattern(&mut self, pattern: Value, ty: Type) -> Value {
        let lanes = self.ins().scalar_to_vector(ty.as_int(), pattern);
        self.recast(lanes, ty)
    }

    /// A constant that the type holds exactly.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        self.literal(match ty {
            F32X4 => cfa::Value::from(number as f32),
            _ => number.into(),
        })
    }

    /// A comparison, as a truth value.
    pub fn compare(&mut self, condition: FloatCC, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|value| self.ins().extractlane(value, 0));
        self.ins().fcmp(condition, a, b)
    }

    /// A comparison, as a float with all bits set or none.
    pub fn mask(&mut self, condition: FloatCC, a: Value, b: Value) -> Value {
        let lanes = self.ins().fcmp(condition, a, b);
        self.recast(lanes, self.type_of(a))
    }
}
