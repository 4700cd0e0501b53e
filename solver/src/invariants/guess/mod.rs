//! Guesses at relations among the variables of a loop. None is used until it has been shown to be
//! inductive, so nothing here has to be exact.

mod comparisons;
mod counters;
mod ellipsoid;
mod norms;
mod simulation;

pub(super) use simulation::transient;

use super::invariant::State;
use super::system::System;
use fpverify_encoder::Term;

/// Where guesses come from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Template {
    /// What the user has suggested.
    Suggestions,
    /// The comparisons in the checks that are still open.
    Comparisons,
    /// Integers and pointers that move in step.
    Counters,
    /// The length of a vector that is renormalized.
    Norms,
    /// An ellipsoid that a linear filter stays in.
    Ellipsoid,
}

impl Template {
    /// Truth values over the variables of a loop, whose ranges are within `known`.
    pub(super) fn guesses(
        self,
        system: &mut System,
        position: usize,
        known: &State,
        failures: &[Term],
    ) -> Vec<Term> {
        let System { terms, loops, .. } = system;
        let summary = &loops[position];
        match self {
            Self::Suggestions => {
                let own = summary.suggestions.iter().copied();
                own.filter(|&it| comparisons::is_about_state(terms, summary, it))
                    .collect()
            }
            Self::Comparisons => comparisons::guesses(terms, summary, failures),
            Self::Counters => counters::guesses(terms, summary),
            Self::Norms => norms::guesses(terms, summary, known),
            Self::Ellipsoid => Vec::from_iter(ellipsoid::guess(terms, summary, known)),
        }
    }
}
