//! Lists what a verdict is about.

use crate::{
    Access, Action, Body, Check, FunctionId, Global, GlobalId, Operand, PointerOp, Program, Site,
    Sort, Task,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The addresses of the functions and globals that a run might use: those within reach of the
/// program's [entry](Program::entry), or else all.
pub fn in_use(program: &Program) -> FxHashSet<Operand> {
    let parts = match &program.entry {
        Some(name) => program
            .functions_named(name)
            .chain(
                program
                    .functions
                    .ids()
                    .filter(|&id| program.functions[id].is_clause()),
            )
            .map(|id| reachable_from(program, &[id]))
            .collect(),
        None => vec![(
            program.functions.ids().collect(),
            program.globals.ids().collect(),
        )],
    };
    let addresses = |(functions, globals): (Vec<_>, Vec<_>)| {
        let functions = functions.into_iter().map(Operand::Function);
        functions.chain(globals.into_iter().map(Operand::Global))
    };
    parts.into_iter().flat_map(addresses).collect()
}

/// The functions and the globals that code can come to name, starting from these functions.
pub(super) fn reachable_from(
    program: &Program,
    entries: &[FunctionId],
) -> (Vec<FunctionId>, Vec<GlobalId>) {
    let mut pending: Vec<_> = entries.iter().copied().map(Operand::Function).collect();
    let mut seen = FxHashSet::from_iter(pending.clone());
    let (mut functions, mut globals) = (Vec::new(), Vec::new());
    while let Some(next) = pending.pop() {
        let mut visit = |operand: &Operand| {
            if matches!(operand, Operand::Function(_) | Operand::Global(_)) && seen.insert(*operand)
            {
                pending.push(*operand);
            }
        };
        if let Operand::Function(function) = next {
            functions.push(function);
            if let Some(body) = &program.functions[function].body {
                body.for_each_operand(visit);
            }
        } else if let Operand::Global(global) = next {
            globals.push(global);
            let initializers = program.globals[global].initializers.iter().flatten();
            initializers.for_each(|initializer| visit(&initializer.value));
        }
    }
    functions.sort();
    globals.sort();
    (functions, globals)
}

/// The functions that a run from `entry` might call, itself included.
pub fn reachable_functions(program: &Program, entry: FunctionId) -> Vec<FunctionId> {
    reachable_from(program, &[entry]).0
}

/// Every site in these functions at which a check that the task covers might fail, in order.
pub fn sites(task: &Task, functions: &[FunctionId]) -> Vec<Site> {
    // The checks within opaque functions, which belong to their calls.
    let mut hidden = FxHashMap::default();
    let mut sites = Vec::new();
    for function in functions.iter().map(|&id| &task.program.functions[id]) {
        let Some(body) = function.body.as_ref().filter(|_| !function.is_opaque()) else {
            continue;
        };
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            let mut checks = own_checks(task.program, body, &instruction.action);
            if let Action::Call(call) = &instruction.action {
                let callee = call.callee.function();
                let find = || hidden_checks(task.program, callee);
                checks.extend(&*hidden.entry(callee).or_insert_with(find));
            }
            let covered = checks
                .into_iter()
                .filter(|&check| task.properties.covers(check));
            sites.extend(covered.map(|check| Site {
                span: instruction.span,
                check,
            }));
        }
    }
    sites.sort();
    sites.dedup();
    sites
}

/// The checks of the opaque code that a call enters; with no known callee, of all such code.
pub(super) fn hidden_checks(program: &Program, callee: Option<FunctionId>) -> Vec<Check> {
    let functions = match callee {
        Some(callee) if !program.functions[callee].is_opaque() => return Vec::new(),
        Some(callee) => reachable_functions(program, callee),
        None => program.functions.ids().collect(),
    };
    let opaque = functions
        .into_iter()
        .map(|id| &program.functions[id])
        .filter(|f| f.is_opaque());
    let bodies = opaque.filter_map(|function| function.body.as_ref());
    let within =
        |body| Body::actions(body).flat_map(move |action| own_checks(program, body, action));
    let mut checks: Vec<_> = bodies.flat_map(within).collect();
    checks.sort();
    checks.dedup();
    checks
}

/// The checks that an action makes, whether written out or implied by its use of memory.
fn own_checks(program: &Program, body: &Body, action: &Action) -> Vec<Check> {
    use Check::*;
    let through = |address: &Operand, end: Option<u64>, writes: bool| {
        let (size, read_only) = match *address {
            Operand::Slot(slot) => (Some(body.slots[slot].size), body.slots[slot].read_only),
            Operand::Global(id) => (
                Some(program.globals[id].size),
                program.globals[id].read_only,
            ),
            _ => (None, true),
        };
        let is_inside = size.zip(end).is_some_and(|(size, end)| end <= size);
        let unknown = size.is_none();
        let all = [
            (Bounds, !is_inside),
            (NullPointer, unknown),
            (DanglingPointer, unknown),
            (ReadOnly, writes && read_only),
        ];
        all.into_iter()
            .filter_map(|(check, can_fail)| can_fail.then_some(check))
    };
    let end = |access: &Access, sort| {
        Some((access.bit_offset + u64::from(program.types.target.width(sort))).div_ceil(8))
    };
    let bytes = |size: &Operand| size.constant().map(|size| size.bits() as u64);
    match action {
        Action::Check {
            check: LoopEntry | NextCall | Suggestion,
            ..
        } => Vec::new(),
        Action::Check { check, .. } => vec![*check],
        Action::Load { dest, from } => {
            let sort = body.registers[*dest].sort;
            let is_set = |global: &Global| global.read_only || global.variable.is_hidden();
            let is_static =
                matches!(from.address, Operand::Global(id) if is_set(&program.globals[id]));
            let unset = (sort != Sort::Pointer && !is_static).then_some(Uninitialized);
            through(&from.address, end(from, sort), false)
                .chain(unset)
                .collect()
        }
        Action::Store { to, value } => {
            through(&to.address, end(to, body.sort(value)), true).collect()
        }
        Action::Copy { to, from, size } => through(to, bytes(size), true)
            .chain(through(from, bytes(size), false))
            .collect(),
        Action::Fill { to, size, .. } => through(to, bytes(size), true).collect(),
        Action::Free { .. } => vec![InvalidFree],
        Action::Call(call) if !matches!(call.callee, Operand::Function(_)) => {
            through(&call.callee, None, false).collect()
        }
        Action::Pointer {
            op:
                PointerOp::Offset
                | PointerOp::FromInt
                | PointerOp::Position
                | PointerOp::SameObject
                | PointerOp::IsAligned
                | PointerOp::Shadow,
            ..
        } => Vec::new(),
        Action::Pointer { .. } => vec![DanglingPointer],
        _ => Vec::new(),
    }
}
