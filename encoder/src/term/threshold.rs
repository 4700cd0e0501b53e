//! Comparisons of one integer with different constants, of which one implies the other.
//!
//! The exits of a loop up to an unknown count are told apart by such. Without these rewrites, an
//! element that the loop has written would depend on every one of them.

use super::{Term, Terms};
use fpverify_cfa::Op;

/// The condition that `(subject < limit) == is_below`.
struct Threshold {
    subject: Term,
    comparison: Op,
    limit: i128,
    is_below: bool,
}

impl Terms {
    fn threshold(&self, condition: Term) -> Option<Threshold> {
        let negated = self.operands_of(condition, Op::Not).map(|[it, ..]| it);
        let positive = negated.unwrap_or(condition);
        let (comparison @ (Op::ULt | Op::SLt), [a, b, _]) = self.operation(positive)? else {
            return None;
        };
        let number = |term| match comparison {
            Op::SLt => Some(self.value(term)?.signed()),
            _ => i128::try_from(self.value(term)?.bits()).ok(),
        };
        let (subject, limit, is_below) = match number(b) {
            Some(limit) => (a, limit, true),
            None => (b, number(a)?.checked_add(1)?, false),
        };
        Some(Threshold {
            subject,
            comparison,
            limit,
            is_below: is_below == negated.is_none(),
        })
    }

    /// Whether a condition compares an integer with a constant.
    pub(crate) fn is_threshold(&self, condition: Term) -> bool {
        self.threshold(condition).is_some()
    }

    /// If one of two conditions visibly implies the other: that one, and then the other.
    pub(super) fn by_strength(&self, a: Term, b: Term) -> Option<[Term; 2]> {
        let (x, y) = (self.threshold(a)?, self.threshold(b)?);
        let is_alike =
            (x.subject, x.comparison, x.is_below) == (y.subject, y.comparison, y.is_below);
        is_alike.then_some(match (x.limit < y.limit) == x.is_below {
            true => [a, b],
            false => [b, a],
        })
    }

    /// One select for two that are nested, if their conditions and arms allow it.
    pub(super) fn flatten_select(
        &mut self,
        outer: Term,
        then: Term,
        otherwise: Term,
    ) -> Option<Term> {
        if let Some([inner, x, y]) = self.operands_of(then, Op::Select)
            && let Some([stronger, _]) = self.by_strength(outer, inner)
            && (stronger == outer || y == otherwise)
        {
            return Some(self.select(stronger, x, otherwise));
        }
        let [inner, x, y] = self.operands_of(otherwise, Op::Select)?;
        let [_, weaker] = self.by_strength(outer, inner)?;
        (weaker == outer || x == then).then(|| self.select(weaker, then, y))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fpverify_cfa::{RoundingMode, Sort, Value};

    #[test]
    fn rewrites_keep_the_value_on_every_input() {
        let (mut random, mut saved) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let mut terms = Terms::default();
            let subject = terms.variable(Sort::Int(3));
            let [a, b] = [(); 2].map(|()| {
                let mut operands = [subject, terms.int(3, random.u8(..8))];
                random.shuffle(&mut operands);
                let plain = terms.apply([Op::ULt, Op::SLt][random.usize(..2)], &operands);
                if random.bool() {
                    terms.not(plain)
                } else {
                    plain
                }
            });
            let [x, y, z] = [(); 3].map(|()| terms.int(8, random.u8(2..5)));
            let inner = terms.select(b, x, y);
            let pairs = [
                (Op::And, &[a, b][..]),
                (Op::Or, &[a, b]),
                (Op::Select, &[a, inner, z]),
                (Op::Select, &[a, z, inner]),
            ]
            .map(|(op, operands)| {
                let plain = terms.apply_verbatim(op, RoundingMode::NearestEven, operands);
                (plain, terms.apply(op, operands))
            });
            saved += usize::from(a != b && [a, b].contains(&pairs[0].1));
            for number in 0..8 {
                let values = terms.evaluate(|_| Value::int(3, number));
                for (plain, rewritten) in pairs {
                    assert_eq!(values[plain], values[rewritten]);
                }
            }
        }
        assert!(saved > 300);
    }
}
