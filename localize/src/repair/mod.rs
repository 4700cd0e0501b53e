//! Looks for small edits that remove the failure.
//!
//! Edits are screened on the known runs. The survivors are verified, the likeliest first, and each
//! counterexample to one becomes a run that the others must pass too.
//!
//! That loop is counterexample-guided inductive synthesis (Solar-Lezama et al., "Combinatorial
//! Sketching for Finite Programs", 2006).

mod bench;
mod constant;
mod edit;
mod editor;
mod initializers;
mod layout;
mod lint;
mod meaning;
mod names;
mod omissions;
mod plan;
mod recipes;
mod rewrites;
mod slips;
mod trial;
mod widening;

pub(crate) use edit::{edited, repair};
pub(crate) use layout::completed;
pub(crate) use names::literal;
pub(crate) use plan::Leads;
pub(crate) use trial::Effect;

use crate::case::Case;
use crate::runs::{finish, start};
use crate::samples::{Samples, constants};
use crate::source::on_one_line;
use crate::tuning::{
    ALTERNATIVE_LIKELIHOOD, ALTERNATIVES_WORK, Class, MAX_REPAIRS, MAX_RESOLUTIONS,
};
use bench::{Bench, Setting};
use edit::{Change, Edit};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::{Budget, Work};
use fpverify_cfa::{Sort, Span, Value, convert};
use fpverify_interpreter::{Ending, Script};
use fpverify_report::Repair;
use fpverify_solver::Verdict;
use lint::Lint;
use plan::Round;
use std::cell::LazyCell;
use std::collections::BTreeMap;
use trial::{Tests, Trial};

/// What editing has shown about one statement.
#[derive(Clone, Debug, Default)]
pub(crate) struct Finding {
    /// That of its best edit.
    pub effect: Effect,
    /// If an edit passes all known runs: how likely it is to be what was meant, and its place.
    pub fit: Option<(f64, Span)>,
    pub repair: Option<Repair>,
    /// Whether that edit only makes the runs use another algorithm.
    pub steers: bool,
    /// Whether such an edit of another statement takes them round this one.
    pub is_bypassed: bool,
}

/// An edit that has passed all the runs known when it was last tried.
struct Candidate {
    bench: usize,
    setting: Setting,
    likelihood: f64,
    steers: bool,
    resolutions: usize,
}

pub(crate) fn search(
    case: &Case,
    samples: &Samples,
    leads: &Leads,
    budget: &Budget,
) -> BTreeMap<StatementId, Finding> {
    let mut findings = BTreeMap::<_, Finding>::new();
    let mut tests = Tests {
        failing: samples.failing.clone(),
        passing: samples.passing.clone(),
        constants: constants(case),
        meanings: Default::default(),
    };
    for round in [Round::Corrections, Round::Omissions] {
        let screening = budget.slice(budget.remaining() * 2 / 3);
        let mut search = Search {
            case,
            leads,
            benches: &plan::benches(
                case,
                plan::edits(case, leads, round, samples, &screening),
                &screening,
            ),
            tests: &mut tests,
            candidates: Vec::new(),
            findings: &mut findings,
        };
        search.screen(&screening);
        search.verify(budget);
        if findings.values().any(|it| it.fit.is_some()) {
            break;
        }
    }
    findings
}

struct Search<'a> {
    case: &'a Case<'a>,
    leads: &'a Leads<'a>,
    benches: &'a [Bench],
    tests: &'a mut Tests,
    candidates: Vec<Candidate>,
    findings: &'a mut BTreeMap<StatementId, Finding>,
}

impl<'a> Search<'a> {
    fn edit(&self, candidate: &Candidate) -> &'a Edit {
        &self.benches[candidate.bench].edits[candidate.setting.version - 1]
    }

    /// Tries the finished edits, and then those with a constant to solve for.
    fn screen(&mut self, budget: &Budget) {
        for solving in [false, true] {
            for (position, bench) in self.benches.iter().enumerate() {
                let mut trial = Trial::new(self.case, bench, budget);
                if !trial.is_faithful() {
                    continue;
                }
                let versions = bench
                    .edits
                    .iter()
                    .zip(1..)
                    .filter(|(edit, _)| edit.unknown.is_some() == solving);
                for (_, version) in versions.take_while(|_| !budget.is_spent()) {
                    self.consider(&mut trial, position, version, 0);
                }
            }
        }
    }

    fn consider(
        &mut self,
        trial: &mut Trial,
        bench: usize,
        version: usize,
        resolutions: usize,
    ) -> Option<()> {
        let edit = &self.benches[bench].edits[version - 1];
        let (constant, likelihood) = match edit.unknown {
            Some(_) => trial
                .solve(version, self.tests)
                .map(|it| (it.value, it.likelihood))?,
            None => (0.0, 1.0),
        };
        let setting = Setting { version, constant };
        let effect = trial.effect(setting, self.tests);
        if effect.merit() == 1.0 {
            let bypassed = trial.bypassed(setting, self.tests);
            let steers = !bypassed.is_empty();
            for id in bypassed {
                self.findings.entry(id).or_default().is_bypassed = true;
            }
            let preserved = trial.preservation(setting, self.tests)?;
            let likelihood = edit.prior.likelihood * likelihood * (0.75 + 0.25 * preserved);
            self.candidates.push(Candidate {
                bench,
                setting,
                likelihood: if steers { 0.0 } else { likelihood },
                steers,
                resolutions,
            });
        }
        let finding = self.findings.entry(edit.statement).or_default();
        if effect.merit() > finding.effect.merit() {
            finding.effect = effect;
        }
        Some(())
    }

    fn take_likeliest(&mut self) -> Option<Candidate> {
        let priority = |candidate: &Candidate| {
            let statement = self.edit(candidate).statement;
            let suspect = self.leads.suspects.iter().find(|it| it.0 == statement);
            candidate.likelihood + suspect.map_or(0.0, |it| it.1)
        };
        let positions = (0..self.candidates.len()).rev();
        let best = positions.max_by(|&a, &b| {
            priority(&self.candidates[a]).total_cmp(&priority(&self.candidates[b]))
        })?;
        Some(self.candidates.remove(best))
    }

    fn verify(&mut self, budget: &Budget) {
        let (alternatives, mut proved, mut undecided) = (budget.slice(ALTERNATIVES_WORK), 0, 0);
        let program = self.case.subject.task.program;
        let lint = LazyCell::new(|| Lint::of(program));
        while let Some(candidate) = self.take_likeliest() {
            let edit = self.edit(&candidate);
            let finding = &self.findings[&edit.statement];
            if finding.repair.as_ref().is_some_and(|it| it.verified) {
                continue;
            }
            let mut trial = Trial::new(self.case, &self.benches[candidate.bench], budget);
            if !budget.is_spent() && !trial.passes_all(candidate.setting, self.tests) {
                self.retry(&mut trial, &candidate);
                continue;
            }
            let work = match proved {
                _ if proved + undecided >= MAX_REPAIRS => Work::ZERO,
                0 => budget.remaining() / if self.candidates.is_empty() { 1 } else { 2 },
                _ if candidate.likelihood < ALTERNATIVE_LIKELIHOOD => Work::ZERO,
                _ => alternatives.remaining(),
            };
            let (changes, slice) = (self.changes(&candidate), budget.slice(work));
            let file = &program.sources[changes[0].0.file];
            let verdict = match slice.is_spent() {
                true => None,
                false => self.case.subject.host.verify(
                    changes[0].0.file,
                    edit::edited(file, &changes),
                    &|edited| lint.admits(edited, edit.prior.class == Class::Retyping),
                    &slice,
                ),
            };
            if let Some(Verdict::Unsafe(run)) = &verdict
                && self.learn(run.script(), budget)
            {
                self.retry(&mut trial, &candidate);
                continue;
            }
            let verified = verdict == Some(Verdict::Safe);
            let repair = verdict.map(|_| {
                let description = edit.description.clone();
                let description = description.unwrap_or_else(|| self.describe(&changes[0]));
                repair(file, &changes, description, verified)
            });
            proved += usize::from(verified);
            undecided += usize::from(repair.is_some() && !verified);
            let finding = self.findings.entry(edit.statement).or_default();
            if finding.fit.is_none() || verified && !candidate.steers {
                finding.steers = candidate.steers;
                let place = if changes.len() == 1 && changes[0].0.start < changes[0].0.end {
                    changes[0].0
                } else {
                    self.case.source.statements[edit.statement].span
                };
                (finding.fit, finding.repair) = (Some((candidate.likelihood, place)), repair);
            }
        }
    }

    /// Gives a refuted edit another constant, if it has one.
    fn retry(&mut self, trial: &mut Trial, candidate: &Candidate) {
        if self.edit(candidate).unknown.is_some() && candidate.resolutions < MAX_RESOLUTIONS {
            self.consider(
                trial,
                candidate.bench,
                candidate.setting.version,
                candidate.resolutions + 1,
            );
        }
    }

    /// Adds a counterexample to an edit to the known runs. False if the original fails on it in
    /// another way: that is a second fault, which this edit need not mend.
    fn learn(&mut self, script: Script, budget: &Budget) -> bool {
        let mut machine = start(self.case.subject.task, &script);
        match finish(|n| machine.run(n), self.case.step_limit(), budget) {
            Some(Ending::Violation(run))
                if run.site.span != self.case.subject.violation.site.span
                    && !self.case.is_tested() =>
            {
                return run.site.check == self.case.subject.violation.site.check;
            }
            Some(Ending::Violation(_)) => self.tests.failing.push(script),
            Some(Ending::Finished) => self.tests.passing.insert(0, script),
            _ => {}
        }
        true
    }

    /// The changes of a candidate, with its constant written out.
    fn changes(&self, candidate: &Candidate) -> Vec<Change> {
        let (edit, constant) = (self.edit(candidate), candidate.setting.constant);
        let Some(unknown) = &edit.unknown else {
            return edit.changes.clone();
        };
        let value = match unknown.original.sort() {
            Sort::Float(format) => convert(constant.into(), format, Default::default()),
            sort => Value::new(sort, constant as i128 as u128),
        };
        let (span, mut text) = (edit.changes[0].0, self.case.literal(value, false));
        let before = &self.case.subject.task.program.sources[span.file].text[..span.start as usize];
        if text.starts_with('-') && before.ends_with(b"-") {
            text = format!("({text})");
        }
        vec![(span, edit.changes[0].1.clone() + &text)]
    }

    fn describe(&self, (span, new): &Change) -> String {
        let new = on_one_line(new);
        match self.case.source.quote(*span) {
            old if new.is_empty() => format!("remove `{old}`"),
            old if old.is_empty() => format!("insert `{new}`"),
            old => format!("write `{new}` for `{old}`"),
        }
    }
}
