//! IEEE 754 arithmetic as bit-vector operations: floating point for a solver that has only bits.
//!
//! Each operation of [`Float`] is written once, over the trait [`BitVectors`]. It runs
//!
//! - on numbers, as the software float in [`soft`];
//! - on [`gates`], as a circuit and then clauses;
//! - on [`smtlib`] terms, as a formula of the logic `QF_BV`;
//! - on the terms of any solver for which you implement the trait.
//!
//! ```
//! use fp2bv::gates::Gates;
//! use fp2bv::{BitVectors, Exception, Float, Format, Mode, RoundingMode};
//!
//! // A circuit for x * 3, and for whether that overflows.
//! let b = &Gates::default();
//! let x = Float::from_bits(b, Format::BINARY32, b.input(32));
//! let three = Float::from_bits(b, Format::BINARY32, b.constant(32, 3f32.to_bits().into()));
//! let (product, raised) = x.mul(b, three, Mode::constant(b, RoundingMode::NearestEven));
//! let result = b.wires(product.to_bits(b));
//!
//! // Evaluate its gates at x = 0.1.
//! let mut inputs = (0..32).map(|bit| u64::from(0.1f32.to_bits() >> bit & 1));
//! let run = b.simulate(|_| inputs.next().unwrap());
//! let bits = result.iter().rfold(0, |bits, &wire| bits << 1 | run.value(wire) as u32 & 1);
//! assert_eq!(f32::from_bits(bits), 0.1 * 3.0);
//! assert_eq!(run.value(raised.contains(Exception::Overflow)) & 1, 0);
//! ```
//!
//! # What it computes
//!
//! Any [`Format`], in five rounding modes that may be [symbolic](Mode::symbolic), with the five
//! exception flags. Tininess is detected after rounding. Where the standard leaves a choice, such
//! as the sign and payload of a computed NaN, it makes that of x86-64 with glibc. A NaN that is
//! only copied or negated keeps its bits, and so does an irregular x87 encoding.
//!
//! # Why the circuits are small
//!
//! - Values stay unpacked and normalized between operations, and rounding works under a mask, so
//!   nothing is shifted for subnormal numbers until bits are asked for.
//! - Each exponent carries bounds, from constants, from narrower formats, or from
//!   [`Float::assume_between`]. Logic for an overflow or underflow that they exclude is not built.
//! - Clauses and definitions are written only for what a goal depends on. Flags and NaN payloads
//!   cost a solver nothing unless they are read.
//! - A constant factor needs at most one adder for every two bits, and a square half a multiplier.
//! - Remainders reduce the exponent gap by repeated squaring.

mod bit_vectors;
mod float;
mod format;
pub mod gates;
mod numbers;
pub mod smtlib;
pub mod soft;

pub use bit_vectors::BitVectors;
pub use float::{Float, Mode, Raised};
pub use format::{Exception, Flags, Format, FormatError, RoundingMode};
