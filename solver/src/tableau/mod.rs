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

mod branch;
mod literals;
#[cfg(test)]
mod tests;

pub(crate) use literals::{conjunction, conjuncts, conjuncts_of};

use crate::tuning::tableau::{MAX_BRANCHES, MAX_CASES, MAX_TERMS, VISIT, WASTE};
use branch::Branch;
use fpverify_cfa::work::{Work, charge, measure};
use fpverify_domains::Literal;
use fpverify_encoder::{Facts, Term, Terms};
use literals::{alternatives, assume_all};
use rustc_hash::FxHashSet;

/// Refutes goals, one after another, where some context holds.
#[derive(Default)]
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

impl Tableau {
    pub fn new(terms: &Terms, context: Term) -> Self {
        let mut facts = Facts::default();
        let is_possible = assume_all(terms, &mut facts, &conjuncts_of(terms, context));
        Self {
            context: is_possible.map(|()| facts),
            allowance: if terms.ids().len() > MAX_TERMS {
                Work::ZERO
            } else {
                WASTE
            },
            ..Self::default()
        }
    }

    /// Starts on a goal. [`Self::advance`] does the work.
    pub fn begin(&mut self, terms: &Terms, goal: Term) {
        debug_assert!(self.cases.is_empty() && self.current.is_none());
        (self.open, self.case_count, self.has_refuted) = (Vec::new(), 0, false);
        if self.allowance == Work::ZERO {
            return;
        }
        let conjuncts = conjuncts_of(terms, goal);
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
