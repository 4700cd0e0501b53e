//! Proved bounds as styled text.

use super::{BoundedOutput, Bounds, Figure, TURN};
use crate::terminal::{abridged, badged, column, note, note_at, plain, table, written};

/// The most shares, and the most decisions, that are shown; the JSON has them all.
const MAX_SHARES: usize = 10;
const MAX_TURNS: usize = 4;

/// The bounds with all that belongs to them.
pub fn render_bounds(result: &Bounds) -> String {
    let mut paragraphs = vec![badged(result.badge(), &result.summary())];
    let mut lines = match &result.outputs[..] {
        [output] => sentences(output),
        outputs => {
            paragraphs.extend(overview(outputs));
            Vec::new()
        }
    };
    if let Some(worst) = &result.worst {
        let named = (result.outputs.len() > 1).then(|| format!("in {}, ", worst.output));
        lines.push(named.unwrap_or_default() + &worst.sentence());
    }
    let lines: Vec<_> = lines.iter().map(|line| plain(line)).collect();
    paragraphs.extend((!lines.is_empty()).then(|| lines.join("\n")));
    paragraphs.extend(result.reason.iter().map(note));
    let limits = result.limits.iter().map(|it| vec![it.sentence()]);
    paragraphs.extend(table("limits", limits));
    if let Some(output) = result.weakest() {
        let shares = output.visible_shares().take(MAX_SHARES).map(|it| {
            vec![
                format!("{:>6}", it.percentage()),
                it.place.to_string(),
                it.operation.clone(),
                it.expression.clone(),
            ]
        });
        let heading = plain(&format!("shares of the bound on {}", output.name));
        paragraphs.extend(table(&heading, shares));
        let turns = output.turns.iter().take(MAX_TURNS);
        paragraphs.extend(turns.map(|place| note_at(place, TURN)));
    }
    paragraphs.extend(result.notes.iter().map(note));
    paragraphs.extend(table("assuming", column(&result.assumptions)));
    paragraphs.extend(written(&[("report", &result.report)]));
    paragraphs.join("\n\n") + "\n"
}

fn sentences(output: &BoundedOutput) -> Vec<String> {
    let relative = output
        .relative
        .iter()
        .map(|it| format!("{it} of the exact result"));
    let others: Vec<_> = relative
        .chain(output.ulps.iter().map(|it| format!("{it} ULPs")))
        .collect();
    let lines = [
        output
            .range()
            .map(|range| format!("{} is in {range}, and never NaN", output.name)),
        output
            .absolute
            .as_ref()
            .map(|error| match others.is_empty() {
                true => format!("its error is at most {error} (proved)"),
                false => format!(
                    "its error is at most {error} (proved), and at most {}",
                    others.join(" or ")
                ),
            }),
    ];
    lines.into_iter().flatten().collect()
}

fn overview(outputs: &[BoundedOutput]) -> Option<String> {
    let cell = |it: &Option<Figure>| it.as_ref().map_or("-".into(), Figure::to_string);
    let row = |it: &BoundedOutput| {
        vec![
            it.name.clone(),
            it.range().unwrap_or("-".into()),
            cell(&it.absolute),
            cell(&it.relative),
            cell(&it.ulps),
        ]
    };
    let heading = ["", "range", "error", "relative", "ULPs"]
        .map(String::from)
        .into();
    let rows = [vec![heading], abridged(outputs.iter().map(row))].concat();
    table("proved", rows).filter(|_| !outputs.is_empty())
}
