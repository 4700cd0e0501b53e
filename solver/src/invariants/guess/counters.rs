//! Linear equalities among induction variables. A pointer that walks an array while a counter
//! runs down is at its start plus a multiple of what the counter has lost.

use crate::tuning::invariants::MAX_CANDIDATES;
use fpverify_cfa::Op;
use fpverify_encoder::{LoopSummary, LoopVariable, Term, Terms};

pub(super) fn guesses(terms: &mut Terms, summary: &LoopSummary) -> Vec<Term> {
    let with_stride = |it: &LoopVariable| {
        let [base, stride, _] = terms.operands_of(it.next, Op::Add)?;
        (base == it.current).then_some((*it, terms.value(stride)?.signed()))
    };
    let mut counters: Vec<_> = summary.variables.iter().filter_map(with_stride).collect();
    counters.sort_by_key(|&(_, stride)| stride.unsigned_abs());
    // The counter with the smallest stride is the clock, in terms of which the others are written.
    let Some((&(clock, tick), others)) = counters.split_first() else {
        return Vec::new();
    };
    let in_step = others
        .iter()
        .filter(|&&(_, stride)| stride.checked_rem(tick) == Some(0));
    let guess = |&(other, stride): &(LoopVariable, i128)| {
        let width = terms.sort(other.current).width();
        let [now, start] =
            [clock.current, clock.initial].map(|count| match terms.sort(count).width() < width {
                true => terms.apply(Op::SignExtend(width as u8), &[count]),
                false => terms.resize(count, width),
            });
        let (elapsed, ratio) = (
            terms.apply(Op::Sub, &[now, start]),
            terms.int(width, stride / tick),
        );
        let distance = terms.apply(Op::Mul, &[elapsed, ratio]);
        let place = terms.apply(Op::Add, &[other.initial, distance]);
        terms.equal(other.current, place)
    };
    in_step.take(MAX_CANDIDATES).map(guess).collect()
}
