//! Runs in which some or all floating-point operations are exact.
//!
//! Inputs and literals are as the program has them, already rounded. An exact result is kept as
//! the shadow of its rounded one, and has no limit of range. Comparisons, and so branches, follow
//! the exact values. Code that takes a float's bits apart sees the rounded ones.

mod bessel;
mod libm;
mod operation;
mod real;
mod series;
#[cfg(test)]
mod tests;

pub use operation::{Answer, Calculator, stabilize};
pub use real::Real;

use crate::{Observer, Origin, Step};
use fpverify_cfa::{Action, Exception, Op, Sort, Span, Transfer, Value, eval};
use smallvec::SmallVec;
use std::rc::Rc;

/// A float of an exact run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shadowed {
    /// The number that it stands for.
    pub exact: Real,
    /// What it would be had every operation on the same path been rounded.
    pub rounded: Value,
}

/// The [`Observer`] that makes operations exact. The others round their exact operands' result.
pub struct Exact<F> {
    /// What does the operations.
    pub calculator: Calculator,
    /// Says whether the operation that the user sees at a place is exact.
    pub is_exact: F,
    /// The first comparison or conversion to an integer that rounding would have changed.
    pub divergence: Option<Span>,
    /// The last float returned to the function that the run started in.
    pub returned: Option<Shadowed>,
}

type Shadow = Option<Rc<Shadowed>>;

impl<F: FnMut(Span) -> bool> Exact<F> {
    /// An observer that has seen nothing.
    pub fn new(calculator: Calculator, is_exact: F) -> Self {
        Self {
            calculator,
            is_exact,
            divergence: None,
            returned: None,
        }
    }

    fn compute(&mut self, op: Op, step: &mut Step<Shadow>) -> Shadow {
        let result = step.result?;
        let is_exact = op.rounds() && (self.is_exact)(step.user_span());
        if let Op::Raises(_, Exception::Overflow | Exception::Underflow | Exception::Inexact) = op
            && is_exact
        {
            step.result = Some(false.into());
        }
        if !is_exact && step.operands.iter().all(|(_, shadow)| shadow.is_none()) {
            return None;
        }
        let (mut values, mut reals) = (SmallVec::<[_; 3]>::new(), SmallVec::<[_; 3]>::new());
        for operand in &*step.operands {
            let Shadowed { exact, rounded } = unpack(operand);
            values.push(rounded);
            reals.push(exact);
        }
        let rounded = eval(op, step.rounding, &values);
        match self.calculator.apply(op, step.rounding, &values, &reals)? {
            Answer::Value(value) => {
                if value != rounded {
                    self.divergence.get_or_insert_with(|| step.user_span());
                }
                step.result = Some(value);
                None
            }
            Answer::Real(mut exact) => {
                let nearest = exact.round(result.sort().format()?, step.rounding);
                if op.rounds() && !is_exact {
                    exact = Real::of(nearest);
                }
                step.result = Some(nearest);
                Some(Rc::new(Shadowed { exact, rounded }))
            }
        }
    }
}

fn unpack((value, shadow): &(Value, Shadow)) -> Shadowed {
    match shadow {
        Some(shadowed) if shadowed.rounded.sort() == value.sort() => Shadowed::clone(shadowed),
        _ => Shadowed {
            exact: Real::of(*value),
            rounded: *value,
        },
    }
}

impl<F: FnMut(Span) -> bool> Observer<'_> for Exact<F> {
    type Shadow = Shadow;

    fn spoil(shadow: &mut Shadow) {
        *shadow = None;
    }

    fn observe(&mut self, step: &mut Step<Shadow>) -> Shadow {
        let action = match step.origin {
            Origin::Instruction(instruction) => &instruction.action,
            Origin::Terminator(terminator) => {
                let operand = step.operands.first()?;
                if let (Transfer::Return(_), Sort::Float(_), 2) =
                    (&terminator.transfer, operand.0.sort(), step.stack.len())
                {
                    self.returned = Some(unpack(operand));
                }
                return operand.1.clone();
            }
        };
        match action {
            Action::Compute { op, .. } => self.compute(*op, step),
            Action::Assign { .. } => step.operands[0].1.clone(),
            Action::Store { .. } => step.operands[1].1.clone(),
            Action::Load { .. } | Action::Choose { .. } => {
                let (stored, shadow) = step.earlier.take()?;
                shadow.filter(|_| step.result.map(Value::bits) == Some(stored.bits()))
            }
            _ => None,
        }
    }
}
