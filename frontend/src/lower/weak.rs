//! Weak symbols that no file defines. Whether the linker finds one elsewhere is an input.

use super::builder::{Builder, number};
use crate::tree::{Definition, ExprId, ExprKind, SymbolId};
use fpverify_cfa::{Action, Op, Operand, Sort, Span};

impl Builder<'_, '_> {
    /// The symbol that an expression names, if it may have no address.
    pub fn optional_symbol(&self, object: ExprId) -> Option<SymbolId> {
        let (tree, &ExprKind::Symbol(id)) = (self.linker.tree, &self.expr(object).kind) else {
            return None;
        };
        let symbol = &tree.symbols[id];
        let is_open = symbol.is_weak
            && matches!(symbol.definition, Definition::None)
            && symbol.library_type.flatten().is_none();
        (is_open && !tree.real_library && self.folding.is_none()).then_some(id)
    }

    /// The address of such a symbol, or null.
    pub fn optional_address(&mut self, id: SymbolId, span: Span) -> Operand {
        let linker = &mut *self.linker;
        let symbol = &linker.tree.symbols[id];
        let presence = linker.presences.get(&id).copied().unwrap_or_else(|| {
            let name = format!("{} is linked", symbol.name);
            linker.global(&name, linker.tree.types.bool, 1, symbol.span)
        });
        linker.presences.insert(id, presence);
        let value = linker.address(id);

        let flag = self.load_scalar(Operand::Global(presence).into(), Sort::Int(8), span);
        let is_absent = self.compute(Op::Eq, &[flag, number(Sort::Int(8), 0)], span);
        let dest = self.body.temporary(Sort::Pointer);
        self.emit(Action::Assign { dest, value }, span);
        let (absent, end) = (self.new_block(), self.new_block());
        self.branch(is_absent, absent, end, span);
        self.enter(absent, span);
        let value = Operand::Null;
        self.emit(Action::Assign { dest, value }, span);
        self.enter(end, span);
        Operand::Register(dest)
    }
}
