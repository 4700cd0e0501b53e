//! What the survey keeps of a function, once its file is compiled.

use fpverify_cfa::{
    Action, Body, CType, FunctionId, Op, Operand, PointerOp, Program, RegisterId, Sort, TypeId,
    Variable, pass,
};
use fpverify_frontend::Unit;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A struct with more members than this gets one range for all.
const MAX_MEMBERS: usize = 24;
/// The most globals that are listed for one function.
const MAX_GLOBALS: usize = 24;

/// Something that can take a range.
#[derive(Clone, Debug)]
pub struct InputHint {
    /// Its name, as `--range` takes it.
    pub name: String,
    /// Its C type.
    pub ty: String,
    /// Whether it is one integer.
    pub is_integer: bool,
}

pub(super) struct Outline {
    pub name: String,
    pub place: String,
    pub file: PathBuf,
    pub is_static: bool,
    /// Whether it, or a function of its file that it calls, computes with floats.
    pub computes: bool,
    /// The functions of other files that it can come to call.
    pub calls: Vec<String>,
    pub parameters: Vec<Parameter>,
    /// The variables that it can come to use within its file.
    pub globals: Vec<(String, Vec<InputHint>)>,
}

pub(super) struct Parameter {
    pub name: String,
    pub shape: Shape,
    pub inputs: Vec<InputHint>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Shape {
    Integer,
    Float,
    /// A pointer to numbers, beyond the first of which the function may look.
    Numbers,
    /// A pointer to a struct, which is told from others by its name and its members.
    State {
        key: String,
        is_const: bool,
    },
    Other,
}

/// The functions of a file that others can call, and those of its headers.
pub(super) fn of_unit(Unit { program, exported }: &Unit, file: &Path) -> Vec<Outline> {
    let outline = |id: FunctionId| {
        let function = &program.functions[id];
        let (body, source) = (
            function.body.as_ref()?,
            &program.sources[function.span.file],
        );
        let is_static = !exported.contains(&function.name);
        let is_in_header = source.path.extension().is_some_and(|ending| ending == "h")
            && program.headers.contains(&source.path);
        if is_static && !is_in_header {
            return None;
        }
        let reached: Vec<_> = pass::reachable_functions(program, id)
            .into_iter()
            .map(|id| &program.functions[id])
            .collect();
        let bodies = || reached.iter().flat_map(|function| &function.body);
        let reads_only = match &program.types[function.signature] {
            CType::Function(signature) => &signature.reads_only[..],
            _ => &[],
        };
        let parameters = body.declared_parameters.iter().enumerate();
        Some(Outline {
            name: function.name.clone(),
            place: format!(
                "{}:{}",
                source.path.display(),
                source.locate(function.span.focus).line
            ),
            file: file.into(),
            is_static,
            computes: bodies().any(computes),
            calls: reached
                .iter()
                .filter(|it| it.body.is_none())
                .map(|it| it.name.clone())
                .collect(),
            parameters: parameters
                .map(|(at, it)| parameter(program, body, it, reads_only.contains(&at)))
                .collect(),
            globals: globals(program, bodies(), &body.declared_parameters),
        })
    };
    let mut ids: Vec<_> = program.functions.ids().collect();
    ids.sort_by_key(|&id| program.functions[id].span);
    ids.into_iter().filter_map(outline).collect()
}

/// Whether it has an operation on floats, a comparison too, or passes a float on and gets one back, as from `sinf`.
fn computes(body: &Body) -> bool {
    let is_float = |operand: &Operand| matches!(body.sort(operand), Sort::Float(_));
    body.actions().any(|action| match action {
        Action::Compute { op, operands, .. } => {
            matches!(op, Op::Float(_)) || operands.iter().any(is_float)
        }
        Action::Call(call) => {
            call.arguments.iter().any(is_float)
                && call
                    .dest
                    .is_some_and(|dest| is_float(&Operand::Register(dest)))
        }
        _ => false,
    })
}

fn globals<'a>(
    program: &Program,
    bodies: impl Iterator<Item = &'a Body>,
    parameters: &[Variable],
) -> Vec<(String, Vec<InputHint>)> {
    let mut used = BTreeSet::new();
    for action in bodies.flat_map(Body::actions) {
        action.for_each_operand(|operand| {
            if let Operand::Global(id) = operand {
                used.insert(*id);
            }
        });
    }
    let variables = used
        .into_iter()
        .map(|id| &program.globals[id])
        .filter(|global| !global.read_only)
        .map(|global| &global.variable);
    let named = variables
        .filter(|it| !it.name.is_empty() && parameters.iter().all(|own| own.name != it.name));
    named
        .take(MAX_GLOBALS)
        .map(|it| (it.name.clone(), inputs(program, &it.name, it.ty)))
        .collect()
}

/// Whether all that a function does with a pointer is to test it, and to read or write `*pointer`.
fn is_only_followed(body: &Body, pointer: &Variable) -> bool {
    let stands_for = |id: &RegisterId| body.registers[*id].variable.as_ref() == Some(pointer);
    let registers = body.registers.ids().filter(stands_for);
    let mut copies = Vec::from_iter(registers.map(Operand::Register));
    let mut is_passed_on = copies.is_empty();
    for action in body.actions() {
        match *action {
            Action::Assign { dest, value } if body.registers[dest].variable.is_none() => {
                copies.extend(copies.contains(&value).then_some(Operand::Register(dest)));
            }
            Action::Store { value, .. } => is_passed_on |= copies.contains(&value),
            Action::Load { .. }
            | Action::Pointer {
                op: PointerOp::Eq | PointerOp::IsAligned,
                ..
            } => {}
            _ => action.for_each_operand(|operand| is_passed_on |= copies.contains(operand)),
        }
    }
    !is_passed_on
}

fn parameter(program: &Program, body: &Body, variable: &Variable, is_const: bool) -> Parameter {
    let Variable { name, ty, .. } = variable;
    let shape = match &program.types[*ty] {
        CType::Bool | CType::Int { .. } => Shape::Integer,
        CType::Float { .. } => Shape::Float,
        CType::Pointer(to) => match &program.types[*to] {
            CType::Int { .. } | CType::Float { .. } if !is_only_followed(body, variable) => {
                Shape::Numbers
            }
            CType::Record { name, fields, .. } if !fields.is_empty() => {
                let members: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
                Shape::State {
                    key: format!("{name} {}", members.join(" ")),
                    is_const,
                }
            }
            _ => Shape::Other,
        },
        _ => Shape::Other,
    };
    Parameter {
        name: name.clone(),
        shape,
        inputs: inputs(program, name, *ty),
    }
}

/// A variable, or else the members of the struct that it is or points to.
fn inputs(program: &Program, name: &str, ty: TypeId) -> Vec<InputHint> {
    let hint = |name: String, ty: TypeId| {
        let is_integer = matches!(program.types[ty], CType::Bool | CType::Int { .. });
        Some(InputHint {
            name,
            ty: spelling(program, ty)?,
            is_integer,
        })
    };
    let (inner, joint) = match program.types[ty] {
        CType::Pointer(to) => (to, "->"),
        _ => (ty, "."),
    };
    match &program.types[inner] {
        _ if name.is_empty() => Vec::new(),
        CType::Record {
            fields,
            is_union: false,
            ..
        } if fields.len() <= MAX_MEMBERS && fields.iter().all(|it| !it.name.is_empty()) => fields
            .iter()
            .filter_map(|field| hint(format!("{name}{joint}{}", field.name), field.ty))
            .collect(),
        _ => hint(name.into(), ty).into_iter().collect(),
    }
}

/// A type in few words, if it can hold a number.
fn spelling(program: &Program, ty: TypeId) -> Option<String> {
    Some(match &program.types[ty] {
        CType::Bool => "bool".into(),
        CType::Int { name, .. } | CType::Float { name, .. } => (*name).into(),
        CType::Complex(part) => format!("{} complex", spelling(program, *part)?),
        CType::Pointer(to) => format!("{} *", spelling(program, *to)?),
        CType::Array { element, length } => {
            format!("{}[{}]", spelling(program, *element)?, (*length)?)
        }
        CType::Record { name, fields, .. } if !fields.is_empty() => name.clone(),
        CType::Record { .. } | CType::Void | CType::Function(_) => return None,
    })
}
