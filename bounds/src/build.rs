//! Translates terms to a tape, and bounds each node over all inputs as it is added.
//!
//! Those bounds simplify the tape. A choice whose condition has one known outcome in both runs
//! becomes its arm, and arithmetic on constants becomes a constant with a known error.

use crate::arithmetic::{Arithmetic, Rounded};
use crate::evaluation::settle;
use crate::interval::Interval;
use crate::rules::{self, Link};
use crate::tape::{Comparison, InputError, Kind, Node, NodeId, State, Tape};
use crate::tuning::{FOLDING_SHARE, FORWARD};
use fpverify_cfa::range::Range;
use fpverify_cfa::work::charge;
use fpverify_cfa::{
    FloatClass, FloatOp, Id, IdVec, LibmFunction, Op, RoundingMode, Sort, Span, Value, eval,
};
use fpverify_domains::polynomial::Interval as Wide;
use fpverify_domains::reals::{Sign, exponent, power_of_two};
use fpverify_domains::rounding::{Grid, Rounding, is_nearest};
use fpverify_domains::view::{Exact, View};
use fpverify_encoder::{self as encoder, Encoding, Term, Terms};
use rustc_hash::FxHashMap;

/// The terms of a program, with the place of each.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub terms: &'a Terms,
    pub origins: &'a [Span],
}

impl<'a> From<&'a Encoding> for Source<'a> {
    fn from(Encoding { terms, origins, .. }: &'a Encoding) -> Self {
        Self { terms, origins }
    }
}

impl Source<'_> {
    pub fn origin(self, term: Term) -> Span {
        self.origins.get(term.index()).copied().unwrap_or_default()
    }
}

/// The node of each term that has been translated.
pub(crate) type Copies = IdVec<Term, Option<NodeId>>;

#[derive(Default)]
pub(crate) struct Builder {
    pub tape: Tape,
    /// For each node that a compiler may see as a product, the narrowest sort that it was rounded to.
    products: FxHashMap<NodeId, Sort>,
    /// The place of the nodes that are made next.
    pub span: Span,
}

/// An expression that is not rounded.
pub(crate) fn unrounded(exact: Exact) -> Kind {
    real(exact, Rounding::Exact)
}

fn real(exact: Exact, rounding: Rounding) -> Kind {
    Kind::Real(View {
        exact,
        rounding,
        is_unsigned: false,
    })
}

impl Builder {
    pub fn new(arithmetic: Arithmetic) -> Self {
        let mut builder = Self::default();
        builder.tape.arithmetic = arithmetic;
        // Leaves name this node as their operand, and read nothing of it.
        builder.constant(false.into());
        builder
    }

    fn leaf(&mut self, kind: Kind, sort: Sort, state: State) -> NodeId {
        self.tape.priors.push(state);
        self.tape.nodes.push(Node {
            kind,
            op: None,
            operands: Default::default(),
            arity: 0,
            sort,
            span: self.span,
            is_shared: state.error.is_zero(),
            is_on_grid: true,
        })
    }

    /// A number from outside, with these values in the computed run.
    pub fn input(&mut self, sort: Sort, values: Interval, mut stated: InputError) -> NodeId {
        let mut given = Rounded::exact(values);
        if let Some(format) = sort.format() {
            given = self.tape.arithmetic.flushed(format, given);
            stated.absolute = (Interval::point(stated.absolute) + given.noise).high;
        }
        let error = stated.of(values);
        self.leaf(
            Kind::Input(stated),
            sort,
            State::new(given.value, given.value - error, error),
        )
    }

    pub fn constant(&mut self, value: Value) -> NodeId {
        let values = Interval::of_value(value);
        if value
            .sort()
            .format()
            .is_some_and(|format| self.tape.arithmetic.can_flush(format, values))
        {
            return self.input(value.sort(), values, InputError::default());
        }
        self.inexact_constant(value, Interval::ZERO)
    }

    pub fn inexact_constant(&mut self, value: Value, error: Interval) -> NodeId {
        let computed = Interval::of_value(value);
        let exact = if error.is_zero() {
            computed
        } else {
            computed - error
        };
        let quantum = match computed.low {
            _ if !computed.is_point() || !computed.is_finite() => State::FINEST,
            0.0 => State::COARSEST,
            real if real.is_normal() => {
                exponent(real) - 52 + (real.to_bits() | 1 << 52).trailing_zeros() as i32
            }
            _ => State::FINEST,
        };
        self.leaf(
            Kind::Constant(value),
            value.sort(),
            State {
                quantum,
                ..State::new(computed, exact, error)
            },
        )
    }

    /// Translates what `roots` depend on and `copies` lacks. A variable is any value of its sort.
    pub fn translate(&mut self, source: Source, copies: &mut Copies, roots: &[Term]) {
        let terms = source.terms;
        let cone = terms.cone(roots);
        let mut uses: IdVec<Term, u8> = vec![0; copies.len()].into();
        let used = cone.iter().flat_map(|&term| terms.node(term).operands());
        used.chain(roots)
            .chain(roots)
            .for_each(|&it| uses[it] = uses[it].saturating_add(1));
        let mut feeds_sum: IdVec<Term, bool> = vec![false; copies.len()].into();
        for &term in cone.iter().filter(|_| self.tape.arithmetic.may_fuse) {
            if let Some((Op::Float(FloatOp::Add | FloatOp::Sub), [a, b, _])) = terms.operation(term)
            {
                (feeds_sum[a], feeds_sum[b]) = (uses[a] == 1, uses[b] == 1);
            }
        }
        for term in cone {
            if copies[term].is_some() {
                continue;
            }
            let sort = terms.sort(term);
            self.span = source.origin(term);
            copies[term] = Some(match *terms.node(term) {
                encoder::Node::Constant(value) => self.constant(value),
                encoder::Node::Variable(_) => self.input(
                    sort,
                    Interval::of_range(&Range::full(sort)),
                    InputError::default(),
                ),
                encoder::Node::Apply { op, mode, operands } => {
                    let copy = |term: Term| copies[term].expect("operands come first");
                    let nodes =
                        std::array::from_fn::<_, 3, _>(|at| copy(operands[at.min(op.arity() - 1)]));
                    self.idiom(terms, term, nodes, copies)
                        .unwrap_or_else(|| self.operation(op, mode, sort, nodes, feeds_sum[term]))
                }
            });
        }
    }

    /// Wraps an operand of a sum in a [`Kind::Fusible`] node, if it is a product that may be fused.
    pub fn fusible(&mut self, operand: NodeId, sum: (Op, RoundingMode)) -> NodeId {
        let Some(&narrowest) = self.products.get(&operand) else {
            return operand;
        };
        let node = self.node(
            Kind::Fusible(narrowest),
            self.tape.nodes[operand].sort,
            &[operand],
        );
        self.push(Node {
            op: Some(sum),
            is_on_grid: false,
            ..node
        })
    }

    pub fn node(&self, kind: Kind, sort: Sort, operands: &[NodeId]) -> Node {
        let is_exact = match kind {
            Kind::Real(view) => !matches!(
                view.rounding,
                Rounding::To(Grid::Floats(_), _) | Rounding::Library(..)
            ),
            Kind::Fusible(_) | Kind::Distance | Kind::Unsupported => false,
            _ => true,
        };
        Node {
            kind,
            op: None,
            operands: std::array::from_fn(|at| operands[at.min(operands.len() - 1)]),
            arity: operands.len() as u8,
            sort,
            span: self.span,
            is_shared: is_exact && operands.iter().all(|&it| self.tape.nodes[it].is_shared),
            is_on_grid: true,
        }
    }

    /// A step of an operation that is not rounded, and so need not be a float.
    pub fn step(&mut self, kind: Kind, sort: Sort, operands: &[NodeId]) -> NodeId {
        self.push(Node {
            is_on_grid: false,
            ..self.node(kind, sort, operands)
        })
    }

    /// `feeds_sum` says that the only use of the result is in a sum that may be fused with it.
    pub fn operation(
        &mut self,
        op: Op,
        mode: RoundingMode,
        sort: Sort,
        mut operands: [NodeId; 3],
        feeds_sum: bool,
    ) -> NodeId {
        let [a, b, _] = operands;
        let from = self.tape.nodes[a].sort;
        let is_natural = |it: NodeId| self.tape.priors[it].both().low >= 0.0;
        let kind = match op {
            Op::Select => unrounded(Exact::Choice),
            Op::Not if from == Sort::BOOL => Kind::Not,
            Op::And if from == Sort::BOOL => unrounded(Exact::Extreme(Sign::Minus)),
            Op::Or if from == Sort::BOOL => unrounded(Exact::Extreme(Sign::Plus)),
            Op::ZeroExtend(_) if from == Sort::BOOL => unrounded(Exact::Copy(Sign::Plus)),
            _ if from == Sort::BOOL => Kind::Opaque,
            Op::FLt | Op::SLt => Kind::Compare(Comparison::Less),
            Op::ULt if is_natural(a) && is_natural(b) => Kind::Compare(Comparison::Less),
            Op::FLe => Kind::Compare(Comparison::AtMost),
            Op::FEq | Op::Eq => Kind::Compare(Comparison::Equal),
            _ if sort == Sort::BOOL => Kind::Opaque,
            Op::CopySign => {
                let is_negative =
                    self.operation(Op::Is(FloatClass::SignBit), mode, Sort::BOOL, [b; 3], false);
                let size = self.operation(Op::FAbs, mode, sort, [a; 3], false);
                let negated = self.operation(Op::FNeg, mode, sort, [size; 3], false);
                return self.operation(Op::Select, mode, sort, [is_negative, negated, size], false);
            }
            Op::Float(op @ (FloatOp::Fmod | FloatOp::Remainder)) => {
                let mode = if op == FloatOp::Fmod {
                    RoundingMode::TowardZero
                } else {
                    RoundingMode::NearestEven
                };
                let count = self.step(
                    real(Exact::Quotient, Rounding::To(Grid::Integers, mode)),
                    sort,
                    &[a, b],
                );
                let whole = self.step(unrounded(Exact::Product), sort, &[count, b]);
                let rest =
                    self.push(self.node(unrounded(Exact::Sum(Sign::Minus)), sort, &[a, whole]));
                self.confine_remainder(rest, [a, b], op);
                // A remainder is exact, but it can be subnormal.
                let Some(format) = sort.format().filter(|_| self.tape.arithmetic.flushes) else {
                    return rest;
                };
                let kept = Rounding::To(Grid::Floats(format), RoundingMode::NearestEven);
                return self.push(self.node(real(Exact::Copy(Sign::Plus), kept), sort, &[rest]));
            }
            Op::Float(FloatOp::FromInt {
                signed: false,
                format,
            }) if !is_natural(a) => {
                // The tape reads integers as signed, so an unsigned one with its top bit set is too
                // low by two to the power of its width. That is added back before the rounding.
                let [zero, none, turn] = [
                    Value::new(from, 0),
                    0f64.into(),
                    power_of_two(from.width() as i32).into(),
                ]
                .map(|it| self.constant(it));
                let is_large = self.operation(Op::SLt, mode, Sort::BOOL, [a, zero, zero], false);
                let lost = self.step(unrounded(Exact::Choice), Sort::F64, &[is_large, turn, none]);
                let rounded = real(
                    Exact::Sum(Sign::Plus),
                    Rounding::To(Grid::Floats(format), mode),
                );
                let signed = self.step(unrounded(Exact::Copy(Sign::Plus)), Sort::F64, &[a]);
                return self.push(self.node(rounded, sort, &[signed, lost]));
            }
            Op::Float(FloatOp::Scalb) => {
                let grid = Grid::Floats(sort.format().expect("it scales a float"));
                real(Exact::Shift(Sign::Plus), Rounding::To(grid, mode))
            }
            _ => match (View::new(op, mode, from, sort), op) {
                (Some(view), _) => Kind::Real(view),
                (None, Op::Float(own)) if own != FloatOp::NextAfter => Kind::Unsupported,
                (None, _) => Kind::Opaque,
            },
        };
        let may_fuse = self.tape.arithmetic.may_fuse && sort.format().is_some();
        if may_fuse && matches!(op, Op::Float(FloatOp::Add | FloatOp::Sub)) {
            let [a, b] = [a, b].map(|it| self.fusible(it, (op, mode)));
            operands = [a, b, b];
        }
        let mut node = self.node(kind, sort, &operands[..op.arity()]);
        node.op = Some((op, mode));
        node.is_shared &= !rules::is_about_rounding(op);
        // A product whose only use is a sum that may fuse it needs no `Fusible` node: it is enough
        // that its own value may be either rounded or not.
        node.is_on_grid = !(may_fuse && feeds_sum && op == Op::Float(FloatOp::Mul));
        self.push(node)
    }

    /// A remainder is less than its divisor, which its expression does not show.
    fn confine_remainder(&mut self, rest: NodeId, [a, b]: [NodeId; 2], op: FloatOp) {
        let [a, b] = [a, b].map(|it| self.tape.priors[it].both());
        let most = b.most();
        let values = match op {
            FloatOp::Fmod => Interval::new(
                if a.low >= 0.0 { 0.0 } else { -most },
                if a.high <= 0.0 { 0.0 } else { most },
            ),
            _ => Interval::within(most) * Interval::point(0.5),
        };
        let prior = &mut self.tape.priors[rest];
        if prior.both().is_finite() {
            *prior = prior
                .meet(&State::new(
                    values,
                    values,
                    Interval::within(values.width().next_up()),
                ))
                .unwrap_or(*prior);
        }
    }

    /// Adds a node, or gives a simpler one that has its value in both runs.
    pub fn push(&mut self, node: Node) -> NodeId {
        charge(FORWARD);
        let operands = node.operands.map(|it| &self.tape.priors[it]);
        let (state, mut link) = rules::apply(&self.tape, &node, &State::UNKNOWN, operands);
        let chosen = match node.exact() {
            Some(Exact::Choice) => operands[0].as_point().map(|truth| 2 - truth as usize),
            // Of two zeros, either may be the result.
            Some(Exact::Extreme(_))
                if node.sort.format().is_some()
                    && operands.iter().all(|it| it.both().contains(0.0)) =>
            {
                None
            }
            Some(Exact::Extreme(_)) if state.both().is_finite() => {
                link.slopes.iter().position(|&it| it == Interval::ONE)
            }
            _ => None,
        };
        if let Some(at) = chosen {
            return node.operands[at];
        }
        if let Some((value, error)) = self.folded(&node, &link) {
            return self.inexact_constant(value, error);
        }
        let state = settle(state, &mut link, false).unwrap_or(state);
        if let (Sort::Int(width), Some(number)) = (node.sort, state.as_point()) {
            return self.constant(Value::int(width, number as i128));
        }
        self.tape.priors.push(state);
        let id = self.tape.nodes.push(node);
        if self.tape.arithmetic.may_fuse
            && node.is_on_grid
            && let Some(sort) = self.product_sort(&node)
        {
            self.products.insert(id, sort);
        }
        id
    }

    /// If a compiler may see a node as a product: the narrowest sort that it has been rounded to.
    fn product_sort(&self, node: &Node) -> Option<Sort> {
        let inherited = node
            .operands()
            .iter()
            .filter_map(|it| self.products.get(it).copied())
            .min_by_key(|it| it.width());
        let is_constant = |at: usize| self.tape.priors[node.operands[at]].computed.is_point();
        let own = match node.exact().filter(|_| node.sort.format().is_some())? {
            Exact::Product | Exact::Function(LibmFunction::Pow) => node.sort,
            // A compiler may turn a division by a power of two into a product. The reciprocal of
            // any other constant is not exact.
            Exact::Quotient
                if is_constant(1)
                    && self.tape.priors[node.operands[1]].computed.low.to_bits() << 12 == 0 =>
            {
                node.sort
            }
            Exact::Copy(_) | Exact::Magnitude | Exact::Choice | Exact::Extreme(_) => inherited?,
            _ => return None,
        };
        let narrowest =
            [own, node.sort].into_iter().chain(inherited.filter(|_| {
                node.exact() != Some(Exact::Product) || is_constant(0) || is_constant(1)
            }));
        narrowest.min_by_key(|it| it.width())
    }

    /// The value and the error of arithmetic on constants, if that error is known closely.
    fn folded(&self, node: &Node, link: &Link) -> Option<(Value, Interval)> {
        let constant = |id: NodeId| match self.tape.nodes[id].kind {
            Kind::Constant(value) if self.tape.priors[id].both().is_finite() => Some(value),
            _ => None,
        };
        let values = [
            constant(node.operands[0])?,
            constant(node.operands[1])?,
            constant(node.operands[2])?,
        ];
        let (Kind::Real(view), Some((op, mode))) = (node.kind, node.op) else {
            return None;
        };
        let (may_fuse, flushes) = (self.tape.arithmetic.may_fuse, self.tape.arithmetic.flushes);
        let is_open = flushes || !is_nearest(mode) || may_fuse && self.product_sort(node).is_some();
        if is_open
            || view.is_unsigned
            || node.sort.format().is_none()
            || op == Op::Select
            || !link.rounding.is_finite()
        {
            return None;
        }
        let value = eval(op, mode, &values[..op.arity()]);
        let result = Some(Interval::of_value(value)).filter(|it| it.is_finite())?;
        let [a, b, c, rounded] =
            [values[0], values[1], values[2], value].map(|it| Wide::between(it, it));
        let narrow = |wide: Wide| Interval::from(wide.to_reals());
        let noise = match view.exact {
            _ if view.rounding.is_to_integers() => return None,
            Exact::Copy(sign) => narrow(rounded - a * sign),
            Exact::Magnitude => Interval::ZERO,
            Exact::Sum(sign) => narrow(rounded - a - b * sign),
            Exact::Product => narrow(rounded - a * b),
            Exact::Fused => narrow(rounded - c - a * b),
            Exact::Quotient => narrow(rounded * b - a) / narrow(b),
            Exact::Root if link.slopes[0].low > 0.0 => {
                narrow(rounded * rounded - a) / (result + narrow(a).sqrt())
            }
            _ => return None,
        };
        let inherited = link
            .slopes
            .iter()
            .zip(node.operands)
            .map(|(&slope, it)| slope * self.tape.priors[it].error);
        let error = inherited.fold(noise, |sum, part| sum + part);
        (error.width() <= FOLDING_SHARE * link.rounding.max(error.most())).then_some((value, error))
    }
}
