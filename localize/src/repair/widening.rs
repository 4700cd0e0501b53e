//! Edits that compute in a wider type.

use super::edit::{Change, Class, Edit};
use crate::case::Case;
use crate::source::{Kind, StatementId, Tokens};
use crate::trace::StepKind;
use fpverify_cfa::{Op, Sort, Span};
use std::collections::BTreeSet;
use std::ops::Range;

/// The sort of the arithmetic that the failing run does at a place.
pub(super) fn sort_at(case: &Case, place: Span) -> Option<Sort> {
    let mut steps = case.trace.steps.iter().rev();
    let computes = |kind| matches!(kind, StepKind::Compute { op, .. } if op.rounds() || matches!(op, Op::Add | Op::Sub | Op::Mul));
    let is_there = |span: Span| (span.file, span.focus) == (place.file, place.focus);
    steps
        .find(|step| is_there(step.span) && computes(step.kind))
        .map(|step| step.value.sort())
}

/// Edits that do some operations in a wider type: with the variables that they assign widened,
/// and with all the variables and operations of their functions.
pub(super) fn widenings(case: &Case, blamed: StatementId, operations: &[Span]) -> Vec<Edit> {
    let (source, tokens) = (&case.source, case.source.tokens(blamed));
    let file = source.statements[blamed].span.file;
    let placed = operations
        .iter()
        .filter(|it| it.file == file)
        .filter_map(|&it| Some((it, source.at(it)?)));
    let placed: Vec<_> = placed
        .filter(|&(_, statement)| case.is_code(statement))
        .collect();
    let (narrow, wide) = match placed.iter().find_map(|&(span, _)| sort_at(case, span)) {
        Some(Sort::F32) => ("float", "double"),
        Some(Sort::F64) => ("double", "long double"),
        Some(Sort::Int(32)) => ("int", "long long"),
        _ => return Vec::new(),
    };
    let statements: BTreeSet<_> = placed.iter().map(|it| it.1).collect();
    let steps = case
        .trace
        .steps
        .iter()
        .filter(|step| step.statement.is_some_and(|it| statements.contains(&it)));
    let assigned: BTreeSet<_> = steps
        .filter_map(|step| Some(case.trace.scalars[step.scalar?].name.as_str()))
        .collect();
    let is_near = |id| {
        case.is_code(id)
            && !case.oracle.contains(&id)
            && statements
                .iter()
                .any(|&it| case.owners[it] == case.owners[id])
    };
    let rounded = case
        .trace
        .steps
        .iter()
        .filter(|step| matches!(step.kind, StepKind::Compute { op, .. } if op.rounds()));
    let beside: BTreeSet<_> = rounded
        .filter_map(|step| Some((step.span, step.statement?)))
        .collect();
    let beside: Vec<_> = beside.into_iter().filter(|it| is_near(it.1)).collect();
    let widen = |everything: bool| {
        let (mut changes, mut widened) = (Vec::<Change>::new(), BTreeSet::new());
        for (id, statement) in source.statements.entries() {
            let keyword = statement
                .tokens
                .clone()
                .take(2)
                .find(|&at| tokens.at(at) == narrow);
            let keyword = keyword.filter(|_| is_near(id) && statement.kind == Kind::Declaration);
            let Some(keyword) = keyword.filter(|&at| tokens.before(at) != "long") else {
                continue;
            };
            let declarators = tokens.split(keyword + 1..statement.tokens.end, ",");
            let is_scalar =
                |it: &Range<usize>| tokens.is_word(it.start) && tokens.at(it.start + 1) != "[";
            let names: Vec<_> = declarators.iter().map(|it| tokens.at(it.start)).collect();
            if declarators.iter().all(is_scalar)
                && (everything || names.iter().any(|it| assigned.contains(it)))
            {
                changes.push((tokens.span(keyword..keyword + 1), wide.into()));
                widened.extend(names);
            }
        }
        let rest = beside.iter().filter(|_| everything);
        for &(span, statement) in placed.iter().chain(rest) {
            let expressions = &source.statements[statement].expressions;
            changes.extend(widen_operation(tokens, span, expressions, &widened, wide));
        }
        changes.sort();
        changes.dedup();
        (!changes.is_empty()).then(|| Edit {
            statement: blamed,
            changes,
            class: Class::Numerical,
            likelihood: if everything { 0.7 } else { 0.8 },
            description: Some(format!("compute in `{wide}`")),
            unknown: None,
        })
    };
    let mut edits: Vec<_> = [false, true].into_iter().filter_map(widen).collect();
    edits.dedup_by(|a, b| a.changes == b.changes);
    edits
}

/// The cast or the other function that makes one operation wide, unless an operand already does.
fn widen_operation(
    tokens: &Tokens,
    span: Span,
    expressions: &[Range<usize>],
    widened: &BTreeSet<&str>,
    wide: &str,
) -> Option<Change> {
    let at = tokens
        .list
        .binary_search_by_key(&span.focus, |token| token.start)
        .ok()?;
    if tokens.is_word(at) && tokens.at(at + 1) == "(" {
        let name = match wide {
            "double" if tokens.at(at) == "erf" => return None,
            "double" => tokens.at(at).strip_suffix('f')?.into(),
            _ => format!("{}l", tokens.at(at)),
        };
        return Some((tokens.span(at..at + 1), name));
    }
    let [left, right] = tokens.operands(at, expressions.iter().find(|it| it.contains(&at))?);
    let is_wide = (left.start..right.end).any(|at| widened.contains(tokens.at(at)));
    let start = tokens.span(left.start..left.start + 1);
    (tokens.binary(at)? >= 11 && !is_wide).then(|| {
        (
            Span {
                end: start.start,
                ..start
            },
            format!("({wide})"),
        )
    })
}
