//! What the strands have learnt of the program. They never call each other: one writes here, and
//! the weights and waiting conditions of the others read it. All run on one thread, hence the
//! cells.

use crate::executor::Executor;
use crate::options::Options;
use crate::outcome::Unknown;
use crate::progress::Progress;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Span, Task, pass};
use fpverify_encoder::Encoder;
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};

pub(super) struct Blackboard<'a> {
    pub task: Task<'a>,
    pub options: &'a Options,
    pub progress: &'a Progress,
    pub executor: &'a Executor,
    /// Whether the program has been seen to have more than one run.
    pub has_inputs: Cell<bool>,
    /// Whether some loop is being run or unwound with no end in sight.
    pub has_long_loop: Cell<bool>,
    /// Whether that is known before any work is done, as of a loop with no exit.
    pub starts_long: bool,
    /// Whether every loop has been unwound to its end.
    pub is_unwound: Cell<bool>,
    /// The first thing found that rules out SAFE, such as a run that reaches an unsupported
    /// construct. From then on only violations are looked for, and this is the reason given for
    /// UNKNOWN.
    pub doubt: OnceCell<Unknown>,
    /// Why the last strand to give up did so. It is the reason for UNKNOWN if there is no `doubt`
    /// and the budget is not spent.
    pub excuse: Cell<Option<Unknown>>,
    /// For each place that reads an input, the values that get past the assumptions after it.
    pub likely_inputs: RefCell<FxHashMap<Span, Range>>,
    /// See [`Encoder::first_inputs`].
    pub first_inputs: RefCell<Vec<Range>>,
    /// See [`Encoder::common_inputs`].
    pub common_inputs: RefCell<Vec<Range>>,
}

impl<'a> Blackboard<'a> {
    pub fn new(
        task: Task<'a>,
        options: &'a Options,
        progress: &'a Progress,
        executor: &'a Executor,
    ) -> Self {
        // An engine that runs alone has no other to wake it.
        let is_alone = options.engine.is_some();
        let starts_long = is_alone
            || pass::endless_loops(task.program, task.entry)
                .next()
                .is_some();
        Self {
            task,
            options,
            progress,
            executor,
            has_inputs: Cell::new(is_alone),
            has_long_loop: Cell::new(starts_long),
            starts_long,
            is_unwound: Cell::new(false),
            doubt: OnceCell::new(),
            excuse: Cell::new(None),
            likely_inputs: RefCell::default(),
            first_inputs: RefCell::default(),
            common_inputs: RefCell::default(),
        }
    }

    pub fn note_first_inputs(&self, encoder: &Encoder) {
        for (noted, ranges) in [
            (&self.first_inputs, encoder.first_inputs()),
            (&self.common_inputs, encoder.common_inputs()),
        ] {
            if !ranges.is_empty() {
                noted.replace(ranges.to_vec());
            }
        }
    }

    pub fn note_long_loop(&self, is_long: bool) {
        self.has_long_loop.update(|was_long| was_long || is_long);
    }
}
