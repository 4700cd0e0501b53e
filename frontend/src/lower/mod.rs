//! Lowers the checked tree to control-flow automata, starting from what the user wrote.

mod arithmetic;
mod builder;
mod call;
mod classify;
mod condition;
mod constant;
mod control;
mod expression;
mod initialize;
mod input;
mod intrinsic;
mod journal;
mod linker;
mod place;
mod puns;
mod refusal;
mod statement;
mod unordered;
mod variadic;
mod view;
mod volatile;
mod weak;

pub(crate) use constant::constant;
pub(crate) use journal::{Deed, Journal};

use crate::error::Fault;
use crate::library::{self, Intrinsic};
use crate::tree::{Definition, Symbol, SymbolId, Tree};
use builder::{Builder, Yield};
use fpverify_cfa::{Operand, Program};
use linker::{Linker, intrinsic_of};
use puns::Puns;
use rustc_hash::FxHashMap;

/// Adds `tree` to `program`, and gives the address of each symbol that it took. A tree of models
/// comes with the places in the program that it fills.
pub(crate) fn lower(
    tree: &Tree,
    program: &mut Program,
    declared: FxHashMap<SymbolId, Operand>,
    journal: &mut Journal,
) -> Result<FxHashMap<SymbolId, Operand>, Fault> {
    let is_model = !declared.is_empty();
    let mut linker = Linker::new(tree, program, journal);
    linker.is_model = is_model;
    if !is_model && !tree.real_library {
        linker.puns = Puns::new(tree);
    }
    linker.queue = declared.keys().copied().collect();
    linker.queue.sort_unstable();
    linker.addresses = declared;
    let is_used = |symbol: &&Symbol| is_model || symbol.library_type.is_some();
    linker.shows_flags = tree
        .symbols
        .iter()
        .filter(is_used)
        .any(|symbol| library::uses_flags(&symbol.name));
    for (id, symbol) in tree.symbols.entries() {
        let is_kept = match intrinsic_of(symbol) {
            // Whoever runs the program natively must know which of these to define.
            Some(intrinsic) => matches!(intrinsic, Intrinsic::Input),
            None => symbol.is_root,
        };
        if is_kept && !is_model {
            linker.address(id);
        }
    }
    let mut done = 0;
    while let Some(&id) = linker.queue.get(done) {
        linker.fill(id, is_model)?;
        done += 1;
    }
    for (id, symbol) in tree.symbols.entries() {
        if let Definition::Alias(_) = symbol.definition
            && let Some(&Operand::Function(original)) = linker.addresses.get(&tree.original(id))
        {
            linker.program.aliases.push((symbol.name.clone(), original));
        }
    }
    Ok(linker.addresses)
}

impl Linker<'_> {
    fn fill(&mut self, id: SymbolId, is_model: bool) -> Result<(), Fault> {
        let symbol = &self.tree.symbols[id];
        match (self.addresses[&id], &symbol.definition) {
            (Operand::Function(function), _) if let Some(intrinsic) = intrinsic_of(symbol) => {
                let ty = self.true_type(symbol).unwrap_or(symbol.ty);
                let body = Builder::new(self).intrinsic_body(intrinsic, symbol, ty);
                let function = &mut self.program.functions[function];
                (function.body, function.is_model) = (Some(body), true);
            }
            (Operand::Function(function), Definition::Function(definition)) => {
                let body = Builder::new(self).function_body(function, symbol, definition);
                let function = &mut self.program.functions[function];
                (function.body, function.is_model) = (Some(body), is_model);
            }
            (Operand::Global(global), Definition::Tentative) => {
                if !self.tree.types.is_complete(symbol.ty) {
                    let message = format!("the size of `{}` is never known", symbol.name);
                    return Err(Fault::new(symbol.span, message));
                }
                self.program.globals[global].initializers = Some(Vec::new());
            }
            (Operand::Global(global), Definition::Object(items)) => {
                let (initializers, end) = Builder::new(self).initializers(global, items)?;
                let global = &mut self.program.globals[global];
                // A flexible array member can reach past its type.
                (global.initializers, global.size) = (Some(initializers), global.size.max(end));
            }
            _ => {}
        }
        Ok(())
    }
}
