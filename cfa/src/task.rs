//! A program together with the question asked of it.

use crate::{Check, Function, FunctionId, Program, Properties, RoundingMode, Span};
use std::collections::BTreeSet;

/// What is to be verified or run. The interpreter and the encoder both take its word on failures.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    /// The program, instrumented for the properties.
    pub program: &'a Program,
    /// The function to start in. It has no parameters.
    pub entry: FunctionId,
    /// The checks that the verdict is about.
    pub properties: Properties,
    /// The places at which it is about them.
    pub sites: Sites<'a>,
    /// The rounding mode at the start.
    pub rounding: RoundingMode,
}

/// A check at the place where the user sees it: in the innermost function on the call stack that
/// is not [opaque](Function::is_opaque).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// The place.
    pub span: Span,
    /// The way to fail there.
    pub check: Check,
}

/// A selection of sites.
#[derive(Clone, Copy, Debug)]
pub enum Sites<'a> {
    /// These alone.
    Only(&'a BTreeSet<Site>),
    /// All but these.
    Except(&'a BTreeSet<Site>),
}

static NO_SITES: BTreeSet<Site> = BTreeSet::new();

impl Sites<'_> {
    /// Every site.
    pub const ALL: Self = Self::Except(&NO_SITES);
    /// No site.
    pub const NONE: Self = Self::Only(&NO_SITES);
}

/// What it means for a run that a check fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consequence {
    /// The verdict is unsafe.
    Violation,
    /// Nothing can be said of the rest of the run, so the verdict cannot be safe.
    Doubt,
    /// The run ends, and that is all.
    End,
    /// The run goes on.
    Nothing,
}

impl Task<'_> {
    /// What failing at a site means for this task.
    pub fn consequence(&self, site: Site) -> Consequence {
        let covered = self.properties.covers(site.check);
        let selected = match self.sites {
            Sites::Only(sites) => sites.contains(&site),
            Sites::Except(sites) => !sites.contains(&site),
        };
        if site.check == Check::Suggestion {
            Consequence::Nothing
        } else if covered && selected {
            Consequence::Violation
        } else if site.check.loses_track() && !covered {
            Consequence::Doubt
        } else if site.check.ends_run() {
            Consequence::End
        } else {
            Consequence::Nothing
        }
    }
}

impl Function {
    /// Whether what happens in here is shown at the call instead.
    pub fn is_opaque(&self) -> bool {
        self.is_model || self.name == "__VERIFIER_assert"
    }
}
