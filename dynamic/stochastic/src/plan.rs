//! What one run is to perturb and to observe.

use crate::observations::SiteId;
use rustc_hash::FxHashSet;

/// A way to cut a run into contexts. Each has a name, and the first has the empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timeline {
    /// By the calls in progress: the numbers of their sites, outermost first, and then that of the
    /// start of the running function. A recursive call returns to the context that it had before.
    Stacks,
    /// By the name that the program last gave to `fpverify_phase`.
    Phases,
    /// By the last line of output: how many like it there have been, a space, and the line with
    /// `*` for each word that has a digit.
    Output,
}

/// The contexts in which to perturb.
#[derive(Clone, Debug)]
pub(crate) enum Contexts {
    All,
    /// None, but note those in which operations are done.
    Discover(Timeline),
    /// Those with these names.
    Only(Timeline, FxHashSet<String>),
}

/// What a run perturbs.
#[derive(Clone, Debug)]
pub(crate) enum Perturbed {
    Nothing,
    /// The operations that the user selected, in these contexts.
    Selected(Contexts),
    /// Just these operations.
    Only(FxHashSet<SiteId>),
}

/// How one run is made.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub perturbed: Perturbed,
    /// Whether operations are counted, and their events noted.
    pub watches: bool,
    /// Where its random choices come from.
    pub seed: u64,
}

impl Plan {
    pub fn contexts(&self) -> &Contexts {
        match &self.perturbed {
            Perturbed::Selected(contexts) => contexts,
            _ => &Contexts::All,
        }
    }

    pub fn timeline(&self) -> Option<Timeline> {
        match *self.contexts() {
            Contexts::All => None,
            Contexts::Discover(timeline) | Contexts::Only(timeline, _) => Some(timeline),
        }
    }
}
