//! What the verifier's conventions and the library become.

use crate::{compile, compile_with, instructions, show};
use fpverify_cfa::{Action, Program, Transfer};
use fpverify_frontend::{Options, link_models};

fn checks(program: &Program) -> Vec<String> {
    let describe = |instruction: &fpverify_cfa::Instruction| match instruction.action {
        Action::Check { check, .. } => {
            Some(format!("{check:?} {}", show(program, instruction.span)))
        }
        _ => None,
    };
    instructions(program).filter_map(describe).collect()
}

fn unsupported(text: &str) -> Vec<String> {
    let program = compile(text).unwrap();
    let blocks = program
        .functions
        .iter()
        .flat_map(|function| &function.body)
        .flat_map(|body| body.blocks.iter());
    let names = blocks.filter_map(|block| match &block.terminator.transfer {
        Transfer::Unsupported(name) => Some(name.to_string()),
        _ => None,
    });
    names.collect()
}

#[test]
fn assert_is_checked_under_ndebug() {
    let program =
        compile("#define NDEBUG\n#include <assert.h>\nvoid f(float x) { assert(x > 0); }").unwrap();
    assert_eq!(checks(&program), ["DisabledAssertion 3:19 assert(x > 0)"]);
}

#[test]
fn an_error_is_the_call_whatever_the_body() {
    let text = b"void reach_error(void) {}\nvoid f(void) { ERROR: reach_error(); }";
    let options = Options {
        error_label: Some("ERROR".into()),
        ..Options::default()
    };
    let program = compile_with(&[("a.c", text)], &options).unwrap();
    assert_eq!(
        checks(&program),
        ["ErrorLabel 2:16 ERROR", "ErrorCall 2:23 reach_error()"]
    );
}

#[test]
fn only_subscripts_of_known_arrays_are_checked() {
    let text = "struct { int a[2], last[1]; } s;\nvoid f(int i, int *p) { p = &s.a[i]; s.a[1] = s.last[i] + p[i];\ns.a[i] = s.a[2]; }";
    assert_eq!(
        checks(&compile(text).unwrap()),
        [
            "Subscript 2:30 s.a[i]",
            "Subscript 3:10 s.a[2]",
            "Subscript 3:1 s.a[i]"
        ]
    );
}

#[test]
fn an_input_is_named_after_what_takes_it() {
    let text = "#define ANY __VERIFIER_nondet_float()\nstruct p { float x, y[2]; };
        void f(int i, struct p *q) { double d = ANY; struct p s = {ANY, 0, ANY}; q->y[i] = ANY; d = 1 + ANY; }";
    let program = compile(text).unwrap();
    let names = instructions(&program).filter_map(|instruction| match &instruction.action {
        Action::Input { name, .. } => Some(&**name),
        _ => None,
    });
    assert_eq!(
        names.collect::<Vec<_>>(),
        ["d", "s.x", "s.y[1]", "q->y[i]", "__VERIFIER_nondet_float"]
    );
}

#[test]
fn unsupported_constructs_are_named() {
    let cases = [
        (
            "void f(void) { __asm__(\"syscall\"); }",
            "inline assembly with this use of `syscall`",
        ),
        (
            "typedef int v __attribute__((vector_size(16))); int f(v a) { return a[0]; }",
            "a vector type",
        ),
        (
            "void f(void *b) { _setjmp(b); }",
            "a non-local jump (`_setjmp`)",
        ),
        (
            "void f(void) { pthread_create(0, 0, 0, 0); }",
            "threads (`pthread_create`)",
        ),
        (
            "void *f(void) { return __builtin_apply_args(); }",
            "the built-in function `__builtin_apply_args`",
        ),
        (
            "int f(void) { int g(void) { return 1; } return g(); }",
            "a nested function",
        ),
        (
            "void f(int n) { printf(\"%%n%hn\", &n); }",
            "the conversion `%n`",
        ),
        (
            "double sqrt(); double f(void) { return sqrt(2); }",
            "a call of `sqrt` that passes `int` where it takes `double`, for want of its prototype",
        ),
    ];
    for (text, name) in cases {
        assert_eq!(
            unsupported(text).first().map(String::as_str),
            Some(name),
            "{text}"
        );
    }
    assert!(unsupported("void f(void) { printf(\"100%%n\"); }").is_empty());
}

#[test]
fn models_are_linked_later_and_never_replace_the_program() {
    let mut program =
        compile("int strnlen(void) { return 7; } int f(char *s) { return strlen(s) + mystery(); }")
            .unwrap();
    let functions = |program: &Program| -> Vec<_> {
        program
            .functions
            .iter()
            .map(|own| (own.name.clone(), own.body.is_some(), own.is_model))
            .collect()
    };
    assert!(functions(&program).contains(&("strlen".into(), false, false)));
    link_models(&mut program);
    let expected = [
        ("strnlen", true, false),
        ("f", true, false),
        ("strlen", true, true),
        ("mystery", false, false),
        ("strnlen", true, true),
    ];
    assert_eq!(
        functions(&program),
        expected.map(|(name, has_body, is_model)| (name.to_owned(), has_body, is_model))
    );
}

#[test]
fn output_is_a_call_only_where_its_result_is_used() {
    let mut program =
        compile("int f(void) { puts(\"a\"); (void)printf(\"b\"); return puts(\"c\"); }").unwrap();
    let calls = |program: &Program| {
        instructions(program)
            .filter(|own| matches!(own.action, Action::Call(_)))
            .count()
    };
    assert_eq!(calls(&program), 3);
    link_models(&mut program);
    assert_eq!(calls(&program), 1);
}
