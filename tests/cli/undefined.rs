//! Undefined behaviour in the corners of C, each beside its nearest valid neighbour.

use crate::support::{Project, main_with};

const DECLARATIONS: &str = "
void *memcpy(void *, const void *, __SIZE_TYPE__), *memmove(void *, const void *, __SIZE_TYPE__);
char *strcpy(char *, const char *), *strcat(char *, const char *);
char *strncpy(char *, const char *, __SIZE_TYPE__);
int printf(const char *, ...), puts(const char *), scanf(const char *, ...);
int sprintf(char *, const char *, ...), snprintf(char *, __SIZE_TYPE__, const char *, ...);
__SIZE_TYPE__ fwrite(const void *, __SIZE_TYPE__, __SIZE_TYPE__, void *);
double drand48(void); long clock(void), time(long *);
struct box { int n; } box(int n) { if (n) return (struct box){n}; }
long lround(double), lrint(double);
int *kept; void keep(int *p) { kept = p; } void set(const int *p) { *(int *)p = 1; }
int get(const int *p) { return *p; }
int half(int n) { if (n) return n / 2; } int twice(int n) { half(0); return 2 * n; }
";

fn program(body: &str) -> Project {
    Project::new(&format!(
        "{DECLARATIONS} int main(void) {{ int n = any_int(); {body} return 0; }}"
    ))
}

/// The `valid` bodies are safe, and the `invalid` ones fail with this message.
#[track_caller]
fn tells_apart(message: &str, invalid: &[&str], valid: &[&str]) {
    for body in invalid {
        let result = program(body).expect("unsafe", "");
        let found = result["violation"]["message"].as_str().unwrap();
        assert!(found.contains(message), "{body}: {found}");
    }
    for body in valid {
        program(body).expect("safe", "");
    }
}

#[test]
fn a_local_dies_with_its_block() {
    tells_apart(
        "dangling",
        &[
            "int *p; { int x; p = &x; } *p = 1;",
            "{ int x[3]; keep(x + 1); } *kept = 1;",
            "int *p; { int x = 1; p = &x; if (n) goto out; return 0; } out: return *p;",
            "int *p = 0; again: if (p) *p = 1; else { int x; p = &x; goto again; }",
            "int *p = 0; for (int i = 0; i < 2; i++) { int x = i; if (p) *p = 1; p = &x; }",
            "int *p = 0; if (n) p = &(int){1}; if (p) *p = 2;",
            "int *p; switch (n) { int x; default: p = &x; break; } *p = 1;",
            "int *p = 0; { int x; top: if (p) goto out; p = &x; goto top; } out: *p = 1;",
        ],
        &[
            "{ int x; keep(&x); *kept = 1; assert(x == 1); }",
            "{ int *p = 0; top: if (p) return *p; int x = 1; p = &x; goto top; }",
            "switch (n) { int x; case 1: keep(&x); x = 2; assert(*kept == 2); }",
            "while (any_int()) { int x = n; keep(&x); if (*kept) continue; assert(!x); }",
            "{ const int x = 1; keep((int *)&x); goto in; { in: assert(*kept); } }",
            "void *to = &&in; { int x = 1; keep(&x); goto *to; in: assert(*kept); }",
        ],
    );
    let project = program("int *p; { int x; p = &x; } *p = 1; assert(n == n);");
    project.write("deref.prp", "CHECK( init(main()), LTL(G valid-deref) )");
    project.expect("unsafe", "--property deref.prp");
    project.expect("unknown", "--property reach");
    program("{ int *p = 0; top:; int x; if (p) return *p; x = 1; p = &x; goto top; }")
        .expect("unsafe", "");
}

#[test]
fn a_missing_result_must_not_be_used() {
    tells_apart(
        "did not return",
        &[
            "n = half(n);",
            "int (*f)(int) = n ? twice : half; return f(0);",
        ],
        &[
            "half(n); n ? half(0) : half(0); n = (half(0), 1);",
            "if (n) n = half(n);",
            "int (*f)(int) = n ? twice : half; return f(1);",
        ],
    );
}

#[test]
fn no_value_is_left_from_an_earlier_life() {
    tells_apart(
        "uninitialized",
        &[
            "for (int i = 0; i < 2; i++) { if (i) goto in; int x = 1; in: assert(x); }",
            "for (int i = 0; i < 2; i++) switch (i) { int x; case 0: x = 1; break; case 1: assert(x); }",
            "for (int i = 0; i < 2; i++) { int x = i ? x : 1; assert(x); }",
            "for (int i = 1; i >= 0; i--) assert(box(i).n);",
        ],
        &[
            "{ int x = 1, i = 0; again: assert(x); if (!i++) goto again; }",
            "{ const void *const self = &self; assert(self == &self); } box(0);",
            "char a[2]; fwrite(a, 2, 1, 0);",
        ],
    );
}

#[test]
fn chance_and_time_are_inputs() {
    program("long t, c = clock(); assert(drand48() < 1 && clock() >= c); long now = time(&t); assert(now == t);").expect("safe", "");
    program("assert(drand48() != 0.5);").expect("unsafe", "");
    program("assert(clock() == clock());").expect("unsafe", "");
}

#[test]
fn copies_must_not_overlap() {
    let text = |rest| format!("char a[16] = \"abc\"; {rest}");
    let invalid = [
        "assume(n >= 0 && n <= 4); memcpy(a + n, a + 8, 5);",
        "memcpy(a + 3, a, 4);",
        "strcpy(a + 3, a);",
        "strcpy(a, a + 1);",
        "strncpy(a, a + 2, 3);",
        "strcat(a, a + 2);",
    ];
    let valid = [
        "assume(n >= 0 && n <= 4); memcpy(a + n, a + 8, 4); memcpy(a, a, 0);",
        "memmove(a + 1, a, 4);",
        "strcpy(a + 4, a); strcpy(a, a + 4); strncpy(a + 4, a, 9); strcat(a + 4, a);",
    ];
    tells_apart(
        "overlap",
        &invalid.map(text).each_ref().map(String::as_str),
        &valid.map(text).each_ref().map(String::as_str),
    );
}

#[test]
fn zero_has_no_count_of_zeros() {
    tells_apart(
        "zeros of zero",
        &["__builtin_clz(n);", "return __builtin_ctzll(n);"],
        &["if (n) __builtin_clz(n); __builtin_ffs(n);"],
    );
}

#[test]
fn a_constant_local_is_written_once() {
    tells_apart(
        "constant is written",
        &[
            "const int c = 0; *(int *)&c = 1;",
            "set(&(const int){0});",
            "const int c[2] = {n}; if (n == 7) set(c + 1);",
            "{ const int c = 0; keep((int *)&c); *kept = 1; }",
        ],
        &["for (int i = 0; i < 3; i++) { const int c[2] = {n ? i : 0}; get(c); } set(&n);"],
    );
}

#[test]
fn printed_strings_are_read() {
    tells_apart(
        "",
        &[
            "char a[2] = \"ab\"; printf(\"%d %s\", n, a);",
            "char a[2]; puts(a);",
            "char a[2]; fwrite(a, 1, 3, 0);",
            "printf(\"%5.1f %s\", 1.0, n ? \"a\" : 0);",
            "const char *format = \"%d %d\"; printf(format, n);",
        ],
        &["char a[2] = \"ab\"; printf(\"%%s %Lg %lld %.2s %-*.*s\", 1.0L, 1LL, a, 3, 1, a);"],
    );
}

#[test]
fn arguments_fit_their_format() {
    tells_apart(
        "format",
        &[
            r#"printf("%d", 1.5);"#,
            r#"printf("%f", n);"#,
            r#"printf("%ld", n);"#,
            r#"printf("%*d", n);"#,
        ],
        &[r#"printf("%5.2f%% %hhd %zu %p %c %Le\0%d", 1.5f, n, sizeof n, &n, 'a', 1.0L);"#],
    );
}

#[test]
fn pointers_into_two_objects_have_no_order() {
    tells_apart(
        "different objects",
        &[
            "int a, b; return &a < &b;",
            "int a[2], b[2], *p = n ? a : b; return p - a;",
        ],
        &["int a[2], b[2], *p = n ? a : b, *q = p + 2; assert(q - p == 2 && p < q);"],
    );
}

#[test]
fn rounding_and_initializers_must_fit() {
    tells_apart(
        "does not fit",
        &[
            "lround(any_double());",
            "lrint(0x1p63);",
            "static int g = 1e30; return g;",
        ],
        &["lrint(-0x1p63); static int g = 2147483647.5; return g;"],
    );
}

#[test]
fn a_subscript_stays_within_its_member() {
    tells_apart(
        "subscript",
        &[
            "struct { int a[2]; } s[2]; s[0].a[2] = 1;",
            "struct { int a[2], b; } s; *(s.a + 2) = 1;",
            "struct { int a[2], b[2]; } s; set(&s.a[3]);",
        ],
        &[
            "struct { int a[2], b; } s; keep(&s.a[2]);",
            "struct { int n, a[1]; } *s = malloc(16); s->a[2] = 1;",
        ],
    );
}

#[test]
fn objects_may_touch_and_be_reused() {
    for body in [
        "int a, b; assert(&a + 1 != &b);",
        "void *p = malloc(4); free(p); assert(p != malloc(4));",
    ] {
        assert_ne!(
            main_with(body).json("--verdict-only")["verdict"],
            "safe",
            "{body}"
        );
    }
    main_with("int a, b[2]; assert(&a + 1 != &b[1] && &a != b && &a + 1);").expect("safe", "");
}

#[test]
fn a_weak_symbol_may_be_missing() {
    let with = |claim| {
        Project::new(&format!(
            "void hook(void) __attribute__((weak)); int main(void) {{ assert({claim}); }}"
        ))
    };
    with("hook").expect("unsafe", "");
    with("!hook").expect("unsafe", "");
    with("!hook == !hook").expect("safe", "");
}

#[test]
fn a_failure_that_needs_an_address_says_so() {
    let notes = |body| main_with(body).expect("unsafe", "")["notes"].to_string();
    assert!(notes("int a; assert((long)&a % 4 == 1);").contains("where objects lie"));
    assert!(!notes("int a; assert(!&a);").contains("where objects lie"));
}

#[test]
fn another_library_agrees_with_itself() {
    let with = |claim| {
        Project::new(&format!(
            "float e(float x) {{ return expf(x); }} void f(float x) {{ assert({claim}); }}"
        ))
    };
    let options = "--function f --range x=0..1 --libm-ulps 2";
    with("expf(x) == (expf(2), e(x))").expect("safe", options);
    with("e(x) <= e(x + 0x1p-23f)").expect("unsafe", options);
    assert_eq!(with("e(x) < 3").expect("safe", options)["checks"], 2);
    with("e(0) >= 1").expect("unsafe", options);
}

#[test]
fn output_that_counts_is_not_ignored() {
    let with = |format| {
        program(&format!(
            "int count = 0; const char *format = \"{format}\"; printf(format, &count); assert(!count);"
        ))
    };
    with("ab%n").expect("unknown", "--property reach");
    with("ab%p").expect("safe", "--property reach");
}

#[test]
fn a_formatted_text_is_any_that_fits() {
    program("char a[12]; assert(sprintf(a, \"%d\", n) < 12); puts(a);").expect("safe", "");
    program("char a[4]; snprintf(a, 4, \"%g %s\", 1.5, \"abc\"); puts(a);").expect("safe", "");
    program("char a[11]; sprintf(a, \"%d\", n);").expect("unsafe", "");
    program("char a[12]; sprintf(a, \"%d\", 7); assert(*a == '7');").expect("safe", "");
}

#[test]
fn what_is_scanned_is_an_input() {
    let read = "double x; short k; int count = scanf(\"%lf, %hd\", &x, &k);";
    program(&format!(
        "{read} assert(count >= -1 && count <= 2); if (count == 2) return k + !x;"
    ))
    .expect("safe", "");
    program(&format!(
        "{read} if (count == 2) assert(x != 2.5 || k != -3);"
    ))
    .expect("unsafe", "");
    program(&format!("{read} if (count == 1) return k;")).expect("unsafe", "");
    program("char a[4]; scanf(\"%s\", a);").expect("unsafe", "");
    for (scanned, verdict) in [
        ("x > 1e308 && k == 5", "unsafe"),
        ("x == 0 && k == 5", "unsafe"),
        ("x == 1 && k == -1", "unsafe"),
        ("x == 1 && k == 5", "safe"),
    ] {
        let check = format!("if (count == 2 && {scanned}) assert(!*__errno_location());");
        program(&format!("int *__errno_location(void); {read} {check}")).expect(verdict, "");
    }
}
