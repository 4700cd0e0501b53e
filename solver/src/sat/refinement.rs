//! Counterexample-guided abstraction refinement (Clarke et al., 2000; for bit-vectors, Bryant et al.,
//! "Deciding bit-vector arithmetic with abstraction", 2007).
//!
//! The first formula has no circuits for costly arithmetic, whose results are free instead. So it has
//! every model of the query, and if it has none the query is refuted. A model is evaluated on the real
//! operations. If the goal is then false, the operations that the model relied on get their circuits.

use fp2bv::BitVectors;
use fpverify_cfa::{IdVec, Value};
use fpverify_encoder::VariableId;

use super::Failure;
use super::abstraction::{Abstraction, evaluate, relevant};
use super::formula::{Formula, Theory, ranges_in_models};
use super::libm::Lemmas;
use super::ranks::ranked;
use super::worker::Turns;
use crate::tableau::Tableau;
use crate::{Answer, Model, Query};
use fpverify_domains::Propagator;

/// A solver for conjunctions of bits of `B`.
pub(super) trait Solver<B: BitVectors> {
    /// Adds `conditions` to the earlier ones. If all can hold, gives the values of `inputs`.
    fn solve(
        &mut self,
        b: &B,
        conditions: &[B::Bit],
        inputs: &[B::Word],
        turns: &Turns,
    ) -> Result<Option<Vec<u128>>, Failure>;
}

pub(super) fn solve<T: Theory, S: Solver<T::Bits>>(
    query: &Query,
    uses_ranges: bool,
    new_solver: impl Fn() -> S,
    turns: &Turns,
) -> Result<Answer, Failure> {
    if !uses_ranges {
        return solve_within::<T, S>(query, None, &new_solver, turns);
    }
    let Some((rest, origins)) = without_refuted_cases(query, turns)? else {
        return solve_with_ranges::<T, S>(query, new_solver, turns);
    };
    let values = match solve_with_ranges::<T, S>(&rest, new_solver, turns)? {
        Answer::Satisfiable(values) => values,
        other => return Ok(other),
    };
    let variables = query.terms.variables().iter();
    let mut model: Model = variables
        .map(|&it| Value::new(query.terms.sort(it), 0))
        .collect();
    for (&origin, value) in origins.iter().zip(values) {
        model[origin] = value;
    }
    debug_assert!(query.terms.evaluate(|variable| model[variable])[query.goal].is_true());
    Ok(Answer::Satisfiable(model))
}

/// For each variable of a smaller query, the one that it stands for.
type Origins = IdVec<VariableId, VariableId>;

/// What is left of a query after rewriting, if that is less.
fn without_refuted_cases(
    query: &Query,
    turns: &Turns,
) -> Result<Option<(Query, Origins)>, Failure> {
    let mut terms = query.terms.clone();
    let mut tableau = Tableau::new(&terms, terms.truth(true));
    tableau.begin(&terms, query.goal);
    while tableau.advance(&mut terms) {
        turns.proceed()?;
    }
    Ok(tableau
        .residue(&mut terms)
        .map(|goal| Query::slice(&terms, goal)))
}

fn solve_with_ranges<T: Theory, S: Solver<T::Bits>>(
    query: &Query,
    new_solver: impl Fn() -> S,
    turns: &Turns,
) -> Result<Answer, Failure> {
    let Some(ranges) = ranges_in_models(query) else {
        return Ok(Answer::Unsatisfiable);
    };
    if let Some(ranked) = ranked(query, &ranges)
        && solve_within::<T, S>(&ranked, ranges_in_models(&ranked), &new_solver, turns)?
            == Answer::Unsatisfiable
    {
        return Ok(Answer::Unsatisfiable);
    }
    solve_within::<T, S>(query, Some(ranges), &new_solver, turns)
}

fn solve_within<T: Theory, S: Solver<T::Bits>>(
    query: &Query,
    ranges: Option<Propagator>,
    new_solver: impl Fn() -> S,
    turns: &Turns,
) -> Result<Answer, Failure> {
    let Query { terms, goal } = query;
    let mut abstraction = Abstraction::coarsest(terms);
    loop {
        let mut formula =
            Formula::<T>::new(query, ranges.as_ref(), &abstraction, || turns.proceed())?;
        let (mut solver, mut lemmas) = (new_solver(), Lemmas::default());
        loop {
            let conditions = formula.take_conditions();
            let (free, words): (Vec<_>, Vec<_>) = formula.free_terms().iter().copied().unzip();
            let Some(bits) = solver.solve(formula.bits(), &conditions, &words, turns)? else {
                return Ok(Answer::Unsatisfiable);
            };
            let value = |(&term, bits)| (term, Value::new(terms.sort(term), bits));
            let claimed = evaluate(terms, &free.iter().zip(bits).map(value).collect());
            let model: Model = terms
                .variables()
                .iter()
                .map(|&term| claimed[term])
                .collect();
            if terms.evaluate(|variable| model[variable])[*goal].is_true() {
                return Ok(Answer::Satisfiable(model));
            }
            let relevant = relevant(terms, *goal, &claimed);
            debug_assert_eq!(relevant.first(), Some(goal));
            if abstraction.refine(terms, &relevant) {
                break;
            }
            if !lemmas.refute(&mut formula, terms, &relevant, &claimed) {
                return Err(Failure::Inexact);
            }
            turns.proceed()?;
        }
    }
}
