//! Random programs that write their variables in many ways, and do nothing undefined.

use fastrand::Rng;

const START: &str = "#include <math.h>
#include <string.h>
typedef struct { float x; unsigned n; float v[3]; } Body;
static float shared = 2;
static float damp(float t) {
  static float kept = 1;
  kept = kept / 2 + t;
  return kept + shared;
}
static Body moved(Body b, float *shared) {
  b.x += *shared;
  *shared = b.v[1];
  return b;
}
int main(void) {
  Body a = {1.5f, 3000000000u, {1, 2, 3}}, b = {-2};
  union { float f; unsigned u; } w = {0.1f};
  float t = 0.3f, list[4] = {4, 5}, *p = &a.x;
  unsigned u = 7;
  unsigned char c = 200;
  int e = 0;
";
const FLOATS: &str = "t shared a.x b.x *p a.v[u%3] b.v[c%3] list[u%4]";
const INTEGERS: &str = "u c a.n b.n w.u";

struct Generator(Rng);

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        self.0.choice(Vec::from_iter(words.split(' '))).unwrap()
    }

    fn float(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(self.0.u32(1..=2)) else {
            return self.pick(FLOATS).into();
        };
        let [a, b, n] = [self.float(less), self.float(less), self.integer(less)];
        match self.0.u32(..6) {
            0 => format!("({n} ? {a} : {b})"),
            1 => format!("fabsf({a})"),
            2 => format!("(float)({n} % 9)"),
            3 => format!("({a} * 0.3)"),
            _ => format!("({a} {} {b})", self.pick("+ -")),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(self.0.u32(1..=2)) else {
            return self.pick(INTEGERS).into();
        };
        let [a, b] = [self.integer(less), self.integer(less)];
        match self.0.u32(..6) {
            0 => format!(
                "({} {} {})",
                self.float(less),
                self.pick("< >= !="),
                self.float(less)
            ),
            1 => format!("({a} {} {b})", self.pick("&& || <= ==")),
            2 => format!("(unsigned)({}){a}", self.pick("short char int _Bool")),
            3 => format!("({}{a})", self.pick("! ~")),
            _ => format!("((unsigned){a} {} {b})", self.pick("+ - * ^")),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (place, x, n) = (self.pick(FLOATS), self.float(4), self.integer(4));
        match self.0.u32(..if depth > 0 { 15 } else { 12 }) {
            0 | 1 => format!("{place} {} {x};", self.pick("= += -=")),
            2 | 3 => format!("{} {} {n};", self.pick(INTEGERS), self.pick("= += ^=")),
            4 => format!("{}++;", self.pick(INTEGERS)),
            5 => format!("p = &{};", self.pick("a.x b.v[1] list[u%4] shared")),
            6 => format!("b = moved({}, p);", self.pick("a b")),
            7 => format!("t = damp({x});"),
            8 => format!(
                "memcpy({}, {}, 8);",
                self.pick("list a.v"),
                self.pick("b.v &b")
            ),
            9 => format!("memset({}, 0, 8);", self.pick("list a.v &b")),
            10 => format!("w.f = frexpf({x}, &e);"),
            11 => "a = b;".into(),
            12 => format!("if ({n}) {{\n{}  }}", self.block(depth - 1, 3)),
            13 => format!(
                "for (int i = 0; i < 2; i++) {{\n{}  }}",
                self.block(depth - 1, 2)
            ),
            _ => format!(
                "{{\n  float t = a.x - list[1];\n{}  }}",
                self.block(depth - 1, 3)
            ),
        }
    }

    fn block(&mut self, depth: u32, length: usize) -> String {
        (0..length)
            .map(|_| format!("  {}\n", self.statement(depth)))
            .collect()
    }
}

pub fn program(seed: u64) -> String {
    let body = Generator(Rng::with_seed(seed)).block(2, 30);
    format!("{START}{body}  reach_error();\n}}")
}
