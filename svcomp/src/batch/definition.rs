//! Task definitions, in format 2.0.

use crate::property::{Formula, formulas};
use fpverify_report::batch::{Outcome, Status};
use fpverify_system::{read_text, with_slashes};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// One program and one property.
#[derive(Clone, Debug)]
pub struct Task {
    /// The definition, or the C file.
    pub path: PathBuf,
    /// The property's name.
    pub property: String,
    /// The verdict that the definition expects.
    pub expected: Option<Status>,
    /// What to verify, or the outcome if there is nothing to run.
    pub program: Result<Program, Outcome>,
}

/// What to verify.
#[derive(Clone, Debug)]
pub struct Program {
    /// The C files.
    pub files: Vec<PathBuf>,
    /// The value of `--property`, if it is not the default.
    pub property: Option<PathBuf>,
    /// The value of `--data-model`, likewise.
    pub data_model: Option<String>,
}

impl Task {
    pub(crate) fn malformed(path: &Path, why: impl ToString) -> Self {
        Self {
            path: path.into(),
            property: String::new(),
            expected: None,
            program: Err(Outcome::new(Status::Malformed, why.to_string())),
        }
    }
}

pub(crate) fn unsupported() -> Outcome {
    Outcome::new(
        Status::Unsupported,
        "only unreach-call and no-overflow are supported",
    )
}

#[derive(Deserialize)]
struct Definition {
    format_version: String,
    input_files: Patterns,
    properties: Vec<Property>,
    options: Options,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`input_files` must be a name or a list of names"
)]
enum Patterns {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
struct Property {
    property_file: String,
    expected_verdict: Option<bool>,
}

#[derive(Deserialize)]
struct Options {
    language: String,
    data_model: String,
}

/// The files that a name or a pattern stands for, relative to the file that has it.
pub(crate) fn expand(origin: &Path, pattern: &str) -> Result<Vec<PathBuf>, String> {
    let (folder, pattern) = (origin.parent().unwrap_or(origin), &with_slashes(pattern));
    if folder.join(pattern).is_file() {
        return Ok(vec![folder.join(pattern)]);
    }
    let escaped = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
    let matches = glob::glob(&escaped.join(pattern).to_string_lossy());
    let matches = matches.map_err(|error| format!("`{pattern}`: {}", error.msg))?;
    let files: Result<Vec<_>, _> = matches.collect();
    match files.map_err(|error| error.to_string())? {
        files if files.is_empty() => Err(format!("no file matches `{pattern}`")),
        files => Ok(files),
    }
}

/// The name of a property file, and whether it is checked. Its formula decides, not its name.
pub(crate) fn identify(path: &Path) -> std::io::Result<(String, bool)> {
    let text = read_text(path)?;
    let all: Vec<_> = formulas(&text).map(|(_, formula)| formula).collect();
    Ok(match all[..] {
        [Some(Formula::ErrorCall)] => ("unreach-call".into(), true),
        [Some(Formula::Overflow)] => ("no-overflow".into(), true),
        _ => (stem(path), false),
    })
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// A task for each property of a definition, and the files that it names.
pub(crate) fn read(path: &Path) -> Result<(Vec<Task>, Vec<PathBuf>), String> {
    let text = read_text(path).map_err(|error| error.to_string())?;
    let options = serde_saphyr::options! { with_snippet: false };
    let definition: Definition =
        serde_saphyr::from_str_with_options(&text, options).map_err(|error| error.to_string())?;
    let Options {
        language,
        data_model,
    } = definition.options;
    let version = definition.format_version;
    if version.split('.').next() != Some("2") {
        return Err(format!("its `format_version` is {version}, not 2.0"));
    } else if language != "C" {
        return Err(format!("its `language` is {language}, not C"));
    } else if !["ILP32", "LP64"].contains(&data_model.as_str()) {
        return Err(format!(
            "its `data_model` is {data_model}, not ILP32 or LP64"
        ));
    }
    let patterns = match definition.input_files {
        Patterns::One(pattern) => vec![pattern],
        Patterns::Many(patterns) => patterns,
    };
    let mut files = Vec::new();
    for pattern in patterns {
        files.extend(expand(path, &pattern)?);
    }
    if files.is_empty() || definition.properties.is_empty() {
        return Err("its `input_files` or its `properties` are empty".into());
    }
    let task = |property: Property| {
        let folder = path.parent().unwrap_or(path);
        let file = folder.join(with_slashes(&property.property_file));
        let (name, program) = match identify(&file) {
            Ok((name, true)) => {
                let program = Program {
                    files: files.clone(),
                    property: Some(file),
                    data_model: Some(data_model.clone()),
                };
                (name, Ok(program))
            }
            Ok((name, false)) => (name, Err(unsupported())),
            Err(error) => {
                let why = format!("cannot read {}: {error}", property.property_file);
                (stem(&file), Err(Outcome::new(Status::Malformed, why)))
            }
        };
        let verdict = |holds| if holds { Status::Safe } else { Status::Unsafe };
        Task {
            path: path.into(),
            property: name,
            expected: property.expected_verdict.map(verdict),
            program,
        }
    };
    Ok((definition.properties.into_iter().map(task).collect(), files))
}
