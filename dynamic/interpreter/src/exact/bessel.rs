//! The Bessel functions of orders 0 and 1, of a positive number.
//!
//! The formulas are 9.1.10, 9.1.11 and 9.2.5 of Abramowitz and Stegun, "Handbook of Mathematical
//! Functions", 1964.

use super::real::Real;
use super::series::{Cache, Working, whole};
use std::cell::RefCell;

thread_local! {
    static EULER: Cache = const { RefCell::new((0, Real::NAN)) };
}

impl Working {
    pub fn bessel_j(self, order: i64, x: &Real) -> Real {
        match self.for_ascending(x) {
            Some(w) => w.ascending(order, x)[0].clone(),
            None => self.hankel(order, x, order),
        }
    }

    pub fn bessel_y(self, order: i64, x: &Real) -> Real {
        let Some(w) = self.for_ascending(x) else {
            return self.hankel(order, x, order + 1);
        };
        let [j, weighted] = w.ascending(order, x);
        let leading = w.mul(&w.add(&w.log(&x.shifted(-1)), &w.euler()), &j);
        let rest = w.add(&weighted, &w.div(&whole(order), x));
        w.div(&w.sub(&leading, &rest).shifted(1), &w.pi())
    }

    /// The precision that makes up for what the ascending series cancels. None if the terms of
    /// Hankel's expansion get small enough: the least is about `exp(-2 x)`.
    fn for_ascending(self, x: &Real) -> Option<Self> {
        let x = x.to_f64();
        (x < 0.4 * self.0 as f64).then(|| Self(self.0 + (1.5 * x) as u64))
    }

    fn ascending(self, order: i64, x: &Real) -> [Real; 2] {
        let half = x.shifted(-1);
        let first = half.power(order, self.0);
        self.harmonic_series(order, first, &self.mul(&half, &half).negated())
    }

    /// The sum of terms with the ratio `factor / (k (k + order))`, and their sum with the mean of
    /// the harmonic numbers of `k` and `k + order` for weights.
    fn harmonic_series(self, order: i64, mut term: Real, factor: &Real) -> [Real; 2] {
        let mut weight = whole(order);
        let (mut sum, mut weighted) = (term.clone(), self.mul(&term, &weight));
        for k in 1.. {
            let divisor = whole(k * (k + order));
            term = self.div(&self.mul(&term, factor), &divisor);
            weight = self.add(&weight, &self.div(&whole(2 * k + order), &divisor));
            sum = self.add(&sum, &term);
            weighted = self.add(&weighted, &self.mul(&term, &weight));
            let sizes = sum.exponent().zip(term.exponent());
            if sizes.is_some_and(|(sum, term)| sum - term > self.0 as i64) || term.is_zero() {
                break;
            }
        }
        [sum, weighted.shifted(-1)]
    }

    /// Euler's constant (Brent and McMillan, "Some New Algorithms for High-Precision Computation of
    /// Euler's Constant", 1980).
    fn euler(self) -> Real {
        self.constant(&EULER, |w| {
            let n = w.0 as i64 / 5 + 1;
            let [sum, weighted] = w.harmonic_series(0, whole(1), &whole(n * n));
            w.sub(&w.div(&weighted, &sum), &w.log(&whole(n)))
        })
    }

    /// Hankel's expansion, with a phase that lags by so many right angles and a half.
    fn hankel(self, order: i64, x: &Real, lag: i64) -> Real {
        let (sine, cosine) = (self.sine(x, 4 - lag), self.sine(x, 5 - lag));
        let (even, odd) = (self.add(&cosine, &sine), self.sub(&cosine, &sine));
        let waves = [even.clone(), odd.clone(), even.negated(), odd.negated()];
        let (mut sum, mut term) = (even, whole(1));
        for k in 1.. {
            let growth = whole(4 * order * order - (2 * k - 1) * (2 * k - 1));
            term = self.div(&self.mul(&term, &growth), &self.mul(x, &whole(8 * k)));
            sum = self.add(&sum, &self.mul(&term, &waves[k as usize % 4]));
            if term.exponent() < Some(-(self.0 as i64)) {
                break;
            }
        }
        self.div(&sum, &self.sqrt(&self.mul(&self.pi(), x)))
    }
}
