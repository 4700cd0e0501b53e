//! Step functions with many signals, which are proved in slices.

use crate::{PRELUDE, allowance, fail_to_prove, work_of_proof};

/// A loop that filters so many signals in one `struct`. Each but every fourth follows the one before,
/// and a shared mode can hold them all. `step` may replace the update of one.
fn program(count: usize, step: impl Fn(usize) -> Option<&'static str>) -> String {
    let members: String = (0..count).map(|at| format!("float s{at};")).collect();
    let signal = |at: usize| {
        let source = match at % 4 {
            0 => "input(-1, 1)".into(),
            _ => format!("all.s{}", at - 1),
        };
        let update = step(at).unwrap_or("if (mode) SELF = 0.5f * SELF + 0.25f * SOURCE;");
        format!("{update} check(SELF <= 0.6f);\n")
            .replace("SELF", &format!("all.s{at}"))
            .replace("SOURCE", &source)
    };
    let body: String = (0..count).map(signal).collect();
    format!(
        "{PRELUDE}struct {{ {members} }} all; int mode, ticks;
         int main(void) {{ for (;;) {{ mode = coin(); ticks += ticks < 5000; {body} }} }}"
    )
}

#[test]
fn the_work_of_a_proof_is_in_proportion_to_the_signals() {
    let work = |count| work_of_proof(&program(count, |_| None), crate::AMPLE).unwrap();
    let (few, many) = (work(120), work(1200));
    assert!(many < 15.0 * few, "{few}, {many}");
}

#[test]
fn one_late_fault_among_many_signals_is_not_proved_away() {
    let work = allowance(work_of_proof(&program(64, |_| None), crate::AMPLE).unwrap());
    for faulty in [0, 29, 63] {
        for fault in [
            "SELF += 1e-4f;",
            "if (ticks > 4000) SELF = 1;",
            "if (!(ticks < 4000 || mode)) SELF = 1;",
            "if (ticks == 5000) SELF = all.s44 * 2;",
            "if (all.s8 > 0.49f && ticks > 99) reach_error();",
            "for (int i = 0; i < ticks; i++) SELF = i * 2e-4f;",
        ] {
            fail_to_prove(&program(64, |at| (at == faulty).then_some(fault)), work);
        }
    }
}
