//! How to verify.

pub use fpverify_report::EngineKind;

use crate::sat::SatOptions;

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

/// A way to answer a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Search,
    Prune,
    Enumerate,
    Sat,
    Lemmas,
}

impl Method {
    /// The engine that the user knows it as.
    pub fn engine(self) -> EngineKind {
        match self {
            Self::Search => EngineKind::Search,
            Self::Prune | Self::Lemmas => EngineKind::Prune,
            Self::Enumerate => EngineKind::Enumerate,
            Self::Sat => EngineKind::Sat,
        }
    }
}
