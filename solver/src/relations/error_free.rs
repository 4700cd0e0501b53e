//! The operations of the error-free transformations, which do not round. The theorems are in Muller
//! et al., "Handbook of Floating-Point Arithmetic", sections 4.3 and 4.4. They hold when rounding
//! to nearest, for finite values, and those on sums also where these are subnormal.

use super::order::comparison_facts;
use super::scene::Scene;
use fpverify_cfa::{FloatOp, Op};
use fpverify_domains::polynomial::{Atom, Interval};
use fpverify_domains::reals::Sign;
use fpverify_domains::rounding::is_nearest;
use fpverify_domains::view::Signed;
use fpverify_encoder::{Node, Term};

/// The longest chain of exact operations in a transformation.
const DEPTH: u32 = 4;

/// Whether a finite term is known to be the exact result of its operation.
pub(super) fn is_exact(scene: &Scene, term: Term) -> bool {
    let sums = Sums { scene, like: term };
    sums.is_exact(term.into(), DEPTH) || is_error_of_product(scene, term) == Some(true)
}

/// The sums that are rounded to nearest in the format of one term.
struct Sums<'a> {
    scene: &'a Scene<'a>,
    like: Term,
}

impl Sums<'_> {
    /// The two summands of such a sum, or of its negative, in either order. Ties are broken alike
    /// for both signs.
    fn parts(&self, Signed { term, sign }: Signed) -> Option<[[Signed; 2]; 2]> {
        let terms = self.scene.terms;
        let Node::Apply {
            op: Op::Float(op @ (FloatOp::Add | FloatOp::Sub)),
            mode,
            operands,
        } = *terms.node(term)
        else {
            return None;
        };
        if !is_nearest(mode) || terms.sort(term) != terms.sort(self.like) {
            return None;
        }
        let (a, b) = (
            self.scene.signed(operands[0])? * sign,
            self.scene.signed(operands[1])? * sign,
        );
        let b = if op == FloatOp::Sub { -b } else { b };
        Some([[a, b], [b, a]])
    }

    fn each(&self, sum: Signed) -> impl Iterator<Item = [Signed; 2]> {
        self.parts(sum).into_iter().flatten()
    }

    /// If a value is `(a + b) - a` as it is computed: that sum, `a` and `b`.
    fn recoveries(&self, value: Signed) -> impl Iterator<Item = [Signed; 3]> {
        self.each(value).flat_map(move |[sum, taken]| {
            self.each(sum)
                .filter(move |&[a, _]| a == -taken)
                .map(move |[a, b]| [sum, a, b])
        })
    }

    fn is_exact(&self, value: Signed, depth: u32) -> bool {
        // Dekker's Fast2Sum.
        let is_dekker = self
            .recoveries(value)
            .any(|[_, a, b]| self.is_no_smaller(a.term, b.term));
        // Knuth's TwoSum: with `v = s - a`, none of `s - v`, `b - v` and `a - (s - v)` is rounded.
        let is_knuth = |[kept, other]: [Signed; 2]| {
            self.recoveries(-other)
                .any(|[sum, _, b]| kept == sum || kept == b)
                || self.each(-other).any(|[sum, less]| {
                    self.recoveries(-less)
                        .any(|[own, a, _]| own == sum && a == kept)
                })
        };
        is_dekker
            || self.each(value).any(is_knuth)
            || depth > 0 && self.is_error_of_sum(value, depth - 1)
    }

    /// Whether the exact result of a sum is `a + b - s`, with `s` the rounded `a + b`. That is a float.
    fn is_error_of_sum(&self, value: Signed, depth: u32) -> bool {
        let (mut pending, mut left) = (
            Vec::from_iter(self.each(value).take(1).flatten()),
            Vec::new(),
        );
        for _ in 0..1 << DEPTH {
            let Some(part) = pending.pop() else { break };
            match (self.parts(part), left.iter().position(|&it| it == -part)) {
                (Some([parts, _]), _) if self.is_exact(part, depth) => pending.extend(parts),
                (_, Some(at)) => drop(left.swap_remove(at)),
                _ => left.push(part),
            }
        }
        let (true, &[x, y, z]) = (pending.is_empty(), &left[..]) else {
            return false;
        };
        let orders = [[x, y, z], [y, z, x], [z, x, y]];
        orders
            .into_iter()
            .any(|[s, a, b]| self.each(-s).any(|parts| parts == [a, b]))
    }

    /// Whether `|a| >= |b|`, by their ranges or by a comparison.
    fn is_no_smaller(&self, a: Term, b: Term) -> bool {
        let scene = self.scene;
        let bounds = |term| scene.bounds(Atom::Value(term));
        let is_size_of = |size: Signed, term| match scene.terms.operands_of(size.term, Op::FAbs) {
            Some([inner, ..]) if inner == term => size.sign == Sign::Plus,
            _ => size.term == term && (bounds(term) * size.sign).is_positive(false),
        };
        let users = |term| scene.ranges.graph.users(term).iter().copied();
        let sizes = users(a).filter(|&it| scene.terms.operands_of(it, Op::FAbs).is_some());
        let mut facts = sizes
            .chain([a])
            .flat_map(users)
            .filter_map(|it| comparison_facts(scene, it))
            .flatten();
        bounds(b).abs().is_at_most(bounds(a).abs().end(Sign::Minus))
            || facts.any(|fact| is_size_of(fact.above, a) && is_size_of(fact.below, b))
    }
}

/// Whether a term is `fma(a, b, -(a * b))`, well above underflow.
fn is_error_of_product(scene: &Scene, term: Term) -> Option<bool> {
    let terms = scene.terms;
    let format = terms.sort(term).format()?;
    let operands = terms.operands_of(term, Op::Float(FloatOp::Fma))?;
    let [a, b, product] = [
        scene.signed(operands[0])?,
        scene.signed(operands[1])?,
        scene.signed(operands[2])?,
    ];
    let Node::Apply {
        op: Op::Float(FloatOp::Mul),
        mode,
        operands,
    } = *terms.node(product.term)
    else {
        return None;
    };
    let (x, y) = (scene.signed(operands[0])?, scene.signed(operands[1])?);
    let least = Interval::power_of_two(format.min_exponent() + format.precision() as i32 + 1);
    Some(
        is_nearest(mode)
            && terms.sort(product.term) == terms.sort(term)
            && ([a.term, b.term] == [x.term, y.term] || [a.term, b.term] == [y.term, x.term])
            && a.sign * b.sign == -(x.sign * y.sign * product.sign)
            && least.is_at_most(
                scene
                    .bounds(Atom::Value(product.term))
                    .abs()
                    .end(Sign::Minus),
            ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use fpverify_cfa::range::Range;
    use fpverify_cfa::{Exception, Format, Id, RoundingMode, Sort, Value, eval};
    use fpverify_domains::Propagator;
    use fpverify_encoder::Terms;

    /// The operands of each step of TwoSum and TwoProduct, by position after the two inputs.
    const STEPS: [(FloatOp, [usize; 3]); 9] = [
        (FloatOp::Add, [0, 1, 0]),
        (FloatOp::Sub, [2, 0, 0]),
        (FloatOp::Sub, [2, 3, 0]),
        (FloatOp::Sub, [1, 3, 0]),
        (FloatOp::Sub, [0, 4, 0]),
        (FloatOp::Add, [5, 6, 0]),
        (FloatOp::Mul, [0, 1, 0]),
        (FloatOp::Sub, [0, 0, 0]),
        (FloatOp::Fma, [0, 1, 8]),
    ];

    /// Those transformations, with some steps changed, on all inputs of small formats.
    #[test]
    fn what_is_called_exact_is() {
        let mut found = [0; STEPS.len()];
        for seed in 0..24 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let format = [(4, 2), (3, 3), (4, 3)].map(|(e, p)| Format::new(e, p).unwrap())
                [seed as usize % 3];
            let (sort, mut terms) = (Sort::Float(format), Terms::default());
            let mut made = vec![terms.variable(sort), terms.variable(sort)];
            for (op, places) in STEPS {
                let mut operands = places.map(|at| {
                    made[if rng.u8(..16) == 0 {
                        rng.usize(..made.len())
                    } else {
                        at
                    }]
                });
                if op == FloatOp::Fma && rng.u8(..4) > 0 {
                    operands[2] = terms.apply(Op::FNeg, &operands[2..]);
                }
                let op = if op == FloatOp::Sub && rng.u8(..12) == 0 {
                    FloatOp::Add
                } else {
                    op
                };
                let mode = RoundingMode::ALL
                    .get(rng.usize(..30))
                    .copied()
                    .unwrap_or_default();
                made.push(terms.apply_verbatim(Op::Float(op), mode, &operands[..op.arity()]));
            }
            for bits in 0..1 << (2 * sort.width()) {
                let input = |at: usize| Value::new(sort, bits >> (sort.width() as usize * at));
                let values = terms.evaluate(|variable| input(variable.index()));
                let graph = fpverify_domains::Graph::new(&terms, &made, false);
                let ranges =
                    Propagator::within(&terms, graph, |it| Range::constant(input(it.index())));
                let scene = Scene::new(&terms, &ranges);
                for (count, &term) in found.iter_mut().zip(&made[2..]) {
                    if let node @ Node::Apply {
                        op: Op::Float(op),
                        mode,
                        ..
                    } = terms.node(term)
                        && scene.is_finite(term)
                        && is_exact(&scene, term)
                    {
                        let operands = Vec::from_iter(node.operands().iter().map(|&it| values[it]));
                        let is_rounded =
                            eval(Op::Raises(*op, Exception::Inexact), *mode, &operands);
                        assert!(!is_rounded.is_true(), "seed {seed}, {bits:#x}, {term:?}");
                        *count += 1;
                    }
                }
            }
        }
        assert!(
            [1, 2, 3, 4, 5, 8].iter().all(|&step| found[step] > 1000),
            "{found:?}"
        );
    }
}
