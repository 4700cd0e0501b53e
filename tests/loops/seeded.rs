//! Faults seeded into programs that are proved. A mutant that fails when it is compiled and run must
//! not be proved, though it gets more work than its correct twin took.

use crate::controllers::controller;
use crate::firmware::{KALMAN, QUATERNION, SWEPT, TUNED, WALK};
use crate::{AMPLE, PRELUDE, allowance, fail_to_prove, work_of_proof};
use fastrand::Rng;
use fpverify_cfa::work::in_parallel;
use fpverify_system::testing::corpus;
use std::process::Command;

const EDITS: [(&str, &str); 16] = [
    (" < ", " <= "),
    (" < ", " > "),
    (" <= ", " < "),
    (" > ", " >= "),
    (" >= ", " > "),
    (" == ", " != "),
    (" + ", " - "),
    (" - ", " + "),
    (" * ", " + "),
    (" / ", " * "),
    (" && ", " || "),
    (" || ", " && "),
    (" = ", " += "),
    (" = ", " = 1 + "),
    (" += ", " -= "),
    ("if (", "if (!"),
];

/// A program, and the stretch of it that faults go into.
struct Subject {
    text: String,
    stretch: std::ops::Range<usize>,
}

impl Subject {
    /// The stretch runs from the last `start` to the next line that ends a function.
    fn new(text: String, start: &str) -> Self {
        let start = text.rfind(start).unwrap();
        let stretch = start..start + text[start..].find("\n}").unwrap();
        Self { text, stretch }
    }

    fn mutant(&self, random: &mut Rng) -> String {
        let part = &self.text[self.stretch.clone()];
        let places = EDITS
            .iter()
            .flat_map(|edit| part.match_indices(edit.0).map(move |(at, _)| (at, edit)));
        let places: Vec<_> = places.collect();
        let (at, (old, new)) = places[random.usize(..places.len())];
        let (mut text, at) = (self.text.clone(), self.stretch.start + at);
        text.replace_range(at..at + old.len(), new);
        text
    }
}

/// Whether a search finds inputs on which the compiled program fails.
fn fails_natively(text: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("loop.i"), text).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_fpverify"))
        .args("loop.i --property reach --verdict-only --jobs 1 --json".split(' '))
        .args("--engine search --work 0.03 --confirm-native".split(' '))
        .current_dir(folder.path())
        .output()
        .unwrap();
    serde_json::from_slice::<serde_json::Value>(&output.stdout)
        .is_ok_and(|it| it["native"]["confirmed"] == true)
}

/// Checks this many failing mutants, of all the subjects that are proved in turn.
fn check(subjects: impl Iterator<Item = Subject>, wanted: usize) {
    let jobs = fpverify_cfa::work::cores();
    let subjects = Vec::from_iter(subjects);
    let works = in_parallel(subjects.len(), jobs, |at| {
        work_of_proof(&subjects[at].text, AMPLE)
    });
    let proved = subjects
        .iter()
        .zip(works)
        .filter_map(|(it, work)| Some((it, allowance(work?))));
    let mut random = Rng::with_seed(1);
    let mut mutants =
        (proved.cycle().take(20 * wanted)).map(|(it, work)| (it.mutant(&mut random), work));
    let mut missing = wanted;
    while missing > 0 {
        let batch = Vec::from_iter(mutants.by_ref().take(missing));
        assert!(!batch.is_empty(), "too few mutants fail");
        let checked = in_parallel(batch.len(), jobs, |at| {
            let (text, work) = &batch[at];
            fails_natively(text).then(|| fail_to_prove(text, *work))
        });
        missing -= checked.into_iter().flatten().count();
    }
}

fn controllers(count: u64) -> impl Iterator<Item = Subject> {
    (0..count).map(|seed| Subject::new(controller(seed), "void step"))
}

#[test]
fn faulty_controllers_are_not_proved() {
    check(controllers(4), 16);
}

#[test]
#[ignore = "long"]
fn long_faulty_controllers_are_not_proved() {
    check(controllers(200), 2_000);
}

#[test]
#[ignore = "long"]
fn long_faulty_firmware_is_not_proved() {
    let subject = |body| {
        Subject::new(
            format!("{PRELUDE}int main(void) {{ {body}\n}}\n"),
            "for (;;)",
        )
    };
    check(
        [QUATERNION, KALMAN, TUNED, SWEPT, WALK]
            .into_iter()
            .map(subject),
        100,
    );
}

#[test]
#[ignore = "long"]
fn long_faulty_reactive_tasks_are_not_proved() {
    let Some(folder) = corpus("reactive") else {
        return;
    };
    let table = std::fs::read_to_string(folder.join("tasks.tsv")).unwrap();
    let subject = |row: &str| {
        let text = std::fs::read_to_string(folder.join(row.split('\t').next().unwrap())).unwrap();
        Subject::new(text, "void step")
    };
    check(table.lines().skip(1).map(subject), 3_000);
}
