//! Finds the input on which a function is least accurate.
//!
//! The error of a run is its distance from the same run, or that of a reference, with exact
//! operations. A *filter* bounds it in double-double arithmetic, to steer the search. The *oracle*
//! works it out at a precision that rises until the answer is stable. Only its figures are reported.

mod ball;
mod campaign;
mod describe;
mod filter;
mod goal;
mod metric;
mod oracle;
mod search;
mod skip;
mod subject;
mod tuning;

pub use campaign::{Campaign, Instability};
pub use describe::given::inputs as shown_inputs;
pub use describe::notes::{on_truth, reason as skip_reason};
pub use describe::worst::{operation, quote};
pub use goal::{Goal, Mapping};
pub use metric::{Errors, Metric};
pub use oracle::{Cancellation, Explanation, Measurement, Share, explain};
pub use search::{MAX_EXHAUSTIVE, Outcome, Settings, search};
pub use skip::{Skip, Skipped};
pub use subject::{Input, Misfit, Output, Reference, Study, Subject};
