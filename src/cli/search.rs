//! `fpverify search`.

use super::arguments::{Inputs, Limits, Source};
use super::limits;
use super::output::Output;
use super::report::ReportOptions;
use super::values::{self, one_of};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, value_parser};
use fpverify::search::{Goal, Mapping, Metric, abandoned, search};
use fpverify::{Error, Monitor, Request};
use fpverify_cfa::pass::Fusion;
use fpverify_report::json_or;
use fpverify_report::search::{Search as Found, Status, render_search, search_page};
use std::convert::Infallible;
use std::time::Duration;

/// The time for `--exhaustive` unless `--timeout` is given: every `float` can take minutes.
const EXHAUSTIVE_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Args)]
#[command(
    mut_arg("function", |arg| arg.required(true).help("The function to search")),
    mut_arg("stub", |arg| arg.hide(true)),
    after_help = "Examples:\n  \
                  fpverify search f.c --function f --range x=0.01..100\n  \
                  fpverify search f.c --function f --range x=1..2 --max-ulps 4 --exhaustive\n\n\
                  Exit codes: 0 measured or within the limits, 1 beyond a limit, 2 bad usage or \
                  bad input, 3 unknown."
)]
pub struct Search {
    /// What to maximize [default: ulps, or the metric of the first limit]
    #[arg(long, value_name = "M", value_parser = one_of(Metric::ALL.map(|metric| (metric.name(), metric))))]
    metric: Option<Metric>,
    /// Take the right results from this function, of math.h or of the program, run exactly
    /// [default: the function itself]
    #[arg(long, value_name = "G")]
    reference: Option<String>,
    /// Measure only this result, such as `out[0]` or `result->value`; repeatable
    #[arg(long, value_name = "NAME")]
    output: Vec<String>,
    /// Fail if an error of more ULPs is found
    #[arg(long, value_name = "N", value_parser = values::distance)]
    max_ulps: Option<f64>,
    /// Fail if a greater relative error is found
    #[arg(long, value_name = "REL", value_parser = values::distance)]
    max_relative: Option<f64>,
    /// Fail if a greater absolute error is found
    #[arg(long, value_name = "ABS", value_parser = values::distance)]
    max_absolute: Option<f64>,
    /// Try every input, of 2^32 at most, and so prove the maximum; --timeout is then an hour
    #[arg(long)]
    exhaustive: bool,
    /// Search this many times as long
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = values::effort)]
    effort: f64,
    /// Skip an input on which the function takes more instructions
    #[arg(long, value_name = "N", default_value_t = 5_000_000, value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    max_steps: u64,
    /// The rounding mode at the start; also rne, rna, rtp, rtn, rtz
    #[arg(long, value_name = "MODE", default_value = "nearest", value_parser = values::rounding())]
    rounding: values::Modes,
    /// Fuse products into sums: never, or within each expression [default: off]
    #[arg(long, value_name = "WHEN",
          value_parser = one_of([("off", Fusion::Off), ("on", Fusion::WithinExpressions)]))]
    fp_contract: Option<Fusion>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    page: ReportOptions,
}

impl Search {
    pub fn run(self, matches: &ArgMatches) -> ! {
        let timeout = match matches.value_source("timeout") {
            Some(ValueSource::DefaultValue) if self.exhaustive => EXHAUSTIVE_TIMEOUT,
            _ => self.limits.timeout,
        };
        let output = Output::new(self.json, false, Monitor::new(timeout));
        let goal = self.goal();
        let function = self.inputs.function.clone().unwrap_or_default();
        limits::enforce(output.clone(), self.limits.memory, move |output, limit| {
            conclude(&abandoned(&function, &goal, limit), output)
        });
        let Err(error) = self.answer(matches, &output);
        output.refuse(error.diagnostic())
    }

    fn goal(&self) -> Goal {
        let limits = values::error_limits([self.max_ulps, self.max_relative, self.max_absolute]);
        Goal {
            metric: self
                .metric
                .or(limits.first().map(|limit| limit.0))
                .unwrap_or_default(),
            limits,
            reference: self.reference.clone(),
            outputs: self.output.clone(),
            exhaustive: self.exhaustive,
            effort: self.effort,
            max_steps: self.max_steps,
            mapping: match [false, true].map(|failed| self.page.writes(failed)) {
                [true, _] => Mapping::Always,
                [false, true] => Mapping::IfBeyond,
                [false, false] => Mapping::Never,
            },
        }
    }

    fn answer(self, matches: &ArgMatches, output: &Output) -> Result<Infallible, Error> {
        let goal = self.goal();
        let request = Request {
            rounding: self.rounding.0,
            fusion: self.fp_contract,
            ..self.inputs.into_request(self.source, &self.limits, matches)
        };
        let page = self.page.prepare_for(&request, &mut output.files())?;

        let mut result = search(&request, &goal, &output.monitor)?;
        let failed = result.status == Status::Beyond;
        let (path, warnings) = page.write(failed, &mut output.files(), || search_page(&result));
        result.report = path;
        result.notes.extend(warnings);
        conclude(&result, output)
    }
}

fn conclude(result: &Found, output: &Output) -> ! {
    let code = match result.status {
        Status::Measured | Status::Within => 0,
        Status::Beyond => 1,
        Status::Unknown => 3,
    };
    output.conclude_with(&json_or(output.json, result, render_search), code)
}
