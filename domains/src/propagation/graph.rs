//! The cone of some terms, arranged for propagation.

use super::guarded::Guarded;
use super::sum::Sum;
use bitvec::{order::Lsb0, view::BitView};
use fpverify_cfa::{Id, IdVec, Op, RoundingMode};
use fpverify_encoder::{Node, Term, Terms};
use smallvec::SmallVec;

/// How the range of a term follows from those of others.
#[derive(Clone, Debug)]
pub enum Rule {
    /// A constant, or a term that is not followed.
    Fixed,
    /// An input.
    Variable,
    /// One operation.
    Apply {
        /// The operation.
        op: Op,
        /// Its rounding mode.
        mode: RoundingMode,
        /// Its operands, padded beyond its arity.
        operands: [Term; 3],
    },
    /// A selection whose arms depend on the operands of its condition.
    Guarded(Box<Guarded>),
    /// A whole weighted sum.
    Sum(Box<Sum>),
}

impl Rule {
    /// The terms that it reads.
    #[inline]
    pub fn operands(&self) -> &[Term] {
        match self {
            Self::Fixed | Self::Variable => &[],
            Self::Apply { op, operands, .. } => &operands[..op.arity()],
            Self::Guarded(guarded) => &guarded.operands,
            Self::Sum(sum) => &sum.terms,
        }
    }
}

/// The rule of each term, and the terms that read it.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The rule of each term.
    pub rules: IdVec<Term, Rule>,
    /// The terms that are followed, constants included, in dependency order.
    pub order: Vec<Term>,
    users: Vec<Term>,
    first_user: Vec<u32>,
}

impl Graph {
    /// With `fuse`, a long weighted sum has one rule, and its partial sums are not followed.
    pub fn new(terms: &Terms, roots: &[Term], fuse: bool) -> Self {
        let mut uses: IdVec<Term, u32> = terms.ids().map(|_| 0).collect();
        let mut followed: IdVec<Term, bool> = terms.ids().map(|_| false).collect();
        for &root in roots {
            (uses[root], followed[root]) = (2, true);
        }
        for term in terms.ids().rev() {
            if uses[term] > 0 {
                terms
                    .node(term)
                    .operands()
                    .iter()
                    .for_each(|&operand| uses[operand] += 1);
            }
        }
        let mut rules: IdVec<Term, Rule> = terms.ids().map(|_| Rule::Fixed).collect();
        let (mut order, mut first_user) = (Vec::new(), vec![0u32; rules.len() + 1]);
        for term in terms.ids().rev() {
            if !followed[term] {
                continue;
            }
            order.push(term);
            rules[term] = match *terms.node(term) {
                Node::Constant(_) => Rule::Fixed,
                Node::Variable(_) => Rule::Variable,
                Node::Apply { op, mode, operands } => {
                    if fuse && let Some(sum) = Sum::ending_in(terms, &uses, term) {
                        Rule::Sum(Box::new(sum))
                    } else if let Some(guarded) = Guarded::of(terms, term) {
                        Rule::Guarded(Box::new(guarded))
                    } else {
                        Rule::Apply { op, mode, operands }
                    }
                }
            };
            for &operand in rules[term].operands() {
                followed[operand] = true;
                first_user[operand.index()] += 1;
            }
        }
        let mut total = 0;
        for count in &mut first_user {
            total += *count;
            *count = total;
        }
        let mut users = vec![Term::default(); total as usize];
        for &term in &order {
            for operand in rules[term].operands() {
                first_user[operand.index()] -= 1;
                users[first_user[operand.index()] as usize] = term;
            }
        }
        order.reverse();
        Self {
            rules,
            order,
            users,
            first_user,
        }
    }

    /// The terms whose rules read this one.
    #[inline]
    pub fn users(&self, term: Term) -> &[Term] {
        let at = term.index();
        &self.users[self.first_user[at] as usize..self.first_user[at + 1] as usize]
    }
}

/// A set of terms that gives up its members in order. A small one needs no allocation.
#[derive(Clone, Debug)]
pub struct TermSet(SmallVec<[u64; 4]>);

impl TermSet {
    /// An empty set with room for this many terms.
    pub fn new(terms: usize) -> Self {
        Self(smallvec::smallvec![0; terms.div_ceil(64)])
    }

    /// Adds a member.
    #[inline]
    pub fn insert(&mut self, term: Term) {
        self.0.view_bits_mut::<Lsb0>().set(term.index(), true);
    }

    /// Whether it was a member.
    #[inline]
    pub fn remove(&mut self, term: Term) -> bool {
        self.0.view_bits_mut::<Lsb0>().replace(term.index(), false)
    }

    /// Removes every member.
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Removes the first member, given that none comes before `from`.
    #[inline]
    pub fn pop_first(&mut self, from: Term) -> Option<Term> {
        let word = (from.index() / 64..self.0.len()).find(|&word| self.0[word] != 0)?;
        let term = Term::new(word * 64 + self.0[word].trailing_zeros() as usize);
        self.remove(term).then_some(term)
    }

    /// Removes the last member, given that none comes after `from`.
    #[inline]
    pub fn pop_last(&mut self, from: Term) -> Option<Term> {
        let word = (0..=from.index() / 64).rfind(|&word| self.0[word] != 0)?;
        let term = Term::new(word * 64 + self.0[word].ilog2() as usize);
        self.remove(term).then_some(term)
    }
}
