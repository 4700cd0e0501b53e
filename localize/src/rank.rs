//! Weighs the evidence about each statement, and says how.
//!
//! A score is a sum with one term for each piece of evidence; the weights are in `tuning`. The term
//! for coverage is spectrum-based fault localization with Ochiai's coefficient (Abreu, Zoeteweij and
//! van Gemund, "On the Accuracy of Spectrum-based Fault Localization", 2007).

use crate::Localizer;
use crate::case::{Case, Role};
use crate::repair::Finding;
use crate::rounding::{Event, Mishap};
use crate::samples::Samples;
use crate::tuning::weight;
use fpverify_cfa::Span;
use fpverify_cfa::syntax::{Form, StatementId, StatementKind};
use fpverify_report::{Cause, Perturbations};
use std::collections::{BTreeMap, BTreeSet};

/// How many other operations of an exact set are looked at, and how many of their lines are named.
const MAX_OTHERS: usize = 64;
const MAX_LISTED: usize = 8;

/// All that the algorithms have found. What one has not run is empty.
#[derive(Default)]
pub(crate) struct Evidence {
    /// The share of the failing runs that depend on each statement.
    pub dependence: BTreeMap<StatementId, f64>,
    /// Each of these sets is sorted.
    pub cores: Vec<Vec<StatementId>>,
    pub correction_sets: Vec<Vec<StatementId>>,
    /// How many failing inputs the correction sets hold for at once.
    pub corrected_inputs: usize,
    /// The statements of the abstract trace.
    pub abstract_trace: BTreeSet<StatementId>,
    pub exact_sets: Vec<Vec<Span>>,
    /// For a statement, the position of the first of those that has one of its operations.
    pub exact_positions: BTreeMap<StatementId, usize>,
    /// Sorted by statement.
    pub events: Vec<Event>,
    pub perturbations: BTreeMap<StatementId, Perturbations>,
    pub edits: BTreeMap<StatementId, Finding>,
    pub cause: Cause,
}

/// A statement with its score, and the terms of that.
pub(crate) struct Scored {
    pub statement: StatementId,
    pub score: f64,
    pub reasons: Vec<(f64, String)>,
}

impl Scored {
    fn add(&mut self, weight: f64, reason: impl Into<String>) {
        self.score += weight;
        self.reasons.push((weight, reason.into()));
    }

    /// For what is too slight to mention.
    fn nudge(&mut self, weight: f64) {
        self.score += weight;
    }
}

pub(crate) struct Ranker<'a> {
    pub case: &'a Case<'a>,
    pub samples: &'a Samples,
    pub evidence: &'a Evidence,
    pub localizer: Localizer,
}

impl Ranker<'_> {
    /// Every statement that a failing run executes and that may be blamed, the likeliest first.
    pub fn rank(&self) -> Vec<Scored> {
        let may_be_blamed = |&id: &StatementId| match self.case.roles[id] {
            Role::Code | Role::Input => self.samples.coverage[id][0] > 0,
            Role::Specification => self.exact_set(id).is_some(),
            Role::Trusted => false,
        };
        let statements = self.case.source.statements.ids().filter(may_be_blamed);
        let mut all: Vec<_> = statements.map(|id| self.score(id)).collect();
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        all
    }

    /// Whether the algorithm that was asked for has anything against a statement.
    pub fn is_implicated(&self, id: StatementId) -> bool {
        let evidence = self.evidence;
        let is_in = |sets: &[Vec<StatementId>]| sets.iter().any(|set| has(set, &id));
        is_in(&evidence.cores)
            || is_in(&evidence.correction_sets)
            || evidence.abstract_trace.contains(&id)
            || self.exact_set(id).is_some()
            || self.event(id).is_some()
            || evidence
                .edits
                .get(&id)
                .is_some_and(|it| it.effect.mended > 0.0)
            || !self.case.is_asserted() && self.case.deciding() == Some(id)
            || self.localizer == Localizer::Combined
                && (self.case.is_tested() || evidence.dependence.contains_key(&id))
    }

    /// The smallest set of operations to do exactly that has one of a statement's.
    pub fn exact_set(&self, id: StatementId) -> Option<&[Span]> {
        Some(&self.evidence.exact_sets[*self.evidence.exact_positions.get(&id)?])
    }

    /// The events of a statement that bear on this kind of failure, the gravest first.
    pub fn events(&self, id: StatementId) -> impl Iterator<Item = &Event> {
        let set = self.exact_set(id).unwrap_or_default();
        let all = &self.evidence.events;
        let from_here = all[all.partition_point(|it| it.statement < id)..].iter();
        from_here
            .take_while(move |it| it.statement == id)
            .filter(move |event| match event.mishap {
                Mishap::Rounding | Mishap::Absorption | Mishap::Underflow => has(set, &event.span),
                Mishap::Cancellation
                | Mishap::Jump
                | Mishap::Flip
                | Mishap::Fusion
                | Mishap::SmallPivot => self.evidence.cause == Cause::Rounding,
                _ => true,
            })
    }

    fn event(&self, id: StatementId) -> Option<&Event> {
        self.events(id).next()
    }

    fn score(&self, statement: StatementId) -> Scored {
        let mut scored = Scored {
            statement,
            score: 0.0,
            reasons: Vec::new(),
        };
        self.weigh_edits(&mut scored);
        self.weigh_numbers(&mut scored);
        self.weigh_sets(&mut scored);
        self.weigh_runs(&mut scored);
        self.weigh_kind(&mut scored);
        scored.reasons.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored
    }

    fn weigh_edits(&self, scored: &mut Scored) {
        let Some(finding) = self.evidence.edits.get(&scored.statement) else {
            return;
        };
        // Where the logic is right, that an edit helps says less about where the error arises.
        let factor = if self.evidence.cause == Cause::Logic {
            1.0
        } else {
            weight::NUMERICAL_EDIT
        };
        let percent = |share: f64| (100.0 * share).round();
        if finding.is_bypassed {
            scored.add(
                weight::BYPASSED,
                "the failing runs pass once an edit takes them round it",
            );
        }
        match (finding.fit, &finding.repair) {
            (Some(_), _) if finding.steers => scored.add(
                weight::STEERING_EDIT,
                "an edit here passes the known runs, but only by choosing another algorithm",
            ),
            (Some((likelihood, _)), Some(repair)) if repair.verified => {
                scored.add(
                    factor * (weight::PROVED_EDIT + weight::EDIT_LIKELIHOOD * likelihood),
                    match self.case.is_tested() {
                        true => "a small edit here passes all the tests",
                        false => "a small edit here is proved to mend the program",
                    },
                );
            }
            (Some((likelihood, _)), _) => {
                scored.add(
                    factor * (weight::FITTING_EDIT + weight::EDIT_LIKELIHOOD * likelihood),
                    "a small edit here passes every known run",
                );
            }
            _ if finding.effect.merit() == 1.0 => {
                scored.add(
                    factor * weight::PARTIAL_EDIT,
                    "an edit here mends the failing runs first found, but not all",
                );
            }
            _ if finding.effect.mended > 0.0 => scored.add(
                factor * weight::PARTIAL_EDIT * finding.effect.merit(),
                format!(
                    "an edit here mends {}% of the failing runs and breaks {}% of the passing ones",
                    percent(finding.effect.mended),
                    percent(finding.effect.broken)
                ),
            ),
            _ => {}
        }
    }

    fn weigh_numbers(&self, scored: &mut Scored) {
        let (id, source) = (scored.statement, &self.case.source);
        if let Some(set) = self.exact_set(id) {
            let others = set.iter().filter(|&&span| source.at(span) != Some(id));
            let lines: BTreeSet<_> = others
                .take(MAX_OTHERS)
                .map(|&span| source.line(span))
                .collect();
            let reason = format!("doing it exactly{} removes the failure", together(&lines));
            scored.add(
                weight::EXACT_SET + weight::SMALL_EXACT_SET / (1 + lines.len()) as f64,
                reason,
            );
        }
        let is_numerical = self.evidence.cause != Cause::Logic;
        if let Some(event) = self.event(id) {
            let is_blamed = self.exact_set(id).is_some();
            let (weight, reason) = match event.mishap {
                Mishap::Overflow
                | Mishap::IntegerOverflow
                | Mishap::BadCast
                | Mishap::Underflow => (
                    if is_numerical {
                        weight::OUT_OF_RANGE
                    } else {
                        weight::HARMLESS_RANGE
                    },
                    "a value leaves the range of its type here",
                ),
                Mishap::Cancellation => {
                    let weight = if is_blamed {
                        weight::BLAMED_MAGNIFIES
                    } else {
                        weight::MAGNIFIES
                    };
                    (
                        weight + event.bits * weight::CANCELLED_BIT,
                        "a cancellation here brings earlier rounding to the fore",
                    )
                }
                Mishap::Fusion => (
                    weight::ORIGIN,
                    "the failing run needs this product to be fused",
                ),
                Mishap::SmallPivot => (
                    weight::ORIGIN,
                    "a large multiplier here makes the terms that later cancel",
                ),
                Mishap::Nan | Mishap::Pole if event.is_symptom && is_numerical => {
                    (weight::SYMPTOM, "an earlier cancellation shows here")
                }
                Mishap::Jump => (
                    weight::MAGNIFIES,
                    "rounding to a whole number magnifies an earlier error here",
                ),
                Mishap::Flip => (weight::FLIP, "an earlier error turns a comparison here"),
                Mishap::Nan if is_numerical => (
                    weight::NAN_FROM_ERROR,
                    "an earlier error leads to a NaN here",
                ),
                Mishap::Nan => (weight::NAN, "the NaN is born here"),
                Mishap::Pole => (weight::MINOR_EVENT, "the infinity is born here"),
                Mishap::NanCompared => (weight::MINOR_EVENT, "the NaN gets past a test here"),
                Mishap::Truncation => (
                    weight::TRUNCATION,
                    "an integer quotient is used as a float here",
                ),
                Mishap::Absorption => (weight::MINOR_EVENT, "a term is absorbed here"),
                Mishap::Rounding => (
                    (event.bits * weight::LOST_BIT).min(weight::MINOR_EVENT),
                    "rounding error builds up here",
                ),
            };
            scored.add(weight, reason);
        }
        if self.evidence.cause == Cause::Rounding
            && self
                .evidence
                .perturbations
                .get(&id)
                .is_some_and(|it| it.is_sensitive)
        {
            scored.add(
                weight::CONFIRMED,
                "rounding it at random moves the asserted value as far as its bound",
            );
        }
        if !self.case.is_asserted() && self.case.deciding() == Some(id) {
            let cancels = |it: &Event| it.mishap == Mishap::Cancellation && it.statement != id;
            let is_symptom =
                self.evidence.cause == Cause::Rounding && self.evidence.events.iter().any(cancels);
            let weight = if is_symptom {
                weight::SYMPTOM
            } else {
                weight::FAILING_OPERATION
            };
            scored.add(weight, "the failing operation is here");
        }
    }

    fn weigh_sets(&self, scored: &mut Scored) {
        let (id, evidence, source) = (scored.statement, self.evidence, &self.case.source);
        if let Some(set) = evidence.correction_sets.iter().find(|set| has(set, &id)) {
            let others = set.iter().filter(|&&other| other != id);
            let lines: BTreeSet<_> = others
                .map(|&other| source.line(source.statements[other].span))
                .collect();
            let runs = match evidence.corrected_inputs {
                1 => "the failing run".into(),
                count => format!("all {count} failing runs tried"),
            };
            let relative = evidence.correction_sets[0].len() as f64 / set.len() as f64;
            scored.add(
                weight::CORRECTION_SET * relative * relative,
                format!("other values here{} would mend {runs}", together(&lines)),
            );
        }
        let cores: Vec<_> = evidence
            .cores
            .iter()
            .filter(|core| has(core, &id))
            .collect();
        if let Some(smallest) = cores.first() {
            let share = cores.len() as f64 / evidence.cores.len() as f64;
            let reason = match evidence.cores.len() {
                1 if smallest.len() == 1 => "it alone forces the failure".into(),
                1 => format!(
                    "it is in a minimal core of {} statements that force the failure",
                    smallest.len()
                ),
                count => format!(
                    "it is in {} of {count} minimal cores that force the failure",
                    cores.len()
                ),
            };
            scored.add(
                weight::CORES * share + weight::SMALL_CORE / smallest.len() as f64,
                reason,
            );
        }
        if evidence.abstract_trace.contains(&id) {
            scored.add(weight::ABSTRACT_TRACE, "the error invariant changes here");
        }
    }

    fn weigh_runs(&self, scored: &mut Scored) {
        let id = scored.statement;
        let [failing, passing] = self.samples.coverage[id].map(|count| count as f64);
        let [all_failing, all_passing] = self.samples.counts.map(|count| count as f64);
        // Ochiai's measure, with the two kinds of run given equal weight.
        let (failing_share, passing_share) =
            (failing / all_failing, passing / all_passing.max(1.0));
        let ochiai = failing_share / (failing_share + passing_share).sqrt();
        let term = ochiai
            * if self.case.is_tested() {
                weight::TEST_COVERAGE
            } else {
                weight::COVERAGE
            };
        if failing_share > passing_share && all_passing > 0.0 || failing < all_failing {
            let reason = format!(
                "it runs in {failing} of {all_failing} failing and {passing} of {all_passing} passing runs"
            );
            scored.add(term, reason);
        } else {
            scored.nudge(term);
        }
        if let Some(&share) = self.evidence.dependence.get(&id) {
            scored.nudge(weight::DEPENDENCE * share);
        }
        if let Some(dependence) = self.case.slice.statements.get(&id) {
            let steps = if dependence.distance == 1 {
                "step"
            } else {
                "steps"
            };
            if dependence.distance > 0 {
                let reason = format!(
                    "the failure depends on it, {} {steps} later",
                    dependence.distance
                );
                scored.add(
                    weight::NEARNESS / f64::from(dependence.distance).sqrt(),
                    reason,
                );
            }
            if !dependence.is_direct
                && self
                    .evidence
                    .edits
                    .get(&id)
                    .is_none_or(|it| it.fit.is_none())
            {
                scored.add(
                    weight::INDIRECT,
                    "it only counts iterations or picks an element",
                );
            }
        }
    }

    fn weigh_kind(&self, scored: &mut Scored) {
        let (id, case) = (scored.statement, self.case);
        let expressions = case.source.expressions(id).into_iter();
        // The more operators and numbers, named or not, a statement has, the more of it can be wrong.
        let size: usize = expressions
            .map(|it| match it.form() {
                Form::Binary => usize::from(!matches!(it.operator(), "=" | ",")),
                Form::Number | Form::Macro => 1,
                Form::Conditional => 2,
                _ => 0,
            })
            .sum();
        let is_test = matches!(
            case.source.statements[id].kind,
            StatementKind::If | StatementKind::Switch | StatementKind::LoopCondition
        );
        if case.roles[id] == Role::Input {
            scored.add(weight::INPUT, "it only reads an input");
        } else if case.roles[id] == Role::Specification {
            scored.add(weight::ASSERTION, "it is part of the assertion");
        } else if size == 0 && !is_test {
            scored.add(weight::COPY, "it only passes a value on");
        } else {
            // A test of a bare flag has less to get wrong than the comparison that sets the flag.
            let size = (size as f64).max(0.5);
            scored.nudge(weight::COMPLEXITY * size.ln().min(2.0));
        }
        if case.oracle.contains(&id) {
            scored.add(weight::ORACLE, "it says what the assertion expects");
        } else if case.driver.is_some() && case.owners[id] == case.driver {
            scored.add(
                weight::DRIVER,
                "it is in the function that tests the others",
            );
        }
    }
}

fn has<T: Ord>(sorted: &[T], item: &T) -> bool {
    sorted.binary_search(item).is_ok()
}

fn together(lines: &BTreeSet<u32>) -> String {
    let listed: Vec<_> = lines.iter().map(u32::to_string).collect();
    match listed.len() {
        0 => String::new(),
        1 => format!(", with line {},", listed[0]),
        2..=MAX_LISTED => format!(", with lines {},", listed.join(", ")),
        _ => format!(", with lines {} and more,", listed[..MAX_LISTED].join(", ")),
    }
}
