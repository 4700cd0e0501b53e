//! Tests of the frontend's interface. What programs compute is compared with gcc in the root
//! package's `tests/differential`.

mod commands;
mod errors;
mod headers;
mod limits;
mod lowering;
mod places;
mod prepared;
mod syntax;
mod targets;

use fpverify_cfa::{Action, Instruction, Program, SourceFile, Span};
use fpverify_frontend::{Error, Options, compile_texts};

fn compile_with(files: &[(&str, &[u8])], options: &Options) -> Result<Program, Error> {
    let file = |&(path, text): &(&str, &[u8])| SourceFile::new(path.into(), text.into());
    compile_texts(files.iter().map(file).collect(), options)
}

fn compile(text: impl AsRef<[u8]>) -> Result<Program, Error> {
    compile_with(&[("a.c", text.as_ref())], &Options::default())
}

/// The first value of each global that the text defines as an integer.
fn constants(program: &Program) -> Vec<i128> {
    let first = |all: &[fpverify_cfa::Initializer]| match all.first().map(|own| own.value) {
        Some(fpverify_cfa::Operand::Constant(value)) => value.signed(),
        _ => 0,
    };
    let named = program
        .globals
        .iter()
        .filter(|global| !global.variable.name.is_empty());
    named
        .filter_map(|global| global.initializers.as_deref().map(first))
        .collect()
}

fn instructions(program: &Program) -> impl Iterator<Item = &Instruction> {
    let bodies = program
        .functions
        .iter()
        .filter(|function| !function.is_model);
    let blocks = bodies
        .flat_map(|function| &function.body)
        .flat_map(|body| body.blocks.iter());
    blocks.flat_map(|block| &block.instructions)
}

fn computations(program: &Program) -> impl Iterator<Item = &Instruction> {
    instructions(program).filter(|instruction| matches!(instruction.action, Action::Compute { .. }))
}

/// `LINE:COLUMN TEXT`
fn show(program: &Program, span: Span) -> String {
    let file = &program.sources[span.file];
    let location = file.locate(span.focus);
    let text = String::from_utf8_lossy(&file.text[span.start as usize..span.end as usize]);
    format!("{}:{} {text}", location.line, location.column)
}
