//! `switch` and its labels.

use super::{Parsed, Parser, fail};
use crate::tree::{Case, LabelId, Statement};
use crate::types::Type;
use fpverify_cfa::Value;
use std::mem::replace;

pub(super) struct OpenSwitch {
    ty: Type,
    cases: Vec<Case>,
    default: Option<LabelId>,
}

impl Parser<'_> {
    pub(super) fn switch_statement(&mut self) -> Parsed<()> {
        let (first, span) = (self.position, self.advance().span());
        let value = self.parenthesized(Self::full_expression)?;
        self.note_statement(fpverify_cfa::syntax::StatementKind::Switch, first);
        let value = match self.opaque(&[value], span) {
            Some(_) => self.convert(value, self.types().int),
            None => self.promote(value),
        };
        let ty = self.ty(value);
        if !self.types().is_integer(ty) {
            return fail(self.expr(value).span, "a `switch` needs an integer");
        }
        let end = self.new_label();
        let context = self.context();
        let position = context.statements.len();
        context.statements.push(Statement::Goto(end, span));
        let outer_switch = context.switch.replace(OpenSwitch {
            ty,
            cases: vec![],
            default: None,
        });
        let outer_end = context.break_to.replace(end);
        self.statement()?;
        let context = self.context();
        context.break_to = outer_end;
        let switch = replace(&mut context.switch, outer_switch).expect("it was just set");

        let is_signed = self.types().is_signed(ty);
        let order = |value: Value| match is_signed {
            true => value.signed() as u128 ^ (1 << 127),
            false => value.bits(),
        };
        let mut cases = switch.cases;
        cases.retain(|case| order(case.low) <= order(case.high));
        cases.sort_by_key(|case| order(case.low));
        if let Some(pair) = cases
            .windows(2)
            .find(|pair| order(pair[0].high) >= order(pair[1].low))
        {
            return fail(pair[1].span, "this `switch` already has such a case");
        }
        let default = switch.default.unwrap_or(end);
        self.context().statements[position] = Statement::Switch {
            value,
            cases,
            default,
        };
        self.place_label(end, span);
        Ok(())
    }

    pub(super) fn case_label(&mut self) -> Parsed<LabelId> {
        let keyword = self.advance();
        let (span, label) = (keyword.span(), self.new_label());
        let Some(mut switch) = self.context().switch.take() else {
            return fail(
                span,
                format!("this `{}` is outside a `switch`", keyword.spelling()),
            );
        };
        let label = if keyword.text == b"default" {
            *switch.default.get_or_insert(label)
        } else {
            let (low, high) = self.constant_range()?;
            let [low, high] = [low, high].map(|number| self.wrapped(number, switch.ty));
            switch.cases.push(Case {
                low,
                high,
                label,
                span,
            });
            label
        };
        self.context().switch = Some(switch);
        Ok(label)
    }
}
