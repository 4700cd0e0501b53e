//! Finds in the log where NaNs, infinities, subnormal numbers and harmful cancellations arise.
//!
//! A cancellation is harmful only if an operand was rounded. To know that, the first operations of
//! a run are all logged, and their inexact results are remembered by value. After those, only
//! results that are not normal numbers are.

use crate::binary::Shape;
use crate::observations::{Event, SiteId};
use crate::sites::What;
use crate::tuning::REMEMBERED_BITS;
use fpverify_cfa::RoundingMode::NearestEven;
use fpverify_cfa::{Exception, FloatOp, Format, Op, Sort, Value, convert, eval};
use std::num::FpCategory;

/// One lane of an operation.
struct Record<'r> {
    what: What,
    lane: u32,
    op: Option<FloatOp>,
    from: Format,
    to: Format,
    /// The bits of the operands that are floats.
    floats: &'r [u64],
    words: &'r [u64],
    result: u64,
}

/// The events to tell of, in order. The first `followed` records have no gaps.
pub(super) fn events(
    records: impl Iterator<Item = [u64; 5]>,
    followed: u64,
    sites: &[(SiteId, What, SiteId)],
) -> Vec<(Event, SiteId)> {
    let mut events: Vec<(Event, SiteId)> = Vec::new();
    // Magnitudes that came from rounding, each at a place that its hash gives.
    let mut rounded = vec![0; 1 << REMEMBERED_BITS];
    for (words, nth) in records.zip(0..) {
        let Some(&(site, what, _)) = sites.get(words[0] as u32 as usize) else {
            continue;
        };
        let (op, from, to, floats) = match what {
            What::Vector(form, _) if matches!(form.shape, Shape::FromInteger { .. }) => {
                (Some(form.op()), form.from, form.to, 0)
            }
            What::Vector(form, _) => (Some(form.op()), form.from, form.to, form.arity()),
            What::Call {
                op, format, arity, ..
            } => (op, format, format, arity.min(3)),
            _ => continue,
        };
        let (lane, floats) = ((words[0] >> 32) as u32, &words[1..=floats]);
        let record = Record {
            what,
            lane,
            op,
            from,
            to,
            floats,
            words: &words[1..4],
            result: words[4],
        };
        let is_new = |event: Event| {
            let is_elsewhere = |at| event.is_told_everywhere() && at != site;
            (events.iter()).all(|&(own, at)| own != event || is_elsewhere(at))
        };
        let cancels = nth < followed && is_new(Event::Cancellation) && record.follow(&mut rounded);
        if let Some(event) = record
            .unusual()
            .or(cancels.then_some(Event::Cancellation))
            .filter(|&own| is_new(own))
        {
            events.push((event, site));
        }
    }
    events
}

fn magnitude(format: Format, bits: u64) -> f64 {
    match format.width() {
        32 => f32::from_bits(bits as u32).abs().into(),
        _ => f64::from_bits(bits).abs(),
    }
}

fn class(format: Format, bits: u64) -> FpCategory {
    match format.width() {
        32 => f32::from_bits(bits as u32).classify(),
        _ => f64::from_bits(bits).classify(),
    }
}

/// Where a value is remembered, and as what. Negating or widening it changes neither.
fn place(format: Format, bits: u64) -> (usize, u64) {
    let bits = magnitude(format, bits).to_bits();
    let hash = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> (64 - REMEMBERED_BITS)) as usize, bits)
}

impl Record<'_> {
    fn unusual(&self) -> Option<Event> {
        let own = class(self.to, self.result);
        let event = match own {
            FpCategory::Nan => Event::Nan,
            FpCategory::Infinite => Event::Infinity,
            FpCategory::Subnormal => Event::Subnormal,
            FpCategory::Zero | FpCategory::Normal => return None,
        };
        self.floats
            .iter()
            .all(|&bits| class(self.from, bits) != own)
            .then_some(event)
    }

    /// Remembers whether the result was rounded, and tells whether rounded operands cancelled in it.
    fn follow(&self, rounded: &mut [u64]) -> bool {
        let was_rounded =
            |&bits: &u64| matches!(place(self.from, bits), (at, bits @ 1..) if rounded[at] == bits);
        let inherits = self.floats.iter().any(was_rounded);
        let (at, bits) = place(self.to, self.result);
        if inherits || self.is_inexact() {
            rounded[at] = bits;
        } else if rounded[at] == bits {
            rounded[at] = 0;
        }
        let (true, Some(FloatOp::Add | FloatOp::Sub | FloatOp::Fma), &[.., term]) =
            (inherits, self.op, self.floats)
        else {
            return false;
        };
        magnitude(self.to, self.result) * ((1u64 << (self.to.precision() / 2)) as f64)
            < magnitude(self.from, term)
    }

    fn is_inexact(&self) -> bool {
        let value = |format, bits: u64| Value::new(Sort::Float(format), bits.into());
        let operands = match self.what {
            What::Vector(form, _) => form.operands(self.lane, |operand, _| self.words[operand]),
            _ => self
                .floats
                .iter()
                .map(|&bits| value(self.from, bits))
                .collect(),
        };
        match self.op {
            Some(op @ FloatOp::Libm(_)) => {
                let widen = |value| convert(value, Format::X87, NearestEven);
                let operands: Vec<_> = operands.into_iter().map(widen).collect();
                eval(Op::Float(op), NearestEven, &operands) != widen(value(self.to, self.result))
            }
            // With no wider function at hand, a result that ends in many zeros is taken for exact.
            None => self.result as u16 != 0,
            Some(op) => eval(Op::Raises(op, Exception::Inexact), NearestEven, &operands).is_true(),
        }
    }
}
