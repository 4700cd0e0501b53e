//! How to build a program so that one kind of failure shows, and how to recognize it.

use crate::failure::Failure;
use fpverify_cfa::pass::{Fusion, Object};
use fpverify_cfa::{
    Architecture, BuildChoice, Check, Exception, Function, Indeterminate, Program, RoundingMode,
    Span, Target,
};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What the harness prints when the error function is called.
pub(super) const ERROR_REACHED: &str = "fpverify: the error is reached";
/// What it prints on an arithmetic trap.
pub(super) const TRAPPED: &str = "fpverify: an arithmetic exception is raised";

/// What is said of a program that had to be stopped.
pub(super) const ENDLESS: &str = "the program did not end in time";

/// How to build a program so that its failure shows.
pub struct Recipe {
    flags: Vec<OsString>,
    files: Vec<PathBuf>,
    /// The file that is compiled into the harness, so that its static names are in reach.
    pub(crate) included: Option<PathBuf>,
    /// The `FE_*` bit of the exception that is to trap.
    pub(crate) trap: Option<u32>,
    /// Texts on standard error, each of which shows the failure.
    pub(crate) signs: &'static [&'static str],
    /// Why the failure may not show.
    pub doubts: Vec<&'static str>,
}

/// The flags under which gcc most likely makes the choices that the failure needs, and no others.
fn arithmetic_flags(failure: &Failure) -> Vec<&'static str> {
    let needs = |kind| {
        failure
            .run
            .choices
            .iter()
            .any(|own| own.departure() == Some(kind))
    };
    let is_fused =
        needs(BuildChoice::Fusion) || failure.preparation.fusion == Some(Fusion::WithinExpressions);
    let is_optimized = is_fused
        || [
            BuildChoice::Folding,
            BuildChoice::Rewriting,
            BuildChoice::Errno,
        ]
        .into_iter()
        .any(needs);
    let uses_environment = failure.rounding != RoundingMode::NearestEven
        || (failure.program.functions.iter()).any(|own| own.is_model && own.name.starts_with("fe"));
    let knows_library = failure.preparation.instrumentation.covers_compiler
        && failure.program.target().build.builtins;
    let mut flags = vec![if is_optimized { "-O2" } else { "-O0" }];
    flags.extend(match is_fused {
        true if Target::HOST.architecture.is_x86() => &["-mfma", "-ffp-contract=fast"][..],
        true => &["-ffp-contract=fast"],
        false => &["-ffp-contract=off"],
    });
    flags.extend((uses_environment || !knows_library).then_some("-frounding-math"));
    flags.extend((!knows_library).then_some("-fno-builtin"));
    flags.extend(needs(BuildChoice::Errno).then_some("-fno-math-errno"));
    flags
}

impl Recipe {
    /// The build that shows this failure.
    pub fn new(failure: &Failure) -> Self {
        let Failure { program, run, .. } = failure;
        let check = run.site.check;
        let (detector, signs) = detection(check);
        let mut flags = vec!["-w"];
        flags.extend(arithmetic_flags(failure));
        flags.extend(
            (!matches!(
                check,
                Check::SignedOverflow | Check::Shift | Check::DivisionOverflow
            ))
            .then_some("-fwrapv"),
        );
        let architecture = program.target().architecture;
        let is_m32 = architecture == Architecture::I386 && Target::HOST.architecture.is_x86();
        if is_m32 {
            // Debian has the kernel's headers for i386 only in the folder of x86-64.
            flags.extend([
                "-m32",
                "-msse2",
                "-mfpmath=sse",
                "-idirafter/usr/include/x86_64-linux-gnu",
            ]);
        }
        flags.extend(detector);
        flags.extend(
            detector
                .filter(|flag| flag.starts_with("-fsanitize"))
                .map(|_| "-fno-sanitize-recover=all"),
        );
        let mut flags: Vec<OsString> = flags.into_iter().map(OsString::from).collect();
        flags.extend(
            failure
                .compile
                .std
                .iter()
                .map(|std| format!("-std={std}").into()),
        );
        for flag in &failure.compile.preprocessor {
            flags.extend(flag.words());
        }
        flags.extend((check == Check::DisabledAssertion).then(|| "-UNDEBUG".into()));

        let home = &program.sources[program.functions[failure.entry.callee].span.file].path;
        let needs_names =
            failure.preparation.function.is_some() || !failure.entry.volatile_places.is_empty();
        let included = failure
            .files
            .iter()
            .find(|&file| file == home)
            .or(failure.files.first())
            .filter(|file| needs_names && can_be_included(file));
        let files = failure
            .files
            .iter()
            .filter(|&file| Some(file) != included)
            .cloned()
            .collect();

        let mut first_values = HashMap::new();
        let mut volatile = run.inputs.iter().filter(|input| failure.is_volatile(input));
        let changes_volatile = volatile.any(|input| {
            *first_values
                .entry((&input.name, input.call))
                .or_insert(input.value)
                != input.value
        });
        let is_hidden = |object: &Object| match object {
            Object::Global(id) if !failure.undefined.contains(id) => {
                is_out_of_reach(program, program.globals[*id].variable.span, included)
            }
            _ => false,
        };
        let doubts = [
            (
                failure.entry.objects.iter().any(is_hidden),
                "it cannot set a static variable of a function or of another file",
            ),
            (
                signs.is_empty(),
                "a compiled program does not notice this kind of failure",
            ),
            (
                run.choices
                    .iter()
                    .any(|choice| !matches!(choice.reason, Indeterminate::Build(_))),
                "the failure uses values that C leaves open",
            ),
            (run.saw_address, "the failure depends on addresses"),
            (
                run.inputs
                    .iter()
                    .any(|input| failure.is_from_library(input)),
                "it cannot steer what the C library reads or draws, what the hardware gives, or what a stub writes",
            ),
            (
                flags.iter().any(|flag| flag == "-ffp-contract=fast"),
                "the compiler decides what to fuse",
            ),
            (
                run.choices.iter().any(|choice| {
                    choice
                        .departure()
                        .is_some_and(|kind| kind != BuildChoice::Fusion)
                }),
                "the failure needs a choice that this compiler or library may not make",
            ),
            (
                failure.rounding == RoundingMode::NearestAway,
                "the processor cannot round ties away from zero",
            ),
            (
                changes_volatile,
                "a volatile input keeps the first value read",
            ),
            (
                failure.compile.compile_commands.is_some(),
                "it needs the flags of the compile commands",
            ),
            (
                !failure.compile.cc.is_empty(),
                "it needs the compiler and the flags of --cc",
            ),
            (
                architecture != Target::HOST.architecture && !is_m32,
                "it is built for this machine, not for the target",
            ),
        ];
        let trap = match check {
            Check::Nan => Some(Exception::Invalid),
            Check::DivByZero => Some(Exception::DivisionByZero),
            Check::Overflow => Some(Exception::Overflow),
            Check::Underflow => Some(Exception::Underflow),
            _ => None,
        };
        let doubts = doubts
            .into_iter()
            .filter_map(|(applies, doubt)| applies.then_some(doubt))
            .collect();
        Self {
            flags,
            files,
            included: included.cloned(),
            trap: trap.map(|exception| Target::HOST.fenv().exception(exception)),
            signs,
            doubts,
        }
    }

    /// The arguments for `cc`, without an output.
    pub fn arguments(&self, harness: &Path) -> Vec<OsString> {
        // A path that starts with `-` or `@` must not be taken for an option.
        let operand = |path: &Path| match path.as_os_str().as_encoded_bytes().first() {
            Some(b'-' | b'@') => Path::new(".").join(path).into_os_string(),
            _ => path.into(),
        };
        let mut arguments = self.flags.clone();
        if let Some(included) = &self.included {
            // `-include` applies to every file, so the harness itself asks for it by this name.
            let name = included.to_string_lossy();
            arguments.extend(
                [format!("-DFPVERIFY_SOURCE=\"{name}\""), "-iquote.".into()].map(OsString::from),
            );
        }
        arguments.extend(self.files.iter().map(|file| operand(file)));
        arguments.push(operand(harness));
        // Functions that the run does not call need no definition.
        arguments
            .extend(["-lm", "-no-pie", "-Wl,--unresolved-symbols=ignore-all"].map(OsString::from));
        arguments
    }
}

/// Whether a path can stand between the quotes of an `#include`.
fn can_be_included(path: &Path) -> bool {
    path.to_str()
        .is_some_and(|name| !name.contains(|c: char| matches!(c, '"' | '\\') || c.is_control()))
}

/// Whether a variable declared here could be static, and have no name in the harness.
fn is_out_of_reach(program: &Program, declaration: Span, included: Option<&PathBuf>) -> bool {
    let encloses = |function: &Function| {
        let mut steps = function.instructions().map(|step| step.span);
        function.span.file == declaration.file
            && function.span.start < declaration.start
            && steps.any(|span| span.file == declaration.file && span.start > declaration.start)
    };
    included != Some(&program.sources[declaration.file].path)
        || program.functions.iter().any(encloses)
}

/// The flag that makes a failure show, and what the program then prints.
fn detection(check: Check) -> (Option<&'static str>, &'static [&'static str]) {
    const UNDEFINED: &[&str] = &["runtime error:"];
    match check {
        Check::Ensure => (None, &[ERROR_REACHED]),
        Check::Assertion | Check::DisabledAssertion | Check::ErrorCall => (
            Some("-finstrument-functions"),
            &[ERROR_REACHED, ": Assertion `"],
        ),
        Check::Cast => (Some("-fsanitize=float-cast-overflow"), UNDEFINED),
        Check::SignedOverflow | Check::DivisionOverflow | Check::Shift => {
            (Some("-fsanitize=signed-integer-overflow,shift"), UNDEFINED)
        }
        Check::IntegerDivisionByZero => (Some("-fsanitize=integer-divide-by-zero"), UNDEFINED),
        Check::Unreachable => (Some("-fsanitize=unreachable"), UNDEFINED),
        Check::Misaligned => (Some("-fsanitize=alignment"), UNDEFINED),
        Check::InvalidBool => (Some("-fsanitize=bool"), UNDEFINED),
        Check::NullArgument => (Some("-fsanitize=nonnull-attribute"), UNDEFINED),
        Check::ZerosOfZero => (Some("-fsanitize=builtin"), UNDEFINED),
        Check::UnrelatedPointers => (
            Some("-fsanitize=address,pointer-compare,pointer-subtract"),
            &["invalid-pointer-pair"],
        ),
        Check::Bounds
        | Check::Subscript
        | Check::NullPointer
        | Check::DanglingPointer
        | Check::ReadOnly
        | Check::Overlap
        | Check::InvalidFree => (
            Some("-fsanitize=address,bounds-strict,null"),
            &["runtime error:", "ERROR: AddressSanitizer"],
        ),
        Check::Nan | Check::Overflow | Check::DivByZero | Check::Underflow => (None, &[TRAPPED]),
        Check::Abort => (None, &["SIGABRT"]),
        Check::Trap => (None, &["SIGILL", "SIGTRAP"]),
        Check::Termination => (None, &[ENDLESS]),
        Check::ErrorLabel
        | Check::LoopEntry
        | Check::NextCall
        | Check::Suggestion
        | Check::Format
        | Check::ArgumentType
        | Check::Comparison
        | Check::Aliasing
        | Check::Restrict
        | Check::Unsequenced
        | Check::NoReturn
        | Check::MissingReturn
        | Check::Uninitialized
        | Check::Output
        | Check::Probe => (None, &[]),
    }
}
