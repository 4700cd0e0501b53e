//! From the runs to the result that is reported.

use crate::branches;
use crate::compare::{Distance, Mismatch, is_finite, printed_digits};
use crate::observations::{Event, Observations};
use crate::process::Ending;
use crate::runner::{Reference, Runner, Sample};
use crate::sites::Sites;
use crate::tuning::{MAX_ORIGINS, TOLERANCE_MARGIN, TRACED_SAMPLES};
use fpverify_report::Diagnostic;
use fpverify_report::stochastic::{self as report, Difference, OperationCount, Origin, Sampling};
use std::collections::BTreeMap;

/// What the reference runs alone show.
pub(crate) fn of_reference(runner: &Runner, reference: &Reference) -> Sampling {
    let (process, observations) = (&reference.run.process, &reference.run.observations);
    let mut counts = BTreeMap::<_, u64>::new();
    for (&id, &count) in &observations.counts {
        let (kind, format, _) = runner
            .subject
            .sites
            .get(id)
            .what
            .operation()
            .expect("only operations are counted");
        let total = counts.entry((format, kind)).or_default();
        *total = total.saturating_add(count);
    }
    let operations = counts
        .into_iter()
        .map(|((format, operation), count)| OperationCount {
            operation,
            format: format.to_string(),
            count,
        });
    let redirected = process.changed.iter().filter(|_| runner.request.confined);
    let mut result = Sampling {
        program: runner.request.program(),
        rounding: runner.request.rounding.to_string(),
        seed: runner.request.seed,
        reference: report::Reference {
            ending: process.ending.to_string(),
            stdout: String::from_utf8_lossy(&process.stdout).into(),
            bytes: process.stdout.clone(),
            stderr: String::from_utf8_lossy(&process.stderr).into(),
            redirected: redirected.map(|path| path.display().to_string()).collect(),
        },
        texts: reference.baseline.texts(),
        operations: operations.collect(),
        ..Sampling::default()
    };
    add_origins(&mut result, &runner.subject.sites, observations, None);
    result
}

/// Adds the events that no origin tells of yet.
pub(crate) fn add_origins(
    result: &mut Sampling,
    sites: &Sites,
    observations: &Observations,
    sample: Option<usize>,
) {
    for &(event, operation) in &observations.events {
        let kind = match event {
            Event::Nan => "nan",
            Event::Infinity => "infinity",
            Event::Subnormal => "subnormal",
            Event::Cancellation => "cancellation",
        };
        let alike = || result.origins.iter().filter(|origin| origin.kind == kind);
        let has_room = match event.is_told_everywhere() {
            true => alike().filter(|own| own.sample == sample).count() < MAX_ORIGINS,
            false => alike().next().is_none(),
        };
        let place = has_room.then(|| sites.whereabouts(operation).place);
        if let Some(place) = place.filter(|place| alike().all(|own| own.place != *place)) {
            result.origins.push(Origin {
                kind,
                place,
                sample,
            });
        }
    }
}

/// Adds what the samples show. Gives those that may have a NaN or an infinity of their own: the first
/// in which some number is one, and the first that differs in each other way.
pub(crate) fn add_samples(
    result: &mut Sampling,
    runner: &Runner,
    reference: &Reference,
    samples: &[Sample],
) -> Vec<usize> {
    result.outputs = reference.baseline.numbers.clone();
    result.left_out = reference.baseline.left_out.clone();
    let mut differences: BTreeMap<String, (Option<String>, Vec<usize>)> = BTreeMap::new();
    let (mut special, mut astray) = (BTreeMap::new(), Vec::new());
    for (index, Sample { run, .. }) in samples.iter().enumerate() {
        let comparison = reference.baseline.compare(&run.outputs);
        let (shape, stray) = match comparison.mismatch {
            Some(Mismatch { what, stray }) => (Some(what), stray),
            None => (None, None),
        };
        let other_ending =
            Some(run.process.ending.to_string()).filter(|own| *own != result.reference.ending);
        if let Some(what) = other_ending.or(shape) {
            let (_, positions) = differences.entry(what).or_insert((stray, Vec::new()));
            let has_ended = matches!(run.process.ending, Ending::Exit(_) | Ending::Signal(_));
            astray.extend((positions.is_empty() && has_ended).then_some(index));
            positions.push(index + 1);
        }
        for (position, text) in comparison.numbers {
            let output = &mut result.outputs[position];
            let distance = Distance::between(&output.reference, text);
            output.relative_error = output.relative_error.max(distance.relative);
            output.absolute_error = output.absolute_error.max(distance.absolute);
            output.samples.push(text);
            if !is_finite(text) && distance.relative > 0.0 {
                special.entry(position).or_insert(index);
            }
        }
    }
    for output in &mut result.outputs {
        if output.samples.iter().next().is_none() {
            (output.relative_error, output.absolute_error) = (f64::INFINITY, f64::INFINITY);
        }
        let digits = (-output.relative_error.log10()).clamp(0.0, printed_digits(&output.reference));
        output.significant_digits = (100.0 * digits).floor() / 100.0 + 0.0;
    }
    let difference = |(what, (stray, samples)): (String, (_, Vec<_>))| Difference {
        what: match stray {
            Some(line) => format!("{what}; sample {} printed `{line}`", samples[0]),
            None => what,
        },
        samples,
    };
    result.differences = differences.into_iter().map(difference).collect();
    result.sample_count = samples.len();
    let failed = samples.iter().filter(|sample| !sample.passes).count();
    result.failed_samples = runner.request.test.as_ref().map(|_| failed);
    suggest_tolerances(result);
    result.unstable_branches = branches::unstable(&runner.subject.sites, reference, samples);
    if let Some(first) = result.left_out.first() {
        let (text, line) = (&first.reference, first.line_phrase());
        let message = match result.left_out.len() - 1 {
            0 => format!("{text}, on {line}, is left out: it varies with nothing perturbed"),
            more => format!(
                "{text}, on {line}, and {more} more are left out: they vary with nothing perturbed"
            ),
        };
        let help =
            "that suits a time; to have a result compared, seed the program's random numbers";
        result.warnings.push(Diagnostic::advice(message, help));
    }
    let mut suspects = Vec::new();
    for index in special.into_values().chain(astray) {
        if suspects.len() < TRACED_SAMPLES && !suspects.contains(&index) {
            suspects.push(index);
        }
    }
    suspects
}

/// A relative tolerance for the numbers that are not zero, and an absolute one for those that are.
fn suggest_tolerances(result: &mut Sampling) {
    let roomy = |error: f64| {
        let power = (TOLERANCE_MARGIN * error).log10().ceil();
        format!("1e{power}").parse::<f64>().ok()
    };
    let (mut relative, mut absolute) = (0f64, 0f64);
    for output in &result.outputs {
        match output.is_zero() {
            true => absolute = absolute.max(output.absolute_error),
            false => relative = relative.max(output.relative_error),
        }
    }
    let is_possible = relative == 0.0 || roomy(relative).is_some_and(|own| own < 1.0);
    if result.differences.is_empty() && is_possible && absolute.is_finite() {
        result.suggested_tolerance = roomy(relative);
        result.suggested_absolute_tolerance = roomy(absolute);
    }
}
