//! Which functions and expressions leave no trace, as far as their text shows.

use crate::library::{self, Intrinsic};
use crate::tree::{Definition, ExprId, ExprKind, SymbolId, Tree};
use rustc_hash::FxHashMap;

/// How deep calls are followed. Below that, a function counts as impure.
const MAX_CALL_DEPTH: usize = 64;

/// Remembers which functions are pure: they write nothing but their own locals, and use nothing
/// that is missing or unsupported.
#[derive(Default)]
pub(crate) struct Purity {
    known: FxHashMap<SymbolId, bool>,
    depth: usize,
}

impl Purity {
    /// Whether what a callee names is a pure function.
    pub fn of_callee(&mut self, tree: &Tree, callee: ExprId) -> bool {
        let Some(id) = tree.named_function(callee) else {
            return false;
        };
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        // This also is the answer for a function that calls itself.
        self.known.insert(id, false);
        let is_pure = match &tree.symbols[id].definition {
            Definition::Function(definition) if self.depth < MAX_CALL_DEPTH => {
                self.depth += 1;
                let is_pure = self.of_all(tree, definition.roots(), true);
                self.depth -= 1;
                is_pure
            }
            Definition::None => library::is_pure(&tree.symbols[id].name),
            _ => false,
        };
        self.known.insert(id, is_pure);
        is_pure
    }

    /// Whether a program does the same with this expression as without it, failures aside.
    pub fn of_expression(&mut self, tree: &Tree, id: ExprId) -> bool {
        self.of_all(tree, vec![id], false)
    }

    fn of_all(&mut self, tree: &Tree, mut pending: Vec<ExprId>, owns_locals: bool) -> bool {
        while let Some(id) = pending.pop() {
            let kind = &tree.exprs[id].kind;
            let is_pure = match *kind {
                ExprKind::Assign(target, _) | ExprKind::Update { target, .. } => {
                    owns_locals && matches!(tree.whole(target), ExprKind::Local(_))
                }
                ExprKind::Call(callee, _) => self.of_callee(tree, callee),
                ExprKind::Intrinsic(intrinsic, _) => matches!(
                    intrinsic,
                    Intrinsic::Test(_) | Intrinsic::Relation(_) | Intrinsic::DisabledAssert
                ),
                ExprKind::Symbol(symbol) => {
                    let symbol = &tree.symbols[symbol];
                    tree.types.is_function(symbol.ty)
                        || !matches!(symbol.definition, Definition::None)
                }
                ExprKind::Unsupported(_) => false,
                _ => true,
            };
            if !is_pure {
                return false;
            }
            kind.for_each_operand(|operand| pending.push(operand));
        }
        true
    }
}
