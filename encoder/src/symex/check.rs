//! Conditions on a path: those that it assumes, and those that it can fail.

use super::path::Path;
use super::{Encoder, Ended};
use crate::guard::Guard;
use crate::{Failure, FailureKind, Node, Term};
use fpverify_cfa::{Check, Consequence, Id, Site};

impl Encoder<'_> {
    /// The truth of a condition, if it is the same on all of a path.
    #[inline]
    pub(super) fn decided(&mut self, path: &mut Path, condition: Term) -> Option<bool> {
        match self.out.terms.value(condition) {
            Some(value) => Some(value.is_true()),
            None => path.facts.range(&self.out.terms, condition).as_truth(),
        }
    }

    /// Keeps the part of a path where a condition holds. `is_filter` says that the rest is
    /// discarded, so that a tester does well to stay within what is kept.
    pub(super) fn assume(
        &mut self,
        path: &mut Path,
        condition: Term,
        is_filter: bool,
    ) -> Result<(), Ended> {
        match self.decided(path, condition) {
            Some(true) => return Ok(()),
            Some(false) => return Err(Ended),
            None => {}
        }
        for term in self
            .learn(path, condition)?
            .into_iter()
            .filter(|_| is_filter)
        {
            if let (Node::Variable(_), Some(&origin)) = (
                self.out.terms.node(term),
                self.out.origins.get(term.index()),
            ) {
                self.out
                    .likely_inputs
                    .insert(origin, path.facts.range(&self.out.terms, term));
            }
        }
        path.guard = self
            .out
            .guards
            .extend(&mut self.out.terms, path.guard, condition);
        Ok(())
    }

    /// Narrows a path's ranges by a condition, and gives the terms whose ranges shrank.
    fn learn(&mut self, path: &mut Path, condition: Term) -> Result<Vec<Term>, Ended> {
        path.facts.learn(&self.out.terms, condition).ok_or(Ended)
    }

    /// Makes a check, and keeps the part of the path that goes on after it.
    pub(super) fn require(
        &mut self,
        path: &mut Path,
        check: Check,
        holds: Term,
    ) -> Result<(), Ended> {
        if check == Check::Suggestion {
            self.suggestions
                .extend(self.is_summarizing().then_some(holds));
            return Ok(());
        }
        let decided = self.decided(path, holds);
        if decided == Some(true) || self.task.properties.is_assumed(check) {
            return Ok(());
        }
        let site = Site {
            span: self.shown(),
            check,
        };
        let summarizing = self.is_summarizing();
        let kind = match self.task.consequence(site) {
            Consequence::Nothing => return Ok(()),
            Consequence::Violation => FailureKind::Violation(site),
            Consequence::Doubt => FailureKind::Doubt(site),
            // A summary forgets where some pointers point, so this failure may be its own doing.
            Consequence::End if summarizing && check.loses_track() => FailureKind::Doubt(site),
            Consequence::End => return self.assume(path, holds, false),
        };
        let is_violation = matches!(kind, FailureKind::Violation(_));
        let fails = self.out.terms.not(holds);
        if let Some(failing) = self.part_where(path, fails) {
            self.fail(failing.guard, kind);
        }
        // Runs that have already violated the verdict need not be kept out of later conditions,
        // which then stay independent of each other. Induction, though, wants what was asserted.
        if is_violation && !summarizing && decided.is_none() {
            self.learn(path, holds).map(drop)
        } else {
            self.assume(path, holds, false)
        }
    }

    /// Records that the runs of a path end badly here.
    pub(super) fn fail(&mut self, guard: Guard, kind: FailureKind) {
        let condition = self.out.guards.term(guard);
        if !self.out.terms.is_zero(condition) {
            if kind != FailureKind::Unwound {
                self.estimates.end();
            }
            self.out.failures.push(Failure {
                kind,
                span: self.shown(),
                condition,
                cause: self.out.guards.last_condition(guard),
                guard,
            });
        }
    }

    /// Ends a path at a construct that has no encoding.
    pub(super) fn refuse(&mut self, path: &Path, construct: String) -> Ended {
        self.fail(path.guard, FailureKind::Unsupported(construct));
        Ended
    }

    /// Splits off the part of a path where a condition holds, unless it is visibly empty.
    pub(super) fn part_where(&mut self, path: &Path, condition: Term) -> Option<Path> {
        let mut part = path.clone();
        self.assume(&mut part, condition, false).ok().map(|()| part)
    }
}
