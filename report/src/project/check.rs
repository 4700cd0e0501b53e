//! One check of a project, and what it has found.

use super::baseline::Identity;
use crate::bound::{BoundStatus, Bounds};
use crate::{
    Conclusion, Counterexample, Diagnostic, Place, Reason, ReasonKind, Verdict, Verification,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// The kind of a finding that is no failure.
const UNKNOWN: &str = "unknown";
/// The kind of a finding that a rounding error is beyond a limit.
pub(crate) const ACCURACY: &str = "accuracy";
/// Which limit ends a hard check depends on the machine, so all count as one.
const BEYOND_LIMITS: &str = "no verdict within the limits";

/// What a check means for the build, from the best to the worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// No run fails.
    Proved,
    /// The baseline has all of its findings.
    Known,
    /// Something is undecided that the baseline lacks.
    Unknown,
    /// Something fails that the baseline lacks.
    New,
    /// It could not be run.
    Error,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a finding rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Evidence {
    /// The failing run, or why there is no verdict.
    Verdict(Conclusion),
    /// A limit on the rounding error is exceeded.
    Excess {
        /// By how much, and at which input.
        excess: Diagnostic,
    },
}

impl Evidence {
    fn is_failure(&self) -> bool {
        !matches!(self, Self::Verdict(verdict) if verdict.kind() != Verdict::Unsafe)
    }
}

/// A place that fails, or a reason why some have no verdict.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What a baseline knows it by.
    pub identity: Identity,
    /// Where it is. That is the check itself, if no place in the code is to blame.
    pub place: Place,
    /// What it rests on.
    pub evidence: Evidence,
    /// If the baseline has it, the reason that is given there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
}

impl Finding {
    pub(super) fn standing(&self) -> Standing {
        match (&self.known, self.evidence.is_failure()) {
            (Some(_), _) => Standing::Known,
            (None, true) => Standing::New,
            (None, false) => Standing::Unknown,
        }
    }
}

/// A `[[check]]` of the project's file, for one way to build its code.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProjectCheck {
    /// Its name.
    pub name: String,
    /// Where the project's file has it.
    pub place: Place,
    /// Its keys, as a command line has them.
    pub options: String,
    /// Which build it is about, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub way: Option<String>,
    /// What it means for the build.
    pub standing: Standing,
    /// What fails, and what is undecided.
    pub findings: Vec<Finding>,
    /// The verification, unless it could not be run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Verification>,
    /// The bounds, if it limits a rounding error and could be run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
}

impl ProjectCheck {
    /// A check that has not been run.
    pub fn new(name: String, place: Place, options: String) -> Self {
        Self {
            name,
            place,
            options,
            way: None,
            standing: Standing::Error,
            findings: Vec::new(),
            result: None,
            bounds: None,
        }
    }

    /// Takes the result of verifying every place. `portable` gives a file's name from the project's
    /// folder.
    pub fn conclude(&mut self, result: Verification, portable: impl Fn(&str) -> String) {
        let mut places: Vec<_> = result
            .results
            .iter()
            .map(|it| (Some(&it.place), &it.verdict))
            .collect();
        // Otherwise the failures behind a known one would pass unseen.
        let cut_short = Conclusion::unknown(
            ReasonKind::OutOfTime,
            Diagnostic::new("a limit was reached before the other places were verified"),
        );
        match &result.verdict {
            Conclusion::Unsafe { run, .. } => {
                let site =
                    |run: &Counterexample| (run.violation.property, run.violation.place.clone());
                places.retain(|(_, verdict)| verdict.counterexample().map(site) != Some(site(run)));
                places.push((None, &result.verdict));
                places.extend(result.results.is_empty().then_some((None, &cut_short)));
            }
            whole => places.push((None, whole)),
        }
        let mut findings: Vec<_> = places
            .into_iter()
            .filter_map(|(place, verdict)| self.finding(place, verdict, &portable))
            .collect();
        findings.sort_by_cached_key(|it| {
            (
                it.identity.kind == UNKNOWN,
                it.place.file.clone(),
                it.place.line,
                it.place.column,
            )
        });
        let mut counts = BTreeMap::new();
        findings.retain_mut(|Finding { identity, .. }| {
            let count = counts.entry(identity.clone()).or_insert(0);
            (identity.repeat, *count) = (*count, *count + 1);
            identity.kind != UNKNOWN || identity.repeat == 0
        });
        (self.findings, self.result) = (findings, Some(result));
        self.judge();
    }

    /// Takes the result of bounding a function. Each limit that is not proved is a finding.
    pub fn conclude_bounds(&mut self, bounds: Bounds) {
        let undecided = |why| Evidence::Verdict(Conclusion::unknown(ReasonKind::GaveUp, why));
        let finding = |kind: &str, what: String, place: Option<Place>, evidence| Finding {
            identity: Identity {
                check: self.name.clone(),
                kind: kind.into(),
                what,
                ..Identity::default()
            },
            place: place.unwrap_or_else(|| self.place.clone()),
            evidence,
            known: None,
        };
        let open = bounds.limits.iter().filter(|limit| !limit.proved);
        let mut findings: Vec<_> = open
            .map(|limit| {
                let (said, key) = (bounds.about(limit), format!("max-{}", limit.metric));
                let place = said.place.clone();
                match limit.exceeded {
                    true => finding(ACCURACY, key, place, Evidence::Excess { excess: said }),
                    false => finding(UNKNOWN, key, place, undecided(said)),
                }
            })
            .collect();
        if findings.is_empty() && bounds.status != BoundStatus::Within {
            let why = bounds.reason.clone().unwrap_or_default();
            let place = why.place.clone();
            findings.push(finding(
                UNKNOWN,
                BEYOND_LIMITS.into(),
                place,
                undecided(why),
            ));
        }
        (self.findings, self.bounds) = (findings, Some(bounds));
        self.judge();
    }

    /// What its result takes for granted, the build first.
    pub(super) fn assumptions(&self) -> &[String] {
        match (&self.result, &self.bounds) {
            (Some(result), _) => &result.assumptions,
            (_, Some(bounds)) => &bounds.assumptions,
            _ => &[],
        }
    }

    /// The path of its own page, if one was written.
    pub(super) fn page(&self) -> Option<&str> {
        match (&self.result, &self.bounds) {
            (Some(result), _) => result.report.as_deref(),
            (_, bounds) => bounds.as_ref()?.report.as_deref(),
        }
    }

    /// Notes where its own page was written.
    pub fn name_page(&mut self, path: String) {
        match (&mut self.result, &mut self.bounds) {
            (Some(result), _) => result.report = Some(path),
            (_, Some(bounds)) => bounds.report = Some(path),
            _ => {}
        }
    }

    fn finding(
        &self,
        place: Option<&Place>,
        verdict: &Conclusion,
        portable: impl Fn(&str) -> String,
    ) -> Option<Finding> {
        let (kind, file, what, place) = match verdict {
            Conclusion::Safe => return None,
            Conclusion::Unsafe { run, .. } => {
                let place = &run.violation.place;
                (
                    run.violation.property.name(),
                    portable(&place.file),
                    place.code_without_spaces(),
                    place,
                )
            }
            Conclusion::Unknown { reason } => {
                let place = reason
                    .diagnostic
                    .place
                    .as_ref()
                    .or(place)
                    .unwrap_or(&self.place);
                (UNKNOWN, String::new(), obstacle(reason).into(), place)
            }
        };
        let identity = Identity {
            check: self.name.clone(),
            kind: kind.into(),
            file,
            what,
            repeat: 0,
        };
        Some(Finding {
            identity,
            place: place.clone(),
            evidence: Evidence::Verdict(verdict.clone()),
            known: None,
        })
    }

    pub(super) fn judge(&mut self) {
        if self.result.is_some() || self.bounds.is_some() {
            self.standing = self
                .findings
                .iter()
                .map(Finding::standing)
                .max()
                .unwrap_or(Standing::Proved);
        }
    }

    /// The name, and the build if there are several.
    pub(super) fn title(&self) -> String {
        match &self.way {
            Some(way) => format!("{} ({way})", self.name),
            None => self.name.clone(),
        }
    }
}

fn obstacle(reason: &Reason) -> &str {
    match reason.kind {
        ReasonKind::Unsupported | ReasonKind::LostTrack => &reason.diagnostic.message,
        _ => BEYOND_LIMITS,
    }
}
