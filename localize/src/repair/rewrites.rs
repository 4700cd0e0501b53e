//! Edits that compute the same real number with less error, or keep a function in its domain.

use super::editor::Editor;
use super::names::literal;
use crate::expression::Expression;
use crate::runs::number;
use crate::tuning::prior;
use fpverify_cfa::Sort;
use fpverify_cfa::syntax::{Form, Precedence, StatementKind};

impl Editor<'_> {
    /// Tries the classic rewrites everywhere, and lets comparisons catch a NaN if one is about.
    pub fn rewrites(&mut self, has_nan: bool) {
        let source = &self.case.source;
        if source.statements[self.statement].kind == StatementKind::Static {
            return;
        }
        for expression in source.expressions(self.statement) {
            match (expression.form(), &expression.operands()[..]) {
                (Form::Binary, &[left, right]) => {
                    self.rewrite_operator(expression, [left, right], has_nan);
                }
                (Form::Call, _) => self.rewrite_call(expression),
                (Form::Cast, &[operand])
                    if expression.is_integer() && !operand.is_integer() && self.names.has_math =>
                {
                    let rounded = format!("round({})", operand.bare());
                    self.replace(operand.span(), rounded, prior::ROUND_BEFORE_CAST);
                }
                _ => {}
            }
        }
    }

    fn rewrite_call(&mut self, call: Expression) {
        let mut forms = Vec::new();
        if let Some((inner, f)) = argument(call, "log") {
            match (inner.sides_of("+"), inner.sides_of("-")) {
                (Some([one, x] | [x, one]), _) if is(one, 1.0) => {
                    forms.push((format!("log1p{f}({x})"), prior::STABLE_FORM));
                }
                (_, Some([one, x])) if is(one, 1.0) => {
                    forms.push((format!("log1p{f}(-{})", x.enclosed()), prior::STABLE_FORM));
                }
                _ => {}
            }
        }
        if let Some((inner, f)) = argument(call, "sqrt") {
            if let Some([Some(a), Some(b)]) = inner.sides_of("+").map(|it| it.map(squared)) {
                forms.push((format!("hypot{f}({a}, {b})"), prior::STABLE_FORM));
            }
            forms.push((format!("sqrt{f}(fmax{f}({inner}, 0))"), prior::GUARD));
        }
        for function in ["floor", "ceil", "trunc"] {
            if let Some((inner, f)) = argument(call, function) {
                forms.push((format!("round{f}({inner})"), prior::ROUND_INSTEAD));
            }
        }
        for function in ["asin", "acos"] {
            if let Some((x, f)) = argument(call, function) {
                forms.push((
                    format!("{function}{f}(fmin{f}(fmax{f}({x}, -1), 1))"),
                    prior::GUARD,
                ));
            }
        }
        for (form, prior) in forms {
            self.replace(call.span(), form, prior);
        }
    }

    fn rewrite_operator(&mut self, whole: Expression, [a, b]: [Expression; 2], has_nan: bool) {
        use Precedence::{Additive, Multiplicative, Postfix, Unary};
        let operator = whole.operator();
        let mut forms = Vec::new();
        let opposites = [("<", ">="), ("<=", ">"), (">", "<="), (">=", "<")];
        if let Some((_, opposite)) = opposites.iter().find(|it| has_nan && it.0 == operator) {
            forms.push((format!("!({a} {opposite} {b})"), Unary, prior::GUARD));
        }
        if let Some(form) = stable_difference(a, b).filter(|_| operator == "-") {
            forms.push((form, Multiplicative, prior::STABLE_FORM));
        }
        if let ("/", Some(ends), true) = (operator, a.sides_of("+"), is(b, 2.0)) {
            let [low, high] = ends.map(Expression::enclosed);
            forms.push((
                format!("{low} + ({high} - {low}) / {b}"),
                Additive,
                prior::STABLE_FORM,
            ));
            forms.push((
                format!("{low} / {b} + {high} / {b}"),
                Additive,
                prior::HALVES,
            ));
        }
        let suffix = match whole.sort() {
            Some(Sort::F32) => Some("f"),
            Some(Sort::F64) => Some(""),
            _ => None,
        };
        if let Some(f) = suffix.filter(|_| matches!(operator, "+" | "-") && self.names.has_math) {
            let sign = if operator == "-" { "-" } else { "" };
            if let Some([x, y]) = a.sides_of("*") {
                let form = format!("fma{f}({x}, {y}, {sign}{})", b.enclosed());
                forms.push((form, Postfix, prior::FUSE));
            }
            if let Some([x, y]) = b.sides_of("*") {
                let form = format!("fma{f}({sign}{}, {y}, {a})", x.enclosed());
                forms.push((form, Postfix, prior::FUSE));
            }
        }
        for (form, precedence, prior) in forms {
            self.substitute(whole, form, precedence, prior);
        }
    }
}

fn is(expression: Expression, wanted: f64) -> bool {
    literal(&expression.bare().text()).is_some_and(|it| number(it) == wanted)
}

/// What an expression is the square of.
fn squared(expression: Expression) -> Option<Expression> {
    let [a, b] = expression.sides_of("*")?;
    (a.text() == b.text()).then_some(a)
}

/// The one argument and the suffix, if an expression calls a version of this function.
fn argument<'p>(call: Expression<'p>, function: &str) -> Option<(Expression<'p>, &'p str)> {
    let (callee, arguments) = call.call()?;
    match (callee.operator().strip_prefix(function)?, &arguments[..]) {
        (suffix @ ("" | "f" | "l"), &[only]) => Some((only, suffix)),
        _ => None,
    }
}

/// A product or quotient that equals `left - right` and does not cancel.
fn stable_difference(left: Expression, right: Expression) -> Option<String> {
    let both = |function| argument(left, function).zip(argument(right, function));
    Some(
        if let (Some((x, f)), true) = (argument(left, "exp"), is(right, 1.0)) {
            format!("expm1{f}({x})")
        } else if let (true, Some((x, f))) = (is(left, 1.0), argument(right, "exp")) {
            format!("-expm1{f}({x})")
        } else if let (true, Some((x, f))) = (is(left, 1.0), argument(right, "cos")) {
            format!("2 * sin{f}({x} / 2) * sin{f}({x} / 2)", x = x.enclosed())
        } else if let Some(((a, f), (b, _))) = both("log") {
            format!("log1p{f}(({a} - {b}) / {b})", b = b.enclosed())
        } else if let Some(((a, _), (b, _))) = both("sqrt") {
            match a.sides_of("+") {
                Some([x, step]) if x.text() == b.text() => {
                    format!("{} / ({left} + {right})", step.enclosed())
                }
                _ => format!("({a} - {}) / ({left} + {right})", b.enclosed()),
            }
        } else {
            let (a, b) = squared(left).zip(squared(right))?;
            format!("({a} - {b}) * ({a} + {b})")
        },
    )
}
