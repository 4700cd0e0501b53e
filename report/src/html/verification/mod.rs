//! The page of a verification: the source on one side, and what was found on the other.

mod automaton;
mod checks;
mod loops;
mod sources;
mod steps;

use super::{Tone, code, count, prose};
use crate::diff::Diff;
use crate::wording::{promise, sentence};
use crate::{
    Backdrop, Cause, Engine, EngineKind, Fault, Localization, Perturbations, Spread, Verdict,
    Verification,
};
use askama::Template;
use askama::filters::Safe;
use automaton::Drawing;
use checks::{Check, checks};
use loops::Loop;
use sources::Sources;
use steps::Steps;

const STYLE: Safe<&str> = Safe(include_str!("../../../assets/verification.css"));
const SCRIPT: Safe<&str> = Safe(concat!(
    include_str!("../../../assets/source.js"),
    include_str!("../../../assets/values.js"),
    include_str!("../../../assets/trace.js"),
    include_str!("../../../assets/verification.js"),
));

/// The most rows of a list that are shown; the JSON has them all.
const MAX_ROWS: usize = Backdrop::MOST_CHECKS;
const MAX_FAULTS: usize = 25;
const MAIN_REASONS: usize = 3;

#[derive(Template)]
#[template(path = "verification/page.html")]
struct Page<'a> {
    result: &'a Verification,
    backdrop: &'a Backdrop,
    found: &'a Localization,
    faults: &'a [Fault],
    checks: Vec<Check<'a>>,
    loops: Vec<Loop>,
    sources: Sources<'a>,
}

/// A verification as one self-contained HTML file.
pub fn verification_page(result: &Verification, backdrop: &Backdrop) -> String {
    let nothing = Localization::default();
    let found = result.verdict.localization().unwrap_or(&nothing);
    let checks = checks(result, backdrop);
    let page = Page {
        result,
        backdrop,
        found,
        faults: &found.faults[..found.faults.len().min(MAX_FAULTS)],
        loops: loops::find(&found.trace),
        sources: Sources::new(result, backdrop, &checks),
        checks,
    };
    page.to_string()
}

impl Verdict {
    fn tone(&self) -> Tone {
        match self {
            Self::Safe => Tone::Good,
            Self::Unsafe => Tone::Bad,
            Self::Unknown => Tone::Warn,
        }
    }
}

impl Page<'_> {
    fn steps(&self) -> Steps<'_> {
        Steps::new(&self.found.trace, &self.loops, &self.sources)
    }

    fn drawings(&self) -> Vec<Drawing<'_>> {
        let automata = self.backdrop.automata.iter();
        automata.map(|it| Drawing::new(it, &self.sources)).collect()
    }

    fn other_failures(&self) -> usize {
        let failures = self.checks.iter().filter(|check| check.run.is_some());
        failures.count().saturating_sub(1)
    }

    /// The loop that shows the likeliest fault at work.
    fn loop_of(&self, fault: &Fault) -> Option<&Loop> {
        let extent = fault.extents.first().filter(|_| fault.rank == 1)?;
        let shows = |it: &&Loop| it.lines.contains(&(extent.file, extent.line));
        let is_about_numbers = fault.cause != Cause::Logic;
        self.loops.iter().rfind(shows).filter(|_| is_about_numbers)
    }

    /// The parts of an invariant, each with whether the one before it had that part too.
    fn conjuncts(&self, at: &usize) -> Vec<(&str, bool)> {
        let parts = |at: usize| self.found.abstract_trace[at].invariant.split(" && ");
        let is_old = |part| *at > 0 && parts(at - 1).any(|earlier| earlier == part);
        parts(*at).map(|part| (part, is_old(part))).collect()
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
