//! Nested scopes of names.

use rustc_hash::FxHashMap;

/// A meaning, with the depth of its scope.
type Entry<T> = (T, u32);

pub(super) struct Scopes<'a, T> {
    visible: FxHashMap<&'a [u8], Entry<T>>,
    /// What the declarations of the open blocks hid.
    hidden: Vec<(&'a [u8], Option<Entry<T>>)>,
    depth: u32,
}

impl<T> Default for Scopes<'_, T> {
    fn default() -> Self {
        Self {
            visible: FxHashMap::default(),
            hidden: Vec::new(),
            depth: 0,
        }
    }
}

impl<'a, T: Copy> Scopes<'a, T> {
    /// Opens a scope, and gives the mark that closes it.
    pub fn enter(&mut self) -> usize {
        self.depth += 1;
        self.hidden.len()
    }

    pub fn leave(&mut self, mark: usize) {
        self.depth -= 1;
        for (name, earlier) in self.hidden.drain(mark..).rev() {
            match earlier {
                Some(entry) => self.visible.insert(name, entry),
                None => self.visible.remove(name),
            };
        }
    }

    pub fn declare(&mut self, name: &'a [u8], meaning: T) {
        let earlier = self.visible.insert(name, (meaning, self.depth));
        if self.depth > 0 {
            self.hidden.push((name, earlier));
        }
    }

    pub fn find(&self, name: &[u8]) -> Option<T> {
        self.visible.get(name).map(|&(meaning, _)| meaning)
    }

    pub fn find_innermost(&self, name: &[u8]) -> Option<T> {
        self.visible
            .get(name)
            .filter(|entry| entry.1 == self.depth)
            .map(|&(meaning, _)| meaning)
    }
}
