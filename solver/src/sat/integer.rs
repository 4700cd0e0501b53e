//! The operations on integers, as bit-vectors.

use fp2bv::BitVectors;
use fpverify_cfa::Op;
use fpverify_cfa::range::IntRange;

/// An operation whose operands are `x` and, if it has two, `y`.
pub(super) fn apply<B: BitVectors>(b: &B, op: Op, x: B::Word, y: B::Word) -> B::Word {
    let width = b.width(x);
    let truth = |bit| b.repeat(bit, 1);
    let differ = |x, y| b.xor(b.top_bit(x), b.top_bit(y));
    match op {
        Op::Add => b.add(x, y),
        Op::Sub => b.subtract(x, y),
        Op::Mul => b.multiply(x, y, width),
        Op::UDiv => divide(b, x, y).0,
        Op::URem => divide(b, x, y).1,
        Op::SDiv => b.negate_if(differ(x, y), divide(b, magnitude(b, x), magnitude(b, y)).0),
        Op::SRem => b.negate_if(b.top_bit(x), divide(b, magnitude(b, x), magnitude(b, y)).1),
        Op::And => b.bitwise_and(x, y),
        Op::Or => b.bitwise_or(x, y),
        Op::Xor => b.bitwise_xor(x, y),
        Op::Not => b.complement(x),
        Op::Shl => b.shift_left(x, y),
        Op::LShr => b.shift_right(x, y),
        Op::AShr => b.complement_if(
            b.top_bit(x),
            b.shift_right(b.complement_if(b.top_bit(x), x), y),
        ),
        Op::Eq => truth(b.equal(x, y)),
        Op::ULt => truth(b.less(x, y)),
        Op::SLt => truth(b.less_signed(x, y)),
        Op::AddOverflows => truth(b.and(!differ(x, y), differ(x, b.add(x, y)))),
        Op::SubOverflows => truth(b.and(differ(x, y), differ(x, b.subtract(x, y)))),
        Op::MulOverflows => {
            let product = b.multiply(magnitude(b, x), magnitude(b, y), 2 * width);
            let largest = b.increment(b.resize(b.ones(width - 1), 2 * width), differ(x, y));
            truth(b.less(largest, product))
        }
        Op::ZeroExtend(width) => b.resize(x, width.into()),
        Op::SignExtend(width) => b.resize_signed(x, width.into()),
        Op::Extract { low, width } => b.extract(x, low.into(), width.into()),
        Op::Concat => b.concat(x, y),
        _ => unreachable!("{op:?} is not an operation on integers"),
    }
}

fn magnitude<B: BitVectors>(b: &B, word: B::Word) -> B::Word {
    b.negate_if(b.top_bit(word), word)
}

/// The unsigned quotient and remainder; all ones and the dividend for a zero divisor.
fn divide<B: BitVectors>(b: &B, dividend: B::Word, divisor: B::Word) -> (B::Word, B::Word) {
    let width = b.width(dividend);
    let (quotient, remainder) = b.long_divide(b.zeros(width), dividend, divisor);
    let undefined = b.is_zero(divisor);
    (
        b.select(undefined, b.ones(width), quotient),
        b.select(undefined, dividend, remainder),
    )
}

/// Whether `word` has the known bits and the bounds of `range`, and `word` with those bits fixed.
pub(super) fn restrict<B: BitVectors>(b: &B, word: B::Word, range: &IntRange) -> (B::Bit, B::Word) {
    let (Some(unsigned), Some(signed)) = (range.unsigned_bounds(), range.signed_bounds()) else {
        return (b.truth(false), word);
    };
    let width = b.width(word);
    let constant = |value| b.constant(width, value);
    let (clear, set) = range.known_bits();
    let mut fixed = word;
    if clear | set != 0 {
        fixed = b.bitwise_or(b.bitwise_and(word, constant(!(clear | set))), constant(set));
    }
    // Copies of the sign above a small signed value need no gates of their own.
    let significant =
        129 - (signed.0 ^ signed.0 >> 127 | signed.1 ^ signed.1 >> 127).leading_zeros();
    let fixed = b.resize_signed(b.resize(fixed, significant.min(width)), width);
    let outside = [
        b.less(fixed, constant(unsigned.0)),
        b.less(constant(unsigned.1), fixed),
        b.less_signed(fixed, constant(signed.0 as u128)),
        b.less_signed(constant(signed.1 as u128), fixed),
    ];
    (b.and(b.equal(word, fixed), !b.any(outside)), fixed)
}
