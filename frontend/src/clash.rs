//! Names that two files define. A library's tests and tools each have a `main` and helpers of
//! their own, which do not keep one of its functions from being verified.

use crate::error::{Error, Fault};
use crate::tree::{SymbolId, Tree};
use fpverify_cfa::{Operand, Program, pass};
use rustc_hash::FxHashMap;

/// Refuses the first such name that a run might use.
pub(crate) fn refuse(
    tree: &Tree,
    program: &Program,
    addresses: &FxHashMap<SymbolId, Operand>,
) -> Result<(), Error> {
    if tree.clashes.is_empty() {
        return Ok(());
    }
    let used = pass::in_use(program);
    let matters = |id| addresses.get(id).is_some_and(|own| used.contains(own));
    let Some(&(id, span)) = tree.clashes.iter().find(|(id, _)| matters(id)) else {
        return Ok(());
    };
    let first = &tree.symbols[id];
    let (name, file) = (&first.name, program.sources[first.span.file].path.display());
    let message = format!("`{name}` is defined twice: here, and in {file}");
    Err(Fault::new(span, message).locate(&program.sources))
}
