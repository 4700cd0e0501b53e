//! Finds the tasks of sets, folders, definitions and C files.

use super::definition::{self, Program, Task, expand, identify};
use super::error::{Error, at};
use fpverify_system::output::is_ours;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Which tasks to take.
pub struct Selection<'a> {
    /// Names or `.prp` files. Definitions are run for these alone, and C files for each of them.
    pub properties: &'a [String],
    /// The data model of a C file that has no definition, unless it is the default.
    pub data_model: Option<&'a str>,
}

/// The tasks of a batch.
pub struct Collection {
    /// The deepest folder that holds them all.
    pub root: PathBuf,
    /// The tasks, each once, with absolute paths.
    pub tasks: Vec<Task>,
}

struct Collector<'a> {
    data_model: Option<&'a str>,
    /// The name of each chosen property, and how to check a C file for it, if that is supported.
    properties: Vec<(String, Option<PathBuf>)>,
    seen: HashSet<PathBuf>,
    /// The C files that definitions name.
    defined: HashSet<PathBuf>,
    tasks: Vec<Task>,
}

/// Reads the tasks. One that is malformed is kept as such; only a missing argument is an error.
pub fn collect(paths: &[PathBuf], selection: &Selection) -> Result<Collection, Error> {
    let properties = selection
        .properties
        .iter()
        .map(|choice| match choice.as_str() {
            file if extension(file.as_ref()) == "prp" => {
                let file = Path::new(file).canonicalize().map_err(at(file.as_ref()))?;
                let (name, is_known) = identify(&file).map_err(at(&file))?;
                Ok((name, is_known.then_some(file)))
            }
            "unreach-call" | "reach" => Ok(("unreach-call".into(), Some("reach".into()))),
            name => Ok((name.into(), Some(name.into()))),
        });
    let mut collector = Collector {
        data_model: selection.data_model,
        properties: properties.collect::<Result<_, Error>>()?,
        seen: HashSet::new(),
        defined: HashSet::new(),
        tasks: Vec::new(),
    };
    for path in paths {
        let is_folder = path.metadata().map_err(at(path))?.is_dir();
        match extension(path).as_str() {
            _ if is_folder => collector.folder(&path.canonicalize().map_err(at(path))?),
            "set" => collector.set(&resolve(path)),
            _ => collector.file(path),
        }
    }
    let tasks = collector.tasks;
    let holds_all = |folder: &&Path| tasks.iter().all(|task| task.path.starts_with(folder));
    let first = tasks.first().ok_or(Error::NoTask)?;
    let is_unused = |name: &String| tasks.iter().all(|task| task.property != *name);
    let is_all_read = tasks.iter().all(|task| !task.property.is_empty());
    let mut names = collector.properties.into_iter().map(|(name, _)| name);
    if let Some(name) = names.find(is_unused).filter(|_| is_all_read) {
        return Err(Error::NoSuchProperty(name));
    }
    let root = first.path.ancestors().skip(1).find(holds_all);
    let root = root.unwrap_or("".as_ref()).into();
    Ok(Collection { root, tasks })
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}

/// A file's path with its folder made canonical. A link keeps its own name and neighbours.
fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match (path.parent().map(Path::canonicalize), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path,
    }
}

impl Collector<'_> {
    fn set(&mut self, path: &Path) {
        let text = match fpverify_system::read_text(path) {
            Ok(text) => text,
            Err(error) => return self.tasks.push(Task::malformed(path, error)),
        };
        let lines = text.lines().map(str::trim);
        for (number, line) in (1..).zip(lines) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match expand(path, line) {
                Ok(files) => files.iter().for_each(|file| self.file(file)),
                Err(why) => self
                    .tasks
                    .push(Task::malformed(path, format!("line {number}: {why}"))),
            }
        }
    }

    /// Takes the definitions below a folder, and then the C files that none of them names.
    fn folder(&mut self, path: &Path) {
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !is_hidden
        };
        let mut programs = Vec::new();
        let entries = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.path().is_dir() => self.linked_folder(entry.path()),
                Ok(entry) => match extension(entry.path()).as_str() {
                    // A witness that an earlier batch left is no task.
                    "yml"
                        if entry.file_type().is_file()
                            && is_ours(entry.path()).unwrap_or(false) => {}
                    "yml" | "yaml" => self.file(entry.path()),
                    "c" | "i" => programs.push(entry.into_path()),
                    _ => {}
                },
                Err(error) => {
                    let path = error.path().unwrap_or(path);
                    self.tasks.push(Task::malformed(path, &error))
                }
            }
        }
        for program in programs {
            // SV-COMP keeps the source of a preprocessed task beside it.
            let forms = [program.clone(), program.with_extension("i")];
            if !forms.iter().any(|form| self.defined.contains(form)) {
                self.file(&program);
            }
        }
    }

    /// Takes the folder behind a link, once.
    fn linked_folder(&mut self, link: &Path) {
        match link.canonicalize() {
            Ok(folder) if self.seen.insert(folder.clone()) => self.folder(&folder),
            Ok(_) => {}
            Err(error) => self.tasks.push(Task::malformed(link, error)),
        }
    }

    fn file(&mut self, path: &Path) {
        let path = resolve(path);
        if !self.seen.insert(path.clone()) {
            return;
        }
        match extension(&path).as_str() {
            "yml" | "yaml" => self.definition(&path),
            "c" | "i" => self.program(&path),
            _ => {
                let why = "it is neither a task definition (.yml) nor a C file (.c or .i)";
                self.tasks.push(Task::malformed(&path, why))
            }
        }
    }

    fn definition(&mut self, path: &Path) {
        match definition::read(path) {
            Ok((tasks, files)) => {
                self.defined.extend(files.iter().map(|file| resolve(file)));
                let is_chosen = |task: &Task| {
                    let mut names = self.properties.iter().map(|(name, _)| name);
                    self.properties.is_empty() || names.any(|name| *name == task.property)
                };
                self.tasks.extend(tasks.into_iter().filter(is_chosen));
            }
            Err(why) => self.tasks.push(Task::malformed(path, why)),
        }
    }

    fn program(&mut self, path: &Path) {
        let program = |property| Program {
            files: vec![path.into()],
            property,
            data_model: self.data_model.map(Into::into),
        };
        let task = |property: &str, program| Task {
            path: path.into(),
            property: property.into(),
            expected: None,
            program,
        };
        if self.properties.is_empty() {
            self.tasks.push(task("", Ok(program(None))));
        }
        for (name, choice) in &self.properties {
            let program = choice.clone().map(|choice| program(Some(choice)));
            self.tasks
                .push(task(name, program.ok_or_else(definition::unsupported)));
        }
    }
}
