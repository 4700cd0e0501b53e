//! Clauses: expressions that the user gives beside a function, compiled as functions like it.

use super::declarator::{Parameter, Parameters};
use super::{Meaning, Parsed, Parser, fail};
use crate::library;
use crate::text::{Provenance, Token, TokenKind};
use crate::tree::{Definition, Symbol};
use crate::types::{Kind, Prototype, Type};
use fpverify_cfa::{Clause, ClauseKind};
use std::cell::Cell;
use std::rc::Rc;

/// The tokens of a clause, made into the body of a function.
pub(super) struct ClauseBody<'a> {
    clause: &'a Clause,
    written: &'a [Token<'a>],
    /// The name `result`, and then the body.
    tokens: Vec<Token<'a>>,
    /// Whether some loop has it as a suggested invariant.
    is_placed: Cell<bool>,
}

impl<'a> ClauseBody<'a> {
    /// `written` ends with a token of kind [`TokenKind::End`].
    pub fn new(clause: &'a Clause, written: &'a [Token<'a>]) -> Self {
        let (&end, written) = written.split_last().expect("there is an end");
        let written = match written {
            [rest @ .., last] if last.text == b";" => rest,
            all => all,
        };
        let (first, last) = (
            *written.first().unwrap_or(&end),
            *written.last().unwrap_or(&end),
        );
        let beside = |place: Token<'a>| {
            move |text: &'static str| {
                let kind = if text.len() > 1 {
                    TokenKind::Word
                } else {
                    TokenKind::Punctuator
                };
                Token {
                    text: text.as_bytes(),
                    kind,
                    ..place
                }
            }
        };
        let callee = match clause.kind {
            ClauseKind::Init => None,
            ClauseKind::Assume => Some("__fpverify_assume"),
            ClauseKind::Invariant => Some("__fpverify_suggest"),
            ClauseKind::Ensure => Some("__fpverify_ensure"),
        };
        let (before, after): (&[_], &[_]) = match callee {
            None => (&["result", "{"], &[";", "}"]),
            Some(callee) => (&["result", "{", callee, "(", "("], &[")", ")", ";", "}"]),
        };
        let (before, after) = (
            before.iter().copied().map(beside(first)),
            after.iter().copied().map(beside(last)),
        );
        let tokens = before
            .chain(written.iter().copied())
            .chain(after)
            .chain([end])
            .collect();
        Self {
            clause,
            written,
            tokens,
            is_placed: Cell::new(false),
        }
    }

    /// Refuses what is no single expression, and a condition that assigns.
    fn check_form(&self) -> Parsed<()> {
        let (is_condition, mut depth) = (self.clause.kind != ClauseKind::Init, 0);
        for token in self
            .written
            .iter()
            .filter(|token| token.kind == TokenKind::Punctuator)
        {
            match token.text {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" if depth == 0 => {
                    return fail(token.span(), "this closes nothing");
                }
                b")" | b"]" | b"}" => depth -= 1,
                b"," if is_condition && depth == 0 => {
                    return fail(token.span(), "join conditions with `&&`, not with a comma");
                }
                b"==" | b"!=" | b"<=" | b">=" => {}
                b"++" | b"--" | [.., b'=']
                    if is_condition && token.provenance == Provenance::Text =>
                {
                    return fail(
                        token.span(),
                        "a condition cannot assign; to compare, write `==`",
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The names that are no members, each with its position.
    fn names(&self) -> impl Iterator<Item = (usize, &'a Token<'a>)> + use<'a> {
        let written = self.written;
        let is_member = move |at: usize| at > 0 && matches!(written[at - 1].text, b"." | b"->");
        written
            .iter()
            .enumerate()
            .filter(move |&(at, token)| token.kind == TokenKind::Word && !is_member(at))
    }

    /// The function and the position of the argument that the token at `at` is the whole of.
    fn argument_of(&self, at: usize) -> Option<(&'a Token<'a>, usize)> {
        let (before, after) = (&self.written[..at], self.written.get(at + 1)?);
        if !matches!(
            (before.last()?.text, after.text),
            (b"(" | b",", b")" | b",")
        ) {
            return None;
        }
        let (mut depth, mut position) = (0, 0);
        for pair in before.windows(2).rev() {
            match pair[1].text {
                b"(" if depth == 0 => return Some((&pair[0], position)),
                b"(" | b"[" | b"{" => depth -= 1,
                b")" | b"]" | b"}" => depth += 1,
                b"," if depth == 0 => position += 1,
                _ => {}
            }
        }
        None
    }
}

/// What a clause needs to know of the function that it is about.
#[derive(Clone)]
pub(super) struct Subject<'a> {
    pub name: &'a Token<'a>,
    pub prototype: Rc<Prototype>,
    pub parameters: Parameters<'a>,
}

impl<'a> Parser<'a> {
    /// Starts the body of a loop with each suggested invariant whose names all have a meaning there.
    pub(super) fn suggest_invariants(&mut self) -> Parsed<()> {
        for body in self
            .clauses
            .iter()
            .filter(|it| it.clause.kind == ClauseKind::Invariant)
        {
            if body.names().all(|(_, name)| self.knows(name)) {
                body.check_form()?;
                let (resume, outline) = (
                    (self.tokens, self.position),
                    std::mem::take(&mut self.outline),
                );
                (self.tokens, self.position) = (&body.tokens, 1);
                self.statement()?;
                ((self.tokens, self.position), self.outline) = (resume, outline);
                body.is_placed.set(true);
            }
        }
        Ok(())
    }

    fn knows(&self, name: &Token) -> bool {
        let is_type = matches!(
            name.text,
            b"float" | b"double" | b"long" | b"int" | b"unsigned"
        );
        self.names.find(name.text).is_some() || is_type || is_built_in(name)
    }

    /// Defines the function of a clause, at the end of the unit.
    pub(super) fn clause(&mut self, body: &'a ClauseBody<'a>, subject: Subject<'a>) -> Parsed<()> {
        body.check_form()?;
        let Subject {
            name,
            prototype,
            mut parameters,
        } = subject;
        let (result, kind) = (&body.tokens[0], body.clause.kind);
        let is_parameter = |parameters: &Parameters, name: &Token| {
            parameters
                .list
                .iter()
                .any(|it| it.name.is_some_and(|own| own.text == name.text))
        };
        let is_local =
            |(_, name): (_, &Token)| !self.knows(name) && !is_parameter(&parameters, name);
        if body.is_placed.get() && body.names().any(is_local) {
            return Ok(());
        }
        let mut added = Vec::new();
        if kind == ClauseKind::Init {
            for parameter in &mut parameters.list {
                let is_pointer = self
                    .types()
                    .pointee(self.tree.locals[parameter.local].ty)
                    .is_some();
                parameter.name.take_if(|_| !is_pointer);
            }
        } else if kind == ClauseKind::Ensure && !self.types().is_void(prototype.result) {
            if is_parameter(&parameters, result)
                && body.names().any(|(_, name)| name.text == result.text)
            {
                return fail(
                    result.span(),
                    "`result` is both a parameter and the function's value; call it from another function",
                );
            }
            added.push((result, prototype.result));
        }
        for (at, token) in body.names() {
            let is_added = added.iter().any(|(name, _)| name.text == token.text);
            if is_added || is_parameter(&parameters, token) || self.names.find(token.text).is_some()
            {
                continue;
            }
            let is_called = body
                .written
                .get(at + 1)
                .is_some_and(|next| next.text == b"(");
            if is_called && token.provenance == Provenance::Text && !is_built_in(token) {
                return fail(
                    token.span(),
                    format!(
                        "the file of `{}` declares no function `{}`",
                        name.spelling(),
                        token.spelling()
                    ),
                );
            } else if kind == ClauseKind::Init {
                added.extend(self.type_of_argument(body, at).map(|ty| (token, ty)));
            }
        }
        let mut types = prototype.parameters.clone();
        for (name, ty) in added {
            let local = self.hidden_local(ty, name.span());
            self.tree.locals[local].name = name.spelling();
            parameters.list.push(Parameter {
                name: Some(name),
                local,
                array: None,
            });
            types.push(ty);
        }
        let prototype = Rc::new(Prototype {
            result: self.types().void,
            parameters: types,
            variadic: false,
            is_stated: true,
        });
        let ty = self.intern(Kind::Function(prototype.clone()));
        (self.tokens, self.position) = (&body.tokens, 1);
        self.outline = Default::default();
        let definition = Definition::Function(Box::new(
            self.function_body(name, ty, prototype, parameters)?,
        ));
        let (name, span) = (body.clause.symbol(), result.span());
        self.tree.symbols.push(Symbol {
            is_root: true,
            ..Symbol::new(name, ty, span, definition)
        });
        Ok(())
    }

    /// The type of the parameter that a name is passed to, if that is a number.
    fn type_of_argument(&self, body: &ClauseBody, at: usize) -> Option<Type> {
        let (callee, position) = body.argument_of(at)?;
        let Meaning::Symbol(_, ty) = self.names.find(callee.text)? else {
            return None;
        };
        let ty = *self.types().prototype(ty)?.parameters.get(position)?;
        matches!(self.types()[ty], Kind::Bool | Kind::Int(_) | Kind::Float(_))
            .then(|| ty.unqualified())
    }
}

/// Whether a word can be followed by a parenthesis with no declaration.
fn is_built_in(word: &Token) -> bool {
    word.text.starts_with(b"_")
        || matches!(word.text, b"sizeof" | b"typeof" | b"if" | b"for" | b"while")
        || library::declaration(&word.spelling()).is_some()
}
