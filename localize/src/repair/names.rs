//! What the identifiers of a statement stand for.

use crate::case::Case;
use crate::source::{StatementId, Tokens};
use fpverify_cfa::{CType, Format, Function, Program, Span, TypeId, Value, Variable, convert};
use fpverify_frontend::{Token, lex};
use std::collections::BTreeMap;

/// A macro that stands for one number.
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
    tokens: &'a Tokens<'a>,
    place: Span,
}

impl<'a> Names<'a> {
    pub fn new(case: &'a Case, id: StatementId) -> Self {
        let (program, tokens) = (case.subject.task.program, case.source.tokens(id));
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
                .map(|it| &case.source.statements[it]);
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
        let earlier = || tokens.directives.iter().filter(|it| it.start < place.start);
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
            let (start, end) = (
                directive.start + 1 + token.start,
                directive.start + 1 + token.end,
            );
            literal(number).map(|_| Definition {
                name: name.into(),
                span: Span {
                    start,
                    end,
                    focus: start,
                    ..place
                },
                spelling: number.into(),
            })
        };
        Self {
            program,
            variables: visible
                .into_iter()
                .map(|it| (it.name.as_str(), it))
                .collect(),
            definitions: earlier().filter_map(definition).collect(),
            has_math: earlier().any(|it| String::from_utf8_lossy(it.text).contains("math.h")),
            tokens,
            place,
        }
    }

    /// The variable that the token at a position names.
    pub fn variable(&self, position: usize) -> Option<&'a Variable> {
        let is_member = matches!(self.tokens.before(position), "." | "->");
        self.variables
            .get(self.tokens.at(position))
            .copied()
            .filter(|_| !is_member)
    }

    pub fn is_number(&self, ty: TypeId) -> bool {
        matches!(
            self.program.types[ty],
            CType::Int { .. } | CType::Float { .. }
        )
    }

    pub fn is_integer(&self, ty: TypeId) -> bool {
        matches!(self.program.types[ty], CType::Int { .. })
    }

    /// Whether some tokens are plainly an address.
    pub fn is_address(&self, tokens: std::ops::Range<usize>) -> bool {
        let variable = self
            .variable(tokens.start)
            .filter(|_| tokens.len() == 1 || self.tokens.binary(tokens.start + 1).is_some());
        self.tokens.at(tokens.start) == "&" || variable.is_some_and(|it| !self.is_number(it.ty))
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

    /// The user's function of this name.
    pub fn function(&self, name: &str) -> Option<&'a Function> {
        let mut named = self
            .program
            .functions_named(name)
            .map(|id| &self.program.functions[id]);
        named.find(|it| it.body.is_some() && !it.is_model)
    }

    /// The other functions of the same type that the file has named so far.
    pub fn sibling_functions(&self, name: &str) -> Vec<&'a str> {
        let Some(own) = self.function(name) else {
            return Vec::new();
        };
        let is_named = |name: &str| {
            let earlier = self
                .tokens
                .list
                .iter()
                .take_while(|it| it.start < self.place.start);
            earlier
                .into_iter()
                .any(|token| token.text == name.as_bytes())
        };
        let alike = self.program.functions.iter().filter(|it| {
            it.signature == own.signature && it.span.file == self.place.file && it.body.is_some()
        });
        let names = alike.map(|it| it.name.as_str());
        names
            .filter(|&other| other != name && other != "main" && is_named(other))
            .collect()
    }
}

/// The value of a decimal `int`, `float` or `double` literal.
pub(super) fn literal(spelling: &str) -> Option<Value> {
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
