//! Where to split a box so that more of its terms have a meaning in real arithmetic.

use super::scene::Scene;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Format, Op, Sort, Value};
use fpverify_encoder::{Node, Term};

/// A term, and two ranges that share out its values.
pub(crate) type Split = (Term, [Range; 2]);

/// The first of these splits that applies to a live term, the oldest term first:
///
/// 1. NaNs from numbers;
/// 2. the two signs of a factor;
/// 3. infinities from finite numbers;
/// 4. zero from the other values of a divisor, or of an argument to the library;
/// 5. quotients above one from those below;
/// 6. factors and products that are near underflow from those that are not.
pub(super) fn choose(scene: &Scene, live: &[Term]) -> Option<Split> {
    let range = |term| scene.ranges.range(term);
    let floats = || {
        live.iter()
            .filter_map(|&term| Some((term, scene.terms.sort(term).format()?)))
    };
    let [mut factors, mut products, mut quotients, mut zeros] = [(); 4].map(|()| Vec::new());
    for &term in live {
        let node = scene.terms.node(term);
        let Node::Apply { op, operands, .. } = *node else {
            continue;
        };
        match op {
            Op::Float(FloatOp::Mul) if operands[0] == operands[1] => {}
            Op::Float(FloatOp::Mul | FloatOp::Div) | Op::FAbs | Op::Raises(FloatOp::Div, _) => {
                factors.extend(node.operands());
            }
            Op::Float(FloatOp::Libm(_)) => {
                zeros.push(operands[0]);
                continue;
            }
            _ => continue,
        }
        products.extend(matches!(op, Op::Float(_)).then_some(term));
        zeros.extend(matches!(op, Op::Float(FloatOp::Div) | Op::Raises(..)).then_some(operands[1]));
        let is_ratio = op == Op::Float(FloatOp::Div) && scene.terms.value(operands[1]).is_none();
        quotients.extend(is_ratio.then_some(term));
    }
    factors.sort_unstable();
    // Cuts off the numbers that are at least, or more than, some size.
    let cut = |term: Term, last_inside: &dyn Fn(Format) -> i128| {
        let Sort::Float(format) = scene.terms.sort(term) else {
            return None;
        };
        let last = last_inside(format);
        [last, !last - 1].into_iter().find_map(|ordinal| {
            let halves = range(term).split_after(Value::from_ordinal(format, ordinal));
            (!halves.iter().any(Range::is_empty)).then_some((term, halves))
        })
    };
    let power = |format: Format, exponent: i32| {
        i128::from(exponent - format.min_exponent() + 1) << (format.precision() - 1)
    };
    let nan = |(term, _)| {
        let floats = range(term).float();
        (floats.may_be_nan() && floats.bounds().is_some())
            .then(|| Some((term, range(term).split()?)))?
    };
    let sign = |&term: &Term| {
        let (low, high) = range(term).float().real_bounds()?;
        (low < 0.0 && high > 0.0).then(|| Some((term, range(term).split()?)))?
    };
    let finite = |(term, _)| cut(term, &|format| Value::infinity(format).ordinal() - 1);
    let one = |&term: &Term| cut(term, &|format| power(format, 0));
    let tiny = |&term: &Term| cut(term, &|format| power(format, format.min_exponent() + 1) - 1);
    (floats().find_map(nan))
        .or_else(|| factors.iter().find_map(sign))
        .or_else(|| floats().find_map(finite))
        .or_else(|| zeros.iter().find_map(|&term| cut(term, &|_| 0)))
        .or_else(|| quotients.iter().find_map(one))
        .or_else(|| factors.iter().chain(&products).find_map(tiny))
}
