//! Which edits are tried, and in which programs.

use super::bench::{self, Bench};
use super::edit::Edit;
use super::editor::Editor;
use super::layout::completed;
use super::widening::widenings;
use crate::algebra::{Alternative, alternatives};
use crate::case::Case;
use crate::samples::Samples;
use crate::tuning::{
    Class, MAX_BENCHES, MAX_EDITS, MAX_FAILING, MAX_REWRITTEN, MAX_SINGLES, prior,
};
use fpverify_cfa::Span;
use fpverify_cfa::syntax::{StatementId, StatementKind};
use fpverify_cfa::work::Budget;
use fpverify_report::Cause;
use std::collections::BTreeMap;

/// What the other algorithms have found, to guide the edits.
pub(crate) struct Leads<'a> {
    /// The statements to edit, the likeliest first, each with a weight up to 1.
    pub suspects: &'a [(StatementId, f64)],
    pub cause: Cause,
    pub has_nan: bool,
    /// The operations that a wider type might help.
    pub imprecise: &'a [Span],
    /// The products that the compiler fuses in the failing run.
    pub fused: &'a [Span],
}

/// A family of edits. The second is tried only if none of the first passes the known runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    Corrections,
    Omissions,
}

pub(super) fn edits(
    case: &Case,
    leads: &Leads,
    round: Round,
    samples: &Samples,
    budget: &Budget,
) -> Vec<Edit> {
    let is_editable = |id: &StatementId| {
        case.subject
            .host
            .can_edit(case.source.statements[*id].span.file)
            && !case.oracle.contains(id)
    };
    let suspects: Vec<_> = leads
        .suspects
        .iter()
        .map(|it| it.0)
        .filter(is_editable)
        .collect();
    let is_numerical = leads.cause != Cause::Logic && round == Round::Corrections;
    let mut all = Vec::new();
    if is_numerical {
        all = equal_forms(
            case,
            &suspects,
            samples,
            &budget.slice(budget.remaining() / 4),
        );
    }
    let first = suspects.first().filter(|_| round == Round::Corrections);
    all.extend(first.map_or(Vec::new(), |&first| widenings(case, first, leads.imprecise)));
    for (position, &statement) in suspects.iter().enumerate() {
        let mut editor = Editor::new(case, statement);
        if round == Round::Omissions {
            editor.omissions();
        } else {
            if leads.cause != Cause::Logic || leads.has_nan {
                editor.rewrites(leads.has_nan);
            }
            if is_numerical && position < MAX_REWRITTEN {
                editor.recipes();
                for &product in leads.fused {
                    editor.barrier(product);
                }
            }
            editor.slips();
        }
        // Without an assertion nothing says what the results should be, so they must stay the same.
        let boldest = match leads.cause {
            Cause::Logic if case.is_asserted() && is_harness(case, &editor) => Class::Operator,
            Cause::Logic if case.is_asserted() || case.is_tested() => Class::Operand,
            _ => Class::Boundary,
        };
        // Where the logic is right, only a tie or a loop's test for equality can be at fault.
        let is_loop = case.source.statements[statement].kind == StatementKind::LoopCondition;
        let is_tie = |edit: &Edit| {
            let (span, new) = &edit.changes[0];
            let old = case.source.quote(*span);
            new.starts_with(['<', '>'])
                && (is_loop && matches!(&*old, "==" | "!=") || old.starts_with(&new[..1]))
        };
        let is_apt = |edit: &Edit| {
            edit.prior.class <= boldest
                && (leads.cause == Cause::Logic
                    || edit.prior.class == Class::Numerical
                    || is_tie(edit))
        };
        all.extend(editor.edits.into_iter().filter(is_apt));
        if all.len() > MAX_EDITS && !case.is_tested() {
            break;
        }
    }
    if case.is_tested() {
        // Tests leave many statements about equally suspect, so the likely edits of all come first.
        let suspicion = BTreeMap::from_iter(leads.suspects.iter().copied());
        let priority = |edit: &Edit| {
            edit.prior.likelihood + suspicion.get(&edit.statement).unwrap_or(&0.0) / 4.0
        };
        all.sort_by(|a, b| priority(b).total_cmp(&priority(a)));
    }
    all.truncate(MAX_EDITS << usize::from(case.is_tested()));
    all
}

/// The more accurate forms of the formulas of the first suspects.
fn equal_forms(
    case: &Case,
    suspects: &[StatementId],
    samples: &Samples,
    budget: &Budget,
) -> Vec<Edit> {
    let suspects = &suspects[..suspects.len().min(MAX_REWRITTEN)];
    let passing = samples.passing.iter().take(MAX_FAILING);
    let runs: Vec<_> = samples.failing.iter().chain(passing).cloned().collect();
    let edit = |it: Alternative| Edit {
        statement: it.statement,
        changes: completed(&case.source, vec![(it.span, it.text)]),
        prior: prior::STABLE_FORM,
        description: Some(it.description),
        unknown: None,
    };
    let found = alternatives(case.subject.task, &case.source, suspects, &runs, budget);
    found.into_iter().flatten().map(edit).collect()
}

/// Whether a statement only prepares the inputs or judges the results of the code under test.
fn is_harness(case: &Case, editor: &Editor) -> bool {
    let statement = editor.statement;
    let runs = case
        .trace
        .steps
        .iter()
        .filter(|step| step.statement == Some(statement));
    let mut occurrences = runs.map(|step| step.occurrence);
    let first = occurrences.next();
    case.driver.is_some()
        && case.owners[statement] == case.driver
        && occurrences.all(|it| Some(it) == first)
        && !case
            .source
            .words(statement)
            .any(|word| case.source.function(word).is_some())
}

/// Compiles the edits into few programs. One that does not compile is split in two.
pub(super) fn benches(case: &Case, edits: Vec<Edit>, budget: &Budget) -> Vec<Bench> {
    let (mut by_file, mut singles, mut statics) = (
        BTreeMap::<_, Vec<Edit>>::new(),
        Vec::<Edit>::new(),
        Vec::new(),
    );
    for edit in edits {
        if case.source.statements[edit.statement].kind == StatementKind::Static {
            statics.push(edit);
        } else if let Some(host) = bench::host(case, &edit) {
            by_file.entry(host.file).or_default().push(edit);
        } else if singles.iter().all(|it| {
            // A recipe is a repair of each statement that it changes.
            it.changes != edit.changes
                || edit.description.is_some() && it.statement != edit.statement
        }) {
            singles.push(edit);
        }
    }
    let mut benches = Vec::new();
    if !statics.is_empty() {
        benches.push(Bench::initializing(case, statics));
    }
    let mut pending: Vec<_> = by_file.into_values().collect();
    for _ in 0..MAX_BENCHES {
        let Some(mut edits) = pending.pop().filter(|_| !budget.is_spent()) else {
            break;
        };
        match Bench::shared(case, edits.clone()) {
            Some(bench) => benches.push(bench),
            None if edits.len() > 1 => pending.extend([edits.split_off(edits.len() / 2), edits]),
            None => {}
        }
    }
    let singles = singles
        .into_iter()
        .take(MAX_SINGLES)
        .take_while(|_| !budget.is_spent());
    benches.extend(singles.filter_map(|edit| Bench::single(case, edit)));
    benches
}
