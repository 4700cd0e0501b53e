//! The functions whose calls become instructions in place.

use super::Yield;
use super::builder::{Builder, number, truth};
use super::place::Place;
use crate::library::{Intrinsic, Relation, Test};
use crate::parse::encode;
use crate::tree::{Expr, ExprId, ExprKind, Operator, Symbol};
use crate::types::{Kind, Type};
use fp2bv::Format;
use fpverify_cfa::{
    Action, Body, Check, DataModel, FloatClass, Indeterminate, Op, Operand, PointerOp, Sort, Span,
    Storage, Transfer,
};

/// glibc's numbers for NaN, infinite, normal, subnormal and zero.
const GLIBC_CLASSES: [i128; 5] = [0, 1, 4, 3, 2];

fn int(value: i128) -> Operand {
    number(Sort::Int(32), value)
}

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
            self.steer(intrinsic, &symbol.name, holds, prototype.result, span)
        } else {
            let operands: Vec<_> = arguments.into_iter().map(Yield::scalar).collect();
            self.apply(intrinsic, &operands, prototype.result, span)
        };
        if self.is_open() {
            self.leave(Some(result), span);
        }
        self.body
    }

    /// A call of an intrinsic that takes any type.
    pub fn control(
        &mut self,
        intrinsic: Intrinsic,
        name: &str,
        call: ExprId,
        arguments: &[ExprId],
    ) -> Yield {
        let Expr { ty, span, .. } = *self.expr(call);
        let condition = arguments
            .first()
            .copied()
            .filter(|&id| self.types.is_scalar(self.expr(id).ty));
        let receiver = self
            .receiver
            .take_if(|(id, _)| *id == call)
            .map(|(_, name)| name);
        let holds = match (intrinsic, condition) {
            (Intrinsic::Assume, Some(condition)) => {
                self.assume(condition, span);
                return self.placeholder(ty);
            }
            (Intrinsic::Assert, Some(condition)) => Some(self.condition(condition)),
            _ => {
                for &argument in arguments.iter().rev() {
                    if self.literal(argument).is_none() {
                        self.value(argument);
                    }
                }
                None
            }
        };
        self.steer(
            intrinsic,
            receiver.as_deref().unwrap_or(name),
            holds,
            ty,
            span,
        )
    }

    /// Assumes each conjunct by itself, so that no branch is needed.
    fn assume(&mut self, condition: ExprId, span: Span) {
        if let ExprKind::Logical {
            is_and: true,
            left,
            right,
        } = self.expr(self.without_widening(condition)).kind
        {
            self.assume(left, span);
            return self.assume(right, span);
        }
        let holds = self.condition(condition);
        self.emit(Action::Assume(holds), span);
    }

    fn steer(
        &mut self,
        intrinsic: Intrinsic,
        name: &str,
        holds: Option<Operand>,
        ty: Type,
        span: Span,
    ) -> Yield {
        let failing = match (intrinsic, holds) {
            (Intrinsic::Input, _) => return self.input(name, ty, span),
            (Intrinsic::Assert, Some(holds)) => {
                self.check(Check::Assertion, holds, span);
                return self.placeholder(ty);
            }
            (Intrinsic::Assume, Some(holds)) => {
                self.emit(Action::Assume(holds), span);
                return self.placeholder(ty);
            }
            (Intrinsic::Fail(check), _) => Some(check),
            (Intrinsic::Exit, _) => None,
            (Intrinsic::Unsupported(what), _) => {
                return self.unsupported(&format!("{what} (`{name}`)"), ty, span);
            }
            _ => return self.unsupported(&format!("`{name}` with no condition"), ty, span),
        };
        if let Some(check) = failing {
            self.check(check, truth(false), span);
        }
        self.terminate(Transfer::Exit, span);
        self.placeholder(ty)
    }

    fn input(&mut self, name: &str, ty: Type, span: Span) -> Yield {
        let (shown, sort) = match (&self.types[ty], self.types.sort(ty)) {
            (Kind::Pointer(_), _) => (self.types.size_t, self.word_sort()),
            (Kind::Bool, _) => (ty, Sort::BOOL),
            (_, Some(sort)) => (ty, sort),
            (_, None) => return self.unsupported("an input that is no scalar", ty, span),
        };
        let exported = self.linker.export(shown);
        let value = self.define(sort, span, |dest| Action::Input {
            dest,
            name: name.into(),
            ty: exported,
        });
        let value = if sort == Sort::BOOL {
            self.resize(value, false, 8, span)
        } else {
            value
        };
        self.convert(Yield::Scalar(value), shown, ty, span)
    }

    /// The NaN that a literal describes, read as `strtoull` reads it.
    pub fn literal_nan(&self, argument: ExprId, is_quiet: bool, ty: Type) -> Option<Yield> {
        let format = self.types.floating(ty)?.format();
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
        whole: &Expr,
    ) -> Yield {
        let Expr { ty, span, .. } = *whole;
        let mut operands: Vec<_> = arguments.iter().rev().map(|&id| self.scalar(id)).collect();
        operands.reverse();
        let Intrinsic::Checked(operator) = intrinsic else {
            return self.apply(intrinsic, &operands, ty, span);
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
        let target = self
            .types
            .pointee(self.expr(arguments[2]).ty)
            .expect("it was checked");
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
        let format = self
            .types
            .floating(ty)
            .map_or(Format::BINARY64, |floating| floating.format());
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
            (Intrinsic::Copy, &[to, from, size]) => {
                self.emit(Action::Copy { to, from, size }, span);
                to
            }
            (Intrinsic::Fill, &[to, byte, size]) => {
                let byte = self.resize(byte, false, 8, span);
                self.emit(Action::Fill { to, byte, size }, span);
                to
            }
            (Intrinsic::Allocate(storage), &[size]) => {
                self.define(Sort::Pointer, span, |dest| Action::Allocate {
                    dest,
                    size,
                    storage,
                })
            }
            (Intrinsic::ObjectSize, _) => self.pointer(PointerOp::ObjectSize, operands, span),
            (Intrinsic::Choose, _) => self.choose(Sort::Int(32), Indeterminate::Library, span),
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

    /// The results are those of gcc's inline code and of glibc, which are not always 1.
    fn test(&mut self, test: Test, x: Operand, classes: &[Operand], span: Span) -> Operand {
        let format = self.body.sort(&x).format().expect("it is a float");
        let is_i386 = self.types.model == DataModel::Ilp32;
        let mut is = |class| self.compute(Op::Is(class), &[x], span);
        let (holds, result) = match test {
            Test::Nan { in_library } => (
                is(FloatClass::Nan),
                if in_library && format == Format::X87 {
                    0xffff
                } else {
                    1
                },
            ),
            Test::Normal => (is(FloatClass::Normal), 1),
            Test::Infinite => (is(FloatClass::Infinite), 1),
            Test::Finite => {
                let special = [is(FloatClass::Nan), is(FloatClass::Infinite)];
                let special = self.compute(Op::Or, &special, span);
                (self.compute(Op::Not, &[special], span), 1)
            }
            Test::SignBit { in_library } => {
                let result = match (in_library, format) {
                    (false, _) if matches!(x, Operand::Constant(_)) => 1,
                    (_, Format::X87) => 512,
                    (true, Format::BINARY32 | Format::BINARY64) if is_i386 => 512,
                    (true, Format::BINARY128) if is_i386 => i32::MIN.into(),
                    (true, Format::BINARY32) | (_, Format::BINARY128) => 8,
                    (true, _) => 128,
                    (false, Format::BINARY32) => i32::MIN.into(),
                    (false, _) => 1,
                };
                (is(FloatClass::SignBit), result)
            }
            Test::InfiniteSign => {
                let (is_infinite, is_negative) =
                    (is(FloatClass::Infinite), is(FloatClass::SignBit));
                let sign = self.compute(Op::Select, &[is_negative, int(-1), int(1)], span);
                return self.compute(Op::Select, &[is_infinite, sign, int(0)], span);
            }
            Test::Classify => {
                use FloatClass::{Infinite, Nan, Normal, Subnormal};
                let tests = [Nan, Infinite, Normal, Subnormal].map(is);
                let classes = <[Operand; 5]>::try_from(classes).unwrap_or(GLIBC_CLASSES.map(int));
                let pick =
                    |rest, (holds, class)| self.compute(Op::Select, &[holds, class, rest], span);
                return tests.into_iter().zip(classes).rev().fold(classes[4], pick);
            }
        };
        match result {
            1 => self.resize(holds, false, 32, span),
            _ => self.compute(Op::Select, &[holds, int(result), int(0)], span),
        }
    }

    fn relation(&mut self, relation: Relation, a: Operand, b: Operand, span: Span) -> Operand {
        let is_unordered = |builder: &mut Self| {
            let either = [a, b].map(|x| builder.compute(Op::Is(FloatClass::Nan), &[x], span));
            builder.compute(Op::Or, &either, span)
        };
        // These comparisons raise nothing on a NaN, so where that shows they must not meet one.
        let hidden = self.linker.shows_flags.then(|| is_unordered(self));
        let zero = number(self.body.sort(&a), 0);
        let [a, b] = [a, b].map(|x| {
            hidden.map_or(x, |hidden| {
                self.compute(Op::Select, &[hidden, zero, x], span)
            })
        });
        let mut holds = match relation {
            Relation::Ordered(operator) => {
                self.compare(operator, Yield::Scalar(a), Yield::Scalar(b), false, span)
            }
            Relation::LessOrGreater => {
                let either = [[a, b], [b, a]].map(|pair| self.compute(Op::FLt, &pair, span));
                self.compute(Op::Or, &either, span)
            }
            Relation::Unordered => is_unordered(self),
        };
        if let (Some(hidden), Relation::Ordered(_)) = (hidden, relation) {
            holds = self.compute(Op::Select, &[hidden, truth(false), holds], span);
        }
        self.resize(holds, false, 32, span)
    }
}
