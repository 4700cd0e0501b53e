//! Bounds for a function that is called without end, such as a filter, by induction on `k` calls.
//!
//! One call of a stable filter need not map any box of states into itself, but enough calls do: what
//! the state was has then died away. So a box is guessed that holds the state after `k` calls from
//! the start, and checked to hold it again `k` calls after any state in it. Every later call is then
//! between `k` and `2k` calls after a state in the box. The first `2k` calls are bounded as they are.

use crate::analysis::{Effort, Goal, Reach, first_bound, reach, shares, tighten, turns};
use crate::build::{Builder, Copies, Source};
use crate::evaluation::{Evaluator, Method};
use crate::interval::Interval;
use crate::outcome::{Bound, Cause, Obstacle};
use crate::program::{Problem, encode, obstacle};
use crate::tape::{InputError, NodeId, Run, State};
use crate::tuning::{
    CLOSE_TO_START, FOREVER_WORK, INFLATIONS, MAX_DOUBTFUL_ITERATIONS, MAX_TERMS, STRIDES,
    UNROLLING_GROWTH,
};
use fpverify_cfa::{Id, Sort, Span, Value};
use fpverify_encoder::{Beyond, Bounds, Encoding, FailureKind, LoopSummary, Term};

/// The calls as a loop: the first, and then one from any state.
struct Calls<'a> {
    problem: Problem<'a>,
    encoding: Encoding,
    bounds: Bounds,
}

/// One side of the box: the computed values of a state variable, and a bound on the size of its
/// error.
type Cell = (Interval, f64);

/// `2k` calls on a tape, which follow either the very first call or any state in a box. The code
/// calls `k` the *stride*.
struct Stretch {
    builder: Builder,
    /// The state after `k` of them.
    halfway: Vec<State>,
    /// For each call that this stretch bounds, the node of each output. From the start, those are
    /// all calls. From a box, they are the last `k`, as the stretch before has bounded the others.
    outputs: Vec<Vec<NodeId>>,
    /// When each failure happens in those calls, with its position.
    failures: Vec<(usize, NodeId)>,
}

/// The bounds of each output over all calls. The entry is an endless loop, whose place is `rounds`,
/// and it reads and fetches anew in each iteration.
pub fn prove_forever(problem: Problem, rounds: Span, effort: Effort) -> Vec<Bound> {
    let blocked = |obstacle| vec![Bound::blocked(obstacle); problem.outputs.len()];
    let calls = match Calls::new(problem, rounds, effort) {
        Ok(calls) => calls,
        Err(obstacle) => return blocked(obstacle),
    };
    let effort = Effort {
        budget: effort.budget.slice(FOREVER_WORK.scaled(effort.factor)),
        ..effort
    };
    let worst = |bounds: &[Bound]| bounds.iter().map(|it| it.absolute).fold(0.0, f64::max);
    let mut best = blocked(Obstacle {
        cause: Cause::Unstable,
        span: Some(rounds),
    });
    for stride in STRIDES
        .into_iter()
        .filter(|stride| 2 * stride * calls.length() < MAX_TERMS)
    {
        let start = calls.stretch(None, stride, effort);
        let early = match calls.bounds(&start, effort) {
            Ok(early) if worst(&early).is_finite() => early,
            _ if effort.budget.is_spent() => break,
            // A longer stretch begins with these same calls, so it would have no bound either.
            _ if worst(&best).is_finite() => break,
            outcome => return outcome.unwrap_or_else(blocked),
        };
        if let Some(late) = calls.induct(&start, stride, effort) {
            let all: Vec<_> = early
                .iter()
                .zip(&late)
                .map(|(early, late)| early.clone().or(late))
                .collect();
            let is_close = all.iter().zip(&early).all(|(all, early)| {
                all.absolute <= CLOSE_TO_START * early.absolute
                    && all.range.width() <= CLOSE_TO_START * early.range.width()
            });
            if worst(&all) <= worst(&best) {
                best = all;
            }
            if is_close {
                break;
            }
        }
        if effort.budget.is_spent() {
            break;
        }
    }
    best
}

impl<'a> Calls<'a> {
    /// Unrolls the loops within a call until only that of the calls is left.
    fn new(problem: Problem<'a>, rounds: Span, effort: Effort) -> Result<Self, Obstacle> {
        let mut bounds = Bounds::default();
        loop {
            let beyond = Beyond::Summarize {
                early: [rounds].into_iter().collect(),
                peeled: 1,
            };
            let encoding = encode(
                problem,
                problem.task.entry,
                (bounds.clone(), beyond),
                effort,
            )?;
            let cut = encoding
                .failures
                .iter()
                .filter(|it| it.kind == FailureKind::Unwound)
                .map(|it| it.span);
            let inner = encoding
                .loops
                .iter()
                .map(|it| it.span)
                .filter(|&it| it != rounds)
                .chain(cut)
                .next();
            let cause = match inner {
                Some(span) if bounds.of(span) < MAX_DOUBTFUL_ITERATIONS => {
                    bounds.raise(span, UNROLLING_GROWTH);
                    continue;
                }
                Some(span) => Cause::Loop(bounds.of(span)),
                None if encoding.loops.len() != 1 => Cause::NoRun,
                None if !encoding.pools.is_empty() => {
                    Cause::Unsupported("an array this large in the state".into())
                }
                None => {
                    return Ok(Self {
                        problem,
                        encoding,
                        bounds,
                    });
                }
            };
            return Err(Obstacle { cause, span: inner });
        }
    }

    fn summary(&self) -> &LoopSummary {
        &self.encoding.loops[0]
    }

    /// The terms of one call.
    fn length(&self) -> usize {
        self.summary().locals.end.index() - self.summary().locals.start.index()
    }

    /// What each output is in the first call, or in the one that stands for all others.
    fn outputs(&self, is_first: bool) -> Vec<Term> {
        let value = |&register| {
            let mut all = self
                .encoding
                .sightings
                .iter()
                .filter(|it| it.register == register);
            if is_first {
                all.next()
            } else {
                all.next_back()
            }
            .expect("a call that returns fetches every output")
            .value
        };
        self.problem.outputs.iter().map(value).collect()
    }

    /// `2 * stride` calls from a box of states, or else from the start.
    fn stretch(&self, from: Option<&[Cell]>, stride: usize, effort: Effort) -> Stretch {
        let (summary, terms) = (self.summary(), &self.encoding.terms);
        let source = Source::from(&self.encoding);
        let mut builder = Builder::new(self.problem.arithmetic);
        let mut copies: Copies = vec![None; terms.ids().len()].into();
        let is_local = |term: Term| term >= summary.locals.start;
        let inputs: rustc_hash::FxHashMap<_, _> = self
            .problem
            .inputs
            .iter()
            .map(|it| (it.register, it))
            .collect();
        let reads: Vec<_> = self
            .encoding
            .sightings
            .iter()
            .filter_map(|it| Some((it.value, *inputs.get(&it.register)?)))
            .collect();
        let (mut outputs, mut failures, mut halfway, mut state) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (first, later) = (self.outputs(true), self.outputs(false));
        for call in 0..=2 * stride {
            copies
                .split_at_mut(summary.locals.start.index())
                .1
                .fill(None);
            for &(term, input) in reads.iter().filter(|it| is_local(it.0) == (call > 0)) {
                builder.span = source.origin(term);
                copies[term] = Some(input.node(&mut builder));
            }
            summary
                .variables
                .iter()
                .zip(&state)
                .for_each(|(it, &node)| copies[it.current] = Some(node));
            let next: Vec<_> = summary
                .variables
                .iter()
                .map(|it| if call == 0 { it.initial } else { it.next })
                .collect();
            let failing = self
                .encoding
                .failures
                .iter()
                .enumerate()
                .filter(|it| call > 0 || !is_local(it.1.condition));
            let results = if call == 0 { &first } else { &later };
            let roots: Vec<_> = next
                .iter()
                .chain(results)
                .copied()
                .chain(failing.clone().map(|it| it.1.condition))
                .collect();
            builder.translate(source, &mut copies, &roots);
            let node = |term: &Term| copies[*term].expect("the roots are translated");
            state = match from.filter(|_| call == 0) {
                Some(cells) => cells
                    .iter()
                    .zip(&next)
                    .map(|(&cell, &term)| leaf(&mut builder, terms.sort(term), cell))
                    .collect(),
                None => next.iter().map(node).collect(),
            };
            if from.is_none() || call > stride {
                outputs.push(results.iter().map(node).collect::<Vec<_>>());
                failures.extend(failing.map(|(at, it)| (at, node(&it.condition))));
            }
            if call == stride {
                halfway = state.clone();
            }
        }
        tighten(
            &mut builder.tape,
            &[&state[..], &outputs[outputs.len() - 1]].concat(),
            effort,
        );
        let halfway = halfway.iter().map(|&it| builder.tape.priors[it]).collect();
        Stretch {
            builder,
            halfway,
            outputs,
            failures,
        }
    }

    /// The bounds of the calls of a stretch that count.
    fn bounds(&self, stretch: &Stretch, effort: Effort) -> Result<Vec<Bound>, Obstacle> {
        let tape = &stretch.builder.tape;
        for &(at, condition) in &stretch.failures {
            if [&[Run::Computed], &[Run::Exact]]
                .into_iter()
                .any(|run| reach(tape, &[(condition, run)], effort) != Reach::Never)
            {
                return Err(obstacle(&self.encoding.failures[at], &self.bounds));
            }
        }
        let mut evaluator = Evaluator::new(tape, &effort.budget);
        evaluator.forward(&[], Method::default());
        let turns = turns(tape);
        let bound = |output: usize| {
            let each = stretch.outputs.iter().map(|call| {
                let (result, conditions) = (call[output], Vec::new());
                (result, first_bound(tape, &Goal { result, conditions }))
            });
            let (worst, mut bound) = each
                .reduce(|(a, all), (b, one)| {
                    (
                        if one.absolute > all.absolute { b } else { a },
                        all.or(&one),
                    )
                })
                .expect("some calls count");
            if bound.absolute.is_infinite() {
                bound.obstacle = Some(crate::analysis::obstacle(&evaluator, worst));
            } else if !effort.budget.is_spent() {
                evaluator.error(worst);
                bound.shares = shares(&evaluator);
            }
            // The conditions of a call were not looked at, so only the search can show that it has a run.
            Bound {
                turns: turns.clone(),
                has_run: false,
                ..bound
            }
        };
        Ok((0..self.problem.outputs.len()).map(bound).collect())
    }

    /// The bounds of all calls after those of `start`, if a box is found that comes back into itself.
    fn induct(&self, start: &Stretch, stride: usize, effort: Effort) -> Option<Vec<Bound>> {
        let mut cells: Vec<Cell> = start
            .halfway
            .iter()
            .map(|it| inflated((it.computed, it.error.most()), INFLATIONS[0]))
            .collect();
        for factor in INFLATIONS {
            if effort.budget.is_spent()
                || !cells.iter().all(|it| it.0.is_finite() && it.1.is_finite())
            {
                return None;
            }
            let stretch = self.stretch(Some(&cells), stride, effort);
            let mut is_inductive = true;
            for (cell, state) in cells.iter_mut().zip(&stretch.halfway) {
                let both = (cell.0.hull(state.computed), cell.1.max(state.error.most()));
                let wider = inflated(both, factor);
                is_inductive &= both == *cell;
                *cell = (
                    if both.0 == cell.0 { cell.0 } else { wider.0 },
                    if both.1 == cell.1 { cell.1 } else { wider.1 },
                );
            }
            if is_inductive {
                return self
                    .bounds(&stretch, effort)
                    .ok()
                    .filter(|all| all.iter().all(|it| it.absolute.is_finite()));
            }
        }
        None
    }
}

fn inflated((values, error): Cell, factor: f64) -> Cell {
    let margin = if values.is_point() {
        Interval::ZERO
    } else {
        Interval::within(0.5 * (factor - 1.0) * values.width())
    };
    (values + margin, error * factor)
}

/// Any value of a cell.
fn leaf(builder: &mut Builder, sort: Sort, (mut values, mut absolute): Cell) -> NodeId {
    if let Sort::Int(width) = sort {
        let all = Interval::of_range(&fpverify_cfa::range::Range::full(sort));
        values = Interval::new(values.low.ceil(), values.high.floor())
            .meet(all)
            .unwrap_or(all);
        absolute = absolute.ceil();
        if values.is_point() && absolute == 0.0 {
            return builder.constant(Value::int(width, values.low as i128));
        }
    }
    builder.input(
        sort,
        values,
        InputError {
            absolute,
            relative: 0.0,
        },
    )
}
