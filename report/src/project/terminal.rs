//! A project's result as text.

use super::check::{Evidence, ProjectCheck, Standing};
use super::summary::CheckedProject;
use crate::Conclusion;
use crate::html::{Tone, count};
use crate::terminal::{
    abridged, coloured, counterexample, diagnostic, faults, note, plain, table, written,
};
use annotate_snippets::Level;
use annotate_snippets::renderer::Style;

/// How many new findings of one check are shown in full.
const MAX_SHOWN: usize = 2;

/// A line for each check, the new findings, and last the counts.
pub fn render(project: &CheckedProject) -> String {
    let row =
        |check: &ProjectCheck| vec![check.standing.to_string(), check.title(), check.counts()];
    let mut paragraphs = Vec::from_iter(table("checks", project.checks.iter().map(row)));
    paragraphs.extend(project.checks.iter().flat_map(new_findings));
    let stale = project.stale.iter().map(|it| vec![it.identity.to_string()]);
    let heading = match project.baseline {
        Some(_) => "removed from the baseline",
        None => "stale in the baseline, until --update-baseline",
    };
    paragraphs.extend(table(heading, stale));
    let documents = [
        ("report", &project.report),
        ("SARIF", &project.sarif),
        ("baseline", &project.baseline),
    ];
    paragraphs.extend(written(&documents));
    let tone = match project.standing() {
        Standing::Proved | Standing::Known => Tone::Good,
        Standing::Unknown => Tone::Warn,
        Standing::New | Standing::Error => Tone::Bad,
    };
    paragraphs.push(coloured(tone, &project.total.to_string()));
    paragraphs.join("\n\n") + "\n"
}

fn new_findings(check: &ProjectCheck) -> Vec<String> {
    let new: Vec<_> = check
        .findings
        .iter()
        .filter(|it| it.known.is_none())
        .collect();
    if new.is_empty() {
        return Vec::new();
    }
    let (bold, title) = (Style::new().bold(), plain(&check.title()));
    let mut paragraphs = vec![format!(
        "{bold}{title}: {}{bold:#}",
        count(new.len(), "new finding")
    )];
    let (shown, others) = new.split_at(new.len().min(MAX_SHOWN));
    for finding in shown {
        match &finding.evidence {
            Evidence::Excess { excess } => paragraphs.push(diagnostic(Level::ERROR, excess)),
            Evidence::Verdict(Conclusion::Unsafe { run, localization }) => {
                paragraphs.extend(counterexample(run));
                let explain = |found| faults::paragraphs(found, false);
                paragraphs.extend(localization.as_deref().into_iter().flat_map(explain));
            }
            Evidence::Verdict(verdict) => paragraphs.extend(verdict.reason().map(note)),
        }
    }
    let others = others
        .iter()
        .map(|it| vec![it.identity.kind.clone(), it.place.to_string()]);
    paragraphs.extend(table("and", abridged(others)));
    paragraphs
}
