//! Path conditions, as a tree in which each path extends the one that it branched from.

use crate::tuning::paths::MAX_CHAIN;
use crate::{Term, Terms};
use fpverify_cfa::{IdVec, define_id};
use std::collections::BTreeMap;

define_id!(
    /// The condition under which control is somewhere. The default is true.
    pub(crate) Guard
);

#[derive(Clone, Copy, Debug)]
struct Link {
    parent: Guard,
    /// What this adds to the parent.
    condition: Term,
    /// The conjunction of all conditions from the root.
    whole: Term,
    share: Share,
}

/// How much of a node's subtree of branches some paths make up, each arm of a branch being half of
/// it. It is rounded down, so only paths that have lost nothing add up to [`Share::ALL`]. Their
/// condition is that of the node, however their own conditions are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Share(u64);

impl Share {
    /// Of paths whose siblings are not known.
    const NONE: Self = Self(0);
    pub(crate) const HALF: Self = Self(1 << 61);
    pub(crate) const ALL: Self = Self(1 << 62);

    fn of(self, other: Self) -> Self {
        Self((u128::from(self.0) * u128::from(other.0) / u128::from(Self::ALL.0)) as u64)
    }

    fn plus(self, other: Self) -> Self {
        debug_assert!(self.0 + other.0 <= Self::ALL.0, "paths exclude each other");
        Self(self.0 + other.0)
    }
}

/// Every path condition of one encoding.
#[derive(Clone, Debug)]
pub(crate) struct Guards(IdVec<Guard, Link>);

/// Items still to be merged: the last of `cases` whose condition holds, or else `otherwise`.
struct Choice<T> {
    otherwise: T,
    cases: Vec<(Term, T)>,
}

/// Gives the first item where a condition holds, and the second elsewhere.
trait Merge<T>: FnMut(&mut Terms, Term, T, T) -> T {}

impl<T, F: FnMut(&mut Terms, Term, T, T) -> T> Merge<T> for F {}

impl<T> Choice<T> {
    /// `condition ? self : other`. The one with fewer cases becomes a case of the other.
    fn or(
        mut self,
        terms: &mut Terms,
        mut condition: Term,
        mut other: Self,
        merge: &mut impl Merge<T>,
    ) -> Self {
        if self.cases.len() > other.cases.len() {
            std::mem::swap(&mut self, &mut other);
            condition = terms.not(condition);
        }
        other.cases.push((condition, self.merged(terms, merge)));
        other
    }

    /// Many cases are merged in pairs. The exits of a loop that fills an array differ in all that
    /// it wrote between them, so adding them one at a time would take quadratic time.
    fn merged(self, terms: &mut Terms, merge: &mut impl Merge<T>) -> T {
        let (mut rest, mut cases) = (self.otherwise, self.cases);
        let is_long = cases.len() > MAX_CHAIN;
        while !cases.is_empty() {
            let mut unmerged = std::mem::take(&mut cases).into_iter();
            for (condition, item) in unmerged.by_ref().take(if is_long { 1 } else { MAX_CHAIN }) {
                rest = merge(terms, condition, item, rest);
            }
            while let Some((late, second)) = unmerged.next() {
                cases.push(match unmerged.next() {
                    Some((early, first)) => {
                        (terms.or(early, late), merge(terms, early, first, second))
                    }
                    None => (late, second),
                });
            }
        }
        rest
    }
}

/// Paths on their way up the tree.
struct Climber<T> {
    item: Choice<T>,
    /// Their condition below the node that they have reached.
    below: Term,
    /// The topmost conjunct of `below`.
    head: Term,
    share: Share,
}

impl Guards {
    pub(crate) fn new(terms: &Terms) -> Self {
        let truth = terms.truth(true);
        Self(
            vec![Link {
                parent: Guard::default(),
                condition: truth,
                whole: truth,
                share: Share::NONE,
            }]
            .into(),
        )
    }

    pub(crate) fn term(&self, guard: Guard) -> Term {
        self.0[guard].whole
    }

    /// What a guard adds to its parent.
    pub(crate) fn last_condition(&self, guard: Guard) -> Term {
        self.0[guard].condition
    }

    pub(crate) fn extend(&mut self, terms: &mut Terms, parent: Guard, condition: Term) -> Guard {
        if condition == terms.truth(true) {
            return parent;
        }
        let whole = terms.and(self.term(parent), condition);
        self.0.push(Link {
            parent,
            condition,
            whole,
            share: Share::NONE,
        })
    }

    /// Notes the share of `parent` that a guard is, if it was just made from that.
    pub(crate) fn set_share(&mut self, parent: Guard, guard: Guard, share: Share) {
        if guard != parent {
            debug_assert_eq!(self.0[guard].parent, parent);
            self.0[guard].share = share;
        }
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
                        let share = old.share.plus(new.share);
                        let below = if share == Share::ALL {
                            truth
                        } else {
                            terms.or(old.below, new.below)
                        };
                        Climber {
                            item: new.item.or(terms, selector, old.item, &mut merge),
                            below,
                            head: below,
                            share,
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
                    item: Choice {
                        otherwise: item,
                        cases: Vec::new(),
                    },
                    below: truth,
                    head: truth,
                    share: Share::ALL,
                },
            );
        }
        // A child is younger than its parent, so the youngest node has no climbers below it.
        loop {
            let (
                node,
                Climber {
                    item, below, share, ..
                },
            ) = at.pop_last()?;
            if at.is_empty() {
                let item = item.merged(terms, &mut merge);
                let guard = self.extend(terms, node, below);
                self.set_share(node, guard, share);
                return Some((guard, item));
            }
            let Link {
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
                    share: share.of(self.0[node].share),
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
