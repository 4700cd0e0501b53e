//! Covers the orders of evaluation that C leaves to the compiler.
//!
//! Nearly always the order cannot matter, and that is shown in three steps of rising cost. The
//! syntax gives the [`suspects`]. A first lowering notes what memory each of their parts uses, and
//! a points-to analysis says which parts can interfere ([`conflicts`]). Only then is the tree
//! changed and lowered again: a run chooses among the [`orders`] that differ, and accesses that
//! nothing orders at all are checked not to overlap.

mod conflicts;
mod orders;
mod suspects;

use crate::error::Fault;
use crate::lower::{self, Journal};
use crate::tree::{Expr, ExprId, ExprKind, Interference, SymbolId, Tree};
use fpverify_cfa::{Operand, Program};
use rustc_hash::FxHashMap;

/// Lowers the user's files into a program that has only their sources. Gives each symbol's address.
pub(crate) fn lower_in_every_order(
    tree: &mut Tree,
    program: &mut Program,
) -> Result<FxHashMap<SymbolId, Operand>, Fault> {
    let roots = match tree.real_library {
        true => Vec::new(),
        false => suspects::find(tree),
    };
    let mut journal = Journal::of_parts(tree, &roots);
    let addresses = lower::lower(tree, program, FxHashMap::default(), &mut journal)?;
    let found = conflicts::find(tree, program, &journal, &roots);
    if found.is_empty() {
        return Ok(addresses);
    }
    for (root, interference) in found {
        mark(tree, root, interference);
    }
    let mut empty = Program {
        sources: std::mem::take(&mut program.sources),
        headers: std::mem::take(&mut program.headers),
        is_open: program.is_open,
        entry: program.entry.take(),
        way: std::mem::take(&mut program.way),
        ..Program::default()
    };
    empty.types.target = program.target();
    *program = empty;
    lower::lower(tree, program, FxHashMap::default(), &mut Journal::default())
}

/// Takes the interfering operands out of an expression, and says how to evaluate them.
fn mark(tree: &mut Tree, root: ExprId, mut interference: Interference) {
    for operand in &mut interference.operands {
        *operand = wrap(tree, *operand, ExprKind::Bound);
    }
    wrap(tree, root, |whole| {
        ExprKind::Unordered(Box::new(interference), whole)
    });
}

/// Moves an expression to a new identity, which it returns, and puts another in its place.
fn wrap(tree: &mut Tree, id: ExprId, wrapper: impl FnOnce(ExprId) -> ExprKind) -> ExprId {
    let kind = std::mem::replace(&mut tree.exprs[id].kind, ExprKind::Bound(id));
    let moved = Expr {
        kind,
        ..tree.exprs[id]
    };
    let moved = tree.exprs.push(moved);
    tree.exprs[id].kind = wrapper(moved);
    moved
}
