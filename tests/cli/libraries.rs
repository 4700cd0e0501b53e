//! `--function` on code in the style of numerical libraries.

use crate::support::Project;

#[test]
fn a_table_behind_a_descriptor_is_no_input() {
    let with = |other| {
        Project::new(&format!(
            "static double terms[2] = {{1, 2}};
             static struct series {{ double *terms; }} series = {{terms}}, *all[] = {{&series}};
             static double last(const struct series *s) {{ return s->terms[1]; }}
             void f(void) {{ assert(last(all[0]) == 2); }} {other}"
        ))
    };
    let result = with("").expect("safe", "--function f");
    assert!(!result["assumptions"].to_string().contains("are inputs"));
    for writer in [
        "void g(void) { all[0]->terms[1] = 0; }",
        "void g(void) { struct series copy = series; copy.terms[1] = 0; }",
        "void g(struct series *to) { for (int i = 0; i < sizeof series; i++) ((char *)to)[i] = ((char *)&series)[i]; }",
        "struct series *g(void) { return &series; }",
        "void h(struct series **); void g(void) { h(all); }",
    ] {
        with(writer).expect("unsafe", "--function f --range terms=3..3");
        with(writer).expect("safe", "--function f --initial-state");
    }
}

#[test]
fn a_global_is_an_input_however_it_is_written() {
    let with = |writer| {
        Project::new(&format!(
            "typedef float V __attribute__((vector_size(16)));
             int printf(const char *, ...), pthread_create(); void clear(int **);
             static int g = 1; static V vector = {{1}};
             static union {{ int *pointer; unsigned long bits; }} tagged = {{&g}};
             void f(void) {{ assert(g == 1); }}
             void set(V v) {{ {writer} }}"
        ))
    };
    with("vector = v + vector;").expect("safe", "--function f");
    for writer in [
        "*(int *)(tagged.bits & ~1UL) = 2;",
        "printf(\"%n\", &g);",
        "pthread_create(0, 0, 0, &g);",
        "void inner(void) { g = 2; } inner();",
        "int *p __attribute__((cleanup(clear))) = &g;",
        "v[g++] = 1;",
        "int *p = &g; v = v + v * (*p = 2);",
        "v = (V){g++};",
        "_Complex int z = g = 2;",
        "__builtin_add_overflow((__int128)1, 1, &g);",
    ] {
        with(writer).expect("unsafe", "--function f");
    }
}

#[test]
fn a_callback_can_be_a_stub() {
    let project = Project::new(
        "struct call { double (*at)(double, void *); void *data; };
         void f(struct call *c) { double y = c->at(1, c->data); assert(y != 2); }
         void (*handler)(int); void install(void (*h)(int)) { handler = h; }
         void g(int n) { if (n < 0) { if (handler) handler(n); return; } assert(n >= 0); }",
    );
    let help = |options| project.expect("unknown", options)["reason"]["help"].to_string();
    assert!(help("--function f").contains("--stub 'c->at'"));
    assert!(help("--function g").contains("--initial-state"));
    let result = project.expect("unsafe", "--function f --stub 'c->at' --confirm-native");
    assert_eq!(result["native"]["confirmed"], true);
    project.expect("safe", "--function g --stub handler");
}

#[test]
fn a_void_pointer_has_the_type_that_it_is_used_as() {
    let project = Project::new(
        "struct line { double slope; };
         void f(void *data) { const struct line *l = data; assert(l->slope < 2); }
         void g(const void *x) { assert(((const float *)x)[1] < 2); }
         void h(void *data) { assert(*(unsigned char *)data < 2); }",
    );
    project.expect("safe", "--function f --range 'data->slope=0..1'");
    let result = project.expect("unsafe", "--function f --confirm-native");
    assert_eq!(result["native"]["confirmed"], true);
    project.expect("safe", "--function g --length x=2 --range x=0..1");
    let help = project.expect("unknown", "--function h")["reason"]["help"].to_string();
    assert!(help.contains("`data`"), "{help}");
    project.expect("safe", "--function h --length data=1 --range data=0..1");
}

#[test]
fn a_length_is_a_field_or_a_product() {
    let project = Project::new(
        "struct matrix { float *data; unsigned rows, columns; };
         float f(struct matrix *m) { return m->data[m->rows * m->columns - 1]; }",
    );
    let ranges = "--function f --range 'm->rows=1..3' --range 'm->columns=1..2'";
    project.expect(
        "safe",
        &format!("{ranges} --length 'm->data=m->rows*m->columns'"),
    );
    let short = format!("{ranges} --length 'm->data=m->rows' --confirm-native");
    assert_eq!(
        project.expect("unsafe", &short)["native"]["confirmed"],
        true
    );
    let notes = project.expect("unsafe", ranges)["notes"].to_string();
    assert!(notes.contains("try --length 'm->data=N'"), "{notes}");
}

#[test]
fn rows_may_have_a_variable_length() {
    for (declarator, length) in [
        ("a[n][m]", ""),
        ("a[][m]", "--length a=n"),
        ("(*a)[m]", "--length a=n"),
    ] {
        let options = format!("--function f --range n=1..3 --range m=1..2 --range a=0..1 {length}");
        for (row, verdict) in [("n - 1", "safe"), ("n", "unsafe")] {
            let source = format!(
                "void f(int n, int m, float {declarator}) {{ assert(a[{row}][m - 1] <= 1); }}"
            );
            Project::new(&source).expect(verdict, &options);
        }
    }
}

#[test]
fn a_function_is_found_by_its_alias() {
    let project = Project::new(
        "static void inner(int n) { assert(n); } void outer(int) __attribute__((weak, alias(\"inner\")));",
    );
    project.expect("unsafe", "--function outer");
}

#[test]
fn a_name_defined_twice_matters_only_if_it_is_used() {
    let project = Project::new(
        "int level; int helper(void) { return 1; } int main(void) { return 0; }
         void f(int n) { assert(n == n); } void g(void) { assert(helper()); } void h(void) { assert(!level); }",
    );
    project.write(
        "b.c",
        "extern int level; int helper(void) { return level = 2; } int main(void) { return 1; }",
    );
    project.expect("safe", "b.c --function f");
    project.expect("unsafe", "b.c --function h");
    for options in ["b.c --function g", "b.c"] {
        assert!(
            project
                .refusal(options)
                .contains("`helper` is defined twice: here, and in a.c")
        );
    }
}

#[test]
fn a_stream_is_not_taken_apart() {
    let project = Project::new(
        "#include <stdio.h>\nvoid f(FILE *log, int n) { fprintf(log, \"%d\", n); assert(n); }",
    );
    assert_eq!(
        project.expect("unsafe", "--function f")["inputs"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_table_that_is_printed_or_walked_is_no_input() {
    let with = |last| {
        Project::new(&format!(
            "int printf(const char *, ...); static char name[] = \"abc\";
             void skip(char **cursor) {{ ++*cursor; }}
             void f(void) {{ assert(name[1] == 'b'); char *p = name; skip(&p); printf(\"%s %s\", name, p); {last} }}"
        ))
    };
    with("").expect("safe", "--function f");
    with("*p = 0;").expect("unsafe", "--function f");
}

#[test]
fn what_other_functions_observe_costs_nothing() {
    let project = Project::new(
        "#include <errno.h>\nint g(void) { return errno + fetestexcept(1); }
         void f(double x) { assert(exp(x) > 1); }",
    );
    let result = project.expect("unsafe", "--function f --range x=-720..-719");
    assert_eq!(result["choices"], serde_json::json!([]));
}

#[test]
fn a_call_without_a_prototype_names_the_mismatch() {
    let project = Project::new("float half(); void f(float x) { assert(half(x) == 1); }");
    project.write("b.c", "float half(float x) { return x / 2; }");
    let reason = project.expect("unknown", "b.c --function f")["reason"].to_string();
    assert!(
        reason.contains("passes `double` where it takes `float`"),
        "{reason}"
    );
}

#[test]
fn types_of_any_shape_end_quickly() {
    let (open, close) = ("struct {".repeat(5000), "};".repeat(5000));
    let deep = Project::new(&format!(
        "struct s {{ {open} int x; {close} }}; void f(struct s a) {{ assert(a.x); }}"
    ));
    assert!(deep.refusal("--function f").contains("limit of 64"));
    let twins: String = (0..60)
        .map(|n| {
            format!(
                "typedef int (*a{0})(a{n}, a{n}), (*b{0})(b{n}, b{n});",
                n + 1
            )
        })
        .collect();
    let start = "typedef int (*a0)(), (*b0)(int);";
    Project::new(&format!(
        "{start} {twins} a60 p; b60 p; int main(void) {{ assert(!p); }}"
    ))
    .expect("safe", "");
}

#[test]
fn files_preprocessed_together_are_linked_in_order() {
    let project = Project::new("int g0(void); int main(void) { assert(g0() == 6); }");
    for n in 0..7 {
        let next = format!("#define NEXT g{}\nint NEXT(void);", n + 1);
        let value = if n < 6 { "NEXT() + 1" } else { "0" };
        project.write(
            &format!("{n}.c"),
            &format!("{next} int g{n}(void) {{ return {value}; }}"),
        );
    }
    let options = "0.c 1.c 2.c 3.c 4.c 5.c 6.c --jobs 3";
    project.expect("safe", options);
    project.write("2.c", "int x = ;");
    project.write("3.c", "#error later");
    assert!(project.refusal(options).contains("2.c"));
}

#[test]
fn a_global_that_is_written_through_a_disguised_pointer_is_an_input() {
    for writer in [
        "static const unsigned long at = (unsigned long)&g; void set(void) { *(float *)at = 2; }",
        "static const struct { unsigned long at; } s = {(unsigned long)&g}; void set(void) { *(float *)s.at = 2; }",
        "void set(void) { union { float *p; unsigned long n; } a = {&g}, b; b.n = a.n & ~3ul; *b.p = 2; }",
        "void set(void) { float *p = &g, *q; for (int i = 0; i < 8; i++) ((char *)&q)[i] = -(-((char *)&p)[i]); *q = 2; }",
    ] {
        let source = format!("static float g = 1; {writer} void f(void) {{ assert(g == 1); }}");
        Project::new(&source).expect("unsafe", "--function f");
    }
}

/// Under emulation, newlib's `sinf` is off by 7.1e-8 at this angle, and its `pow` gives +inf for -inf.
#[test]
fn what_newlib_gets_wrong_is_not_ruled_out() {
    let sine =
        Project::new("float sinf(float); void f(float x) { assert(sinf(x) > 0.01678518f); }");
    let options = "--function f --range x=-56755.99609375";
    sine.expect("safe", options);
    sine.expect("unsafe", &format!("{options} --target cortex-m4f"));
    let power = Project::new("void f(double x, double y) { assert(pow(x, y) < 0); }");
    let options = "--function f --property reach --range x=-300 --range y=238215183659353";
    power.expect("safe", options);
    power.expect("unknown", &format!("{options} --target cortex-m4f"));
}

#[test]
fn a_result_with_no_known_error_is_no_counterexample() {
    for claim in ["tgamma(-x) < 0", "j0(x) > 0"] {
        let source =
            format!("double tgamma(double), j0(double); void f(double x) {{ assert({claim}); }}");
        Project::new(&source).expect("unknown", "--function f --range x=0.5 --target cortex-m4f");
    }
}
