//! The context that a run is in, which decides whether switched code perturbs.

use crate::plan::Contexts;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Tracker<'p> {
    wanted: &'p Contexts,
    pub current: String,
    /// The contexts in which operations were done, in order.
    pub noted: Vec<String>,
    known: FxHashSet<String>,
    /// The line of output that has not ended yet.
    line: Vec<u8>,
    occurrences: FxHashMap<String, u64>,
}

impl<'p> Tracker<'p> {
    pub fn new(wanted: &'p Contexts) -> Self {
        Self {
            wanted,
            current: String::new(),
            noted: Vec::new(),
            known: FxHashSet::default(),
            line: Vec::new(),
            occurrences: FxHashMap::default(),
        }
    }

    pub fn is_chosen(&self) -> bool {
        match self.wanted {
            Contexts::All => true,
            Contexts::Discover(_) => false,
            Contexts::Only(_, names) => names.contains(&self.current),
        }
    }

    /// Notes that an operation was done in the current context.
    pub fn note(&mut self) {
        if matches!(self.wanted, Contexts::Discover(_)) && self.known.insert(self.current.clone()) {
            self.noted.push(self.current.clone());
        }
    }

    /// The context that follows this output, if a line ends in it.
    pub fn after_printing(&mut self, text: &[u8]) -> Option<String> {
        let mut context = None;
        for part in text.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(part);
            if part.ends_with(b"\n") {
                let pattern = pattern(&String::from_utf8_lossy(&std::mem::take(&mut self.line)));
                let occurrence = self.occurrences.entry(pattern.clone()).or_default();
                *occurrence += 1;
                context = Some(format!("{occurrence} {pattern}"));
            }
        }
        context
    }
}

fn pattern(line: &str) -> String {
    let has_digit = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
    let words = line
        .split_whitespace()
        .map(|word| match word.split_once('=') {
            Some((name, value)) if has_digit(value) => format!("{name}=*"),
            _ if has_digit(word) => "*".into(),
            _ => word.into(),
        });
    words.collect::<Vec<_>>().join(" ")
}
