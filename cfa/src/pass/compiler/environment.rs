//! Arithmetic that does not follow the rounding mode, or does not raise its flags where it stands.
//!
//! Without `-frounding-math` a compiler folds constants to nearest, and moves negations through
//! products. gcc's optimizer, even with it, moves arithmetic across the calls of `<fenv.h>`. Either
//! way, an operation still gives one of the two floats around its exact result. So each that is
//! exposed may round up or down, and then a program may read any flags.

use super::literals::Literals;
use crate::pass::emit::{mode_number, rewrite, truth};
use crate::{
    Action, Body, BuildChoice, Compiler, FunctionId, GlobalId, IdVec, Indeterminate, Instruction,
    Op, Operand, Program, RegisterId, RoundingMode, Sort, Target,
};
use rustc_hash::FxHashSet;

/// How a program uses the floating-point environment.
#[derive(Clone, Copy)]
pub(in crate::pass) struct Environment {
    /// Whether the rounding mode can be other than the default.
    pub is_directed: bool,
    /// Whether the program sets the mode.
    pub changes_mode: bool,
    /// The global that holds the flags, if the program reads them.
    pub flags: Option<GlobalId>,
}

impl Environment {
    pub fn is_used(self) -> bool {
        self.is_directed || self.flags.is_some()
    }

    /// Whether the compiler keeps inexact arithmetic for the run. If the user has not stated the
    /// build, that of a program which uses the environment is taken to, and the verdict says so.
    pub fn is_heeded(self, target: Target) -> bool {
        target.build.rounding_math || !target.build.is_stated && self.is_used()
    }

    /// Lets the exposed arithmetic of a stated build ignore the environment.
    pub(super) fn disturb(
        self,
        program: &mut Program,
        functions: &[FunctionId],
        literals: &IdVec<FunctionId, Literals>,
    ) {
        let build = program.target().build;
        if !build.is_stated || !self.is_used() {
            return;
        }
        let moves = build.may_optimize && (build.compiler == Compiler::Gcc || !build.rounding_math);
        let is_model: IdVec<FunctionId, _> =
            program.functions.iter().map(|own| own.is_model).collect();
        let mut is_any_exposed = false;
        for &id in functions.iter().filter(|&&id| !is_model[id]) {
            let Some(body) = &mut program.functions[id].body else {
                continue;
            };
            let rewritten = match build.rounding_math {
                true => FxHashSet::default(),
                false => rewritten(body, &literals[id]),
            };
            let pinned = pinned(body);
            rewrite(body, |out, action| {
                let is_arithmetic = match &action {
                    Action::Compute { op, .. } => matches!(op, Op::Float(_) | Op::FLt | Op::FLe),
                    Action::Call(call) => {
                        matches!(call.callee, Operand::Function(callee) if is_model[callee])
                            && call
                                .arguments
                                .iter()
                                .any(|&own| out.sort(own).format().is_some())
                    }
                    _ => false,
                };
                let is_among =
                    |set: &FxHashSet<_>| action.dest().is_some_and(|dest| set.contains(&dest));
                let is_loose = is_arithmetic && build.may_optimize && !is_among(&pinned);
                let is_changed =
                    is_arithmetic && !build.rounding_math && (is_loose || is_among(&rewritten));
                let rounds = match &action {
                    Action::Compute { op, .. } => op.rounds(),
                    _ => true,
                };
                is_any_exposed |= is_changed || is_loose && moves;
                if rounds
                    && self.is_directed
                    && (is_changed || is_loose && moves && self.changes_mode)
                {
                    let strays = out.decide(truth(true), BuildChoice::Environment);
                    let is_upward = out.decide(strays, BuildChoice::Environment);
                    let other = out.select(
                        is_upward,
                        mode_number(RoundingMode::Upward),
                        mode_number(RoundingMode::Downward),
                    );
                    out.in_mode(
                        |out, current| out.select(strays, other, current),
                        |out| out.push(action),
                    );
                } else {
                    out.push(action);
                }
            });
        }
        if let Some(flags) = self.flags.filter(|_| is_any_exposed) {
            blur_flags(program, flags);
        }
    }
}

/// Makes the software floats of a processor round to nearest, whatever the mode of its own.
pub(in crate::pass) fn round_software_to_nearest(body: &mut Body, target: Target) {
    rewrite(body, |out, action| match &action {
        Action::Compute {
            dest, op, operands, ..
        } if op.rounds()
            && !uses_environment(target, [out.registers[*dest].sort, out.sort(operands[0])]) =>
        {
            out.in_mode(
                |_, _| mode_number(RoundingMode::NearestEven),
                |out| out.push(action),
            );
        }
        _ => out.push(action),
    });
}

/// Whether an operation with this result and operand follows the mode and raises flags.
pub(in crate::pass) fn uses_environment(target: Target, sorts: [Sort; 2]) -> bool {
    // No floating-point unit of a 32-bit Arm converts 64-bit integers.
    sorts.iter().all(|sort| match *sort {
        Sort::Float(format) => target.has_environment(format),
        Sort::Int(64..) => target.architecture != crate::Architecture::Arm,
        _ => true,
    })
}

/// The results that a compiler changes even at `-O0`: those of literals, those next to a negation,
/// and those that nothing uses.
fn rewritten(body: &Body, literals: &Literals) -> FxHashSet<RegisterId> {
    let (mut found, mut read) = (FxHashSet::default(), FxHashSet::default());
    body.for_each_operand(|&operand| _ = read.insert(operand));
    let mut negations = FxHashSet::default();
    for action in body.actions() {
        if let Action::Compute {
            dest,
            op: Op::FNeg,
            operands,
            ..
        } = action
        {
            negations.extend([Operand::Register(*dest), operands[0]]);
        }
    }
    for action in body.actions() {
        let (dest, operands) = match action {
            Action::Compute { dest, operands, .. } => (*dest, &operands[..]),
            Action::Call(call) if let Some(dest) = call.dest => (dest, &call.arguments[..]),
            _ => continue,
        };
        let result = Operand::Register(dest);
        if operands.iter().all(|&own| literals.value(own).is_some())
            || operands
                .iter()
                .chain([&result])
                .any(|own| negations.contains(own))
            || !read.contains(&result)
        {
            found.insert(dest);
        }
    }
    found
}

/// The results that cannot be moved across a call: they come from a read of a `volatile`, and go to
/// a write of one, with no call or branch in between.
fn pinned(body: &Body) -> FxHashSet<RegisterId> {
    let volatile: FxHashSet<_> = body.volatile_loads().collect();
    let mut pinned = FxHashSet::default();
    let stretches = body.blocks.iter().flat_map(|block| {
        block
            .instructions
            .split(|instruction| matches!(instruction.action, Action::Call(_)))
    });
    for stretch in stretches {
        let (mut late, mut needed) = (FxHashSet::default(), FxHashSet::default());
        for action in stretch.iter().map(|instruction| &instruction.action) {
            let mut is_late = false;
            action.for_each_operand(|operand| is_late |= late.contains(operand));
            match action.dest() {
                Some(dest) if is_late || volatile.contains(&dest) => {
                    late.insert(Operand::Register(dest))
                }
                dest => dest.is_some_and(|dest| late.remove(&Operand::Register(dest))),
            };
        }
        for Instruction { action, span } in stretch.iter().rev() {
            let result = action.dest().map(Operand::Register);
            let is_write = matches!(action, Action::Store { .. } | Action::Assign { .. })
                && body.volatile_writes.contains(span);
            if result.is_some_and(|result| needed.remove(&result)) || is_write {
                action.for_each_operand(|&operand| _ = needed.insert(operand));
                let is_late = |&dest: &RegisterId| late.contains(&Operand::Register(dest));
                pinned.extend(action.dest().filter(is_late));
            }
        }
    }
    pinned
}

/// Lets the functions that report the flags see any of them changed.
fn blur_flags(program: &mut Program, flags: GlobalId) {
    let reporters = program.functions.iter_mut();
    let reporters =
        reporters.filter(|function| function.is_model && function.name == "fetestexcept");
    for body in reporters.filter_map(|function| function.body.as_mut()) {
        rewrite(body, |out, action| {
            let read = match action {
                Action::Load { dest, from } if from.address == Operand::Global(flags) => Some(dest),
                _ => None,
            };
            out.push(action);
            if let Some(dest) = read {
                let changes = out.choose(
                    out.registers[dest].sort,
                    Indeterminate::Build(BuildChoice::Environment),
                );
                let value = out.compute(Op::Xor, &[Operand::Register(dest), changes]);
                out.assign(dest, value);
            }
        });
    }
}
