//! Harnesses that were written for other verifiers.

use crate::support::Project;

#[test]
fn those_of_cbmc_and_esbmc_work_as_they_are() {
    for tool in ["__CPROVER", "__ESBMC"] {
        let with = |claim| {
            Project::new(&format!(
                "struct state {{ float gain; int n; }} nondet_state(void); float nondet_float(void);
                 int main(void) {{
                   struct state s = nondet_state(); float x = nondet_float();
                   {tool}_assume(s.gain >= 0 && s.gain <= 1 && x == s.gain);
                   {tool}_assert({claim}, \"the square is small\");
                 }}"
            ))
        };
        with("x * x <= 1").expect("safe", "");
        let result = with("x * x < 1").expect("unsafe", "");
        assert!(result["inputs"].to_string().contains("s.gain"));
    }
}

#[test]
fn a_defined_function_is_no_input() {
    Project::new(
        "int nondet_seven(void) { return 7; } int main(void) { assert(nondet_seven() == 7); }",
    )
    .expect("safe", "");
}

#[test]
fn memory_is_filled_with_inputs() {
    let with = |size, claim| {
        Project::new(&format!(
            "void __VERIFIER_nondet_memory(void *, __SIZE_TYPE__); float a[2];
             int main(void) {{ __VERIFIER_nondet_memory(a, {size}); assert({claim}); }}"
        ))
    };
    let result = with("sizeof a", "a[1] != 1.5f").expect("unsafe", "--confirm-native");
    assert!(result["inputs"].to_string().contains("a[1]"));
    assert_eq!(result["native"]["confirmed"], true, "{result:#}");
    with("4", "a[0] != 1.5f").expect("unsafe", "");
    with("4", "a[1] == 0").expect("safe", "");
}
