//! How to verify.

use crate::sat::SatOptions;

/// An engine, as the user names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EngineKind {
    /// Runs the program: once if it has no inputs, otherwise on random ones.
    Execute,
    /// Looks for failing inputs, and proves nothing.
    Search,
    /// Tries every input.
    Enumerate,
    /// Splits the inputs into boxes, and refutes each by ranges.
    Prune,
    /// Proves loops that cannot be unwound.
    Invariants,
    /// Hands the formula to a SAT or SMT solver.
    Sat,
}

impl EngineKind {
    /// Every engine, cheapest first.
    pub const ALL: [Self; 6] = [
        Self::Execute,
        Self::Search,
        Self::Enumerate,
        Self::Prune,
        Self::Invariants,
        Self::Sat,
    ];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Execute => "execute",
            Self::Search => "search",
            Self::Enumerate => "enumerate",
            Self::Prune => "prune",
            Self::Invariants => "invariants",
            Self::Sat => "sat",
        }
    }
}

/// The settings of a verification.
#[derive(Clone, Debug)]
pub struct Options {
    /// The one engine to use, instead of all.
    pub engine: Option<EngineKind>,
    /// The most threads to use.
    pub jobs: usize,
    /// Where all random choices come from.
    pub seed: u64,
    /// The solver and encoding of [`EngineKind::Sat`].
    pub sat: SatOptions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: None,
            jobs: 1,
            seed: 0,
            sat: SatOptions::default(),
        }
    }
}

impl Options {
    /// Whether an engine may run.
    pub fn allows(&self, engine: EngineKind) -> bool {
        self.engine.is_none_or(|only| only == engine)
    }

    /// Whether a proof may rest on the range rules. That of `sat` alone is a second opinion on them.
    pub fn uses_ranges(&self) -> bool {
        self.engine != Some(EngineKind::Sat)
    }
}
