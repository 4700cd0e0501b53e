//! The grammar of expressions. A result may still designate an object; `value` reads it.

use super::{Meaning, Parsed, Parser, fail};
use crate::text::TokenKind;
use crate::tree::{Definition, ExprId, ExprKind, Operator, Symbol};
use crate::types::{Kind, Type};
use fpverify_cfa::syntax::{Form, Precedence};
use fpverify_cfa::{Architecture, Span};

fn operator(text: &[u8]) -> Option<Operator> {
    Some(match text {
        b"|" => Operator::Or,
        b"^" => Operator::Xor,
        b"&" => Operator::And,
        b"==" => Operator::Eq,
        b"!=" => Operator::Ne,
        b"<" => Operator::Lt,
        b"<=" => Operator::Le,
        b">" => Operator::Gt,
        b">=" => Operator::Ge,
        b"<<" => Operator::Shl,
        b">>" => Operator::Shr,
        b"+" => Operator::Add,
        b"-" => Operator::Sub,
        b"*" => Operator::Mul,
        b"/" => Operator::Div,
        b"%" => Operator::Rem,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let mut left = self.assignment()?;
        while self.eat(",") {
            let focus = self.position - 1;
            let right = self.assignment()?;
            let (earlier, right) = (self.value(left)?, self.value(right)?);
            left = self.make(
                ExprKind::Sequence(earlier, right),
                self.ty(right),
                self.since(first),
            );
            self.note(Form::Binary, [first, focus], left);
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let target = self.conditional()?;
        let focus = self.position;
        let compound = match self.peek().text {
            b"=" => None,
            [text @ .., b'='] if let Some(operator) = operator(text) => Some(operator),
            _ => return Ok(target),
        };
        self.advance();
        let value = self.nested(Self::assignment)?;
        let span = self.around(first, focus);
        let assignment = match compound {
            Some(operator) => self.update(target, operator, value, false, span)?,
            None => self.assign(target, value, span)?,
        };
        Ok(self.note(Form::Binary, [first, focus], assignment))
    }

    pub(super) fn conditional(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let condition = self.operations(Precedence::Conditional)?;
        let focus = self.position;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = if self.at(":") {
            None
        } else {
            Some(self.nested(Self::expression)?)
        };
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        let choice = self.choice(condition, then, otherwise, self.around(first, focus))?;
        Ok(self.note(Form::Conditional, [first, focus], choice))
    }

    /// Binary operations that bind more tightly than `outer`.
    fn operations(&mut self, outer: Precedence) -> Parsed<ExprId> {
        let first = self.position;
        let mut left = self.nested(Self::unary)?;
        loop {
            let (focus, text) = (self.position, self.peek().text);
            let Some(own) = Precedence::of_binary(text).filter(|&own| own > outer) else {
                return Ok(left);
            };
            self.advance();
            let right = self.operations(own)?;
            let span = self.around(first, focus);
            left = match operator(text) {
                Some(operator) => self.binary(operator, left, right, span)?,
                None => self.logical(text == b"&&", left, right, span)?,
            };
            self.note(Form::Binary, [first, focus], left);
        }
    }

    /// A unary or cast expression.
    fn unary(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let other = match self.peek().text {
            b"(" if self.at_parenthesized_type() => return self.cast_or_literal(),
            b"sizeof" => self.size_of()?,
            b"_Alignof" | b"__alignof__" => self.align_of()?,
            b"alignof" if self.at_soft("alignof") => self.align_of()?,
            b"&&" => self.label_address()?,
            b"+" | b"-" | b"~" | b"!" | b"*" | b"&" | b"++" | b"--" | b"__real__" | b"__imag__" => {
                let operator = self.advance().text;
                let operand = self.nested(Self::unary)?;
                let result = self.prefix(operator, operand, self.since(first))?;
                return Ok(self.note(Form::Prefix, [first; 2], result));
            }
            _ => {
                let (form, primary) = self.primary()?;
                self.note(form, [first; 2], primary);
                return self.postfixes(primary, first);
            }
        };
        Ok(self.note(Form::Other, [first; 2], other))
    }

    #[inline(never)]
    fn label_address(&mut self) -> Parsed<ExprId> {
        let span = self.advance().span();
        let label = self.named_label()?;
        let addressed = &mut self.context().addressed;
        let position = addressed
            .iter()
            .position(|&known| known == label)
            .unwrap_or_else(|| {
                addressed.push(label);
                addressed.len() - 1
            });
        let address = self.integer(position as i128 + 1, self.types().size_t, span);
        let pointer = self.tree.types.pointer_to(self.tree.types.void);
        Ok(self.convert(address, pointer))
    }

    /// `( type-name )`, and the assignments of its variable lengths.
    fn written_type(&mut self) -> Parsed<(Type, Vec<ExprId>)> {
        let (first, mark) = (self.position, self.lengths.len());
        let ty = self.parenthesized(Self::type_name)?;
        self.forget_expressions(first);
        Ok((ty, self.lengths.split_off(mark)))
    }

    fn after_lengths(&mut self, lengths: Vec<ExprId>, result: ExprId) -> ExprId {
        let (ty, span) = (self.ty(result), self.expr(result).span);
        let precede = |later, length| self.make(ExprKind::Sequence(length, later), ty, span);
        lengths.into_iter().rev().fold(result, precede)
    }

    #[inline(never)]
    fn cast_or_literal(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let (ty, lengths) = self.written_type()?;
        if self.at("{") {
            return self.compound_literal(ty, first);
        }
        let operand = self.nested(Self::unary)?;
        let cast = self.cast(operand, ty, self.since(first))?;
        self.note(Form::Cast, [first; 2], cast);
        Ok(self.after_lengths(lengths, cast))
    }

    fn compound_literal(&mut self, mut ty: Type, first: usize) -> Parsed<ExprId> {
        let items = self.initializer(&mut ty)?;
        let span = self.since(first);
        let kind = if self.function.is_some() {
            let local = self.hidden_local(ty, span);
            self.context().lifetimes.begin(local);
            ExprKind::CompoundLiteral(local, items.into())
        } else {
            let symbol = Symbol::new(String::new(), ty, span, Definition::Object(items));
            ExprKind::Symbol(self.tree.symbols.push(symbol))
        };
        let literal = self.make(kind, ty, span);
        self.note(Form::Other, [first; 2], literal);
        self.postfixes(literal, first)
    }

    /// The operand of `sizeof` or `_Alignof`: its type, its lengths, and itself if it is no type.
    fn measured(&mut self) -> Parsed<(Type, Vec<ExprId>, Option<ExprId>)> {
        let first = self.position;
        let operand = if self.at_parenthesized_type() {
            let (ty, lengths) = self.written_type()?;
            if !self.at("{") {
                return Ok((ty, lengths, None));
            }
            self.compound_literal(ty, first)?
        } else {
            self.nested(Self::unary)?
        };
        if self.is_bit_field(operand) {
            return fail(self.since(first), "a bit-field has no size or alignment");
        }
        Ok((self.ty(operand), Vec::new(), Some(operand)))
    }

    #[inline(never)]
    fn size_of(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        self.advance();
        let (ty, mut lengths, operand) = self.measured()?;
        let (span, size_t) = (self.since(first), self.types().size_t);
        if let Some(size) = self.types().size(ty) {
            return Ok(self.integer(size.into(), size_t, span));
        }
        self.require_complete(ty, span)?;
        if let Some(operand) = operand.filter(|&operand| self.expr(operand).has_effects) {
            lengths.push(self.value(operand)?);
        }
        let size = self.make(ExprKind::SizeOf(ty), size_t, span);
        Ok(self.after_lengths(lengths, size))
    }

    #[inline(never)]
    fn align_of(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let is_preferred = self.advance().text == b"__alignof__";
        let (ty, _, operand) = self.measured()?;
        let types = self.types();
        let mut align = types.align(ty);
        let mut element = ty;
        while let Some((inner, _)) = types.array(element) {
            element = inner;
        }
        let is_wide = match types[element] {
            Kind::Int(integer) => integer.width == 64,
            _ => types.format(element).is_some_and(|it| it.width() == 64),
        };
        let is_member =
            operand.is_some_and(|id| matches!(self.expr(id).kind, ExprKind::Member { .. }));
        if types.target.architecture == Architecture::I386
            && is_wide
            && !is_member
            && (is_preferred || operand.is_some())
        {
            align = align.max(8);
        }
        match operand.map(|operand| &self.expr(operand).kind) {
            Some(&ExprKind::Local(id)) => align = align.max(self.tree.locals[id].align),
            Some(&ExprKind::Symbol(id)) => align = align.max(self.tree.symbols[id].align),
            _ => {}
        }
        Ok(self.integer(align.into(), self.types().size_t, self.since(first)))
    }

    #[inline(never)]
    pub(super) fn postfixes(&mut self, mut operand: ExprId, first: usize) -> Parsed<ExprId> {
        loop {
            let mut focus = self.position;
            let form;
            operand = match self.peek().text {
                b"[" => {
                    form = Form::Subscript;
                    self.advance();
                    let index = self.expression()?;
                    self.expect("]")?;
                    self.subscript(operand, index, self.since(first))?
                }
                b"(" => {
                    form = Form::Call;
                    let arguments = self.arguments()?;
                    self.call(operand, arguments, self.since(first))?
                }
                text @ (b"." | b"->") => {
                    self.advance();
                    (form, focus) = (Form::Member, self.position);
                    let name = self.identifier()?;
                    if text == b"->" {
                        operand = self.dereference(operand, self.since(first))?;
                    }
                    self.select(operand, name, self.since(first))?
                }
                text @ (b"++" | b"--") => {
                    form = Form::Postfix;
                    self.advance();
                    self.step(operand, text == b"++", true, self.around(first, focus))?
                }
                _ => return Ok(operand),
            };
            self.note(form, [first, focus], operand);
        }
    }

    /// `( assignment, ... )`, with each argument read.
    pub(super) fn arguments(&mut self) -> Parsed<Vec<ExprId>> {
        let mut arguments = Vec::new();
        self.expect("(")?;
        while !self.at(")") && (arguments.is_empty() || self.eat(",")) {
            let argument = self.assignment()?;
            arguments.push(self.value(argument)?);
        }
        self.expect(")")?;
        Ok(arguments)
    }

    fn primary(&mut self) -> Parsed<(Form, ExprId)> {
        let first = self.position;
        Ok(match self.peek().kind {
            TokenKind::Number => (Form::Number, self.number()?),
            TokenKind::Character => (Form::Other, self.character()?),
            TokenKind::String => (Form::Other, self.string()?),
            TokenKind::Word => {
                let named = self.name()?;
                // A built-in has taken its arguments too.
                let is_alone = self.position == first + 1;
                (if is_alone { Form::Name } else { Form::Other }, named)
            }
            _ if !self.eat("(") => return self.expected("an expression"),
            _ if self.at("{") => (Form::Other, self.statement_expression()?),
            _ => {
                let inner = self.expression()?;
                self.expect(")")?;
                (Form::Parentheses, inner)
            }
        })
    }

    #[inline(never)]
    fn name(&mut self) -> Parsed<ExprId> {
        let span = self.here();
        let (kind, ty) = match self.names.find(self.peek().text) {
            Some(Meaning::Local(id)) => (ExprKind::Local(id), self.tree.locals[id].ty),
            Some(Meaning::Symbol(id, ty) | Meaning::Implicit(id, ty)) => {
                self.advance();
                return Ok(self.use_symbol(id, ty, span));
            }
            Some(Meaning::Enumerator(value, ty)) => (ExprKind::Constant(value), ty),
            None if self.at("_Generic") => return self.generic_selection(),
            None if self.at_identifier() => return self.undeclared_name(),
            _ => return self.expected("an expression"),
        };
        self.advance();
        Ok(self.make(kind, ty, span))
    }

    fn generic_selection(&mut self) -> Parsed<ExprId> {
        let span: Span = self.advance().span();
        self.expect("(")?;
        let controlling = self.assignment()?;
        let controlling = self.value(controlling)?;
        let ty = self.ty(controlling);
        let (mut chosen, mut default) = (None, None);
        while self.eat(",") {
            let association = if self.eat("default") {
                None
            } else {
                Some(self.type_name()?)
            };
            self.expect(":")?;
            let result = self.assignment()?;
            match association {
                Some(own) if self.types().compatible(own, ty) => chosen = chosen.or(Some(result)),
                Some(_) => {}
                None => default = Some(result),
            }
        }
        self.expect(")")?;
        match chosen.or(default) {
            Some(result) => Ok(result),
            None => fail(
                span,
                format!("`_Generic` has no case for `{}`", self.types().describe(ty)),
            ),
        }
    }
}
