//! Notices where NaNs, infinities, subnormal numbers and harmful cancellations arise.
//!
//! A cancellation is harmful only if an operand was rounded. To know that, the first operations of
//! a run all come here, and their inexact results are remembered by value. After those, code calls
//! only for results that are not normal numbers.

use crate::journal::Journal;
use crate::{Event, Note, OperationId};
use fpverify_cfa::RoundingMode::NearestEven;
use fpverify_cfa::{Exception, FloatClass, FloatOp, Format, Op, Sort, Value, convert, eval};
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// For `float` and `double`: the bits of the leading word, one of which is set in a normal number
/// once its exponent is raised by one. They are zero while every operation is wanted.
pub(crate) static ORDINARY_EXPONENTS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];

const REMEMBERED_BITS: u32 = 16;

/// An operation, as the watch needs it.
#[derive(Clone, Copy)]
pub(crate) struct Watched {
    pub id: OperationId,
    pub op: FloatOp,
    /// Which operands are literals, and so exact.
    pub literals: [bool; 3],
}

pub(crate) struct Watch {
    journal: &'static Journal,
    /// How many more operations are followed.
    remaining: u64,
    /// Magnitudes that came from rounding, each at a place that its hash gives.
    rounded: Vec<u64>,
    seen: FxHashSet<(u8, OperationId)>,
}

impl Watch {
    pub fn new(journal: &'static Journal, operations: u64) -> Self {
        Self {
            journal,
            remaining: operations,
            rounded: vec![0; 1 << REMEMBERED_BITS],
            seen: FxHashSet::default(),
        }
    }

    pub fn observe(&mut self, operation: Watched, operands: &[Value], result: Value) {
        let specials = [
            (FloatClass::Nan, Event::Nan),
            (FloatClass::Infinite, Event::Infinity),
            (FloatClass::Subnormal, Event::Subnormal),
        ];
        for (class, event) in specials {
            if is(class, result) && !operands.iter().any(|&operand| is(class, operand)) {
                self.report(event, operation.id);
            }
        }
        if self.remaining > 0 {
            self.remaining -= 1;
            self.follow(operation, operands, result);
        } else {
            ORDINARY_EXPONENTS[0].store(0x7f00_0000, Relaxed);
            ORDINARY_EXPONENTS[1].store(0x7fe0_0000, Relaxed);
        }
    }

    fn follow(&mut self, operation: Watched, operands: &[Value], result: Value) {
        let was_rounded = |(&operand, literal): (&Value, bool)| {
            !literal && operand.sort().format().is_some() && {
                let (place, bits) = place(operand);
                bits != 0 && self.rounded[place] == bits
            }
        };
        let inherits = operands.iter().zip(operation.literals).any(was_rounded);
        if inherits && cancels(operation.op, operands, result) {
            self.report(Event::Cancellation, operation.id);
        }
        let raises = Op::Raises(operation.op, Exception::Inexact);
        let is_rounded = inherits
            || match operation.op {
                FloatOp::Libm(_) => !is(FloatClass::Zero, operands[0]),
                _ => eval(raises, NearestEven, operands).is_true(),
            };
        let (place, bits) = place(result);
        if is_rounded {
            self.rounded[place] = bits;
        } else if self.rounded[place] == bits {
            self.rounded[place] = 0;
        }
    }

    fn report(&mut self, event: Event, operation: OperationId) {
        if self.seen.insert((event as u8, operation)) {
            self.journal.note(&Note::Event(event, operation));
        }
    }
}

fn is(class: FloatClass, value: Value) -> bool {
    value.sort().format().is_some() && eval(Op::Is(class), NearestEven, &[value]).is_true()
}

fn magnitude(value: Value) -> f64 {
    match value.sort() {
        Sort::F64 => value.to_f64().abs(),
        _ => convert(value, Format::BINARY64, NearestEven).to_f64().abs(),
    }
}

/// Where a value is remembered, and as what. Negating or widening it changes neither.
fn place(value: Value) -> (usize, u64) {
    let bits = magnitude(value).to_bits();
    let hash = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> (64 - REMEMBERED_BITS)) as usize, bits)
}

fn cancels(op: FloatOp, operands: &[Value], result: Value) -> bool {
    let (FloatOp::Add | FloatOp::Sub | FloatOp::Fma, [.., term]) = (op, operands) else {
        return false;
    };
    let precision = result.sort().format().map_or(0, Format::precision);
    magnitude(result) * ((1u64 << (precision / 2)) as f64) < magnitude(*term)
}
