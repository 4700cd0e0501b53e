//! Edits that undo a slip in one expression.

use super::edit::{Class, Unknown};
use super::editor::Editor;
use super::names::literal;
use crate::source::{Kind, precedence};
use fpverify_cfa::{Sort, Span};
use std::ops::Range;

/// The most other variables that are tried in place of one.
const MAX_SUBSTITUTES: usize = 10;

/// For each operator, those that it is mistaken for, and how readily.
#[rustfmt::skip]
const OPERATORS: &[(&str, &[(&str, f64)])] = &[
    ("<", &[("<=", 1.0), (">", 0.7), (">=", 0.5)]),
    ("<=", &[("<", 1.0), (">=", 0.7), (">", 0.5), ("==", 0.4)]),
    (">", &[(">=", 1.0), ("<", 0.7), ("<=", 0.5)]),
    (">=", &[(">", 1.0), ("<=", 0.7), ("<", 0.5), ("==", 0.4)]),
    ("==", &[("!=", 0.8), ("<=", 0.6), (">=", 0.6)]),
    ("!=", &[("==", 0.8), ("<", 0.6), (">", 0.6)]),
    ("&&", &[("||", 0.9)]), ("||", &[("&&", 0.9)]),
    ("&", &[("|", 0.8)]), ("|", &[("&", 0.8)]), ("<<", &[(">>", 0.8)]), (">>", &[("<<", 0.8)]),
    ("+", &[("-", 0.9), ("*", 0.7)]),
    ("-", &[("+", 0.9), ("*", 0.4), ("/", 0.4)]),
    ("*", &[("/", 0.8), ("+", 0.7), ("-", 0.4)]),
    ("/", &[("*", 0.8), ("-", 0.4)]),
    ("=", &[("+=", 0.7), ("-=", 0.5), ("*=", 0.4)]),
    ("+=", &[("-=", 0.9), ("=", 0.5), ("*=", 0.5)]),
    ("-=", &[("+=", 0.9), ("=", 0.4)]),
    ("*=", &[("/=", 0.8), ("+=", 0.6), ("=", 0.4)]),
    ("/=", &[("*=", 0.8)]),
];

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
    /// Tries everything at every token.
    pub fn slips(&mut self) {
        let statement = &self.case.source.statements[self.statement];
        if statement.kind == Kind::Static {
            return self.initializers();
        }
        for expression in &statement.expressions {
            self.expression = expression.clone();
            for at in expression.clone() {
                match self.tokens.at(at) {
                    _ if self.tokens.binary(at).is_some() && at > expression.start => {
                        self.operator(at)
                    }
                    "-" | "!" => self.replace(at..at + 1, "", Class::Operator, 0.9),
                    "++" => self.replace(at..at + 1, "--", Class::Operator, 0.7),
                    "--" => self.replace(at..at + 1, "++", Class::Operator, 0.7),
                    _ if self.tokens.is_number(at) => self.number(at),
                    _ if self.tokens.is_word(at) && self.tokens.at(at + 1) == "(" => self.call(at),
                    _ if self.tokens.is_word(at) => self.word(at),
                    _ => {}
                }
            }
            if self.tokens.at(statement.tokens.start) == "if" {
                let negated = format!("!({})", self.tokens.spell(expression.clone()));
                self.replace(expression.clone(), negated, Class::Operator, 0.4);
            }
        }
    }

    fn operator(&mut self, at: usize) {
        let (tokens, operator) = (self.tokens, self.tokens.at(at));
        let [left, right] = tokens.operands(at, &self.expression);
        let (whole, strength) = (left.start..right.end, precedence(operator).unwrap_or(0));
        let compares = matches!(strength, 8 | 9);
        if left.is_empty()
            || right.is_empty()
            || !compares
                && [&left, &right]
                    .iter()
                    .any(|it| self.names.is_address((*it).clone()))
        {
            return;
        }
        let others = OPERATORS
            .iter()
            .filter(|entry| entry.0 == operator)
            .flat_map(|entry| entry.1);
        for &(other, likelihood) in others {
            let class = if compares {
                Class::Boundary
            } else {
                Class::Operator
            };
            self.replace(at..at + 1, other, class, likelihood);
        }
        let [a, b] = [&left, &right].map(|it| tokens.spell(it.clone()));
        if matches!(operator, "-" | "/") {
            let inner = tokens
                .outermost(left.clone())
                .any(|at| tokens.binary(at) == Some(strength));
            let a = if inner { format!("({a})") } else { a.clone() };
            self.replace(
                whole.clone(),
                format!("{b} {operator} {a}"),
                Class::Operator,
                0.7,
            );
        }
        let is_literal = right.len() == 1 && tokens.is_number(right.start);
        match operator {
            "&&" | "||" => {
                self.replace(whole.clone(), a, Class::Operand, 0.5);
                self.replace(whole.clone(), b, Class::Operand, 0.5);
            }
            "+" | "-" if is_literal && literal(&b).is_some_and(|it| it.bits() == 1) => {
                self.replace(whole, a, Class::Boundary, 0.9)
            }
            "+" | "-" | "*" | "/" if is_literal => self.replace(whole, a, Class::Operand, 0.6),
            _ => {}
        }
        if operator == "/" && self.may_be_integers(&left, &right) {
            let text = tokens.spell(left.clone());
            let real = if literal(&text).is_some() {
                text + ".0"
            } else {
                format!("(double){text}")
            };
            self.replace(left.clone(), real, Class::Operator, 1.0);
        }
        if strength >= 11 {
            self.regroup(&left, &right);
        }
    }

    fn may_be_integers(&self, left: &Range<usize>, right: &Range<usize>) -> bool {
        let is_float = |at| match self.names.variable(at) {
            Some(variable) => {
                self.names.is_number(variable.ty) && !self.names.is_integer(variable.ty)
            }
            None => literal(self.tokens.at(at)).is_some_and(|it| it.sort() != Sort::Int(32)),
        };
        !left.clone().chain(right.clone()).any(is_float) && !self.is_in_subscript(left.start)
    }

    /// Puts in the parentheses that make an operator bind before its neighbour.
    fn regroup(&mut self, left: &Range<usize>, right: &Range<usize>) {
        let tokens = self.tokens;
        let operators = |within: &Range<usize>| {
            let inner = tokens.outermost(within.clone()).skip(1);
            inner
                .filter(|&at| tokens.binary(at).is_some())
                .collect::<Vec<_>>()
        };
        let groups = [
            operators(left).last().map(|&at| at + 1..right.end),
            operators(right).first().map(|&at| left.start..at),
        ];
        for group in groups.into_iter().flatten() {
            let text = format!("({})", tokens.spell(group.clone()));
            self.replace(group, text, Class::Operator, 0.7);
        }
    }

    fn negate(&mut self, tokens: Range<usize>) {
        let before = self.tokens.before(tokens.start);
        if !matches!(before, "+" | "-" | "&" | "++" | "--") && !self.is_in_subscript(tokens.start) {
            let text = format!("-{}", self.tokens.spell(tokens.clone()));
            self.replace(tokens, text, Class::Operator, 0.6);
        }
    }

    fn solve_for(&mut self, span: Span, spelling: &str, likelihood: f64) {
        if let Some(original) = literal(spelling) {
            self.push(span, String::new(), Class::Operand, likelihood)
                .unknown = Some(Unknown {
                original,
                spelling: spelling.into(),
                initializes: None,
            });
        }
    }

    fn number(&mut self, at: usize) {
        let Some(value) = literal(self.tokens.at(at)) else {
            return;
        };
        if value.sort() == Sort::Int(32) {
            for next in [value.signed() + 1, value.signed() - 1]
                .into_iter()
                .filter(|&it| it >= 0)
            {
                self.replace(at..at + 1, next.to_string(), Class::Boundary, 0.9);
            }
        }
        if value.is_true() {
            self.negate(at..at + 1);
        }
        self.solve_for(self.tokens.span(at..at + 1), self.tokens.at(at), 0.8);
    }

    fn off_by_one(&mut self, at: usize) {
        for operator in ["+", "-"] {
            let text = format!("{} {operator} 1", self.tokens.at(at));
            self.substitute(at..at + 1, text, operator, Class::Boundary, 0.6);
        }
    }

    fn word(&mut self, at: usize) {
        let (tokens, name) = (self.tokens, self.tokens.at(at));
        let is_written = tokens.binary(at + 1) == Some(1)
            || matches!(tokens.at(at + 1), "++" | "--")
            || matches!(tokens.before(at), "++" | "--" | "&") && tokens.binary(at - 1).is_none();
        if matches!(tokens.before(at), "." | "->") {
            for field in self
                .names
                .sibling_fields(name)
                .into_iter()
                .take(MAX_SUBSTITUTES)
            {
                self.replace(at..at + 1, field, Class::Operand, 0.7);
            }
        } else if let Some(variable) = self.names.variable(at).filter(|_| !is_written) {
            let alike = self
                .names
                .variables
                .values()
                .filter(|it| it.ty == variable.ty && it.name != name);
            let mut alike: Vec<_> = alike.copied().collect();
            alike.sort_by_key(|it| it.span.start.abs_diff(variable.span.start));
            for other in alike.into_iter().take(MAX_SUBSTITUTES) {
                self.swap_variable(at, &other.name);
            }
            if self.names.is_number(variable.ty) {
                self.negate(at..at + 1);
            }
            if self.names.is_integer(variable.ty) {
                self.off_by_one(at);
            } else if self.names.is_number(variable.ty) && self.names.has_math {
                self.replace(at..at + 1, format!("fabs({name})"), Class::Operator, 0.4);
            }
        } else if let Some(own) = self
            .names
            .definitions
            .iter()
            .rposition(|it| it.name == name)
        {
            let all = self.names.definitions.iter();
            let all: Vec<_> = all
                .map(|it| (it.name.clone(), it.span, it.spelling.clone()))
                .collect();
            for (other, ..) in all
                .iter()
                .filter(|it| it.2 != all[own].2)
                .take(2 * MAX_SUBSTITUTES)
            {
                self.replace(at..at + 1, other, Class::Operand, 0.75);
            }
            if !self.case.is_in_specification(name) {
                self.solve_for(all[own].1, &all[own].2, 0.7);
            }
            self.solve_for(tokens.span(at..at + 1), &all[own].2, 0.6);
        } else if !is_written
            && name.chars().all(|c| !c.is_lowercase())
            && self.names.variable(at).is_none()
        {
            self.off_by_one(at);
        }
    }

    /// A variable that nothing reads was probably meant to be, and one that is read once is needed.
    fn swap_variable(&mut self, at: usize, other: &str) {
        let tokens = self.tokens;
        let cancels = |operator: usize, neighbour: usize| {
            tokens.at(neighbour) == other
                && matches!(
                    tokens.at(operator),
                    "-" | "/" | "=" | "==" | "!=" | "<" | "<=" | ">" | ">="
                )
        };
        let is_alone = tokens.binary(at + 1).is_none_or(|it| it < 11);
        if cancels(at + 1, at + 2) || cancels(at - 1, at.wrapping_sub(2)) && is_alone {
            return;
        }
        let function = &self.case.source.statements[self.statement].function;
        let reads = |name: &str| {
            let is_local =
                self.names.variables[name].span.start >= tokens.list[function.start].start;
            let scope = if is_local {
                function.clone()
            } else {
                0..tokens.list.len()
            };
            scope
                .filter(|&at| {
                    tokens.at(at) == name
                        && tokens.at(at + 1) != "="
                        && !tokens.is_type_word(at.wrapping_sub(1))
                })
                .count()
        };
        let likelihood = match (reads(tokens.at(at)), reads(other)) {
            (_, 0) => 1.0,
            (1, _) => 0.2,
            _ => 0.65,
        };
        self.replace(at..at + 1, other, Class::Operand, likelihood);
    }

    fn call(&mut self, at: usize) {
        let tokens = self.tokens;
        let whole = at..tokens.after(at + 1);
        let Some((name, arguments)) = tokens.call(whole.clone()) else {
            return;
        };
        for suffix in ["", "f"] {
            let base = name.strip_suffix(suffix).filter(|_| self.names.has_math);
            let family = FUNCTIONS
                .iter()
                .find(|it| base.is_some_and(|base| it.contains(&base)));
            for &other in family
                .into_iter()
                .copied()
                .flatten()
                .filter(|&&it| Some(it) != base && it != "abs")
            {
                self.replace(at..at + 1, format!("{other}{suffix}"), Class::Operator, 0.8);
            }
        }
        for other in self
            .names
            .sibling_functions(name)
            .into_iter()
            .take(MAX_SUBSTITUTES)
        {
            self.replace(at..at + 1, other, Class::Operand, 0.45);
        }
        let pairs = arguments.windows(2).filter(|pair| {
            pair.iter()
                .all(|it| !it.is_empty() && !self.names.is_address(it.clone()))
        });
        for pair in pairs.collect::<Vec<_>>() {
            let text = format!(
                "{}, {}",
                tokens.spell(pair[1].clone()),
                tokens.spell(pair[0].clone())
            );
            self.replace(pair[0].start..pair[1].end, text, Class::Operand, 0.7);
        }
    }
}
