//! The affine form of each operation, from those of its operands.
//!
//! A form describes a float, or the signed reading of an integer, wherever all assumptions hold.
//! Only terms that are certainly finite have one.

use super::Affine;
use super::form::{Form, above};
use fpverify_domains::propagation::Rule;
use fpverify_domains::propagation::{Guarded, Propagator};
use fpverify_domains::reals::{middle_and_radius, move_to_whole, power_of_two, rounding_error};
use fpverify_cfa::{FloatOp, Format, LibmFunction, Op, RoundingMode, Sort, libm};
use fpverify_encoder::{Node, Term};

/// A form, and what else was learnt in making it.
#[derive(Clone, Copy)]
pub(super) struct Derived {
    pub form: Form,
    /// Bounds that may be tighter than those of the form.
    pub bounds: [f64; 2],
    /// With a sign of 1, the result is at least these two; with -1, at most.
    pub extremum: Option<(f64, [Form; 2])>,
}

impl From<Form> for Derived {
    fn from(form: Form) -> Self {
        Self {
            form,
            bounds: form.bounds(),
            extremum: None,
        }
    }
}

/// An operand: its form, and bounds that are at least as tight.
#[derive(Clone, Copy)]
struct Real {
    form: Form,
    low: f64,
    high: f64,
}

impl Real {
    fn within(form: Form, [low, high]: [f64; 2]) -> Self {
        let [least, most] = form.bounds();
        Self {
            form,
            low: low.max(least),
            high: high.min(most),
        }
    }

    /// The middle and a bound on the distance from it.
    fn spread(&self) -> (f64, f64) {
        middle_and_radius((self.low, self.high))
    }

    fn size(&self) -> f64 {
        self.low.abs().max(self.high.abs())
    }
}

/// Each of these steps makes a quotient right to one more order.
const QUOTIENT_STEPS: usize = 4;

impl Affine {
    fn real(&self, ranges: &Propagator, term: Term) -> Option<Real> {
        let [low, high] = ranges.reals[term];
        self.forms[term]
            .filter(|_| low <= high)
            .map(|form| Real { form, low, high })
    }

    pub(super) fn derive(&mut self, ranges: &Propagator, term: Term) -> Option<Derived> {
        let sort = ranges.range(term).sort();
        match &ranges.graph.rules[term] {
            Rule::Fixed | Rule::Variable => None,
            Rule::Sum(sum) => {
                let error = sum.extent(&ranges.reals)?.error;
                let unknown = Form::around(0.0, f64::INFINITY);
                let parts = sum
                    .parts()
                    .map(|(weight, term)| (weight, self.forms[term].unwrap_or(unknown)));
                Some(self.store.combine(parts).widened(error).into())
            }
            Rule::Guarded(guarded) => self.guarded(ranges, guarded),
            &Rule::Apply {
                op: Op::Select,
                operands,
                ..
            } => self.select(ranges, operands),
            &Rule::Apply { op, mode, operands } => {
                let operand = |at: usize| self.real(ranges, operands[at.min(op.arity() - 1)]);
                let reals = [operand(0)?, operand(1)?, operand(2)?];
                let same = operands[0] == operands[1];
                match (op, sort) {
                    (Op::Float(op), Sort::Float(format)) => {
                        self.float(op, format, mode, reals, same)
                    }
                    (Op::FNeg, _) => Some(self.negated(reals[0]).form.into()),
                    (Op::FAbs, _) => {
                        let negated = self.negated(reals[0]);
                        Some(self.extremum(1.0, reals[0], negated))
                    }
                    (_, Sort::Int(width)) => self.integer(op, width, reals, same),
                    _ => None,
                }
            }
        }
        .filter(|derived| derived.form.is_finite())
    }

    fn float(
        &mut self,
        op: FloatOp,
        format: Format,
        mode: RoundingMode,
        [a, b, c]: [Real; 3],
        same: bool,
    ) -> Option<Derived> {
        let exact = match op {
            FloatOp::Add => self.sum(a, 1.0, b),
            FloatOp::Sub => self.sum(a, -1.0, b),
            FloatOp::Mul => self.product(a, b, same),
            FloatOp::Div => self.quotient(a, b)?,
            FloatOp::Fma => {
                let product = self.product(a, b, same);
                self.sum(product, 1.0, c)
            }
            FloatOp::Sqrt if a.low > 0.0 => self.root(a),
            FloatOp::Convert(_) | FloatOp::FromInt { signed: true, .. } => a,
            FloatOp::FromInt { .. } if a.low >= 0.0 => a,
            FloatOp::Max => return Some(self.extremum(1.0, a, b)),
            FloatOp::Min => return Some(self.extremum(-1.0, a, b)),
            FloatOp::RoundToIntegral(fixed) => {
                rounding_error(format, mode, a.size() + 1.0)?;
                return Some(self.whole(a, fixed.unwrap_or(mode)).into());
            }
            FloatOp::Libm(function) if function.arity() == 1 => {
                let exact = self.library(function, a)?;
                let error = libm::absolute_error(function, format, mode, exact.size());
                return Some(exact.form.widened(error).into());
            }
            _ => return None,
        };
        let error =
            rounding_error(format, mode, exact.size()).filter(|_| exact.form.is_finite())?;
        let bounds = [
            (exact.low - error).next_down(),
            (exact.high + error).next_up(),
        ];
        Some(Derived {
            form: exact.form.widened(error),
            bounds,
            extremum: None,
        })
    }

    fn integer(&mut self, op: Op, width: u8, [a, b, _]: [Real; 3], same: bool) -> Option<Derived> {
        let exact = match op {
            Op::Add => self.sum(a, 1.0, b).form,
            Op::Sub => self.sum(a, -1.0, b).form,
            Op::Mul => self.product(a, b, same).form,
            Op::Not => self
                .store
                .combine([(-1.0, a.form), (-1.0, Form::around(1.0, 0.0))]),
            Op::SignExtend(_) | Op::Extract { low: 0, .. } => a.form,
            Op::ZeroExtend(_) if a.low >= 0.0 => a.form,
            Op::Shl if b.low == b.high && (0.0..128.0).contains(&b.low) => {
                self.store.combine([(power_of_two(b.low as i32), a.form)])
            }
            Op::AShr | Op::LShr
                if b.low == b.high
                    && (0.0..128.0).contains(&b.low)
                    && (op == Op::AShr || a.low >= 0.0) =>
            {
                self.store.combine([
                    (power_of_two(-b.low as i32), a.form),
                    (1.0, Form::interval(-1.0, 0.0)),
                ])
            }
            Op::SDiv => {
                let quotient = self.quotient(a, b)?;
                self.whole(quotient, RoundingMode::TowardZero)
            }
            Op::Float(FloatOp::ToInt { signed, .. }) if signed || a.low >= 0.0 => {
                self.whole(a, RoundingMode::TowardZero)
            }
            _ => return None,
        };
        let ([low, high], limit) = (exact.bounds(), power_of_two(i32::from(width) - 1));
        (low >= -limit && high < limit).then(|| exact.into())
    }

    fn negated(&mut self, a: Real) -> Real {
        Real {
            form: self.store.combine([(-1.0, a.form)]),
            low: -a.high,
            high: -a.low,
        }
    }

    /// `a + sign * b`, the sign being 1 or -1.
    fn sum(&mut self, a: Real, sign: f64, b: Real) -> Real {
        let (low, high) = if sign > 0.0 {
            (b.low, b.high)
        } else {
            (-b.high, -b.low)
        };
        let form = self.store.combine([(1.0, a.form), (sign, b.form)]);
        Real::within(form, [(a.low + low).next_down(), (a.high + high).next_up()])
    }

    fn product(&mut self, a: Real, b: Real, square: bool) -> Real {
        // a b = n a + m b - m n + (a - m)(b - n)
        let ((mut m, reach_a), (mut n, reach_b)) = (a.spread(), b.spread());
        let most = above(reach_a * reach_b);
        let mut rest = Form::interval(if square { 0.0 } else { -most }, most);
        if self.polynomial && a.form.radius > 0.0 && b.form.radius > 0.0 {
            let curved = self.store.product_of_deviations(&a.form, &b.form);
            if curved.error < rest.error {
                (m, n, rest) = (a.form.center, b.form.center, curved);
            }
        }
        let form = self.store.combine([
            (n, a.form),
            (m, b.form),
            (-m, Form::around(n, 0.0)),
            (1.0, rest),
        ]);
        let size = above(a.size() * b.size());
        Real::within(form, [-size, size])
    }

    fn quotient(&mut self, a: Real, b: Real) -> Option<Real> {
        if b.low <= 0.0 && b.high >= 0.0 {
            return None;
        }
        // a / b = q + (a - q b) s + (a - q b)(1 / b - s), for any q and s.
        let inverse = Form::interval((1.0 / b.high).next_down(), (1.0 / b.low).next_up());
        let mut q = Form::around(a.spread().0 / b.spread().0, 0.0);
        let mut excess = self.store.combine([(1.0, a.form), (-q.center, b.form)]);
        if self.polynomial && b.form.radius > 0.0 && inverse.error < 0.25 * inverse.center.abs() {
            for _ in 0..QUOTIENT_STEPS {
                let better = self.store.combine([(1.0, q), (inverse.center, excess)]);
                q = self.store.truncated(better);
                let product = self.product(Real::within(q, q.bounds()), b, false);
                excess = self.store.combine([(1.0, a.form), (-1.0, product.form)]);
            }
        }
        let rest = above((excess.center.abs() + excess.radius + excess.error) * inverse.error);
        let form = self
            .store
            .combine([(inverse.center, excess), (1.0, q)])
            .widened(rest);
        let size = above(a.size() / b.low.abs().min(b.high.abs()));
        form.is_finite().then(|| Real::within(form, [-size, size]))
    }

    fn root(&mut self, a: Real) -> Real {
        let root = |x: f64| (x.sqrt().next_down(), x.sqrt().next_up());
        let slopes = (
            (0.5 / root(a.high).1).next_down(),
            (0.5 / root(a.low).0).next_up(),
        );
        let form = self.mean_value(a, slopes, [a.low, a.spread().0, a.high].map(root));
        Real::within(form, [root(a.low).0, root(a.high).1])
    }

    fn library(&mut self, function: LibmFunction, a: Real) -> Option<Real> {
        let at = |x| libm::true_value(function, x, x);
        let samples = [at(a.low)?, at(a.spread().0)?, at(a.high)?];
        let form = self.mean_value(a, libm::derivative(function, a.low, a.high)?, samples);
        self.store.work += 400;
        Some(Real::within(
            form,
            libm::true_value(function, a.low, a.high)?.into(),
        ))
    }

    /// A function with a derivative within `slopes`, and these values at the ends and the middle.
    fn mean_value(&mut self, a: Real, slopes: (f64, f64), samples: [(f64, f64); 3]) -> Form {
        let (slope, (middle, reach)) = (Form::interval(slopes.0, slopes.1), a.spread());
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (x, (least, most)) in [a.low, middle, a.high].into_iter().zip(samples) {
            let parts = [
                (1.0, Form::interval(least, most)),
                (-slope.center, Form::around(x, 0.0)),
            ];
            let offset = self.store.combine(parts);
            if !offset.is_finite() {
                return offset;
            }
            (low, high) = (low.min(offset.bounds()[0]), high.max(offset.bounds()[1]));
        }
        // Every argument is within half the reach of a sample.
        let offset = Form::interval(low, high).widened(above(0.5 * reach * slope.error));
        self.store.combine([(slope.center, a.form), (1.0, offset)])
    }

    /// Rounded to a whole number.
    fn whole(&mut self, a: Real, mode: RoundingMode) -> Form {
        let (low, high) = move_to_whole(mode, a.low < 0.0, a.high > 0.0);
        self.store
            .combine([(1.0, a.form), (1.0, Form::interval(low, high))])
    }

    /// The greater of two reals, or with a sign of -1 the lesser.
    fn extremum(&mut self, sign: f64, a: Real, b: Real) -> Derived {
        let (ahead, behind) = if sign > 0.0 { (a, b) } else { (b, a) };
        let Real {
            form: lead,
            mut low,
            mut high,
        } = self.sum(ahead, -1.0, behind);
        if low < 0.0 && high > 0.0 && !self.envelopes.is_empty() {
            (low, high) = (
                low.max(self.least(1.0, lead)),
                high.min(-self.least(-1.0, lead)),
            );
        }
        if low >= 0.0 || high <= 0.0 {
            return if low >= 0.0 { a.form } else { b.form }.into();
        }
        // The result is b + sign * max(lead, 0), and that maximum lies just above a line.
        let slope = (high / (high - low)).clamp(0.0, 1.0);
        let gap = Form::interval(0.0, above((-slope * low).max((1.0 - slope) * high)));
        let form = self
            .store
            .combine([(1.0, b.form), (sign * slope, lead), (sign, gap)]);
        Derived {
            extremum: Some((sign, [a.form, b.form])),
            ..form.into()
        }
    }

    fn guarded(&mut self, ranges: &Propagator, guarded: &Guarded) -> Option<Derived> {
        let operands = [guarded.condition(), guarded.arm(true), guarded.arm(false)];
        let [left, right] = guarded.sides();
        if ranges.range(operands[0]).as_truth().is_none()
            && matches!(guarded.comparison, Op::FLt | Op::FLe | Op::SLt)
            && let Some((a, b)) = self
                .real(ranges, operands[1])
                .zip(self.real(ranges, operands[2]))
        {
            let is_zero = |term: Term| ranges.reals[term] == [0.0; 2];
            let equal = |x, y| x == y || is_zero(x) && is_zero(y);
            // Whether an arm stands for the lesser side, and so the other arm for the greater.
            let is_left = |truth: bool| {
                let negates = |truth: bool, side| matches!(guarded.arms[usize::from(truth)], Some(Node::Apply { op: Op::FNeg, operands, .. }) if operands[0] == side);
                let (own, other) = (guarded.arm(truth), guarded.arm(!truth));
                equal(own, left) && (equal(other, right) || is_zero(right) && negates(!truth, left))
                    || other == right && is_zero(left) && negates(truth, right)
            };
            if is_left(true) || is_left(false) {
                return Some(self.extremum(if is_left(true) { -1.0 } else { 1.0 }, a, b));
            }
        }
        self.select(ranges, operands)
    }

    fn select(
        &mut self,
        ranges: &Propagator,
        [condition, then, otherwise]: [Term; 3],
    ) -> Option<Derived> {
        if let Some(truth) = ranges.range(condition).as_truth() {
            return Some(self.forms[if truth { then } else { otherwise }]?.into());
        }
        let (a, b) = (self.real(ranges, then)?, self.real(ranges, otherwise)?);
        let apart = self.sum(a, -1.0, b).size();
        Some(
            self.store
                .combine([(0.5, a.form), (0.5, b.form)])
                .widened(above(0.5 * apart))
                .into(),
        )
    }
}
