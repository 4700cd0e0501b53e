//! Edits that compute in a wider type.

use super::edit::{Change, Edit};
use crate::case::Case;
use crate::expression::Expression;
use crate::trace::StepKind;
use crate::tuning::prior;
use fpverify_cfa::syntax::{Form, Precedence, StatementId, StatementKind, TypeClass};
use fpverify_cfa::{Sort, Span};
use fpverify_frontend::lex;
use std::collections::BTreeSet;

/// Edits that do some operations in a wider type: with the variables that they assign widened,
/// and with all the variables and operations of their functions.
pub(super) fn widenings(case: &Case, blamed: StatementId, operations: &[Span]) -> Vec<Edit> {
    let (source, steps) = (&case.source, &case.trace.steps);
    let file = source.statements[blamed].span.file;
    let blamed_operations = operations.iter().filter(|it| it.file == file);
    let placed = blamed_operations.filter_map(|&it| Some((it, source.at(it)?)));
    let placed: Vec<_> = placed.filter(|it| case.is_code(it.1)).collect();
    let mut sorts = placed
        .iter()
        .filter_map(|&it| operation_at(case, it)?.sort());
    let (narrow, wide) = match sorts.next() {
        Some(Sort::F32) => ("float", "double"),
        Some(Sort::F64) => ("double", "long double"),
        Some(Sort::Int(32)) => ("int", "long long"),
        _ => return Vec::new(),
    };
    let statements: BTreeSet<_> = placed.iter().map(|it| it.1).collect();
    let assigned: BTreeSet<_> = steps
        .iter()
        .filter(|step| step.statement.is_some_and(|it| statements.contains(&it)))
        .filter_map(|step| Some(case.trace.scalars[step.scalar?].name.as_str()))
        .collect();
    let owners: BTreeSet<_> = statements.iter().map(|&it| case.owners[it]).collect();
    let is_in_owner = |id: &StatementId| owners.contains(&case.owners[*id]);
    let is_near = |id| case.is_code(id) && !case.oracle.contains(&id) && is_in_owner(&id);
    let beside: BTreeSet<_> = steps
        .iter()
        .filter(|step| matches!(step.kind, StepKind::Compute { op, .. } if op.rounds()))
        .filter_map(|step| Some((step.span, step.statement.filter(|&it| is_near(it))?)))
        .collect();
    // Whoever gets a variable's address, as `scanf` does, relies on its type.
    let addressed: BTreeSet<_> = (source.statements.ids().filter(is_in_owner))
        .flat_map(|id| source.expressions(id))
        .filter(|it| it.form() == Form::Name && it.is_subject_of(Form::Prefix, &["&"]))
        .map(Expression::operator)
        .collect();
    let widen = |everything: bool| {
        let (mut changes, mut widened) = (Vec::<Change>::new(), BTreeSet::new());
        for id in source.statements.ids().filter(|&id| is_near(id)) {
            if let Some((keyword, names)) = scalar_declaration(case, id, narrow)
                && names.iter().all(|it| !addressed.contains(it))
                && (everything || names.iter().any(|it| assigned.contains(it)))
            {
                changes.push((keyword, wide.into()));
                widened.extend(names);
            }
        }
        let chosen = placed.iter().chain(beside.iter().filter(|_| everything));
        let chosen = chosen.filter_map(|&it| operation_at(case, it));
        changes.extend(chosen.filter_map(|it| widen_operation(it, &widened, wide)));
        changes.sort();
        changes.dedup();
        (!changes.is_empty()).then(|| Edit {
            statement: blamed,
            changes,
            prior: if everything {
                prior::WIDEN_ALL
            } else {
                prior::WIDEN_BLAMED
            },
            description: Some(format!("compute in `{wide}`")),
            unknown: None,
        })
    };
    let mut edits: Vec<_> = [false, true].into_iter().filter_map(widen).collect();
    edits.dedup_by(|a, b| a.changes == b.changes);
    edits
}

/// The operator or call that an instruction of a statement comes from.
fn operation_at<'a>(case: &Case<'a>, (span, id): (Span, StatementId)) -> Option<Expression<'a>> {
    let is_there = |it: &Expression| match it.form() {
        Form::Binary | Form::Postfix | Form::Prefix => it.span().focus == span.focus,
        Form::Call => it.span().start == span.focus,
        _ => false,
    };
    case.source.expressions(id).into_iter().find(is_there)
}

/// The type's keyword and the names, if a statement declares only local numbers of this type.
fn scalar_declaration<'a>(
    case: &Case<'a>,
    id: StatementId,
    keyword: &str,
) -> Option<(Span, Vec<&'a str>)> {
    let statement = &case.source.statements[id];
    let declaration = statement.declaration.as_ref();
    let declaration = declaration.filter(|_| statement.kind == StatementKind::Declaration)?;
    let (file, specifiers) = (
        &case.source.program.sources[statement.span.file],
        declaration.specifiers,
    );
    let words = lex(file.bytes(specifiers), specifiers.file);
    let word = words.iter().find(|it| it.text == keyword.as_bytes());
    let word = word.filter(|_| {
        words
            .iter()
            .all(|it| !matches!(it.text, b"long" | b"short"))
    })?;
    let names = declaration.names.iter().map(|&(name, class)| {
        str::from_utf8(file.bytes(name))
            .ok()
            .filter(|_| class != TypeClass::Other)
    });
    let start = specifiers.start + word.start;
    let span = Span {
        start,
        end: specifiers.start + word.end,
        focus: start,
        ..specifiers
    };
    Some((span, names.collect::<Option<_>>()?))
}

/// The cast or the other function that makes one operation wide, unless an operand already does.
fn widen_operation(operation: Expression, widened: &BTreeSet<&str>, wide: &str) -> Option<Change> {
    if let Some((callee, _)) = operation.call() {
        let name = match (wide, callee.operator()) {
            ("double", "erf") => return None,
            ("double", name) => name.strip_suffix('f')?.into(),
            (_, name) => format!("{name}l"),
        };
        return Some((callee.span(), name));
    }
    let mut parts = operation.with_descendants().into_iter();
    let is_wide = parts.any(|it| it.form() == Form::Name && widened.contains(it.operator()));
    let start = operation.span().start;
    let before = Span {
        end: start,
        focus: start,
        ..operation.span()
    };
    let is_arithmetic =
        operation.sides().is_some() && operation.precedence() >= Precedence::Additive;
    (is_arithmetic && !is_wide).then(|| (before, format!("({wide})")))
}
