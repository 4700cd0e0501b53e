//! Preprocesses files through the cache, and parses them into one tree.

use super::cache::{Cache, Origin, Preprocessed, Shared};
use crate::commands::{Database, Flags, Knowledge, Recipe};
use crate::tree::Tree;
use crate::{Error, Options, parse, pipeline, text};
use fpverify_cfa::{Clause, Library, SourceFile, Sources};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One compilation.
pub(super) struct Session<'a> {
    pub options: &'a Options,
    pub cache: &'a Cache,
    pub database: Option<&'a Database>,
    /// The texts that stand in for stored files.
    pub texts: &'a [SourceFile],
}

/// The files that have been parsed.
pub(crate) struct Loaded {
    pub tree: Tree,
    pub sources: Sources,
    /// See [`Program::is_open`](fpverify_cfa::Program::is_open).
    pub is_open: Option<bool>,
    pub(super) units: Vec<Arc<Preprocessed>>,
}

impl Loaded {
    pub fn headers(&self) -> impl Iterator<Item = PathBuf> {
        self.units.iter().flat_map(|unit| unit.expanded.headers())
    }

    /// Each file, with the compiler and the flags that build it.
    pub fn commands(&self) -> Vec<(PathBuf, Vec<std::ffi::OsString>)> {
        let command = |unit: &Arc<Preprocessed>| {
            let mut words = vec![unit.recipe.program.clone().into()];
            words.extend(unit.recipe.arguments.iter().cloned());
            let fuses = unit.recipe.target.build.fusing() != fpverify_cfa::Contraction::Off;
            words.extend((!fuses).then(|| "-ffp-contract=off".into()));
            (unit.expanded.path().into(), words)
        };
        self.units.iter().map(command).collect()
    }
}

impl Session<'_> {
    /// Where the flags of one of the database's commands come from.
    pub fn origin(&self, command: usize) -> Origin {
        match self.database.is_some_and(|it| it.territory.is_some()) {
            true => Origin::Command(command),
            false => self.without_command(Knowledge::Asked),
        }
    }

    /// With no commands, the second way to build is the optimized one.
    pub fn without_command(&self, knowledge: Knowledge) -> Origin {
        Origin::Options {
            knowledge,
            optimized: self.options.way > 0,
        }
    }

    pub fn recipe(&self, origin: Origin) -> Shared<Recipe> {
        let make = |flags: Flags, territory, knowledge| {
            let flags = flags.with_options(self.options)?;
            self.cache
                .toolchains
                .recipe(flags, territory, knowledge, self.options)
        };
        self.cache.recipes.get(origin, || match origin {
            Origin::Options {
                knowledge,
                optimized,
            } => {
                let modes = optimized.then(|| "-O2".into()).into_iter().collect();
                make(
                    Flags {
                        modes,
                        ..Flags::default()
                    },
                    None,
                    knowledge,
                )
                .map_err(Error::new)
            }
            Origin::Command(id) => {
                let database = self.database.expect("a command is one of a database");
                let command = &database.commands[id];
                let flags = command.flags().clone();
                let recipe = flags
                    .and_then(|flags| make(flags, database.territory.as_ref(), Knowledge::Asked));
                let (path, file) = (
                    database.path.display(),
                    database.files[command.file].path.display(),
                );
                recipe.map_err(|why| Error::new(format!("{path}: the command for {file}: {why}")))
            }
        })
    }

    pub fn preprocess(&self, path: &Path, origin: Origin) -> Shared<Preprocessed> {
        let given = self.texts.iter().find(|text| text.path == path);
        let make = || {
            let recipe = self.recipe(origin)?;
            let expanded = text::expand(path, given.cloned(), &recipe, &self.cache.shelf)?;
            Ok(Preprocessed::new(expanded, recipe))
        };
        match given {
            Some(_) => make().map(Arc::new),
            None => self.cache.units.get((path.into(), origin), make),
        }
    }

    /// Gives `consume` each file, preprocessed, in order. Those that are new are done in parallel.
    pub fn preprocess_all(
        &self,
        files: &[(PathBuf, Origin)],
        consume: impl FnMut(Shared<Preprocessed>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let new = files
            .iter()
            .filter(|file| !self.cache.units.has(file))
            .count();
        let prepare = |(path, origin): &(PathBuf, Origin)| Ok(self.preprocess(path, *origin));
        pipeline::run(files.iter(), self.options.jobs.min(new), prepare, consume)
    }

    /// Nothing yet, for the target of these flags.
    pub fn start(&self, origin: Origin) -> Result<Loaded, Error> {
        let mut tree = Tree::new(self.recipe(origin)?.target);
        tree.real_library = self.options.real_library;
        Ok(Loaded {
            tree,
            sources: Sources::default(),
            is_open: None,
            units: Vec::new(),
        })
    }

    pub fn load(&self, files: &[(PathBuf, Origin)], loaded: &mut Loaded) -> Result<(), Error> {
        self.preprocess_all(files, |unit| self.parse(unit?, loaded))
    }

    fn parse(&self, unit: Arc<Preprocessed>, loaded: &mut Loaded) -> Result<(), Error> {
        let (all, own) = (&mut loaded.tree.types.target, unit.recipe.target);
        if !all.links_with(own) {
            return Err(Error::new(format!(
                "{} is built for {own}, but the files before it for {all}; name the files of one program",
                unit.expanded.path().display()
            )));
        }
        all.flushes_subnormals |= own.flushes_subnormals;
        if all.library == Library::Unknown {
            all.library = own.library;
        }
        let Options { entry, clauses, .. } = self.options;
        // Several files can have an inline definition.
        let is_due = |clause: &Clause| {
            let (name, symbols) = (clause.symbol(), &loaded.tree.symbols);
            unit.outline().defines(entry.as_deref().unwrap_or("main"))
                && symbols.iter().all(|it| it.name != name)
        };
        let clauses = match clauses.first().is_some_and(is_due) {
            true => text::expand_clauses(&unit.expanded, clauses, &unit.recipe, &self.cache.shelf)?,
            false => Vec::new(),
        };
        let build = text::with_tokens(
            &unit.expanded,
            &clauses,
            unit.recipe.dialect,
            &mut loaded.sources,
            |unit, dialect| parse::parse(unit, dialect, self.options, &mut loaded.tree),
        )?;
        let all = &mut loaded.tree.types.target.build;
        *all = if loaded.units.is_empty() {
            build
        } else {
            all.join(build)
        };
        loaded.units.push(unit);
        Ok(())
    }
}
