//! Path conditions, as a tree in which each path extends the one that it branched from.

use crate::{Term, Terms};
use fpverify_cfa::{IdVec, define_id};
use std::collections::BTreeMap;

define_id!(
    /// The condition under which control is somewhere. The default is true.
    pub(crate) Guard
);

#[derive(Clone, Copy, Debug)]
struct Step {
    parent: Guard,
    /// What this adds to the parent.
    condition: Term,
    /// The conjunction of all conditions from the root.
    whole: Term,
}

/// Every path condition of one encoding.
#[derive(Clone, Debug)]
pub(crate) struct Guards(IdVec<Guard, Step>);

/// Paths on their way up the tree, already merged into one `item`.
struct Climber<T> {
    item: T,
    /// Their condition below the node that they have reached.
    below: Term,
    /// The topmost conjunct of `below`.
    head: Term,
}

impl Guards {
    pub(crate) fn new(terms: &Terms) -> Self {
        let truth = terms.truth(true);
        Self(
            vec![Step {
                parent: Guard::default(),
                condition: truth,
                whole: truth,
            }]
            .into(),
        )
    }

    pub(crate) fn term(&self, guard: Guard) -> Term {
        self.0[guard].whole
    }

    pub(crate) fn extend(&mut self, terms: &mut Terms, parent: Guard, condition: Term) -> Guard {
        if condition == terms.truth(true) {
            return parent;
        }
        let whole = terms.and(self.term(parent), condition);
        self.0.push(Step {
            parent,
            condition,
            whole,
        })
    }

    /// Merges paths that exclude each other, closest relatives first, so that what they share
    /// stays out of the conditions that tell them apart. `merge` gets such a condition, then the
    /// item to take where it holds, then the other.
    pub(crate) fn join<T>(
        &mut self,
        terms: &mut Terms,
        paths: impl IntoIterator<Item = (Guard, T)>,
        mut merge: impl FnMut(&mut Terms, Term, T, T) -> T,
    ) -> Option<(Guard, T)> {
        let truth = terms.truth(true);
        let mut arrive =
            |terms: &mut Terms, at: &mut BTreeMap<_, Climber<T>>, node, new: Climber<T>| {
                let both = match at.remove(&node) {
                    None => new,
                    Some(old) => {
                        let siblings = terms.are_opposite(old.head, new.head);
                        let selector = if siblings { new.head } else { new.below };
                        let below = terms.or(old.below, new.below);
                        Climber {
                            item: merge(terms, selector, new.item, old.item),
                            below,
                            head: below,
                        }
                    }
                };
                at.insert(node, both);
            };
        let mut at = BTreeMap::new();
        for (guard, item) in paths {
            arrive(
                terms,
                &mut at,
                guard,
                Climber {
                    item,
                    below: truth,
                    head: truth,
                },
            );
        }
        // A child is younger than its parent, so the youngest node has no climbers below it.
        loop {
            let (node, Climber { item, below, .. }) = at.pop_last()?;
            if at.is_empty() {
                return Some((self.extend(terms, node, below), item));
            }
            let Step {
                parent, condition, ..
            } = self.0[node];
            let below = terms.and(condition, below);
            arrive(
                terms,
                &mut at,
                parent,
                Climber {
                    item,
                    below,
                    head: condition,
                },
            );
        }
    }

    /// The condition that one of these holds, with what they all share as its first conjunct.
    pub(crate) fn any(&self, terms: &mut Terms, guards: &[Guard]) -> Term {
        let mut climbers: std::collections::BTreeSet<Guard> = guards.iter().copied().collect();
        while climbers.len() > 1 {
            let youngest = climbers.pop_last().unwrap_or_default();
            climbers.insert(self.0[youngest].parent);
        }
        let shared = self.term(climbers.pop_last().unwrap_or_default());
        let any = terms.any(guards.iter().map(|&guard| self.term(guard)).collect());
        terms.and(shared, any)
    }
}
