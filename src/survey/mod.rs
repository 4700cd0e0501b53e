//! Finds what is worth checking in a project: the functions that compute with floats, and those that
//! set up their state. These are guesses from types and names, for a person to look over.

mod outline;
mod pairs;

pub use outline::InputHint;
pub use pairs::InitHint;

use crate::{CompileOptions, Error};
use fpverify_cfa::work::in_parallel;
use fpverify_frontend::{self as frontend, Cache};
use outline::{Outline, Parameter, Shape};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// The words in the name of a parameter that says how long an array is.
const LENGTH_WORDS: [&str; 8] = ["n", "len", "length", "size", "count", "num", "nb", "dim"];

/// What a project has to check.
#[derive(Debug, Default)]
pub struct Survey {
    /// The functions, in the order of their files.
    pub functions: Vec<Candidate>,
    /// The files that could not be compiled.
    pub skipped: Vec<(PathBuf, Error)>,
}

/// A function that other files can call, and that computes with floats or calls one that does.
#[derive(Debug)]
pub struct Candidate {
    /// Its name.
    pub name: String,
    /// The file and line of its definition.
    pub place: String,
    /// A C file that has it, or that includes it.
    pub file: PathBuf,
    /// Whether each file that includes its header has a copy.
    pub is_static: bool,
    /// What can take a range.
    pub inputs: Vec<InputHint>,
    /// Each pointer that seems to lead to an array, with the parameter that seems to be its length.
    pub lengths: Vec<(String, String)>,
    /// The call that seems to set up its state.
    pub init: Option<InitHint>,
}

/// Surveys the files of the compile commands, or else of the pool.
pub fn survey(options: &CompileOptions) -> Result<Survey, Error> {
    let cache = Cache::default();
    let files = frontend::project_files(options, &cache)?;
    let outline = |at: usize| {
        frontend::compile_alone(&files[at], options, &cache).map(|mut unit| {
            fpverify_cfa::pass::simplify(&mut unit.program);
            outline::of_unit(&unit, &files[at])
        })
    };
    let (mut all, mut skipped) = (Vec::new(), Vec::new());
    for (file, outlines) in files
        .iter()
        .zip(in_parallel(files.len(), options.jobs.max(1), outline))
    {
        match outlines {
            Ok(outlines) => all.extend(outlines),
            Err(error) => skipped.push((file.clone(), error.into())),
        }
    }
    let mut seen = HashSet::new();
    all.retain(|it: &Outline| seen.insert((it.name.clone(), it.place.clone())));
    let (computing, inits) = (computing(&all), pairs::Inits::new(&all));
    let wanted = all
        .iter()
        .filter(|it| it.name != "main" && (it.computes || computing.contains(it.name.as_str())));
    let functions = wanted.map(|it| candidate(it, inits.find(it))).collect();
    Ok(Survey { functions, skipped })
}

/// The names of the functions that call one of another file that computes, through any number of calls.
fn computing(all: &[Outline]) -> HashSet<&str> {
    let mut callers = HashMap::<_, Vec<_>>::new();
    for function in all {
        function.calls.iter().for_each(|callee| {
            callers
                .entry(callee.as_str())
                .or_default()
                .push(function.name.as_str())
        });
    }
    let mut pending: Vec<_> = all
        .iter()
        .filter(|it| it.computes)
        .map(|it| it.name.as_str())
        .collect();
    let mut found = HashSet::new();
    while let Some(name) = pending.pop() {
        pending.extend(
            callers
                .remove(name)
                .into_iter()
                .flatten()
                .filter(|caller| found.insert(*caller)),
        );
    }
    found
}

fn candidate(function: &Outline, init: Option<InitHint>) -> Candidate {
    // After an init, the state is no input.
    let set_up = init.as_ref().filter(|init| init.is_complete);
    let is_input =
        |parameter: &&Parameter| set_up.is_none_or(|init| !init.states.contains(&parameter.name));
    let parameters = function.parameters.iter().filter(is_input);
    let globals = function
        .globals
        .iter()
        .filter(|_| set_up.is_none())
        .flat_map(|(_, inputs)| inputs);
    let is_length =
        |it: &&Parameter| it.shape == Shape::Integer && pairs::has_word(&it.name, &LENGTH_WORDS);
    // With several, it takes more than their names to tell which is whose.
    let length = match function
        .parameters
        .iter()
        .filter(is_length)
        .collect::<Vec<_>>()[..]
    {
        [only] => Some(&only.name),
        _ => None,
    };
    let arrays = parameters.clone().filter(|it| it.shape == Shape::Numbers);
    Candidate {
        name: function.name.clone(),
        place: function.place.clone(),
        file: function.file.clone(),
        is_static: function.is_static,
        lengths: arrays
            .filter_map(|array| Some((array.name.clone(), length?.clone())))
            .collect(),
        inputs: parameters
            .flat_map(|it| &it.inputs)
            .chain(globals)
            .cloned()
            .collect(),
        init,
    }
}
