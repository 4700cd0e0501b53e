//! Every kind of state that a loop can change must be part of its summary. Each of these programs
//! fails, but only after many iterations.

use crate::{PRELUDE, fail_to_prove, prove};

const DECLARATIONS: &str = "
void *malloc(unsigned long), free(void *), *memcpy(void *, const void *, unsigned long);
void *memset(void *, int, unsigned long);
int fesetround(int);
int global, table[2000];
int ticks(void) { static int count; return ++count; }
int one(void) { return 1; }
int two(void) { return 2; }
void deep(int levels) { if (levels) deep(levels - 1); else global++; }
void spin(int *p) { while (coin()) ++*p; }
";

/// What is declared, what happens in the thousandth iteration, and what then no longer holds.
const CHANGES: [[&str; 3]; 22] = [
    ["", "global = 1", "global == 0"],
    ["", "ticks()", "ticks() == 1"],
    ["", "deep(2)", "global == 0"],
    ["", "spin(&global)", "global < 1000"],
    ["", "table[i] = 1", "table[1000] == 0"],
    ["", "table[coin() & 1023] = 1", "table[7] == 0"],
    ["", "memset(table, 1, sizeof table)", "table[1999] == 0"],
    [
        "char bytes[8] = {0};",
        "memset(bytes, 1, coin() & 7)",
        "bytes[5] == 0",
    ],
    ["int a = 0, b = 1, *p = &a;", "p = &b", "*p == 0"],
    ["int a = 0, b = 0, *p = &a;", "p = &b", "(*p = 1, b == 0)"],
    ["int a[2] = {0, 1}, *p = a;", "p++", "*p == 0"],
    ["int a = 0, *p = 0;", "p = &a", "p == 0"],
    ["int a, b, *p = &a;", "p = &b", "p != &b"],
    ["int (*f)(void) = one;", "f = two", "f() == 1"],
    [
        "int *p = malloc(4); *p = 0;",
        "*(p = malloc(4)) = 1",
        "*p == 0",
    ],
    ["int *p = malloc(4); *p = 0;", "*p = 1", "*p == 0"],
    [
        "union { float f; char c[4]; } u = {1};",
        "u.c[2] = 0",
        "u.f == 1",
    ],
    [
        "union { double d; int w[2]; } u = {.w = {1, 2}};",
        "u.d = 0",
        "u.w[1] == 2",
    ],
    [
        "struct { int a : 3, b : 5; } s = {1, 2};",
        "s.b = 3",
        "s.a + s.b == 3",
    ],
    [
        "struct { int a, b; } s = {0, 0}, t = {0, 1};",
        "s = t",
        "s.b == 0",
    ],
    [
        "volatile float tiny = 1e-20f;",
        "fesetround(0x800)",
        "1 + tiny == 1",
    ],
    ["float zero = 0;", "zero = -zero", "1 / zero > 0"],
];

#[test]
fn late_changes_are_not_missed() {
    for [declared, change, claim] in CHANGES {
        let program = |change| {
            let body = format!("{declared} int i = 0; while (coin()) if (++i == 1000) {change};");
            format!("{PRELUDE}{DECLARATIONS}int main(void) {{ {body} check({claim}); }}\n")
        };
        fail_to_prove(&program(change), prove(&program("")));
    }
}

/// The x87 takes this encoding for a tiny number, though it has no place in the order of floats.
#[test]
fn a_pseudo_denormal_is_not_missed() {
    let union = "union { long double d; unsigned long w[2]; } odd = {.w = {1UL << 63, 0}};";
    for (declared, change, claim) in [
        ("long double x = 1;", "x = odd.d", "!(x < 0.5L)"),
        ("long double x = 0;", "x = odd.d", "!(x > 0)"),
    ] {
        let program = |change| {
            let body = format!("{declared} int i = 0; while (coin()) if (++i == 1000) {change};");
            format!("{PRELUDE}int main(void) {{ {union} {body} check({claim}); }}\n")
        };
        fail_to_prove(&program(change), prove(&program("")));
    }
}
