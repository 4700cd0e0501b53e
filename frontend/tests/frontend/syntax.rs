//! The statements and expressions that the parser records.

use crate::compile;
use fpverify_cfa::syntax::{ExpressionId, Form};
use fpverify_cfa::{Program, Span};

fn text(program: &Program, span: Span) -> String {
    String::from_utf8_lossy(program.sources[span.file].bytes(span)).into()
}

/// An expression with its operands in brackets.
fn tree(program: &Program, id: ExpressionId) -> String {
    let expression = &program.syntax.expressions[id];
    let range = expression.operands.start as usize..expression.operands.end as usize;
    let operands = program.syntax.operands[range].iter();
    let operands: Vec<_> = operands.map(|&id| tree(program, id)).collect();
    let own = text(program, expression.span);
    match expression.form {
        Form::Name | Form::Number => own,
        form @ (Form::Macro | Form::Other) => format!("{form:?}<{own}>[{}]", operands.join(", ")),
        form => format!("{form:?}[{}]", operands.join(", ")),
    }
}

#[test]
fn statements_are_recorded_as_they_were_written() {
    let program = compile(
        "#define N 4
         #define SUM 1 + 2
         #define MUL(a, b) a * b
         #define SQUARE(x) ((x) * (x))
         #define RESET(x) do { x = 0; x++; } while (0)
         typedef float real;
         static const real table[N] = {[1] = 0.5f, -N};
         real f(real x, struct { int k; } *p) {
           real y = (real)p->k * x, z[N];
           for (int i = 0; i < N; i++) z[i] = SQUARE(x - 1) + MUL(x, y);
           if (y) RESET(y);
           do y = SUM * x; while (y < sizeof z);
           return f(({ y; }), p);
         }",
    )
    .unwrap();
    let lines = program.syntax.statements.iter().map(|statement| {
        let trees = statement.expressions.iter().map(|&id| tree(&program, id));
        let (kind, own) = (statement.kind, text(&program, statement.span));
        format!(
            "{kind:?} `{own}`: {}\n",
            trees.collect::<Vec<_>>().join("; ")
        )
    });
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn what_a_compiler_warns_of_is_counted() {
    for (body, warnings) in [
        ("float *p = &x; void *q = p; p = 0;", 0),
        ("double *p = &x;", 1),
        ("const float *p = &x; float *q = p;", 1),
        ("g(x);", 1),
    ] {
        let program = compile(format!("void f(float x) {{ {body} }}")).unwrap();
        assert_eq!(program.syntax.type_warnings, warnings, "{body}");
    }
}
