//! The reading of one number from outside.

use super::spec::Values;
use crate::pass::emit::Emitter;
use crate::{Action, CType, Op, Operand, Sort, TypeId, Types};

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Reading {
    pub name: String,
    /// The type to show it as.
    pub ty: TypeId,
    pub sort: Sort,
    pub values: Values,
    pub has_range: bool,
}

impl Reading {
    pub fn any(name: String, ty: TypeId, sort: Sort) -> Self {
        Self {
            name,
            ty,
            sort,
            values: Values::Any,
            has_range: false,
        }
    }

    /// Writes the code that reads it. A `_Bool` is 0 or 1.
    pub fn read(&self, out: &mut Emitter, types: &Types) -> Operand {
        let ty = self.ty;
        let read = if types[ty] == CType::Bool {
            Sort::BOOL
        } else {
            self.sort
        };
        let name = self.name.as_str().into();
        let mut value = out.define(read, |dest| Action::Input { dest, name, ty });
        if read != self.sort {
            value = out.compute(Op::ZeroExtend(self.sort.width() as u8), &[value]);
        }
        self.values.assume(out, value);
        value
    }
}

/// A type that shows a number as nothing but its sort.
pub(super) fn bare_type(types: &mut Types, sort: Sort) -> TypeId {
    types.table.push(match sort {
        Sort::Float(format) => CType::Float {
            format,
            name: "float",
        },
        _ => CType::Int {
            width: sort.width() as u8,
            signed: false,
            name: "bits",
        },
    })
}
