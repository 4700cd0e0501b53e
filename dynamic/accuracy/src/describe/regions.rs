//! Puts a region of large error into the terms of a report.

use super::given::inputs;
use crate::Subject;
use crate::search::Region;
use fpverify_cfa::axis::Key;
use fpverify_report::search::{self as report, InputRange, Magnitude, RegionKind};

pub(crate) fn region(subject: &Subject, region: &Region) -> report::Region {
    let Region {
        hull,
        worst,
        measured,
    } = region;
    let range = |&(input, ends): &(usize, [Key; 2])| {
        let own = &subject.inputs[input];
        let [low, high] = ends.map(|key| Magnitude(own.axis.real(key)));
        InputRange {
            name: own.name.to_string(),
            low,
            high,
        }
    };
    report::Region {
        kind: match worst.is_ill_conditioned() {
            true => RegionKind::IllConditioned,
            false => RegionKind::Unstable,
        },
        ranges: hull.iter().map(range).collect(),
        inputs: inputs(subject, &worst.point, hull.iter().map(|it| it.0)),
        output: subject.outputs[measured.output].name.clone(),
        ulps: Magnitude(worst.ulps),
        sensitivity: Magnitude(worst.sensitivity),
    }
}
