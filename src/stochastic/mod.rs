//! How many digits of a program's output are right: runs it many times with perturbed rounding.
//!
//! Unlike verifying, this runs the program natively.

mod branches;
mod build;
mod delta;
mod function;
mod localize;
mod printed;
mod request;
mod runner;
mod selection;
mod summary;

pub use request::{Request, Space, Test, samples_for};
pub use selection::Selector;

use fpverify_report::stochastic::Sampling;
use fpverify_stochastic::{Code, Image, Switches, Variant, is_stopwatch};
use runner::Runner;
use std::path::Path;

/// The C header through which a program marks phases and switches perturbation.
pub const HEADER: &str = include_str!("../../include/fpverify.h");

/// Why a program cannot be sampled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It cannot be compiled or started.
    #[error(transparent)]
    Native(#[from] fpverify_stochastic::Error),
    /// It cannot be linked, or the options do not fit it.
    #[error("{0}")]
    Refused(String),
}

fn refusal(message: impl Into<String>) -> crate::Error {
    Error::Refused(message.into()).into()
}

impl From<fpverify_stochastic::Error> for crate::Error {
    fn from(error: fpverify_stochastic::Error) -> Self {
        Error::Native(error).into()
    }
}

/// Samples a program. `scratch` is an empty folder to work in, and `progress` is told of each run.
pub fn sample(
    request: &Request,
    scratch: &Path,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Sampling, crate::Error> {
    let program = build::program(request, scratch)?;
    let (entry, start) = function::start(&program, request)?;
    let mut image = Image::new(&program, entry)?;
    build::link(&mut image, request, scratch)?;
    let selected = selection::select(&program, &image.catalog, request)?;

    let mut runner = Runner::new(request, &start, scratch, progress)?;
    let compile = |variant: &Variant| {
        progress("compiling");
        Code::new(&image, variant, request.jobs)
    };
    let reference = runner.reference(&compile(&Variant::reference())?)?;
    let mut summary = summary::Summary::new(&program, &image.catalog, request, &reference);
    if summary.is_cut_short() {
        return Ok(summary.result);
    }

    let is_switched = image.undefined().any(|name| name == "fpverify_perturb");
    let mut variant = Variant {
        rounding: request.rounding,
        perturbed: (!is_switched).then(|| selected.iter().copied().collect()),
        watches: false,
        follows_calls: false,
    };
    let switches = Switches {
        operations: selected,
        ..Switches::default()
    };
    let samples = runner.samples(&compile(&variant)?, &switches, &reference)?;
    summary.add_samples(&samples);
    summary.warn_of_clock(image.undefined().find(|name| is_stopwatch(name)));
    if let Some(index) = summary.first_with_new_special(&samples) {
        variant.watches = true;
        let again = runner.run(&compile(&variant)?, &switches, index, None)?;
        summary.add_origins(&again.outcome, Some(index + 1));
    }
    if let Some(space) = request.localize {
        let search = localize::Search {
            program: &program,
            image: &image,
            runner: &runner,
            reference: &reference,
            selected: &switches.operations,
        };
        search.localize(space, &samples, &mut summary.result)?;
    }
    Ok(summary.result)
}
