//! Inputs without a harness: `--function`, `--stub`, volatile globals and `main`'s parameters.

use crate::support::Project;

pub fn names(result: &serde_json::Value) -> Vec<&str> {
    result["inputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|input| input["name"].as_str().unwrap())
        .collect()
}

#[test]
fn floats_are_finite_unless_a_range_says_otherwise() {
    let project = Project::new("void f(float x) { assert(x - x == 0); }");
    let result = project.expect("safe", "--function f");
    assert!(
        result["assumptions"]
            .to_string()
            .contains("any finite value")
    );
    project.expect("safe", "--function f --range x=0..1e300");
    project.expect("unsafe", "--function f --range x=0..inf");
}

#[test]
fn ends_are_rounded_as_constants_are() {
    let project = Project::new("void f(float x, int n) { assert(x != 0.1f || n != 2); }");
    project.expect("unsafe", "--function f --range x=0..0.1 --range n=1.5..2.5");
    project.expect("safe", "--function f --range n=2.1..1e30");
}

#[test]
fn ranges_reach_elements_and_fields() {
    let project = Project::new(
        "struct s { float gain, taps[2]; int mode : 3; _Bool on; struct { double d; } *next; };
         void f(struct s *p) { assert(p->gain + p->taps[0] + p->taps[1] + p->next->d <= 13 && p->on < 2); }",
    );
    let options = "--function f --range p=0..1 --range 'p->taps[1]=0..10'";
    project.expect("safe", options);
    let result = project.expect("unsafe", &format!("{options} --range p.next=0..2"));
    assert_eq!(
        names(&result),
        [
            "p->gain",
            "p->taps[0]",
            "p->taps[1]",
            "p->mode",
            "p->on",
            "p->next->d"
        ]
    );
}

#[test]
fn records_are_passed_and_returned_by_value() {
    let project = Project::new(
        "struct v { float x, y; }; struct v f(struct v a) { assert(a.x <= a.y); return a; }",
    );
    project.expect("safe", "--function f --range a.x=0..1 --range a.y=1..2");
    assert_eq!(
        names(&project.expect("unsafe", "--function f")),
        ["a.x", "a.y"]
    );
}

#[test]
fn lengths_are_numbers_or_parameters() {
    let project = Project::new(
        "float f(const float *a, int n) { float sum = 0; for (int i = 0; i < n; i++) sum += a[i]; assert(sum <= 3); return sum; }",
    );
    let options = |rest| format!("--function f --range a=0..1 {rest}");
    project.expect("safe", &options("--range n=0..3 --length a=n"));
    assert_eq!(
        project.expect("unsafe", &options("--range n=0..4 --length a=n"))["violation"]["property"],
        "reach"
    );
    assert_eq!(
        project.expect("unsafe", &options("--range n=0..3 --length a=2"))["violation"]["property"],
        "undefined"
    );
    assert!(
        project.expect("unsafe", &options("--range n=0..3"))["notes"]
            .to_string()
            .contains("--length")
    );
    let past = Project::new("float f(const float *a, int n) { return a[n]; }");
    past.expect("unsafe", "--function f --range n=1..3 --length a=n");
    Project::new("float f(float a[3]) { return a[2]; }").expect("safe", "--function f");
}

#[test]
fn state_that_can_change_is_an_input() {
    let project = Project::new(
        "static int limit = 3, level; void raise_level(void) { level++; }
         void f(void) { static int calls; assert(level <= limit && calls < 9); calls = 1; }",
    );
    let result = project.expect("unsafe", "--function f");
    assert_eq!(names(&result).len(), 2);
    project.expect("safe", "--function f --initial-state");
    project.expect("safe", "--function f --range level=0..3 --range calls=0..1");
    let table = "static float taps[2] = {1, 2}; float last(float *p) { return *++p; } void f(void) { assert(last(taps) == 2); }";
    Project::new(table).expect("safe", "--function f");
    Project::new(&table.replace("*++p", "(*++p)++")).expect("unsafe", "--function f");
    let aliased = "int level; int *alias = &level; void g(void) { *alias = 9; } void f(void) { assert(level == 0); }";
    Project::new(aliased).expect("unsafe", "--function f");
}

#[test]
fn what_cannot_be_made_up_is_unknown() {
    for source in [
        "int f(void *p) { return *(int *)p; }",
        "struct n { struct n *next; int x; }; int f(struct n *p) { return p->next->x; }",
        "void f(int (*callback)(void)) { assert(callback() != 1); }",
    ] {
        Project::new(source).expect("unknown", "--function f");
    }
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let project = Project::new("void f(float x, unsigned char n, float *p, int m) { assert(x); }");
    for (options, message) in [
        ("", "no `main`"),
        ("--function g", "no function `g`"),
        ("--function f --range y=0..1", "the inputs are: x, n, m, p"),
        ("--function f --range x=1..0", "empty"),
        ("--function f --range x=0..one", "`one` is not a number"),
        ("--function f --range x[=0..1", "not a name"),
        ("--function f --range n=256..300", "holds no value"),
        ("--function f --length x=2", "no pointer"),
        ("--function f --length p=m", "must be an integer parameter"),
        (
            "--function f --length p=99999999999999",
            "past 100000 numbers",
        ),
        ("--function f --stub g", "no such function"),
        ("--length p=1", "--function"),
    ] {
        let refusal = project.refusal(options);
        assert!(refusal.contains(message), "{options}: {refusal}");
    }
}

#[test]
fn a_stub_returns_anything() {
    let project =
        Project::new("float sensor(int); int main(void) { float x = sensor(1); assert(x == x); }");
    assert!(
        project.expect("unknown", "")["reason"]["message"]
            .as_str()
            .unwrap()
            .contains("sensor")
    );
    assert_eq!(
        names(&project.expect("unsafe", "--stub sensor")),
        ["sensor()"]
    );
}

#[test]
fn a_volatile_that_is_never_written_is_read_afresh() {
    let program = |rest| Project::new(&format!("volatile int port; int main(void) {{ {rest} }}"));
    assert_eq!(
        names(&program("assert(port == port);").expect("unsafe", "")),
        ["port", "port"]
    );
    program("port = 1; assert(port == 1);").expect("safe", "");
}

#[test]
fn main_has_arguments() {
    Project::new("int main(int argc, char **argv) { assert(argc > 0); }").expect("safe", "");
    Project::new("int main(int argc, char **argv) { assert(argc < 3); }").expect("unsafe", "");
    let project =
        Project::new("int main(int argc, char **argv) { assert(*argv[0] && !argv[argc]); }");
    project.expect("safe", "--range argc=1");
    assert!(
        project.expect("unknown", "")["reason"]["help"]
            .to_string()
            .contains("argc=1")
    );
}

#[test]
fn a_global_that_no_file_defines_is_an_input() {
    let project = Project::new("extern const int mode; int main(void) { assert(mode != 3); }");
    let result = project.expect("unsafe", "--confirm-native");
    assert_eq!(
        (names(&result), &result["native"]["confirmed"]),
        (vec!["mode"], &true.into())
    );
    Project::new("extern int mode; int main(void) { assert(mode == mode); }").expect("safe", "");
    let unsized_table =
        Project::new("extern float table[]; int main(void) { assert(table[1] != 3); }");
    unsized_table.expect("unknown", "");
    unsized_table.expect("unknown", "--property reach");
}

#[test]
fn a_reserved_name_does_not_make_a_global_the_librarys() {
    Project::new(
        "static int __mode; void set(void) { __mode = 1; } void f(void) { assert(!__mode); }",
    )
    .expect("unsafe", "--function f");
}

#[test]
fn a_declarator_gives_the_length() {
    let last = |index| {
        Project::new(&format!(
            "float f(int n, float a[n][2]) {{ return a[{index}][1]; }}"
        ))
    };
    last("n - 1").expect("safe", "--function f --range n=1..4");
    last("n").expect("unsafe", "--function f --range n=1..4");
    last("n").expect("safe", "--function f --range n=1..4 --length a=5");
    assert!(last("0").refusal("--function f").contains("the length `n`"));
}

#[test]
fn a_length_with_few_values_is_proved_for_each() {
    let sorting = |claim: &str| {
        Project::new(&format!(
            "#include <assert.h>
            static void quick(float *p, int low, int high) {{
              if (low >= high) return;
              float pivot = p[low];
              int i = low - 1, j = high + 1;
              while (i < j) {{
                do i++; while (p[i] < pivot && i < high);
                do j--; while (p[j] > pivot);
                if (i < j) {{ float kept = p[i]; p[i] = p[j]; p[j] = kept; }}
              }}
              quick(p, low, j);
              quick(p, j + 1, high);
            }}
            void sort(float gain, float *p, int n) {{ quick(p, 0, n - 1); assert({claim}); }}"
        ))
    };
    let options = "--function sort --range n=1..4 --length p=n --work 10";
    sorting("n > 0").expect("safe", options);
    sorting("n < 4 || p[3] != 7 * p[0] + gain || p[1] == p[2]").expect("unsafe", options);
}

#[test]
fn a_stub_returns_any_pointer() {
    let with = |body| Project::new(&format!("int *find(void); int main(void) {{ {body} }}"));
    let result = with("assert(find() != 0);").expect("unsafe", "--stub find --confirm-native");
    assert_eq!(result["native"]["confirmed"], true);
    with("assert(find() == find());").expect("unsafe", "--stub find");
    with("int *p = find(); if (p) assert(p != 0);").expect("safe", "--stub find");
    with("int *p = find(); if (p) *p = 1;").expect("unknown", "--stub find");
}

#[test]
fn a_pointer_in_a_global_may_have_its_initial_value() {
    for source in [
        "float *p; void f(void) { if (!p) { p = malloc(4); reach_error(); } }",
        "int a, *p = &a; void set(int *q) { p = q; } void f(void) { a = 0; *p = 1; assert(!a); }",
    ] {
        let project = Project::new(source);
        let result = project.expect("unsafe", "--function f --confirm-native");
        assert!(names(&result).contains(&"p is as initialized"));
        assert_eq!(result["native"]["confirmed"], true);
        project.expect("safe", "--function f --length p=1");
    }
}

#[test]
fn pointers_to_nothing_known_differ() {
    Project::new("void f(void *a, void *b) { assert(a != b); }").expect("safe", "--function f");
}

#[test]
fn a_volatile_that_only_a_handler_writes_is_an_input() {
    let with = |first| {
        Project::new(&format!(
            "volatile int ready; void handler(void) {{ ready = 0; }} int main(void) {{ {first} assert(!ready); }}"
        ))
    };
    with("").expect("unsafe", "");
    with("handler();").expect("safe", "");
}

#[test]
fn what_an_unsupported_construct_may_write_is_an_input() {
    for (verdict, write) in [
        ("unsafe", r#"__asm__("" : "=m"(k));"#),
        ("unsafe", "int old = __sync_fetch_and_add(&k, 1);"),
        ("unsafe", "int *p = &k; __atomic_store_n(p, 1, 0);"),
        ("safe", r#"__asm__("nop");"#),
    ] {
        let source =
            format!("static int k; void g(void) {{ {write} }} void f(void) {{ assert(!k); }}");
        Project::new(&source).expect(verdict, "--function f");
    }
}

#[test]
fn a_length_is_suggested_only_for_the_pointer_that_is_overrun() {
    let project = Project::new(
        "void *memcpy(void *, const void *, __SIZE_TYPE__);
         float f(const float *limit, const float *p, int n) { return p[n] < *limit; }
         void g(const float *limit, float *p) { memcpy(p, (float[2]){*limit}, 8); }",
    );
    let notes = |options: &str| project.expect("unsafe", options)["notes"].to_string();
    for options in ["--function f --range n=1..4", "--function g"] {
        let notes = notes(options);
        assert!(
            notes.contains("'p=N'") && !notes.contains("limit"),
            "{notes}"
        );
    }
    let notes = notes("--function f --range n=1..4 --length p=n");
    assert!(!notes.contains("--length"), "{notes}");
}
