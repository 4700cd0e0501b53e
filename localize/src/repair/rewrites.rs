//! Edits that compute the same real number with less error, or keep a function in its domain.

use super::edit::Class;
use super::editor::Editor;
use super::names::literal;
use super::widening::sort_at;
use crate::runs::number;
use crate::source::Kind;
use fpverify_cfa::Sort;
use std::ops::Range;

impl Editor<'_> {
    /// Tries the classic rewrites at every token, and lets comparisons catch a NaN if one is about.
    pub fn rewrites(&mut self, has_nan: bool) {
        let statement = &self.case.source.statements[self.statement];
        for expression in statement
            .expressions
            .iter()
            .filter(|_| statement.kind != Kind::Static)
        {
            self.expression = expression.clone();
            for at in expression.clone() {
                if self.tokens.binary(at).is_some() && at > expression.start {
                    self.rewrite_operator(at, has_nan);
                } else if self.tokens.at(at) == ")" && self.tokens.is_type_word(at - 1) {
                    self.round_before_cast(at);
                } else if self.tokens.at(at + 1) == "(" {
                    self.rewrite_call(at..self.tokens.after(at + 1));
                }
            }
        }
    }

    fn is(&self, tokens: &Range<usize>, wanted: f64) -> bool {
        let text = self.tokens.spell(self.tokens.bare(tokens.clone()));
        literal(&text).is_some_and(|it| number(it) == wanted)
    }

    /// The operands, if the loosest and last operator of some tokens is this one.
    fn parts(&self, tokens: &Range<usize>, operator: &str) -> Option<[Range<usize>; 2]> {
        let bare = self.tokens.bare(tokens.clone());
        let inner = self.tokens.outermost(bare.clone()).skip(1);
        let operators =
            inner.filter_map(|at| Some((std::cmp::Reverse(self.tokens.binary(at)?), at)));
        let (_, at) = operators.max()?;
        (self.tokens.at(at) == operator).then(|| [bare.start..at, at + 1..bare.end])
    }

    /// What some tokens are the square of.
    fn squared(&self, tokens: &Range<usize>) -> Option<String> {
        let [a, b] = self.parts(tokens, "*")?.map(|it| self.tokens.spell(it));
        (a == b).then_some(a)
    }

    /// The one argument and the suffix, if some tokens call a version of this function.
    fn argument(
        &self,
        tokens: &Range<usize>,
        function: &str,
    ) -> Option<(Range<usize>, &'static str)> {
        let (name, arguments) = self.tokens.call(tokens.clone())?;
        let suffix = ["", "f", "l"]
            .into_iter()
            .find(|&it| name.strip_prefix(function) == Some(it))?;
        (arguments.len() == 1).then(|| (arguments[0].clone(), suffix))
    }

    /// Rounds to nearest what the cast that ends at a position would cut off.
    fn round_before_cast(&mut self, at: usize) {
        let tokens = self.tokens;
        let operand = at + 1..tokens.after(at + 1);
        let is_whole = !matches!(tokens.before(at), "float" | "double" | "void");
        let is_alone = operand.end == self.expression.end || tokens.binary(operand.end).is_some();
        if is_whole && is_alone && self.names.has_math && operand.end <= self.expression.end {
            let text = format!("round({})", tokens.spell(tokens.bare(operand.clone())));
            self.replace(operand, text, Class::Numerical, 0.8);
        }
    }

    fn rewrite_call(&mut self, call: Range<usize>) {
        let mut forms = Vec::new();
        if let Some((inner, f)) = self.argument(&call, "log") {
            match (self.parts(&inner, "+"), self.parts(&inner, "-")) {
                (Some([one, x] | [x, one]), _) if self.is(&one, 1.0) => {
                    forms.push((format!("log1p{f}({})", self.tokens.spell(x)), 1.0));
                }
                (_, Some([one, x])) if self.is(&one, 1.0) => {
                    forms.push((format!("log1p{f}(-{})", self.tokens.enclosed(x)), 1.0));
                }
                _ => {}
            }
        }
        if let Some((inner, f)) = self.argument(&call, "sqrt") {
            if let Some([Some(a), Some(b)]) = self
                .parts(&inner, "+")
                .map(|it| it.map(|it| self.squared(&it)))
            {
                forms.push((format!("hypot{f}({a}, {b})"), 1.0));
            }
            forms.push((
                format!("sqrt{f}(fmax{f}({}, 0))", self.tokens.spell(inner)),
                0.9,
            ));
        }
        for function in ["floor", "ceil", "trunc"] {
            if let Some((inner, f)) = self.argument(&call, function) {
                forms.push((format!("round{f}({})", self.tokens.spell(inner)), 0.7));
            }
        }
        for function in ["asin", "acos"] {
            if let Some((inner, f)) = self.argument(&call, function) {
                let x = self.tokens.spell(inner);
                forms.push((format!("{function}{f}(fmin{f}(fmax{f}({x}, -1), 1))"), 0.9));
            }
        }
        for (form, likelihood) in forms {
            self.replace(call.clone(), form, Class::Numerical, likelihood);
        }
    }

    fn rewrite_operator(&mut self, at: usize, has_nan: bool) {
        let (tokens, operator) = (self.tokens, self.tokens.at(at));
        let [left, right] = tokens.operands(at, &self.expression);
        let [a, b] = [&left, &right].map(|it| tokens.spell(it.clone()));
        // Each form comes with its loosest operator.
        let mut forms = Vec::new();
        let opposite = [("<", ">="), ("<=", ">"), (">", "<="), (">=", "<")];
        if let Some((_, opposite)) = opposite.iter().find(|it| has_nan && it.0 == operator) {
            forms.push((format!("!({a} {opposite} {b})"), "*", 0.9));
        }
        if operator == "-" {
            forms.extend(
                self.differences(&left, &right)
                    .map(|(form, loosest)| (form, loosest, 1.0)),
            );
        }
        if let ("/", Some([low, high]), true) =
            (operator, self.parts(&left, "+"), self.is(&right, 2.0))
        {
            let [low, high] = [low, high].map(|it| tokens.enclosed(it));
            forms.push((format!("{low} + ({high} - {low}) / {b}"), "+", 1.0));
            forms.push((format!("{low} / {b} + {high} / {b}"), "+", 0.9));
        }
        if let Some(f) = self
            .suffix(at)
            .filter(|_| matches!(operator, "+" | "-") && self.names.has_math)
        {
            let sign = if operator == "-" { "-" } else { "" };
            if let Some([x, y]) = self
                .parts(&left, "*")
                .map(|it| it.map(|it| tokens.spell(it)))
            {
                let addend = tokens.enclosed(right.clone());
                forms.push((format!("fma{f}({x}, {y}, {sign}{addend})"), "*", 0.6));
            }
            if let Some([x, y]) = self.parts(&right, "*") {
                let (x, y) = (tokens.enclosed(x), tokens.spell(y));
                forms.push((format!("fma{f}({sign}{x}, {y}, {a})"), "*", 0.6));
            }
        }
        for (form, loosest, likelihood) in forms {
            let whole = left.start..right.end;
            match form.starts_with('!') || form.starts_with("fma") {
                true => self.replace(whole, form, Class::Numerical, likelihood),
                false => self.substitute(whole, form, loosest, Class::Numerical, likelihood),
            }
        }
    }

    /// A form of `left - right` that does not cancel, with its loosest operator.
    fn differences(
        &self,
        left: &Range<usize>,
        right: &Range<usize>,
    ) -> Option<(String, &'static str)> {
        let (spell, enclosed) = (|it| self.tokens.spell(it), |it| self.tokens.enclosed(it));
        let both = |function| {
            self.argument(left, function)
                .zip(self.argument(right, function))
        };
        let form = if let (Some((x, f)), true) = (self.argument(left, "exp"), self.is(right, 1.0)) {
            format!("expm1{f}({})", spell(x))
        } else if let (true, Some((x, f))) = (self.is(left, 1.0), self.argument(right, "exp")) {
            format!("-expm1{f}({})", spell(x))
        } else if let (true, Some((x, f))) = (self.is(left, 1.0), self.argument(right, "cos")) {
            format!("2 * sin{f}({x} / 2) * sin{f}({x} / 2)", x = enclosed(x))
        } else if let Some(((a, f), (b, _))) = both("log") {
            format!("log1p{f}(({} - {b}) / {b})", spell(a), b = enclosed(b))
        } else if let Some(((a, _), (b, _))) = both("sqrt") {
            let sum = format!("{} + {}", spell(left.clone()), spell(right.clone()));
            match self.parts(&a, "+") {
                Some([x, step]) if spell(x.clone()) == spell(b.clone()) => {
                    format!("{} / ({sum})", enclosed(step))
                }
                _ => format!("({} - {}) / ({sum})", spell(a), enclosed(b)),
            }
        } else {
            let (a, b) = self.squared(left).zip(self.squared(right))?;
            format!("({a} - {b}) * ({a} + {b})")
        };
        Some((form, "*"))
    }

    /// The suffix of the `math.h` functions for the floats that an operator has worked on.
    fn suffix(&self, at: usize) -> Option<&'static str> {
        match sort_at(self.case, self.tokens.span(at..at + 1))? {
            Sort::F32 => Some("f"),
            Sort::F64 => Some(""),
            _ => None,
        }
    }
}
