//! Limits on work and memory. `surroundings` tests those on time, and interruption.

use crate::support::main_with;

const ENDLESS: &str = "unsigned long x = 1;\nwhile (x != 0) x = x * 6364136223846793005 + 1442695040888963407;\nreach_error();";

#[test]
fn running_out_of_work_names_the_loop() {
    let reason = &main_with(ENDLESS).expect("unknown", "--work 0.02 --engine execute")["reason"];
    assert!(
        reason["message"]
            .as_str()
            .unwrap()
            .starts_with("out of work; this loop"),
        "{reason}"
    );
    assert_eq!(reason["line"], 3);
}

#[test]
fn a_memory_out_is_unknown() {
    let hoard = "for (int i = 0; i < 100; i++) __builtin_memset(malloc(1 << 20), 1, 1 << 20);";
    let project = main_with(&format!("{hoard} {ENDLESS}"));
    let reason = &project.expect("unknown", "--memory 40")["reason"];
    assert!(
        reason["message"]
            .as_str()
            .unwrap()
            .starts_with("out of memory"),
        "{reason}"
    );
}

#[test]
fn a_repeated_state_ends_an_endless_loop() {
    let project = main_with("float x = 100; for (;;) { x = 0.5f * x + 1; assert(x >= 2); }");
    project.expect("safe", "--engine execute");
}
