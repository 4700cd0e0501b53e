//! How much work [algebra](crate::relations) may spend on one box.
//!
//! Algebra cannot pause within a box, so it has a limit for each. If the limit seems to have been
//! too low, the whole search starts again with a higher one, as in iterative deepening.

use super::problem::Problem;
use crate::tuning::prune::{GROWTH, LEAST, LONGEST_CHAIN, MOST, PER_TERM};
use fpverify_cfa::{FloatOp, Op};

/// The limit of one search. The default, a limit of zero, is for searches that use no algebra.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    limit: u64,
    /// Whether some box used over half its limit, which suggests that a higher one would help.
    is_starved: bool,
}

impl Effort {
    /// The limit to start with. Without selections, minima or maxima there is nothing to split on,
    /// and the proof is likely to be one long chain of rewrites through all terms. Part of such a
    /// chain is of no use, so the limit then grows with the number of terms.
    pub fn first(Problem { terms, .. }: &Problem) -> Self {
        let is_choice = |term| {
            matches!(
                terms.operation(term),
                Some((Op::Select | Op::Float(FloatOp::Min | FloatOp::Max), _))
            )
        };
        let length = terms.ids().len() as u64;
        let is_chain = length <= LONGEST_CHAIN && !terms.ids().any(is_choice);
        Self {
            limit: if is_chain {
                LEAST.max(PER_TERM * length)
            } else {
                LEAST
            },
            is_starved: false,
        }
    }

    /// The work that other searches do first, so that a long first step is no great loss.
    pub fn handicap(self) -> u64 {
        self.limit / 8
    }

    /// The limit for a box that is `depth` splits deep. It halves with each split, as the number of
    /// boxes doubles, and is lower still for an attempt that is not thorough.
    pub fn limit(self, depth: usize, is_thorough: bool) -> u64 {
        LEAST.max(self.limit.unbounded_shr(depth as u32)) / if is_thorough { 1 } else { GROWTH }
    }

    pub fn note_use(&mut self, used: u64, limit: u64) {
        self.is_starved |= 2 * used > limit;
    }

    /// The effort to start again with, if that is due after this much work.
    pub fn next(self, work: u64) -> Option<Self> {
        (self.is_starved && self.limit < MOST && work > GROWTH * self.limit).then(|| Self {
            limit: MOST.min(GROWTH * self.limit),
            is_starved: false,
        })
    }

    /// The factor by which the favourite search gets more work than this one, once this one has had
    /// `work`. It rises because what algebra proves at all, it mostly proves early.
    pub fn patience(self, work: u64) -> u64 {
        match work {
            _ if work <= self.handicap().max(MOST / 16) => 2,
            ..MOST => 4,
            _ => 16,
        }
    }
}
