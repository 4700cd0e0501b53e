//! Reads an expression as a formula, through the variables and the short functions that it uses.

use super::term::{Operator, Term};
use crate::expression::Expression;
use crate::repair::literal;
use crate::runs::number;
use crate::source::Source;
use crate::tuning::MAX_FORMULA_SIZE;
use fpverify_cfa::syntax::{Form, Precedence, StatementId, StatementKind};
use fpverify_cfa::{FileId, Format, Op, Sort};
use fpverify_frontend::{TokenKind, lex};
use std::collections::{BTreeMap, BTreeSet};

/// Functions that can be called more or less often with no harm, and that no rule is about.
const PURE: &[&str] = &[
    "fabs", "fmin", "fmax", "floor", "ceil", "round", "trunc", "fmod", "fma",
];

/// An instruction, by the place of its operator or callee.
pub(super) type Operation = (FileId, u32, Op);

pub(super) struct Leaf {
    /// As C, fit to be any operand.
    pub text: String,
    /// Whether C converts it to the formula's type.
    pub is_converted: bool,
    /// The operations that read it, and as which operand.
    pub readers: Vec<(Operation, usize)>,
}

pub(super) struct Formula<'p> {
    pub statement: StatementId,
    pub root: Expression<'p>,
    /// The last operation that it does.
    pub last: Operation,
    pub format: Format,
    pub term: Term,
    pub leaves: Vec<Leaf>,
    /// The parts that the program has a variable or a function for.
    pub named: BTreeMap<Term, String>,
}

impl<'p> Formula<'p> {
    /// The largest formulas of a statement.
    pub fn all_in(source: &Source<'p>, statement: StatementId) -> Vec<Self> {
        let mut pending: Vec<_> = source.full_expressions(statement).collect();
        let mut all = Vec::new();
        while let Some(next) = pending.pop() {
            // With its definitions a formula can be too large, or have an effect.
            let mut readings = [true, false].into_iter();
            match readings.find_map(|unfolds| Self::read(source, statement, next, unfolds)) {
                Some(formula) => all.push(formula),
                None => pending.extend(next.operands()),
            }
        }
        all
    }

    fn read(
        source: &Source<'p>,
        statement: StatementId,
        root: Expression<'p>,
        unfolds: bool,
    ) -> Option<Self> {
        let mut reader = Reader {
            source,
            format: root.sort()?.format()?,
            unfolds,
            leaves: Vec::new(),
            named: BTreeMap::new(),
            arguments: None,
            called: BTreeSet::new(),
            room: MAX_FORMULA_SIZE,
        };
        let (_, last, _) = reader.operation(root)?;
        let term = reader
            .term(root, (last, 0))
            .filter(|it| !it.is_constant())?;
        Some(Self {
            statement,
            root,
            last,
            format: reader.format,
            term,
            leaves: reader.leaves,
            named: reader.named,
        })
    }
}

/// What C puts after a number or a function's name, in the formats that have such a thing.
pub(super) fn suffix(format: Format) -> Option<&'static str> {
    match format {
        Format::BINARY32 => Some("f"),
        Format::BINARY64 => Some(""),
        Format::X87 => Some("l"),
        _ => None,
    }
}

struct Reader<'a, 'p> {
    source: &'a Source<'p>,
    format: Format,
    unfolds: bool,
    leaves: Vec<Leaf>,
    named: BTreeMap<Term, String>,
    /// Within a function that is being read, what each parameter is called outside.
    arguments: Option<BTreeMap<&'p str, &'p str>>,
    called: BTreeSet<&'p str>,
    /// How many more nodes may be read.
    room: usize,
}

impl<'p> Reader<'_, 'p> {
    fn operation(
        &self,
        expression: Expression<'p>,
    ) -> Option<(Operator, Operation, Vec<Expression<'p>>)> {
        let (span, ending) = (expression.span(), suffix(self.format)?);
        let (name, focus, operands) = match expression.form() {
            _ if expression.sort() != Some(Sort::Float(self.format)) => return None,
            Form::Binary | Form::Prefix => {
                (expression.operator(), span.focus, expression.operands())
            }
            Form::Call => {
                let (callee, arguments) = expression.call()?;
                let name =
                    Some(callee.operator()).filter(|it| self.source.function(it).is_none())?;
                (name.strip_suffix(ending)?, span.start, arguments)
            }
            _ => return None,
        };
        let operator = Operator::named(name, operands.len())?;
        Some((operator, (span.file, focus, operator.op()), operands))
    }

    fn term(&mut self, expression: Expression<'p>, reader: (Operation, usize)) -> Option<Term> {
        let expression = expression.bare();
        self.room = self.room.checked_sub(1)?;
        if let Some(value) = literal(&expression.text()) {
            return Some(Term::number(number(value)));
        } else if let Some((operator, own, operands)) = self.operation(expression) {
            let operands = operands.into_iter().zip(0..);
            let terms: Option<_> = operands.map(|(it, at)| self.term(it, (own, at))).collect();
            return Some(Term::Apply(operator, terms?));
        }
        let is_converted = expression.sort()? != Sort::Float(self.format);
        if self.unfolds && self.arguments.is_none() && !is_converted {
            let returned = self.enter(expression);
            if let Some(meaning) = returned.or_else(|| self.definition(expression)) {
                let term = self.term(meaning, reader)?;
                if returned.is_some() {
                    self.arguments = None;
                }
                self.named.insert(term.clone(), expression.to_string());
                return Some(term);
            }
        }
        let text = self.spelling(Some(expression).filter(|&it| is_pure(it))?);
        let at = self
            .leaves
            .iter()
            .position(|it| it.text == text)
            .unwrap_or_else(|| {
                self.leaves.push(Leaf {
                    text,
                    is_converted,
                    readers: Vec::new(),
                });
                self.leaves.len() - 1
            });
        self.leaves[at].readers.push(reader);
        Some(Term::Leaf(at))
    }

    fn spelling(&self, leaf: Expression) -> String {
        let mut text = leaf.enclosed();
        let tokens = lex(text.as_bytes(), leaf.span().file);
        let mut renamed = Vec::new();
        for (at, token) in tokens.iter().enumerate().rev() {
            let is_member = at > 0 && matches!(tokens[at - 1].text, b"." | b"->");
            let name = str::from_utf8(token.text).unwrap_or_default();
            if let Some(&outer) = self.arguments.as_ref().and_then(|it| it.get(name))
                && token.kind == TokenKind::Word
                && !is_member
            {
                renamed.push((token.start as usize..token.end as usize, outer));
            }
        }
        for (range, outer) in renamed {
            text.replace_range(range, outer);
        }
        text
    }

    /// The operation that a variable is declared with, if nothing in it is assigned afterwards.
    fn definition(&self, name: Expression<'p>) -> Option<Expression<'p>> {
        let id = self.source.declaration_of(name)?;
        let (statement, declared) = (&self.source.statements[id], name.operator());
        let declaration = statement.declaration.as_ref()?;
        let file = &self.source.program.sources[statement.span.file];
        let own = declaration
            .names
            .iter()
            .position(|it| file.bytes(it.0) == declared.as_bytes())?;
        let end = declaration
            .names
            .get(own + 1)
            .map_or(statement.span.end, |it| it.0.start);
        let within = declaration.names[own].0.end..end;
        let value = self
            .source
            .full_expressions(id)
            .find(|it| within.contains(&it.span().start))?;
        let names = value
            .with_descendants()
            .into_iter()
            .filter(|it| it.form() == Form::Name);
        let names: Vec<_> = names.map(Expression::operator).chain([declared]).collect();
        let later = self.source.between(
            statement.span.file,
            statement.span.start..declaration.scope_end,
        );
        let mut later = later.flat_map(|id| self.source.expressions(id));
        let changes = later
            .any(|it| it.is_written() && names.contains(&it.operator()) && it.form() == Form::Name);
        let is_formula =
            self.operation(value.bare()).is_some() || self.returned(value.bare()).is_some();
        (!changes && is_formula).then_some(value)
    }

    /// What a call gives, if its function only returns a formula and its arguments are names.
    fn returned(
        &self,
        call: Expression<'p>,
    ) -> Option<(Expression<'p>, BTreeMap<&'p str, &'p str>)> {
        let (callee, arguments) = call
            .call()
            .filter(|it| !self.called.contains(it.0.operator()))?;
        let body = self.source.function(callee.operator())?.body.as_ref()?;
        let statements: BTreeSet<_> = body
            .instructions()
            .filter_map(|it| self.source.at(it.span))
            .collect();
        let only = statements.first().filter(|_| statements.len() == 1)?;
        let value = self.source.full_expressions(*only).next()?;
        self.operation(value.bare())?;
        let is_plain = self.source.statements[*only].kind == StatementKind::Return
            && arguments.iter().all(|it| it.form() == Form::Name);
        let parameters = body.declared_parameters.iter().map(|it| it.name.as_str());
        is_plain.then(|| {
            (
                value,
                parameters
                    .zip(arguments.into_iter().map(Expression::operator))
                    .collect(),
            )
        })
    }

    /// Goes into such a function. The values of only one call of it can be watched.
    fn enter(&mut self, call: Expression<'p>) -> Option<Expression<'p>> {
        let (value, arguments) = self.returned(call)?;
        self.called.insert(call.call()?.0.operator());
        self.arguments = Some(arguments);
        Some(value)
    }
}

/// Whether an expression can be evaluated more or less often than it is.
pub(crate) fn is_pure(expression: Expression) -> bool {
    let is_known =
        |name: &str| PURE.contains(&name) || (1..=2).any(|it| Operator::named(name, it).is_some());
    expression
        .with_descendants()
        .into_iter()
        .all(|it| match it.form() {
            Form::Call => it.call().is_some_and(|(callee, _)| {
                let name = callee.operator();
                is_known(name) || name.strip_suffix(['f', 'l']).is_some_and(is_known)
            }),
            Form::Postfix => false,
            Form::Prefix => !matches!(it.operator(), "++" | "--"),
            _ => it.precedence() != Precedence::Assignment,
        })
}
