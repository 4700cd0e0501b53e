//! Lays functions out as one array of steps over one array of registers.
//!
//! Each function has a fixed window of registers: its own, then the addresses of its slots, then
//! its constants. A call thus moves only its arguments, unless it is recursive.

use crate::memory::Cell;
use crate::sprint::{Decoded, Kind};
use fpverify_cfa::{
    Access, Action, Body, Check, FloatClass, FloatOp, Format, FunctionId, GlobalId, Id, IdVec,
    Instruction, Op, Operand, PointerOp, Sort, Span, Terminator, Transfer,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What a step was made from.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'p> {
    /// An instruction.
    Instruction(&'p Instruction),
    /// The way out of a block.
    Terminator(&'p Terminator),
}

impl Origin<'_> {
    /// Its place in the source.
    pub fn span(self) -> Span {
        match self {
            Self::Instruction(instruction) => instruction.span,
            Self::Terminator(terminator) => terminator.span,
        }
    }
}

/// Where a function lies.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'p> {
    pub body: &'p Body,
    pub first_step: usize,
    pub first_register: usize,
}

impl Layout<'_> {
    pub fn first_slot(&self) -> usize {
        self.first_register + self.body.registers.len()
    }

    /// The registers that can change.
    pub fn window(&self) -> Range<usize> {
        self.first_register..self.first_slot() + self.body.slots.len()
    }
}

#[derive(Default)]
pub(crate) struct Code<'p> {
    pub steps: Vec<Decoded>,
    pub origins: Vec<Origin<'p>>,
    /// For each step that is a check outside opaque code, whether it has run.
    pub reached: Vec<bool>,
    /// Functions are laid out when first called.
    pub layouts: IdVec<FunctionId, Option<Layout<'p>>>,
    pub globals: IdVec<GlobalId, Cell>,
}

impl<'p> Code<'p> {
    /// The value of an operand that does not depend on a frame.
    pub fn fixed(&self, operand: &Operand) -> Cell {
        match *operand {
            Operand::Constant(value) => value.bits().into(),
            Operand::Global(global) => self.globals[global],
            Operand::Function(function) => Cell::function(function),
            Operand::Null | Operand::Register(_) | Operand::Slot(_) => Cell::default(),
        }
    }

    /// The place of the first jump after a step that leads back to it or to before it.
    pub fn loop_around(&self, layout: &Layout, step: usize) -> Option<Span> {
        let end = layout.first_step
            + layout
                .body
                .blocks
                .iter()
                .map(|block| block.instructions.len() + 1)
                .sum::<usize>();
        (step..end).find_map(|at| {
            let Origin::Terminator(terminator) = self.origins[at] else {
                return None;
            };
            let mut targets = terminator
                .transfer
                .successors()
                .zip([self.steps[at].b, self.steps[at].c]);
            targets
                .any(|(_, target)| target as usize <= step)
                .then_some(terminator.span)
        })
    }

    /// Adds a function. Its computations get quick steps only if `ieee`.
    pub fn lay_out(
        &mut self,
        body: &'p Body,
        registers: &mut Vec<Cell>,
        ieee: bool,
        opaque: bool,
    ) -> Layout<'p> {
        let layout = Layout {
            body,
            first_step: self.steps.len(),
            first_register: registers.len(),
        };
        registers.resize(layout.window().end, Cell::default());
        let mut starts = Vec::with_capacity(body.blocks.len());
        for block in body.blocks.iter() {
            starts.push(self.origins.len() as u32);
            self.origins
                .extend(block.instructions.iter().map(Origin::Instruction));
            self.origins.push(Origin::Terminator(&block.terminator));
        }
        let constants = FxHashMap::default();
        let mut selector = Selector {
            code: self,
            layout,
            registers,
            constants,
            starts,
            ieee,
            opaque,
        };
        let origins = &self.origins[layout.first_step..];
        let steps: Vec<_> = origins
            .iter()
            .map(|&origin| selector.select(origin))
            .collect();
        self.steps.extend(steps);
        self.reached.resize(self.steps.len(), false);
        layout
    }
}

/// Chooses the quick step for each instruction that has one.
struct Selector<'a, 'p> {
    code: &'a Code<'p>,
    layout: Layout<'p>,
    registers: &'a mut Vec<Cell>,
    constants: FxHashMap<Operand, usize>,
    starts: Vec<u32>,
    ieee: bool,
    /// Whether the site of a check depends on the caller.
    opaque: bool,
}

impl Selector<'_, '_> {
    fn register(&mut self, operand: &Operand) -> u32 {
        (match operand {
            Operand::Register(register) => self.layout.first_register + register.index(),
            Operand::Slot(slot) => self.layout.first_slot() + slot.index(),
            _ => *self.constants.entry(*operand).or_insert_with(|| {
                self.registers.push(self.code.fixed(operand));
                self.registers.len() - 1
            }),
        }) as u32
    }

    fn select(&mut self, origin: Origin) -> Decoded {
        match origin {
            Origin::Instruction(instruction) => self.action(&instruction.action),
            Origin::Terminator(terminator) => self.transfer(&terminator.transfer),
        }
    }

    fn transfer(&mut self, transfer: &Transfer) -> Decoded {
        let mut step = Decoded::default();
        match transfer {
            Transfer::Jump(target) => {
                (step.kind, step.b) = (Kind::Jump, self.starts[target.index()])
            }
            Transfer::Branch {
                condition,
                then,
                otherwise,
            } => {
                (step.kind, step.a) = (Kind::Branch, self.register(condition));
                (step.b, step.c) = (self.starts[then.index()], self.starts[otherwise.index()]);
            }
            _ => {}
        }
        step
    }

    fn action(&mut self, action: &Action) -> Decoded {
        let body = self.layout.body;
        let mut step = Decoded::default();
        step.kind = match action {
            Action::Assign { .. } => Kind::Move,
            Action::Compute { op, operands, .. } if self.ieee => {
                let (kind, from, to) = computation(*op, |at| body.sort(&operands[at]));
                (step.operand_spare, step.result_spare) = (64 - from as u8, 64 - to as u8);
                kind
            }
            Action::Pointer {
                op: PointerOp::Offset,
                ..
            } => Kind::Offset,
            Action::Pointer {
                op: PointerOp::Eq, ..
            } => Kind::PointerEq,
            Action::Pointer {
                op: PointerOp::Lt, ..
            } => Kind::PointerLt,
            Action::Pointer {
                op: PointerOp::SameObject,
                ..
            } => Kind::SameObject,
            Action::Load { dest, from } => {
                let kinds = [Kind::Load1, Kind::Load2, Kind::Load4, Kind::Load8];
                access(from, body.registers[*dest].sort, kinds, &mut step)
            }
            Action::Store { to, value } => {
                let kinds = [Kind::Store1, Kind::Store2, Kind::Store4, Kind::Store8];
                access(to, body.sort(value), kinds, &mut step)
            }
            Action::Choose { .. } => Kind::Choose,
            Action::Check {
                check: Check::NextCall,
                ..
            } => Kind::General,
            Action::Check { .. } if self.opaque => Kind::General,
            Action::Assume(_) | Action::Check { .. } => Kind::Require,
            _ => Kind::General,
        };
        if step.kind != Kind::General {
            let mut fields = [&mut step.a, &mut step.b, &mut step.c].into_iter();
            action.for_each_operand(|operand| {
                if let Some(field) = fields.next() {
                    *field = self.register(operand);
                }
            });
            step.dest = action
                .dest()
                .map_or(0, |dest| self.register(&Operand::Register(dest)));
        }
        step
    }
}

fn access(place: &Access, sort: Sort, kinds: [Kind; 4], step: &mut Decoded) -> Kind {
    match u32::try_from(place.bit_offset / 8) {
        Ok(skip)
            if place.bit_offset.is_multiple_of(8)
                && sort != Sort::Pointer
                && matches!(sort.width(), 8 | 16 | 32 | 64) =>
        {
            step.c = skip;
            kinds[sort.width().ilog2() as usize - 3]
        }
        _ => Kind::General,
    }
}

/// The step for an operation, with the widths of its first operand and of its result.
fn computation(op: Op, operand: impl Fn(usize) -> Sort) -> (Kind, u32, u32) {
    let (first, result) = (operand(0), op.result_sort(&operand));
    if result.width() > 64 || (0..op.arity()).any(|at| operand(at).width() > 64) {
        return (Kind::General, 64, 64);
    }
    let float = |single, double| match first {
        Sort::F32 => single,
        Sort::F64 => double,
        _ => Kind::General,
    };
    let kind = match op {
        Op::Add => Kind::Add,
        Op::Sub => Kind::Sub,
        Op::Mul => Kind::Mul,
        Op::UDiv => Kind::UDiv,
        Op::SDiv => Kind::SDiv,
        Op::URem => Kind::URem,
        Op::SRem => Kind::SRem,
        Op::And => Kind::And,
        Op::Or => Kind::Or,
        Op::Xor => Kind::Xor,
        Op::Not => Kind::Not,
        Op::Shl => Kind::Shl,
        Op::LShr => Kind::LShr,
        Op::AShr => Kind::AShr,
        Op::Eq => Kind::Eq,
        Op::ULt => Kind::ULt,
        Op::SLt => Kind::SLt,
        Op::AddOverflows => Kind::AddOverflows,
        Op::SubOverflows => Kind::SubOverflows,
        Op::MulOverflows => Kind::MulOverflows,
        Op::ZeroExtend(_) | Op::ToBits | Op::FromBits(_) | Op::Extract { low: 0, .. } => Kind::Cut,
        Op::SignExtend(_) => Kind::SignExtend,
        Op::Select => Kind::Select,
        Op::FNeg => Kind::FNeg,
        Op::FAbs => Kind::FAbs,
        Op::FEq => float(Kind::Eq32, Kind::Eq64),
        Op::FLt => float(Kind::Lt32, Kind::Lt64),
        Op::FLe => float(Kind::Le32, Kind::Le64),
        Op::Is(FloatClass::Nan) => float(Kind::IsNan32, Kind::IsNan64),
        Op::Float(FloatOp::Add) => float(Kind::Add32, Kind::Add64),
        Op::Float(FloatOp::Sub) => float(Kind::Sub32, Kind::Sub64),
        Op::Float(FloatOp::Mul) => float(Kind::Mul32, Kind::Mul64),
        Op::Float(FloatOp::Div) => float(Kind::Div32, Kind::Div64),
        Op::Float(FloatOp::Convert(Format::BINARY64)) => float(Kind::Widen, Kind::General),
        Op::Float(FloatOp::Convert(Format::BINARY32)) => float(Kind::General, Kind::Narrow),
        Op::Float(FloatOp::FromInt {
            signed: true,
            format: Format::BINARY32,
        }) => Kind::FromInt32,
        Op::Float(FloatOp::FromInt {
            signed: true,
            format: Format::BINARY64,
        }) => Kind::FromInt64,
        _ => Kind::General,
    };
    (kind, first.width(), result.width())
}
