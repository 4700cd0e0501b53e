//! One query, asked again and again under different assumptions.

use cadical_sys::Status;
use fp2bv::BitVectors;
use fp2bv::gates::{Clauses, Cnf, Gates};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Budget;
use fpverify_encoder::Term;

use super::Failure;
use super::cadical::Cadical;
use super::circuits::Circuits;
use super::formula::{Formula, ranges_in_models};
use crate::Query;

/// The claim that the switch at this position has this value.
pub type Literal = (usize, bool);

/// What an [`Incremental`] solver has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Solution {
    /// The goal can be true, with these values of the switches.
    Model(Vec<bool>),
    /// It cannot, and these of the assumptions suffice for that.
    Core(Vec<Literal>),
}

/// A bit-blasted query with some truth values as switches. A result of libm is free within its
/// range, so a core is certain and a model may not be.
pub struct Incremental {
    solver: Cadical,
    switches: Vec<i32>,
    budget: Budget,
}

impl Incremental {
    /// None if the query is too large or plainly false, or once the budget is spent. The budget is
    /// for all later solving too.
    pub fn new(query: &Query, switches: &[Term], &budget: &Budget) -> Option<Self> {
        let proceed = || (!budget.is_spent()).then_some(()).ok_or(Failure::Stopped);
        let ranges = ranges_in_models(query)?;
        let mut formula = Formula::<Circuits<Gates>>::whole(query, Some(&ranges), proceed).ok()?;
        let (mut cnf, mut solver) = (
            Cnf::default(),
            Cadical::new(true, move || budget.is_spent()),
        );
        for condition in formula.take_conditions() {
            if budget.is_spent() || formula.bits().known_bit(condition) == Some(false) {
                return None;
            }
            cnf.assert(formula.bits(), condition, &mut solver);
        }
        let wire = |&term| formula.is_in(term, &Range::truth(true));
        let wires: Vec<_> = switches.iter().map(wire).collect();
        let switches = cnf.literals(formula.bits(), &wires, &mut solver);
        for &switch in &switches {
            solver.freeze(switch);
        }
        Some(Self {
            solver,
            switches,
            budget,
        })
    }

    fn number(&self, (position, value): Literal) -> i32 {
        self.switches[position] * if value { 1 } else { -1 }
    }

    /// Requires from now on that one of the claims is true.
    pub fn require_any(&mut self, literals: impl IntoIterator<Item = Literal>) {
        let clause: Vec<_> = literals.into_iter().map(|it| self.number(it)).collect();
        self.solver.add(&clause);
    }

    /// Decides whether the goal can be true under the assumptions. None if the budget ends.
    pub fn solve(&mut self, assumptions: &[Literal]) -> Option<Solution> {
        if self.budget.is_spent() {
            return None;
        }
        let numbers: Vec<_> = assumptions.iter().map(|&it| self.number(it)).collect();
        let solver = &mut self.solver;
        numbers.iter().for_each(|&number| solver.assume(number));
        match solver.solve() {
            Status::SATISFIABLE => {
                let value = |&switch: &i32| solver.holds(switch);
                Some(Solution::Model(self.switches.iter().map(value).collect()))
            }
            Status::UNSATISFIABLE => {
                let pairs = assumptions.iter().zip(numbers);
                let failed = pairs.filter(|&(_, number)| solver.has_used(number));
                Some(Solution::Core(failed.map(|(&it, _)| it).collect()))
            }
            Status::UNKNOWN => None,
        }
    }
}
