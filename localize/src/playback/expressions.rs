//! The values of a statement's expressions, from the instructions that one run of it takes.
//!
//! Several instructions have the span of one expression: its own operation, the conversions of its
//! result, the sums that find its address, and the checks that the passes add. Its value is the one
//! that something outside it goes on to use, taken back to before any implicit conversion.

use crate::drift::Drift;
use fpverify_cfa::syntax::{Expression, ExpressionId, Form, Signedness, Statement, TypeClass};
use fpverify_cfa::{FloatOp, Op, Program, Sort, Span, Value};
use rustc_hash::FxHashMap;

/// The most results that are noted of one run of a statement.
const MAX_RESULTS: usize = 20_000;

/// A value with its distance from the exact one.
pub(super) type Number = (Value, Drift);

/// What an instruction has done with a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Computed(Op),
    /// Copied from one temporary to another, loaded, read as an input, or returned by a call.
    Fetched,
    /// Assigned to a variable or to memory.
    Stored,
    /// Branched on.
    Tested,
}

/// How a result is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Inside,
    /// It is stored or branched on at its own span. In a macro, that may be any part of it.
    InPlace,
    Outside,
}

struct Outcome {
    span: Span,
    number: Number,
    role: Role,
    /// The earlier result at the same span that this one only converts or tests for zero.
    source: Option<usize>,
    used: Use,
}

/// The results of one run of a statement so far.
#[derive(Default)]
pub(super) struct Evaluation(Vec<Outcome>);

/// A span without its focus.
fn bytes(span: Span) -> Span {
    Span { focus: 0, ..span }
}

impl Evaluation {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Notes that an instruction at `span` reads an earlier result.
    pub fn read(&mut self, result: usize, span: Span, is_final: bool) {
        let outcome = &mut self.0[result];
        outcome.used = outcome.used.max(match outcome.span.contains(span) {
            false => Use::Outside,
            true if is_final => Use::InPlace,
            true => Use::Inside,
        });
    }

    /// Notes a result, and gives its position. `first` is the result that is its first operand, if
    /// any, and `with_zero` says whether its second operand is zero.
    pub fn push(
        &mut self,
        span: Span,
        number: Number,
        role: Role,
        first: Option<usize>,
        with_zero: bool,
    ) -> Option<usize> {
        let passes_on = match role {
            Role::Computed(Op::Eq | Op::FEq) => with_zero,
            Role::Computed(Op::Not) => number.0.sort() == Sort::BOOL,
            Role::Computed(op) => is_conversion(op),
            role => role == Role::Fetched,
        };
        let source = first.filter(|&at| passes_on && bytes(self.0[at].span) == bytes(span));
        (self.0.len() < MAX_RESULTS).then(|| {
            self.0.push(Outcome {
                span,
                number,
                role,
                source,
                used: Use::Inside,
            });
            self.0.len() - 1
        })
    }

    /// The expressions of a statement, the outer ones first, each with its value if that is known.
    /// `variable` gives the value of a name that is not read from memory. At `failure`, the run has
    /// ended.
    pub fn values<'p>(
        &self,
        program: &'p Program,
        statement: &Statement,
        failure: Option<Span>,
        variable: impl Fn(Span) -> Option<Number>,
    ) -> Vec<(&'p Expression, Option<Number>)> {
        let mut reader = Reader {
            program,
            outcomes: &self.0,
            by_span: FxHashMap::default(),
            values: FxHashMap::default(),
        };
        for outcome in &self.0 {
            reader
                .by_span
                .entry(bytes(outcome.span))
                .or_default()
                .push(outcome);
        }
        let (mut order, mut next) = (statement.expressions.clone(), 0);
        while let Some(&id) = order.get(next) {
            order.extend(reader.operands(id));
            next += 1;
        }
        let expressions = &program.syntax.expressions;
        for &id in order.iter().rev() {
            let expression = &expressions[id];
            let is_failing = failure.map(bytes) == Some(bytes(expression.span));
            let value = match expression.form {
                Form::Name => variable(expression.span).or_else(|| reader.used(expression)),
                _ => reader.value(id),
            };
            let value = value.or_else(|| reader.computed(expression).filter(|_| is_failing));
            if let (Form::Binary, b"=", &[target, _]) = (
                expression.form,
                reader.operator(expression),
                reader.operands(id),
            ) {
                reader.values.insert(target, value.clone());
            }
            reader.values.insert(id, value);
        }
        let value = |id| (&expressions[id], reader.values.remove(&id).flatten());
        order.into_iter().map(value).collect()
    }
}

fn is_conversion(op: Op) -> bool {
    use FloatOp::{Convert, FromInt, ToInt};
    matches!(
        op,
        Op::ZeroExtend(_)
            | Op::SignExtend(_)
            | Op::Extract { low: 0, .. }
            | Op::Float(Convert(_) | FromInt { .. } | ToInt { .. })
    )
}

/// Whether a number is not zero.
pub(super) fn is_true(value: Value) -> bool {
    match value.sort() {
        Sort::Float(_) => value.is_nan() || !(-1..=0).contains(&value.ordinal()),
        _ => value.is_true(),
    }
}

/// Gives the expressions their values, the inner ones first.
struct Reader<'a, 'p> {
    program: &'p Program,
    outcomes: &'a [Outcome],
    by_span: FxHashMap<Span, Vec<&'a Outcome>>,
    values: FxHashMap<ExpressionId, Option<Number>>,
}

impl<'a, 'p> Reader<'a, 'p> {
    fn operands(&self, id: ExpressionId) -> &'p [ExpressionId] {
        let syntax = &self.program.syntax;
        let range = &syntax.expressions[id].operands;
        &syntax.operands[range.start as usize..range.end as usize]
    }

    fn operator(&self, expression: &Expression) -> &'p [u8] {
        let Expression {
            span, focus_end, ..
        } = *expression;
        self.program.sources[span.file].bytes(Span {
            start: span.focus,
            end: focus_end,
            ..span
        })
    }

    /// The results at an expression's span, the latest first.
    fn at(&self, expression: &Expression) -> impl Iterator<Item = &'a Outcome> {
        let all = self.by_span.get(&bytes(expression.span));
        all.into_iter().flatten().rev().copied()
    }

    fn value(&self, id: ExpressionId) -> Option<Number> {
        let expression = &self.program.syntax.expressions[id];
        let truth = |holds: bool| (Value::from(holds), None);
        let like = |operand: &ExpressionId| {
            let number = self.values.get(operand)?.clone()?;
            let class = self.program.syntax.expressions[*operand].class;
            (class == expression.class).then_some(number)
        };
        let derived = match (
            expression.form,
            self.operator(expression),
            self.operands(id),
        ) {
            (Form::Postfix, _, [operand]) => return like(operand),
            (Form::Prefix, b"++" | b"--", _) => return self.stored(expression),
            (Form::Binary, b"<" | b"<=" | b">" | b">=" | b"==" | b"!=", _) => {
                return self.used_as(expression, Sort::BOOL);
            }
            (Form::Binary, [.., b'='], _) => return self.stored(expression),
            (Form::Prefix, b"!", &[operand]) => self.truth(operand).map(|it| truth(!it)),
            (Form::Binary, operator @ (b"&&" | b"||"), &[left, right]) => {
                let left = self.truth(left)?;
                let is_decided = left == (operator == b"||");
                (is_decided.then_some(left).or_else(|| self.truth(right))).map(truth)
            }
            (Form::Parentheses, _, [operand]) | (Form::Binary, b",", [_, operand]) => like(operand),
            (Form::Cast, _, [operand]) if expression.signedness != Signedness::Boolean => {
                like(operand)
            }
            (Form::Conditional, _, &[condition, then, otherwise]) => {
                like(if self.truth(condition)? {
                    &then
                } else {
                    &otherwise
                })
            }
            _ => None,
        };
        derived.or_else(|| self.used(expression))
    }

    /// Whether a condition holds. It may be a pointer, which has no value here.
    fn truth(&self, id: ExpressionId) -> Option<bool> {
        let expression = &self.program.syntax.expressions[id];
        if let Some(Some((value, _))) = self.values.get(&id) {
            return Some(is_true(*value));
        } else if let (Form::Parentheses, &[inner]) = (expression.form, self.operands(id)) {
            return self.truth(inner);
        }
        let mut all = self.at(expression).filter(|_| !is_opaque(expression));
        let test = all.find(|it| it.role == Role::Tested || it.used == Use::Outside)?;
        (test.number.0.sort() == Sort::BOOL).then(|| test.number.0.is_true())
    }

    fn used(&self, expression: &Expression) -> Option<Number> {
        let TypeClass::Number(sort) = expression.class else {
            return None;
        };
        self.used_as(expression, sort)
    }

    /// The last value of this sort that an expression has given to something else.
    fn used_as(&self, expression: &Expression, sort: Sort) -> Option<Number> {
        let least = if is_opaque(expression) {
            Use::Outside
        } else {
            Use::InPlace
        };
        let fits = |it: &&Outcome| {
            // A conversion to `_Bool` gives the sort of a `char`.
            let is_bool = it.role == Role::Computed(Op::ZeroExtend(8))
                && it
                    .source
                    .is_some_and(|at| self.outcomes[at].number.0.sort() == Sort::BOOL);
            it.number.0.sort() == sort && (!is_bool || expression.signedness == Signedness::Boolean)
        };
        let used = self.at(expression).filter(|it| it.used >= least);
        let source = |it: &&Outcome| Some(&self.outcomes[it.source?]);
        let mut earlier = used.flat_map(|last| std::iter::successors(Some(last), source));
        earlier.find(fits).map(|it| it.number.clone())
    }

    fn stored(&self, expression: &Expression) -> Option<Number> {
        let number = &self
            .at(expression)
            .find(|it| it.role == Role::Stored)?
            .number;
        (TypeClass::Number(number.0.sort()) == expression.class).then(|| number.clone())
    }

    /// The result of a floating-point operation that has failed, and so is never used.
    fn computed(&self, expression: &Expression) -> Option<Number> {
        let is_own = |it: &&Outcome| {
            matches!(it.role, Role::Computed(op @ Op::Float(_)) if !is_conversion(op))
                && TypeClass::Number(it.number.0.sort()) == expression.class
        };
        let mut all = self.at(expression).filter(|_| !is_opaque(expression));
        all.find(is_own).map(|it| it.number.clone())
    }
}

/// Whether the parts of an expression have its span too.
fn is_opaque(expression: &Expression) -> bool {
    matches!(expression.form, Form::Macro | Form::Other)
}
