//! Checks `restrict` parameters (C11 6.7.3.1): while the function runs, a byte that is written and
//! is accessed through such a parameter is accessed in no other way.
//!
//! A shadow keeps three marks on each byte: accessed through the parameter, accessed otherwise, and
//! written. To have all three is the failure. Only the function's own accesses are marked, and only
//! those for which its code shows whether they are based on the parameter.

use super::definitions::derived_from;
use super::emit::{Emitter, constant, rewrite};
use super::points_to::PointsTo;
use crate::{
    Access, Action, Body, Check, FunctionId, Id, IdVec, Op, Operand, PointerOp, Program,
    RegisterId, Sort, Target, Transfer,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The shadows for the parameters of one function. Further parameters are not checked.
const SHADOWS: std::ops::Range<u128> = 6..PointerOp::SHADOWS as u128;

const THROUGH: u8 = 1;
const OTHERWISE: u8 = 2;
const WRITTEN: u8 = 4;

/// Where a pointer comes from, before it is copied and moved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Parameter(usize),
    /// A slot, a global or an allocation: its kind and its index.
    Object(u8, usize),
    /// Memory, a call or a number.
    Unknown,
}

struct Origins(IdVec<RegisterId, BTreeSet<Origin>>);

impl Origins {
    fn new(body: &Body) -> Self {
        let mut origins = Self(vec![BTreeSet::new(); body.registers.len()].into());
        for (position, &register) in body.parameters.iter().enumerate() {
            origins.0[register].insert(Origin::Parameter(position));
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for action in body.actions() {
                let Some(dest) = action
                    .dest()
                    .filter(|&id| body.registers[id].sort == Sort::Pointer)
                else {
                    continue;
                };
                let found = match (derived_from(action), action) {
                    (Some(source), _) => origins.of(source),
                    (_, Action::Allocate { .. }) => [Origin::Object(0, dest.index())].into(),
                    _ => [Origin::Unknown].into(),
                };
                has_grown |= !found.is_subset(&origins.0[dest]);
                origins.0[dest].extend(found);
            }
        }
        origins
    }

    fn of(&self, pointer: Operand) -> BTreeSet<Origin> {
        match pointer {
            Operand::Register(id) => self.0[id].clone(),
            Operand::Slot(id) => [Origin::Object(1, id.index())].into(),
            Operand::Global(id) => [Origin::Object(2, id.index())].into(),
            _ => BTreeSet::new(),
        }
    }

    /// Whether a pointer of unknown origin may be based on this one.
    fn escapes(&self, body: &Body, origin: Origin) -> bool {
        let is_based = |pointer: &Operand| self.of(*pointer).contains(&origin);
        body.actions().any(|action| match action {
            Action::Store { value, .. } => is_based(value),
            Action::Call(call) => call.arguments.iter().any(is_based),
            _ if let Some(operands) = action.operands_of(PointerOp::ToInt) => {
                is_based(&operands[0])
            }
            _ => false,
        })
    }
}

/// The pointer of a load or store, and whether it writes.
fn access(action: &Action) -> Option<(Access, bool)> {
    match *action {
        Action::Load { from, .. } => Some((from, false)),
        Action::Store { to, .. } => Some((to, true)),
        _ => None,
    }
}

/// The checks for one parameter.
pub(super) struct Watch {
    function: FunctionId,
    parameter: RegisterId,
    shadow: u128,
    /// The pointers whose accesses are marked, and whether each is based on the parameter.
    pointers: FxHashMap<Operand, bool>,
}

/// The parameters whose promise might be broken.
pub(super) fn plan(
    program: &Program,
    functions: &[FunctionId],
    points_to: &PointsTo,
) -> Vec<Watch> {
    let sharing = parameters_that_may_share(program, functions, points_to);
    let mut watches = Vec::new();
    let bodies = program.bodies_of(functions);
    let restricting = bodies.filter(|(_, body)| !body.restricted.is_empty());
    for (function, body) in restricting {
        let (origins, mut shadows) = (Origins::new(body), SHADOWS);
        let positions = body.parameters.iter().copied().enumerate();
        for (position, parameter) in positions.filter(|(_, own)| body.restricted.contains(own)) {
            let (own, class) = (
                Origin::Parameter(position),
                points_to.class(function, Operand::Register(parameter)),
            );
            let escapes = origins.escapes(body, own);
            let may_share = |origin: &Origin| match *origin {
                Origin::Parameter(other) => sharing.contains(&(function, position, other)),
                _ => true,
            };
            let (mut pointers, mut is_written) = (FxHashMap::default(), false);
            for (Access { address, .. }, writes) in body.actions().filter_map(access) {
                let found = origins.of(address);
                let is_based = found.contains(&own) && found.len() == 1;
                let may_be_based =
                    found.contains(&own) || escapes && found.contains(&Origin::Unknown);
                let is_rival = !may_be_based
                    && points_to.class(function, address) == class
                    && found.iter().any(may_share);
                if is_based || is_rival {
                    pointers.insert(address, is_based);
                    is_written |= writes;
                }
            }
            let has = |is_based| pointers.values().any(|&own| own == is_based);
            if is_written
                && has(true)
                && has(false)
                && let Some(shadow) = shadows.next()
            {
                watches.push(Watch {
                    function,
                    parameter,
                    shadow,
                    pointers,
                });
            }
        }
    }
    watches
}

/// Each function with two positions at which some call may pass pointers into one object.
fn parameters_that_may_share(
    program: &Program,
    functions: &[FunctionId],
    points_to: &PointsTo,
) -> FxHashSet<(FunctionId, usize, usize)> {
    let mut sharing = FxHashSet::default();
    for (_, body) in program.bodies_of(functions) {
        let mut origins = None;
        for action in body.actions() {
            let Action::Call(call) = action else { continue };
            let mut callees = points_to.callees(program, call);
            callees.retain(|(_, code)| !code.restricted.is_empty());
            for (callee, _) in callees {
                let origins = origins.get_or_insert_with(|| Origins::new(body));
                let passed: Vec<_> = call.arguments.iter().map(|&own| origins.of(own)).collect();
                let are_objects =
                    |set: &BTreeSet<_>| set.iter().all(|own| matches!(own, Origin::Object(..)));
                for (first, a) in passed.iter().enumerate() {
                    for (second, b) in passed.iter().enumerate() {
                        if !(are_objects(a) && are_objects(b) && a.is_disjoint(b)) {
                            sharing.insert((callee, first, second));
                        }
                    }
                }
            }
        }
    }
    sharing
}

impl Watch {
    pub fn insert(&self, program: &mut Program) {
        let target = program.target();
        let body = program.functions[self.function]
            .body
            .as_mut()
            .expect("it has parameters");
        rewrite(body, |out, action| {
            if let Some((place, writes)) = access(&action)
                && let Some(&is_based) = self.pointers.get(&place.address)
            {
                let moved = match action {
                    Action::Store { value, .. } => value,
                    _ => Operand::Register(action.dest().expect("a load has a result")),
                };
                let marks =
                    if is_based { THROUGH } else { OTHERWISE } | if writes { WRITTEN } else { 0 };
                self.mark(out, place, target.width(out.sort(moved)), marks, target);
            }
            out.push(action);
        });
        // The marks of one call must mean nothing to any other.
        let entry = body.entry();
        super::blocks::free_entry(body);
        for id in body.blocks.ids() {
            let block = &mut body.blocks[id];
            if id == entry || matches!(block.terminator.transfer, Transfer::Return(_)) {
                let mut out = Emitter::new(&mut body.registers, block.terminator.span);
                self.clear(&mut out, target);
                block.instructions.extend(out.instructions);
            }
        }
    }

    fn mark(&self, out: &mut Emitter, place: Access, width: u32, marks: u8, target: Target) {
        // Bit-fields can share a byte and still be distinct.
        if !place.bit_offset.is_multiple_of(8) || !width.is_multiple_of(8) {
            return;
        }
        let sort = Sort::Int(width as u8);
        let each = |byte| constant(sort, u128::from_le_bytes([byte; 16]));
        let at = Access::at(
            out.shadow(place.address, self.shadow, target),
            place.bit_offset,
        );
        let earlier = out.load(sort, at);
        let value = out.compute(Op::Or, &[earlier, each(marks)]);
        out.store(at, value);
        // Adding one carries into the fourth bit of exactly those bytes that have all three marks.
        let carried = out.compute(Op::Add, &[value, each(1)]);
        let complete = out.compute(Op::And, &[carried, each(8)]);
        let holds = out.compute(Op::Eq, &[complete, each(0)]);
        out.check(Check::Restrict, holds);
    }

    /// Removes the marks from all of the parameter's object.
    fn clear(&self, out: &mut Emitter, target: Target) {
        let pointer = Operand::Register(self.parameter);
        let [size, position] = [PointerOp::ObjectSize, PointerOp::Position]
            .map(|op| out.pointer(op, &[pointer], target));
        let back = out.compute(Op::Sub, &[constant(out.sort(size), 0), position]);
        let shadow = out.shadow(pointer, self.shadow, target);
        let to = out.pointer(PointerOp::Offset, &[shadow, back], target);
        let byte = constant(Sort::Int(8), 0);
        out.push(Action::Fill { to, byte, size });
    }
}
