//! One query, asked again and again under different assumptions.

use cadical_sys::{CaDiCal, Status, Terminator};
use fp2bv::BitVectors;
use fp2bv::gates::{Cnf, Gates};
use fpverify_cfa::range::Range;
use fpverify_encoder::Term;

use super::Failure;
use super::circuits::Circuits;
use super::clausal::Cadical;
use super::formula::Formula;
use crate::Query;
use std::rc::Rc;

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
    stop: Stop,
}

#[derive(Clone)]
struct Stop(Rc<dyn Fn() -> bool>);

impl Terminator for Stop {
    fn terminated(&mut self) -> bool {
        self.0()
    }
}

impl Incremental {
    /// None if the query is too large or plainly false, or once `must_stop` says so. That is asked
    /// in all later solving too.
    pub fn new(
        query: &Query,
        switches: &[Term],
        must_stop: impl Fn() -> bool + 'static,
    ) -> Option<Self> {
        let stop = Stop(Rc::new(must_stop));
        let proceed = || (!stop.0()).then_some(()).ok_or(Failure::Stopped);
        let mut formula = Formula::<Circuits<Gates>>::whole(query, proceed).ok()?;
        let (mut cnf, mut solver) = (Cnf::default(), Cadical(CaDiCal::new()));
        solver.0.connect_terminator(stop.clone());
        for condition in formula.take_conditions() {
            if stop.0() || formula.bits().known_bit(condition) == Some(false) {
                return None;
            }
            cnf.assert(formula.bits(), condition, &mut solver);
        }
        let wire = |&term| formula.is_in(term, &Range::truth(true));
        let wires: Vec<_> = switches.iter().map(wire).collect();
        let switches = cnf.literals(formula.bits(), &wires, &mut solver);
        for &switch in &switches {
            solver.0.freeze(switch);
        }
        Some(Self {
            solver,
            switches,
            stop,
        })
    }

    fn number(&self, (position, value): Literal) -> i32 {
        self.switches[position] * if value { 1 } else { -1 }
    }

    /// Requires from now on that one of the claims is true.
    pub fn require_any(&mut self, literals: impl IntoIterator<Item = Literal>) {
        for literal in literals {
            let number = self.number(literal);
            self.solver.0.add(number);
        }
        self.solver.0.add(0);
    }

    /// Decides whether the goal can be true under the assumptions. None if it must stop.
    pub fn solve(&mut self, assumptions: &[Literal]) -> Option<Solution> {
        if self.stop.terminated() {
            return None;
        }
        let numbers: Vec<_> = assumptions.iter().map(|&it| self.number(it)).collect();
        let solver = &mut self.solver.0;
        numbers.iter().for_each(|&number| solver.assume(number));
        match solver.solve() {
            Status::SATISFIABLE => {
                let value = |&switch: &i32| (solver.val(switch.abs()) > 0) == (switch > 0);
                Some(Solution::Model(self.switches.iter().map(value).collect()))
            }
            Status::UNSATISFIABLE => {
                let pairs = assumptions.iter().zip(numbers);
                let failed = pairs.filter(|&(_, number)| solver.failed(number));
                Some(Solution::Core(failed.map(|(&it, _)| it).collect()))
            }
            Status::UNKNOWN => None,
        }
    }
}
