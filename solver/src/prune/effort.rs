//! How much work algebra gets. It cannot pause within a box, so it has a limit for each, and
//! starts again with a higher one if that was too low.

use super::problem::Problem;
use crate::tuning::prune::{GROWTH, LEAST, LONGEST_CHAIN, MOST, PER_TERM};
use fpverify_cfa::{FloatOp, Op};
use fpverify_encoder::Node;

/// The default is that of a search without algebra.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    limit: u64,
    /// Whether more would have been used on some box.
    is_starved: bool,
}

impl Effort {
    /// A computation without choices is likely to need just one chain, but all of it.
    pub fn first(Problem { terms, .. }: &Problem) -> Self {
        let is_choice = |term| {
            matches!(
                terms.node(term),
                Node::Apply {
                    op: Op::Select | Op::Float(FloatOp::Min | FloatOp::Max),
                    ..
                }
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

    /// The limit for a box that is this many splits deep.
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

    /// How many times this much work the favourite search gets. What algebra proves at all, it
    /// mostly proves early.
    pub fn patience(self, work: u64) -> u64 {
        match work {
            _ if work <= self.handicap().max(MOST / 16) => 2,
            ..MOST => 4,
            _ => 16,
        }
    }
}
