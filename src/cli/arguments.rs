//! The options of a verification. Those that other commands share are in groups of their own.

use super::documents::DocumentOptions;
use super::localizing::Localizing;
use super::values::{self, Modes, one_of};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, value_parser};
use fpverify::{Emission, Error, PropertyChoice, Request, parse_length, parse_range};
use fpverify_cfa::Target;
use fpverify_cfa::pass::{Fusion, InputPath, InputSpec, Length, Range, Repeat};
use fpverify_cfa::work::cores;
use fpverify_cfa::{Clause, ClauseKind};
use fpverify_frontend::PreprocessorFlag;
use fpverify_solver::EngineKind;
use fpverify_solver::sat::{Backend, Encoding, QueryFormat, SatOptions};
use fpverify_svcomp::witness::Format;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Verify {
    /// What must not happen: reach (a failed assertion), cast (a float that does not fit its
    /// integer), undefined (behaviour), nan, overflow, div-by-zero, underflow, abort, termination
    /// (a loop that never ends), or what an SV-COMP .prp file says; repeatable [default: reach,
    /// cast, undefined, nan, abort, and a loop that is found never to end]
    #[arg(long, value_name = "P", value_parser = values::property)]
    property: Vec<PropertyChoice>,
    /// Count reaching this label as a failure of `reach`
    #[arg(long, value_name = "LABEL")]
    error_label: Option<String>,
    /// Run the tests in this folder instead of all inputs: NAME.in is the standard input, NAME.args
    /// has the arguments, and NAME.out is the expected output
    #[arg(long, value_name = "FOLDER", help_heading = "Tests",
          conflicts_with_all = ["function", "range", "all", "witness", "check_witness", "harness", "confirm_native", "emit", "engine"])]
    tests: Option<PathBuf>,
    /// Let each number in the output be off by this share of the expected one
    #[arg(long, value_name = "REL", requires = "tests", value_parser = values::distance, help_heading = "Tests")]
    tolerance: Option<f64>,
    /// Let it be off by this much besides
    #[arg(long, value_name = "ABS", requires = "tests", value_parser = values::distance, help_heading = "Tests")]
    absolute_tolerance: Option<f64>,
    /// Give a verdict on every check, instead of stopping at the first failure
    #[arg(long)]
    all: bool,
    /// Find the verdict, and neither faults nor repairs
    #[arg(long)]
    verdict_only: bool,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    /// Show where the time went
    #[arg(long)]
    pub stats: bool,
    /// Compile the program and RUN it on the failing inputs
    #[arg(long, conflicts_with = "compile_commands")]
    confirm_native: bool,
    /// Replay a violation witness, instead of verifying
    #[arg(long, value_name = "FILE", value_parser = values::witness,
          conflicts_with_all = ["witness", "emit", "all", "harness", "confirm_native"])]
    pub check_witness: Option<(PathBuf, Format)>,
    /// Be a task of a batch, with this much CPU time
    #[arg(long, hide = true, value_parser = values::seconds)]
    pub task_time: Option<Duration>,
    /// As a task, look for no faults
    #[arg(long, hide = true, requires = "task_time")]
    task_skip_localization: bool,
    /// As a task, print only the digest of what is compiled
    #[arg(long, hide = true, requires = "task_time")]
    pub task_digest: bool,
    #[command(flatten)]
    pub documents: DocumentOptions,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    target: Arithmetic,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    localizing: Localizing,
    #[command(flatten)]
    pub limits: Limits,
    /// The most counted work, in units of roughly a second. Unlike time, it ends at the same point
    /// on every run. With it, --timeout has no default
    #[arg(long, value_name = "N", value_parser = values::work, help_heading = "Limits")]
    pub work: Option<fpverify::Work>,
}

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Source {
    /// The C files; one that ends in .i is not preprocessed
    #[arg(required_unless_present = "compile_commands", help_heading = None)]
    files: Vec<PathBuf>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME")]
    undefine: Vec<String>,
    /// The language standard, such as c11 or gnu17
    #[arg(long)]
    std: Option<String>,
    /// Take each file's flags from a compile_commands.json
    #[arg(long, value_name = "FILE")]
    compile_commands: Option<PathBuf>,
    /// Build with this gcc or clang and these flags, as in 'clang -O2' [default: cc, at any of -O0
    /// to -O3]
    #[arg(long, value_name = "COMMAND", value_parser = values::command)]
    cc: Option<values::Words>,
    /// Build for this processor as gcc does; no cross compiler is needed
    #[arg(long, value_name = "NAME", value_parser = one_of(Target::NAMED))]
    target: Option<Target>,
    /// SV-COMP's names for the targets x86_64 and i386
    #[arg(long, value_name = "MODEL", conflicts_with = "target",
          value_parser = one_of([("LP64", Target::X86_64), ("ILP32", Target::I386)]))]
    data_model: Option<Target>,
    /// Verify a build with -ffast-math as it is written, though its compiler may change the results
    #[arg(long)]
    ignore_fast_math: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
pub struct Inputs {
    /// Start in this function, with its parameters as inputs
    #[arg(long, value_name = "F")]
    pub function: Option<String>,
    /// The values of an input, an element or a field, both ends included; or one value; or `any`,
    /// which includes NaN; repeatable
    #[arg(long, value_name = "NAME=LO..HI", value_parser = parse_range)]
    range: Vec<Range>,
    /// How many elements a pointer points to: a number, an input such as n or v->size, or a
    /// product such as n*m; repeatable [default: 1]
    #[arg(long, value_name = "NAME=N", requires = "function", value_parser = parse_length)]
    length: Vec<(InputPath, Length)>,
    /// Start the globals that have no range at their initial values, instead of as inputs
    #[arg(long, requires = "function")]
    initial_state: bool,
    /// Run this C call once before the function, with the globals at their initial values. It can
    /// name the function's pointer parameters; repeatable
    #[arg(long, value_name = "CALL", requires = "function")]
    init: Vec<String>,
    /// Call the function this often. Pointer parameters and globals keep their state; the other
    /// parameters, and whatever has a range and is not written, are new each time
    #[arg(long, value_name = "N|forever", requires = "function")]
    repeat: Option<Repeat>,
    /// A C condition that holds before each call; repeatable
    #[arg(
        long,
        value_name = "EXPR",
        requires = "function",
        allow_hyphen_values = true
    )]
    assume: Vec<String>,
    /// A C condition that must hold after each call, where `result` is its value; repeatable
    #[arg(
        long,
        value_name = "EXPR",
        requires = "function",
        allow_hyphen_values = true
    )]
    ensure: Vec<String>,
    /// A C condition that you expect to hold whenever a loop repeats, or before each repeated call. It is
    /// used only if it can be proved; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    invariant: Vec<String>,
    /// Let this function, or this input that points to one, return any value and write any through
    /// its arguments; repeatable
    #[arg(long, value_name = "F")]
    stub: Vec<String>,
    /// Do so for every function that has no body
    #[arg(long)]
    stub_undefined: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct Arithmetic {
    /// The rounding mode at the start; also rne, rna, rtp, rtn, rtz
    #[arg(long, value_name = "MODE", default_value = "nearest", value_parser = values::rounding())]
    pub rounding: Modes,
    /// Fuse products into sums: never, within each expression, or in any way [default: as the
    /// build may]
    #[arg(long, value_name = "WHEN",
          value_parser = one_of([("off", Fusion::Off), ("on", Fusion::WithinExpressions), ("any", Fusion::Any)]))]
    pub fp_contract: Option<Fusion>,
    /// Take subnormal operands and results of `float` and `double` for zero
    #[arg(long)]
    pub flush_subnormals: bool,
    /// Prove for any maths library within N ULPs, instead of for this machine's
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1_000_000))]
    pub libm_ulps: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Engines")]
struct Engines {
    /// Use this engine alone
    #[arg(long, value_name = "NAME", value_parser = one_of(EngineKind::ALL.map(|engine| (engine.name(), engine))))]
    engine: Option<EngineKind>,
    /// The back end of the `sat` engine
    #[arg(long, value_name = "NAME", default_value = "cadical",
          value_parser = one_of(Backend::ALL.map(|backend| (backend.name(), backend))))]
    solver: Backend,
    /// Give the solver bit-vectors, or floats in its own theory
    #[arg(long, value_name = "NAME", default_value = "fp2bv",
          value_parser = one_of(Encoding::ALL.map(|encoding| (encoding.name(), encoding))))]
    encoding: Encoding,
    /// Print the query instead of deciding it
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["json", "all", "harness", "confirm_native", "report", "sarif", "witness"],
          value_parser = one_of(QueryFormat::ALL.map(|format| (format.name(), format))))]
    emit: Option<QueryFormat>,
    /// How often --emit unwinds a loop at most [default: 100]
    #[arg(long, value_name = "N", requires = "emit")]
    unwind: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The most wall time, in seconds
    #[arg(long, value_name = "S", default_value = "60", value_parser = values::seconds)]
    pub timeout: Duration,
    /// The most memory, in megabytes [default: three quarters of what there is]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u64).range(1..))]
    pub memory: Option<u64>,
    /// The most threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Source {
    /// The files, and how to compile them.
    pub fn into_options(self, matches: &ArgMatches) -> (Vec<PathBuf>, fpverify_frontend::Options) {
        let options = fpverify_frontend::Options {
            preprocessor: self.preprocessor(matches),
            target: self.target.or(self.data_model),
            cc: self.cc.map(|words| words.0).unwrap_or_default(),
            ignore_fast_math: self.ignore_fast_math,
            std: self.std,
            compile_commands: self.compile_commands,
            ..Default::default()
        };
        (self.files, options)
    }

    /// `-I`, `-D` and `-U` in the order given, which decides between a `-D` and a `-U`.
    fn preprocessor(&self, matches: &ArgMatches) -> Vec<PreprocessorFlag> {
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let includes =
            positions("include").zip(self.include.iter().cloned().map(PreprocessorFlag::Include));
        let defines =
            positions("define").zip(self.define.iter().cloned().map(PreprocessorFlag::Define));
        let undefines = positions("undefine").zip(
            self.undefine
                .iter()
                .cloned()
                .map(PreprocessorFlag::Undefine),
        );
        let mut flags: Vec<_> = includes.chain(defines).chain(undefines).collect();
        flags.sort_by_key(|&(position, _)| position);
        flags.into_iter().map(|(_, flag)| flag).collect()
    }
}

impl Inputs {
    /// A request with these inputs to a source, and with the threads and the seed of the limits.
    pub fn into_request(self, source: Source, limits: &Limits, matches: &ArgMatches) -> Request {
        let (files, compile) = source.into_options(matches);
        let clauses = [
            (ClauseKind::Init, self.init),
            (ClauseKind::Assume, self.assume),
            (ClauseKind::Ensure, self.ensure),
            (ClauseKind::Invariant, self.invariant),
        ];
        let clauses = clauses
            .into_iter()
            .flat_map(|(kind, texts)| texts.into_iter().map(move |text| Clause { kind, text }));
        Request {
            files,
            compile,
            function: self.function,
            inputs: InputSpec {
                ranges: self.range,
                lengths: self.length,
                initial_state: self.initial_state,
                stubs_undefined: self.stub_undefined,
                clauses: clauses.collect(),
                repeat: self.repeat,
                ..InputSpec::default()
            },
            stubs: self.stub,
            solver: fpverify_solver::Options {
                jobs: limits.jobs.map_or_else(cores, usize::from),
                seed: limits.seed,
                ..Default::default()
            },
            ..Request::default()
        }
    }
}

impl Arithmetic {
    /// A request with this arithmetic.
    pub fn apply_to(self, request: Request) -> Request {
        Request {
            rounding: self.rounding.0,
            fusion: self.fp_contract,
            flush_subnormals: self.flush_subnormals,
            libm_ulps: self.libm_ulps,
            ..request
        }
    }
}

impl Verify {
    /// The most wall time and the most counted work.
    pub fn time_and_work(&self, matches: &ArgMatches) -> (Duration, fpverify::Work) {
        let is_usual = matches.value_source("timeout") == Some(ValueSource::DefaultValue);
        match self.work {
            Some(work) if is_usual => (Duration::MAX, work),
            work => (self.limits.timeout, work.unwrap_or(fpverify::Work::MAX)),
        }
    }

    pub fn emission(&self) -> Option<Emission> {
        self.engines.emit.map(|format| Emission {
            format,
            encoding: self.engines.encoding,
            unwind: self.engines.unwind.unwrap_or(100).into(),
        })
    }

    pub fn into_request(self, matches: &ArgMatches) -> Result<Request, Error> {
        let engines = self.engines;
        let sat = match engines.emit {
            Some(_) => SatOptions::default(),
            None => SatOptions::new(engines.solver, engines.encoding)?,
        };
        let mut request = self.inputs.into_request(self.source, &self.limits, matches);
        request.compile.error_label = self.error_label;
        (request.solver.engine, request.solver.sat) = (engines.engine, sat);
        Ok(Request {
            properties: self.property,
            tests: self.tests.map(|folder| fpverify::Tests {
                folder,
                tolerance: self.tolerance.unwrap_or_default(),
                absolute_tolerance: self.absolute_tolerance.unwrap_or_default(),
            }),
            every_check: self.all,
            verdict_only: self.verdict_only,
            skip_localization: self.task_skip_localization,
            localization: self.localizing.into(),
            confirm_native: self.confirm_native,
            ..self.target.apply_to(request)
        })
    }
}
