//! What a function does with a parameter.

use crate::{
    Action, Body, CType, Format, FunctionId, Operand, PointerOp, Program, RegisterId, Sort, TypeId,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A parameter and the registers that it is copied to, as it is or also `moved`. A cast moves it
/// by nothing.
fn copies(body: &Body, parameter: RegisterId, moved: bool) -> BTreeSet<RegisterId> {
    let mut next = FxHashMap::<Operand, Vec<RegisterId>>::default();
    for action in body.actions() {
        let (dest, source) = match action {
            Action::Assign { dest, value } => (dest, value),
            Action::Pointer {
                dest,
                op: PointerOp::Offset,
                operands,
            } if moved || matches!(operands[1], Operand::Constant(bytes) if bytes.bits() == 0) => {
                (dest, &operands[0])
            }
            _ => continue,
        };
        next.entry(*source).or_default().push(*dest);
    }
    let (mut copies, mut pending) = (BTreeSet::new(), vec![parameter]);
    while let Some(register) = pending.pop() {
        copies.insert(register);
        pending.extend(
            next.remove(&Operand::Register(register))
                .unwrap_or_default(),
        );
    }
    copies
}

fn is_among(registers: &BTreeSet<RegisterId>, operand: &Operand) -> bool {
    matches!(operand, Operand::Register(register) if registers.contains(register))
}

/// Whether anything but copying is done with a parameter.
pub(super) fn is_used(body: &Body, parameter: RegisterId) -> bool {
    let copies = copies(body, parameter, false);
    let mut is_used = false;
    let mut note = |operand: &Operand| is_used |= is_among(&copies, operand);
    let actions = body
        .actions()
        .filter(|action| !matches!(action, Action::Assign { .. }));
    actions.for_each(|action| action.for_each_operand(&mut note));
    body.last_operands().for_each(note);
    is_used
}

/// The one type that a function takes the argument at `position` for, if it is declared `void *`:
/// that of the variables that it is assigned to, or else that of the floats read through it.
pub(super) fn true_type(
    program: &mut Program,
    function: FunctionId,
    position: usize,
    declared: TypeId,
) -> Option<TypeId> {
    let (types, body) = (&program.types, program.functions[function].body.as_ref()?);
    let is_untyped = |ty| matches!(types[ty], CType::Pointer(to) if types[to] == CType::Void);
    let parameter = *body
        .parameters
        .get(position)
        .filter(|_| is_untyped(declared))?;
    let variables = copies(body, parameter, false).into_iter();
    let variables = variables.filter_map(|copy| Some(body.registers[copy].variable.as_ref()?.ty));
    let mut typed = variables.filter(|&ty| !is_untyped(ty));
    if let Some(first) = typed.next() {
        let is_alike = |ty| match (&types[ty], &types[first]) {
            (&CType::Pointer(a), &CType::Pointer(b)) => types[a] == types[b],
            _ => false,
        };
        return typed.chain([first]).all(is_alike).then_some(first);
    }
    let moved = copies(body, parameter, true);
    let accesses = body.actions().filter_map(|action| match action {
        Action::Load { dest, from } => Some((from, body.registers[*dest].sort)),
        Action::Store { to, value } => Some((to, body.sort(value))),
        _ => None,
    });
    // An offset within the access is that of a member, of a type that has left no trace.
    let mut sorts = accesses
        .filter(|(access, _)| is_among(&moved, &access.address))
        .map(|(access, sort)| (access.bit_offset == 0).then_some(sort));
    let sort = sorts.next()??;
    let (format, name) = match sort {
        _ if sorts.any(|other| other != Some(sort)) => return None,
        Sort::F32 => (Format::BINARY32, "float"),
        Sort::F64 => (Format::BINARY64, "double"),
        Sort::Float(Format::X87) => (Format::X87, "long double"),
        _ => return None,
    };
    let float = program.types.table.push(CType::Float { format, name });
    Some(program.types.table.push(CType::Pointer(float)))
}
