//! Edits that put in a term or a factor that may have been left out.

use super::edit::Unknown;
use super::editor::Editor;
use super::layout::after;
use crate::tuning::{MAX_OMITTED_VARIABLES, prior};
use fpverify_cfa::syntax::{Form, Precedence, StatementKind};
use fpverify_cfa::{Sort, Value, Variable};

impl Editor<'_> {
    /// Tries each variable, and a constant, after each operand of an expression with floats.
    pub fn omissions(&mut self) {
        let source = &self.case.source;
        let expressions = source.expressions(self.statement);
        let mut sorts = expressions.iter().filter_map(|it| it.sort());
        let (zero, one): (Value, Value) = match sorts.find(|it| it.format().is_some()) {
            _ if source.statements[self.statement].kind == StatementKind::Static => return,
            Some(Sort::F32) => (0f32.into(), 1f32.into()),
            Some(_) => (0f64.into(), 1f64.into()),
            None => return,
        };
        let mut variables: Vec<_> = self.names.variables.values().copied().collect();
        variables.retain(|it| self.names.is_number(it.ty));
        variables.sort_by_key(|it| std::cmp::Reverse(it.span.start));
        variables.truncate(MAX_OMITTED_VARIABLES);
        for operand in expressions {
            let is_operand = operand.precedence() == Precedence::Postfix
                && operand.form() != Form::Postfix
                && operand.sort().is_some();
            if !is_operand
                || operand.is_written()
                || operand.is_in_subscript()
                || operand.is_subject_of(Form::Binary, &["%"])
            {
                continue;
            }
            let after = after(operand.span());
            for Variable { name, .. } in &variables {
                // Dividing a variable by itself, or taking it from itself, mends nothing.
                let operators = if *name == operand.text() { "*" } else { "+-*/" };
                for operator in operators.chars() {
                    self.replace(after, format!(" {operator} {name}"), prior::OMISSION);
                }
            }
            for (operator, original) in [(" + ", zero), (" * ", one), (" / ", one)] {
                self.replace(after, operator, prior::OMISSION).unknown = Some(Unknown {
                    original,
                    spelling: String::new(),
                    initializes: None,
                });
            }
        }
    }
}
