//! The calculator that emits instructions, and its sources of chance.

use super::emitter::{Emitter, FIXED_MEMORY, machine_type};
use super::float::landmarks;
use crate::runtime::KEYS;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I32, I64, I64X2};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_module::Module;
use fpverify_cfa::{FloatOp, Format, RoundingMode, Sort};
use fpverify_interpreter::stochastic::{Bitwise, Calculator, Key, Lot};

/// A multiplier with good spectral figures for a congruential generator modulo 2^64.
const MULTIPLIER: u64 = 0xf135_7aea_2e62_a9c5;

/// How many coins one random number gives.
const WINDOW: u32 = 10;
const COIN_COUNT: usize = (1 << WINDOW) + WINDOW as usize - 1;

/// A de Bruijn sequence of masks. Each pattern of [`WINDOW`] masks occurs once, so those
/// that follow a random place are fair and independent, and each costs one load. The last
/// word only lets that load a whole vector.
static COINS: [u64; COIN_COUNT + 1] = {
    let (mut coins, mut seen) = ([0; COIN_COUNT + 1], [false; 1 << WINDOW]);
    let (mut pattern, mut next) = (0, WINDOW as usize);
    while next < COIN_COUNT {
        seen[pattern] = true;
        pattern = 2 * pattern % (1 << WINDOW);
        if !seen[pattern + 1] {
            pattern += 1;
            coins[next] = u64::MAX;
        }
        next += 1;
    }
    coins
};

impl Emitter<'_, '_> {
    /// 64 bits of which the leading ones are the most random.
    fn random(&mut self) -> Value {
        let state = self.ins().get_pinned_reg(I64);
        let next = self.ins().imul_imm_s(state, MULTIPLIER as i64);
        self.ins().set_pinned_reg(next);
        next
    }

    /// Applies an integer instruction to the lanes of floats.
    pub fn on_patterns<const N: usize>(
        &mut self,
        floats: [Value; N],
        emit: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let ty = self.type_of(floats[0]);
        let patterns = floats.map(|float| self.recast(float, ty.as_int()));
        let result = emit(self, patterns);
        self.recast(result, ty)
    }
}

impl Calculator for Emitter<'_, '_> {
    type Word = Value;

    fn format(&self, word: Value) -> Format {
        match self.type_of(word) {
            F32X4 => Format::BINARY32,
            _ => Format::BINARY64,
        }
    }

    fn constant(&mut self, format: Format, bits: u128) -> Value {
        self.bits(machine_type(Sort::Float(format)), bits)
    }

    fn key(&mut self, format: Format, key: Key) -> Value {
        let address = self.pointer_to(&KEYS[usize::from(format == Format::BINARY64)][key.0]);
        let ty = machine_type(Sort::Float(format));
        self.ins().load(ty, FIXED_MEMORY, address, 0)
    }

    fn draw(&mut self, format: Format) -> Value {
        let mut bits = self.random();
        if format == Format::BINARY32 {
            let leading = self.ins().ushr_imm_u(bits, 32);
            bits = self.ins().ireduce(I32, leading);
        }
        self.with_pattern(bits, machine_type(Sort::Float(format)))
    }

    fn coin(&mut self, format: Format) -> Value {
        let (place, used) = match self.coins {
            Some((place, used)) if used < WINDOW => (place, used),
            _ => {
                let bits = self.random();
                let index = self.ins().ushr_imm_u(bits, i64::from(64 - WINDOW));
                let offset = self.ins().ishl_imm_u(index, 3);
                let table = self.pointer_to(&COINS);
                (self.ins().iadd(table, offset), 0)
            }
        };
        self.coins = Some((place, used + 1));
        let ty = machine_type(Sort::Float(format));
        self.ins().load(ty, FIXED_MEMORY, place, 8 * used as i32)
    }

    fn bitwise(&mut self, op: Bitwise, a: Value, b: Value) -> Value {
        match op {
            Bitwise::And => self.ins().band(a, b),
            Bitwise::Or => self.ins().bor(a, b),
            Bitwise::Xor => self.ins().bxor(a, b),
            Bitwise::Add => self.on_patterns([a, b], |out, [a, b]| out.ins().iadd(a, b)),
            Bitwise::Mul => self.on_patterns([a, b], |out, [a, b]| out.ins().imul(a, b)),
        }
    }

    fn shift_right(&mut self, word: Value, amount: u32) -> Value {
        self.on_patterns([word], |out, [word]| {
            let amount = out.word(amount.into());
            out.ins().ushr(word, amount)
        })
    }

    fn resize(&mut self, word: Value, format: Format) -> Value {
        if self.format(word) == format {
            return word;
        }
        let (lanes, half) = (self.recast(word, I64X2), self.word(32));
        let moved = match format {
            Format::BINARY32 => self.ins().ushr(lanes, half),
            _ => self.ins().ishl(lanes, half),
        };
        self.recast(moved, machine_type(Sort::Float(format)))
    }

    fn less(&mut self, a: Value, b: Value) -> Value {
        self.mask(FloatCC::LessThan, a, b)
    }

    fn by_sign(&mut self, word: Value, [first, second]: [Value; 2]) -> Value {
        self.on_patterns([word, first, second], |out, [word, first, second]| {
            let ty = out.type_of(word);
            if out.unit.module.isa().has_blendv_lowering(ty) {
                return out.ins().blendv(word, first, second);
            }
            let zero = out.bits(ty, 0);
            let is_set = out.ins().icmp(IntCC::SignedLessThan, word, zero);
            out.ins().bitselect(is_set, first, second)
        })
    }

    fn min(&mut self, a: Value, b: Value) -> Value {
        let takes_a = self.less(a, b);
        self.ins().bitselect(takes_a, a, b)
    }

    fn max(&mut self, a: Value, b: Value) -> Value {
        let takes_a = self.less(b, a);
        self.ins().bitselect(takes_a, a, b)
    }

    fn step_down(&mut self, word: Value, mask: Value) -> Value {
        self.bitwise(Bitwise::Add, word, mask)
    }

    fn upward(&mut self, op: FloatOp, operands: &[Value]) -> Value {
        self.arithmetic(op, operands)
    }

    fn nearest(&mut self, op: FloatOp, operands: &[Value], mode: RoundingMode) -> Value {
        match op {
            FloatOp::Libm(_) => self.arithmetic(op, operands),
            _ if self.unit.rounds_upward => self.nearest_from_above(op, operands, mode),
            _ => self.arithmetic(op, operands),
        }
    }

    fn by_distance(&mut self, lot: Lot<Value>, choices: [Value; 2]) -> Value {
        self.by_drawn_share(lot, choices)
    }

    fn narrow(&mut self, word: Value, format: Format) -> Value {
        let ty = self.type_of(word);
        if format == Format::BINARY32 {
            let single = self.convert(word, F32X4);
            return self.convert(single, ty);
        }
        // Adding a number whose last place is the narrow format's rounds to that place.
        let exact = self.convert(word, F64X2);
        let power = |out: &mut Self, exponent: i32| out.number(F64X2, 2f64.powi(exponent));
        let exponent_field = self.bits(F64X2, landmarks(Format::BINARY64)[1]);
        let binade = self.ins().band(exact, exponent_field);
        let least = power(self, format.min_exponent());
        let beyond = power(self, format.max_exponent() + 1);
        let binade = self.max(binade, least);
        let binade = self.min(binade, beyond);
        let lift = self.number(F64X2, 1.5 * 2f64.powi(53 - format.precision() as i32));
        let large = self.ins().fmul(binade, lift);
        let sum = self.ins().fadd(exact, large);
        let rounded = self.ins().fsub(sum, large);
        // Scaled to the top of the range of `double`, it overflows when the narrow format would.
        let headroom = Format::BINARY64.max_exponent() - format.max_exponent();
        let (up, down) = (power(self, headroom), power(self, -headroom));
        let raised = self.ins().fmul(rounded, up);
        let bounded = self.ins().fmul(raised, down);
        let sign = self.number(F64X2, -0.0);
        let signed = self.ins().bitselect(sign, exact, bounded);
        self.convert(signed, ty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_of_coins_occurs_once() {
        let patterns: rustc_hash::FxHashSet<_> =
            COINS[..COIN_COUNT].windows(WINDOW as usize).collect();
        assert_eq!(patterns.len(), 1 << WINDOW);
    }
}
