//! Format 2.0: a sequence of waypoints.

use super::constraint::with_constant;
use super::model::{
    Constraint, Error, InputFile, Location, PRODUCER, RESULT, VERSION, Violation, Witness,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const VIOLATION: &str = "violation_sequence";
const CORRECTNESS: &str = "invariant_set";

#[derive(Serialize, Deserialize)]
struct Entry {
    entry_type: String,
    metadata: Metadata,
    content: Vec<Segment>,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    format_version: String,
    #[serde(skip_deserializing)]
    uuid: String,
    #[serde(skip_deserializing)]
    creation_time: String,
    #[serde(skip_deserializing)]
    producer: BTreeMap<&'static str, &'static str>,
    task: Task,
}

#[derive(Serialize, Deserialize)]
struct Task {
    input_files: Vec<String>,
    #[serde(default)]
    input_file_hashes: BTreeMap<String, String>,
    specification: String,
    data_model: DataModel,
    language: String,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum DataModel {
    Ilp32,
    Lp64,
}

#[derive(Serialize, Deserialize)]
struct Segment {
    /// An invariant has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    segment: Vec<Item>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    invariant: Option<Invariant>,
}

#[derive(Serialize)]
struct Invariant {
    #[serde(rename = "type")]
    kind: &'static str,
    location: Location,
    value: String,
    format: &'static str,
}

#[derive(Serialize, Deserialize)]
struct Item {
    waypoint: Waypoint,
}

#[derive(Serialize, Deserialize)]
struct Waypoint {
    #[serde(rename = "type")]
    kind: Kind,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    constraint: Option<Expression>,
    location: Location,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Assumption,
    Target,
    FunctionEnter,
    FunctionReturn,
    Branching,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Follow,
    Avoid,
}

#[derive(Serialize, Deserialize)]
struct Expression {
    value: String,
    format: Option<String>,
}

pub fn parse(text: &str) -> Result<Witness, Error> {
    // A run may read any number of inputs. Aliases, which could blow a text up, stay limited.
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_events: 1_000_000 + text.len(),
            max_nodes: 250_000 + text.len(),
        },
    };
    let entries: Vec<Entry> = serde_saphyr::from_str_with_options(text, options)?;
    let is_known = |entry: &Entry| [VIOLATION, CORRECTNESS].contains(&entry.entry_type.as_str());
    let entry = entries.into_iter().find(is_known);
    let entry = entry.ok_or(Error::Invalid(format!("it has no `{VIOLATION}`")))?;
    let (version, mut task) = (entry.metadata.format_version, entry.metadata.task);
    if version.split('.').next() != Some("2") {
        return Err(Error::Invalid(format!("its format is {version}, not 2.0")));
    }
    let mut violation = Violation::default();
    for Item { waypoint } in entry.content.into_iter().flat_map(|part| part.segment) {
        let location = waypoint.location;
        match (waypoint.action, waypoint.kind, waypoint.constraint) {
            (Action::Follow, Kind::Target, _) => violation.target = Some(location),
            (Action::Follow, Kind::Assumption | Kind::FunctionReturn, Some(expression)) => {
                violation.constraints.push(Constraint {
                    location,
                    expression: expression.value,
                    callee: None,
                })
            }
            _ => violation.other_waypoints += 1,
        }
    }
    let is_violation = entry.entry_type == VIOLATION;
    if is_violation && violation.target.is_none() {
        return Err(Error::Invalid("it has no `target` waypoint".into()));
    }
    let files = task.input_files.into_iter().map(|name| InputFile {
        hash: task.input_file_hashes.remove(&name),
        name,
    });
    Ok(Witness {
        files: files.collect(),
        specification: task.specification,
        is_32_bit: task.data_model == DataModel::Ilp32,
        violation: is_violation.then_some(violation),
        invariants: Vec::new(),
    })
}

fn follow(kind: Kind, location: &Location, constraint: Option<Expression>) -> Segment {
    let waypoint = Waypoint {
        kind,
        action: Action::Follow,
        constraint,
        location: location.clone(),
    };
    Segment {
        segment: vec![Item { waypoint }],
        invariant: None,
    }
}

fn invariant((location, value): (Location, String)) -> Segment {
    let invariant = Invariant {
        kind: "loop_invariant",
        location,
        value,
        format: "c_expression",
    };
    Segment {
        segment: Vec::new(),
        invariant: Some(invariant),
    }
}

fn segments(violation: &Violation) -> Vec<Segment> {
    let constraints = violation.constraints.iter().map(|constraint| {
        let text = &constraint.expression;
        let (kind, format, value) = match text.starts_with(RESULT) {
            true => (Kind::FunctionReturn, "acsl_expression", with_constant(text)),
            false => (Kind::Assumption, "c_expression", text.clone()),
        };
        let expression = Expression {
            value,
            format: Some(format.into()),
        };
        follow(kind, &constraint.location, Some(expression))
    });
    let target = violation.target.iter();
    let target = target.map(|location| follow(Kind::Target, location, None));
    constraints.chain(target).collect()
}

pub fn write(witness: &Witness, creation_time: String) -> String {
    let files = || witness.files.iter().cloned();
    let task = Task {
        input_files: files().map(|file| file.name).collect(),
        input_file_hashes: files()
            .filter_map(|file| Some((file.name, file.hash?)))
            .collect(),
        specification: witness.specification.clone(),
        data_model: match witness.is_32_bit {
            true => DataModel::Ilp32,
            false => DataModel::Lp64,
        },
        language: "C".into(),
    };
    let (entry_type, content) = match &witness.violation {
        Some(violation) => (VIOLATION, segments(violation)),
        None => (
            CORRECTNESS,
            witness.invariants.iter().cloned().map(invariant).collect(),
        ),
    };
    let entry = Entry {
        entry_type: entry_type.into(),
        metadata: Metadata {
            format_version: "2.0".into(),
            uuid: uuid::Uuid::new_v4().to_string(),
            creation_time,
            producer: [("name", PRODUCER), ("version", VERSION)].into(),
            task,
        },
        content,
    };
    // Unquoted, a time or a hash of digits would be another type to a reader of YAML 1.1.
    let options = serde_saphyr::ser_options! { quote_all: true };
    serde_saphyr::to_string_with_options(&vec![entry], options).expect("a witness is YAML")
}
