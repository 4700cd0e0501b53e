//! Exhaustive testing of a program whose inputs have few values, such as the number of a test: the
//! interpreter makes each run, which is far cheaper than encoding them all at once.

use super::blackboard::Blackboard;
use crate::options::EngineKind;
use crate::outcome::{Outcome, Unknown, Verdict};
use crate::tuning::execution::STEPS_PER_LOOK;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Indeterminate, Sort, Span, Value};
use fpverify_interpreter::{Ending, Machine, Oracle, Setup};

/// Answers the interpreter from a fixed list of inputs, and notes if a run asks for anything more.
#[derive(Default)]
struct Listed {
    inputs: std::vec::IntoIter<Value>,
    is_exceeded: bool,
}

impl Oracle for Listed {
    fn input(&mut self, _: Sort, _: Span) -> Option<Value> {
        self.is_exceeded |= self.inputs.len() == 0;
        self.inputs.next()
    }

    fn choice(&mut self, _: Sort, _: Indeterminate, _: Span) -> Option<Value> {
        self.is_exceeded = true;
        None
    }
}

/// The encoder reports the ranges of the inputs that every run starts by reading, if they have few
/// values. Whenever that list changes, this runs the program on every combination of them.
pub(super) async fn run_each(board: &Blackboard<'_>) -> Result<Outcome, Unknown> {
    let mut tried = Vec::new();
    loop {
        board
            .executor
            .until(|| *board.first_inputs.borrow() != tried)
            .await;
        tried = board.first_inputs.borrow().clone();
        if let Some(verdict) = run_all(board, &tried).await {
            return Ok(Outcome::new(verdict, EngineKind::Execute));
        }
    }
}

/// None if some run depends on more than these inputs, or cannot be followed to its end.
async fn run_all(board: &Blackboard<'_>, ranges: &[Range]) -> Option<Verdict> {
    let setup = Setup {
        detect_repeats: true,
        ..Setup::default()
    };
    let mut machine = Machine::new(board.task, setup, Listed::default());
    let mut boxes = vec![ranges.to_vec()];
    while let Some(ranges) = boxes.pop() {
        if let Some(at) = ranges.iter().position(|it| it.as_constant().is_none()) {
            for half in ranges[at]
                .split()?
                .into_iter()
                .rev()
                .filter(|it| !it.is_empty())
            {
                boxes.push([&ranges[..at], &[half], &ranges[at + 1..]].concat());
            }
            continue;
        }
        let inputs = Vec::from_iter(ranges.iter().filter_map(Range::as_constant));
        machine.oracle_mut().inputs = inputs.into_iter();
        machine.restart();
        loop {
            board.executor.pause().await;
            match machine.run(STEPS_PER_LOOK) {
                Some(Ending::Violation(violation)) => {
                    return Some(Verdict::Unsafe(Box::new(violation)));
                }
                Some(Ending::Stuck(_)) => return None,
                _ if machine.oracle_mut().is_exceeded || machine.has_seen_address() => return None,
                Some(Ending::Finished | Ending::Endless | Ending::AssumptionFailed(_)) => break,
                None => {}
            }
        }
    }
    Some(Verdict::Safe)
}
