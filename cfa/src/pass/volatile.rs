//! Volatile globals as inputs.

use super::emit::rewrite;
use super::entry::read_input;
use super::external::stop_at;
use super::sites::reachable_functions;
use crate::{
    Action, Body, CType, FunctionId, GlobalId, IdVec, Operand, PointerOp, Program, RegisterId,
    Sort, TypeId, Types, Volatility,
};

/// The global that each register certainly points into.
struct Targets(IdVec<RegisterId, Option<GlobalId>>);

impl Targets {
    fn new(body: &Body) -> Self {
        let mut writes: IdVec<RegisterId, u32> = vec![0; body.registers.len()].into();
        let dests = body.actions().filter_map(Action::dest);
        dests
            .chain(body.parameters.iter().copied())
            .for_each(|dest| writes[dest] += 1);
        let mut targets = Self(vec![None; writes.len()].into());
        for (dest, source) in body.actions().filter_map(derivation) {
            if writes[dest] == 1 {
                targets.0[dest] = targets.of(source);
            }
        }
        targets
    }

    fn of(&self, operand: &Operand) -> Option<GlobalId> {
        match *operand {
            Operand::Global(global) => Some(global),
            Operand::Register(register) => self.0[register],
            _ => None,
        }
    }

    /// Visits each global whose address the action lets go of.
    fn for_each_escape(&self, action: &Action, mut visit: impl FnMut(GlobalId)) {
        let mut escape = |operand: &Operand| self.of(operand).into_iter().for_each(&mut visit);
        match action {
            Action::Load { .. } | Action::Copy { .. } | Action::Fill { .. } => {}
            Action::Pointer {
                op: PointerOp::Eq | PointerOp::Lt | PointerOp::Difference,
                ..
            } => {}
            Action::Store { value, .. } => escape(value),
            _ if derivation(action).is_some_and(|(dest, _)| self.0[dest].is_some()) => {}
            _ => action.for_each_operand(escape),
        }
    }
}

/// The register that an action writes with a pointer into the same object as its operand.
fn derivation(action: &Action) -> Option<(RegisterId, &Operand)> {
    match action {
        Action::Assign { dest, value } => Some((*dest, value)),
        Action::Pointer {
            dest,
            op: PointerOp::Offset,
            operands,
        } => Some((*dest, &operands[0])),
        _ => None,
    }
}

/// For each global, whether an instruction that a run from `entry` might reach certainly writes to it.
fn written(program: &Program, entry: Option<FunctionId>) -> IdVec<GlobalId, bool> {
    let mut written: IdVec<GlobalId, bool> = vec![false; program.globals.len()].into();
    let functions = match entry {
        Some(entry) => reachable_functions(program, entry),
        None => program.functions.ids().collect(),
    };
    for body in functions
        .iter()
        .filter_map(|&id| program.functions[id].body.as_ref())
    {
        let targets = Targets::new(body);
        let target = |action: &Action| match action {
            Action::Store { to, .. } => targets.of(&to.address),
            Action::Copy { to, .. } | Action::Fill { to, .. } => targets.of(to),
            _ => None,
        };
        body.actions()
            .filter_map(target)
            .for_each(|global| written[global] = true);
    }
    written
}

/// Makes each read of a volatile global that the program never writes an input, and returns those
/// globals. Where one could be read unseen, through a pointer or a copy, the run is unsupported.
///
/// If the whole program runs from `entry`, a function that it never calls, such as an interrupt
/// handler, does not count as writing.
pub fn read_volatile_inputs(program: &mut Program, entry: Option<FunctionId>) -> Vec<GlobalId> {
    let is_volatile = |id: GlobalId| program.globals[id].volatility == Volatility::Whole;
    if !program.globals.ids().any(is_volatile) {
        return Vec::new();
    }
    let written = written(program, entry);
    let is_input = |id: &GlobalId| is_volatile(*id) && !written[*id];
    let inputs: Vec<_> = program.globals.ids().filter(is_input).collect();
    for &global in &inputs {
        program.globals[global].initializers.get_or_insert_default();
    }
    // The volatile input that is exposed by naming each global.
    let held = |global: &crate::Global| {
        global
            .initializers
            .iter()
            .flatten()
            .find_map(|initializer| match initializer.value {
                Operand::Global(target) if inputs.contains(&target) => Some(target),
                _ => None,
            })
    };
    let held: IdVec<GlobalId, _> = program.globals.iter().map(held).collect();
    let Program {
        functions,
        globals,
        types,
        ..
    } = program;
    for body in functions
        .iter_mut()
        .filter_map(|function| function.body.as_mut())
    {
        let targets = Targets::new(body);
        let input =
            |operand: &Operand| targets.of(operand).filter(|global| inputs.contains(global));
        let exposed = |body: &Body, action: &Action| {
            let mut found = match action {
                Action::Copy { from, .. } => input(from),
                Action::Load { dest, from } if body.registers[*dest].sort == Sort::Pointer => {
                    input(&from.address)
                }
                _ => None,
            };
            targets.for_each_escape(action, |global| {
                found = found.or(input(&Operand::Global(global)))
            });
            action.for_each_operand(|operand| {
                found = found.or(targets.of(operand).and_then(|id| held[id]))
            });
            found
        };
        let describe = |global: GlobalId| {
            format!(
                "an indirect use of the volatile input `{}`",
                globals[global].variable.name
            )
        };
        stop_at(body, exposed, input, describe);
        rewrite(body, |out, action| {
            let read = match &action {
                Action::Load { dest, from } => input(&from.address).map(|global| (*dest, global)),
                _ => None,
            };
            // The load stays, for the checks on its address.
            out.push(action);
            if let Some((dest, global)) = read {
                let (variable, sort) = (&globals[global].variable, out.registers[dest].sort);
                let ty = scalar_type(types, variable.ty, sort);
                let value = read_input(out, types, &variable.name, ty, sort);
                out.push(Action::Assign { dest, value });
            }
        });
    }
    inputs
}

/// The type to show a read of this sort from an object as. Only a whole `_Bool` counts as one.
fn scalar_type(types: &mut Types, mut object: TypeId, sort: Sort) -> TypeId {
    while let CType::Array { element, .. } = types[object] {
        object = element;
    }
    let fits = |ty: TypeId| types.sort(ty) == Some(sort);
    if fits(object) {
        return object;
    }
    let member = match &types[object] {
        CType::Record { fields, .. } => {
            let mut members = fields.iter().map(|field| field.ty).filter(|&ty| fits(ty));
            members
                .next()
                .filter(|&first| members.all(|other| other == first))
        }
        _ => None,
    };
    member.unwrap_or_else(|| {
        types.table.push(match sort {
            Sort::Float(format) => CType::Float {
                format,
                name: "float",
            },
            _ => CType::Int {
                width: sort.width() as u8,
                signed: false,
                name: "bits",
            },
        })
    })
}
