//! Records a run as a [`Trace`].

mod branches;
mod scalars;

use super::{Call, FrameId, History, Operand, RecordedStep, ScalarId, StepId, StepKind, Trace};
use crate::drift::{Drift, Tracker};
use crate::runs::finish;
use crate::source::Source;
use crate::tuning::MAX_FOLLOWED;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{
    Action, Block, BlockId, Id, Op, PointerOp, RegisterId, Sort, Span, Task, Terminator, Transfer,
    Value,
};
use fpverify_interpreter::{
    self as dynamic, Ending, Machine, Observed, Observer, Origin, Script, Setup,
};
use rustc_hash::FxHashMap;
use scalars::Home;
use std::ptr;

/// The most instructions that are recorded. Of a longer run, these are the last.
const MAX_INSTRUCTIONS: u64 = 1_000_000;

type Event<'a, 'p> = dynamic::Step<'a, 'p, Option<StepId>>;

impl Trace {
    /// Records a run that fails after about `length` instructions, unless the budget ends.
    pub(crate) fn record(
        task: Task,
        source: &Source,
        script: Script,
        length: u64,
        budget: &Budget,
    ) -> Option<Self> {
        let start = length.saturating_sub(MAX_INSTRUCTIONS);
        let skipped = if length > MAX_FOLLOWED { start } else { 0 };
        let mut machine = Machine::new(task, Setup::default(), script.into_oracle());
        finish(|n| machine.run(n), skipped, budget);
        let mut tracker = Tracker::default();
        tracker.roundings = Some(FxHashMap::default());
        let mut earlier = Observed::new(machine, tracker);
        finish(|n| earlier.run(n), start - skipped, budget);
        let is_followed = skipped == 0 && !earlier.observer.is_lost();
        let roundings = earlier.observer.roundings.take().filter(|_| is_followed);
        let trace = Self {
            start,
            history: roundings.map(|roundings| History {
                exact: Vec::new(),
                roundings,
            }),
            ..Self::default()
        };
        let recorder = Recorder {
            source,
            trace,
            time: 0,
            activations: Vec::new(),
            joins: FxHashMap::default(),
            arms: FxHashMap::default(),
            scalars: FxHashMap::default(),
            initial: FxHashMap::default(),
            occurrences: 0,
            last_input: "",
            last: (Span::default(), Vec::new()),
        };
        let mut run = earlier.hand_over(recorder, Recorder::inherit);
        let Ending::Violation(_) = finish(|n| run.run(n), 2 * MAX_INSTRUCTIONS, budget)? else {
            return None;
        };
        let mut recorder = run.observer;
        let (span, operands) = std::mem::take(&mut recorder.last);
        recorder.activations.last()?;
        recorder.push(span, StepKind::Failure, false.into(), &operands);
        Some(recorder.trace)
    }
}

struct Recorder<'a, 'p> {
    source: &'a Source<'p>,
    trace: Trace,
    activations: Vec<Activation>,
    /// Where the arms of each branch meet, for the functions that have branched.
    joins: FxHashMap<*const Terminator, Option<BlockId>>,
    /// What each arm that has been passed over would have assigned.
    arms: FxHashMap<*const Block, Vec<RegisterId>>,
    scalars: FxHashMap<Home, ScalarId>,
    initial: FxHashMap<ScalarId, StepId>,
    occurrences: u32,
    /// That of the instruction being recorded.
    time: u64,
    /// The name of the input that was read last.
    last_input: &'p str,
    /// The place and the operands of the last instruction, in case it fails.
    last: (Span, Vec<Operand>),
}

/// A call in progress. That of an opaque function goes on as part of the calling statement.
#[derive(Clone, Default)]
struct Activation {
    frame: FrameId,
    is_opaque: bool,
    statement: Option<StatementId>,
    occurrence: u32,
    /// The address of the instruction that began the occurrence.
    first: usize,
    /// The branches whose arms have not met yet, with where they will.
    open: Vec<(StepId, Option<BlockId>)>,
    /// For a register, the last branches that passed over an assignment to it.
    spared: FxHashMap<RegisterId, Vec<StepId>>,
    /// The branch that decided that the call is made.
    inherited: Option<StepId>,
}

impl Activation {
    fn control(&self) -> Option<StepId> {
        self.open.last().map(|open| open.0).or(self.inherited)
    }
}

impl<'p> Recorder<'_, 'p> {
    fn current(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("a run is in a call")
    }

    /// Gives a float that was rounded before the trace starts a step, to keep its exact value.
    fn inherit(&mut self, drift: Drift) -> Option<StepId> {
        let (inexact, history) = (drift?, self.trace.history.as_mut()?);
        history.exact.push(inexact.exact.clone());
        Some(self.trace.steps.push(RecordedStep {
            span: inexact.span,
            kind: StepKind::Opaque,
            value: inexact.value,
            is_address: false,
            is_effect: false,
            scalar: None,
            frame: FrameId::default(),
            occurrence: 0,
            time: 0,
            statement: None,
            control: None,
            operands: 0..0,
        }))
    }

    /// Brings the calls and the running statement up to date.
    fn follow(&mut self, event: &Event) {
        self.activations.truncate(event.stack.len());
        for call in &event.stack[self.activations.len()..] {
            let caller = self.activations.last();
            let is_opaque = self.source.program.functions[call.function].is_opaque();
            let frame = match caller {
                Some(caller) if is_opaque => caller.frame,
                _ => self.trace.frames.push(Call {
                    function: call.function,
                    caller: caller.map(|caller| (caller.frame, call.call)),
                }),
            };
            // Binding the parameters is the last thing that the calling statement does.
            self.activations.push(Activation {
                frame,
                is_opaque,
                statement: caller.and_then(|caller| caller.statement),
                occurrence: caller.map_or(0, |caller| caller.occurrence),
                inherited: caller.and_then(Activation::control),
                ..Activation::default()
            });
        }
        let address = match event.origin {
            Origin::Instruction(instruction) => ptr::from_ref(instruction).addr(),
            Origin::Terminator(Terminator {
                transfer: Transfer::Jump(_),
                ..
            }) => return,
            Origin::Terminator(terminator) => ptr::from_ref(terminator).addr(),
        };
        let (statement, occurrence) = (self.source.at(event.origin.span()), self.occurrences + 1);
        let current = self.current();
        let is_new =
            statement != current.statement || address == current.first || current.first == 0;
        if !current.is_opaque && statement.is_some() && is_new {
            (current.statement, current.occurrence) = (statement, occurrence);
            current.first = address;
            self.occurrences = occurrence;
        }
    }

    fn push(&mut self, span: Span, kind: StepKind, value: Value, operands: &[Operand]) -> StepId {
        let start = self.trace.operands.len() as u32;
        self.trace.operands.extend(operands);
        let operands = start..self.trace.operands.len() as u32;
        let (time, current) = (self.time, self.current());
        let step = RecordedStep {
            span,
            kind,
            value,
            is_address: false,
            is_effect: false,
            scalar: None,
            frame: current.frame,
            occurrence: current.occurrence,
            time,
            statement: current.statement,
            control: current.control(),
            operands,
        };
        self.trace.steps.push(step)
    }

    fn instruction(
        &mut self,
        action: &'p Action,
        event: &Event,
        read: &mut Vec<Operand>,
    ) -> Option<StepId> {
        let span = event.user_span();
        let compute = |op, signed| StepKind::Compute {
            op,
            mode: event.rounding,
            signed,
        };
        if let Action::Store { value, .. } = action {
            let id = self.push(span, StepKind::Copy, read[1].value, &[read[1], read[0]]);
            let variable = event.place.and_then(|place| place.variable);
            let is_seen = !self.current().is_opaque && !variable.is_some_and(|it| it.is_hidden());
            let scalar = event
                .place
                .filter(|_| is_seen)
                .map(|it| self.in_memory(it, event));
            let step = &mut self.trace.steps[id];
            (step.scalar, step.is_effect) = (scalar, is_seen);
            step.is_address = event.body.sort(value) == Sort::Pointer;
            read.truncate(1);
            return Some(id);
        } else if let Action::Fill { .. } = action {
            return Some(self.push(span, StepKind::Opaque, read[1].value, read));
        }
        let (value, dest) = (event.result?, action.dest()?);
        let kind = match action {
            Action::Assign { .. } => StepKind::Copy,
            Action::Compute { op, signed, .. } => compute(*op, *signed),
            Action::Pointer { op, .. } => match op {
                PointerOp::Offset => compute(Op::Add, false),
                PointerOp::Difference => compute(Op::Sub, false),
                PointerOp::Eq => compute(Op::Eq, false),
                PointerOp::Lt => compute(Op::ULt, false),
                _ => StepKind::Opaque,
            },
            Action::Input { name, .. } => {
                self.last_input = name;
                StepKind::Input
            }
            Action::Choose { reason, .. } => match event.earlier {
                Some((_, kept)) => return kept,
                None => StepKind::Choice(*reason),
            },
            Action::Load { .. } => {
                let (stored, from) = event
                    .earlier
                    .unwrap_or_else(|| (value, self.first_value(event, value)));
                read.insert(
                    0,
                    Operand {
                        value: stored,
                        from,
                    },
                );
                if stored == value {
                    StepKind::Copy
                } else {
                    StepKind::Opaque
                }
            }
            _ => StepKind::Opaque,
        };
        let id = self.push(span, kind, value, read);
        let (register, current) = (&event.body.registers[dest], self.current());
        let (frame, is_seen) = (current.frame, !current.is_opaque);
        let scalar = register
            .variable
            .as_ref()
            .filter(|_| is_seen)
            .map(|variable| {
                let home = Home::Register(frame, dest.index());
                self.scalar(home, |this| this.named(variable, 0, Some(frame)))
            });
        let step = &mut self.trace.steps[id];
        (step.scalar, step.is_effect) = (scalar, scalar.is_some());
        step.is_address = register.sort == Sort::Pointer;
        Some(id)
    }
}

impl<'p> Observer<'p> for Recorder<'_, 'p> {
    type Shadow = Option<StepId>;

    fn observe(&mut self, event: &mut Event<'_, 'p>) -> Option<StepId> {
        self.time = event.time;
        self.follow(event);
        let mut read = std::mem::take(&mut self.last.1);
        read.clear();
        let (span, mut values) = (event.user_span(), event.operands.iter());
        let mut visit = |operand: &fpverify_cfa::Operand| {
            if let Some(&(value, from)) = values.next() {
                read.push(self.read(span, operand, Operand { value, from }));
            }
        };
        match event.origin {
            Origin::Instruction(it) => it.action.for_each_operand(visit),
            Origin::Terminator(it) => it.transfer.operand().into_iter().for_each(&mut visit),
        }
        let step = match event.origin {
            Origin::Instruction(it) => self.instruction(&it.action, event, &mut read),
            Origin::Terminator(it) => self.terminator(it, event, &read),
        };
        // A call passes on the shadows of its arguments.
        for (operand, read) in event
            .operands
            .iter_mut()
            .zip(&read)
            .filter(|_| step.is_none())
        {
            operand.1 = read.from;
        }
        self.last = (span, read);
        step
    }
}
