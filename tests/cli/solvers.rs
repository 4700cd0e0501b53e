//! Back ends, encodings, and queries as files.

use crate::support::{Project, command, main_with};
use std::process::Command;

/// Safe with a limit of 4, and unsafe with less.
fn square_at_most(limit: &str) -> Project {
    main_with(&format!(
        "float x = any_float(); assume(x >= 0 && x <= 2); assert(x * x <= {limit});"
    ))
}

fn has_z3() -> bool {
    let found = Command::new("z3")
        .arg("--version")
        .output()
        .is_ok_and(|output| output.status.success());
    if !found {
        crate::support::skip("z3 is not installed");
    }
    found
}

#[test]
fn invariants_are_tried_on_a_hard_question_only_if_a_loop_varies() {
    for (turns, is_tried) in [("3", false), ("3 && any_int()", true)] {
        let project = crate::support::main_with(&format!(
            "unsigned a = any_int(), b = any_int();
            for (int i = 0; i < {turns}; i++) a++;
            assert((unsigned long)a * b != 2305843009213693951); /* a prime */"
        ));
        let result = project.json("--verdict-only --stats --jobs 1 --work 0.2");
        let stages = result["stats"].to_string();
        assert_eq!(stages.contains("invariants"), is_tried, "{result}");
    }
}

#[test]
fn a_median_filter_is_decided_on_ranks() {
    let median = |place| {
        crate::support::main_with(&format!(
            "double v[7], w[7]; int below = 0;
            for (int i = 0; i < 7; i++) {{ w[i] = v[i] = any_double(); assume(v[i] == v[i]); }}
            for (int i = 0; i < 4; i++) for (int j = i + 1; j < 7; j++)
              if (w[j] < w[i]) {{ double t = w[i]; w[i] = w[j]; w[j] = t; }}
            for (int i = 0; i < 7; i++) below += v[i] <= w[{place}];
            assert(below >= 4);"
        ))
    };
    assert_eq!(median(3).expect("safe", "--work 20")["engine"], "sat");
    median(2).expect("unsafe", "--work 20");
}

#[test]
fn each_back_end_decides() {
    let built_in = ["cadical", "varisat"];
    let external = ["z3", "z3 --encoding native"]
        .into_iter()
        .filter(|_| has_z3());
    for solver in built_in.into_iter().chain(external) {
        let options = format!("--engine sat --solver {solver}");
        square_at_most("4").expect("safe", &options);
        square_at_most("0x1.fffffep1f").expect("unsafe", &options);
    }
}

#[test]
fn a_missing_solver_is_an_error_even_if_it_is_not_needed() {
    let project = main_with("");
    project.write(
        "b.i",
        "void reach_error(void); int main(void) { if (0) reach_error(); }",
    );
    let output = command(project.folder(), "b.i --solver cvc5")
        .env("PATH", project.folder())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot run `cvc5`"));
}

#[test]
fn a_second_opinion_owes_nothing_to_ranges() {
    let squares = main_with("float x = (unsigned char)any_int(); assert(x * x <= 65025);");
    for project in [square_at_most("4"), squares] {
        let clauses = project.run("--emit dimacs").stdout.lines().count();
        assert!(clauses > 500, "{clauses} clauses hold no multiplier");
        let result = project.expect("safe", "--engine sat --stats");
        assert!(result["stats"].to_string().contains("\"sat\""), "{result}");
    }
}

#[test]
fn native_floats_need_a_solver_that_has_them() {
    for options in ["--encoding native", "--encoding native --emit dimacs"] {
        assert!(
            square_at_most("4")
                .refusal(options)
                .contains("no floats of its own")
        );
    }
}

#[test]
fn an_emitted_query_is_satisfiable_if_a_run_fails() {
    if !has_z3() {
        return;
    }
    for (limit, answer) in [("4", "unsat"), ("0x1.fffffep1f", "sat")] {
        let project = square_at_most(limit);
        for (options, file) in [
            ("dimacs", "q.dimacs"),
            ("smt2", "q.smt2"),
            ("smt2 --encoding native", "q.smt2"),
        ] {
            let run = project.run(&format!("--emit {options}"));
            assert_eq!(run.code, 0, "{}", run.stderr);
            project.write(file, &run.stdout);
            let output = Command::new("z3")
                .arg(project.folder().join(file))
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stdout).to_lowercase();
            assert!(
                said.trim_start_matches("s ").starts_with(answer),
                "{options}: {said}"
            );
        }
    }
}

#[test]
fn a_cut_loop_is_pointed_out() {
    let project = main_with("int n = 0; while (any_int()) n++; assert(n < 50);");
    assert!(
        project
            .run("--emit smt2 --unwind 3")
            .stderr
            .contains("more than 3 times")
    );
}
