//! Takes from compile commands just the files that a run can need, in each way that they are built.
//!
//! The commands do not say what is linked with what. So a *way* starts from one command, its
//! *anchor*, and every other file gets the command that is most like it. There are as many ways as
//! it takes to use each distinct command of each needed file.

use super::cache::Origin;
use super::level::level_way;
use super::needs::{Need, Shared, needs};
use super::outline::{Index, Mentions, Outline};
use super::session::{Loaded, Session};
use crate::Error;
use crate::commands::Database;
use fpverify_cfa::Way;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub(super) struct Project<'a> {
    pub session: &'a Session<'a>,
    pub database: &'a Database,
    /// The files that the user has named.
    pub named: &'a [PathBuf],
}

/// How far a search goes.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Only to the files in whose own text the name is seen.
    Likely,
    /// If none of those has it, on to the first of the others that has.
    First,
    /// To all files.
    All,
}

impl Project<'_> {
    /// The way that the options ask for.
    pub fn load(&self) -> Result<(Loaded, Way), Error> {
        let database = self.database;
        if database.territory.is_none() {
            let (loaded, _) = self.load_way(self.first_anchor()?)?;
            let way = level_way(self.session.options, &loaded);
            return Ok((loaded, way));
        }
        let mut pending = BTreeSet::from([self.first_anchor()?]);
        let (mut covered, mut count, mut chosen) = (FxHashSet::default(), 0, None);
        while let Some(anchor) = pending.pop_first() {
            let (loaded, files) = self.load_way(anchor)?;
            covered.insert(anchor);
            for &file in &files {
                covered.insert(database.nearest_command(file, anchor));
                pending.extend(database.distinct_commands(file));
            }
            pending.retain(|command| !covered.contains(command));
            // Under other flags, there may be no such function.
            if loaded.units.is_empty() {
                continue;
            } else if count == self.session.options.way {
                chosen = Some((loaded, self.describe(&files, anchor)));
            }
            count += 1;
        }
        let (loaded, distinction) =
            chosen.ok_or_else(|| self.error("the project is not built in so many ways"))?;
        let number = self.session.options.way;
        Ok((
            loaded,
            Way {
                number,
                count,
                distinction,
            },
        ))
    }

    fn error(&self, message: &str) -> Error {
        Error::new(format!("{}: {message}", self.database.path.display()))
    }

    fn index(&self) -> &Index {
        self.session
            .cache
            .index
            .get_or_init(|| Index::new(self.database))
    }

    /// This preprocesses every file, once.
    fn mentions(&self) -> &Mentions {
        self.session.cache.mentions.get_or_init(|| {
            let database = self.database;
            let commands: Vec<_> = (0..database.files.len())
                .flat_map(|file| database.distinct_commands(file))
                .collect();
            let file = |&command: &usize| database.commands[command].file;
            let (mut mentions, mut files) = (Mentions::default(), commands.iter().map(file));
            let all: Vec<_> = commands.iter().map(|&id| self.source(id)).collect();
            // If threads cannot be started, the files that are left count as broken.
            let _ = self.session.preprocess_all(&all, |unit| {
                let file = files.next().expect("there is a result for each");
                match unit {
                    Ok(unit) => mentions.add(file, unit.outline()),
                    Err(_) => mentions.broken.push(file),
                }
                Ok(())
            });
            mentions.broken.extend(files);
            mentions
        })
    }

    fn entry(&self) -> &str {
        self.session.options.entry.as_deref().unwrap_or("main")
    }

    fn with_origin(&self, file: usize, anchor: usize) -> (PathBuf, Origin) {
        self.source(self.database.nearest_command(file, anchor))
    }

    /// The file that a command compiles, and where its flags come from.
    fn source(&self, command: usize) -> (PathBuf, Origin) {
        let file = &self.database.files[self.database.commands[command].file];
        (file.path.clone(), self.session.origin(command))
    }

    /// A command of a named file; else of a file that a named one uses; else of the entry's file.
    fn first_anchor(&self) -> Result<usize, Error> {
        let database = self.database;
        if database.files.is_empty() {
            return Err(self.error("no command compiles a C file"));
        }
        let first = |file| database.distinct_commands(file)[0];
        if let Some(file) = self.named.iter().find_map(|path| database.find(path)) {
            return Ok(first(file));
        } else if let Some(harness) = self.named.first() {
            let outline = Outline::of(&fpverify_system::read(harness).unwrap_or_default());
            let exporters = outline.used().flat_map(|name| {
                let is_exporter = move |file: &&usize| {
                    self.index().outlines[**file].exports(&String::from_utf8_lossy(name))
                };
                self.index().definers(name).iter().filter(is_exporter)
            });
            return Ok(first(exporters.min().copied().unwrap_or(0)));
        }
        let (name, mut failure) = (self.entry(), None);
        let likely = self.index().definers(name.as_bytes());
        for (position, file) in likely
            .iter()
            .copied()
            .chain(0..database.files.len())
            .enumerate()
        {
            for command in database.distinct_commands(file) {
                let (path, origin) = self.source(command);
                match self.session.preprocess(&path, origin) {
                    Ok(unit) if unit.outline().defines(name) => return Ok(command),
                    Ok(_) => {}
                    Err(error) => drop(failure.get_or_insert(error)),
                }
            }
            if let Some(error) = failure.take_if(|_| position + 1 == likely.len()) {
                return Err(error);
            }
        }
        match failure {
            _ if self.session.options.entry.is_none() => Ok(0),
            Some(error) => Err(Error {
                message: format!(
                    "no file that compiles defines `{name}`, and {}",
                    error.message
                ),
                ..error
            }),
            None => Err(self.error(&format!("no file defines a function `{name}`"))),
        }
    }

    /// The files of one way, parsed, and which of the database's they are.
    fn load_way(&self, anchor: usize) -> Result<(Loaded, BTreeSet<usize>), Error> {
        let (session, options, database) = (self.session, self.session.options, self.database);
        let mut loaded = session.start(self.session.origin(anchor))?;
        let mut files: BTreeSet<usize> = self
            .named
            .iter()
            .filter_map(|path| database.find(path))
            .collect();
        let origin = |path: &PathBuf| {
            // A harness gets the flags of the code that it is linked with.
            let command = database
                .find(path)
                .map_or(anchor, |file| database.nearest_command(file, anchor));
            (path.clone(), self.session.origin(command))
        };
        session.load(
            &self.named.iter().map(origin).collect::<Vec<_>>(),
            &mut loaded,
        )?;
        let mut found = if self.named.is_empty() {
            self.roots(anchor)?
        } else {
            Vec::new()
        };
        let mut asked = FxHashSet::default();
        let clauses: Vec<_> = options
            .clauses
            .iter()
            .map(fpverify_cfa::Clause::symbol)
            .collect();
        let roots: Vec<&str> = options
            .also_needed
            .iter()
            .chain(&clauses)
            .map(String::as_str)
            .chain([self.entry()])
            .collect();
        // Without a `main` the project is a library, whose callers may write any of its variables.
        let mut is_open =
            database.has_other_language() || self.index().definers(b"main").is_empty();
        loop {
            found.retain(|&file| files.insert(file));
            let new: Vec<_> = found
                .drain(..)
                .map(|file| self.with_origin(file, anchor))
                .collect();
            session.load(&new, &mut loaded)?;
            // A program that is to be run gets the rest from its libraries.
            if options.real_library {
                return Ok((loaded, files));
            }
            let shared = match (&options.entry, is_open) {
                (None, _) => Shared::None,
                (Some(_), true) => Shared::Constants,
                (Some(_), false) => Shared::All,
            };
            let mut all = needs(&loaded.tree, &roots, shared);
            if !loaded.units.is_empty() {
                let is_missing = |name: &&&str| {
                    !loaded
                        .tree
                        .symbols
                        .iter()
                        .any(|symbol| symbol.name == **name)
                };
                all.extend(
                    roots
                        .iter()
                        .filter(is_missing)
                        .map(|name| Need::Replacement((*name).into())),
                );
            }
            for need in all.into_iter().filter(|need| asked.insert(need.clone())) {
                is_open |=
                    matches!(&need, Need::Users(name) if database.foreign_user(name).is_some());
                found.extend(self.satisfy(&need, anchor)?);
            }
            if found.iter().all(|file| files.contains(file)) {
                // From `main`, this matters for what is volatile: a handler elsewhere may write it.
                let lacks_files = files.len() < database.files.len() || database.has_foreign();
                loaded.is_open = Some(if options.entry.is_some() {
                    is_open
                } else {
                    lacks_files
                });
                return Ok((loaded, files));
            }
        }
    }

    /// The files to start with, if none is named.
    fn roots(&self, anchor: usize) -> Result<Vec<usize>, Error> {
        let (name, options) = (self.entry(), self.session.options);
        let defines = |outline: &Outline| outline.defines(name);
        let mut roots = self.search(name, Reach::First, anchor, &defines)?;
        if options.real_library || options.entry.is_none() && roots.is_empty() {
            roots = (0..self.database.files.len()).collect();
        } else if options.entry.is_none() {
            let all: Vec<_> = (0..self.database.files.len()).collect();
            let hooks = self.among(&all, anchor, &|outline| outline.has_hook)?;
            roots.extend(self.linkable(hooks, anchor)?);
        }
        Ok(roots)
    }

    fn satisfy(&self, need: &Need, anchor: usize) -> Result<Vec<usize>, Error> {
        let (name, reach) = match need {
            Need::Definition(name) => (name, Reach::First),
            Need::Replacement(name) => (name, Reach::Likely),
            Need::Override(name) | Need::Users(name) => (name, Reach::All),
        };
        if matches!(need, Need::Override(_))
            && let Some(file) = self.database.foreign_user(name)
        {
            return Err(self.error(&format!(
                "`{name}` is weak, and {} may replace it, which is not C",
                file.display()
            )));
        }
        let counts_uses = matches!(need, Need::Users(_));
        let fits = |outline: &Outline| {
            outline.exports(name) || counts_uses && outline.uses(name) && !outline.defines(name)
        };
        let found = self.search(name, reach, anchor, &fits)?;
        self.linkable(found, anchor)
    }

    /// Leaves out the files for another processor, such as the mocks of a test on the host.
    fn linkable(&self, mut files: Vec<usize>, anchor: usize) -> Result<Vec<usize>, Error> {
        let architecture = self
            .session
            .recipe(self.session.origin(anchor))?
            .target
            .architecture;
        files.retain(|&file| {
            let recipe = self.session.recipe(self.with_origin(file, anchor).1);
            recipe.is_ok_and(|own| own.target.architecture == architecture)
        });
        Ok(files)
    }

    /// The files that fit, among those that have a name.
    fn search(
        &self,
        name: &str,
        reach: Reach,
        anchor: usize,
        fits: &dyn Fn(&Outline) -> bool,
    ) -> Result<Vec<usize>, Error> {
        if reach == Reach::All {
            return self.among(&self.mentions().files(name), anchor, fits);
        }
        let likely = self.index().definers(name.as_bytes()).iter().copied();
        let likely: Vec<_> = likely
            .filter(|&file| fits(&self.index().outlines[file]))
            .collect();
        let found = self.among(&likely, anchor, fits)?;
        if !found.is_empty() || reach == Reach::Likely {
            return Ok(found);
        }
        let others = match self.session.cache.mentions.get() {
            Some(mentions) => mentions.files(name),
            None => (0..self.database.files.len()).collect(),
        };
        for some in others.chunks(self.session.options.jobs.max(1)) {
            if let Some(&file) = self.among(some, anchor, fits)?.first() {
                return Ok(vec![file]);
            }
        }
        // Every file has now been preprocessed, so this costs little, and shortens the next search.
        self.mentions();
        Ok(Vec::new())
    }

    /// The files that fit once they are preprocessed. That one cannot be is an error only if its own
    /// text fits.
    fn among(
        &self,
        files: &[usize],
        anchor: usize,
        fits: &dyn Fn(&Outline) -> bool,
    ) -> Result<Vec<usize>, Error> {
        let (mut found, mut positions) = (Vec::new(), files.iter());
        let with_origins: Vec<_> = files
            .iter()
            .map(|&file| self.with_origin(file, anchor))
            .collect();
        self.session.preprocess_all(&with_origins, |unit| {
            let &file = positions.next().expect("there is a result for each");
            match unit {
                Ok(unit) => found.extend(fits(unit.outline()).then_some(file)),
                Err(error) if fits(&self.index().outlines[file]) => return Err(error),
                Err(_) => {}
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// What tells this way from the others, such as "gain.c with -DGAIN=2".
    fn describe(&self, files: &BTreeSet<usize>, anchor: usize) -> String {
        let database = self.database;
        let mut files = [database.commands[anchor].file]
            .into_iter()
            .chain(files.iter().copied());
        let description = files.find_map(|file| {
            let own = database.nearest_command(file, anchor);
            let other = database
                .distinct_commands(file)
                .into_iter()
                .find(|&other| other != own)?;
            let (own, other) = (&database.commands[own], &database.commands[other]);
            let list = |flags: &mut dyn Iterator<Item = &String>| {
                flags.cloned().collect::<Vec<_>>().join(" ")
            };
            let name = database.files[file].path.file_name()?.display();
            Some(
                match (
                    list(&mut own.extra_flags(other)),
                    list(&mut other.extra_flags(own)),
                ) {
                    (extra, _) if !extra.is_empty() => format!("{name} with {extra}"),
                    (_, lacking) if !lacking.is_empty() => format!("{name} without {lacking}"),
                    _ => format!("{name} with its flags in this order"),
                },
            )
        });
        description.unwrap_or_default()
    }
}
