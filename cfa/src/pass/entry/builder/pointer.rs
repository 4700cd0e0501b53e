//! Pointers as inputs, and the arrays behind them.

use super::length::Extent;
use super::{Builder, Content, EntryError, Length, Object, Place, read_input};
use crate::{
    Action, BlockId, CType, Function, Id, Op, Operand, PointerOp, Sort, Storage, Transfer, TypeId,
    Value,
};

impl Builder<'_> {
    pub(super) fn word(&self, number: u64) -> Operand {
        Operand::Constant(Value::int(
            self.program.types.target.pointer_width(),
            number.into(),
        ))
    }

    /// An address at which no object lies, so that following it leaves the verdict unknown.
    pub(super) fn opaque(&mut self) -> Operand {
        self.opaque_pointers += 1;
        self.pointer_at(self.word(16 * self.opaque_pointers))
    }

    fn pointer_at(&mut self, address: Operand) -> Operand {
        self.out
            .pointer(PointerOp::FromInt, &[address], self.program.types.target)
    }

    /// A pointer with any address, null included.
    fn any_pointer(&mut self) -> (Operand, Content) {
        let width = self.program.types.target.pointer_width();
        let ty = self.program.types.table.push(CType::Int {
            width,
            signed: false,
            name: "uintptr_t",
        });
        let address = read_input(
            &mut self.out,
            &self.program.types,
            &self.name,
            ty,
            Sort::Int(width),
        );
        (self.pointer_at(address), Content::Input(self.name.clone()))
    }

    /// Whether the pointer here is part of a defined global, and has been given no length.
    pub(super) fn may_be_initial(&self, place: Place) -> bool {
        let mut paths = self.spec.lengths.iter().map(|(path, _)| path);
        matches!(place.access.address, Operand::Global(id) if self.program.globals[id].initializers.is_some())
            && !paths.any(|path| path.strip(&self.path) == Some(&[]))
    }

    /// Lets an input choose whether a pointer is made up. The program's first run has the initial
    /// value, which may be null or an alias, and so is unlike any that is made up.
    pub(super) fn replace_or_keep(&mut self, place: Place, ty: TypeId) -> Result<(), EntryError> {
        let name = format!("{} is as initialized", self.name);
        let truth = self.program.types.table.push(CType::Bool);
        let keeps = read_input(&mut self.out, &self.program.types, &name, truth, Sort::BOOL);
        let condition = self.out.not(keeps);
        let test = self.end_block(Transfer::Exit);
        self.write(place, ty, None, Some(name))?;
        self.skip_to_here(vec![(test, condition)]);
        Ok(())
    }

    /// A pointer to a new array of inputs, whose declaration may state its dimensions.
    pub(super) fn pointer(
        &mut self,
        mut pointee: TypeId,
        dimensions: &[Option<String>],
    ) -> Result<(Operand, Content), EntryError> {
        if self.is_stub {
            return Ok(self.any_pointer());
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
            let id = self.program.functions.push(function);
            self.entry.callbacks.push(id);
            return Ok((Operand::Function(id), Content::Callback(id)));
        }
        let paths = self.spec.lengths.iter().map(|(path, _)| path);
        let given = Self::most_specific(paths, &mut self.used_lengths, |path| {
            path.strip(&self.path) == Some(&[])
        });
        let mut lengths: Vec<_> = dimensions
            .iter()
            .map(|own| own.as_deref().map(Length::from))
            .collect();
        lengths.resize(lengths.len().max(1), None);
        if let Some(at) = given {
            lengths[0] = Some(self.spec.lengths[at].1.clone());
        }
        let is_single = lengths[0].is_none();
        lengths[0].get_or_insert(Length::Fixed(1));
        // Rows of variable length are laid end to end.
        for _ in 1..lengths.len() {
            if let CType::Array { element, .. } = self.program.types[pointee] {
                pointee = element;
            }
        }
        match &self.program.types[pointee] {
            CType::Void if given.is_some() => pointee = self.program.types.table.push(CType::BYTE),
            // What a stream holds is the library's business.
            CType::Record { name, .. } if name == "struct _IO_FILE" => {
                return Ok((self.opaque(), Content::Opaque));
            }
            _ => {}
        }
        let element_size = self.program.types.size(pointee);
        let is_unknown = self.program.types[pointee] == CType::Void || element_size == 0;
        let is_recursive = given.is_none() && self.pointees.contains(&pointee);
        let lengths: Option<Vec<_>> = lengths.into_iter().collect();
        let Some(lengths) = lengths.filter(|_| !is_unknown && !is_recursive) else {
            self.entry.dead_ends.push(name);
            return Ok((self.opaque(), Content::Opaque));
        };
        let Extent {
            count,
            most,
            factors,
        } = self.extent(&lengths)?;
        let size = self.out.compute(Op::Mul, &[count, self.word(element_size)]);
        let address = self.out.define(Sort::Pointer, |dest| Action::Allocate {
            dest,
            size,
            storage: Storage::Heap,
        });
        let place = self.object(
            Object::Fresh {
                element_size,
                factors,
            },
            address,
        );
        self.pointees.push(pointee);
        if is_single {
            self.entry.single_elements.push(name);
        }
        self.elements(place, pointee, count, most)?;
        self.pointees.pop();
        Ok((address, Content::Address(place.object)))
    }

    /// Fills the first `count` elements of an array, of which there are at most `most`.
    fn elements(
        &mut self,
        array: Place,
        ty: TypeId,
        count: Operand,
        most: u64,
    ) -> Result<(), EntryError> {
        let (mut tests, counts) = (Vec::new(), self.counts.len());
        for index in 0..most {
            if let Operand::Register(_) = count {
                let condition = self.out.compute(Op::ULt, &[self.word(index), count]);
                tests.push((self.end_block(Transfer::Exit), condition));
            }
            self.element(array, ty, index)?;
        }
        if !tests.is_empty() {
            // An element that may be missing is no length for what follows.
            self.counts.truncate(counts);
        }
        self.skip_to_here(tests);
        Ok(())
    }

    /// Makes each block go on to the next if its condition is true, and else to what is written next.
    fn skip_to_here(&mut self, tests: Vec<(BlockId, Operand)>) {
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
    }
}
