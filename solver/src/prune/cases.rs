//! A goal as a disjunction of cases, each a conjunction of parts that share no variable.
//!
//! A program with many checks has one case for each. As the parts of a case are independent, one
//! refuted part refutes the case, and solutions of all parts combine into one of the case. So a
//! check costs only as much as the terms that share inputs with it.
//!
//! Terms are numbered in the order in which the program computes them. The *newest* conjunct is the
//! one with the highest number, and is usually the failed check; older ones are assumptions and
//! branch conditions.

use crate::tuning::prune::MAX_NESTING;
use fpverify_cfa::{Id, IdVec};
use fpverify_domains::{Literal, Shape, is_connective};
use fpverify_encoder::{Term, Terms};
use rustc_hash::FxHashMap;

#[derive(Clone)]
struct Case {
    claims: Vec<Literal>,
    /// The disjunctions of which `claims` has picked a disjunct.
    settled: Vec<Literal>,
}

pub(super) struct Cases {
    /// With the share of the whole that each is.
    pending: Vec<(Case, f64)>,
    /// The conjuncts of the current case that are in no part yet, oldest first.
    conjuncts: Vec<Literal>,
    /// Terms that share a variable have the same group, unless they are only Boolean structure.
    group: IdVec<Term, Term>,
    /// A cache of [`atoms`] for the conjuncts that are Boolean combinations.
    groups_below: FxHashMap<Term, Vec<Term>>,
    /// Marks for each term and truth value. One is set if it equals `visit`, so adding 1 to `visit`
    /// clears them all.
    visited: IdVec<Term, [u32; 2]>,
    visit: u32,
}

impl Cases {
    pub fn new(terms: &Terms, goal: Term) -> Self {
        let whole = Case {
            claims: vec![Literal::new(terms, goal, true)],
            settled: Vec::new(),
        };
        Self {
            pending: vec![(whole, 1.0)],
            conjuncts: Vec::new(),
            group: groups(terms, goal),
            groups_below: FxHashMap::default(),
            visited: terms.ids().map(|_| [0; 2]).collect(),
            visit: 0,
        }
    }

    /// Moves on to the next case, and gives its share of the whole.
    pub fn next_case(&mut self, terms: &Terms) -> Option<f64> {
        loop {
            let (case, share) = self.pending.pop()?;
            self.flatten(terms, &case);
            let newest = self
                .conjuncts
                .last()
                .copied()
                .filter(|_| case.settled.len() < MAX_NESTING);
            let Some(newest) = newest.filter(|last| matches!(last.shape(terms), Shape::Either(_)))
            else {
                return Some(share);
            };
            let disjuncts = newest.disjuncts(terms);
            for &disjunct in disjuncts.iter().rev() {
                let mut case = case.clone();
                case.claims.push(disjunct);
                case.settled.push(newest);
                self.pending.push((case, share / disjuncts.len() as f64));
            }
        }
    }

    /// Fills `conjuncts` with those of a case, leaving out the disjunctions that it has settled.
    fn flatten(&mut self, terms: &Terms, case: &Case) {
        self.conjuncts.clear();
        self.visit += 1;
        let mut pending = case.claims.clone();
        while let Some(literal) = pending.pop() {
            let visited = &mut self.visited[literal.term][usize::from(literal.truth)];
            if std::mem::replace(visited, self.visit) != self.visit
                && !case.settled.contains(&literal)
            {
                match literal.shape(terms) {
                    Shape::Both(parts) => pending.extend(parts),
                    _ => self.conjuncts.push(literal),
                }
            }
        }
        self.conjuncts.sort_unstable();
    }

    /// The next part of the current case. The newest comes first, as it has the failed check.
    pub fn next_part(&mut self, terms: &Terms) -> Option<Vec<Literal>> {
        let Self {
            conjuncts,
            group,
            groups_below,
            visited,
            visit,
            ..
        } = self;
        *visit += 1;
        let (mut part, mut grown) = (Vec::new(), true);
        conjuncts.reverse();
        while std::mem::take(&mut grown) {
            conjuncts.retain(|&literal| {
                let groups = if is_connective(terms, literal.term) {
                    &groups_below
                        .entry(literal.term)
                        .or_insert_with(|| atoms(terms, literal.term))[..]
                } else {
                    std::slice::from_ref(&literal.term)
                };
                let joins =
                    part.is_empty() || groups.iter().any(|&atom| visited[group[atom]][0] == *visit);
                if joins {
                    for &atom in groups {
                        grown |= std::mem::replace(&mut visited[group[atom]][0], *visit) != *visit
                            && !part.is_empty();
                    }
                    part.push(literal);
                }
                !joins
            });
        }
        conjuncts.reverse();
        (!part.is_empty()).then_some(part)
    }
}

/// The terms under the Boolean structure of `root`.
fn atoms(terms: &Terms, root: Term) -> Vec<Term> {
    let (mut pending, mut atoms) = (std::collections::BTreeSet::from([root]), Vec::new());
    while let Some(term) = pending.pop_last() {
        if is_connective(terms, term) {
            pending.extend(terms.node(term).operands());
        } else {
            atoms.push(term);
        }
    }
    atoms
}

/// The representative of each term's connected component, by union-find. A term is joined with its
/// operands, other than constants. The `And`, `Or` and `Not` at the top of the goal join nothing,
/// or else everything would be one component.
fn groups(terms: &Terms, goal: Term) -> IdVec<Term, Term> {
    let mut parent: IdVec<Term, Term> = terms.ids().collect();
    let find = |parent: &mut IdVec<Term, Term>, mut term: Term| {
        while parent[term] != term {
            parent[term] = parent[parent[term]];
            term = parent[term];
        }
        term
    };
    let mut computed_with = vec![false; parent.len()];
    for term in terms.cone(&[goal]).into_iter().rev() {
        if computed_with[term.index()] || !is_connective(terms, term) {
            for &operand in terms
                .node(term)
                .operands()
                .iter()
                .filter(|&&x| terms.value(x).is_none())
            {
                computed_with[operand.index()] = true;
                let (one, other) = (find(&mut parent, term), find(&mut parent, operand));
                parent[one.min(other)] = one.max(other);
            }
        }
    }
    terms.ids().map(|term| find(&mut parent, term)).collect()
}
