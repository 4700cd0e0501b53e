//! Identities of the reals that move a subtraction to where it can be done on paper.

use super::term::{Operator, Term};
use std::collections::BTreeMap;

/// Each operator comes before its operands; `~` negates. A sum or a product matches in either
/// order. Some hold only where both sides are defined, or for one sign: the samples decide.
const IDENTITIES: &str = "
    - sqrt a sqrt b        = / - a b + sqrt a sqrt b
    - sqrt a b             = / - a * b b + sqrt a b
    - a sqrt b             = / - * a a b + a sqrt b
    + a sqrt b             = / - b * a a - sqrt b a
    - cbrt a cbrt b        = / - a b + * cbrt a + cbrt a cbrt b * cbrt b cbrt b
    - hypot a b a          = / * b b + hypot a b a
    sqrt + * a a * b b     = hypot a b
    sqrt + * a a 1         = hypot a 1
    sqrt * a b             = * sqrt a sqrt b
    pow a 2                = * a a
    - * a a * b b          = * - a b + a b
    - * a a 1              = * - a 1 + a 1
    - 1 * a a              = * - 1 a + 1 a
    - * a b * a c          = * a - b c
    + * a b * a c          = * a + b c
    - * a b a              = * a - b 1
    - a * a b              = * a - 1 b
    - / a c / b c          = / - a b c
    - / a b / c d          = / - * a d * c b * b d
    + / a b / c d          = / + * a d * c b * b d
    - / a b c              = / - a * c b b
    - a / b c              = / - * a c b c
    + a / b c              = / + * a c b c
    / + a b c              = + / a c / b c
    / * a b c              = * a / b c
    / a * b c              = / / a b c
    - exp a 1              = expm1 a
    - 1 exp a              = ~ expm1 a
    - exp a exp b          = * exp b expm1 - a b
    - exp a exp ~ a        = * 2 sinh a
    + exp a exp ~ a        = * 2 cosh a
    * exp a exp b          = exp + a b
    / exp a exp b          = exp - a b
    / exp a + b exp a      = / 1 + 1 * b exp ~ a
    / exp a + exp a exp b  = / 1 + 1 exp - b a
    - cosh a 1             = * * 2 sinh / a 2 sinh / a 2
    - pow a b 1            = expm1 * b log a
    - 1 pow a b            = ~ expm1 * b log a
    pow + 1 a b            = exp * b log1p a
    - pow a c pow b c      = * pow b c expm1 * c log1p / - a b b
    - pow a c pow b c      = * ~ pow a c expm1 * ~ c log1p / - a b b
    log a                  = log1p - a 1
    log / a b              = log1p / - a b b
    log / a b              = - log a log b
    log * a b              = + log a log b
    log exp a              = a
    log + 1 exp a          = + a log1p exp ~ a
    log + exp a exp b      = + a log1p exp - b a
    - log a log b          = log1p / - a b b
    - log a log b          = log / a b
    log + a sqrt + * a a 1 = asinh a
    log + a sqrt - * a a 1 = acosh a
    - 1 cos a              = * * 2 sin / a 2 sin / a 2
    - cos a 1              = * * -2 sin / a 2 sin / a 2
    + 1 cos a              = * * 2 cos / a 2 cos / a 2
    - 1 * cos a cos a      = * sin a sin a
    - 1 * sin a sin a      = * cos a cos a
    - sin a sin b          = * * 2 cos + b / - a b 2 sin / - a b 2
    - cos a cos b          = * * -2 sin + b / - a b 2 sin / - a b 2
    - tan a tan b          = / sin - a b * cos a cos b
    - atan a atan b        = atan2 - a b + 1 * a b
    - 1 tanh a             = / 2 + 1 exp * 2 a
    - 1 erf a              = erfc a
    - 1 erfc a             = erf a
";

pub(super) struct Rules(Vec<[Term; 2]>);

type Bindings<'t> = BTreeMap<usize, &'t Term>;

impl Rules {
    pub fn new() -> Self {
        let identities = IDENTITIES.lines().filter_map(|line| line.split_once('='));
        Self(identities.map(|(a, b)| [a, b].map(parsed)).collect())
    }

    /// The terms that one use of a rule makes, anywhere in a term.
    pub fn steps(&self, term: &Term) -> Vec<Term> {
        let mut all = Vec::new();
        for part in term.subterms() {
            let mut forms = self.at_root(part);
            forms.extend(self.at_pairs(part));
            all.extend(forms.iter().map(|form| term.replaced(part, form)));
        }
        all
    }

    fn at_root(&self, term: &Term) -> Vec<Term> {
        let mut forms = Vec::new();
        for [pattern, form] in &self.0 {
            let ways = matches(pattern, term, Bindings::new());
            forms.extend(ways.iter().map(|bindings| filled(form, bindings)));
        }
        forms
    }

    /// Brings any two terms of a sum together, as they are or with a rule applied.
    fn at_pairs(&self, term: &Term) -> Vec<Term> {
        let (parts, mut forms) = (term.summands(), Vec::new());
        for second in 0..parts.len() {
            for first in 0..second {
                let mut rest = parts.clone();
                let (b, a) = (rest.remove(second), rest.remove(first));
                let is_negated = a.0 && b.0;
                let pair = Term::sum([a, b].map(|it| (it.0 != is_negated, it.1)).into());
                for form in self.at_root(&pair).into_iter().chain([pair]) {
                    forms.push(Term::sum([&[(is_negated, form)], &rest[..]].concat()));
                }
            }
        }
        forms
    }
}

/// A term in the notation of the rules.
pub(super) fn parsed(text: &str) -> Term {
    fn next<'a>(words: &mut impl Iterator<Item = &'a str>) -> Term {
        let word = words.next().expect("each operator has its operands");
        match (
            word.parse(),
            Operator::named(word, 2),
            Operator::named(word, 1),
        ) {
            _ if word == "~" => Operator::Neg.of([next(words)]),
            (Ok(value), ..) => Term::number(value),
            (_, Some(binary), _) => binary.of([next(words), next(words)]),
            (_, _, Some(unary)) => unary.of([next(words)]),
            _ => Term::Leaf(usize::from(word.as_bytes()[0] - b'a')),
        }
    }
    next(&mut text.split_whitespace())
}

/// Every way to extend some bindings so that a pattern becomes a term.
fn matches<'t>(pattern: &Term, term: &'t Term, mut bindings: Bindings<'t>) -> Vec<Bindings<'t>> {
    let (Some((operator, patterns)), Some((own, operands))) = (pattern.applied(), term.applied())
    else {
        let fits = match *pattern {
            Term::Leaf(name) => *bindings.entry(name).or_insert(term) == term,
            _ => pattern == term,
        };
        return Vec::from_iter(fits.then_some(bindings));
    };
    if operator != own {
        return Vec::new();
    }
    let orders = 1 + usize::from(matches!(own, Operator::Add | Operator::Mul));
    let in_order = |shift: usize| {
        let pairs = patterns.iter().zip(operands.iter().cycle().skip(shift));
        pairs.fold(vec![bindings.clone()], |ways, (pattern, operand)| {
            let ways = ways.into_iter();
            ways.flat_map(|way| matches(pattern, operand, way))
                .collect()
        })
    };
    (0..orders).flat_map(in_order).collect()
}

fn filled(form: &Term, bindings: &Bindings) -> Term {
    match form {
        Term::Leaf(name) => bindings[name].clone(),
        _ => form.map(|it| filled(it, bindings)),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{samples::exact, simplify::simplified};
    use super::*;

    #[test]
    fn the_sides_of_each_rule_are_equal_and_stay_so_when_simplified() {
        for point in [[1.7, 0.6, 0.35, 2.9], [3.25, 1.1, 4.0, 0.01]] {
            let value = |term: &Term| exact(term, &point.map(Into::into)).unwrap();
            for [pattern, form] in &Rules::new().0 {
                let simple = simplified(form);
                for other in [form, &simple] {
                    assert!(value(pattern).shared_bits(&value(other)) > 200, "{other:?}");
                }
            }
        }
    }
}
