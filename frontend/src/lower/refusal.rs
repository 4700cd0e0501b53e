//! Operations that have no meaning here, and what they might write.

use super::Yield;
use super::builder::Builder;
use crate::tree::{ExprId, ExprKind};
use crate::types::Type;
use fpverify_cfa::{PointerOp, Span};
use rustc_hash::FxHashSet;

impl Builder<'_, '_> {
    /// Ends a run at an operation that is unsupported. It may write through any variable that its
    /// operands name, so their addresses escape, and no global behind them is taken for a constant.
    pub fn refuse(&mut self, name: &str, operands: &[ExprId], ty: Type, span: Span) -> Yield {
        let result = self.unsupported(name, ty, span);
        if self.folding.is_some() {
            return result;
        }
        let (tree, mut pending, mut seen) =
            (self.linker.tree, operands.to_vec(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            let expr = self.expr(id);
            let address = match expr.kind {
                _ if !seen.insert(id) => None,
                ExprKind::Symbol(_) if self.types.is_function(expr.ty) => None,
                ExprKind::Symbol(symbol) => Some(self.linker.address(symbol)),
                // A float leads nowhere, and may as well stay in a register.
                ExprKind::Local(_) if self.types.floating(expr.ty).is_some() => None,
                ExprKind::Local(local) => self.locals.get(&local).copied(),
                ref kind => {
                    kind.for_each_operand(|operand| pending.push(operand));
                    pending.extend(tree.left_out.get(&id).into_iter().flatten());
                    None
                }
            };
            if let Some(address) = address {
                self.pointer(PointerOp::ToInt, &[address], span);
            }
        }
        result
    }
}
