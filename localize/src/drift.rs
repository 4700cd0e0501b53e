//! How far each float of a run is from what exact arithmetic would give on the same path.

use crate::tuning::{EXACT_PRECISION, FOLLOWING_EXACTLY};
use fpverify_cfa::work::{self, Work};
use fpverify_cfa::{Action, Exception, FloatOp, Op, Span, Value, eval};
use fpverify_interpreter::exact::{Answer, Calculator, Real};
use fpverify_interpreter::{Observer, Origin, Step};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A float that rounding has changed.
#[derive(Debug, PartialEq)]
pub(crate) struct Inexact {
    pub value: Value,
    pub exact: Real,
    /// Where it was computed.
    pub span: Span,
}

/// The shadow of a scalar: none if it is exact.
pub(crate) type Drift = Option<Rc<Inexact>>;

/// `log2(1 + error in ULPs)`, at most the format's precision.
pub(crate) fn bits_lost(value: Value, exact: &Real) -> f64 {
    let precision = value.sort().format().map_or(0, |format| format.precision());
    (1.0 + exact.error_in_ulps(value))
        .log2()
        .min(precision.into())
}

/// Follows the exact values through a run, as far as a fixed amount of work goes.
#[derive(Default)]
pub(crate) struct Tracker {
    spent: Work,
    /// How often each operation has rounded, if that is wanted.
    pub roundings: Option<FxHashMap<Span, usize>>,
}

impl Tracker {
    /// One for a run that is joined in the middle, whose exact values nobody can know.
    pub fn lost() -> Self {
        Self {
            spent: Work::MAX,
            roundings: None,
        }
    }

    /// Whether it has given up. No shadow means anything from then on.
    pub fn is_lost(&self) -> bool {
        self.spent > FOLLOWING_EXACTLY
    }

    /// The drift of what a step computes, loads, stores or returns.
    pub fn follow<S>(&mut self, step: &Step<S>, drift: impl Fn(&S) -> &Drift) -> Drift {
        let of =
            |(value, shadow): &(Value, S)| drift(shadow).clone().filter(|it| it.value == *value);
        let action = match step.origin {
            _ if self.is_lost() => return None,
            Origin::Instruction(instruction) => &instruction.action,
            Origin::Terminator(_) => return of(step.operands.first()?),
        };
        let op = match *action {
            Action::Assign { .. } => return of(&step.operands[0]),
            Action::Store { .. } => return of(&step.operands[1]),
            Action::Load { .. } | Action::Choose { .. } => {
                return of(step.earlier.as_ref()?).filter(|it| Some(it.value) == step.result);
            }
            Action::Compute { op: Op::Select, .. } => {
                return of(&step.operands[if step.operands[0].0.is_true() { 1 } else { 2 }]);
            }
            Action::Compute { op, .. } => op,
            _ => return None,
        };
        let value = step.result.filter(|it| it.sort().format().is_some())?;
        let is_libm = matches!(op, Op::Float(FloatOp::Libm(_)));
        let exact = |it: &(Value, S)| of(it).map_or_else(|| Real::of(it.0), |it| it.exact.clone());
        let (values, reals): (Vec<_>, Vec<_>) =
            step.operands.iter().map(|it| (it.0, exact(it))).unzip();
        let mut calculator = Calculator::new(EXACT_PRECISION);
        let (answer, spent) =
            work::measure(|| calculator.apply(op, step.rounding, &values, &reals));
        self.spent += spent;
        let Some(Answer::Real(exact)) = answer else {
            return None;
        };
        let (span, differs) = (
            step.user_span(),
            exact.shared_bits(&Real::of(value)) < i64::MAX,
        );
        if let (Some(roundings), Op::Float(op)) = (&mut self.roundings, op) {
            let is_inexact = || eval(Op::Raises(op, Exception::Inexact), step.rounding, &values);
            let rounds = if is_libm {
                differs
            } else {
                is_inexact().is_true()
            };
            *roundings.entry(span).or_default() += usize::from(rounds);
        }
        differs.then(|| Rc::new(Inexact { value, exact, span }))
    }
}

impl Observer<'_> for Tracker {
    type Shadow = Drift;

    fn observe(&mut self, step: &mut Step<Drift>) -> Drift {
        self.follow(step, |drift| drift)
    }
}
