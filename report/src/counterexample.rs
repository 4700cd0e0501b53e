//! A failing run, as far as it takes to repeat it.

use crate::named;
use crate::number::{Number, show};
use crate::place::Place;
use fpverify_cfa::{CType, Program, Property, RoundingMode, TypeId, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::num::NonZero;

/// A failing run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counterexample {
    /// What fails.
    pub violation: Violation,
    /// Which call of a repeated function fails, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing_call: Option<NonZero<u64>>,
    /// The inputs, in the order of reading.
    pub inputs: Vec<Input>,
    /// The arbitrary values that the run used.
    pub choices: Vec<Choice>,
    /// The rounding mode that it starts in.
    #[serde(with = "named")]
    #[schemars(with = "String", transform = named::restrict::<RoundingMode>)]
    pub rounding: RoundingMode,
    /// What else the failure depends on.
    pub notes: Vec<String>,
    /// Narrower ranges within all of which the program is proved safe, if some were found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub safe_box: Vec<SafeRange>,
}

/// The values that a safe box leaves to an input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SafeRange {
    /// The input. `[]` stands for each index.
    pub name: String,
    /// The least value, in decimal.
    pub low: String,
    /// The greatest.
    pub high: String,
    /// Whether these bound its absolute value.
    pub magnitude: bool,
}

/// A failed check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Violation {
    /// The property that it belongs to.
    #[serde(with = "named")]
    #[schemars(with = "String", transform = named::restrict::<Property>)]
    pub property: Property,
    /// What has happened.
    pub message: String,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
    /// The calls that led there, the innermost first.
    pub calls: Vec<Call>,
}

/// A call in progress.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// The function that is called.
    pub function: String,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
}

/// A value that the program reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    /// The variable that receives it.
    pub name: String,
    /// Its C type.
    #[serde(rename = "type")]
    pub ty: String,
    /// The value.
    #[serde(flatten)]
    pub value: Number,
    /// The call of a repeated function that it is for, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<NonZero<u64>>,
    /// Whether it is left out for a reader: it has its simplest value, and others fail as well.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incidental: bool,
}

impl Input {
    /// Its name, with its call if it has one.
    pub fn label(&self) -> String {
        Row::new(self).label()
    }
}

/// An input as it is shown, which may stand for the same value in the calls that follow.
pub(crate) struct Row<'a> {
    pub input: &'a Input,
    last_call: Option<NonZero<u64>>,
}

impl<'a> Row<'a> {
    fn new(input: &'a Input) -> Self {
        let last_call = input.call;
        Self { input, last_call }
    }

    pub fn label(&self) -> String {
        let name = &self.input.name;
        match self.input.call.zip(self.last_call) {
            None => name.clone(),
            Some((first, last)) if first == last => format!("{name} in call {first}"),
            Some((first, last)) => format!("{name} in calls {first} to {last}"),
        }
    }
}

impl Counterexample {
    /// The inputs that the failure depends on.
    pub(crate) fn rows(&self) -> Vec<Row<'_>> {
        let (mut rows, mut latest) = (Vec::<Row>::new(), HashMap::<_, usize>::new());
        for input in self.inputs.iter().filter(|input| !input.incidental) {
            let goes_on = |row: &Row| {
                let next = row.last_call.map(|call| call.saturating_add(1));
                next.is_some() && next == input.call && row.input.value == input.value
            };
            match latest.get(&input.name) {
                Some(&at) if goes_on(&rows[at]) => rows[at].last_call = input.call,
                _ => {
                    latest.insert(&input.name, rows.len());
                    rows.push(Row::new(input));
                }
            }
        }
        rows
    }
}

/// A value that C leaves open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// Why it is open.
    pub reason: String,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
    /// The value taken.
    #[serde(flatten)]
    pub value: Number,
}

impl Input {
    /// A value of one of a program's scalar types.
    pub fn new(program: &Program, name: &str, ty: TypeId, value: Value) -> Self {
        let (ty, signed) = match program.types[ty] {
            CType::Int { name, signed, .. } => (name, signed),
            CType::Float { name, .. } => (name, true),
            CType::Bool => ("_Bool", false),
            _ => ("void *", false),
        };
        Self {
            name: name.into(),
            ty: ty.into(),
            value: show(value, signed),
            call: None,
            incidental: false,
        }
    }
}
