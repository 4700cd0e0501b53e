//! The page of a verification: the source on one side, and what was found on the other.

mod automaton;
mod checks;
mod failure;
mod loops;
mod sources;
mod steps;

use super::{Tone, code, count, prose};
use crate::diff::Diff;
use crate::wording::{promise, sentence};
use crate::{
    Backdrop, Counterexample, Engine, EngineKind, Localization, Perturbations, Repair, Spread,
    Verdict, Verification,
};
use askama::Template;
use askama::filters::Safe;
use automaton::Drawing;
use checks::{Check, checks};
use failure::Failure;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sources::Sources;
use steps::{MAX_EXPRESSIONS, Steps};

const STYLE: Safe<&str> = Safe(include_str!("../../../assets/verification.css"));
const SCRIPT: Safe<&str> = Safe(concat!(
    include_str!("../../../assets/source.js"),
    include_str!("../../../assets/run.js"),
    include_str!("../../../assets/values.js"),
    include_str!("../../../assets/state.js"),
    include_str!("../../../assets/trace.js"),
    include_str!("../../../assets/verification.js"),
));

/// The most rows of a list that are shown; the JSON has them all.
const MAX_ROWS: usize = Backdrop::MOST_CHECKS;
const MAIN_REASONS: usize = 3;

#[derive(Template)]
#[template(path = "verification/page.html")]
struct Page<'a> {
    result: &'a Verification,
    backdrop: &'a Backdrop,
    /// That of the verdict, and then the others that have been localized.
    failures: Vec<Failure<'a>>,
    checks: Vec<Check<'a>>,
    sources: Sources<'a>,
}

/// A verification as one self-contained HTML file.
pub fn verification_page(result: &Verification, backdrop: &Backdrop) -> String {
    let nothing = Localization::default();
    let all = result.failures().enumerate();
    let explained = all.filter(|(at, (_, found))| *at == 0 || found.is_some());
    let failures = explained.map(|(_, (run, found))| Failure::new(run, found.unwrap_or(&nothing)));
    let checks = checks(result, backdrop);
    let page = Page {
        result,
        backdrop,
        failures: failures.collect(),
        sources: Sources::new(result, backdrop, &checks),
        checks,
    };
    page.to_string()
}

impl Verdict {
    pub(crate) fn tone(&self) -> Tone {
        match self {
            Self::Safe => Tone::Good,
            Self::Unsafe => Tone::Bad,
            Self::Unknown => Tone::Warn,
        }
    }
}

impl Page<'_> {
    fn steps(&self) -> Vec<Steps<'_>> {
        let room = MAX_EXPRESSIONS / self.failures.len().max(1);
        let all = self.failures.iter().map(|it| {
            let named: Vec<_> = it
                .faults
                .iter()
                .filter_map(|fault| it.step_of(fault))
                .collect();
            Steps::new(&it.found.trace, &it.loops, &named, room, &self.sources)
        });
        all.collect()
    }

    fn has_faults(&self) -> bool {
        self.failures.iter().any(|it| !it.faults.is_empty())
    }

    fn has_trace(&self) -> bool {
        self.failures
            .iter()
            .any(|it| !it.found.trace.steps.is_empty())
    }

    fn has_story(&self) -> bool {
        self.failures.iter().any(Failure::has_story)
    }

    /// The number by which a failing run is selected, from 1, if there is a choice.
    fn number_of(&self, run: &Counterexample) -> Option<usize> {
        let position = self.failures.iter().position(|it| it.run == run)?;
        (self.failures.len() > 1).then_some(position + 1)
    }

    fn drawings(&self) -> Vec<Drawing<'_>> {
        let automata = self.backdrop.automata.iter();
        automata.map(|it| Drawing::new(it, &self.sources)).collect()
    }

    fn other_failures(&self) -> usize {
        let failures = self.checks.iter().filter(|check| check.run.is_some());
        failures.count().saturating_sub(self.failures.len())
    }

    fn method(&self) -> &'static str {
        let Engine::Solver(engine) = self.result.engine else {
            return "Every run was covered.";
        };
        match engine {
            EngineKind::Execute => {
                "Running the program settled it, with no search over its inputs."
            }
            EngineKind::Prune => {
                "The inputs were split into cases, and bounds or algebra rule out a failure in \
                 each. They allow for every rounding error."
            }
            EngineKind::Enumerate => "Every input that ranges could not rule out was tried.",
            EngineKind::Invariants => {
                "Facts that hold at every turn of each loop rule out a failure, however long \
                 the loops run."
            }
            EngineKind::Sat => {
                "Every operation was encoded bit for bit, and a solver showed that no inputs \
                 lead to a failure. Every loop was shown to end within its unwinding."
            }
            _ => "Every run was covered.",
        }
    }
}

impl Repair {
    /// The patch as an address, which keeps every byte. An attribute would lose carriage returns.
    fn address(&self) -> String {
        let escaped = percent_encode(&self.bytes, NON_ALPHANUMERIC);
        format!("data:application/octet-stream,{escaped}")
    }

    /// Whether the clipboard, which holds only text, can carry the patch.
    fn is_text(&self) -> bool {
        self.bytes == self.diff.as_bytes()
    }
}

/// What to try, with the options in it set as code.
fn advice(help: &str) -> String {
    let word = |word: &str| match word.trim_end_matches(',') {
        option if option.starts_with("--") => format!("`{option}`{}", &word[option.len()..]),
        _ => word.into(),
    };
    sentence(&Vec::from_iter(help.split(' ').map(word)).join(" "))
}

/// A size that only needs two digits.
fn roughly(size: &Option<f64>) -> String {
    match *size {
        Some(0.0) => "0".into(),
        Some(size) => format!("{size:.1e}"),
        None => "not finite".into(),
    }
}

fn changes_nothing(all: &Perturbations) -> bool {
    experiments(all)
        .iter()
        .all(|(_, effect)| effect.outcomes_changed == 0.0 && effect.spread == Some(0.0))
}

fn experiments(all: &Perturbations) -> [(&'static str, &Spread); 2] {
    [
        ("This alone", &all.suspects),
        ("Everything else", &all.others),
    ]
}
