//! A failing run, as far as it takes to repeat it.

use crate::named;
use crate::number::{Number, show};
use crate::place::Place;
use fpverify_cfa::{CType, Program, Property, RoundingMode, TypeId, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A failing run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counterexample {
    /// What fails.
    pub violation: Violation,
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
        }
    }
}
