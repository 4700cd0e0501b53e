//! A program without loops, as a list of operations, and what is known of each in two runs.
//!
//! The *computed* run rounds as the target does. The *exact* run has the same inputs and rounds
//! nothing, and it follows its own comparisons. A node's *error* is the first less the second.

use crate::arithmetic::Arithmetic;
use crate::interval::Interval;
use fpverify_cfa::{Id, IdVec, Op, RoundingMode, Sort, Span, Value, define_id};
use fpverify_domains::view::{Exact, View};

define_id!(
    /// A node of a [`Tape`]. Its operands come before it.
    pub(crate) NodeId
);

/// How far the true value of an input can be from the one that the function is given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InputError {
    /// As an absolute amount.
    pub absolute: f64,
    /// As a share of the value given. The two add up.
    pub relative: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// A number from outside, whose range can be split.
    Input(InputError),
    /// One value in the computed run. It has an error if it was folded from rounded operations.
    Constant(Value),
    /// An operation with a meaning in real numbers. `&&` and `||` are extremes of 0 and 1.
    Real(View),
    /// The negation of a truth value.
    Not,
    /// A comparison of two numbers.
    Compare(Comparison),
    /// An operation on bits, known by the range rules. The exact run rounds its operands first.
    Opaque,
    /// An operation of which nothing is known.
    Unsupported,
    /// A product as the operand of a sum. If the compiler fuses the two, the sum gets the product
    /// without its rounding to this sort, so this node adds noise that can undo that rounding.
    Fusible(Sort),
    /// A float as code sees it that reads its bits: the exact run rounds it.
    Stored,
    /// The computed run of the first operand, against the exact run of the second. A third is the
    /// difference of their exact values.
    Distance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Less,
    AtMost,
    Equal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    /// The operation of the program, if the node is one.
    pub op: Option<(Op, RoundingMode)>,
    /// The first `arity` count. The rest repeat the last of those, so that all three can be read.
    pub operands: [NodeId; 3],
    pub arity: u8,
    pub sort: Sort,
    pub span: Span,
    /// Whether nothing before it is rounded, so that both runs have the same bits.
    pub is_shared: bool,
    /// Whether its computed value is representable in its sort. That of an intermediate step, or of
    /// a product that may be fused, need not be.
    pub is_on_grid: bool,
}

/// What is known of a node in some region of the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct State {
    pub computed: Interval,
    pub exact: Interval,
    pub error: Interval,
    /// The computed value is a multiple of two to this power. A small enough multiple is
    /// representable, which shows that an operation does not round, as in Sterbenz's lemma.
    pub quantum: i32,
}

/// One of the two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Run {
    Computed,
    Exact,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    pub nodes: IdVec<NodeId, Node>,
    /// The state of each node over all inputs. A pass over a region starts from these and narrows
    /// them.
    pub priors: IdVec<NodeId, State>,
    pub arithmetic: Arithmetic,
}

impl InputError {
    /// The errors that an input with these values can have.
    #[inline]
    pub(crate) fn of(self, values: Interval) -> Interval {
        let relative = Interval::point(self.relative) * Interval::point(values.most());
        Interval::within((relative + Interval::point(self.absolute)).high)
    }
}

impl Node {
    #[inline]
    pub fn operands(&self) -> &[NodeId] {
        &self.operands[..self.arity.into()]
    }

    /// What it computes in real numbers, if it has such a meaning.
    #[inline]
    pub fn exact(&self) -> Option<Exact> {
        match self.kind {
            Kind::Real(view) => Some(view.exact),
            _ => None,
        }
    }

    /// Whether it takes numbers to whole ones or to truth values, and so jumps.
    pub fn is_decision(&self) -> bool {
        match self.kind {
            Kind::Compare(_) => true,
            Kind::Real(view) => view.rounding.is_to_integers(),
            Kind::Opaque => self.sort == Sort::BOOL,
            _ => false,
        }
    }

    /// Whether the first two operands are one node.
    #[inline]
    pub fn is_square(&self) -> bool {
        self.operands[0] == self.operands[1]
    }
}

impl Run {
    pub const BOTH: [Self; 2] = [Self::Computed, Self::Exact];
}

impl State {
    /// The quantum that says nothing.
    pub const FINEST: i32 = i32::MIN / 4;
    /// The quantum of zero, which is a multiple of every power of two.
    pub const COARSEST: i32 = i32::MAX / 4;

    pub const UNKNOWN: Self = Self::new(Interval::UNKNOWN, Interval::UNKNOWN, Interval::UNKNOWN);

    pub const fn new(computed: Interval, exact: Interval, error: Interval) -> Self {
        let quantum = Self::FINEST;
        Self {
            computed,
            exact,
            error,
            quantum,
        }
    }

    #[inline]
    pub fn of(&self, run: Run) -> Interval {
        match run {
            Run::Computed => self.computed,
            Run::Exact => self.exact,
        }
    }

    /// The values of both runs, and all between them.
    #[inline]
    pub fn both(&self) -> Interval {
        self.computed.hull(self.exact)
    }

    /// The one value that both runs have, if so.
    #[inline]
    pub fn as_point(&self) -> Option<f64> {
        (self.computed.is_point() && self.exact == self.computed).then_some(self.computed.low)
    }

    /// What two states say together, unless they contradict each other.
    #[inline]
    pub fn meet(&self, other: &Self) -> Option<Self> {
        Some(Self {
            computed: self.computed.meet(other.computed)?,
            exact: self.exact.meet(other.exact)?,
            error: self.error.meet(other.error)?,
            quantum: self.quantum.max(other.quantum),
        })
    }

    /// Narrows the values of each run by those of the other and the error.
    #[inline]
    pub fn reconciled(mut self) -> Option<Self> {
        if self.error.is_zero() {
            self.computed = self.computed.meet(self.exact)?;
            self.exact = self.computed;
        } else if self.error.is_finite() {
            self.computed = self.computed.meet(self.exact + self.error)?;
            self.exact = self.exact.meet(self.computed - self.error)?;
        }
        Some(self)
    }
}

impl Tape {
    /// The part that `roots` depend on, and the roots in it.
    pub fn slice(&self, roots: &[NodeId]) -> (Self, Vec<NodeId>) {
        let end = roots.iter().map(|root| root.index() + 1).max().unwrap_or(0);
        let mut copies: IdVec<NodeId, Option<NodeId>> = vec![None; end].into();
        roots.iter().for_each(|&root| copies[root] = Some(root));
        for id in copies.ids().rev() {
            if copies[id].is_some() {
                self.nodes[id]
                    .operands()
                    .iter()
                    .for_each(|&it| copies[it] = Some(it));
            }
        }
        let mut slice = Self {
            arithmetic: self.arithmetic,
            ..Self::default()
        };
        for id in copies.ids() {
            if copies[id].is_some() {
                let node = self.nodes[id];
                let operands = node
                    .operands
                    .map(|it| copies[it].filter(|_| node.arity > 0).unwrap_or_default());
                slice.priors.push(self.priors[id]);
                copies[id] = Some(slice.nodes.push(Node { operands, ..node }));
            }
        }
        let roots = roots.iter().filter_map(|&root| copies[root]).collect();
        (slice, roots)
    }
}
