//! What has been proved about one encoding, and the methods that add to it.
//!
//! A proof starts with invariants that say nothing and with all failures open. Each method may
//! strengthen the invariants and drop the failures that it refutes, and the next builds on that.
//! The task is safe when no failure is left.

use super::arrays::Writes;
use super::cases::{Inquiry, Question, Splitting};
use super::fixpoint::{Method, Solver, Transitions};
use super::guess::Template;
use super::induction::{Attempt, Induction};
use super::invariant::{Invariant, State, hull, join, whole};
use super::source;
use super::system::{System, conditions};
use crate::executor::Executor;
use crate::open_checks::{self, Failure};
use crate::outcome::LoopInvariant;
use crate::progress::Progress;
use crate::tableau::conjuncts_of;
use crate::tuning::invariants::{FLAG, MAX_FLAGS, MAX_HALVINGS, MAX_PARTS};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::Work;
use fpverify_cfa::{FloatOp, Op, Value};
use fpverify_domains::{Literal, Propagator};
use fpverify_encoder::{Node, Term};
use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Proof<'a> {
    pub(super) system: System,
    /// The questions about the system, once they are needed. They change with its relations.
    questions: Option<Rc<(Transitions, Writes)>>,
    pub(super) invariants: Vec<Invariant>,
    /// The range of the elements of each large array, which the encoder calls a pool.
    elements: State,
    /// The failures that have not been refuted.
    pub(super) failures: Vec<Failure>,
    pub(super) executor: &'a Executor,
}

impl<'a> Proof<'a> {
    pub(super) fn new(system: System, failures: Vec<Failure>, executor: &'a Executor) -> Self {
        let trivial = |summary| Invariant::trivial(&system.terms, summary);
        Self {
            invariants: system.loops.iter().map(trivial).collect(),
            elements: system
                .pools
                .iter()
                .map(|pool| Range::full(pool.sort))
                .collect(),
            questions: None,
            system,
            failures,
            executor,
        }
    }

    /// Improves the ranges, and drops the failures that they rule out. `flags` has, for each loop
    /// from the first, the variables whose values are told apart.
    pub(super) async fn solve(&mut self, method: Method, flags: &[Vec<usize>]) {
        if !self.failures.is_empty() {
            self.narrow(method, flags).await;
            self.refute(method).await;
        }
    }

    async fn narrow(&mut self, method: Method, flags: &[Vec<usize>]) {
        let (system, executor) = (&self.system, self.executor);
        let questions = match self.questions.take() {
            Some(questions) => questions,
            None => Rc::new((
                Transitions::new(system, executor).await,
                Writes::new(system),
            )),
        };
        let mut flags = flags.to_vec();
        flags.resize(system.loops.len(), Vec::new());
        let solver = Solver {
            system,
            transitions: &questions.0,
            known: &self.invariants,
            elements: &self.elements,
            flags: &flags,
            method,
            executor,
        };
        (self.invariants, self.elements) = solver.solve_with_arrays(&questions.1).await;
        self.questions = Some(questions);
    }

    async fn refute(&mut self, method: Method) {
        let (always, failures) = (self.system.terms.truth(true), conditions(&self.failures));
        let inquiry = Inquiry {
            question: &Question::new(&self.system, always, &failures, None),
            invariants: &self.invariants,
            elements: &self.elements,
            splitting: Splitting {
                limit: 8 * method.splitting.limit,
                ..method.splitting
            },
            executor: self.executor,
        };
        let mut refuted = inquiry.refute().await.into_iter();
        self.failures.retain(|_| refuted.next() != Some(true));
    }

    /// Solves once for each integer variable whose number of values is within `values`, keeping
    /// separate ranges for each of its values.
    pub(super) async fn solve_by_each(&mut self, method: Method, values: RangeInclusive<u128>) {
        let flags = self.flags(values);
        for turn in 0..flags.iter().map(Vec::len).max().unwrap_or(0).min(MAX_FLAGS) {
            let one =
                |flags: &Vec<(u128, usize)>| Vec::from_iter(flags.get(turn).map(|&(_, flag)| flag));
            self.solve(method, &Vec::from_iter(flags.iter().map(one)))
                .await;
        }
    }

    /// Solves with several flags at once: as many as have at most [`MAX_PARTS`] combinations of
    /// values.
    pub(super) async fn solve_by_all_flags(&mut self, method: Method) {
        let fitting = |flags: Vec<(u128, usize)>| {
            let fits = |parts: &mut u128, (values, flag)| {
                *parts *= values;
                (*parts <= MAX_PARTS).then_some(flag)
            };
            flags.into_iter().scan(1, fits).collect()
        };
        self.solve(
            method,
            &Vec::from_iter(self.flags(FLAG).into_iter().map(fitting)),
        )
        .await;
    }

    /// For each loop, the integer variables whose number of values is within `values`, as pairs of
    /// that number and the variable's position, fewest values first.
    fn flags(&self, values: RangeInclusive<u128>) -> Vec<Vec<(u128, usize)>> {
        let of_loop = |invariant: &Invariant| {
            let state = hull(&invariant.parts).unwrap_or_default();
            let integers = state
                .iter()
                .enumerate()
                .filter(|(_, range)| range.sort().format().is_none());
            let mut flags: Vec<_> = integers
                .map(|(variable, range)| (range.count(), variable))
                .collect();
            flags.retain(|(count, _)| values.contains(count));
            flags.sort_unstable();
            flags
        };
        self.invariants.iter().map(of_loop).collect()
    }

    /// Halves the ranges of the inputs that a filter's coefficients come from, until each piece is
    /// narrow enough to be solved. It proves all the failures, or changes nothing.
    pub(super) async fn solve_by_parameters(&mut self, method: Method) {
        let parameters = self.parameters();
        let mut pending = vec![(self.system.restriction, parameters.clone(), 0)];
        let mut reached = vec![None::<State>; self.invariants.len()];
        while let Some((restriction, mut ranges, depth)) = pending.pop() {
            if depth > 0 {
                let mut piece = self.clone();
                (piece.system.restriction, piece.questions) = (restriction, None);
                piece.solve(method, &[]).await;
                if piece.failures.is_empty() {
                    for (all, invariant) in reached.iter_mut().zip(piece.invariants) {
                        let parts = all.take().into_iter().chain(hull(&invariant.parts));
                        *all = parts.reduce(|a, b| join(&a, &b));
                    }
                    continue;
                }
            }
            if parameters.is_empty() || depth == MAX_HALVINGS {
                return;
            }
            let at = depth as usize % parameters.len();
            let (parameter, (low, high)) = ranges[at];
            // A parameter such as a cutoff frequency or a gain acts on a logarithmic scale, so a
            // positive range is cut at its geometric mean.
            let middle = if low > 0.0 {
                low.sqrt() * high.sqrt()
            } else {
                low / 2.0 + high / 2.0
            };
            let terms = &mut self.system.terms;
            let is_low = match terms.sort(parameter).format() {
                Some(format) => {
                    let limit = terms.constant(Value::nearest(middle, format));
                    terms.apply(Op::FLe, &[parameter, limit])
                }
                None => {
                    let limit = terms.int(terms.sort(parameter).width(), middle.ceil() as i128);
                    terms.apply(Op::SLt, &[parameter, limit])
                }
            };
            for (half, span) in [(terms.not(is_low), (middle, high)), (is_low, (low, middle))] {
                ranges[at].1 = span;
                pending.push((terms.and(restriction, half), ranges.clone(), depth + 1));
            }
        }
        self.failures.clear();
        for (invariant, state) in self.invariants.iter_mut().zip(reached) {
            invariant.parts = state.map(whole).unwrap_or_default();
        }
    }

    /// The bounded inputs that are read before any loop, and that go into a product within one.
    fn parameters(&self) -> Vec<(Term, (f64, f64))> {
        let System {
            terms,
            loops,
            pool_of,
            ..
        } = &self.system;
        // A large array could carry values from a run of a loop with one parameter to another's.
        let Some(first) = loops
            .iter()
            .min_by_key(|it| it.locals.start)
            .filter(|_| pool_of.is_empty())
        else {
            return Vec::new();
        };
        let nexts = loops.iter().flat_map(|it| &it.variables).map(|it| it.next);
        let factors = |term| match terms.operation(term) {
            Some((Op::Float(FloatOp::Mul | FloatOp::Div | FloatOp::Fma), [a, b, _]))
                if term >= first.locals.start && terms.value(a).or(terms.value(b)).is_none() =>
            {
                vec![a, b]
            }
            _ => Vec::new(),
        };
        let mut factors: Vec<_> = terms
            .cone(&Vec::from_iter(nexts))
            .into_iter()
            .flat_map(factors)
            .collect();
        factors.retain(|&factor| factor < first.locals.start);
        let mut inputs = terms.cone(&factors);
        inputs.retain(|it| matches!(terms.node(*it), Node::Variable(_)));
        let mut ranges = Propagator::new(terms, &[&[first.entered], &inputs[..]].concat());
        let (term, truth) = (first.entered, true);
        if ranges.assume_all([Literal { term, truth }]).is_err() {
            return Vec::new();
        }
        let bounded = |input| {
            let (low, high) = ranges.range(input).finite_bounds()?;
            (low < high).then_some((input, (low, high)))
        };
        inputs.into_iter().filter_map(bounded).collect()
    }

    /// Tells what is known so far, in case the time runs out.
    pub(super) fn report(&mut self, progress: &Progress) {
        let failures = conditions(&self.failures);
        let context = self.induction(Work::ZERO).ranges_behind(&failures);
        open_checks::note(progress, &self.system.terms, context, &self.failures);
        let invariants = self.as_c();
        if !invariants.is_empty() && self.failures.iter().all(|it| it.site.is_some()) {
            progress.update(|snapshot| snapshot.invariants = invariants);
        }
    }

    pub(super) fn as_c(&self) -> Vec<LoopInvariant> {
        source::as_c(&self.system, &self.invariants)
    }

    pub(super) fn induction(&mut self, patience: Work) -> Induction<'_> {
        Induction {
            system: &mut self.system,
            invariants: &self.invariants,
            elements: &self.elements,
            splitting: Splitting {
                limit: 64,
                bisects: false,
            },
            patience,
            executor: self.executor,
        }
    }

    /// Drops the cases of the failures that rewriting refutes.
    pub(super) async fn rewrite(&mut self) {
        let failures = std::mem::take(&mut self.failures);
        self.failures = self.induction(Work::ZERO).rewrite(failures).await;
    }

    /// Refutes failures by k-induction, until one resists.
    pub(super) async fn induct(&mut self, max_depth: usize, patience: Work) {
        while let Some(&Failure { condition, .. }) = self.failures.last() {
            let mut depth = 0;
            loop {
                match self.induction(patience).refute(condition, depth).await {
                    Attempt::Refuted => break,
                    _ if depth >= max_depth || self.system.loops.is_empty() => return,
                    // A question that is too hard only gets harder with more iterations.
                    Attempt::Undecided if patience > Work::ZERO && depth > 0 => return,
                    _ => depth = (2 * depth).max(1),
                }
            }
            self.failures.pop();
        }
    }

    /// The Houdini algorithm (Flanagan and Leino, 2001): assumes all guesses of a template, drops
    /// those that do not follow, and repeats until the rest are inductive together. With a method,
    /// the ranges are solved anew under each assumption, so that ranges and guesses can rest on each
    /// other. Says whether any guess is kept.
    pub(super) async fn relate(
        &mut self,
        template: Template,
        method: Option<Method>,
        patience: Work,
    ) -> bool {
        let mut guesses = self.guesses(template);
        while !guesses.is_empty() {
            let mut trial = self.clone();
            let System {
                terms, relations, ..
            } = &mut trial.system;
            for &(position, guess) in &guesses {
                relations[position] = terms.and(relations[position], guess);
            }
            trial.questions = None;
            let mut kept = Vec::new();
            for &(position, guess) in &guesses {
                if trial
                    .induction(patience)
                    .holds_at_first(position, guess)
                    .await
                {
                    kept.push((position, guess));
                }
            }
            if kept == guesses {
                if let Some(method) = method {
                    trial.narrow(method, &[]).await;
                }
                kept.clear();
                for &(position, guess) in &guesses {
                    if trial.induction(patience).holds_next(position, guess).await {
                        kept.push((position, guess));
                    }
                }
            }
            // A guess may have been proved from another that was then dropped. So the guesses are
            // valid only after a round that drops none.
            if kept == guesses {
                *self = trial;
                if let Some(method) = method {
                    self.refute(method).await;
                }
                return true;
            }
            guesses = kept;
        }
        false
    }

    /// The guesses that are not known yet, each paired with the position of its loop.
    fn guesses(&mut self, template: Template) -> Vec<(usize, Term)> {
        let (failures, mut all) = (conditions(&self.failures), Vec::new());
        for (position, invariant) in self.invariants.iter().enumerate() {
            let Some(state) = hull(&invariant.parts) else {
                continue;
            };
            let mut guesses = template.guesses(&mut self.system, position, &state, &failures);
            let terms = &self.system.terms;
            let parts = |truth| conjuncts_of(terms, truth);
            let known = parts(self.system.relations[position]);
            guesses.retain(|&guess| !parts(guess).iter().all(|it| known.contains(it)));
            all.extend(guesses.into_iter().map(|guess| (position, guess)));
        }
        all
    }
}
