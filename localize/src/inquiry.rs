//! The order in which the algorithms run, and how they share the work.

use crate::case::Case;
use crate::formula::{Sets, over_both_arms, over_one_path};
use crate::path::Path;
use crate::rank::{Evidence, Ranker, Scored};
use crate::repair::{self, Leads};
use crate::rounding::{Confirmer, ExactValues, Mishap, events, exact_sets};
use crate::samples::Samples;
use crate::trace::{Slice, Trace};
use crate::tuning::{GATES, MAX_CONFIRMED, MAX_EDITED, MAX_FAULTS, MAX_RELAXED, MAX_SHARING};
use crate::{Granularity, Localizer, Options, invariants};
use fpverify_cfa::Span;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::Budget;
use fpverify_report::{Cause, Extent, Fault, Localization, Place, Stretch};

pub(crate) struct Inquiry<'a> {
    case: &'a Case<'a>,
    options: &'a Options,
    budget: &'a Budget,
    samples: Samples,
    evidence: Evidence,
}

pub(crate) fn conduct(
    case: Case,
    options: &Options,
    budget: &Budget,
    outer: &Budget,
) -> Localization {
    let exact = ExactValues::new(&case.trace, &budget.slice(budget.remaining() / 8));
    let mut inquiry = Inquiry {
        case: &case,
        options,
        budget,
        samples: Samples::new(&case, &budget.slice(budget.remaining() / 6)),
        evidence: Evidence::default(),
    };
    let path = Path::new(&case);
    inquiry.follow_dependences();
    inquiry.blame_rounding(&exact);
    // The end of a test's path is spent on formatting, so formulas of it say little.
    let mut abstract_trace = Vec::new();
    if !case.is_tested() || !inquiry.is_combined() {
        inquiry.find_sets(&path);
        abstract_trace = inquiry.abstract_trace(&path);
    }
    inquiry.confirm();
    inquiry.repair();
    let places = |set: &Vec<StatementId>| inquiry.places(&inquiry.spans(set));
    let faults = inquiry.faults();
    let mut found = Localization {
        advice: inquiry.advice(&faults),
        faults,
        abstract_trace,
        cores: inquiry.evidence.cores.iter().map(places).collect(),
        correction_sets: inquiry
            .evidence
            .correction_sets
            .iter()
            .map(places)
            .collect(),
        failing_runs: inquiry.samples.counts[0],
        passing_runs: inquiry.samples.counts[1],
        exact_sets: (inquiry.evidence.exact_sets.iter())
            .map(|set| inquiry.places(set))
            .collect(),
        out_of_time: budget.is_spent(),
        trace: Default::default(),
    };
    found.attach(crate::playback::play_back(&case, found.moments(), outer));
    found
}

impl Inquiry<'_> {
    fn is_combined(&self) -> bool {
        self.options.localizer == Localizer::Combined
    }

    fn uses(&self, localizer: Localizer) -> bool {
        self.is_combined() || self.options.localizer == localizer
    }

    /// One part in so many of the work that is left; a third of it for an algorithm that runs alone.
    fn share(&self, parts: u64) -> Budget {
        let parts = if self.is_combined() { parts } else { 3 };
        self.budget.slice(self.budget.remaining() / parts)
    }

    fn ranker(&self) -> Ranker<'_> {
        Ranker {
            case: self.case,
            samples: &self.samples,
            evidence: &self.evidence,
            localizer: self.options.localizer,
        }
    }

    fn spans(&self, statements: &[StatementId]) -> Vec<Span> {
        statements
            .iter()
            .map(|&id| self.case.source.statements[id].span)
            .collect()
    }

    fn places(&self, spans: &[Span]) -> Vec<Place> {
        let program = self.case.subject.task.program;
        spans
            .iter()
            .map(|&span| Place::new(program, span))
            .collect()
    }

    /// The statements that can be at fault, the likeliest so far first.
    fn suspects(&self) -> Vec<Scored> {
        let mut all = self.ranker().rank();
        all.retain(|it| self.case.is_code(it.statement));
        all
    }

    fn follow_dependences(&mut self) {
        let (case, budget) = (self.case, self.share(20));
        let others = self.samples.failing[1..]
            .iter()
            .take(case.runs_in(50_000, MAX_SHARING) - 1);
        let traces = others.filter_map(|it| {
            Trace::record(case.subject.task, &case.source, it.clone(), 0, &budget)
        });
        let mut slices: Vec<_> = traces
            .map(|trace| Slice::new(&trace, &case.source).statements)
            .collect();
        slices.push(case.slice.statements.clone());
        for &statement in slices.iter().flat_map(|slice| slice.keys()) {
            *self.evidence.dependence.entry(statement).or_default() += 1.0 / slices.len() as f64;
        }
    }

    /// Finds the cause, whatever the algorithm. The rest is evidence only if it was asked for.
    fn blame_rounding(&mut self, exact: &ExactValues) {
        let sets = exact_sets(self.case, exact, &self.samples.failing, &self.share(3));
        let events = events(self.case, exact, &sets.concat());
        let leaves_range = events.iter().any(|event| match event.mishap {
            Mishap::Overflow | Mishap::Underflow => sets
                .iter()
                .any(|set| set.binary_search(&event.span).is_ok()),
            Mishap::IntegerOverflow | Mishap::BadCast => sets.is_empty(),
            _ => false,
        });
        self.evidence.cause = match sets.is_empty() {
            _ if leaves_range || self.case.is_range_check() => Cause::Range,
            false => Cause::Rounding,
            true => Cause::Logic,
        };
        if self.uses(Localizer::Rounding) {
            for (position, set) in sets.iter().enumerate() {
                for id in set.iter().filter_map(|&span| self.case.source.at(span)) {
                    self.evidence.exact_positions.entry(id).or_insert(position);
                }
            }
            (self.evidence.exact_sets, self.evidence.events) = (sets, events);
        }
    }

    /// An algorithm that runs alone has nothing else to show, so it tries again with no circuits.
    fn find_sets(&mut self, path: &Path) {
        self.find_sets_with(path, GATES);
        let Evidence {
            cores,
            correction_sets,
            ..
        } = &self.evidence;
        if !self.is_combined() && cores.is_empty() && correction_sets.is_empty() {
            self.find_sets_with(path, 0);
        }
    }

    fn find_sets_with(&mut self, path: &Path, gates: u64) {
        let (case, is_alone) = (self.case, !self.is_combined());
        let most_cores = if is_alone { 64 } else { 6 };
        let granularity = self.options.granularity;
        let on_path = |budget| {
            Sets::new(
                over_one_path(case, path, granularity).lighten(gates),
                &budget,
            )
        };
        if self.options.localizer == Localizer::Core {
            self.evidence
                .cores
                .extend(on_path(self.share(1)).and_then(|mut it| it.one_core()));
        }
        if !self.uses(Localizer::MaxSat) {
            return;
        }
        let suspects = self.suspects().into_iter().take(MAX_RELAXED);
        let statements: Vec<_> = suspects.map(|it| it.statement).collect();
        let failing = &self.samples.failing[..MAX_SHARING.min(self.samples.failing.len())];
        let budget = self.share(10);
        let formula = match granularity {
            Granularity::Statement => over_both_arms(case, &statements, failing, &budget),
            Granularity::Occurrence => None,
        };
        let corrections = |sets: Sets| sets.corrections(|id| case.is_code(id), is_alone);
        let shared = formula.and_then(|(formula, count)| {
            let sets = corrections(Sets::new(formula.lighten(gates), &budget)?);
            (!sets.is_empty() && !budget.is_spent()).then_some((sets, count))
        });
        let shared = shared.or_else(|| Some((corrections(on_path(self.share(20))?), 1)));
        (
            self.evidence.correction_sets,
            self.evidence.corrected_inputs,
        ) = shared.unwrap_or_default();
        self.evidence.cores =
            on_path(self.share(20)).map_or(Vec::new(), |mut it| it.cores(most_cores));
    }

    fn abstract_trace(&mut self, path: &Path) -> Vec<Stretch> {
        if !self.uses(Localizer::Invariants) {
            return Vec::new();
        }
        let stretches = invariants::abstract_trace(self.case, path, &self.share(12));
        self.evidence
            .abstract_trace
            .extend(stretches.iter().flat_map(|it| &it.statements));
        let placed = |stretch: invariants::Stretch| Stretch {
            statements: self.places(&self.spans(&stretch.statements)),
            steps: stretch.steps,
            invariant: stretch.invariant,
            irrelevant_steps: stretch.irrelevant_steps,
            iteration: None,
            moment: stretch.moment,
        };
        invariants::abridged(stretches)
            .into_iter()
            .map(placed)
            .collect()
    }

    /// Perturbs each of the first faults, together with the operations that it is blamed with.
    fn confirm(&mut self) {
        let confirmer = Confirmer::new(self.case, &self.samples.failing);
        let budget = self.share(if self.evidence.cause == Cause::Rounding {
            2
        } else {
            10
        });
        let (ranker, mut found) = (self.ranker(), Vec::new());
        let ranked = ranker.rank().into_iter().map(|it| it.statement);
        for id in ranked
            .filter(|&id| ranker.is_implicated(id))
            .take(MAX_CONFIRMED)
        {
            let magnifies = ranker.events(id).any(|it| {
                matches!(
                    it.mishap,
                    Mishap::Cancellation | Mishap::Jump | Mishap::Flip | Mishap::Nan
                )
            });
            let feeding = self
                .evidence
                .exact_sets
                .first()
                .filter(|_| magnifies)
                .map(Vec::as_slice);
            let set = ranker.exact_set(id).or(feeding).unwrap_or_default();
            let mut suspects: Vec<_> = set
                .iter()
                .filter_map(|&span| self.case.source.at(span))
                .collect();
            suspects.push(id);
            found.extend(confirmer.test(&suspects, &budget).map(|it| (id, it)));
        }
        self.evidence.perturbations.extend(found);
    }

    fn repair(&mut self) {
        if !self.is_combined() {
            return;
        }
        let (ranker, ranked) = (self.ranker(), self.suspects());
        let best = ranked.first().map_or(1.0, |it| it.score);
        let weighted = ranked
            .iter()
            .map(|it| (it.statement, 1.0 + (it.score - best) / 4.0));
        let cause = self.evidence.cause;
        let is_worth =
            |&(id, _): &(StatementId, f64)| cause == Cause::Logic || ranker.is_implicated(id);
        let most = MAX_EDITED[usize::from(self.case.is_tested())];
        let suspects: Vec<_> = weighted.filter(is_worth).take(most).collect();
        let mut imprecise = self
            .evidence
            .exact_sets
            .first()
            .cloned()
            .unwrap_or_default();
        let events = suspects.iter().flat_map(|it| ranker.events(it.0));
        let grave =
            events.filter(|it| matches!(it.mishap, Mishap::Cancellation | Mishap::IntegerOverflow));
        imprecise.extend(grave.map(|it| it.span));
        if cause == Cause::Range && !self.case.is_asserted() {
            imprecise.push(self.case.subject.violation.site.span);
        }
        let has_nan = self
            .evidence
            .events
            .iter()
            .any(|it| matches!(it.mishap, Mishap::Nan | Mishap::NanCompared));
        let fusions = self
            .evidence
            .events
            .iter()
            .filter(|it| it.mishap == Mishap::Fusion);
        let fused: Vec<_> = fusions.map(|it| it.span).collect();
        let leads = Leads {
            fused: &fused,
            suspects: &suspects,
            cause,
            has_nan: has_nan || self.case.subject.violation.site.check == fpverify_cfa::Check::Nan,
            imprecise: &imprecise,
        };
        self.evidence.edits = repair::search(self.case, &self.samples, &leads, self.budget);
    }

    /// What to do, if a repair was sought and none is shown.
    fn advice(&self, faults: &[Fault]) -> Option<String> {
        if !self.is_combined() || faults.is_empty() || faults.iter().any(|it| it.repair.is_some()) {
            return None;
        }
        let (ranker, first) = (self.ranker(), self.suspects().into_iter().next());
        let gravest = first.and_then(|it| ranker.events(it.statement).next());
        let remedy = match gravest.map(|it| it.mishap) {
            Some(Mishap::SmallPivot) => {
                "; the elimination needs partial pivoting: first swap in the row that has the largest entry in the column"
            }
            Some(Mishap::Absorption) => {
                "; keep the sum small, or count the steps in an integer and multiply"
            }
            _ => "",
        };
        Some(format!("a repair was sought, and none was found{remedy}"))
    }

    /// The ranking as it stands, with one fault for each line.
    fn faults(&self) -> Vec<Fault> {
        let (ranker, source) = (self.ranker(), &self.case.source);
        let mut ranked = ranker.rank();
        ranked.retain(|it| ranker.is_implicated(it.statement));
        if ranked.iter().any(|it| self.case.is_code(it.statement)) {
            ranked.retain(|it| self.case.roles[it.statement] != crate::case::Role::Input);
        }
        let line = |span: Span| (span.file, source.line(span));
        let (mut faults, mut lines) = (Vec::<Fault>::new(), Vec::new());
        for scored in ranked {
            let statement = source.statements[scored.statement].span;
            let (span, mut fault) = self.fault(&ranker, scored);
            // An edit of a macro's definition is a fault of its own, ahead of the macro's use.
            let mut parts = vec![(span, fault.clone())];
            if source.at(span).is_none() {
                fault.repair = None;
                fault.reasons[0] = "it uses a macro whose value may be wrong".into();
                parts.push((statement, fault));
            }
            for (span, fault) in parts {
                let rank = faults.len() + 1;
                let earlier = lines.iter().position(|&it| it == line(span));
                if earlier.is_none() && rank <= MAX_FAULTS {
                    lines.push(line(span));
                    faults.push(Fault { rank, ..fault });
                }
                if let Some(fault) = faults.get_mut(earlier.unwrap_or(rank - 1)) {
                    let program = self.case.subject.task.program;
                    fault.locations.push(Place::new(program, span));
                    fault.extents.push(Extent::new(program, span));
                }
            }
        }
        faults
    }

    /// When a statement does what it is blamed for: the step that its story tells of, or else the
    /// first that makes the assignment that the failure depends on.
    fn moment(&self, ranker: &Ranker, id: StatementId) -> Option<u64> {
        let steps = &self.case.trace.steps;
        if let Some(event) = ranker.events(id).next() {
            return Some(steps[event.step].time);
        }
        let mut relevant = self.case.slice.ids().map(|it| &steps[it]);
        let last = relevant.rfind(|step| step.statement == Some(id))?;
        let assigned =
            |step: &crate::trace::RecordedStep| Some((step.statement, step.scalar?, step.value));
        let first =
            assigned(last).and_then(|it| steps.iter().find(|step| assigned(step) == Some(it)));
        Some(first.unwrap_or(last).time)
    }

    /// The expression to blame, and its fault, which has neither rank nor place yet.
    fn fault(&self, ranker: &Ranker, scored: Scored) -> (Span, Fault) {
        let id = scored.statement;
        let finding = self.evidence.edits.get(&id);
        let perturbations = self.evidence.perturbations.get(&id).cloned();
        let edited = finding.and_then(|it| it.fit).map(|(_, span)| span);
        let event = ranker.events(id).next().map(|it| it.span);
        let failing =
            (self.case.deciding() == Some(id)).then_some(self.case.subject.violation.site.span);
        let place = match self.evidence.cause {
            Cause::Logic => edited.or(event),
            _ => event.or(edited),
        };
        let span = (place.or(failing)).unwrap_or(self.case.source.statements[id].span);
        let fault = Fault {
            rank: 0,
            score: (scored.score * 100.0).round() / 100.0,
            cause: self.evidence.cause,
            locations: Vec::new(),
            extents: Vec::new(),
            moment: self.moment(ranker, id),
            story: ranker
                .events(id)
                .take(2)
                .map(|it| it.story.clone())
                .collect(),
            reasons: scored.reasons.into_iter().map(|it| it.1).collect(),
            confirmed: match self.evidence.cause {
                Cause::Range => None,
                cause => perturbations
                    .as_ref()
                    .map(|it| it.is_sensitive && cause == Cause::Rounding),
            },
            stochastic: perturbations,
            repair: finding.and_then(|it| it.repair.clone()),
        };
        (span, fault)
    }
}
