//! The operations that round: perturbed or not, counted and watched.

use super::emitter::{Emitter, FIXED_MEMORY, OWN_MEMORY};
use super::float::is_inline;
use crate::runtime::{self, ACTIVE, ORDINARY_EXPONENTS, TOUCHED, Watched};
use crate::{DecisionId, History, OperationId};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64X2, I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use fpverify_cfa::{FloatOp, Format, Id, LibmFunction, Op, Operand, Sort};
use fpverify_interpreter::stochastic::{Calculator, Odds, Rounding, round};
use std::mem::offset_of;

impl Emitter<'_, '_> {
    /// The result of an operation of the catalog.
    pub fn operation(
        &mut self,
        id: OperationId,
        op: FloatOp,
        values: &[Value],
        sorts: &[Sort],
    ) -> Value {
        let variant = self.unit.variant;
        if op == FloatOp::Sqrt && self.unit.reads_errno && is_inline(sorts[0]) {
            let zero = self.number(self.type_of(values[0]), 0.0);
            let is_negative = self.compare(FloatCC::LessThan, values[0], zero);
            self.unless(&[is_negative], None, |out| {
                out.call_libm("sqrt", values);
                None
            });
        }
        let rounded = |out: &mut Self, rounding| out.rounded(rounding, op, values, sorts);
        match &variant.perturbed {
            Some(chosen) if chosen.contains(&id) => rounded(self, variant.rounding),
            Some(_) => rounded(self, Rounding::NEAREST),
            None => {
                let is_on = self.switch(id);
                let on = |out: &mut Self| Some(rounded(out, variant.rounding));
                let off = |out: &mut Self| Some(rounded(out, Rounding::NEAREST));
                self.either(is_on, on, off).expect("both give a float")
            }
        }
    }

    /// Whether an operation is to be perturbed now.
    fn switch(&mut self, id: OperationId) -> Value {
        let own = self.word(self.unit.image.switches.address() + id.index() as u64);
        let own = self.ins().load(I8, FIXED_MEMORY, own, 0);
        self.update(TOUCHED.as_ptr(), own, |out, old, new| {
            out.ins().bor(old, new)
        });
        let active = self.pointer_to(&ACTIVE);
        let active = self.ins().load(I8, OWN_MEMORY, active, 0);
        self.ins().band(own, active)
    }

    fn rounded(
        &mut self,
        rounding: Rounding,
        op: FloatOp,
        values: &[Value],
        sorts: &[Sort],
    ) -> Value {
        let result = Op::Float(op).result_sort(|position| sorts[position]);
        let is_plain = rounding == Rounding::NEAREST;
        let has_code = is_inline(sorts[0]) && is_inline(result);
        match op {
            _ if is_plain && !(has_code && self.unit.rounds_upward) => {
                self.compute(Op::Float(op), values, sorts)
            }
            FloatOp::FromInt { signed, format }
                if has_code && (format == Format::BINARY64 || sorts[0].width() <= 32) =>
            {
                self.rounded_integer(rounding, values[0], sorts[0].width(), signed, format)
            }
            FloatOp::Mul
                if matches!(rounding, Rounding::Chance(Odds::Nearness, _))
                    && let Some(product) = self.scaled_up(values) =>
            {
                product
            }
            FloatOp::Libm(function) if has_code && rounding.picks_neighbour() => {
                self.rounded_libm(rounding, function, values)
            }
            _ if has_code && sorts[0].format().is_some() => round(self, rounding, op, values),
            _ => self.evaluate(values, sorts, result, move |values| {
                runtime::with(|state| state.numbers.perturb(rounding, op, values))
            }),
        }
    }

    /// A product with a literal 1, 2, 4 and so on, if this is one. It is exact, or so far beyond
    /// the largest number that infinity is the only near neighbour.
    fn scaled_up(&mut self, factors: &[Value]) -> Option<Value> {
        let position = factors
            .iter()
            .position(|factor| self.whole_powers.contains(factor))?;
        let (power, other) = (factors[position], factors[1 - position]);
        let magnitude = self.ins().fabs(other);
        let sign = self.ins().bxor(other, magnitude);
        let product = self.ins().fmul(magnitude, power);
        Some(self.ins().bor(product, sign))
    }

    fn rounded_integer(
        &mut self,
        rounding: Rounding,
        value: Value,
        width: u32,
        signed: bool,
        format: Format,
    ) -> Value {
        if width <= 32 || !self.unit.rounds_upward {
            let double = self.convert_integer(value, width, signed, Format::BINARY64);
            return round(self, rounding, FloatOp::Convert(format), &[double]);
        }
        // Each of the two parts has few enough bits to be converted exactly.
        let value = if signed {
            self.spread_sign(value, width)
        } else {
            value
        };
        let parts = [!0xffff_ffff, 0xffff_ffff].map(|mask| {
            let part = self.ins().band_imm_s(value, mask);
            self.convert_integer(part, 64, signed, format)
        });
        round(self, rounding, FloatOp::Add, &parts)
    }

    /// Rounds the result of the same function in a wider format.
    fn rounded_libm(
        &mut self,
        rounding: Rounding,
        function: LibmFunction,
        values: &[Value],
    ) -> Value {
        if self.unit.reads_errno {
            self.call_libm(function.name(), values);
        }
        if self.format(values[0]) == Format::BINARY32 {
            let widened: Vec<_> = values.iter().map(|&x| self.convert(x, F64X2)).collect();
            let exact = self.call_libm(function.name(), &widened);
            return round(self, rounding, FloatOp::Convert(Format::BINARY32), &[exact]);
        }
        let extended = self.import(&format!("{}l", function.name()));
        let gate = self.pointer_to(runtime::quickest(function) as *const ());
        let [nearest, rest] = self.call_on_floats(gate, &[values, &[extended]].concat());
        let sum = round(self, rounding, FloatOp::Add, &[nearest, rest]);
        // An infinity leaves no finite rest, and a zero must keep its sign.
        let [zero, infinity] = [0.0, f64::INFINITY].map(|number| self.number(F64X2, number));
        let size = self.ins().fabs(rest);
        let (is_some, is_finite) = (self.less(zero, size), self.less(size, infinity));
        let is_inexact = self.ins().band(is_some, is_finite);
        self.ins().bitselect(is_inexact, sum, nearest)
    }

    /// Combines a value into a variable of the runtime, and gives what that then holds.
    fn update<T>(
        &mut self,
        variable: *mut T,
        value: Value,
        combine: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let (address, ty) = (self.pointer_to(variable), self.type_of(value));
        let old = self.ins().load(ty, OWN_MEMORY, address, 0);
        let new = combine(self, old, value);
        self.ins().store(OWN_MEMORY, new, address, 0);
        new
    }

    fn add_to(&mut self, variable: *mut u64, value: Value) -> Value {
        self.update(variable, value, |out, old, new| out.ins().iadd(old, new))
    }

    /// Counts an operation, unless `counter` is one that is always done as often.
    pub fn count(&mut self, id: OperationId, counter: &mut Option<OperationId>) {
        if counter.is_none() {
            let one = self.word(1);
            self.add_to(self.unit.image.journal.count(id), one);
        }
        self.unit.counters[id.index()] = *counter.get_or_insert(id);
    }

    /// Adds the result of a decision to its history.
    pub fn record(&mut self, id: DecisionId, result: Value) {
        let history = self.unit.image.journal.history(id);
        let field = |offset| history.wrapping_byte_add(offset).cast();
        let (one, result) = (self.word(1), self.resize_integer(result, I64, false));
        self.add_to(field(offset_of!(History, times)), one);
        let sum = self.add_to(field(offset_of!(History, sum)), result);
        self.add_to(field(offset_of!(History, order)), sum);
    }

    /// Shows an operation to the watch, if it wants to see it.
    pub fn watch(
        &mut self,
        id: OperationId,
        operands: &[Operand],
        values: &[Value],
        sorts: &[Sort],
        result: Value,
    ) {
        let (op, format) = self.unit.image.catalog.operations[id].what;
        let is_literal = |position| matches!(operands.get(position), Some(Operand::Constant(_)));
        let literals = std::array::from_fn(is_literal);
        let watched = Watched { id, op, literals };
        let show = |out: &mut Self| {
            let arguments = [&[result], values].concat();
            let sorts = [&[Sort::Float(format)], sorts].concat();
            out.evaluate(&arguments, &sorts, Sort::BOOL, move |values| {
                runtime::with(|state| state.watch.observe(watched, &values[1..], values[0]));
                true.into()
            });
            None
        };
        if !is_inline(Sort::Float(format)) {
            show(self);
            return;
        }
        let pattern = self.pattern(result);
        let leading = self
            .ins()
            .ushr_imm_u(pattern, i64::from(format.width() - 32));
        let leading = self.resize_integer(leading, I32, false);
        let raised = self
            .ins()
            .iadd_imm_s(leading, 1 << (31 - format.exponent_bits()));
        let ordinary = self.pointer_to(&ORDINARY_EXPONENTS[usize::from(format.width() == 64)]);
        let ordinary = self.ins().load(I32, OWN_MEMORY, ordinary, 0);
        let common = self.ins().band(raised, ordinary);
        let is_unusual = self.ins().icmp_imm_u(IntCC::Equal, common, 0);
        self.unless(&[is_unusual], None, |out| {
            let magnitude = out.ins().ishl_imm_u(pattern, 1);
            let is_not_zero = out.ins().icmp_imm_u(IntCC::NotEqual, magnitude, 0);
            let wants_all = out.ins().icmp_imm_u(IntCC::Equal, ordinary, 0);
            out.unless(&[is_not_zero, wants_all], None, show)
        });
    }
}
