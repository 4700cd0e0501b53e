//! Makes a program read a test first, and compare its output with the test's.
//!
//! The streams themselves are the models in `models/tested.c`.

use fpverify_cfa::pass::{self, EntryError};
use fpverify_cfa::{
    Action, Function, FunctionId, GlobalId, Instruction, Operand, Program, Sort, Span, Transfer,
    Value,
};

/// What the name of a model starts with if it stands in for another under tests.
pub(super) const STAND_IN: &str = "tested_";
const HOOKS: [&str; 3] = [
    "__fpverify_start_test",
    "__fpverify_read_arguments",
    "__fpverify_end_test",
];

/// One run of a program, and what it should print.
#[derive(Clone, Debug, Default)]
pub struct Test {
    /// Its arguments, from the program's name on.
    pub arguments: Vec<String>,
    /// Its standard input.
    pub input: Vec<u8>,
    /// Its standard output.
    pub expected: Vec<u8>,
    /// How far a number in the output may be off: as a share of the expected one, plus an amount.
    pub tolerance: [f64; 2],
}

impl Test {
    /// The inputs that make a program which was [prepared](crate::Preparation::is_tested) for tests run it.
    pub fn inputs(&self) -> Vec<Value> {
        fn words(bytes: &[u8]) -> impl Iterator<Item = Value> {
            let word = |at: usize| {
                let own = bytes[8 * at..].iter().take(8).rev();
                own.fold(0, |word, &byte| word << 8 | u128::from(byte))
            };
            let all = std::iter::once(bytes.len() as u128).chain((0..=bytes.len() / 8).map(word));
            all.map(|bits| Value::new(Sort::Int(64), bits))
        }
        let mut inputs = Vec::from(self.tolerance.map(Value::from));
        inputs.extend(words(&self.input).chain(words(&self.expected)));
        inputs.push(Value::int(32, self.arguments.len() as i128));
        inputs.extend(self.arguments.iter().flat_map(|it| words(it.as_bytes())));
        inputs
    }

    /// The globals in which a run whose output differs leaves the length of the expected output that
    /// it has matched, and the text that it printed next.
    pub fn difference(program: &Program) -> Option<[GlobalId; 2]> {
        let globals = &program.globals;
        let find = |name| globals.ids().find(|&id| globals[id].variable.name == name);
        Some([find("__fpverify_matched")?, find("__fpverify_difference")?])
    }

    /// The code whose last comparison of floats is between a wrong number and the expected one.
    pub fn comparison(program: &Program) -> Option<Span> {
        let function = program.functions_named("__fpverify_measure_miss").next()?;
        let (start, end) = (0, u32::MAX);
        Some(Span {
            start,
            end,
            ..program.functions[function].span
        })
    }
}

pub(super) fn is_tested(program: &Program) -> bool {
    program.functions_named(HOOKS[0]).next().is_some()
}

/// Starts `main` with reading a test, and ends each run with the check that no output is missing.
pub(crate) fn add_hooks(program: &mut Program) -> Result<(), EntryError> {
    let main = pass::defined(program, "main").map_err(|_| EntryError::NoMain)?;
    let is_called = |action: &Action| matches!(action, Action::Call(call) if call.callee == Operand::Function(main));
    if program.actions().any(is_called) {
        return Err(EntryError::StrangeMain);
    }
    let Function {
        signature, span, ..
    } = program.functions[main];
    let [start, read_arguments, end] = HOOKS.map(|name| {
        let hook = Function::declared(name.into(), signature, span);
        program.functions.push(hook)
    });
    let call = |hook: FunctionId, dest, arguments, span| {
        let action = Action::call(dest, hook, arguments, signature);
        Instruction { action, span }
    };
    for id in program.functions.ids() {
        for block in program.functions[id]
            .body
            .iter_mut()
            .flat_map(|body| body.blocks.iter_mut())
        {
            let transfer = &block.terminator.transfer;
            if *transfer == Transfer::Exit || id == main && matches!(transfer, Transfer::Return(_))
            {
                block
                    .instructions
                    .push(call(end, None, Vec::new(), block.terminator.span));
            }
        }
    }
    let body = program.functions[main]
        .body
        .as_mut()
        .expect("it is defined");
    let (count, vector) = (body.temporary(Sort::Int(32)), body.temporary(Sort::Pointer));
    let mut prelude = vec![
        call(start, Some(count), Vec::new(), span),
        call(
            read_arguments,
            Some(vector),
            vec![Operand::Register(count)],
            span,
        ),
    ];
    // The entry's own arguments go to registers that nothing reads.
    for (position, given) in [count, vector]
        .into_iter()
        .enumerate()
        .take(body.parameters.len())
    {
        let dest = body.parameters[position];
        if body.registers[dest].sort != body.registers[given].sort {
            return Err(EntryError::StrangeMain);
        }
        body.parameters[position] = body.temporary(body.registers[dest].sort);
        let action = Action::Assign {
            dest,
            value: Operand::Register(given),
        };
        prelude.push(Instruction { action, span });
    }
    let entry = body.entry();
    body.blocks[entry].instructions.splice(..0, prelude);
    Ok(())
}
