//! A loop that never ends because its step is absorbed.
//!
//! An exact run cannot show that: it may take as many iterations as the step is small.

use super::exact::ExactValues;
use super::mishap::{Mishap, mishap};
use crate::case::Case;
use crate::trace::StepId;
use crate::tuning::EXACT_PRECISION;
use fpverify_cfa::syntax::StatementKind;
use fpverify_cfa::{Check, Op, Span};
use fpverify_interpreter::exact::Real;

/// The sum that absorbs the step, if the exact steps are all the same and lead towards the loop's
/// bound, which they then must reach.
pub(super) fn stalled_sum(case: &Case, exact: &ExactValues) -> Option<Span> {
    let trace =
        Some(&case.trace).filter(|_| case.subject.violation.site.check == Check::Termination)?;
    let is_test = |&id: &StepId| {
        let step = &trace.steps[id];
        matches!(step.op(), Some(Op::FLt | Op::FLe))
            && step
                .statement
                .is_some_and(|it| case.source.statements[it].kind == StatementKind::LoopCondition)
    };
    let mut tests = trace.steps.ids().rev().filter(is_test);
    let last = tests.next()?;
    let earlier = tests.find(|&id| trace.steps[id].span == trace.steps[last].span)?;
    let gap = |id: StepId| {
        let [a, b] = [0, 1].map(|at| exact.of_operand(trace, &trace.operands(id)[at]));
        a.minus(&b, EXACT_PRECISION).with_sign(false)
    };
    let progress = gap(earlier).minus(&gap(last), EXACT_PRECISION);
    // What the last test is computed from since the one before.
    let since = trace.ancestry(Some(last)).take_while(|&id| id > earlier);
    let absorbs = |&id: &StepId| mishap(case, exact, id) == Some(Mishap::Absorption);
    let sums: Vec<_> = since.filter(absorbs).collect();
    let &[sum] = &sums[..] else { return None };
    let term = trace
        .operands(sum)
        .iter()
        .find(|it| it.value != trace.steps[sum].value)?;
    let is_the_sum = |id: StepId| trace.steps[id].span == trace.steps[sum].span;
    if trace.ancestry(term.from).any(is_the_sum) {
        return None;
    }
    progress
        .compare(&Real::from(0))?
        .is_gt()
        .then_some(trace.steps[sum].span)
}
