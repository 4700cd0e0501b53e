//! The plan of a search.
//!
//! A few points show what a run costs. Then each cell of the domain is surveyed, and the spots
//! found compete through tiers: fewer go on to each, with more effort. Every piece of work has its
//! own seed and counted budget, and results merge in a fixed order, so threads change nothing.
//!
//! Dropping the weaker spots while the effort on the others rises is successive halving (Jamieson and
//! Talwalkar, "Non-stochastic Best Arm Identification and Hyperparameter Optimization", 2016).

mod domain;
mod exhaustive;
mod explorer;
mod gauge;
mod judge;
mod map;
mod regions;

pub use exhaustive::MAX_EXHAUSTIVE;
pub(crate) use map::{ErrorMap, Ruler, map};
pub(crate) use regions::{Region, Survey};

use crate::filter::used_inputs;
use crate::oracle;
use crate::skip::tally;
use crate::subject::Kind;
use crate::tuning::Work;
use crate::tuning::{
    BREAKDOWN_WORK, CONFIRMING_WORK, DOUBTFUL_SHARE, MAX_NODES, PILOT_POINTS, PILOT_WORK,
    PLAIN_PIECES, POINTS, SURVEY_SHARE, TIERS, WORK_BOUNDS,
};
use crate::tuning::{budget, counted};
use crate::{Measurement, Metric, Skipped, Subject};
use domain::{Cell, Domain, Scale};
use explorer::Explorer;
use fastrand::Rng;
use fpverify_cfa::axis::Key;
use gauge::{Findings, Gauge, Rigour, Spot};
use std::time::Instant;

/// What to search for, and how hard.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// What to maximize.
    pub metric: Metric,
    /// A factor on the work.
    pub effort: f64,
    /// Whether to try every point. There may be at most [`MAX_EXHAUSTIVE`].
    pub exhaustive: bool,
    /// Where all random choices come from.
    pub seed: u64,
    /// The most threads.
    pub jobs: usize,
    /// When to stop searching, and when to stop confirming.
    pub deadlines: [Instant; 2],
}

/// What a search found.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The worst error, if any point has one.
    pub worst: Option<Measurement>,
    /// The best points of the cells, which lie at the roots and the other places of large error.
    pub spots: Vec<Vec<Key>>,
    /// How many points were tried.
    pub points: u64,
    /// Those that have no error.
    pub skipped: Vec<Skipped>,
    /// The inputs that vary and, if any is, are known to matter.
    pub live: Vec<usize>,
    /// Whether most points of a first, even draw have no result although they meet the assumptions.
    pub is_mostly_skipped: bool,
    /// Whether the deadline ended the search.
    pub is_cut_short: bool,
    /// Whether every point was accounted for, so that none is worse.
    pub is_exhaustive: bool,
}

/// Finds the point with the worst error. `breakdowns` are points at which the function is known to
/// fail, or to give a NaN or an infinity.
pub fn search(subject: &Subject, settings: Settings, breakdowns: &[Vec<Key>]) -> Outcome {
    let mut search = Search::start(subject, settings);
    search.findings.breakdowns.splice(..0, breakdowns.to_vec());
    search.explore();
    if settings.exhaustive {
        search.exhaust();
    }
    search.conclude()
}

struct Search<'s> {
    subject: &'s Subject,
    settings: Settings,
    domain: Domain,
    /// What each piece of work starts from.
    gauge: Gauge<'s>,
    rng: Rng,
    /// The work of a typical point, and of the whole search.
    cost: f64,
    budget: f64,
    findings: Findings,
    is_mostly_skipped: bool,
    /// The runners-up, in case the oracle does not confirm the worst point.
    candidates: Vec<Spot>,
    surveyed: Vec<Spot>,
}

impl<'s> Search<'s> {
    /// Learns what a point costs, which inputs matter, and how often the oracle is needed.
    fn start(subject: &'s Subject, settings: Settings) -> Self {
        let rigour = Rigour {
            tolerance: 0.01,
            ratio: f64::MAX,
            most: PILOT_WORK / 10,
        };
        let mut rng = Rng::with_seed(settings.seed);
        let blind = Domain::new(subject, Default::default());
        let gauge = Gauge::new(subject, settings.metric, rigour, settings.deadlines[0]);
        let mut pilot = Explorer::new(gauge, &blind, rng.fork());
        let (mut costs, mut doubts) = (Vec::new(), 0);
        // Later, few points are near enough to the worst to need a finer reading.
        let quick_work = |gauge: &Gauge| gauge.filter.work - gauge.fine_work;
        let scales = [Scale::Value, Scale::Moderate].into_iter().cycle();
        for scale in scales.take(if blind.live.is_empty() {
            1
        } else {
            PILOT_POINTS
        }) {
            let before = (quick_work(&pilot.gauge), pilot.gauge.oracle_work);
            if !costs.is_empty() && !pilot.gauge.is_within(PILOT_WORK.saturating_sub(before.1)) {
                break;
            }
            pilot.best = Spot::NONE;
            pilot.draw(Cell::whole(scale));
            costs.push((
                pilot.best.fitness >= 0.0,
                quick_work(&pilot.gauge) - before.0,
            ));
            doubts += usize::from(pilot.gauge.oracle_work > before.1);
        }
        let mut gauge = pilot.gauge;
        // Later points crowd where there is an error to climb, so only these show the share.
        let measured = costs.iter().filter(|cost| cost.0).count() as u64;
        let skipped = gauge.findings.skipped.iter().filter(|it| it.is_notable());
        let is_mostly_skipped = skipped.map(|it| it.count).sum::<u64>() > measured;
        let needs_oracle = 2 * doubts > costs.len();
        // A point that has no result says little about those that do.
        let has_result = costs.iter().any(|cost| cost.0);
        costs.retain(|cost| cost.0 == has_result);
        costs.sort_unstable();
        let cost = costs[costs.len() / 2].1 as f64;

        let domain = Domain::new(subject, gauge.filter.ingredients());
        let points =
            POINTS * (domain.live.len() as f64).sqrt() * if has_result { 1.0 } else { 4.0 };
        let [least, most] = WORK_BOUNDS;
        let budget = (points * cost).clamp(least, most);
        gauge.rigour.ratio = if needs_oracle { most / budget } else { 0.3 };
        let mut findings = Findings::new();
        findings.merge(&gauge.restart());
        Self {
            subject,
            settings,
            domain,
            gauge,
            rng,
            cost,
            budget: budget * settings.effort,
            findings,
            is_mostly_skipped,
            candidates: Vec::new(),
            surveyed: Vec::new(),
        }
    }

    /// Does some pieces of work in parallel, and merges their findings.
    fn spread<T: Send>(
        &mut self,
        count: usize,
        work: impl Fn(usize, &mut Explorer) -> T + Sync,
    ) -> Vec<T> {
        let seeds: Vec<_> = (0..count).map(|_| self.rng.u64(..)).collect();
        let jobs = self
            .settings
            .jobs
            .min(MAX_NODES / (1 + self.gauge.filter.size()));
        let (gauge, domain) = (&self.gauge, &self.domain);
        let results = fpverify_interpreter::in_parallel(count, jobs, |piece| {
            let mut explorer = Explorer::new(gauge.clone(), domain, Rng::with_seed(seeds[piece]));
            (work(piece, &mut explorer), explorer.gauge.findings)
        });
        let keep = |(result, findings): (T, Findings)| {
            self.findings.merge(&findings);
            self.candidates.extend([findings.worst, findings.suspect]);
            result
        };
        let results = results.into_iter().map(keep).collect();
        rank(&mut self.candidates, 8);
        results
    }

    /// Divides a share of the budget into pieces, and gives the work of one.
    fn divide(&mut self, share: f64, pieces: usize) -> Work {
        let work = self.budget * share / pieces as f64;
        self.gauge.rigour.most = (work * self.gauge.rigour.ratio).max(1e6) as Work;
        work as Work
    }

    fn explore(&mut self) {
        // Each cell should have room for some hundreds of points.
        let depth = (self.budget / self.cost / 2000.0).log2().clamp(0.0, 5.0) as u32;
        let mut cells = Vec::new();
        let scales = [
            (Scale::Value, 0),
            (Scale::Moderate, 2),
            (Scale::Order, 2),
            (Scale::Mixed, 3),
            (Scale::Special, 3),
        ];
        for (scale, fewer) in scales {
            let depth = depth.saturating_sub(fewer);
            cells.extend((0..1 << depth).map(|index| Cell {
                scale,
                depth,
                index,
            }));
        }
        let work = self.divide(SURVEY_SHARE, cells.len());
        let surveyed = self.spread(cells.len(), |piece, explorer| {
            explorer.sample(cells[piece], work / 20 * 6);
            let Findings {
                doubtful, points, ..
            } = explorer.gauge.findings;
            explorer.climb(work / 20 * 10);
            let sampled = std::mem::replace(&mut explorer.best, Spot::NONE);
            explorer.aim(cells[piece], work / 20 * 15);
            explorer.climb(work);
            ([sampled, explorer.best.clone()], [doubtful, points])
        });
        let even = surveyed
            .iter()
            .zip(&cells)
            .filter(|it| it.1.scale == Scale::Value);
        let [doubtful, points] =
            [0, 1].map(|at| even.clone().map(|it| it.0.1[at] as f64).sum::<f64>());
        let mut spots: Vec<_> = surveyed.into_iter().flat_map(|it| it.0).collect();
        // Where the filter cannot steer, plain sampling with the same work could beat the search.
        if doubtful > DOUBTFUL_SHARE * points {
            let work = (self.budget / PLAIN_PIECES as f64) as Work;
            spots.extend(self.spread(PLAIN_PIECES, |_, explorer| {
                explorer.sample_plainly(work);
                explorer.gauge.findings.worst.clone()
            }));
        }
        self.surveyed.clone_from(&spots);
        for (places, lines) in TIERS {
            rank(&mut spots, (places >> (5 - depth)).max(1));
            if spots.is_empty() || self.findings.worst.fitness == f64::INFINITY {
                return;
            }
            let pieces = spots.len() * if depth < 2 { 1 } else { lines };
            let work = self.divide((1.0 - SURVEY_SHARE) / TIERS.len() as f64, pieces);
            spots = self.spread(pieces, |piece, explorer| {
                explorer.best = spots[piece % spots.len()].clone();
                explorer.climb(work);
                explorer.best.clone()
            });
        }
    }

    /// The first point at which the function breaks down although the exact run does not.
    fn confirm_breakdown(&mut self) -> Option<Measurement> {
        let budget = budget(BREAKDOWN_WORK, self.settings.deadlines[1]);
        for point in std::mem::take(&mut self.findings.breakdowns) {
            let skipped = &mut self.findings.skipped;
            match oracle::measure(self.subject, &point, self.settings.metric, &budget) {
                Ok(measured) if measured.score.is_infinite() => return Some(measured),
                Err(skip) if skipped.iter().all(|known| known.reason != skip) => {
                    tally(skipped, &skip, &point, 1);
                }
                _ => {}
            }
        }
        None
    }

    /// Has the oracle measure the best points.
    fn conclude(mut self) -> Outcome {
        let Settings {
            metric, deadlines, ..
        } = self.settings;
        let mut spots = vec![self.findings.worst.clone(), self.findings.suspect.clone()];
        spots.append(&mut self.candidates);
        let (mut worst, mut spent, mut tried) = (self.confirm_breakdown(), 0, Vec::new());
        for spot in spots.iter().filter(|spot| spot.fitness >= 0.0) {
            let is_beaten = worst
                .as_ref()
                .is_some_and(|worst| worst.score * 1.0001 >= spot.fitness);
            if is_beaten || tried.contains(&&spot.point) || spent > CONFIRMING_WORK {
                continue;
            }
            tried.push(&spot.point);
            let most = if worst.is_some() {
                CONFIRMING_WORK / 20
            } else {
                CONFIRMING_WORK / 2
            };
            let budget = budget(most, deadlines[1]);
            let (measured, work) =
                counted(|| oracle::measure(self.subject, &spot.point, metric, &budget));
            match measured {
                Ok(new) if worst.as_ref().is_none_or(|worst| new.score > worst.score) => {
                    worst = Some(new)
                }
                Ok(_) => {}
                Err(skip) => tally(&mut self.findings.skipped, &skip, &spot.point, 1),
            }
            spent += work;
        }
        // Tables and room for results would bury the inputs that matter.
        if let Some(worst) = worst.as_mut().filter(|worst| worst.divergence.is_none())
            && self
                .subject
                .inputs
                .iter()
                .any(|input| input.kind != Kind::Named)
            && let Some(mut used) = used_inputs(self.subject, &worst.point)
        {
            used.sort_unstable();
            let inputs = &self.subject.inputs;
            worst.inputs.retain(|at| match inputs[*at].kind {
                Kind::Named => true,
                Kind::Implied => used.binary_search(at).is_ok(),
                Kind::Switch => false,
            });
        }
        let Findings {
            points,
            skipped,
            is_cut_short,
            ..
        } = self.findings;
        // Bounds that the oracle does not bear out prove nothing.
        let is_borne_out = worst
            .as_ref()
            .is_some_and(|worst| worst.score * 1.0001 >= self.findings.worst.fitness);
        let has_doubts =
            is_cut_short || skipped.iter().any(|skipped| skipped.reason.leaves_doubt());
        rank(&mut self.surveyed, usize::MAX);
        let surveyed = self.surveyed.into_iter().map(|it| it.point);
        Outcome {
            spots: worst
                .iter()
                .map(|it| it.point.clone())
                .chain(surveyed)
                .collect(),
            worst,
            points,
            skipped,
            live: self.domain.live,
            is_mostly_skipped: self.is_mostly_skipped,
            is_cut_short,
            is_exhaustive: self.settings.exhaustive && is_borne_out && !has_doubts,
        }
    }
}

/// Keeps the fittest few distinct spots, in order.
fn rank(spots: &mut Vec<Spot>, places: usize) {
    spots.retain(|spot| spot.fitness > Spot::NONE.fitness);
    spots.sort_by(|a, b| b.fitness.total_cmp(&a.fitness));
    spots.dedup_by(|a, b| a.point == b.point);
    spots.truncate(places);
}
