//! Names that two files define. A library's tests and tools each have a `main` and helpers of
//! their own, which do not keep one of its functions from being verified.

use crate::error::{Error, Fault};
use crate::tree::{SymbolId, Tree};
use fpverify_cfa::{Operand, Program, pass};
use rustc_hash::{FxHashMap, FxHashSet};

/// Refuses the first such name that `entry` can come to use; with no entry, the first of all.
pub(crate) fn refuse(
    tree: &Tree,
    program: &Program,
    addresses: &FxHashMap<SymbolId, Operand>,
    entry: Option<&str>,
) -> Result<(), Error> {
    if tree.clashes.is_empty() {
        return Ok(());
    }
    let mut used = FxHashSet::default();
    for function in entry.iter().flat_map(|name| program.functions_named(name)) {
        let (functions, globals) = pass::reachable(program, function);
        used.extend(functions.into_iter().map(Operand::Function));
        used.extend(globals.into_iter().map(Operand::Global));
    }
    let matters = |id| entry.is_none() || addresses.get(id).is_some_and(|own| used.contains(own));
    let Some(&(id, span)) = tree.clashes.iter().find(|(id, _)| matters(id)) else {
        return Ok(());
    };
    let first = &tree.symbols[id];
    let (name, file) = (&first.name, program.sources[first.span.file].path.display());
    let message = format!("`{name}` is defined twice: here, and in {file}");
    Err(Fault::new(span, message).locate(&program.sources))
}
