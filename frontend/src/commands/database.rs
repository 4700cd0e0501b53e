//! `compile_commands.json`: the C files of a project, and the commands that build each.

use super::flags::Flags;
use super::trust::Territory;
use fpverify_system::with_slashes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Deserialize)]
struct Entry {
    #[serde(deserialize_with = "path")]
    directory: PathBuf,
    #[serde(deserialize_with = "path")]
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

fn path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    Ok(with_slashes(&String::deserialize(from)?).into())
}

/// A command that compiles a file.
pub(crate) struct Command {
    /// Its position in [`Database::files`].
    pub file: usize,
    directory: PathBuf,
    /// None if the command is missing or badly quoted.
    words: Option<Vec<String>>,
    flags: OnceLock<Result<Flags, String>>,
}

impl Command {
    /// They are read only when needed, so that a fault in them stops nothing else.
    pub fn flags(&self) -> &Result<Flags, String> {
        self.flags.get_or_init(|| match &self.words {
            Some(words) => Flags::of_command(words, &self.directory),
            None => Err("it is missing or badly quoted".into()),
        })
    }

    fn has_language(&self, name: &str) -> bool {
        let mut words = self.words.iter().flatten();
        words.any(|word| word.trim_start_matches("-x") == name)
    }

    /// Whether it compiles C. CMake also lists how it precompiles a header, under a name in `.c`.
    fn is_c(&self) -> bool {
        let others = ["c-header", "c++", "assembler-with-cpp"];
        !others.iter().any(|name| self.has_language(name))
    }

    /// The flags that matter and that `other` lacks.
    pub fn extra_flags<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let all = |command: &'a Self| {
            let flags = command.flags().iter();
            flags.flat_map(|flags| [&flags.compiler].into_iter().chain(&flags.significant))
        };
        all(self).filter(move |flag| !all(other).any(|own| own == *flag))
    }

    fn output(&self) -> &str {
        let mut words = self.words.iter().flatten().skip_while(|word| *word != "-o");
        words.nth(1).map_or("", String::as_str)
    }
}

/// A C file of the project.
pub(crate) struct File {
    pub path: PathBuf,
    /// The positions of its commands.
    commands: Vec<usize>,
}

pub(crate) struct Database {
    pub path: PathBuf,
    pub files: Vec<File>,
    pub commands: Vec<Command>,
    /// None if the files were only listed, and have no commands of their own.
    pub territory: Option<Territory>,
    /// The sources in other languages.
    foreign: Vec<PathBuf>,
    positions: FxHashMap<PathBuf, usize>,
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = fpverify_system::read_text(path).map_err(|error| error.to_string())?;
        let entries: Vec<Entry> = serde_json::from_str(&text)
            .map_err(|error| format!("this is not a list of compile commands: {error}"))?;
        let (mut files, mut commands) = (Vec::<File>::new(), Vec::new());
        let (mut positions, mut foreign) = (FxHashMap::default(), Vec::new());
        for entry in entries {
            let directory = path.parent().unwrap_or(path).join(entry.directory);
            let source = identity(&directory.join(entry.file));
            let mut command = Command {
                file: 0,
                directory,
                words: entry.arguments.or_else(|| shlex::split(&entry.command?)),
                flags: OnceLock::new(),
            };
            if !source
                .extension()
                .is_some_and(|ending| ending == "c" || ending == "i")
                || !command.is_c()
            {
                foreign.extend((!command.has_language("c-header")).then_some(source));
                continue;
            }
            command.file = *positions.entry(source).or_insert_with_key(|path| {
                files.push(File {
                    path: path.clone(),
                    commands: Vec::new(),
                });
                files.len() - 1
            });
            files[command.file].commands.push(commands.len());
            commands.push(command);
        }
        let home = identity(path);
        let folders = files.iter().filter_map(|file| file.path.parent());
        let territory = Territory::new(home.parent().unwrap_or(&home), folders);
        Ok(Self {
            path: path.into(),
            files,
            commands,
            territory: Some(territory),
            foreign,
            positions,
        })
    }

    /// Files that are all built alike, as the options say.
    pub fn of_files(paths: &[PathBuf]) -> Self {
        let (mut files, mut commands, mut positions) =
            (Vec::new(), Vec::new(), FxHashMap::default());
        for path in paths {
            let file = files.len();
            if *positions.entry(identity(path)).or_insert(file) == file {
                let flags = OnceLock::from(Ok(Flags::default()));
                commands.push(Command {
                    file,
                    directory: PathBuf::new(),
                    words: None,
                    flags,
                });
                files.push(File {
                    path: path.clone(),
                    commands: vec![file],
                });
            }
        }
        Self {
            path: "files".into(),
            files,
            commands,
            territory: None,
            foreign: Vec::new(),
            positions,
        }
    }

    /// Whether a source is not C.
    pub fn has_foreign(&self) -> bool {
        !self.foreign.is_empty()
    }

    /// Whether a source is in a language such as C++, whose headers can use any variable unseen.
    pub fn has_other_language(&self) -> bool {
        let is_assembly = |path: &PathBuf| {
            path.extension()
                .is_some_and(|ending| ["s", "S", "sx", "asm"].iter().any(|own| ending == *own))
        };
        !self.foreign.iter().all(is_assembly)
    }

    /// A source that is not C, and has this name in its text.
    pub fn foreign_user(&self, name: &str) -> Option<&Path> {
        let has_name = |path: &&PathBuf| {
            let text = fpverify_system::read(path).unwrap_or_default();
            let mut words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            words.any(|word| word == name.as_bytes())
        };
        self.foreign.iter().find(has_name).map(AsRef::as_ref)
    }

    /// The position of a file, under any of its names.
    pub fn find(&self, path: &Path) -> Option<usize> {
        self.positions.get(&identity(path)).copied()
    }

    /// The commands of a file, without those that differ from an earlier one in nothing that matters.
    pub fn distinct_commands(&self, file: usize) -> Vec<usize> {
        let mut distinct: Vec<usize> = Vec::new();
        for &id in &self.files[file].commands {
            if !distinct
                .iter()
                .any(|&earlier| self.commands[earlier].flags() == self.commands[id].flags())
            {
                distinct.push(id);
            }
        }
        distinct
    }

    /// The command of a file that is most likely linked with that of `anchor`: the one with the most
    /// similar flags, and then with the most similar output.
    pub fn nearest_command(&self, file: usize, anchor: usize) -> usize {
        let (distinct, wanted) = (self.distinct_commands(file), &self.commands[anchor]);
        if distinct.len() == 1 {
            return distinct[0];
        }
        let distance = |&id: &usize| {
            let own = &self.commands[id];
            let compiler = |command: &Command| {
                command
                    .flags()
                    .as_ref()
                    .ok()
                    .map(|flags| flags.compiler.clone())
            };
            let differences = own.extra_flags(wanted).count() + wanted.extra_flags(own).count();
            let shared = own
                .output()
                .bytes()
                .zip(wanted.output().bytes())
                .take_while(|(a, b)| a == b);
            (
                id != anchor,
                compiler(own) != compiler(wanted),
                differences,
                std::cmp::Reverse(shared.count()),
            )
        };
        distinct
            .into_iter()
            .min_by_key(distance)
            .expect("a file has a command")
    }
}
