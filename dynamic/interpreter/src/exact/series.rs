//! The series that the functions of `math.h` reduce to. Operands are finite.

use super::real::Real;
use fpverify_cfa::RoundingMode::NearestEven;
use std::cell::RefCell;
use std::thread::LocalKey;

/// A working precision, in bits.
#[derive(Clone, Copy)]
pub(super) struct Working(pub u64);

/// A constant, to the most bits that have been asked for.
pub(super) type Cache = RefCell<(u64, Real)>;

thread_local! {
    static PI: Cache = const { RefCell::new((0, Real::NAN)) };
    static LN_2: Cache = const { RefCell::new((0, Real::NAN)) };
}

pub(super) fn whole(number: i64) -> Real {
    i128::from(number).into()
}

impl Working {
    pub fn add(self, a: &Real, b: &Real) -> Real {
        a.plus(b, self.0)
    }

    pub fn sub(self, a: &Real, b: &Real) -> Real {
        a.minus(b, self.0)
    }

    pub fn mul(self, a: &Real, b: &Real) -> Real {
        a.times(b, self.0)
    }

    pub fn div(self, a: &Real, b: &Real) -> Real {
        a.over(b, self.0)
    }

    pub fn sqrt(self, a: &Real) -> Real {
        a.root(2, self.0)
    }

    /// The sum of a series, in which `next(term, n)` gives the term at `n` from the one before,
    /// and `share(term, n)` what that adds. It ends at the first that is too small to count.
    pub fn series(
        self,
        first: Real,
        next: impl Fn(&Real, i64) -> Real,
        share: impl Fn(&Real, i64) -> Real,
    ) -> Real {
        let (mut sum, mut term) = (first.clone(), first);
        for position in 1.. {
            term = next(&term, position);
            sum = self.add(&sum, &share(&term, position));
            let sizes = sum.exponent().zip(term.exponent());
            if sizes.is_none_or(|(sum, term)| sum - term > self.0 as i64) {
                break;
            }
        }
        sum
    }

    /// The sum of a series whose terms have the ratio `factor / divisor(n)`.
    pub fn ratio_series(self, first: Real, factor: &Real, divisor: impl Fn(i64) -> i64) -> Real {
        let next = |term: &Real, n| self.div(&self.mul(term, factor), &whole(divisor(n)));
        self.series(first, next, |term, _| term.clone())
    }

    /// The inverse tangent of a small number, or its hyperbolic one.
    fn small_atan(self, x: &Real, hyperbolic: bool) -> Real {
        let square = self.mul(x, x).with_sign(!hyperbolic);
        let share = |power: &Real, n| self.div(power, &whole(2 * n + 1));
        self.series(x.clone(), |power, _| self.mul(power, &square), share)
    }

    pub fn constant(self, cache: &'static LocalKey<Cache>, compute: fn(Self) -> Real) -> Real {
        cache.with_borrow_mut(|(bits, value)| {
            if *bits < self.0 {
                *bits = self.0.next_multiple_of(512);
                *value = compute(Self(*bits + 32));
            }
            value.clone().shorten(self.0)
        })
    }

    pub fn pi(self) -> Real {
        self.constant(&PI, |w| {
            let [a, b] = [5, 239].map(|n| w.small_atan(&w.div(&whole(1), &whole(n)), false));
            w.sub(&a.shifted(4), &b.shifted(2))
        })
    }

    pub fn ln_2(self) -> Real {
        self.constant(&LN_2, |w| {
            w.small_atan(&w.div(&whole(1), &whole(3)), true).shifted(1)
        })
    }

    pub fn expm1(self, x: &Real) -> Real {
        let halvings = match x.exponent() {
            None => return x.clone(),
            Some(0..) => return self.sub(&self.exp(x), &whole(1)),
            Some(exponent) => (exponent + self.0.isqrt() as i64).max(0),
        };
        let small = x.shifted(-halvings);
        let start = self.ratio_series(small.clone(), &small, |n| n + 1);
        (0..halvings).fold(start, |e, _| self.mul(&e, &self.add(&e, &whole(2))))
    }

    pub fn exp(self, x: &Real) -> Real {
        if x.exponent() > Some(50) || !x.is_finite() {
            return Real::of_f64((x.stand_in() * f64::INFINITY).exp());
        }
        let wide = Self(self.0 + 64);
        let doublings = x.over(&wide.ln_2(), 64).to_integral(NearestEven);
        let rest = wide.sub(x, &wide.mul(&doublings, &wide.ln_2()));
        let power = self.add(&self.expm1(&rest), &whole(1));
        power.shifted(doublings.to_i64())
    }

    /// For `x` of -1 or more.
    pub fn log1p(self, x: &Real) -> Real {
        if x.exponent() >= Some(-1) || !x.is_finite() {
            return self.log(&self.add(x, &whole(1)));
        }
        let ratio = self.div(x, &self.add(x, &whole(2)));
        self.small_atan(&ratio, true).shifted(1)
    }

    /// For `x` of 0 or more.
    pub fn log(self, x: &Real) -> Real {
        let Some(exponent) = x.exponent() else {
            return Real::of_f64(x.stand_in().ln());
        };
        let exponent = exponent + i64::from(x.shifted(-exponent).to_f64() > 1.4);
        let near_one = self.log1p(&self.sub(&x.shifted(-exponent), &whole(1)));
        self.add(&near_one, &self.mul(&whole(exponent), &self.ln_2()))
    }

    pub fn atan(self, x: &Real) -> Real {
        if !x.is_finite() {
            return self.mul(&self.pi().shifted(-1), &Real::of_f64(x.stand_in().signum()));
        }
        let (mut x, mut halvings) = (x.clone(), 0);
        while x.exponent() > Some(-4) {
            let secant = self.sqrt(&self.add(&self.mul(&x, &x), &whole(1)));
            (x, halvings) = (self.div(&x, &self.add(&secant, &whole(1))), halvings + 1);
        }
        self.small_atan(&x, false).shifted(halvings)
    }

    /// The sine of `x` plus a number of right angles.
    pub fn sine(self, x: &Real, right_angles: i64) -> Real {
        /// No format has larger numbers, and reducing one would take too long.
        const MAX_EXPONENT: i64 = 1 << 15;
        let exponent = x.exponent().unwrap_or(0).max(0);
        if exponent > MAX_EXPONENT {
            return Real::NAN;
        }
        let wide = Self(self.0 + exponent as u64 + x.length() + 32);
        let right = wide.pi().shifted(-1);
        let count = wide.div(x, &right).to_integral(NearestEven);
        let rest = self.sub(x, &wide.mul(&count, &right));
        let quadrant = (count.remainder(&whole(4), NearestEven).to_i64() + right_angles) & 3;
        let square = self.mul(&rest, &rest).negated();
        let value = match quadrant & 1 {
            0 => self.ratio_series(rest, &square, |n| 2 * n * (2 * n + 1)),
            _ => self.ratio_series(whole(1), &square, |n| 2 * n * (2 * n - 1)),
        };
        if quadrant < 2 { value } else { value.negated() }
    }

    /// Whether the asymptotic series of `erfc` reaches this precision at `x`.
    fn is_far(self, x: &Real) -> bool {
        x.to_f64().powi(2) > self.0 as f64
    }

    pub fn erf(self, x: &Real) -> Real {
        if self.is_far(x) {
            let size = self.sub(&whole(1), &self.erfc(&x.with_sign(false)));
            return size.with_sign(x.negative);
        }
        let square = self.mul(x, x);
        let sum = self.ratio_series(x.shifted(1), &square.shifted(1), |n| 2 * n + 1);
        self.div(&sum, &self.mul(&self.exp(&square), &self.sqrt(&self.pi())))
    }

    pub fn erfc(self, x: &Real) -> Real {
        if x.negative {
            return self.sub(&whole(1), &self.erf(x));
        } else if !self.is_far(x) {
            let cancelled = (1.5 * x.to_f64().powi(2)) as u64;
            return self.sub(&whole(1), &Self(self.0 + cancelled).erf(x));
        }
        let square = Self(self.0 + 64).mul(x, x);
        let divisor = square.shifted(1).negated();
        let next = |term: &Real, n| self.div(&self.mul(term, &whole(2 * n - 1)), &divisor);
        let sum = self.series(whole(1), next, |term, _| term.clone());
        let scale = self.mul(x, &self.sqrt(&self.pi()));
        self.div(&self.mul(&sum, &self.exp(&square.negated())), &scale)
    }

    /// The logarithm of the size of the gamma function, away from its poles.
    pub fn log_gamma(self, x: &Real) -> Real {
        let w = Self(2 * self.0);
        if x.negative {
            let fraction = w.sub(x, &x.to_integral(NearestEven));
            let sine = w.sine(&w.mul(&fraction, &w.pi()), 0).with_sign(false);
            let mirrored = self.log_gamma(&w.sub(&whole(1), x));
            return w.sub(&w.log(&w.div(&w.pi(), &sine)), &mirrored);
        } else if *x == whole(1) || *x == whole(2) {
            return whole(0);
        }
        // Spouge's formula for the factorial of x, whose error is below (2 pi)^-terms.
        let terms = self.0 as i64 * 2 / 5;
        let (e, mut sum) = (w.exp(&whole(1)), w.sqrt(&w.pi().shifted(1)));
        let mut scale = w.exp(&whole(terms - 1));
        for k in 1..terms {
            let base = whole(terms - k);
            let weight = w.mul(&w.div(&base.power(k, w.0), &w.sqrt(&base)), &scale);
            sum = w.add(&sum, &w.div(&weight, &w.add(x, &whole(k))));
            scale = w.div(&scale, &w.mul(&e, &whole(-k)));
        }
        let shifted = w.add(x, &whole(terms));
        let growth = w.mul(&w.add(x, &whole(1).shifted(-1)), &w.log(&shifted));
        w.add(&w.sub(&growth, &shifted), &w.log(&w.div(&sum, x)))
    }
}
