//! Output, which does nothing but read its arguments.

use super::is_output;
use fpverify_cfa::{
    Action, Call, Function, FunctionId, Global, IdVec, Instruction, Operand, Program,
};
use rustc_hash::FxHashMap;

/// Whether a format of `printf` has a conversion with this letter.
pub(crate) fn has_conversion(format: impl Iterator<Item = u32>, letter: char) -> bool {
    let mut characters = format.filter_map(char::from_u32);
    while characters.any(|character| character == '%') {
        if characters.find(|&character| !"0123456789$.*+-# 'hlLqjzt".contains(character))
            == Some(letter)
        {
            return true;
        }
    }
    false
}

/// Whether a global is a string literal that, as a format, reads no other text.
fn is_plain_literal(global: &Global) -> bool {
    let units = global
        .initializers
        .iter()
        .flatten()
        .filter_map(|own| match own.value {
            Operand::Constant(unit) => Some(unit.bits() as u32),
            _ => None,
        });
    global.read_only && global.variable.name.is_empty() && !has_conversion(units, 's')
}

/// The model that reads what a function prints, and the arguments that it takes over.
fn reader(function: &Function) -> Option<(&'static str, std::ops::Range<usize>)> {
    match function.name.as_str() {
        _ if function.body.is_some() => None,
        "printf" => Some(("__fpverify_read", 0..2)),
        "fprintf" => Some(("__fpverify_read", 1..3)),
        "vprintf" => Some(("__fpverify_vread", 0..2)),
        "vfprintf" => Some(("__fpverify_vread", 1..3)),
        "puts" | "fputs" => Some(("__fpverify_read_text", 0..1)),
        _ => None,
    }
}

/// Makes output read the strings that it prints, so that those reads are checked. This comes before
/// [`link_models`](crate::link_models).
pub fn check_printed_text(program: &mut Program) {
    let readers: IdVec<FunctionId, _> = program.functions.iter().map(reader).collect();
    let mut declared = FxHashMap::default();
    for id in readers.ids() {
        let Some(mut body) = program.functions[id].body.take() else {
            continue;
        };
        for block in body.blocks.iter_mut() {
            for instruction in std::mem::take(&mut block.instructions) {
                if let Action::Call(call) = &instruction.action
                    && let Operand::Function(callee) = call.callee
                    && let Some((name, taken)) = readers[callee].clone()
                    && let Some(arguments) = call.arguments.get(taken)
                    && !matches!(arguments[0], Operand::Global(text) if is_plain_literal(&program.globals[text]))
                {
                    let reader = *declared.entry(name).or_insert_with(|| {
                        let (name, printer) = (name.into(), program.functions[callee].clone());
                        program.functions.push(Function { name, ..printer })
                    });
                    let (callee, arguments) = (Operand::Function(reader), arguments.to_vec());
                    let read = Call {
                        dest: None,
                        callee,
                        arguments,
                        ..(**call).clone()
                    };
                    let action = Action::Call(Box::new(read));
                    block.instructions.push(Instruction {
                        action,
                        ..instruction
                    });
                }
                block.instructions.push(instruction);
            }
        }
        program.functions[id].body = Some(body);
    }
}

/// Removes the output whose result is ignored, so that it adds no choice to a run.
pub(super) fn drop_output(program: &mut Program) {
    let functions = program.functions.iter();
    let outputs: IdVec<FunctionId, bool> = functions
        .map(|own| own.body.is_none() && is_output(&own.name))
        .collect();
    let bodies = program
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.body);
    for block in bodies.flat_map(|body| body.blocks.iter_mut()) {
        block
            .instructions
            .retain(|instruction| match &instruction.action {
                Action::Call(call) if let Operand::Function(id) = call.callee => {
                    call.dest.is_some() || !outputs[id]
                }
                _ => true,
            });
    }
}
