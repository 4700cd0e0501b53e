//! Ranges as conditions.

use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatClass, Format, Op, Sort, Value};
use fpverify_encoder::{Term, Terms};

/// A truth value that is true if a term is within a range.
pub(crate) fn describe_range(terms: &mut Terms, term: Term, range: &Range) -> Term {
    let sort = range.sort();
    let mut conditions = Vec::new();
    match range {
        _ if *range == Range::full(sort) => {}
        Range::Int(ints) => {
            let signed = ints
                .signed_bounds()
                .map(|(low, high)| (Op::SLt, [low as u128, high as u128]));
            let unsigned = ints
                .unsigned_bounds()
                .map(|(low, high)| (Op::ULt, [low, high]));
            for (less, ends) in signed.into_iter().chain(unsigned) {
                let [low, high] = ends.map(|bits| terms.constant(Value::new(sort, bits)));
                for operands in [[term, low], [high, term]] {
                    let beyond = terms.apply(less, &operands);
                    conditions.push(terms.not(beyond));
                }
            }
            let (zeros, ones) = ints.known_bits();
            let low_bits = (zeros | ones).trailing_ones().min(sort.width());
            if low_bits > 0 {
                let (bits, known) = (
                    terms.extract(term, 0, low_bits),
                    terms.int(low_bits, ones as i128),
                );
                conditions.push(terms.equal(bits, known));
            }
        }
        // Its irregular encodings include pseudo-denormals: numbers that the bounds do not cover.
        Range::Float(floats) if floats.may_be_nan() && sort == Sort::Float(Format::X87) => {}
        Range::Float(floats) => match floats.bounds() {
            None => conditions.push(terms.apply(Op::Is(FloatClass::Nan), &[term])),
            Some((low, high)) => {
                let [low, high] = [low, high].map(|end| terms.constant(end));
                for [a, b] in [[low, term], [term, high]] {
                    conditions.push(if floats.may_be_nan() {
                        let beyond = terms.apply(Op::FLt, &[b, a]);
                        terms.not(beyond)
                    } else {
                        terms.apply(Op::FLe, &[a, b])
                    });
                }
            }
        },
    }
    conditions
        .into_iter()
        .fold(terms.truth(true), |all, condition| {
            terms.and(all, condition)
        })
}
