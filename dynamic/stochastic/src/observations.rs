//! What the code of a run records about itself.

use fpverify_cfa::define_id;
use fpverify_report::Diagnostic;
use std::collections::BTreeMap;

define_id!(
    /// An instruction or a call that rounds or decides.
    pub SiteId
);

/// How one decision went over a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct History {
    /// How often it was made.
    pub times: u64,
    /// The sum of its results: for a comparison, how often it held.
    pub sum: u64,
    /// The sum of the partial sums, which depends on their order.
    pub order: u64,
}

/// Something worth knowing about an operation's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    /// It is a NaN, and no operand is.
    Nan,
    /// It is infinite, and no operand is.
    Infinity,
    /// It is subnormal, and no operand is.
    Subnormal,
    /// At least half of the bits of operands that had been rounded cancelled.
    Cancellation,
}

impl Event {
    /// Whether each of its places is told. A program may handle one NaN, and print another.
    pub fn is_told_everywhere(self) -> bool {
        matches!(self, Self::Nan | Self::Infinity)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Observations {
    /// How often each operation was done, if it ever was. Only a watched run counts.
    pub counts: BTreeMap<SiteId, u64>,
    /// How each decision went, if it was ever made.
    pub histories: BTreeMap<SiteId, History>,
    /// Where NaNs and infinities arose, and where each other kind of event first did, in order.
    pub events: Vec<(Event, SiteId)>,
    /// The contexts in which operations were done, if the run was to discover them.
    pub contexts: Vec<String>,
    /// The floating-point work that could not be perturbed.
    pub unperturbed: Vec<Diagnostic>,
}
