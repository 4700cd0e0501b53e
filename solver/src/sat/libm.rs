//! Lemmas that teach a solver the values of libm, which has no circuit.

use fp2bv::BitVectors;
use fpverify_cfa::range::{Range, forward};
use fpverify_cfa::{IdVec, Op, RoundingMode, Value, eval};
use fpverify_encoder::{Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuits::describe_floats;
use super::formula::{Formula, Theory, libm_call};

/// What a solver has been told.
#[derive(Default)]
pub(super) struct Lemmas {
    enclosures: FxHashSet<(Term, Vec<Range>)>,
    congruences: FxHashSet<(Term, Term)>,
}

impl Lemmas {
    /// Rules out the wrong `values` of `relevant` calls. False if there is nothing new to say.
    pub fn refute<T: Theory>(
        &mut self,
        formula: &mut Formula<T>,
        terms: &Terms,
        relevant: &[Term],
        values: &IdVec<Term, Value>,
    ) -> bool {
        let known = self.enclosures.len() + self.congruences.len();
        let mut calls = FxHashMap::default();
        for &term in relevant {
            let node = terms.node(term);
            let Some((op, mode)) = libm_call(node) else {
                continue;
            };
            let arguments: Vec<Value> = node
                .operands()
                .iter()
                .map(|&operand| values[operand])
                .collect();
            if values[term] != eval(op, mode, &arguments) {
                let cell = widest_refutation(op, mode, &arguments, values[term]);
                let premises = node
                    .operands()
                    .iter()
                    .zip(&cell)
                    .map(|(&operand, range)| formula.is_in(operand, range));
                let lemma = formula.bits().or(
                    !formula.bits().all(premises),
                    formula.is_in(term, &forward(op, mode, &cell)),
                );
                formula.require(lemma);
                self.enclosures.insert((term, cell));
            }
            let twin = *calls.entry((op, mode, arguments)).or_insert(term);
            if values[twin] != values[term] && self.congruences.insert((twin, term)) {
                let same = |(&x, &y)| formula.bits().equal(formula.word(x), formula.word(y));
                let premise = formula.bits().all(
                    terms
                        .node(twin)
                        .operands()
                        .iter()
                        .zip(node.operands())
                        .map(same),
                );
                formula.require(formula.bits().or(!premise, same((&twin, &term))));
            }
        }
        self.enclosures.len() + self.congruences.len() > known
    }
}

/// Ranges around `arguments` on which the function is seen never to give `claimed`.
fn widest_refutation(
    op: Op,
    mode: RoundingMode,
    arguments: &[Value],
    claimed: Value,
) -> Vec<Range> {
    let cell = |free_bits: u32| {
        arguments
            .iter()
            .map(|&argument| neighbourhood(argument, free_bits))
            .collect::<Vec<_>>()
    };
    let refutes = |free_bits: &u32| {
        describe_floats(&forward(op, mode, &cell(*free_bits))).is_some_and(|results| match claimed
            .is_nan()
        {
            true => !results.may_be_nan(),
            false => results.bounds().is_none_or(|(low, high)| {
                !(low.ordinal()..=high.ordinal()).contains(&claimed.ordinal())
            }),
        })
    };
    let sizes: Vec<u32> = (1..claimed.sort().width()).collect();
    let refuting = sizes.partition_point(refutes) as u32;
    // Ranges need not grow with their arguments, so bisection alone is not proof.
    cell(Some(refuting).filter(refutes).unwrap_or(0))
}

/// The numbers whose places in the order differ from that of `value` only in the last bits.
fn neighbourhood(value: Value, free_bits: u32) -> Range {
    let regular =
        |&format: &_| !value.is_nan() && Value::from_ordinal(format, value.ordinal()) == value;
    let Some(format) = value.sort().format().filter(regular) else {
        return Range::constant(value);
    };
    let (mask, infinity) = (!(-1i128 << free_bits), Value::infinity(format).ordinal());
    let end = |ordinal: i128| Value::from_ordinal(format, ordinal.clamp(!infinity, infinity));
    Range::between(end(value.ordinal() & !mask), end(value.ordinal() | mask))
}
