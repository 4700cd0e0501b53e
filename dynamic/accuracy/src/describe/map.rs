//! Puts the map of errors into the terms of a report.

use crate::search::{self, Ruler};
use crate::{Measurement, Subject};
use fpverify_cfa::axis::Axis;
use fpverify_report::search::{ErrorMap, MapAxis, MapScale};

pub(crate) fn map(subject: &Subject, worst: &Measurement, map: search::ErrorMap) -> ErrorMap {
    let axis = |ruler: &Ruler| {
        let crate::Input { name, axis, .. } = &subject.inputs[ruler.input];
        let scale = match ruler.is_by_order {
            false => MapScale::Linear,
            true if axis.reals.0 > 0.0 && axis.reals.1.is_finite() => MapScale::Logarithmic,
            // A range that reaches from zero to a vast number fits no ordinary axis.
            true => MapScale::Marked(marks(ruler, axis)),
        };
        let coordinate = |position: f64| match scale {
            MapScale::Marked(_) => position,
            _ => ruler.number(position),
        };
        MapAxis {
            title: name.to_string(),
            edges: (0..=ruler.bins).map(|bin| coordinate(bin as f64)).collect(),
            worst: coordinate(ruler.position(worst.point[ruler.input])),
            scale,
        }
    };
    ErrorMap {
        axes: map.rulers.iter().map(axis).collect(),
        cells: map.cells,
    }
}

/// The position of zero and of each power of ten on an axis, with its value, the roundest first.
fn marks(ruler: &Ruler, axis: &Axis) -> Vec<(f64, f64)> {
    let mut exponents = Vec::from_iter(f64::MIN_10_EXP..=f64::MAX_10_EXP);
    exponents.sort_by_key(|exponent| {
        let steps = [100, 50, 10, 5, 1];
        (
            steps.iter().position(|it| exponent % it == 0),
            exponent.abs(),
        )
    });
    let powers = (exponents.iter()).filter_map(|it| format!("1e{it}").parse::<f64>().ok());
    let values = std::iter::once(0.0).chain(powers.flat_map(|power| [power, -power]));
    let mark = |value: f64| {
        let key = axis.nearest(value);
        // A narrow format lacks most of them.
        let is_held = axis.contains(key) && (axis.real(key) - value).abs() <= value.abs() / 100.0;
        is_held.then(|| (ruler.position(key), value))
    };
    values.filter_map(mark).collect()
}
