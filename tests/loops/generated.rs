//! Seeded programs with nested loops, jumps, calls and arrays. A native build tosses their coins in
//! every way, and finds the greatest value that they observe. A check that this value fails must
//! not be proved; one that it just passes often is.

use crate::{allowance, fail_to_prove, work_of_proof};
use fastrand::Rng;
use std::ops::Range;
use std::process::Command;

/// Runs `subjects` on all sequences of some tosses, and prints the greatest value of each.
const EXPLORER: &str = r#"
#include <setjmp.h>
#include <stdio.h>
enum { TOSSES = 13 };
static jmp_buf out; static unsigned coins, tossed; static float most;
static int coin(void) { if (tossed == TOSSES) longjmp(out, 1); return coins >> tossed++ & 1; }
static void observe(float value) { if (value > most) most = value; }
static void explore(void (*subject)(void)) {
  most = -1e30f;
  for (coins = 0; coins < 1 << TOSSES; coins++) { tossed = 0; if (!setjmp(out)) subject(); }
  printf("%a\n", most > 1e30f ? 1e30f : most);
}
"#;

const HELPERS: &str = "
static void damp(float *p, float by) { while (coin()) *p = *p * 0.5f + by; }
static float limit(float value) { if (value > 3) return 3; return value < -3 ? -3 : value; }
";

/// The work for a bound that may or may not hold.
const LIMIT: f64 = 0.05;

struct Writer {
    random: Rng,
    names: u32,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn place(&mut self) -> &'static str {
        self.pick(&[
            "x",
            "x",
            "y",
            "y",
            "a[0]",
            "a[1]",
            "a[n & 3]",
            "*p",
            "big[n * 2 + flag]",
            "big[2]",
        ])
    }

    fn value(&mut self) -> String {
        let (a, b, constant) = (
            self.place(),
            self.place(),
            self.pick(&["0.3f", "-0.7f", "1", "2.5f"]),
        );
        match self.random.u8(..8) {
            0 => constant.into(),
            1 => a.into(),
            2 => format!("{a} + {constant}"),
            3 => format!("limit({a} - {b} * {constant})"),
            4 => format!("(n & 7) * {constant}"),
            5 => format!("limit({a} * {b})"),
            _ => format!("0.6f * {a} - 0.3f * {b} + {constant}"),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.u8(..6) {
            0 => format!("{} < {}", self.place(), self.place()),
            1 => format!("{} > 1", self.place()),
            2 => self.pick(&["flag", "!flag", "n < 3", "n == 4"]).into(),
            _ => "coin()".into(),
        }
    }

    fn block(&mut self, depth: u32, in_loop: bool) -> String {
        (0..self.random.u8(1..4))
            .map(|_| self.statement(depth, in_loop))
            .collect()
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        match self.random.u8(..if depth == 0 { 10 } else { 15 }) {
            0 => self
                .pick(&["n++;", "n += 100;", "n = 0;", "flag = !flag;", "flag = 1;"])
                .into(),
            1 if in_loop => format!(
                "if ({}) {};",
                self.condition(),
                self.pick(&["break", "continue", "goto end"])
            ),
            2 => format!("observe({});", self.place()),
            3 if depth > 0 => format!("damp(&{}, {});", self.place(), self.value()),
            4 if self.random.u8(..4) == 0 => format!("p = &{};", self.place()),
            10..13 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.condition(),
                self.block(depth - 1, in_loop),
                self.block(0, in_loop)
            ),
            13.. => self.repetition(depth - 1),
            _ => format!("{} = {};\n", self.place(), self.value()),
        }
    }

    /// A loop that tosses a coin in each iteration, so that every explored run ends.
    fn repetition(&mut self, depth: u32) -> String {
        self.names += 1;
        let (name, kind) = (self.names, self.random.u8(..5));
        let (body, rest) = (self.block(depth, kind != 4), self.block(0, kind != 4));
        match kind {
            0 => format!("while (coin()) {{ {body} {rest} }}\n"),
            1 => format!("do {{ {body} {rest} }} while (coin());\n"),
            2 => format!("for (int i = 0; i < 6; i++) {{ if (coin()) {{ {body} }} {rest} }}\n"),
            3 => {
                format!("if (coin()) goto in{name}; while (coin()) {{ {body} in{name}: {rest} }}\n")
            }
            _ => format!("again{name}: {body} if (coin()) {{ {rest} goto again{name}; }}\n"),
        }
    }
}

fn subject(seed: u64) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        names: 0,
    };
    let (first, second) = (writer.repetition(1), writer.statement(1, false));
    format!(
        "static void subject{seed}(void) {{
  float x = 0, y = 1, a[4] = {{0.5f, -1}}, big[600] = {{0}}, *p = &y; unsigned char n = 0; int flag = 0;
  {first} {second}
  end: observe({});
}}
",
        writer.place()
    )
}

fn greatest_values(seeds: Range<u64>) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (
        folder.path().join("explore.c"),
        folder.path().join("explore"),
    );
    let subjects: String = seeds.clone().map(subject).collect();
    let calls: String = seeds
        .map(|seed| format!("explore(subject{seed});"))
        .collect();
    std::fs::write(
        &source,
        format!("{EXPLORER}{HELPERS}{subjects}int main(void) {{ {calls} }}"),
    )
    .unwrap();
    let compiler = Command::new("cc")
        .args(["-O0", "-ffp-contract=off", "-o"])
        .args([&binary, &source])
        .status();
    assert!(compiler.unwrap().success());
    let output = Command::new(&binary).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(String::from)
        .collect()
}

fn check(seeds: Range<u64>) {
    let mut proved = 0;
    for (seed, most) in seeds.clone().zip(greatest_values(seeds.clone())) {
        let program = |beyond: &str| {
            format!(
                "int __VERIFIER_nondet_int(void); void reach_error(void);
static int coin(void) {{ return __VERIFIER_nondet_int(); }}
static void observe(float value) {{ if (value {beyond} {most}f) reach_error(); }}
{HELPERS}{}int main(void) {{ subject{seed}(); }}
",
                subject(seed)
            )
        };
        let twin = work_of_proof(&program(">"), LIMIT);
        // With no value observed, the bound is not one that a run reaches.
        if !most.starts_with("-0x1.93e594p+99") {
            fail_to_prove(&program(">="), twin.map_or(LIMIT, allowance));
        }
        proved += u64::from(twin.is_some());
    }
    println!("{proved} bounds of {seeds:?} are proved");
    assert!(
        10 * proved >= seeds.end - seeds.start,
        "only {proved} bounds are proved"
    );
}

#[test]
fn no_reached_value_is_ruled_out() {
    check(0..40);
}

#[test]
#[ignore = "long"]
fn long_no_reached_value_is_ruled_out() {
    check(40..1000);
}
