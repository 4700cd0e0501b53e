//! Statements, which become labels and jumps as they are parsed.

use super::{Parsed, Parser, fail};
use crate::tree::{ExprId, ExprKind, LabelId, Statement};
use fpverify_cfa::Span;
use fpverify_cfa::syntax::StatementKind;
use std::mem::replace;

impl Parser<'_> {
    pub(super) fn new_label(&mut self) -> LabelId {
        self.tree.labels.push(false)
    }

    pub(super) fn place_label(&mut self, label: LabelId, span: Span) {
        self.tree.labels[label] = true;
        let position = self.position;
        self.context().lifetimes.place(label, position);
        self.emit(Statement::Label(label, span));
    }

    /// Takes a name, and gives its label.
    pub(super) fn named_label(&mut self) -> Parsed<LabelId> {
        let name = self.identifier()?;
        let Some(context) = &mut self.function else {
            return fail(name.span(), "there is no label outside a function");
        };
        let label = *context
            .labels
            .entry(name.text)
            .or_insert_with(|| self.tree.labels.push(false));
        context.label_uses.push((label, name));
        Ok(label)
    }

    /// `{ block-item* }`, in the current scope. Tells whether the last item is an expression.
    pub(super) fn block_items(&mut self) -> Parsed<bool> {
        self.expect("{")?;
        let mut hidden = Vec::new();
        while self.eat("__label__") {
            while !self.eat(";") {
                let (name, label) = (self.identifier()?.text, self.new_label());
                hidden.push((name, self.context().labels.insert(name, label)));
                self.eat(",");
            }
        }
        let mut is_expression = false;
        while !self.eat("}") {
            if self.at("") {
                return Err(self.missing("}"));
            }
            is_expression = self.statement()?;
        }
        for (name, outer) in hidden {
            let labels = &mut self.context().labels;
            match outer {
                Some(label) => labels.insert(name, label),
                None => labels.remove(name),
            };
        }
        Ok(is_expression)
    }

    /// A statement or declaration with its labels. Tells whether it is an expression.
    pub(super) fn statement(&mut self) -> Parsed<bool> {
        while self.label()? {}
        let first = self.position;
        match self.peek().text {
            b"}" if self.tokens[first - 1].text == b":" => {}
            b";" => self.position += 1,
            b"{" => self.block(Self::block_items)?,
            b"if" => self.block(Self::if_statement)?,
            b"switch" => self.block(Self::switch_statement)?,
            b"while" | b"for" => self.block(Self::while_or_for)?,
            b"do" => self.block(Self::do_statement)?,
            b"goto" | b"break" | b"continue" | b"return" => self.jump()?,
            _ if self.at("__asm__") || self.at_soft("asm") => self.assembly()?,
            _ if self.at_declaration() || self.at_unknown_type() => self.declaration()?,
            _ => {
                let value = self.full_expression()?;
                self.note_statement(StatementKind::Expression, first);
                self.expect(";")?;
                self.emit(Statement::Evaluate(value));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn at_unknown_type(&self) -> bool {
        self.ahead(1).kind == crate::text::TokenKind::Word
            && self.at_identifier()
            && !self.peek().text.starts_with(b"__")
            && self.names.find(self.peek().text).is_none()
    }

    pub(super) fn full_expression(&mut self) -> Parsed<ExprId> {
        let value = self.expression()?;
        self.value(value)
    }

    /// Takes a label or a statement's attributes, if one is next.
    fn label(&mut self) -> Parsed<bool> {
        let token = self.peek();
        let span = token.span();
        let label = if self.at("case") || self.at("default") {
            self.case_label()?
        } else if self.ahead(1).text == b":" && self.at_identifier() {
            self.named_label()?
        } else if self.at_attribute() {
            // Those of a declaration are left for it.
            let start = self.position;
            self.skip_attributes()?;
            let declares = self.at_declaration();
            self.position = if declares { start } else { self.position };
            return Ok(!declares);
        } else {
            return Ok(false);
        };
        self.expect(":")?;
        if self.tree.labels[label] {
            return fail(span, format!("there are two labels `{}`", token.spelling()));
        }
        self.place_label(label, span);
        self.context().lifetimes.admit_jumps();
        if self
            .error_label
            .is_some_and(|name| name.as_bytes() == token.text)
        {
            self.emit(Statement::ErrorLabel(span));
        }
        Ok(true)
    }

    /// Parses a condition, and continues where it holds.
    fn test(&mut self, otherwise: LabelId) -> Parsed<()> {
        let condition = self.expression()?;
        let condition = self.condition(condition)?;
        let then = self.new_label();
        self.emit(Statement::Branch {
            condition,
            then,
            otherwise,
        });
        self.place_label(then, self.expr(condition).span);
        Ok(())
    }

    fn if_statement(&mut self) -> Parsed<()> {
        let (first, span) = (self.position, self.advance().span());
        let mut end = self.new_label();
        self.parenthesized(|parser| parser.test(end))?;
        self.note_statement(StatementKind::If, first);
        self.statement()?;
        if self.eat("else") {
            let otherwise = replace(&mut end, self.new_label());
            self.emit(Statement::Goto(end, span));
            self.place_label(otherwise, span);
            self.statement()?;
        }
        self.place_label(end, span);
        Ok(())
    }

    fn loop_body(&mut self, next: LabelId, end: LabelId) -> Parsed<()> {
        let context = self.context();
        let outer = (
            context.continue_to.replace(next),
            context.break_to.replace(end),
        );
        self.suggest_invariants()?;
        self.statement()?;
        let context = self.context();
        (context.continue_to, context.break_to) = outer;
        Ok(())
    }

    fn while_or_for(&mut self) -> Parsed<()> {
        let first = self.position;
        let keyword = self.advance();
        let is_for = keyword.text == b"for";
        let (head, next, end) = (self.new_label(), self.new_label(), self.new_label());
        self.expect("(")?;
        if is_for && (self.at_declaration() || self.at_unknown_type()) {
            self.declaration()?;
        } else if is_for && !self.eat(";") {
            let start = self.full_expression()?;
            self.note_statement(StatementKind::LoopStart, first + 2);
            self.emit(Statement::Evaluate(start));
            self.expect(";")?;
        }
        self.place_label(head, keyword.span());
        let condition = self.position;
        if !(is_for && self.at(";")) {
            self.test(end)?;
        }
        let mut step = None;
        if is_for {
            if let Some(noted) = self.note_statement(StatementKind::LoopCondition, condition) {
                noted.keyword = Some(keyword.span());
            }
            self.expect(";")?;
            let start = self.position;
            if !self.at(")") {
                step = Some(self.full_expression()?);
                self.note_statement(StatementKind::LoopStep, start);
            }
        }
        self.expect(")")?;
        if !is_for {
            self.note_statement(StatementKind::LoopCondition, first);
        }
        let span = self.since(first);
        self.loop_body(next, end)?;
        self.place_label(next, span);
        self.context()
            .statements
            .extend(step.map(Statement::Evaluate));
        self.emit(Statement::Goto(head, span));
        self.place_label(end, span);
        Ok(())
    }

    fn do_statement(&mut self) -> Parsed<()> {
        let span = self.advance().span();
        let (head, next, end) = (self.new_label(), self.new_label(), self.new_label());
        self.place_label(head, span);
        self.loop_body(next, end)?;
        self.place_label(next, span);
        let first = self.position;
        self.expect("while")?;
        self.parenthesized(|parser| parser.test(end))?;
        self.note_statement(StatementKind::LoopCondition, first);
        self.emit(Statement::Goto(head, span));
        self.place_label(end, span);
        self.expect(";")
    }

    fn jump(&mut self) -> Parsed<()> {
        let first = self.position;
        let keyword = self.advance();
        let target = match keyword.text {
            b"return" => return self.return_statement(first),
            b"break" => self.context().break_to,
            b"continue" => self.context().continue_to,
            _ if self.eat("*") => {
                let address = self.full_expression()?;
                let address = self.assigned(address, self.types().size_t)?;
                let dispatch = self.new_label();
                self.context().computed_gotos.push((dispatch, address));
                self.emit(Statement::Goto(dispatch, self.since(first)));
                return self.expect(";");
            }
            _ => Some(self.named_label()?),
        };
        let Some(target) = target else {
            return fail(
                keyword.span(),
                format!("this `{}` is outside a loop", keyword.spelling()),
            );
        };
        self.leave_blocks(target, self.since(first));
        self.emit(Statement::Goto(target, self.since(first)));
        self.expect(";")
    }

    fn return_statement(&mut self, first: usize) -> Parsed<()> {
        let ty = self.context().prototype.result;
        let mut result = None;
        if !self.at(";") {
            let value = self.full_expression()?;
            if self.types().is_void(ty) {
                self.emit(Statement::Evaluate(value));
            } else {
                result = Some(self.assigned(value, ty)?);
            }
        }
        self.emit(Statement::Return(result, self.since(first)));
        self.note_statement(StatementKind::Return, first);
        self.expect(";")
    }

    /// `({ block-item* })`, after its first parenthesis.
    pub(super) fn statement_expression(&mut self) -> Parsed<ExprId> {
        let first = self.position - 1;
        if self.function.is_none() {
            return fail(
                self.here(),
                "a statement expression must be inside a function",
            );
        }
        let context = self.context();
        let (outer, switch) = (
            std::mem::take(&mut context.statements),
            context.switch.take(),
        );
        let has_value = self.scoped(Self::block_items)?;
        self.expect(")")?;
        let context = self.context();
        context.switch = switch;
        let mut statements = replace(&mut context.statements, outer);
        let last = match statements.pop_if(|_| has_value) {
            Some(Statement::Evaluate(value)) => Some(value),
            _ => None,
        };
        let ty = last.map_or(self.types().void, |last| self.ty(last));
        Ok(self.make(
            ExprKind::Statements(statements.into(), last),
            ty,
            self.since(first),
        ))
    }
}
