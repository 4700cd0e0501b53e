//! Edits that guard one operation: against leaving its domain or its range, or against a rounding.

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
                (Form::Cast, &[operand]) if expression.is_integer() && !operand.is_integer() => {
                    if self.names.has_math {
                        let rounded = format!("round({})", operand.bare());
                        self.replace(operand.span(), rounded, prior::ROUND_BEFORE_CAST);
                    }
                    // From an integer a negative number wraps; from a float that is undefined. A wider
                    // integer would also let a number wrap that is too large, and only hide the fault.
                    if expression.is_unsigned() {
                        let signed = match expression.sort() {
                            Some(Sort::Int(8)) => "signed char",
                            Some(Sort::Int(16)) => "short",
                            Some(Sort::Int(32)) => "int",
                            _ => "long long",
                        };
                        let signed = format!("({signed}){operand}");
                        self.replace(operand.span(), signed, prior::GUARD);
                    }
                }
                _ => {}
            }
        }
    }

    fn rewrite_call(&mut self, call: Expression) {
        let mut forms = Vec::new();
        if let Some((inner, f)) = argument(call, "sqrt") {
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
        use Precedence::{Additive, Postfix, Unary};
        let operator = whole.operator();
        let mut forms = Vec::new();
        let opposites = [("<", ">="), ("<=", ">"), (">", "<="), (">=", "<")];
        if let Some((_, opposite)) = opposites.iter().find(|it| has_nan && it.0 == operator) {
            forms.push((format!("!({a} {opposite} {b})"), Unary, prior::GUARD));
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

/// The one argument and the suffix, if an expression calls a version of this function.
pub(super) fn argument<'p>(
    call: Expression<'p>,
    function: &str,
) -> Option<(Expression<'p>, &'p str)> {
    let (callee, arguments) = call.call()?;
    match (callee.operator().strip_prefix(function)?, &arguments[..]) {
        (suffix @ ("" | "f" | "l"), &[only]) => Some((only, suffix)),
        _ => None,
    }
}
