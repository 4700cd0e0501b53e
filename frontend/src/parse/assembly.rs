//! `asm` statements. One with an empty template does nothing but hide its operands from the
//! optimizer, and so has a meaning here.

use super::{Parsed, Parser};
use crate::text::TokenKind;
use crate::tree::{ExprId, ExprKind, Statement};
use fpverify_cfa::Span;

/// An operand: its constraint, with no quotes, and its expression.
type Operand = (String, ExprId);

impl Parser<'_> {
    pub(super) fn assembly(&mut self) -> Parsed<()> {
        let span = self.advance().span();
        while self.eat("volatile") || self.eat("inline") || self.eat("goto") {}
        let first = self.position;
        let is_empty = self.ahead(1).text == b"\"\"" && matches!(self.ahead(2).text, b":" | b")");
        if !(is_empty && self.barrier(span)?) {
            self.position = first;
            self.skip_operands()?;
            self.emit_unsupported("inline assembly", span);
        }
        self.expect(";")
    }

    /// Reads the rest of an empty `asm`. Each output gets its own value, or that of the input that
    /// is tied to it, by way of a `volatile` object. False if an output would be undefined.
    fn barrier(&mut self, span: Span) -> Parsed<bool> {
        self.position += 2;
        let (outputs, inputs) = (self.asm_operands()?, self.asm_operands()?);
        while self.eat(":")
            || self.eat(",")
            || self.peek().kind == TokenKind::String && self.advance().kind == TokenKind::String
        {
        }
        let mut copies = Vec::new();
        for (position, (constraint, output)) in outputs.iter().enumerate() {
            let tied = inputs.iter().find(|(own, _)| *own == position.to_string());
            match tied {
                _ if constraint.starts_with('+') => copies.push((*output, *output)),
                Some(&(_, input)) if self.ty(input).is(self.ty(*output)) => {
                    copies.push((*output, input))
                }
                _ => return Ok(false),
            }
        }
        let has_effects = outputs
            .iter()
            .chain(&inputs)
            .any(|&(_, own)| self.expr(own).has_effects);
        let is_array = |&(output, _): &(ExprId, _)| self.types().array(self.ty(output)).is_some();
        if has_effects || copies.iter().any(is_array) || !self.eat(")") {
            return Ok(false);
        }
        let mut writes = Vec::new();
        for (output, input) in copies {
            let mut ty = self.ty(output);
            ty.is_volatile = true;
            let local = self.hidden_local(ty, span);
            let (hidden, value) = (
                self.make(ExprKind::Local(local), ty, span),
                self.value(input)?,
            );
            let hiding = self.assign(hidden, value, span)?;
            self.emit(Statement::Evaluate(hiding));
            let value = self.value(hidden)?;
            writes.push(self.assign(output, value, span)?);
        }
        writes
            .into_iter()
            .for_each(|write| self.emit(Statement::Evaluate(write)));
        Ok(true)
    }

    /// A colon and the operands that follow it, if there is one.
    fn asm_operands(&mut self) -> Parsed<Vec<Operand>> {
        let mut operands = Vec::new();
        let mut goes_on = self.eat(":") && !self.at(":") && !self.at(")");
        while goes_on {
            if self.at("[") {
                self.skip_group()?;
            }
            let mut constraint = String::new();
            while self.peek().kind == TokenKind::String {
                constraint += self.advance().spelling().trim_matches('"');
            }
            self.expect("(")?;
            operands.push((constraint, self.expression()?));
            self.expect(")")?;
            goes_on = self.eat(",");
        }
        Ok(operands)
    }
}
