//! The functions whose calls become instructions in place.

use super::Yield;
use super::builder::Builder;
use super::place::Place;
use crate::library::Intrinsic;
use crate::parse::encode;
use crate::tree::{Expr, ExprId, Operator, Symbol};
use crate::types::Type;
use fp2bv::Format;
use fpverify_cfa::{
    Action, Body, Check, Indeterminate, Op, Operand, PointerOp, Sort, Span, Storage,
};

fn not_finite(format: Format, fraction: u128) -> Operand {
    Operand::Constant(encode(format, (1 << format.exponent_bits()) - 1, fraction))
}

fn quiet_bit(format: Format) -> u128 {
    1 << (format.precision() - 2)
}

impl Builder<'_, '_> {
    /// The body that an intrinsic has where its address is taken.
    pub fn intrinsic_body(mut self, intrinsic: Intrinsic, symbol: &Symbol, ty: Type) -> Body {
        let (span, prototype) = (
            symbol.span,
            self.types.prototype(ty).expect("it is a function"),
        );
        let arguments = self.receive(&prototype, span);
        self.body.declared_parameters = prototype
            .parameters
            .iter()
            .map(|&ty| self.linker.variable("", ty, span))
            .collect();
        let result = if intrinsic.takes_any_type() {
            let scalar = arguments
                .first()
                .filter(|value| !value.scalars().is_empty());
            let holds = scalar.map(|&value| self.is_nonzero(value, span));
            self.steer(
                intrinsic,
                &symbol.name,
                (&[], holds),
                prototype.result,
                span,
            )
        } else {
            let operands: Vec<_> = arguments.into_iter().map(Yield::scalar).collect();
            self.apply(intrinsic, &operands, prototype.result, span)
        };
        if self.is_open() {
            self.leave(Some(result), span);
        }
        self.body
    }

    /// The NaN that a literal describes, read as `strtoull` reads it.
    pub fn literal_nan(&self, argument: ExprId, is_quiet: bool, ty: Type) -> Option<Yield> {
        let format = self.types.format(ty)?;
        let text: String = self
            .literal(argument)?
            .iter()
            .filter_map(|&unit| char::from_u32(unit))
            .collect();
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&text[2..], 16),
            [b'0', ..] => (&text[..], 8),
            _ => (&text[..], 10),
        };
        let is_number = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
        let payload = if is_number {
            u64::from_str_radix(digits, radix).unwrap_or(u64::MAX)
        } else {
            0
        };
        let fraction = match u128::from(payload) & (quiet_bit(format) - 1) {
            payload if is_quiet => payload | quiet_bit(format),
            0 => quiet_bit(format) >> 1,
            payload => payload,
        };
        Some(Yield::Scalar(not_finite(format, fraction)))
    }

    /// An intrinsic that the checker has typed itself.
    #[inline(never)]
    pub fn generic_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[ExprId],
        whole: ExprId,
    ) -> Yield {
        let Expr { ty, span, .. } = *self.expr(whole);
        match intrinsic {
            Intrinsic::DisabledAssert => {
                self.disabled_assertion(arguments.first().copied(), span);
                return Yield::Nothing;
            }
            Intrinsic::Note(caveat) => {
                self.note_caveat(caveat, span);
                return Yield::Nothing;
            }
            Intrinsic::Input => return self.input("output of asm", ty, span),
            _ => {}
        }
        let mut operands: Vec<_> = arguments.iter().rev().map(|&id| self.scalar(id)).collect();
        operands.reverse();
        let Intrinsic::Checked(operator) = intrinsic else {
            let result = self.apply(intrinsic, &operands, ty, span);
            if let Intrinsic::VaArg = intrinsic {
                self.note_call(whole);
            }
            return result;
        };
        // No sum or product of two 64-bit integers that wraps in 128 bits then fits in 64.
        let wide = [0, 1].map(|at| {
            self.resize(
                operands[at],
                self.types.is_signed(self.expr(arguments[at]).ty),
                128,
                span,
            )
        });
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Sub => Op::Sub,
            _ => Op::Mul,
        };
        let exact = self.compute(op, &wide, span);
        let target = self.pointee(arguments[2]);
        let width = self.types.sort(target).expect("it was checked").width() as u8;
        let wrapped = self.resize(exact, false, width, span);
        self.store(
            Place::at(operands[2], 0, target),
            Yield::Scalar(wrapped),
            span,
        );
        let restored = self.resize(wrapped, self.types.is_signed(target), 128, span);
        let differs = self.compare(
            Operator::Ne,
            Yield::Scalar(exact),
            Yield::Scalar(restored),
            false,
            span,
        );
        Yield::Scalar(self.resize(differs, false, 8, span))
    }

    /// An intrinsic on operands of the types that it declares.
    pub fn apply(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[Operand],
        ty: Type,
        span: Span,
    ) -> Yield {
        let format = self.types.format(ty).unwrap_or(Format::BINARY64);
        Yield::Scalar(match (intrinsic, operands) {
            (Intrinsic::Op(op), _) => self.compute(op, operands, span),
            (Intrinsic::Infinity, _) => not_finite(format, 0),
            (Intrinsic::Nan { .. }, _) => {
                let payload = self.choose(
                    Sort::Int(format.precision() as u8 - 2),
                    Indeterminate::Library,
                    span,
                );
                let payload = self.resize(payload, false, format.width() as u8, span);
                let quiet =
                    self.compute(Op::ToBits, &[not_finite(format, quiet_bit(format))], span);
                let bits = self.compute(Op::Or, &[quiet, payload], span);
                self.compute(Op::FromBits(format), &[bits], span)
            }
            (Intrinsic::Test(test), &[.., x]) => {
                self.test(test, x, &operands[..operands.len() - 1], span)
            }
            (Intrinsic::Relation(relation), &[a, b]) => self.relation(relation, a, b, span),
            (Intrinsic::ExponentField, &[x]) => {
                let bits = self.compute(Op::ToBits, &[x], span);
                let format = self.body.sort(&x).format().expect("it is a float");
                let (low, width) = (
                    format.width() - 1 - format.exponent_bits(),
                    format.exponent_bits(),
                );
                let field = self.compute(
                    Op::Extract {
                        low: low as u8,
                        width: width as u8,
                    },
                    &[bits],
                    span,
                );
                self.resize(field, false, 32, span)
            }
            (Intrinsic::Apart, &[to, to_size, from, from_size]) => {
                self.check_apart(Check::Overlap, [(to, to_size), (from, from_size)], span);
                return Yield::Nothing;
            }
            (Intrinsic::Require(check), &[value]) => {
                let holds = self.is_nonzero(Yield::Scalar(value), span);
                self.check(check, holds, span);
                return Yield::Nothing;
            }
            (Intrinsic::Copy { may_overlap }, &[to, from, size]) => {
                self.require_pointers(&[to, from], span);
                if !may_overlap {
                    self.check_apart(Check::Overlap, [(to, size), (from, size)], span);
                }
                self.emit(Action::Copy { to, from, size }, span);
                to
            }
            (Intrinsic::Fill, &[to, byte, size]) => {
                self.require_pointers(&[to], span);
                let byte = self.resize(byte, false, 8, span);
                self.emit(Action::Fill { to, byte, size }, span);
                to
            }
            (Intrinsic::Allocate(storage), &[size]) => {
                self.define(Sort::Pointer, span, |dest| Action::Allocate {
                    dest,
                    size,
                    storage,
                    placement: None,
                })
            }
            (Intrinsic::AssumeAligned(align), &[pointer]) => {
                let pointer = self.note_cast(pointer, [self.types.void, self.types.int], span);
                self.check_aligned(pointer, align, span);
                pointer
            }
            (Intrinsic::ObjectSize, _) => self.pointer(PointerOp::ObjectSize, operands, span),
            (Intrinsic::Choose(reason), _) => self.choose(Sort::Int(32), reason, span),
            (Intrinsic::IsKnown, &[value]) => {
                self.define(Sort::Int(8), span, |dest| Action::IsKnown { dest, value })
            }
            (Intrinsic::GetRounding, _) => {
                self.define(Sort::Int(8), span, |dest| Action::GetRounding { dest })
            }
            (Intrinsic::VaArg, &[state]) => return self.va_arg(state, ty, span),
            _ => {
                match (intrinsic, operands[0]) {
                    (Intrinsic::Free, pointer) => self.emit(
                        Action::Free {
                            pointer,
                            storage: Storage::Heap,
                        },
                        span,
                    ),
                    (Intrinsic::SetRounding, mode) => self.emit(Action::SetRounding(mode), span),
                    (Intrinsic::VaStart, state) => self.va_start(state, span),
                    _ => unreachable!("{intrinsic:?} does not take these operands"),
                }
                return Yield::Nothing;
            }
        })
    }

    /// A compiler takes what is passed to `memcpy` and its kin not to be null, even for no bytes.
    fn require_pointers(&mut self, pointers: &[Operand], span: Span) {
        for &pointer in pointers {
            if !matches!(pointer, Operand::Slot(_) | Operand::Global(_)) && !self.linker.is_model {
                let holds = self.is_nonzero(Yield::Scalar(pointer), span);
                self.check(Check::NullArgument, holds, span);
            }
        }
    }

    /// Checks that two runs of bytes, each a pointer and a size, share none.
    pub fn check_apart(&mut self, check: Check, runs: [(Operand, Operand); 2], span: Span) {
        let [(to, to_size), (from, from_size)] = runs;
        let is_object = |pointer| matches!(pointer, Operand::Slot(_) | Operand::Global(_));
        if is_object(to) && is_object(from) && to != from {
            return;
        }
        let same = self.pointer(PointerOp::SameObject, &[to, from], span);
        let [to, from] = [to, from].map(|own| self.pointer(PointerOp::Position, &[own], span));
        let starts_within =
            [(to, from, from_size), (from, to, to_size)].map(|(own, other, size)| {
                let distance = self.compute(Op::Sub, &[own, other], span);
                self.compute(Op::ULt, &[distance, size], span)
            });
        let near = self.compute(Op::Or, &starts_within, span);
        let overlap = self.compute(Op::And, &[same, near], span);
        let holds = self.compute(Op::Not, &[overlap], span);
        self.check(check, holds, span);
    }
}
