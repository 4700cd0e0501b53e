//! Tells a mishap in numbers.

use super::{ExactValues, Mishap};
use crate::case::Case;
use crate::runs::number;
use crate::trace::StepId;
use fpverify_cfa::{Op, RoundingMode, Value, eval};
use fpverify_interpreter::exact::Real;

/// A float with enough digits to tell it from numbers far less than a ULP away. The shortest that
/// reads back can be half a ULP off: that of 2^31 is 2147483600.
fn in_full(case: &Case, value: Value) -> String {
    match number(value) {
        wide if value.sort().width() <= 32 => case.subject.host.decimal(wide.into(), true),
        whole
            if whole.fract() == 0.0
                && whole.abs() < 1e20
                && Real::of(whole.into()).shared_bits(&Real::of(value)) == i64::MAX =>
        {
            format!("{whole:.0}")
        }
        _ => Real::of(value).to_decimal(value.sort().width() / 4 + 6),
    }
}

/// A step's value beside the exact one.
fn against_exact(case: &Case, exact: &ExactValues, id: StepId) -> String {
    let value = case.trace.steps[id].value;
    let show = |value| case.subject.host.decimal(value, true);
    let Some(exact) = exact.get(id) else {
        return show(value);
    };
    let error = Real::of(value).minus(exact, 64);
    let truth = match exact.to_f64() {
        // The digits that are shown would hardly differ.
        _ if exact.error_in_ulps(value) < 2.0 && number(value).is_normal() => {
            let side = if error.to_f64().is_sign_negative() {
                "low"
            } else {
                "high"
            };
            return format!(
                "{}, {} too {side}",
                in_full(case, value),
                error.with_sign(false).to_decimal(2)
            );
        }
        near if near.is_normal() && value.sort().width() <= 32 => {
            show(format!("{near:.8e}").parse().unwrap_or(near).into())
        }
        near if near.is_normal() && value.sort().width() <= 64 || exact.is_zero() => {
            show(near.into())
        }
        _ => exact.to_decimal(value.sort().width() / 4 + 2),
    };
    format!("{} where exact arithmetic gives {truth}", show(value))
}

/// What a step did, which is one of `count` like it; of a mere rounding, the last of them.
pub(super) fn story(
    case: &Case,
    exact: &ExactValues,
    mishap: Mishap,
    id: StepId,
    count: usize,
) -> String {
    let step = &case.trace.steps[id];
    let show = |value: Value| case.subject.host.decimal(value, true);
    let values: Vec<_> = case.trace.operands(id).iter().map(|it| it.value).collect();
    let operands = values
        .iter()
        .map(|&it| show(it))
        .collect::<Vec<_>>()
        .join(" and ");
    let (text, result) = (case.source.quote(step.span), show(step.value));
    let format = step.value.sort().format();
    let precision = format.map_or(0, |format| format.precision());
    let lost = exact.bits_lost(id, step.value);
    let compared = against_exact(case, exact, id);
    let mut inexact = case.trace.sources(id).filter(|&it| exact.get(it).is_some());
    let operand = inexact
        .next()
        .map(|it| against_exact(case, exact, it))
        .unwrap_or_default();
    let times = match count {
        1 => String::new(),
        _ if case.trace.start > 0 => format!(", at least {count} times"),
        _ => format!(", {count} times"),
    };
    let story = match mishap {
        Mishap::Overflow => format!("`{text}` overflows on {operands}: it is {compared}"),
        Mishap::Underflow => format!("`{text}` underflows on {operands}{times}: it is {compared}"),
        Mishap::IntegerOverflow => format!("`{text}` wraps around on {operands}, to {result}"),
        Mishap::BadCast => format!("`{text}` does not fit its integer type"),
        Mishap::Fusion => format!("the compiler fuses `{text}` into a sum, so it is not rounded"),
        Mishap::SmallPivot => {
            format!("`{text}` divides by a small pivot: {operands} give the multiplier {result}")
        }
        Mishap::Nan => format!("a NaN is born in `{text}`, from {operands}"),
        Mishap::Pole => format!("`{text}` is {result}, from {operands}"),
        Mishap::NanCompared => {
            format!("a NaN slips through `{text}`: every ordering of it is false")
        }
        Mishap::Truncation => {
            format!("`{text}` divides the integers {operands}, which gives {result}")
        }
        Mishap::Jump => format!("`{text}` jumps to {result}, because its operand is {operand}"),
        Mishap::Flip => format!("`{text}` goes the wrong way, because an operand is {operand}"),
        Mishap::Cancellation => {
            let size = |value| Real::of(value).exponent();
            let larger = values.iter().map(|&it| size(it)).max().flatten();
            let cancelled = larger
                .zip(size(step.value))
                .map_or(precision.into(), |(a, b)| a - b);
            format!(
                "`{text}` cancels {cancelled} of the {precision} bits of {operands}, and what is \
                 left is mostly earlier rounding: {compared}"
            )
        }
        Mishap::Absorption => {
            let size =
                |value: &&Value| eval(Op::FAbs, RoundingMode::default(), &[**value]).ordinal();
            let [small, large] = [
                values.iter().min_by_key(size),
                values.iter().max_by_key(size),
            ];
            let [small, large] =
                [small, large].map(|it| it.map(|&it| show(it)).unwrap_or_default());
            format!("`{text}` absorbs a term{times}: {small} vanishes beside {large}")
        }
        Mishap::Rounding if count > 1 => {
            format!("`{text}` rounds {count} times, and comes to {compared} ({lost:.1} bits lost)")
        }
        Mishap::Rounding => format!("`{text}` rounds: it is {compared} ({lost:.1} bits lost)"),
    };
    match case.trace.history {
        None if story.contains("exact arithmetic") || mishap == Mishap::Rounding => {
            story + ", counting only the end of this long run"
        }
        _ => story,
    }
}
