//! Why some points have no error to measure.

use fpverify_cfa::axis::Key;
use fpverify_cfa::{Site, Span};
use fpverify_interpreter::Obstacle;
use std::mem::discriminant;

/// Why a point has no error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// This assumption is false.
    Assumption(Span),
    /// The function ends the program.
    Exit,
    /// This check fails.
    Failure(Site),
    /// The function uses a value that C leaves undefined here.
    Arbitrary(Span),
    /// The function reads an input of its own here.
    ReadsInput(Span),
    /// The run cannot go on here.
    Stuck(Obstacle, Span),
    /// The run repeats a state, in this loop.
    Endless(Option<Span>),
    /// The run was in this loop when it reached the limit on steps.
    TooLong(Option<Span>),
    /// The exact result is infinite or not a number, or the exact run has none.
    Undefined,
    /// The exact result rounds to the infinity that was computed.
    Overflow,
    /// Only one of the two runs writes the result.
    Unwritten,
    /// The exact result is zero and the computed one is not, so relative error has no meaning.
    ExactZero,
    /// The exact run did not end, or did not settle as the precision rose.
    Unsettled,
}

impl Skip {
    /// Whether the function fails there. If it does not with exact operations, that is an infinite
    /// error.
    pub fn is_failure(&self) -> bool {
        use Skip::*;
        matches!(
            self,
            Exit | Failure(_) | Arbitrary(_) | Endless(_) | Stuck(Obstacle::LostTrack(_), _)
        )
    }

    /// Whether the point is one at which no limit on the error can be said to hold.
    pub fn defies_limits(&self) -> bool {
        self.leaves_doubt()
            || self.is_failure()
            || matches!(self, Self::Unwritten | Self::ExactZero)
    }

    /// Whether the point might have an error after all.
    pub fn leaves_doubt(&self) -> bool {
        use Skip::*;
        matches!(self, ReadsInput(_) | Stuck(..) | TooLong(_) | Unsettled)
    }
}

/// The points that were skipped for one kind of reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// The reason for the first.
    pub reason: Skip,
    /// The first.
    pub point: Vec<Key>,
    /// How many there were.
    pub count: u64,
}

impl Skipped {
    /// Whether the points are among those asked about: no assumption rules them out.
    pub(crate) fn is_notable(&self) -> bool {
        !matches!(self.reason, Skip::Assumption(_))
    }
}

/// Counts points into a list that has one entry for each kind of reason.
pub(crate) fn tally(list: &mut Vec<Skipped>, reason: &Skip, point: &[Key], count: u64) {
    let is_alike = |known: &&mut Skipped| discriminant(&known.reason) == discriminant(reason);
    match list.iter_mut().find(is_alike) {
        Some(known) => known.count += count,
        None => list.push(Skipped {
            reason: reason.clone(),
            point: point.into(),
            count,
        }),
    }
}
