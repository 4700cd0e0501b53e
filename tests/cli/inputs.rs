//! Inputs are as wide as they look: unions, globals, volatiles, alignment, stubs and ranges.

use crate::function::names;
use crate::support::Project;

#[test]
fn the_members_of_a_union_have_their_types() {
    let project = Project::new(
        "typedef union { float v[2]; struct { float re, im; } part; } Pair;
         void f(Pair p) { assert(p.v[1] < 20); }",
    );
    let result = project.expect("unsafe", "--function f --range p=-30..30 --confirm-native");
    assert_eq!(names(&result), ["p.part.re", "p.part.im"]);
    assert_eq!(result["native"]["confirmed"], true);
    for range in [
        "p=0..19",
        "p.v=0..19",
        "p.part.im=0..19",
        "'p.v[1]=0..19' --range p.part.re=30",
    ] {
        project.expect("safe", &format!("--function f --range {range}"));
    }
    project.expect("unsafe", "--function f --range p.part.re=0..1");
    assert!(
        project
            .refusal("--function f --range p.part.im=0 --range 'p.v[1]=1'")
            .contains("twice")
    );
}

#[test]
fn a_union_may_hold_any_of_its_kinds() {
    let with = |claim| {
        Project::new(&format!(
            "union u {{ float f; int n; char c; }}; void f(union u *p) {{ assert({claim}); }}"
        ))
    };
    with("p->n != -1").expect("unsafe", "--function f");
    with("p->n != -3").expect("unsafe", "--function f --range p=-5..5");
    let result =
        with("p->f != 4.5f").expect("unsafe", "--function f --range p=-5..5 --confirm-native");
    assert_eq!(result["native"]["confirmed"], true);
    with("p->f <= 5").expect("safe", "--function f --range p.f=-5..5");
    with("p->n != 0x7000001").expect("unsafe", "--function f --range p.c=1");
}

#[test]
fn with_no_main_another_file_can_write_a_global() {
    let with = |storage, rest| {
        Project::new(&format!(
            "{storage} struct {{ float u, w; }} in; void f(void) {{ assert(in.u < 1 && !in.w); }} {rest}"
        ))
    };
    with("", "").expect("unsafe", "--function f");
    with("", "").expect("safe", "--function f --range in.u=0..0.5 --range in.w=0");
    with("static", "").expect("safe", "--function f");
    with("const", "").expect("safe", "--function f");
    with("static", "void *const shown = &in;").expect("unsafe", "--function f");
    let whole = with("", "int main(void) {}");
    assert!(
        whole.expect("safe", "--function f")["assumptions"]
            .to_string()
            .contains("`in`")
    );
    for (project, options) in [(whole, ""), (with("", ""), "--initial-state")] {
        project.expect(
            "safe",
            &format!("--function f --range in.u=0..0.5 {options}"),
        );
        project.expect(
            "unsafe",
            &format!("--function f --range in.u=0..1 {options}"),
        );
    }
}

#[test]
fn a_pointer_is_followed_through_a_copy_in_pieces() {
    for piece in ["short", "unsigned", "double"] {
        let project = Project::new(&format!(
            "static int k, *from = &k, *to;
             void g(void) {{ {piece} *s = (void *)&from, *d = (void *)&to;
               for (int i = 0; i < sizeof to / sizeof *d; i++) d[i] = s[i];
               *to = 1; }}
             void f(void) {{ assert(!k); }}"
        ));
        project.expect("unsafe", "--function f");
    }
}

#[test]
fn each_read_of_a_volatile_is_new_however_it_is_reached() {
    for (source, options) in [
        (
            "volatile int port, *const near = &port, *const *far = &near; int main(void) { assert(**far == **far); }",
            "",
        ),
        (
            "volatile int port; int get(volatile int *p) { return *p; } int main(void) { assert(!get(&port)); }",
            "",
        ),
        (
            "void f(volatile int *p) { assert(*p == *p); }",
            "--function f",
        ),
        (
            "struct s { int k; volatile float v[4]; }; void f(struct s *p) { int i = p->k & 3; assert(p->v[i] == p->v[i]); }",
            "--function f",
        ),
        (
            "static volatile int n; void isr(void) { n++; } int main(void) { n = 0; assert(!n); }",
            "",
        ),
        (
            "static int n; void isr(void) { n++; } int main(void) { assert(!*(volatile int *)&n); }",
            "",
        ),
        (
            "struct { volatile int a; int b; } r; int main(void) { r.b = 1; assert(!r.a); }",
            "",
        ),
        (
            "volatile struct { int control, data; } r; int main(void) { r.control = 1; assert(!r.data); }",
            "",
        ),
        (
            "struct s { int a; }; volatile struct s r; int main(void) { struct s x = r, y = r; assert(x.a == y.a); }",
            "",
        ),
        (
            "volatile int r[2]; int main(void) { int x[2]; __builtin_memcpy(x, (void *)r, 8); assert(!x[1]); }",
            "",
        ),
    ] {
        Project::new(source).expect("unsafe", options);
    }
}

#[test]
fn what_nothing_else_can_write_is_plain_memory() {
    for (source, options) in [
        (
            "static const volatile float tiny = 0x1p-99f; void f(void) { assert(tiny * 2 < 1); }",
            "--function f",
        ),
        (
            "volatile int port; int get(volatile int *p) { return *p; } int main(void) { int k = 1; get(&port); assert(get(&k)); }",
            "",
        ),
        (
            "struct s { int k; volatile int v; }; void f(struct s *p) { struct s q = *p; assert(q.k == p->k); }",
            "--function f",
        ),
        (
            "void f(float x) { volatile float kept = x; assert(kept == x); }",
            "--function f",
        ),
    ] {
        Project::new(source).expect("safe", options);
    }
}

#[test]
fn a_range_holds_for_each_read_of_a_volatile() {
    let project = Project::new(
        "volatile struct { short raw[3], other; } adc; short get(volatile short *p, int i) { return p[i]; }
         void f(volatile float *p) { assert(*p + *p <= 2); }
         int main(void) { assert(adc.raw[0] + get(adc.raw, any_int() & 1) <= 20); }",
    );
    project.expect("safe", "--range adc.raw=0..10");
    project.expect("unsafe", "--range 'adc.raw[0]=0..10'");
    project.expect("safe", "--function f --range p=0..1");
    let result = project.expect("unsafe", "--range adc.raw=11 --confirm-native");
    assert_eq!(result["native"]["confirmed"], true);
}

#[test]
fn a_pointer_is_only_as_aligned_as_its_type() {
    let with = |bytes| {
        Project::new(&format!(
            "void f(float *p) {{ assert((unsigned long)p % {bytes} == 0); }}"
        ))
    };
    with(4).expect("safe", "--function f");
    for bytes in [8, 16, 64] {
        let result = with(bytes).expect("unsafe", "--function f --confirm-native");
        assert_eq!(result["native"]["confirmed"], true);
    }
}

#[test]
fn errno_and_the_flags_may_be_set_already() {
    let project = Project::new(
        "int *__errno_location(void);
         void f(void) { assert(!*__errno_location()); } void g(void) { assert(!fetestexcept(4)); }
         void h(void) { feclearexcept(4); g(); }",
    );
    for function in ["f", "g"] {
        let result = project.expect("unsafe", &format!("--function {function} --confirm-native"));
        assert_eq!(result["native"]["confirmed"], true);
        project.expect("safe", &format!("--function {function} --initial-state"));
    }
    project.expect("safe", "--function h");
}

#[test]
fn a_stub_writes_what_its_arguments_point_to() {
    let with = |declaration, call, claim| {
        Project::new(&format!(
            "{declaration} struct s {{ float a[3], b; }};
             void pass(float *p) {{ get(p); }}
             void use(struct s *p) {{ char *text = \"x\"; {call}; }}
             int main(void) {{ struct s s = {{0}}; use(&s); assert({claim}); }}"
        ))
    };
    for (verdict, declaration, call, claim) in [
        ("unsafe", "void get(float *);", "get(p->a)", "!s.a[2]"),
        (
            "safe",
            "void get(float *);",
            "get(p->a + 1)",
            "!s.a[0] && !s.b",
        ),
        ("unsafe", "void get(float *);", "pass(p->a)", "!s.a[2]"),
        (
            "unsafe",
            "void get(float *);",
            "void (*f)(float *) = get; f(&p->b)",
            "!s.b",
        ),
        ("safe", "void get(float *);", "get(0); pass(0)", "!s.b"),
        ("safe", "void get(const float *);", "get(p->a)", "!s.a[0]"),
        ("unsafe", "void get(void *);", "get(p)", "!s.b"),
        ("safe", "void get(void *);", "get(text); get(\"y\")", "!s.b"),
        (
            "unsafe",
            "void get(const void *, ...);",
            "get(text, 1, &p->b)",
            "!s.b",
        ),
        ("unsafe", "", "get(&p->b, 2.5)", "!s.b"),
        ("safe", "", "get(1)", "!s.b"),
    ] {
        with(declaration, call, claim).expect(verdict, "--stub get");
    }
}

#[test]
fn ends_are_written_as_in_c() {
    let project = Project::new("void f(double x, int n) { assert(x != VALUE); }");
    for (end, value) in [
        ("0.1f", "0.1f"),
        ("0.1", "0.1"),
        ("0x1p-3F", "0.125"),
        ("0x1f", "31"),
        ("10UL", "10"),
        ("-FLT_MAX", "-__FLT_MAX__"),
        ("DBL_MIN", "__DBL_MIN__"),
        ("UINT16_MAX+1", "65536"),
        ("INT_MIN", "-2147483648."),
        ("-2 * M_PI / 3", "-2*3.141592653589793/3"),
        ("(1e-1f-1)/3", "(1e-1f-1)/3"),
    ] {
        let options = |claim| format!("--function f --range 'x={end}' '-DVALUE={claim}'");
        project.expect("unsafe", &options(value.into()));
        project.expect("safe", &options(format!("0.5 && x == {value}")));
    }
    for end in ["1/2", "PI", "1 2", "(1", "inf-inf", "nan"] {
        assert!(
            project
                .refusal(&format!("--function f --range 'x={end}'"))
                .contains("not a number")
        );
    }
}

#[test]
fn a_range_can_tell_the_zeros_apart_or_take_in_nan() {
    let project = Project::new(
        "void f(float x) { assert(!__builtin_signbit(x)); } void g(float x) { assert(x == x); }",
    );
    project.expect("unsafe", "--function f --range x=0..1");
    project.expect("safe", "--function f --range x=+0.0..1");
    project.expect("safe", "--function g --range x=-inf..inf");
    project.expect("unsafe", "--function g --range x=any");
}

#[test]
fn one_input_has_one_range_and_one_length() {
    let project = Project::new("void f(float x, float m[2][2], float *p) { assert(x < 2); }");
    for options in [
        "--range x=0..1 --range x=3..4",
        "--range 'm[0][]=0..1' --range 'm[][1]=3..4'",
        "--length p=1 --length p=2",
    ] {
        assert!(
            project
                .refusal(&format!("--function f {options}"))
                .contains("twice")
        );
    }
    project.expect("safe", "--function f --range x=0..1 --range x=0..1");
}

#[test]
fn an_assumption_is_listed_only_if_the_run_depends_on_it() {
    let project = Project::new(
        "volatile int port; static int k = 1; int get(void); int g(void) { return get() + port; } void f(void) { assert(k); }",
    );
    let result = project.expect("safe", "--function f --stub get --initial-state");
    assert_eq!(
        result["assumptions"].as_array().unwrap().len(),
        1,
        "{result:#}"
    );
}
