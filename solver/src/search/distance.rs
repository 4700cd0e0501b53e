//! The branch distance: how far an input is from satisfying the goal (Tracey, Clark, Mander and
//! McDermid, "An automated framework for structural test-data generation", 1998).
//!
//! A comparison that has the wrong truth is as far off as its two sides are apart. A conjunction
//! is as far as the sum of its parts, and a disjunction as its nearest part or a chosen one.

use super::points::LANES;
use crate::Query;
use crate::simd::{Evaluator, Tape};
use crate::tuning::search::DISTANCE;
use crate::tuning::search::{DEEPEST_CASE, MOST_PARTS};
use fastrand::Rng;
use fpverify_cfa::axis::real;
use fpverify_cfa::work::charge;
use fpverify_cfa::{
    Exception, FloatClass, FloatOp, IdVec, LibmFunction, Op, RoundingMode, Sort, Value,
};
use fpverify_encoder::{Node, Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How the gap between two values is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Metric {
    /// By their difference, which suits smooth functions.
    Real,
    /// By the logarithm of the number of values between them, which suits any scale.
    Ulps,
}

enum Part {
    Atom {
        /// Positions among the roots of the tape.
        truth: usize,
        sides: Option<[usize; 2]>,
        wanted: bool,
    },
    All([usize; 2]),
    Any {
        parts: [usize; 2],
        chosen: Option<usize>,
    },
}

pub(super) struct Distance {
    /// Its first root is the goal.
    pub evaluator: Evaluator,
    /// Each comes after those that it is made of.
    parts: Vec<Part>,
    /// The number of alternatives in each part.
    breadths: Vec<f64>,
    scores: Vec<[f64; LANES]>,
    metric: Metric,
}

impl Distance {
    pub fn new(query: &Query) -> Self {
        let mut builder = Builder {
            terms: query.terms.clone(),
            roots: vec![query.goal],
            parts: Vec::new(),
        };
        let goal = builder.split_cases(query.goal);
        builder.add_parts(goal);
        let Builder {
            terms,
            roots,
            parts,
        } = builder;
        let mut breadths = Vec::<f64>::new();
        for part in &parts {
            breadths.push(match *part {
                Part::Atom { .. } => 1.0,
                Part::All([a, b]) => breadths[a].max(breadths[b]),
                Part::Any { parts: [a, b], .. } => (breadths[a] + breadths[b]).min(1e9),
            });
        }
        let evaluator = Evaluator::new(Arc::new(Tape::new(&terms, &roots)), LANES);
        Self {
            evaluator,
            scores: vec![[0.0; LANES]; parts.len()],
            parts,
            breadths,
            metric: Metric::Real,
        }
    }

    /// Sets the metric, and the chance that a disjunction aims at one part drawn at random. The
    /// nearest part may be one that is never true.
    pub fn aim(&mut self, metric: Metric, chance: f64, rng: &mut Rng) {
        self.metric = metric;
        for part in &mut self.parts {
            if let Part::Any {
                parts: [a, b],
                chosen,
            } = part
            {
                let share = self.breadths[*a] / (self.breadths[*a] + self.breadths[*b]);
                *chosen = (rng.f64() < chance).then(|| if rng.f64() < share { *a } else { *b });
            }
        }
    }

    /// The distance in each lane of the evaluator, once it has run.
    pub fn measure(&mut self) -> [f64; LANES] {
        charge(DISTANCE * self.parts.len() as u64);
        for (index, part) in self.parts.iter().enumerate() {
            let scores = &self.scores;
            self.scores[index] = match *part {
                Part::Atom {
                    truth,
                    sides,
                    wanted,
                } => {
                    let truths = &self.evaluator.truths(truth)[..LANES];
                    let mut scores =
                        std::array::from_fn(|lane| f64::from(truths[lane] ^ u32::from(wanted)));
                    if let Some([a, b]) = sides {
                        for (lane, score) in scores
                            .iter_mut()
                            .enumerate()
                            .filter(|(_, score)| **score != 0.0)
                        {
                            *score = gap(
                                self.metric,
                                self.evaluator.root(a, lane),
                                self.evaluator.root(b, lane),
                            );
                        }
                    }
                    scores
                }
                Part::All([a, b]) => std::array::from_fn(|lane| scores[a][lane] + scores[b][lane]),
                Part::Any {
                    chosen: Some(chosen),
                    ..
                } => scores[chosen],
                Part::Any { parts: [a, b], .. } => {
                    std::array::from_fn(|lane| scores[a][lane].min(scores[b][lane]))
                }
            };
        }
        self.scores[self.parts.len() - 1]
    }
}

/// Always positive, and never NaN.
#[inline]
fn gap(metric: Metric, a: Value, b: Value) -> f64 {
    const VAST: f64 = 1e100;
    let difference = (real(a) - real(b)).abs();
    if metric == Metric::Real && difference < VAST {
        return difference + f64::MIN_POSITIVE;
    }
    let steps = match a.sort() {
        Sort::Float(_) if a.is_nan() || b.is_nan() => u128::MAX,
        Sort::Float(_) => a.ordinal().abs_diff(b.ordinal()),
        _ => a.signed().abs_diff(b.signed()),
    };
    let steps = u64::try_from(steps).map_or_else(|_| steps as f64, |steps| steps as f64);
    // The bits of a float are a piecewise linear logarithm.
    let logarithm = ((steps + 2.0).to_bits() - 1f64.to_bits()) as f64 * f64::EPSILON;
    if metric == Metric::Real {
        VAST * logarithm
    } else {
        logarithm
    }
}

struct Builder {
    terms: Terms,
    roots: Vec<Term>,
    parts: Vec<Part>,
}

/// A truth value with the truth that is wanted of it.
type Literal = (Term, bool);

/// What a literal asks for: one of some alternatives, each of which is some literals together.
type Alternatives = Vec<Vec<Literal>>;

impl Builder {
    fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.terms
            .apply_verbatim(op, RoundingMode::NearestEven, operands)
    }

    /// The goal with `(c ? a : b) < k` as `c ? a < k : b < k`, so that `c` has a distance too.
    fn split_cases(&mut self, goal: Term) -> Term {
        let mut split = IdVec::<Term, Term>::default();
        for term in self.terms.ids() {
            let node = *self.terms.node(term);
            split.push(match node {
                Node::Apply { op, operands, .. } if self.terms.sort(term) == Sort::BOOL => {
                    let operands = operands.map(|operand| split[operand]);
                    match op {
                        Op::Not | Op::And | Op::Or | Op::Xor | Op::Select => {
                            self.apply(op, &operands[..op.arity()])
                        }
                        _ if op.is_comparison() => {
                            let sides = [operands[0], operands[1]];
                            self.split_comparison(op, sides, &split, DEEPEST_CASE)
                        }
                        _ => term,
                    }
                }
                _ => term,
            });
        }
        split[goal]
    }

    fn split_comparison(
        &mut self,
        op: Op,
        sides: [Term; 2],
        split: &IdVec<Term, Term>,
        depth: u32,
    ) -> Term {
        for side in 0..2 {
            if let Some(operands) = self.terms.operands_of(sides[side], Op::Select)
                && self.terms.value(sides[1 - side]).is_some()
                && self.terms.sort(sides[side]) != Sort::BOOL
                && depth > 0
            {
                let [then, otherwise] = [operands[1], operands[2]].map(|arm| {
                    let mut sides = sides;
                    sides[side] = arm;
                    self.split_comparison(op, sides, split, depth - 1)
                });
                return self.apply(Op::Select, &[split[operands[0]], then, otherwise]);
            }
        }
        if sides.iter().all(|&side| self.terms.value(side).is_some()) {
            return self.terms.apply(op, &sides);
        }
        self.apply(op, &sides)
    }

    fn alternatives(&self, (term, wanted): Literal) -> Option<Alternatives> {
        let (op, [a, b, c]) = self.terms.operation(term)?;
        let alike = |same: bool| vec![vec![(a, true), (b, same)], vec![(a, false), (b, !same)]];
        Some(match op {
            Op::Not => vec![vec![(a, !wanted)]],
            Op::And | Op::Or if wanted == (op == Op::And) => vec![vec![(a, wanted), (b, wanted)]],
            Op::And | Op::Or => vec![vec![(a, wanted)], vec![(b, wanted)]],
            Op::Xor => alike(!wanted),
            Op::Eq if self.terms.sort(a) == Sort::BOOL => alike(wanted),
            Op::Select => {
                let mut cases = vec![vec![(a, true), (b, wanted)], vec![(a, false), (c, wanted)]];
                cases.retain(|case| case[1].0 != self.terms.truth(!wanted));
                return Some(cases).filter(|cases| !cases.is_empty());
            }
            _ => return None,
        })
    }

    fn add_parts(&mut self, goal: Term) {
        let (mut pending, mut literals) = (BTreeSet::from([(goal, true)]), Vec::new());
        while let Some(literal) = pending.pop_last() {
            let alternatives = self
                .alternatives(literal)
                .filter(|_| literals.len() < MOST_PARTS);
            pending.extend(alternatives.iter().flatten().flatten());
            literals.push((literal, alternatives));
        }
        let mut places = FxHashMap::<Literal, usize>::default();
        for (literal, alternatives) in literals.into_iter().rev() {
            let mut any = None;
            for together in alternatives.iter().flatten() {
                let parts = together.iter().map(|literal| places[literal]);
                let all = parts.reduce(|a, b| self.push(Part::All([a, b])));
                any = any.into_iter().chain(all).reduce(|a, b| {
                    self.push(Part::Any {
                        parts: [a, b],
                        chosen: None,
                    })
                });
            }
            let place = any.unwrap_or_else(|| self.atom(literal));
            places.insert(literal, place);
        }
        // The last part is the one that is measured.
        self.push(Part::Any {
            parts: [places[&(goal, true)]; 2],
            chosen: None,
        });
    }

    fn push(&mut self, part: Part) -> usize {
        self.parts.push(part);
        self.parts.len() - 1
    }

    fn root(&mut self, term: Term) -> usize {
        self.roots.push(term);
        self.roots.len() - 1
    }

    fn atom(&mut self, (term, wanted): Literal) -> usize {
        let sides = self
            .sides(term, wanted)
            .map(|sides| sides.map(|side| self.root(side)));
        let truth = self.root(term);
        self.push(Part::Atom {
            truth,
            sides,
            wanted,
        })
    }

    /// Two values whose coming together tends to give an atom its wanted truth.
    fn sides(&mut self, atom: Term, wanted: bool) -> Option<[Term; 2]> {
        use FloatOp::{Convert, Div, Libm, Sqrt, ToInt};
        let (op, [a, b, c]) = self.terms.operation(atom)?;
        let result =
            |this: &mut Self, op: FloatOp| this.apply(Op::Float(op), &[a, b, c][..op.arity()]);
        match (op, wanted) {
            (Op::ULt | Op::SLt | Op::FLt | Op::FLe, _) | (Op::Eq | Op::FEq, true) => Some([a, b]),
            (Op::Is(FloatClass::Zero | FloatClass::Subnormal), true)
            | (Op::Is(FloatClass::SignBit), _)
            | (Op::Raises(Sqrt, Exception::Invalid), true) => self.toward_zero(a),
            (Op::Raises(Div, Exception::DivisionByZero | Exception::Invalid), true) => {
                self.toward_zero(b)
            }
            (
                Op::Is(FloatClass::Infinite)
                | Op::Raises(ToInt { .. } | Convert(_), Exception::Invalid | Exception::Overflow),
                true,
            ) => self.toward_infinity(a),
            (Op::Raises(op, Exception::Overflow | Exception::Invalid), true) => {
                let result = result(self, op);
                self.toward_infinity(result)
            }
            (Op::Raises(op, Exception::Underflow), true) => {
                let result = result(self, op);
                self.toward_zero(result)
            }
            (Op::Is(FloatClass::Nan), true) => match self.terms.operation(a) {
                Some((Op::Float(Sqrt | Libm(LibmFunction::Log)), [x, ..])) => self.toward_zero(x),
                Some((Op::Float(Div), [_, divisor, _])) => self.toward_zero(divisor),
                _ => self.toward_infinity(a),
            },
            _ => None,
        }
    }

    fn toward_zero(&mut self, term: Term) -> Option<[Term; 2]> {
        Some([
            term,
            self.terms.constant(Value::new(self.terms.sort(term), 0)),
        ])
    }

    fn toward_infinity(&mut self, term: Term) -> Option<[Term; 2]> {
        let infinity = self
            .terms
            .constant(Value::infinity(self.terms.sort(term).format()?));
        Some([self.apply(Op::FAbs, &[term]), infinity])
    }
}
