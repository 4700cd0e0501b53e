//! A verdict, with its evidence or its reason.

use crate::counterexample::Counterexample;
use crate::diagnostic::Diagnostic;
use crate::fault::Localization;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether any run violates the checked properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// None does.
    Safe,
    /// One does, and it has been replayed.
    Unsafe,
    /// Neither was shown.
    Unknown,
}

impl Verdict {
    /// The verdict as a heading.
    pub fn word(self) -> &'static str {
        match self {
            Self::Safe => "SAFE",
            Self::Unsafe => "UNSAFE",
            Self::Unknown => "UNKNOWN",
        }
    }
}

/// A [`Verdict`] and what comes with it. The two can be compared with `==`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum Conclusion {
    /// No run fails.
    Safe,
    /// A run fails, and has been replayed.
    Unsafe {
        /// That run.
        #[serde(flatten)]
        run: Box<Counterexample>,
        /// Where its failure comes from, if that was looked for.
        #[serde(flatten)]
        localization: Option<Box<Localization>>,
    },
    /// Neither was shown.
    Unknown {
        /// Why not.
        reason: Reason,
    },
}

/// Why a verdict is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    /// For a program to act on.
    #[serde(default, skip_serializing_if = "ReasonKind::is_unstated")]
    pub kind: ReasonKind,
    /// For a person to read.
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
}

/// What stood in the way of a verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReasonKind {
    /// The time ran out.
    OutOfTime,
    /// The counted work ran out.
    OutOfWork,
    /// The memory ran out.
    OutOfMemory,
    /// A run reaches something that fpverify has no meaning for.
    Unsupported,
    /// A run does something undefined that was not asked about.
    LostTrack,
    /// A run calls too deeply, or allocates too much.
    TooLarge,
    /// A failure seemed possible, but running the program did not show it.
    NotReplayed,
    /// A loop or a recursion can go on for longer than can be unwound.
    Unbounded,
    /// No engine that may run can decide it.
    GaveUp,
    /// No run fails, but none was found that satisfies the assumptions.
    MayBeVacuous,
    /// The run that a witness describes does not fail as it says.
    WitnessRejected,
    /// A witness leaves values open, and the run that was tried does not fail as it says.
    WitnessNotConfirmed,
    /// The result is from a version that names no kind, or one that this version lacks.
    #[default]
    #[serde(other)]
    Unstated,
}

impl ReasonKind {
    fn is_unstated(&self) -> bool {
        *self == Self::Unstated
    }
}

impl Conclusion {
    /// A failure that has not been localized.
    pub fn failure(run: Counterexample) -> Self {
        Self::Unsafe {
            run: Box::new(run),
            localization: None,
        }
    }

    /// No verdict, for this reason.
    pub fn unknown(kind: ReasonKind, diagnostic: Diagnostic) -> Self {
        let reason = Reason { kind, diagnostic };
        Self::Unknown { reason }
    }

    /// The verdict alone.
    pub fn kind(&self) -> Verdict {
        match self {
            Self::Safe => Verdict::Safe,
            Self::Unsafe { .. } => Verdict::Unsafe,
            Self::Unknown { .. } => Verdict::Unknown,
        }
    }

    /// The failing run, if the verdict is unsafe.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        match self {
            Self::Unsafe { run, .. } => Some(run),
            _ => None,
        }
    }

    /// Where that failure comes from, if it was localized.
    pub fn localization(&self) -> Option<&Localization> {
        match self {
            Self::Unsafe { localization, .. } => localization.as_deref(),
            _ => None,
        }
    }

    /// Says where the failure comes from. The verdict must be unsafe.
    pub fn localize(&mut self, found: Localization) {
        match self {
            Self::Unsafe { localization, .. } => *localization = Some(Box::new(found)),
            _ => unreachable!("only a failure is localized"),
        }
    }

    /// Why the verdict is unknown, if it is.
    pub fn reason(&self) -> Option<&Diagnostic> {
        match self {
            Self::Unknown { reason } => Some(&reason.diagnostic),
            _ => None,
        }
    }
}

impl Default for Conclusion {
    /// Nothing is known.
    fn default() -> Self {
        Self::unknown(ReasonKind::Unstated, Diagnostic::default())
    }
}

impl PartialEq<Verdict> for Conclusion {
    fn eq(&self, verdict: &Verdict) -> bool {
        self.kind() == *verdict
    }
}
