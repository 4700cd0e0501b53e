//! Symbolic execution with state merging, as in bounded model checking (Clarke, Kroening and Lerda,
//! "A tool for checking ANSI-C programs", 2004).
//!
//! A branch makes two paths. Each waits at the next block, and the earliest block runs first. So all
//! paths to a block have arrived when its turn comes, and they go on as one, whose values are
//! selections among theirs.

mod access;
mod block_copy;
mod call;
mod check;
mod estimate;
mod first_inputs;
mod instruction;
mod loops;
mod names;
mod objects;
mod path;
mod pooling;
mod summary;
mod two_runs;

pub use loops::{Beyond, Bounds};
pub use two_runs::TwoRuns;

use crate::facts::Ranges;
use crate::guard::{Guards, Share};
use crate::layout::{Layout, Position, Stop};
use crate::memory::{Datum, ObjectId, Objects};
use crate::tuning::paths::{INSTRUCTION, STEPS_BETWEEN_PAUSES};
use crate::{Encoding, FailureKind, Term, Terms};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Budget, Work, charge};
use fpverify_cfa::{
    Action, BlockId, Body, FunctionId, GlobalId, IdVec, Operand, RegisterId, SlotId, Span, Task,
    Terminator, Transfer, Value,
};
use loops::LoopRun;
use path::{Path, Registers};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How to encode.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How far each loop and recursion is unwound.
    pub bounds: Bounds,
    /// What becomes of a loop that goes further.
    pub beyond: Beyond,
    /// What is known of the values of terms.
    pub ranges: Ranges,
    /// Values for some of the first inputs of a run. Runs with other values may be left out.
    pub fixed_inputs: Vec<Option<Value>>,
}

/// The symbolic execution of one task. It can pause and go on.
#[derive(Clone)]
pub struct Encoder<'a> {
    task: Task<'a>,
    settings: Settings,
    out: Encoding,
    objects: Objects,
    globals: IdVec<GlobalId, Option<ObjectId>>,
    functions: FxHashMap<FunctionId, ObjectId>,
    layouts: FxHashMap<FunctionId, Rc<Layout>>,
    /// The calls in progress, outermost first, without the current one.
    callers: Vec<Frame<'a>>,
    frame: Frame<'a>,
    /// The instruction being executed.
    span: Span,
    estimates: estimate::Estimates,
    first_inputs: first_inputs::FirstInputs,
    names: names::Names<'a>,
    /// The values of the user's guesses at invariants, in the order of execution.
    suggestions: Vec<Term>,
    /// Whether a loop has gone on beyond its bound.
    is_extended: bool,
    /// Whether a run has been cut at a bound.
    is_cut: bool,
    /// A copy of this encoder from just before it first cut a loop.
    checkpoint: Option<Box<Self>>,
    two_runs: Option<Rc<TwoRuns>>,
}

/// One call in progress, on all its paths.
#[derive(Clone)]
struct Frame<'a> {
    function: FunctionId,
    body: &'a Body,
    layout: Rc<Layout>,
    /// Where the user sees what happens in here, if the function is opaque.
    shown_at: Option<Span>,
    /// The paths that wait at each stop.
    waiting: BTreeMap<Position, Vec<Path>>,
    /// The loops that have repeated and not yet ended, outermost first.
    loops: Vec<LoopRun>,
    /// The registers that are dead between blocks.
    scratch: IdVec<RegisterId, Option<Datum>>,
    slots: IdVec<SlotId, Option<ObjectId>>,
    /// The objects that end with the call.
    owned: Vec<ObjectId>,
    /// The recursion that led here.
    recursion: call::Recursion,
    /// The call that this frame has made and waits for.
    calling: Option<call::Calling<'a>>,
}

/// The path being executed goes no further.
struct Ended;

/// An instruction to go on from.
#[derive(Clone, Copy)]
struct Cursor {
    position: Position,
    block: BlockId,
    instruction: usize,
}

impl<'a> Encoder<'a> {
    /// Prepares to encode a task.
    ///
    /// # Panics
    /// If the task's entry has no body.
    pub fn new(task: Task<'a>, settings: Settings) -> Self {
        let mut terms = Terms::default();
        let objects = Objects::new(&mut terms, task.program.types.target.pointer_width().into());
        let start = Path::start(&mut terms, task.rounding, settings.ranges);
        let body = task.program.functions[task.entry]
            .body
            .as_ref()
            .expect("the entry is defined");
        let mut frame = Frame::new(task.entry, body, Rc::new(Layout::new(body)));
        frame.waiting.insert(0, vec![start]);
        Self {
            task,
            settings,
            out: Encoding {
                guards: Guards::new(&terms),
                terms,
                failures: Vec::new(),
                loops: Vec::new(),
                pools: IdVec::default(),
                deposits: Vec::new(),
                origins: IdVec::default(),
                likely_inputs: FxHashMap::default(),
                sightings: Vec::new(),
                readings: Vec::new(),
                has_varying_loop: false,
                steps: 0,
            },
            objects,
            globals: vec![None; task.program.globals.len()].into(),
            functions: FxHashMap::default(),
            layouts: FxHashMap::default(),
            callers: Vec::new(),
            frame,
            span: Span::default(),
            estimates: estimate::Estimates::default(),
            first_inputs: Default::default(),
            names: Default::default(),
            suggestions: Vec::new(),
            is_extended: false,
            is_cut: false,
            checkpoint: None,
            two_runs: None,
        }
    }

    /// Executes until the budget is spent, or until every path has ended: then it is true.
    pub fn run(&mut self, budget: &Budget) -> bool {
        loop {
            let (before, mut goes_on) = (self.out.steps, true);
            while goes_on && self.out.steps < before + STEPS_BETWEEN_PAUSES {
                goes_on = self.advance();
            }
            charge(INSTRUCTION * (self.out.steps - before));
            if !goes_on {
                self.check_cuts_are_exact();
            }
            if self.estimates.have_failed() {
                *self = Self::new(self.task, self.settings.clone());
                self.estimates.end();
            } else if !goes_on {
                return true;
            }
            if budget.is_spent() {
                return false;
            }
        }
    }

    /// Executes what is left, and gives the result.
    pub fn finish(mut self) -> Encoding {
        self.run(&Budget::new(Work::MAX));
        self.doubt_incomplete_visits();
        Encoding {
            pools: self.objects.pools.all,
            deposits: self.objects.pools.deposits,
            ..self.out
        }
    }

    /// Under [`Beyond::Extend`], a copy of this encoder from just before it first cut a loop, if it
    /// had done much by then. [Given higher bounds](Self::rebound), it need not do that again.
    pub fn take_checkpoint(&mut self) -> Option<Box<Self>> {
        self.checkpoint.take()
    }

    /// Changes the bounds for what is still to be executed.
    pub fn rebound(&mut self, bounds: Bounds) {
        self.settings.bounds = bounds;
    }

    /// The number of terms so far, which is what memory grows with.
    pub fn size(&self) -> usize {
        self.out.terms.ids().len()
    }

    /// Whether [`Beyond::Extend`] has taken a loop beyond its bound.
    pub fn is_extended(&self) -> bool {
        self.is_extended
    }

    /// Whether a run has been cut at a bound.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// [`Encoding::likely_inputs`], as far as they are known.
    pub fn likely_inputs(&self) -> &FxHashMap<Span, Range> {
        &self.out.likely_inputs
    }

    /// The loop that has repeated most among those in progress.
    pub fn busiest_loop(&self) -> Option<Span> {
        let runs = self
            .callers
            .iter()
            .chain([&self.frame])
            .flat_map(|frame| &frame.loops);
        runs.max_by_key(|run| run.iterations).map(|run| run.span)
    }

    /// Continues the earliest waiting paths. False once there are none.
    fn advance(&mut self) -> bool {
        self.out.steps += 1;
        let next = self
            .frame
            .waiting
            .first_key_value()
            .map(|(&position, _)| position);
        self.leave_loops_before(next.unwrap_or(Position::MAX));
        let Some((position, paths)) = self.frame.waiting.pop_first() else {
            return self.leave_function(None);
        };
        let mut path = self.merge(paths);
        self.note_first_inputs(&mut path);
        match self.frame.layout.stops[position] {
            Stop::Block(block) => {
                self.note_visit(&path, block);
                self.execute(
                    path,
                    Cursor {
                        position,
                        block,
                        instruction: 0,
                    },
                )
            }
            Stop::Repeat { head } => self.repeat(path, head, position),
            Stop::Return => return self.leave_function(Some(path)),
        }
        true
    }

    /// Runs the rest of a block, or up to a call.
    fn execute(&mut self, mut path: Path, from: Cursor) {
        let block = &self.frame.body.blocks[from.block];
        for (at, instruction) in block.instructions.iter().enumerate().skip(from.instruction) {
            self.out.steps += 1;
            self.enter(instruction.span);
            if let Action::Call(call) = &instruction.action {
                return self.call(
                    path,
                    call,
                    Cursor {
                        instruction: at + 1,
                        ..from
                    },
                );
            }
            if self.step(&mut path, &instruction.action).is_err() {
                return;
            }
        }
        self.transfer(path, from.position, &block.terminator);
    }

    fn transfer(&mut self, mut path: Path, from: Position, terminator: &Terminator) {
        self.enter(terminator.span);
        match terminator.transfer {
            Transfer::Jump(target) => self.jump(path, from, target),
            Transfer::Branch {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.scalar(&path, &condition);
                if let Some(truth) = self.decided(&mut path, condition) {
                    return self.jump(path, from, if truth { then } else { otherwise });
                }
                let negation = self.out.terms.not(condition);
                let parent = path.guard;
                let arms = [
                    (path.clone(), condition, then, otherwise),
                    (path, negation, otherwise, then),
                ];
                let taken = arms.map(|(mut path, condition, target, other)| {
                    let is_filter = self.frame.leads_nowhere(other);
                    self.assume(&mut path, condition, is_filter).ok()?;
                    Some((path, target))
                });
                let share = if taken.iter().all(Option::is_some) {
                    Share::HALF
                } else {
                    Share::ALL
                };
                for (path, target) in taken.into_iter().flatten() {
                    self.out.guards.set_share(parent, path.guard, share);
                    self.jump(path, from, target);
                }
            }
            Transfer::Return(result) => {
                let result = result.map(|result| self.operand(&path, &result));
                path.registers = Registers::holding(result);
                self.send(path, self.frame.layout.end());
            }
            Transfer::Exit => {}
            Transfer::Unsupported(ref construct) => {
                self.fail(path.guard, FailureKind::Unsupported(construct.to_string()));
            }
        }
    }

    fn jump(&mut self, path: Path, from: Position, to: BlockId) {
        self.send(path, self.frame.layout.destination(from, to));
    }

    fn send(&mut self, path: Path, to: Position) {
        for left in self
            .frame
            .loops
            .iter_mut()
            .rev()
            .take_while(|run| run.end < to)
        {
            left.was_left = true;
        }
        self.frame.waiting.entry(to).or_default().push(path);
    }

    /// Moves on to a place; the terms made since the last move belong to the last one.
    #[inline]
    fn enter(&mut self, span: Span) {
        while self.out.origins.len() < self.size() {
            self.out.origins.push(self.shown());
        }
        self.span = span;
    }

    /// Where the user sees the current instruction.
    fn shown(&self) -> Span {
        self.frame.shown_at.unwrap_or(self.span)
    }

    fn pointer_width(&self) -> u32 {
        self.task.program.types.target.pointer_width().into()
    }

    /// The constant `number` as wide as a pointer.
    fn offset(&mut self, number: impl Into<i128>) -> Term {
        self.out.terms.int(self.pointer_width(), number)
    }

    fn scalar(&mut self, path: &Path, operand: &Operand) -> Term {
        self.operand(path, operand).bits
    }
}

impl<'a> Frame<'a> {
    fn new(function: FunctionId, body: &'a Body, layout: Rc<Layout>) -> Self {
        Self {
            function,
            body,
            layout,
            shown_at: None,
            waiting: BTreeMap::new(),
            loops: Vec::new(),
            scratch: vec![None; body.registers.len()].into(),
            slots: vec![None; body.slots.len()].into(),
            owned: Vec::new(),
            recursion: call::Recursion::default(),
            calling: None,
        }
    }

    /// Whether a block visibly gives up, as the other arm of an assumption does.
    fn leads_nowhere(&self, block: BlockId) -> bool {
        match self.body.blocks[block].terminator.transfer {
            Transfer::Exit => true,
            Transfer::Return(_) => !self.loops.is_empty(),
            _ => false,
        }
    }
}
