//! The results of integer operations.

use super::int::{IntRange, low_bits, wrapped};
use super::interval::Interval;
use crate::Op;

/// Any integer operation but `Select`, on operands that are not empty.
pub(super) fn operation(op: Op, a: &IntRange, b: &IntRange) -> IntRange {
    match op {
        Op::And if a.width == 1 => IntRange::truths(a.ones & b.ones == 0, a.maybe & b.maybe != 0),
        Op::Or if a.width == 1 => IntRange::truths(a.ones | b.ones == 0, a.maybe | b.maybe != 0),
        Op::And => and(a, b),
        Op::Or => not(&and(&not(a), &not(b))),
        Op::Xor => xor(a, b),
        Op::Not => not(a),
        Op::Add => add(a, b),
        Op::Sub => subtract(a, b),
        Op::Mul => multiply(a, b),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => divide(op, a, b),
        Op::Shl | Op::LShr | Op::AShr => shift(op, a, b),
        Op::Eq => {
            let same = a.single().is_some() && a.single() == b.single();
            IntRange::truths(!same, !a.meet(b).is_empty())
        }
        Op::ULt => less(a.unsigned_bounds(), b.unsigned_bounds()),
        Op::SLt => less(a.signed_bounds(), b.signed_bounds()),
        Op::AddOverflows => overflows(a, b, i128::checked_add),
        Op::SubOverflows => overflows(a, b, i128::checked_sub),
        Op::MulOverflows => overflows(a, b, i128::checked_mul),
        Op::ZeroExtend(width) => IntRange::covering(width, a.pieces()).with_bits(a.ones, a.maybe),
        Op::SignExtend(width) => {
            let extend = |bits| a.reading(bits) as u128 & low_bits(width.into());
            IntRange::covering(width, a.pieces().map(|half| half.map(extend)))
                .with_bits(extend(a.ones), extend(a.maybe))
        }
        Op::Extract { low, width } => {
            let run = |half: Interval| {
                wrapped(
                    width,
                    half.low >> low,
                    (half.high >> low) - (half.low >> low),
                )
            };
            IntRange::covering(width, a.pieces().flat_map(run))
                .with_bits(a.ones >> low, a.maybe >> low)
        }
        Op::Concat => {
            let (below, shift) = (b.hull(), b.width);
            let both = |half: Interval| {
                Interval::new(
                    half.low << shift | below.low,
                    half.high << shift | below.high,
                )
            };
            IntRange::covering(a.width + b.width, a.pieces().map(both))
                .with_bits(a.ones << shift | b.ones, a.maybe << shift | b.maybe)
        }
        _ => unreachable!("{op:?} is not an operation on integers"),
    }
}

fn pairs(a: &IntRange, b: &IntRange) -> impl Iterator<Item = (Interval, Interval)> + use<> {
    let others = b.pieces();
    a.pieces()
        .flat_map(move |x| others.clone().map(move |y| (x, y)))
}

pub(super) fn not(a: &IntRange) -> IntRange {
    let mask = a.mask();
    let halves = [1, 0].map(|at| a.halves[at].map(|bits| bits ^ mask));
    IntRange {
        width: a.width,
        halves,
        ones: a.maybe ^ mask,
        maybe: a.ones ^ mask,
    }
}

fn and(a: &IntRange, b: &IntRange) -> IntRange {
    // A mask keeps the order of an interval if, of the bits that vary, it clears only the lowest.
    let keeps_order = |x: Interval, mask: Interval| {
        let cleared = x.varying_bits() & !mask.low;
        mask.is_point() && cleared & cleared.wrapping_add(1) == 0
    };
    let piece = |(x, y): (Interval, Interval)| {
        if keeps_order(x, y) || keeps_order(y, x) {
            return Interval::new(x.low & y.low, x.high & y.high);
        }
        let (varying_x, varying_y) = (x.varying_bits(), y.varying_bits());
        let most = (x.low | varying_x) & (y.low | varying_y);
        Interval::new(
            x.low & y.low & !(varying_x | varying_y),
            most.min(x.high).min(y.high),
        )
    };
    IntRange::covering(a.width, pairs(a, b).map(piece))
        .with_bits(a.ones & b.ones, a.maybe & b.maybe)
}

pub(super) fn xor(a: &IntRange, b: &IntRange) -> IntRange {
    let keeps_or_reverses_order = |x: Interval, mask: Interval| {
        mask.is_point() && [0, x.varying_bits()].contains(&(mask.low & x.varying_bits()))
    };
    let piece = |(x, y): (Interval, Interval)| {
        if keeps_or_reverses_order(x, y) || keeps_or_reverses_order(y, x) {
            return Interval::spanning(x.low ^ y.low, x.high ^ y.high);
        }
        let varying = x.varying_bits() | y.varying_bits();
        Interval::new((x.low ^ y.low) & !varying, (x.low ^ y.low) | varying)
    };
    let unknown = a.ones ^ a.maybe | b.ones ^ b.maybe;
    let known = (a.ones ^ b.ones) & !unknown;
    IntRange::covering(a.width, pairs(a, b).map(piece)).with_bits(known, known | unknown)
}

pub(super) fn add(a: &IntRange, b: &IntRange) -> IntRange {
    let piece = |(x, y): (Interval, Interval)| {
        wrapped(
            a.width,
            x.low.wrapping_add(y.low),
            (x.high - x.low) + (y.high - y.low),
        )
    };
    // A carry that is the same in the least and the greatest sum is the same in all.
    let (least, greatest) = (a.ones.wrapping_add(b.ones), a.maybe.wrapping_add(b.maybe));
    let unknown = least ^ greatest | a.ones ^ a.maybe | b.ones ^ b.maybe;
    IntRange::covering(a.width, pairs(a, b).flat_map(piece))
        .with_bits(least & !unknown, least | unknown)
}

pub(super) fn subtract(a: &IntRange, b: &IntRange) -> IntRange {
    not(&add(&not(a), b))
}

/// The extremes of a function of signed numbers that is monotone in each, unless it overflows.
fn extremes(
    range: &IntRange,
    (x, y): (Interval, Interval),
    function: impl Fn(i128, i128) -> Option<i128>,
) -> Option<(i128, i128)> {
    let mut bounds = (i128::MAX, i128::MIN);
    for (x, y) in [
        (x.low, y.low),
        (x.low, y.high),
        (x.high, y.low),
        (x.high, y.high),
    ] {
        let result = function(range.reading(x), range.reading(y))?;
        bounds = (bounds.0.min(result), bounds.1.max(result));
    }
    Some(bounds)
}

fn wrapped_bounds(width: u8, bounds: Option<(i128, i128)>) -> [Interval; 2] {
    let (start, span) = bounds.map_or((0, u128::MAX), |(low, high)| {
        (low as u128, high.abs_diff(low))
    });
    wrapped(width, start, span)
}

fn multiply(a: &IntRange, b: &IntRange) -> IntRange {
    let piece = |pair| wrapped_bounds(a.width, extremes(a, pair, i128::checked_mul));
    let known = |range: &IntRange| (range.ones ^ range.maybe).trailing_zeros();
    let zeros = |range: &IntRange| range.maybe.trailing_zeros();
    let known = low_bits((known(a) + zeros(b)).min(known(b) + zeros(a)));
    let product = a.ones.wrapping_mul(b.ones);
    IntRange::covering(a.width, pairs(a, b).flat_map(piece))
        .with_bits(product & known, product | !known)
}

fn divide(op: Op, a: &IntRange, b: &IntRange) -> IntRange {
    let piece = |(x, y): (Interval, Interval)| match op {
        Op::UDiv => [
            Interval::new(x.low / y.high, x.high / y.low),
            Interval::EMPTY,
        ],
        Op::URem => [remainders(x, y), Interval::EMPTY],
        Op::SDiv => wrapped_bounds(a.width, extremes(a, (x, y), i128::checked_div)),
        _ => {
            let size = |half: Interval| half.map(|bits| a.reading(bits).unsigned_abs());
            let Interval { low, high } = remainders(size(x), size(y));
            wrapped(
                a.width,
                if a.reading(x.low) < 0 {
                    high.wrapping_neg()
                } else {
                    low
                },
                high - low,
            )
        }
    };
    let results = IntRange::covering(a.width, pairs(a, &b.without(0)).flat_map(piece));
    if !b.contains(0) {
        return results;
    }
    let minus_one = IntRange::constant(a.width, a.mask());
    results.join(&match op {
        Op::UDiv => minus_one,
        Op::SDiv => minus_one.join(&IntRange::constant(a.width, 1)),
        _ => *a,
    })
}

fn remainders(x: Interval, y: Interval) -> Interval {
    let quotient = x.low / y.high;
    if quotient == x.high / y.low {
        Interval::new(x.low - quotient * y.high, x.high - quotient * y.low)
    } else {
        Interval::new(0, x.high.min(y.high - 1))
    }
}

fn shift(op: Op, a: &IntRange, amounts: &IntRange) -> IntRange {
    let (width, Interval { low, high }) = (u128::from(a.width), amounts.hull());
    let possible = |&amount: &u128| amount == width || amounts.contains(amount);
    let by = |amount: u128| {
        let amount = amount as u32;
        let shifted = |bits: u128| match op {
            Op::Shl => bits.unbounded_shl(amount),
            Op::LShr => bits.unbounded_shr(amount),
            _ => a.reading(bits).unbounded_shr(amount) as u128 & a.mask(),
        };
        let piece = |half: Interval| match op {
            Op::Shl if half.high - half.low > a.mask().unbounded_shr(amount) => {
                wrapped_bounds(a.width, None)
            }
            Op::Shl => wrapped(a.width, shifted(half.low), shifted(half.high - half.low)),
            _ => [half.map(shifted), Interval::EMPTY],
        };
        IntRange::covering(a.width, a.pieces().flat_map(piece))
            .with_bits(shifted(a.ones), shifted(a.maybe))
    };
    let results = (low.min(width)..=high.min(width)).filter(possible).map(by);
    results.fold(IntRange::empty(a.width), |all, one| all.join(&one))
}

fn less<N: Ord>(a: Option<(N, N)>, b: Option<(N, N)>) -> IntRange {
    a.zip(b).map_or(IntRange::empty(1), |(a, b)| {
        IntRange::truths(a.1 >= b.0, a.0 < b.1)
    })
}

fn overflows(a: &IntRange, b: &IntRange, exact: fn(i128, i128) -> Option<i128>) -> IntRange {
    let greatest = (a.mask() >> 1) as i128;
    let (mut fits, mut wraps) = (false, false);
    for pair in pairs(a, b) {
        let bounds = extremes(a, pair, exact);
        fits |= bounds.is_none_or(|(low, high)| low <= greatest && high >= !greatest);
        wraps |= bounds.is_none_or(|(low, high)| low < !greatest || high > greatest);
    }
    IntRange::truths(fits, wraps)
}
