//! A verification as a SARIF 2.1.0 log.

use crate::diff::{Diff, DiffLine};
use crate::wording::{promise, sentence};
use crate::{
    Counterexample, Diagnostic, Extent, Fault, Localization, Place, Repair, SourceText, Trace,
    TraceStep, Verification,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The rule of a result that says that a verdict is unknown.
const UNDECIDED: &str = "unknown";
/// A code flow keeps this many of the last steps that the failure depends on.
const FLOW_STEPS: usize = 200;
const RELATED_FAULTS: usize = 10;
pub(crate) const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// The log of a verification: a result for each failure, and for what is left undecided.
pub fn to_sarif(result: &Verification) -> String {
    let start = result.start.as_ref();
    let failures = result.failures().map(|(run, faults)| {
        (
            failure(run, faults, result.tests.is_some()),
            Some(&run.violation.place),
        )
    });
    let mut results: Vec<_> = failures.collect();
    let open = |why, place| (undecided(why, place), place);
    results.extend(
        result
            .results
            .iter()
            .filter_map(|check| Some(open(check.verdict.reason()?, Some(&check.place)))),
    );
    if let (Some(why), []) = (result.verdict.reason(), &results[..]) {
        results.push(open(
            why,
            why.place.as_ref().or(start.map(|(_, place)| place)),
        ));
    }
    let mut counts = BTreeMap::new();
    let identified = |(mut result, place): (Value, Option<&Place>)| {
        let code = place.map(|place| format!("{} {}", place.file, place.code_without_spaces()));
        let identity = format!("{} {}", result["ruleId"], code.unwrap_or_default());
        let count = counts
            .entry(identity.clone())
            .and_modify(|count| *count += 1)
            .or_insert(0);
        result["partialFingerprints"] = fingerprint(&format!("{identity} {count}"));
        result
    };
    let log = Log {
        subject: start
            .map(|(name, place)| format!("{}/{name}", place.file))
            .unwrap_or_default(),
        results: results.into_iter().map(identified).collect(),
        notes: &result.warnings,
        is_complete: true,
        properties: json!({
            "verdict": result.verdict.kind(),
            "engine": result.engine,
            "assumptions": result.assumptions,
        }),
    };
    log.write("")
}

/// One run of the tool.
pub(crate) struct Log<'a> {
    /// What was verified. A service replaces the earlier results of the same subject.
    pub subject: String,
    pub results: Vec<Value>,
    /// The warnings; or the errors, unless it is complete.
    pub notes: &'a [Diagnostic],
    pub is_complete: bool,
    pub properties: Value,
}

impl Log<'_> {
    /// The text, with `folder` before each relative path.
    pub fn write(self, folder: &str) -> String {
        let used: BTreeSet<_> = self
            .results
            .iter()
            .flat_map(|it| it["ruleId"].as_str())
            .collect();
        let rule = |&id: &&str| {
            let text = match id {
                UNDECIDED => "Every check is either proved or seen to fail",
                crate::project::ACCURACY => "The rounding error is within its limits",
                property => promise(property),
            };
            json!({"id": id, "shortDescription": {"text": text}})
        };
        let level = if self.is_complete { "warning" } else { "error" };
        let note = |note: &Diagnostic| {
            json!({"level": level, "message": message(&note.message),
                   "locations": Vec::from_iter(note.place.iter().map(location))})
        };
        let mut log = json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{
            "tool": {"driver": {
                "name": "fpverify",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(used.iter().map(rule)),
            }},
            "automationDetails": {"id": format!("fpverify/{}/", self.subject)},
            "invocations": [{
                "executionSuccessful": self.is_complete,
                "toolExecutionNotifications": Vec::from_iter(self.notes.iter().map(note)),
            }],
            "columnKind": "unicodeCodePoints",
            "results": self.results,
            "properties": self.properties,
        }]});
        move_into(&mut log, &utf8_percent_encode(folder, ESCAPED).to_string());
        format!("{log:#}\n")
    }
}

fn move_into(value: &mut Value, folder: &str) {
    if let Some(Value::String(uri)) = value.get_mut("uri")
        && !uri.starts_with("file://")
    {
        uri.insert_str(0, folder);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| move_into(item, folder)),
        Value::Object(members) => members
            .values_mut()
            .for_each(|member| move_into(member, folder)),
        _ => {}
    }
}

/// What lets a service follow a result from one commit to the next. GitHub reads only the first key.
pub(crate) fn fingerprint(identity: &str) -> Value {
    let hash = format!("{:.32x}", Sha256::digest(identity));
    json!({"primaryLocationLineHash": format!("{hash}:1"), "fpverify/v1": hash})
}

/// Brackets would start a link, and braces a placeholder.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (")
}

/// The help of a diagnostic, as a sentence to follow another.
fn help_sentence(said: &Diagnostic) -> String {
    let help = said.help.iter();
    help.map(|help| format!(" {}.", sentence(help))).collect()
}

fn message(text: &str) -> Value {
    json!({"text": escaped(text)})
}

fn artifact(path: &str) -> Value {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({"uri": format!("{scheme}{}", utf8_percent_encode(path, ESCAPED))})
}

fn region(path: &str, start: [usize; 2], end: [usize; 2]) -> Value {
    json!({"physicalLocation": {"artifactLocation": artifact(path), "region": between(start, end)}})
}

fn between(start: [usize; 2], end: [usize; 2]) -> Value {
    json!({"startLine": start[0], "startColumn": start[1], "endLine": end[0], "endColumn": end[1]})
}

fn location(place: &Place) -> Value {
    let (text, marked) = (&place.excerpt.text, &place.excerpt.marked);
    let at = |byte: usize| match text.is_empty() {
        true => [place.line as usize, place.column as usize],
        false => [place.line as usize, text[..byte].chars().count() + 1],
    };
    region(&place.file, at(marked.start), at(marked.end))
}

pub(crate) fn undecided(why: &Diagnostic, place: Option<&Place>) -> Value {
    let text = format!("Not decided: {}.{}", why.message, help_sentence(why));
    json!({"ruleId": UNDECIDED, "kind": "open", "level": "none", "message": message(&text),
           "locations": Vec::from_iter(place.map(location))})
}

pub(crate) fn excess(said: &Diagnostic, place: &Place) -> Value {
    let text = format!("{}.{}", sentence(&said.message), help_sentence(said));
    json!({"ruleId": crate::project::ACCURACY, "level": "error", "message": message(&text),
           "locations": [location(place)]})
}

pub(crate) fn failure(
    run: &Counterexample,
    found: Option<&Localization>,
    is_tested: bool,
) -> Value {
    let violation = &run.violation;
    let faults = found.map_or(&[][..], |found| &found.faults);
    let mut text = sentence(&run.outline()) + ".";
    if let Some(fault) = faults.first() {
        let (cause, place) = (fault.cause, &fault.locations[0]);
        text += &format!(
            " The likeliest cause is {cause} at {place}: {}.",
            fault.gist()
        );
    }
    let suspect = |fault: &Fault| {
        let mut related = location(&fault.locations[0]);
        related["id"] = fault.rank.into();
        related["message"] = message(&format!("Fault {}: {}", fault.rank, fault.gist()));
        related
    };
    let calls = violation.calls.iter().rev().map(|call| {
        let text = format!("calls `{}`", call.function);
        flow_step(location(&call.place), &text)
    });
    let mut flow = match found {
        Some(found) if !found.trace.steps.is_empty() => steps(&found.trace),
        _ => calls.collect(),
    };
    flow.push(flow_step(location(&violation.place), &violation.message));
    let repairs = faults.iter().flat_map(|fault| &fault.repair);
    json!({
        "ruleId": violation.property.name(),
        "level": "error",
        "message": message(&text),
        "locations": [location(&violation.place)],
        "relatedLocations": Vec::from_iter(faults.iter().take(RELATED_FAULTS).map(suspect)),
        "codeFlows": [{"threadFlows": [{"locations": flow}]}],
        "fixes": Vec::from_iter(repairs.map(|it| fix(it, is_tested))),
        "properties": {"inputs": run.inputs},
    })
}

fn flow_step(mut location: Value, text: &str) -> Value {
    location["message"] = message(text);
    json!({"location": location})
}

/// The most scalars that the message of a step names.
const MAX_WRITES: usize = 8;

fn steps(trace: &Trace) -> Vec<Value> {
    let lines: Vec<_> = trace.files.iter().map(SourceText::lines).collect();
    let step = |step: &TraceStep| {
        let Extent {
            file, start, end, ..
        } = trace.extents[step.statement];
        let at = |byte: u32| {
            let (line, before) = trace.files[file].locate(&lines[file], byte as usize);
            [line, before.chars().count() + 1]
        };
        let writes = trace.writes(step).take(MAX_WRITES);
        let writes = writes.map(|(name, value)| format!("{name} = {}", value.value.decimal));
        let decision = step.taken.map(|taken| format!("the condition is {taken}"));
        let mut effects: Vec<_> = writes.chain(decision).collect();
        if effects.is_empty() {
            effects.push(format!("in `{}`", trace.frames[step.frame].function));
        }
        let callers = std::iter::successors(trace.frames[step.frame].caller, |&(frame, _)| {
            trace.frames[frame].caller
        });
        let place = region(&trace.files[file].path, at(start), at(end));
        let mut step = flow_step(place, &effects.join(", "));
        step["nestingLevel"] = callers.count().into();
        step
    };
    let relevant: Vec<_> = trace.steps.iter().filter(|step| step.relevant).collect();
    let last = &relevant[relevant.len().saturating_sub(FLOW_STEPS)..];
    last.iter().copied().map(step).collect()
}

fn fix(repair: &Repair, is_tested: bool) -> Value {
    let diff = Diff::parse(&repair.diff);
    let touches =
        |a: &DiffLine, b: &DiffLine| a.sign != ' ' && b.sign != ' ' && b.number <= a.number + 1;
    let replacement = |lines: &[DiffLine]| {
        let [old, new] = ['-', '+'].map(|sign| {
            let side = lines.iter().filter(|line| line.sign == sign);
            String::from_iter(side.map(|line| line.text))
        });
        let rest = old.rsplit('\n').next().unwrap_or_default();
        let line = lines[0].number;
        let end = [line + old.matches('\n').count(), rest.chars().count() + 1];
        json!({"deletedRegion": between([line, 1], end), "insertedContent": {"text": new}})
    };
    let changes = diff
        .lines
        .chunk_by(touches)
        .filter(|lines| lines[0].sign != ' ');
    let standing = match repair.verified {
        true if is_tested => "passes all the tests",
        true => "proved safe for all inputs",
        false => "passes the known runs, but is not proved",
    };
    json!({
        "description": message(&format!("{} ({standing})", sentence(&repair.description))),
        "artifactChanges": [{
            "artifactLocation": artifact(&repair.folder.as_ref().map_or(diff.file.clone(), |it| format!("{it}/{}", diff.file))),
            "replacements": Vec::from_iter(changes.map(replacement)),
        }],
    })
}
