//! From a request to the bounds of each output.

use super::describe;
use crate::prepare::{NO_LATER_CALL, Prepared};
use crate::{Cache, Error, Monitor, PropertyChoice, Repeat, Request};
use fpverify_accuracy::{Goal, Metric, Subject};
use fpverify_bounds::{
    Arithmetic, Bound, Effort, Input, InputError, Objective, Problem, prove, prove_forever,
};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::{Allowance, Work};
use fpverify_cfa::{Library, Property, RoundingMode};
use fpverify_report::Diagnostic;
use fpverify_report::bound::{BoundLimit, Figure};
use std::time::Instant;

/// The calls in which an error is searched for, of a function that is called without end. They are
/// fewer if they would have more inputs than this.
const SEARCHED_CALLS: usize = 100;
const SEARCHED_INPUTS: usize = 2_000;

/// What has been proved of a function.
pub(crate) struct Proof {
    /// The function as it is written, with this machine's arithmetic and library.
    pub subject: Subject,
    /// The position of each output that is measured, with its bounds.
    pub bounds: Vec<(usize, Bound)>,
    pub assumptions: Vec<String>,
}

fn objective(metric: Metric) -> Objective {
    match metric {
        Metric::Ulps => Objective::Ulps,
        Metric::Relative => Objective::Relative,
        Metric::Absolute => Objective::Absolute,
    }
}

impl Proof {
    /// Proves what it can within a share of the time that is left, and within some work.
    pub fn new(
        request: &Request,
        goal: &Goal,
        errors: &[(String, InputError)],
        cache: &Cache,
        monitor: &Monitor,
        (share, work): (f64, Work),
    ) -> Result<Self, Error> {
        if request.function.is_none() {
            return Err(Error::Conflict(
                "name the function to bound with --function",
            ));
        }
        let &[rounding] = request.modes() else {
            return Err(Error::Conflict(
                "a bound is for one rounding mode, not `any`",
            ));
        };
        let is_endless = request.inputs.repeat == Some(Repeat::Forever);
        if is_endless && goal.reference.is_some() {
            return Err(Error::Conflict(
                "--reference needs a number of calls, not `--repeat forever`",
            ));
        }
        let prepare = |calls| {
            let repeat = if is_endless {
                Some(Repeat::Times(calls))
            } else {
                request.inputs.repeat
            };
            study(request, repeat, goal, rounding, cache, monitor)
        };
        let (mut subject, arithmetic, mut listed) = prepare(1)?;
        let (inputs, (positions, outputs)): (_, (Vec<_>, Vec<_>)) = (
            inputs(&subject, errors)?,
            subject.output_registers().into_iter().unzip(),
        );
        let rounds = is_endless.then(|| subject.repeat_forever());
        let problem = Problem {
            task: subject.task_on(&subject.program),
            reference: subject.reference_entry(),
            inputs: &inputs,
            outputs: &outputs,
            arithmetic,
        };
        let deadline = Some(Instant::now() + monitor.remaining().mul_f64(share));
        let effort = Effort {
            factor: goal.effort,
            limits: &Vec::from_iter(
                goal.limits
                    .iter()
                    .map(|&(metric, limit)| (objective(metric), limit)),
            ),
            budget: Allowance {
                deadline,
                ..monitor.budget().slice(work).allowance()
            }
            .start(),
        };
        let bounds = monitor.timed("bound", || match rounds {
            Some(rounds) => prove_forever(problem, rounds, effort),
            None => prove(problem, effort),
        });
        if is_endless {
            let calls = (SEARCHED_INPUTS / inputs.len().max(1)).clamp(1, SEARCHED_CALLS);
            subject = prepare(calls as u32)?.0;
            listed.retain(|it| !it.starts_with(NO_LATER_CALL));
        }
        let assumptions = [listed, assumptions(arithmetic, errors)].concat();
        Ok(Self {
            subject,
            bounds: positions.into_iter().zip(bounds).collect(),
            assumptions,
        })
    }

    /// How the bounds stand to a limit.
    pub fn judge(&self, metric: Metric, limit: f64) -> BoundLimit {
        let bound = self
            .bounds
            .iter()
            .map(|it| it.1.of(objective(metric)))
            .fold(0.0, f64::max);
        BoundLimit {
            metric: metric.name().into(),
            limit,
            bound: Figure::above(bound),
            found: None,
            proved: bound <= limit && self.doubt().is_none(),
            exceeded: false,
        }
    }

    /// An assertion that may fail.
    pub fn doubt(&self) -> Option<Diagnostic> {
        let doubt = self.bounds.iter().find_map(|it| it.1.doubt.as_ref());
        doubt.map(|it| describe::obstacle(&self.subject.program, it))
    }
}

/// The function with its calls written out, how the target departs from it, and what is assumed.
fn study(
    request: &Request,
    repeat: Option<Repeat>,
    goal: &Goal,
    rounding: RoundingMode,
    cache: &Cache,
    monitor: &Monitor,
) -> Result<(Subject, Arithmetic, Vec<String>), Error> {
    let mut request = request.clone();
    request.properties = [Property::Reach, Property::Cast]
        .map(PropertyChoice::Named)
        .into();
    (request.inputs.repeat, request.inputs.is_unrolled) = (repeat, true);
    let (prepared, arithmetic) = Prepared::plainly(&request, cache, monitor)?;
    let study = prepared.study(goal, rounding)?;
    let mut subject = Subject::new(prepared.program, &prepared.entry, study)?;
    subject.drop_range_tests();
    Ok((subject, arithmetic, prepared.summary.assumptions))
}

/// Whether an input has a name, or is a part of what has it.
fn is_within(input: &str, name: &str) -> bool {
    let rest = input.strip_prefix(name.trim_start_matches('*'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', '-']))
}

fn inputs(subject: &Subject, errors: &[(String, InputError)]) -> Result<Vec<Input>, Error> {
    let has = |input: &fpverify_accuracy::Input, name: &str| {
        input.axis.sort.format().is_some() && is_within(&input.name, name)
    };
    if let Some((name, _)) = errors
        .iter()
        .find(|it| !subject.inputs.iter().any(|input| has(input, &it.0)))
    {
        return Err(Error::NoInputForError(name.clone()));
    }
    let input = |(input, register): (&fpverify_accuracy::Input, _)| {
        let axis = input.axis;
        let range = Range::between(axis.value(axis.low), axis.value(axis.high));
        let stated = errors.iter().filter(|it| has(input, &it.0));
        let add = |a: f64, b: f64| {
            if a == 0.0 || b == 0.0 {
                a + b
            } else {
                (a + b).next_up()
            }
        };
        Input {
            register,
            // An unsigned range can have its ends on either side of the sign.
            range: if range.is_empty() || axis.nan {
                Range::full(axis.sort)
            } else {
                range
            },
            error: stated.fold(InputError::default(), |sum, (_, error)| InputError {
                absolute: add(sum.absolute, error.absolute),
                relative: add(sum.relative, error.relative),
            }),
        }
    };
    Ok(subject
        .inputs
        .iter()
        .zip(subject.input_registers())
        .map(input)
        .collect())
}

fn assumptions(arithmetic: Arithmetic, errors: &[(String, InputError)]) -> Vec<String> {
    let liberties = [
        arithmetic
            .may_fuse
            .then(|| "any product being fused into a sum".to_owned()),
        arithmetic
            .flushes
            .then(|| "subnormal numbers being taken for zero".into()),
        match arithmetic.libm_ulps {
            Some(ulps) => Some(format!("any maths library within {ulps} ULPs")),
            None => (arithmetic.library != Library::ThisMachine)
                .then(|| format!("the stated error of {}", arithmetic.library)),
        },
    ];
    let liberties: Vec<_> = liberties.into_iter().flatten().collect();
    let target = (!liberties.is_empty()).then(|| {
        format!(
            "the bounds allow for {}; the error that occurs was found without that",
            liberties.join(", and for ")
        )
    });
    let stated = errors.iter().map(|(name, error)| match error.relative {
        0.0 => format!(
            "the true value of `{name}` is within {:e} of the one given",
            error.absolute
        ),
        relative => format!(
            "the true value of `{name}` is within {}% of the one given",
            Figure::below(100.0 * relative.next_up())
        ),
    });
    stated.chain(target).collect()
}
