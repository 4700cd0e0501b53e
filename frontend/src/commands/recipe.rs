//! Decides which preprocessor is run on a file, with which arguments, and what the target is.

use super::dialect::Dialect;
use super::flags::Flags;
use super::macros::{Macros, PROBE};
use super::trust::{self, Territory};
use crate::Options;
use crate::headers::{self, Headers};
use fpverify_cfa::{Architecture, Compiler, Contraction, Library, Target};
use fpverify_system::Runner;
use rustc_hash::FxHashMap;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

/// The most bytes of a compiler's answer about itself.
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// How one file is compiled.
pub(crate) struct Recipe {
    pub program: PathBuf,
    /// The arguments that preprocess a file, but for the file and for [`Self::headers`].
    pub arguments: Vec<OsString>,
    pub headers: Headers,
    /// Whether the flags define or include something, so that even plain text is preprocessed.
    pub adds_text: bool,
    pub target: Target,
    pub dialect: Dialect,
}

/// How much is found out about this machine's `cc`, when no build is stated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Knowledge {
    /// It is taken for a recent gcc for plain x86-64, which saves running it once more. If it is
    /// not, preprocessing fails.
    Guessed,
    /// It is asked.
    Asked,
}

/// What compilers have said about themselves, by the command that asked.
#[derive(Default)]
pub(crate) struct Toolchains(Mutex<FxHashMap<Vec<OsString>, Answer>>);

type Answer = Result<Arc<Macros>, String>;

impl Toolchains {
    /// The recipe for these flags. `territory` is the project that their command came from.
    pub fn recipe(
        &self,
        mut flags: Flags,
        territory: Option<&Territory>,
        knowledge: Knowledge,
        options: &Options,
    ) -> Result<Recipe, String> {
        let is_stated = territory.is_some() || !options.cc.is_empty();
        // On another machine, `cc` cannot stand for an x86 compiler.
        let is_local =
            |named: &Target| Target::HOST.architecture.is_x86() && named.architecture.is_x86();
        let foreign = options
            .target
            .filter(|named| !is_local(named) && options.cc.is_empty());
        let program = match territory {
            _ if !is_stated || foreign.is_some() => PathBuf::from("cc"),
            Some(territory) if options.cc.is_empty() => territory.admit(&flags.compiler)?,
            _ => PathBuf::from(&flags.compiler),
        };
        let is_guess = knowledge == Knowledge::Guessed && !is_stated;
        let mut arguments: Vec<OsString> = Vec::new();
        arguments.extend(flags.std.iter().map(|std| format!("-std={std}").into()));
        let (target, macros) = if let Some(named) = foreign {
            let target = named_target(named, &flags, is_stated)?;
            let macros = (!is_guess).then(|| self.ask(&program, &[])).transpose()?;
            (target, macros)
        } else {
            arguments.extend(words(options.target.map_or(&[][..], x86_flags)));
            arguments.extend(words(&flags.processor).chain(words(&flags.modes)));
            if flags.uses_picolibc {
                flags
                    .library
                    .splice(..0, ["-isystem".into(), picolibc_headers(&program)?.into()]);
            }
            let macros = (!is_guess)
                .then(|| self.ask(&program, &question(&arguments, &flags)))
                .transpose()?;
            let has_sysroot = flags
                .library
                .iter()
                .any(|flag| flag.to_string_lossy().contains("sysroot"));
            let target = match &macros {
                Some(macros) => macros
                    .target(has_sysroot)
                    .map_err(|why| format!("{}: {why}", shown(&program, &flags)))?,
                None => options.target.unwrap_or_default(),
            };
            check_agreement(target, options.target)?;
            (target, macros)
        };

        let mut dialect = dialect(target, &flags, is_stated);
        dialect.accepts_fast_math = options.ignore_fast_math;
        let compiler = macros
            .as_ref()
            .map_or(Ok(Compiler::Gcc), |macros| macros.compiler())?;
        let gcc_version = macros
            .as_ref()
            .and_then(|macros| macros.number("__GNUC__"))
            .unwrap_or(u32::MAX);
        if let Some(macros) = macros.filter(|_| foreign.is_none()) {
            dialect.widens_halves = compiler == Compiler::Gcc
                && macros.number("__FLT_EVAL_METHOD_TS_18661_3__") != Some(16);
            dialect.optimize_forgets_flags = compiler == Compiler::Gcc && gcc_version < 12;
        }
        let headers = match foreign {
            Some(named) => {
                let signedness = match dialect.unsigned_char {
                    true => "-funsigned-char",
                    false => "-fsigned-char",
                };
                arguments.extend(words(&["-undef", "-nostdinc", signedness]));
                let is_iso = is_iso(&flags);
                let definitions = headers::predefined(named, &dialect, is_iso, &flags.modes);
                arguments.extend(
                    definitions
                        .into_iter()
                        .map(|definition| format!("-D{definition}").into()),
                );
                Headers::Standard
            }
            None => Headers::Wrappers {
                is_plain: !is_stated && flags.modes.is_empty(),
                is_glibc: target.library.is_glibc(),
                checks_guess: is_guess && options.target.is_none(),
                lends_to_i386: target.architecture == Architecture::I386,
            },
        };
        arguments.extend(words(quiet_flags(compiler, gcc_version)));
        let adds_text = is_stated || !flags.preprocessor.is_empty();
        arguments.extend(flags.library);
        arguments.extend(flags.preprocessor);
        for header in flags.forced {
            // clang would take a precompiled header beside it instead.
            arguments.extend(words(match compiler {
                Compiler::Clang => &["-Xpreprocessor", "-include", "-Xpreprocessor"][..],
                Compiler::Gcc => &["-include"],
            }));
            arguments.push(header.into());
        }
        // The checked variants of the library's functions differ only where C is undefined.
        arguments.push("-U_FORTIFY_SOURCE".into());
        refuse_response_files(&arguments)?;
        let target = Target {
            flushes_subnormals: flags.choices.flushes_subnormals,
            build: dialect.build,
            library: match target.library {
                Library::ThisMachine => Target::HOST.library,
                library => library,
            },
            ..target
        };
        Ok(Recipe {
            program,
            arguments,
            headers,
            adds_text,
            target,
            dialect,
        })
    }

    /// The macros that a compiler defines with these arguments.
    fn ask(&self, program: &Path, arguments: &[OsString]) -> Answer {
        refuse_response_files(arguments)?;
        let key = [&[program.into()], arguments].concat();
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = || {
            let mut command = Command::new(program);
            command
                .args(arguments)
                .args(["-E", "-dM", "-w", "-xc", "-"]);
            // Code for a board often has only the compiler's own headers, or a part of a library.
            let text = answer(&mut command, PROBE).or_else(|_| answer(&mut command, ""))?;
            Ok(Arc::new(Macros::parse(&text)))
        };
        known.entry(key).or_insert_with(ask).clone()
    }
}

fn words(flags: &[impl AsRef<OsStr>]) -> impl Iterator<Item = OsString> {
    flags.iter().map(OsString::from)
}

/// The arguments that can change what a compiler says of its target and its library.
fn question(arguments: &[OsString], flags: &Flags) -> Vec<OsString> {
    let mut question = [arguments, &flags.library].concat();
    for pair in flags.preprocessor.windows(2) {
        if pair[0] == "-I" && Path::new(&pair[1]).join("stdlib.h").exists() {
            question.extend_from_slice(pair);
        }
    }
    question
}

/// What a compiler prints.
fn answer(command: &mut Command, input: &str) -> Result<String, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let runner = Runner::new(command.env("LC_ALL", "C"))
        .input(input)
        .capture(MAX_ANSWER_BYTES);
    let finished = runner.run().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            format!("there is no `{name}` on the PATH; install it, or give a preprocessed .i file")
        }
        _ => format!("cannot run `{name}`: {error}"),
    })?;
    if finished.succeeded() {
        return Ok(String::from_utf8_lossy(&finished.stdout).into_owned());
    }
    let messages = String::from_utf8_lossy(&finished.stderr);
    let first = messages
        .lines()
        .find(|line| line.contains("error"))
        .unwrap_or(messages.trim());
    Err(format!(
        "`{name}` fails with these flags ({}): {first}",
        finished.status
    ))
}

/// A compiler reads more flags from a file whose name follows an `@`, even in the value of a flag.
fn refuse_response_files(arguments: &[OsString]) -> Result<(), String> {
    match arguments
        .iter()
        .find(|word| word.as_encoded_bytes().starts_with(b"@"))
    {
        Some(word) => Err(format!(
            "`{}` cannot be the value of a flag",
            word.display()
        )),
        None => Ok(()),
    }
}

fn shown(program: &Path, flags: &Flags) -> String {
    let processor: String = flags
        .processor
        .iter()
        .map(|flag| format!(" {flag}"))
        .collect();
    format!(
        "`{}{processor}`",
        program.file_name().unwrap_or_default().display()
    )
}

/// The flags with which this machine's compiler builds for a named target.
fn x86_flags(named: Target) -> &'static [&'static str] {
    match named.architecture {
        Architecture::X86_64 => &["-m64", "-march=x86-64"],
        Architecture::I386 => &["-m32", "-march=i686", "-msse2", "-mfpmath=sse"],
        _ => &[],
    }
}

fn check_agreement(built: Target, named: Option<Target>) -> Result<(), String> {
    match named {
        Some(named)
            if (named.architecture, named.hardware) != (built.architecture, built.hardware) =>
        {
            Err(format!(
                "the build is for {}, but the target that was asked for is {}",
                built.processor(),
                named.processor()
            ))
        }
        _ => Ok(()),
    }
}

/// A named target as a command builds for it, whose compiler is not run.
fn named_target(mut named: Target, flags: &Flags, is_stated: bool) -> Result<Target, String> {
    let own = headers::processor_flags(named);
    if let Some(flag) = flags
        .processor
        .iter()
        .find(|flag| !own.split(' ').any(|own| own == *flag))
    {
        return Err(format!(
            "`{flag}` does not fit the target that --target names, {}",
            named.processor()
        ));
    }
    match trust::family(&flags.compiler) {
        None if is_stated => Err(trust::not_a_compiler(&flags.compiler)),
        Some("clang") => Err(
            "--target has only gcc's macros; without it, the command's own clang is asked".into(),
        ),
        _ => {
            if flags.uses_picolibc {
                named.library = Library::Picolibc;
            }
            Ok(named)
        }
    }
}

fn is_iso(flags: &Flags) -> bool {
    flags
        .std
        .as_ref()
        .is_some_and(|std| !std.starts_with("gnu"))
}

fn dialect(target: Target, flags: &Flags, is_stated: bool) -> Dialect {
    let (choices, mut dialect) = (&flags.choices, Dialect::of(target));
    dialect.unsigned_char = choices.unsigned_char.unwrap_or(dialect.unsigned_char);
    dialect.short_enums = choices.short_enums.unwrap_or(dialect.short_enums);
    dialect.wrapping = choices.wrapping;
    dialect.single_precision_constants = choices.single_precision_constants;
    let build = &mut dialect.build;
    let is_fast = choices.loose.iter().any(|flag| flag.contains("fast"));
    build.contraction = choices.contraction.unwrap_or(match build.compiler {
        _ if is_fast => Contraction::Fast,
        Compiler::Gcc if is_iso(flags) => Contraction::Off,
        _ => build.contraction,
    });
    (build.is_stated, build.may_optimize) = (is_stated, choices.optimizes || !is_stated);
    build.strict_aliasing = choices.strict_aliasing.unwrap_or(true);
    build.math_errno = choices.math_errno.unwrap_or(build.math_errno && !is_fast);
    build.rounding_math = choices.rounding_math;
    build.builtins = choices.builtins.unwrap_or(true);
    build.ignores_fast_math = !choices.loose.is_empty();
    dialect
}

/// The flags that make a compiler stop at its first error, and give its place in bytes.
fn quiet_flags(compiler: Compiler, gcc_version: u32) -> &'static [&'static str] {
    const GCC: [&str; 5] = [
        "-ftrack-macro-expansion=0",
        "-fmax-errors=1",
        "-fdiagnostics-color=never",
        "-fno-diagnostics-show-caret",
        "-fdiagnostics-column-unit=byte",
    ];
    match compiler {
        Compiler::Clang => &[
            "-ferror-limit=1",
            "-fno-color-diagnostics",
            "-fno-caret-diagnostics",
        ],
        Compiler::Gcc if gcc_version < 11 => &GCC[..4],
        Compiler::Gcc => &GCC,
    }
}

/// The folder of picolibc's headers. Specs can run programs, so the toolchain's are only read.
fn picolibc_headers(program: &Path) -> Result<PathBuf, String> {
    let specs = answer(
        Command::new(program).arg("-print-file-name=picolibc.specs"),
        "",
    )?;
    let specs = Path::new(specs.trim());
    let text = specs
        .is_absolute()
        .then(|| fpverify_system::read_text(specs).ok())
        .flatten()
        .unwrap_or_default();
    let words = text.split(|letter: char| letter.is_whitespace() || ":;(){}".contains(letter));
    let folders = words.filter(|word| word.contains("include"));
    let mut folders =
        folders.flat_map(|folder| specs.ancestors().map(move |base| base.join(folder)));
    folders
        .find(|folder| folder.join("picolibc.h").is_file())
        .ok_or_else(|| format!("`{}` has no picolibc; install it", program.display()))
}
