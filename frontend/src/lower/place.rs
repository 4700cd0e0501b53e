//! Objects: where they are, and reading and writing them.

use super::Yield;
use super::builder::Builder;
use crate::tree::{Definition, Expr, ExprId, ExprKind, LocalId, Symbol};
use crate::types::{Kind, Length, MAX_OBJECT_BYTES, Type};
use fpverify_cfa::{
    Access, Action, BlockId, Check, Id, Instruction, Op, Operand, PointerOp, Slot, Sort, Span,
};

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub access: Access,
    pub ty: Type,
    pub bit_width: Option<u8>,
}

impl Place {
    pub fn at(address: Operand, bit_offset: u64, ty: Type) -> Self {
        Self::new(Access::at(address, bit_offset), ty)
    }

    fn new(access: Access, ty: Type) -> Self {
        Self {
            access,
            ty,
            bit_width: None,
        }
    }
}

fn moved(access: Access, bits: u64) -> Access {
    Access {
        bit_offset: access.bit_offset + bits,
        ..access
    }
}

impl Builder<'_, '_> {
    /// The address of a local. An array of variable length has it in a register.
    pub fn local(&mut self, id: LocalId) -> Operand {
        if let Some(&address) = self.locals.get(&id) {
            return address;
        }
        let local = &self.linker.tree.locals[id];
        self.obstruct(local.span);
        let address = if let Some(size) = self.types.size(local.ty) {
            let variable = (!local.name.is_empty())
                .then(|| self.linker.variable(&local.name, local.ty, local.span));
            Operand::Slot(self.body.slots.push(Slot {
                size,
                align: local.align,
                variable,
                read_only: local.ty.is_const && self.linker.tree.addressed.contains(&id),
            }))
        } else {
            let dest = self.body.temporary(Sort::Pointer);
            let action = Action::Assign {
                dest,
                value: Operand::Null,
            };
            self.start(local.span);
            self.body.blocks[BlockId::new(0)].instructions.insert(
                0,
                Instruction {
                    action,
                    span: local.span,
                },
            );
            Operand::Register(dest)
        };
        self.locals.insert(id, address);
        address
    }

    /// Where an expression's object is. Subscripts are checked if it `is_accessed`.
    pub fn place(&mut self, id: ExprId, is_accessed: bool) -> Place {
        let expr = self.expr(id);
        let Expr { ty, span, .. } = *expr;
        let address = match expr.kind {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Symbol(symbol) => {
                let Symbol {
                    name, definition, ..
                } = &self.linker.tree.symbols[symbol];
                let is_native = self.linker.tree.real_library;
                if is_native && matches!(definition, Definition::None) && name == "signgam" {
                    self.unsupported("`signgam`", self.types.void, span);
                }
                self.linker.address(symbol)
            }
            ExprKind::String(_) => Operand::Global(self.linker.string(expr)),
            ExprKind::Dereference(pointer) => self.scalar(pointer),
            ExprKind::CompoundLiteral(local, ref items) => {
                let address = self.local(local);
                self.protect(local, false);
                self.initialize(address, ty, items, span);
                self.protect(local, true);
                address
            }
            ExprKind::Element { array, index } => {
                return self.element(expr, array, index, is_accessed);
            }
            ExprKind::Member {
                base,
                bit_offset,
                bit_width,
                ..
            } => {
                let access = moved(self.place(base, is_accessed).access, bit_offset);
                return Place {
                    access,
                    ty,
                    bit_width,
                };
            }
            _ => match self.value(id) {
                Yield::Memory(access) => return Place::new(access, ty),
                value => self.spill(value, ty, span),
            },
        };
        Place::at(address, 0, ty)
    }

    /// Where an object is that is about to be read or written.
    pub fn accessed(&mut self, id: ExprId) -> Place {
        let mut place = self.place(id, true);
        place.access = self.viewed(id, place.access, place.bit_width.is_some());
        self.note_access(id, place);
        place
    }

    /// The address of a fresh copy.
    pub fn spill(&mut self, value: Yield, ty: Type, span: Span) -> Operand {
        let address = self.temporary_object(ty, span);
        self.store(Place::at(address, 0, ty), value, span);
        address
    }

    fn element(
        &mut self,
        element: &Expr,
        array: ExprId,
        index: ExprId,
        is_accessed: bool,
    ) -> Place {
        let Expr { ty, span, .. } = *element;
        let base = self.place(array, is_accessed);
        let index = self.scalar(index);
        let kind = &self.expr(array).kind;
        // Programs allocate more than a last member of one element states.
        let is_last = matches!(*kind, ExprKind::Member { base, position, .. }
            if self.types.record(self.expr(base).ty).is_some_and(|own| !own.is_union && position as usize + 1 == own.members.len()));
        // No access through the address of a member's element could tell that it is outside.
        let is_checked =
            is_accessed || matches!(kind, ExprKind::Member { .. }) && self.folding.is_none();
        let length = match self.types.array(base.ty) {
            _ if !is_checked => None,
            Some((_, Length::Fixed(length))) if length > u64::from(is_last) => {
                Some(self.word(length + u64::from(!is_accessed)))
            }
            Some((_, Length::Variable(holder))) => Some(self.length(holder, span)),
            _ => None,
        };
        if let Some(length) = length {
            let holds = self.compute(Op::ULt, &[index, length], span);
            if holds != super::builder::truth(true) {
                self.check(Check::Subscript, holds, span);
            }
        }
        let bytes = self.scaled(index, ty, span);
        match bytes {
            Operand::Constant(bytes)
                if bytes.signed() >= 0
                    && bytes.bits() + u128::from(base.access.bit_offset / 8)
                        < u128::from(MAX_OBJECT_BYTES) =>
            {
                Place::new(moved(base.access, 8 * bytes.bits() as u64), ty)
            }
            _ => {
                let address = self.pointer(PointerOp::Offset, &[base.access.address, bytes], span);
                Place::at(address, base.access.bit_offset, ty)
            }
        }
    }

    /// The bytes of `count` objects.
    pub fn scaled(&mut self, count: Operand, ty: Type, span: Span) -> Operand {
        let size = self.size_of(ty, span);
        if size == self.word(1) {
            count
        } else {
            self.compute(Op::Mul, &[count, size], span)
        }
    }

    pub fn size_of(&mut self, ty: Type, span: Span) -> Operand {
        let (element, length) = match (self.types.size(ty), self.types.array(ty)) {
            (None, Some((element, Length::Fixed(length)))) => (element, self.word(length)),
            (None, Some((element, Length::Variable(holder)))) => {
                (element, self.length(holder, span))
            }
            (size, _) => return self.word(size.unwrap_or(0)),
        };
        self.scaled(length, element, span)
    }

    fn length(&mut self, holder: LocalId, span: Span) -> Operand {
        let address = self.local(holder);
        self.load_scalar(address.into(), self.word_sort(), span)
    }

    pub fn address(&mut self, access: Access, span: Span) -> Operand {
        self.offset(access.address, access.bit_offset / 8, span)
    }

    pub fn load_scalar(&mut self, from: Access, sort: Sort, span: Span) -> Operand {
        self.fold_load(from, sort)
            .unwrap_or_else(|| self.define(sort, span, |dest| Action::Load { dest, from }))
    }

    /// Reads a place. `ty` is the type of the value, which for a bit-field is not that of the place.
    pub fn load(&mut self, place: Place, ty: Type, span: Span) -> Yield {
        match (self.types.sort(ty), &self.types[ty]) {
            (Some(sort), _) => {
                let stored =
                    self.load_scalar(place.access, place.bit_width.map_or(sort, Sort::Int), span);
                self.note_load(stored, place);
                self.widen(stored, place, ty, span)
            }
            (_, Kind::Complex(part)) => {
                let (sort, bits) = (
                    Sort::Float(part.format(self.types.target)),
                    8 * part.size(self.types.target),
                );
                let parts =
                    [0, bits].map(|bits| self.load_scalar(moved(place.access, bits), sort, span));
                parts.iter().for_each(|&part| self.note_load(part, place));
                Yield::Complex(parts)
            }
            (_, Kind::Void) => Yield::Nothing,
            _ => Yield::Memory(self.note_copy(place, span)),
        }
    }

    /// The value of type `ty` that these bits of a place stand for.
    fn widen(&mut self, stored: Operand, place: Place, ty: Type, span: Span) -> Yield {
        Yield::Scalar(match self.types.sort(ty) {
            Some(Sort::Int(width)) => {
                self.resize(stored, self.types.is_signed(place.ty), width, span)
            }
            _ => stored,
        })
    }

    pub fn narrow(&mut self, value: Operand, bit_width: Option<u8>, span: Span) -> Operand {
        bit_width.map_or(value, |width| self.resize(value, false, width, span))
    }

    pub fn store(&mut self, place: Place, value: Yield, span: Span) {
        let size = self.types.size(place.ty).unwrap_or(0);
        self.body
            .volatile_writes
            .extend(place.ty.is_volatile.then_some(span));
        match value {
            Yield::Nothing => {}
            Yield::Scalar(value) => {
                let value = self.narrow(value, place.bit_width, span);
                self.store_scalar(place.access, value, span);
            }
            Yield::Complex(parts) => {
                for (value, bits) in parts.into_iter().zip([0, 4 * size]) {
                    self.store_scalar(moved(place.access, bits), value, span);
                }
            }
            Yield::Memory(_) if size == 0 => {}
            Yield::Memory(source) => {
                let (to, from) = (self.address(place.access, span), self.address(source, span));
                let size = self.word(size);
                self.emit(Action::Copy { to, from, size }, span);
                self.lose_padding(place, span);
            }
        }
    }

    /// Stores, and gives what the place then holds as a value of type `ty`.
    pub fn assign(&mut self, place: Place, value: Yield, ty: Type, span: Span) -> Yield {
        if let (Yield::Scalar(value), Some(_)) = (value, place.bit_width) {
            let stored = self.narrow(value, place.bit_width, span);
            self.store(place, Yield::Scalar(stored), span);
            return self.widen(stored, place, ty, span);
        }
        self.store(place, value, span);
        if let Yield::Memory(_) = value {
            Yield::Memory(place.access)
        } else {
            value
        }
    }
}
