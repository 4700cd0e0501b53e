//! From a tape to the bounds of its results.
//!
//! This decides what the [`Search`] works on and for how long. It cuts the tape down to what one
//! result needs, refines each figure in turn, and explains the outcome: which operations contribute
//! most to a bound, or which one prevents it. The same search also shows that a failure cannot be
//! reached.

use crate::evaluation::{Evaluator, Method, Restriction};
use crate::interval::Interval;
use crate::outcome::{Bound, Cause, Obstacle, Share};
use crate::search::{Estimate, Objective, Search};
use crate::tape::{Kind, NodeId, Run, Tape};
use crate::tuning::{
    ERROR_WORK, FAILURE_WORK, LEVEL_WORK, NEGLIGIBLE_ERROR, OTHER_WORK, OUTPUTS_WORK,
    PASSES_PER_SPLIT, SYMBOLS, WORTHWHILE,
};
use fpverify_cfa::work::{Budget, measure};
use fpverify_cfa::{Format, Op, Span};
use fpverify_domains::view::Exact;
use std::collections::{BTreeMap, BTreeSet};

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Effort<'a> {
    /// A factor on the work.
    pub factor: f64,
    /// Bounds that are wanted. Work on them goes on while they seem within reach.
    pub limits: &'a [(Objective, f64)],
    /// What ends all work.
    pub budget: Budget,
}

/// A truth value that holds in the computed run, in the exact one, or in both.
pub(crate) type Condition = (NodeId, &'static [Run]);

/// A float that is bounded over the runs that meet some conditions.
pub(crate) struct Goal {
    pub result: NodeId,
    pub conditions: Vec<Condition>,
}

/// Whether a run can meet some conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Never,
    Perhaps,
    Surely,
}

/// Tightens what a tape knows for all inputs by affine forms, with more symbols while that helps.
pub(crate) fn tighten(tape: &mut Tape, roots: &[NodeId], effort: Effort) {
    let [cheap, dear] = LEVEL_WORK.map(|it| it.scaled(effort.factor));
    for (level, &symbols) in SYMBOLS.iter().enumerate() {
        let mut evaluator = Evaluator::new(tape, &effort.budget);
        let (outcome, work) = measure(|| {
            evaluator.forward(
                &[],
                Method {
                    symbols,
                    is_sample: false,
                },
            )
        });
        debug_assert!(outcome.is_some(), "nothing is assumed");
        let (states, is_truncated) = (evaluator.states, evaluator.is_truncated);
        let needs_more = |&root: &NodeId| {
            let (old, new) = (tape.priors[root], states[root]);
            let has_shrunk =
                |old: Interval, new: Interval| new.width() < (1.0 - WORTHWHILE) * old.width();
            !new.error.is_finite()
                || has_shrunk(old.error, new.error)
                    && new.error.most() > NEGLIGIBLE_ERROR * new.exact.most()
                || has_shrunk(old.exact, new.exact)
        };
        let most = if roots.iter().any(needs_more) {
            dear
        } else {
            cheap
        };
        tape.priors = states;
        let growth = SYMBOLS.get(level + 1).map_or(0, |next| next / symbols) as u64;
        if !is_truncated || work * growth / 2 > most || effort.budget.is_spent() {
            return;
        }
    }
}

/// The slice of a tape that a result and some conditions depend on, the result's node in it, and
/// the conditions that do not always hold, as restrictions. `None` if one of them never holds.
fn focus(
    tape: &Tape,
    result: Option<NodeId>,
    conditions: &[Condition],
) -> Option<(Tape, Option<NodeId>, Vec<Restriction>)> {
    let mut open = BTreeMap::<NodeId, [Interval; 2]>::new();
    for &(node, runs) in conditions {
        for &run in runs {
            match tape.priors[node].of(run) {
                Interval::ONE => {}
                values => {
                    open.entry(node).or_insert([Interval::UNKNOWN; 2])[run as usize] =
                        values.meet(Interval::ONE)?
                }
            }
        }
    }
    let (slice, roots) = tape.slice(&Vec::from_iter(open.keys().copied().chain(result)));
    let restrictions = roots
        .iter()
        .zip(open.into_values())
        .map(|(&node, values)| Restriction {
            node,
            values,
            splits: 0,
        });
    Some((
        slice,
        result.and(roots.last().copied()),
        restrictions.collect(),
    ))
}

/// Whether some input meets all the conditions. The search drops each region that it finds empty,
/// so if none is left, no input does.
pub(crate) fn reach(tape: &Tape, conditions: &[Condition], effort: Effort) -> Reach {
    let Some((slice, _, conditions)) = focus(tape, None, conditions) else {
        return Reach::Never;
    };
    let mut search = Search::new(&slice, None, conditions, &effort.budget);
    let work = FAILURE_WORK.map(|it| it.scaled(effort.factor));
    search.refine(Objective::Absolute, work, None, &effort.budget);
    match (search.bound(Objective::Absolute) < 0.0, search.has_run) {
        (true, _) => Reach::Never,
        (_, true) => Reach::Surely,
        _ => Reach::Perhaps,
    }
}

/// The bounds of each goal. Those with the largest errors get their work first.
pub(crate) fn bound_all(tape: &Tape, goals: &[Goal], effort: Effort) -> Vec<Bound> {
    let mut order: Vec<_> = (0..goals.len()).collect();
    let size = |at: usize| tape.priors[goals[at].result].error.most();
    order.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    let mut bounds: Vec<_> = goals.iter().map(|goal| first_bound(tape, goal)).collect();
    let shared = effort.budget.slice(OUTPUTS_WORK.scaled(effort.factor));
    for (done, &at) in order.iter().enumerate() {
        let is_wanted = effort
            .limits
            .iter()
            .any(|&(objective, limit)| bounds[at].of(objective) > limit);
        if done == 0 || !(if is_wanted { &effort.budget } else { &shared }).is_spent() {
            let share = (shared.remaining() / (goals.len() - done) as u64).as_seconds()
                / ERROR_WORK[1].as_seconds();
            bounds[at] = bound(tape, &goals[at], effort, share.min(effort.factor));
        }
    }
    bounds
}

fn format_of(tape: &Tape, result: NodeId) -> Format {
    tape.nodes[result]
        .sort
        .format()
        .expect("results are floats")
}

fn figures(bound: impl Fn(Objective) -> f64) -> Bound {
    Bound {
        range: Interval::from((-bound(Objective::Low), bound(Objective::High))),
        absolute: bound(Objective::Absolute),
        relative: bound(Objective::Relative),
        ulps: bound(Objective::Ulps),
        ..Bound::NONE
    }
}

/// The bounds of a goal from the tape's priors alone, without any search.
pub(crate) fn first_bound(tape: &Tape, goal: &Goal) -> Bound {
    let state = tape.priors[goal.result];
    let absolute = if state.both().is_finite() {
        state.error.most()
    } else {
        f64::INFINITY
    };
    let estimate = Estimate {
        computed: state.computed,
        exact: state.exact,
        absolute,
    };
    Bound {
        has_run: goal
            .conditions
            .iter()
            .all(|it| tape.priors[it.0].as_point() == Some(1.0)),
        obstacle: absolute.is_infinite().then_some(Cause::OutOfTime.into()),
        ..figures(|objective| estimate.bound(objective, format_of(tape, goal.result)))
    }
}

/// The bounds of one goal, by search. `share` scales the work that each objective may get, since
/// several goals divide one budget.
fn bound(whole: &Tape, goal: &Goal, effort: Effort, share: f64) -> Bound {
    let never = || Bound::blocked(Cause::NoRun.into());
    let Some((tape, Some(result), conditions)) = focus(whole, Some(goal.result), &goal.conditions)
    else {
        return never();
    };
    let subject = Some((result, format_of(&tape, result)));
    let (mut search, pass) = measure(|| Search::new(&tape, subject, conditions, &effort.budget));
    let limit = |objective| {
        effort
            .limits
            .iter()
            .find(|it| it.0 == objective)
            .map(|it| it.1)
    };
    for objective in [
        Objective::Absolute,
        Objective::Low,
        Objective::High,
        Objective::Relative,
        Objective::Ulps,
    ] {
        let [first, most] = if objective == Objective::Absolute {
            ERROR_WORK
        } else {
            OTHER_WORK
        };
        let is_hopeless = matches!(objective, Objective::Relative | Objective::Ulps)
            && (search.bound(Objective::Absolute).is_infinite()
                || search.sampled.is_some_and(|it| it.contains(0.0)));
        let is_too_dear =
            objective != Objective::Absolute && pass * PASSES_PER_SPLIT > most.scaled(share);
        if !is_hopeless && !is_too_dear || limit(objective).is_some() {
            let work = [
                first.scaled(effort.factor).min(most.scaled(share)),
                most.scaled(share),
            ];
            search.refine(objective, work, limit(objective), &effort.budget);
        }
    }
    let mut bound = Bound {
        has_run: search.has_run,
        turns: turns(&tape),
        ..figures(|objective| search.bound(objective))
    };
    if bound.absolute < 0.0 {
        return never();
    }
    let is_visited = search.visit_worst(Objective::Absolute);
    if bound.absolute.is_infinite() {
        let obstacle = is_visited.then(|| obstacle(&search.evaluator, result));
        bound.obstacle = obstacle.or(Some(Cause::OutOfTime.into()));
    } else if is_visited {
        bound.shares = shares(&search.evaluator);
    }
    bound
}

/// The places where the two runs may first decide differently.
pub(crate) fn turns(tape: &Tape) -> Vec<Span> {
    let turning = tape.nodes.entries().filter(|&(id, node)| {
        let has_error = |&it: &NodeId| {
            tape.nodes[it].sort.format().is_some() && !tape.priors[it].error.is_zero()
        };
        let is_choice = matches!(
            (node.exact(), node.op),
            (Some(Exact::Extreme(_)), Some((Op::Select, _)))
        );
        (is_choice || node.is_decision() && !tape.priors[id].error.is_zero())
            && node.operands().iter().any(has_error)
    });
    BTreeSet::from_iter(turning.map(|it| it.1.span))
        .into_iter()
        .collect()
}

/// What each place adds to the error in the region that was evaluated last, the largest first.
pub(crate) fn shares(evaluator: &Evaluator) -> Vec<Share> {
    let mut sizes = BTreeMap::<Span, Share>::new();
    for (id, node) in evaluator.tape.nodes.entries() {
        let size = (evaluator.derivatives[id] * evaluator.links[id].noise).most();
        if size > 0.0 && size.is_finite() && !evaluator.states[id].error.is_zero() {
            let source = crate::outcome::Source::of(node);
            let span = match (node.kind, node.exact()) {
                (Kind::Fusible(_), _) | (_, Some(Exact::Choice)) => {
                    evaluator.tape.nodes[node.operands[0]].span
                }
                _ => node.span,
            };
            sizes
                .entry(span)
                .or_insert(Share {
                    span,
                    source,
                    fraction: 0.0,
                })
                .fraction += size;
        }
    }
    let total: f64 = sizes.values().map(|it| it.fraction).sum();
    let mut shares: Vec<_> = sizes.into_values().collect();
    shares.iter_mut().for_each(|it| it.fraction /= total);
    shares.sort_by(|a, b| b.fraction.total_cmp(&a.fraction));
    shares
}

/// Why a result has no bound in the region that was evaluated last.
pub(crate) fn obstacle(evaluator: &Evaluator, result: NodeId) -> Obstacle {
    let (nodes, states) = (&evaluator.tape.nodes, &evaluator.states);
    let mut id = result;
    let is_unknown = |it: &&NodeId| !states[**it].both().is_finite();
    while let Some(&operand) = evaluator.live_operands(id).iter().find(is_unknown) {
        id = operand;
    }
    let (node, [a, b, _]) = (&nodes[id], nodes[id].operands.map(|it| states[it].both()));
    let cause = match (node.kind, node.exact()) {
        (Kind::Input(_), _) => Cause::Input,
        (Kind::Constant(_), _) => Cause::NotFinite,
        (_, Some(Exact::Quotient)) if b.contains(0.0) => Cause::Divisor,
        (_, Some(Exact::Root)) if a.low < 0.0 => Cause::Root,
        (_, Some(Exact::Function(function))) => Cause::Function(function),
        (Kind::Unsupported, _) => Cause::Unsupported("this operation".into()),
        (Kind::Opaque, _) => Cause::Bits,
        _ => Cause::Overflow,
    };
    Obstacle {
        cause,
        span: Some(node.span),
    }
}
