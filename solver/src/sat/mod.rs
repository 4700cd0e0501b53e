//! The engine that hands a query to a SAT or SMT solver, and the writers of queries.

mod abstraction;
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
mod ranks;
mod refinement;
mod smt;
#[cfg(test)]
mod tests;
mod worker;
#[cfg(feature = "z3")]
mod z3_library;

use std::sync::Arc;

use crate::{Answer, Budget, Engine, Query};
use circuits::Circuits;
use clausal::{Cadical, Clausal, Varisat};
pub use emit::{EmitError, emit};
pub use incremental::{Incremental, Literal, Solution};
use native::Native;
pub use options::{Backend, Encoding, QueryFormat, SatOptions, UnsupportedEncoding};
use refinement::solve;
use smt::Smt;
use worker::Worker;

/// Bit-blasts a query, with the ranges of its terms, and solves it.
pub struct SatEngine(Worker);

impl SatEngine {
    /// Prepares to answer `query`.
    pub fn new(query: Arc<Query>, options: SatOptions) -> Self {
        let has_child = options.backend().program().is_some();
        Self(Worker::new(has_child, move |turns| {
            let smt = || Smt::new(options.backend(), options.encoding());
            let answer = match (options.backend(), options.encoding()) {
                (Backend::Cadical, _) => {
                    solve::<Circuits<_>, _>(&query, || Clausal::new(Cadical::new(turns)), turns)
                }
                (Backend::Varisat, _) => {
                    solve::<Circuits<_>, _>(&query, || Clausal::new(Varisat::new(turns)), turns)
                }
                (_, Encoding::Fp2bv) => solve::<Circuits<_>, _>(&query, smt, turns),
                (_, Encoding::Native) => solve::<Native, _>(&query, smt, turns),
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
