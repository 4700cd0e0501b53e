//! Edits that put in a term or a factor that may have been left out.

use super::edit::{Class, Unknown};
use super::editor::Editor;
use crate::source::Kind;
use fpverify_cfa::{Sort, Span, Value};

/// The most variables that are tried, the last declared first.
const MAX_VARIABLES: usize = 8;
const LIKELIHOOD: f64 = 0.5;

impl Editor<'_> {
    /// Tries each variable, and a constant, after each operand of an expression with floats.
    pub fn omissions(&mut self) {
        let (tokens, statement) = (self.tokens, &self.case.source.statements[self.statement]);
        let steps = self
            .case
            .trace
            .steps
            .iter()
            .filter(|it| it.statement == Some(self.statement));
        let sort = steps
            .map(|it| it.value.sort())
            .rfind(|it| it.format().is_some());
        let (zero, one): (Value, Value) = match sort.filter(|_| statement.kind != Kind::Static) {
            Some(Sort::F32) => (0f32.into(), 1f32.into()),
            Some(_) => (0f64.into(), 1f64.into()),
            None => return,
        };
        let mut variables: Vec<_> = self.names.variables.values().copied().collect();
        variables.retain(|it| self.names.is_number(it.ty));
        variables.sort_by_key(|it| std::cmp::Reverse(it.span.start));
        variables.truncate(MAX_VARIABLES);
        for expression in &statement.expressions {
            self.expression = expression.clone();
            for at in expression.clone() {
                let is_number = match self.names.variable(at) {
                    Some(variable) => self.names.is_number(variable.ty),
                    None => {
                        tokens.is_number(at)
                            || tokens.at(at) == "]"
                            || matches!(tokens.before(at), "." | "->")
                            || tokens.at(at) == ")" && !tokens.is_type_word(at - 1)
                    }
                };
                let is_last = at + 1 == expression.end || matches!(tokens.at(at + 1), ")" | ",");
                let goes_on = tokens
                    .binary(at + 1)
                    .is_some_and(|it| it > 1 && tokens.at(at + 1) != "%");
                if !is_number
                    || !is_last && !goes_on
                    || self.is_in_subscript(at) && tokens.at(at) != "]"
                {
                    continue;
                }
                let end = tokens.span(at..at + 1).end;
                let after = Span {
                    start: end,
                    end,
                    focus: end,
                    ..statement.span
                };
                for variable in &variables {
                    // Dividing a variable by itself, or taking it from itself, mends nothing.
                    let operators = if variable.name == tokens.at(at) {
                        "*"
                    } else {
                        "+-*/"
                    };
                    for operator in operators.chars() {
                        self.push(
                            after,
                            format!(" {operator} {}", variable.name),
                            Class::Operand,
                            LIKELIHOOD,
                        );
                    }
                }
                for (operator, original) in [(" + ", zero), (" * ", one), (" / ", one)] {
                    self.push(after, operator.into(), Class::Operand, LIKELIHOOD)
                        .unknown = Some(Unknown {
                        original,
                        spelling: String::new(),
                        initializes: None,
                    });
                }
            }
        }
    }
}
