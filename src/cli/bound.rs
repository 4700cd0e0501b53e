//! `fpverify bound`.

use super::arguments::{Arithmetic, Inputs, Limits, Source};
use super::output::Output;
use super::report::ReportOptions;
use super::{limits, values};
use clap::{ArgMatches, Args, FromArgMatches, value_parser};
use fpverify::bound::{Goal, InputError, Mapping, Metric, Question, abandoned, bound};
use fpverify::{Error, Monitor};
use fpverify_report::bound::{BoundStatus, Bounds, bound_page, render_bounds};
use fpverify_report::json_or;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

#[derive(Args)]
#[command(
    mut_arg("function", |arg| arg.required(true).help("The function to bound")),
    mut_arg("stub", |arg| arg.hide(true)),
    after_help = "Examples:\n  \
                  fpverify bound f.c --function f --range x=0.01..100\n  \
                  fpverify bound f.c --function f --range x=1..2 --max-ulps 4\n\n\
                  Exit codes: 0 bounded, and within the limits; 1 an input is beyond a limit; 2 bad \
                  usage or bad input; 3 unknown."
)]
pub struct Bound {
    /// Bound the distance to this function, of math.h or of the program, run exactly
    /// [default: the function itself]
    #[arg(long, value_name = "G")]
    reference: Option<String>,
    /// Bound only this result, such as `out[0]` or `result->value`; repeatable
    #[arg(long, value_name = "NAME")]
    output: Vec<String>,
    /// The true value of this input may be off by so much, such as x=1e-3 or x=0.5%; repeatable
    #[arg(long, value_name = "NAME=ERROR", value_parser = input_error)]
    input_error: Vec<(String, InputError)>,
    /// Succeed only if the error is proved to be at most so many ULPs
    #[arg(long, value_name = "N", value_parser = values::distance)]
    max_ulps: Option<f64>,
    /// Succeed only if the relative error is proved to be at most this
    #[arg(long, value_name = "REL", value_parser = values::distance)]
    max_relative: Option<f64>,
    /// Succeed only if the absolute error is proved to be at most this
    #[arg(long, value_name = "ABS", value_parser = values::distance)]
    max_absolute: Option<f64>,
    /// Work this many times as long
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = values::effort)]
    effort: f64,
    /// In the search, skip an input on which the function takes more instructions
    #[arg(long, value_name = "N", default_value_t = 50_000_000, value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    max_steps: u64,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    /// Print the time of each stage
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    target: Arithmetic,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    page: ReportOptions,
}

fn input_error(text: &str) -> Result<(String, InputError), &'static str> {
    let (name, size) = text
        .split_once('=')
        .ok_or("expected NAME=ERROR, such as x=1e-3 or x=0.5%")?;
    // What was written may be a little more than the nearest `double`.
    let above = |size: f64| if size == 0.0 { size } else { size.next_up() };
    let mut error = InputError::default();
    match size.trim().strip_suffix('%') {
        Some(percent) => error.relative = above(above(values::distance(percent.trim())?) / 100.0),
        None => error.absolute = above(values::distance(size.trim())?),
    }
    Ok((name.trim().into(), error))
}

impl Bound {
    pub fn run(self, matches: &ArgMatches) -> ! {
        let output = Output::new(self.json, false, Monitor::new(self.limits.timeout));
        let function = self.inputs.function.clone().unwrap_or_default();
        let proved = Arc::new(OnceLock::<Bounds>::new());
        let kept = proved.clone();
        limits::enforce(output.clone(), self.limits.memory, move |output, limit| {
            conclude(kept.get().unwrap_or(&abandoned(&function, limit)), output)
        });
        let Err(error) = self.answer(matches, &output, &proved);
        output.refuse(error.diagnostic())
    }

    fn into_question(self, matches: &ArgMatches) -> Question {
        let goal = Goal {
            metric: Metric::Absolute,
            limits: values::error_limits([self.max_ulps, self.max_relative, self.max_absolute]),
            reference: self.reference,
            outputs: self.output,
            exhaustive: false,
            effort: self.effort,
            max_steps: self.max_steps,
            mapping: Mapping::Never,
        };
        let request = self.inputs.into_request(self.source, &self.limits, matches);
        Question {
            request: self.target.apply_to(request),
            goal,
            errors: self.input_error,
        }
    }

    /// What a check of a project asks, and the limit on its time.
    pub fn of_check(matches: &ArgMatches) -> (Question, Duration) {
        let own = Self::from_arg_matches(matches).expect("the matches are its own");
        let time = own.limits.timeout;
        (own.into_question(matches), time)
    }

    fn answer(
        self,
        matches: &ArgMatches,
        output: &Output,
        proved: &OnceLock<Bounds>,
    ) -> Result<Infallible, Error> {
        let (monitor, stats, page) = (&output.monitor, self.stats, self.page.clone());
        let question = self.into_question(matches);
        let page = page.prepare_for(&question.request, &mut output.files())?;

        let keep = |early: &Bounds| drop(proved.set(early.clone()));
        let mut result = bound(&question, monitor, keep)?;
        let failed = result.status == BoundStatus::Beyond;
        let (path, warnings) = page.write(failed, &mut output.files(), || bound_page(&result));
        result.report = path;
        result.notes.extend(warnings);
        for time in monitor.times().iter().filter(|_| stats) {
            eprintln!(
                "{:8} {:8.3} s {:8.3} of work",
                time.stage, time.seconds, time.work
            );
        }
        conclude(&result, output)
    }
}

fn conclude(result: &Bounds, output: &Output) -> ! {
    let text = json_or(output.json, result, render_bounds);
    output.conclude_with(&text, result.exit_code().into())
}
