//! From a function of a program to a tape: unrolls it, and shows that the tape has all its runs.
//!
//! A bound on the tape is one on the function only if no run leaves the tape. So each failure of
//! the encoding, other than an assertion, must be unreachable in both the computed and the exact
//! run. If a run may go beyond a loop's bound, the bound is raised and the tape is built again. Any
//! other such failure means that there is no bound.

use crate::analysis::{Condition, Effort, Goal, Reach, bound_all, reach, tighten};
use crate::arithmetic::Arithmetic;
use crate::build::{Builder, Copies, Source};
use crate::interval::Interval;
use crate::method::Normalizer;
use crate::outcome::{Bound, Cause, Obstacle};
use crate::tape::{InputError, Kind, NodeId, Run, Tape};
use crate::tuning::{
    MAX_DOUBTFUL_ITERATIONS, MAX_ITERATIONS, MAX_TERMS, UNROLLING_GROWTH, UNROLLING_SLICE,
};
use fpverify_cfa::range::Range;
use fpverify_cfa::{FunctionId, Op, RegisterId, Task};
use fpverify_encoder::{
    Beyond, Bounds, Encoder, Encoding, Failure, FailureKind, Ranges, Settings, Term, Terms, TwoRuns,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A number that the entry reads.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The register of the entry that receives it.
    pub register: RegisterId,
    /// The values that the function can be given. The entry may assume more.
    pub range: Range,
    /// How far the true value can be from that.
    pub error: InputError,
}

/// What to bound.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// The program as it is written. A run that fails a covered check, other than an assertion, leaves
    /// no bound.
    pub task: Task<'a>,
    /// The entry whose exact run gives the right results. It must use the same registers for inputs
    /// and outputs. With none, the task's own entry is the reference.
    pub reference: Option<FunctionId>,
    /// What the entry reads.
    pub inputs: &'a [Input],
    /// The registers of the entry that receive the results.
    pub outputs: &'a [RegisterId],
    /// What the target may do beyond what is written.
    pub arithmetic: Arithmetic,
}

/// An entry with its loops unrolled, on a tape.
struct Unrolled {
    /// For each output, its node and when it is written. `None` if it never is.
    outputs: Vec<Option<Goal>>,
    /// Each way to fail, and when it happens in the computed run or in the exact one.
    failures: Vec<(Failure, Vec<Condition>)>,
}

/// A tape that has every run.
struct Complete {
    tape: Tape,
    goals: Vec<Option<Goal>>,
    /// The first assertion that may fail.
    doubt: Option<Obstacle>,
}

/// The bounds of each output.
pub fn prove(problem: Problem, effort: Effort) -> Vec<Bound> {
    let Complete { tape, goals, doubt } = match unroll(problem, effort) {
        Ok(complete) => complete,
        Err(obstacle) => return vec![Bound::blocked(obstacle); problem.outputs.len()],
    };
    let are_written: Vec<_> = goals.iter().map(Option::is_some).collect();
    let mut bounds =
        bound_all(&tape, &Vec::from_iter(goals.into_iter().flatten()), effort).into_iter();
    let next = |is_written: bool| {
        let bound = is_written.then(|| bounds.next()).flatten();
        Bound {
            doubt: doubt.clone(),
            ..bound.unwrap_or_else(|| Bound::blocked(Cause::NoRun.into()))
        }
    };
    are_written.into_iter().map(next).collect()
}

/// Unrolls further and further, until no run of either kind can go beyond the tape.
fn unroll(problem: Problem, effort: Effort) -> Result<Complete, Obstacle> {
    let mut bounds = Bounds::default();
    loop {
        let mut builder = Builder::new(problem.arithmetic);
        let mut inputs = FxHashMap::default();
        let mut unroll = |entry, runs| {
            let encoding = encode(problem, entry, (bounds.clone(), Beyond::Extend), effort)?;
            Ok::<_, Obstacle>(translate(
                &mut builder,
                problem,
                &encoding,
                &mut inputs,
                runs,
            ))
        };
        let runs: &[Run] = if problem.reference.is_some() {
            &[Run::Computed]
        } else {
            &Run::BOTH
        };
        let mut own = unroll(problem.task.entry, runs)?;
        if let Some(entry) = problem.reference {
            let reference = unroll(entry, &[Run::Exact])?;
            own.failures.extend(reference.failures);
            builder.span = problem.task.program.functions[problem.task.entry].span;
            let normalizer = Normalizer::new(&builder);
            for (own, reference) in own.outputs.iter_mut().zip(reference.outputs) {
                *own = own
                    .take()
                    .zip(reference)
                    .map(|(own, reference)| distance(&mut builder, &normalizer, own, reference));
            }
        }
        let results: Vec<_> = own.outputs.iter().flatten().map(|it| it.result).collect();
        tighten(&mut builder.tape, &results, effort);
        let (mut is_complete, mut doubt) = (true, None);
        for (failure, conditions) in &own.failures {
            let is_assertion =
                matches!(failure.kind, FailureKind::Violation(site) if site.check.is_assertion());
            if is_assertion {
                let computed: Vec<_> = conditions.iter().map(|it| (it.0, &it.1[..1])).collect();
                if doubt.is_none() && reach(&builder.tape, &computed, effort) != Reach::Never {
                    doubt = Some(obstacle(failure, &bounds));
                }
                continue;
            }
            let in_run = |run: &'static [Run]| {
                let is_its_own = conditions.iter().all(|it| it.1.contains(&run[0]));
                let conditions: Vec<_> = conditions.iter().map(|it| (it.0, run)).collect();
                is_its_own
                    .then(|| reach(&builder.tape, &conditions, effort))
                    .filter(|&it| it != Reach::Never)
            };
            if let Some(reach) = in_run(&[Run::Computed]).or_else(|| in_run(&[Run::Exact])) {
                let most = if reach == Reach::Surely {
                    MAX_ITERATIONS
                } else {
                    MAX_DOUBTFUL_ITERATIONS
                };
                if failure.kind != FailureKind::Unwound
                    || bounds.of(failure.span) >= most
                    || effort.budget.is_spent()
                {
                    return Err(obstacle(failure, &bounds));
                }
                bounds.raise(failure.span, UNROLLING_GROWTH);
                is_complete = false;
                break;
            }
        }
        if is_complete {
            return Ok(Complete {
                tape: builder.tape,
                goals: own.outputs,
                doubt,
            });
        }
    }
}

pub(crate) fn obstacle(failure: &Failure, bounds: &Bounds) -> Obstacle {
    let cause = match &failure.kind {
        FailureKind::Violation(site) | FailureKind::Doubt(site) => Cause::Failure(site.check),
        FailureKind::Unsupported(construct) => Cause::Unsupported(construct.clone()),
        FailureKind::Unwound => Cause::Loop(bounds.of(failure.span)),
    };
    Obstacle {
        cause,
        span: Some(failure.span),
    }
}

/// The goal whose error is the distance from the computed run of one to the exact run of another.
pub(crate) fn distance(
    builder: &mut Builder,
    normalizer: &Normalizer,
    own: Goal,
    reference: Goal,
) -> Goal {
    let (sort, apart) = (
        builder.tape.nodes[own.result].sort,
        normalizer.difference(builder, own.result, reference.result),
    );
    let node = builder.node(
        Kind::Distance,
        sort,
        &Vec::from_iter([own.result, reference.result].into_iter().chain(apart)),
    );
    Goal {
        result: builder.push(node),
        conditions: own.conditions,
    }
}

/// The terms of an entry, which hold for both runs.
pub(crate) fn encode(
    problem: Problem,
    entry: FunctionId,
    (bounds, beyond): (Bounds, Beyond),
    effort: Effort,
) -> Result<Encoding, Obstacle> {
    let inputs = problem.inputs.iter().map(|it| it.register);
    let two_runs = TwoRuns {
        watched: inputs.chain(problem.outputs.iter().copied()).collect(),
        may_fuse: problem.arithmetic.may_fuse,
    };
    let settings = Settings {
        bounds,
        beyond,
        ranges: Ranges::Unused,
        ..Settings::default()
    };
    let mut encoder = Encoder::new(
        Task {
            entry,
            ..problem.task
        },
        settings,
    )
    .for_two_runs(two_runs);
    while !encoder.run(&effort.budget.slice(UNROLLING_SLICE)) {
        let cause = match encoder.size() {
            _ if effort.budget.is_spent() => Cause::OutOfTime,
            size if size > MAX_TERMS => Cause::Size(MAX_TERMS),
            _ => continue,
        };
        return Err(Obstacle {
            cause,
            span: encoder.busiest_loop(),
        });
    }
    Ok(encoder.finish())
}

/// The conjuncts of `whole`.
pub(crate) fn conjuncts(terms: &Terms, whole: Term) -> Vec<Term> {
    let (mut pending, mut seen, mut found) = (vec![whole], FxHashSet::default(), Vec::new());
    while let Some(term) = pending.pop() {
        match terms.operands_of(term, Op::And) {
            _ if !seen.insert(term) || term == terms.truth(true) => {}
            Some([a, b, _]) => pending.extend([a, b]),
            None => found.push(term),
        }
    }
    found
}

impl Input {
    pub(crate) fn node(&self, builder: &mut Builder) -> NodeId {
        match self
            .range
            .as_constant()
            .filter(|_| self.error == InputError::default())
        {
            Some(value) => builder.constant(value),
            None => builder.input(
                self.range.sort(),
                Interval::of_range(&self.range),
                self.error,
            ),
        }
    }
}

/// Puts an encoding on the tape. `inputs` has the nodes of the inputs that are there already.
fn translate(
    builder: &mut Builder,
    problem: Problem,
    encoding: &Encoding,
    inputs: &mut FxHashMap<RegisterId, NodeId>,
    runs: &'static [Run],
) -> Unrolled {
    let (terms, source) = (&encoding.terms, Source::from(encoding));
    let seen: FxHashMap<_, _> = encoding
        .sightings
        .iter()
        .map(|it| (it.register, it))
        .collect();
    let mut copies: Copies = vec![None; terms.ids().len()].into();
    for (input, sighting) in problem
        .inputs
        .iter()
        .filter_map(|it| Some((it, seen.get(&it.register)?)))
    {
        builder.span = source.origin(sighting.value);
        copies[sighting.value] = Some(
            *inputs
                .entry(input.register)
                .or_insert_with(|| input.node(builder)),
        );
    }
    let outputs = || problem.outputs.iter().map(|it| seen.get(it));
    let guards = outputs()
        .flatten()
        .map(|it| it.condition)
        .chain(encoding.failures.iter().map(|it| it.condition));
    let roots: Vec<_> = outputs()
        .flatten()
        .map(|it| it.value)
        .chain(guards)
        .collect();
    builder.translate(source, &mut copies, &roots);
    let node = |term: Term| copies[term].expect("the roots are translated");
    let conditions = |whole: Term, runs| match builder.tape.priors[node(whole)].as_point() {
        Some(_) => vec![(node(whole), runs)],
        None => conjuncts(terms, whole)
            .into_iter()
            .map(|it| (node(it), runs))
            .collect(),
    };
    // Whatever the computed run returns must be covered, even where the exact one would have stopped at an
    // assumption or an `exit`. There the exact run is taken to go on.
    let returning = &[Run::Computed][..];
    Unrolled {
        outputs: outputs()
            .map(|it| {
                it.map(|it| Goal {
                    result: node(it.value),
                    conditions: conditions(it.condition, returning),
                })
            })
            .collect(),
        failures: encoding
            .failures
            .iter()
            .map(|it| (it.clone(), conditions(it.condition, runs)))
            .collect(),
    }
}
