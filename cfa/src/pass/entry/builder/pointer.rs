//! Pointers as inputs, and the arrays behind them.

use super::length::Extent;
use super::state::{Builder, Place};
use crate::pass::emit::hidden_global;
use crate::pass::entry::error::EntryError;
use crate::pass::entry::reading::Reading;
use crate::pass::entry::spec::Length;
use crate::pass::entry::supply::{Content, Object};
use crate::{Action, CType, Function, Op, Operand, Placement, PointerOp, Sort, Storage, TypeId};

impl Builder<'_> {
    /// An address at which no object lies, so that following it leaves the verdict unknown.
    pub fn opaque(&mut self) -> Operand {
        self.opaque_pointers += 1;
        self.pointer_at(self.word(16 * self.opaque_pointers))
    }

    fn pointer_at(&mut self, address: Operand) -> Operand {
        self.out
            .pointer(PointerOp::FromInt, &[address], self.program.types.target)
    }

    /// Reads any integer that is as wide as a pointer.
    fn any_word(&mut self, name: String) -> Operand {
        let width = self.program.types.target.pointer_width();
        let ty = self.program.types.table.push(CType::Int {
            width,
            signed: false,
            name: "uintptr_t",
        });
        Reading::any(name, ty, Sort::Int(width)).read(&mut self.out, &self.program.types)
    }

    /// Reads an input that says yes or no.
    pub fn any_truth(&mut self, name: String) -> Operand {
        let ty = self.program.types.table.push(CType::Bool);
        Reading::any(name, ty, Sort::BOOL).read(&mut self.out, &self.program.types)
    }

    /// Where an array of this type lies, and the input that says so if the program can tell.
    fn placement(&mut self, element: TypeId) -> (Placement, Option<String>) {
        let align = self.program.types.align(element).max(1);
        let name = (self.shows_addresses || align < self.needed_alignment)
            .then(|| format!("{} % {}", self.name, Placement::period(align)));
        let mut skew = self.word(0);
        if let Some(name) = name.clone() {
            skew = self.any_word(name);
            let stray = self.out.compute(
                Op::And,
                &[skew, self.word(!(Placement::period(align) - align))],
            );
            let is_aligned = self.out.compute(Op::Eq, &[stray, self.word(0)]);
            self.out.push(Action::Assume(is_aligned));
        }
        (Placement { align, skew }, name)
    }

    /// Whether the pointer here is part of a defined global, and has been given no length.
    pub(super) fn may_be_initial(&self, place: Place) -> bool {
        matches!(place.access.address, Operand::Global(id) if self.program.globals[id].initializers.is_some())
            && self.lookup.lengths_of(&self.path).next().is_none()
    }

    /// Whether a range names something behind the pointer here.
    pub(super) fn has_range_behind(&self) -> bool {
        self.lookup.within(&self.path).next().is_some()
    }

    /// Lets an input choose whether a pointer is made up. The program's first run has the initial
    /// value, which may be null or an alias, and so is unlike any that is made up.
    pub(super) fn replace_or_keep(
        &mut self,
        place: Place,
        pointee: TypeId,
    ) -> Result<(), EntryError> {
        let name = format!("{} is as initialized", self.name);
        let keeps = self.any_truth(name.clone());
        let condition = self.out.not(keeps);
        let test = self.test(condition);
        let pointer = self.pointer(pointee, &[])?;
        self.store(place, pointer, Some(name));
        self.skip_to_here(vec![test]);
        Ok(())
    }

    /// A pointer to a new array of inputs, whose declaration may state its dimensions.
    pub(super) fn pointer(
        &mut self,
        mut pointee: TypeId,
        dimensions: &[Option<String>],
    ) -> Result<(Operand, Content), EntryError> {
        if self.is_outside {
            let address = self.any_word(self.name.clone());
            return Ok((self.pointer_at(address), Content::Input(self.name.clone())));
        }
        self.has_pointer = true;
        let name = self.name.clone();
        if let CType::Function(_) = self.program.types[pointee] {
            let function = Function::declared(name, pointee, self.out.span);
            let id = self.program.functions.push(function);
            self.entry.callbacks.push(id);
            return Ok((Operand::Function(id), Content::Callback(id)));
        }
        let given = self.lookup.length(&self.path)?;
        let mut lengths: Vec<_> = dimensions
            .iter()
            .map(|own| own.as_deref().map(Length::from))
            .collect();
        lengths.resize(lengths.len().max(1), None);
        if let Some(length) = given {
            lengths[0] = Some(length.clone());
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
        let (placement, skew) = self.placement(pointee);
        let (storage, placement) = (Storage::Heap, Some(Box::new(placement)));
        let address = self.out.define(Sort::Pointer, |dest| Action::Allocate {
            dest,
            size,
            storage,
            placement,
        });
        let place = self.object(
            Object::Fresh {
                element_size,
                factors,
                skew,
            },
            address,
        );
        if self.readings.is_some() {
            let cell = hidden_global(
                self.program,
                (self.program.types.target.pointer_width() / 8).into(),
                0,
            );
            self.out.store(Operand::Global(cell).into(), address);
            self.allocations.push((place.object, cell, name.clone()));
        }
        self.element_types.push((address, pointee));
        self.pointees.push(pointee);
        if is_single {
            self.entry.single_elements.push((name, address));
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
                tests.push(self.test(condition));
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
}
