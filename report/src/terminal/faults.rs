//! The faults of a failure, as a compiler would print them.

use super::parts::{group, plain, table};
use crate::{Fault, Localization, Perturbations, Place, Repair, Spread, Stretch};
use annotate_snippets::renderer::AnsiColor;
use annotate_snippets::{Level, Renderer};

/// How many faults are shown in full, and how many in all; the JSON has the rest.
const DETAILED_FAULTS: usize = 2;
const LISTED_FAULTS: usize = 6;
const SHOWN_REASONS: usize = 3;

/// `is_tested` if the verdict is about tests, and not about all inputs.
pub(crate) fn paragraphs(found: &Localization, is_tested: bool) -> Vec<String> {
    let is_telling =
        |fault: &&Fault| fault.rank == 1 || fault.repair.is_some() || !fault.story.is_empty();
    let detailed = found
        .faults
        .iter()
        .take(DETAILED_FAULTS)
        .take_while(is_telling);
    let mut paragraphs: Vec<_> = detailed.map(|it| in_full(it, is_tested)).collect();
    let row = |fault: &Fault| {
        let (place, reason) = (&fault.locations[0], fault.reasons.first());
        vec![
            format!("{}.", fault.rank),
            place.to_string(),
            reason.cloned().unwrap_or_default(),
        ]
    };
    let others = found
        .faults
        .iter()
        .take(LISTED_FAULTS)
        .skip(paragraphs.len());
    paragraphs.extend(table("other suspects", others.map(row)));
    paragraphs.extend(found.advice.as_deref().map(plain));
    let stretches = found.abstract_trace.iter().filter(|it| it.invariant != "1");
    let row = |stretch: &Stretch| {
        let when = stretch.iteration.map(|it| format!(" in iteration {it}"));
        let after = format!(
            "after {}{},",
            last(&stretch.statements),
            when.unwrap_or_default()
        );
        vec![after, stretch.invariant.clone()]
    };
    let rows = stretches.rev().take(1).map(row);
    paragraphs.extend(table("the failure is certain once", rows));
    if found.out_of_time {
        paragraphs.push("localization ran out of time; --localize-time gives it more".into());
    }
    paragraphs
}

/// The last of some statements.
fn last(places: &[Place]) -> String {
    let place = |last: &Place| format!("{}:{}", last.file, last.line);
    places.last().map_or("the start".into(), place)
}

fn in_full(fault: &Fault, is_tested: bool) -> String {
    let cause = fault.cause.to_string();
    let name = format!("fault {}", fault.rank);
    let level = Level::WARNING.with_name(name.as_str());
    let reasons = fault
        .reasons
        .iter()
        .skip(usize::from(fault.story.is_empty()))
        .take(SHOWN_REASONS);
    let says_something = |all: &&Perturbations| {
        all.suspects.spread != Some(0.0) || all.suspects.outcomes_changed > 0.0
    };
    let evidence = fault.stochastic.as_ref().filter(says_something);
    let evidence = evidence.map(|all| perturbations(all, fault.confirmed));
    let notes = fault.story.iter().skip(1).chain(reasons).chain(&evidence);
    let notes = notes.map(|note| Level::NOTE.message(plain(note)));
    let told = group(level, fault.gist(), Some(&cause), fault.locations.first());
    let text = Renderer::styled().render(&[told.elements(notes)]);
    fault.repair.iter().fold(text, |text, repair| {
        format!("{text}\n\n{}", diff(repair, is_tested))
    })
}

fn perturbations(all: &Perturbations, confirmed: Option<bool>) -> String {
    let size = |number: Option<f64>| match number {
        Some(0.0) => "0".into(),
        Some(number) => format!("{number:.1e}"),
        None => "no finite amount".to_string(),
    };
    let Spread {
        spread,
        significant_digits,
        outcomes_changed,
        runs,
    } = all.suspects;
    let verdict = match confirmed {
        Some(true) => "confirmed: ",
        Some(false) => "not rounding: ",
        None => "",
    };
    let passing = format!("{:.0} of {runs} runs pass", outcomes_changed * runs as f64);
    if all.distance.is_none() {
        return format!("{verdict}when this rounds at random, {passing}");
    }
    format!(
        "{verdict}rounding this at random moves the asserted value by {} (the rest: {}) where it \
         misses by {}; {significant_digits:.1} digits stay, and {passing}",
        size(spread),
        size(all.others.spread),
        size(all.distance),
    )
}

fn diff(repair: &Repair, is_tested: bool) -> String {
    let heading = match repair.verified {
        true if is_tested => "repair that passes all the tests",
        true => "repair, proved safe for all inputs",
        false => "repair that passes the known runs, but is not proved",
    };
    headed_diff(heading, repair)
}

pub(crate) fn headed_diff(heading: &str, repair: &Repair) -> String {
    let bold = annotate_snippets::renderer::Style::new().bold();
    let mut text = format!("{bold}{heading}:{bold:#} {}", plain(&repair.description));
    if let Some(folder) = &repair.folder {
        text += &format!(" (run `patch -p0` in {})", plain(folder));
    }
    for line in repair
        .diff
        .lines()
        .skip(2)
        .filter(|line| !line.starts_with('\\'))
    {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => Default::default(),
        };
        text += &format!("\n  {style}{}{style:#}", plain(&line.replace('\t', "    ")));
    }
    text
}
