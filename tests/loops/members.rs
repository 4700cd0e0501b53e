//! A large array in one object with other scalars: its pool must neither swallow them nor spare them.

use crate::{PRELUDE, fail_to_prove, prove};

/// A delay line that runs for ever, with some members before and after its samples.
fn delay_line(element: &str, members: &str, wrap: &str, step: &str, claim: &str) -> String {
    format!(
        "{PRELUDE}
        static float level;
        struct line {{ int head; {element} samples[2000]; int count; double gain; float *out; }};
        static void push(struct line *p, {element} x) {{
          p->samples[p->head] = x;
          p->head = (p->head + 1) % {wrap};
        }}
        int main(void) {{
          struct line line = {{ .gain = 0.5, .out = &level, {members} }};
          while (coin()) {{
            {element} oldest = line.samples[line.head];
            push(&line, input(1, 3));
            *line.out = line.gain * oldest;
            {step};
            check({claim});
          }}
        }}"
    )
}

#[test]
fn a_ring_buffer_is_proved_with_its_index_beside_it() {
    for element in ["float", "double", "int"] {
        let claim = "level >= 0 && level <= 1.5 && line.count <= 5000";
        let step = "if (line.count < 5000) line.count++";
        let program = delay_line(element, ".head = 7", "2000", step, claim);
        prove(&program);
    }
}

#[test]
fn what_happens_to_members_and_elements_is_not_missed() {
    let work = prove(&delay_line("float", "", "2000", "", "level <= 1.5"));
    for (members, wrap, step, claim) in [
        ("", "2000", "", "level <= 1.4"),
        ("", "2000", "", "line.head < 1999"),
        ("", "2000", "line.count++", "line.count < 5000"),
        ("", "2000", "", "line.samples[1500] == 0"),
        (".samples[1500] = 9", "2000", "", "level <= 1.5"),
        (
            "",
            "2000",
            "if (line.head == 900) line.gain = 1",
            "level <= 1.5",
        ),
        (
            "",
            "2000",
            "if (line.head == 900) line.samples[5] = 9",
            "level <= 1.5",
        ),
        // These write beyond the array: over `count`, over `gain`, and over `out`.
        ("", "2001", "", "line.count == 0"),
        ("", "2003", "", "line.gain == 0.5"),
        ("", "2005", "line.gain = 0", "line.out == &level"),
    ] {
        let program = delay_line("float", members, wrap, step, claim);
        fail_to_prove(&program, work);
    }
}
