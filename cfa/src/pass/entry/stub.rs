//! Functions that do nothing but return an input.

use super::builder::Builder;
use super::{Entry, EntryError, InputSpec, is_aggregate, signature};
use crate::{Body, FunctionId, Operand, Program, Signature, Sort, Transfer};

/// Makes stubs of the functions of this name. Tells whether there is one.
pub fn stub(program: &mut Program, name: &str) -> Result<bool, EntryError> {
    let functions: Vec<_> = program.functions_named(name).collect();
    for &id in &functions {
        replace(program, id, name)?;
    }
    Ok(!functions.is_empty())
}

/// Makes a stub of what the input pointer of this name points to. Tells whether there is one.
pub fn stub_callback(program: &mut Program, entry: &Entry, name: &str) -> Result<bool, EntryError> {
    let mut callbacks = entry.callbacks.iter().copied();
    match callbacks.find(|&id| program.functions[id].name == name) {
        Some(id) => replace(program, id, name).map(|()| true),
        None => Ok(false),
    }
}

fn replace(program: &mut Program, id: FunctionId, name: &str) -> Result<(), EntryError> {
    let Signature {
        result,
        parameters,
        variadic,
    } = signature(program, id);
    let hidden = is_aggregate(program, result).then_some(Sort::Pointer);
    let declared = parameters
        .iter()
        .map(|&ty| program.types.sort(ty).unwrap_or(Sort::Pointer));
    let sorts: Vec<_> = hidden
        .into_iter()
        .chain(declared)
        .chain(variadic.then_some(Sort::Pointer))
        .collect();
    let (spec, mut registers) = (InputSpec::default(), Default::default());
    let mut builder = Builder::new(program, id, &spec, &mut registers);
    let parameters: Vec<_> = sorts
        .into_iter()
        .map(|sort| builder.out.temporary(sort))
        .collect();
    let place = hidden.map(|_| Operand::Register(parameters[0]));
    let value = builder.result(name, result, place)?;
    let (program, body, _) = builder.finish(Transfer::Return(value));
    program.functions[id].body = Some(Body { parameters, ..body });
    program.functions[id].is_model = true;
    Ok(())
}
