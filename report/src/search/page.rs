//! A search's result as a page.

use super::{Search, Share};
use crate::html::{Listing, Plot, Tone};
use askama::Template;

/// The most shares and inputs that are listed.
const MAX_ROWS: usize = 200;
/// The most shares that are marked in the source.
const MAX_MARKS: usize = 5;

#[derive(Template)]
#[template(path = "search.html")]
struct Page<'a> {
    result: &'a Search,
}

/// A self-contained page with the worst point, the error over the domain, and its causes.
pub fn search_page(result: &Search) -> String {
    Page { result }.to_string()
}

impl Page<'_> {
    fn shares(&self) -> impl Iterator<Item = &Share> {
        let shares = self.result.worst.iter().flat_map(|worst| &worst.shares);
        shares.filter(|share| share.is_visible()).take(MAX_ROWS)
    }

    /// The error against the inputs, and how to read it.
    fn plot(&self) -> Option<(Plot, String)> {
        let result = self.result;
        result.map.plot(result.metric, result.error()?.0)
    }

    /// The excerpts of the files that have something to mark.
    fn listings(&self) -> Vec<(&str, Listing<'_>)> {
        let remarks: Vec<_> = self
            .result
            .worst
            .iter()
            .flat_map(|worst| worst.remarks())
            .collect();
        Listing::of_noted(&self.result.sources, 6, |listing| {
            for share in self.shares().take(MAX_MARKS) {
                let text = format!("{} of the error: {}", share.percentage(), share.expression);
                listing.note(&share.place, Tone::Bad, text);
            }
            for (place, text) in &remarks {
                listing.note(place, Tone::Warn, text);
            }
        })
    }
}
