//! Puts the worst point and the map of errors into the terms of a report.

use super::given::inputs;
use super::notes::reason;
use crate::goal::Goal;
use crate::{Explanation, Measurement, Ruler, Subject};
use fpverify_cfa::{FloatOp, Program, Span};
use fpverify_report::Place;
use fpverify_report::number::show;
use fpverify_report::search::{Cancellation, ErrorMap, Magnitude, MapAxis, Share, Worst};

/// The most characters of an expression that are quoted.
const MAX_QUOTE: usize = 60;

pub(crate) fn worst(
    subject: &Subject,
    goal: &Goal,
    measured: &Measurement,
    explanation: &Explanation,
    exhaustive: bool,
) -> Worst {
    let (program, errors) = (&subject.program, measured.errors);
    let shares = explanation.shares.iter().map(|share| Share {
        place: Place::new(program, share.span),
        operation: share.op.map_or("method", operation),
        expression: match share.op {
            Some(_) => quote(program, share.span),
            None => "what is left with exact operations".into(),
        },
        share: Magnitude(share.fraction),
    });
    let cancellations = explanation.cancellations.iter().map(|sum| Cancellation {
        place: Place::new(program, sum.span),
        operation: operation(sum.op),
        bits: sum.bits,
    });
    // Well past the last digit of the computed value, in any format.
    let digits = measured.computed.sort().width() / 4 + 10;
    Worst {
        inputs: inputs(subject, &measured.point, measured.inputs.iter().copied()),
        output: subject.outputs[measured.output].name.clone(),
        computed: show(measured.computed, true),
        failure: (measured.failure.as_ref()).map(|skip| reason(subject, goal, skip)),
        exact: measured.exact.to_decimal(digits),
        ulps: Magnitude(errors.ulps),
        relative: errors.relative.map(Magnitude),
        absolute: Magnitude(errors.absolute),
        bits: Magnitude(errors.bits()),
        exhaustive,
        precision: measured.precision,
        divergence: measured.divergence.map(|span| Place::new(program, span)),
        shares: shares.collect(),
        cancellations: cancellations.collect(),
    }
}

/// What a report calls an operation.
pub fn operation(op: FloatOp) -> &'static str {
    match op {
        FloatOp::Add => "addition",
        FloatOp::Sub => "subtraction",
        FloatOp::Mul => "multiplication",
        FloatOp::Div => "division",
        FloatOp::Fma => "fma",
        FloatOp::Sqrt => "sqrt",
        FloatOp::Scalb => "scaling",
        FloatOp::Libm(function) => function.name(),
        _ => "conversion",
    }
}

/// An expression on one line. Of a long one, the part around its operator.
pub fn quote(program: &Program, span: Span) -> String {
    let source = &program.sources[span.file].text;
    let text = |from: u32, to: u32| {
        let bytes = source.get(from as usize..to as usize).unwrap_or_default();
        String::from_utf8_lossy(bytes).replace(char::is_whitespace, " ")
    };
    let mut left: Vec<char> = text(span.start, span.focus).chars().collect();
    let mut right: Vec<char> = text(span.focus, span.end).chars().collect();
    for side in [&mut left, &mut right] {
        side.dedup_by(|a, b| (*a, *b) == (' ', ' '));
    }
    let before = left.len().min(MAX_QUOTE - right.len().min(MAX_QUOTE / 2));
    let after = right.len().min(MAX_QUOTE - before);
    let cut = |is_cut: bool| if is_cut { "..." } else { "" };
    let kept: String = left[left.len() - before..]
        .iter()
        .chain(&right[..after])
        .collect();
    format!(
        "{}{kept}{}",
        cut(before < left.len()),
        cut(after < right.len())
    )
}

pub(crate) fn map(subject: &Subject, measured: &Measurement, map: &crate::ErrorMap) -> ErrorMap {
    let axis = |ruler: &Ruler| {
        let crate::Input { name, axis, .. } = &subject.inputs[ruler.input];
        // A range that reaches from zero to a vast number fits no ordinary axis.
        let is_by_place = ruler.is_by_order && (axis.reals.0 <= 0.0 || axis.reals.1.is_infinite());
        let coordinate = |position: f64| match is_by_place {
            true => 100.0 * position / ruler.bins as f64,
            false => ruler.number(position),
        };
        MapAxis {
            title: match is_by_place {
                true => format!("{name}, as a percentile of the floats in its range"),
                false => name.to_string(),
            },
            logarithmic: ruler.is_by_order && !is_by_place,
            edges: (0..=ruler.bins).map(|bin| coordinate(bin as f64)).collect(),
            worst: coordinate(ruler.position(measured.point[ruler.input])),
        }
    };
    // Nothing is drawn above the error that was confirmed.
    let cell = |&score: &f64| (score >= 0.0).then_some(score.min(measured.score));
    ErrorMap {
        axes: map.rulers.iter().map(axis).collect(),
        cells: map.cells.iter().map(cell).collect(),
    }
}
