//! Parameters and globals as inputs.

use super::state::{Builder, Place};
use crate::pass::emit::constant;
use crate::pass::entry::error::EntryError;
use crate::pass::entry::path::InputPath;
use crate::pass::entry::reading::Reading;
use crate::pass::entry::spec::Length;
use crate::pass::entry::supply::{Content, Object};
use crate::pass::parts::{Part, Piece, spell};
use crate::{CType, Dimensions, GlobalId, Operand, Sort, Span, TypeId, Variable};

impl Builder<'_> {
    /// Starts on a variable, and gives the name that its inputs have.
    pub fn begin(&mut self, name: &str, span: Span) -> String {
        self.out.span = span;
        self.path = InputPath::place(name).unwrap_or_else(|| vec![Part::Name(name.into())]);
        self.name = name.into();
        // A static local can share its name with another input.
        while !self.taken.insert(self.name.clone()) {
            self.name.push('\'');
        }
        self.roots.push(self.name.clone());
        self.name.clone()
    }

    /// An argument for each parameter. Numbers are read first, as they may be lengths.
    pub fn parameters(
        &mut self,
        parameters: &[Variable],
        shapes: &[(String, Dimensions)],
    ) -> Result<Vec<Operand>, EntryError> {
        let is_number = |ty| {
            self.program
                .types
                .sort(ty)
                .is_some_and(|sort| sort != Sort::Pointer)
        };
        let mut order: Vec<_> = (0..parameters.len()).collect();
        order.sort_by_key(|&at| !is_number(parameters[at].ty));
        let mut arguments = vec![(Operand::Null, Content::Opaque); parameters.len()];
        for at in order {
            let shape = shapes.iter().find(|(name, _)| *name == parameters[at].name);
            let Variable { ref name, ty, span } = parameters[at];
            self.begin(name, span);
            let is_fresh = self.lookup.spec.repeat.is_some() && !self.is_length(name, shapes);
            arguments[at] = match self.program.types.sort(ty) {
                Some(sort) if sort != Sort::Pointer && is_fresh => {
                    let reading = self.reading(ty, sort, &[])?;
                    self.fresh_parameters.push((at, reading, span));
                    (constant(sort, 0), Content::Input(self.name.clone()))
                }
                _ => self.argument(ty, shape.map_or(&[], |(_, shape)| shape))?,
            };
        }
        let (operands, contents) = arguments.into_iter().unzip();
        self.entry.arguments = contents;
        Ok(operands)
    }

    /// Whether an option or a declarator makes this parameter the length of an array.
    fn is_length(&self, name: &str, shapes: &[(String, Dimensions)]) -> bool {
        let declared = shapes.iter().flat_map(|(_, shape)| shape.iter().flatten());
        let given = self
            .lookup
            .spec
            .lengths
            .iter()
            .map(|(_, length)| length.clone());
        let mut lengths = declared.map(|text| Length::from(&**text)).chain(given);
        lengths.any(|length| length.factors().contains(&name.into()))
    }

    fn argument(
        &mut self,
        ty: TypeId,
        shape: &[Option<String>],
    ) -> Result<(Operand, Content), EntryError> {
        match self.program.types[ty] {
            CType::Array { element, length } => {
                self.pointer(element, &[length.map(|length| length.to_string())])
            }
            CType::Pointer(element) => self.pointer(element, shape),
            CType::Function(_) => self.pointer(ty, &[]),
            CType::Record { .. } | CType::Complex(_) => {
                let element_size = self.program.types.size(ty);
                let (address, factors) = (self.slot(element_size), Vec::new());
                let place = self.object(
                    Object::Fresh {
                        element_size,
                        factors,
                        skew: None,
                    },
                    address,
                );
                self.fill(place, ty, None)?;
                Ok((address, Content::Address(place.object)))
            }
            _ => self.scalar(ty),
        }
    }

    /// Fills a global, and gives the name that its inputs have.
    pub fn global(&mut self, global: GlobalId) -> Result<String, EntryError> {
        let variable = self.program.globals[global].variable.clone();
        let name = self.begin(&variable.name, variable.span);
        let place = self.object(Object::Global(global), Operand::Global(global));
        self.fill(place, variable.ty, None).map(|()| name)
    }

    /// Fills a scalar of the C library, which the program knows by another name.
    pub fn library_global(&mut self, global: GlobalId, name: &str) -> Result<(), EntryError> {
        self.begin(name, self.program.functions[self.entry.callee].span);
        let (value, _) = self.scalar(self.program.globals[global].variable.ty)?;
        self.out.store(Operand::Global(global).into(), value);
        Ok(())
    }

    /// Fills whatever of this type lies at an address.
    pub fn fill_at(&mut self, address: Operand, ty: TypeId) -> Result<(), EntryError> {
        self.fill(
            Place {
                object: 0,
                access: address.into(),
            },
            ty,
            None,
        )
    }

    /// How each number in a volatile global is read, with its offset in bits. Writes no code.
    pub fn volatile_readings(
        &mut self,
        global: GlobalId,
    ) -> Result<Vec<(u64, Reading)>, EntryError> {
        let Variable { name, ty, .. } = self.program.globals[global].variable.clone();
        if self.taken.insert(name.clone()) {
            self.roots.push(name.clone());
        }
        let scalars = Piece::whole(vec![Part::Name(name)], ty).scalars(&self.program.types);
        let was_outside = std::mem::replace(&mut self.is_outside, true);
        let mut readings = Vec::new();
        for scalar in scalars.unwrap_or_default() {
            if let Some(sort) = scalar
                .sort(&self.program.types)
                .filter(|&sort| sort != Sort::Pointer)
            {
                (self.name, self.path) = (spell(&scalar.path), scalar.path);
                readings.push((scalar.bit_offset, self.reading(scalar.ty, sort, &[])?));
            }
        }
        self.is_outside = was_outside;
        Ok(readings)
    }

    /// Refuses options that named nothing, and lists what was taken for granted of the inputs.
    pub fn account(&mut self) -> Result<(), EntryError> {
        self.lookup.check_all_used(&self.roots)?;
        let entry = &mut self.entry;
        entry.assume_if(
            self.has_unranged_float,
            "a float input with no range is any finite value",
        );
        entry.assume_if(
            self.has_pointer,
            "input pointers are not null and do not alias",
        );
        entry.assume_if(
            entry.writes.iter().any(|write| write.unless.is_some()),
            "a pointer in a global may instead have its initial value, unless it has a length",
        );
        let singles = Vec::from_iter(entry.single_elements.iter().map(|(name, _)| name.clone()));
        entry.assume_of("one element lies behind", &singles);
        Ok(())
    }
}
