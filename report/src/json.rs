//! Results as JSON, and the schema of that.

use crate::batch::Batch;
use crate::bound::Bounds;
use crate::diagnostic::Refusal;
use crate::project::CheckedProject;
use crate::search::Search;
use crate::stochastic::Sampling;
use crate::verification::Verification;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Serialize};

/// Members may be added to a version, but none is renamed or removed.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}")]
struct Versioned<T> {
    /// The version of this schema.
    #[schemars(extend("const" = VERSION))]
    schema: u32,
    #[serde(flatten)]
    result: T,
}

/// A result as one JSON object, with the version of its schema.
pub fn to_json(result: &impl Serialize) -> String {
    let schema = VERSION;
    serde_json::to_string(&Versioned { schema, result }).expect("results are JSON objects")
}

/// A result as a line of JSON if that is wanted, or else as `render` shows it.
pub fn json_or<T: Serialize>(
    as_json: bool,
    result: &T,
    render: impl FnOnce(&T) -> String,
) -> String {
    match as_json {
        true => to_json(result) + "\n",
        false => render(result),
    }
}

/// Reads back what [`to_json`] wrote, in this or an earlier release. What only a page shows, such
/// as the source text, is not in it.
pub fn from_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    match serde_json::from_str(json)? {
        Versioned {
            schema: VERSION,
            result,
        } => Ok(result),
        Versioned { schema, .. } => Err(Error::custom(format!(
            "its schema is {schema}, not {VERSION}"
        ))),
    }
}

/// What `--json` prints, for each command.
#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(title = "The output of fpverify --json")]
#[expect(dead_code, reason = "only its schema is used")]
enum Output {
    /// The result of `fpverify FILES...`.
    Verification(Box<Versioned<Verification>>),
    /// The result of `fpverify batch`.
    Batch(Box<Versioned<Batch>>),
    /// The result of `fpverify stochastic`.
    Sampling(Box<Versioned<Sampling>>),
    /// The result of `fpverify search`.
    Search(Box<Versioned<Search>>),
    /// The result of `fpverify check`.
    Project(Box<Versioned<CheckedProject>>),
    /// The result of `fpverify bound`.
    Bounds(Box<Versioned<Bounds>>),
    /// Bad usage or bad input, with exit code 2.
    Refusal(Box<Versioned<Refusal>>),
}

/// The JSON Schema of every result: the text of `docs/schema.json`.
pub fn json_schema() -> String {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let mut schema = generator.into_root_schema_for::<Output>().to_value();
    let definitions = schema["$defs"].as_object_mut().into_iter().flatten();
    for (_, object) in definitions.filter(|(_, it)| it["type"] == "object") {
        object["unevaluatedProperties"] = false.into();
    }
    format!("{schema:#}\n")
}
