//! Where a run gets the values that the program does not fix.

use crate::Violation;
use fpverify_cfa::{BuildChoice, Indeterminate, Sort, Span, Value};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Answers a run's questions. Only an answer's bits count: it is read in the sort asked for.
/// No answer pauses the run, which asks again when it is resumed.
pub trait Oracle {
    /// The next input.
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value>;

    /// An arbitrary value: for a `Choose` whose condition holds, or for the whole of a load that
    /// meets uninitialized bits, of which only those bits are used.
    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value>;
}

/// Answers that are fixed beforehand. A missing one is zero, or leaves the program as it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    /// The inputs, in the order of reading.
    pub inputs: Vec<Value>,
    /// The choices. Those of one span are made in order.
    pub choices: Vec<(Span, Value)>,
}

/// The oracle that follows a [`Script`].
#[derive(Clone, Debug)]
pub struct Scripted {
    inputs: std::vec::IntoIter<Value>,
    choices: FxHashMap<Span, VecDeque<Value>>,
}

impl Violation {
    /// The answers that this run was given.
    pub fn script(&self) -> Script {
        let choices = self.choices.iter();
        Script {
            inputs: self.inputs.iter().map(|input| input.value).collect(),
            choices: choices.map(|choice| (choice.span, choice.value)).collect(),
        }
    }
}

impl Script {
    /// The oracle that gives these answers.
    pub fn into_oracle(self) -> Scripted {
        let mut choices = FxHashMap::<Span, VecDeque<Value>>::default();
        for (span, value) in self.choices {
            choices.entry(span).or_default().push_back(value);
        }
        Scripted {
            inputs: self.inputs.into_iter(),
            choices,
        }
    }
}

impl Oracle for Scripted {
    fn input(&mut self, sort: Sort, _: Span) -> Option<Value> {
        let value = self.inputs.next().unwrap_or(Value::new(sort, 0));
        // A script also serves a version of its program that has wider types.
        Some(match (value.sort(), sort) {
            (Sort::Float(own), Sort::Float(format)) if own != format => {
                fpverify_cfa::convert(value, format, Default::default())
            }
            _ => value,
        })
    }

    fn choice(&mut self, sort: Sort, reason: Indeterminate, span: Span) -> Option<Value> {
        let next = self.choices.get_mut(&span).and_then(VecDeque::pop_front);
        Some(next.unwrap_or(match reason {
            Indeterminate::Build(_) => BuildChoice::neutral(sort),
            _ => Value::new(sort, 0),
        }))
    }
}
