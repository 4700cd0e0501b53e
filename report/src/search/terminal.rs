//! A search's result as styled text.

use super::{Search, Worst};
use crate::terminal::faults::headed_diff;
use crate::terminal::{abridged, badged, column, note, note_at, table, written};

/// The most shares that are shown; the JSON has them all.
const MAX_SHARES: usize = 10;

/// A search's result with all that belongs to it.
pub fn render_search(result: &Search) -> String {
    let mut paragraphs = vec![badged(result.badge(), &result.summary())];
    paragraphs.extend(result.reason.iter().map(note));
    let limits = result.limits.iter().map(|limit| vec![limit.sentence()]);
    paragraphs.extend(table("limits", limits));
    paragraphs.extend(result.worst.iter().flat_map(worst));
    let regions = result.regions.iter().map(|it| it.cells().into());
    paragraphs.extend(table("regions of large error", regions));
    let repair = result.repair.iter();
    paragraphs.extend(repair.map(|it| headed_diff(&it.heading(), &it.repair)));
    paragraphs.extend(result.notes.iter().map(note));
    paragraphs.extend(table("assuming", column(&result.assumptions)));
    paragraphs.extend(written(&[("report", &result.report)]));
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
    let row = |(name, value): (&str, String)| vec![name.into(), value];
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
        table("inputs", abridged(inputs)),
        table("result", values.map(row)),
        table("error", worst.figures().map(row)),
        table("shares of the error", shares),
    ];
    let remarks = worst.remarks().into_iter();
    let remarks = remarks.map(|(place, text)| note_at(place, &text));
    tables.into_iter().flatten().chain(remarks).collect()
}
