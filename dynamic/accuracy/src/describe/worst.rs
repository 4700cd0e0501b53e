//! Puts the worst point into the terms of a report.

use super::given::inputs;
use super::notes::reason;
use crate::goal::Goal;
use crate::{Explanation, Measurement, Subject};
use fpverify_cfa::{FloatOp, Program, Span};
use fpverify_report::Place;
use fpverify_report::number::show;
use fpverify_report::search::{Cancellation, Magnitude, Share, Worst};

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
