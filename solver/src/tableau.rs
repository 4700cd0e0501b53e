//! Refutation by case analysis and rewriting: a semantic tableau (Smullyan, "First-order logic",
//! 1968) whose atoms are simplified in the context of their branch.
//!
//! A specification often repeats the program: `c ? y == a * b : y == 0` after
//! `if (c) y = a * b; else y = 0`. Where `c` is known, the selection in `y` folds, both sides become
//! one shared term, and the comparison is decided whatever the product is. So operations act as
//! uninterpreted functions with ranges, and none needs a circuit.
//!
//! A goal is first taken apart into *cases*, by splitting its newest conjunct while that is a
//! disjunction. This gives a case for each conjunct of a failed assertion. In a case, all conjuncts
//! narrow the ranges, but only the newest few are rewritten and split further. A case is refuted if
//! each of its branches ends in a contradiction. Any other case stays open, for another method.

use crate::tuning::tableau::{MAX_BRANCHES, MAX_CASES, MAX_CONJUNCTS, MAX_TERMS, VISIT, WASTE};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Work, charge, measure};
use fpverify_cfa::{FloatClass, FloatOp, Op, Sort};
use fpverify_domains::{Literal, Shape};
use fpverify_encoder::{Facts, Node, Term, Terms, implied_range};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Refutes goals, one after another, where some context holds.
pub(crate) struct Tableau {
    /// None if the context is contradictory.
    context: Option<Facts>,
    /// The older conjuncts of the last goal and their facts. The next goal often has them too.
    prefix: Option<(FxHashSet<Literal>, Facts)>,
    /// The cases of the goal that have not been looked at.
    cases: Vec<Case>,
    /// The conjuncts of the case at work, and its branches that are not yet refuted.
    current: Option<Search>,
    open: Vec<Vec<Literal>>,
    case_count: usize,
    has_refuted: bool,
    /// How much more work may go into cases that stay open.
    allowance: Work,
}

/// A conjunction.
struct Case {
    /// Oldest first.
    conjuncts: Vec<Literal>,
    /// What follows from the first `known` of them.
    facts: Facts,
    known: usize,
}

struct Search {
    conjuncts: Vec<Literal>,
    branches: Vec<Branch>,
    count: usize,
    spent: Work,
}

#[derive(Clone)]
struct Branch {
    facts: Facts,
    /// What holds on the branch and is being rewritten.
    claims: Vec<Literal>,
    /// How many conjuncts of the case have become claims.
    taken: usize,
    split_divisors: Vec<Term>,
}

impl Tableau {
    pub fn new(terms: &Terms, context: Term) -> Self {
        let (mut facts, whole) = (Facts::default(), Literal::new(terms, context, true));
        let is_possible = assume_all(terms, &mut facts, &conjuncts(terms, &[whole]));
        Self {
            context: is_possible.map(|()| facts),
            prefix: None,
            cases: Vec::new(),
            current: None,
            open: Vec::new(),
            case_count: 0,
            has_refuted: false,
            allowance: if terms.ids().len() > MAX_TERMS {
                Work::ZERO
            } else {
                WASTE
            },
        }
    }

    /// Starts on a goal. [`Self::advance`] does the work.
    pub fn begin(&mut self, terms: &Terms, goal: Term) {
        debug_assert!(self.cases.is_empty() && self.current.is_none());
        (self.open, self.case_count, self.has_refuted) = (Vec::new(), 0, false);
        if self.allowance == Work::ZERO {
            return;
        }
        let conjuncts = conjuncts(terms, &[Literal::new(terms, goal, true)]);
        let known = conjuncts.len() - 1;
        match self.facts_of(terms, &conjuncts[..known]) {
            Some(facts) => self.cases.push(Case {
                conjuncts,
                facts,
                known,
            }),
            None => self.has_refuted = true,
        }
    }

    fn facts_of(&mut self, terms: &Terms, conjuncts: &[Literal]) -> Option<Facts> {
        let all: FxHashSet<_> = conjuncts.iter().copied().collect();
        let (known, mut facts) = match self.prefix.take() {
            Some((known, facts)) if known.is_subset(&all) => (known, facts),
            _ => (FxHashSet::default(), self.context.clone()?),
        };
        let new = conjuncts.iter().filter(|it| !known.contains(it));
        assume_all(terms, &mut facts, &Vec::from_iter(new.copied()))?;
        self.prefix = Some((all, facts.clone()));
        Some(facts)
    }

    /// Does a little work on the goal. False once none is left.
    pub fn advance(&mut self, terms: &mut Terms) -> bool {
        if let Some(search) = self.current.take() {
            self.search(terms, search);
        } else if let Some(case) = self.cases.pop() {
            self.has_refuted |= self.take_apart(terms, case).is_none();
        } else {
            return false;
        }
        true
    }

    /// Once the work is done, the cases that are not refuted. Where the context holds, their
    /// disjunction is the goal. None if nothing was gained.
    pub fn open_cases(&self, terms: &mut Terms) -> Option<Vec<Term>> {
        let cases = self.open.iter().map(|case| conjunction(terms, case));
        self.has_refuted.then(|| cases.collect())
    }

    /// The disjunction of [`Self::open_cases`], with what they share in front of it.
    pub fn residue(&self, terms: &mut Terms) -> Option<Term> {
        let first = self.open.first().map_or(&[][..], Vec::as_slice);
        let common =
            |case: &Vec<Literal>| first.iter().zip(case).take_while(|(a, b)| a == b).count();
        let shared = self.open.iter().map(common).min().unwrap_or(0);
        self.has_refuted.then(|| {
            let all = conjunction(terms, &first[..shared]);
            let rests = self
                .open
                .iter()
                .map(|case| conjunction(terms, &case[shared..]))
                .collect();
            let any = terms.any(rests);
            terms.and(all, any)
        })
    }

    /// Splits a case, or starts to refute it. None if it is contradictory.
    fn take_apart(&mut self, terms: &Terms, case: Case) -> Option<()> {
        let Case {
            conjuncts: mut older,
            mut facts,
            known,
        } = case;
        if self.allowance == Work::ZERO {
            self.open.push(older);
            return Some(());
        }
        let newest = older[older.len() - 1];
        assume_all(terms, &mut facts, &older[known..older.len() - 1])?;
        match alternatives(terms, newest).filter(|_| self.case_count < MAX_CASES) {
            Some(alternatives) => {
                older.pop();
                self.case_count += alternatives.len();
                for literals in alternatives.iter().rev() {
                    charge(VISIT * (older.len() as u64 / 16));
                    self.cases.push(Case {
                        conjuncts: [&older[..], &conjuncts(terms, literals)].concat(),
                        facts: facts.clone(),
                        known: older.len(),
                    });
                }
            }
            None => {
                let branch = Branch {
                    facts,
                    claims: vec![newest],
                    taken: 1,
                    split_divisors: Vec::new(),
                };
                self.current = Some(Search {
                    conjuncts: older,
                    branches: vec![branch],
                    count: 0,
                    spent: Work::ZERO,
                });
            }
        }
        Some(())
    }

    /// Refutes or splits one branch.
    fn search(&mut self, terms: &mut Terms, mut search: Search) {
        let Some(branch) = search.branches.pop() else {
            self.has_refuted = true;
            self.allowance += search.spent;
            return;
        };
        let (children, work) = measure(|| branch.children(terms, &search.conjuncts));
        search.count += 1;
        search.spent += work;
        match children
            .filter(|_| search.count < MAX_BRANCHES && search.spent < self.allowance + WASTE)
        {
            Some(children) => {
                search.branches.extend(children);
                self.current = Some(search);
            }
            None => {
                self.allowance = self.allowance - search.spent;
                self.open.push(search.conjuncts);
            }
        }
    }
}

impl Branch {
    /// Branches that cover this one, and know more. None if there is nothing left to try.
    fn children(mut self, terms: &mut Terms, conjuncts: &[Literal]) -> Option<Vec<Self>> {
        if self.rewrite_claims(terms).is_none() {
            return Some(Vec::new());
        }
        if let Some(ways) = self.split(terms, conjuncts) {
            let children = ways
                .iter()
                .filter_map(|way| self.clone().claiming(terms, way));
            return Some(children.collect());
        }
        let next = conjuncts.iter().rev().take(MAX_CONJUNCTS).nth(self.taken)?;
        self.taken += 1;
        self.claims.push(*next);
        Some(vec![self])
    }

    /// The ways in which the first claim that has several can hold.
    fn split(&mut self, terms: &Terms, conjuncts: &[Literal]) -> Option<Vec<Vec<Literal>>> {
        let on_condition = |atom| {
            let condition = outermost_condition(terms, atom)?;
            Some(
                [true, false]
                    .map(|truth| vec![Literal::new(terms, condition, truth)])
                    .into(),
            )
        };
        // All that is left of `x == x` is that `x` is no NaN. That can wait.
        let mut nan_test = None;
        for at in 0..self.claims.len() {
            let claim = self.claims[at];
            if let Some(ways) = alternatives(terms, claim) {
                self.claims.remove(at);
                return Some(ways);
            } else if terms
                .operands_of(claim.term, Op::Is(FloatClass::Nan))
                .is_some()
            {
                nan_test.get_or_insert(claim.term);
            } else if let Some(ways) = on_condition(claim.term) {
                return Some(ways);
            }
        }
        self.on_divisor(terms, nan_test?, conjuncts)
            .or_else(|| on_condition(nan_test?))
    }

    /// The ways of an assumption such as `x < -0.1 || x > 0.1`, if an atom divides by its subject.
    /// One range for both ways would allow 0 / 0.
    fn on_divisor(
        &mut self,
        terms: &Terms,
        atom: Term,
        conjuncts: &[Literal],
    ) -> Option<Vec<Vec<Literal>>> {
        let cone = terms.cone(&[atom]);
        charge(VISIT * (cone.len() + conjuncts.len()) as u64 / 4);
        let quotients = cone
            .iter()
            .filter_map(|&it| terms.operands_of(it, Op::Float(FloatOp::Div)));
        let mut divisors: FxHashSet<_> = quotients.map(|[_, divisor, _]| divisor).collect();
        divisors.retain(|it| !self.split_divisors.contains(it));
        conjuncts
            .iter()
            .filter(|_| !divisors.is_empty())
            .find_map(|&it| {
                let (subject, _) = implied_range(terms, it.term, it.truth)?;
                let ways = divisors
                    .contains(&subject)
                    .then(|| alternatives(terms, it))??;
                self.split_divisors.push(subject);
                Some(ways)
            })
    }

    fn claiming(mut self, terms: &Terms, literals: &[Literal]) -> Option<Self> {
        let claims = conjuncts(terms, literals);
        assume_all(terms, &mut self.facts, &claims)?;
        self.claims.extend(claims);
        Some(self)
    }

    /// Simplifies the atoms among the claims by the facts, and learns from them. None if they
    /// contradict the facts.
    fn rewrite_claims(&mut self, terms: &mut Terms) -> Option<()> {
        let mut copies = FxHashMap::default();
        let mut pending: Vec<_> = self.claims.drain(..).rev().collect();
        while let Some(mut claim) = pending.pop() {
            if alternatives(terms, claim).is_none() {
                let simpler = self.rewritten(terms, claim.term, &mut copies)?;
                claim = Literal::new(terms, simpler, claim.truth);
            }
            if let Shape::Both(_) = claim.shape(terms) {
                pending.extend(conjuncts(terms, &[claim]));
                continue;
            }
            assume(terms, &mut self.facts, claim)?;
            self.claims
                .extend(terms.value(claim.term).is_none().then_some(claim));
        }
        Some(())
    }

    /// An atom with its operands simplified by the facts. What they say of the atom itself is not
    /// used, or a claim would prove itself and be lost. None if they leave it no value.
    fn rewritten(
        &mut self,
        terms: &mut Terms,
        atom: Term,
        copies: &mut FxHashMap<Term, Term>,
    ) -> Option<Term> {
        let Node::Apply {
            op,
            mode,
            mut operands,
        } = *terms.node(atom)
        else {
            return Some(atom);
        };
        let operands = &mut operands[..op.arity()];
        for operand in operands.iter_mut() {
            *operand = self.simplified(terms, *operand, copies);
        }
        let new = terms.apply_rounded(op, mode, operands);
        let is_possible = terms.value(new).is_some()
            || !self
                .facts
                .record(terms, new, (op, mode, operands))
                .is_empty();
        is_possible.then_some(new)
    }

    /// A term that equals `root` wherever the facts hold.
    fn simplified(
        &mut self,
        terms: &mut Terms,
        root: Term,
        copies: &mut FxHashMap<Term, Term>,
    ) -> Term {
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            charge(VISIT);
            if copies.contains_key(&term) {
                continue;
            }
            let known = self.facts.known(terms, term);
            let node = *terms.node(term);
            let copy = match (known.and_then(|it| it.as_constant()), node) {
                (Some(value), _) => terms.constant(value),
                (None, Node::Apply { op, mode, operands }) => {
                    let truth = copies.get(&operands[0]).and_then(|&it| terms.value(it));
                    let arm = truth
                        .filter(|_| op == Op::Select)
                        .map(|it| operands[2 - usize::from(it.is_true())]);
                    let needed = if arm.is_some() {
                        arm.as_slice()
                    } else {
                        node.operands()
                    };
                    if let Some(&missing) = needed.iter().find(|it| !copies.contains_key(it)) {
                        pending.extend([term, missing]);
                        continue;
                    }
                    let operands = operands.map(|it| copies.get(&it).copied().unwrap_or(it));
                    match arm {
                        Some(arm) => copies[&arm],
                        None => self.facts.apply(terms, op, mode, &operands[..op.arity()]),
                    }
                }
                (None, _) => term,
            };
            if let Some(known) = known.filter(|_| copy != term && terms.value(copy).is_none()) {
                // A term with no range yet would be taken to have just this one.
                self.facts.range(terms, copy);
                self.facts.restrict(copy, known);
            }
            copies.insert(term, copy);
        }
        copies[&root]
    }
}

/// The literals of which some are the conjunction, oldest first. None of them is a conjunction.
pub(crate) fn conjuncts(terms: &Terms, literals: &[Literal]) -> Vec<Literal> {
    let (mut pending, mut found) = (BTreeSet::from_iter(literals.iter().copied()), Vec::new());
    while let Some(literal) = pending.pop_last() {
        charge(VISIT);
        match literal.shape(terms) {
            Shape::Both(parts) => pending.extend(parts),
            _ => found.push(literal),
        }
    }
    found.reverse();
    found
}

pub(crate) fn conjunction(terms: &mut Terms, literals: &[Literal]) -> Term {
    literals.iter().fold(terms.truth(true), |all, literal| {
        let one = if literal.truth {
            literal.term
        } else {
            terms.not(literal.term)
        };
        terms.and(all, one)
    })
}

/// If a literal is a disjunction, the ways in which it can hold. Each is some literals together.
fn alternatives(terms: &Terms, literal: Literal) -> Option<Vec<Vec<Literal>>> {
    if let Some([condition, then, otherwise]) = terms.operands_of(literal.term, Op::Select) {
        let way = |(truth, arm)| {
            vec![
                Literal::new(terms, condition, truth),
                Literal::new(terms, arm, literal.truth),
            ]
        };
        return Some([(true, then), (false, otherwise)].map(way).into());
    }
    let is_disjunction = matches!(literal.shape(terms), Shape::Either(_));
    is_disjunction.then(|| {
        literal
            .disjuncts(terms)
            .into_iter()
            .map(|it| vec![it])
            .collect()
    })
}

/// The condition of the last selection that an atom depends on, or the last truth value in it.
fn outermost_condition(terms: &Terms, atom: Term) -> Option<Term> {
    let mut pending = BTreeSet::from_iter(terms.node(atom).operands().iter().copied());
    while let Some(term) = pending.pop_last() {
        charge(VISIT);
        if terms.sort(term) == Sort::BOOL && terms.value(term).is_none() {
            return Some(term);
        }
        if let Some([condition, ..]) = terms.operands_of(term, Op::Select) {
            return Some(condition);
        }
        pending.extend(terms.node(term).operands());
    }
    None
}

fn assume_all(terms: &Terms, facts: &mut Facts, literals: &[Literal]) -> Option<()> {
    literals
        .iter()
        .try_for_each(|&literal| assume(terms, facts, literal))
}

/// Narrows the facts by a literal that is no conjunction. None if it contradicts them.
fn assume(terms: &Terms, facts: &mut Facts, literal: Literal) -> Option<()> {
    let is_disjunction = matches!(literal.shape(terms), Shape::Either(_))
        || terms.operands_of(literal.term, Op::Select).is_some();
    if !is_disjunction {
        return facts
            .learn_range(terms, literal.term, Range::truth(literal.truth))
            .map(drop);
    }
    // Working out the range of a disjunction would take a pass over all that is below it.
    if facts
        .restrict(literal.term, Range::truth(literal.truth))
        .is_empty()
    {
        return None;
    }
    match implied_range(terms, literal.term, literal.truth) {
        Some((subject, range)) => facts.learn_range(terms, subject, range).map(drop),
        None => Some(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fpverify_cfa::{Format, Id, Value};
    use fpverify_encoder::random::Generator;

    const SORT_BITS: usize = 4;

    /// A truth value of some comparisons.
    fn condition(graph: &mut Generator, depth: u8) -> Term {
        if depth == 0 {
            let [a, b] = [(); 2].map(|()| graph.operand());
            return graph.test(a, b);
        }
        let [a, b, c] = [(); 3].map(|()| {
            let below = graph.rng.u8(..depth);
            condition(graph, below)
        });
        match graph.rng.u8(..3) {
            0 => graph.terms.and(a, b),
            1 => graph.terms.or(a, b),
            _ => graph.terms.select(a, b, c),
        }
    }

    /// An assumption, and the failure of a specification that repeats some assignments, at times
    /// wrongly.
    fn controller(seed: u64) -> (Terms, Term, Term) {
        let mut graph = Generator::new(seed, &[Format::new(2, 2).unwrap()]);
        let sort = Sort::Float(graph.format);
        let [x, _] = [(); 2].map(|()| graph.variable(sort));
        let [low, high, other] = [(); 3].map(|()| {
            let end = graph.constant();
            graph.test(x, end)
        });
        let within = graph.terms.and(low, high);
        let (context, mut holds) = (graph.terms.or(within, other), graph.terms.truth(true));
        for _ in 0..graph.rng.usize(1..5) {
            let (test, arms) = (
                condition(&mut graph, 2),
                [(); 2].map(|()| graph.arithmetic()),
            );
            let result = graph.terms.select(test, arms[0], arms[1]);
            graph.made.push(result);
            let [then, otherwise] = arms.map(|arm| {
                let claimed = if graph.rng.u8(..8) == 0 {
                    graph.operand()
                } else {
                    arm
                };
                let is_less = graph.terms.apply(Op::FLt, &[result, claimed]);
                let is_equal = graph.terms.apply(Op::FEq, &[result, claimed]);
                let is_not_less = graph.terms.not(is_less);
                graph.pick(&[is_equal, is_not_less])
            });
            let conjunct = graph.terms.select(test, then, otherwise);
            holds = graph.terms.and(holds, conjunct);
        }
        let (path, fails) = (condition(&mut graph, 1), graph.terms.not(holds));
        let goal = graph.terms.and(path, fails);
        (graph.terms, context, goal)
    }

    /// Compares what is left of each goal with the goal, on all inputs.
    fn check(seeds: std::ops::Range<u64>) {
        let (mut refuted, mut reduced, count) = (0, 0, seeds.clone().count());
        for seed in seeds {
            let (mut terms, context, goal) = controller(seed);
            let mut tableau = Tableau::new(&terms, context);
            tableau.begin(&terms, goal);
            while tableau.advance(&mut terms) {}
            let Some((residue, cases)) = tableau
                .residue(&mut terms)
                .zip(tableau.open_cases(&mut terms))
            else {
                continue;
            };
            refuted += usize::from(cases.is_empty());
            reduced += usize::from(!cases.is_empty());
            let any = terms.any(cases);
            let sort = terms.sort(*terms.variables().iter().next().unwrap());
            for bits in 0..1 << (2 * SORT_BITS) {
                let values =
                    terms.evaluate(|it| Value::new(sort, bits >> (SORT_BITS * it.index())));
                let agree = values[residue] == values[goal] && values[any] == values[goal];
                assert!(
                    agree || !values[context].is_true(),
                    "seed {seed}, inputs {bits:#x}"
                );
            }
        }
        assert!(
            refuted > count / 10 && reduced > count / 10,
            "{refuted} and {reduced} of {count}"
        );
    }

    #[test]
    fn no_model_is_lost_or_gained() {
        check(0..500);
    }

    #[test]
    #[ignore = "long"]
    fn long_no_model_is_lost_or_gained() {
        check(500..20_000);
    }
}
