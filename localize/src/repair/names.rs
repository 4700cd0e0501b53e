//! What the identifiers of a statement stand for.

use super::layout::token_span;
use crate::case::Case;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{CType, Format, Program, Span, TypeId, Value, Variable, convert};
use fpverify_frontend::{Token, TokenKind, lex};
use std::collections::BTreeMap;

/// A macro that stands for one number.
#[derive(Clone)]
pub(super) struct Definition {
    pub name: String,
    /// The number's token.
    pub span: Span,
    pub spelling: String,
}

/// The names that can be used in one statement.
pub(super) struct Names<'a> {
    pub program: &'a Program,
    pub variables: BTreeMap<&'a str, &'a Variable>,
    pub definitions: Vec<Definition>,
    /// Whether the file includes `math.h`.
    pub has_math: bool,
    case: &'a Case<'a>,
    statement: StatementId,
    place: Span,
}

impl<'a> Names<'a> {
    pub fn new(case: &'a Case<'a>, id: StatementId) -> Self {
        let program = case.subject.task.program;
        let place = case.source.statements[id].span;
        let body = case.owners[id].and_then(|owner| program.functions[owner].body.as_ref());
        let registers = body
            .iter()
            .flat_map(|body| body.registers.iter().flat_map(|it| &it.variable));
        let slots = body
            .iter()
            .flat_map(|body| body.slots.iter().flat_map(|it| &it.variable));
        let is_visible = |variable: &&Variable| {
            let declaration = case
                .source
                .at(variable.span)
                .and_then(|it| case.source.statements[it].declaration.as_ref());
            variable.span.file == place.file
                && variable.span.start < place.start
                && declaration.is_none_or(|it| place.start < it.scope_end)
                && !variable.name.is_empty()
        };
        let globals = program.globals.iter().map(|global| &global.variable);
        let mut visible: Vec<_> = globals
            .chain(registers)
            .chain(slots)
            .filter(is_visible)
            .collect();
        visible.sort_by_key(|variable| variable.span.start);
        let before = &program.sources[place.file].text[..place.start as usize];
        let mut directives = lex(before, place.file);
        directives.retain(|token| token.kind == TokenKind::Directive);
        let definition = |directive: &Token| {
            let mut words = lex(&directive.text[1..], place.file);
            words.pop();
            let spelt: Vec<_> = words
                .iter()
                .map(|word| String::from_utf8_lossy(word.text))
                .collect();
            let spelt: Vec<_> = spelt.iter().map(|word| &**word).collect();
            let (["define", name, number] | ["define", name, "(", number, ")"]) = spelt[..] else {
                return None;
            };
            let token = words[2 + usize::from(words.len() > 3)];
            literal(number).map(|_| Definition {
                name: name.into(),
                span: token_span(&token, directive.start + 1),
                spelling: number.into(),
            })
        };
        Self {
            program,
            variables: visible
                .into_iter()
                .map(|it| (it.name.as_str(), it))
                .collect(),
            definitions: directives.iter().filter_map(definition).collect(),
            has_math: directives
                .iter()
                .any(|it| String::from_utf8_lossy(it.text).contains("math.h")),
            case,
            statement: id,
            place,
        }
    }

    /// How often a variable is read: in this function if it is local, else anywhere.
    pub fn reads(&self, variable: &Variable) -> usize {
        let (source, owners) = (&self.case.source, &self.case.owners);
        let mut globals = self.program.globals.iter();
        let is_global = globals.any(|it| std::ptr::eq(&it.variable, variable));
        let is_in_scope = |&id: &StatementId| is_global || owners[id] == owners[self.statement];
        let all = source.statements.ids().filter(is_in_scope);
        all.flat_map(|id| source.expressions(id))
            .filter(|it| it.is_read_of_name() && it.operator() == variable.name)
            .count()
    }

    pub fn is_number(&self, ty: TypeId) -> bool {
        matches!(
            self.program.types[ty],
            CType::Int { .. } | CType::Float { .. }
        )
    }

    /// The other fields of the same type in a record that has one of this name.
    pub fn sibling_fields(&self, name: &str) -> Vec<&'a str> {
        let mut records = self.program.types.table.iter().filter_map(|ty| match ty {
            CType::Record { fields, .. } => {
                Some((fields, fields.iter().find(|it| it.name == name)?))
            }
            _ => None,
        });
        let Some((fields, own)) = records.next_back() else {
            return Vec::new();
        };
        let alike = fields
            .iter()
            .filter(|it| it.ty == own.ty && it.name != name && !it.name.is_empty());
        alike.map(|it| it.name.as_str()).collect()
    }

    /// The other functions of the same type that the file has declared so far.
    pub fn sibling_functions(&self, name: &str) -> Vec<&'a str> {
        let Some(own) = self.case.source.function(name) else {
            return Vec::new();
        };
        let alike = self.program.functions.iter().filter(|it| {
            it.signature == own.signature
                && it.span.file == self.place.file
                && it.body.is_some()
                && it.span.start < self.place.start
        });
        let names = alike.map(|it| it.name.as_str());
        names
            .filter(|&other| other != name && other != "main")
            .collect()
    }
}

/// The value of a decimal `int`, `float` or `double` literal.
pub(crate) fn literal(spelling: &str) -> Option<Value> {
    if spelling.starts_with("0x") || !spelling.starts_with(|c: char| c.is_ascii_digit() || c == '.')
    {
        return None;
    } else if !spelling.contains(['.', 'e', 'E']) {
        let is_octal = spelling.len() > 1 && spelling.starts_with('0');
        return spelling
            .parse::<i32>()
            .ok()
            .filter(|_| !is_octal)
            .map(|it| Value::int(32, it.into()));
    }
    let double = Value::from(spelling.trim_end_matches(['f', 'F']).parse::<f64>().ok()?);
    Some(match spelling.ends_with(['f', 'F']) {
        true => convert(double, Format::BINARY32, Default::default()),
        false => double,
    })
}
