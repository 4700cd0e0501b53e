//! Writes the C file that feeds a program the inputs of a counterexample.
//!
//! It includes no header, and gives the linker each outside name through an `__asm__` label, so
//! that it clashes with no declaration when it is compiled together with a source file.

use crate::failure::Failure;
use crate::recipe::{ERROR_REACHED, Recipe, TRAPPED};
use crate::spelling::{bits, comment, label, remark, spelling};
use crate::{call, clauses};
use fpverify_cfa::{CType, Function, FunctionId, Id, Program, RoundingMode, Target};
use fpverify_frontend::NONDET_MEMORY;
use std::path::Path;

const RUNTIME: &str = include_str!("runtime.c");

/// The text of a harness that is to be stored at `path`.
pub fn write(failure: &Failure, recipe: &Recipe, path: &Path) -> String {
    let Failure { program, run, .. } = failure;
    let file = &program.sources[run.site.span.file];
    let at = file.locate(run.site.span.focus);
    let place = format!("{}:{}:{}", file.path.display(), at.line, at.column);
    let arguments = recipe.arguments(path);
    let words: Vec<_> = arguments
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let command = shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default();
    let mut text = comment(&format!(
        "Reproduces this at {place}: {}. Build and run with",
        run.site.check.failure()
    ));
    text += "\n";
    text += &comment(&format!("  cc {command} && ./a.out"));
    text += "\n\n";
    if recipe.included.is_some() {
        text += "/* Compiling the source in here gives access to its static names. */\n";
        text += "#ifdef FPVERIFY_SOURCE\n#include FPVERIFY_SOURCE\n#endif\n\n";
    }
    text += &format!(
        "#define FPVERIFY_ERROR \"{ERROR_REACHED}\\n\"\n#define FPVERIFY_TRAP \"{TRAPPED}\\n\"\n"
    );
    text += RUNTIME;

    let queued = run
        .inputs
        .iter()
        .filter(|input| input.function != failure.entry.function && !failure.is_volatile(input))
        .filter(|input| !failure.is_from_library(input));
    text += "\n/* The bits and the bytes of each input, in the order of reading. */\n";
    text += "static const unsigned long long fpverify_inputs[][3] = {\n";
    for input in queued {
        let (bits, size) = (bits(input.value), program.types.size(input.ty));
        text += &format!("  {{{bits}, {size}}}, {}\n", remark(failure, input));
    }
    text += "  {0, 0, 1}\n};\n\n";
    text += "static __SIZE_TYPE__ fpverify_next;\n\nstatic void fpverify_read(void *value, __SIZE_TYPE__ size) {\n";
    text += "  __builtin_memcpy(value, fpverify_inputs[fpverify_next], size);\n";
    text += "  fpverify_next += fpverify_next + 1 < sizeof fpverify_inputs / sizeof *fpverify_inputs;\n}\n";

    let mut defined = Vec::new();
    for (id, function) in program.functions.entries() {
        let is_callback = failure.entry.callbacks.contains(&id);
        let is_generated = failure.gives_inputs(function) && function.name != NONDET_MEMORY;
        if is_generated && (is_callback || !defined.contains(&&function.name)) {
            text += &input_function(program, id, is_callback);
            defined.push(&function.name);
        }
    }
    text += &conventions(program, recipe.included.is_some());

    text += &clauses::functions(failure);

    let mut setup = Vec::new();
    let direction = match failure.rounding {
        RoundingMode::Downward => Some("downward"),
        RoundingMode::Upward => Some("upward"),
        RoundingMode::TowardZero => Some("toward zero"),
        RoundingMode::NearestEven | RoundingMode::NearestAway => None,
    };
    if let Some((name, bits)) = direction.zip(Target::HOST.fenv().rounding(failure.rounding)) {
        setup.push(format!("fpverify_fesetround({bits:#x}); /* {name} */"));
    }
    if failure.program.target().flushes_subnormals {
        let flush = match Target::HOST.architecture.is_x86() {
            true => "__builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040)",
            false => "__builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24)",
        };
        setup.push(format!("{flush}; /* flush subnormals */"));
    }
    setup.extend(
        recipe
            .trap
            .map(|exception| format!("fpverify_trap({exception:#04x});")),
    );
    text + &call::start(failure, setup)
}

/// A callback is reached through its pointer, and has no name for the linker.
fn input_function(program: &Program, id: FunctionId, is_callback: bool) -> String {
    let (function, number) = (&program.functions[id], id.index());
    let CType::Function(signature) = &program.types[function.signature] else {
        return String::new();
    };
    let Some(ty) = spelling(program, signature.result) else {
        return String::new();
    };
    let body = match ty {
        "void" => String::new(),
        _ => format!("  {ty} value;\n  fpverify_read(&value, sizeof value);\n  return value;\n"),
    };
    let head = format!("{ty} fpverify_input_{number}(void)");
    let label = if is_callback {
        String::new()
    } else {
        label(&function.name)
    };
    format!("\n{head} {label};\n{head} {{\n{body}}}\n")
}

/// The verification functions that the program leaves to the tool. A C99 `inline` definition is
/// none for the linker, so each is weak and given unless the same file might define it.
fn conventions(program: &Program, shares_file: bool) -> String {
    const FAIL: &str = "fpverify_fail(FPVERIFY_ERROR);";
    const ASSERT: &str = "if (!holds) fpverify_fail(FPVERIFY_ERROR);";
    const ASSUME: &str = "if (!holds) fpverify_exit(0);";
    const FILL: &str = "for (char *end = at + size; at < end; at += size) fpverify_read(at, size = fpverify_inputs[fpverify_next][2]);";
    let functions = [
        ("reach_error", "void", FAIL),
        ("__VERIFIER_error", "void", FAIL),
        ("__VERIFIER_assert", "int holds", ASSERT),
        ("__VERIFIER_assume", "int holds", ASSUME),
        ("__CPROVER_assert", "int holds", ASSERT),
        ("__CPROVER_assume", "int holds", ASSUME),
        ("__ESBMC_assert", "int holds", ASSERT),
        ("__ESBMC_assume", "int holds", ASSUME),
        (NONDET_MEMORY, "char *at, __SIZE_TYPE__ size", FILL),
    ];
    let mut text = String::new();
    for (number, (name, parameter, body)) in functions.into_iter().enumerate() {
        let is_users = |function: &Function| function.name == name && function.is_users();
        let head = format!("void fpverify_convention_{number}({parameter})");
        text += &format!("\n{head} {};\n", label(name));
        if !(shares_file && program.functions.iter().any(is_users)) {
            text += &format!("__attribute__((weak)) {head} {{ {body} }}\n");
        }
    }
    text += "\n/* With -finstrument-functions, this sees the program enter an error function of its own. */\n";
    text += "__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *site) {\n";
    text += "  if (function == (void *)fpverify_convention_0 || function == (void *)fpverify_convention_1)\n";
    text + "    fpverify_fail(FPVERIFY_ERROR);\n}\n"
}
