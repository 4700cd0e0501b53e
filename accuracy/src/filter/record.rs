//! Turns one run into straight-line code.

use super::Node;
use crate::subject::Role;
use crate::{Skip, Subject, Work};
use fpverify_cfa::axis::Key;
use fpverify_cfa::{Action, Op, RoundingMode, Sort, Transfer, Value};
use fpverify_dynamic::{Observed, Observer, Origin, Step};
use rustc_hash::{FxHashMap, FxHashSet};

const START_WORK: Work = 5000;
const PLAIN_STEP_WORK: Work = 8;
const OBSERVED_STEP_WORK: Work = 150;

pub(super) struct Path {
    pub nodes: Vec<Node>,
    /// Whether it holds for every point that passes its guards, and not just for this one.
    pub is_general: bool,
}

/// The path at a point. A run that does not come to an end has none.
pub(super) fn record(subject: &Subject, point: &[Key], work: &mut Work) -> Result<Path, Skip> {
    let (steps, skip) = subject.rehearse(point);
    *work += START_WORK + steps * PLAIN_STEP_WORK;
    if let Some(skip @ (Skip::Endless(_) | Skip::TooLong(_) | Skip::Stuck(..))) = skip {
        return Err(skip);
    }
    *work += steps * OBSERVED_STEP_WORK;
    let recorder = Recorder {
        subject,
        nodes: Vec::new(),
        constants: FxHashMap::default(),
        inputs: FxHashMap::default(),
        scalars: FxHashSet::default(),
        cuts: FxHashSet::default(),
        is_general: true,
        has_returned: false,
    };
    let mut run = Observed::new(subject.machine(point), recorder);
    run.run(u64::MAX);
    let mut recorder = run.observer;
    let skip = skip.or((!recorder.has_returned).then_some(Skip::Exit));
    recorder.nodes.push(Node::End(skip.map(Box::new)));
    Ok(Path {
        is_general: recorder.is_general && !recorder.cuts_a_scalar(),
        nodes: recorder.nodes,
    })
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Source {
    /// It is the same at every point on this path.
    #[default]
    Fixed,
    /// The input at this position.
    Input(usize),
    /// This slot, which has this sort. The same bits may have been loaded in another.
    Slot(u32, Sort),
}

struct Recorder<'s> {
    subject: &'s Subject,
    nodes: Vec<Node>,
    /// The slots of the constants and inputs that have been used.
    constants: FxHashMap<Value, u32>,
    inputs: FxHashMap<usize, u32>,
    /// The first and past-the-end bit addresses of the scalars that were loaded or stored.
    scalars: FxHashSet<[u64; 2]>,
    /// Those of every access, copies included.
    cuts: FxHashSet<u64>,
    is_general: bool,
    has_returned: bool,
}

impl Recorder<'_> {
    fn push(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// The slot of an operand.
    fn slot(&mut self, (value, source): (Value, Source)) -> u32 {
        let nodes = &mut self.nodes;
        let mut add = |node| {
            nodes.push(node);
            nodes.len() as u32 - 1
        };
        let (mut slot, sort) = match source {
            Source::Fixed => {
                let known = self.constants.entry(value);
                return *known.or_insert_with(|| add(Node::Constant(value)));
            }
            Source::Input(input) => (
                *self
                    .inputs
                    .entry(input)
                    .or_insert_with(|| add(Node::Input(input))),
                self.subject.inputs[input].axis.sort,
            ),
            Source::Slot(slot, sort) => (slot, sort),
        };
        if sort != value.sort() {
            let casts = [
                sort.format().map(|_| Op::ToBits),
                value.sort().format().map(Op::FromBits),
            ];
            for cast in casts.into_iter().flatten() {
                slot = add(Node::Compute(cast, RoundingMode::NearestEven, [slot; 3]));
            }
        }
        slot
    }

    /// Confines the path to the points at which an integer has the value that it has here.
    fn pin(&mut self, operand: (Value, Source)) {
        if operand.1 != Source::Fixed {
            let slot = self.slot(operand);
            self.push(Node::Guard {
                slot,
                expected: operand.0,
                otherwise: None,
            });
        }
    }

    fn compute(&mut self, op: Op, step: &Step<Source>) -> Source {
        let is_fixed = step
            .operands
            .iter()
            .all(|operand| operand.1 == Source::Fixed);
        // The entry looks at a float only to check its range, which every point is in.
        let is_range_check = step.stack.len() == 1 && step.operands[0].0.sort().format().is_some();
        let (Some(result), false) = (step.result, is_range_check || is_fixed && !op.rounds())
        else {
            return Source::Fixed;
        };
        let mut slots = [self.slot(step.operands[0]); 3];
        for (slot, &operand) in slots.iter_mut().zip(&*step.operands).skip(1) {
            *slot = self.slot(operand);
        }
        let slot = self.push(Node::Compute(op, step.rounding, slots));
        Source::Slot(slot, result.sort())
    }

    /// Notes an access of some bits at a distance from an address.
    fn touch(&mut self, address: Value, bit_offset: u64, bits: u64) -> [u64; 2] {
        let start = (address.bits() as u64)
            .wrapping_mul(8)
            .wrapping_add(bit_offset);
        let ends = [start, start.saturating_add(bits)];
        self.cuts.extend(ends);
        ends
    }

    fn touch_scalar(&mut self, address: Value, bit_offset: u64, scalar: Value) {
        let ends = self.touch(address, bit_offset, scalar.sort().width().into());
        self.scalars.insert(ends);
    }

    /// Whether a scalar was taken apart or put together in memory, where sources do not follow.
    fn cuts_a_scalar(&self) -> bool {
        let mut cuts: Vec<_> = self.cuts.iter().copied().collect();
        cuts.sort_unstable();
        self.scalars.iter().any(|&[start, end]| {
            let next = cuts.get(cuts.partition_point(|&cut| cut <= start));
            next.is_some_and(|&cut| cut < end)
        })
    }

    /// The source of a result that was there before, if that is the very same.
    fn recall(&mut self, step: &Step<Source>) -> Source {
        let (Some((stored, source)), Some(result)) = (step.earlier, step.result) else {
            return Source::Fixed;
        };
        if (stored.bits(), stored.sort().width()) == (result.bits(), result.sort().width()) {
            return source;
        }
        self.is_general &= source == Source::Fixed;
        Source::Fixed
    }

    fn follow(&mut self, action: &Action, step: &Step<Source>) -> Source {
        let operands = &*step.operands;
        match action {
            Action::Compute { op, .. } => return self.compute(*op, step),
            Action::Assign { .. } => return operands[0].1,
            Action::Store { to, .. } => {
                self.touch_scalar(operands[0].0, to.bit_offset, operands[1].0);
                return operands[1].1;
            }
            Action::Load { from, .. } => {
                if let Some(result) = step.result {
                    self.touch_scalar(operands[0].0, from.bit_offset, result);
                }
                return self.recall(step);
            }
            Action::Choose { .. } => {
                self.pin(operands[0]);
                return self.recall(step);
            }
            Action::Call(_) => return Source::Fixed,
            Action::Assume(_) if step.stack.len() == 1 => return Source::Fixed,
            Action::Copy { .. } | Action::Fill { .. } => {
                let addresses = if matches!(action, Action::Copy { .. }) {
                    2
                } else {
                    1
                };
                let bits = (operands[2].0.bits() as u64).saturating_mul(8);
                for &(address, _) in &operands[..addresses] {
                    self.touch(address, 0, bits);
                }
            }
            _ => {}
        }
        operands.iter().for_each(|&operand| self.pin(operand));
        Source::Fixed
    }
}

impl Observer<'_> for Recorder<'_> {
    type Shadow = Source;

    fn observe(&mut self, step: &mut Step<Source>) -> Source {
        if let (Origin::Terminator(terminator), [_]) = (step.origin, step.stack) {
            self.has_returned = matches!(terminator.transfer, Transfer::Return(_));
        }
        let source = match (step.origin, &*step.operands) {
            (Origin::Instruction(instruction), _) => self.follow(&instruction.action, step),
            (Origin::Terminator(terminator), &[operand]) => {
                if let Transfer::Branch { .. } = terminator.transfer {
                    self.pin(operand);
                }
                operand.1
            }
            _ => Source::Fixed,
        };
        match (self.subject.role(step), step.result) {
            (Some(Role::Reads(input)), _) => return Source::Input(input),
            // An input that is left as it was has no error.
            (Some(Role::Fetches(_)), Some(result)) if !matches!(source, Source::Input(_)) => {
                let slot = self.slot((result, source));
                self.push(Node::Output(slot));
            }
            _ => {}
        }
        source
    }
}
