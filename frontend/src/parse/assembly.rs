//! `asm` statements.

use super::{Parsed, Parser};
use crate::library::instructions::{self, ARM, Argument, Computation, Effect, Function};
use crate::library::{self, Intrinsic};
use crate::text::{TokenKind, unescape};
use crate::tree::{ExprId, ExprKind, Statement};
use fpverify_cfa::{Caveat, Span};

struct Operand {
    name: String,
    constraint: String,
    expr: ExprId,
}

impl Operand {
    fn is_in_memory(&self) -> bool {
        let mut letters = self.constraint.chars().filter(char::is_ascii_alphanumeric);
        letters.all(|letter| "mQA".contains(letter))
    }
}

struct Assembly {
    template: String,
    /// The outputs, and then the inputs.
    operands: Vec<Operand>,
    outputs: usize,
    clobbers_memory: bool,
    span: Span,
}

impl Assembly {
    /// What an operand holds before the statement. A pure output holds nothing.
    fn source(&self, position: usize) -> Option<ExprId> {
        let (own, inputs) = (&self.operands[position], &self.operands[self.outputs..]);
        if position >= self.outputs || own.constraint.starts_with('+') {
            return Some(own.expr);
        }
        let names = [position.to_string(), format!("[{}]", own.name)];
        let tied = inputs
            .iter()
            .find(|input| names.contains(&input.constraint));
        tied.map(|input| input.expr)
    }
}

impl Parser<'_> {
    pub(super) fn assembly(&mut self) -> Parsed<()> {
        let span = self.advance().span();
        while self.eat("volatile") || self.eat("inline") {}
        let (jumps, first) = (self.eat("goto"), self.position);
        let obstacle = match jumps {
            true => Some("`asm goto`".into()),
            false => self
                .parenthesized(|parser| parser.asm_parts(span))
                .and_then(|own| self.translate(own))?,
        };
        if let Some(what) = obstacle {
            self.position = first;
            self.skip_operands()?;
            self.emit_unsupported(&what, span);
        }
        self.expect(";")
    }

    fn asm_parts(&mut self, span: Span) -> Parsed<Assembly> {
        let template = self.asm_text();
        // gcc takes a statement with no colon to clobber memory.
        let mut clobbers_memory = !self.at(":");
        let mut operands = self.asm_operands()?;
        let outputs = operands.len();
        operands.extend(self.asm_operands()?);
        while self.eat(":") || self.eat(",") {
            clobbers_memory |= self.asm_text() == "memory";
        }
        Ok(Assembly {
            template,
            operands,
            outputs,
            clobbers_memory,
            span,
        })
    }

    fn asm_text(&mut self) -> String {
        let mut text = String::new();
        while self.peek().kind == TokenKind::String {
            let units = unescape(self.advance().text, 8).unwrap_or_default();
            text.extend(units.into_iter().filter_map(char::from_u32));
        }
        text
    }

    /// A colon and the operands that follow it, if there is one.
    fn asm_operands(&mut self) -> Parsed<Vec<Operand>> {
        let mut operands = Vec::new();
        let mut goes_on = self.eat(":") && !self.at(":") && !self.at(")");
        while goes_on {
            let mut name = String::new();
            if self.eat("[") {
                name = self.advance().spelling();
                self.expect("]")?;
            }
            let (constraint, expr) = (self.asm_text(), self.parenthesized(Self::expression)?);
            operands.push(Operand {
                name,
                constraint,
                expr,
            });
            goes_on = self.eat(",");
        }
        Ok(operands)
    }

    /// Emits what the statement does, or else says what keeps it from having a meaning.
    fn translate(&mut self, mut assembly: Assembly) -> Parsed<Option<String>> {
        let names: Vec<_> = assembly
            .operands
            .iter()
            .map(|own| own.name.as_str())
            .collect();
        let effect =
            instructions::effect(&assembly.template, &names, self.types().target.architecture);
        let (span, outputs) = (assembly.span, assembly.outputs);
        if let Effect::Forbidden(mnemonic) = &effect {
            return Ok(Some(format!(
                "inline assembly with this use of `{mnemonic}`"
            )));
        }
        if assembly.operands[..outputs]
            .iter()
            .any(|own| self.expr(own.expr).has_effects)
        {
            return Ok(Some(
                "inline assembly whose output has a side effect".into(),
            ));
        }
        for input in &mut assembly.operands[outputs..] {
            if self.expr(input.expr).has_effects {
                let (local, setting) = self.held(input.expr, false)?;
                self.emit(Statement::Evaluate(setting));
                input.expr = local;
            }
        }
        let known = match &effect {
            Effect::Empty => self.hidden_outputs(&assembly)?,
            Effect::Computes(computation) => self.computed_outputs(&assembly, computation)?,
            _ => None,
        };
        let is_harmless = matches!(effect, Effect::Empty | Effect::Harmless);
        let values = match known {
            Some(values) => values,
            None if assembly.clobbers_memory && !is_harmless => {
                return Ok(Some(
                    "inline assembly that is not known and may write any memory".into(),
                ));
            }
            None if self.tree.real_library && (outputs > 0 || !is_harmless) => {
                return Ok(Some("inline assembly that is not known".into()));
            }
            None => {
                self.note_caveat(Caveat::Assembly, span);
                let input = |own: &Operand| {
                    let ty = self.value_type(own.expr);
                    (own.expr, self.intrinsic(Intrinsic::Input, &[], ty, span))
                };
                assembly.operands[..outputs].iter().map(input).collect()
            }
        };
        if values
            .iter()
            .any(|&(output, _)| self.types().array(self.ty(output)).is_some())
        {
            return Ok(Some("inline assembly that writes an array".into()));
        }
        for (output, value) in values {
            let write = self.assign(output, value, span)?;
            self.emit(Statement::Evaluate(write));
        }
        Ok(None)
    }

    fn note_caveat(&mut self, caveat: Caveat, span: Span) {
        let note = self.intrinsic(Intrinsic::Note(caveat), &[], self.types().void, span);
        self.emit(Statement::Evaluate(note));
    }

    /// A new local, and the assignment that gives it a value.
    pub(super) fn held(&mut self, value: ExprId, is_volatile: bool) -> Parsed<(ExprId, ExprId)> {
        let value = self.value(value)?;
        let (mut ty, span) = (self.ty(value).unqualified(), self.expr(value).span);
        ty.is_volatile = is_volatile;
        let local = self.hidden_local(ty, span);
        let local = self.make(ExprKind::Local(local), ty, span);
        Ok((local, self.assign(local, value, span)?))
    }

    /// An empty template only hides its operands from the optimizer. So each output gets what it
    /// held, by way of a `volatile` object. None if one held nothing.
    fn hidden_outputs(&mut self, assembly: &Assembly) -> Parsed<Option<Vec<(ExprId, ExprId)>>> {
        let mut values = Vec::new();
        for (position, output) in assembly.operands[..assembly.outputs].iter().enumerate() {
            let ty = self.ty(output.expr);
            match assembly.source(position).filter(|&own| self.ty(own).is(ty)) {
                Some(_) if self.types().array(ty).is_some() => {}
                Some(source) => {
                    let (local, hiding) = self.held(source, true)?;
                    self.emit(Statement::Evaluate(hiding));
                    values.push((output.expr, local));
                }
                None => return Ok(None),
            }
        }
        Ok(Some(values))
    }

    /// The value of each output, unless the operands are not those that the function takes.
    fn computed_outputs(
        &mut self,
        assembly: &Assembly,
        computation: &Computation,
    ) -> Parsed<Option<Vec<(ExprId, ExprId)>>> {
        let Computation {
            function,
            results,
            arguments,
        } = computation;
        let (span, operands) = (assembly.span, &assembly.operands);
        let is_passed = |at| {
            arguments
                .iter()
                .any(|own| matches!(*own, Argument::Operand(it) if it == at))
        };
        let is_covered = |at| results.contains(&at) || operands[at].is_in_memory() && is_passed(at);
        if results.iter().any(|&at| at >= assembly.outputs)
            || !(0..assembly.outputs).all(is_covered)
        {
            return Ok(None);
        }
        let outputs: Vec<_> = results.iter().map(|&at| operands[at].expr).collect();
        let floating = self.types().floating(self.ty(outputs[0]));
        let name = match (function, floating) {
            (Function::Float(stem, stated), Some(own)) if stated.is_none_or(|it| it == own) => {
                format!("__builtin_{stem}{}", own.suffix())
            }
            (Function::Model(name), None) => name.clone(),
            _ => return Ok(None),
        };
        let mut values = Vec::new();
        for &argument in arguments {
            values.push(match argument {
                Argument::Immediate(number) => Some(self.integer(number, self.types().int, span)),
                Argument::Operand(at) if floating.is_none() && operands[at].is_in_memory() => {
                    Some(self.address(operands[at].expr, span)?)
                }
                Argument::Operand(at) => assembly.source(at),
            });
        }
        if let [low, high] = results[..] {
            let halves = assembly.source(low).zip(assembly.source(high));
            let join = |halves: (_, _)| {
                self.call_library(format!("{ARM}join"), vec![halves.0, halves.1], span)
            };
            values.push(halves.map(join).transpose()?);
        }
        let fits = |value: &ExprId| {
            let ty = self.ty(*value);
            self.types().is_scalar(ty) && self.types().floating(ty) == floating
        };
        let values: Option<Vec<_>> = values.into_iter().map(|own| own.filter(fits)).collect();
        let Some(values) = values.filter(|own| library::arity(&name) == Some(own.len())) else {
            return Ok(None);
        };
        let call = self.call_library(name, values, span)?;
        if let [low, high] = outputs[..] {
            let (whole, setting) = self.held(call, false)?;
            self.emit(Statement::Evaluate(setting));
            let upper = self.call_library(format!("{ARM}high"), vec![whole], span)?;
            return Ok(Some(vec![(low, whole), (high, upper)]));
        }
        Ok(Some(vec![(outputs[0], call)]))
    }
}
