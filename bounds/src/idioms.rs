//! Recognizes groups of operations that together have a simple meaning in real numbers, which each
//! of them alone would hide.
//!
//! For example, `a < b ? a : b` becomes a minimum. That is continuous, so its error does not jump
//! when the two runs take different arms.

use crate::build::{Builder, Copies, unrounded};
use crate::interval::Interval;
use crate::tape::{Comparison, Kind, Node, NodeId};
use fpverify_cfa::{FloatOp, Op, RoundingMode, Value};
use fpverify_domains::reals::{Sign, power_of_two};
use fpverify_domains::view::{self, Exact, Signed};
use fpverify_encoder::{self as encoder, Term, Terms};

impl Builder {
    /// The node of a term that ends such a group. `operands` are the nodes of its own operands.
    pub fn idiom(
        &mut self,
        terms: &Terms,
        term: Term,
        operands: [NodeId; 3],
        copies: &Copies,
    ) -> Option<NodeId> {
        self.extreme(terms, term, operands)
            .or_else(|| self.rounding_by_shift(terms, term, copies))
            .or_else(|| self.sign_by_mask(terms, term, copies))
            .or_else(|| self.unsigned_field(terms, term, copies))
    }

    /// A choice as a maximum or a minimum, if it is one.
    fn extreme(
        &mut self,
        terms: &Terms,
        term: Term,
        [condition, then, otherwise]: [NodeId; 3],
    ) -> Option<NodeId> {
        let [test, first, second] = terms.operands_of(term, Op::Select)?;
        let (op, [left, right, _]) = terms.operation(test)?;
        let Kind::Compare(comparison) = self.tape.nodes[condition].kind else {
            return None;
        };
        let signed = |term| {
            terms
                .operands_of(term, Op::FNeg)
                .map_or(Signed::from(term), |it| -Signed::from(it[0]))
        };
        let (sides, arms) = ([left, right].map(signed), [first, second].map(signed));
        let sign = view::extreme(op, sides, arms, |term| terms.is_zero(term)).or_else(|| {
            self.clamp(condition, then, otherwise)
                .filter(|_| comparison != Comparison::Equal)
        })?;
        self.tape.priors[condition].as_point().is_none().then(|| {
            let node = Node {
                span: self.tape.nodes[condition].span,
                op: Some((Op::Select, RoundingMode::NearestEven)),
                ..self.node(
                    unrounded(Exact::Extreme(sign)),
                    terms.sort(term),
                    &[then, otherwise],
                )
            };
            self.push(node)
        })
    }

    /// Recognizes a clamp: `x > high ? high : max(x, low)` is the minimum of its arms if
    /// `low <= high`, and its mirror image is their maximum. Gives `Minus` for a minimum and `Plus`
    /// for a maximum.
    fn clamp(&self, condition: NodeId, limit: NodeId, rest: NodeId) -> Option<Sign> {
        let ([less, greater, _], inner) =
            (self.tape.nodes[condition].operands, &self.tape.nodes[rest]);
        let Some(Exact::Extreme(sign)) = inner.exact() else {
            return None;
        };
        let (bound, subject) = if sign == Sign::Plus {
            (less, greater)
        } else {
            (greater, less)
        };
        let other = inner.operands[1 - inner.operands().iter().position(|&it| it == subject)?];
        let [low, high] = if sign == Sign::Plus {
            [other, limit]
        } else {
            [limit, other]
        }
        .map(|it| self.tape.priors[it].both());
        (bound == limit && low.high <= high.low).then_some(-sign)
    }

    /// Recognizes `(x + 0x1.8p52) - 0x1.8p52`, the idiom that rounds `x` to a whole number. In
    /// exact arithmetic it would be just `x`. But where the result of each operation is converted
    /// to bits and back, the exact run rounds too, so both runs compute the nearest whole number.
    fn rounding_by_shift(&mut self, terms: &Terms, term: Term, copies: &Copies) -> Option<NodeId> {
        let (sort, nearest) = (terms.sort(term), RoundingMode::NearestEven);
        let rounded = |term, op| {
            let [bits, ..] = terms.operands_of(term, Op::FromBits(sort.format()?))?;
            let [sum, ..] = terms.operands_of(bits, Op::ToBits)?;
            matches!(terms.node(sum), encoder::Node::Apply { mode, .. } if *mode == nearest)
                .then(|| terms.operands_of(sum, Op::Float(op)))?
        };
        let [sum, shift, _] = rounded(term, FloatOp::Sub)?;
        let [a, b, _] = rounded(sum, FloatOp::Add).filter(|it| it[..2].contains(&shift))?;
        let (x, shift) = (
            copies[if a == shift { b } else { a }]?,
            Interval::of_value(terms.value(shift)?),
        );
        // The floats from here to twice as much are the whole numbers.
        let least = power_of_two(sort.format()?.precision() as i32 - 1);
        let sums = self.tape.priors[x].both() + shift;
        (shift.is_point()
            && shift.low % 2.0 == 0.0
            && least <= sums.low
            && sums.high <= 2.0 * least)
            .then(|| {
                let op = Op::Float(FloatOp::RoundToIntegral(Some(nearest)));
                let x = self.fusible(x, (op, nearest));
                self.operation(op, nearest, sort, [x; 3], false)
            })
    }

    /// Recognizes a mask that clears, flips or sets the sign bit of a float, or that takes it from
    /// another.
    fn sign_by_mask(&mut self, terms: &Terms, term: Term, copies: &Copies) -> Option<NodeId> {
        let (sort, nearest) = (terms.sort(term), RoundingMode::NearestEven);
        let [bits, ..] = terms.operands_of(term, Op::FromBits(sort.format()?))?;
        let sign = 1 << (sort.width() - 1);
        // The float whose bits an operation combines with a mask.
        let masked = |bits, op, mask| {
            let [a, b, _] = terms.operands_of(bits, op)?;
            let is_mask = |it| terms.value(it).is_some_and(|it| it.bits() == mask);
            let [whole, _] = [[a, b], [b, a]].into_iter().find(|it| is_mask(it[1]))?;
            let [float, ..] = terms.operands_of(whole, Op::ToBits)?;
            copies[float].filter(|_| terms.sort(float) == sort)
        };
        let size_and_sign = || {
            let [a, b, _] = terms.operands_of(bits, Op::Or)?;
            let parts =
                |[a, b]: [Term; 2]| masked(a, Op::And, sign - 1).zip(masked(b, Op::And, sign));
            [[a, b], [b, a]].into_iter().find_map(parts)
        };
        if let Some((size, sign)) = size_and_sign() {
            let [size, sign] = [size, sign].map(|it| self.stored(it));
            return Some(self.operation(Op::CopySign, nearest, sort, [size, sign, sign], false));
        }
        let idioms: [(_, _, &[Op]); 3] = [
            (Op::And, sign - 1, &[Op::FAbs]),
            (Op::Xor, sign, &[Op::FNeg]),
            (Op::Or, sign, &[Op::FAbs, Op::FNeg]),
        ];
        let (float, steps) = (idioms.into_iter())
            .find_map(|(op, mask, steps)| Some((masked(bits, op, mask)?, steps)))?;
        let float = self.stored(float);
        Some(steps.iter().fold(float, |it, &op| {
            self.operation(op, nearest, sort, [it; 3], false)
        }))
    }

    /// Wraps a float in a [`Kind::Stored`] node, if its exact value may be no float.
    fn stored(&mut self, float: NodeId) -> NodeId {
        let Node {
            sort, is_shared, ..
        } = self.tape.nodes[float];
        let Some(format) = sort.format().filter(|_| !is_shared) else {
            return float;
        };
        let op = (
            Op::Float(FloatOp::Convert(format)),
            RoundingMode::NearestEven,
        );
        self.push(Node {
            op: Some(op),
            ..self.node(Kind::Stored, sort, &[float])
        })
    }

    /// Recognizes some bits of a word as an unsigned number, such as the exponent of a float. The
    /// tape reads integers as signed, so the field alone would wrap between 127 and 128.
    fn unsigned_field(&mut self, terms: &Terms, term: Term, copies: &Copies) -> Option<NodeId> {
        let (sort, mode) = (terms.sort(term), RoundingMode::NearestEven);
        let width = sort.width() as u8;
        let [field, ..] = terms.operands_of(term, Op::ZeroExtend(width))?;
        let (op, [word, ..]) = terms.operation(field)?;
        let Op::Extract {
            low: low @ 1..,
            width: bits,
        } = op
        else {
            return None;
        };
        let whole = Some(terms.sort(word)).filter(|it| it.width() >= sort.width())?;
        let steps = [(Op::LShr, u128::from(low)), (Op::And, (1 << bits) - 1)];
        let value = steps
            .into_iter()
            .fold(copies[word]?, |value, (op, number)| {
                let number = self.constant(Value::new(whole, number));
                self.operation(op, mode, whole, [value, number, number], false)
            });
        Some(match whole == sort {
            true => value,
            false => self.operation(Op::Extract { low: 0, width }, mode, sort, [value; 3], false),
        })
    }
}
