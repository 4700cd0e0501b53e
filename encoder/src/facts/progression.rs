//! The values that an offset or a size can take, as an arithmetic progression.

use super::Facts;
use crate::tuning::paths::MAX_DEPTH;
use crate::{Term, Terms};
use fpverify_cfa::Op;
use num_integer::Integer;

/// The numbers that are `residue` plus a multiple of `modulus`, which may be zero.
#[derive(Clone, Copy)]
struct Congruence {
    modulus: i128,
    residue: i128,
}

impl Facts {
    /// `(first, last, stride)` such that an unsigned integer of at most 64 bits is one of `first`,
    /// `first + stride`, and so on up to `last`.
    pub(crate) fn progression(&mut self, terms: &Terms, term: Term) -> (u64, u64, u64) {
        let (low, high) = self.unsigned(terms, term);
        let Congruence { modulus, residue } = self.congruence(terms, term, MAX_DEPTH);
        // Any stride describes a single value, and a round one keeps it aligned.
        let stride = if modulus == 0 { 1 << 32 } else { modulus };
        let first = (low + (residue - low).rem_euclid(stride)).min(high);
        (
            first as u64,
            (high - (high - first) % stride) as u64,
            stride as u64,
        )
    }

    fn unsigned(&mut self, terms: &Terms, term: Term) -> (i128, i128) {
        let (low, high) = self
            .range(terms, term)
            .int()
            .unsigned_bounds()
            .unwrap_or_default();
        (low as i128, high as i128)
    }

    /// The finer of what the known low bits say and what the arithmetic says.
    fn congruence(&mut self, terms: &Terms, term: Term, depth: u8) -> Congruence {
        let range = self.range(terms, term);
        if let Some(value) = range.as_constant() {
            return Congruence {
                modulus: 0,
                residue: value.bits() as i128,
            };
        }
        let (zeros, ones) = range.int().known_bits();
        let modulus = 1 << (zeros | ones).trailing_ones().min(32);
        let by_bits = Congruence {
            modulus,
            residue: ones as i128 % modulus,
        };
        let is_finer = |found: &Congruence| (modulus + 1..1 << 32).contains(&found.modulus);
        self.by_arithmetic(terms, term, depth)
            .filter(is_finer)
            .unwrap_or(by_bits)
    }

    /// An element size that is no power of two shows only in arithmetic that does not wrap.
    fn by_arithmetic(&mut self, terms: &Terms, term: Term, depth: u8) -> Option<Congruence> {
        let (op, [a, b, c]) = terms.operation(term)?;
        let (depth, size) = (depth.checked_sub(1)?, terms.sort(term).mask() as i128 + 1);
        let [x, y] = match op {
            Op::Add | Op::Mul => [a, b],
            Op::Select => [b, c],
            _ => return None,
        };
        let [(x_low, x_high), (y_low, y_high)] = [x, y].map(|part| self.unsigned(terms, part));
        let [x, y] = [x, y].map(|part| self.congruence(terms, part, depth));
        let common = x.modulus.gcd(&y.modulus);
        let (modulus, residue) = match op {
            Op::Select => (common.gcd(&(x.residue - y.residue)), x.residue),
            Op::Add if x_high + y_high < size => (common, x.residue + y.residue),
            Op::Add if x_low + y_low >= size => (common, x.residue + y.residue - size),
            Op::Mul if y.modulus == 0 && x_high.checked_mul(y_high)? < size => (
                x.modulus.checked_mul(y.residue)?,
                x.residue.checked_mul(y.residue)?,
            ),
            // Wrapping keeps only the power of two in a modulus.
            Op::Add => (common.gcd(&size), x.residue + y.residue),
            Op::Mul if y.modulus == 0 => (
                x.modulus.checked_mul(y.residue)?.gcd(&size),
                x.residue.checked_mul(y.residue)?,
            ),
            _ => return None,
        };
        Some(Congruence {
            modulus,
            residue: residue.checked_rem_euclid(modulus)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fpverify_cfa::{Sort, Value};

    #[test]
    fn an_element_of_twelve_bytes_gives_a_stride_of_twelve() {
        let mut terms = Terms::default();
        let index = terms.variable(Sort::Int(2));
        let (index, size, member) = (terms.resize(index, 32), terms.int(32, 12), terms.int(32, 4));
        let element = terms.apply(Op::Mul, &[index, size]);
        let offset = terms.apply(Op::Add, &[element, member]);
        assert_eq!(Facts::default().progression(&terms, offset), (4, 40, 12));
    }

    #[test]
    fn every_value_is_in_the_progression_even_if_it_wraps() {
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut terms = Terms::default();
            let input = terms.variable(Sort::Int(6));
            let mut made = vec![terms.extract(input, 0, 3), terms.extract(input, 3, 2)];
            made = made.into_iter().map(|part| terms.resize(part, 8)).collect();
            for _ in 0..5 {
                let [a, b] = [(); 2].map(|()| made[random.usize(..made.len())]);
                let (constant, top) =
                    (terms.int(8, random.i8(-13..40)), terms.extract(input, 5, 1));
                made.push(match random.u8(..4) {
                    0 => terms.apply(Op::Mul, &[a, constant]),
                    1 => terms.apply(Op::Add, &[a, constant]),
                    2 => terms.apply(Op::Add, &[a, b]),
                    _ => terms.select(top, a, b),
                });
            }
            let found: Vec<_> = made
                .iter()
                .map(|&term| Facts::default().progression(&terms, term))
                .collect();
            for number in 0..64 {
                let values = terms.evaluate(|_| Value::int(6, number));
                for (&term, &(first, last, stride)) in made.iter().zip(&found) {
                    let value = values[term].bits() as u64;
                    assert!(
                        (first..=last).contains(&value) && (value - first).is_multiple_of(stride),
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
