//! Reruns of a program on known inputs.

use fpverify_cfa::work::Budget;
use fpverify_cfa::{Op, RoundingMode, Sort, Span, Task, Value};
use fpverify_interpreter::{Arithmetic, Context, Ending, Machine, Script, Scripted, Setup};

/// Takes slices of a run until it ends, has taken `limit` steps, or is out of time.
pub(crate) fn finish(
    mut run: impl FnMut(u64) -> Option<Ending>,
    mut limit: u64,
    budget: &Budget,
) -> Option<Ending> {
    const SLICE: u64 = 1 << 14;
    loop {
        let ending = run(limit.min(SLICE));
        limit = limit.saturating_sub(SLICE);
        if ending.is_some() || limit == 0 || budget.is_spent() {
            return ending;
        }
    }
}

/// A machine at the start of the run that a script describes.
pub(crate) fn start<'p>(task: Task<'p>, script: &Script) -> Machine<'p, Scripted> {
    Machine::new(task, Setup::default(), script.clone().into_oracle())
}

/// Starts a machine again with another script, and runs it as [`finish`] does.
pub(crate) fn rerun<A: Arithmetic>(
    machine: &mut Machine<Scripted, A>,
    script: Script,
    limit: u64,
    budget: &Budget,
) -> Option<Ending> {
    *machine.oracle_mut() = script.into_oracle();
    machine.restart();
    finish(|n| machine.run(n), limit, budget)
}

/// The setup for runs whose inputs and choices need not be kept.
pub(crate) fn unrecorded() -> Setup {
    Setup {
        record: false,
        ..Setup::default()
    }
}

/// Whether a run ended well.
pub(crate) fn passes(ending: Option<&Ending>) -> bool {
    matches!(ending, Some(Ending::Finished))
}

/// A comparison of two numbers that a run made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Comparison {
    pub span: Span,
    pub operands: [Value; 2],
}

impl Comparison {
    /// The first operand less the second.
    pub fn gap(self) -> f64 {
        number(self.operands[0]) - number(self.operands[1])
    }
}

/// A float or a signed integer, roughly.
pub(crate) fn number(value: Value) -> f64 {
    match value.sort() {
        Sort::Float(_) => {
            let (format, mode) = (fpverify_cfa::Format::BINARY64, RoundingMode::NearestEven);
            fpverify_cfa::convert(value, format, mode).to_f64()
        }
        _ => value.signed() as f64,
    }
}

/// An arithmetic that notes the comparisons within one statement.
pub(crate) struct Watched<'a, A> {
    pub arithmetic: A,
    pub statement: Span,
    pub seen: &'a std::cell::RefCell<Vec<Comparison>>,
}

impl<A: Arithmetic> Arithmetic for Watched<'_, A> {
    fn compute(&mut self, op: Op, mode: RoundingMode, operands: &[Value], at: Context) -> Value {
        let Span {
            file, start, end, ..
        } = self.statement;
        if op.is_comparison() && at.span.file == file && (start..end).contains(&at.span.focus) {
            self.seen.borrow_mut().push(Comparison {
                span: at.span,
                operands: [operands[0], operands[1]],
            });
        }
        self.arithmetic.compute(op, mode, operands, at)
    }
}
