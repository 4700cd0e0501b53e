//! The user's init and conditions, as functions with the parameters of the one that is verified.

use crate::failure::Failure;
use crate::spelling::{bits, remark, spelling};
use fpverify_cfa::{CType, ClauseKind, Function, Program};
use fpverify_frontend::lex;

/// The function that runs the init.
pub(super) const INIT: &str = "fpverify_init";
/// The function that makes one call, between its conditions.
pub(super) const CALL: &str = "fpverify_call";

/// Their definitions, which need the names of the program's source.
pub(super) fn functions(failure: &Failure) -> String {
    let (program, clauses) = (failure.program, &failure.preparation.inputs.clauses);
    if clauses.is_empty() {
        return String::new();
    }
    let function = &program.functions[failure.entry.callee];
    let declared = function
        .body
        .iter()
        .flat_map(|body| &body.declared_parameters);
    let names: Vec<_> = declared.map(|parameter| &*parameter.name).collect();
    let call = format!("({})({})", function.name, names.join(", "));
    let call = match &program.types[function.signature] {
        CType::Function(it) if program.types[it.result] == CType::Void => call,
        _ if names.contains(&"result") => call,
        _ => format!("__auto_type result = {call}"),
    };
    let lines = |kind, line: fn(&str) -> String| {
        let own = clauses.iter().filter(|clause| clause.kind == kind);
        own.map(|clause| line(clause.text.trim().trim_end_matches(';')))
            .collect::<String>()
    };
    let mut init = String::new();
    for (name, input) in &failure.entry.settings {
        if let Some(input) = failure.run.inputs.iter().find(|it| *it.name == **input) {
            let (ty, width) = (
                spelling(program, input.ty).unwrap_or_default(),
                input.value.sort().width(),
            );
            let (value, remark) = (bits(input.value), remark(failure, input));
            init += &format!(
                "    {ty} {name} = 0;\n    fpverify_store(&{name}, 0, {width}, {value}); {remark}\n"
            );
        }
    }
    init += &lines(ClauseKind::Init, |text| format!("    {text};\n"));
    let before = lines(ClauseKind::Assume, |text| {
        format!("  if (!({text})) fpverify_exit(0);\n")
    });
    let after = lines(ClauseKind::Ensure, |text| {
        format!("  if (!({text})) fpverify_fail(FPVERIFY_ERROR);\n")
    });
    let head = parameter_list(program, function);
    format!(
        "\nvoid {INIT}{head} {{\n  {{\n{init}  }}\n}}\n\nvoid {CALL}{head} {{\n{before}  {call};\n{after}}}\n"
    )
}

/// What stands between the name of a function and its body.
fn parameter_list(program: &Program, function: &Function) -> String {
    let text = &program.sources[function.span.file].text;
    let rest = text.get(function.span.focus as usize..).unwrap_or_default();
    let tokens = lex(rest, function.span.file);
    let position = |wanted: &[u8]| {
        tokens
            .iter()
            .find(|token| token.text == wanted)
            .map(|token| token.start as usize)
    };
    let list = position(b"(")
        .zip(position(b"{"))
        .and_then(|(start, end)| rest.get(start..end));
    String::from_utf8_lossy(list.unwrap_or_default())
        .trim_end()
        .into()
}
