//! Polynomials in the values of terms, with coefficients that are only known to be in intervals.

mod interval;

pub use interval::Interval;

use crate::reals::Sign;
use fpverify_encoder::Term;
use smallvec::SmallVec;
use std::ops::{Add, Mul, Sub};

/// A real number that has one value in each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// A term that is certainly finite. An integer is read as signed.
    Value(Term),
    /// The result of such a term's operation before it is rounded.
    Exact(Term),
}

/// A product of atoms, in descending order and with repetition.
pub type Monomial = SmallVec<[Atom; 4]>;

/// The greatest common divisor.
pub fn common(a: &Monomial, b: &Monomial) -> Monomial {
    without(a, &without(a, b))
}

/// A monomial with each atom of `divisor` taken out once, where it has it.
pub fn without(monomial: &Monomial, divisor: &Monomial) -> Monomial {
    let mut rest = monomial.clone();
    for atom in divisor {
        if let Some(at) = rest.iter().position(|own| own == atom) {
            rest.remove(at);
        }
    }
    rest
}

/// A sum of distinct monomials, in descending order. A coefficient may differ from run to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<(Monomial, Interval)>);

impl Polynomial {
    /// Each monomial with its coefficient, which is not zero.
    pub fn summands(&self) -> &[(Monomial, Interval)] {
        &self.0
    }

    /// The atoms, each once: exact results first, and in each kind the newest first.
    pub fn atoms(&self) -> Vec<Atom> {
        let mut atoms: Vec<_> = self
            .0
            .iter()
            .flat_map(|(atoms, _)| atoms)
            .copied()
            .collect();
        atoms.sort_unstable_by(|a, b| b.cmp(a));
        atoms.dedup();
        atoms
    }

    /// Its value, if it is a constant other than zero.
    pub fn as_constant(&self) -> Option<Interval> {
        match &self.0[..] {
            [(monomial, constant)] if monomial.is_empty() => Some(*constant),
            _ => None,
        }
    }

    /// The polynomial that goes with each power of an atom, from the zeroth.
    pub fn by_powers_of(&self, atom: Atom) -> Vec<Self> {
        let mut parts = vec![Self::default()];
        for (monomial, coefficient) in &self.0 {
            let others: Monomial = monomial.iter().copied().filter(|&a| a != atom).collect();
            let power = monomial.len() - others.len();
            parts.resize(parts.len().max(power + 1), Self::default());
            parts[power].0.push((others, *coefficient));
        }
        parts
            .into_iter()
            .map(|part| part.0.into_iter().collect())
            .collect()
    }

    /// The sum of `parts[k]` times `x^k`.
    pub fn horner<'a>(parts: impl DoubleEndedIterator<Item = &'a Self>, x: &Self) -> Self {
        parts.rfold(Self::default(), |sum, part| &(&sum * x) + part)
    }

    /// The polynomial with another in place of an atom.
    pub fn substituting(&self, atom: Atom, replacement: &Self) -> Self {
        Self::horner(self.by_powers_of(atom).iter(), replacement)
    }

    /// The polynomial times a number.
    pub fn times(&self, factor: Interval) -> Self {
        self * &Self::from(factor)
    }
}

impl FromIterator<(Monomial, Interval)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, Interval)>>(summands: I) -> Self {
        let mut summands: Vec<_> = summands.into_iter().collect();
        summands.sort_by(|a, b| b.0.cmp(&a.0));
        summands.dedup_by(|later, earlier| {
            let is_alike = later.0 == earlier.0;
            if is_alike {
                earlier.1 = earlier.1 + later.1;
            }
            is_alike
        });
        summands.retain(|&(_, coefficient)| coefficient != Interval::ZERO);
        Self(summands)
    }
}

impl From<Interval> for Polynomial {
    fn from(constant: Interval) -> Self {
        Self::from_iter([(Monomial::new(), constant)])
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self(vec![(Monomial::from_elem(atom, 1), Interval::one())])
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.iter().chain(&other.0).cloned().collect()
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self + &(other * Sign::Minus)
    }
}

impl Mul<Sign> for &Polynomial {
    type Output = Polynomial;

    fn mul(self, sign: Sign) -> Polynomial {
        let signed = |(monomial, coefficient): &(Monomial, Interval)| {
            (monomial.clone(), *coefficient * sign)
        };
        Polynomial(self.0.iter().map(signed).collect())
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let products = self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| {
                let mut atoms: Monomial = left.iter().chain(right).copied().collect();
                atoms.sort_unstable_by(|a, b| b.cmp(a));
                (atoms, *a * *b)
            })
        });
        products.collect()
    }
}
