//! Writes a form of a formula as C.

use super::formula::{Formula, suffix};
use super::improve::{Form, Test};
use super::term::{Operator, Term};
use fpverify_cfa::Format;
use fpverify_cfa::syntax::Precedence;

impl Formula<'_> {
    /// The text that can take the formula's place.
    pub(super) fn spell(&self, form: &Form) -> String {
        let (text, precedence) = match form {
            Form::Plain(term) => self.text(term, true),
            Form::Branched(
                Test {
                    term,
                    is_of_size,
                    threshold,
                },
                arms,
            ) => {
                let tested = match self.text(term, false).0 {
                    text if *is_of_size => format!("fabs{}({text})", self.ending()),
                    text => text,
                };
                let [low, high] = arms.each_ref().map(|it| self.text(it, true).0);
                let text = format!("{tested} < {} ? {low} : {high}", self.number(*threshold));
                (text, Precedence::Conditional)
            }
        };
        self.root.fit(text, precedence)
    }

    fn ending(&self) -> &'static str {
        suffix(self.format).unwrap_or_default()
    }

    fn number(&self, value: f64) -> String {
        match self.format {
            Format::BINARY32 => format!("{:?}f", value as f32),
            Format::BINARY64 => format!("{value:?}"),
            _ => format!("{value:?}L"),
        }
    }

    fn is_converted(&self, term: &Term) -> bool {
        matches!(*term, Term::Leaf(at) if self.leaves[at].is_converted)
    }

    /// With `must_convert`, a leaf of another type is cast, as nothing beside it would convert it.
    fn text(&self, term: &Term, must_convert: bool) -> (String, Precedence) {
        if let Some(name) = self.named.get(term) {
            return (name.clone(), Precedence::Postfix);
        }
        let (operator, operands) = match term {
            Term::Number(bits) => return (self.number(f64::from_bits(*bits)), Precedence::Unary),
            Term::Leaf(at) => {
                let cast = match self.format {
                    _ if !(must_convert && self.is_converted(term)) => "",
                    Format::BINARY32 => "(float)",
                    Format::BINARY64 => "(double)",
                    _ => "(long double)",
                };
                return (
                    format!("{cast}{}", self.leaves[*at].text),
                    Precedence::Unary,
                );
            }
            Term::Apply(operator, operands) => (*operator, operands),
        };
        let operand =
            |at: usize, must_convert, is_enclosed: &dyn Fn(Precedence, &str) -> bool| match self
                .text(&operands[at], must_convert)
            {
                (text, own) if is_enclosed(own, &text) => format!("({text})"),
                (text, _) => text,
            };
        let call = |name: &str| {
            let all: Vec<_> = operands.iter().map(|it| self.text(it, false).0).collect();
            (
                format!("{name}{}({})", self.ending(), all.join(", ")),
                Precedence::Postfix,
            )
        };
        let (symbol, precedence) = match operator {
            Operator::Add => ('+', Precedence::Additive),
            Operator::Sub => ('-', Precedence::Additive),
            Operator::Mul => ('*', Precedence::Multiplicative),
            Operator::Div => ('/', Precedence::Multiplicative),
            Operator::Neg => {
                let inner = operand(0, true, &|own, text| {
                    own < Precedence::Unary || text.starts_with('-')
                });
                return (format!("-{inner}"), Precedence::Unary);
            }
            Operator::Sqrt => return call("sqrt"),
            Operator::Call(function) => return call(function.name()),
        };
        let left = operand(0, self.is_converted(&operands[1]), &|own, _| {
            own < precedence
        });
        let right = operand(1, false, &|own, _| own <= precedence);
        (format!("{left} {symbol} {right}"), precedence)
    }
}
