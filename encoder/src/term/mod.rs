//! A shared graph of terms over the operations of [`Op`].

mod build;
mod simplify;
#[cfg(test)]
mod tests;
mod threshold;

use crate::tuning::terms::{LOOKUP, RECENT_CONSTANTS, VISIT};
use fpverify_cfa::work::charge;
use fpverify_cfa::{Id, IdVec, Op, RoundingMode, Sort, Value, define_id, eval};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

define_id!(
    /// A node of [`Terms`]. A term's operands always have smaller indices than the term.
    pub Term
);
define_id!(
    /// A free variable of [`Terms`].
    pub VariableId
);

/// What a term is. No term is a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A known value.
    Constant(Value),
    /// Any value of the term's sort.
    Variable(VariableId),
    /// An operation on earlier terms.
    Apply {
        /// The operation.
        op: Op,
        /// The rounding mode; to nearest where the operation does not [round](Op::rounds).
        mode: RoundingMode,
        /// The operands, padded beyond the operation's arity. See [`Node::operands`].
        operands: [Term; 3],
    },
}

impl Node {
    /// The terms that this one is made of.
    #[inline]
    pub fn operands(&self) -> &[Term] {
        match self {
            Self::Apply { op, operands, .. } => &operands[..op.arity()],
            _ => &[],
        }
    }
}

/// An arena of terms in dependency order, in which equal terms are one node.
#[derive(Clone, Debug)]
pub struct Terms {
    nodes: IdVec<Term, (Node, Sort)>,
    /// For each term, the first one that has it as its youngest operand, or else term 0.
    /// Most operations are found here, next to what was made last, and never reach `operations`.
    first_users: IdVec<Term, Term>,
    operations: FxHashMap<(Op, RoundingMode, [Term; 3]), Term>,
    constants: FxHashMap<Value, Term>,
    variables: IdVec<VariableId, Term>,
    /// Loop counters and offsets come again and again, and `constants` outgrows the cache.
    recent_constants: Box<[Term; RECENT_CONSTANTS]>,
    /// How many rewrites are in progress.
    nesting: u8,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self {
            nodes: IdVec::default(),
            first_users: IdVec::default(),
            operations: FxHashMap::default(),
            constants: FxHashMap::default(),
            variables: IdVec::default(),
            recent_constants: Box::new([Term::default(); RECENT_CONSTANTS]),
            nesting: 0,
        };
        terms.constant(false);
        terms.constant(true);
        terms
    }
}

impl Terms {
    /// Every term, operands before their users.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Term> + ExactSizeIterator + use<> {
        self.nodes.ids()
    }

    /// What a term is.
    #[inline]
    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term].0
    }

    /// The sort of a term.
    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.nodes[term].1
    }

    /// The value of a constant term.
    #[inline]
    pub fn value(&self, term: Term) -> Option<Value> {
        match self.node(term) {
            Node::Constant(value) => Some(*value),
            _ => None,
        }
    }

    /// The term of each free variable.
    pub fn variables(&self) -> &IdVec<VariableId, Term> {
        &self.variables
    }

    /// The constant true or false.
    #[inline]
    pub fn truth(&self, truth: bool) -> Term {
        Term::new(truth.into())
    }

    /// A constant.
    #[inline]
    pub fn constant(&mut self, value: impl Into<Value>) -> Term {
        let value = value.into();
        let slot = FxBuildHasher.hash_one(value) as usize % RECENT_CONSTANTS;
        let recent = self.recent_constants[slot];
        if self
            .nodes
            .get(recent.index())
            .is_some_and(|(node, _)| *node == Node::Constant(value))
        {
            return recent;
        }
        let next = self.next();
        let term = *self.constants.entry(value).or_insert(next);
        if term == next {
            self.push(Node::Constant(value), value.sort());
        }
        self.recent_constants[slot] = term;
        term
    }

    /// A new free variable.
    pub fn variable(&mut self, sort: Sort) -> Term {
        let id = VariableId::new(self.variables.len());
        let term = self.push(Node::Variable(id), sort);
        self.variables.push(term);
        term
    }

    /// An operation, rounded to nearest if it rounds.
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.apply_rounded(op, RoundingMode::NearestEven, operands)
    }

    /// An operation, exactly as given.
    pub fn apply_verbatim(&mut self, op: Op, mode: RoundingMode, operands: &[Term]) -> Term {
        debug_assert_eq!(operands.len(), op.arity());
        charge(LOOKUP);
        let sort = op.result_sort(|position| self.sort(operands[position]));
        let mode = if op.rounds() {
            mode
        } else {
            RoundingMode::NearestEven
        };
        let operands = std::array::from_fn(|at| operands.get(at).copied().unwrap_or_default());
        let (node, next) = (Node::Apply { op, mode, operands }, self.next());
        let first = &mut self.first_users[operands[0].max(operands[1]).max(operands[2])];
        if *first == Term::default() {
            *first = next;
        }
        let term = match *first {
            first if first == next || self.nodes[first].0 == node => first,
            _ => *self.operations.entry((op, mode, operands)).or_insert(next),
        };
        if term == next {
            self.push(node, sort);
        }
        term
    }

    /// A rounded operation as a term of its own, which no equal one will share.
    pub(crate) fn apply_apart(&mut self, op: Op, mode: RoundingMode, operands: &[Term]) -> Term {
        let sort = op.result_sort(|position| self.sort(operands[position]));
        let operands = std::array::from_fn(|at| operands.get(at).copied().unwrap_or_default());
        self.push(Node::Apply { op, mode, operands }, sort)
    }

    /// The terms that `roots` depend on, themselves included, in dependency order.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        let end = roots.iter().map(|root| root.index() + 1).max().unwrap_or(0);
        let mut seen = vec![false; end];
        let (mut cone, mut pending) = (Vec::new(), roots.to_vec());
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.index()], true) {
                cone.push(term);
                pending.extend(self.node(term).operands());
            }
        }
        cone.sort_unstable();
        charge(VISIT * cone.len() as u64);
        cone
    }

    /// The variables that a term depends on, in order.
    pub fn variables_of(&self, root: Term) -> Vec<Term> {
        let mut cone = self.cone(&[root]);
        cone.retain(|&term| matches!(self.node(term), Node::Variable(_)));
        cone
    }

    /// A term with some terms in it replaced, all at once.
    pub fn substitute(&mut self, root: Term, replacements: &FxHashMap<Term, Term>) -> Term {
        let mut copies = replacements.clone();
        for term in self.cone(&[root]) {
            if let Node::Apply { op, mode, operands } = *self.node(term)
                && !copies.contains_key(&term)
            {
                let new = operands.map(|operand| copies.get(&operand).copied().unwrap_or(operand));
                if new[..op.arity()] != operands[..op.arity()] {
                    copies.insert(term, self.apply_rounded(op, mode, &new[..op.arity()]));
                }
            }
        }
        copies.get(&root).copied().unwrap_or(root)
    }

    /// A graph of only what `roots` depend on, and the roots in it. Its variables are numbered
    /// afresh; the last result gives the old variable for each new one.
    pub fn slice(&self, roots: &[Term]) -> (Self, Vec<Term>, IdVec<VariableId, VariableId>) {
        let (mut slice, mut origins) = (Self::default(), IdVec::default());
        let mut copies = FxHashMap::default();
        for term in self.cone(roots) {
            let copy = match *self.node(term) {
                Node::Constant(value) => slice.constant(value),
                Node::Variable(variable) => {
                    origins.push(variable);
                    slice.variable(self.sort(term))
                }
                Node::Apply { op, mode, operands } => {
                    let copied =
                        operands.map(|term| copies.get(&term).copied().unwrap_or_default());
                    slice.apply_verbatim(op, mode, &copied[..op.arity()])
                }
            };
            copies.insert(term, copy);
        }
        (
            slice,
            roots.iter().map(|root| copies[root]).collect(),
            origins,
        )
    }

    /// The value of every term, given that of each variable.
    pub fn evaluate(&self, mut variable: impl FnMut(VariableId) -> Value) -> IdVec<Term, Value> {
        charge(VISIT * self.nodes.len() as u64);
        let mut values = IdVec::<Term, Value>::from(Vec::with_capacity(self.nodes.len()));
        for (node, _) in self.nodes.iter() {
            values.push(match *node {
                Node::Constant(value) => value,
                Node::Variable(id) => variable(id),
                Node::Apply { op, mode, operands } => eval(
                    op,
                    mode,
                    &operands.map(|operand| values[operand])[..op.arity()],
                ),
            });
        }
        values
    }

    /// The term that is made next.
    fn next(&self) -> Term {
        Term::new(self.nodes.len())
    }

    fn push(&mut self, node: Node, sort: Sort) -> Term {
        self.first_users.push(Term::default());
        self.nodes.push((node, sort))
    }
}
