//! The axes of a plot.

/// How a plot measures one direction.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub(super) title: String,
    logarithmic: bool,
    /// Whether only whole numbers have ticks.
    is_whole: bool,
    /// Values that it spans even if nothing is drawn there.
    covered: Vec<f64>,
    /// If its ticks are given: where each may be and the number that it shows, the best first.
    marks: Vec<(f64, f64)>,
}

impl Axis {
    /// An axis with equal steps.
    pub fn linear(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    /// An axis of a count.
    pub fn counting(title: impl Into<String>) -> Self {
        Self {
            is_whole: true,
            ..Self::linear(title)
        }
    }

    /// An axis with equal ratios. What is not positive lies at its low end.
    pub fn logarithmic(title: impl Into<String>) -> Self {
        Self {
            logarithmic: true,
            ..Self::linear(title)
        }
    }

    /// Has it span these values too.
    pub fn covering(self, values: impl IntoIterator<Item = f64>) -> Self {
        let covered = values.into_iter().collect();
        Self { covered, ..self }
    }

    /// Has these places show these numbers, as far as there is room. Earlier ones come first.
    pub fn marked(self, marks: Vec<(f64, f64)>) -> Self {
        Self { marks, ..self }
    }

    /// Halving keeps the difference of any two finite values finite.
    fn measure(&self, value: f64) -> f64 {
        match self.logarithmic {
            true => value.max(0.0).log10(),
            false => value / 2.0,
        }
    }
}

/// An axis fitted to some values, and laid between two pixels.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
    pixels: [f64; 2],
}

pub(super) struct Tick {
    pub pixel: f64,
    pub label: String,
}

impl<'a> Scale<'a> {
    pub fn fit(axis: &'a Axis, values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let values = values.chain(axis.covered.iter().copied());
        let measures = values.map(|value| axis.measure(value));
        let ends = measures.filter(|at| at.is_finite()).map(|at| (at, at));
        let widen = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
        let (low, high) = ends.reduce(widen).unwrap_or_default();
        // Values that start near zero read better from zero.
        let is_near_zero = !axis.logarithmic && 0.0 < low && low < high / 20.0;
        let low = if is_near_zero { 0.0 } else { low };
        let margin = match low == high {
            false => 0.0,
            true if axis.logarithmic || low == 0.0 => 0.5,
            true => low.abs() / 2.0,
        };
        Self {
            axis,
            low: low - margin,
            high: high + margin,
            pixels,
        }
    }

    /// Where a value lies, to a tenth of a pixel. An infinity lies at its end, a NaN at the top.
    pub fn pixel(&self, value: f64) -> f64 {
        let value = if value.is_nan() { f64::INFINITY } else { value };
        let share = (self.axis.measure(value) - self.low) / (self.high - self.low);
        let [from, to] = self.pixels;
        ((from + share.clamp(0.0, 1.0) * (to - from)) * 10.0).round() / 10.0
    }

    fn marks(&self, spacing: f64) -> Vec<Tick> {
        let mut ticks: Vec<Tick> = Vec::new();
        for &(place, number) in &self.axis.marks {
            let (pixel, label) = (self.pixel(place), short(number, 1e4));
            if ticks.iter().all(|it| (it.pixel - pixel).abs() >= spacing) {
                ticks.push(Tick { pixel, label });
            }
        }
        ticks.sort_by(|a, b| a.pixel.total_cmp(&b.pixel));
        ticks
    }

    /// Round values, about this many pixels apart or more.
    pub fn ticks(&self, spacing: f64) -> Vec<Tick> {
        if !self.axis.marks.is_empty() {
            return self.marks(spacing);
        }
        let most = ((self.pixels[1] - self.pixels[0]).abs() / spacing).max(2.0);
        let labels = match self.axis.logarithmic {
            true if self.high - self.low >= 2.0 => {
                let exponents = round_values(self.low, self.high, most.min(self.high - self.low));
                let power = |exponent: &String| format!("1e{exponent}");
                exponents.iter().map(power).collect()
            }
            true => round_values(10f64.powf(self.low), 10f64.powf(self.high), most / 2.0),
            false => round_values(self.low * 2.0, self.high * 2.0, most),
        };
        let values = labels.iter().filter_map(|label| label.parse().ok());
        let values = values.filter(|value: &f64| !self.axis.is_whole || value.fract() == 0.0);
        let tick = |value| Tick {
            pixel: self.pixel(value),
            label: short(value, if self.axis.logarithmic { 1e4 } else { 1e6 }),
        };
        let ticks: Vec<_> = values.map(tick).collect();
        // Long labels need more room than was allowed for.
        let width = ticks.iter().map(|tick| 7.0 * tick.label.len() as f64);
        let is_horizontal = self.pixels[0] < self.pixels[1];
        let stride = match is_horizontal {
            true => (width.fold(spacing, f64::max) / spacing).ceil() as usize,
            false => 1,
        };
        ticks.into_iter().step_by(stride).collect()
    }
}

/// The multiples of 1, 2 or 5 times a power of ten in a range, as exact decimals.
fn round_values(low: f64, high: f64, most: f64) -> Vec<String> {
    let least = high / most - low / most;
    let exponent = least.log10().floor();
    let unit = 10f64.powf(exponent);
    let factor = [1, 2, 5]
        .into_iter()
        .find(|&k| f64::from(k) * unit >= least);
    let factor = i128::from(factor.unwrap_or(10));
    let step = factor as f64 * unit;
    if !step.is_normal() {
        return Vec::new();
    }
    let multiples = (low / step).ceil() as i128..=(high / step).floor() as i128;
    let decimal = |multiple: i128| format!("{}e{exponent}", multiple.saturating_mul(factor));
    let values = multiples.take(most as usize + 2).map(decimal);
    let plain = values.filter_map(|text| text.parse::<f64>().ok());
    plain.map(|value| value.to_string()).collect()
}

/// The shortest digits of a value, with an exponent if it is tiny or reaches a limit.
fn short(value: f64, limit: f64) -> String {
    match value == 0.0 || (1e-3..limit).contains(&value.abs()) {
        true => value.to_string(),
        false => format!("{value:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        let scale = Scale::fit(&axis, values.iter().copied(), [200.0, 0.0]);
        let labels = scale.ticks(40.0).into_iter().map(|tick| tick.label);
        labels.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round() {
        let (linear, log) = (|| Axis::linear(""), || Axis::logarithmic(""));
        assert_eq!(labels(linear(), &[0.05, 0.41]), "0.1 0.2 0.3 0.4");
        assert_eq!(labels(linear(), &[f64::MIN, f64::MAX]), "-1e308 0 1e308");
        assert_eq!(labels(linear(), &[f64::NAN]), "-1 -0.5 0 0.5 1");
        assert_eq!(labels(log(), &[0.0, 0.9e-2, 11.0]), "0.01 0.1 1 10");
    }
}
