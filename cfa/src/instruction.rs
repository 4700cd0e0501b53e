//! The steps of a program.

use crate::{
    BlockId, Check, FunctionId, GlobalId, Indeterminate, Op, RegisterId, SlotId, Sort, Span,
    Target, TypeId, Value,
};
use smallvec::SmallVec;

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The content of a register, which every path here has written.
    Register(RegisterId),
    /// An integer or float.
    Constant(Value),
    /// The null pointer.
    Null,
    /// The address of a local object.
    Slot(SlotId),
    /// The address of a static object.
    Global(GlobalId),
    /// The address of a function.
    Function(FunctionId),
}

impl Operand {
    /// The register, if it is one.
    pub fn register(self) -> Option<RegisterId> {
        match self {
            Self::Register(id) => Some(id),
            _ => None,
        }
    }

    /// The value, if it is a constant.
    pub fn constant(self) -> Option<Value> {
        match self {
            Self::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The function, if it names one.
    pub fn function(self) -> Option<FunctionId> {
        match self {
            Self::Function(id) => Some(id),
            _ => None,
        }
    }
}

/// A place in memory. The sort of what is moved gives the width, so a bit-field of five bits is an
/// access of `Int(5)`. Memory is little-endian, and initialized bit by bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// A pointer.
    pub address: Operand,
    /// The distance from it in bits: a member's offset.
    pub bit_offset: u64,
    /// The type that the source accesses it as. None for a variable that no pointer can reach, and
    /// where any type is allowed: through a union, with `may_alias`, and in generated code.
    pub view: Option<View>,
}

/// What the source takes the memory of an [`Access`] for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// A scalar type.
    pub ty: TypeId,
    /// The innermost structure that the source names it as a part of, and the member's position.
    pub member: Option<(TypeId, u32)>,
}

impl Access {
    /// The place some bits after an address, of any type.
    pub fn at(address: Operand, bit_offset: u64) -> Self {
        Self {
            address,
            bit_offset,
            view: None,
        }
    }
}

impl From<Operand> for Access {
    fn from(address: Operand) -> Self {
        Self::at(address, 0)
    }
}

/// An operation on pointers. Its integers are as wide as a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerOp {
    /// A pointer moved by a signed number of bytes. It stays tied to its object.
    Offset,
    /// The bytes from the second pointer to the first.
    Difference,
    /// Whether two pointers are equal.
    Eq,
    /// Whether the first address is below the second.
    Lt,
    /// The address.
    ToInt,
    /// The pointer with this address.
    FromInt,
    /// The bytes of the object that a pointer is tied to, for `realloc`.
    ObjectSize,
    /// The bytes from the start of that object to the pointer.
    Position,
    /// Whether two pointers are tied to the same object, or both to none.
    SameObject,
    /// The same position in one of the object's shadows, which the second operand numbers with a
    /// constant below [`PointerOp::SHADOWS`]. A shadow is an object of the same size and lifetime
    /// that starts as zeros, in which a pass keeps notes on what the object holds. The program
    /// cannot see it. A pointer to no live object stays as it is.
    Shadow,
    /// Whether the address is a multiple of the second operand, a constant power of two.
    IsAligned,
}

impl PointerOp {
    /// How many shadows an object has.
    pub const SHADOWS: usize = 12;

    /// The sort of the result.
    pub fn result_sort(self, target: Target) -> Sort {
        match self {
            Self::Offset | Self::FromInt | Self::Shadow => Sort::Pointer,
            Self::Eq | Self::Lt | Self::SameObject | Self::IsAligned => Sort::BOOL,
            _ => Sort::Int(target.pointer_width()),
        }
    }
}

/// How long an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Until it is freed.
    Heap,
    /// Until it is freed or the function returns: a variable-length array, or `alloca`.
    Stack,
}

/// Where an object lies that only has the alignment of its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// That alignment, in bytes.
    pub align: u64,
    /// The bytes by which its address exceeds a multiple of [`Self::period`]. They are a multiple
    /// of `align`, and as wide as a pointer.
    pub skew: Operand,
}

impl Placement {
    /// The greatest alignment that a run can tell from others: that of the widest vectors.
    pub fn period(align: u64) -> u64 {
        align.max(64)
    }
}

/// A call.
///
/// A record or complex argument is passed as a pointer to a copy that the caller made. Such a
/// result is written through a pointer that comes before the arguments. The arguments for `...`
/// are packed into a slot, laid out as the target lays them on its stack, and a pointer to that
/// slot comes last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Receives a scalar result, if it is wanted.
    pub dest: Option<RegisterId>,
    /// A pointer to the function.
    pub callee: Operand,
    /// The arguments.
    pub arguments: Vec<Operand>,
    /// The function type that the caller assumes.
    pub signature: TypeId,
    /// The type and byte offset of each packed argument.
    pub packed: Vec<(TypeId, u64)>,
}

/// One step, and where the source asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub action: Action,
    /// The expression or statement.
    pub span: Span,
}

/// What an instruction does. Every `dest` is the register that receives the result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Action {
    /// Copies a scalar.
    Assign { dest: RegisterId, value: Operand },
    /// Applies `op` in the current rounding mode. `signed` marks a sum, difference, product or left
    /// shift of a signed C type, which may not overflow.
    Compute {
        dest: RegisterId,
        op: Op,
        operands: SmallVec<[Operand; 2]>,
        signed: bool,
    },
    /// Applies an operation to one or two operands.
    Pointer {
        dest: RegisterId,
        op: PointerOp,
        operands: SmallVec<[Operand; 2]>,
    },
    /// Reads memory.
    Load { dest: RegisterId, from: Access },
    /// Writes memory.
    Store { to: Access, value: Operand },
    /// Copies `size` bytes as `memmove` does, with their pointers and their lack of initialization.
    Copy {
        to: Operand,
        from: Operand,
        size: Operand,
    },
    /// Sets `size` bytes to the eight-bit integer `byte`.
    Fill {
        to: Operand,
        byte: Operand,
        size: Operand,
    },
    /// Makes a slot uninitialized again: its declaration is reached.
    Declare(SlotId),
    /// The same, as its block is left. [`end_lifetimes`](crate::pass::end_lifetimes) replaces this
    /// where a pointer could outlive the block.
    Expire(SlotId),
    /// Forbids or allows writing to a `const` local, around its initialization.
    Protect { object: Operand, read_only: bool },
    /// Makes an uninitialized object of `size` bytes. It never fails. With no `placement`, it is
    /// aligned as by `malloc`.
    Allocate {
        dest: RegisterId,
        size: Operand,
        storage: Storage,
        placement: Option<Box<Placement>>,
    },
    /// Ends the life of an allocation of that storage; does nothing to the null pointer.
    Free { pointer: Operand, storage: Storage },
    /// Calls a function.
    Call(Box<Call>),
    /// Reads any value of `dest`'s sort from outside. `ty` is the C type to show it as.
    Input {
        dest: RegisterId,
        name: Box<str>,
        ty: TypeId,
    },
    /// If `when` is true, replaces the integer or float in `dest` by an arbitrary one. Where
    /// `when` is the constant true, `dest` need not have been written.
    Choose {
        dest: RegisterId,
        when: Operand,
        reason: Indeterminate,
    },
    /// Writes the byte 1. An engine that does not know `value` as a constant may write 0 instead: the
    /// model of the library that asks then does something that covers all that it would have done.
    IsKnown { dest: RegisterId, value: Operand },
    /// Discards the run unless the operand is true.
    Assume(Operand),
    /// Fails unless `holds` is true. If the verdict does not cover the check, a failure that
    /// [loses track](Check::loses_track) is a doubt, any other that [ends the
    /// run](Check::ends_run) ends it quietly, and the rest are ignored.
    Check { check: Check, holds: Operand },
    /// Reads the rounding mode, as its eight-bit position in `RoundingMode::ALL`.
    GetRounding { dest: RegisterId },
    /// Sets the rounding mode from such a position.
    SetRounding(Operand),
}

/// The way out of a block, and where the source asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terminator {
    /// Where control goes.
    pub transfer: Transfer,
    /// The condition or statement.
    pub span: Span,
}

/// Where control goes from a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// To this block.
    Jump(BlockId),
    /// To one of two blocks.
    Branch {
        /// A truth value.
        condition: Operand,
        /// Where to go if it is true.
        then: BlockId,
        /// Where to go if it is false.
        otherwise: BlockId,
    },
    /// To the caller, with a scalar result.
    Return(Option<Operand>),
    /// Nowhere: the run ends, as by `exit` or `abort`.
    Exit,
    /// Into the named construct, which has no meaning here.
    Unsupported(Box<str>),
}

/// The operands of an action, by shared or by mutable reference.
macro_rules! visit_operands {
    ($action:expr, $visit:ident, $iter:ident $(, $mutable:tt)?) => {
        match $action {
            Action::Assign { value: operand, .. }
            | Action::Load { from: Access { address: operand, .. }, .. }
            | Action::Free { pointer: operand, .. }
            | Action::Protect { object: operand, .. }
            | Action::Choose { when: operand, .. }
            | Action::IsKnown { value: operand, .. }
            | Action::Assume(operand)
            | Action::Check { holds: operand, .. }
            | Action::SetRounding(operand) => $visit(operand),
            Action::Compute { operands, .. } | Action::Pointer { operands, .. } => {
                operands.$iter().for_each($visit)
            }
            Action::Store { to: Access { address, .. }, value } => {
                [address, value].into_iter().for_each($visit)
            }
            Action::Copy { to, from: source, size } | Action::Fill { to, byte: source, size } => {
                [to, source, size].into_iter().for_each($visit)
            }
            Action::Allocate { size, placement, .. } => {
                $visit(size);
                placement.$iter().for_each(|placement| $visit(&$($mutable)? placement.skew))
            }
            Action::Call(call) => {
                $visit(&$($mutable)? call.callee);
                call.arguments.$iter().for_each($visit)
            }
            Action::Declare(_)
            | Action::Expire(_)
            | Action::Input { .. }
            | Action::GetRounding { .. } => {}
        }
    };
}

impl Action {
    /// An operation that is not on signed integers.
    pub fn compute(dest: RegisterId, op: Op, operands: &[Operand]) -> Self {
        Self::Compute {
            dest,
            op,
            operands: operands.into(),
            signed: false,
        }
    }

    /// A direct call with no variadic arguments.
    pub fn call(
        dest: Option<RegisterId>,
        callee: FunctionId,
        arguments: Vec<Operand>,
        signature: TypeId,
    ) -> Self {
        Self::Call(Box::new(Call {
            dest,
            callee: Operand::Function(callee),
            arguments,
            signature,
            packed: Vec::new(),
        }))
    }

    /// The operands, if this is the pointer operation `wanted`.
    pub fn operands_of(&self, wanted: PointerOp) -> Option<&[Operand]> {
        match self {
            Self::Pointer { op, operands, .. } if *op == wanted => Some(operands),
            _ => None,
        }
    }

    /// The register that this writes. [`Action::Choose`] may also read it.
    pub fn dest(&self) -> Option<RegisterId> {
        match self {
            Self::Assign { dest, .. }
            | Self::Compute { dest, .. }
            | Self::Pointer { dest, .. }
            | Self::Load { dest, .. }
            | Self::Allocate { dest, .. }
            | Self::Input { dest, .. }
            | Self::Choose { dest, .. }
            | Self::IsKnown { dest, .. }
            | Self::GetRounding { dest } => Some(*dest),
            Self::Call(call) => call.dest,
            _ => None,
        }
    }

    /// Visits each operand.
    pub fn for_each_operand(&self, mut visit: impl FnMut(&Operand)) {
        visit_operands!(self, visit, iter);
    }

    /// Visits each operand, to change it.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        visit_operands!(self, visit, iter_mut, mut);
    }
}

impl Transfer {
    /// The blocks that can come next.
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let targets = match *self {
            Self::Jump(target) => [Some(target), None],
            Self::Branch {
                then, otherwise, ..
            } => [Some(then), Some(otherwise)],
            _ => [None, None],
        };
        targets.into_iter().flatten()
    }

    /// The condition or the result.
    pub fn operand(&self) -> Option<&Operand> {
        match self {
            Self::Branch { condition, .. } => Some(condition),
            Self::Return(result) => result.as_ref(),
            _ => None,
        }
    }

    /// The same, to change it.
    pub fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Self::Branch { condition, .. } => Some(condition),
            Self::Return(result) => result.as_mut(),
            _ => None,
        }
    }
}
