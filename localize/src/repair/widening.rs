//! Edits that compute in a wider type.

use super::edit::{Change, Edit};
use super::layout::{before, token_span};
use crate::case::Case;
use crate::expression::Expression;
use crate::tuning::prior;
use fpverify_cfa::syntax::{Form, Precedence, StatementId, StatementKind, TypeClass};
use fpverify_cfa::{Sort, Span};
use fpverify_frontend::{TokenKind, lex};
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
        .filter(|step| step.op().is_some_and(|op| op.rounds()))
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
    let statements: Vec<_> = statements.into_iter().chain([blamed]).collect();
    if let Some(mut changes) = retypings(case, &statements, [narrow, wide]) {
        changes.extend(narrow_calls(case, &beside, wide));
        changes.sort();
        changes.dedup();
        edits.push(Edit {
            statement: blamed,
            changes,
            prior: prior::RETYPE,
            description: Some(format!("keep the values in `{wide}`")),
            unknown: None,
        });
    }
    edits
}

/// Widens the `typedef`s and the members behind what some statements compute and assign.
fn retypings(
    case: &Case,
    statements: &[StatementId],
    [narrow, wide]: [&str; 2],
) -> Option<Vec<Change>> {
    let source = &case.source;
    let file = source.statements[*statements.last()?].span.file;
    let tokens = lex(&source.program.sources[file].text, file);
    let expressions: Vec<_> = statements
        .iter()
        .flat_map(|&id| source.expressions(id))
        .collect();
    let declarations = expressions
        .iter()
        .filter_map(|&it| source.declaration_of(it));
    let all = statements.iter().copied().chain(declarations);
    let mut words: BTreeSet<_> = all
        .flat_map(|id| source.words(id))
        .map(str::as_bytes)
        .collect();
    let assigned = expressions.iter().filter(|it| it.is_written());
    let members = assigned
        .flat_map(|it| it.with_descendants())
        .filter(|it| it.form() == Form::Member);
    let members: BTreeSet<_> = members.map(|it| it.operator().as_bytes()).collect();
    let mut changes = Vec::new();
    // Backward, so that a member's `typedef` is wanted by the time that it is met.
    for (at, [before, ty, name]) in tokens.array_windows().enumerate().rev() {
        let declared = tokens[at + 2..]
            .iter()
            .take_while(|it| !matches!(it.text, b";" | b"(" | b")" | b"="));
        let is_member = matches!(before.text, b"{" | b";")
            && ty.kind == TokenKind::Word
            && name.kind == TokenKind::Word
            && source
                .at(name.span())
                .is_none_or(|id| source.statements[id].span.start < ty.start)
            && declared.clone().any(|it| members.contains(it.text));
        let is_alias = before.text == b"typedef" && words.contains(name.text);
        if (is_member || is_alias) && ty.text == narrow.as_bytes() {
            changes.push((ty.span(), wide.into()));
        } else if is_member || is_alias {
            words.insert(ty.text);
        }
    }
    (!changes.is_empty() && narrow != "int").then_some(changes)
}

/// Gives some operations that call the library its wider functions, also where a macro names one.
fn narrow_calls(
    case: &Case,
    operations: &BTreeSet<(Span, StatementId)>,
    wide: &str,
) -> Vec<Change> {
    let mut changes = Vec::new();
    for &(span, id) in operations {
        let text = &case.source.program.sources[span.file].text;
        let name = lex(&text[span.focus as usize..span.end as usize], span.file)[0].text;
        let directives = lex(&text[..span.start as usize], span.file).into_iter();
        let mut directives = directives.filter(|it| it.kind == TokenKind::Directive);
        let defined = directives.find_map(|line| match &lex(&line.text[1..], span.file)[..] {
            [define, own, function, _] if define.text == b"define" && own.text == name => {
                let wider = wider_function(str::from_utf8(function.text).ok()?, wide)?;
                Some((token_span(function, line.start + 1), wider))
            }
            _ => None,
        });
        let call = operation_at(case, (span, id)).filter(|it| it.call().is_some());
        changes.extend(defined.or_else(|| widen_operation(call?, &BTreeSet::new(), wide)));
    }
    changes
}

fn wider_function(name: &str, wide: &str) -> Option<String> {
    match (wide, name) {
        ("double", "erf") => None,
        ("double", _) => name.strip_suffix('f').map(Into::into),
        _ => Some(format!("{name}l")),
    }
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
    let span = token_span(word, specifiers.start);
    Some((span, names.collect::<Option<_>>()?))
}

/// The cast or the other function that makes one operation wide, unless an operand already does.
fn widen_operation(operation: Expression, widened: &BTreeSet<&str>, wide: &str) -> Option<Change> {
    if let Some((callee, _)) = operation.call() {
        return Some((callee.span(), wider_function(callee.operator(), wide)?));
    }
    let mut parts = operation.with_descendants().into_iter();
    let is_wide = parts.any(|it| it.form() == Form::Name && widened.contains(it.operator()));
    let is_arithmetic =
        operation.sides().is_some() && operation.precedence() >= Precedence::Additive;
    (is_arithmetic && !is_wide).then(|| (before(operation.span()), format!("({wide})")))
}
