//! A small pivot in Gaussian elimination.
//!
//! Partial pivoting keeps every multiplier within 1 (Higham, "Accuracy and Stability of Numerical
//! Algorithms", 2002, chapter 9). A large one makes terms that swamp the other rows, and cancel later.

use crate::case::Case;
use crate::expression::Expression;
use crate::runs::number;
use crate::trace::StepId;
use crate::tuning::LARGE_MULTIPLIER;
use fpverify_cfa::syntax::Form;
use fpverify_cfa::{FloatOp, Op};

/// Whether a step divides an element of an array by a much smaller one of the same array, and the
/// quotient then scales what is subtracted from that array.
pub(super) fn is_small_pivot(case: &Case, id: StepId) -> bool {
    let step = &case.trace.steps[id];
    let divides = step.op() == Some(Op::Float(FloatOp::Div));
    let size = if divides {
        number(step.value).abs()
    } else {
        0.0
    };
    let Some(statement) = step
        .statement
        .filter(|_| size >= LARGE_MULTIPLIER && size.is_finite())
    else {
        return false;
    };
    let mut all = case.source.expressions(statement).into_iter();
    let sides = all
        .find(|it| it.span().focus == step.span.focus)
        .and_then(Expression::sides);
    let Some([Some(matrix), Some(other)]) = sides.map(|it| it.map(array)) else {
        return false;
    };
    let is_update = |it: Expression| {
        let update = it.sides_of("-=").or(it.sides_of("-"));
        update.is_some_and(|[row, term]| {
            let factors = term.sides_of("*").into_iter().flatten();
            [Some(row), factors.rev().find(|&it| array(it).is_some())]
                .iter()
                .all(|it| it.and_then(array).as_ref() == Some(&matrix))
        })
    };
    let beside = case
        .slice
        .statements
        .keys()
        .filter(|&&it| case.owners[it] == case.owners[statement]);
    matrix == other
        && beside
            .flat_map(|&it| case.source.expressions(it))
            .any(is_update)
}

/// What an element is of, however many subscripts it has.
fn array(element: Expression) -> Option<String> {
    let element = Some(element.bare()).filter(|it| it.form() == Form::Subscript)?;
    let whole = *element.operands().first()?;
    array(whole).or_else(|| Some(whole.to_string()))
}
