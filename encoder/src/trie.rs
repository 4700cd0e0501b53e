//! An ordered map that is free to copy, and that merges in time proportional to the differences.

use std::ops::Range;
use std::rc::Rc;

const DIGIT_BITS: u32 = 3;
const FANOUT: usize = 1 << DIGIT_BITS;

/// A persistent radix trie over integer keys, as deep as its largest key needs.
#[derive(Clone, Debug)]
pub(crate) struct Trie<V> {
    root: Link<V>,
    /// The levels of branches above the leaves.
    height: u32,
}

type Link<V> = Option<Rc<Level<V>>>;

#[derive(Clone, Debug)]
enum Level<V> {
    Leaf([Option<V>; FANOUT]),
    Branch([Link<V>; FANOUT]),
}

impl<V> Default for Trie<V> {
    fn default() -> Self {
        Self {
            root: None,
            height: 0,
        }
    }
}

fn digit(key: u64, height: u32) -> usize {
    (key >> (height * DIGIT_BITS)) as usize % FANOUT
}

impl<V> Level<V> {
    fn empty(height: u32) -> Self {
        match height {
            0 => Self::Leaf(Default::default()),
            _ => Self::Branch(Default::default()),
        }
    }
}

impl<V: Clone> Trie<V> {
    fn can_hold(&self, key: u64) -> bool {
        key.checked_shr((self.height + 1) * DIGIT_BITS).unwrap_or(0) == 0
    }

    fn grow(&mut self) {
        self.height += 1;
        self.root = self.root.take().map(|old| {
            let mut children: [Link<V>; FANOUT] = Default::default();
            children[0] = Some(old);
            Rc::new(Level::Branch(children))
        });
    }

    #[inline]
    pub(crate) fn get(&self, key: u64) -> Option<&V> {
        if !self.can_hold(key) {
            return None;
        }
        let (mut level, mut height) = (self.root.as_deref()?, self.height);
        loop {
            match level {
                Level::Leaf(values) => return values[digit(key, 0)].as_ref(),
                Level::Branch(children) => level = children[digit(key, height)].as_deref()?,
            }
            height -= 1;
        }
    }

    /// The place of a key's value, no longer shared with any copy.
    #[inline]
    pub(crate) fn entry(&mut self, key: u64) -> &mut Option<V> {
        while !self.can_hold(key) {
            self.grow();
        }
        let (mut link, mut height) = (&mut self.root, self.height);
        loop {
            match Rc::make_mut(link.get_or_insert_with(|| Rc::new(Level::empty(height)))) {
                Level::Leaf(values) => return &mut values[digit(key, 0)],
                Level::Branch(children) => link = &mut children[digit(key, height)],
            }
            height -= 1;
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, key: u64, value: V) {
        *self.entry(key) = Some(value);
    }

    /// Removes a key, and the levels that held nothing else.
    pub(crate) fn remove(&mut self, key: u64) {
        fn prune<V: Clone>(link: &mut Link<V>, height: u32, key: u64) {
            let emptied = link
                .as_mut()
                .is_some_and(|level| match Rc::make_mut(level) {
                    Level::Leaf(values) => {
                        values[digit(key, 0)] = None;
                        values.iter().all(Option::is_none)
                    }
                    Level::Branch(children) => {
                        prune(&mut children[digit(key, height)], height - 1, key);
                        children.iter().all(Option::is_none)
                    }
                });
            if emptied {
                *link = None;
            }
        }
        if self.get(key).is_some() {
            prune(&mut self.root, self.height, key);
        }
    }

    /// Visits the entries whose keys lie in a range, in order.
    pub(crate) fn for_each_in(&self, keys: Range<u64>, mut visit: impl FnMut(u64, &V)) {
        fn walk<V>(
            link: &Link<V>,
            (first, height): (u64, u32),
            keys: &Range<u64>,
            visit: &mut impl FnMut(u64, &V),
        ) {
            let Some(level) = link else { return };
            let shift = height * DIGIT_BITS;
            let from = keys.start.saturating_sub(first) >> shift;
            let to = ((keys.end - 1 - first) >> shift).min(FANOUT as u64 - 1);
            for at in from..=to {
                let key = first + (at << shift);
                match &**level {
                    Level::Leaf(values) => values[at as usize].iter().for_each(|v| visit(key, v)),
                    Level::Branch(children) => {
                        walk(&children[at as usize], (key, height - 1), keys, visit);
                    }
                }
            }
        }
        if !keys.is_empty() {
            walk(&self.root, (0, self.height), &keys, &mut visit);
        }
    }

    /// Visits, in order, each key whose entries in the two maps may differ.
    pub(crate) fn for_each_difference(
        &self,
        other: &Self,
        mut visit: impl FnMut(u64, Option<&V>, Option<&V>),
    ) {
        fn walk<V>(
            links: [Option<&Rc<Level<V>>>; 2],
            (first, height): (u64, u32),
            visit: &mut impl FnMut(u64, Option<&V>, Option<&V>),
        ) {
            if links[0].map(Rc::as_ptr) == links[1].map(Rc::as_ptr) {
                return;
            }
            for at in 0..FANOUT {
                let key = first.wrapping_add((at as u64) << (height * DIGIT_BITS));
                let (mut values, mut children) = ([None; 2], [None; 2]);
                for (side, link) in links.iter().enumerate() {
                    match link.map(|level| &**level) {
                        Some(Level::Leaf(leaf)) => values[side] = leaf[at].as_ref(),
                        Some(Level::Branch(branch)) => children[side] = branch[at].as_ref(),
                        None => {}
                    }
                }
                if height > 0 {
                    walk(children, (key, height - 1), visit);
                } else if values.iter().any(Option::is_some) {
                    visit(key, values[0], values[1]);
                }
            }
        }
        let height = self.height.max(other.height);
        let [a, b] = [self, other].map(|trie| {
            let mut trie = trie.clone();
            while trie.height < height {
                trie.grow();
            }
            trie.root
        });
        walk([a.as_ref(), b.as_ref()], (0, height), &mut visit);
    }

    /// The map of the keys that both have, with their values combined where they may differ.
    pub(crate) fn intersect(self, other: &Self, mut combine: impl FnMut(&V, &V) -> V) -> Self
    where
        V: PartialEq,
    {
        let mut changes = Vec::new();
        self.for_each_difference(other, |key, ours, theirs| match (ours, theirs) {
            (Some(a), Some(b)) if a != b => changes.push((key, Some(combine(a, b)))),
            (Some(_), None) => changes.push((key, None)),
            _ => {}
        });
        let mut common = self;
        for (key, value) in changes {
            match value {
                Some(value) => common.insert(key, value),
                None => common.remove(key),
            }
        }
        common
    }

    /// The map of the keys that either has, with their values combined where they may differ.
    pub(crate) fn union(mut self, other: &Self, mut combine: impl FnMut(&V, &V) -> V) -> Self
    where
        V: PartialEq,
    {
        let mut changes = Vec::new();
        self.for_each_difference(other, |key, ours, theirs| match (ours, theirs) {
            (Some(a), Some(b)) if a != b => changes.push((key, combine(a, b))),
            (None, Some(b)) => changes.push((key, b.clone())),
            _ => {}
        });
        for (key, value) in changes {
            self.insert(key, value);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    fn entries(trie: &Trie<u8>, keys: Range<u64>) -> Vec<(u64, u8)> {
        let mut entries = Vec::new();
        trie.for_each_in(keys, |key, &value| entries.push((key, value)));
        entries
    }

    #[test]
    fn copies_behave_as_independent_ordered_maps() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut pairs = vec![(Trie::default(), BTreeMap::new())];
            for step in 0..80 {
                if step == 40 {
                    pairs.push(pairs[0].clone());
                }
                let side = random.usize(..pairs.len());
                let (trie, model) = &mut pairs[side];
                let key = random.u64(..40) << random.choice([0, 0, 3, 58]).unwrap();
                if random.u8(..4) == 0 {
                    trie.remove(key);
                    model.remove(&key);
                } else {
                    trie.insert(key, step);
                    model.insert(key, step);
                }
                assert_eq!(trie.get(key), model.get(&key));
            }
            let [(a, model_a), (b, model_b)] = &pairs[..] else {
                unreachable!()
            };
            let keys = random.u64(..50)..random.u64(50..400);
            let expected: Vec<_> = model_a.range(keys.clone()).map(|(&k, &v)| (k, v)).collect();
            assert_eq!(entries(a, keys), expected);
            let common: Vec<_> = model_a
                .iter()
                .filter_map(|(k, v)| Some((*k, *v.max(model_b.get(k)?))))
                .collect();
            assert_eq!(
                entries(&a.clone().intersect(b, |x, y| *x.max(y)), 0..u64::MAX),
                common
            );
            let mut either = model_a.clone();
            either.extend(model_b.iter().chain(common.iter().map(|(k, v)| (k, v))));
            assert_eq!(
                entries(&a.clone().union(b, |x, y| *x.max(y)), 0..u64::MAX),
                Vec::from_iter(either)
            );
        }
    }
}
