//! Straight vector code that computes one form, before it is given real registers.
//!
//! A [`Builder`] collects steps. It computes equal steps once, drops those that nothing needs, and
//! numbers the scratch registers of the others.

use super::codes::{self, choose};
use super::runtime::{CONSTANTS, Coins};
use fpverify_cfa::Format;
use iced_x86::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The result of a step, and in a finished template the scratch register that has it.
    Step(usize),
    Input(usize),
    /// A constant or a key of the runtime.
    Memory(u32),
    Coins(Coins),
    /// The general register that has the state of the random generator.
    Random,
}

/// The lanes of a vector. The format tells how wide each is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Word {
    pub source: Source,
    pub format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub code: Code,
    pub result: Word,
    pub operands: Vec<Word>,
    pub immediate: Option<u8>,
    /// Whether it overwrites its first operand, which must be copied to its result first.
    pub is_fused: bool,
    /// Whether it needs the program's rounding mode.
    pub is_nearest: bool,
}

pub(super) struct Template {
    pub steps: Vec<Step>,
    pub result: Word,
    /// A mask of the lanes for which the result may be wrong.
    pub doubt: Option<Word>,
    pub registers: usize,
    pub uses_coins: bool,
    pub draws: bool,
}

/// The vectors that code refers to, in the order of their addresses.
#[derive(Default)]
pub(super) struct Constants(pub Vec<[u8; 32]>);

/// The position of an item in a list, to which it is added if it is new.
pub(super) fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|own| *own == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Constants {
    /// The address of a vector whose lanes have these bits.
    pub fn address(&mut self, format: Format, bits: impl Fn(u32) -> u64) -> u32 {
        let (mut vector, bytes) = ([0; 32], format.width() as usize / 8);
        for (place, lane) in vector.chunks_mut(bytes).zip(0..) {
            place.copy_from_slice(&bits(lane).to_le_bytes()[..bytes]);
        }
        CONSTANTS + 32 * intern(&mut self.0, vector) as u32
    }
}

pub(super) struct Builder<'c> {
    pub lanes: u32,
    pub constants: &'c mut Constants,
    pub doubt: Option<Word>,
    /// Whether the processor will be rounding upward. If not, it rounds to nearest.
    pub rounds_upward: bool,
    /// Whether to take the time to get tiny results right, rather than to doubt them.
    pub is_careful: bool,
    steps: Vec<Step>,
}

impl Word {
    /// The same bits, as lanes of another format.
    pub fn cast(self, format: Format) -> Self {
        Self { format, ..self }
    }
}

impl<'c> Builder<'c> {
    pub fn new(
        lanes: u32,
        constants: &'c mut Constants,
        rounds_upward: bool,
        is_careful: bool,
    ) -> Self {
        Self {
            lanes,
            constants,
            doubt: None,
            rounds_upward,
            is_careful,
            steps: Vec::new(),
        }
    }

    pub fn vector(&mut self, format: Format, bits: impl Fn(u32) -> u64) -> Word {
        Word {
            source: Source::Memory(self.constants.address(format, bits)),
            format,
        }
    }

    pub fn bits(&mut self, format: Format, bits: u64) -> Word {
        self.vector(format, |_| bits)
    }

    /// A number that the format has exactly.
    pub fn number(&mut self, format: Format, number: f64) -> Word {
        self.bits(
            format,
            if format.width() == 32 {
                (number as f32).to_bits().into()
            } else {
                number.to_bits()
            },
        )
    }

    pub fn in_register(&mut self, word: Word) -> Word {
        match word.source {
            Source::Memory(_) | Source::Coins(_) => self.apply(&codes::MOVE, &[word]),
            _ => word,
        }
    }

    /// A step whose result has the format of its first operand.
    pub fn apply(&mut self, table: &[Code], operands: &[Word]) -> Word {
        let step = self.step(table, operands);
        self.push(step)
    }

    pub fn apply_with(&mut self, table: &[Code], operands: &[Word], immediate: u8) -> Word {
        let step = self.step(table, operands);
        self.push(Step {
            immediate: Some(immediate),
            ..step
        })
    }

    /// As [`Self::apply`], for two operands whose order does not matter.
    pub fn combine(&mut self, table: &[Code], a: Word, b: Word) -> Word {
        let is_memory = matches!(a.source, Source::Memory(_) | Source::Coins(_));
        self.apply(table, &if is_memory { [b, a] } else { [a, b] })
    }

    /// Only the last operand can be in memory.
    pub fn step(&mut self, table: &[Code], operands: &[Word]) -> Step {
        let (&last, others) = operands.split_last().expect("a step has an operand");
        let code = choose(table, operands[0].format, self.lanes);
        let others = others.iter().map(|&word| self.in_register(word));
        Step {
            code,
            result: Word {
                source: Source::Step(0),
                format: operands[0].format,
            },
            operands: others.chain([last]).collect(),
            immediate: None,
            is_fused: false,
            is_nearest: false,
        }
    }

    pub fn push(&mut self, step: Step) -> Word {
        let format = step.result.format;
        Word {
            source: Source::Step(intern(&mut self.steps, step)),
            format,
        }
    }

    pub fn add_doubt(&mut self, mask: Word) {
        self.doubt = Some(
            self.doubt
                .map_or(mask, |earlier| self.combine(&codes::OR, earlier, mask)),
        );
    }

    pub fn finish(mut self, result: Word) -> Template {
        let result = self.in_register(result);
        let position = |word: &Word| match word.source {
            Source::Step(position) => Some(position),
            _ => None,
        };
        let mut last_use = vec![None; self.steps.len()];
        for kept in [result].iter().chain(&self.doubt).filter_map(position) {
            last_use[kept] = Some(usize::MAX);
        }
        for (user, step) in self.steps.iter().enumerate().rev() {
            if last_use[user].is_some() {
                step.operands
                    .iter()
                    .filter_map(position)
                    .for_each(|used| _ = last_use[used].get_or_insert(user));
            }
        }
        // For each register, the last step that needs what it holds.
        let (mut busy_until, mut registers) = (Vec::<usize>::new(), vec![0; self.steps.len()]);
        let rename = |word: Word, registers: &[usize]| match position(&word) {
            Some(step) => Word {
                source: Source::Step(registers[step]),
                ..word
            },
            None => word,
        };
        let mut steps = Vec::new();
        for (index, mut step) in self.steps.into_iter().enumerate() {
            let Some(until) = last_use[index] else {
                continue;
            };
            let is_free = |&end: &usize| end < index || end == index && !step.is_fused;
            let register = busy_until
                .iter()
                .position(is_free)
                .unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(register + 1), 0);
            (busy_until[register], registers[index], step.result.source) =
                (until, register, Source::Step(register));
            step.operands
                .iter_mut()
                .for_each(|word| *word = rename(*word, &registers));
            steps.push(step);
        }
        let sources = || {
            steps
                .iter()
                .flat_map(|step| &step.operands)
                .map(|word| word.source)
        };
        Template {
            result: rename(result, &registers),
            doubt: self.doubt.map(|word| rename(word, &registers)),
            registers: busy_until.len(),
            uses_coins: sources().any(|source| matches!(source, Source::Coins(_))),
            draws: sources().any(|source| source == Source::Random),
            steps,
        }
    }
}

impl Step {
    pub fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    pub fn giving(self, format: Format) -> Self {
        Self {
            result: self.result.cast(format),
            ..self
        }
    }
}
