//! How the samples of one number lie around it.

use super::number::{PrintedNumber, as_in_c};
use crate::html::{Axis, Plot, Series, Tone, count};
use crate::number::parse_bound;
use fpverify_cfa::{FloatOp, Format, Op, RoundingMode, Value, convert, eval};
use std::collections::BTreeMap;

pub(super) struct Spread<'a> {
    pub number: &'a PrintedNumber,
    /// The samples that are finite, from the least.
    finite: Vec<(Value, &'a str)>,
    /// What the others did, such as ``2 samples printed `nan` ``.
    pub others: Vec<String>,
}

/// In binary128, since a double cannot tell all that is printed apart.
fn finite(text: &str) -> Option<Value> {
    let text = as_in_c(text);
    parse_bound(&text).filter(|_| !text.contains('n'))
}

fn apply(op: FloatOp, a: Value, b: Value) -> Value {
    eval(Op::Float(op), RoundingMode::default(), &[a, b])
}

fn double(value: Value) -> f64 {
    convert(value, Format::BINARY64, RoundingMode::default()).to_f64()
}

impl<'a> Spread<'a> {
    /// `samples` is how many there are, whether or not they printed the number.
    pub fn new(number: &'a PrintedNumber, samples: usize) -> Self {
        let (mut values, mut special) = (Vec::new(), BTreeMap::<_, usize>::new());
        for text in number.samples.iter() {
            match finite(text) {
                Some(value) => values.push((value, text)),
                None => *special.entry(text).or_default() += 1,
            }
        }
        values.sort_by_key(|(value, _)| value.ordinal());
        let printed = |(text, times)| format!("{} printed `{text}`", count(times, "sample"));
        let mut others: Vec<_> = special.into_iter().map(printed).collect();
        if let silent @ 1.. = samples.saturating_sub(number.samples.iter().count()) {
            others.push(format!("{} did not print it", count(silent, "sample")));
        }
        Self {
            number,
            finite: values,
            others,
        }
    }

    /// The least and the greatest finite sample, as they were printed.
    pub fn ends(&self) -> [&'a str; 2] {
        [self.finite.first(), self.finite.last()].map(|end| end.map_or("–", |end| end.1))
    }

    /// The finite samples, as their distances from the reference.
    pub fn histogram(&self) -> Option<Plot> {
        let reference = finite(&self.number.reference).filter(|_| !self.finite.is_empty())?;
        let gaps = || (self.finite.iter()).map(|own| apply(FloatOp::Sub, own.0, reference));
        let is_held = |value: Value| double(value).is_normal() || matches!(value.ordinal(), -1 | 0);
        // The distances of a `long double` can be beyond the range of a plot.
        let ratios = || gaps().map(|gap| apply(FloatOp::Div, gap, reference));
        let (title, distances): (_, Vec<_>) = if gaps().all(is_held) {
            ("sample minus reference", gaps().map(double).collect())
        } else if ratios().all(is_held) {
            let title = "sample minus reference, over the reference";
            (title, ratios().map(double).collect())
        } else {
            return None;
        };
        let bins = (2 * distances.len().isqrt()).clamp(5, 40);
        let plot = Plot::new(Axis::linear(title), Axis::counting("finite samples"))
            .size(480, 220)
            .with(Series::histogram(&distances, bins))
            .with(Series::marker(0.0, 0.0).tone(Tone::Bad).named("reference"));
        Some(plot)
    }
}
