//! Proved bounds as a page.

use super::{Bounds, Figure, TURN};
use crate::html::{Listing, Tone};
use askama::Template;

/// The most outputs, shares and inputs that are listed.
const MAX_ROWS: usize = 200;
/// The lines that are shown around each that has a share.
const CONTEXT: usize = 8;

#[derive(Template)]
#[template(path = "bound.html")]
struct Page<'a> {
    result: &'a Bounds,
}

/// A self-contained page with the bounds, and each line's share of them in the source.
pub fn bound_page(result: &Bounds) -> String {
    Page { result }.to_string()
}

impl Page<'_> {
    /// The name and the figures of each output.
    fn rows(&self) -> Vec<(&str, [String; 5])> {
        let cell = |it: &Option<Figure>| it.as_ref().map_or("–".into(), Figure::to_string);
        let outputs = self.result.outputs.iter().take(MAX_ROWS);
        let rows = outputs.map(|it| {
            let range = it.range().unwrap_or("–".into());
            (
                it.name.as_str(),
                [
                    range,
                    cell(&it.absolute),
                    cell(&it.found),
                    cell(&it.relative),
                    cell(&it.ulps),
                ],
            )
        });
        rows.collect()
    }

    /// The excerpts of the files that have something to mark.
    fn listings(&self) -> Vec<(&str, Listing<'_>)> {
        Listing::of_noted(&self.result.sources, CONTEXT, |listing| {
            if let Some(output) = self.result.weakest() {
                for share in output.visible_shares().take(MAX_ROWS) {
                    let text = format!("{} of the bound: {}", share.percentage(), share.expression);
                    listing.note(
                        &share.place,
                        if share.share >= 0.1 {
                            Tone::Bad
                        } else {
                            Tone::Accent
                        },
                        text,
                    );
                }
                output
                    .turns
                    .iter()
                    .take(MAX_ROWS)
                    .for_each(|place| listing.note(place, Tone::Warn, TURN));
            }
            if let Some(reason) = &self.result.reason
                && let Some(place) = &reason.place
            {
                listing.note(place, Tone::Warn, &reason.message);
            }
        })
    }
}
