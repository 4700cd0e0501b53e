//! Maximizes a bound over the inputs by interval branch and bound: the Moore-Skelboe algorithm
//! (Skelboe, "Computation of rational interval functions", 1974).
//!
//! The regions always cover all inputs, so the worst of them is a bound at any moment. The worst is
//! split until it is close to what the method gives at single points, which no splitting can beat,
//! or until more work stops paying. Those points, the *samples*, only say when to stop: no bound
//! rests on them.

use crate::arithmetic::last_place;
use crate::evaluation::{Evaluator, Method, Restriction};
use crate::interval::Interval;
use crate::split::{self, Choices};
use crate::tape::{Kind, NodeId, State, Tape};
use crate::tuning::{
    BETTER_HALF, COARSE_FACTOR, COARSE_PATIENCE, MAX_REGIONS, RANGE_TOLERANCE, REGION, SLIGHT_GAIN,
    STAGNATION, SYMBOLS, TOLERANCE, WORTHWHILE,
};
use fastrand::Rng;
use fpverify_cfa::Format;
use fpverify_cfa::work::{Budget, Work, charge};
use fpverify_domains::reals::power_of_two;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// What is maximized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The size of the error.
    Absolute,
    /// The size of the error divided by that of the exact result.
    Relative,
    /// The size of the error in ULPs of the exact result.
    Ulps,
    /// The negative of the computed result.
    Low,
    /// The computed result.
    High,
}

/// What holds of a result in a region.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub computed: Interval,
    pub exact: Interval,
    pub absolute: f64,
}

impl Estimate {
    pub const UNKNOWN: Self = Self {
        computed: Interval::UNKNOWN,
        exact: Interval::UNKNOWN,
        absolute: f64::INFINITY,
    };

    /// An upper bound on an objective, for a result of this format.
    pub fn bound(&self, objective: Objective, format: Format) -> f64 {
        let over = |unit: f64| (Interval::point(self.absolute) / Interval::point(unit)).high;
        match objective {
            Objective::Low | Objective::High if !self.computed.is_finite() => f64::INFINITY,
            Objective::Low => -self.computed.low,
            Objective::High => self.computed.high,
            _ if self.absolute == 0.0 => 0.0,
            Objective::Absolute => self.absolute,
            Objective::Relative => over(self.exact.least()),
            Objective::Ulps => match last_place(format, self.exact.least()) {
                place if place < f64::MIN_EXP - 1 => f64::INFINITY,
                place => over(power_of_two(place)),
            },
        }
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        Some(Self {
            computed: self.computed.meet(other.computed)?,
            exact: self.exact.meet(other.exact)?,
            absolute: self.absolute.min(other.absolute),
        })
    }
}

struct Region {
    /// Its bound on the present objective.
    bound: f64,
    /// Its serial number. Of regions with equal bounds the newest comes first. So among unbounded
    /// regions the search goes depth first, and soon finds a point that has no bound, if there is
    /// one.
    age: usize,
    restrictions: Vec<Restriction>,
    estimate: Estimate,
}

impl Ord for Region {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound
            .total_cmp(&other.bound)
            .then(self.age.cmp(&other.age))
    }
}

impl PartialOrd for Region {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Region {}

/// The search for the bounds of one result, or for the proof that there is no run at all.
pub(crate) struct Search<'t> {
    pub evaluator: Evaluator<'t>,
    /// The node to bound. With none, the search only asks whether any input meets the conditions:
    /// every region that is not seen to be empty counts as unbounded.
    result: Option<(NodeId, Format)>,
    /// What every run meets.
    conditions: Vec<Restriction>,
    objective: Objective,
    regions: BinaryHeap<Region>,
    made: usize,
    /// The estimates at the points that were worst when they were tried.
    samples: Vec<Estimate>,
    /// The exact results at all points that were tried.
    pub sampled: Option<Interval>,
    /// Whether a point is known to meet the conditions.
    pub has_run: bool,
    /// The greatest value of the objective at a sample. Splitting cannot get the bound below it.
    attained: f64,
    /// How many levels of [`SYMBOLS`] are in use.
    level: usize,
    rng: Rng,
}

impl<'t> Search<'t> {
    pub fn new(
        tape: &'t Tape,
        result: Option<(NodeId, Format)>,
        conditions: Vec<Restriction>,
        budget: &Budget,
    ) -> Self {
        let mut search = Self {
            evaluator: Evaluator::new(tape, budget),
            result,
            has_run: conditions.is_empty(),
            conditions,
            objective: Objective::Absolute,
            regions: BinaryHeap::new(),
            made: 0,
            samples: Vec::new(),
            sampled: None,
            attained: f64::NEG_INFINITY,
            level: 0,
            rng: Rng::with_seed(0),
        };
        let whole = search.region(search.conditions.clone(), &Estimate::UNKNOWN);
        search.regions.extend(whole);
        search
    }

    fn method(&self, is_sample: bool) -> Method {
        let symbols = self.level.checked_sub(1).map_or(0, |level| SYMBOLS[level]);
        Method { symbols, is_sample }
    }

    fn value(&self, estimate: &Estimate) -> f64 {
        self.result.map_or(f64::INFINITY, |(_, format)| {
            estimate.bound(self.objective, format)
        })
    }

    /// `None` if the region is seen to be empty.
    fn estimate(&mut self, restrictions: &[Restriction], is_sample: bool) -> Option<Estimate> {
        self.evaluator
            .forward(restrictions, self.method(is_sample))?;
        let Some((result, _)) = self.result else {
            return Some(Estimate::UNKNOWN);
        };
        let (error, state) = (self.evaluator.error(result), self.evaluator.states[result]);
        let state = State { error, ..state }.reconciled()?;
        Some(Estimate {
            computed: state.computed,
            exact: state.exact,
            absolute: error.most(),
        })
    }

    fn region(&mut self, restrictions: Vec<Restriction>, parent: &Estimate) -> Option<Region> {
        charge(REGION * (4 + restrictions.len() as u64));
        let estimate = self.estimate(&restrictions, false)?.meet(parent)?;
        self.made += 1;
        Some(Region {
            bound: self.value(&estimate),
            age: self.made,
            restrictions,
            estimate,
        })
    }

    /// The bound on an objective so far. It is minus infinity if there is no run.
    pub fn bound(&self, objective: Objective) -> f64 {
        let bound = |region: &Region| {
            self.result
                .map_or(f64::INFINITY, |it| region.estimate.bound(objective, it.1))
        };
        self.regions
            .iter()
            .map(bound)
            .fold(f64::NEG_INFINITY, f64::max)
    }

    /// Leaves the evaluator with the region that is worst in an objective. False if there is none.
    pub fn visit_worst(&mut self, objective: Objective) -> bool {
        self.turn_to(objective);
        let worst = self.regions.peek().map(|it| it.restrictions.clone());
        worst.and_then(|it| self.estimate(&it, false)).is_some()
    }

    fn turn_to(&mut self, objective: Objective) {
        if objective != std::mem::replace(&mut self.objective, objective) {
            let mut regions = std::mem::take(&mut self.regions).into_vec();
            regions
                .iter_mut()
                .for_each(|it| it.bound = self.value(&it.estimate));
            self.regions = regions.into();
        }
        self.attained = self
            .samples
            .iter()
            .map(|it| self.value(it))
            .fold(f64::NEG_INFINITY, f64::max);
    }

    fn worst(&self) -> f64 {
        self.regions.peek().map_or(f64::NEG_INFINITY, |it| it.bound)
    }

    fn is_done(&self, limit: Option<f64>) -> bool {
        let Some(worst) = self
            .regions
            .peek()
            .filter(|_| self.regions.len() < MAX_REGIONS)
        else {
            return true;
        };
        let slack = match self.objective {
            _ if !self.attained.is_finite()
                || limit.is_some_and(|limit| self.attained <= limit && limit < worst.bound) =>
            {
                0.0
            }
            Objective::Low | Objective::High => {
                let spread = self.sampled.map_or(0.0, Interval::width);
                RANGE_TOLERANCE
                    * self
                        .attained
                        .abs()
                        .max(RANGE_TOLERANCE * spread)
                        .min(spread.max(1e-12 * self.attained.abs()))
            }
            _ => TOLERANCE * self.attained,
        };
        worst.bound <= self.attained + slack
    }

    /// Lowers the bound on an objective, in rounds of doubling work: `first` for the first round,
    /// and `most` for all. A `limit` is a value to get the bound down to, for as long as that seems
    /// possible and the budget lasts.
    pub fn refine(
        &mut self,
        objective: Objective,
        [first, most]: [Work; 2],
        limit: Option<f64>,
        budget: &Budget,
    ) {
        self.turn_to(objective);
        let (mut round, mut spent) = (first, Work::ZERO);
        while !budget.is_spent() {
            let (before, slice) = (self.worst(), budget.slice(round));
            loop {
                if self.is_done(limit) {
                    return;
                }
                self.step();
                if slice.is_spent() {
                    break;
                }
            }
            let has_risen = !budget.is_spent() && self.raise_level();
            let after = self.worst();
            let scale = after.abs().min(
                self.sampled
                    .filter(|_| matches!(objective, Objective::Low | Objective::High))
                    .map_or(f64::INFINITY, Interval::width),
            );
            let is_stagnant = !has_risen && before - after < STAGNATION * scale;
            let is_chasing = limit.is_some_and(|limit| self.attained <= limit && limit < after);
            (spent, round) = (spent + round, round * 2);
            let is_unfinished = self.is_coarse() && spent < most * COARSE_PATIENCE;
            if !is_chasing && !is_unfinished && (is_stagnant || spent + round > most) {
                return;
            }
        }
    }

    /// Whether the bound on the error is far above every sample just because the worst region still has
    /// open decisions, as it has among the cells of a large table. A true jump is in a narrow region.
    fn is_coarse(&self) -> bool {
        let is_far = |worst: &Region| {
            let slight = worst.bound / COARSE_FACTOR;
            0.0 < self.attained
                && self.attained < slight
                && slight < worst.estimate.computed.width()
        };
        let has_decisions = self.evaluator.tape.nodes.iter().any(|it| it.is_decision());
        self.objective == Objective::Absolute
            && has_decisions
            && self.regions.peek().is_some_and(is_far)
    }

    /// Goes on with more symbols if they help the worst region, and says whether they did.
    fn raise_level(&mut self) -> bool {
        let is_possible =
            self.level == 0 || self.level < SYMBOLS.len() && self.evaluator.is_truncated;
        let Some(old) = is_possible.then(|| self.regions.pop()).flatten() else {
            return false;
        };
        self.level += 1;
        let new = self.region(old.restrictions, &old.estimate);
        let floor = if self.attained.is_finite() {
            self.attained
        } else {
            0.0
        };
        let helps = new
            .as_ref()
            .is_none_or(|new| new.bound - floor < (1.0 - WORTHWHILE) * (old.bound - floor));
        self.level -= usize::from(!helps);
        self.regions.extend(new);
        helps
    }

    /// Splits the worst region, and samples a point of it. Each candidate split is evaluated and
    /// the one that lowers the bound most is kept, as in strong branching.
    fn step(&mut self) {
        let Some(parent) = self.regions.pop() else {
            return;
        };
        if self.estimate(&parent.restrictions, false).is_none() {
            return;
        }
        let roots = self
            .conditions
            .iter()
            .map(|it| it.node)
            .chain(self.result.map(|it| it.0));
        let choices = Choices::of(&self.evaluator, roots, &parent.restrictions);
        let point = self.point();
        let (gap, mut best) = (parent.bound - self.attained, None::<(f64, Vec<Region>)>);
        for parts in choices.splits(
            &self.evaluator,
            &parent.restrictions,
            parent.bound.is_infinite(),
        ) {
            let children: Vec<_> = parts
                .into_iter()
                .filter_map(|it| self.region(it, &parent.estimate))
                .collect();
            let gain = |at: usize| match children.get(at) {
                Some(child) if !gap.is_finite() => f64::from(child.bound < parent.bound),
                Some(child) => ((parent.bound - child.bound) / gap).min(1.0),
                None => 1.0,
            };
            let gain = gain(0).min(gain(1)) + BETTER_HALF * gain(0).max(gain(1));
            // The first candidate is the input that has been split least. It stays unless another
            // gains clearly, so that no input is neglected.
            if best
                .as_ref()
                .is_none_or(|best| gain > best.0.max(SLIGHT_GAIN))
            {
                best = Some((gain, children));
            }
        }
        match best {
            Some((_, children)) => self.regions.extend(children),
            None => {
                self.attained = parent.bound;
                self.samples.push(parent.estimate);
                self.regions.push(parent);
            }
        }
        self.sample(&point);
    }

    /// A point of the region that was evaluated last: its middle, a corner, or any.
    fn point(&mut self) -> Vec<Restriction> {
        let (tape, kind) = (self.evaluator.tape, self.rng.u8(..4));
        let mut point: Vec<_> = self
            .conditions
            .iter()
            .copied()
            .filter(|it| tape.nodes[it.node].arity > 0)
            .collect();
        for (id, node) in tape
            .nodes
            .entries()
            .filter(|it| matches!(it.1.kind, Kind::Input(_)))
        {
            let values = self.evaluator.states[id].computed;
            let share = match kind {
                0 => 0.5,
                1 => self.rng.f64(),
                _ => f64::from(self.rng.bool()),
            };
            let at = split::member(node, values, share).map_or(values, Interval::point);
            point.push(Restriction {
                node: id,
                values: [at, Interval::UNKNOWN],
                splits: 0,
            });
        }
        point.sort_by_key(|it| it.node);
        point
    }

    fn sample(&mut self, point: &[Restriction]) {
        let Some(mut estimate) = self.estimate(point, true) else {
            return;
        };
        // A split on a decision can beat the method at a point. So a point that leaves one open says
        // nothing. Where one is turned, jumps are added up that may cancel, as those of an index and its
        // fraction do, and only the true distance counts.
        let Evaluator { tape, states, .. } = &self.evaluator;
        let decisions = || {
            tape.nodes
                .entries()
                .filter(|it| it.1.is_decision())
                .map(|it| states[it.0])
        };
        let is_telling = decisions().all(|it| it.exact.is_point() || !it.exact.is_finite());
        if decisions().any(|it| it.computed != it.exact) {
            estimate.absolute = estimate
                .absolute
                .min((estimate.computed - estimate.exact).most());
        }
        if !self.has_run {
            // The conditions were imposed. Without them, the point shows whether it meets them.
            let inputs: Vec<_> = point
                .iter()
                .copied()
                .filter(|it| self.evaluator.tape.nodes[it.node].arity == 0)
                .collect();
            let is_met = |states: &fpverify_cfa::IdVec<NodeId, State>, it: &Restriction| {
                let state = states[it.node];
                [state.computed, state.exact]
                    .into_iter()
                    .zip(it.values)
                    .all(|(own, wanted)| own.meet(wanted) == Some(own))
            };
            self.has_run = self.evaluator.forward(&inputs, self.method(true)).is_some()
                && self
                    .conditions
                    .iter()
                    .all(|it| is_met(&self.evaluator.states, it));
        }
        if !is_telling {
            return;
        }
        self.sampled = Some(
            self.sampled
                .map_or(estimate.exact, |all| all.hull(estimate.exact)),
        );
        if self.value(&estimate) > self.attained {
            self.attained = self.value(&estimate);
            self.samples.push(estimate);
        }
    }
}
