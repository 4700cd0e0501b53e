//! Pointers as inputs, and the arrays behind them.

use super::{Builder, Content, EntryError, Length, Object, Place, Step};
use crate::{
    Action, BlockId, CType, Function, Id, Op, Operand, PointerOp, Sort, Storage, Transfer, TypeId,
    Value,
};

impl Builder<'_> {
    fn word(&self, number: u64) -> Operand {
        Operand::Constant(Value::int(
            self.program.types.model.pointer_width(),
            number.into(),
        ))
    }

    /// An address at which no object lies, so that following it leaves the verdict unknown.
    pub(super) fn opaque(&mut self) -> Operand {
        let operands = [self.word(16 * (1 + self.work as u64 % 1024))][..].into();
        self.out.define(Sort::Pointer, |dest| Action::Pointer {
            dest,
            op: PointerOp::FromInt,
            operands,
        })
    }

    /// A pointer to a new array of inputs.
    pub(super) fn pointer(
        &mut self,
        pointee: TypeId,
        declared: Option<u64>,
    ) -> Result<(Operand, Content), EntryError> {
        if self.is_stub {
            return Err(EntryError::PointerStub(
                self.program.functions[self.entry.callee].name.clone(),
            ));
        }
        self.has_pointer = true;
        let name = self.name.clone();
        if let CType::Function(_) = self.program.types[pointee] {
            let function = Function {
                name,
                signature: pointee,
                span: self.out.span,
                body: None,
                is_model: false,
            };
            return Ok((
                Operand::Function(self.program.functions.push(function)),
                Content::Opaque,
            ));
        }
        let paths = self.spec.lengths.iter().map(|(path, _)| path);
        let given = Self::most_specific(paths, &mut self.used_lengths, |path| {
            path.strip(&self.path) == Some(&[])
        });
        let element_size = self.program.types.size(pointee);
        let is_unknown = self.program.types[pointee] == CType::Void || element_size == 0;
        if is_unknown || given.is_none() && self.pointees.contains(&pointee) {
            return Ok((self.opaque(), Content::Opaque));
        }
        let length = given
            .map(|at| self.spec.lengths[at].1.clone())
            .or(declared.map(Length::Fixed));
        let is_single = length.is_none();
        let length = length.unwrap_or(Length::Fixed(1));
        let (count, most) = match &length {
            Length::Fixed(count) => (self.word(*count), *count),
            Length::Parameter(name) => {
                let &(count, most) = self
                    .counts
                    .get(name)
                    .ok_or(EntryError::BadLength(name.clone()))?;
                (self.widen(count), most)
            }
        };
        let size = self.out.compute(Op::Mul, &[count, self.word(element_size)]);
        let address = self.out.define(Sort::Pointer, |dest| Action::Allocate {
            dest,
            size,
            storage: Storage::Heap,
        });
        let place = self.object(
            Object::Fresh {
                element_size,
                length,
            },
            address,
        );
        self.pointees.push(pointee);
        if is_single {
            self.entry.single_elements.push(name);
            self.part(Step::Index(0), "[0]", place, pointee, None)?;
        } else {
            self.elements(place, pointee, count, most)?;
        }
        self.pointees.pop();
        Ok((address, Content::Address(place.object)))
    }

    fn widen(&mut self, count: Operand) -> Operand {
        let width = self.program.types.model.pointer_width();
        match self.out.sort(count).width().cmp(&width.into()) {
            std::cmp::Ordering::Less => self.out.compute(Op::ZeroExtend(width), &[count]),
            std::cmp::Ordering::Equal => count,
            std::cmp::Ordering::Greater => {
                self.out.compute(Op::Extract { low: 0, width }, &[count])
            }
        }
    }

    /// Fills the first `count` elements of an array, of which there are at most `most`.
    fn elements(
        &mut self,
        array: Place,
        ty: TypeId,
        count: Operand,
        most: u64,
    ) -> Result<(), EntryError> {
        let mut tests = Vec::new();
        for index in 0..most {
            if let Operand::Register(_) = count {
                let condition = self.out.compute(Op::ULt, &[self.word(index), count]);
                tests.push((self.end_block(Transfer::Exit), condition));
            }
            self.element(array, ty, index)?;
        }
        if !tests.is_empty() {
            let otherwise = BlockId::new(self.body.blocks.len() + 1);
            self.end_block(Transfer::Jump(otherwise));
            for (block, condition) in tests {
                let then = BlockId::new(block.index() + 1);
                self.body.blocks[block].terminator.transfer = Transfer::Branch {
                    condition,
                    then,
                    otherwise,
                };
            }
        }
        Ok(())
    }
}
