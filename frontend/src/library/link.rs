//! Compiles the models that a program needs into it.

use super::Model;
use super::errno::{ERRNO_GLOBAL, report_errors, report_signs};
use super::output::drop_output;
use super::tested::{STAND_IN, is_tested};
use super::{EXCEPTIONS_GLOBAL, find_model, instantiate, uses_flags};
use crate::commands::Dialect;
use crate::error::Fault;
use crate::tree::{Definition, Tree};
use crate::types::Floating;
use crate::{lower, parse, text};
use fpverify_cfa::{
    CType, Compiler, Exception, Field, Format, Formats, Global, GlobalId, Id, Operand, PointerOp,
    Program, RoundingMode, SourceFile, Sources, Types, pass,
};
use rustc_hash::FxHashMap;

/// What the macro `errno` calls.
const ERRNO_FUNCTION: &str = "__errno_location";

/// What the program can observe.
#[derive(Clone, Copy)]
struct Shows {
    flags: bool,
    addresses: bool,
    errno: bool,
    /// Whether it is run on tests, which see its output.
    output: bool,
    /// Whether `qsort` may be given elements with padding.
    padding: bool,
    /// Whether the compiler has computed a complex operation on constants itself.
    folding: bool,
}

/// Gives a body to each function of the C library that the program uses and does not define.
pub fn link_models(program: &mut Program) {
    let is_used = |id| pass::in_use(program).contains(&Operand::Function(id));
    let reads_errno = program.functions_named(ERRNO_FUNCTION).any(is_used);
    if !is_tested(program) {
        drop_output(program);
    }
    let is_sign =
        |global: &Global| global.variable.name == "signgam" && global.initializers.is_none();
    if let Some(sign) = program.globals.iter().position(is_sign) {
        report_signs(program, Operand::Global(Id::new(sign)));
    }
    link_missing(program, true, |_| true);
    let is_errno = |&id: &GlobalId| program.globals[id].variable.name == ERRNO_GLOBAL;
    if reads_errno && let Some(errno) = program.globals.ids().find(is_errno) {
        report_errors(program, Operand::Global(errno));
        link_missing(program, true, |_| true);
    }
}

/// The globals of the linked models that the program reads and that any earlier call may have
/// set, each with the name that a user knows it by.
pub(crate) fn library_state(program: &Program) -> Vec<(GlobalId, &'static str)> {
    let is_used = |id| pass::in_use(program).contains(&Operand::Function(id));
    let known = |(id, global): (GlobalId, &Global)| match &*global.variable.name {
        ERRNO_GLOBAL if program.functions_named(ERRNO_FUNCTION).any(is_used) => Some((id, "errno")),
        EXCEPTIONS_GLOBAL => Some((id, "FE_ALL_EXCEPT")),
        "signgam" => Some((id, "signgam")),
        _ => None,
    };
    program.globals.entries().filter_map(known).collect()
}

/// Gives a body to what a compiler supplies itself, and no library has.
pub(crate) fn link_compiler_models(program: &mut Program) {
    link_missing(program, false, |name| {
        let prefixes = ["__builtin_", "__fpverify_", "__mul", "__div"];
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    });
}

/// Makes plain calls of the library's functions that only a verifier has to know.
pub(crate) fn leave_to_real_library(tree: &mut Tree) {
    use super::Intrinsic::{Exit, Fail, Nan, Unsupported};
    for symbol in tree.symbols.iter_mut() {
        let is_real = match super::intrinsic(&symbol.name) {
            Some(Exit | Nan { .. } | Unsupported(_)) => !symbol.name.starts_with("__builtin_"),
            Some(Fail(_)) => symbol.name.starts_with("__assert") || symbol.name == "abort",
            _ => false,
        };
        if is_real {
            symbol.library_type = None;
        }
    }
}

fn link_missing(program: &mut Program, folding: bool, is_wanted: fn(&str) -> bool) {
    let functions = program
        .functions
        .entries()
        .filter(|(_, function)| function.body.is_none());
    let globals = program
        .globals
        .entries()
        .filter(|(_, global)| global.initializers.is_none());
    let wanted: Vec<(String, Operand)> = functions
        .map(|(id, function)| (&function.name, Operand::Function(id)))
        .chain(globals.map(|(id, global)| (&global.variable.name, Operand::Global(id))))
        .filter(|(name, _)| is_wanted(name))
        .filter(|(name, address)| {
            let is_function = matches!(address, Operand::Function(_));
            model(name, is_tested(program))
                .is_some_and(|(model, _)| model.head.ends_with(')') == is_function)
        })
        .map(|(name, address)| (name.clone(), address))
        .collect();
    if !wanted.is_empty()
        && let Err(fault) = link(&wanted, folding, program)
    {
        panic!(
            "a model of the C library does not compile: {}",
            fault.locate(&program.sources)
        );
    }
}

fn link(wanted: &[(String, Operand)], folding: bool, program: &mut Program) -> Result<(), Fault> {
    let mut tree = Tree::new(program.types.target);
    let shows = Shows {
        output: is_tested(program),
        folding,
        flags: wanted.iter().any(|(name, _)| uses_flags(name)),
        errno: wanted.iter().any(|(name, _)| name == ERRNO_FUNCTION),
        padding: program
            .types
            .table
            .iter()
            .any(|ty| has_padding(&program.types, ty)),
        addresses: program
            .actions()
            .any(|action| action.operands_of(PointerOp::ToInt).is_some()),
    };
    let mut declared = FxHashMap::default();
    for (name, address) in wanted {
        compile(name, shows, &mut tree, &mut program.sources)?;
        declared.insert(tree.externals[name], *address);
    }
    let mut next = 0;
    while next < tree.symbols.len() {
        let symbol = &tree.symbols[Id::new(next)];
        if matches!(symbol.definition, Definition::None) {
            compile(&symbol.name.clone(), shows, &mut tree, &mut program.sources)?;
        }
        next += 1;
    }
    lower::lower(&tree, program, declared, &mut lower::Journal::default()).map(drop)
}

/// Whether some bits of a type's objects may belong to no scalar.
fn has_padding(types: &Types, ty: &CType) -> bool {
    match ty {
        CType::Record { is_union: true, .. } => true,
        CType::Record { fields, size, .. } => {
            let bits = |field: &Field| field.bit_width.map_or(8 * types.size(field.ty), u64::from);
            fields.iter().map(bits).sum::<u64>() < 8 * size
        }
        CType::Float { format, .. } => !format.width().is_power_of_two(),
        _ => false,
    }
}

fn model(name: &str, is_tested: bool) -> Option<(Model, Floating)> {
    let stand_in = is_tested.then(|| find_model(&format!("{STAND_IN}{name}")));
    stand_in.flatten().or_else(|| find_model(name))
}

/// Adds the model of this name to the tree, if there is one.
fn compile(name: &str, shows: Shows, tree: &mut Tree, sources: &mut Sources) -> Result<(), Fault> {
    let Some((model, floating)) = model(name, shows.output) else {
        return Ok(());
    };
    // Keeping the flags has a cost, so a model raises them only in a program that reads them.
    let raise = if shows.flags {
        format!("{EXCEPTIONS_GLOBAL} |= ")
    } else {
        "(void)".into()
    };
    let format = floating.format(tree.types.target);
    // An instruction of ARM has several names, and one model.
    let renamed = model
        .text
        .replacen(&format!("{}(", model.name), &format!("{name}("), 1);
    let mut text = instantiate(&renamed, floating).replace("RAISE", &raise) + "\n";
    text = text.replace(STAND_IN, "");
    let target = tree.types.target;
    let folds =
        shows.folding && target.build.compiler == Compiler::Gcc && format != Format::BINARY128;
    text = text.replace("FOLDING", if folds { "" } else { "//" });
    let mode = |mode| {
        target
            .fenv()
            .rounding(mode)
            .map_or(-1, |number| number as i32)
    };
    let constants = [
        ("SHOWS_FLAGS", shows.flags.into()),
        ("PRECISION", format.precision() as i32),
        ("MAX_EXPONENT", format.max_exponent()),
        ("SHOWS_ADDRESSES", shows.addresses.into()),
        ("SORTS_NUMBERS", (!shows.padding).into()),
        ("SHOWS_ERRNO", shows.errno.into()),
        (
            "FLUSHES",
            (target.flushes_subnormals && target.hardware.contains(format)).into(),
        ),
        (
            "MAY_SKIP_ERRNO",
            (!target.build.math_errno || !target.library.is_glibc()).into(),
        ),
        (
            "REWRITES_POWERS",
            (target.build.builtins && target.build.may_optimize).into(),
        ),
        ("HAS_MODES", (target.hardware != Formats::NONE).into()),
        (
            "FE_INVALID",
            target.fenv().exception(Exception::Invalid) as i32,
        ),
        ("FE_ALL_EXCEPT", target.fenv().all_exceptions() as i32),
        ("FE_UPWARD", mode(RoundingMode::Upward)),
        ("FE_DOWNWARD", mode(RoundingMode::Downward)),
        ("FE_TOWARDZERO", mode(RoundingMode::TowardZero)),
        ("EDOM", 33),
        ("ERANGE", 34),
    ];
    for (constant, value) in constants {
        text = text.replace(constant, &value.to_string());
    }
    for global in [EXCEPTIONS_GLOBAL, ERRNO_GLOBAL] {
        if text.contains(global) {
            text = format!("extern int {global};\n{text}");
        }
    }
    let file = sources.push(SourceFile::new(
        format!("<libc>/{name}.c").into(),
        text.into(),
    ));
    parse::parse(
        text::plain_unit(&sources[file].text, file)?,
        Dialect::of(tree.types.target),
        &Default::default(),
        tree,
    )
    .map(drop)
}
