//! All the engines that answer queries, taking turns on one.

use crate::rota::{Account, next_turn};
use crate::{Answer, Budget, Engine, EngineKind, Options, Query};
use std::time::Duration;

/// An [`Engine`] made of those that the options allow. Cheap ones start first, and one that is
/// seen to near its end gets most of the time.
pub struct Portfolio<'q> {
    query: &'q Query,
    options: Options,
    members: Vec<Member<'q>>,
    last: EngineKind,
}

struct Member<'q> {
    kind: EngineKind,
    /// Made at its first turn.
    engine: Option<Box<dyn Engine + 'q>>,
    account: Account,
}
