//! Terms that also describe the run in which no operation is rounded.
//!
//! Such a run has other values and can take other branches. So nothing may be decided by ranges, a
//! rounded operation is not folded or rewritten, and a float that goes through its bits is not the
//! float that it was.

use super::Encoder;
use super::path::Path;
use crate::Term;
use crate::encoding::Sighting;
use crate::facts::Ranges;
use fpverify_cfa::{Exception, FloatOp, Op, RegisterId, RoundingMode, eval};
use rustc_hash::FxHashSet;

/// What an encoding of both runs needs to know.
#[derive(Clone, Debug, Default)]
pub struct TwoRuns {
    /// The registers of the entry whose values are wanted, as [`Sighting`]s.
    pub watched: FxHashSet<RegisterId>,
    /// Whether a compiler may fuse a product into one sum, and not into an equal one.
    pub may_fuse: bool,
}

impl Encoder<'_> {
    /// Makes the terms hold for the exact run too.
    #[must_use]
    pub fn for_two_runs(mut self, two_runs: TwoRuns) -> Self {
        assert_eq!(
            self.settings.ranges,
            Ranges::Unused,
            "ranges hold for one run"
        );
        self.two_runs = Some(two_runs.into());
        self
    }

    /// Notes that a register gets a value.
    pub(super) fn watch(&mut self, path: &Path, register: RegisterId, value: Term) {
        if self.callers.is_empty()
            && self
                .two_runs
                .as_ref()
                .is_some_and(|it| it.watched.contains(&register))
        {
            let condition = self.out.guards.term(path.guard);
            self.out.sightings.push(Sighting {
                register,
                condition,
                value,
            });
        }
    }

    /// An operation just as it is written, if the exact run needs that.
    pub(super) fn as_written(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: &[Term],
    ) -> Option<Term> {
        let (may_fuse, terms) = (self.two_runs.as_ref()?.may_fuse, &mut self.out.terms);
        let values = || {
            operands
                .iter()
                .map(|&it| terms.value(it))
                .collect::<Option<Vec<_>>>()
        };
        let is_apart = match op {
            Op::ToBits | Op::FromBits(_) if values().is_none() => false,
            // A compiler may compute one call on constants itself, and leave another to the library.
            Op::Float(FloatOp::Libm(_)) => values().is_some(),
            Op::Float(float) if op.rounds() => {
                let is_inexact = |values: Vec<_>| {
                    eval(Op::Raises(float, Exception::Inexact), mode, &values).is_true()
                };
                values()
                    .is_none_or(is_inexact)
                    .then_some(may_fuse && matches!(float, FloatOp::Add | FloatOp::Sub))?
            }
            _ => return None,
        };
        Some(match is_apart {
            true => terms.apply_apart(op, mode, operands),
            false => terms.apply_verbatim(op, mode, operands),
        })
    }
}
