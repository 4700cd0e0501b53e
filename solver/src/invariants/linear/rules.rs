//! The linear form of each operation, within one case.

use super::form::{Form, HUGE, Span, magnitude};
use crate::invariants::cases::Case;
use fpverify_domains::reals::{middle_and_radius, rounding_error};
use fpverify_cfa::{FloatOp, Op, Sort};
use fpverify_encoder::{Node, Term};
use rustc_hash::FxHashMap;

/// A term whose form would have more symbols than this is a symbol itself.
const MAX_SYMBOLS: usize = 64;

/// The forms of the terms of a case, made on demand. Integers are read as signed. A term that is
/// not linear is a symbol, and one that may be infinite or NaN has no form.
pub(super) struct Forms<'a> {
    case: &'a Case<'a>,
    known: FxHashMap<Term, Option<Form>>,
}

/// An operand's form and bounds.
type Operand<'a> = (&'a Form, Span);

impl<'a> Forms<'a> {
    pub(super) fn new(case: &'a Case<'a>) -> Self {
        Self {
            case,
            known: FxHashMap::default(),
        }
    }

    pub(super) fn span(&self, term: Term) -> Option<Span> {
        self.case
            .range(term)
            .finite_bounds()
            .filter(|&span| magnitude(span) <= HUGE)
    }

    /// The form of a term, which is a constant if its range is.
    pub(super) fn of(&mut self, root: Term) -> Option<Form> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let span = self.span(term);
            let is_open = span.is_some_and(|(low, high)| low < high);
            let needed = if is_open {
                self.operands(term)
            } else {
                [None; 3]
            };
            match needed
                .into_iter()
                .flatten()
                .find(|operand| !self.known.contains_key(operand))
            {
                Some(operand) => pending.push(operand),
                None => {
                    let symbol = |span| Form::symbol(term, span);
                    let form = if is_open {
                        self.by_rule(term).or(span.map(symbol))
                    } else {
                        span.map(Form::within)
                    };
                    self.known.insert(term, form);
                    pending.pop();
                }
            }
        }
        self.known[&root].clone()
    }

    /// The form that a term has from its operands, whatever its own range.
    pub(super) fn derived(&mut self, term: Term) -> Option<Form> {
        for operand in self.operands(term).into_iter().flatten() {
            self.of(operand);
        }
        self.by_rule(term)
    }

    /// The terms that the rule for this one reads.
    fn operands(&self, term: Term) -> [Option<Term>; 3] {
        use FloatOp::{Add, Convert, Div, Fma, FromInt, Mul, Sub, ToInt};
        let node = self.case.terms.node(term);
        match *node {
            Node::Apply { op: Op::Select, .. } => [
                Some(self.case.resolve(term)).filter(|&arm| arm != term),
                None,
                None,
            ],
            Node::Apply {
                op:
                    Op::Float(Add | Sub | Mul | Div | Fma | Convert(_) | FromInt { .. } | ToInt { .. })
                    | Op::FNeg
                    | Op::FAbs
                    | Op::Add
                    | Op::Sub
                    | Op::Mul
                    | Op::SDiv
                    | Op::SignExtend(_)
                    | Op::ZeroExtend(_)
                    | Op::Extract { low: 0, .. },
                ..
            } => std::array::from_fn(|position| node.operands().get(position).copied()),
            _ => [None; 3],
        }
    }

    fn by_rule(&self, term: Term) -> Option<Form> {
        let Node::Apply { op, mode, .. } = *self.case.terms.node(term) else {
            return None;
        };
        let operands = self.operands(term);
        let operand = |position: usize| {
            let term = operands[position]?;
            Some((self.known.get(&term)?.as_ref()?, self.span(term)?))
        };
        let (a, result) = (operand(0)?, self.span(term)?);
        let form = match (op, self.case.terms.sort(term)) {
            (Op::Select, _) => a.0.clone(),
            (Op::FNeg, _) => a.0.times(-1.0),
            (Op::FAbs, _) if a.1.0 >= 0.0 => a.0.clone(),
            (Op::FAbs, _) if a.1.1 <= 0.0 => a.0.times(-1.0),
            (Op::Float(op), Sort::Float(format)) => {
                let error = rounding_error(format, mode, magnitude(result))?;
                let exact = match op {
                    FloatOp::Add => Form::combine(1.0, a.0, 1.0, operand(1)?.0),
                    FloatOp::Sub => a.0.minus(operand(1)?.0),
                    FloatOp::Mul => product(a, operand(1)?),
                    FloatOp::Fma => {
                        Form::combine(1.0, &product(a, operand(1)?), 1.0, operand(2)?.0)
                    }
                    FloatOp::Div => quotient(a.0, operand(1)?, result, error)?,
                    FloatOp::FromInt { signed: false, .. } if a.1.0 < 0.0 => return None,
                    _ => a.0.clone(),
                };
                exact.blurred(error)
            }
            (_, Sort::Int(width)) => integer(op, width, a, operand(1))?,
            _ => return None,
        };
        (form.summands.len() <= MAX_SYMBOLS && form.size().is_finite()).then_some(form)
    }
}

/// The form of an integer operation, if it cannot wrap.
fn integer(op: Op, width: u8, a: Operand, b: Option<Operand>) -> Option<Form> {
    let (low, high) = a.1;
    let (form, (least, most)) = match (op, b) {
        (Op::Add, Some((b, span))) => (
            Form::combine(1.0, a.0, 1.0, b),
            (low + span.0, high + span.1),
        ),
        (Op::Sub, Some((b, span))) => (a.0.minus(b), (low - span.1, high - span.0)),
        (Op::Mul, Some(b)) => {
            let size = magnitude(a.1) * magnitude(b.1);
            (product(a, b), (-size, size))
        }
        (Op::SDiv, Some((_, (divisor, same)))) if divisor == same && divisor >= 1.0 => {
            let lost = (divisor - 1.0) / divisor + magnitude(a.1) * f64::EPSILON;
            (a.0.times(1.0 / divisor).blurred(lost), a.1)
        }
        (Op::Float(FloatOp::ToInt { signed, .. }), _) if signed || low >= 0.0 => {
            (a.0.clone().blurred(1.0), a.1)
        }
        (Op::ZeroExtend(_), _) if low >= 0.0 => (a.0.clone(), a.1),
        (Op::SignExtend(_) | Op::Extract { low: 0, .. }, _) => (a.0.clone(), a.1),
        _ => return None,
    };
    // Below 2^53 the bounds are exact.
    let limit = 2f64.powi(i32::from(width.min(53)) - 1);
    (-limit <= least && most < limit).then_some(form)
}

/// The tangent plane at the middle of the operands' spans.
fn product((x, x_span): Operand, (y, y_span): Operand) -> Form {
    let [(x_middle, x_radius), (y_middle, y_radius)] = [x_span, y_span].map(middle_and_radius);
    if x_radius == 0.0 {
        return y.times(x_middle);
    }
    if y_radius == 0.0 {
        return x.times(y_middle);
    }
    Form::combine(y_middle, x, x_middle, &y.plus(-y_middle)).blurred(x_radius * y_radius)
}

/// With `q = x / y`, and `m` and `n` the middles of `q` and `y`:
/// `q = (x - m (y - n)) / n - (q - m) (y - n) / n`. The span of `q` is that of the rounded quotient.
fn quotient(x: &Form, (y, y_span): Operand, rounded: Span, error: f64) -> Option<Form> {
    let [(m, q_radius), (n, y_radius)] = [rounded, y_span].map(middle_and_radius);
    if y_span.0 <= 1.0 / HUGE && y_span.1 >= -1.0 / HUGE {
        return None;
    }
    let numerator = if y_radius == 0.0 {
        x.clone()
    } else {
        Form::combine(1.0, x, -m, &y.plus(-n))
    };
    let tangent = numerator.times(1.0 / n);
    let reciprocal_error = tangent.size() * f64::EPSILON;
    Some(tangent.blurred((q_radius + error) * (y_radius / n.abs()) + reciprocal_error))
}
