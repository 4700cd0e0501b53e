//! Depth-first search over the boxes of one problem.
//!
//! Each step narrows one box, and then finds a solution in it, refutes it, or splits it and moves
//! into the first half. Backtracking restores the ranges to a checkpoint. Once a box has decided
//! much of the goal, the problem is rebuilt for it as a new [`Frame`].
//!
//! The work that the first half of a split took predicts that of the second, its *sibling*. That
//! says whether rebuilding or enumerating the second is likely to pay.

use super::cut;
use super::effort::Effort;
use super::frame::Frame;
use super::problem::Problem;
use super::survey::Survey;
use crate::affine::Affine;
use crate::relations::{self, Attempt, Split};
use crate::tuning::prune::{ENUMERATION, FAVOUR, MAX_ALGEBRA_TERMS, MAX_ENUMERATION, REBUILD};
use crate::{Answer, Model};
use fpverify_cfa::Sort;
use fpverify_cfa::range::Range;
use fpverify_domains::{Checkpoint, Conflict};
use fpverify_encoder::{Term, VariableId};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What to split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    /// The input whose width does most to make the affine forms overestimate.
    Inputs,
    /// The oldest undecided test, as in following paths; then each input in turn.
    Conditions,
    /// The input that counts most in the tightest sums, as a SAT solver would pick it.
    Constraints,
    /// What keeps [algebra](relations) from refuting the box: tests, then signs, then inputs.
    Relations,
}

impl Strategy {
    /// The most general first.
    pub const ALL: [Self; 4] = [
        Self::Inputs,
        Self::Conditions,
        Self::Constraints,
        Self::Relations,
    ];

    pub fn suits(self, problem: &Problem) -> bool {
        self != Self::Relations || problem.terms.ids().len() <= MAX_ALGEBRA_TERMS
    }
}

/// One step on the path from the root of the search tree to the current box.
enum Level {
    Split {
        checkpoint: Checkpoint,
        term: Term,
        /// The variable of the query that the term is.
        origin: Option<VariableId>,
        /// The second half, until its turn comes.
        other: Option<Range>,
        work_before: u64,
    },
    /// The problem was built anew for this box, so backtracking past here pops a frame.
    Rebuilt,
}

/// What one box led to.
pub(super) enum Progress {
    Continued,
    Refuted,
    /// The model has been written.
    Satisfied,
    /// Every box is done, but some could be neither refuted nor split.
    Stuck,
}

pub(super) struct Search {
    strategy: Strategy,
    whole: Arc<Problem>,
    effort: Effort,
    frames: Vec<Frame>,
    /// A problem for which the next step must push a frame.
    entering: Option<Arc<Problem>>,
    levels: Vec<Level>,
    /// How often each variable of the query is cut on the way to the current box.
    cuts: FxHashMap<VariableId, u32>,
    /// The work that the current box's sibling took, if that is done.
    sibling_work: u64,
    /// The work spent on trying points, which is kept to about an eighth of all work.
    probe_work: u64,
    /// Whether a box was dropped that could be neither refuted nor split.
    stuck: bool,
    pub work: u64,

    /// The work and the coverage when the work was about a quarter and a half of what it is.
    milestones: [(u64, f64); 2],
}

impl Search {
    pub fn new(problem: Arc<Problem>, strategy: Strategy) -> Self {
        let effort = match strategy {
            Strategy::Relations => Effort::first(&problem),
            _ => Effort::default(),
        };
        Self {
            strategy,
            whole: problem.clone(),
            effort,
            frames: Vec::new(),
            entering: Some(problem),
            levels: Vec::new(),
            cuts: FxHashMap::default(),
            sibling_work: 0,
            probe_work: 0,
            stuck: false,
            work: effort.handicap(),
            milestones: [(0, 0.0); 2],
        }
    }

    /// The share of the tree that is done, taking the halves of each split for equal.
    pub fn coverage(&self) -> f64 {
        self.levels
            .iter()
            .rev()
            .fold(0.0, |done, level| match level {
                Level::Split { other, .. } => 0.5 * done + if other.is_none() { 0.5 } else { 0.0 },
                Level::Rebuilt => done,
            })
    }

    pub fn ranges_kept(&self) -> usize {
        self.frames
            .iter()
            .map(|frame| frame.ranges.ranges_kept())
            .sum()
    }

    /// An estimate of the work that is left, from how fast the coverage has grown since the older
    /// milestone. It is infinite if the coverage has not grown.
    pub fn outlook(&self) -> f64 {
        let ((work, covered), coverage) = (self.milestones[0], self.coverage());
        (1.0 - coverage) * (self.work - work + 1) as f64 / (coverage - covered)
    }

    /// The factor by which the favourite search gets more work than this one.
    pub fn patience(&self) -> u64 {
        match self.strategy {
            Strategy::Relations => self.effort.patience(self.work),
            _ => FAVOUR,
        }
    }

    /// Works on one box.
    pub fn step(&mut self, affine: &mut Affine, model: &mut Model) -> Progress {
        if let Some(effort) = self.effort.next(self.work) {
            *self = Self {
                effort,
                work: self.work,
                milestones: [(self.work, 0.0); 2],
                ..Self::new(self.whole.clone(), self.strategy)
            };
        }
        if let Some(problem) = self.entering.take() {
            let Ok(frame) = Frame::new(problem, self.strategy != Strategy::Relations) else {
                return self.backtrack();
            };
            self.frames.push(frame);
            self.levels.push(Level::Rebuilt);
        }
        let Some(mut frame) = self.frames.pop() else {
            return Progress::Stuck;
        };

        if self.work > 2 * self.milestones[1].0 {
            self.milestones = [self.milestones[1], (self.work, self.coverage())];
        }
        let outcome = self.visit(&mut frame, affine);
        self.work += 4 + std::mem::take(&mut frame.ranges.work);
        if let Ok(Some(values)) = &outcome {
            self.frames
                .iter()
                .for_each(|outer| outer.export(&outer.middle(), model));
            frame.export(values, model);
            return Progress::Satisfied;
        }
        self.frames.push(frame);
        if outcome.is_ok() {
            Progress::Continued
        } else {
            self.backtrack()
        }
    }

    /// Finds a solution in the box, refutes it, or moves into a part of it.
    fn visit(&mut self, frame: &mut Frame, affine: &mut Affine) -> Result<Option<Model>, Conflict> {
        let sibling_work = std::mem::take(&mut self.sibling_work);
        let survey = frame.contract(affine)?;
        let proposal = self.try_algebra(frame)?;
        if self.has_just_settled_tests(frame, &survey) {
            // Terms that have become equal are then one, which algebra needs.
            self.entering = Some(Arc::new(frame.residual()));
            self.sibling_work = sibling_work;
            return Ok(None);
        }
        let cost = frame.ranges.work;
        let split = self.choose(frame, &survey, affine, proposal);
        if split.is_none() || 8 * self.probe_work <= self.work {
            let solution = frame.probe(affine);
            self.probe_work += frame.ranges.work - cost;
            if solution.is_some() {
                return Ok(solution);
            }
        }
        let weight = *frame.weight.get_or_insert(survey.weight);
        if 3 * survey.weight < 2 * weight && sibling_work > REBUILD * weight {
            self.entering = Some(Arc::new(frame.residual()));
            self.sibling_work = sibling_work;
            return Ok(None);
        }
        let allowance = sibling_work
            .clamp(ENUMERATION.0 * cost, ENUMERATION.1 * cost)
            .min(MAX_ENUMERATION);
        // Compiling the goal pays only once the search has proved to be long.
        if self.work > REBUILD * weight {
            match frame.enumerate(allowance) {
                Some(Answer::Satisfiable(values)) => return Ok(Some(values)),
                Some(Answer::Unsatisfiable) => return Err(Conflict),
                _ => {}
            }
        }
        // With nothing left to split, a box of one point has just been refuted by the probe. Any
        // other box is dropped undecided, and `stuck` keeps that from counting as a proof.
        let Some((term, [first, second])) = split else {
            self.stuck |= frame
                .bounds()
                .iter()
                .any(|range| range.as_constant().is_none());
            return Err(Conflict);
        };
        let origin = frame.origin(term);
        if let Some(origin) = origin {
            *self.cuts.entry(origin).or_default() += 1;
        }
        let (checkpoint, work_before) = (frame.ranges.checkpoint(), self.work + frame.ranges.work);
        self.levels.push(Level::Split {
            checkpoint,
            term,
            origin,
            other: Some(second),
            work_before,
        });
        frame.ranges.assume(term, &first).map(|()| None)
    }

    /// Whether a search by algebra has decided the last open test with its last split.
    fn has_just_settled_tests(&self, frame: &Frame, survey: &Survey) -> bool {
        let is_test = |term| frame.problem.terms.sort(term) == Sort::BOOL;
        self.strategy == Strategy::Relations
            && matches!(self.levels.last(), Some(&Level::Split { term, .. }) if is_test(term))
            && survey.conditions(&frame.ranges).next().is_none()
    }

    fn try_algebra(&mut self, frame: &mut Frame) -> Result<Option<Split>, Conflict> {
        if self.strategy != Strategy::Relations {
            return Ok(None);
        }
        // The terms that were split are roots too. A split can decide the goal's own operands, and
        // a survey from the goal alone would then miss the assumption that algebra has to
        // contradict.
        let splits = self.levels.iter().rev().map_while(|level| match *level {
            Level::Split { term, .. } => Some(term),
            Level::Rebuilt => None,
        });
        let roots: Vec<_> = splits.chain([frame.problem.goal]).collect();
        let survey = Survey::of(&mut frame.ranges, &roots);
        // After the first box, algebra makes only a cheap attempt until all tests are decided.
        let is_thorough = roots.len() == 1 || survey.conditions(&frame.ranges).next().is_none();
        let effort = self.effort.limit(self.levels.len() - 1, is_thorough);
        let attempt = Attempt {
            live: &survey.live,
            latest: roots[0],
            is_thorough,
            effort,
        };
        let before = frame.ranges.work;
        let proposal = relations::refute(&frame.problem.terms, &mut frame.ranges, attempt)?;
        self.effort.note_use(frame.ranges.work - before, effort);
        Ok(proposal)
    }

    /// The split to make: the strategy's own choice, else the one that algebra proposed, else the
    /// open input that has been cut least, else any variable that can still be cut.
    fn choose(
        &self,
        frame: &Frame,
        survey: &Survey,
        affine: &Affine,
        proposal: Option<Split>,
    ) -> Option<Split> {
        let ranges = &frame.ranges;
        let cuts = |term| {
            let known = frame.origin(term).and_then(|it| self.cuts.get(&it));
            known.copied().unwrap_or(0)
        };
        let halve = |term| Some((term, cut::halves(ranges.range(term), cuts(term))?));
        let strongest = |scores: Vec<(Term, f64)>| {
            Some(scores.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0)
        };
        let preferred = match self.strategy {
            Strategy::Conditions | Strategy::Relations => survey.conditions(ranges).next(),
            Strategy::Constraints => strongest(affine.pressure(ranges)),
            Strategy::Inputs => {
                let unbounded = survey
                    .inputs(ranges)
                    .filter(|&term| ranges.reals[term][0].is_nan());
                let mut inputs = survey.inputs(ranges);
                match (inputs.next(), inputs.next()) {
                    (only, None) => only,
                    _ => unbounded
                        .min_by_key(|&term| cuts(term))
                        .or_else(|| strongest(affine.influence(ranges))),
                }
            }
        };
        (preferred.and_then(halve))
            .or(proposal)
            .or_else(|| {
                survey
                    .inputs(ranges)
                    .min_by_key(|&term| cuts(term))
                    .and_then(halve)
            })
            .or_else(|| {
                let variables = frame.problem.terms.variables().iter().copied();
                variables
                    .filter_map(halve)
                    .min_by_key(|(term, _)| cuts(*term))
            })
    }

    /// Moves on from a box that is done to the next.
    fn backtrack(&mut self) -> Progress {
        while let Some(level) = self.levels.last_mut() {
            match (level, self.frames.last_mut()) {
                (
                    Level::Split {
                        checkpoint,
                        term,
                        origin,
                        other,
                        work_before,
                    },
                    Some(frame),
                ) => {
                    if let Some(second) = other.take() {
                        frame.ranges.restore(*checkpoint);
                        self.sibling_work = self.work - *work_before;
                        if frame.ranges.assume(*term, &second).is_ok() {
                            return Progress::Continued;
                        }
                    }
                    if let Some(cuts) = origin.and_then(|origin| self.cuts.get_mut(&origin)) {
                        *cuts -= 1;
                    }
                }
                _ => drop(self.frames.pop()),
            }
            self.levels.pop();
        }
        if self.stuck {
            Progress::Stuck
        } else {
            Progress::Refuted
        }
    }
}
