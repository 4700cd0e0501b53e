//! One run in which chosen operations are exact.

use crate::subject::Subject;
use crate::subject::{Role, Side};
use crate::tuning::NOTABLE_BITS;
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Action, Exception, FloatOp, Instruction, Op, Span, Value, eval};
use fpverify_interpreter::exact::{Calculator, Exact, Real, Shadowed};
use fpverify_interpreter::{Ending, Observed, Observer, Origin, Step};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The steps between two looks at the budget.
const SLICE: u64 = 8;

/// A place in the source that rounds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub span: Span,
    pub op: FloatOp,
    /// Whether it may have changed a value.
    pub is_inexact: bool,
    /// The most leading bits that it cancelled, of operands that had errors.
    pub cancelled: i64,
    /// If it cancels, the bit that stands for it in [`Run::upstream`].
    pub mark: u128,
}

/// What a run gave. If it did not return, it has no outputs.
#[derive(Clone, Debug, Default)]
pub(super) struct Run {
    /// The position of each output, in order, with its value rounded and as it is.
    pub outputs: Vec<(usize, Value, Real)>,
    /// The positions of the inputs that the function was given.
    pub inputs: Vec<usize>,
    /// In the order in which they first ran.
    pub operations: Vec<Operation>,
    pub divergence: Option<Span>,
    /// The first place that read the bits of a float that they do not hold exactly.
    pub dissection: Option<Span>,
    /// For each output, the marks of the cancelling sums that it is computed from.
    pub upstream: FxHashMap<usize, u128>,
}

type Shadow = Option<Rc<Shadowed>>;

struct Watcher<'s, F> {
    subject: &'s Subject,
    exact: Exact<F>,
    run: Run,
    positions: FxHashMap<Span, usize>,
    /// The like of [`Run::upstream`] for each exact number, by its address.
    marks: FxHashMap<*const Shadowed, u128>,
    next_mark: u128,
}

/// Runs the function, unless the budget ends first.
pub(super) fn run(
    subject: &Subject,
    side: Side,
    point: &[Key],
    calculator: &mut Calculator,
    is_exact: impl FnMut(Span) -> bool,
    budget: &Budget,
) -> Option<Run> {
    let watcher = Watcher {
        subject,
        exact: Exact::new(*calculator, is_exact),
        run: Run::default(),
        positions: FxHashMap::default(),
        marks: FxHashMap::default(),
        next_mark: 1,
    };
    let mut observed = Observed::new(subject.machine(side, point), watcher);
    let ending = loop {
        let ending = observed.run(SLICE);
        if ending.is_some() || observed.oracle_mut().refusal.is_some() {
            break ending;
        } else if budget.is_spent() {
            return None;
        }
    };
    let Watcher { exact, mut run, .. } = observed.observer;
    if ending != Some(Ending::Finished) {
        run.outputs.clear();
    }
    *calculator = exact.calculator;
    run.divergence = exact.divergence;
    Some(run)
}

impl<F: FnMut(Span) -> bool> Watcher<'_, F> {
    /// Whether a step of the user's code reads the bits of a float whose exact value has more.
    fn dissects(&self, step: &Step<Shadow>) -> bool {
        let Origin::Instruction(Instruction { action, span }) = step.origin else {
            return false;
        };
        let float = match action {
            Action::Compute { op: Op::ToBits, .. } => step.operands.first(),
            Action::Load { .. } if step.result.is_some_and(|it| it.sort().format().is_none()) => {
                step.earlier.as_ref()
            }
            _ => None,
        };
        matches!(float, Some((value, Some(shadow))) if shadow.exact != Real::of(*value))
            && step.user_span() == *span
            && !self.subject.deliberate.contains(span)
    }

    fn marks_of(&self, shadow: &Shadow) -> u128 {
        let marks = shadow
            .as_ref()
            .and_then(|it| self.marks.get(&Rc::as_ptr(it)));
        marks.copied().unwrap_or(0)
    }

    fn note(&mut self, op: FloatOp, step: &Step<Shadow>, result: &Shadow) {
        let (span, operations) = (step.user_span(), &mut self.run.operations);
        let position = *self.positions.entry(span).or_insert_with(|| {
            operations.push(Operation {
                span,
                op,
                is_inexact: false,
                cancelled: 0,
                mark: 0,
            });
            operations.len() - 1
        });
        let operation = &mut operations[position];
        let Some(result) = result else {
            let is_inexact = || {
                let values: Vec<_> = step.operands.iter().map(|operand| operand.0).collect();
                let raises = Op::Raises(op, Exception::Inexact);
                matches!(op, FloatOp::Libm(_)) || eval(raises, step.rounding, &values).is_true()
            };
            // An operator and the conversion of its result share a place.
            if !operation.is_inexact && is_inexact() {
                (operation.is_inexact, operation.op) = (true, op);
            }
            return;
        };
        if matches!(op, FloatOp::Add | FloatOp::Sub) {
            let terms = step
                .operands
                .iter()
                .filter_map(|operand| operand.1.as_deref());
            let spoilt = terms.filter(|term| term.exact != Real::of(term.rounded));
            let largest = spoilt.filter_map(|term| term.exact.exponent()).max();
            let cancelled = largest
                .zip(result.exact.exponent())
                .map(|(term, sum)| term - sum);
            if let Some(cancelled) = cancelled.filter(|&bits| bits > operation.cancelled) {
                (operation.cancelled, operation.op) = (cancelled, op);
            }
            if cancelled >= Some(NOTABLE_BITS) {
                if operation.mark == 0 {
                    // The last mark is shared by all further sums.
                    operation.mark = self.next_mark;
                    self.next_mark = self.next_mark.max(self.next_mark << 1);
                }
                *self.marks.entry(Rc::as_ptr(result)).or_default() |= operation.mark;
            }
        }
    }
}

impl<F: FnMut(Span) -> bool> Observer<'_> for Watcher<'_, F> {
    type Shadow = Shadow;

    fn spoil(shadow: &mut Shadow) {
        *shadow = None;
    }

    fn observe(&mut self, step: &mut Step<Shadow>) -> Shadow {
        if self.run.dissection.is_none() && self.dissects(step) {
            self.run.dissection = Some(step.user_span());
        }
        let shadow = self.exact.observe(step);
        if let Some(new) = shadow
            .as_ref()
            .filter(|it| self.next_mark > 1 && Rc::strong_count(it) == 1)
        {
            let inherited = step
                .operands
                .iter()
                .fold(0, |all, it| all | self.marks_of(&it.1));
            self.marks.insert(Rc::as_ptr(new), inherited);
        }
        if let Origin::Instruction(instruction) = step.origin
            && let Action::Compute {
                op: Op::Float(op), ..
            } = instruction.action
            && Op::Float(op).rounds()
        {
            self.note(op, step, &shadow);
        }
        match (self.subject.role(step), step.result) {
            (Some(Role::Passes(input)), _) => self.run.inputs.push(input),
            (Some(Role::Fetches(output)), Some(value)) => {
                let own = shadow
                    .as_ref()
                    .filter(|it| it.rounded.sort() == value.sort());
                let real = own.map_or_else(|| Real::of(value), |it| it.exact.clone());
                self.run.upstream.insert(output, self.marks_of(&shadow));
                self.run.outputs.push((output, value, real));
            }
            _ => {}
        }
        shadow
    }
}
