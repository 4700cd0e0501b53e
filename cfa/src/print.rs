//! Programs as text, for people who work on the passes.
//!
//! `%3` is a register, `$1` a slot, `@g` a global or function, and `b2` a block. What the source
//! names also shows that name, as in `%3.sum`.

use crate::{
    Access, Action, Body, Function, Id, Operand, Program, RegisterId, Sort, Transfer, Value,
    Variable,
};
use std::fmt::{self, Display, Formatter};

impl Display for Sort {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float(format) => write!(f, "f{}", format.width()),
            Self::Pointer => f.write_str("ptr"),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer {
            program: self,
            body: &Body::default(),
        };
        for (id, global) in self.globals.entries() {
            let kind = if global.read_only { "const" } else { "global" };
            let name = printer.operand(&Operand::Global(id));
            write!(f, "{kind} {name}: {} bytes", global.size)?;
            for initializer in global.initializers.iter().flatten() {
                let value = printer.operand(&initializer.value);
                write!(f, ", bit {} = {value}", initializer.bit_offset)?;
                if initializer.addend != 0 {
                    write!(f, "{:+}", initializer.addend)?;
                }
            }
            writeln!(f)?;
        }
        for function in self.functions.iter() {
            match &function.body {
                Some(body) => Printer { body, ..printer }.function(function, f)?,
                None => writeln!(f, "extern @{}", function.name)?,
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    program: &'a Program,
    body: &'a Body,
}

fn named(sigil: char, id: impl Id, variable: &Option<Variable>) -> String {
    match variable {
        Some(variable) => format!("{sigil}{}.{}", id.index(), variable.name),
        None => format!("{sigil}{}", id.index()),
    }
}

fn constant(value: Value) -> String {
    let number = match value.sort() {
        Sort::BOOL => return value.is_true().to_string(),
        Sort::Int(_) => value.signed().to_string(),
        Sort::F32 => format!("{:?}", f32::from_bits(value.bits() as u32)),
        Sort::F64 => format!("{:?}", f64::from_bits(value.bits() as u64)),
        _ => format!("{:#x}", value.bits()),
    };
    format!("{number}:{}", value.sort())
}

impl Printer<'_> {
    fn function(self, function: &Function, f: &mut Formatter<'_>) -> fmt::Result {
        let parameters = self.body.parameters.iter().map(|&id| self.declared(id));
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        writeln!(f, "function @{}({parameters})", function.name)?;
        for (id, slot) in self.body.slots.entries() {
            let name = self.operand(&Operand::Slot(id));
            writeln!(f, "  slot {name}: {} bytes", slot.size)?;
        }
        for (id, block) in self.body.blocks.entries() {
            writeln!(f, "  b{}:", id.index())?;
            for instruction in &block.instructions {
                writeln!(f, "    {}", self.action(&instruction.action))?;
            }
            writeln!(f, "    {}", self.transfer(&block.terminator.transfer))?;
        }
        Ok(())
    }

    fn declared(self, id: RegisterId) -> String {
        let name = self.operand(&Operand::Register(id));
        format!("{name}:{}", self.body.registers[id].sort)
    }

    fn operand(self, operand: &Operand) -> String {
        match *operand {
            Operand::Register(id) => named('%', id, &self.body.registers[id].variable),
            Operand::Slot(id) => named('$', id, &self.body.slots[id].variable),
            Operand::Constant(value) => constant(value),
            Operand::Null => "null".into(),
            Operand::Function(id) => format!("@{}", self.program.functions[id].name),
            Operand::Global(id) => match self.program.globals[id].variable.name.as_str() {
                "" => format!("@{}", id.index()),
                name => format!("@{name}"),
            },
        }
    }

    fn action(self, action: &Action) -> String {
        let at = |verb: &str, access: &Access| match access.bit_offset {
            0 => verb.into(),
            bits => format!("{verb} bit {bits} of"),
        };
        let mut words = vec![match action {
            Action::Assign { .. } => "move".into(),
            Action::Compute { op, signed, .. } if *signed => format!("signed {op:?}"),
            Action::Compute { op, .. } => format!("{op:?}"),
            Action::Pointer { op, .. } => format!("pointer {op:?}"),
            Action::Load { from, .. } => at("load", from),
            Action::Store { to, .. } => at("store", to),
            Action::Copy { .. } => "copy".into(),
            Action::Fill { .. } => "fill".into(),
            Action::Declare(slot) => format!("declare {}", self.operand(&Operand::Slot(*slot))),
            Action::Expire(slot) => format!("expire {}", self.operand(&Operand::Slot(*slot))),
            Action::Protect { read_only, .. } if *read_only => "protect".into(),
            Action::Protect { .. } => "unprotect".into(),
            Action::Allocate { storage, .. } => format!("allocate {storage:?}"),
            Action::Free { storage, .. } => format!("free {storage:?}"),
            Action::Call(_) => "call".into(),
            Action::Input { name, .. } => format!("input {name:?}"),
            Action::IsKnown { .. } => "is known".into(),
            Action::Choose { reason, .. } => format!("choose {reason:?} if"),
            Action::Assume(_) => "assume".into(),
            Action::Check { check, .. } => format!("check {check:?}"),
            Action::GetRounding { .. } => "get rounding".into(),
            Action::SetRounding(_) => "set rounding".into(),
        }];
        action.for_each_operand(|operand| words.push(self.operand(operand)));
        match action.dest() {
            Some(dest) => format!("{} = {}", self.declared(dest), words.join(" ")),
            None => words.join(" "),
        }
    }

    fn transfer(self, transfer: &Transfer) -> String {
        let mut words = vec![match transfer {
            Transfer::Jump(_) => "jump".into(),
            Transfer::Branch { .. } => "branch".into(),
            Transfer::Return(_) => "return".into(),
            Transfer::Exit => "exit".into(),
            Transfer::Unsupported(what) => format!("unsupported {what:?}"),
        }];
        words.extend(transfer.operand().map(|operand| self.operand(operand)));
        words.extend(transfer.successors().map(|id| format!("b{}", id.index())));
        words.join(" ")
    }
}
