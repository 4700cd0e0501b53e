//! A run that can be paused and resumed.

use crate::code::{Code, Layout, Origin};
use crate::ending::Halt;
use crate::memory::{Cell, Memory, Role};
use crate::repeat::Watch;
use crate::sprint::sprint;
use crate::{
    Arithmetic, ChoiceMade, Ending, Frame, Ieee, InputRead, Obstacle, Oracle, Stuck, Violation,
};
use fpverify_cfa::{
    Action, Check, FunctionId, IdVec, Operand, Program, Properties, RoundingMode, Span, Value,
};

/// What to run, and what to watch for.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// A function with no parameters.
    pub entry: FunctionId,
    /// The checks whose failure is a violation.
    pub properties: Properties,
    /// If given, only this check at this place is a violation. Other covered checks that
    /// [end the run](Check::ends_run) end it quietly, and the rest are ignored.
    pub site: Option<(Check, Span)>,
    /// The rounding mode at the start.
    pub rounding: RoundingMode,
    /// Whether to look for a repeated state.
    pub detect_repeats: bool,
    /// The most calls in progress.
    pub max_depth: usize,
    /// The most bytes for the program's objects and the record of its inputs.
    pub max_memory: u64,
}

impl Setup {
    /// A run with generous limits that does not look for repeats.
    pub fn new(entry: FunctionId, properties: Properties, rounding: RoundingMode) -> Self {
        Self {
            entry,
            properties,
            site: None,
            rounding,
            detect_repeats: false,
            max_depth: 1 << 20,
            max_memory: 1 << 30,
        }
    }
}

/// What a return must undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Activation {
    /// The step that made the call.
    pub call: usize,
    pub locals: usize,
    pub stack_top: u64,
}

/// All that the future of a run depends on.
#[derive(Clone)]
pub(crate) struct State {
    /// The next step.
    pub at: usize,
    pub rounding: RoundingMode,
    pub registers: Vec<Cell>,
    /// The windows that recursive calls have displaced.
    pub displaced: Vec<Cell>,
    pub stack: Vec<Frame>,
    pub activations: Vec<Activation>,
    pub memory: Memory,
}

/// One run of a program.
pub struct Machine<'p, O, A = Ieee> {
    pub(crate) program: &'p Program,
    pub(crate) setup: Setup,
    pub(crate) oracle: O,
    pub(crate) arithmetic: A,
    pub(crate) code: Code<'p>,
    pub(crate) state: State,
    /// How many calls of each function are in progress.
    pub(crate) depths: IdVec<FunctionId, u32>,
    /// Each input, with the step and the function that read it.
    pub(crate) inputs: Vec<(u32, FunctionId, Value)>,
    pub(crate) choices: Vec<ChoiceMade>,
    pub(crate) steps: u64,
    watch: Watch,
    ending: Option<Ending>,
}

impl<'p, O: Oracle> Machine<'p, O> {
    /// A run in the target's arithmetic that has not started.
    pub fn new(program: &'p Program, setup: Setup, oracle: O) -> Self {
        Self::with_arithmetic(program, setup, oracle, Ieee)
    }
}

impl<'p, O: Oracle, A: Arithmetic> Machine<'p, O, A> {
    /// A run that has not started.
    pub fn with_arithmetic(program: &'p Program, setup: Setup, oracle: O, arithmetic: A) -> Self {
        let functions = program.functions.len();
        let mut machine = Self {
            program,
            setup,
            oracle,
            arithmetic,
            code: Code { layouts: vec![None; functions].into(), ..Code::default() },
            state: State {
                at: 0,
                rounding: setup.rounding,
                registers: Vec::new(),
                displaced: Vec::new(),
                stack: Vec::new(),
                activations: Vec::new(),
                memory: Memory::new(program.types.model, functions, setup.max_memory),
            },
            depths: vec![0; functions].into(),
            inputs: Vec::new(),
            choices: Vec::new(),
            steps: 0,
            watch: Watch::new(setup.detect_repeats),
            ending: None,
        };
        let span = program.functions[setup.entry].span;
        if let Err(halt) = machine.make_globals().and_then(|()| machine.enter(setup.entry, &[], span))
        {
            machine.ending = Some(machine.conclude(halt, span));
        }
        machine
    }

    /// Goes on for about `steps` more instructions. Returns the ending, once there is one.
    pub fn run(&mut self, steps: u64) -> Option<Ending> {
        let end = self.steps.saturating_add(steps);
        while self.ending.is_none() && self.steps < end {
            let answers = self.inputs.len() + self.choices.len();
            if self.steps >= self.watch.due {
                self.watch.remember(&self.state, &mut self.code, self.steps, answers);
            }
            let stop = end.min(self.watch.due);
            let (steps, reached) = (&self.code.steps, &mut self.code.reached);
            self.steps = stop - sprint(steps, reached, &mut self.state, stop - self.steps);
            if self.steps == stop {
                continue;
            }
            if self.watch.recognizes(&self.state, &mut self.code, answers) {
                self.ending = Some(Ending::Endless);
                break;
            }
            let origin = self.code.origins[self.state.at];
            self.steps += 1;
            if let Err(halt) = self.execute(origin) {
                self.ending = Some(self.conclude(halt, origin.span()));
            }
        }
        self.ending.clone()
    }

    /// The instructions run so far; a long copy counts as several.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Whether the run has asked the oracle nothing, and so is the only one there is.
    pub fn is_determined(&self) -> bool {
        self.inputs.is_empty() && self.choices.is_empty()
    }

    /// The place that the run has come to, if it has started.
    pub fn position(&self) -> Option<Span> {
        self.code.origins.get(self.state.at).map(|origin| origin.span())
    }

    /// The `Check` instructions that the run has come to.
    pub fn checks_reached(&self) -> impl Iterator<Item = (Check, Span)> {
        self.code.origins.iter().zip(&self.code.reached).filter_map(|pair| match pair {
            (Origin::Instruction(instruction), true) => match instruction.action {
                Action::Check { check, .. } => Some((check, instruction.span)),
                _ => None,
            },
            _ => None,
        })
    }

    /// The oracle, to steer it between slices.
    pub fn oracle_mut(&mut self) -> &mut O {
        &mut self.oracle
    }

    fn make_globals(&mut self) -> Result<(), Halt> {
        let memory = &mut self.state.memory;
        for global in self.program.globals.iter() {
            let zeroed = global.initializers.is_some();
            let address = memory.allocate(global.size, global.align, Role::Global, zeroed)?;
            self.code.globals.push(address);
        }
        for (global, &address) in self.program.globals.iter().zip(self.code.globals.iter()) {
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
            if global.read_only
                && let Some(object) = memory.object_mut(address.high)
            {
                object.role = Role::Constant;
            }
        }
        Ok(())
    }

    /// The function that is running, and where it lies.
    pub(crate) fn current(&self) -> (FunctionId, Layout<'p>) {
        let function = self.state.stack.last().expect("the run has not ended").function;
        (function, self.code.layouts[function].expect("a function is laid out when entered"))
    }

    /// Whether failing this check is a violation.
    pub(crate) fn reports(&self, check: Check, span: Span) -> bool {
        self.setup.properties.covers(check)
            && self.setup.site.is_none_or(|site| site == (check, span))
    }

    fn conclude(&self, halt: Halt, span: Span) -> Ending {
        let stack = self.state.stack.clone();
        match halt {
            Halt::AssumptionFailed => Ending::AssumptionFailed(span),
            Halt::Failed(check) if self.reports(check, span) => {
                let (inputs, choices) = (self.inputs_read(), self.choices.clone());
                Ending::Violation(Violation { check, span, stack, inputs, choices })
            }
            Halt::Failed(check) if check.loses_track() && !self.setup.properties.covers(check) => {
                Ending::Stuck(Stuck { obstacle: Obstacle::LostTrack(check), span, stack })
            }
            Halt::Finished | Halt::Failed(_) => Ending::Finished,
            Halt::Stuck(obstacle) => Ending::Stuck(Stuck { obstacle, span, stack }),
        }
    }

    fn inputs_read(&self) -> Vec<InputRead> {
        let describe = |&(step, function, value): &(u32, FunctionId, Value)| {
            let Origin::Instruction(instruction) = self.code.origins[step as usize] else {
                return None;
            };
            let Action::Input { name, ty, .. } = &instruction.action else { return None };
            Some(InputRead { name: name.clone(), ty: *ty, value, span: instruction.span, function })
        };
        self.inputs.iter().filter_map(describe).collect()
    }
}
