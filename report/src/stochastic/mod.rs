//! What sampling a program under perturbed rounding showed.

mod number;
mod page;
mod sampling;
mod spread;
mod terminal;

pub use number::{PrintedNumber, STDERR, STDOUT, Words, as_in_c, line_phrase};
pub use page::sampling_page;
pub use sampling::{
    Culprit, Difference, OperationCount, Origin, OutputText, Reference, Sampling, SamplingVerdict,
    UnstableBranch,
};
pub use terminal::{render_sampling, render_sampling_output, render_sampling_summary};
