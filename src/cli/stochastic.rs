//! `fpverify stochastic`.

use super::arguments::Source;
use super::narrator::Narrator;
use super::output::Output;
use super::report::ReportOptions;
use super::values::{self, one_of};
use clap::{ArgMatches, Args, value_parser};
use fpverify::Error;
use fpverify::stochastic::{
    HEADER, OutputChoice, Pattern, Request, Scope, Selection, Selector, Space, Test, sample,
    samples_for,
};
use fpverify_cfa::work::cores;
use fpverify_interpreter::stochastic::Rounding;
use fpverify_report::stochastic::{
    Sampling, SamplingVerdict, render_sampling_summary, sampling_page,
};
use fpverify_system::Limits;
use std::convert::Infallible;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

const USUAL_SAMPLES: usize = 20;
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_SAMPLES: u32 = 100_000;
const USUAL_CERTAINTY: f64 = 0.95;
const SPACES: [(&str, Space); 7] = [
    ("objects", Space::Objects),
    ("lines", Space::Lines),
    ("functions", Space::Functions),
    ("operations", Space::Operations),
    ("stacks", Space::Stacks),
    ("phases", Space::Phases),
    ("output", Space::Output),
];

#[derive(Args)]
#[command(after_help = "Examples:\n  \
                  fpverify stochastic prog.c -- input.txt\n  \
                  fpverify stochastic prog.c --tolerance 1e-6 --localize\n  \
                  fpverify stochastic --tolerance 1e-6 -- python3 model.py\n\n\
                  Exit codes: 0 passed or no test, 1 a sample failed the test, 2 bad usage \
                        or bad input, 3 unknown: the program failed by itself, nothing was compared, \
                        or some arithmetic could not be perturbed.",
          mut_arg("files", |files| files.required_unless_present("arguments")
              .help("The sources, objects and libraries; with none, ARGS is a program that is built")),
          // Changing an argument moves it to the end, where this one must be.
          mut_arg("arguments", std::convert::identity))]
pub struct Stochastic {
    /// Call this function instead of `main`, and print its result
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    /// Print fpverify.h, with which a program marks phases and switches perturbation
    #[arg(long, exclusive = true)]
    print_header: bool,
    #[command(flatten)]
    source: Source,
    /// The program's arguments, or the values for --function; with no files, a whole command
    #[arg(last = true, value_name = "ARGS", help_heading = None)]
    arguments: Vec<OsString>,
    /// Link with this library
    #[arg(short = 'l', value_name = "NAME")]
    library: Vec<String>,
    /// Look for libraries in this folder too
    #[arg(short = 'L', value_name = "FOLDER")]
    library_folder: Vec<PathBuf>,
    #[command(flatten)]
    perturbing: Perturbing,
    #[command(flatten)]
    testing: Testing,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    page: ReportOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Perturbing")]
struct Perturbing {
    /// random, nearness or prandom, each also with _det or _comdet; random_scomdet,
    /// nearness_scomdet, sr_monotonic, sr_smonotonic; nearest, nearest_away, upward, downward,
    /// toward_zero, away_zero, farthest; float, binary16, bfloat16; ftz, daz, dazftz
    #[arg(long, value_name = "MODE", default_value = "random")]
    rounding: Rounding,
    /// How many perturbed runs [default: 20, or 1 in a mode without chance]
    #[arg(long, value_name = "N", conflicts_with_all = ["confidence", "probability"],
          value_parser = value_parser!(u32).range(1..=i64::from(MAX_SAMPLES)))]
    samples: Option<u32>,
    /// Take enough samples to claim --probability with this confidence [default: 0.95]
    #[arg(long, value_name = "C", value_parser = fraction)]
    confidence: Option<f64>,
    /// Take enough samples to claim that this share of all runs is as accurate [default: 0.95]
    #[arg(long, value_name = "P", value_parser = fraction)]
    probability: Option<f64>,
    /// Where all random choices come from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Perturb only file:NAME, function:NAME, line:[FILE:]N[-M], object:NAME or op:KIND; repeatable
    #[arg(long = "include", value_name = "WHAT")]
    included: Vec<Selector>,
    /// Never perturb this, named likewise; repeatable
    #[arg(long = "exclude", value_name = "WHAT")]
    excluded: Vec<Selector>,
}

#[derive(Args)]
#[command(next_help_heading = "Testing")]
struct Testing {
    /// Fail if a number of a sample has a greater relative error
    #[arg(long, value_name = "REL", value_parser = values::distance)]
    tolerance: Option<f64>,
    /// Accept any number that is this near to the reference's
    #[arg(long, value_name = "ABS", value_parser = values::distance)]
    absolute_tolerance: Option<f64>,
    /// Fail unless `CMD REFERENCE_FOLDER SAMPLE_FOLDER` succeeds
    #[arg(long, value_name = "CMD", conflicts_with_all = ["tolerance", "absolute_tolerance"])]
    compare: Option<String>,
    /// Compare only `stdout`, `stderr` or the files that match; repeatable [default: all]
    #[arg(long = "output", value_name = "WHICH")]
    outputs: Vec<OutputChoice>,
    /// Compare only the lines that match, or the numbers in its groups; repeatable
    #[arg(long, value_name = "REGEX")]
    select: Vec<Pattern>,
    /// Leave out the lines that match, or the numbers in its groups; repeatable
    #[arg(long, value_name = "REGEX")]
    ignore: Vec<Pattern>,
    /// Find the least that must be perturbed for a sample to fail [default: lines]
    #[arg(long, value_name = "SPACE", num_args = 0..=1, require_equals = true,
          default_missing_value = "lines", value_parser = one_of(SPACES))]
    localize: Option<Space>,
    /// The seconds after which --localize stops, and gives what it has
    #[arg(long, value_name = "S", default_value = "300", value_parser = values::seconds)]
    localize_timeout: Duration,
    /// Look for cancellations in the first N operations
    #[arg(long, value_name = "N", default_value_t = 500_000)]
    watch: u64,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
struct Running {
    /// The seconds of each run [default: 60, and for a sample 100 times the reference run's]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// The megabytes of each run [default: three quarters of what there is]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u64).range(1..))]
    memory: Option<u64>,
    /// How many runs go on at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Make this folder, and leave in it what each run wrote
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Let every run change your real files
    #[arg(long)]
    unconfined: bool,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    values::number(text, |it| 0.0 < it && it < 1.0).ok_or("expected a number between 0 and 1")
}

impl Perturbing {
    fn sample_count(&self) -> Result<usize, Error> {
        let count = match (self.samples, [self.confidence, self.probability]) {
            (Some(count), _) => count as usize,
            (None, [None, None]) if self.rounding.is_random() => USUAL_SAMPLES,
            (None, [None, None]) => 1,
            (None, wanted) => {
                let [confidence, probability] = wanted.map(|own| own.unwrap_or(USUAL_CERTAINTY));
                samples_for(confidence, probability)
            }
        };
        if count > MAX_SAMPLES as usize {
            return Err(Error::Conflict(
                "that confidence and probability take more than the limit of 100,000 samples",
            ));
        }
        Ok(count)
    }
}

impl Stochastic {
    pub fn run(self, matches: &ArgMatches) -> ! {
        let output = Output::untimed(self.json);
        if self.print_header {
            output.write_file(HEADER.as_bytes(), None);
        }
        let Err(error) = self.answer(matches, &output);
        output.refuse(error.diagnostic())
    }

    fn answer(self, matches: &ArgMatches, output: &Output) -> Result<Infallible, Error> {
        let (json, page) = (self.json, self.page.clone());
        let request = self.into_request(matches)?;
        let mut inputs = request.files.clone();
        inputs.extend(request.compile.compile_commands.clone());
        inputs.extend(request.arguments.iter().map(PathBuf::from));
        let subject = inputs.first().cloned();
        output.files().add_inputs(inputs);
        let page = page.prepare(subject.as_deref(), &mut output.files())?;

        // The preprocessor, the linker and --compare each get what a run gets.
        fpverify_system::set_default_limits(Limits {
            wall: request.timeout.unwrap_or(USUAL_TIMEOUT),
            memory: request.memory,
            ..Limits::NONE
        });
        let is_plain = !json && request.rounding != Rounding::NEAREST;
        let narrator = Narrator::start(json, is_plain);
        let scratch = fpverify_system::Scratch::folder().map_err(Error::Scratch)?;
        let mut result = sample(&request, scratch.path(), &|news| {
            narrator.tell(news, output)
        })?;
        drop(scratch);

        let failed = result.verdict == SamplingVerdict::Fail;
        let (path, warnings) = page.write(failed, &mut output.files(), || sampling_page(&result));
        result.report = path;
        result.warnings.extend(warnings);
        let code = result.verdict.exit_code().into();
        match json || is_plain {
            true => output.conclude_with(&narrator.rest_of(&result), code),
            false => pass_through(&result, output, code),
        }
    }

    fn into_request(self, matches: &ArgMatches) -> Result<Request, Error> {
        let (perturbing, testing, running) = (self.perturbing, self.testing, self.running);
        let has_tolerance = testing.tolerance.or(testing.absolute_tolerance).is_some();
        let tolerance = has_tolerance.then(|| Test::Tolerance {
            relative: testing.tolerance.unwrap_or(0.0),
            absolute: testing.absolute_tolerance.unwrap_or(0.0),
        });
        let (files, compile) = self.source.into_options(matches);
        Ok(Request {
            files,
            compile,
            libraries: self.library,
            library_folders: self.library_folder,
            function: self.function,
            arguments: self.arguments,
            rounding: perturbing.rounding,
            samples: perturbing.sample_count()?,
            seed: perturbing.seed,
            selection: Selection {
                include: perturbing.included,
                exclude: perturbing.excluded,
            },
            scope: Scope {
                outputs: testing.outputs,
                select: testing.select,
                ignore: testing.ignore,
            },
            test: testing.compare.map(Test::Command).or(tolerance),
            localize: testing.localize,
            localize_timeout: testing.localize_timeout,
            watched: testing.watch,
            timeout: running.timeout,
            memory: fpverify_system::memory_limit(running.memory),
            jobs: running.jobs.map_or_else(cores, usize::from),
            confined: !running.unconfined,
            keep: running.keep,
        })
    }
}

/// With nothing perturbed, the standard output is the program's own, byte for byte.
fn pass_through(result: &Sampling, output: &Output, code: i32) -> ! {
    output.show_status("");
    let _ = std::io::stderr().write_all(result.reference.stderr.as_bytes());
    let _ = write!(anstream::stderr(), "{}", render_sampling_summary(result));
    output.conclude_with_bytes(&result.reference.bytes, code)
}
