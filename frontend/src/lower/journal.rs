//! Notes what the parts of some expressions become, for the analysis of their order.

use crate::tree::{ExprId, Tree};
use fpverify_cfa::{Access, Action, FunctionId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) enum Deed {
    /// An object is read or written.
    Access(Access),
    /// A call is made, or what stands for one.
    Action(Action),
}

pub(crate) struct Entry {
    pub function: FunctionId,
    /// How many entries came before.
    pub time: usize,
    pub deed: Deed,
}

#[derive(Default)]
pub(crate) struct Journal {
    wanted: FxHashSet<ExprId>,
    /// By the expression for the object, or by the call.
    entries: FxHashMap<ExprId, Entry>,
}

impl Journal {
    /// A journal for all that these expressions consist of.
    pub fn of_parts(tree: &Tree, roots: &[ExprId]) -> Self {
        let (mut journal, mut pending) = (Self::default(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if journal.wanted.insert(id) {
                tree.exprs[id]
                    .kind
                    .for_each_operand(|operand| pending.push(operand));
            }
        }
        journal
    }

    pub fn note(&mut self, id: ExprId, function: FunctionId, deed: impl FnOnce() -> Option<Deed>) {
        if self.wanted.contains(&id)
            && let Some(deed) = deed()
        {
            let time = self.entries.len();
            self.entries.insert(
                id,
                Entry {
                    function,
                    time,
                    deed,
                },
            );
        }
    }

    pub fn get(&self, id: ExprId) -> Option<&Entry> {
        self.entries.get(&id)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
