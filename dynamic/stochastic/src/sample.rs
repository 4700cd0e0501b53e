//! The experiment, from the program to the result.

use crate::error::{Error, refusal};
use crate::follow::Subject;
use crate::localize::localize;
use crate::plan::{Contexts, Perturbed, Plan};
use crate::request::{Progress, Request};
use crate::runner::{Reference, Runner};
use crate::{build, compare::Baseline, doubts, summary};
use fpverify_report::stochastic::Sampling;
use std::os::fd::AsFd;
use std::path::Path;

/// Samples a program. `scratch` is an empty folder to work in.
pub fn sample(
    request: &Request,
    scratch: &Path,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Sampling, Error> {
    if !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("fma") {
        return Err(refusal("`stochastic` needs a processor with AVX2 and FMA"));
    }
    progress(Progress::Status("compiling"));
    let input = std::io::stdin().as_fd().try_clone_to_owned().ok();
    let subject = Subject::new(request, build::command(request, scratch)?);
    let mut result = experiment(Runner::new(
        request,
        &subject,
        input.map(Into::into),
        scratch,
        progress,
    )?)?;
    build::underline(request, scratch, result.places());
    Ok(result)
}

fn experiment(mut runner: Runner) -> Result<Sampling, Error> {
    let (request, subject) = (runner.request, runner.subject);
    let runs = runner.references()?;
    let reference = &Reference {
        run: &runs[0],
        again: &runs[1],
        baseline: Baseline::new(&runs[0].outputs, &runs[1].outputs, &request.scope),
    };
    let mut result = summary::of_reference(&runner, reference);
    if let Some(why) = doubts::cut_short(reference) {
        result.conclude(vec![why]);
        return Ok(result);
    }
    request.selection.check(&subject.sites, &subject.objects)?;
    for choice in &request.scope.outputs {
        if !runs[0].outputs.names().any(|name| choice.matches(name)) {
            let text = choice.text();
            return Err(refusal(format!(
                "--output {text}: the program writes no such file"
            )));
        }
    }

    let samples = runner.samples(reference)?;
    for index in summary::add_samples(&mut result, &runner, reference, &samples) {
        let plan = runner.plan(Perturbed::Selected(Contexts::All), index);
        let again = runner.run(
            &Plan {
                watches: true,
                ..plan
            },
            None,
        )?;
        summary::add_origins(
            &mut result,
            &subject.sites,
            &again.observations,
            Some(index + 1),
        );
    }
    result.conclude(doubts::of_samples(&runner, reference, &samples, &result));
    drop(samples);
    if let Some(space) = request.localize {
        localize(&runner, reference, space, &mut result)?;
    }
    result.sources = subject.sites.sources();
    Ok(result)
}
