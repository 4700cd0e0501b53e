//! A batch as a table for the terminal, and as CSV.

use super::run::{Grade, Outcome, Run, Status};
use super::score::{Batch, Tally};
use crate::html::Tone;
use crate::terminal::coloured;
use annotate_snippets::renderer::Style;

/// The runs that need attention, the counts by folder, and the changes. Only the changes show
/// times, so equal verdicts give equal tables.
pub fn summary(batch: &Batch) -> String {
    let notices: String = batch.runs.iter().flat_map(notices).collect();
    let changes = batch.comparison.iter().map(|comparison| {
        let line = |task: &str, property: &str, text: &str| {
            format!("  {}: {text}\n", name(task, property))
        };
        let changed = comparison.changes.iter();
        let changed = changed.map(|it| line(&it.task, &it.property, &it.sides().join(" -> ")));
        let removed = comparison.removed_runs.iter();
        let removed = removed.map(|(task, property)| line(task, property, "removed"));
        let lines: String = changed.chain(removed).collect();
        format!(
            "since the earlier batch: {}\n{lines}",
            comparison.headline()
        )
    });
    let paragraphs = [notices, table(batch)].into_iter().chain(changes);
    let paragraphs: Vec<_> = paragraphs.filter(|text| !text.is_empty()).collect();
    paragraphs.join("\n")
}

/// A text that cannot steer a terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn notices(run: &Run) -> impl Iterator<Item = String> {
    let warnings = run.outcome.warnings.iter();
    let warnings = warnings.map(|text| line(run, "warning", Tone::Warn, &plain(text)));
    notice(run).into_iter().chain(warnings)
}

fn notice(run: &Run) -> Option<String> {
    let Outcome {
        verdict, detail, ..
    } = &run.outcome;
    let (word, tone, text) = match (run.grade, run.expected) {
        (Grade::Wrong, Some(expected)) => {
            let text = format!("{verdict}, but {expected} is expected");
            ("wrong".into(), Tone::Bad, text)
        }
        (Grade::Unlabelled, _) if *verdict == Status::Unsafe => {
            (verdict.to_string(), Tone::Bad, plain(detail))
        }
        (Grade::Error, _) => (verdict.to_string(), Tone::Bad, plain(detail)),
        (Grade::Unknown, _) => (verdict.to_string(), Tone::Warn, plain(detail)),
        _ => return None,
    };
    Some(line(run, &word, tone, &text))
}

fn line(run: &Run, word: &str, tone: Tone, text: &str) -> String {
    let name = name(&run.task, &run.property);
    format!("{}: {name}: {text}\n", coloured(tone, word))
}

fn name(task: &str, property: &str) -> String {
    plain(&match property {
        "" => task.into(),
        _ => format!("{task} ({property})"),
    })
}

fn table(batch: &Batch) -> String {
    let names = batch.folders.keys().map(|name| name.chars().count());
    let width = names.fold("folder".len(), usize::max);
    let line = |name: &str, tally: &Tally| {
        let cells = batch.columns(tally).into_iter();
        let cells = cells.map(|(title, count)| format!("{count:>0$}", title.len().max(6) + 2));
        format!("{:width$}{}", plain(name), cells.collect::<String>())
    };
    let titles = batch.columns(&batch.total).into_iter();
    let titles: String = titles.map(|(title, _)| format!("  {title:>6}")).collect();
    let folders = batch.folders.iter().filter(|_| batch.folders.len() > 1);
    let folders: String = folders
        .map(|(name, tally)| line(name, tally) + "\n")
        .collect();
    let (bold, all) = (Style::new().bold(), line("all", &batch.total));
    format!(
        "{:width$}{titles}\n{folders}{bold}{all}{bold:#}\n",
        "folder"
    )
}

/// A text that a spreadsheet will not take for a formula, a number or a date.
fn cell(text: &str) -> String {
    let is_harmless = text.chars().next().is_none_or(char::is_alphabetic);
    format!("{}{text}", if is_harmless { "" } else { "'" })
}

/// A row for each run.
pub fn csv(batch: &Batch) -> Vec<u8> {
    const TITLES: &str = "task,property,expected,verdict,grade,engine,cpu_seconds,wall_seconds,memory_mb,detail,warnings\n";
    let mut writer = csv::Writer::from_writer(Vec::from(TITLES));
    for run in &batch.runs {
        let (outcome, expected, grade) = (&run.outcome, run.expected, run.grade);
        let row = (
            (cell(&run.task), cell(&run.property)),
            (expected, outcome.verdict, grade, cell(&outcome.engine)),
            format!("{:.3}", outcome.cpu_seconds),
            format!("{:.3}", outcome.wall_seconds),
            outcome.memory_mb,
            cell(&outcome.detail),
            cell(&outcome.warnings.join("; ")),
        );
        writer.serialize(row).expect("the rows are flat");
    }
    writer.into_inner().expect("memory can be written")
}
