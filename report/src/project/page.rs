//! A project's result as a page.

use super::check::{Evidence, Finding, ProjectCheck, Standing};
use super::summary::{CheckedProject, count_places, place_word};
use crate::html::{Tone, count};
use crate::{CheckResult, Verdict};
use askama::Template;
use askama::filters::Safe;
use percent_encoding::utf8_percent_encode;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const SCRIPT: Safe<&str> = Safe(include_str!("../../assets/project.js"));

/// How many places without a finding are listed for one check.
const MAX_PLACES: usize = 200;

#[derive(Template)]
#[template(path = "project.html")]
struct Page<'a> {
    project: &'a CheckedProject,
    folder: &'a str,
}

/// Every check with its places and assumptions, and what a reviewer needs to repeat the run. The
/// checks' own pages are in `folder`, which is beside this one.
pub fn page(project: &CheckedProject, folder: &str) -> String {
    Page { project, folder }.to_string()
}

fn tone(standing: &Standing) -> Tone {
    match standing {
        Standing::Proved => Tone::Good,
        Standing::Known => Tone::Accent,
        Standing::Unknown => Tone::Warn,
        Standing::New | Standing::Error => Tone::Bad,
    }
}

fn outline(finding: &Finding) -> String {
    match &finding.evidence {
        Evidence::Excess { excess } => excess.message.clone(),
        Evidence::Verdict(verdict) => (verdict.reason().map(|reason| reason.message.clone()))
            .or(verdict.counterexample().map(|run| run.outline()))
            .unwrap_or_default(),
    }
}

impl Page<'_> {
    fn badge(&self) -> (Tone, &'static str) {
        let standing = self.project.standing();
        let word = match standing {
            Standing::Proved => "ALL PROVED",
            Standing::Known => "NOTHING NEW",
            Standing::Unknown => "UNKNOWN",
            Standing::New => "NEW FAILURES",
            Standing::Error => "ERRORS",
        };
        (tone(&standing), word)
    }

    /// The worst first.
    fn checks(&self) -> Vec<&ProjectCheck> {
        let mut checks: Vec<_> = self.project.checks.iter().collect();
        checks.sort_by_key(|check| Reverse(check.standing));
        checks
    }

    fn all_places(&self) -> String {
        count_places(self.project.checks.iter())
    }

    /// Each build, with how many checks are about it. It is the first assumption of a verdict.
    fn targets(&self) -> Vec<(&str, String)> {
        let mut targets = BTreeMap::new();
        for target in (self.project.checks.iter()).filter_map(|check| check.assumptions().first()) {
            *targets.entry(target.as_str()).or_insert(0usize) += 1;
        }
        targets
            .into_iter()
            .map(|(target, checks)| (target, count(checks, "check")))
            .collect()
    }
}

impl ProjectCheck {
    fn link(&self, folder: &str) -> Option<String> {
        let name = self.page()?.rsplit('/').next()?;
        let [folder, name] =
            [folder, name].map(|part| utf8_percent_encode(part, crate::sarif::ESCAPED));
        Some(format!("{folder}/{name}"))
    }

    /// The places that do not fail, those most in need of a look first, and how many are left out.
    fn other_places(&self) -> (Vec<(Tone, &'static str, &CheckResult)>, usize) {
        let all = self.result.iter().flat_map(|result| &result.results);
        let mut places: Vec<_> = all.filter(|it| it.verdict != Verdict::Unsafe).collect();
        places.sort_by_key(|it| (it.verdict == Verdict::Safe, !it.never_reached));
        let more = places.len().saturating_sub(MAX_PLACES);
        let rows = places.into_iter().take(MAX_PLACES).map(|it| {
            let tone = match it.verdict.kind() {
                Verdict::Safe if it.never_reached => Tone::Muted,
                Verdict::Safe => Tone::Good,
                _ => Tone::Warn,
            };
            (tone, place_word(it), it)
        });
        (rows.collect(), more)
    }
}
