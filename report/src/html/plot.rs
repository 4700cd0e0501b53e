//! Small plots, as inline SVG that takes its colours from the page.

use super::scale::{Scale, Tick};
use super::{Axis, Tone};
use askama::Template;
use askama::filters::HtmlSafe;

// The room for the labels.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 20.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 42.0;

/// Some series on a pair of axes, which fit themselves to the data.
#[derive(Clone, Debug, Template)]
#[template(path = "plot.html")]
pub struct Plot {
    x: Axis,
    y: Axis,
    width: f64,
    height: f64,
    series: Vec<Series>,
    /// Values of x, each with the step of a trace that a click near it goes to.
    links: Vec<(f64, usize)>,
}

impl HtmlSafe for Plot {}

/// One set of data.
#[derive(Clone, Debug)]
pub struct Series {
    shape: Shape,
    /// The opposite corners of a rectangle, or a point twice, and its opacity.
    items: Vec<([[f64; 2]; 2], f64)>,
    tone: Tone,
    name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Line,
    Dots,
    Rings,
    Boxes,
}

/// A path, in pixels.
struct Drawing {
    class: String,
    path: String,
    opacity: f64,
}

impl Plot {
    /// An empty plot.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            width: 640.0,
            height: 300.0,
            series: Vec::new(),
            links: Vec::new(),
        }
    }

    /// Sets the size in pixels. The plot narrows where it has less room, but its text keeps its size.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self {
            width: width.into(),
            height: height.into(),
            ..self
        }
    }

    /// Draws a series over the earlier ones.
    pub fn with(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// Has a click go to the step whose value of x is nearest.
    pub(crate) fn linked(self, links: impl IntoIterator<Item = (f64, usize)>) -> Self {
        let links = links.into_iter().collect();
        Self { links, ..self }
    }

    /// Where a pixel lies between the ends of the x axis, in percent.
    fn percent(&self, pixel: &f64) -> f64 {
        (1000.0 * (pixel - LEFT) / (self.width - LEFT - RIGHT)).round() / 10.0
    }

    /// The links as JSON, with percentages for their values of x.
    fn link_data(&self) -> String {
        let [x, _] = self.scales();
        let link = |&(at, step): &(f64, usize)| (self.percent(&x.pixel(at)), step);
        let mut links: Vec<_> = self.links.iter().map(link).collect();
        // The first and the last stay as they are.
        let last = links.pop();
        links.dedup_by_key(|link| (2.0 * link.0) as u32);
        links.extend(last);
        serde_json::to_string(&links).expect("numbers are JSON")
    }

    /// Whether a narrow screen has room for the label of the tick at this position.
    fn is_major(&self, position: &usize) -> bool {
        position.is_multiple_of((self.width / 320.0).ceil() as usize)
    }

    /// The centre and the colour of each marker. A circle cannot be stretched with the rest.
    fn rings(&self) -> Vec<(f64, f64, Tone)> {
        let [x, y] = self.scales();
        let markers = self.series.iter().filter(|it| it.shape == Shape::Rings);
        let centre = |it: &Series| {
            let [across, up] = it.items[0].0[0];
            (self.percent(&x.pixel(across)), y.pixel(up), it.tone)
        };
        markers.map(centre).collect()
    }

    fn scales(&self) -> [Scale<'_>; 2] {
        let values = |axis: usize| {
            let items = self.series.iter().flat_map(|series| &series.items);
            items.flat_map(move |(corners, _)| corners.map(|corner| corner[axis]))
        };
        [
            Scale::fit(&self.x, values(0), [LEFT, self.width - RIGHT]),
            Scale::fit(&self.y, values(1), [self.height - BOTTOM, TOP]),
        ]
    }

    fn x_ticks(&self) -> Vec<Tick> {
        self.scales()[0].ticks(70.0)
    }

    fn y_ticks(&self) -> Vec<Tick> {
        self.scales()[1].ticks(24.0)
    }

    fn drawings(&self) -> Vec<Drawing> {
        let scales = self.scales();
        let series = self.series.iter();
        series.flat_map(|series| series.draw(&scales)).collect()
    }
}

impl Series {
    fn new(shape: Shape, items: impl Iterator<Item = ([[f64; 2]; 2], f64)>) -> Self {
        Self {
            shape,
            items: items.collect(),
            tone: Tone::Accent,
            name: String::new(),
        }
    }

    fn through(shape: Shape, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(shape, points.into_iter().map(|(x, y)| ([[x, y]; 2], 1.0)))
    }

    /// A line through points.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::through(Shape::Line, points)
    }

    /// A small dot at each point.
    pub fn scatter(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::through(Shape::Dots, points)
    }

    /// A ring around one point.
    pub fn marker(x: f64, y: f64) -> Self {
        Self::through(Shape::Rings, [(x, y)])
    }

    /// A heat map: for each cell its range of x, its range of y, and a strength from 0 to 1.
    pub fn cells(cells: impl IntoIterator<Item = ([f64; 2], [f64; 2], f64)>) -> Self {
        let item = |(x, y, strength): ([f64; 2], [f64; 2], f64)| {
            ([[x[0], y[0]], [x[1], y[1]]], strength.clamp(0.0, 1.0))
        };
        Self::new(Shape::Boxes, cells.into_iter().map(item))
    }

    /// How many of the finite samples fall in each of some equal bins.
    pub fn histogram(samples: &[f64], bins: usize) -> Self {
        let finite = || samples.iter().copied().filter(|sample| sample.is_finite());
        let low = finite().fold(f64::INFINITY, f64::min);
        let high = finite().fold(f64::NEG_INFINITY, f64::max);
        let mut counts = vec![0.0; bins.max(1)];
        let last = counts.len() - 1;
        let width = high / counts.len() as f64 - low / counts.len() as f64;
        for sample in finite() {
            counts[last.min(((sample - low) / width) as usize)] += 1.0;
        }
        let edge = |bin: f64| low + bin * width;
        let bars = (0u32..).map(f64::from).zip(counts);
        let filled = bars.filter(|&(_, count)| count > 0.0);
        Self::cells(filled.map(|(bin, count)| ([edge(bin), edge(bin + 1.0)], [0.0, count], 0.8)))
    }

    /// Sets the colour.
    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// Gives the series an entry in the legend.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    fn class(&self) -> String {
        format!("{:?} {}", self.shape, self.tone).to_lowercase()
    }

    fn draw(&self, [x, y]: &[Scale; 2]) -> Vec<Drawing> {
        let drawing = |path, opacity| Drawing {
            class: self.class(),
            path,
            opacity,
        };
        let in_pixels = |corner: [f64; 2]| (x.pixel(corner[0]), y.pixel(corner[1]));
        let items = self.items.iter();
        let mut points: Vec<_> = items.clone().map(|item| in_pixels(item.0[0])).collect();
        points.dedup();
        let trace = |step: fn(f64, f64) -> String| -> String {
            points.iter().map(|&(x, y)| step(x, y)).collect()
        };
        let path = match self.shape {
            Shape::Line => trace(|x, y| format!("L{x} {y}")).replacen('L', "M", 1),
            Shape::Dots => trace(|x, y| format!("M{x} {y}h0")),
            Shape::Rings => return Vec::new(),
            Shape::Boxes => {
                let rectangle = |&(corners, opacity): &([[f64; 2]; 2], f64)| {
                    let [(x0, y0), (x1, y1)] = corners.map(in_pixels);
                    drawing(
                        format!("M{x0} {y0}H{}V{y1}H{x0}z", x1.max(x0 + 2.0)),
                        opacity,
                    )
                };
                return items.map(rectangle).collect();
            }
        };
        vec![drawing(path, 1.0)]
    }
}
