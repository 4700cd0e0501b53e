//! Finds the least that must be perturbed for the test to fail. Nothing is compiled between runs.

use super::delta::{Trials, minimal_sets};
use super::runner::{Runner, Sample};
use super::summary::warning;
use super::{Space, Test, branches, selection};
use crate::Error;
use crate::describe::place;
use fpverify_cfa::{Program, Span};
use fpverify_report::stochastic::{Culprit, Sampling};
use fpverify_stochastic::{
    Code, Contexts, Image, Note, OperationId, Outcome, Switches, Timeline, Variant,
};
use std::collections::{BTreeMap, HashMap};

pub(super) struct Search<'a> {
    pub program: &'a Program,
    pub image: &'a Image<'a>,
    pub runner: &'a Runner<'a>,
    pub reference: &'a Outcome,
    pub selected: &'a [OperationId],
}

/// Something that can be perturbed by itself.
#[derive(Default)]
struct Item {
    phrase: String,
    span: Option<Span>,
    /// Its operations, in a space of code.
    operations: Vec<OperationId>,
    /// Its context, in a space of time.
    context: String,
}

struct Experiment<'a> {
    search: &'a Search<'a>,
    code: &'a Code<'a>,
    test: Test,
    timeline: Option<Timeline>,
    items: Vec<Item>,
    /// Whether each trial so far passed. It lasts for one search, so it cannot go stale.
    passed: HashMap<(Vec<usize>, usize), bool>,
}

impl Search<'_> {
    /// Adds the culprits to `result`, which has what `samples` showed.
    pub fn localize(
        &self,
        space: Space,
        samples: &[Sample],
        result: &mut Sampling,
    ) -> Result<(), Error> {
        let request = self.runner.request;
        let test = match &request.test {
            Some(_) if samples.iter().all(|sample| sample.passes) => return Ok(()),
            Some(test) => test.clone(),
            None if result.worst().is_none() && result.differences.is_empty() => return Ok(()),
            None => default_test(result),
        };
        let timeline = match space {
            Space::Functions | Space::Lines | Space::Operations => None,
            Space::Stacks => Some(Timeline::Stacks),
            Space::Phases => Some(Timeline::Phases),
            Space::Output => Some(Timeline::Output),
        };
        let variant = Variant {
            rounding: request.rounding,
            perturbed: None,
            watches: false,
            follows_calls: space == Space::Stacks,
        };
        let code = &Code::new(self.image, &variant, request.jobs)?;
        let nothing = timeline.map_or_else(Switches::default, |timeline| Switches {
            operations: self.selected.into(),
            contexts: Contexts::Discover(timeline),
        });
        let unperturbed = self.runner.run(code, &nothing, 0, None)?;
        if !self.runner.passes(&test, self.reference, &unperturbed)? {
            result.warnings.push(warning(
                "nothing can be localized: the test fails even with nothing perturbed",
                "keep times, addresses and unseeded random numbers out of the output",
            ));
            return Ok(());
        }
        let mut experiment = Experiment {
            search: self,
            code,
            test,
            timeline,
            items: match timeline {
                Some(timeline) => self.contexts(timeline, &unperturbed.outcome),
                None => self.code(space),
            },
            passed: HashMap::new(),
        };
        let items = experiment.items.len();
        for set in minimal_sets(&mut experiment, items, request.samples)? {
            result.faults.push(experiment.culprit(&set)?);
        }
        result
            .faults
            .sort_by(|a, b| b.failure_ratio.total_cmp(&a.failure_ratio));
        for (fault, rank) in result.faults.iter_mut().zip(1..) {
            fault.rank = rank;
        }
        if result.faults.is_empty() {
            let message = "nothing was localized: the failure is too rare to be found again";
            result.warnings.push(warning(message, "raise --samples"));
        }
        Ok(())
    }

    /// The selected operations that the reference run did, by function, line or expression.
    fn code(&self, space: Space) -> Vec<Item> {
        let mut items: BTreeMap<_, Item> = BTreeMap::new();
        let counts = &self.reference.observations.counts;
        for &id in self.selected.iter().filter(|&&id| counts[id] > 0) {
            let site = &self.image.catalog.operations[id];
            let function = &self.program.functions[site.function];
            let span = if space == Space::Functions {
                function.span
            } else {
                site.span
            };
            let at = place(self.program, span);
            let kind = selection::kind(site.what.0);
            let (within_line, phrase) = match space {
                Space::Functions => ((at.column, ""), format!("the function `{}`", function.name)),
                Space::Lines => ((0, ""), format!("{}:{}", at.file, at.line)),
                _ => ((at.column, kind), format!("the `{kind}` at {at}")),
            };
            let item = items.entry((at.file, at.line, within_line)).or_default();
            (item.phrase, item.span) = (phrase, Some(span));
            item.operations.push(id);
        }
        items.into_values().collect()
    }

    /// The contexts in which a run did selected operations.
    fn contexts(&self, timeline: Timeline, outcome: &Outcome) -> Vec<Item> {
        let item = |note: &Note| {
            let Note::Context(name) = note else {
                return None;
            };
            let (phrase, span) = match timeline {
                Timeline::Stacks => self.stack(name),
                Timeline::Phases if name.is_empty() => {
                    ("what precedes the first phase".into(), None)
                }
                Timeline::Phases => (format!("the phase `{name}`"), None),
                Timeline::Output => match name.split_once(' ') {
                    Some((nth, line)) => {
                        (format!("what follows output `{line}` number {nth}"), None)
                    }
                    None => ("what precedes the first line of output".into(), None),
                },
            };
            Some(Item {
                phrase,
                span,
                operations: Vec::new(),
                context: name.clone(),
            })
        };
        outcome.observations.notes.iter().filter_map(item).collect()
    }

    /// A chain of calls as a phrase, and its innermost call.
    fn stack(&self, name: &str) -> (String, Option<Span>) {
        let calls = name.split_whitespace().rev().flat_map(str::parse::<usize>);
        let calls: Vec<_> = calls
            .filter_map(|index| self.image.catalog.calls.get(index))
            .collect();
        let name = |function| &self.program.functions[function].name;
        let mut phrase = match calls.first().map(|call| call.what) {
            Some(Some(callee)) => format!("`{}`", name(callee)),
            Some(None) => "a function behind a pointer".into(),
            None => "the outermost function".into(),
        };
        phrase.extend(calls.iter().map(|call| {
            let at = place(self.program, call.span);
            format!(", called by `{}` at {at}", name(call.function))
        }));
        (phrase, calls.first().map(|call| call.span))
    }
}

/// A tenth of the worst finite error, which the main causes exceed by themselves.
fn default_test(result: &mut Sampling) -> Test {
    let errors = result.outputs.iter().map(|output| output.relative_error);
    let relative = errors.fold(0.0, f64::max).min(1.0) / 10.0;
    // If no number changed, the samples differ in their shape or their ending.
    if relative > 0.0 {
        result.warnings.push(warning(
            &format!("localizing with a relative tolerance of {relative:.1e}"),
            "--tolerance sets another",
        ));
    }
    Test::Tolerance {
        relative,
        absolute: 0.0,
    }
}

impl Experiment<'_> {
    fn sample(&self, set: &[usize], index: usize) -> Result<Sample, Error> {
        let Search {
            runner,
            reference,
            selected,
            ..
        } = *self.search;
        let items = set.iter().map(|&item| &self.items[item]);
        let switches = match self.timeline {
            Some(timeline) => Switches {
                operations: selected.into(),
                contexts: Contexts::Only(timeline, items.map(|own| own.context.clone()).collect()),
            },
            None => Switches {
                operations: items.flat_map(|own| own.operations.clone()).collect(),
                contexts: Contexts::All,
            },
        };
        let (run, tried, all) = (runner.runs(), set.len(), self.items.len());
        (runner.progress)(&format!(
            "localizing: run {run}, with {tried} of {all} perturbed"
        ));
        let mut run = runner.run(self.code, &switches, index, None)?;
        Ok(Sample {
            passes: runner.passes(&self.test, reference, &run)?,
            outcome: std::mem::take(&mut run.outcome),
        })
    }

    fn culprit(&self, set: &[usize]) -> Result<Culprit, Error> {
        let Search {
            program,
            image,
            runner,
            reference,
            ..
        } = *self.search;
        let samples =
            runner.in_parallel(runner.request.samples, |index| self.sample(set, index))?;
        let failures = samples.iter().filter(|sample| !sample.passes).count();
        let outcomes: Vec<_> = samples.iter().map(|sample| &sample.outcome).collect();
        let items = || set.iter().map(|&item| &self.items[item]);
        Ok(Culprit {
            rank: 0,
            members: items().map(|item| item.phrase.clone()).collect(),
            locations: items()
                .filter_map(|item| Some(place(program, item.span?)))
                .collect(),
            failure_ratio: failures as f64 / samples.len() as f64,
            unstable_branches: branches::unstable(program, &image.catalog, reference, &outcomes),
        })
    }
}

impl Trials for Experiment<'_> {
    type Error = Error;

    fn first_failure(&mut self, trials: &[(&[usize], usize)]) -> Result<Option<usize>, Error> {
        let runner = self.search.runner;
        let jobs = runner.request.jobs;
        for (batch, start) in trials.chunks(jobs).zip((0..).step_by(jobs)) {
            let key = |position: usize| (batch[position].0.to_vec(), batch[position].1);
            let passed = runner.in_parallel(batch.len(), |position| {
                let (set, index) = batch[position];
                match self.passed.get(&key(position)) {
                    Some(&passed) => Ok(passed),
                    None => Ok(self.sample(set, index)?.passes),
                }
            })?;
            self.passed
                .extend((0..).map(key).take(batch.len()).zip(passed.iter().copied()));
            if let Some(position) = passed.iter().position(|passed| !passed) {
                return Ok(Some(start + position));
            }
        }
        Ok(None)
    }
}
