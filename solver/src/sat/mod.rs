//! The `sat` engine: bit-blasting, and the writers of queries for other solvers.
//!
//! `formula` translates each term to bits, by `circuits` or by `smt_floats`. `refinement` leaves out
//! the costly circuits until a model shows that they matter. `clausal` and `smt` talk to the solvers,
//! which run on a `worker` thread so that they can be paused between turns.

mod abstraction;
mod cadical;
mod circuits;
mod clausal;
mod emit;
mod failure;
mod formula;
mod incremental;
mod integer;
mod libm;
mod options;
mod process;
mod ranks;
mod refinement;
mod smt;
mod smt_floats;
#[cfg(test)]
mod tests;
mod worker;
#[cfg(feature = "z3")]
mod z3_library;

use std::sync::Arc;

use crate::{Answer, Budget, Engine, Options, Query};
use cadical::Cadical;
use circuits::Circuits;
use clausal::{Clausal, Varisat};
pub use emit::{EmitError, emit};
use failure::Failure;
pub use incremental::{Incremental, Literal, Solution};
pub use options::{Backend, Encoding, MissingSolver, QueryFormat, SatOptions, UnsupportedEncoding};
use refinement::solve;
use smt::Smt;
use smt_floats::SmtFloats;
use worker::Worker;

/// Bit-blasts a query and solves it.
pub struct SatEngine(Worker);

impl SatEngine {
    /// Prepares to answer `query`.
    pub fn new(query: Arc<Query>, options: &Options) -> Self {
        let (uses_ranges, options) = (options.uses_ranges(), options.sat);
        let has_child = options.backend().program().is_some();
        Self(Worker::new(has_child, move |turns| {
            let cadical = || {
                let turns = turns.clone();
                // Conjunctions are false more often than not, so try that first.
                Clausal::new(Cadical::new(false, move || turns.proceed().is_err()))
            };
            let smt = || Smt::new(options.backend(), options.encoding());
            let answer = match (options.backend(), options.encoding()) {
                (Backend::Cadical, _) => {
                    solve::<Circuits<_>, _>(&query, uses_ranges, cadical, turns)
                }
                (Backend::Varisat, _) => solve::<Circuits<_>, _>(
                    &query,
                    uses_ranges,
                    || Clausal::new(Varisat::new(turns)),
                    turns,
                ),
                (_, Encoding::Fp2bv) => solve::<Circuits<_>, _>(&query, uses_ranges, smt, turns),
                (_, Encoding::Native) => solve::<SmtFloats, _>(&query, uses_ranges, smt, turns),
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
