//! The linear form of each smooth operation, from those of its operands.

use super::form::{Form, Storage, Weights, above};
use super::sparse::magnitude;
use crate::reals::{Sign, middle_and_radius, power_of_two};
use crate::rounding::{Grid, Rounding};
use crate::tuning::QUOTIENT_STEPS;
use crate::view::{Exact, View};
use fpverify_cfa::{LibmFunction, Sort, libm};

/// A real number: its form, and bounds that are at least as tight.
#[derive(Clone, Copy, Debug)]
pub struct Real<W> {
    /// The form.
    pub form: Form<W>,
    /// A lower bound.
    pub low: f64,
    /// An upper bound.
    pub high: f64,
}

impl<W: Weights> Real<W> {
    /// A real of which both a form and bounds are known.
    #[inline]
    pub fn within(form: Form<W>, [low, high]: [f64; 2]) -> Self {
        let [least, most] = form.bounds();
        let (low, high) = (low.max(least), high.min(most));
        Self { form, low, high }
    }

    /// A bound on its size.
    #[inline]
    pub fn size(&self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// The middle and a bound on the distance from it.
    #[inline]
    fn spread(&self) -> (f64, f64) {
        middle_and_radius((self.low, self.high))
    }

    /// The result of an operation, of this sort and known to be at most `size`. `is_square` says that
    /// the first two operands are one term. `None` if it is not smooth, or may overflow or wrap.
    #[inline]
    pub fn of_view(
        store: &mut impl Storage<Weights = W>,
        view: View,
        operands @ [a, b, _]: [&Self; 3],
        is_square: bool,
        (sort, size): (Sort, f64),
    ) -> Option<Self> {
        if view.is_unsigned && a.low < 0.0 {
            return None;
        }
        let exact = Self::of_exact(store, view.exact, operands, is_square)?;
        // Whatever is rounded to at most `size` is less than a step of the grid beyond it, and in
        // the same binade.
        let size = size.next_up();
        let [mut fall, mut rise] = match view.rounding {
            Rounding::Exact => [0.0; 2],
            Rounding::To(Grid::Floats(_), _) => view
                .rounding
                .error(exact.low.max(-size), exact.high.min(size))?,
            _ => view.rounding.error(exact.low, exact.high)?,
        };
        if let (Exact::Quotient, Sort::Int(_)) = (view.exact, sort) {
            // The remainder is less than the divisor.
            let most = (1.0 - (1.0 / b.size()).next_down()).next_up();
            (fall, rise) = (fall.max(-most), rise.min(most));
        }
        let mut result = Self {
            low: (exact.low + fall).next_down(),
            high: (exact.high + rise).next_up(),
            form: exact.form.shifted(fall, rise),
        };
        if let Sort::Int(width) = sort {
            (result.low, result.high) = (result.low.ceil(), result.high.floor());
            let limit = power_of_two(i32::from(width) - 1);
            return (-limit <= result.low && result.high < limit).then_some(result);
        }
        Some(result)
    }

    /// The value of an expression, if that is smooth and finite within the bounds of its operands.
    #[inline]
    pub fn of_exact(
        store: &mut impl Storage<Weights = W>,
        exact: Exact,
        [a, b, c]: [&Self; 3],
        is_square: bool,
    ) -> Option<Self> {
        let result = match exact {
            Exact::Copy(Sign::Plus) => a.clone(),
            Exact::Copy(Sign::Minus) => a.negated(store),
            Exact::Magnitude if a.low >= 0.0 => a.clone(),
            Exact::Magnitude if a.high <= 0.0 => a.negated(store),
            Exact::Complement => Self::constant(-1.0).plus(store, Sign::Minus, a),
            Exact::Sum(sign) => a.plus(store, sign, b),
            Exact::Product => a.times(store, b, is_square),
            Exact::Fused => a.times(store, b, is_square).plus(store, Sign::Plus, c),
            Exact::Quotient => a.over(store, b)?,
            Exact::Root if a.low > 0.0 => a.root(store),
            Exact::Shift(sign) if b.low == b.high && (0.0..128.0).contains(&b.low) => {
                let scale = power_of_two((f64::from(sign) * b.low) as i32);
                a.times(store, &Self::constant(scale), false)
            }
            Exact::Function(function) if function.arity() == 1 => a.function(store, function)?,
            _ => return None,
        };
        result.form.is_finite().then_some(result)
    }

    fn constant(value: f64) -> Self {
        Self::within(Form::around(value, 0.0), [value; 2])
    }

    /// Its negative.
    pub fn negated(&self, store: &mut impl Storage<Weights = W>) -> Self {
        Self {
            form: store.combine([(-1.0, &self.form)]),
            low: -self.high,
            high: -self.low,
        }
    }

    /// The sum, or with `Minus` the difference.
    #[inline]
    pub fn plus(&self, store: &mut impl Storage<Weights = W>, sign: Sign, b: &Self) -> Self {
        let (low, high) = match sign {
            Sign::Plus => (b.low, b.high),
            Sign::Minus => (-b.high, -b.low),
        };
        let form = store.combine([(1.0, &self.form), (sign.into(), &b.form)]);
        Self::within(
            form,
            [(self.low + low).next_down(), (self.high + high).next_up()],
        )
    }

    /// With `m` and `n` in the middle of `a` and `b`: `a b = n a + m b - m n + (a - m)(b - n)`.
    #[inline]
    fn times(&self, store: &mut impl Storage<Weights = W>, b: &Self, is_square: bool) -> Self {
        let (a, size) = (self, above(self.size() * b.size()));
        let ((mut m, reach_a), (mut n, reach_b)) = (a.spread(), b.spread());
        if reach_a == 0.0 || reach_b == 0.0 {
            let part = if reach_a == 0.0 {
                (m, &b.form)
            } else {
                (n, &a.form)
            };
            return Self::within(store.combine([part]), [-size, size]);
        }
        let most = above(reach_a * reach_b);
        let mut rest = Form::interval(if is_square { 0.0 } else { -most }, most);
        if a.form.radius > 0.0
            && b.form.radius > 0.0
            && let Some(curved) = store.product_of_deviations([&a.form, &b.form])
            && curved.error < rest.error
        {
            (m, n, rest) = (a.form.center, b.form.center, curved);
        }
        let offset = Form::around(n, 0.0);
        let form = store.combine([(n, &a.form), (m, &b.form), (-m, &offset), (1.0, &rest)]);
        Self::within(form, [-size, size])
    }

    /// For any `q` and `s`: `a / b = q + (a - q b) s + (a - q b)(1 / b - s)`.
    fn over(&self, store: &mut impl Storage<Weights = W>, b: &Self) -> Option<Self> {
        if b.low <= 0.0 && b.high >= 0.0 {
            return None;
        }
        let (s, doubt) = middle_and_radius(((1.0 / b.high).next_down(), (1.0 / b.low).next_up()));
        let mut q = Form::around(self.spread().0 / b.spread().0, 0.0);
        let mut excess = store.combine([(1.0, &self.form), (-q.center, &b.form)]);
        if b.form.radius > 0.0 && doubt < 0.25 * s.abs() {
            for _ in 0..QUOTIENT_STEPS {
                let Some(better) = store.truncated(&excess) else {
                    break;
                };
                let better = store.combine([(1.0, &q), (s, &better)]);
                q = Form {
                    error: 0.0,
                    ..better
                };
                let product = Self::within(q.clone(), q.bounds()).times(store, b, false);
                excess = store.combine([(1.0, &self.form), (-1.0, &product.form)]);
            }
        }
        let rest = above(magnitude(excess.bounds().into()) * doubt);
        let form = store.combine([(s, excess), (1.0, q)]).widened(rest);
        let size = above(self.size() / b.low.abs().min(b.high.abs()));
        Some(Self::within(form, [-size, size]))
    }

    fn root(&self, store: &mut impl Storage<Weights = W>) -> Self {
        let root = |x: f64| (x.sqrt().next_down(), x.sqrt().next_up());
        let samples @ [first, _, last] = [self.low, self.spread().0, self.high].map(root);
        let slopes = ((0.5 / last.1).next_down(), (0.5 / first.0).next_up());
        Self::within(self.mean_value(store, slopes, samples), [first.0, last.1])
    }

    fn function(&self, store: &mut impl Storage<Weights = W>, f: LibmFunction) -> Option<Self> {
        let at = |x| libm::true_value(f, x, x);
        let samples = [at(self.low)?, at(self.spread().0)?, at(self.high)?];
        let form = self.mean_value(store, libm::derivative(f, self.low, self.high)?, samples);
        Some(Self::within(
            form,
            libm::true_value(f, self.low, self.high)?.into(),
        ))
    }

    /// A function with a derivative within `slopes`, and these values at the ends and the middle.
    fn mean_value(
        &self,
        store: &mut impl Storage<Weights = W>,
        slopes: (f64, f64),
        samples: [(f64, f64); 3],
    ) -> Form<W> {
        let ((slope, doubt), (middle, reach)) = (middle_and_radius(slopes), self.spread());
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (x, (least, most)) in [self.low, middle, self.high].into_iter().zip(samples) {
            let offset = store.combine([
                (1.0, Form::interval(least, most)),
                (-slope, Form::around(x, 0.0)),
            ]);
            if !offset.is_finite() {
                return offset;
            }
            (low, high) = (low.min(offset.bounds()[0]), high.max(offset.bounds()[1]));
        }
        // Every argument is within half the reach of a sample.
        let offset = Form::interval(low, high).widened(above(0.5 * reach * doubt));
        store.combine([(slope, &self.form), (1.0, &offset)])
    }
}
