//! What the files that have been parsed may still need from the others.

use crate::library;
use crate::tree::{Definition, ExprKind, SymbolId, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Need {
    /// A definition of this name, wherever it is.
    Definition(String),
    /// Every definition of a name that has only a weak one.
    Override(String),
    /// A definition that would replace the library's or a tentative one, if it is plain to see.
    Replacement(String),
    /// The files that use this variable. One of them may write it, which makes it an input.
    Users(String),
}

/// Which variables need their [users](Need::Users).
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shared {
    /// None: they start with their initial values.
    None,
    /// The constants that lead to a variable. The variables are inputs anyway.
    Constants,
    All,
}

/// The needs of all that the `roots` can reach, in order.
pub(super) fn needs(tree: &Tree, roots: &[&str], wanted: Shared) -> Vec<Need> {
    let named = tree
        .symbols
        .entries()
        .filter(|(_, symbol)| roots.contains(&&*symbol.name));
    let used = closure(named.map(|(id, _)| id).collect(), |id| mentioned(tree, id));
    let is_external = |id: &SymbolId| tree.externals.get(&tree.symbols[*id].name) == Some(id);
    let is_library = |name: &str| {
        name.starts_with("__VERIFIER_")
            || name.starts_with("__builtin_")
            || library::declaration(name).is_some()
    };
    let mut needs = Vec::new();
    for symbol in used
        .iter()
        .filter(|id| is_external(id))
        .map(|&id| &tree.symbols[id])
    {
        let name = symbol.name.clone();
        needs.extend(match symbol.definition {
            _ if is_library(&name) => Some(Need::Replacement(name)),
            Definition::None => Some(Need::Definition(name)),
            _ if symbol.is_weak => Some(Need::Override(name)),
            Definition::Tentative => Some(Need::Replacement(name)),
            _ => None,
        });
    }
    if wanted != Shared::None {
        let shared = leading_to_variables(tree, &used)
            .into_iter()
            .filter(is_external)
            .filter(|&id| wanted == Shared::All || tree.symbols[id].ty.is_const);
        let names = shared
            .map(|id| &tree.symbols[id].name)
            .filter(|name| !is_library(name));
        needs.extend(names.cloned().map(Need::Users));
    }
    needs.sort();
    needs
}

/// The variables among `used`, and the objects whose initializers lead to one. An address that gets
/// out in any other way already counts as written through.
fn leading_to_variables(tree: &Tree, used: &FxHashSet<SymbolId>) -> FxHashSet<SymbolId> {
    let is_object = |id: &SymbolId| !tree.types.is_function(tree.symbols[*id].ty);
    let variables = used
        .iter()
        .copied()
        .filter(|id| is_object(id) && !tree.symbols[*id].ty.is_const);
    let variables: Vec<_> = variables.collect();
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for holder in tree
        .symbols
        .ids()
        .filter(|id| !variables.is_empty() && is_object(id))
    {
        for held in mentioned(tree, holder) {
            holders.entry(held).or_default().push(holder);
        }
    }
    closure(variables, |id| holders.remove(&id).unwrap_or_default())
}

fn closure(
    mut pending: Vec<SymbolId>,
    mut next: impl FnMut(SymbolId) -> Vec<SymbolId>,
) -> FxHashSet<SymbolId> {
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(next(id));
        }
    }
    seen
}

/// The symbols that a symbol's definition names.
fn mentioned(tree: &Tree, id: SymbolId) -> Vec<SymbolId> {
    let (mut pending, mut symbols) = (Vec::new(), Vec::new());
    match &tree.symbols[id].definition {
        Definition::Alias(original) => symbols.push(*original),
        Definition::Object(items) => pending.extend(items.iter().map(|item| item.value)),
        Definition::Function(function) => pending = function.roots(),
        Definition::None | Definition::Tentative => {}
    }
    while let Some(expr) = pending.pop() {
        match &tree.exprs[expr].kind {
            ExprKind::Symbol(symbol) => symbols.push(*symbol),
            kind => kind.for_each_operand(|operand| pending.push(operand)),
        }
    }
    symbols
}
