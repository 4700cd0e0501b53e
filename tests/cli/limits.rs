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
fn a_limit_on_work_names_the_loop() {
    let reason = &main_with(ENDLESS).expect("unknown", "--work 0.05")["reason"];
    let message = reason["message"].as_str().unwrap();
    assert!(message.starts_with("out of work; this loop"), "{reason}");
    assert_eq!(reason["line"], 3);
}

/// Many of these runs at once are each other's load.
#[test]
fn the_result_does_not_depend_on_the_load() {
    let factors = "unsigned a = any_int() & 0xffff, b = any_int() & 0xffff;";
    for (body, verdict) in [
        (
            format!("{factors} assert(a * b != 48611u * 39119u);"),
            "unsafe",
        ),
        (
            format!("{factors} while (any_int()) a ^= 1; assert(a * b != 2147483629);"),
            "unknown",
        ),
    ] {
        let project = main_with(&body);
        let work = if verdict == "unsafe" { 60.0 } else { 0.2 };
        let run = || {
            let mut result = project.expect(verdict, &format!("--jobs 3 --work {work} --stats"));
            let stages = result["stats"].as_array_mut().unwrap();
            stages
                .iter_mut()
                .for_each(|stage| stage["seconds"] = 0.into());
            result
        };
        let results = std::thread::scope(|scope| {
            [(); 10]
                .map(|()| scope.spawn(run))
                .map(|it| it.join().unwrap())
        });
        for result in &results {
            assert_eq!(*result, results[0]);
        }
    }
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
