//! From C files and libraries to a program that can be loaded.

use super::{HEADER, Request, refusal};
use crate::Error;
use fpverify_cfa::{Architecture, Contraction, Program};
use fpverify_frontend::{self as frontend, PreprocessorFlag};
use fpverify_stochastic::Image;
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// The libraries that every program is linked with, or that are part of those.
const STANDARD_LIBRARIES: [&str; 5] = ["c", "m", "dl", "pthread", "rt"];

/// Whether a file is an object, an archive or a shared library, with or without its version.
fn is_compiled(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    [".o", ".a", ".so"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

pub(super) fn program(request: &Request, scratch: &Path) -> Result<Program, Error> {
    let header = scratch.join("fpverify.h");
    std::fs::write(&header, HEADER).map_err(|error| Error::Write(header, error))?;
    let mut options = request.compile.clone();
    options.real_library = true;
    options.preprocessor.extend([
        PreprocessorFlag::Include(scratch.into()),
        PreprocessorFlag::Define("__FPVERIFY_STOCHASTIC__".into()),
    ]);
    let sources = request.files.iter().filter(|file| !is_compiled(file));
    let sources: Vec<_> = sources.cloned().collect();
    let mut program = frontend::compile(&sources, &options)?;
    if program.target().architecture != Architecture::X86_64 {
        return Err(Error::Conflict(
            "`stochastic` runs the program here, so it must be built for x86-64",
        ));
    } else if program.target().build.fusing() != Contraction::Off {
        return Err(Error::Conflict(
            "the build's flags let products fuse into sums, which `stochastic` does not do; \
             add -ffp-contract=off to them",
        ));
    }
    fpverify_stochastic::simplify(&mut program);
    Ok(program)
}

/// Has the system's linker gather the libraries into one shared object, since only it knows where
/// they are, and reads archives and linker scripts.
pub(super) fn link(image: &mut Image, request: &Request, scratch: &Path) -> Result<(), Error> {
    let is_standard = |name: &String| STANDARD_LIBRARIES.contains(&name.as_str());
    let compiled: Vec<_> = request
        .files
        .iter()
        .filter(|file| is_compiled(file))
        .collect();
    if compiled.is_empty() && request.libraries.iter().all(is_standard) {
        return Ok(());
    }
    let gathered = scratch.join("libraries.so");
    let mut linker = Command::new("cc");
    linker
        .args(["-shared", "-Wl,--no-as-needed", "-o"])
        .arg(&gathered);
    for folder in &request.library_folders {
        let folder = folder
            .canonicalize()
            .map_err(|error| Error::Read(folder.clone(), error))?;
        linker.arg("-L").arg(&folder);
        linker.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
    }
    linker.args(image.undefined().flat_map(|name| ["-u", name]));
    for file in compiled {
        // By its whole path, a shared object is found again when it is loaded.
        let file = std::fs::metadata(file)
            .and_then(|_| std::path::absolute(file))
            .map_err(|error| Error::Read(file.clone(), error))?;
        let folder = file.parent().unwrap_or(&file);
        linker
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(folder)
            .arg(&file);
    }
    linker.args(request.libraries.iter().map(|name| format!("-l{name}")));
    let linked = linker
        .arg("-lm")
        .env("TMPDIR", scratch)
        .stdin(Stdio::null())
        .output();
    let linked = linked.map_err(|error| refusal(format!("cannot run `cc`: {error}")))?;
    if !linked.status.success() {
        let message = String::from_utf8_lossy(&linked.stderr);
        let cause = message.lines().next().unwrap_or_default();
        return Err(refusal(format!("cannot link the libraries: {cause}")));
    }
    image.link(CString::new(gathered.into_os_string().into_vec()).unwrap_or_default());
    Ok(())
}
