//! A run that can be paused and resumed.

use crate::code::{Code, Layout, Origin};
use crate::ending::Halt;
use crate::memory::Role;
use crate::repeat::Watch;
use crate::sprint::sprint;
use crate::state::State;
use crate::{
    Arithmetic, ChoiceMade, Ending, Ieee, InputRead, Obstacle, Oracle, Stuck, Violation, user_span,
};
use fpverify_cfa::work::{Budget, Work, charge};
use fpverify_cfa::{
    Action, Check, Consequence, FunctionId, IdVec, Instruction, Operand, Site, Span, Task, Value,
};
use rustc_hash::FxHashSet;

/// The work of an instruction on the quick path, of any other, and of starting a run.
const QUICK_INSTRUCTION: Work = Work::nanos(4);
const SLOW_INSTRUCTION: Work = Work::nanos(50);
const START: Work = Work::micros(1);

/// How to run.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// Whether to keep the inputs and choices, for a [`Violation`].
    pub record: bool,
    /// Whether to look for a repeated state.
    pub detect_repeats: bool,
    /// The most calls in progress.
    pub max_depth: usize,
    /// The most bytes for the program's objects and for what is recorded.
    pub max_memory: u64,
}

impl Default for Setup {
    /// A recorded run with generous limits that does not look for repeats.
    fn default() -> Self {
        Self {
            record: true,
            detect_repeats: false,
            max_depth: 1 << 20,
            max_memory: 1 << 30,
        }
    }
}

/// One run of a program.
pub struct Machine<'p, O, A = Ieee> {
    pub(crate) task: Task<'p>,
    pub(crate) setup: Setup,
    pub(crate) oracle: O,
    pub(crate) arithmetic: A,
    pub(crate) code: Code<'p>,
    pub(crate) state: State,
    /// How many calls of each function are in progress.
    pub(crate) depths: IdVec<FunctionId, u32>,
    /// Each input, with the step, the function and the call that read it.
    pub(crate) inputs: Vec<(u32, FunctionId, u64, Value)>,
    /// How many calls of a repeated function have begun.
    pub(crate) call: u64,
    pub(crate) choices: Vec<ChoiceMade>,
    /// How many inputs and choices there have been.
    pub(crate) answers: u64,
    /// The checks that were reached off the quick path.
    pub(crate) reached: FxHashSet<Site>,
    pub(crate) steps: u64,
    watch: Watch,
    pub(crate) ending: Option<Ending>,
}

impl<'p, O: Oracle> Machine<'p, O> {
    /// A run in the target's arithmetic that has not started.
    pub fn new(task: Task<'p>, setup: Setup, oracle: O) -> Self {
        Self::with_arithmetic(task, setup, oracle, Ieee)
    }
}

impl<'p, O: Oracle, A: Arithmetic> Machine<'p, O, A> {
    /// A run that has not started.
    pub fn with_arithmetic(task: Task<'p>, setup: Setup, oracle: O, arithmetic: A) -> Self {
        let functions = task.program.functions.len();
        let setup = Setup {
            detect_repeats: setup.detect_repeats || task.properties.covers(Check::Termination),
            ..setup
        };
        let mut machine = Self {
            task,
            setup,
            oracle,
            arithmetic,
            code: Code {
                layouts: vec![None; functions].into(),
                ..Code::default()
            },
            state: State::new(task, setup.max_memory, Vec::new()),
            depths: vec![0; functions].into(),
            inputs: Vec::new(),
            call: 0,
            choices: Vec::new(),
            answers: 0,
            reached: FxHashSet::default(),
            steps: 0,
            watch: Watch::new(setup.detect_repeats),
            ending: None,
        };
        machine.start();
        machine
    }

    /// Abandons this run for a new one with the same oracle. The program is not decoded again.
    pub fn restart(&mut self) {
        self.watch.forget(&mut self.code);
        self.watch = Watch::new(self.setup.detect_repeats);
        for frame in &self.state.stack {
            self.depths[frame.function] = 0;
        }
        self.state = State::new(
            self.task,
            self.setup.max_memory,
            std::mem::take(&mut self.state.registers),
        );
        self.inputs.clear();
        self.choices.clear();
        (self.answers, self.steps, self.call) = (0, 0, 0);
        self.start();
    }

    fn start(&mut self) {
        charge(START);
        let span = self.task.program.functions[self.task.entry].span;
        let started = self
            .make_globals()
            .and_then(|()| self.enter(self.task.entry, &[], span));
        self.ending = started.err().and_then(|halt| self.conclude(halt, span));
    }

    /// Goes on for about `steps` more instructions, or until the oracle has no answer. Returns the
    /// ending, once there is one.
    pub fn run(&mut self, steps: u64) -> Option<Ending> {
        let end = self.steps.saturating_add(steps);
        while self.ending.is_none() && self.steps < end {
            let answers = self.answers;
            if self.steps >= self.watch.due {
                self.watch
                    .remember(&self.state, &mut self.code, self.steps, answers);
            }
            let stop = end.min(self.watch.due);
            let (steps, reached) = (&self.code.steps, &mut self.code.reached);
            let reached = stop - sprint(steps, reached, &mut self.state, stop - self.steps);
            charge(QUICK_INSTRUCTION * (reached - self.steps) + SLOW_INSTRUCTION);
            self.steps = reached;
            if self.steps == stop {
                continue;
            }
            if self
                .watch
                .recognizes(&self.state, &mut self.code, self.steps, answers)
            {
                self.ending = self.blame_repetition();
                break;
            }
            let origin = self.code.origins[self.state.at];
            if let Err(halt) = self.execute(origin) {
                self.ending = self.conclude(halt, origin.span());
                break;
            }
            self.steps += 1;
        }
        self.ending.clone()
    }

    /// Goes on until the run ends or the budget does.
    pub fn run_within(&mut self, budget: &Budget) -> Option<Ending> {
        const SLICE: u64 = 1 << 16;
        let mut ending = self.run(SLICE);
        while ending.is_none() && !budget.is_spent() {
            ending = self.run(SLICE);
        }
        ending
    }

    /// Goes round once more in a run that repeats itself. A loop whose termination is checked on
    /// the way, and that is not entered anew, never ends.
    fn blame_repetition(&mut self) -> Option<Ending> {
        if !self.task.properties.covers(Check::Termination) {
            return Some(Ending::Endless);
        }
        let period = self.watch.age(self.steps);
        self.watch.forget(&mut self.code);
        let (mut entered, mut repeated) = (FxHashSet::default(), FxHashSet::default());
        let end = self.steps + period;
        // The first round finds the loop, and the second stops in it.
        while self.steps < end + period {
            let origin = self.code.origins[self.state.at];
            let span = origin.span();
            if let Origin::Instruction(Instruction {
                action: Action::Check { check, .. },
                ..
            }) = origin
            {
                match check {
                    Check::LoopEntry => _ = entered.insert(span),
                    Check::Termination if self.steps >= end && !entered.contains(&span) => {
                        return self.conclude(Halt::Failed(Check::Termination), span);
                    }
                    Check::Termination => _ = repeated.insert(span),
                    _ => {}
                }
            }
            if self.steps >= end && repeated.is_subset(&entered) {
                break;
            }
            if let Err(halt) = self.execute(origin) {
                return self.conclude(halt, span);
            }
            self.steps += 1;
        }
        Some(Ending::Endless)
    }

    /// The instructions run so far; a long copy counts as several.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Whether the run has asked the oracle nothing and seen no address, and so is the only one there is.
    pub fn is_determined(&self) -> bool {
        self.answers == 0 && !self.has_seen_address()
    }

    /// Whether the run may depend on where objects lie in memory.
    pub fn has_seen_address(&self) -> bool {
        self.state.memory.shown_address
    }

    /// The innermost loop of the user's code that the run is in; with none, the place it is at.
    pub fn position(&self) -> Option<Span> {
        let State {
            at,
            stack,
            activations,
            ..
        } = &self.state;
        let calls = activations.iter().rev().map(|activation| activation.call);
        let steps = std::iter::once(*at).chain(calls).zip(stack.iter().rev());
        let mut users =
            steps.filter(|(_, frame)| !self.task.program.functions[frame.function].is_opaque());
        let here = users.clone().next()?.0;
        // Deep recursion is not searched to its bottom.
        let in_loop = users.by_ref().take(64).find_map(|(step, frame)| {
            self.code
                .loop_around(&self.code.layouts[frame.function]?, step)
        });
        Some(in_loop.unwrap_or(self.code.origins.get(here)?.span()))
    }

    /// The `Check` instructions that any run of this machine has come to, perhaps repeated.
    pub fn checks_reached(&self) -> impl Iterator<Item = Site> {
        let quick =
            self.code
                .origins
                .iter()
                .zip(&self.code.reached)
                .filter_map(|pair| match pair {
                    (Origin::Instruction(instruction), true) => match instruction.action {
                        Action::Check { check, .. } => Some(Site {
                            check,
                            span: instruction.span,
                        }),
                        _ => None,
                    },
                    _ => None,
                });
        quick.chain(self.reached.iter().copied())
    }

    /// Forgets which checks have been reached.
    pub fn forget_checks(&mut self) {
        self.code.reached.fill(false);
        self.reached.clear();
    }

    /// What a global holds now.
    pub fn bytes_of(&self, global: fpverify_cfa::GlobalId) -> &[u8] {
        let object = self.state.memory.object(self.code.globals[global].high);
        object.map_or(&[], |object| &object.bytes)
    }

    /// The oracle, to steer it between slices.
    pub fn oracle_mut(&mut self) -> &mut O {
        &mut self.oracle
    }

    fn make_globals(&mut self) -> Result<(), Halt> {
        let memory = &mut self.state.memory;
        self.code.globals = IdVec::default();
        for global in self.task.program.globals.iter() {
            let zeroed = global.initializers.is_some();
            let address = memory.allocate(global.size, global.align, Role::Global, zeroed)?;
            self.code.globals.push(address);
        }
        for (global, &address) in self
            .task
            .program
            .globals
            .iter()
            .zip(self.code.globals.iter())
        {
            for initializer in global.initializers.iter().flatten() {
                let at = initializer.bit_offset;
                if let Operand::Constant(value) = initializer.value {
                    memory.store(address, at, value.sort().width(), value.bits())?;
                } else {
                    let mut pointer = self.code.fixed(&initializer.value);
                    pointer.low =
                        pointer.low.wrapping_add_signed(initializer.addend) & memory.address_mask;
                    memory.store_pointer(address, at, pointer)?;
                }
            }
            memory.protect(address, global.read_only);
        }
        Ok(())
    }

    /// The function that is running, and where it lies.
    pub(crate) fn current(&self) -> (FunctionId, Layout<'p>) {
        let function = self
            .state
            .stack
            .last()
            .expect("the run has not ended")
            .function;
        (
            function,
            self.code.layouts[function].expect("a function is laid out when entered"),
        )
    }

    /// The site of a check at `span` in the running function.
    pub(crate) fn site(&self, check: Check, span: Span) -> Site {
        Site {
            check,
            span: user_span(self.task.program, &self.state.stack, span),
        }
    }

    pub(crate) fn conclude(&self, halt: Halt, span: Span) -> Option<Ending> {
        let stack = || self.state.stack.clone();
        let stuck = |obstacle| {
            Ending::Stuck(Stuck {
                obstacle,
                span,
                stack: stack(),
            })
        };
        Some(match halt {
            Halt::Paused => return None,
            Halt::Finished => Ending::Finished,
            Halt::AssumptionFailed => Ending::AssumptionFailed(span),
            Halt::Stuck(obstacle) => stuck(obstacle),
            Halt::Failed(check) => {
                let site = self.site(check, span);
                match self.task.consequence(site) {
                    Consequence::Violation => Ending::Violation(Violation {
                        site,
                        span,
                        stack: stack(),
                        call: self.call,
                        inputs: self.inputs_read(),
                        choices: self.choices.clone(),
                        saw_address: self.state.memory.shown_address,
                    }),
                    Consequence::Doubt => stuck(Obstacle::LostTrack(check)),
                    Consequence::End | Consequence::Nothing => Ending::Finished,
                }
            }
        })
    }

    fn inputs_read(&self) -> Vec<InputRead> {
        let describe = |&(step, function, call, value): &(u32, FunctionId, u64, Value)| {
            let Origin::Instruction(instruction) = self.code.origins[step as usize] else {
                return None;
            };
            let Action::Input { name, ty, .. } = &instruction.action else {
                return None;
            };
            Some(InputRead {
                name: name.clone(),
                ty: *ty,
                value,
                span: instruction.span,
                function,
                call,
            })
        };
        self.inputs.iter().filter_map(describe).collect()
    }
}
