//! An expression as the user wrote it, with its text and its neighbours in the tree.

use fpverify_cfa::syntax::{self, ExpressionId, Form, Precedence, TypeClass};
use fpverify_cfa::{Program, Sort, Span};
use std::borrow::Cow;
use std::fmt;

/// It displays as its text.
#[derive(Clone, Copy)]
pub(crate) struct Expression<'p> {
    program: &'p Program,
    node: &'p syntax::Expression,
}

impl PartialEq for Expression<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.node, other.node)
    }
}

impl fmt::Display for Expression<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl<'p> Expression<'p> {
    pub fn new(program: &'p Program, id: ExpressionId) -> Self {
        let node = &program.syntax.expressions[id];
        Self { program, node }
    }

    pub fn form(self) -> Form {
        self.node.form
    }

    pub fn span(self) -> Span {
        self.node.span
    }

    pub fn text(self) -> Cow<'p, str> {
        String::from_utf8_lossy(self.program.sources[self.span().file].bytes(self.span()))
    }

    /// The place of its operator, or of its member's name.
    pub fn operator_span(self) -> Span {
        Span {
            start: self.span().focus,
            end: self.node.focus_end,
            ..self.span()
        }
    }

    /// The text there. Of a name or a number, that is all its text.
    pub fn operator(self) -> &'p str {
        let bytes = self.program.sources[self.span().file].bytes(self.operator_span());
        str::from_utf8(bytes).unwrap_or_default()
    }

    /// Its sort, if it is a number.
    pub fn sort(self) -> Option<Sort> {
        match self.node.class {
            TypeClass::Number(sort) => Some(sort),
            TypeClass::Other => None,
        }
    }

    pub fn is_unsigned(self) -> bool {
        self.is_integer() && self.node.signedness == syntax::Signedness::Unsigned
    }

    pub fn is_integer(self) -> bool {
        matches!(self.sort(), Some(Sort::Int(_)))
    }

    pub fn operands(self) -> Vec<Self> {
        let positions = self.node.operands.start as usize..self.node.operands.end as usize;
        let ids = self.program.syntax.operands[positions].iter();
        ids.map(|&id| Self::new(self.program, id)).collect()
    }

    pub fn parent(self) -> Option<Self> {
        self.node.parent.map(|id| Self::new(self.program, id))
    }

    /// Itself and all within it, in the order of their operators in the text.
    pub fn with_descendants(self) -> Vec<Self> {
        let (mut all, mut pending) = (Vec::new(), vec![self]);
        while let Some(next) = pending.pop() {
            pending.extend(next.operands());
            all.push(next);
        }
        all.sort_by_key(|it| it.span().focus);
        all
    }

    /// Itself, its parent, and so on.
    pub fn with_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| it.parent())
    }

    pub fn precedence(self) -> Precedence {
        match self.form() {
            Form::Binary => Precedence::of_binary(self.operator().as_bytes()),
            Form::Conditional => Some(Precedence::Conditional),
            Form::Prefix | Form::Cast => Some(Precedence::Unary),
            _ => None,
        }
        .unwrap_or(Precedence::Postfix)
    }

    /// Its text, in parentheses if it has an operator between two operands.
    pub fn enclosed(self) -> String {
        match self.precedence() < Precedence::Unary {
            true => format!("({self})"),
            false => self.to_string(),
        }
    }

    /// What is inside its parentheses, if it has any.
    pub fn bare(mut self) -> Self {
        while let (Form::Parentheses, &[inner]) = (self.form(), &self.operands()[..]) {
            self = inner;
        }
        self
    }

    /// Its two operands, if it is a binary operation.
    pub fn sides(self) -> Option<[Self; 2]> {
        let operands = self.operands().try_into().ok();
        operands.filter(|_| self.form() == Form::Binary)
    }

    /// The operands, if it applies this binary operator, perhaps in parentheses.
    pub fn sides_of(self, operator: &str) -> Option<[Self; 2]> {
        let bare = self.bare();
        bare.sides().filter(|_| bare.operator() == operator)
    }

    /// The function and the arguments, if it calls a function by name, perhaps in parentheses.
    pub fn call(self) -> Option<(Self, Vec<Self>)> {
        let operands = self.bare().operands();
        let (&callee, arguments) = operands.split_first()?;
        let is_call = self.bare().form() == Form::Call && callee.form() == Form::Name;
        is_call.then(|| (callee, arguments.into()))
    }

    /// The expression that uses it, past any parentheses, and its position among the operands.
    fn use_site(self) -> Option<(Self, usize)> {
        let is_outermost = |it: &Self| it.parent().is_none_or(|up| up.form() != Form::Parentheses);
        let outermost = self.with_ancestors().find(is_outermost)?;
        let user = outermost.parent()?;
        let position = user.operands().iter().position(|&it| it == outermost)?;
        Some((user, position))
    }

    /// Whether it is the first operand of one of these operators.
    pub fn is_subject_of(self, form: Form, operators: &[&str]) -> bool {
        matches!(self.use_site(), Some((user, 0))
            if user.form() == form && operators.contains(&user.operator()))
    }

    /// Whether it is assigned, stepped, or has its address taken.
    pub fn is_written(self) -> bool {
        matches!(self.use_site(), Some((user, 0)) if user.precedence() == Precedence::Assignment)
            || self.is_subject_of(Form::Prefix, &["++", "--", "&"])
            || self.is_subject_of(Form::Postfix, &["++", "--"])
    }

    /// Whether it is a name, and not just the target of `=`.
    pub fn is_read_of_name(self) -> bool {
        self.form() == Form::Name && !self.is_subject_of(Form::Binary, &["="])
    }

    pub fn is_in_subscript(self) -> bool {
        let is_index =
            |it: Self| matches!(it.use_site(), Some((user, 1)) if user.form() == Form::Subscript);
        self.with_ancestors().any(is_index)
    }

    /// Whether an expression of some precedence can take its place with no parentheses.
    fn has_room_for(self, precedence: Precedence) -> bool {
        let Some(parent) = self.parent() else {
            return true;
        };
        let is_first = parent.operands().first() == Some(&self);
        match parent.form() {
            Form::Parentheses => true,
            Form::Call | Form::Subscript => !is_first,
            Form::Binary if is_first => precedence >= parent.precedence(),
            _ => precedence > parent.precedence(),
        }
    }

    /// A text of some precedence as it can stand in this expression's place.
    pub fn fit(self, text: String, precedence: Precedence) -> String {
        match self.has_room_for(precedence) {
            true => text,
            false => format!("({text})"),
        }
    }
}
