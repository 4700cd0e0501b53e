//! Finds a wide box inside the ranges that is proved safe.
//!
//! It starts as a point that passes, in the inputs that the failure depends on, and each side is
//! then pushed out by bisection. Every box that is kept has been proved.

use super::round::LADDER;
use super::trials::{Outcome, Probe, Trials};
use super::{simplified, tuning};
use crate::Monitor;
use crate::prepare::Prepared;
use crate::verify::{Finding, Session};
use fpverify_cfa::axis::{Axis, Key};
use fpverify_cfa::pass::{self, Confinement, without_indices};
use fpverify_cfa::work::{self, Work};
use fpverify_cfa::{Body, Sites, Sort};
use fpverify_report::number::show;
use fpverify_report::{Counterexample, SafeRange};
use fpverify_solver::{Budget, Verdict};
use std::time::Duration;

/// The values that a box leaves to one input, or to all the elements of an array.
#[derive(Clone)]
struct Extent {
    name: String,
    axis: Axis,
    signed: bool,
    ends: [Key; 2],
    /// Whether the negated values are in it too.
    is_magnitude: bool,
}

impl Extent {
    fn covers(&self, name: &str) -> bool {
        self.name == name || self.name.contains("[]") && self.name == without_indices(name)
    }

    fn near(&self, number: f64) -> Key {
        self.axis.clamp(self.axis.nearest(number))
    }

    fn limits(&self) -> [Key; 2] {
        [self.axis.low, self.axis.high]
    }
}

/// Adds a box to the description of a failure, if one is found.
pub(super) fn add(
    session: &Session,
    finding: &Finding,
    shown: &mut Counterexample,
    budget: &Budget,
) {
    let mut prover = Prover::new(session, budget);
    let Some(mut extents) = seed(&mut prover, finding, shown) else {
        return;
    };
    for at in (0..extents.len()).rev() {
        let extent = extents.remove(at);
        if extents.is_empty() || !prover.proves(&extents) {
            extents.insert(at, extent);
        }
    }
    let is_point = |it: &Extent| {
        matches!(it.axis.sort, Sort::Float(_))
            && it.axis.real(it.ends[0]) == it.axis.real(it.ends[1])
    };
    if !widen(&mut prover, &mut extents) || extents.iter().any(is_point) {
        return;
    }
    (0..extents.len()).for_each(|at| mirror(&mut prover, &mut extents, at));
    shown.safe_box = extents.iter().map(describe).collect();
    let conditions: Vec<_> = extents.iter().map(condition).collect();
    shown.notes.push(format!(
        "it is proved safe when {}",
        conditions.join(" and ")
    ));
}

struct Prover<'a> {
    session: &'a Session<'a>,
    /// A copy of the program, whose entry changes.
    copy: Prepared,
    entry: Option<Body>,
    budget: &'a Budget,
    /// The work for one proof.
    share: Work,
}

impl<'a> Prover<'a> {
    fn new(session: &'a Session<'a>, budget: &'a Budget) -> Self {
        let mut copy = session.prepared.clone();
        let entry = copy.program.functions[copy.entry.function].body.take();
        Self {
            session,
            copy,
            entry,
            budget,
            share: tuning::FIRST_PROOF,
        }
    }

    fn decide(&mut self, extents: &[Extent]) -> Finding {
        let mut body = self.entry.clone().expect("an entry has a body");
        work::charge(tuning::PER_INSTRUCTION * body.actions().count() as u64);
        pass::confine(&mut body, |name| {
            let extent = extents.iter().find(|it| it.covers(name))?;
            Some(Confinement {
                ends: extent.ends.map(|key| extent.axis.value(key)),
                signed: extent.signed,
                is_magnitude: extent.is_magnitude,
            })
        });
        self.copy.program.functions[self.copy.entry.function].body = Some(body);
        let session = Session {
            request: self.session.request,
            prepared: &self.copy,
            monitor: &Monitor::new(Duration::MAX),
        };
        session.decide(Sites::ALL, &self.budget.slice(self.share))
    }

    fn proves(&mut self, extents: &[Extent]) -> bool {
        !self.budget.is_spent() && is_proof(&self.decide(extents))
    }
}

fn is_proof(finding: &Finding) -> bool {
    finding.verdict == Verdict::Safe && !finding.assumes_termination
}

/// A point that is safe whatever the other inputs are. Each failure adds the inputs that it needs.
fn seed(prover: &mut Prover, finding: &Finding, shown: &Counterexample) -> Option<Vec<Extent>> {
    let (session, budget) = (prover.session, prover.budget);
    let (mut finding, mut shown, mut extents) =
        (finding.clone(), shown.clone(), Vec::<Extent>::new());
    for attempt in 0..tuning::BOX_ATTEMPTS {
        let (run, rounding) = finding.failure()?;
        let sites = [run.site].into();
        let mut trials = Trials::new(session.prepared, run, rounding, &sites, budget)?;
        for (input, _) in run
            .inputs
            .iter()
            .zip(&shown.inputs)
            .filter(|(_, shown)| !shown.incidental)
        {
            // The names with spaces are those of choices, such as that of a union's member.
            if input.function != session.prepared.entry.function
                || input.name.contains(' ')
                || extents.iter().any(|it| it.covers(&input.name))
            {
                continue;
            }
            let is_whole = attempt > 0
                || run.inputs.len() > tuning::MAX_CONFINED && extents.len() >= tuning::MANY_READS;
            let name = if is_whole {
                without_indices(&input.name)
            } else {
                input.name.to_string()
            };
            let extent = Extent {
                name,
                axis: trials.axis(input),
                signed: trials.is_signed(input),
                ends: [0; 2],
                is_magnitude: false,
            };
            extents.retain(|other| !extent.covers(&other.name));
            extents.push(extent);
            if extents.len() > tuning::MAX_CONFINED {
                return None;
            }
        }
        centre(&mut trials, &mut extents, attempt)?;
        let spent;
        (finding, spent) = work::measure(|| prover.decide(&extents));
        if is_proof(&finding) {
            prover.share = tuning::PROOF + spent * 2;
            return Some(extents);
        }
        shown = simplified(session, &mut finding, &budget.slice(tuning::BRIEF))?;
    }
    None
}

/// Makes the extents a point at which the run passes. Later attempts try other points first.
fn centre(trials: &mut Trials, extents: &mut [Extent], attempt: usize) -> Option<()> {
    let mut points: [Probe; 8] = [
        |_, (low, high)| {
            if low < 1.0 && 1.0 < high {
                1.0
            } else {
                low / 2.0 + high / 2.0
            }
        },
        |at, _| 2.0 + at as f64,
        |at, _| 0.5 / (1 + at) as f64,
        |_, _| 0.0,
        |_, _| -1.0,
        |at, _| 100.0 / (1 + at) as f64,
        |_, (_, high)| high,
        |_, (low, _)| low,
    ];
    points.rotate_left(attempt.saturating_sub(1));
    let passes = |point: Probe| {
        for (at, extent) in extents.iter_mut().enumerate() {
            extent.ends = [extent.near(point(at, extent.axis.reals)); 2];
        }
        let changes = trials
            .run
            .inputs
            .iter()
            .enumerate()
            .filter_map(|(at, input)| {
                let extent = extents.iter().find(|it| it.covers(&input.name))?;
                Some((at, extent.axis.value(extent.ends[0])))
            });
        matches!(
            trials.attempt(&changes.collect::<Vec<_>>()),
            Outcome::Passes
        )
    };
    points.into_iter().any(passes).then_some(())
}

/// Pushes the sides out in turn, so that none takes all the room. Tells whether they got far enough.
fn widen(prover: &mut Prover, extents: &mut [Extent]) -> bool {
    let rungs = |extent: &Extent, side: usize| {
        let (from, limit) = (extent.ends[side], extent.limits()[side]);
        let keys = LADDER
            .iter()
            .map(|&number| extent.near(number))
            .chain([limit]);
        let mut keys: Vec<_> = keys
            .filter(|key| (key - from).signum() == [-1, 1][side])
            .collect();
        keys.sort_by_key(|key| key.abs_diff(from));
        keys.dedup();
        keys
    };
    // For each side, the values that it may yet reach, the nearest first.
    let sides = (0..extents.len()).flat_map(|at| [(at, 0), (at, 1)]);
    let mut open: Vec<_> = sides
        .map(|(at, side)| (at, side, rungs(&extents[at], side)))
        .collect();
    let mut is_first = true;
    while !open.is_empty() && !prover.budget.is_spent() {
        open.retain(|(.., rungs)| !rungs.is_empty());
        for (at, side, rungs) in &mut open {
            let tried = if is_first {
                rungs.len() - 1
            } else {
                rungs.len() / 2
            };
            let known = std::mem::replace(&mut extents[*at].ends[*side], rungs[tried]);
            if prover.proves(extents) {
                rungs.drain(..=tried);
            } else {
                extents[*at].ends[*side] = known;
                if !prover.budget.is_spent() {
                    rungs.truncate(tried);
                }
            }
        }
        is_first = false;
    }
    open.iter()
        .all(|(.., rungs)| rungs.len() <= tuning::MAX_SHORTFALL)
}

/// Adds the negated values to a positive extent, if they are safe too.
fn mirror(prover: &mut Prover, extents: &mut [Extent], at: usize) {
    let (axis, low) = (&extents[at].axis, extents[at].ends[0]);
    let has_other_half = axis.real(low) > 0.0 && axis.reals.0 <= -axis.real(low);
    if has_other_half && matches!(axis.sort, Sort::Float(_)) {
        extents[at].is_magnitude = true;
        extents[at].is_magnitude = prover.proves(extents);
    }
}

fn describe(extent: &Extent) -> SafeRange {
    let [low, high] = extent
        .ends
        .map(|key| show(extent.axis.value(key), extent.signed).decimal);
    SafeRange {
        name: extent.name.clone(),
        low,
        high,
        magnitude: extent.is_magnitude,
    }
}

fn condition(extent: &Extent) -> String {
    let SafeRange {
        name,
        low,
        high,
        magnitude,
    } = describe(extent);
    let shown = if magnitude {
        format!("|{name}|")
    } else {
        name.clone()
    };
    let is_whole_above = extent.ends[1] == extent.axis.high
        && (!magnitude || -extent.axis.reals.0 <= extent.axis.reals.1);
    match (extent.ends[0] == extent.axis.low, is_whole_above) {
        _ if low == high => format!("{shown} = {low}"),
        (true, true) => format!("{shown} is not NaN"),
        (true, false) => format!("{shown} ≤ {high}"),
        (false, true) => format!("{shown} ≥ {low}"),
        _ if low.strip_prefix('-') == Some(&high) => format!("|{name}| ≤ {high}"),
        _ => format!("{low} ≤ {shown} ≤ {high}"),
    }
}
