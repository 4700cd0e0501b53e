//! The moves of one line of search.

use super::domain::{Cell, Domain, Scale};
use super::gauge::{Gauge, Spot};
use crate::filter::Target;
use crate::tuning::MAX_SECANT_STEPS;
use crate::tuning::Work;
use fastrand::Rng;
use fpverify_cfa::axis::{Axis, Key};

pub(super) struct Explorer<'a, 's> {
    pub gauge: Gauge<'s>,
    domain: &'a Domain,
    rng: Rng,
    /// The fittest point of this line.
    pub best: Spot,
    /// The point being tried.
    point: Vec<Key>,
    /// For each input, the bits in the length of the last hop that paid.
    strides: Vec<u32>,
}

impl<'a, 's> Explorer<'a, 's> {
    pub fn new(gauge: Gauge<'s>, domain: &'a Domain, rng: Rng) -> Self {
        Self {
            gauge,
            domain,
            rng,
            best: Spot::NONE,
            point: vec![0; domain.axes.len()],
            strides: vec![0; domain.axes.len()],
        }
    }

    /// Tries the point, and says whether it is fitter than the best was.
    fn probe(&mut self) -> bool {
        let before = self.best.fitness;
        let fitness = self.gauge.fitness(&self.point, before);
        self.best.offer(&self.point, fitness);
        fitness > before
    }

    /// Whether to go on: nothing is worse than an infinite error.
    fn is_within(&mut self, work: Work) -> bool {
        self.gauge.is_within(work)
            && self.best.fitness < f64::INFINITY
            && !self.domain.live.is_empty()
    }

    /// Tries one point of a cell.
    pub fn draw(&mut self, cell: Cell) {
        self.domain.sample(cell, &mut self.point, &mut self.rng);
        self.probe();
    }

    /// Tries points of a cell until this much work is done.
    pub fn sample(&mut self, cell: Cell, work: Work) {
        while self.is_within(work) {
            self.draw(cell);
        }
    }

    /// Has the oracle try points that are spread evenly by value, until it has done this much work.
    pub fn sample_plainly(&mut self, work: Work) {
        let everywhere = Cell::whole(Scale::Value);
        while self.gauge.oracle_work < work && self.is_within(Work::MAX) {
            self.domain
                .sample(everywhere, &mut self.point, &mut self.rng);
            self.gauge.consult(&self.point, work);
        }
    }

    /// Heads for zeros from points of a cell.
    pub fn aim(&mut self, cell: Cell, work: Work) {
        while self.is_within(work) {
            self.draw(cell);
            for _ in 0..self.rng.usize(1..=self.domain.live.len().min(2)) {
                self.solve_any(work);
            }
        }
    }

    /// Varies the best point.
    pub fn climb(&mut self, work: Work) {
        while !self.best.point.is_empty() && self.is_within(work) {
            self.point.copy_from_slice(&self.best.point);
            let input = self.domain.pick(&mut self.rng);
            match self.rng.u8(..100) {
                ..36 => self.hop(input, None, work),
                36..58 => {
                    let bits = self.strides[input].saturating_add_signed(self.rng.i32(-3..=3));
                    self.hop(input, Some(bits), work);
                }
                58..74 => self.hop_several(),
                74..84 => self.change_low_bits(input),
                84..96 => self.replace(input),
                // Moves along the surface on which a target is zero.
                96.. => {
                    if self.rng.u8(..4) > 0 {
                        self.point[input] =
                            self.domain.axes[input].hop(self.point[input], &mut self.rng);
                    }
                    self.probe();
                    self.solve_any(work);
                }
            }
        }
    }

    fn shift(&mut self, input: usize, distance: Key) {
        self.point[input] =
            self.domain.axes[input].clamp(self.point[input].saturating_add(distance));
    }

    /// A distance of either sign with about this many bits.
    fn distance(&mut self, bits: u32) -> Key {
        let size = 1 << bits.min(125);
        let size = size | self.rng.i128(..) & (size - 1);
        if self.rng.bool() { size } else { -size }
    }

    /// Moves one input, and goes on up the slope in growing steps for as long as that pays.
    fn hop(&mut self, input: usize, bits: Option<u32>, work: Work) {
        let from = self.point[input];
        let mut distance = match bits {
            Some(bits) => self.distance(bits),
            None => self.domain.axes[input]
                .hop(from, &mut self.rng)
                .saturating_sub(from),
        };
        while distance != 0 && self.is_within(work) {
            self.shift(input, distance);
            if !self.probe() {
                return;
            }
            self.strides[input] = distance.unsigned_abs().ilog2();
            distance = distance.saturating_mul(2);
        }
        // A hop that went nowhere is not free.
        self.gauge.filter.work += 10;
    }

    /// Moves a few inputs by like distances.
    fn hop_several(&mut self) {
        let first = self.domain.pick(&mut self.rng);
        let bits = self.rng.u32(..low_bits(&self.domain.axes[first]));
        for _ in 0..(2 * self.domain.live.len() - 1).min(6) {
            let (input, distance) = (self.domain.pick(&mut self.rng), self.distance(bits));
            self.shift(input, distance);
        }
        self.probe();
    }

    /// Flips a low bit, or sets or clears the lowest few, which puts roundings near a tie.
    fn change_low_bits(&mut self, input: usize) {
        let (axis, key) = (&self.domain.axes[input], self.point[input]);
        let bit: Key = 1 << self.rng.u32(..low_bits(axis));
        self.point[input] = axis.clamp(match self.rng.u8(..4) {
            0 => key | (bit - 1),
            1 => key & -bit | Key::from(self.rng.bool()),
            _ => key ^ bit,
        });
        self.probe();
    }

    /// Gives an input a new value: any, a special one, another binade's, or another input's.
    fn replace(&mut self, input: usize) {
        let (domain, rng) = (self.domain, &mut self.rng);
        let (axis, other) = (&domain.axes[input], domain.pick(rng));
        let sign = if rng.u8(..4) == 0 { -1.0 } else { 1.0 };
        self.point[input] = axis.clamp(match rng.u8(..4) {
            0 if other != input => {
                let copy = axis.nearest(sign * domain.axes[other].real(self.point[other]));
                if rng.bool() {
                    copy
                } else {
                    axis.hop(copy, rng)
                }
            }
            1 => axis.nearest(sign * 2f64.powi(rng.i32(-3..=3)) * axis.real(self.point[input])),
            _ => domain.key(input, Scale::Mixed, 0.0, rng),
        });
        self.probe();
    }

    /// Moves some input of the point that was just tried to a zero of some target.
    fn solve_any(&mut self, work: Work) {
        let target = self.gauge.filter.pick_target(&mut self.rng);
        let input = self.domain.pick(&mut self.rng);
        if self.solve(input, target, work) {
            let zero = self.point[input];
            for offset in [1, -1] {
                self.point[input] = self.domain.axes[input].clamp(zero.saturating_add(offset));
                self.probe();
            }
        }
    }

    /// The secant method. Says whether it converged.
    fn solve(&mut self, input: usize, target: Target, work: Work) -> bool {
        let axis = self.domain.axes[input];
        let (mut key, mut signal) = (self.point[input], self.gauge.filter.signal(target));
        let nudge = self.distance(
            axis.sort
                .format()
                .map_or(0, |format| format.precision() / 2),
        );
        let mut next = axis.clamp(key.saturating_add(nudge));
        if next == key {
            next = axis.clamp(key.saturating_sub(nudge));
        }
        let (mut least, mut setbacks) = (signal.abs(), 0);
        for _ in 0..MAX_SECANT_STEPS {
            if next == key || signal == 0.0 {
                return true;
            } else if !signal.is_finite() || setbacks > 3 || !self.is_within(work) {
                break;
            }
            self.point[input] = next;
            self.probe();
            let found = self.gauge.filter.signal(target);
            let change = found * (axis.real(next) - axis.real(key)) / (signal - found);
            if !change.is_finite() {
                break;
            }
            setbacks += u32::from(found.abs() >= least);
            least = least.min(found.abs());
            (key, signal, next) = (next, found, axis.shifted(next, change));
        }
        false
    }
}

/// How many of the low bits of a key a small move may change.
fn low_bits(axis: &Axis) -> u32 {
    axis.sort.format().map_or(4, |format| format.precision())
}
