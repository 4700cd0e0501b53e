//! Laurent series about zero, for what no identity helps. The recurrences are those of Knuth, "The
//! Art of Computer Programming", volume 2, section 4.7.

use super::samples::exact;
use super::term::{Operator, Term};
use crate::tuning::{FORMULA_PRECISION as BITS, SERIES_LENGTH, SERIES_TERMS, SERIES_WORK};
use fpverify_cfa::work::charge;
use fpverify_cfa::{LibmFunction as F, RoundingMode};
use fpverify_interpreter::exact::{Answer, Calculator, Real};

/// Polynomials of several degrees that approach a function of nothing but `variable` near zero.
pub(super) fn polynomials(term: &Term, variable: &Term) -> Vec<Term> {
    let Some(series) = Series::of(term, variable).map(Series::trimmed) else {
        return Vec::new();
    };
    let has_gaps = series.terms.iter().skip(1).step_by(2).all(Real::is_zero);
    let stride = 1 + usize::from(has_gaps);
    let all: Vec<_> = series
        .terms
        .iter()
        .step_by(stride)
        .map(Real::to_f64)
        .collect();
    let power = |degree: usize| vec![variable.clone(); degree];
    let horner = |length: usize| {
        let mut numbers = all.get(..length)?.iter().rev().map(|&it| Term::number(it));
        let last = numbers.next()?;
        let sum = numbers.fold(last, |rest, number| {
            let step = Term::product(1.0, power(stride));
            Operator::Add.of([number, Operator::Mul.of([step, rest])])
        });
        let leading = Term::product(1.0, power(series.order.unsigned_abs()));
        Some(match series.order {
            0 => sum,
            1.. => Operator::Mul.of([leading, sum]),
            _ => Operator::Div.of([sum, leading]),
        })
    };
    match all.iter().all(|it| it.is_finite()) {
        true => SERIES_TERMS.into_iter().filter_map(horner).collect(),
        false => Vec::new(),
    }
}

/// The known coefficients, from that of the power `order` up.
#[derive(Clone)]
struct Series {
    order: isize,
    terms: Vec<Real>,
}

fn whole(number: usize) -> Real {
    Real::from(number as i128)
}

/// A sum in which only noise is left is zero.
fn plus(a: &Real, b: &Real) -> Real {
    match a.shared_bits(&b.negated()) > BITS as i64 * 3 / 4 {
        true => whole(0),
        false => a.plus(b, BITS),
    }
}

/// The coefficient at `at` of a product, as far as the second factor is known.
fn convolution(a: &[Real], b: &[Real], at: usize) -> Real {
    let pairs = b.iter().take(at + 1).enumerate();
    pairs.fold(whole(0), |sum, (k, b)| {
        plus(&sum, &a[at - k].times(b, BITS))
    })
}

impl Series {
    fn monomial(coefficient: Real, order: isize) -> Self {
        let mut terms = vec![whole(0); SERIES_LENGTH];
        terms[0] = coefficient;
        Self { order, terms }
    }

    fn of(term: &Term, variable: &Term) -> Option<Self> {
        if term == variable {
            return Some(Self::monomial(whole(1), 1));
        } else if term.is_constant() {
            return Some(Self::monomial(exact(term, &[])?, 0));
        }
        charge(SERIES_WORK);
        let (operator, operands) = term.applied()?;
        let a = Self::of(&operands[0], variable)?;
        let b = || Self::of(&operands[1], variable);
        match operator {
            Operator::Add => Some(a.plus(&b()?)),
            Operator::Sub => Some(a.plus(&b()?.negated())),
            Operator::Mul => Some(a.times(&b()?)),
            Operator::Div => a.over(&b()?),
            Operator::Neg => Some(a.negated()),
            Operator::Sqrt => a.power(&Self::monomial(whole(1).shifted(-1), 0)),
            Operator::Call(F::Pow) => a.power(&b()?),
            Operator::Call(function) => a.call(function),
        }
    }

    fn trimmed(mut self) -> Self {
        let zeros = self.terms.iter().take_while(|it| it.is_zero()).count();
        self.terms.drain(..zeros);
        self.order += zeros as isize;
        self
    }

    /// The coefficients from a power that is no higher than its order.
    fn from(&self, order: isize) -> Vec<Real> {
        let zeros = vec![whole(0); self.order.abs_diff(order)];
        [zeros, self.terms.clone()].concat()
    }

    fn negated(&self) -> Self {
        let terms = self.terms.iter().map(Real::negated).collect();
        Self { terms, ..*self }
    }

    fn plus(&self, other: &Self) -> Self {
        let order = self.order.min(other.order);
        let pairs = self.from(order).into_iter().zip(other.from(order));
        let terms = pairs.map(|(a, b)| plus(&a, &b)).collect();
        Self { order, terms }.trimmed()
    }

    fn times(&self, other: &Self) -> Self {
        let known = 0..self.terms.len().min(other.terms.len());
        Self {
            order: self.order + other.order,
            terms: known
                .map(|at| convolution(&self.terms, &other.terms, at))
                .collect(),
        }
    }

    fn over(&self, divisor: &Self) -> Option<Self> {
        let (divisor, mut terms) = (divisor.clone().trimmed(), Vec::new());
        let first = divisor.terms.first()?;
        for at in 0..self.terms.len().min(divisor.terms.len()) {
            let known = convolution(&divisor.terms, &terms, at);
            terms.push(plus(&self.terms[at], &known.negated()).over(first, BITS));
        }
        Some(Self {
            order: self.order - divisor.order,
            terms,
        })
    }

    fn power(&self, exponent: &Self) -> Option<Self> {
        self.call(F::Log)?.times(exponent).call(F::Exp)
    }

    fn call(&self, function: F) -> Option<Self> {
        let terms = Some(self).filter(|it| it.order >= 0)?.from(0);
        let (first, rest) = terms.split_first()?;
        let slopes = rest
            .iter()
            .zip(1..)
            .map(|(it, k)| it.times(&whole(k), BITS));
        let slope = Self {
            order: 0,
            terms: slopes.collect(),
        };
        let at_centre = |function| {
            let (op, centre) = (Operator::Call(function).op(), [first.clone()]);
            match Calculator::new(BITS).apply(op, RoundingMode::NearestEven, &[], &centre)? {
                Answer::Real(real) => Some(real).filter(Real::is_finite),
                Answer::Value(_) => None,
            }
        };
        let integral = |slope: Self| {
            let slopes = Some(slope).filter(|it| it.order >= 0)?.from(0).into_iter();
            let rest = slopes.zip(1..).map(|(it, k)| it.over(&whole(k), BITS));
            let terms = [at_centre(function)?].into_iter().chain(rest).collect();
            Some(Self { order: 0, terms })
        };
        // Two functions of which each is the derivative of the other, but for a sign.
        let pair = |functions: [F; 2], is_circular: bool| {
            let [mut a, mut b] = [
                vec![at_centre(functions[0])?],
                vec![at_centre(functions[1])?],
            ];
            for at in 0..slope.terms.len() {
                let next = |of| convolution(&slope.terms, of, at).over(&whole(at + 1), BITS);
                let (for_a, for_b) = (next(&b), next(&a));
                a.push(for_a);
                b.push(if is_circular { for_b.negated() } else { for_b });
            }
            Some([a, b].map(|terms| Self { order: 0, terms }))
        };
        let one = Self::monomial(whole(1), 0);
        let circular = || pair([F::Sin, F::Cos], true);
        let hyperbolic = || pair([F::Sinh, F::Cosh], false);
        match function {
            F::Exp => pair([F::Exp; 2], false).map(|[exp, _]| exp),
            F::Expm1 => Some(self.call(F::Exp)?.plus(&one.negated())),
            F::Sin => circular().map(|[sine, _]| sine),
            F::Cos => circular().map(|[_, cosine]| cosine),
            F::Tan => circular().and_then(|[sine, cosine]| sine.over(&cosine)),
            F::Sinh => hyperbolic().map(|[sine, _]| sine),
            F::Cosh => hyperbolic().map(|[_, cosine]| cosine),
            F::Tanh => hyperbolic().and_then(|[sine, cosine]| sine.over(&cosine)),
            F::Log => integral(slope.over(self)?),
            F::Log1p => integral(slope.over(&one.plus(self))?),
            F::Atan => integral(slope.over(&one.plus(&self.times(self)))?),
            F::Atanh => integral(slope.over(&one.plus(&self.times(self).negated()))?),
            F::Asin => {
                let half = Self::monomial(whole(1).shifted(-1), 0);
                integral(slope.over(&one.plus(&self.times(self).negated()).power(&half)?)?)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::rules::parsed;
    use super::*;

    #[test]
    fn polynomials_agree_with_their_functions_near_zero() {
        let functions = [
            "- / 1 a / 1 tan a",
            "/ - a sin a - a tanh a",
            "/ - expm1 a log1p a * a a",
            "- sqrt + 4 a pow cosh a 1.5",
            "/ - asin a atan a - atanh a sinh a",
            "/ - cos a exp a * a * a a",
        ];
        for term in functions.map(parsed) {
            let longest = polynomials(&term, &Term::Leaf(0)).pop().unwrap();
            for x in [-0.03, 0.05] {
                let [wanted, found] = [&term, &longest].map(|it| exact(it, &[x.into()]).unwrap());
                assert!(wanted.shared_bits(&found) >= 50, "{term:?}");
            }
        }
        assert!(polynomials(&parsed("- log a a"), &Term::Leaf(0)).is_empty());
    }
}
