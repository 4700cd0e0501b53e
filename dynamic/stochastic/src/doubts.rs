//! Why samples that agree may still have shown nothing.

use crate::compare::{is_finite, is_nan, is_whole};
use crate::process::Ending;
use crate::request::Test;
use crate::runner::{Reference, Runner, Sample};
use fpverify_interpreter::stochastic::Rounding;
use fpverify_report::Diagnostic;
use fpverify_report::stochastic::{PrintedNumber, Sampling};

/// Why a reference run is nothing to compare samples with, if so.
pub(crate) fn cut_short(reference: &Reference) -> Option<Diagnostic> {
    let [first, second] = [reference.run, reference.again].map(|run| run.process.ending);
    let message = format!("with nothing perturbed, the program {first}");
    Some(match first {
        Ending::OutOfTime => Diagnostic::advice(message, "raise --timeout"),
        Ending::TooMuchOutput => Diagnostic::advice(message, "the limit is 64 MiB"),
        Ending::Signal(_) => Diagnostic::advice(message, "mend the program first"),
        Ending::Exit(_) if first == second => return None,
        Ending::Exit(_) => Diagnostic::advice(
            format!("{message} once, and once it {second}"),
            "if two runs cannot go on at once, give --jobs 1",
        ),
    })
}

/// All the reasons not to take the samples at their word.
pub(crate) fn of_samples(
    runner: &Runner,
    reference: &Reference,
    samples: &[Sample],
    result: &Sampling,
) -> Vec<Diagnostic> {
    let (request, mut doubts) = (runner.request, Vec::new());
    if let ending @ Ending::Exit(1..) = reference.run.process.ending {
        let message = format!("with nothing perturbed, the program {ending}");
        doubts.push(Diagnostic::advice(message, "its arguments go after `--`"));
    }
    if request.rounding == Rounding::NEAREST {
        // With no test, this only runs the program, and claims nothing.
        let message = "`--rounding nearest` perturbs nothing";
        let doubt = Diagnostic::advice(message, "a test needs another way of rounding");
        doubts.extend(request.test.is_some().then_some(doubt));
        return doubts;
    }
    let runs = [reference.run]
        .into_iter()
        .chain(samples.iter().map(|own| &own.run));
    for work in runs.flat_map(|run| &run.observations.unperturbed) {
        if !doubts.contains(work) {
            doubts.push(work.clone());
        }
    }
    let mut done = reference.run.observations.counts.keys();
    if doubts.is_empty() && !done.any(|&id| runner.subject.is_selected(id)) {
        doubts.push(Diagnostic::advice(
            "the program did no floating-point operation that was to be perturbed",
            "check that it reaches its computation, and that --include and --exclude leave that in",
        ));
    }
    if !matches!(request.test, Some(Test::Command(_))) {
        doubts.extend(of_files(runner, reference, samples));
        doubts.extend(of_numbers(result));
    }
    doubts
}

/// A file that may hold results, and was not compared.
fn of_files(runner: &Runner, reference: &Reference, samples: &[Sample]) -> Option<Diagnostic> {
    let (request, baseline) = (runner.request, &reference.baseline);
    let help = "name what is to be compared with --output, or test the files with --compare";
    if !request.confined && request.scope.outputs.is_empty() {
        let path = reference.run.process.changed.first()?.display();
        let message = format!("under --unconfined, {path} cannot be compared");
        return Some(Diagnostic::advice(message, help));
    }
    if let Some(name) = baseline.stray_files.first() {
        let message = format!("{name} cannot be compared, since not every run writes to that name");
        return Some(Diagnostic::advice(message, help));
    }
    let mut comparisons = samples.iter().map(|own| baseline.compare(&own.run.outputs));
    let name = comparisons.find_map(|comparison| comparison.unreadable.into_iter().next())?;
    let message = format!("{name} changes from run to run, and its numbers cannot be read as text");
    Some(Diagnostic::advice(message, help))
}

/// Why the numbers that were compared are not the program's results.
fn of_numbers(result: &Sampling) -> Option<Diagnostic> {
    if let Some(number) = result.outputs.iter().find(|own| is_nan(&own.reference)) {
        let line = number.line_phrase();
        let message = format!("with nothing perturbed, the program has a NaN on {line}");
        return Some(Diagnostic::advice(
            message,
            "mend that first, or leave it out with --ignore",
        ));
    }
    let is_compared =
        |own: &&PrintedNumber| is_finite(&own.reference) && own.samples.iter().next().is_some();
    let compared: Vec<_> = result.outputs.iter().filter(is_compared).collect();
    let is_result = |own: &&PrintedNumber| !is_whole(&own.reference) || own.relative_error > 0.0;
    let has_others = compared.len() < result.outputs.len() + result.left_out.len();
    let message = match compared.is_empty() {
        true if has_others => "no number could be compared",
        true => "the program wrote no number to compare",
        false if has_others && !compared.iter().any(is_result) => {
            "only whole numbers that never change could be compared"
        }
        false => return None,
    };
    let help = "have every run print finite results, or test what it writes with --compare";
    Some(Diagnostic::advice(message, help))
}
