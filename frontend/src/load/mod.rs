//! Chooses the files of a program and their flags, and parses them.

mod cache;
mod level;
mod needs;
mod outline;
mod project;
mod session;

pub use cache::Cache;
pub(crate) use session::Loaded;

use crate::commands::{Database, Knowledge, default_compiler_is_plain, has_default_compiler};
use crate::{Error, Options};
use fpverify_cfa::{SourceFile, Way};
use level::level_way;
use project::Project;
use session::Session;
use std::path::{Path, PathBuf};

/// The compile commands, or else the pool, if the options have either.
fn database<'a>(options: &Options, cache: &'a Cache) -> Result<Option<&'a Database>, Error> {
    if options.compile_commands.is_none() && options.pool.is_empty() {
        return Ok(None);
    }
    let database = cache
        .database
        .get_or_init(|| match &options.compile_commands {
            Some(path) => {
                Database::read(path).map_err(|why| Error::new(format!("{}: {why}", path.display())))
            }
            None => Ok(Database::of_files(&options.pool)),
        });
    database.as_ref().map(Some).map_err(Error::clone)
}

/// The C files of the compile commands, or else of the pool.
pub(crate) fn files(options: &Options, cache: &Cache) -> Result<Vec<PathBuf>, Error> {
    let files = database(options, cache)?
        .into_iter()
        .flat_map(|it| &it.files);
    Ok(files.map(|file| file.path.clone()).collect())
}

/// Parses one of those [`files`] with its first command, and nothing that it needs.
pub(crate) fn load_alone(path: &Path, options: &Options, cache: &Cache) -> Result<Loaded, Error> {
    let database = database(options, cache)?;
    let (owner, file) = database
        .and_then(|it| Some((it, it.find(path)?)))
        .ok_or_else(|| Error::new(format!("{} is not a file of the project", path.display())))?;
    let session = Session {
        options,
        cache,
        database,
        texts: &[],
    };
    let origin = session.origin(owner.distinct_commands(file)[0]);
    let mut loaded = session.start(origin)?;
    session.load(&[(owner.files[file].path.clone(), origin)], &mut loaded)?;
    Ok(loaded)
}

/// Parses `files` and what they need. Each of `texts` stands for the file at its path.
pub(crate) fn load(
    files: &[PathBuf],
    texts: &[SourceFile],
    options: &Options,
    cache: &Cache,
) -> Result<(Loaded, Way), Error> {
    let database = database(options, cache)?;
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
    let origin = |knowledge| session.without_command(knowledge);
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
        _ if is_stated => false,
        _ if !fpverify_cfa::Target::HOST.architecture.is_x86() && options.target.is_none() => true,
        _ if !has_source => false,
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
    let way = level_way(options, &loaded);
    Ok((loaded, way))
}
