//! A search's result as a page.

use super::{Magnitude, MapAxis, Search, Share, Status, measured};
use crate::html::{Axis, Listing, Plot, Series, Tone};
use askama::Template;

/// The most shares and inputs that are listed.
const MAX_ROWS: usize = 200;
/// The most shares that are marked in the source.
const MAX_MARKS: usize = 5;
/// The most powers of ten that the shades of a heat map span.
const MAX_DECADES: f64 = 18.0;

#[derive(Template)]
#[template(path = "search.html")]
struct Page<'a> {
    result: &'a Search,
}

/// A self-contained page with the worst point, the error over the domain, and its causes.
pub fn search_page(result: &Search) -> String {
    Page { result }.to_string()
}

impl MapAxis {
    fn axis(&self) -> Axis {
        match self.logarithmic {
            true => Axis::logarithmic(&self.title),
            false => Axis::linear(&self.title),
        }
    }

    fn bins(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.edges.windows(2).map(|edges| [edges[0], edges[1]])
    }
}

impl Page<'_> {
    fn tone(&self) -> Tone {
        match self.result.status {
            Status::Measured => Tone::Accent,
            Status::Within => Tone::Good,
            Status::Beyond => Tone::Bad,
            Status::Unknown => Tone::Warn,
        }
    }

    fn shares(&self) -> impl Iterator<Item = &Share> {
        let shares = self.result.worst.iter().flat_map(|worst| &worst.shares);
        shares.filter(|share| share.is_visible()).take(MAX_ROWS)
    }

    /// The error against the inputs, and how to read it.
    fn plot(&self) -> Option<(Plot, String)> {
        let (map, metric, worst) = (&self.result.map, self.result.metric, self.result.error()?.0);
        let mut errors: Vec<_> = map.cells.iter().flatten().copied().collect();
        errors.retain(|&error| error > 0.0 && error.is_finite());
        errors.sort_by(f64::total_cmp);
        // A few very small errors must not take up most of the scale.
        let least = errors.get(errors.len() / 20).copied().unwrap_or(1.0);
        let most = errors.last().copied().unwrap_or(1.0);
        let marker = |x, y| {
            Series::marker(x, y)
                .tone(Tone::Bad)
                .named("the worst point")
        };
        match &map.axes[..] {
            [x] => {
                let title = if metric == "ulps" {
                    "error in ULPs".into()
                } else {
                    format!("{metric} error")
                };
                let y = if most > 20.0 * least {
                    Axis::logarithmic(title)
                } else {
                    Axis::linear(title)
                };
                let dot = |(bin, error): ([f64; 2], &Option<f64>)| {
                    Some((
                        bin[0] / 2.0 + bin[1] / 2.0,
                        error.filter(|&error| error > 0.0)?.max(least * 1e-3),
                    ))
                };
                let dots = Series::scatter(x.bins().zip(&map.cells).filter_map(dot));
                let plot = Plot::new(x.axis(), y)
                    .size(1100, 340)
                    .with(dots.named("the most seen nearby"));
                let caption = "Where there is no dot, no error was seen.".into();
                Some((plot.with(marker(x.worst, worst)), caption))
            }
            [x, y] => {
                let decades = (most / least).log10().clamp(0.1, MAX_DECADES);
                let bins = x
                    .bins()
                    .flat_map(|across| y.bins().map(move |up| (across, up)));
                let cells = bins.zip(&map.cells).filter_map(|((across, up), error)| {
                    let strength = ((*error)? / least).log10() / decades;
                    Some((across, up, 0.08 + 0.92 * strength.clamp(0.0, 1.0)))
                });
                let plot = Plot::new(x.axis(), y.axis())
                    .size(1100, 520)
                    .with(Series::cells(cells));
                let caption = format!(
                    "Each cell shows the most seen in it, on a logarithmic scale from {} \
                     (faintest) to {}. In a blank cell nothing was measured.",
                    Magnitude(least),
                    measured(metric, Magnitude(least * 10f64.powf(decades))),
                );
                Some((plot.with(marker(x.worst, y.worst)), caption))
            }
            _ => None,
        }
    }

    /// The excerpts of the files that have something to mark.
    fn listings(&self) -> Vec<(&str, Listing<'_>)> {
        let remarks: Vec<_> = self
            .result
            .worst
            .iter()
            .flat_map(|worst| worst.remarks())
            .collect();
        let listings = self.result.sources.iter().filter_map(|source| {
            let mut listing = Listing::new(source);
            for share in self.shares().take(MAX_MARKS) {
                let text = format!("{} of the error: {}", share.percentage(), share.expression);
                listing.note(&share.place, Tone::Bad, text);
            }
            for (place, text) in &remarks {
                listing.note(place, Tone::Warn, text);
            }
            Some((source.path.as_str(), listing.around_notes(6)?))
        });
        listings.collect()
    }
}
