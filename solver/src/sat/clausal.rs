//! The built-in SAT solvers.

use std::io;

use crate::tuning::sat::{CLAUSE, VARISAT_BYTE};
use cadical_sys::Status;
use fp2bv::gates::{Bus, Clauses, Cnf, Gates, Wire};
use fpverify_cfa::work::charge;
use varisat::{ExtendFormula, Lit, ProofFormat};

use super::cadical::Cadical;
use super::refinement::Solver;
use super::worker::Turns;
use super::{Backend, Failure};

/// An incremental SAT solver that waits between its turns.
pub(super) trait SatSolver: Clauses {
    /// The values of the variables 1 to `count`, if the clauses can hold.
    fn model(&mut self, count: usize) -> Result<Option<Vec<bool>>, Failure>;
}

/// Solves conditions on gates with a SAT solver.
pub(super) struct Clausal<S> {
    cnf: Cnf,
    solver: S,
}

impl<S> Clausal<S> {
    pub fn new(solver: S) -> Self {
        Self {
            cnf: Cnf::default(),
            solver,
        }
    }
}

impl<S: SatSolver> Solver<Gates> for Clausal<S> {
    fn solve(
        &mut self,
        gates: &Gates,
        conditions: &[Wire],
        inputs: &[Bus],
        turns: &Turns,
    ) -> Result<Option<Vec<u128>>, Failure> {
        for &condition in conditions {
            turns.proceed()?;
            self.cnf.assert(gates, condition, &mut self.solver);
        }
        let Some(model) = self.solver.model(self.cnf.variables())? else {
            return Ok(None);
        };
        // An input that no clause mentions may be anything.
        let is_set = |&wire: &Wire| {
            self.cnf
                .existing(wire)
                .is_some_and(|variable| model[variable as usize - 1])
        };
        let value = |&bus: &Bus| {
            gates
                .wires(bus)
                .iter()
                .rfold(0, |value, wire| value << 1 | u128::from(is_set(wire)))
        };
        Ok(Some(inputs.iter().map(value).collect()))
    }
}

impl SatSolver for Cadical {
    fn model(&mut self, count: usize) -> Result<Option<Vec<bool>>, Failure> {
        match self.solve() {
            Status::SATISFIABLE => Ok(Some(
                (1..=count as i32)
                    .map(|variable| self.holds(variable))
                    .collect(),
            )),
            Status::UNSATISFIABLE => Ok(None),
            Status::UNKNOWN => Err(Failure::Stopped),
        }
    }
}

pub(super) struct Varisat(varisat::Solver<'static>);

/// varisat has no callback, but it writes its proof as it goes, and stops if that fails.
struct ProofSink(Turns);

impl io::Write for ProofSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        charge(VARISAT_BYTE * bytes.len() as u64);
        self.0
            .proceed()
            .map(|()| bytes.len())
            .map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Varisat {
    pub fn new(turns: &Turns) -> Self {
        let mut solver = varisat::Solver::new();
        solver.write_proof(ProofSink(turns.clone()), ProofFormat::BinaryDrat);
        Self(solver)
    }
}

impl Clauses for Varisat {
    fn add(&mut self, literals: &[i32]) {
        charge(CLAUSE);
        let literals: Vec<Lit> = literals
            .iter()
            .map(|&literal| Lit::from_dimacs(literal as isize))
            .collect();
        self.0.add_clause(&literals);
    }
}

impl SatSolver for Varisat {
    fn model(&mut self, count: usize) -> Result<Option<Vec<bool>>, Failure> {
        let failure = |error: varisat::solver::SolverError| Failure::Solver {
            solver: Backend::Varisat.name(),
            message: error.to_string(),
        };
        if !self.0.solve().map_err(failure)? {
            return Ok(None);
        }
        let mut model = vec![false; count];
        for literal in self.0.model().into_iter().flatten() {
            model[literal.index()] = literal.is_positive();
        }
        Ok(Some(model))
    }
}
