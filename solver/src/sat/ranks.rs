//! Floats that are only compared and selected, as in sorting, stand for their ranks among each
//! other. That takes a few bits instead of 32 or 64, and keeps every model.

use crate::Query;
use crate::tuning::sat::{MAX_RANKED, MIN_COMPARISONS};
use fpverify_cfa::{FloatOp, IdVec, Op, Sort};
use fpverify_domains::Propagator;
use fpverify_encoder::{Node, Term, Terms};

/// What becomes of a term.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The same operation, on what has become of its operands.
    Kept,
    /// Any rank, if it is a float, and otherwise any value.
    Free,
}

fn role(terms: &Terms, ranges: &Propagator, term: Term) -> Role {
    let node = terms.node(term);
    let is_float = |term| terms.sort(term).format().is_some();
    let is_number = |&operand: &Term| !ranges.range(operand).float().may_be_nan();
    let is_kept = match *node {
        Node::Variable(_) => false,
        Node::Apply { op: Op::Select, .. } => true,
        Node::Apply {
            op: Op::FLt | Op::FLe | Op::FEq | Op::Float(FloatOp::Min | FloatOp::Max),
            ..
        } => node.operands().iter().all(is_number),
        _ => !is_float(term) && !node.operands().iter().copied().any(is_float),
    };
    if is_kept { Role::Kept } else { Role::Free }
}

/// A query without floats that has a model if this one has, where that is worth asking.
/// `ranges` hold in every model.
pub(super) fn ranked(Query { terms, goal }: &Query, ranges: &Propagator) -> Option<Query> {
    let mut roles: IdVec<Term, Option<Role>> = terms.ids().map(|_| None).collect();
    let mut pending = vec![*goal];
    while let Some(term) = pending.pop() {
        if roles[term].is_none() {
            roles[term] = Some(role(terms, ranges, term));
            if roles[term] == Some(Role::Kept) {
                pending.extend(terms.node(term).operands());
            }
        }
    }
    let is_float =
        |term: Term, role| roles[term] == Some(role) && terms.sort(term).format().is_some();
    let compares_choices = |&term: &Term| {
        let operands = terms.node(term).operands();
        roles[term] == Some(Role::Kept)
            && operands.len() == 2
            && operands.iter().all(|&side| terms.value(side).is_none())
            && operands.iter().any(|&side| is_float(side, Role::Kept))
    };
    let floats: Vec<_> = terms
        .ids()
        .filter(|&term| is_float(term, Role::Free))
        .collect();
    if floats.len() > MAX_RANKED || terms.ids().filter(compares_choices).count() < MIN_COMPARISONS {
        return None;
    }

    let rank = Sort::Int(floats.len().max(2).next_power_of_two().ilog2() as u8);
    let mut new = Terms::default();
    let mut copies = IdVec::<Term, Term>::default();
    for term in terms.ids() {
        let (node, sort) = (terms.node(term), terms.sort(term));
        let operands: Vec<_> = node
            .operands()
            .iter()
            .map(|&operand| copies[operand])
            .collect();
        let copy = match (roles[term], *node) {
            (None, _) => Term::default(),
            (Some(Role::Free), _) => new.variable(sort.format().map_or(sort, |_| rank)),
            (_, Node::Apply { op, .. }) => on_ranks(&mut new, op, &operands),
            _ => new.constant(terms.value(term)?),
        };
        copies.push(copy);
    }
    let mut goal = copies[*goal];
    for (&a, &b) in floats
        .iter()
        .flat_map(|a| floats.iter().map(move |b| (a, b)))
    {
        let bounds = ranges
            .range(a)
            .finite_bounds()
            .zip(ranges.range(b).finite_bounds());
        if bounds.is_some_and(|((_, high), (low, _))| high < low) {
            let is_below = new.apply(Op::ULt, &[copies[a], copies[b]]);
            goal = new.and(goal, is_below);
        }
    }
    Some(Query::slice(&new, goal).0)
}

fn on_ranks(terms: &mut Terms, op: Op, operands: &[Term]) -> Term {
    match (op, operands) {
        (Op::FLt, _) => terms.apply(Op::ULt, operands),
        (Op::FEq, _) => terms.apply(Op::Eq, operands),
        (Op::FLe, &[a, b]) => {
            let is_above = terms.apply(Op::ULt, &[b, a]);
            terms.not(is_above)
        }
        (Op::Float(op), &[a, b]) => {
            let takes_first =
                terms.apply(Op::ULt, &if op == FloatOp::Min { [a, b] } else { [b, a] });
            terms.select(takes_first, a, b)
        }
        _ => terms.apply(op, operands),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sat::formula::ranges_in_models;
    use fpverify_cfa::{Format, Id, Value};

    /// A random network of comparisons of three floats of 4 bits.
    fn network(rng: &mut fastrand::Rng) -> Query {
        let sort = Sort::Float(Format::new(2, 2).unwrap());
        let mut terms = Terms::default();
        let mut floats = Vec::from([(); 3].map(|()| terms.variable(sort)));
        let mut goal = terms.truth(true);
        for &input in floats.iter().filter(|_| rng.u8(..8) > 0) {
            let is_number = terms.apply(Op::FEq, &[input, input]);
            goal = terms.and(goal, is_number);
        }
        floats.push(terms.constant(Value::new(sort, rng.u128(..16))));
        for step in 0..12 {
            let [a, b, c, d] = [(); 4].map(|()| floats[rng.usize(..floats.len())]);
            let test = terms.apply([Op::FLt, Op::FLe, Op::FEq][rng.usize(..3)], &[a, b]);
            let test = if rng.bool() { test } else { terms.not(test) };
            let ops = [FloatOp::Min, FloatOp::Max, FloatOp::Sub];
            match ops.get(rng.usize(..5)) {
                _ if step > 7 => goal = terms.and(goal, test),
                Some(&op) => floats.push(terms.apply(Op::Float(op), &[a, b])),
                None => floats.push(terms.select(test, c, d)),
            }
        }
        Query { terms, goal }
    }

    /// By trying every value of every variable, if they have few bits in all.
    fn has_model(Query { terms, goal }: &Query) -> Option<bool> {
        let sorts: Vec<_> = terms
            .variables()
            .iter()
            .map(|&term| terms.sort(term))
            .collect();
        let offset = |at: usize| sorts[..at].iter().map(|sort| sort.width()).sum::<u32>();
        let holds = |bits: u128| {
            let values =
                terms.evaluate(|at| Value::new(sorts[at.index()], bits >> offset(at.index())));
            values[*goal].is_true()
        };
        (offset(sorts.len()) <= 15).then(|| (0..1 << offset(sorts.len())).any(holds))
    }

    #[test]
    fn ranks_keep_every_model_and_refute_some_queries() {
        let (mut rng, mut counts) = (fastrand::Rng::with_seed(1), [0; 2]);
        for round in 0..1500 {
            let query = network(&mut rng);
            let ranked = ranges_in_models(&query).and_then(|ranges| ranked(&query, &ranges));
            if let Some(is_open) = ranked.as_ref().and_then(has_model) {
                assert!(is_open || has_model(&query) == Some(false), "round {round}");
                counts[usize::from(is_open)] += 1;
            }
        }
        assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
    }
}
