//! Why a query got no answer.

use super::options::MissingSolver;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the solver was stopped")]
    Stopped,
    #[error("the formula is too large to bit-blast")]
    TooLarge,
    #[error("the answer depends on the bits of a NaN, which this encoding does not keep")]
    Inexact,
    #[error(transparent)]
    Launch(MissingSolver),
    #[error("{solver} gave no answer: {message}")]
    Solver {
        solver: &'static str,
        message: String,
    },
}
