//! Edits that undo a slip in one expression: mutation operators, as in mutation testing (DeMillo,
//! Lipton and Sayward, "Hints on Test Data Selection", 1978), here used to repair (Debroy and Wong,
//! "Using Mutation to Automatically Suggest Fixes for Faulty Programs", 2010).

use super::edit::Unknown;
use super::editor::Editor;
use super::names::literal;
use crate::expression::Expression;
use crate::tuning::{Class, MAX_SUBSTITUTES, MISTAKEN_OPERATORS, Prior, prior};
use fpverify_cfa::syntax::{Form, Precedence, StatementKind};
use fpverify_cfa::{Sort, Span, Variable};

/// Functions of the C library that are mistaken for each other.
const FUNCTIONS: &[&[&str]] = &[
    &["sin", "cos", "tan"],
    &["asin", "acos", "atan"],
    &["sinh", "cosh", "tanh"],
    &["fmin", "fmax"],
    &["floor", "ceil", "round", "trunc"],
    &["log", "log10", "log2"],
    &["exp", "exp2"],
    &["abs", "fabs"],
];

impl Editor<'_> {
    /// Tries every kind of edit on every expression.
    pub fn slips(&mut self) {
        let (source, id) = (&self.case.source, self.statement);
        if source.statements[id].kind == StatementKind::Static {
            return self.initializers();
        }
        for expression in source.expressions(id) {
            let at = expression.operator_span();
            match (expression.form(), expression.operator()) {
                (Form::Prefix, "-" | "!") => _ = self.replace(at, "", prior::DROP_SIGN),
                (Form::Prefix | Form::Postfix, "++") => _ = self.replace(at, "--", prior::STEP),
                (Form::Prefix | Form::Postfix, "--") => _ = self.replace(at, "++", prior::STEP),
                (Form::Binary, _) => self.operator(expression),
                (Form::Number, _) => self.number(expression),
                (Form::Call, _) => self.call(expression),
                (Form::Member, name) => {
                    self.rename(at, self.names.sibling_fields(name), prior::FIELD)
                }
                (Form::Name | Form::Macro, _) if !expression.is_written() => self.name(expression),
                _ => {}
            }
        }
        if source.statements[id].kind == StatementKind::If {
            for condition in source.full_expressions(id) {
                self.replace(
                    condition.span(),
                    format!("!({condition})"),
                    prior::NEGATE_TEST,
                );
            }
        }
    }

    fn rename(&mut self, at: Span, others: Vec<&str>, prior: Prior) {
        for other in others.into_iter().take(MAX_SUBSTITUTES) {
            self.replace(at, other, prior);
        }
    }

    fn operator(&mut self, whole: Expression) {
        let (operator, precedence) = (whole.operator(), whole.precedence());
        let compares = matches!(precedence, Precedence::Equality | Precedence::Relational);
        let are_numbers = |sides: &[Expression; 2]| sides.iter().all(|it| it.sort().is_some());
        let Some([left, right]) = whole.sides().filter(|it| compares || are_numbers(it)) else {
            return;
        };
        let class = if compares {
            Class::Boundary
        } else {
            Class::Operator
        };
        let entries = MISTAKEN_OPERATORS
            .iter()
            .filter(|entry| entry.0 == operator);
        for &(other, likelihood) in entries.flat_map(|entry| entry.1) {
            self.replace(whole.operator_span(), other, Prior { class, likelihood });
        }
        if matches!(operator, "-" | "/") {
            let swapped = match left.precedence() == precedence {
                true => format!("{right} {operator} ({left})"),
                false => format!("{right} {operator} {left}"),
            };
            self.replace(whole.span(), swapped, prior::SWAP_OPERANDS);
        }
        let is_one = literal(&right.text()).is_some_and(|it| it.bits() == 1);
        let kept: &[_] = match (operator, right.form()) {
            ("&&" | "||", _) => &[(left, prior::DROP_TEST), (right, prior::DROP_TEST)],
            ("+" | "-", Form::Number) if is_one => &[(left, prior::DROP_ONE)],
            ("+" | "-" | "*" | "/", Form::Number) => &[(left, prior::DROP_CONSTANT)],
            _ => &[],
        };
        for &(side, prior) in kept {
            self.replace(whole.span(), side.text(), prior);
        }
        if operator == "/" && whole.is_integer() && !whole.is_in_subscript() {
            let real = match literal(&left.text()) {
                Some(_) => format!("{left}.0"),
                None => format!("(double){left}"),
            };
            self.replace(left.span(), real, prior::REAL_QUOTIENT);
        }
        if precedence >= Precedence::Additive {
            // Parentheses that make this operator bind before its neighbour.
            let groups = [
                left.sides().map(|[_, inner]| [inner, right]),
                right.sides().map(|[inner, _]| [left, inner]),
            ];
            for [first, last] in groups.into_iter().flatten() {
                let text = format!("({first} {operator} {last})");
                self.replace(reaching(first, last), text, prior::REGROUP);
            }
        }
    }

    fn negate(&mut self, operand: Expression) {
        let before = &self.names.program.sources[operand.span().file].text;
        let before = before[..operand.span().start as usize].trim_ascii_end();
        if !matches!(before.last(), Some(b'+' | b'-')) && !operand.is_in_subscript() {
            self.replace(operand.span(), format!("-{operand}"), prior::NEGATE);
        }
    }

    fn solve_for(&mut self, span: Span, spelling: &str, prior: Prior) {
        if let Some(original) = literal(spelling) {
            self.replace(span, "", prior).unknown = Some(Unknown {
                original,
                spelling: spelling.into(),
                initializes: None,
            });
        }
    }

    fn number(&mut self, number: Expression) {
        let Some(value) = literal(&number.text()) else {
            return;
        };
        if value.sort() == Sort::Int(32) {
            let neighbours = [value.signed() + 1, value.signed() - 1];
            for next in neighbours.into_iter().filter(|&it| it >= 0) {
                self.replace(number.span(), next.to_string(), prior::NEXT_INTEGER);
            }
        }
        if value.is_true() {
            self.negate(number);
        }
        let compares = |it: Expression| it.precedence() == Precedence::Relational;
        if value.is_true()
            && value.sort().format().is_some()
            && number.parent().is_some_and(compares)
        {
            self.replace(number.span(), "0", prior::CONSTANT);
        }
        self.solve_for(number.span(), &number.text(), prior::CONSTANT);
    }

    fn off_by_one(&mut self, operand: Expression) {
        for operator in ["+", "-"] {
            let text = format!("{operand} {operator} 1");
            self.substitute(operand, text, Precedence::Additive, prior::OFF_BY_ONE);
        }
    }

    /// A variable, an enumerator or a macro.
    fn name(&mut self, name: Expression) {
        let text = name.text();
        let mut definitions = self.names.definitions.iter();
        if let Some(&variable) = self.names.variables.get(&*text) {
            self.variable(name, variable);
        } else if let Some(own) = definitions.rfind(|it| it.name == text).cloned() {
            let all = self.names.definitions.clone().into_iter();
            let others = all.filter(|it| it.spelling != own.spelling);
            for other in others.take(2 * MAX_SUBSTITUTES) {
                self.replace(name.span(), other.name, prior::OTHER_MACRO);
            }
            if !self.case.is_in_specification(&text) {
                self.solve_for(own.span, &own.spelling, prior::MACRO_DEFINITION);
            }
            self.solve_for(name.span(), &own.spelling, prior::MACRO_USE);
        } else if name.is_integer() && !text.contains(['(', ' ']) {
            self.off_by_one(name);
        }
    }

    fn variable(&mut self, name: Expression, variable: &Variable) {
        let all = self.names.variables.values().copied();
        let is_alike = |it: &&Variable| it.ty == variable.ty && it.name != variable.name;
        let mut alike: Vec<_> = all.filter(is_alike).collect();
        alike.sort_by_key(|it| it.span.start.abs_diff(variable.span.start));
        alike.truncate(MAX_SUBSTITUTES);
        for other in alike.into_iter().filter(|it| !would_cancel(name, &it.name)) {
            // A variable that nothing reads was probably meant to be; one read once is needed.
            let prior = match (self.names.reads(variable), self.names.reads(other)) {
                (_, 0) => prior::UNUSED_VARIABLE,
                (1, _) => prior::ONLY_READ,
                _ => prior::OTHER_VARIABLE,
            };
            self.replace(name.span(), &other.name, prior);
        }
        if name.sort().is_some() {
            self.negate(name);
        }
        if name.is_integer() {
            self.off_by_one(name);
        } else if name.sort().is_some() && self.names.has_math {
            self.replace(name.span(), format!("fabs({name})"), prior::MAGNITUDE);
        }
    }

    fn call(&mut self, call: Expression) {
        let Some((callee, arguments)) = call.call() else {
            return;
        };
        let name = callee.operator();
        for suffix in ["", "f"] {
            let Some(base) = name.strip_suffix(suffix).filter(|_| self.names.has_math) else {
                continue;
            };
            let family = FUNCTIONS.iter().filter(|it| it.contains(&base));
            let others = family.flat_map(|it| *it);
            for other in others.filter(|&&it| it != base && it != "abs") {
                self.replace(
                    callee.span(),
                    format!("{other}{suffix}"),
                    prior::LIBRARY_FUNCTION,
                );
            }
        }
        self.rename(
            callee.span(),
            self.names.sibling_functions(name),
            prior::OWN_FUNCTION,
        );
        for &[first, second] in arguments.array_windows() {
            if first.sort().is_some() && second.sort().is_some() {
                let text = format!("{second}, {first}");
                self.replace(reaching(first, second), text, prior::SWAP_ARGUMENTS);
            }
        }
    }
}

/// The text from the start of one expression to the end of another.
fn reaching(first: Expression, last: Expression) -> Span {
    Span {
        end: last.span().end,
        focus: first.span().start,
        ..first.span()
    }
}

/// Whether writing `other` for a name would give `x - x`, `x < x`, `x = x` or the like.
fn would_cancel(name: Expression, other: &str) -> bool {
    let Some((parent, sides)) = name.parent().and_then(|it| Some((it, it.sides()?))) else {
        return false;
    };
    let operators = ["-", "/", "=", "==", "!=", "<", "<=", ">", ">="];
    operators.contains(&parent.operator()) && sides.iter().any(|side| side.text() == other)
}
