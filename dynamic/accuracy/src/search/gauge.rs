//! Scores points as cheaply as will do, and keeps what is learnt.

use crate::filter::{Filter, Grade, Reading};
use crate::oracle;
use crate::skip::tally;
use crate::tuning::Work;
use crate::tuning::{BREAKDOWNS_PER_PIECE, CLOCK_WORK, MAX_BREAKDOWNS, POINT_WORK};
use crate::tuning::{budget, counted};
use crate::{Metric, Skip, Skipped, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::Budget;
use std::time::Instant;

/// A point with its fitness. That is its score or, below zero, how near it is to having one.
#[derive(Clone, Debug)]
pub(super) struct Spot {
    pub point: Vec<Key>,
    pub fitness: f64,
}

impl Spot {
    /// Less fit than any point.
    pub const NONE: Self = Self {
        point: Vec::new(),
        fitness: f64::NEG_INFINITY,
    };

    /// Moves to a point if that is at least as fit.
    pub fn offer(&mut self, point: &[Key], fitness: f64) {
        if fitness >= self.fitness {
            point.clone_into(&mut self.point);
            self.fitness = fitness;
        }
    }
}

/// What some points have shown.
#[derive(Clone, Debug)]
pub(super) struct Findings {
    /// The point with the highest lower bound on its score.
    pub worst: Spot,
    /// Likewise among those whose exact run may take another path, so that the bound is a guess.
    pub suspect: Spot,
    /// Points at which the function fails or gives no finite result, though the exact run may not.
    pub breakdowns: Vec<Vec<Key>>,
    pub points: u64,
    /// How many of them may be far worse than they were taken for.
    pub doubtful: u64,
    pub skipped: Vec<Skipped>,
    /// Whether the deadline cut the work short.
    pub is_cut_short: bool,
}

impl Findings {
    pub fn new() -> Self {
        Self {
            worst: Spot::NONE,
            suspect: Spot::NONE,
            breakdowns: Vec::new(),
            points: 0,
            doubtful: 0,
            skipped: Vec::new(),
            is_cut_short: false,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (own, new) in [
            (&mut self.worst, &other.worst),
            (&mut self.suspect, &other.suspect),
        ] {
            if new.fitness > own.fitness {
                own.clone_from(new);
            }
        }
        let room = MAX_BREAKDOWNS.saturating_sub(self.breakdowns.len());
        self.breakdowns
            .extend(other.breakdowns.iter().take(room).cloned());
        self.points += other.points;
        for skipped in &other.skipped {
            tally(
                &mut self.skipped,
                &skipped.reason,
                &skipped.point,
                skipped.count,
            );
        }
        self.is_cut_short |= other.is_cut_short;
    }
}

/// When the oracle is asked about a point that the filter is not sure of.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rigour {
    /// The relative difference between scores that does not matter.
    pub tolerance: f64,
    /// The work that the oracle may do for each unit of the filter's.
    pub ratio: f64,
    /// The most that it may do for one point.
    pub most: Work,
}

#[derive(Clone)]
pub(super) struct Gauge<'s> {
    subject: &'s Subject,
    metric: Metric,
    deadline: Instant,
    pub filter: Filter<'s>,
    pub rigour: Rigour,
    pub findings: Findings,
    pub oracle_work: Work,
    /// The part of the filter's work that went into second, finer readings.
    pub fine_work: Work,
    next_look: Work,
}

impl<'s> Gauge<'s> {
    pub fn new(subject: &'s Subject, metric: Metric, rigour: Rigour, deadline: Instant) -> Self {
        Self {
            subject,
            metric,
            deadline,
            filter: Filter::new(subject, metric),
            rigour,
            findings: Findings::new(),
            oracle_work: 0,
            fine_work: 0,
            next_look: 0,
        }
    }

    /// Forgets the findings and the work, and keeps the paths.
    pub fn restart(&mut self) -> Findings {
        (self.filter.work, self.fine_work) = (0, 0);
        (self.oracle_work, self.next_look) = (0, 0);
        std::mem::replace(&mut self.findings, Findings::new())
    }

    /// Whether there is time left, and the filter has done less than this work.
    pub fn is_within(&mut self, work: Work) -> bool {
        if self.filter.work + self.oracle_work >= self.next_look {
            self.next_look = self.filter.work + self.oracle_work + CLOCK_WORK;
            self.findings.is_cut_short |= Instant::now() > self.deadline;
        }
        self.filter.work < work && !self.findings.is_cut_short
    }

    /// The fitness of a point. Below `bar`, a lower bound will do.
    pub fn fitness(&mut self, point: &[Key], bar: f64) -> f64 {
        let reading = self.read(point, bar);
        let is_breakdown = match &reading {
            Ok(Reading { low, high, .. }) => {
                low.is_finite() && high.is_infinite() && self.filter.has_special_output()
            }
            Err(skip) => self.may_be_breakdown(skip),
        };
        if is_breakdown && self.findings.breakdowns.len() < BREAKDOWNS_PER_PIECE {
            self.findings.breakdowns.push(point.into());
        }
        match reading {
            Ok(Reading {
                low,
                high,
                may_diverge,
            }) => {
                let findings = &mut self.findings;
                findings.doubtful += u64::from(may_diverge || high > 2.0 * low.max(bar));
                let best = if may_diverge {
                    &mut findings.suspect
                } else {
                    &mut findings.worst
                };
                if low > best.fitness {
                    best.offer(point, low);
                }
                low
            }
            Err(skip) => {
                tally(&mut self.findings.skipped, &skip, point, 1);
                match skip {
                    Skip::Assumption(_) => -1.0 / (1.0 + self.filter.progress()),
                    _ => -2.0,
                }
            }
        }
    }

    /// The score of a point, if it has one. Below `bar`, a lower bound will do. The oracle must have
    /// no limit on its ratio, and is also asked at once where the function fails.
    pub fn score(&mut self, point: &[Key], bar: f64) -> Option<f64> {
        match self.read(point, bar) {
            Ok(reading) => Some(reading.low),
            Err(skip) if self.may_be_breakdown(&skip) => {
                let budget = budget(self.rigour.most, self.deadline);
                self.measure(point, &budget).ok()
            }
            Err(_) => None,
        }
    }

    /// Whether the function has failed at the last point, where the exact run may not.
    fn may_be_breakdown(&self, skip: &Skip) -> bool {
        skip.is_failure() && (self.filter.may_diverge || self.subject.has_reference())
    }

    fn measure(&mut self, point: &[Key], budget: &Budget) -> Result<f64, Skip> {
        let (measured, work) =
            counted(|| oracle::measure(self.subject, point, self.metric, budget));
        self.oracle_work += work;
        Ok(measured?.score)
    }

    /// Has the oracle score a point, with no help from the filter. It may take the rest of `work`.
    pub fn consult(&mut self, point: &[Key], work: Work) {
        let budget = budget(work.saturating_sub(self.oracle_work), self.deadline);
        if let Ok(score) = self.measure(point, &budget) {
            self.findings.worst.offer(point, score);
        }
        self.oracle_work += POINT_WORK[0];
        self.findings.points += 1;
    }

    fn read(&mut self, point: &[Key], bar: f64) -> Result<Reading, Skip> {
        self.filter.work += POINT_WORK[0] + POINT_WORK[1] * point.len() as Work;
        self.findings.points += 1;
        let Rigour {
            tolerance,
            ratio,
            most,
        } = self.rigour;
        let is_vague = |reading: Reading, tolerance: f64| {
            reading.may_diverge || reading.high > reading.low.max(bar) * (1.0 + tolerance)
        };
        let mut reading = self.filter.read(point, Grade::Quick)?;
        if self.filter.has_called && is_vague(reading, tolerance / 8.0) {
            let before = self.filter.work;
            reading = self.filter.read(point, Grade::Fine)?;
            self.fine_work += self.filter.work - before;
        }
        if !is_vague(reading, tolerance)
            || self.oracle_work as f64 > ratio * self.filter.work as f64
        {
            return Ok(reading);
        }
        let budget = budget(most, self.deadline);
        match self.measure(point, &budget) {
            Ok(score) => Ok(Reading {
                low: score,
                high: score,
                may_diverge: false,
            }),
            // What was too dear for now is left to the filter.
            Err(Skip::Unsettled) if budget.is_spent() && ratio.is_finite() => Ok(reading),
            Err(skip) => Err(skip),
        }
    }
}
