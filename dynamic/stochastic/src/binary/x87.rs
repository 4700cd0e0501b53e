//! The instructions of the x87 unit that round, which is how `long double` is computed.

use fpverify_cfa::{FloatOp, Format};
use iced_x86::{Instruction, Mnemonic, OpKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum X87Operand {
    /// The register this far below the top of the stack.
    Stack(usize),
    Memory(Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct X87 {
    pub op: FloatOp,
    /// As many of these count as the operation takes.
    pub sources: [X87Operand; 2],
    pub result: X87Operand,
    /// Whether the top of the stack is then removed.
    pub pops: bool,
}

impl X87 {
    pub(super) fn has_mnemonic(name: &str) -> bool {
        let stem = name.strip_suffix('p').unwrap_or(name);
        [
            "fadd", "fsub", "fsubr", "fmul", "fdiv", "fdivr", "fsqrt", "fst",
        ]
        .contains(&stem)
    }

    /// None for a store that loses nothing.
    pub(super) fn new(instruction: &Instruction) -> Option<Self> {
        use Mnemonic::*;
        let top = X87Operand::Stack(0);
        let operand = |position| match (
            instruction.op_kind(position),
            instruction.memory_size().size(),
        ) {
            (OpKind::Register, _) => X87Operand::Stack(instruction.op_register(position).number()),
            (_, 4) => X87Operand::Memory(Format::BINARY32),
            (_, 8) => X87Operand::Memory(Format::BINARY64),
            _ => X87Operand::Memory(Format::X87),
        };
        let mnemonic = instruction.mnemonic();
        let pops = matches!(
            mnemonic,
            Faddp | Fsubp | Fsubrp | Fmulp | Fdivp | Fdivrp | Fstp
        );
        let op = match mnemonic {
            Fadd | Faddp => FloatOp::Add,
            Fsub | Fsubp | Fsubr | Fsubrp => FloatOp::Sub,
            Fmul | Fmulp => FloatOp::Mul,
            Fdiv | Fdivp | Fdivr | Fdivrp => FloatOp::Div,
            Fsqrt => {
                return Some(Self {
                    op: FloatOp::Sqrt,
                    sources: [top; 2],
                    result: top,
                    pops,
                });
            }
            _ => {
                let result @ X87Operand::Memory(format @ (Format::BINARY32 | Format::BINARY64)) =
                    operand(0)
                else {
                    return None;
                };
                return Some(Self {
                    op: FloatOp::Convert(format),
                    sources: [top; 2],
                    result,
                    pops,
                });
            }
        };
        let mut sources = match instruction.op_count() {
            1 => [top, operand(0)],
            _ => [operand(0), operand(1)],
        };
        let result = sources[0];
        if matches!(mnemonic, Fsubr | Fsubrp | Fdivr | Fdivrp) {
            sources.reverse();
        }
        Some(Self {
            op,
            sources,
            result,
            pops,
        })
    }

    pub fn format(self) -> Format {
        match self.result {
            X87Operand::Memory(format) => format,
            X87Operand::Stack(_) => Format::X87,
        }
    }
}
