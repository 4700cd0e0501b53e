//! The function that a run starts in.

use super::builder::Builder;
use super::error::EntryError;
use super::globals::{Moment, Scope};
use super::routine::{Arguments, Routine};
use super::spec::InputSpec;
use super::supply::Entry;
use super::usage::{is_used, true_type};
use super::volatile::{self, Renewal};
use crate::pass::emit::constant;
use crate::{
    Access, Action, Body, CType, Function, FunctionId, Op, Operand, PointerOp, Program, Signature,
    Sort, Transfer, TypeId,
};

/// The one function of this name that the user defines.
pub fn defined(program: &Program, name: &str) -> Result<FunctionId, EntryError> {
    let mut found = program
        .functions_named(name)
        .filter(|&id| program.functions[id].is_users());
    match (found.next(), found.next()) {
        (Some(id), None) => Ok(id),
        (None, _) => Err(EntryError::NoFunction(name.into())),
        _ => Err(EntryError::Ambiguous(name.into())),
    }
}

/// Whether a value of this type is passed through a pointer.
pub(super) fn is_aggregate(program: &Program, ty: TypeId) -> bool {
    matches!(program.types[ty], CType::Record { .. } | CType::Complex(_))
}

fn body(program: &Program, function: FunctionId) -> &Body {
    program.functions[function]
        .body
        .as_ref()
        .expect("it is defined")
}

/// Adds a function that calls `main`. If `main` looks at its arguments, their number is an input.
pub fn start_in_main(program: &mut Program, spec: &InputSpec) -> Result<Entry, EntryError> {
    let main = defined(program, "main").map_err(|_| EntryError::NoMain)?;
    let signature = program.types.signature(program.functions[main].signature);
    let types = signature.parameters.clone();
    let body = body(program, main);
    let sorts: Vec<_> = body
        .parameters
        .iter()
        .map(|&id| body.registers[id].sort)
        .collect();
    let uses: Vec<_> = body
        .parameters
        .iter()
        .map(|&id| is_used(body, id))
        .collect();
    let int = Sort::Int(32);
    if ![int, Sort::Pointer, Sort::Pointer].starts_with(&sorts) || sorts.len() != types.len() {
        return Err(EntryError::StrangeMain);
    }
    let scope = Scope::new(program, &[main], spec, Moment::Start, &[]);
    let mut registers = Default::default();
    let mut builder = Builder::new(program, main, spec, &mut registers);
    look_ahead(&mut builder, &scope);
    scope.fill(&mut builder)?;
    let mut arguments = vec![constant(int, 1), Operand::Null, Operand::Null];
    if uses.contains(&true) {
        builder.begin("argc", builder.program.functions[main].span);
        arguments[0] = builder.scalar(types[0])?.0;
        let is_positive = builder
            .out
            .compute(Op::SLt, &[constant(int, 0), arguments[0]]);
        builder.out.push(Action::Assume(is_positive));
    }
    if uses.get(1) == Some(&true) {
        arguments[1] = argument_vector(&mut builder, arguments[0]);
    }
    if uses.get(2) == Some(&true) {
        arguments[2] = builder.opaque();
    }
    arguments.truncate(sorts.len());
    builder.call(main, arguments, None);
    finish(builder, &scope)
}

/// `argv`. Only that of a program with no arguments can be followed, as no length bounds the others.
fn argument_vector(builder: &mut Builder, count: Operand) -> Operand {
    let (dest, value) = (builder.out.temporary(Sort::Pointer), builder.opaque());
    builder.out.assign(dest, value);
    let is_alone = builder
        .out
        .compute(Op::Eq, &[count, constant(Sort::Int(32), 1)]);
    let test = builder.test(is_alone);
    let pointer_bits = u64::from(builder.program.types.target.pointer_width());
    let [name, value] = [2, pointer_bits / 4].map(|size| builder.slot(size));
    let text = constant(Sort::Int(16), b'a'.into());
    for (address, bit_offset, value) in [
        (name, 0, text),
        (value, 0, name),
        (value, pointer_bits, Operand::Null),
    ] {
        builder.out.store(Access::at(address, bit_offset), value);
    }
    builder.out.assign(dest, value);
    builder.skip_to_here(vec![test]);
    builder.entry.has_arguments = true;
    builder
        .entry
        .assume_if(true, "the program's name in `argv[0]` is `a`");
    Operand::Register(dest)
}

/// Adds a function that calls `name` with inputs for its parameters and for the globals that can
/// have been changed.
pub fn start_in_function(
    program: &mut Program,
    name: &str,
    spec: &InputSpec,
) -> Result<Entry, EntryError> {
    let callee = defined(program, name)?;
    let signature = program.types.signature(program.functions[callee].signature);
    let (result, variadic) = (signature.result, signature.variadic);
    let declared = body(program, callee);
    let (mut parameters, shapes) = (
        declared.declared_parameters.clone(),
        declared.shaped_parameters.clone(),
    );
    let result_size = is_aggregate(program, result).then(|| program.types.size(result));
    let mut is_retyped = false;
    for (parameter, position) in parameters
        .iter_mut()
        .zip(usize::from(result_size.is_some())..)
    {
        if let Some(ty) = true_type(program, callee, position, parameter.ty) {
            (parameter.ty, is_retyped) = (ty, true);
        }
    }
    let routine = Routine::new(program, callee, &spec.clauses)?;
    let scope = Scope::new(
        program,
        &routine.functions(),
        spec,
        Moment::Any,
        &parameters,
    );

    let mut registers = Default::default();
    let mut builder = Builder::new(program, callee, spec, &mut registers);
    look_ahead(&mut builder, &scope);
    builder.entry.assume_if(
        is_retyped,
        "a `void *` points to the type that the function takes it for",
    );
    let mut arguments = Arguments {
        result: result_size.map(|size| builder.slot(size)),
        sort: builder.program.types.sort(result),
        declared: builder.parameters(&parameters, &shapes)?,
        rest: variadic.then(|| builder.slot(0)),
        copies: Vec::new(),
    };
    // The function may change a record that it is passed, which is wanted again afterwards.
    let is_reused = spec.repeat.is_some() || !spec.clauses.is_empty();
    for (at, parameter) in parameters.iter().enumerate() {
        if is_reused && is_aggregate(builder.program, parameter.ty) {
            let size = builder.program.types.size(parameter.ty);
            arguments.copies.push((at, builder.slot(size), size));
        }
    }
    scope.fill(&mut builder)?;
    for &(global, name) in &spec.library_state {
        if scope.has(global) && !spec.starts_afresh() {
            builder.library_global(global, name)?;
        }
    }
    routine.write(&mut builder, arguments)?;
    finish(builder, &scope)
}

/// Tells the builder what the run will want to know of the objects behind pointers.
fn look_ahead(builder: &mut Builder, scope: &Scope) {
    let bodies = builder.program.bodies_of(&scope.functions);
    for action in bodies.flat_map(|(_, body)| body.actions()) {
        if let Action::Pointer { op, operands, .. } = action {
            builder.shows_addresses |= *op == PointerOp::ToInt;
            if let (PointerOp::IsAligned, [_, Operand::Constant(align)]) = (op, &operands[..]) {
                builder.needed_alignment = builder.needed_alignment.max(align.bits() as u64);
            }
        }
    }
    builder.readings = scope.sharing.reads_through_pointers.then(Default::default);
}

fn finish(mut builder: Builder, scope: &Scope) -> Result<Entry, EntryError> {
    let has_pointers = !builder.allocations.is_empty();
    let sources = volatile::sources(&mut builder, &scope.sharing)?;
    builder.account()?;
    builder.entry.assume_if(
        has_pointers,
        "each volatile read through an input pointer gives a new value",
    );
    let (program, body, mut entry) = builder.finish(Transfer::Return(None));
    let renewal = Renewal {
        sharing: &scope.sharing,
        sources: &sources,
        entry: &mut entry,
    };
    renewal.apply(program, &scope.functions);
    let takes_nothing = Signature {
        result: program.types.table.push(CType::Void),
        parameters: Vec::new(),
        reads_only: Vec::new(),
        variadic: false,
    };
    entry.function = program.functions.push(Function {
        name: "__fpverify_start".into(),
        signature: program.types.table.push(CType::Function(takes_nothing)),
        span: program.functions[entry.callee].span,
        body: Some(body),
        is_model: false,
    });
    Ok(entry)
}
