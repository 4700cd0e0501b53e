//! A batch as a page.

use super::run::{Grade, Status};
use super::score::Batch;
use crate::html::{Axis, Plot, Series, Tone, count};
use askama::Template;
use askama::filters::Safe;

const SCRIPT: Safe<&str> = Safe(include_str!("../../assets/batch.js"));

#[derive(Template)]
#[template(path = "batch.html")]
struct Page<'a> {
    batch: &'a Batch,
}

/// The counts, a cactus plot, and a table of the runs to sort and filter.
pub fn page(batch: &Batch) -> String {
    Page { batch }.to_string()
}

impl Page<'_> {
    fn badge(&self) -> (Tone, String) {
        let (total, runs) = (&self.batch.total, self.batch.runs.iter());
        let unlabelled = runs.filter(|run| run.grade == Grade::Unlabelled);
        let failures = unlabelled.filter(|run| run.outcome.verdict == Status::Unsafe);
        match failures.count() {
            _ if total.wrong > 0 => (Tone::Bad, format!("{} WRONG", total.wrong)),
            failures @ 1.. => (Tone::Bad, format!("{failures} UNSAFE")),
            _ if total.errors > 0 => (Tone::Warn, count(total.errors, "error").to_uppercase()),
            _ if self.batch.undecided() > 0 => {
                (Tone::Warn, format!("{} UNDECIDED", self.batch.undecided()))
            }
            _ => (Tone::Good, "NONE WRONG".into()),
        }
    }

    fn headline(&self) -> String {
        let total = &self.batch.total;
        let decided = total.correct + total.wrong + total.unlabelled;
        let runs = count(self.batch.runs.len() - total.unsupported, "run");
        format!(
            "{decided} of {runs} decided, in {:.1} s of CPU time",
            total.cpu_seconds
        )
    }

    fn cactus(&self) -> Plot {
        let curve = |mut seconds: Vec<f64>| {
            seconds.sort_by(f64::total_cmp);
            let points = (1u32..).zip(seconds);
            Series::line(points.map(|(solved, time)| (solved.into(), time.max(0.001))))
        };
        let runs = self.batch.runs.iter();
        let solved = runs.filter(|run| matches!(run.grade, Grade::Correct | Grade::Unlabelled));
        let now = curve(solved.map(|run| run.outcome.cpu_seconds).collect());
        let plot = Plot::new(
            Axis::counting("runs solved"),
            Axis::logarithmic("CPU seconds each"),
        );
        match &self.batch.comparison {
            Some(comparison) => {
                let earlier = curve(comparison.earlier_seconds.clone());
                plot.with(earlier.tone(Tone::Muted).named("earlier"))
                    .with(now.named("now"))
            }
            None => plot.with(now),
        }
        .size(520, 270)
    }
}
