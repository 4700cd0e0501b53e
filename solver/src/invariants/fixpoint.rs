//! Ranges that hold in every iteration, by abstract interpretation (Cousot and Cousot, 1977): they
//! are guessed by iteration and widening, checked to be inductive, and then narrowed.
//!
//! Everything rests on one step, [`Solver::image`]: if all states so far are within a hypothesis,
//! it encloses the next one. Inner loops are solved anew under each hypothesis about the outer one.
//! A loop can have a set of ranges for each value of some flags, which is state partitioning (Rival
//! and Mauborgne, "The trace partitioning abstract domain", 2007).

use super::cases::{Inquiry, Question, Splitting};
use super::invariant::{Invariant, Parts, State, hull, is_subset, whole};
use super::linear::{Drift, Response, Step};
use super::system::System;
use super::widening::{Thresholds, Widening};
use crate::executor::Executor;
use crate::tuning::invariants::{LEAPS_AT_LEAST, NARROWINGS, SHORTEST_LEAP, STEPS_BETWEEN_LEAPS};
use fpverify_cfa::range::Range;
use std::rc::Rc;

/// How invariants are looked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Method {
    pub(super) splitting: Splitting,
    /// How often a range grows before it is widened.
    pub(super) delay: u32,
    /// Whether widening skips the thresholds, so that a range that keeps growing goes straight to
    /// what was proved of it before. That is quick, and suits methods that gain their precision
    /// elsewhere.
    pub(super) is_hasty: bool,
    /// Whether loops are analysed as linear filters.
    pub(super) responses: bool,
    /// The most iterations that [`Solver::follow`] takes one by one; with 0, it is not used.
    pub(super) followed: u64,
}

/// What stays the same from one search for invariants to the next.
pub(super) struct Transitions {
    /// For each loop: what are the initial values, where it is entered?
    entries: Vec<Question>,
    /// For each loop: what are the next values, where it repeats?
    steps: Vec<Question>,
    thresholds: Thresholds,
}

impl Transitions {
    pub(super) async fn new(system: &System, executor: &Executor) -> Self {
        let (mut entries, mut steps) = (Vec::new(), Vec::new());
        for (position, summary) in system.loops.iter().enumerate() {
            executor.pause().await;
            let (initial, next): (Vec<_>, Vec<_>) = summary
                .variables
                .iter()
                .map(|variable| (variable.initial, variable.next))
                .unzip();
            entries.push(Question::new(system, summary.entered, &initial, None));
            steps.push(Question::new(
                system,
                summary.repeats,
                &next,
                Some(position),
            ));
        }
        Self {
            entries,
            steps,
            thresholds: Thresholds::of(&system.terms),
        }
    }
}

/// One search for invariants.
#[derive(Clone, Copy)]
pub(super) struct Solver<'a> {
    pub(super) system: &'a System,
    pub(super) transitions: &'a Transitions,
    /// Invariants that are already proved.
    pub(super) known: &'a [Invariant],
    /// The range of each pool.
    pub(super) elements: &'a State,
    /// For each loop, the variables whose values tell its parts apart.
    pub(super) flags: &'a [Vec<usize>],
    pub(super) method: Method,
    pub(super) executor: &'a Executor,
}

/// The loop being solved.
#[derive(Clone, Copy)]
struct Subject<'a> {
    position: usize,
    flags: &'a [usize],
    /// Ranges that are already proved.
    limits: &'a State,
    /// The initial values as linear forms, if the loop is analysed as a filter.
    entry: Option<&'a Step>,
}

impl Solver<'_> {
    /// Invariants whose ranges are no wider than the known ones.
    pub(super) async fn solve_all(&self) -> Vec<Invariant> {
        let mut invariants = self.known.to_vec();
        for &position in &self.system.outermost {
            self.solve(position, &mut invariants).await;
        }
        invariants
    }

    /// The constants at which widening stops, unless it is hasty.
    pub(super) fn thresholds(&self) -> Option<&Thresholds> {
        (!self.method.is_hasty).then_some(&self.transitions.thresholds)
    }

    pub(super) fn inquiry<'i>(
        &'i self,
        question: &'i Question,
        invariants: &'i [Invariant],
    ) -> Inquiry<'i> {
        Inquiry {
            question,
            invariants,
            elements: self.elements,
            splitting: self.method.splitting,
            executor: self.executor,
        }
    }

    /// Finds the invariants of a loop and of those in it, given those of the loops before and around.
    async fn solve(&self, position: usize, invariants: &mut [Invariant]) {
        let Some(limits) = hull(&self.known[position].parts) else {
            return;
        };
        let way_in = self.inquiry(&self.transitions.entries[position], invariants);
        let mut initial = Parts::new();
        way_in
            .enclose(&self.flags[position], &limits, &mut initial)
            .await;
        let entry = if self.method.responses {
            Some(way_in.step(position).await)
        } else {
            None
        };
        let subject = Subject {
            position,
            flags: &self.flags[position],
            limits: &limits,
            entry: entry.as_ref(),
        };

        let mut parts = self.guess(subject, &initial, invariants).await;
        if !self
            .is_inductive(subject, &initial, &parts, invariants)
            .await
        {
            parts = whole(limits.clone());
        } else {
            for _ in 0..NARROWINGS {
                let narrower = meet(
                    &parts,
                    self.image(subject, &parts, initial.clone(), invariants)
                        .await,
                );
                if std::mem::replace(&mut parts, narrower) == parts {
                    break;
                }
            }
        }
        if self.method.followed > 0
            && let Some((start, limits)) = hull(&initial).zip(hull(&parts))
            && let Some(reached) = self
                .follow(
                    Subject {
                        position,
                        flags: &[],
                        limits: &limits,
                        entry: None,
                    },
                    start,
                    invariants,
                )
                .await
        {
            parts = clipped(parts, &reached);
        }
        self.assume(subject, parts, invariants).await;
    }

    /// The ascending iteration with widening, from the initial states until nothing grows.
    async fn guess(
        &self,
        subject: Subject<'_>,
        initial: &Parts,
        invariants: &mut [Invariant],
    ) -> Parts {
        let mut widening = Widening::new(self.thresholds(), self.method.delay, subject.limits);
        let mut parts = initial.clone();
        loop {
            let mut grown = self.image(subject, &parts, parts.clone(), invariants).await;
            if grown == parts {
                return parts;
            }
            widening.widen(&parts, &mut grown);
            debug_assert!(is_within(&parts, &grown), "widening only adds states");
            parts = grown;
        }
    }

    /// Whether some parts hold the initial states, and all that follow from them.
    async fn is_inductive(
        &self,
        subject: Subject<'_>,
        initial: &Parts,
        parts: &Parts,
        invariants: &mut [Invariant],
    ) -> bool {
        is_within(initial, parts)
            && is_within(
                &self.image(subject, parts, parts.clone(), invariants).await,
                parts,
            )
    }

    /// The abstract post-image: every state that can come next if all states so far are within
    /// `hypothesis`, joined with `others`.
    async fn image(
        &self,
        subject: Subject<'_>,
        hypothesis: &Parts,
        mut others: Parts,
        invariants: &mut [Invariant],
    ) -> Parts {
        self.assume(subject, hypothesis.clone(), invariants).await;
        let iteration = self.inquiry(&self.transitions.steps[subject.position], invariants);
        iteration
            .enclose(subject.flags, subject.limits, &mut others)
            .await;
        others
    }

    /// Takes `parts` as the invariant of a loop, and works out what follows from that: the
    /// invariants of its inner loops, and its bounds as a filter.
    async fn assume(&self, subject: Subject<'_>, parts: Parts, invariants: &mut [Invariant]) {
        let Subject {
            position, entry, ..
        } = subject;
        invariants[position] = Invariant {
            parts,
            ..self.known[position].clone()
        };
        for &inner in &self.system.inner[position] {
            Box::pin(self.solve(inner, invariants)).await;
        }
        if let Some((entry, state)) = entry.zip(hull(&invariants[position].parts)) {
            let step = self
                .inquiry(&self.transitions.steps[position], invariants)
                .step(position)
                .await;
            invariants[position].responses = Response::all(entry, &step, &state)
                .into_iter()
                .map(Rc::new)
                .collect();
        }
    }

    /// One iteration as linear maps, which hold while all states are within some ranges.
    async fn step(
        &self,
        subject: Subject<'_>,
        state: &State,
        invariants: &mut [Invariant],
    ) -> Step {
        self.assume(subject, whole(state.clone()), invariants).await;
        self.inquiry(&self.transitions.steps[subject.position], invariants)
            .step(subject.position)
            .await
    }

    /// Ranges for a loop whose number of iterations a counter bounds. A running sum has no
    /// inductive range of any use, but it can grow only so far in that many iterations.
    ///
    /// A few iterations are taken one by one, and then a *leap* covers many at once: [`Drift`]
    /// guesses the ranges after them, and proves for how many iterations the guess holds. Leaps
    /// grow while they succeed and shrink when they fail. None if there is no such counter, or if
    /// too many single iterations are needed.
    async fn follow(
        &self,
        subject: Subject<'_>,
        start: State,
        invariants: &mut [Invariant],
    ) -> Option<State> {
        let limits = subject.limits;
        let trips = self
            .step(subject, limits, invariants)
            .await
            .trip_count(limits)
            .filter(|&trips| trips < u64::MAX as f64)? as u64;
        let mut drift = Drift {
            limits,
            state: start,
        };
        let (mut left, mut allowance) = (trips, self.method.followed);
        let (mut steps, mut leap) = (STEPS_BETWEEN_LEAPS, SHORTEST_LEAP);
        loop {
            let steps_now = if trips <= SHORTEST_LEAP * LEAPS_AT_LEAST / 4 {
                left
            } else {
                steps.min(left)
            };
            allowance = allowance.checked_sub(steps_now)?;
            for _ in 0..steps_now {
                let before = whole(drift.state);
                drift.state = hull(
                    &self
                        .image(subject, &before, before.clone(), invariants)
                        .await,
                )?;
            }
            left -= steps_now;
            if left == 0 {
                return Some(drift.state);
            }
            let count = leap.min(left) as f64;
            let end = drift.extrapolate(&self.step(subject, &drift.state, invariants).await, count);
            let covered =
                drift.iterations_within(&self.step(subject, &end, invariants).await, &end);
            if covered >= count / 4.0 {
                (drift.state, left) = (end, left.saturating_sub(covered as u64));
                (steps, leap) = (
                    STEPS_BETWEEN_LEAPS,
                    leap.saturating_mul(4).min(trips / LEAPS_AT_LEAST),
                );
            } else {
                (steps, leap) = (steps * 2, (leap / 4).max(SHORTEST_LEAP));
            }
        }
    }
}

fn is_within(inner: &Parts, outer: &Parts) -> bool {
    inner
        .iter()
        .all(|(key, state)| outer.get(key).is_some_and(|other| is_subset(state, other)))
}

fn common(a: &State, b: &State) -> Option<State> {
    a.iter()
        .zip(b)
        .map(|(a, b)| Some(a.meet(b)).filter(|range: &Range| !range.is_empty()))
        .collect()
}

/// What two sets of parts with the same flags both hold.
fn meet(a: &Parts, b: Parts) -> Parts {
    b.into_iter()
        .filter_map(|(key, state)| common(a.get(&key)?, &state).map(|state| (key, state)))
        .collect()
}

fn clipped(parts: Parts, limits: &State) -> Parts {
    parts
        .into_iter()
        .filter_map(|(key, state)| Some((key, common(&state, limits)?)))
        .collect()
}
