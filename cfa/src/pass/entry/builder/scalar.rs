//! Numbers as inputs, within their ranges.

use super::state::{Builder, Count};
use crate::pass::entry::error::EntryError;
use crate::pass::entry::reading::Reading;
use crate::pass::entry::spec::Values;
use crate::pass::entry::supply::Content;
use crate::pass::parts::Part;
use crate::{CType, Operand, Sort, TypeId, Value};

impl Builder<'_> {
    /// How to read the current number, which may have other names too.
    pub fn reading(
        &mut self,
        ty: TypeId,
        sort: Sort,
        aliases: &[Vec<Part>],
    ) -> Result<Reading, EntryError> {
        let names: Vec<_> = aliases
            .iter()
            .chain([&self.path])
            .map(Vec::as_slice)
            .collect();
        let range = self.lookup.range(&names)?;
        let values = match (range, sort) {
            (Some(range), _) => Values::of(range, &self.program.types[ty], sort, &self.name)?,
            (None, Sort::Float(_)) if !self.is_outside => Values::Finite,
            (None, _) => Values::Any,
        };
        Ok(Reading {
            name: self.name.clone(),
            ty,
            sort,
            values,
            has_range: range.is_some(),
        })
    }

    pub fn number(&mut self, reading: &Reading) -> (Operand, Content) {
        let (value, name) = (
            reading.read(&mut self.out, &self.program.types),
            &reading.name,
        );
        let ends = match (reading.values, reading.sort) {
            (Values::Floats(ends, _) | Values::Integers { ends, .. }, _) => Some(ends),
            (Values::Any, Sort::Float(format)) => {
                let infinity = Value::infinity(format);
                Some([infinity.negated(), infinity])
            }
            _ => None,
        };
        self.entry
            .bounds
            .extend(ends.map(|ends| (name.clone(), ends)));
        self.has_unranged_float |= reading.values == Values::Finite;
        if let Values::Integers { ends, signed } = reading.values
            && !(signed && ends[0].signed() < 0)
        {
            let most = u64::try_from(ends[1].bits()).unwrap_or(u64::MAX);
            let (path, name) = (self.path.clone(), name.clone());
            self.counts.push(Count {
                path,
                name,
                value,
                most,
            });
        }
        (value, Content::Input(name.clone()))
    }

    /// A value for the current variable, which lies in no object.
    pub fn scalar(&mut self, ty: TypeId) -> Result<(Operand, Content), EntryError> {
        match (&self.program.types[ty], self.program.types.sort(ty)) {
            (&CType::Pointer(pointee), _) => self.pointer(pointee, &[]),
            (_, Some(sort)) => self
                .reading(ty, sort, &[])
                .map(|reading| self.number(&reading)),
            _ => Ok((self.opaque(), Content::Opaque)),
        }
    }
}
