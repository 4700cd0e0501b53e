//! Runs the compiler and the linker.

use super::driver;
use crate::error::{Error, refusal};
use crate::request::{HEADER, Request, Space};
use fpverify_cfa::{Architecture, Program};
use fpverify_frontend::{self as frontend, PreprocessorFlag};
use fpverify_system::Runner;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What comes before the user's own flags, which can undo it.
const DEFAULTS: [&str; 3] = ["-O2", "-fwrapv", "-fno-strict-aliasing"];
/// What stops the compiler from doing inexact arithmetic itself, and lets each call keep its line.
const NEEDED: [&str; 7] = [
    "-g",
    "-w",
    "-frounding-math",
    "-fno-optimize-sibling-calls",
    "-fno-lto",
    "-ffunction-sections",
    "-fdata-sections",
];
/// What stops gcc from merging equal code of different lines.
const NEEDED_BY_GCC: [&str; 3] = ["-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf"];
/// The endings of sources in other languages than C, each with its compiler and what that links with.
const LANGUAGES: [(&str, &str, &str); 2] = [
    ("cc cpp cxx C", "c++", "-lstdc++"),
    ("f for f90 f95 f03 f08 F F90", "gfortran", "-lgfortran"),
];

/// Whether a file is an object, an archive or a shared library, with or without its version.
fn is_compiled(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    [".o", ".a", ".so"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

fn language(file: &Path) -> Option<(&'static str, &'static str)> {
    let ending = file.extension()?;
    let found = LANGUAGES
        .into_iter()
        .find(|(endings, ..)| endings.split(' ').any(|own| own == ending));
    found.map(|(_, compiler, library)| (compiler, library))
}

fn sources(request: &Request) -> Vec<PathBuf> {
    request
        .files
        .iter()
        .filter(|file| !is_compiled(file))
        .cloned()
        .collect()
}

fn options(request: &Request, scratch: &Path) -> frontend::Options {
    let mut options = frontend::Options {
        real_library: true,
        entry: request.function.clone(),
        ..request.compile.clone()
    };
    options
        .preprocessor
        .push(PreprocessorFlag::Include(scratch.into()));
    options
}

/// The sources as the verifier reads them, for their types and their expressions.
pub(super) fn read_program(request: &Request, scratch: &Path) -> Result<Program, frontend::Error> {
    let mut options = options(request, scratch);
    options
        .preprocessor
        .push(PreprocessorFlag::Define("__FPVERIFY_STOCHASTIC__".into()));
    frontend::compile(&sources(request), &options)
}

/// The file to execute, and then its arguments, of which the first is its name.
pub(crate) fn command(request: &Request, scratch: &Path) -> Result<Vec<OsString>, Error> {
    if request
        .compile
        .target
        .is_some_and(|target| target.architecture != Architecture::X86_64)
    {
        return Err(refusal(
            "`stochastic` runs the program here, so it must be built for x86-64",
        ));
    } else if !request.has_sources() {
        let frontend::Options {
            cc,
            preprocessor,
            std,
            ..
        } = &request.compile;
        let is_for_sources = request.function.is_some()
            || std.is_some()
            || cc.len() + preprocessor.len() + request.libraries.len() > 0;
        return match request.arguments.first() {
            _ if is_for_sources => Err(refusal(
                "--function, -l and the options of the compiler need source files",
            )),
            Some(program) => Ok([std::slice::from_ref(program), &request.arguments].concat()),
            None => Err(refusal("give source files, or a program after `--`")),
        };
    }
    let name = request
        .files
        .first()
        .and_then(|file| file.file_stem())
        .unwrap_or("main".as_ref());
    let arguments = request
        .arguments
        .iter()
        .filter(|_| request.function.is_none())
        .cloned();
    Ok([build(request, scratch)?.into(), name.into()]
        .into_iter()
        .chain(arguments)
        .collect())
}

/// Each source, with the compiler and the flags that the user has for it.
fn recipes(request: &Request, scratch: &Path) -> Result<Vec<(PathBuf, Vec<OsString>)>, Error> {
    let options = options(request, scratch);
    if options.compile_commands.is_some() {
        return Ok(frontend::commands(&sources(request), &options)?);
    }
    let recipe = |file: PathBuf| {
        let bytes =
            fpverify_system::read(&file).map_err(|error| Error::Read(file.clone(), error))?;
        let text = fpverify_system::decode(&bytes);
        let mut words = Vec::from_iter(options.cc.iter().map(OsString::from));
        if words.is_empty() {
            words = vec![
                language(&file)
                    .map_or("cc", |(compiler, _)| compiler)
                    .into(),
                "-ffp-contract=off".into(),
            ];
            words.extend(
                (text.contains("pragma omp") || text.contains("!$omp")).then(|| "-fopenmp".into()),
            );
        }
        // An optimizer moves arithmetic across the marks of `fpverify.h`.
        let has_marks = text.contains("fpverify_p");
        words.extend(has_marks.then(|| "-O0".into()));
        words.extend(options.std.iter().map(|std| format!("-std={std}").into()));
        for flag in &options.preprocessor {
            words.extend(flag.words());
        }
        Ok((file, words))
    };
    sources(request).into_iter().map(recipe).collect()
}

/// A compiler's command, with the user's flags after those that they may undo.
fn start(words: &[OsString], scratch: &Path) -> Command {
    let (program, flags) = words.split_at(
        words
            .iter()
            .take_while(|word| !word.as_encoded_bytes().starts_with(b"-"))
            .count()
            .max(1),
    );
    let mut command = Command::new(&program[0]);
    command
        .args(&program[1..])
        .args(DEFAULTS)
        .args(flags)
        .env("TMPDIR", scratch)
        .env("LC_ALL", "C");
    command
}

/// Runs a compiler. If that fails, it gives what the compiler said.
fn run(command: &Command) -> Result<Result<(), String>, Error> {
    let name = command.get_program().display();
    let finished = Runner::new(command)
        .run()
        .map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => refusal(format!(
                "there is no `{name}` on the PATH; install it, or give a built program after `--`"
            )),
            _ => refusal(format!("cannot run `{name}`: {error}")),
        })?;
    match finished.exceeded {
        Some(limit) => Err(refusal(format!("`{name}` was stopped: {limit}"))),
        None if finished.succeeded() => Ok(Ok(())),
        None => Ok(Err(String::from_utf8_lossy(&finished.stderr).into())),
    }
}

fn first_error(messages: &str) -> &str {
    let is_error = |line: &&str| {
        ["rror: ", "cannot find", "multiple definition"]
            .iter()
            .any(|sign| line.contains(sign))
    };
    messages.lines().find(is_error).unwrap_or(messages.trim())
}

fn build(request: &Request, scratch: &Path) -> Result<PathBuf, Error> {
    let header = scratch.join("fpverify.h");
    std::fs::write(&header, HEADER).map_err(Error::writing(&header))?;
    let driver = match &request.function {
        Some(name) => Some(driver::write(
            &read_program(request, scratch)?,
            name,
            &request.arguments,
        )?),
        None => None,
    };
    let (recipes, mut inputs) = (recipes(request, scratch)?, Vec::<OsString>::new());
    // The driver goes after the file that defines the function, which may be static.
    let defines = |file: &Path| driver.as_ref().is_some_and(|own| own.file == file);
    let driven = recipes
        .iter()
        .position(|(file, _)| defines(file))
        .unwrap_or(0);
    for (nth, (file, words)) in recipes.iter().enumerate() {
        let mut command = start(words, scratch);
        let object = scratch.join(format!("{nth}.o"));
        command
            .args(NEEDED)
            .args(["-D__FPVERIFY_STOCHASTIC__", "-c", "-o"])
            .arg(&object);
        command.args((request.localize == Some(Space::Stacks)).then_some("-fno-inline"));
        command.args(driver.as_ref().map(|_| "-Dmain=fpverify_former_main"));
        match language(file) {
            Some(("gfortran", _)) => command.arg("-J").arg(scratch),
            _ => command.arg("-include").arg(&header),
        };
        command.args(language(file).map_or(&["-x", "c"][..], |_| &[]));
        match driver.as_ref().filter(|_| nth == driven) {
            Some(driver) => {
                let path = scratch.join("driver.c");
                std::fs::write(&path, &driver.text).map_err(Error::writing(&path))?;
                command
                    .arg("-include")
                    .arg(Path::new(".").join(file))
                    .arg(path)
            }
            None => command.arg(Path::new(".").join(file)),
        };
        // Only a compiler that is not gcc is run twice.
        let mut for_gcc = Command::new(command.get_program());
        for_gcc
            .args(command.get_args())
            .args(NEEDED_BY_GCC)
            .env("TMPDIR", scratch)
            .env("LC_ALL", "C");
        let compiled = match run(&for_gcc)? {
            Err(messages) if NEEDED_BY_GCC.iter().any(|flag| messages.contains(flag)) => {
                run(&command)?
            }
            compiled => compiled,
        };
        compiled.map_err(|messages| {
            let error = first_error(&messages);
            let hint = match error.contains("OpenMP") {
                true => "; if your build has no -fopenmp, give its compiler and flags with --cc",
                false => "",
            };
            refusal(format!("{}{hint}", error.trim_start_matches("./")))
        })?;
        inputs.push(object.into());
    }
    link(request, &recipes, inputs, scratch)
}

fn link(
    request: &Request,
    recipes: &[(PathBuf, Vec<OsString>)],
    objects: Vec<OsString>,
    scratch: &Path,
) -> Result<PathBuf, Error> {
    let program = scratch.join("program");
    let mut linker = start(
        recipes
            .first()
            .map_or(&[OsString::from("cc")][..], |(_, words)| words),
        scratch,
    );
    linker
        // A library that is named runs its constructors, even if nothing calls it.
        .args(["-w", "-Wl,--gc-sections,--no-as-needed", "-o"])
        .arg(&program)
        .args(objects);
    let whole = |path: &PathBuf| {
        path.metadata()
            .and_then(|_| std::path::absolute(path))
            .map_err(|error| Error::Read(path.clone(), error))
    };
    for folder in &request.library_folders {
        linker
            .arg("-L")
            .arg(folder)
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(whole(folder)?);
    }
    for file in request.files.iter().filter(|file| is_compiled(file)) {
        // By its folder, a shared object is found again when it is loaded.
        let file = whole(file)?;
        linker
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(file.parent().unwrap_or(&file))
            .arg(&file);
    }
    linker.args(request.libraries.iter().map(|name| format!("-l{name}")));
    linker.args(
        recipes
            .iter()
            .filter_map(|(file, _)| Some(language(file)?.1)),
    );
    linker.args(
        recipes
            .iter()
            .flat_map(|(_, words)| words)
            .find(|word| *word == "-fopenmp"),
    );
    run(linker.args(["-Wl,--as-needed", "-lm", "-pthread"]))?.map(|()| program).map_err(|messages| {
        let missing = messages.split_once("undefined reference to `").and_then(|(_, rest)| rest.split_once('\''));
        refusal(match missing {
            Some(("main", _)) => "the program has no `main`; name the function to call with --function".into(),
            Some((name, _)) => format!("`{name}` is defined by no file and no library; give its source, or its library with -l"),
            None => format!("cannot link the program: {}", first_error(&messages)),
        })
    })
}
