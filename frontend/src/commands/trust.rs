//! Which compilers may be run. Compile commands come with a project, and verifying a project must
//! not run its programs: so only a gcc or clang that lies outside it is run without being asked for.

use super::words::{name_of, split_compiler};
use crate::Error;
use fpverify_system::with_slashes;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// The folders that hold much more than one project.
const SHARED_FOLDERS: [&str; 6] = ["/", "/usr", "/usr/local", "/opt", "/home", "/mnt"];

/// The folders in which a project has its files.
pub(crate) struct Territory(FxHashSet<PathBuf>);

impl Territory {
    /// That of a database in the folder `home` whose sources are in `folders`, all without links.
    pub(super) fn new<'a>(home: &Path, folders: impl Iterator<Item = &'a Path>) -> Self {
        let mut own: FxHashSet<&Path> = folders.collect();
        own.insert(home);
        let mut roots = FxHashSet::default();
        for folder in own {
            let in_common = folder.ancestors().find(|above| home.starts_with(above));
            let repository = folder.ancestors().find(|above| above.join(".git").exists());
            roots.extend(
                [Some(folder), in_common, repository]
                    .into_iter()
                    .flatten()
                    .map(Path::to_owned),
            );
        }
        let users = std::env::home_dir();
        roots.retain(|root| {
            !SHARED_FOLDERS
                .iter()
                .any(|shared| root == Path::new(shared))
                && Some(root) != users.as_ref()
        });
        Self(roots)
    }

    /// Whether a file, or a link on the way to it, is the project's.
    fn holds(&self, file: &Path) -> bool {
        let mut places = file.ancestors().filter_map(|part| part.canonicalize().ok());
        places.any(|place| place.ancestors().any(|above| self.0.contains(above)))
    }

    /// The program that a command's compiler stands for, if it may be run.
    pub(super) fn admit(&self, compiler: &str) -> Result<PathBuf, String> {
        let written = with_slashes(compiler);
        let is_bare = !written.contains('/');
        let found = match is_bare {
            true => find_on_path(compiler),
            false => Some(PathBuf::from(written)),
        };
        let is_projects =
            |path: &PathBuf| path.is_relative() || path.starts_with("/proc") || self.holds(path);
        if found
            .as_ref()
            .is_some_and(|path| is_projects(path) && !compiler.contains(":\\"))
        {
            return Err(inside_project(compiler));
        } else if family(compiler).is_none() {
            return Err(not_a_compiler(compiler));
        }
        found.filter(|path| path.is_absolute() && path.is_file() && !is_projects(path)).ok_or_else(|| {
            format!("its compiler `{compiler}` is not installed; install it, or give its path with --cc")
        })
    }
}

/// Refuses a command from a file of the project in `folder`, unless its compiler may be run.
pub fn admit_compiler(command: &[String], folder: &Path) -> Result<(), Error> {
    let folder = folder
        .canonicalize()
        .map_err(|error| Error::new(format!("{}: {error}", folder.display())))?;
    let (compiler, _) = split_compiler(command);
    let admitted = Territory::new(&folder, std::iter::empty())
        .admit(compiler)
        .map_err(Error::new)?;
    // A bare name is looked up again when it is run, and then a relative folder on the PATH counts.
    let folders = std::env::var_os("PATH").unwrap_or_default();
    match std::env::split_paths(&folders)
        .map(|folder| folder.join(compiler))
        .find(|path| path.is_file())
    {
        Some(first) if first != admitted => Err(Error::new(inside_project(compiler))),
        _ => Ok(()),
    }
}

fn inside_project(compiler: &str) -> String {
    format!(
        "its compiler `{compiler}` is inside the project, whose programs are never run; if you trust \
         it, name it with --cc"
    )
}

fn find_on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(name));
    paths.find(|path| path.is_absolute() && path.is_file())
}

pub(crate) fn has_default_compiler() -> bool {
    find_on_path("cc").is_some()
}

/// Whether `cc` is a gcc that was configured for plain x86-64. gcc holds the line that configured
/// it, and reading that takes a twentieth of the time of running it.
pub(crate) fn default_compiler_is_plain() -> bool {
    let program = find_on_path("cc")
        .and_then(|path| std::fs::read(path).ok())
        .unwrap_or_default();
    let Some(start) = memchr::memmem::find(&program, b"configure -") else {
        return false;
    };
    let line = program[start..]
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    let line = String::from_utf8_lossy(line);
    let defaults = [
        "--with-arch=",
        "--with-arch-64",
        "--with-arch_64",
        "--with-specs",
        "--with-abi=mx32",
    ];
    line.contains("--target=x86_64-linux-gnu")
        && !defaults.iter().any(|option| line.contains(option))
}

/// `gcc`, `cc` or `clang`, if the program has such a name, perhaps with a target and a version.
pub(super) fn family(compiler: &str) -> Option<&str> {
    let is_version = |letter: char| letter.is_ascii_digit() || "-.".contains(letter);
    let name = name_of(compiler);
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let last = name.trim_end_matches(is_version).rsplit('-').next()?;
    ["gcc", "cc", "clang"].contains(&last).then_some(last)
}

pub(super) fn not_a_compiler(compiler: &str) -> String {
    format!("its compiler `{compiler}` is not gcc or clang, the only ones whose builds are known")
}
