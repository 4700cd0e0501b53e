//! Turns one run into straight-line code.

use super::memory::{Memory, Piece};
use super::node::{Node, Source, Traced};
use crate::ball::Ball;
use crate::subject::{Role, Side};
use crate::tuning::Work;
use crate::{Skip, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::{Action, Op, RoundingMode, Sort, Transfer, Value, eval};
use fpverify_interpreter::{Observed, Observer, Origin, Step};
use rustc_hash::FxHashMap;
use std::ops::Range;

const START_WORK: Work = 5000;
const PLAIN_STEP_WORK: Work = 8;
const OBSERVED_STEP_WORK: Work = 150;

/// The path at a point, and then the reference's if there is one. A run that does not come to an
/// end has none.
pub(super) fn record(subject: &Subject, point: &[Key], work: &mut Work) -> Result<Vec<Node>, Skip> {
    let mut recorder = Recorder {
        subject,
        nodes: Vec::new(),
        constants: FxHashMap::default(),
        inputs: FxHashMap::default(),
        memory: Memory::default(),
        has_returned: false,
    };
    let mut skip = recorder.follow_run(Side::Own, point, work)?;
    if skip.is_none() && subject.has_reference() {
        recorder.nodes.push(Node::Reference);
        skip = recorder.follow_run(Side::Reference, point, work)?;
    }
    recorder.nodes.push(Node::End(skip.map(Box::new)));
    Ok(recorder.nodes)
}

struct Recorder<'s> {
    subject: &'s Subject,
    nodes: Vec<Node>,
    /// The slots of the constants and inputs that have been used.
    constants: FxHashMap<Value, u32>,
    inputs: FxHashMap<usize, u32>,
    memory: Memory,
    has_returned: bool,
}

impl Recorder<'_> {
    /// Adds the nodes of a run, and says why it has no result.
    fn follow_run(
        &mut self,
        side: Side,
        point: &[Key],
        work: &mut Work,
    ) -> Result<Option<Skip>, Skip> {
        let (steps, skip) = self.subject.rehearse(side, point);
        *work += START_WORK + steps * PLAIN_STEP_WORK;
        if let Some(skip @ (Skip::Endless(_) | Skip::TooLong(_) | Skip::Stuck(..))) = skip {
            return Err(skip);
        }
        *work += steps * OBSERVED_STEP_WORK;
        self.has_returned = false;
        Observed::new(self.subject.machine(side, point), &mut *self).run(u64::MAX);
        self.memory = Memory::default();
        Ok(skip.or((!self.has_returned).then_some(Skip::Exit)))
    }

    /// Whether an output that comes from there may have an error.
    fn is_measured(&self, output: usize, source: Source) -> bool {
        match source {
            // An input that is left as it was has none, unless a reference changes it.
            Source::Input(input) => {
                self.subject.has_reference() && self.subject.outputs[output].filler != Some(input)
            }
            _ => true,
        }
    }

    fn push(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// The slot of an operand.
    fn slot(&mut self, (value, source): Traced) -> u32 {
        let nodes = &mut self.nodes;
        let mut add = |node| {
            nodes.push(node);
            nodes.len() as u32 - 1
        };
        let (mut slot, sort) = match source {
            Source::Fixed => {
                let known = self.constants.entry(value);
                return *known.or_insert_with(|| {
                    let exact = value
                        .sort()
                        .format()
                        .map_or(Ball::UNKNOWN, |_| Ball::of(value));
                    add(Node::Constant(value, exact))
                });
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
    fn pin(&mut self, operand: Traced) {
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
        // Unless for a reference, the entry looks at a float only to check the range that it is in.
        let is_range_check =
            step.stack.len() == 1 && step.operands[0].0.sort().format().is_some() && !op.rounds();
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

    /// An operation on integers.
    fn derive(&mut self, op: Op, operands: &[Traced]) -> Traced {
        let values: Vec<_> = operands.iter().map(|operand| operand.0).collect();
        let value = eval(op, RoundingMode::NearestEven, &values);
        let [first, last] = [0, operands.len() - 1].map(|at| self.slot(operands[at]));
        let slot = self.push(Node::Compute(
            op,
            RoundingMode::NearestEven,
            [first, last, last],
        ));
        (value, Source::Slot(slot, value.sort()))
    }

    /// The source of a scalar that is loaded. It may be a part of one that was stored, or several.
    fn load(&mut self, range: Range<u64>, loaded: Value) -> Source {
        let width = range.end - range.start;
        let pieces = self.memory.read(range);
        let is_whole = |piece: Piece| piece.bits == u64::from(piece.scalar.0.sort().width());
        match pieces[..] {
            [] => return Source::Fixed,
            [(0, piece)] if piece.bits == width && is_whole(piece) => return piece.scalar.1,
            _ => {}
        }
        let between = |from: u64, to: u64| {
            let bits = || Value::new(Sort::Int((to - from) as u8), loaded.bits() >> from);
            (from < to).then(|| (bits(), Source::Fixed))
        };
        let (mut parts, mut end) = (Vec::new(), 0);
        for (distance, Piece { scalar, low, bits }) in pieces {
            let pattern = Value::new(Sort::Int(scalar.0.sort().width() as u8), scalar.0.bits());
            let (low, width) = (low as u8, bits as u8);
            parts.extend(between(end, distance));
            parts.push(self.derive(Op::Extract { low, width }, &[(pattern, scalar.1)]));
            end = distance + bits;
        }
        parts.extend(between(end, width));
        let joined = parts
            .into_iter()
            .reduce(|low, high| self.derive(Op::Concat, &[high, low]));
        joined.map_or(Source::Fixed, |joined| joined.1)
    }

    fn follow(&mut self, action: &Action, step: &Step<Source>) -> Source {
        let operands = &*step.operands;
        match action {
            Action::Compute { op, .. } => return self.compute(*op, step),
            Action::Assign { .. } => return operands[0].1,
            Action::Store { to, .. } => {
                let (scalar, bits) = (operands[1], operands[1].0.sort().width().into());
                let piece = (scalar.1 != Source::Fixed).then_some((
                    0,
                    Piece {
                        scalar,
                        low: 0,
                        bits,
                    },
                ));
                self.memory
                    .write(bits_at(operands[0].0, to.bit_offset, bits), piece);
                return Source::Fixed;
            }
            Action::Load { from, .. } => {
                let Some(loaded) = step.result else {
                    return Source::Fixed;
                };
                let range = bits_at(operands[0].0, from.bit_offset, loaded.sort().width().into());
                let source = self.load(range, loaded);
                // Bits that are read as a pointer lead to a place, which must be the same.
                if action
                    .dest()
                    .is_some_and(|dest| step.body.registers[dest].sort == Sort::Pointer)
                {
                    self.pin((loaded, source));
                    return Source::Fixed;
                }
                return source;
            }
            Action::Choose { .. } => {
                self.pin(operands[0]);
                return step.earlier.map_or(Source::Fixed, |earlier| earlier.1);
            }
            Action::Call(_) => return Source::Fixed,
            Action::Assume(_) if step.stack.len() == 1 => return Source::Fixed,
            Action::Copy { .. } | Action::Fill { .. } => {
                let bits = (operands[2].0.bits() as u64).saturating_mul(8);
                let pieces = match action {
                    Action::Copy { .. } => self.memory.read(bits_at(operands[1].0, 0, bits)),
                    _ => Vec::new(),
                };
                self.memory.write(bits_at(operands[0].0, 0, bits), pieces);
            }
            _ => {}
        }
        operands.iter().for_each(|&operand| self.pin(operand));
        Source::Fixed
    }
}

/// The addresses, in bits, of so many bits at a distance from a pointer.
fn bits_at(pointer: Value, bit_offset: u64, bits: u64) -> Range<u64> {
    // Half of the addresses are enough for every object, and leave room for its length.
    let start = (pointer.bits() as u64)
        .wrapping_mul(8)
        .wrapping_add(bit_offset)
        & u64::MAX >> 1;
    start..start.saturating_add(bits)
}

impl Observer<'_> for &mut Recorder<'_> {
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
            (Some(Role::Fetches(output)), Some(result)) if self.is_measured(output, source) => {
                let slot = self.slot((result, source));
                self.push(Node::Output(output, slot));
            }
            _ => {}
        }
        source
    }
}
