//! The full expressions in which, by syntax alone, the order of evaluation could matter.

use crate::library::Intrinsic;
use crate::purity::Purity;
use crate::tree::{Definition, ExprId, ExprKind, Tree};

/// What evaluating an expression may do.
#[derive(Clone, Copy, Default)]
struct Deeds {
    /// It reads or writes memory.
    uses: bool,
    writes: bool,
    assigns: bool,
    is_suspect: bool,
}

/// Whether C says in which order the operands are evaluated.
pub(super) fn orders_operands(kind: &ExprKind) -> bool {
    use ExprKind::{CompoundLiteral, Conditional, Logical, Sequence, Statements};
    // gcc and clang both evaluate an initializer's items in order, although C does not ask it.
    matches!(
        kind,
        Logical { .. } | Conditional(..) | Sequence(..) | Statements(..) | CompoundLiteral(..)
    )
}

pub(super) fn find(tree: &Tree) -> Vec<ExprId> {
    let (mut purity, mut roots) = (Purity::default(), Vec::new());
    for symbol in tree.symbols.iter() {
        if let Definition::Function(definition) = &symbol.definition {
            roots.extend(definition.roots().into_iter().filter(|&root| {
                tree.exprs[root].has_effects && deeds(tree, &mut purity, root).is_suspect
            }));
        }
    }
    roots
}

fn deeds(tree: &Tree, purity: &mut Purity, id: ExprId) -> Deeds {
    let kind = &tree.exprs[id].kind;
    let mut all = Deeds::default();
    kind.for_each_operand(|operand| {
        let own = deeds(tree, purity, operand);
        let clashes = own.writes && all.uses || own.uses && all.writes;
        all = Deeds {
            uses: all.uses || own.uses,
            writes: all.writes || own.writes,
            assigns: all.assigns || own.assigns,
            is_suspect: all.is_suspect || own.is_suspect || clashes && !orders_operands(kind),
        };
    });
    let writes = match *kind {
        ExprKind::Assign(..) | ExprKind::Update { .. } => {
            all.is_suspect |= std::mem::replace(&mut all.assigns, true);
            true
        }
        ExprKind::Call(callee, _) => !purity.of_callee(tree, callee),
        ExprKind::Intrinsic(Intrinsic::VaArg, _) => true,
        ExprKind::Read(_) => false,
        _ => return all,
    };
    Deeds {
        uses: true,
        writes: all.writes || writes,
        ..all
    }
}
