//! Finds the least that must be perturbed for the test to fail.

use crate::branches;
use crate::delta::{Trials, minimal_sets};
use crate::error::Error;
use crate::observations::SiteId;
use crate::plan::{Contexts, Perturbed, Timeline};
use crate::request::{Progress, Space, Test};
use crate::runner::{Reference, Runner, Sample};
use crate::sites::Sites;
use crate::tuning::{CLEARING_SAMPLES, LOCALIZED_SHARE};
use fpverify_report::stochastic::{Culprit, Sampling};
use fpverify_report::{Diagnostic, Place};
use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

/// How many of the suspects are named when time runs out.
const NAMED_SUSPECTS: usize = 8;

/// Something that can be perturbed by itself.
#[derive(Default)]
struct Item {
    phrase: String,
    place: Option<Place>,
    /// Its operations by their addresses, in a space of code.
    operations: Vec<SiteId>,
    /// Its context, in a space of time.
    context: String,
}

struct Search<'a> {
    runner: &'a Runner<'a>,
    reference: &'a Reference<'a>,
    result: &'a mut Sampling,
    test: Test,
    timeline: Option<Timeline>,
    items: Vec<Item>,
    /// Whether each trial so far passed.
    passed: HashMap<(Vec<usize>, usize), bool>,
    /// The last set that failed, since a fault was last found.
    suspects: Vec<usize>,
    started: Instant,
}

enum Interruption {
    OutOfTime,
    Failure(Error),
}

/// Adds the culprits to `result`, which has what the samples showed.
pub(crate) fn localize(
    runner: &Runner,
    reference: &Reference,
    space: Space,
    result: &mut Sampling,
) -> Result<(), Error> {
    let (request, started) = (runner.request, Instant::now());
    let test = match &request.test {
        Some(_) if result.failed_samples == Some(0) => return Ok(()),
        Some(test) => test.clone(),
        None if result.worst().is_none() && result.differences.is_empty() => return Ok(()),
        None => default_test(result),
    };
    (runner.progress)(Progress::Partial(result));
    let timeline = match space {
        Space::Stacks => Some(Timeline::Stacks),
        Space::Phases => Some(Timeline::Phases),
        Space::Output => Some(Timeline::Output),
        _ => None,
    };
    let nothing = timeline.map_or(Perturbed::Only(Default::default()), |timeline| {
        Perturbed::Selected(Contexts::Discover(timeline))
    });
    let unperturbed = runner.sample(&runner.plan(nothing, 0), None, Some(&test), reference)?;
    if !unperturbed.passes {
        result.warnings.push(Diagnostic::advice(
            "nothing can be localized: the test fails even with nothing perturbed",
            "leave times, addresses and unseeded random numbers out with --ignore",
        ));
        return Ok(());
    }
    let items: Vec<_> = match timeline {
        Some(timeline) => {
            let names = unperturbed.run.observations.contexts.into_iter();
            names
                .map(|name| context(&runner.subject.sites, timeline, name))
                .collect()
        }
        None => code(runner, reference, space),
    };
    let count = items.len();
    let mut search = Search {
        runner,
        reference,
        result,
        test,
        timeline,
        items,
        passed: HashMap::new(),
        suspects: Vec::new(),
        started,
    };
    let warning = match minimal_sets(&mut search, count, request.samples) {
        Err(Interruption::Failure(error)) => return Err(error),
        Err(Interruption::OutOfTime) => {
            Diagnostic::advice(search.last_word(), "raise --localize-timeout")
        }
        Ok(()) if search.result.faults.is_empty() => Diagnostic::advice(
            "nothing was localized: the failure is too rare to be found again",
            "raise --samples",
        ),
        Ok(()) => return Ok(()),
    };
    result.warnings.push(warning);
    Ok(())
}

/// The selected operations that the reference run did, by object, function, line or expression.
fn code(runner: &Runner, reference: &Reference, space: Space) -> Vec<Item> {
    let (subject, mut items) = (runner.subject, BTreeMap::<_, Item>::new());
    let done = reference.run.observations.counts.keys().copied();
    for id in done.filter(|&id| subject.is_selected(id)) {
        let (site, at) = (subject.sites.get(id), subject.sites.whereabouts(id));
        let (kind, has_line) = (
            site.what.operation().map_or("", |(kind, ..)| kind),
            at.place.line > 0,
        );
        let phrase = match space {
            Space::Objects => at
                .object
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string(),
            Space::Functions if has_line => format!("the function `{}`", at.functions[0]),
            Space::Functions | Space::Lines => at.place.line_text(),
            _ if has_line => format!("the `{kind}` at {}", at.place),
            _ => format!("the `{kind}` at {:#x} in {}", site.address, at.place.file),
        };
        let place = (space != Space::Objects).then_some(at.place);
        // Neighbours in the source stay neighbours, as they are likely to be cleared together.
        let order = place
            .as_ref()
            .filter(|_| space != Space::Functions)
            .map(|place| (place.file.clone(), place.line));
        let item = items.entry((order, phrase.clone())).or_default();
        (item.phrase, item.place) = (phrase, place);
        item.operations.push(id);
    }
    for item in items.values_mut() {
        (item.operations).sort_by_cached_key(|&id| subject.sites.get(id).address);
    }
    items.into_values().collect()
}

/// A context of [`Timeline::Stacks`] as a phrase, and its innermost call.
fn stack(sites: &Sites, name: &str) -> (String, Option<Place>) {
    let frames = name
        .split(' ')
        .rev()
        .filter_map(|number| sites.checked(number.parse().ok()?));
    let (mut phrase, mut innermost) = (String::new(), None);
    for at in frames.map(|frame| sites.whereabouts(frame)) {
        let function = &at.functions[at.functions.len() - 1];
        phrase += &match at.place.line {
            _ if phrase.is_empty() => format!("`{function}`"),
            0 => format!(", called by {}", at.place.file),
            _ => {
                innermost.get_or_insert_with(|| at.place.clone());
                format!(", called by `{function}` at {}", at.place)
            }
        };
        if function == "main" {
            break;
        }
    }
    (phrase, innermost)
}

fn context(sites: &Sites, timeline: Timeline, name: String) -> Item {
    let (phrase, place) = match (timeline, name.split_once(' ')) {
        (Timeline::Stacks, _) => stack(sites, &name),
        (Timeline::Phases, _) if name.is_empty() => ("what precedes the first phase".into(), None),
        (Timeline::Phases, _) => (format!("the phase `{name}`"), None),
        (_, Some((nth, line))) => (format!("what follows output `{line}` number {nth}"), None),
        (_, None) => ("what precedes the first line of output".into(), None),
    };
    Item {
        phrase,
        place,
        operations: Vec::new(),
        context: name,
    }
}

/// A share of the worst error, which the main causes exceed by themselves. A zero has no relative
/// error, so zeros may move as far as they have, unless nothing else has changed.
fn default_test(result: &mut Sampling) -> Test {
    let (relative, absolute) = match result.worst() {
        Some(worst) if worst.is_zero() => (0.0, LOCALIZED_SHARE * worst.absolute_error),
        Some(worst) => {
            let relative = LOCALIZED_SHARE * worst.relative_error.min(1.0);
            let zeros = result.suggested_absolute_tolerance.unwrap_or(0.0);
            (relative, zeros.min(LOCALIZED_SHARE * worst.absolute_error))
        }
        // The samples differ in their shape or their ending.
        None => (0.0, 0.0),
    };
    let said = [("a relative", relative), ("an absolute", absolute)];
    if let Some((kind, size)) = said.into_iter().find(|&(_, size)| size > 0.0) {
        let message = format!("localizing with {kind} tolerance of {size:.1e}");
        result
            .warnings
            .push(Diagnostic::advice(message, "--tolerance sets another"));
    }
    Test::Tolerance { relative, absolute }
}

impl Search<'_> {
    fn sample(&self, set: &[usize], index: usize) -> Result<Sample, Error> {
        let items = set.iter().map(|&item| &self.items[item]);
        let perturbed = match self.timeline {
            Some(timeline) => {
                let names = items.map(|own| own.context.clone()).collect();
                Perturbed::Selected(Contexts::Only(timeline, names))
            }
            None => Perturbed::Only(items.flat_map(|own| own.operations.clone()).collect()),
        };
        self.runner.say(&format!(
            "localizing: {} found, {} runs done, now with {} of {} perturbed",
            self.result.faults.len(),
            self.passed.len(),
            set.len(),
            self.items.len()
        ));
        let plan = self.runner.plan(perturbed, index);
        self.runner
            .sample(&plan, None, Some(&self.test), self.reference)
    }

    /// The place to show for a member of a failing set. Of a line or a function, it is an operation
    /// that turns the outcome when it is perturbed with those before it, and so never an exact one.
    /// `failing` are samples that fail with the whole set.
    fn place(&self, set: &[usize], item: usize, failing: &[usize]) -> Result<Option<Place>, Error> {
        let Item {
            place, operations, ..
        } = &self.items[item];
        if place.is_none() || operations.is_empty() {
            return Ok(place.clone());
        }
        let others = set.iter().filter(|&&other| other != item);
        let others = others.flat_map(|&other| &self.items[other].operations);
        let fails_with = |count: usize| {
            for &index in failing.iter().take(CLEARING_SAMPLES) {
                let perturbed = others.clone().chain(&operations[..count]).copied();
                let plan = (self.runner).plan(Perturbed::Only(perturbed.collect()), index);
                let sample = (self.runner).sample(&plan, None, Some(&self.test), self.reference)?;
                if !sample.passes {
                    return Ok(true);
                }
            }
            Ok::<_, Error>(false)
        };
        let (mut passes, mut fails) = (0, operations.len());
        while fails - passes > 1 && !self.is_late() {
            let middle = passes.midpoint(fails);
            *if fails_with(middle)? {
                &mut fails
            } else {
                &mut passes
            } = middle;
        }
        let sites = &self.runner.subject.sites;
        Ok(Some(sites.whereabouts(operations[fails - 1]).place))
    }

    fn is_late(&self) -> bool {
        self.started.elapsed() >= self.runner.request.localize_timeout
    }

    /// What is known of the fault that was being looked for when time ran out.
    fn last_word(&self) -> String {
        let named = self.suspects.iter().take(NAMED_SUSPECTS);
        let named = Vec::from_iter(named.map(|&item| self.items[item].phrase.as_str())).join(", ");
        let rest = match self.suspects.len() {
            0 => "there may be more faults".into(),
            1..=NAMED_SUSPECTS => format!("a fault is among {named}"),
            all => format!("a fault is among {named} and {} more", all - NAMED_SUSPECTS),
        };
        format!("localizing ran out of time; {rest}")
    }
}

impl Trials for Search<'_> {
    type Error = Interruption;

    fn first_failure(
        &mut self,
        trials: &[(&[usize], usize)],
    ) -> Result<Option<usize>, Interruption> {
        let jobs = self.runner.request.jobs;
        for (group, start) in trials.chunks(jobs).zip((0..).step_by(jobs)) {
            if self.is_late() {
                return Err(Interruption::OutOfTime);
            }
            let key = |position: usize| (group[position].0.to_vec(), group[position].1);
            let passed = self.runner.in_parallel(group.len(), |position| {
                let (set, index) = group[position];
                match self.passed.get(&key(position)) {
                    Some(&passed) => Ok(passed),
                    None => Ok(self.sample(set, index)?.passes),
                }
            });
            let passed = passed.map_err(Interruption::Failure)?;
            self.passed
                .extend((0..group.len()).map(key).zip(passed.iter().copied()));
            if let Some(position) = passed.iter().position(|passed| !passed) {
                self.suspects = group[position].0.into();
                return Ok(Some(start + position));
            }
        }
        Ok(None)
    }

    fn found(&mut self, set: &[usize]) -> Result<(), Interruption> {
        let runner = self.runner;
        let samples = runner.in_parallel(runner.request.samples, |index| {
            let is_wanted = index == 0 || !self.is_late();
            is_wanted.then(|| self.sample(set, index)).transpose()
        });
        let samples = samples.map_err(Interruption::Failure)?;
        let has_failed = |&index: &usize| samples[index].as_ref().is_some_and(|own| !own.passes);
        let failing: Vec<_> = (0..samples.len()).filter(has_failed).collect();
        let samples: Vec<_> = samples.into_iter().flatten().collect();
        let places = set.iter().map(|&item| self.place(set, item, &failing));
        let locations: Result<_, _> = places.filter_map(Result::transpose).collect();
        let locations = locations.map_err(Interruption::Failure)?;
        let faults = &mut self.result.faults;
        faults.push(Culprit {
            rank: 0,
            members: Vec::from_iter(set.iter().map(|&item| self.items[item].phrase.clone())),
            locations,
            failure_ratio: failing.len() as f64 / samples.len() as f64,
            unstable_branches: branches::unstable(&runner.subject.sites, self.reference, &samples),
        });
        faults.sort_by(|a, b| b.failure_ratio.total_cmp(&a.failure_ratio));
        for (fault, rank) in faults.iter_mut().zip(1..) {
            fault.rank = rank;
        }
        self.suspects.clear();
        (runner.progress)(Progress::Partial(self.result));
        Ok(())
    }
}
