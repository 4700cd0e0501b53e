//! Minimal cores and minimal correction sets, on one incremental solver.
//!
//! A minimal core (MUS) is a set of statements that force the failure together, and none of which can
//! be left out. A minimal correction set (MCS) is one whose change avoids it. Cores are enumerated by
//! MARCO (Liffiton, Previti, Malik and Marques-Silva, "Fast, Flexible MUS Enumeration", 2016), and each
//! is shrunk by deletion. Correction sets are found by rising size, with a sequential counter over the
//! selectors (Liffiton and Sakallah, "Algorithms for Computing Minimal Unsatisfiable Subsets of
//! Constraints", 2008).

use super::Formula;
use crate::tuning::{MAX_CORRECTION_SIZE, MAX_LARGER_CORRECTIONS};
use fpverify_cfa::Sort;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_encoder::Terms;
use fpverify_solver::Query;
use fpverify_solver::sat::{Incremental, Literal, Solution};

/// Asks a formula about sets of selectors. An answer that the budget cuts short is left out.
pub(crate) struct Sets {
    /// Its switches are the selectors, then "more than 1, 2, ... of them are false".
    solver: Incremental,
    statements: Vec<StatementId>,
    /// The selectors that are in every core.
    necessary: Vec<bool>,
    budget: Budget,
}

impl Sets {
    /// None if the formula is too large, or does not force the failure.
    pub fn new(formula: Formula, budget: &Budget) -> Option<Self> {
        let Formula {
            mut terms,
            goal,
            selectors,
        } = formula;
        let (mut switches, statements): (Vec<_>, Vec<_>) = selectors.into_iter().unzip();
        let mut more_than = [terms.truth(false); MAX_CORRECTION_SIZE + 1];
        for &selector in &switches {
            let (relaxed, mut carry) = (terms.not(selector), terms.truth(true));
            for counter in &mut more_than {
                let rises = terms.and(relaxed, std::mem::replace(&mut carry, *counter));
                *counter = terms.or(*counter, rises);
            }
        }
        switches.extend(&more_than[1..]);
        let mut sets = Self {
            solver: Incremental::new(&Query { terms, goal }, &switches, budget)?,
            necessary: vec![false; statements.len()],
            statements,
            budget: *budget,
        };
        let all: Vec<_> = (0..sets.statements.len()).collect();
        matches!(sets.solve(&all)?, Solution::Core(_)).then_some(sets)
    }

    fn solve(&mut self, kept: &[usize]) -> Option<Solution> {
        let assumptions: Vec<Literal> = kept.iter().map(|&it| (it, true)).collect();
        let solution = self.solver.solve(&assumptions)?;
        if let Solution::Model(values) = &solution
            && let [only] = self.relaxed_in(values)[..]
        {
            self.necessary[only] = true;
        }
        Some(solution)
    }

    fn relaxed_in(&self, values: &[bool]) -> Vec<usize> {
        (0..self.statements.len())
            .filter(|&it| !values[it])
            .collect()
    }

    fn named(&self, set: &[usize]) -> Vec<StatementId> {
        let mut statements: Vec<_> = set.iter().map(|&it| self.statements[it]).collect();
        statements.sort_unstable();
        statements
    }

    /// A minimal core within a set that is a core.
    fn shrink(&mut self, mut untried: Vec<usize>) -> Option<Vec<usize>> {
        let mut needed = Vec::new();
        while let Some(next) = untried.pop() {
            if !self.necessary[next]
                && let Solution::Core(core) = self.solve(&[&needed[..], &untried[..]].concat())?
            {
                untried.retain(|&it| core.contains(&(it, true)));
            } else {
                needed.push(next);
            }
        }
        Some(needed)
    }

    /// One minimal core.
    pub fn one_core(&mut self) -> Option<Vec<StatementId>> {
        let core = self.shrink((0..self.statements.len()).collect())?;
        Some(self.named(&core))
    }

    /// The minimal cores, up to a number. A second solver maps the sets that are not yet known to
    /// be above a core or below a model.
    pub fn cores(&mut self, most: usize) -> Vec<Vec<StatementId>> {
        let mut terms = Terms::default();
        let switches: Vec<_> = self
            .statements
            .iter()
            .map(|_| terms.variable(Sort::BOOL))
            .collect();
        let query = Query {
            goal: terms.truth(true),
            terms,
        };
        let mut cores = Vec::new();
        let Some(mut map) = Incremental::new(&query, &switches, &self.budget) else {
            return cores;
        };
        while cores.len() < most
            && let Some(seed) = largest_model(&mut map, switches.len())
        {
            match self.solve(&seed) {
                Some(Solution::Model(values)) => {
                    map.require_any(self.relaxed_in(&values).into_iter().map(|it| (it, true)));
                }
                Some(Solution::Core(_)) if let Some(core) = self.shrink(seed) => {
                    map.require_any(core.iter().map(|&it| (it, false)));
                    cores.push(self.named(&core));
                }
                _ => break,
            }
        }
        cores.sort_by_key(|core| (core.len(), core.clone()));
        cores.dedup();
        cores
    }

    /// The minimal correction sets among some statements, the smallest first. With `all_sizes`
    /// false, only those of the least size. The solver is of no use afterwards.
    pub fn corrections(
        mut self,
        may_change: impl Fn(StatementId) -> bool,
        all_sizes: bool,
    ) -> Vec<Vec<StatementId>> {
        let count = self.statements.len();
        for fixed in (0..count).filter(|&it| !may_change(self.statements[it])) {
            self.solver.require_any([(fixed, true)]);
        }
        let mut sets = Vec::new();
        for size in 1..=MAX_CORRECTION_SIZE {
            let most = if size == 1 {
                count
            } else {
                sets.len() + MAX_LARGER_CORRECTIONS
            };
            while sets.len() < most {
                match self.solver.solve(&[(count + size - 1, false)]) {
                    Some(Solution::Model(values)) => {
                        let set = self.relaxed_in(&values);
                        self.solver.require_any(set.iter().map(|&it| (it, true)));
                        sets.push(self.named(&set));
                    }
                    Some(Solution::Core(_)) => break,
                    None => return sets,
                }
            }
            if sets.len() == most || !all_sizes && !sets.is_empty() {
                break;
            }
        }
        sets.sort_by_key(|set| (set.len(), set.clone()));
        sets.dedup();
        sets
    }
}

/// The true switches of a model in which most are true.
fn largest_model(solver: &mut Incremental, count: usize) -> Option<Vec<usize>> {
    let mut wanted: Vec<Literal> = (0..count).map(|it| (it, true)).collect();
    loop {
        match solver.solve(&wanted)? {
            Solution::Model(values) => return Some((0..count).filter(|&it| values[it]).collect()),
            Solution::Core(core) => {
                let dropped = core.last()?;
                wanted.retain(|it| it != dropped);
            }
        }
    }
}
