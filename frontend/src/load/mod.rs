//! Chooses the files of a program and their flags, and parses them.

mod cache;
mod needs;
mod outline;
mod project;
mod session;

pub use cache::Cache;
pub(crate) use session::Loaded;

use crate::commands::{Database, Knowledge, default_compiler_is_plain, has_default_compiler};
use crate::{Error, Options};
use cache::Origin;
use fpverify_cfa::{SourceFile, Way};
use project::Project;
use session::Session;
use std::path::PathBuf;

/// The macros by which a text can tell whether it is being optimized.
const LEVEL_MACROS: [&str; 2] = ["__OPTIMIZE__", "__NO_INLINE__"];

/// Parses `files` and what they need. Each of `texts` stands for the file at its path.
pub(crate) fn load(
    files: &[PathBuf],
    texts: &[SourceFile],
    options: &Options,
    cache: &Cache,
) -> Result<(Loaded, Way), Error> {
    let read = |path: &PathBuf| {
        let located = |why| Error::new(format!("{}: {why}", path.display()));
        let database = cache
            .database
            .get_or_init(|| Database::read(path).map_err(located));
        database.as_ref().map_err(Error::clone)
    };
    let database = options.compile_commands.as_ref().map(read).transpose()?;
    let session = &Session {
        options,
        cache,
        database,
        texts,
    };
    match database {
        Some(database) => Project {
            session,
            database,
            named: files,
        }
        .load(),
        None if files.is_empty() => Err(Error::new("there is no C file to compile")),
        None => load_files(session, files),
    }
}

/// Parses files that all have the flags of the options.
fn load_files(session: &Session, files: &[PathBuf]) -> Result<(Loaded, Way), Error> {
    let options = session.options;
    let origin = |knowledge| Origin::Options {
        knowledge,
        optimized: options.way > 0,
    };
    let attempt = |origin| {
        let mut loaded = session.start(origin)?;
        let files: Vec<_> = files.iter().map(|path| (path.clone(), origin)).collect();
        session.load(&files, &mut loaded).map(|()| loaded)
    };
    let is_stated = !options.cc.is_empty();
    let has_source = files
        .iter()
        .any(|path| path.extension().is_none_or(|ending| ending != "i"));
    let mut loaded = attempt(origin(Knowledge::Guessed));
    let doubts_guess = match &loaded {
        _ if is_stated || !has_source => false,
        Err(_) => files.iter().any(|path| {
            session
                .preprocess(path, origin(Knowledge::Guessed))
                .is_err()
        }),
        // With no run of the preprocessor, nothing has checked it.
        Ok(loaded) => {
            options.target.is_none()
                && !loaded
                    .units
                    .iter()
                    .any(|unit| unit.expanded.is_preprocessed())
                && !default_compiler_is_plain()
        }
    };
    // Plain text can be verified on a machine that has no compiler.
    if doubts_guess && has_default_compiler() {
        loaded = attempt(origin(Knowledge::Asked));
    }
    let loaded = loaded?;
    let tests_level = !is_stated
        && loaded
            .units
            .iter()
            .any(|unit| unit.expanded.mentions(&LEVEL_MACROS));
    let way = match tests_level || options.way > 0 {
        true => Way {
            number: options.way,
            count: 2,
            distinction: ["at -O0", "at -O1 to -O3"][options.way.min(1)].into(),
        },
        false => Way::default(),
    };
    Ok((loaded, way))
}
