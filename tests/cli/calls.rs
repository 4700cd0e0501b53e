//! An init, repeated calls, and the conditions around them.

use crate::support::{Project, run_in};
use serde_json::Value;

const FILTER: &str = "#define CUTOFF 80
    struct lp { float k, y; };
    void start(struct lp *f, float hz) { f->k = hz / (hz + 159.f); f->y = 0; }
    float step(struct lp *f, float x) { return f->y += f->k * (x - f->y); }";

const WINDUP: &str = "static float sum; short step(float e) { sum += e; return (short)sum; }";

fn assumes(result: &Value, text: &str) -> bool {
    result["assumptions"].to_string().contains(text)
}

#[track_caller]
fn confirm(project: &Project, options: &str) {
    let result = project.expect("unsafe", &format!("{options} --confirm-native"));
    assert_eq!(result["native"]["confirmed"], true, "{result:#}");
}

#[test]
fn a_filter_is_bounded_for_ever_after_its_init() {
    let project = Project::new(FILTER);
    let run = "--function step --range x=-20..20 --property overflow";
    project.expect("unsafe", run);
    let run = format!("{run} --init 'start(f, CUTOFF);' --repeat forever");
    let result = project.expect(
        "safe",
        &format!("{run} --ensure 'result <= 21 && -21 <= f->y'"),
    );
    assert!(
        assumes(&result, "`start(f, CUTOFF);` runs first"),
        "{result:#}"
    );
    let result = project.expect("unsafe", &format!("{run} --ensure 'result <= 19'"));
    assert_eq!(result["violation"]["file"], "--ensure");
    assert!(result["failing_call"].as_u64() >= Some(8), "{result:#}");
    confirm(&project, &format!("{run} --ensure 'result <= 19'"));
}

#[test]
fn the_failing_call_is_counted_exactly() {
    let project = Project::new(WINDUP);
    let run = "--function step --range e=0..1000 --initial-state --repeat";
    project.expect("safe", &format!("{run} 32"));
    let result = project.expect("unsafe", &format!("{run} 33"));
    assert_eq!(result["failing_call"], 33);
    assert_eq!(result["inputs"][32]["call"], 33);
    let text = project.run(&format!("{run} forever --verdict-only")).stdout;
    assert!(text.contains("float e in calls 1 to 33 = 1000"), "{text}");
    confirm(&project, &format!("{run} forever"));

    let counter = Project::new("static int n; void tick(void) { assert(++n < 500); }");
    let run = "--function tick --initial-state --repeat forever";
    assert_eq!(counter.expect("unsafe", run)["failing_call"], 500);
    confirm(&counter, run);
}

#[test]
fn what_has_a_range_and_is_not_written_is_new_in_each_call() {
    let project = Project::new(
        "void *memset(void *, int, __SIZE_TYPE__);
         struct io { float in, last; int calls; } io;
         struct pair { float a, b; };
         static void note(struct io *p, float x) { assert(!p->calls || x == p->last); p->last = x, p->calls = 1; }
         void clear(struct io *p) { memset(p, 0, sizeof *p); }
         void global(void) { note(&io, io.in); }
         void pointer(struct io *p) { note(p, p->in); }
         void record(struct pair r) { note(&io, r.b); r.a = 0; }
         void array(const float *v, int n) { if (n > 1) note(&io, v[1]); }",
    );
    for options in [
        "global --init 'clear(&io)' --range io.in=0..1",
        "pointer --init 'clear(p)' --range 'p->in=0..1'",
        "record --initial-state",
        "array --initial-state --length v=n --range n=0..2 --range v=0..1",
    ] {
        project.expect("safe", &format!("--function {options} --repeat 1"));
        confirm(&project, &format!("--function {options} --repeat 2"));
    }
    project.expect("safe", "--function pointer --init 'clear(p)' --repeat 3");
}

#[test]
fn what_the_function_writes_is_state() {
    let project = Project::new(
        "struct s { float u[2], y; };
         void zero(struct s *p) { p->y = 0; }
         void step(struct s *p) { assert(p->y < 3); p->y += p->u[1]; }",
    );
    let run = "--function step --range p=0..1";
    let result = project.expect("safe", &format!("{run} --repeat 2"));
    assert!(
        assumes(&result, "only for the first call: `p->y`"),
        "{result:#}"
    );
    project.expect("unsafe", &format!("{run} --repeat 3"));
    // A range holds at the first call, whatever the init has left there.
    confirm(&project, "--function step --range p=0..5 --init 'zero(p)'");
}

#[test]
fn a_pointer_that_may_lead_to_an_input_does_not_freeze_it() {
    let project = Project::new(
        "float in, scratch; static float last; static int calls;
         static void put(float *p, float x) { if (p != &in) *p = x; }
         void step(void) { put(&in, 0); put(&scratch, 0); assert(!calls || in == last); last = in, calls = 1; }",
    );
    confirm(
        &project,
        "--function step --initial-state --range in=0..1 --repeat 2",
    );
}

#[test]
fn an_init_takes_inputs_and_starts_from_the_initial_values() {
    let project = Project::new(FILTER);
    let run = "--function step --init 'start(f, hz)' --range x=0..1 --ensure 'result <= 1'";
    project.expect("safe", &format!("{run} --range hz=1..1000"));
    confirm(&project, &format!("{run} --range hz=-1000..1000"));
    assert!(project.refusal(run).contains("give it a --range"));

    let project = Project::new(
        "int n = 3, m; void start(void) { m = n++; } void f(void) { assert(m == 3); }",
    );
    project.expect("safe", "--function f --init 'start()'");
}

#[test]
fn conditions_see_the_arguments_as_they_were_passed() {
    let project = Project::new(
        "struct v { float x, y; };
         struct v swap(struct v a, float k) { float t = a.x; a.x = a.y, a.y = t, k = 0; return a; }
         float root(float a, float b) { return sqrtf(a - b); }",
    );
    project.expect(
        "safe",
        "--function swap --range k=1..2 --ensure 'result.x == a.y && k >= 1'",
    );
    confirm(&project, "--function swap --ensure 'result.x == a.x'");
    project.expect("unsafe", "--function root --range a=0..1 --range b=0..1");
    // What overflows in a condition is no failure of the program.
    let run = "--function root --range a=0..9 --range b=0..9 --property nan --property overflow";
    project.expect(
        "safe",
        &format!("{run} --assume 'a >= b && a * 1e38f >= 0'"),
    );
}

#[test]
fn a_bad_clause_is_refused_with_its_place() {
    let project = Project::new(&format!(
        "{FILTER} struct box {{ float *p; }}; float store;
         void link(struct box *b) {{ b->p = &store; }} int get(struct box *b) {{ return *b->p; }}"
    ));
    for (options, message) in [
        ("--assume 'x > 1 && x < 0'", "contradict"),
        ("--assume 0 --ensure x --property reach", "contradict"),
        ("--ensure 'result = 1'", "cannot assign"),
        ("--ensure 'result > 0, 1'", "comma"),
        ("--ensure 'result < limit'", "--ensure:1:10"),
        ("--assume 'result > 0'", "result"),
        ("--assume 'x) || (1'", "closes nothing"),
        ("--assume ''", "expected"),
        ("--init 'strat(f, 1)'", "declares no function `strat`"),
        ("--init 'start(f)'", "takes 2 arguments"),
        ("--repeat 0", "forever"),
    ] {
        let refusal = project.refusal(&format!(
            "--function step --range x=0..9 --range f=0..1 {options}"
        ));
        assert!(refusal.contains(message), "{options}: {refusal}");
    }
    let refusal = project.refusal("--function get --init 'link(b)' --range 'b->p=0..1'");
    assert!(refusal.contains("replaces a pointer"), "{refusal}");
}

#[test]
fn a_search_follows_each_call() {
    let project = Project::new(
        "static float sum; void start(void) { sum = 1; } float add(float x) { return sum += x; }",
    );
    let search = |options: &str| {
        let common =
            "search a.c --function add --init 'start()' --range x=0..1e-7 --effort 0.02 --json";
        run_in(project.folder(), &format!("{common} {options}"))
    };
    assert_eq!(search("--max-ulps 1").code, 0);
    let run = search("--repeat 4 --max-ulps 1");
    assert_eq!(
        (run.code, &run.json()["worst"]["inputs"][3]["call"]),
        (1, &4.into()),
        "{}",
        run.stdout
    );
    assert_eq!(search("--repeat forever").code, 2);
}
