//! The flags of each file, from the options and from `compile_commands.json`.

mod flags;

pub(crate) use flags::loosens_arithmetic;

use crate::{Error, Options, PreprocessorFlag};
use fpverify_cfa::{Build, Target};
use fpverify_system::with_slashes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The variations of C that flags select.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub unsigned_char: bool,
    pub wrapping: bool,
    pub short_enums: bool,
    pub single_precision_constants: bool,
    /// What the compiler may do in this file.
    pub build: Build,
}

impl Dialect {
    /// That of a file with no flags of its own.
    pub fn of(target: Target) -> Self {
        Self {
            unsigned_char: !target.char_is_signed,
            wrapping: false,
            short_enums: target.short_enums,
            single_precision_constants: false,
            build: target.build,
        }
    }
}

impl Default for Dialect {
    fn default() -> Self {
        Self::of(Target::default())
    }
}

/// How one file is compiled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    pub preprocessor: Vec<OsString>,
    pub std: Option<String>,
    pub dialect: Dialect,
    pub model: Option<Target>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(deserialize_with = "path")]
    directory: PathBuf,
    #[serde(deserialize_with = "path")]
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Entry {
    fn flags(&self) -> Result<Flags, String> {
        let split = || shlex::split(self.command.as_ref()?);
        let words = self.arguments.clone().or_else(split);
        flags::read(
            &words.ok_or("it is missing or badly quoted")?,
            &self.directory,
        )
    }
}

fn path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    Ok(with_slashes(&String::deserialize(from)?).into())
}

/// Each file with its flags. With no files, those of the compile commands that are C.
pub(crate) fn plan(files: &[PathBuf], options: &Options) -> Result<Vec<(PathBuf, Flags)>, Error> {
    let mut plan = match &options.compile_commands {
        Some(database) => from_database(database, files)
            .map_err(|message| Error::new(format!("{}: {message}", database.display())))?,
        None => files
            .iter()
            .map(|file| (file.clone(), Flags::default()))
            .collect(),
    };
    if plan.is_empty() {
        return Err(Error::new("there is no C file to compile"));
    }
    for (_, flags) in &mut plan {
        flags.std = options.std.clone().or(flags.std.take());
        for flag in &options.preprocessor {
            flags.preprocessor.extend(match flag {
                PreprocessorFlag::Include(folder) => ["-I".into(), folder.into()],
                PreprocessorFlag::Define(definition) => ["-D".into(), definition.into()],
                PreprocessorFlag::Undefine(name) => ["-U".into(), OsString::from(name)],
            });
        }
        if let Some(std) = flags.std.as_ref().filter(|std| !is_c_standard(std)) {
            return Err(Error::new(format!(
                "`{std}` is not a C standard; try `c11` or `gnu17`"
            )));
        }
    }
    Ok(plan)
}

/// The one target of all the files.
pub(crate) fn target(plan: &mut [(PathBuf, Flags)], options: &Options) -> Result<Target, Error> {
    let own = |flags: &Flags| flags.model.unwrap_or(options.target);
    let mut target = own(&plan[0].1);
    if plan.iter().any(|(_, flags)| own(flags) != target) {
        return Err(Error::new(
            "the compile commands mix `-m32` with 64-bit code",
        ));
    } else if target != options.target && options.target == Target::I386 {
        return Err(Error::new(
            "the compile commands say `-m64`, but the data model is ILP32",
        ));
    }
    if options.compile_commands.is_none() {
        plan.iter_mut()
            .for_each(|(_, flags)| flags.dialect = Dialect::of(target));
    }
    let builds = plan.iter().map(|(_, flags)| flags.dialect.build);
    let compiler = plan[0].1.dialect.build.compiler;
    let builds = builds.map(|build| Build { compiler, ..build });
    target.build = builds.reduce(Build::join).expect("there is a file");
    Ok(target)
}

fn is_c_standard(name: &str) -> bool {
    let year = name.strip_prefix("gnu").or(name.strip_prefix('c'));
    let years = ["89", "90", "9x", "99", "1x", "11", "17", "18", "2x", "23"];
    name.starts_with("iso9899:") || year.is_some_and(|year| years.contains(&year))
}

fn from_database(database: &Path, files: &[PathBuf]) -> Result<Vec<(PathBuf, Flags)>, String> {
    let text = fpverify_system::read_text(database).map_err(|error| error.to_string())?;
    let mut entries: Vec<Entry> = serde_json::from_str(&text)
        .map_err(|error| format!("this is not a list of compile commands: {error}"))?;
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut first_entries = FxHashMap::default();
    let mut listed = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        entry.directory = database.parent().unwrap_or(database).join(&entry.directory);
        entry.file = identity(&entry.directory.join(&entry.file));
        let is_first = *first_entries.entry(entry.file.clone()).or_insert(index) == index;
        if is_first
            && entry
                .file
                .extension()
                .is_some_and(|ending| ending == "c" || ending == "i")
        {
            listed.push(entry.file.clone());
        }
    }
    let flags_of = |file: &PathBuf| {
        // A harness that the build does not know is compiled with the options alone.
        let flags = match first_entries.get(&identity(file)) {
            Some(&index) => entries[index].flags(),
            None => Ok(Flags::default()),
        };
        let flags = flags.map_err(|why| format!("the command for {}: {why}", file.display()))?;
        Ok((file.clone(), flags))
    };
    if !files.is_empty()
        && !files
            .iter()
            .any(|file| first_entries.contains_key(&identity(file)))
    {
        return Err(format!("no command compiles {}", files[0].display()));
    }
    if files.is_empty() { &listed[..] } else { files }
        .iter()
        .map(flags_of)
        .collect()
}
