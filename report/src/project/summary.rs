//! All checks of a project, and their counts.

use super::baseline::{Baseline, KnownFinding};
use super::check::{ProjectCheck, Standing};
use crate::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What `fpverify check` has found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckedProject {
    /// The project's file.
    pub project: String,
    /// The version of fpverify.
    pub version: String,
    /// The command, as a shell would take it.
    pub command: String,
    /// How many checks there are of each standing.
    pub total: ProjectTotal,
    /// The checks, in the order of the file.
    pub checks: Vec<ProjectCheck>,
    /// The entries of the baseline that match no finding.
    pub stale: Vec<KnownFinding>,
    /// Every file that a verdict rests on.
    pub sources: Vec<HashedFile>,
    /// The mistakes in the project's file, and in the code of its checks.
    pub errors: Vec<Diagnostic>,
    /// The HTML page, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// The SARIF log, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sarif: Option<String>,
    /// The baseline, if it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
}

/// A file, as it was when it was verified.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HashedFile {
    /// Its path.
    pub file: String,
    /// What `sha256sum` prints for it.
    pub sha256: String,
}

/// How many checks there are of each standing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProjectTotal {
    /// Those in which no run fails.
    pub proved: usize,
    /// Those whose findings are all in the baseline.
    pub known: usize,
    /// Those with a failure that is not.
    pub new: usize,
    /// Those with no such failure, but something undecided that is not.
    pub unknown: usize,
    /// Those that could not be run.
    pub errors: usize,
}

impl fmt::Display for ProjectTotal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (proved, known, new, unknown) = (self.proved, self.known, self.new, self.unknown);
        write!(
            f,
            "{proved} proved, {known} known, {new} new, {unknown} unknown"
        )?;
        match self.errors {
            0 => Ok(()),
            errors => write!(f, ", {errors} not run"),
        }
    }
}

/// The words for the verdict on one place, in the order in which they are counted.
const PLACE_WORDS: [&str; 4] = ["proved", "never reached", "failing", "unknown"];

pub(super) fn place_word(place: &crate::CheckResult) -> &'static str {
    PLACE_WORDS[match place.verdict.kind() {
        crate::Verdict::Safe => usize::from(place.never_reached),
        crate::Verdict::Unsafe => 2,
        crate::Verdict::Unknown => 3,
    }]
}

impl ProjectCheck {
    /// How its places stand, or its error.
    pub(super) fn counts(&self) -> String {
        match &self.bounds {
            Some(bounds) => bounds.summary(),
            None => count_places([self].into_iter()),
        }
    }
}

/// Such as `12 proved, 1 never reached`, for the places of some checks.
pub(super) fn count_places<'a>(checks: impl Iterator<Item = &'a ProjectCheck> + Clone) -> String {
    let places = checks
        .flat_map(|check| &check.result)
        .flat_map(|result| &result.results);
    let counted = PLACE_WORDS.into_iter().filter_map(|word| {
        let count = places
            .clone()
            .filter(|place| place_word(place) == word)
            .count();
        (count > 0).then(|| format!("{} {word}", crate::html::grouped(count)))
    });
    counted.collect::<Vec<_>>().join(", ")
}

impl CheckedProject {
    /// Marks the findings that a baseline knows, and counts. An entry is stale only if its check has
    /// been run, or is gone: `is_skipped` tells the names of those that were left out.
    pub fn compare(&mut self, baseline: &Baseline, is_skipped: impl Fn(&str) -> bool) {
        let reasons: BTreeMap<_, _> = baseline
            .findings
            .iter()
            .map(|it| (&it.identity, &it.reason))
            .collect();
        let (mut found, mut failed) = (BTreeSet::new(), BTreeSet::new());
        self.total = ProjectTotal::default();
        for check in &mut self.checks {
            for finding in &mut check.findings {
                finding.known = reasons.get(&finding.identity).map(|&reason| reason.clone());
                found.insert(finding.identity.clone());
            }
            check.judge();
            failed.extend((check.standing == Standing::Error).then(|| check.name.clone()));
            *match check.standing {
                Standing::Proved => &mut self.total.proved,
                Standing::Known => &mut self.total.known,
                Standing::New => &mut self.total.new,
                Standing::Unknown => &mut self.total.unknown,
                Standing::Error => &mut self.total.errors,
            } += 1;
        }
        let is_stale = |KnownFinding { identity, .. }: &&KnownFinding| {
            !found.contains(identity)
                && !failed.contains(&identity.check)
                && !is_skipped(&identity.check)
        };
        self.stale = baseline.findings.iter().filter(is_stale).cloned().collect();
    }

    /// The baseline that it was [compared](Self::compare) with, less what is stale, and with what is new.
    pub fn updated(&self, mut baseline: Baseline) -> Baseline {
        let stale: BTreeSet<_> = self.stale.iter().map(|it| &it.identity).collect();
        baseline.findings.retain(|it| !stale.contains(&it.identity));
        let new = self
            .checks
            .iter()
            .flat_map(|check| &check.findings)
            .filter(|it| it.known.is_none());
        baseline.findings.extend(new.map(|it| KnownFinding {
            identity: it.identity.clone(),
            reason: String::new(),
        }));
        baseline
    }

    /// The worst standing of a check, or of the project's file.
    pub fn standing(&self) -> Standing {
        let worst = self.checks.iter().map(|check| check.standing).max();
        worst
            .filter(|_| self.errors.is_empty())
            .unwrap_or(Standing::Error)
    }
}
