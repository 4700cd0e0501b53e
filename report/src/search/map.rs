//! The error over the domain, and its plot.

use super::{Magnitude, measured};
use crate::html::{Axis, Plot, Series, Tone};

/// The least and the most powers of ten that the shades of a heat map span. With fewer, a function
/// that is accurate everywhere would be dark.
const DECADES: [f64; 2] = [3.0, 18.0];
/// Correct rounding has errors of up to this many ULPs, so they are all as faint.
const HARMLESS_ULPS: f64 = 0.5;
const FAINTEST: f64 = 0.08;
/// The opacity of a cell with an infinite error.
const BROKEN: f64 = 0.55;

/// The largest error seen in each cell of a grid over one or two inputs.
#[derive(Clone, Debug, Default)]
pub struct ErrorMap {
    /// At most two.
    pub axes: Vec<MapAxis>,
    /// The last axis changes fastest.
    pub cells: Vec<Option<f64>>,
}

/// One direction of an [`ErrorMap`].
#[derive(Clone, Debug)]
pub struct MapAxis {
    /// What it shows.
    pub title: String,
    /// How to read its coordinates.
    pub scale: MapScale,
    /// The edges of its cells.
    pub edges: Vec<f64>,
    /// Where the worst point lies.
    pub worst: f64,
}

/// How the coordinates of a [`MapAxis`] stand for the values of an input.
#[derive(Clone, Debug)]
pub enum MapScale {
    /// They are the values, and the cells are equally wide.
    Linear,
    /// They are the values, and the cells have equal ratios.
    Logarithmic,
    /// The cells hold equally many floats. These coordinates have these values, the roundest first.
    Marked(Vec<(f64, f64)>),
}

impl MapAxis {
    fn axis(&self) -> Axis {
        let axis = match &self.scale {
            MapScale::Linear => Axis::linear(&self.title),
            MapScale::Logarithmic => Axis::logarithmic(&self.title),
            MapScale::Marked(marks) => Axis::linear(&self.title).marked(marks.clone()),
        };
        axis.covering(self.edges.iter().copied())
    }

    fn bins(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.edges.windows(2).map(|edges| [edges[0], edges[1]])
    }
}

/// The cells in which there is no finite result.
fn broken(cells: impl Iterator<Item = ([f64; 2], [f64; 2], f64)>) -> Series {
    let infinite = cells.filter(|cell| cell.2.is_infinite());
    Series::cells(infinite.map(|(across, up, _)| (across, up, BROKEN)))
        .tone(Tone::Bad)
        .named("a NaN, an infinity or a failure, where the exact result is finite")
}

fn marker(x: f64, y: f64) -> Series {
    Series::marker(x, y)
        .tone(Tone::Bad)
        .named("the worst point")
}

impl ErrorMap {
    /// The error against the inputs, and how to read it. `worst` is what the search found.
    pub(super) fn plot(&self, metric: &str, worst: f64) -> Option<(Plot, String)> {
        let mut errors: Vec<_> = self.cells.iter().flatten().copied().collect();
        let highest = errors.iter().copied().reduce(f64::max)?;
        errors.retain(|&error| error > 0.0 && error.is_finite());
        errors.sort_by(f64::total_cmp);
        // A few very small errors must not take up most of the scale.
        let ends = [errors.get(errors.len() / 20), errors.last()];
        let ends = ends.map(|end| end.copied().unwrap_or(1.0));
        let (plot, mut caption) = match &self.axes[..] {
            [x] => self.scatter(x, metric, ends, worst),
            [x, y] => self.heat(x, y, metric, ends),
            _ => return None,
        };
        if highest > 1.01 * worst {
            let error = measured(metric, Magnitude(highest));
            caption += &format!(
                " One of these points is off by {error}, which the search missed: raise `--effort`."
            );
        }
        Some((plot, caption))
    }

    fn scatter(
        &self,
        x: &MapAxis,
        metric: &str,
        [least, most]: [f64; 2],
        worst: f64,
    ) -> (Plot, String) {
        let title = match metric {
            "ulps" => "error in ULPs".into(),
            _ => format!("{metric} error"),
        };
        let top = most.max(if worst.is_finite() { worst } else { 0.0 });
        let floor = match metric {
            "ulps" => HARMLESS_ULPS / 100.0,
            _ => (least * 1e-3).max(most / 10f64.powf(DECADES[1])),
        };
        let y = match top > 20.0 * least.max(floor) {
            true => Axis::logarithmic(title),
            false => Axis::linear(title).covering([0.0, top]),
        };
        let cells =
            || (x.bins().zip(&self.cells)).filter_map(|(bin, error)| Some((bin, (*error)?)));
        let drawn = cells().filter(|(_, error)| (floor..=most).contains(error));
        let dots = drawn.map(|(bin, error)| (bin[0] / 2.0 + bin[1] / 2.0, error));
        let bands = cells().map(|(bin, error)| (bin, [f64::NEG_INFINITY, f64::INFINITY], error));
        let plot = Plot::new(x.axis(), y)
            .size(1100, 340)
            .with(broken(bands))
            .with(Series::scatter(dots).named("the most seen nearby"))
            .with(marker(x.worst, worst));
        let caption = format!(
            "Where nothing is drawn, the error is below {}, or none could be measured.",
            measured(metric, Magnitude(floor))
        );
        (plot, caption)
    }

    fn heat(
        &self,
        x: &MapAxis,
        y: &MapAxis,
        metric: &str,
        [least, most]: [f64; 2],
    ) -> (Plot, String) {
        let least = match metric {
            "ulps" => HARMLESS_ULPS,
            _ => least.max(most / 10f64.powf(DECADES[1])),
        };
        let decades = (most / least).log10().clamp(DECADES[0], DECADES[1]);
        let cells = || {
            let bins = x.bins().flat_map(|at| y.bins().map(move |up| (at, up)));
            (bins.zip(&self.cells)).filter_map(|((at, up), error)| Some((at, up, (*error)?)))
        };
        let shade = |(across, up, error): (_, _, f64)| {
            let strength = ((error / least).log10() / decades).clamp(0.0, 1.0);
            (across, up, FAINTEST + (1.0 - FAINTEST) * strength)
        };
        let shaded = cells().filter(|cell| cell.2.is_finite()).map(shade);
        let plot = Plot::new(x.axis(), y.axis())
            .size(1100, 520)
            .with(Series::cells(shaded).named("a finite error"))
            .with(broken(cells()))
            .with(marker(x.worst, y.worst));
        let caption = format!(
            "Each blue cell shows the most seen at some points in it, on a logarithmic scale from \
             {} or less (faintest) to {} or more. In a blank cell no error could be measured.",
            Magnitude(least),
            measured(metric, Magnitude(least * 10f64.powf(decades))),
        );
        (plot, caption)
    }
}
