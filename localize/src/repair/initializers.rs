//! Edits of the constants that static objects start with.

use super::edit::Unknown;
use super::editor::Editor;
use super::names::literal;
use crate::expression::Expression;
use crate::tuning::prior;
use fpverify_cfa::Operand;

impl Editor<'_> {
    /// Solves for each first value of a static declaration, if they can be told apart.
    pub fn initializers(&mut self) {
        let source = &self.case.source;
        let globals = self.names.program.globals.entries();
        let declared =
            globals.filter(|(_, it)| source.at(it.variable.span) == Some(self.statement));
        let declared = declared.filter(|(_, it)| !self.case.is_in_specification(&it.variable.name));
        let values = declared.flat_map(|(id, global)| {
            global
                .initializers
                .iter()
                .flatten()
                .filter_map(move |it| match it.value {
                    Operand::Constant(value) if value.is_true() => Some((id, it.bit_offset, value)),
                    _ => None,
                })
        });
        let values: Vec<_> = values.collect();
        let is_zero = |it: &Expression| literal(&it.text()).is_some_and(|it| !it.is_true());
        let expressions = source.full_expressions(self.statement);
        let expressions: Vec<_> = expressions.filter(|it| !is_zero(it)).collect();
        if expressions.len() != values.len() {
            return;
        }
        for (expression, (global, offset, original)) in expressions.into_iter().zip(values) {
            let spelling = expression.to_string();
            self.replace(expression.span(), "", prior::CONSTANT).unknown = Some(Unknown {
                original,
                spelling,
                initializes: Some((global, offset)),
            });
        }
    }
}
