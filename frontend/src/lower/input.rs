//! The inputs that a harness asks for.

use super::Yield;
use super::builder::Builder;
use super::place::Place;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Type};
use fpverify_cfa::{Access, Action, CType, Operand, Sort, Span, TypeId};

/// The most parts of an object that are read with their own types and names.
const MAX_PARTS: usize = 1 << 16;

impl Builder<'_, '_> {
    /// The result of an input function.
    pub fn input(&mut self, name: &str, ty: Type, span: Span) -> Yield {
        let (shown, sort) = match (&self.types[ty], self.types.sort(ty)) {
            (Kind::Pointer(_), _) => (self.types.size_t, self.word_sort()),
            (Kind::Bool, _) => (ty, Sort::BOOL),
            (_, Some(sort)) => (ty, sort),
            (Kind::Void, _) => {
                return self.unsupported("an input function with no result", ty, span);
            }
            (_, None) => {
                let address = self.temporary_object(ty, span);
                self.fill_with_inputs(Place::at(address, 0, ty), name, false, span);
                return self.load(Place::at(address, 0, ty), ty, span);
            }
        };
        let exported = self.linker.export(shown);
        let value = self.read_input(name, exported, sort, span);
        let value = if sort == Sort::BOOL {
            self.resize(value, false, 8, span)
        } else {
            value
        };
        self.convert(Yield::Scalar(value), shown, ty, span)
    }

    fn read_input(&mut self, name: &str, ty: TypeId, sort: Sort, span: Span) -> Operand {
        let name = name.into();
        self.define(sort, span, |dest| Action::Input { dest, name, ty })
    }

    /// `__VERIFIER_nondet_memory` on all of an object that it names, so that the inputs have the
    /// types and names of its parts. False for any other call, which the library's model serves.
    pub fn input_memory(&mut self, arguments: &[ExprId], span: Span) -> bool {
        let &[pointer, size] = arguments else {
            return false;
        };
        let pointer = self.linker.tree.unconverted(pointer);
        let ExprKind::Address(object) = self.expr(pointer).kind else {
            return false;
        };
        let ty = self.expr(object).ty;
        let size = super::constant(self.linker.tree, size).map(|size| size.bits() as u64);
        let is_whole = size.is_some()
            && size == self.types.size(ty)
            && self.types.parts(ty, MAX_PARTS).is_some();
        if is_whole {
            let (name, place) = (
                self.written_name(object).unwrap_or_default(),
                self.place(object, true),
            );
            self.fill_with_inputs(place, &name, true, span);
        }
        is_whole
    }

    /// Reads each part of an object. If it is `raw`, every byte takes any value, even in a `_Bool`.
    fn fill_with_inputs(&mut self, place: Place, name: &str, is_raw: bool, span: Span) {
        let Some(parts) = self.types.parts(place.ty, MAX_PARTS) else {
            self.unsupported("an input this large", self.types.void, span);
            return;
        };
        let byte_type = self.linker.share(CType::BYTE);
        for part in parts {
            let at =
                |byte: u64| Access::at(place.access.address, place.access.bit_offset + 8 * byte);
            let own = format!(
                "{name}{}",
                self.types.designator(place.ty, 8 * part.bytes.start)
            );
            let fills = |&ty: &Type| match self.types.sort(ty) {
                _ if ty.is(self.types.bool) => !is_raw,
                sort => sort.is_some_and(|sort| sort.width().is_power_of_two()) || !is_raw,
            };
            if let Some(ty) = part.ty.filter(fills) {
                let value = self.input(&own, ty.unqualified(), span).scalar();
                self.store_scalar(at(part.bytes.start), value, span);
                continue;
            }
            for byte in part.bytes {
                let value = self.read_input(
                    &format!("byte {byte} of {name}"),
                    byte_type,
                    Sort::Int(8),
                    span,
                );
                self.store_scalar(at(byte), value, span);
            }
        }
    }
}
