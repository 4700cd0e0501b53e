//! Does a job through the library, with the output and the exit code that the command has.

use crate::Result;
use crate::cases::Case;
use crate::job::{
    Job, Output, SAMPLES, SEARCHED, SEARCHED_RANGE, TIMEOUT_SECONDS, TOLERANCE, signal_ranges,
};
use crate::program::TESTS;
use fpverify::search::{Goal, Mapping, Metric};
use fpverify::{Emission, Monitor, PropertyChoice, Request, parse_length, parse_range};
use fpverify_cfa::{Clause, ClauseKind, RoundingMode};
use fpverify_localize::Localizer;
use fpverify_report::{self as report, Verdict};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(TIMEOUT_SECONDS);

pub fn run(case: &Case, size: u32) -> Result<u8> {
    let mut request = Request {
        files: case.program.files(size),
        ..Request::default()
    };
    let mut output = Output::Terminal;
    match case.job {
        Job::Prove => {}
        Job::Verdict => request.verdict_only = true,
        Job::AnyLength(name) => {
            request.function = Some(name.into());
            request.inputs.lengths = vec![parse_length("a=n")?];
            request.inputs.ranges = vec![
                parse_range(&format!("n=1..{size}"))?,
                parse_range("a=0..1")?,
            ];
        }
        Job::Steps(times) => {
            request.function = Some("step".into());
            request.inputs.repeat = Some(times.parse()?);
            request.inputs.clauses = vec![Clause {
                kind: ClauseKind::Init,
                text: "start()".into(),
            }];
            request.inputs.ranges = signal_ranges(size)
                .map(|it| parse_range(&it))
                .collect::<std::result::Result<_, _>>()?;
        }
        Job::Property(property) => request.properties = vec![PropertyChoice::Named(property)],
        Job::Rounding(mode) => {
            request.rounding = mode.map_or(RoundingMode::ALL.into(), |mode| vec![mode]);
        }
        Job::EveryCheck => (request.every_check, request.verdict_only) = (true, true),
        Job::Localize(name) => {
            let named = Localizer::ALL.into_iter().find(|it| it.0 == name);
            request.localization.localizer = named.ok_or("no such localizer")?.1;
        }
        Job::Output(wanted) => {
            output = wanted;
            request.localization.localizer = Localizer::Rounding;
            request.verdict_only = !wanted.shows_faults();
        }
        Job::Stochastic(mode) => return sample(request.files, mode, false),
        Job::DeltaDebugging => return sample(request.files, "random", true),
        Job::Built => return sample(Vec::new(), "random", false),
        Job::Bound => return bound(request, size),
        Job::Tests => {
            request.tests = Some(fpverify::Tests {
                folder: TESTS.into(),
                ..Default::default()
            });
        }
        Job::Check => return check(size),
        Job::Search => return search(request),
        Job::Batch => return batch(&request.files),
    }
    verify(request, output)
}

/// The checks of the project's file, from one cache.
fn check(size: u32) -> Result<u8> {
    let (mut request, cache) = (Request::default(), fpverify::Cache::default());
    request.compile.compile_commands = Some(crate::program::COMMANDS.into());
    request.inputs.ranges = vec![parse_range("x=0..1")?, parse_range("u=0..1")?];
    request.every_check = true;
    for at in (0..size).step_by(2) {
        request.function = Some(format!("g{at}"));
        let result =
            fpverify::Compiled::new(&request, &cache)?.verify(&request, &Monitor::new(TIMEOUT))?;
        print(report::render_verification(&result))?;
        if result.verdict != Verdict::Safe {
            return Ok(1);
        }
    }
    Ok(0)
}

fn print(text: impl AsRef<[u8]>) -> Result<()> {
    Ok(anstream::stdout().write_all(text.as_ref())?)
}

fn verify(request: Request, output: Output) -> Result<u8> {
    let monitor = Monitor::new(TIMEOUT);
    let file = output.file().map(|(_, file)| PathBuf::from(file));
    if let Output::Query(format) = output {
        let emission = Emission {
            format,
            encoding: Default::default(),
            unwind: 100,
        };
        print(fpverify::emit(&request, emission, &monitor)?.0)?;
        return Ok(0);
    }
    let result = fpverify::verify(&request, &monitor)?;
    match (output, file) {
        (Output::Html, Some(file)) => {
            let page = report::html::verification_page(&result, &monitor.backdrop(&result));
            std::fs::write(file, page)?;
        }
        (Output::Witness(_), Some(file)) => {
            let witness = fpverify::witness(&request, &monitor)?.ok_or("no verdict")?;
            let format = fpverify::WitnessFormat::of(&file).ok_or("no such format")?;
            std::fs::write(file, witness.write(format, std::time::SystemTime::now()))?;
        }
        (Output::Harness, Some(file)) => {
            let harness = fpverify::harness(&request, &monitor, &file).ok_or("no failure")?;
            std::fs::write(file, harness.text)?;
        }
        (Output::Sarif, Some(file)) => std::fs::write(file, report::to_sarif(&result))?,
        _ => {}
    }
    print(match output {
        Output::Json => report::to_json(&result),
        _ => report::render_verification(&result),
    })?;
    Ok(match result.verdict.kind() {
        Verdict::Safe => 0,
        Verdict::Unsafe => 1,
        Verdict::Unknown => 3,
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn sample(_: Vec<PathBuf>, _: &str, _: bool) -> Result<u8> {
    Err("`stochastic` needs x86-64".into())
}

/// With no files, it is the built program that is sampled.
#[cfg(target_arch = "x86_64")]
fn sample(files: Vec<PathBuf>, mode: &str, localizes: bool) -> Result<u8> {
    use fpverify::stochastic::{self, Space, Test};
    let test = Test::Tolerance {
        relative: TOLERANCE,
        absolute: 0.0,
    };
    let request = stochastic::Request {
        arguments: Vec::from_iter(files.is_empty().then(|| crate::program::EXECUTABLE.into())),
        files,
        compile: Default::default(),
        libraries: Vec::new(),
        library_folders: Vec::new(),
        function: None,
        rounding: mode.parse().map_err(|_| "no such rounding")?,
        samples: if localizes {
            crate::job::DEBUGGING_SAMPLES
        } else {
            SAMPLES
        },
        seed: 0,
        selection: Default::default(),
        scope: Default::default(),
        test: localizes.then_some(test),
        localize: localizes.then_some(Space::Lines),
        localize_timeout: TIMEOUT,
        watched: 500_000,
        timeout: Some(TIMEOUT),
        memory: 4 << 30,
        jobs: 1,
        confined: true,
        keep: None,
    };
    let result = stochastic::sample(&request, tempfile::tempdir()?.path(), &|_| {})?;
    print(report::stochastic::render_sampling(&result))?;
    Ok(result.verdict.exit_code())
}

/// The defaults of the command.
fn goal(metric: Metric, mapping: Mapping) -> Goal {
    Goal {
        metric,
        limits: Vec::new(),
        reference: None,
        outputs: Vec::new(),
        exhaustive: false,
        effort: 1.0,
        max_steps: 5_000_000,
        mapping,
    }
}

fn bound(mut request: Request, size: u32) -> Result<u8> {
    request.function = Some("dot".into());
    request.inputs.lengths = vec![parse_length(&format!("x={size}"))?];
    request.inputs.ranges = vec![parse_range("x=-1..1")?];
    let question = fpverify::bound::Question {
        request,
        goal: goal(Metric::Absolute, Mapping::Never),
        errors: Vec::new(),
    };
    let result = fpverify::bound::bound(&question, &Monitor::new(TIMEOUT), |_| {})?;
    print(report::bound::render_bounds(&result))?;
    Ok(result.exit_code())
}

fn search(mut request: Request) -> Result<u8> {
    request.function = Some(SEARCHED.into());
    request.inputs.ranges = vec![parse_range(SEARCHED_RANGE)?];
    let goal = goal(Metric::default(), Mapping::Always);
    let result = fpverify::search::search(&request, &goal, &Monitor::new(TIMEOUT))?;
    print(report::search::render_search(&result))?;
    Ok(if result.worst.is_some() { 0 } else { 3 })
}

/// The library reads the tasks, and leaves it to its caller how to run them: here, one by one.
fn batch(paths: &[PathBuf]) -> Result<u8> {
    let selection = fpverify_svcomp::batch::Selection {
        properties: &[],
        data_model: None,
    };
    let mut worst = 0;
    for task in fpverify_svcomp::batch::collect(paths, &selection)?.tasks {
        let request = Request {
            files: task.program.map_err(|_| "a malformed task")?.files,
            ..Request::default()
        };
        worst = worst.max(verify(request, Output::Terminal)?);
    }
    Ok(worst)
}
