//! Runs a program through the frontend, and holds the interpreter and the encoder to a record.

use crate::native::Record;
use fpverify_cfa::{
    Check, FunctionId, Program, Properties, Property, RoundingMode, Sites, SourceFile, Span,
    Target, Task, Value,
};
use fpverify_encoder::{Bounds, Encoder, FailureKind, Settings};
use fpverify_frontend::{Options, Preparation, Prepared, prepare};
use fpverify_interpreter::{Ending, Machine, Script, Setup};

const HARNESS: &str = "
unsigned long long __VERIFIER_nondet_ulonglong(void);
void out(unsigned long long value) { __VERIFIER_assert(value == __VERIFIER_nondet_ulonglong()); }
unsigned long long in(unsigned long long value) { return GIVEN; }
int main(void) { ENTRY(); reach_error(); }
";
const MOST_STEPS: u64 = 1 << 30;

/// Where `in` takes its result from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// Its argument, so that everything folds.
    Constants,
    /// An input, so that nothing does.
    Inputs,
}

/// A program that must pass every check, and then reach its end.
pub struct Subject {
    program: Program,
    entry: FunctionId,
    inputs: Vec<Value>,
    /// Whether a float must fit the integer that it is rounded to.
    pub checks_casts: bool,
}

/// Everything undefined but casts, and signed overflow, which `-fwrapv` defines.
fn properties() -> Properties {
    use Check::*;
    let checks = [
        IntegerDivisionByZero,
        DivisionOverflow,
        Bounds,
        Subscript,
        NullPointer,
        DanglingPointer,
        ReadOnly,
        InvalidFree,
        Uninitialized,
        Unreachable,
        Shift,
        MissingReturn,
        UnrelatedPointers,
        Overlap,
        ZerosOfZero,
        Format,
    ];
    checks.into_iter().fold(
        Properties::default().with(Property::Reach),
        Properties::with_check,
    )
}

impl Subject {
    pub fn new(
        text: &str,
        entry: &str,
        target: Target,
        given: Given,
        records: &[Record],
    ) -> Result<Self, String> {
        let result = match given {
            Given::Constants => "value",
            Given::Inputs => "__VERIFIER_nondet_ulonglong()",
        };
        let harness = HARNESS.replace("GIVEN", result).replace("ENTRY", entry);
        let files = [("harness.i", harness.as_str()), ("program.c", text)];
        let files = files.map(|(path, text)| SourceFile::new(path.into(), text.into()));
        let options = Options {
            target: Some(target),
            ..Options::default()
        };
        let program = fpverify_frontend::compile_texts(files.into(), &options)
            .map_err(|error| error.to_string())?;
        let read = records
            .iter()
            .filter(|record| given == Given::Inputs || !record.is_input);
        let inputs = read
            .map(|record| Value::int(64, record.value.into()))
            .collect();
        let mut preparation = Preparation::default();
        preparation.instrumentation.properties = properties().with(Property::Cast);
        let Prepared { program, entry, .. } = prepare(program, &preparation).unwrap();
        Ok(Self {
            program,
            entry: entry.function,
            inputs,
            checks_casts: true,
        })
    }

    fn task(&self) -> Task<'_> {
        Task {
            program: &self.program,
            entry: self.entry,
            properties: match self.checks_casts {
                true => properties().with(Property::Cast),
                false => properties(),
            },
            sites: Sites::ALL,
            rounding: RoundingMode::NearestEven,
        }
    }

    fn place(&self, span: Span) -> String {
        let file = &self.program.sources[span.file];
        let location = file.locate(span.focus);
        format!(
            "{}:{}:{}",
            file.path.display(),
            location.line,
            location.column
        )
    }

    pub fn interpret(&self) -> Result<(), String> {
        let script = Script {
            inputs: self.inputs.clone(),
            choices: Vec::new(),
        };
        match Machine::new(self.task(), Setup::default(), script.into_oracle()).run(MOST_STEPS) {
            Some(Ending::Violation(violation)) => {
                let (check, read) = (violation.site.check, violation.inputs.len());
                if check == Check::ErrorCall && read == self.inputs.len() {
                    return Ok(());
                }
                let calls = violation.stack.iter().skip(2).map(|frame| frame.call);
                let places: Vec<_> = calls
                    .chain([violation.span])
                    .map(|span| self.place(span))
                    .collect();
                let last = violation.inputs[read.saturating_sub(8)..]
                    .iter()
                    .map(|input| input.value.bits());
                let last: Vec<_> = last.collect();
                Err(format!(
                    "the interpreter fails {check:?} at {places:?}, where gcc's last values are {last:x?}"
                ))
            }
            Some(Ending::Stuck(stuck)) => {
                Err(format!("{} at {}", stuck.obstacle, self.place(stuck.span)))
            }
            ending => Err(format!("the interpreter ends with {ending:?}")),
        }
    }

    /// Evaluates the terms on the recorded inputs, all of which every path must read.
    pub fn encode(&self) -> Result<(), String> {
        let settings = Settings {
            bounds: Bounds::uniform(16),
            ..Settings::default()
        };
        let encoding = Encoder::new(self.task(), settings).finish();
        let is_input = |&(_, &term): &(_, &fpverify_encoder::Term)| {
            let span = encoding.origins[term];
            self.program.sources[span.file].text[span.start as usize..]
                .starts_with(b"__VERIFIER_nondet")
        };
        let variables: Vec<_> = encoding
            .terms
            .variables()
            .entries()
            .filter(is_input)
            .map(|(id, _)| id)
            .collect();
        if variables.len() != self.inputs.len() {
            let last = encoding
                .failures
                .last()
                .map(|own| (&own.kind, self.place(own.span)));
            let (read, all) = (variables.len(), self.inputs.len());
            return Err(format!(
                "the encoder reads {read} of {all} inputs, and ends at {last:?}"
            ));
        }
        let values = encoding.evaluate(
            &variables
                .into_iter()
                .zip(self.inputs.iter().copied())
                .collect(),
        );
        match encoding
            .failures
            .iter()
            .find(|failure| values[failure.condition].is_true())
        {
            None => Err("the encoder never reaches the end".into()),
            Some(first) => match first.kind {
                FailureKind::Violation(site) if site.check == Check::ErrorCall => Ok(()),
                ref kind => Err(format!(
                    "the encoder fails {kind:?} at {}",
                    self.place(first.span)
                )),
            },
        }
    }
}
