//! One search for each metric that a goal names, and what they come to together.

use crate::describe::{self, notes, regions::region, worst};
use crate::goal::{Goal, Mapping};
use crate::search::{Outcome, Region, Settings, Survey, map, search};
use crate::tuning::{GUIDING_POINTS, LARGE_ULPS, REGION_WORK, TIME_SHARES, budget};
use crate::{Metric, Subject, explain};
use fpverify_cfa::Span;
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::Budget;
use fpverify_report::Diagnostic;
use fpverify_report::search::{ErrorLimit, Magnitude, Search, Status};
use std::time::Instant;

/// The searches for one goal.
#[derive(Clone, Copy, Debug)]
pub struct Campaign<'a> {
    /// What to search for.
    pub goal: &'a Goal,
    /// Points at which the function is known to fail, or to give a NaN or an infinity.
    pub breakdowns: &'a [Vec<Key>],
    /// Where all random choices come from.
    pub seed: u64,
    /// The most threads.
    pub jobs: usize,
    /// When everything must be done.
    pub deadline: Instant,
}

/// What is known of an unstable formula.
#[derive(Clone, Debug)]
pub struct Instability {
    /// The worst error in ULPs outside ill-conditioned regions.
    pub ulps: f64,
    /// The operations that round there, those most to blame first.
    pub places: Vec<Span>,
    /// Points at which it shows, and then points all over the domain.
    pub points: Vec<Vec<Key>>,
}

impl Campaign<'_> {
    /// Searches a function. If a limit is exceeded, the result is about that limit's metric.
    pub fn assess(&self, subject: &Subject) -> (Search, Option<Instability>) {
        let (goal, outcomes) = (self.goal, self.search(subject));
        let exceeded = outcomes.iter().find(|own| self.exceeds(own));
        let mut doubts = (outcomes.iter()).filter_map(|own| notes::doubt(subject, goal, &own.1));
        let reason = doubts.next().filter(|_| exceeded.is_none());
        let (metric, outcome) = exceeded.unwrap_or(&outcomes[0]);
        let mut result = Search {
            metric: metric.name(),
            status: match (exceeded, &reason) {
                (Some(_), _) => Status::Beyond,
                (None, Some(_)) => Status::Unknown,
                (None, None) if goal.limits.is_empty() => Status::Measured,
                (None, None) => Status::Within,
            },
            limits: outcomes.iter().filter_map(|own| self.judge(own)).collect(),
            points: outcome.points,
            assumptions: notes::on_truth(subject, goal),
            sources: subject.program.sources.iter().map(Into::into).collect(),
            ..Search::default()
        };
        if let Some(measured) = &outcome.worst {
            let explanation = explain(subject, measured, self.after(TIME_SHARES[0]));
            result.notes = notes::on_worst(subject, measured, &explanation);
            let is_exhaustive = outcome.is_exhaustive;
            result.worst = Some(worst::worst(
                subject,
                goal,
                measured,
                &explanation,
                is_exhaustive,
            ));
            let is_mapped = match goal.mapping {
                Mapping::Never => false,
                Mapping::IfBeyond => exceeded.is_some(),
                Mapping::Always => true,
            };
            if is_mapped {
                let (live, deadline) = (&outcome.live, self.after(TIME_SHARES[0]));
                let cells = map(subject, *metric, measured, live, self.seed, deadline);
                result.map = describe::map::map(subject, measured, cells);
            }
        }
        result
            .notes
            .extend(notes::on_search(subject, goal, outcome));
        result.notes.retain(|note| Some(note) != reason.as_ref());
        // Against a reference, the error may be the method's. An absolute one is not large at a root.
        let is_large = outcome
            .worst
            .as_ref()
            .is_some_and(|it| it.errors.ulps > LARGE_ULPS);
        let mut instability = None;
        if is_large && !subject.has_reference() && *metric != Metric::Absolute {
            let survey = Survey::new(
                subject,
                subject,
                &outcome.spots,
                self.seed,
                &self.region_budget(),
            );
            let regions = survey.regions(&self.region_budget());
            result.regions = regions.iter().map(|it| region(subject, it)).collect();
            instability = self.instability(subject, &survey, &regions);
        }
        (Search { reason, ..result }, instability)
    }

    fn region_budget(&self) -> Budget {
        let work = REGION_WORK as f64 * self.goal.effort.max(1.0);
        budget(work as u64, self.after(TIME_SHARES[0]))
    }

    fn instability(
        &self,
        subject: &Subject,
        survey: &Survey,
        regions: &[Region],
    ) -> Option<Instability> {
        let unstable: Vec<_> = regions
            .iter()
            .filter(|it| !it.worst.is_ill_conditioned())
            .collect();
        let explanation = explain(
            subject,
            &unstable.first()?.measured,
            self.after(TIME_SHARES[0]),
        );
        let sums = explanation.cancellations.iter().map(|it| it.span);
        let shares = explanation.shares.iter().map(|it| it.span);
        let bad = survey
            .points
            .iter()
            .filter(|it| it.is_large() && !it.is_ill_conditioned());
        let worst = unstable.iter().map(|it| &it.worst);
        let [few, many] = GUIDING_POINTS;
        // The later points were drawn evenly.
        let guides = worst
            .chain(bad.rev().take(few))
            .chain(survey.points.iter().rev().take(many));
        Some(Instability {
            ulps: unstable.iter().map(|it| it.worst.ulps).fold(0.0, f64::max),
            places: sums.chain(shares).chain(explanation.operations).collect(),
            points: guides.map(|it| it.point.clone()).collect(),
        })
    }

    /// The worst error in ULPs that is found in an edited function outside ill-conditioned regions. It
    /// is measured from the exact results of the original, so a wrong edit shows as a large error.
    pub fn error_after(
        &self,
        original: &Subject,
        edited: &Subject,
        before: &Instability,
    ) -> Option<f64> {
        let shape = |it: &Subject| {
            (
                it.inputs.iter().map(|it| it.axis.sort).collect::<Vec<_>>(),
                it.outputs.len(),
            )
        };
        if shape(original) != shape(edited) {
            return None;
        }
        // Other points than those that the edit was fitted to.
        let seed = self.seed.wrapping_add(1);
        Survey::new(
            edited,
            original,
            &before.points,
            seed,
            &self.region_budget(),
        )
        .worst_error(&self.region_budget())
    }

    /// Why limits that `guessed` meets are in doubt, if they are. `literal` is the same function with
    /// no sum taken to round on purpose.
    pub fn doubt_guess(&self, guessed: &Subject, literal: &Subject) -> Option<Diagnostic> {
        let is_unmet = |own: &(Metric, Outcome)| {
            self.exceeds(own) || notes::doubt(literal, self.goal, &own.1).is_some()
        };
        (self.search(literal).iter().any(is_unmet)).then(|| notes::guess(guessed))
    }

    fn search(&self, subject: &Subject) -> Vec<(Metric, Outcome)> {
        let goal = self.goal;
        let limited = goal.limits.iter().map(|limit| limit.0);
        let mut metrics = vec![goal.metric];
        metrics.extend(limited.filter(|&own| own != goal.metric));
        let one = |(done, &metric): (usize, &Metric)| {
            let left = (metrics.len() - done) as f64;
            let settings = Settings {
                metric,
                effort: goal.effort,
                exhaustive: goal.exhaustive,
                seed: self.seed,
                jobs: self.jobs,
                deadlines: TIME_SHARES.map(|share| self.after(share / left)),
            };
            (metric, search(subject, settings, self.breakdowns))
        };
        metrics.iter().enumerate().map(one).collect()
    }

    /// The moment after this share of the time that is left.
    fn after(&self, share: f64) -> Instant {
        let now = Instant::now();
        now + self.deadline.saturating_duration_since(now).mul_f64(share)
    }

    fn judge(&self, (metric, outcome): &(Metric, Outcome)) -> Option<ErrorLimit> {
        let &(_, limit) = self.goal.limits.iter().find(|limit| limit.0 == *metric)?;
        let found = outcome.worst.as_ref().map(|worst| worst.score);
        Some(ErrorLimit {
            metric: metric.name(),
            limit,
            found: found.map(Magnitude),
            exceeded: found.is_some_and(|found| found > limit),
            bound: None,
            proved: false,
        })
    }

    fn exceeds(&self, own: &(Metric, Outcome)) -> bool {
        self.judge(own).is_some_and(|limit| limit.exceeded)
    }
}
