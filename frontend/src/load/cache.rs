//! What is worth keeping from one compilation of a project to the next.

use super::outline::{Index, Mentions, Outline};
use crate::Error;
use crate::commands::{Database, Knowledge, Recipe, Toolchains};
use crate::headers::Shelf;
use crate::text::Expanded;
use rustc_hash::FxHashMap;
use std::fmt;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// The compile commands, the compilers' answers and the preprocessed files of one project.
///
/// Compilations may share it while the files stay as they are, if their [`Options`](crate::Options)
/// differ at most in `entry`, `clauses`, `also_needed`, `way`, `error_label` and `jobs`.
#[derive(Default)]
pub struct Cache {
    pub(super) toolchains: Toolchains,
    pub(super) shelf: Shelf,
    pub(super) database: OnceLock<Result<Database, Error>>,
    pub(super) index: OnceLock<Index>,
    pub(super) mentions: OnceLock<Mentions>,
    pub(super) recipes: Memo<Origin, Recipe>,
    pub(super) units: Memo<(PathBuf, Origin), Preprocessed>,
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}

/// Where the flags of a file come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// The options alone, perhaps with `-O2`.
    Options {
        knowledge: Knowledge,
        optimized: bool,
    },
    /// This one of the compile commands, and then the options.
    Command(usize),
}

/// A file as one command sees it.
pub(super) struct Preprocessed {
    pub expanded: Expanded,
    pub recipe: Arc<Recipe>,
    outline: OnceLock<Outline>,
}

impl Preprocessed {
    pub fn new(expanded: Expanded, recipe: Arc<Recipe>) -> Self {
        let outline = OnceLock::new();
        Self {
            expanded,
            recipe,
            outline,
        }
    }

    pub fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| Outline::of(self.expanded.text()))
    }
}

/// Results by their keys. Threads can work on different keys at once.
pub(super) struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<Shared<V>>>>>);

pub(super) type Shared<V> = Result<Arc<V>, Error>;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    fn cells(&self) -> MutexGuard<'_, FxHashMap<K, Arc<OnceLock<Shared<V>>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V, Error>) -> Shared<V> {
        let cell = self.cells().entry(key).or_default().clone();
        cell.get_or_init(|| make().map(Arc::new)).clone()
    }

    pub fn has(&self, key: &K) -> bool {
        self.cells().contains_key(key)
    }
}
