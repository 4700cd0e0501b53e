//! The built-in SAT solvers.

use std::io;

use cadical_sys::{CaDiCal, Status, Terminator};
use fp2bv::gates::{Bus, Clauses, Cnf, Gates, Wire};
use varisat::{ExtendFormula, Lit, ProofFormat};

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

pub(super) struct Cadical(pub CaDiCal);

impl Terminator for Turns {
    fn terminated(&mut self) -> bool {
        self.proceed().is_err()
    }
}

impl Cadical {
    pub fn new(turns: &Turns) -> Self {
        let mut solver = CaDiCal::new();
        // Conjunctions are false more often than not, so try that first.
        solver.set("phase", 0);
        solver.connect_terminator(turns.clone());
        Self(solver)
    }
}

impl Clauses for Cadical {
    fn add(&mut self, literals: &[i32]) {
        self.0.clause6(literals);
    }
}

impl SatSolver for Cadical {
    fn model(&mut self, count: usize) -> Result<Option<Vec<bool>>, Failure> {
        match self.0.solve() {
            Status::SATISFIABLE => Ok(Some(
                (1..=count as i32)
                    .map(|variable| self.0.val(variable) > 0)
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
