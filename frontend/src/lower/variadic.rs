//! The passing of variable arguments.
//!
//! They are packed into one object. In a program that is verified, a word before each says what
//! kind of value it is, so that `va_arg` can be checked.

use super::Yield;
use super::builder::{Builder, number};
use super::place::Place;
use crate::types::Type;
use fpverify_cfa::{Access, Architecture, Check, Op, Operand, PointerOp, Sort, Span, TypeId};

/// Where an x86-64 `va_list` keeps the next argument, and the start of them all, in bits.
const NEXT_ARGUMENT: u64 = 64;
const FIRST_ARGUMENT: u64 = 128;
/// Its offsets into the saved registers when none is left.
const EXHAUSTED_REGISTERS: [i128; 2] = [48, 176];

impl Builder<'_, '_> {
    /// The bytes before each argument. The real library expects none.
    fn kind_bytes(&self) -> u64 {
        if self.linker.tree.real_library {
            0
        } else {
            self.types.word_bytes()
        }
    }

    /// A number that types share if every calling convention passes them alike: an integer and a
    /// pointer of one size do, whatever the sign.
    fn kind_of(&self, ty: Type) -> Operand {
        let class = match (self.types.sort(ty), self.types.format(ty)) {
            (Some(_), None) => 0,
            (None, None) => 1,
            (sort, Some(format)) => 2 * u64::from(format.precision()) + u64::from(sort.is_none()),
        };
        self.word(self.types.size(ty).unwrap_or(0) << 8 | class)
    }

    /// The alignment and the bytes of an argument on the stack.
    fn stack_layout(&self, ty: Type) -> (u64, u64) {
        let word = self.types.word_bytes();
        let align = if self.linker.tree.real_library && word == 8 && self.types.align(ty) >= 16 {
            16
        } else {
            word
        };
        (
            align,
            self.types.size(ty).unwrap_or(0).next_multiple_of(word),
        )
    }

    pub fn pack(
        &mut self,
        values: &[(Yield, Type)],
        packed: &mut Vec<(TypeId, u64)>,
        span: Span,
    ) -> Operand {
        let mut end = 0u64;
        for &(_, ty) in values {
            let (align, size) = self.stack_layout(ty);
            let offset = (end + self.kind_bytes()).next_multiple_of(align);
            packed.push((self.linker.export(ty), offset));
            end = offset + size;
        }
        let area = self.temporary_slot(end, 16, span);
        for (&(value, ty), &(_, offset)) in values.iter().zip(&*packed) {
            if self.kind_bytes() > 0 {
                let to = Access::at(area, 8 * (offset - self.kind_bytes()));
                self.store_scalar(to, self.kind_of(ty), span);
            }
            self.store(Place::at(area, 8 * offset, ty), value, span);
        }
        area
    }

    pub fn va_start(&mut self, state: Operand, span: Span) {
        let Some(area) = self.frame.packed_arguments else {
            return self.obstruct(span);
        };
        let [general, floating] = EXHAUSTED_REGISTERS.map(|offset| number(Sort::Int(32), offset));
        let fields = match self.types.target.architecture {
            Architecture::X86_64 => &[
                (0, general),
                (32, floating),
                (NEXT_ARGUMENT, area),
                (FIRST_ARGUMENT, area),
            ][..],
            Architecture::Aarch64 => &[
                (0, area),
                (64, area),
                (FIRST_ARGUMENT, area),
                (192, number(Sort::Int(64), 0)),
            ],
            _ => &[(0, area)],
        };
        for &(bit_offset, value) in fields {
            self.store_scalar(Access::at(state, bit_offset), value, span);
        }
    }

    pub fn va_arg(&mut self, state: Operand, ty: Type, span: Span) -> Yield {
        let field = |bit_offset| Access::at(state, bit_offset);
        let cursor = field(if self.types.target.architecture == Architecture::X86_64 {
            NEXT_ARGUMENT
        } else {
            0
        });
        let (align, size) = self.stack_layout(ty);
        let mut argument = self.load_scalar(cursor, Sort::Pointer, span);
        if self.kind_bytes() > 0 {
            let kind = self.load_scalar(argument.into(), self.word_sort(), span);
            let holds = self.compute(Op::Eq, &[kind, self.kind_of(ty)], span);
            self.check(Check::ArgumentType, holds, span);
            argument = self.offset(argument, self.kind_bytes(), span);
        } else if align > self.types.word_bytes() {
            let first = self.load_scalar(field(FIRST_ARGUMENT), Sort::Pointer, span);
            let offset = self.pointer(PointerOp::Difference, &[argument, first], span);
            let padding = self.compute(Op::And, &[offset, self.word(8)], span);
            argument = self.pointer(PointerOp::Offset, &[argument, padding], span);
        }
        let value = self.offset(argument, size, span);
        self.store_scalar(cursor, value, span);
        self.load(Place::at(argument, 0, ty), ty, span)
    }
}
