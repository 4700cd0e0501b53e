//! What each instruction does to a path.

use super::path::Path;
use super::{Encoder, Ended};
use crate::Term;
use crate::encoding::Reading;
use crate::memory::{Datum, ObjectId};
use fpverify_cfa::{Action, Op, Operand, PointerOp, RegisterId, RoundingMode, Sort, Span, Value};
use smallvec::SmallVec;

impl Encoder<'_> {
    /// Executes any instruction but a call.
    pub(super) fn step(&mut self, path: &mut Path, action: &Action) -> Result<(), Ended> {
        let (dest, value) = match action {
            Action::Assign { dest, value } => (dest, self.operand(path, value)),
            Action::Compute {
                dest, op, operands, ..
            } => {
                let operands: SmallVec<[Term; 3]> = operands
                    .iter()
                    .map(|operand| self.scalar(path, operand))
                    .collect();
                (dest, self.compute(path, *op, &operands).into())
            }
            Action::Pointer { dest, op, operands } => (dest, self.pointer_op(path, *op, operands)),
            Action::Load { dest, from } => (dest, self.load(path, from, self.sort(*dest))?),
            Action::Allocate {
                dest,
                size,
                storage,
                placement,
            } => (
                dest,
                self.allocate(path, size, *storage, placement.as_deref()),
            ),
            Action::Input { dest, .. } => {
                let input = self.arbitrary(self.sort(*dest));
                path.facts.read_input(&self.out.terms, input.bits);
                self.note_reading(path, self.out.terms.truth(true), input.bits, None);
                self.fix_input(path, input.bits)?;
                (dest, input)
            }
            Action::Choose { dest, when, .. } => (dest, self.choose(path, *dest, when)),
            Action::IsKnown { dest, value } => {
                let value = self.scalar(path, value);
                let is_known = self.out.terms.value(value).is_some();
                let byte = fpverify_cfa::Value::int(8, is_known.into());
                (dest, self.out.terms.constant(byte).into())
            }
            Action::GetRounding { dest } => (dest, path.rounding.into()),
            Action::SetRounding(mode) => {
                path.rounding = self.scalar(path, mode);
                return Ok(());
            }
            Action::Protect { object, read_only } => {
                self.protect(path, object, *read_only);
                return Ok(());
            }
            Action::Declare(slot) | Action::Expire(slot) => {
                self.declare(path, *slot);
                return Ok(());
            }
            Action::Store { to, value } => return self.store(path, to, value),
            Action::Copy { to, from, size } => return self.copy(path, to, from, size),
            Action::Fill { to, byte, size } => return self.fill(path, to, byte, size),
            Action::Free { pointer, storage } => return self.free(path, pointer, *storage),
            Action::Assume(condition) => {
                let condition = self.scalar(path, condition);
                return self.assume(path, condition, true);
            }
            Action::Check { check, holds } => {
                let holds = self.scalar(path, holds);
                return self.require(path, *check, holds);
            }
            Action::Call(_) => unreachable!("a call suspends the block"),
        };
        self.watch(path, *dest, value.bits);
        self.assign(path, *dest, value);
        Ok(())
    }

    pub(super) fn sort(&self, register: RegisterId) -> Sort {
        self.frame.body.registers[register].sort
    }

    #[inline]
    pub(super) fn assign(&mut self, path: &mut Path, register: RegisterId, value: Datum) {
        if self.frame.layout.crosses_blocks[register] {
            path.registers.set(register, value);
        } else {
            self.frame.scratch[register] = Some(value);
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, path: &Path, operand: &Operand) -> Datum {
        match *operand {
            Operand::Register(register) => {
                let value = match self.frame.layout.crosses_blocks[register] {
                    true => path.registers.get(register),
                    false => self.frame.scratch[register],
                };
                // A jump into a statement expression can skip a temporary's definition.
                value.unwrap_or_else(|| self.arbitrary(self.sort(register)))
            }
            Operand::Constant(value) => self.out.terms.constant(value).into(),
            _ => self.address(operand),
        }
    }

    /// A new free value.
    pub(super) fn arbitrary(&mut self, sort: Sort) -> Datum {
        if sort != Sort::Pointer {
            return self.out.terms.variable(sort).into();
        }
        let address = self
            .out
            .terms
            .variable(Sort::Int(self.pointer_width() as u8));
        Datum::pointer(&mut self.out.terms, ObjectId::unknown(), address)
    }

    /// Records that a run on this path takes a value from outside if `when` holds.
    pub(super) fn note_reading(
        &mut self,
        path: &Path,
        when: Term,
        value: Term,
        choice: Option<Span>,
    ) {
        let condition = self.out.terms.and(self.out.guards.term(path.guard), when);
        self.first_inputs.is_closed |= choice.is_some() || !self.is_only_path();
        self.out.readings.push(Reading {
            condition,
            value,
            choice,
        });
    }

    fn choose(&mut self, path: &mut Path, register: RegisterId, when: &Operand) -> Datum {
        let when = self.scalar(path, when);
        let decided = self.decided(path, when);
        let old = Operand::Register(register);
        if decided == Some(false) {
            return self.operand(path, &old);
        }
        let chosen = self.arbitrary(self.sort(register));
        self.note_reading(path, when, chosen.bits, Some(self.span));
        if decided == Some(true) {
            return chosen;
        }
        let old = self.operand(path, &old);
        chosen.select(&mut self.out.terms, when, old)
    }

    /// Applies an operation in the path's rounding mode, which may depend on the inputs.
    pub(super) fn compute(&mut self, path: &mut Path, op: Op, operands: &[Term]) -> Term {
        if !op.rounds() {
            return self.compute_rounded(path, op, RoundingMode::NearestEven, operands);
        }
        let known = self.out.terms.value(path.rounding);
        if let Some(&mode) =
            known.and_then(|position| RoundingMode::ALL.get(position.bits() as usize))
        {
            return self.compute_rounded(path, op, mode, operands);
        }
        let possible = path.facts.range(&self.out.terms, path.rounding);
        let mut result = None;
        for (position, mode) in RoundingMode::ALL.into_iter().enumerate() {
            let position = Value::int(8, position as i128);
            if possible.contains(position) {
                let rounded = self.compute_rounded(path, op, mode, operands);
                let terms = &mut self.out.terms;
                result = Some(result.map_or(rounded, |otherwise| {
                    let position = terms.constant(position);
                    let is_current = terms.equal(path.rounding, position);
                    terms.select(is_current, rounded, otherwise)
                }));
            }
        }
        result.unwrap_or_else(|| self.out.terms.apply(op, operands))
    }

    fn compute_rounded(
        &mut self,
        path: &mut Path,
        op: Op,
        mode: RoundingMode,
        operands: &[Term],
    ) -> Term {
        self.as_written(op, mode, operands)
            .unwrap_or_else(|| path.facts.apply(&mut self.out.terms, op, mode, operands))
    }

    fn pointer_op(&mut self, path: &mut Path, op: PointerOp, operands: &[Operand]) -> Datum {
        let a = self.operand(path, &operands[0]);
        let b = operands
            .get(1)
            .map_or(a, |second| self.operand(path, second));
        let (terms, objects) = (&mut self.out.terms, &mut self.objects);
        match op {
            PointerOp::Offset => Datum {
                bits: self.compute(path, Op::Add, &[a.bits, b.bits]),
                ..a
            },
            PointerOp::Difference => objects.relate(terms, &path.memory, Op::Sub, a, b).into(),
            PointerOp::Eq => objects.relate(terms, &path.memory, Op::Eq, a, b).into(),
            PointerOp::Lt => objects.relate(terms, &path.memory, Op::ULt, a, b).into(),
            PointerOp::Position => a.bits.into(),
            PointerOp::SameObject => a.shares_object(terms, b).into(),
            PointerOp::ToInt => objects.number(terms, a).into(),
            PointerOp::FromInt => objects.pointer_at(terms, a.bits),
            PointerOp::Shadow => {
                let which = terms.value(b.bits).expect("a constant numbers a shadow");
                let shadow = objects.by_object(terms, a, |objects, terms, id| {
                    objects.shadow(terms, id, which.bits() as usize).term(terms)
                });
                Datum {
                    object: Some(shadow),
                    ..a
                }
            }
            PointerOp::IsAligned => self.is_aligned(path, a, b.bits).into(),
            PointerOp::ObjectSize => objects.size(terms, a).into(),
        }
    }
}
