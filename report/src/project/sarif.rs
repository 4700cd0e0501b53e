//! A project's findings as one SARIF log.

use super::check::{Evidence, Finding};
use super::summary::CheckedProject;
use crate::sarif::{self, Log};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The log. `folder` leads from the root of the repository to the project's, and is empty or ends in `/`.
pub fn to_sarif(project: &CheckedProject, folder: &str) -> String {
    // The builds of one check have findings in common.
    let mut seen = BTreeSet::new();
    let findings = project.checks.iter().flat_map(|check| &check.findings);
    let name = project.project.rsplit('/').next().unwrap_or_default();
    let log = Log {
        subject: format!("{folder}{name}"),
        results: findings
            .filter(|it| seen.insert(&it.identity))
            .filter_map(result)
            .collect(),
        notes: &project.errors,
        is_complete: project.errors.is_empty(),
        properties: json!({"total": project.total}),
    };
    log.write(folder)
}

fn result(
    Finding {
        identity,
        place,
        evidence,
        known,
    }: &Finding,
) -> Option<Value> {
    let mut result = match evidence {
        Evidence::Excess { excess } => sarif::excess(excess, place),
        Evidence::Verdict(verdict) => match verdict.counterexample() {
            Some(run) => sarif::failure(run, verdict.localization(), false),
            None => sarif::undecided(verdict.reason()?, Some(place)),
        },
    };
    let text = result["message"]["text"].as_str()?;
    result["message"]["text"] = format!("{}: {text}", sarif::escaped(&identity.check)).into();
    result["partialFingerprints"] = sarif::fingerprint(&serde_json::to_string(identity).ok()?);
    result["baselineState"] = if known.is_some() { "unchanged" } else { "new" }.into();
    let suppression =
        |reason| json!({"kind": "external", "status": "accepted", "justification": reason});
    result["suppressions"] = known.iter().map(suppression).collect();
    Some(result)
}
