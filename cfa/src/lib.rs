//! Programs as control-flow automata, and the meaning of their operations.
//!
//! A [`Program`] is three-address code: every [`Instruction`] does one thing and has one place in
//! the source. Every conversion is explicit, and the C [`syntax`] is kept apart.

pub mod axis;
mod choice;
mod clause;
mod ctype;
mod eval;
mod function;
mod handles;
mod id;
mod instruction;
pub mod libm;
mod libm_function;
mod op;
pub mod pass;
mod print;
mod program;
mod property;
pub mod range;
pub mod sample;
mod source;
pub mod syntax;
mod target;
mod task;
mod validate;
mod value;
pub mod work;

pub use choice::BuildChoice;
pub use clause::{Clause, ClauseKind};
pub use ctype::{CType, Field, Signature, TypeId, Types};
pub use eval::{convert, eval};
pub use fp2bv::{Exception, Format, RoundingMode};
pub use function::{
    Block, Body, Dimensions, Function, Inlining, Register, Slot, Variable, VolatileRead,
};
pub use handles::{BlockId, FunctionId, GlobalId, RegisterId, SlotId};
pub use id::{Id, IdVec};
pub use instruction::{
    Access, Action, Call, Instruction, Operand, Placement, PointerOp, Storage, Terminator,
    Transfer, View,
};
pub use libm_function::LibmFunction;
pub use op::{FloatClass, FloatOp, Op};
pub use program::{Caveat, Global, Initializer, Program, Volatility};
pub use property::{Check, Indeterminate, Properties, Property};
pub use source::{FileId, Location, SourceFile, Sources, Span};
pub use target::{
    Architecture, Build, Compiler, Contraction, FenvBits, Formats, Library, NanRule, Target, Way,
};
pub use task::{Consequence, Site, Sites, Task};
pub use validate::Malformed;
pub use value::{Sort, Value};
