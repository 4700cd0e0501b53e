//! Output, which does nothing but read its arguments.

use super::format::{Conversion, conversions};
use super::is_output;
use fpverify_cfa::{
    Action, CType, Call, Check, Function, FunctionId, Global, IdVec, Instruction, Operand, Program,
    Sort,
};
use rustc_hash::FxHashMap;

/// What a function prints.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    /// A format, with its arguments after it.
    Arguments,
    /// A string, which may be a format whose arguments are in a `va_list`.
    Text,
    Bytes,
    /// It scans instead: a format, with pointers after it.
    Pointers,
}

/// A function of the library that prints.
#[derive(Clone, Copy)]
struct Printer {
    /// The position of its text or format among the arguments.
    text: usize,
    takes: Takes,
    /// The model that reads what it prints, and how many arguments that takes; none if its own does.
    reader: Option<(&'static str, usize)>,
}

impl Printer {
    fn of(function: &Function) -> Option<Self> {
        let (text, takes, reader) = match function.name.as_str() {
            _ if function.body.is_some() => return None,
            "printf" => (0, Takes::Arguments, Some(("__fpverify_read", 2))),
            "fprintf" => (1, Takes::Arguments, Some(("__fpverify_read", 2))),
            "sprintf" => (1, Takes::Arguments, None),
            "snprintf" => (2, Takes::Arguments, None),
            "scanf" => (0, Takes::Pointers, None),
            "fscanf" | "sscanf" => (1, Takes::Pointers, None),
            "vprintf" => (0, Takes::Text, Some(("__fpverify_vread", 2))),
            "vfprintf" => (1, Takes::Text, Some(("__fpverify_vread", 2))),
            "puts" | "fputs" => (0, Takes::Text, Some(("__fpverify_read_text", 1))),
            "fwrite" => (0, Takes::Bytes, Some(("__fpverify_read_items", 3))),
            _ => return None,
        };
        Some(Self {
            text,
            takes,
            reader,
        })
    }
}

/// The conversions in a string literal; none for any other text.
fn literal_format(program: &Program, text: &Operand) -> Option<Vec<Conversion>> {
    let Operand::Global(id) = *text else {
        return None;
    };
    let global = &program.globals[id];
    (global.read_only && global.variable.name.is_empty()).then(|| initial_format(global).collect())
}

/// The conversions in what a global holds at first, if that is a text.
fn initial_format(global: &Global) -> impl Iterator<Item = Conversion> {
    let initializers = global.initializers.iter().flatten().zip(0..);
    // A zero has no initializer, so the text ends at the first gap.
    let units = initializers.map_while(|(own, at)| match own.value {
        Operand::Constant(unit) if own.bit_offset == 8 * at => Some(unit.bits() as u32),
        _ => None,
    });
    conversions(units)
}

/// Whether some text has a `%n`, by which output writes. Only [`check_output`] follows such a text
/// to where it is a format.
pub fn output_may_write(program: &Program) -> bool {
    let mut all = program.globals.iter().flat_map(initial_format);
    all.any(|own| own.letter == 'n')
}

/// Whether a call passes what a format takes, as far as that is known.
fn fits(program: &Program, call: &Call, format: &[Conversion]) -> bool {
    let types = &program.types;
    let mut passed = call.packed.iter().map(|&(ty, _)| types.sort(ty));
    let taken = format.iter().map_while(|own| own.arguments(types.target));
    taken
        .flatten()
        .all(|sort| passed.next() == Some(Some(sort)))
}

/// Whether a call of `scanf` passes pointers to what its format stores, as far as that is known.
fn fits_scan(program: &Program, call: &Call, format: &[Conversion]) -> bool {
    let (types, mut passed) = (&program.types, call.packed.iter());
    let stored = format.iter().map_while(|own| own.scanned(types.target));
    stored
        .flatten()
        .all(|sort| match passed.next().map(|&(ty, _)| &types[ty]) {
            Some(&CType::Pointer(target)) => types
                .sort(target)
                .is_none_or(|own| own == sort || sort == Sort::Int(8)),
            _ => false,
        })
}

/// Checks the arguments of output against its format, and makes it read the strings that it prints.
/// This comes before [`link_models`](crate::link_models).
pub fn check_output(program: &mut Program) {
    let printers: IdVec<FunctionId, _> = program.functions.iter().map(Printer::of).collect();
    let mut readers = FxHashMap::default();
    for id in printers.ids() {
        let Some(mut body) = program.functions[id].body.take() else {
            continue;
        };
        for block in body.blocks.iter_mut() {
            for instruction in std::mem::take(&mut block.instructions) {
                if let Action::Call(call) = &instruction.action
                    && let Operand::Function(callee) = call.callee
                    && let Some(printer) = printers[callee]
                    && let Some(action) = check_call(program, &mut readers, (callee, printer), call)
                {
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

/// What must come before a call of a printer. `readers` are the models declared so far.
fn check_call(
    program: &mut Program,
    readers: &mut FxHashMap<&str, FunctionId>,
    (callee, printer): (FunctionId, Printer),
    call: &Call,
) -> Option<Action> {
    let arguments = call.arguments.get(printer.text..)?;
    match literal_format(program, arguments.first()?) {
        _ if printer.takes == Takes::Bytes => {}
        Some(format)
            if printer.takes == Takes::Arguments && !fits(program, call, &format)
                || printer.takes == Takes::Pointers && !fits_scan(program, call, &format) =>
        {
            let (check, holds) = (Check::Format, Operand::Constant(false.into()));
            return Some(Action::Check { check, holds });
        }
        Some(format) if format.iter().all(|own| own.letter != 's') => return None,
        _ => {}
    }
    let (name, count) = printer.reader?;
    let reader = *readers.entry(name).or_insert_with(|| {
        let (name, printer) = (name.into(), program.functions[callee].clone());
        program.functions.push(Function { name, ..printer })
    });
    Some(Action::Call(Box::new(Call {
        dest: None,
        callee: Operand::Function(reader),
        arguments: arguments.get(..count)?.to_vec(),
        ..call.clone()
    })))
}

/// Removes the output whose result is ignored, so that it adds no choice to a run.
pub(super) fn drop_output(program: &mut Program) {
    let functions = program.functions.iter();
    let outputs: IdVec<FunctionId, bool> = functions
        .map(|own| own.body.is_none() && is_output(&own.name))
        .collect();
    for block in program.bodies_mut().flat_map(|body| body.blocks.iter_mut()) {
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
