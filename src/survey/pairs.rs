//! Pairs a function that is called again and again with the one that sets up its state.

use super::outline::{InputHint, Outline, Parameter, Shape};
use std::collections::HashMap;

/// The words in the name of a function that sets a state up, the surest first.
const INIT_WORDS: [&str; 8] = [
    "init",
    "initialize",
    "initialise",
    "setup",
    "create",
    "begin",
    "start",
    "reset",
];
/// The words in the name of one that advances it.
const STEP_WORDS: [&str; 17] = [
    "step",
    "update",
    "process",
    "run",
    "tick",
    "loop",
    "filter",
    "apply",
    "compute",
    "calc",
    "calculate",
    "feed",
    "push",
    "execute",
    "task",
    "isr",
    "handler",
];

/// A call for `--init`.
#[derive(Clone, Debug)]
pub struct InitHint {
    /// The call, in C.
    pub call: String,
    /// The numbers among its arguments.
    pub inputs: Vec<InputHint>,
    /// Whether it has no other arguments than those and the [states](Self::states).
    pub is_complete: bool,
    /// The parameters of the other function that it is given.
    pub states: Vec<String>,
}

/// The words of a name in `snake_case` or `camelCase`, in small letters.
fn words(name: &str) -> Vec<String> {
    let joins = |a: &u8, b: &u8| {
        *a != b'_' && *b != b'_' && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let parts = name.as_bytes().chunk_by(joins).filter(|part| *part != b"_");
    parts
        .map(|part| String::from_utf8_lossy(part).to_lowercase())
        .collect()
}

pub(super) fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name)
        .iter()
        .any(|word| wanted.contains(&word.as_str()))
}

/// What a function keeps state in: structs that it is given, and variables of its file.
fn states(function: &Outline, counts_const: bool) -> impl Iterator<Item = String> {
    let structs = function
        .parameters
        .iter()
        .filter_map(move |parameter| match &parameter.shape {
            Shape::State { key, is_const } if counts_const || !is_const => Some(key.clone()),
            _ => None,
        });
    structs.chain(
        function
            .globals
            .iter()
            .map(|(name, _)| format!("{}:{name}", function.file.display())),
    )
}

/// The functions that seem to set something up, by what that is.
pub(super) struct Inits<'a>(HashMap<String, Vec<&'a Outline>>);

impl<'a> Inits<'a> {
    pub fn new(all: &'a [Outline]) -> Self {
        let mut inits = HashMap::<_, Vec<_>>::new();
        for function in all.iter().filter(|it| has_word(&it.name, &INIT_WORDS)) {
            states(function, false)
                .for_each(|state| inits.entry(state).or_default().push(function));
        }
        Self(inits)
    }

    /// The likeliest init of a function, if that seems to be a step.
    pub fn find(&self, step: &Outline) -> Option<InitHint> {
        let own = words(&step.name);
        let is_named = has_word(&step.name, &STEP_WORDS);
        if has_word(&step.name, &INIT_WORDS) || !is_named && has_word(&step.name, &["set", "get"]) {
            return None;
        }
        let rank = |init: &&&Outline| {
            let words = words(&init.name);
            let sureness = INIT_WORDS
                .iter()
                .position(|word| words.iter().any(|own| own == word));
            (
                sureness.map(|at| at.max(2)),
                words.iter().filter(|word| !own.contains(word)).count(),
            )
        };
        // With no such name, it takes an init that is called the same but for that word.
        let fits = |init: &&&Outline| {
            let is_visible = !init.is_static || init.file == step.file;
            is_visible
                && (is_named || rank(init).1 == 1 && words(&init.name).len() == own.len() + 1)
        };
        let inits = states(step, true)
            .filter_map(|state| self.0.get(&state))
            .flatten();
        inits
            .filter(fits)
            .min_by_key(rank)
            .map(|init| call(init, step))
    }
}

fn call(init: &Outline, step: &Outline) -> InitHint {
    let (mut inputs, mut states, mut is_complete) = (Vec::new(), Vec::new(), true);
    let key = |parameter: &Parameter| match &parameter.shape {
        Shape::State { key, .. } => Some(key.clone()),
        _ => None,
    };
    let mut argument = |parameter: &Parameter| {
        let is_same = |own: &&Parameter| {
            key(parameter).is_some() && key(own) == key(parameter) && !states.contains(&own.name)
        };
        if let Some(own) = step.parameters.iter().find(is_same) {
            states.push(own.name.clone());
            return own.name.clone();
        }
        let names = step.parameters.iter().map(|it| &it.name);
        let mut taken = names.chain(
            step.globals
                .iter()
                .chain(&init.globals)
                .map(|(name, _)| name),
        );
        let prefix = if taken.any(|name| *name == parameter.name) {
            "init_"
        } else {
            ""
        };
        let name = format!("{prefix}{}", parameter.name);
        match (&parameter.shape, parameter.inputs.first()) {
            (Shape::Integer | Shape::Float, Some(input)) => inputs.push(InputHint {
                name: name.clone(),
                ..input.clone()
            }),
            _ => is_complete = false,
        }
        name
    };
    let arguments: Vec<_> = init.parameters.iter().map(&mut argument).collect();
    InitHint {
        call: format!("{}({})", init.name, arguments.join(", ")),
        inputs,
        is_complete,
        states,
    }
}
