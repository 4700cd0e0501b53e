//! What decides whether a loop goes on: a counter that settles it, or else the part of the state
//! that its branches depend on (a backward slice: Weiser, "Program slicing", 1984).

use super::effects::Summaries;
use super::loops::Loop;
use crate::pass::definitions::Definitions;
use crate::{
    Access, Action, BlockId, Body, Id, Op, Operand, PointerOp, RegisterId, Sort, Transfer,
};
use petgraph::algo::dominators::Dominators;
use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most scalars that are compared after each iteration.
const MAX_SCALARS: usize = 32;
/// The most instructions through which a value is traced back.
const MAX_TRACED: usize = 16;

/// A scalar that one iteration hands to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Carried {
    Register(RegisterId),
    /// A fixed place in memory, which every iteration uses.
    Cell(Access, Sort),
}

pub(super) struct Analysis<'a> {
    body: &'a Body,
    definitions: &'a Definitions<'a>,
    cycle: &'a Loop,
    /// The actions of the loop that write each register.
    writes: FxHashMap<RegisterId, Vec<(BlockId, &'a Action)>>,
    /// The blocks that every whole iteration passes. None, if the loop has a second way in.
    unavoidable: FxHashSet<BlockId>,
}

impl<'a> Analysis<'a> {
    pub fn new(
        body: &'a Body,
        definitions: &'a Definitions<'a>,
        dominators: &Dominators<NodeIndex>,
        cycle: &'a Loop,
    ) -> Self {
        let mut writes = FxHashMap::<_, Vec<_>>::default();
        let mut unavoidable: Option<FxHashSet<BlockId>> = None;
        for &block in &cycle.blocks {
            for action in body.blocks[block].instructions.iter().map(|it| &it.action) {
                if let Some(dest) = action.dest() {
                    writes.entry(dest).or_default().push((block, action));
                }
            }
            if body.successors(block).any(|target| target == cycle.head) {
                let chain = dominators
                    .dominators(NodeIndex::new(block.index()))
                    .into_iter()
                    .flatten();
                let chain = chain.map(|node| BlockId::new(node.index()));
                let chain = chain.take_while(|block| cycle.members.contains(block));
                let is_common =
                    |block: &BlockId| unavoidable.as_ref().is_none_or(|it| it.contains(block));
                unavoidable = Some(chain.filter(is_common).collect());
            }
        }
        let unavoidable = unavoidable
            .filter(|blocks| blocks.contains(&cycle.head))
            .unwrap_or_default();
        Self {
            body,
            definitions,
            cycle,
            writes,
            unavoidable,
        }
    }

    /// Whether every iteration moves a counter toward a bound that it cannot miss.
    /// `overflow_fails` says that no run goes on after a signed overflow.
    pub fn is_counted(&self, overflow_fails: bool) -> bool {
        self.unavoidable.iter().any(|&block| {
            let Transfer::Branch {
                mut condition,
                then,
                otherwise,
            } = self.body.blocks[block].terminator.transfer
            else {
                return false;
            };
            let mut stays_if = self.cycle.members.contains(&then);
            if stays_if == self.cycle.members.contains(&otherwise) {
                return false;
            }
            if let Some(Action::Compute {
                op: Op::Not,
                operands,
                ..
            }) = self.definitions.of(condition)
            {
                (condition, stays_if) = (operands[0], !stays_if);
            }
            let Some(Action::Compute { op, operands, .. }) = self.definitions.of(condition) else {
                return false;
            };
            matches!(op, Op::SLt | Op::ULt | Op::Eq)
                && [0, 1].into_iter().any(|side| {
                    let Some((stride, signed)) = self.stride(operands[side]) else {
                        return false;
                    };
                    let (bound, upward) = (operands[1 - side], stride > 0);
                    match op {
                        Op::Eq => {
                            !stays_if && stride.abs() == 1 && self.is_invariant(bound, MAX_TRACED)
                        }
                        _ if upward != (stays_if == (side == 0)) => false,
                        // A counter that takes every value comes to the one that is less than none.
                        _ if stays_if && stride.abs() == 1 => true,
                        _ => signed && overflow_fails && *op == Op::SLt,
                    }
                })
        })
    }

    /// The constant that each iteration adds once to a register, and whether the sum is signed.
    fn stride(&self, counter: Operand) -> Option<(i128, bool)> {
        let register = counter.register()?;
        let &[(block, &Action::Assign { value, .. })] = &self.writes.get(&register)?[..] else {
            return None;
        };
        let Action::Compute {
            op,
            operands,
            signed,
            ..
        } = self.definitions.of(value)?
        else {
            return None;
        };
        let stride = match (op, &operands[..]) {
            (Op::Add, &[old, Operand::Constant(by)]) if old == counter => by.signed(),
            (Op::Sub, &[old, Operand::Constant(by)]) if old == counter => {
                by.signed().checked_neg()?
            }
            _ => return None,
        };
        let is_beside = self.body.blocks[block]
            .instructions
            .iter()
            .any(|it| it.action.dest().map(Operand::Register) == Some(value));
        (stride != 0
            && is_beside
            && self.unavoidable.contains(&block)
            && !self.repeats_within(block))
        .then_some((stride, *signed))
    }

    /// Whether a block can run again in the same iteration.
    fn repeats_within(&self, block: BlockId) -> bool {
        let (mut pending, mut seen) = (vec![block], FxHashSet::default());
        while let Some(next) = pending.pop() {
            let is_inside = |target: &BlockId| {
                *target != self.cycle.head && self.cycle.members.contains(target)
            };
            pending.extend(
                self.body
                    .successors(next)
                    .filter(is_inside)
                    .filter(|&it| seen.insert(it)),
            );
        }
        seen.contains(&block)
    }

    /// Whether an operand has the same value in every iteration.
    fn is_invariant(&self, operand: Operand, depth: usize) -> bool {
        match (operand, self.definitions.of(operand)) {
            (Operand::Register(register), _) if !self.writes.contains_key(&register) => true,
            (Operand::Register(_), Some(action))
                if depth > 0
                    && (matches!(action, Action::Compute { .. })
                        || action.operands_of(PointerOp::Offset).is_some())
                    && action
                        .dest()
                        .is_some_and(|dest| self.body.registers[dest].variable.is_none()) =>
            {
                let mut all = true;
                action.for_each_operand(|&operand| {
                    all = all && self.is_invariant(operand, depth / 2)
                });
                all
            }
            _ => !matches!(operand, Operand::Register(_)),
        }
    }

    /// Scalars such that, if two iterations end with the same values in them, the loop can repeat
    /// what it did between those for ever. None if they are too many, or not in fixed places.
    pub fn deciding_state(&self, summaries: &Summaries) -> Option<Vec<Carried>> {
        if self.unavoidable.is_empty() {
            return None;
        }
        let mut slice = Slice::default();
        for &block in &self.cycle.blocks {
            slice
                .pending
                .extend(self.body.blocks[block].terminator.transfer.operand());
        }
        let actions = || self.cycle.actions(self.body);
        for action in actions().filter(|action| summaries.of(action).stops) {
            slice.add(action, self.definitions, summaries);
        }
        let mut writers: Vec<_> = actions()
            .filter(|action| summaries.of(action).writes)
            .collect();
        let mut state = Vec::new();
        while !slice.pending.is_empty()
            || writers
                .iter()
                .any(|action| slice.sees(action, self.definitions, summaries))
        {
            while let Some(operand) = slice.pending.pop() {
                if let Operand::Register(register) = operand
                    && slice.registers.insert(register)
                {
                    for (_, action) in self.writes.get(&register).into_iter().flatten() {
                        slice.add(action, self.definitions, summaries);
                    }
                }
            }
            let seen: Vec<_> = writers
                .extract_if(.., |action| slice.sees(action, self.definitions, summaries))
                .collect();
            for action in seen {
                slice.add(action, self.definitions, summaries);
                let cell = self.cell(action)?;
                if !state.contains(&cell) {
                    state.push(cell);
                }
            }
        }
        let mut registers: Vec<_> = self.live_at_head().into_iter().collect();
        registers.retain(|register| {
            slice.registers.contains(register) && self.writes.contains_key(register)
        });
        registers.sort_unstable();
        state.extend(registers.into_iter().map(Carried::Register));
        (state.len() <= MAX_SCALARS).then_some(state)
    }

    /// The place that an action writes, if it is fixed and can be read when an iteration ends.
    fn cell(&self, action: &Action) -> Option<Carried> {
        let Action::Store { to, value } = action else {
            return None;
        };
        let cell = Carried::Cell(*to, self.body.sort(value));
        let uses_it = |action: &Action| match action {
            Action::Store { to, value } => cell == Carried::Cell(*to, self.body.sort(value)),
            Action::Load { dest, from } => {
                cell == Carried::Cell(*from, self.body.registers[*dest].sort)
            }
            _ => false,
        };
        let mut always = self
            .unavoidable
            .iter()
            .flat_map(|&block| &self.body.blocks[block].instructions);
        let ends_a_life = |action: &Action| match (action, self.definitions.root(to.address)) {
            (Action::Declare(slot) | Action::Expire(slot), Operand::Slot(own)) => *slot == own,
            (Action::Declare(_) | Action::Expire(_), root) => !matches!(root, Operand::Global(_)),
            _ => false,
        };
        (self.is_invariant(to.address, MAX_TRACED)
            && always.any(|it| uses_it(&it.action))
            && !self.cycle.actions(self.body).any(ends_a_life))
        .then_some(cell)
    }

    /// The registers that an iteration can read before it writes them.
    fn live_at_head(&self) -> FxHashSet<RegisterId> {
        let mut live = FxHashMap::<BlockId, FxHashSet<RegisterId>>::default();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &id in self.cycle.blocks.iter().rev() {
                let block = &self.body.blocks[id];
                let later = self.body.successors(id).filter(|&it| it != self.cycle.head);
                let mut here: FxHashSet<_> = later
                    .filter_map(|it| live.get(&it))
                    .flatten()
                    .copied()
                    .collect();
                let read = |here: &mut FxHashSet<_>, operand: &Operand| match operand {
                    Operand::Register(register) if self.writes.contains_key(register) => {
                        _ = here.insert(*register)
                    }
                    _ => {}
                };
                block
                    .terminator
                    .transfer
                    .operand()
                    .inspect(|operand| read(&mut here, operand));
                for action in block.instructions.iter().rev().map(|it| &it.action) {
                    let may_keep = matches!(action, Action::Choose { when, .. } if *when != Operand::Constant(true.into()));
                    match action.dest() {
                        Some(dest) if !may_keep => _ = here.remove(&dest),
                        _ => {}
                    }
                    action.for_each_operand(|operand| read(&mut here, operand));
                }
                let size = here.len();
                has_grown |= live.insert(id, here).is_none_or(|old| old.len() < size);
            }
        }
        live.remove(&self.cycle.head).unwrap_or_default()
    }
}

/// What the branches of a loop depend on, so far.
#[derive(Default)]
struct Slice {
    registers: FxHashSet<RegisterId>,
    pending: Vec<Operand>,
    /// The locals and globals that it reads.
    objects: FxHashSet<Operand>,
    /// Whether it reads through a pointer that is not known to lead to one of those.
    reads_through_pointer: bool,
    /// Whether it may read any memory, as a call may.
    reads_anywhere: bool,
}

fn is_object(root: Operand) -> bool {
    matches!(root, Operand::Slot(_) | Operand::Global(_))
}

impl Slice {
    fn add(&mut self, action: &Action, definitions: &Definitions, summaries: &Summaries) {
        action.for_each_operand(|&operand| self.pending.push(operand));
        match action {
            Action::Load { from, .. } if is_object(definitions.root(from.address)) => {
                self.objects.insert(definitions.root(from.address));
            }
            Action::Load { .. } => self.reads_through_pointer = true,
            _ => self.reads_anywhere |= summaries.of(action).reads,
        }
    }

    /// Whether it may read what an action writes.
    fn sees(&self, writer: &Action, definitions: &Definitions, summaries: &Summaries) -> bool {
        let root = match writer {
            Action::Store { to, .. } => Some(definitions.root(to.address)),
            _ => None,
        };
        self.reads_anywhere
            || match root.filter(|&root| is_object(root)) {
                Some(object) => {
                    self.objects.contains(&object)
                        || self.reads_through_pointer && summaries.is_exposed(object)
                }
                None => self.reads_through_pointer || !self.objects.is_empty(),
            }
    }
}
