//! gcc's and clang's atomic built-in functions.
//!
//! A run has one thread, so each is plain reads and writes. Its read counts as volatile, since an
//! interrupt handler may have written there.

use super::{Parsed, Parser, fail};
use crate::tree::{ExprId, ExprKind, Operator};
use crate::types::{Integer, Kind, Type};
use fpverify_cfa::Span;

#[derive(Clone, Copy)]
enum Operation {
    Fence,
    Load,
    Store,
    Exchange,
    /// Stores a 1, and tells whether the byte was set.
    Set,
    Clear,
    /// Takes a pointer to what it expects, and there leaves what it finds.
    CompareExchange {
        may_fail: bool,
    },
    /// Takes what it expects by value.
    CompareSwap {
        yields_former: bool,
    },
    Update {
        operator: Operator,
        inverts: bool,
        yields_former: bool,
    },
}

impl Operation {
    /// The operation of a built-in function, and whether its values are passed through pointers.
    fn named(name: &str) -> Option<(Self, bool)> {
        let mut families = ["__atomic_", "__c11_atomic_", "__sync_"].into_iter();
        let stem = families.find_map(|family| name.strip_prefix(family))?;
        let operation = match stem.strip_suffix("_n").unwrap_or(stem) {
            "thread_fence" | "signal_fence" | "synchronize" => Self::Fence,
            "load" => Self::Load,
            "store" | "init" => Self::Store,
            "exchange" | "lock_test_and_set" => Self::Exchange,
            "test_and_set" => Self::Set,
            "clear" | "lock_release" => Self::Clear,
            "compare_exchange" | "compare_exchange_strong" => {
                Self::CompareExchange { may_fail: false }
            }
            "compare_exchange_weak" => Self::CompareExchange { may_fail: true },
            "bool_compare_and_swap" => Self::CompareSwap {
                yields_former: false,
            },
            "val_compare_and_swap" => Self::CompareSwap {
                yields_former: true,
            },
            _ => return Some((Self::update(stem)?, false)),
        };
        let is_generic = matches!(stem, "load" | "store" | "exchange" | "compare_exchange");
        Some((operation, is_generic && name.starts_with("__atomic_")))
    }

    fn update(stem: &str) -> Option<Self> {
        let (verb, yields_former) = match stem.split('_').collect::<Vec<_>>()[..] {
            ["fetch", verb] | ["fetch", "and", verb] => (verb, true),
            [verb, "fetch"] | [verb, "and", "fetch"] => (verb, false),
            _ => return None,
        };
        let operator = match verb {
            "add" => Operator::Add,
            "sub" => Operator::Sub,
            "and" | "nand" => Operator::And,
            "or" => Operator::Or,
            "xor" => Operator::Xor,
            _ => return None,
        };
        Some(Self::Update {
            operator,
            inverts: verb == "nand",
            yields_former,
        })
    }

    /// How many arguments come before those for the memory order.
    fn arity(self, is_indirect: bool) -> usize {
        match self {
            Self::Fence => 0,
            Self::Set | Self::Clear => 1,
            Self::Load => 1 + usize::from(is_indirect),
            Self::Store | Self::Update { .. } => 2,
            Self::Exchange => 2 + usize::from(is_indirect),
            Self::CompareExchange { .. } | Self::CompareSwap { .. } => 3,
        }
    }
}

/// The expression for one call, as it is built.
struct Expansion<'p, 'a> {
    parser: &'p mut Parser<'a>,
    /// What is evaluated before the result, in order.
    steps: Vec<ExprId>,
    span: Span,
}

impl Parser<'_> {
    /// The arguments and the meaning of a call, if the name is that of an atomic built-in function.
    pub(super) fn atomic_call(&mut self, name: &str, first: usize) -> Parsed<Option<ExprId>> {
        // The real library may start threads.
        let Some((mut operation, is_indirect)) =
            Operation::named(name).filter(|_| !self.tree.real_library)
        else {
            return Ok(None);
        };
        let (arguments, span) = (self.arguments()?, self.since(first));
        let Some((operands, orders)) = arguments.split_at_checked(operation.arity(is_indirect))
        else {
            return fail(span, format!("`{name}` has too few arguments"));
        };
        if let (Operation::CompareExchange { may_fail }, &[is_weak, _, _]) =
            (&mut operation, orders)
        {
            *may_fail = self.integer_value(is_weak) != Some(0);
        }
        let mut expansion = Expansion {
            parser: self,
            steps: orders.to_vec(),
            span,
        };
        let operands = operands
            .iter()
            .map(|&own| expansion.hold(own))
            .collect::<Parsed<Vec<_>>>()?;
        let result =
            expansion.operation(operation, &operands, is_indirect, name.starts_with("__c11"))?;
        let (steps, result) = (expansion.steps, self.value(result)?);
        let then = |rest, step| self.make(ExprKind::Sequence(step, rest), self.ty(rest), span);
        Ok(Some(steps.into_iter().rfold(result, then)))
    }
}

impl Expansion<'_, '_> {
    /// Evaluates a value once, and gives a local that has it.
    fn hold(&mut self, value: ExprId) -> Parsed<ExprId> {
        let (local, setting) = self.parser.held(value, false)?;
        self.steps.push(setting);
        Ok(local)
    }

    fn set(&mut self, target: ExprId, value: ExprId) -> Parsed<()> {
        let setting = self.parser.assign(target, value, self.span)?;
        self.steps.push(setting);
        Ok(())
    }

    fn number(&mut self, number: i128) -> ExprId {
        self.parser
            .integer(number, self.parser.types().int, self.span)
    }

    fn nothing(&mut self) -> Parsed<ExprId> {
        let zero = self.number(0);
        self.parser.cast(zero, self.parser.types().void, self.span)
    }

    /// The object that a pointer leads to, as one of this type that others may write.
    fn shared(&mut self, pointer: ExprId, mut ty: Type) -> Parsed<ExprId> {
        ty.is_atomic = true;
        let pointer_type = self.parser.tree.types.pointer_to(ty);
        let pointer = self.parser.cast(pointer, pointer_type, self.span)?;
        self.parser.dereference(pointer, self.span)
    }

    fn operation(
        &mut self,
        operation: Operation,
        operands: &[ExprId],
        is_indirect: bool,
        scales: bool,
    ) -> Parsed<ExprId> {
        let (span, Some(&pointer)) = (self.span, operands.first()) else {
            return self.nothing();
        };
        let pointee = self.parser.dereference(pointer, span)?;
        let ty = match self.parser.ty(pointee) {
            ty if self.parser.types().is_scalar(ty) => ty,
            _ if matches!(operation, Operation::Set | Operation::Clear) => {
                self.parser.tree.types.integer(8, false)
            }
            ty => ty,
        };
        let object = self.shared(pointer, ty)?;
        let mut values = operands[1..].to_vec();
        for (position, value) in values.iter_mut().enumerate() {
            if is_indirect
                || position == 0 && matches!(operation, Operation::CompareExchange { .. })
            {
                *value = self.parser.dereference(*value, span)?;
            }
        }
        if let Operation::Store | Operation::Clear = operation {
            let value = values.first().copied().unwrap_or_else(|| self.number(0));
            self.set(object, value)?;
            return self.nothing();
        }
        let former = self.hold(object)?;
        match operation {
            Operation::Exchange => self.set(object, values[0])?,
            Operation::Set => {
                let one = self.number(1);
                self.set(object, one)?;
                return self.parser.cast(former, self.parser.types().bool, span);
            }
            Operation::Update {
                operator,
                inverts,
                yields_former,
            } => {
                let next = self.combine(former, operator, values[0], scales)?;
                let next = if inverts {
                    self.parser.prefix(b"~", next, span)?
                } else {
                    next
                };
                let next = self.parser.cast(next, ty, span)?;
                let next = self.hold(next)?;
                self.set(object, next)?;
                return Ok(if yields_former { former } else { next });
            }
            Operation::CompareSwap { yields_former } => {
                let expected = self.parser.cast(values[0], ty, span)?;
                let is_swapped = self.swap(object, [former, expected, values[1]], false)?;
                return Ok(if yields_former { former } else { is_swapped });
            }
            Operation::CompareExchange { may_fail } => {
                let is_swapped = self.swap(object, [former, values[0], values[1]], may_fail)?;
                self.set(values[0], former)?;
                return Ok(is_swapped);
            }
            _ => {}
        }
        match values.last().filter(|_| is_indirect) {
            Some(&result) => self.set(result, former).and_then(|()| self.nothing()),
            None => Ok(former),
        }
    }

    /// Integers wrap, and a pointer moves by bytes unless the function `scales`.
    fn combine(
        &mut self,
        former: ExprId,
        operator: Operator,
        operand: ExprId,
        scales: bool,
    ) -> Parsed<ExprId> {
        let (parser, span) = (&mut *self.parser, self.span);
        let ty = parser.ty(former);
        let ty = match parser.types()[ty] {
            Kind::Int(own) if own.width >= 32 => parser.intern(Kind::Int(own.unsigned())),
            Kind::Int(_) => parser.intern(Kind::Int(Integer::INT.unsigned())),
            Kind::Pointer(_) if !scales => {
                let byte = parser.tree.types.integer(8, false);
                parser.tree.types.pointer_to(byte)
            }
            _ => ty,
        };
        let former = parser.cast(former, ty, span)?;
        parser.binary(operator, former, operand, span)
    }

    /// Stores the desired value if the former one has the expected bits. Gives whether it did.
    fn swap(
        &mut self,
        object: ExprId,
        [former, expected, desired]: [ExprId; 3],
        may_fail: bool,
    ) -> Parsed<ExprId> {
        let (parser, span) = (&mut *self.parser, self.span);
        let (ty, types) = (parser.ty(former), parser.types());
        let (void, bool, size_t, size) = (
            types.void,
            types.bool,
            types.size_t,
            types.size(ty).unwrap_or(0),
        );
        let mut differs = if types.is_integer(ty) || types.pointee(ty).is_some() {
            parser.binary(Operator::Ne, former, expected, span)?
        } else {
            let arguments = vec![
                parser.address(former, span)?,
                parser.address(expected, span)?,
                parser.integer(size.into(), size_t, span),
            ];
            parser.call_library("memcmp".into(), arguments, span)?
        };
        if may_fail {
            let fails =
                parser.call_library("__fpverify_fails_spuriously".into(), Vec::new(), span)?;
            differs = parser.binary(Operator::Or, differs, fails, span)?;
        }
        let is_swapped = parser.prefix(b"!", differs, span)?;
        let is_swapped = parser.cast(is_swapped, bool, span)?;
        let store = parser.assign(object, desired, span)?;
        let (store, is_swapped, nothing) = (
            parser.cast(store, void, span)?,
            self.hold(is_swapped)?,
            self.nothing()?,
        );
        let condition = self.parser.condition(is_swapped)?;
        let step = self
            .parser
            .make(ExprKind::Conditional(condition, store, nothing), void, span);
        self.steps.push(step);
        Ok(is_swapped)
    }
}
