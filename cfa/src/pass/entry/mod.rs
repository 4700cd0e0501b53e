//! Generated code that stands for the outside world: the function that a run starts in, and stubs.

mod builder;
mod spec;
mod stub;
mod usage;

pub(super) use builder::read_input;
pub use spec::{InputPath, InputSpec, Length, Range};
pub use stub::{stub, stub_callback};

use super::emit::{constant, truth};
use super::external::stop_at_unknown_sizes;
use super::flow::Flow;
use super::sites::reachable;
use crate::{
    Access, Action, CType, Call, Check, Function, FunctionId, GlobalId, Instruction, Op, Operand,
    Program, Signature, Sort, Transfer, TypeId, Value,
};
use builder::{Builder, MAX_DEPTH, MAX_INPUTS};
use usage::is_used;

/// Why no entry or stub could be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says it all")]
pub enum EntryError {
    #[error("the program has no `main`; name the function to verify with --function")]
    NoMain,
    #[error("the program defines no function `{0}`")]
    NoFunction(String),
    #[error("several files define a static function `{0}`; give only the file that is meant")]
    Ambiguous(String),
    #[error("`main` has parameters other than `int argc, char **argv`; use --function main")]
    StrangeMain,
    #[error("`{0}` is not a name such as `x`, `a[2]` or `p->gain`")]
    MalformedPath(String),
    #[error("--range {0} applies to no input; the inputs are: {1}")]
    UnusedRange(String, String),
    #[error("--length {0} applies to no pointer among the inputs")]
    UnusedLength(String),
    #[error("the range of `{0}` holds no value of its type")]
    EmptyRange(String),
    #[error(
        "the length `{0}` must be an integer parameter or an earlier field, with a --range from 0 or above"
    )]
    BadLength(String),
    #[error(
        "`{0}` takes the inputs past {MAX_INPUTS} numbers; give a shorter --length, or use \
         --initial-state if it is a global"
    )]
    TooManyInputs(String),
    #[error("the parts of `{0}` are nested deeper than the limit of {MAX_DEPTH}")]
    TooDeep(String),
    #[error(
        "--stub {0}: the program declares no such function, or it is built in, and no input has this name"
    )]
    NothingToStub(String),
}

/// Where a run starts, and what it is given.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The generated function, which has no parameters.
    pub function: FunctionId,
    /// The user's function that it calls.
    pub callee: FunctionId,
    /// An argument for each declared parameter. That of a record is the object with its value.
    pub arguments: Vec<Content>,
    /// The objects that are filled before the call.
    pub objects: Vec<Object>,
    /// What they are filled with.
    pub writes: Vec<Write>,
    /// The least and greatest value of each input that has a range, by the input's name.
    pub bounds: Vec<(String, [Value; 2])>,
    /// What this takes for granted, as sentences.
    pub assumptions: Vec<String>,
    /// The pointers that were given one element for want of a length.
    pub single_elements: Vec<String>,
    /// The pointers that lead to nothing, for want of a type or because their type is recursive.
    pub dead_ends: Vec<String>,
    /// The functions without a body that were made for pointers. Each is named as its pointer is.
    pub callbacks: Vec<FunctionId>,
}

/// An object that an [`Entry`] fills.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Object {
    /// A global.
    Global(GlobalId),
    /// A new array.
    Fresh {
        /// The bytes of an element.
        element_size: u64,
        /// The factors of the number of elements: numbers, and the names of inputs.
        factors: Vec<Length>,
    },
}

/// A scalar that an [`Entry`] supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The input of this name. An element beyond a variable length is not read.
    Input(String),
    /// The address of the object at this position.
    Address(usize),
    /// The address of one of the [callbacks](Entry::callbacks).
    Callback(FunctionId),
    /// A pointer that is not null and must not be followed.
    Opaque,
}

/// A scalar stored in an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    /// The object's position.
    pub object: usize,
    /// The distance from its start, in bits.
    pub bit_offset: u64,
    /// The bits written.
    pub width: u32,
    /// The scalar.
    pub content: Content,
    /// The input that, if it is true, leaves the initial value in place instead.
    pub unless: Option<String>,
}

/// The one function of this name that the user defines.
pub fn defined(program: &Program, name: &str) -> Result<FunctionId, EntryError> {
    let is_users = |function: &Function| function.body.is_some() && !function.is_model;
    let mut found = program
        .functions_named(name)
        .filter(|&id| is_users(&program.functions[id]));
    match (found.next(), found.next()) {
        (Some(id), None) => Ok(id),
        (None, _) => Err(EntryError::NoFunction(name.into())),
        _ => Err(EntryError::Ambiguous(name.into())),
    }
}

fn signature(program: &Program, function: FunctionId) -> Signature {
    match &program.types[program.functions[function].signature] {
        CType::Function(signature) => signature.clone(),
        other => unreachable!("a function has the type {other:?}"),
    }
}

/// Whether a value of this type is passed through a pointer.
fn is_aggregate(program: &Program, ty: TypeId) -> bool {
    matches!(program.types[ty], CType::Record { .. } | CType::Complex(_))
}

/// The globals that `callee` can use and that start with any value: those that no file defines,
/// and the writable ones that are state.
fn global_inputs(
    program: &mut Program,
    callee: FunctionId,
    is_state: impl Fn(GlobalId) -> bool,
) -> Vec<GlobalId> {
    stop_at_unknown_sizes(program);
    let mut globals = reachable(program, callee).1;
    check_initializers(program, callee, &globals);
    globals.retain(|&id| {
        let global = &mut program.globals[id];
        let is_input =
            global.size > 0 && (global.initializers.is_none() || !global.read_only && is_state(id));
        global.read_only &= !is_input;
        is_input
    });
    globals
}

/// Makes `callee` start by failing each cast that the initializers of these globals get wrong.
fn check_initializers(program: &mut Program, callee: FunctionId, globals: &[GlobalId]) {
    let misfits = program
        .misfits
        .iter()
        .filter(|(id, _)| globals.binary_search(id).is_ok());
    let checks = misfits.map(|&(_, span)| {
        let (check, holds) = (Check::Cast, truth(false));
        Instruction {
            action: Action::Check { check, holds },
            span,
        }
    });
    if let Some(body) = &mut program.functions[callee].body {
        let entry = body.entry();
        body.blocks[entry].instructions.splice(0..0, checks);
    }
}

/// Adds a function that calls `main`. If `main` looks at `argv`, it has no arguments; if only at
/// `argc`, that is an input.
pub fn start_in_main(program: &mut Program) -> Result<Entry, EntryError> {
    let main = defined(program, "main").map_err(|_| EntryError::NoMain)?;
    let types = signature(program, main).parameters;
    let body = program.functions[main]
        .body
        .as_ref()
        .ok_or(EntryError::NoMain)?;
    let sorts: Vec<_> = body
        .parameters
        .iter()
        .map(|&id| body.registers[id].sort)
        .collect();
    let uses: Vec<_> = body
        .parameters
        .iter()
        .map(|&id| is_used(body, id))
        .collect();
    let int = Sort::Int(32);
    if ![int, Sort::Pointer, Sort::Pointer].starts_with(&sorts) || sorts.len() != types.len() {
        return Err(EntryError::StrangeMain);
    }
    let globals = global_inputs(program, main, |_| false);
    let (spec, mut registers) = (InputSpec::default(), Default::default());
    let mut builder = Builder::new(program, main, &spec, &mut registers);
    builder.globals(&globals)?;
    let mut arguments = vec![constant(int, 1), Operand::Null, Operand::Null];
    if uses.iter().skip(1).any(|&used| used) {
        let pointer_bits = u64::from(builder.program.types.target.pointer_width());
        let [name, argv, envp] =
            [2, pointer_bits / 4, pointer_bits / 8].map(|size| builder.slot(size));
        let text = constant(Sort::Int(16), b'a'.into());
        let stores = [
            (name, 0, text),
            (argv, 0, name),
            (argv, pointer_bits, Operand::Null),
            (envp, 0, Operand::Null),
        ];
        for (address, bit_offset, value) in stores {
            builder.out.push(Action::Store {
                to: Access {
                    address,
                    bit_offset,
                },
                value,
            });
        }
        arguments[1..].copy_from_slice(&[argv, envp]);
        builder
            .entry
            .assumptions
            .push("`main` is run as `a`, with no arguments".into());
    } else if uses.first() == Some(&true) {
        arguments[0] = read_input(
            &mut builder.out,
            &builder.program.types,
            "argc",
            types[0],
            int,
        );
        let is_positive = builder
            .out
            .compute(Op::SLt, &[constant(int, 0), arguments[0]]);
        builder.out.push(Action::Assume(is_positive));
    }
    arguments.truncate(sorts.len());
    Ok(call(builder, arguments))
}

/// Adds a function that calls `name` with inputs for its parameters and for the globals that the
/// program can change.
pub fn start_in_function(
    program: &mut Program,
    name: &str,
    spec: &InputSpec,
) -> Result<Entry, EntryError> {
    let callee = defined(program, name)?;
    let Signature {
        result, variadic, ..
    } = signature(program, callee);
    let body = program.functions[callee].body.as_ref();
    let (mut parameters, shapes) = body
        .map(|body| {
            (
                body.declared_parameters.clone(),
                body.shaped_parameters.clone(),
            )
        })
        .unwrap_or_default();
    let hidden = usize::from(is_aggregate(program, result));
    let mut is_retyped = false;
    for (parameter, position) in parameters.iter_mut().zip(hidden..) {
        if let Some(ty) = usage::true_type(program, callee, position, parameter.ty) {
            (parameter.ty, is_retyped) = (ty, true);
        }
    }
    let changeable = Flow::new(program).changeable();
    let is_state =
        |id| !spec.initial_state && changeable.contains(&id) && !spec.not_inputs.contains(&id);
    let globals = global_inputs(program, callee, is_state);
    let has_constants = reachable(program, callee).1.iter().any(|id| {
        !program.globals[*id].read_only && !globals.contains(id) && !spec.not_inputs.contains(id)
    });
    let result_size = is_aggregate(program, result).then(|| program.types.size(result));

    let mut registers = Default::default();
    let mut builder = Builder::new(program, callee, spec, &mut registers);
    if is_retyped {
        let sentence = "a `void *` points to the type that the function takes it for";
        builder.entry.assumptions.push(sentence.into());
    }
    let mut arguments: Vec<_> = result_size
        .map(|size| builder.slot(size))
        .into_iter()
        .collect();
    arguments.extend(builder.parameters(&parameters, &shapes)?);
    arguments.extend(variadic.then(|| builder.slot(0)));
    builder.globals(&globals)?;
    if has_constants && !spec.initial_state {
        let sentence = "globals that the program never writes keep their initial values";
        builder.entry.assumptions.push(sentence.into());
    }
    Ok(call(builder, arguments))
}

fn call(mut builder: Builder, arguments: Vec<Operand>) -> Entry {
    let callee = builder.entry.callee;
    let Function {
        signature, span, ..
    } = builder.program.functions[callee];
    builder.out.span = span;
    let call = Call {
        dest: None,
        callee: Operand::Function(callee),
        arguments,
        signature,
        packed: Vec::new(),
    };
    builder.out.push(Action::Call(Box::new(call)));
    let (program, body, entry) = builder.finish(Transfer::Return(None));
    let result = program.types.table.push(CType::Void);
    let takes_nothing = Signature {
        result,
        parameters: Vec::new(),
        variadic: false,
    };
    let signature = program.types.table.push(CType::Function(takes_nothing));
    let function = Function {
        name: "__fpverify_start".into(),
        signature,
        span,
        body: Some(body),
        is_model: false,
    };
    Entry {
        function: program.functions.push(function),
        ..entry
    }
}
