//! What an optimizer takes for granted, each beside its nearest valid neighbour.

use crate::support::Project;

const DECLARATIONS: &str = "
void *memcpy(void *, const void *, __SIZE_TYPE__), *memset(void *, int, __SIZE_TYPE__);
int memcmp(const void *, const void *, __SIZE_TYPE__), strcmp(const char *, const char *);
int scanf(const char *, ...);
void qsort(void *, __SIZE_TYPE__, __SIZE_TYPE__, int (*)(const void *, const void *));
";

/// A `main` with the input `n`, after some definitions.
fn program(definitions: &str, body: &str) -> Project {
    Project::new(&format!(
        "{DECLARATIONS} {definitions} int main(void) {{ int n = any_int(); {body} return 0; }}"
    ))
}

/// The `valid` bodies are safe, and the `invalid` ones fail with this message.
#[track_caller]
fn tells_apart(definitions: &str, message: &str, invalid: &[&str], valid: &[&str]) {
    for body in invalid {
        let result = program(definitions, body).expect("unsafe", "");
        let found = result["violation"]["message"].as_str().unwrap();
        assert!(found.contains(message), "{body}: {found}");
    }
    for body in valid {
        program(definitions, body).expect("safe", "");
    }
}

#[test]
fn an_object_keeps_its_type() {
    tells_apart(
        "struct a { int i; float f; }; struct b { int i; float f; }; struct outer { struct a a; };
         typedef unsigned __attribute__((may_alias)) bits; float g = 1;
         unsigned get(void *p) { return *(unsigned *)p; }",
        "memcpy",
        &[
            "float x = 1; return *(int *)&x;",
            "static int *p = (int *)&g; return *p;",
            "unsigned u = 1; return get(n ? (void *)&u : &g);",
            "float *p = malloc(4); *p = 1; return get(p);",
            "struct a a = {1, 2}; return ((struct b *)&a)->i;",
            "union { float f; int i; } u; float *f = &u.f; int *i = &u.i; *f = 1; return *i;",
        ],
        &[
            "int i; memcpy(&i, &g, 4); assert(i == 0x3f800000 && *(bits *)&g == i && ((char *)&g)[3] == 63);",
            "union { float f; int i; } u = {1}; assert(u.i == 0x3f800000);",
            "int i = 1; assert(get(&i) == 1);",
            "float *p = malloc(4); *p = 1; *(unsigned *)p = 2; assert(get(p) == 2);",
            "struct outer o = {{1, 2}}; assert(((struct a *)&o)->f == 2 && *(int *)&o == 1);",
        ],
    );
    let unchecked = program("float g = 1;", "assert(*(int *)&g == 0x3f800000);");
    unchecked.expect("safe", "--cc 'cc -O2 -fno-strict-aliasing'");
    let assumptions = &unchecked.expect("safe", "--property reach")["assumptions"];
    assert!(assumptions.to_string().contains("as any type"));
}

#[test]
fn an_access_is_aligned() {
    tells_apart(
        "_Alignas(8) char bytes[16]; struct __attribute__((packed)) p { char c; float f; } p;",
        "misaligned",
        &[
            "assume(n >= 0 && n <= 4); return *(float *)(bytes + n);",
            "float *f = &p.f; *f = 1;",
            "static char loose[8]; *(float *)loose = 1;",
            "float *f = __builtin_assume_aligned((float *)malloc(64) + 1, 16);",
        ],
        &[
            "assume(n >= 0 && n <= 3); *(float *)(bytes + 4 * n) = 1;",
            "p.f = 1; struct p *q = (void *)(bytes + 1); q->f = 2;",
            "double *d = (double *)((char *)malloc(16) + 8); *d = 1;",
        ],
    );
    let with = |ty| Project::new(&format!("void f({ty} *p) {{ *(int *)p = 1; }}"));
    with("char").expect("unsafe", "--function f --length p=4");
    with("unsigned").expect("safe", "--function f");
}

#[test]
fn a_restricted_pointer_is_the_only_way() {
    tells_apart(
        "float a[8];
         void add(float *restrict to, const float *x, const float y[restrict], int n) {
           for (int i = 0; i < n; i++) to[i] = x[i] + y[i];
         }
         void set(float *restrict to) { *to = a[0]; }",
        "restrict",
        &[
            "add(a, a, a + 4, 2);",
            "assume(n >= 0 && n <= 2); add(a + n, a + 4, a, 2);",
            "set(a);",
        ],
        &["add(a, a + 2, a + 2, 2); add(a + 2, a, a, 2); set(a + 1);"],
    );
}

#[test]
fn every_order_of_evaluation_counts() {
    let definitions =
        "int g = 1; int bump(void) { return ++g; } int pair(int a, int b) { return 10 * a + b; }
                       int next(int *p) { return ++*p; }";
    tells_apart(
        definitions,
        "assertion",
        &[
            "assert(g + bump() == 3);",
            "assert(g + bump() == 4);",
            "assert(pair(bump(), bump()) == 32);",
            "assert(pair(bump(), bump()) == 23);",
            "int i = 0, a[2] = {0}; a[i] = next(&i); assert(a[0]);",
        ],
        &[
            "int r = pair(bump(), bump()); assert(r == 23 || r == 32);",
            "int i = 0, j = 5; assert(next(&i) + next(&j) + g == 8);",
            "g += bump(); assert(g == 4 && (bump(), g) == 5);",
        ],
    );
    tells_apart(
        definitions,
        "no defined order",
        &[
            "int i = 0, a[2]; a[i] = i++;",
            "g = g++;",
            "int i = 0, *p = n ? &i : &g; return (*p)++ + i;",
        ],
        &["int a[2] = {0}, *p = a, i = 0; a[0]++ + p[1]; *p++ = i++; a[0] = a[1] = i;"],
    );
}

#[test]
fn padding_has_no_value() {
    tells_apart(
        "struct s { char c; int i; }; struct s zero;",
        "uninitialized",
        &[
            "struct s a = {0, 0}; return memcmp(&a, &zero, sizeof a);",
            "struct s a; a = zero; return memcmp(&a, &zero, sizeof a);",
        ],
        &[
            "struct s a; memset(&a, 0, sizeof a); assert(!memcmp(&a, &zero, sizeof a));",
            "struct s a[2] = {{1}}; assert(!a[0].i && !memcmp(a + 1, &zero, sizeof zero));",
        ],
    );
}

#[test]
fn variable_arguments_have_their_types() {
    let definitions = "double first(int n, ...) {
        __builtin_va_list list; __builtin_va_start(list, n);
        return n ? __builtin_va_arg(list, double) : __builtin_va_arg(list, unsigned);
    }";
    tells_apart(
        definitions,
        "va_arg",
        &["first(1, 0L);", "first(n, 1.0);"],
        &["assert(first(1, 2.f) == first(0, 2));"],
    );
    tells_apart(
        "",
        "format",
        &[
            r#"double x; scanf("%f", &x);"#,
            r#"float x; scanf("%lf", &x);"#,
            r#"scanf("%d", n);"#,
        ],
        &[r#"float x; double y; short k; scanf("%f %lf %hd", &x, &y, &k);"#],
    );
}

#[test]
fn the_library_gets_whole_objects() {
    tells_apart(
        "",
        "null",
        &[
            "memcpy(&n, n ? &n : 0, 0);",
            "memcmp(0, &n, 0);",
            "memset(0, 0, 0);",
        ],
        &[],
    );
    tells_apart(
        "",
        "",
        &[
            r#"memcmp("a", "bcd", 3);"#,
            r#"char a[2] = "ab"; strcmp(a, "x");"#,
        ],
        &[r#"assert(memcmp("a", "bcd", 2) < 0 && strcmp("ab", "x") < 0);"#],
    );
    tells_apart(
        "int order(const void *a, const void *b) { float x = *(float *)a, y = *(float *)b; return (x > y) - (x < y); }",
        "consistent",
        &[r#"float a[] = {3, __builtin_nanf(""), 1}; qsort(a, 3, 4, order);"#],
        &["float a[] = {3, 1, 3, 2}; qsort(a, 4, 4, order); assert(a[0] == 1 && a[2] == 3);"],
    );
}

#[test]
fn a_truth_value_and_a_function_keep_their_word() {
    tells_apart(
        "",
        "_Bool",
        &["_Bool b; memcpy(&b, &n, 1); return b;"],
        &["_Bool b; n &= 1; memcpy(&b, &n, 1); return b;"],
    );
    tells_apart(
        "_Noreturn void stop(int n) { if (n) for (;;) {} }",
        "never to",
        &["stop(n);"],
        &["stop(1);"],
    );
}

#[test]
fn an_assertion_has_no_effect_under_ndebug() {
    let with = |body| {
        Project::new(&format!(
            "#undef assert\n#include <assert.h>\nint *p, cell; int init(void) {{ p = &cell; return 1; }}
             int main(void) {{ {body} }}"
        ))
    };
    with("assert(init()); *p = 1;").expect("safe", "");
    with("assert(init()); *p = 1;").expect("unsafe", "-DNDEBUG");
    with("assert(cell == 1);").expect("unsafe", "-DNDEBUG");
    let result = with("assert(debug->only(1)); assert(helper(cell)); assert(!cell);")
        .expect("safe", "-DNDEBUG");
    assert!(
        result["assumptions"]
            .to_string()
            .contains("a.c:5 and 1 more")
    );
}
