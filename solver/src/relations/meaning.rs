//! How a finite term follows from its operands, in real arithmetic.

use super::interval::{Interval, Sign};
use super::polynomial::{Atom, Polynomial};
use super::rounding::{Grid, Origin, Rounding};
use super::scene::{Scene, Signed, fits, has_whole_top};
use fpverify_cfa::{FloatOp, LibmFunction, Op, RoundingMode, Sort, libm};
use fpverify_encoder::{Node, Term};

/// How many operations are looked through for whole numbers.
const WHOLE_DEPTH: u32 = 3;

pub(super) enum Meaning {
    /// Only its range is known.
    Opaque,
    Rounded(Rounded),
    /// It is one of two values.
    Either(Either),
}

pub(super) struct Rounded {
    pub op: Op,
    pub exact: Exact,
    /// Bounds on the exact result.
    pub bounds: Interval,
    pub rounding: Rounding,
}

/// A result before it is rounded.
pub(super) enum Exact {
    Polynomial(Polynomial),
    /// The divisor is not zero.
    Quotient(Polynomial, Polynomial),
    Root(Polynomial),
    /// The sine or cosine of a term.
    Wave(Term),
}

pub(super) struct Either {
    pub arms: [Signed; 2],
    /// Terms with the same condition take the arm at the same position.
    pub condition: Term,
    /// `Plus` if it is the greater arm, and `Minus` if it is the lesser.
    pub extreme: Option<Sign>,
}

impl Meaning {
    pub fn of(scene: &Scene, term: Term) -> Option<Self> {
        let Node::Apply { op, mode, operands } = *scene.terms.node(term) else {
            return None;
        };
        let arm = |at: usize| scene.signed(operands[at]);
        let (arms, condition, extreme) = match op {
            Op::FAbs => ([arm(0)?, -arm(0)?], term, Some(Sign::Plus)),
            Op::Float(FloatOp::Max) => ([arm(0)?, arm(1)?], term, Some(Sign::Plus)),
            Op::Float(FloatOp::Min) => ([arm(0)?, arm(1)?], term, Some(Sign::Minus)),
            Op::Select => {
                let arms = [arm(1)?, arm(2)?];
                (arms, operands[0], extreme(scene, operands[0], arms))
            }
            _ => return Rounded::of(scene, term, op, mode, operands).map(Self::Rounded),
        };
        Some(Self::Either(Either {
            arms,
            condition,
            extreme,
        }))
    }
}

/// Whether a selection is the greater or the lesser of its arms, by comparing them.
fn extreme(scene: &Scene, condition: Term, arms: [Signed; 2]) -> Option<Sign> {
    let literal = fpverify_domains::Literal::new(scene.terms, condition, true);
    let Node::Apply {
        op: Op::FLt | Op::FLe | Op::SLt,
        operands: [less, greater, _],
        ..
    } = *scene.terms.node(literal.term)
    else {
        return None;
    };
    let mut sides = [scene.signed(greater)?, scene.signed(less)?];
    if !literal.truth {
        sides.reverse();
    }
    if arms == sides {
        Some(Sign::Plus)
    } else {
        (arms == [sides[1], sides[0]]).then_some(Sign::Minus)
    }
}

impl Rounded {
    fn of(
        scene: &Scene,
        term: Term,
        op: Op,
        mode: RoundingMode,
        operands: [Term; 3],
    ) -> Option<Self> {
        use FloatOp::*;
        let operand = |at: usize| Some(scene.polynomial(scene.signed(operands[at])?));
        let (a, sort) = (operand(0)?, scene.terms.sort(term));
        let is_natural = || scene.evaluate(&a).is_positive(false);
        let exact = match op {
            Op::Add | Op::Float(Add) => Exact::Polynomial(&a + &operand(1)?),
            Op::Sub | Op::Float(Sub) => Exact::Polynomial(&a - &operand(1)?),
            Op::Mul | Op::Float(Mul) => Exact::Polynomial(&a * &operand(1)?),
            Op::Float(Fma) => Exact::Polynomial(&(&a * &operand(1)?) + &operand(2)?),
            Op::Float(Convert(_) | RoundToIntegral(_)) => Exact::Polynomial(a),
            Op::Float(FromInt { signed, .. } | ToInt { signed, .. }) if signed || is_natural() => {
                Exact::Polynomial(a)
            }
            Op::Float(Div) => Exact::Quotient(a, operand(1)?),
            Op::SDiv if scene.evaluate(&operand(1)?).is_positive(true) => {
                Exact::Quotient(a, operand(1)?)
            }
            Op::Float(Sqrt) => Exact::Root(a),
            Op::Float(Libm(function @ (LibmFunction::Sin | LibmFunction::Cos))) => {
                let error = libm::absolute_error(function, sort.format()?, mode, 1.0);
                let rounding = Rounding::Library(Interval::reals(-error, error));
                let near = scene.bounds(Atom::Value(term)) + Interval::reals(-error, error);
                return Some(Self {
                    op,
                    exact: Exact::Wave(operands[0]),
                    bounds: Interval::reals(-1.0, 1.0).meet(near),
                    rounding,
                });
            }
            _ => return None,
        };
        let from_operands = match &exact {
            Exact::Polynomial(polynomial) => scene.evaluate(polynomial),
            Exact::Quotient(a, b) => match (scene.evaluate(a) * scene.evaluate(b)).sign() {
                Some(sign) => Interval::reals(0.0, f64::INFINITY) * sign,
                None => Interval::reals(f64::NEG_INFINITY, f64::INFINITY),
            },
            _ => Interval::reals(0.0, f64::INFINITY),
        };
        let (grid, mode) = match (op, sort) {
            (Op::Float(RoundToIntegral(fixed)), Sort::Float(format)) => {
                has_whole_top(format).then_some((Grid::Integers, fixed.unwrap_or(mode)))?
            }
            (_, Sort::Float(format)) => (Grid::Floats(format), mode),
            _ => (op == Op::SDiv || fits(from_operands, sort.width()))
                .then_some((Grid::Integers, RoundingMode::TowardZero))?,
        };
        let is_sum = matches!(op, Op::Float(Add | Sub));
        let bounds = from_operands.meet(grid.preimage(scene.ranges.range(term), is_sum)?);
        let scale = || match op {
            Op::Float(Mul) => (0..2).find_map(|at| operand(at)?.as_constant()),
            Op::Float(Div) => operand(1)?.as_constant(),
            _ => None,
        };
        let doublings = scale()
            .and_then(|scale| scale.doublings_of(Interval::one()))
            .map(|count| if op == Op::Float(Div) { -count } else { count });
        let origin = match op {
            Op::Float(Add | Sub | Mul | Fma | FromInt { .. })
                if scene.is_whole(term, WHOLE_DEPTH) =>
            {
                Origin::Whole
            }
            Op::Add | Op::Sub | Op::Mul => Origin::Whole,
            _ if is_sum => Origin::Sum,
            _ => doublings.map_or(Origin::Other, Origin::Scaling),
        };
        Some(Self {
            op,
            exact,
            bounds,
            rounding: Rounding::new(origin, grid, mode, bounds)?,
        })
    }
}
