//! A search's result as styled text.

use super::{Search, Status, Worst};
use crate::terminal::faults::headed_diff;
use crate::terminal::{abridged, diagnostic, group, plain, table};
use annotate_snippets::renderer::AnsiColor;
use annotate_snippets::{Level, Renderer};

/// The most shares that are shown; the JSON has them all.
const MAX_SHARES: usize = 10;

/// A search's result with all that belongs to it.
pub fn render_search(result: &Search) -> String {
    let colour = match result.status {
        Status::Measured => AnsiColor::Cyan,
        Status::Within => AnsiColor::Green,
        Status::Beyond => AnsiColor::Red,
        Status::Unknown => AnsiColor::Yellow,
    };
    let (style, summary) = (colour.on_default().bold(), plain(&result.summary()));
    let mut paragraphs = vec![format!("{style}{}{style:#}: {summary}", result.word())];
    paragraphs.extend(
        result
            .reason
            .iter()
            .map(|reason| diagnostic(Level::NOTE, reason)),
    );
    let limits = result.limits.iter().map(|limit| vec![limit.sentence()]);
    paragraphs.extend(table("limits", limits.collect()));
    paragraphs.extend(result.worst.iter().flat_map(worst));
    let regions = result.regions.iter().map(|it| it.cells().into());
    paragraphs.extend(table("regions of large error", regions.collect()));
    paragraphs.extend(
        result
            .repair
            .iter()
            .map(|it| headed_diff(&it.heading(), &it.repair)),
    );
    paragraphs.extend(
        result
            .notes
            .iter()
            .map(|note| diagnostic(Level::NOTE, note)),
    );
    let assumptions = result.assumptions.iter().map(|text| vec![text.clone()]);
    paragraphs.extend(table("assuming", assumptions.collect()));
    paragraphs.extend(
        result
            .report
            .iter()
            .map(|path| format!("report written to {}", plain(path))),
    );
    paragraphs.join("\n\n") + "\n"
}

fn worst(worst: &Worst) -> Vec<String> {
    let inputs = worst.inputs.iter().map(|input| {
        let name = format!("{} {}", input.ty, input.label());
        vec![
            name,
            format!("= {}", input.value.decimal),
            format!("({})", input.value.hex),
        ]
    });
    let values = [
        ("computed", worst.computed_text()),
        ("exact", worst.exact.clone()),
    ];
    let rows = |pairs: &[(&str, String)]| {
        let row = |(name, value): &(&str, String)| vec![name.to_string(), value.clone()];
        pairs.iter().map(row).collect()
    };
    let shares = worst
        .shares
        .iter()
        .filter(|share| share.is_visible())
        .take(MAX_SHARES);
    let shares = shares.map(|share| {
        let percentage = format!("{:>7}", share.percentage());
        vec![
            percentage,
            share.place.to_string(),
            share.operation.into(),
            share.expression.clone(),
        ]
    });
    let tables = [
        table("inputs", abridged(inputs.collect())),
        table("result", rows(&values)),
        table("error", rows(&worst.figures())),
        table("shares of the error", shares.collect()),
    ];
    let remarks = worst.remarks().into_iter().map(|(place, text)| {
        Renderer::styled().render(&[group(Level::NOTE, &text, None, Some(place))])
    });
    tables.into_iter().flatten().chain(remarks).collect()
}
