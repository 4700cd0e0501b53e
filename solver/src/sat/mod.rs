//! The engine that hands a query to a SAT or SMT solver, and the writers of queries.

mod circuits;
mod clausal;
mod emit;
mod formula;
mod incremental;
mod integer;
mod libm;
mod native;
mod options;
mod process;
mod smt;
#[cfg(test)]
mod tests;
mod worker;
#[cfg(feature = "z3")]
mod z3_library;

use std::sync::Arc;

use fp2bv::BitVectors;
use fp2bv::gates::Gates;
use fpverify_cfa::Value;

use crate::{Answer, Budget, Engine, Model, Query};
use circuits::Circuits;
use clausal::{Cadical, Clausal, Varisat};
pub use emit::{EmitError, emit};
use formula::{Formula, Theory};
pub use incremental::{Incremental, Literal, Solution};
use native::Native;
pub use options::{Backend, Encoding, QueryFormat, SatOptions, UnsupportedEncoding};
use smt::Smt;
use worker::{Turns, Worker};

/// Bit-blasts a query, with the ranges of its terms, and solves it.
pub struct SatEngine(Worker);

impl SatEngine {
    /// Prepares to answer `query`.
    pub fn new(query: Arc<Query>, options: SatOptions) -> Self {
        let has_child = options.backend().program().is_some();
        Self(Worker::new(has_child, move |turns| {
            let answer = match (options.backend(), options.encoding()) {
                (Backend::Cadical, _) => solve(
                    &query,
                    Circuits(Gates::default()),
                    Clausal::new(Cadical::new(turns)),
                    turns,
                ),
                (Backend::Varisat, _) => solve(
                    &query,
                    Circuits(Gates::default()),
                    Clausal::new(Varisat::new(turns)),
                    turns,
                ),
                (backend, Encoding::Fp2bv) => solve(
                    &query,
                    Circuits::default(),
                    Smt::new(backend, Encoding::Fp2bv),
                    turns,
                ),
                (backend, Encoding::Native) => solve(
                    &query,
                    Native::default(),
                    Smt::new(backend, Encoding::Native),
                    turns,
                ),
            };
            answer.unwrap_or_else(|failure| Answer::GaveUp(failure.to_string()))
        }))
    }
}

impl Engine for SatEngine {
    fn run(&mut self, budget: &Budget) -> Answer {
        self.0.run(budget)
    }
}

/// Why a query got no answer.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the solver was stopped")]
    Stopped,
    #[error("the formula is too large to bit-blast")]
    TooLarge,
    #[error("the answer depends on the bits of a NaN, which this encoding does not keep")]
    Inexact,
    #[error("cannot run `{program}`: {error}; install it, or choose another --solver")]
    Launch {
        program: &'static str,
        error: std::io::Error,
    },
    #[error("{solver} gave no answer: {message}")]
    Solver {
        solver: &'static str,
        message: String,
    },
}

/// A solver for conjunctions of bits of `B`.
trait Solver<B: BitVectors> {
    /// Adds `conditions` to the earlier ones. If all can hold, gives the values of `inputs`.
    fn solve(
        &mut self,
        b: &B,
        conditions: &[B::Bit],
        inputs: &[B::Word],
        turns: &Turns,
    ) -> Result<Option<Vec<u128>>, Failure>;
}

/// Solves until a model survives evaluation, teaching the solver about libm after each that fails.
fn solve<T: Theory>(
    query: &Query,
    theory: T,
    mut solver: impl Solver<T::Bits>,
    turns: &Turns,
) -> Result<Answer, Failure> {
    let mut formula = Formula::new(query, theory, || turns.proceed())?;
    let mut lemmas = libm::Lemmas::default();
    loop {
        let conditions = formula.take_conditions();
        let (free, words): (Vec<_>, Vec<_>) = formula.free_terms().iter().copied().unzip();
        let Some(bits) = solver.solve(formula.bits(), &conditions, &words, turns)? else {
            return Ok(Answer::Unsatisfiable);
        };
        let value = |(&term, bits)| (term, Value::new(query.terms.sort(term), bits));
        let mut assignment: libm::Assignment = free.iter().zip(bits).map(value).collect();
        let claimed = libm::evaluate(&query.terms, &assignment);
        let variables = query.terms.variables();
        assignment = variables
            .iter()
            .map(|&term| (term, claimed[term]))
            .collect();
        if libm::evaluate(&query.terms, &assignment)[query.goal].is_true() {
            return Ok(Answer::Satisfiable(
                variables
                    .iter()
                    .map(|&term| claimed[term])
                    .collect::<Model>(),
            ));
        }
        if !lemmas.refute(&mut formula, &query.terms, &claimed) {
            return Err(Failure::Inexact);
        }
        turns.proceed()?;
    }
}
