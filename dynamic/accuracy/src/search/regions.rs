//! Where the error is large, and whether another formula could do better there.

use super::domain::{Cell, Domain, Scale};
use super::judge::{Judge, Judged};
use super::map::Ruler;
use crate::tuning::{
    CLIMBS, MAX_REGIONS, REGION_BINS, REGION_GAP, REGION_POINTS, STEPS_PER_CLIMB, WITNESS_TRIES,
};
use crate::{Measurement, Subject};
use fastrand::Rng;
use fpverify_cfa::axis::Key;
use fpverify_cfa::work::Budget;

/// Neighbouring points whose errors are large, and of one kind.
pub(crate) struct Region {
    /// For each input that matters, its position and its least and greatest key among those points.
    pub hull: Vec<(usize, [Key; 2])>,
    /// The worst of them, as the oracle has it.
    pub worst: Judged,
    pub measured: Measurement,
}

/// The errors at points all over the domain.
pub(crate) struct Survey<'s> {
    judge: Judge<'s>,
    domain: Domain,
    pub points: Vec<Judged>,
}

impl<'s> Survey<'s> {
    /// Judges the results of `own` by the exact ones of `truth`: at some known points, at points
    /// drawn evenly, and on climbs to the largest errors that conditioning does not excuse.
    pub fn new(
        own: &'s Subject,
        truth: &'s Subject,
        known: &[Vec<Key>],
        seed: u64,
        budget: &Budget,
    ) -> Self {
        let (mut judge, mut rng) = (Judge::new(own, truth), Rng::with_seed(seed));
        let part = budget.slice(budget.remaining() / 3);
        let known = known.iter().take_while(|_| !part.is_spent());
        let mut points: Vec<_> = known.filter_map(|it| judge.judge(it, &part)).collect();
        let domain = Domain::new(truth, judge.ingredients());
        let (part, mut point) = (
            budget.slice(budget.remaining() * 2 / 3),
            vec![0; truth.inputs.len()],
        );
        let scales = [Scale::Value, Scale::Moderate, Scale::Order, Scale::Mixed]
            .into_iter()
            .cycle();
        for scale in scales.take(REGION_POINTS).take_while(|_| !part.is_spent()) {
            domain.sample(Cell::whole(scale), &mut point, &mut rng);
            points.extend(judge.judge(&point, &part));
        }
        let mut survey = Self {
            judge,
            domain,
            points,
        };
        let starts: Vec<_> = survey
            .worst_first(false)
            .into_iter()
            .take(CLIMBS)
            .cloned()
            .collect();
        for start in starts {
            let top = survey.climb(start, &mut rng, budget);
            survey.points.push(top);
        }
        survey
    }

    fn climb(&mut self, mut best: Judged, rng: &mut Rng, budget: &Budget) -> Judged {
        for _ in 0..STEPS_PER_CLIMB {
            if budget.is_spent() || self.domain.live.is_empty() {
                break;
            }
            let (mut point, input) = (best.point.clone(), self.domain.pick(rng));
            let axis = &self.domain.axes[input];
            point[input] = axis.clamp(axis.hop(point[input], rng));
            let next = self.judge.judge(&point, budget);
            best = next
                .filter(|it| it.ulps > best.ulps && !it.is_ill_conditioned())
                .unwrap_or(best);
        }
        best
    }

    fn worst_first(&self, is_ill_conditioned: bool) -> Vec<&Judged> {
        let all = self.points.iter();
        let mut all: Vec<_> = all
            .filter(|it| it.is_ill_conditioned() == is_ill_conditioned)
            .collect();
        all.sort_by(|a, b| b.ulps.total_cmp(&a.ulps));
        all
    }

    /// The first of some points whose kind the oracle confirms.
    fn witness(&self, points: &[&Judged], budget: &Budget) -> Option<(Judged, Measurement)> {
        points.iter().take(WITNESS_TRIES).find_map(|it| {
            let confirmed = self.judge.confirm(&it.point, budget);
            confirmed.filter(|own| own.0.is_ill_conditioned() == it.is_ill_conditioned())
        })
    }

    /// The worst error where the problem is not ill-conditioned.
    pub fn worst_error(&self, budget: &Budget) -> Option<f64> {
        Some(self.witness(&self.worst_first(false), budget)?.0.ulps)
    }

    /// The worst regions of each kind, the unstable ones first. They are told apart along the
    /// first input that is a float.
    pub fn regions(&self, budget: &Budget) -> Vec<Region> {
        let Domain { live, axes, .. } = &self.domain;
        let input = live
            .iter()
            .find(|&&it| axes[it].sort.format().is_some())
            .or(live.first());
        let ruler = input.map(|&it| Ruler::new(it, axes[it], REGION_BINS));
        let place = |it: &Judged| ruler.map_or(0.0, |ruler| ruler.position(it.point[ruler.input]));
        let mut regions = Vec::new();
        for kind in [false, true] {
            let mut points = self.worst_first(kind);
            points.retain(|it| it.is_large());
            points.sort_by(|a, b| place(a).total_cmp(&place(b)));
            let groups = points.chunk_by(|a, b| place(b) - place(a) <= REGION_GAP);
            let mut groups: Vec<_> = groups.map(<[_]>::to_vec).collect();
            for group in &mut groups {
                group.sort_by(|a, b| b.ulps.total_cmp(&a.ulps));
            }
            groups.sort_by(|a, b| b[0].ulps.total_cmp(&a[0].ulps));
            let region = |group: &Vec<&Judged>| {
                let (worst, measured) = self.witness(group, budget).filter(|it| it.0.is_large())?;
                let ends = |&input: &usize| {
                    let keys = group.iter().map(|it| it.point[input]);
                    Some((input, [keys.clone().min()?, keys.max()?]))
                };
                Some(Region {
                    hull: live.iter().filter_map(ends).collect(),
                    worst,
                    measured,
                })
            };
            regions.extend(groups.iter().take(MAX_REGIONS).filter_map(region));
        }
        regions
    }
}
