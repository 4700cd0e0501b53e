//! Checks the promises about pointers that optimizers rely on: strict aliasing, `restrict` and
//! alignment.
//!
//! The exact checks cost time in every engine, so they are kept only where a points-to analysis
//! cannot show that they hold. In a program that casts no pointer, that is nearly nowhere.

use super::aliasing::{self, Casts};
use super::points_to::PointsTo;
use super::{reachable_functions, restrict};
use crate::{Action, Check, FunctionId, Operand, PointerOp, Program, Properties};

/// Adds the checks to a program that has its entry.
pub fn check_accesses(program: &mut Program, entry: FunctionId, properties: Properties) {
    let has_casts = program.has_casts();
    let checks_aliasing =
        has_casts && properties.covers(Check::Aliasing) && program.target().build.strict_aliasing;
    let checks_alignment = has_casts && properties.covers(Check::Misaligned);
    let checks_restrict = properties.covers(Check::Restrict)
        && program.bodies().any(|body| !body.restricted.is_empty());
    if !(checks_aliasing || checks_alignment || checks_restrict) {
        return drop_alignment_checks(program, |_, _| true);
    }
    let functions = reachable_functions(program, entry);
    let points_to = PointsTo::new(program, &functions);
    let casts = Casts::new(program, &functions, &points_to);
    drop_alignment_checks(program, |function, pointer| {
        let class = points_to.class(function, pointer);
        !checks_alignment || class.is_some_and(|class| !casts.mixes_types(class))
    });
    // Both are planned first, so that neither sees what the other adds.
    let watches = match checks_restrict {
        true => restrict::plan(program, &functions, &points_to),
        false => Vec::new(),
    };
    if checks_aliasing {
        aliasing::check(program, entry, &functions, &points_to, casts);
    }
    for watch in watches {
        watch.insert(program);
    }
}

/// Removes each test of alignment that is not needed, with the check that follows it.
fn drop_alignment_checks(program: &mut Program, is_needless: impl Fn(FunctionId, Operand) -> bool) {
    for id in program.functions.ids() {
        let bodies = program.functions[id].body.iter_mut();
        for block in bodies.flat_map(|body| body.blocks.iter_mut()) {
            let mut is_dropped = false;
            block.instructions.retain(|step| match &step.action {
                Action::Pointer {
                    op: PointerOp::IsAligned,
                    operands,
                    ..
                } => {
                    is_dropped = is_needless(id, operands[0]);
                    !is_dropped
                }
                Action::Check {
                    check: Check::Misaligned,
                    ..
                } => !is_dropped,
                _ => true,
            });
        }
    }
}
