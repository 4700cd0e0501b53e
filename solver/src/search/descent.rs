//! Local search on the branch distance, restarted whenever it stalls.
//!
//! The time between two restarts is an *episode*. Most episodes repeat three phases: estimate the
//! gradient by finite differences, search along it, and mutate at random. One in four is instead a tabu
//! search (Glover, "Tabu search, part I", 1989) over the corners of the box, which suits inputs that
//! act as truth values.

use super::distance::{Distance, Metric};
use super::moves;
use super::moves::Slopes;
use super::points::{LANES, Points};
use crate::Query;
use fastrand::Rng;
use fpverify_cfa::axis::Key;
use fpverify_cfa::sample::{Space, Style};

/// What the next generation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Fresh samples, the best of which begins an episode.
    Start,
    /// Changes of one coordinate each, to learn slopes. This many generations of them are done.
    Probe(usize),
    /// Steps in all coordinates at once, by what was learned.
    Stride,
    /// Random changes.
    Mutate,
    /// Neighbouring corners of the box, for problems that are Boolean at heart.
    Flip,
}

pub(super) struct Descent {
    distance: Distance,
    points: Points,
    phase: Phase,
    /// The number that have ended. The space must stay the same within one.
    pub episodes: u32,
    point: Vec<Key>,
    score: f64,
    /// The lowest score of the episode that was a real gain, and the generations since.
    record: f64,
    stalled: usize,
    slopes: Slopes,
    /// For each coordinate, the generations until it may be flipped again.
    tabu: Vec<usize>,
}

impl Descent {
    pub fn new(query: &Query, dimension: usize) -> Self {
        Self {
            distance: Distance::new(query),
            points: Points::new(dimension),
            phase: Phase::Start,
            episodes: 0,
            point: vec![0; dimension],
            score: f64::INFINITY,
            record: f64::INFINITY,
            stalled: 0,
            slopes: Slopes::new(dimension),
            tabu: vec![0; dimension],
        }
    }

    /// Tries one generation, and gives a point that satisfies the goal if it had one.
    pub fn step(&mut self, space: &Space, rng: &mut Rng) -> Option<Vec<Key>> {
        let dimension = self.point.len();
        let among_corners = dimension >= 4 && self.episodes % 4 == 1;
        // The first coordinate that a generation of probes or flips changes.
        let first = match self.phase {
            Phase::Probe(done) => self.slopes.first + done * LANES,
            _ => rng.usize(..dimension),
        };
        if self.phase == Phase::Start {
            self.aim(among_corners, rng);
        }
        let style = match (among_corners, self.episodes % 3) {
            (true, _) => Some(Style::Corner),
            (false, 0) => Some(Style::ByValue),
            _ => None,
        };
        for lane in 0..LANES {
            let (point, index) = (
                self.points.reset(lane, &self.point),
                (first + lane) % dimension,
            );
            match (self.phase, style) {
                (Phase::Start, Some(style)) => {
                    (0..dimension).for_each(|at| point[at] = space.draw(at, style, point, rng))
                }
                (Phase::Start, None) => space.draw_point(point, rng),
                (Phase::Probe(done), _) if done * LANES + lane < dimension => {
                    self.slopes.nudge(space, point, index)
                }
                (Phase::Probe(_), _) => moves::change_one(space, point, index, rng),
                (Phase::Stride, _) => self.slopes.stride(space, point, self.score, lane, rng),
                (Phase::Mutate, _) => moves::mutate(space, point, rng),
                (Phase::Flip, _) => moves::flip(space, point, index, lane >= dimension, rng),
            }
        }
        if let Some(found) = self
            .points
            .run(&space.axes, &mut self.distance.evaluator, LANES)
        {
            return Some(found);
        }
        let scores = self.distance.measure();
        self.learn(space, &scores, first, among_corners, rng);
        self.restart_if_stalled();
        None
    }

    fn aim(&mut self, among_corners: bool, rng: &mut Rng) {
        let by_difference = self.episodes < 2 || rng.u32(..if among_corners { 8 } else { 2 }) > 0;
        let chance = if self.episodes < 2 {
            0.0
        } else {
            [0.0, 0.5, 1.0][rng.usize(..3)]
        };
        self.distance.aim(
            if by_difference {
                Metric::Real
            } else {
                Metric::Ulps
            },
            chance,
            rng,
        );
        (self.score, self.record, self.stalled) = (f64::INFINITY, f64::INFINITY, 0);
        self.tabu.fill(0);
    }

    /// Moves to the best point that the phase allows, and chooses the next phase.
    fn learn(
        &mut self,
        space: &Space,
        scores: &[f64; LANES],
        first: usize,
        among_corners: bool,
        rng: &mut Rng,
    ) {
        let dimension = self.point.len();
        let index = |lane: usize| (first + lane) % dimension;
        let allowed = |&lane: &usize| {
            self.phase != Phase::Flip
                || scores[lane] < self.record
                || (lane < dimension && self.tabu[index(lane)] == 0)
        };
        // Ties are broken at random, which walks across plateaus.
        let offset = rng.usize(..LANES);
        let lanes = (0..LANES)
            .map(|lane| (lane * 27 + offset) % LANES)
            .filter(allowed);
        let best = lanes
            .min_by(|&a, &b| scores[a].total_cmp(&scores[b]))
            .unwrap_or(offset);
        let moves = match self.phase {
            Phase::Probe(_) => false,
            Phase::Start | Phase::Flip => true,
            Phase::Stride | Phase::Mutate => scores[best] <= self.score,
        };
        if moves {
            self.score = scores[best];
            self.point.copy_from_slice(self.points.lane(best));
        }
        self.phase = match self.phase {
            Phase::Start if among_corners => Phase::Flip,
            Phase::Flip => {
                self.tabu
                    .iter_mut()
                    .for_each(|left| *left = left.saturating_sub(1));
                self.tabu[index(best)] = 1 + rng.usize(..=(dimension / 4).min(12));
                Phase::Flip
            }
            Phase::Start | Phase::Mutate => {
                self.slopes
                    .begin(&self.point, self.phase == Phase::Start, rng);
                Phase::Probe(0)
            }
            Phase::Probe(done) => {
                for (lane, &score) in scores.iter().enumerate() {
                    let (index, is_nudge) = (index(lane), done * LANES + lane < dimension);
                    let keys = (self.point[index], self.points.lane(lane)[index]);
                    self.slopes
                        .observe(space, index, keys, score - self.score, is_nudge);
                }
                let is_done = (done + 1) * LANES >= (2 * dimension).min(32 * LANES);
                if is_done {
                    Phase::Stride
                } else {
                    Phase::Probe(done + 1)
                }
            }
            Phase::Stride => Phase::Mutate,
        };
    }

    fn restart_if_stalled(&mut self) {
        if matches!(self.phase, Phase::Probe(1..) | Phase::Stride) {
            return;
        }
        // Now and then an episode is given much longer, and may creep.
        let patience = 1usize << (self.episodes / 4 + 1).trailing_zeros().min(8);
        let (least_gain, limit) = match self.phase {
            Phase::Flip => (0.0, patience * 2 * self.point.len().min(200)),
            _ => (1e-3 / (patience * patience) as f64, 6 * patience),
        };
        self.stalled += 1;
        if self.score < self.record * (1.0 - least_gain) {
            (self.record, self.stalled) = (self.score, 0);
        }
        if self.stalled > limit {
            (self.phase, self.episodes) = (Phase::Start, self.episodes.wrapping_add(1));
        }
    }
}
