//! Seeded programs in the shape of generated controller code: read the inputs, make a step, and
//! assert a specification that says the same in another form, for ever.

use crate::{PRELUDE, prove};
use fastrand::Rng;

const FLOATS: [&str; 5] = ["u", "v", "gain", "last_f", "2.5f"];
const INTEGERS: [&str; 5] = ["m", "n", "mode", "last_i", "7"];

struct Writer {
    random: Rng,
    floats: Vec<String>,
    integers: Vec<String>,
}

impl Writer {
    fn operand(&mut self, is_float: bool) -> String {
        let names = if is_float {
            &self.floats
        } else {
            &self.integers
        };
        names[self.random.usize(..names.len())].clone()
    }

    fn value(&mut self, is_float: bool) -> String {
        let [a, b] = [(); 2].map(|()| self.operand(is_float));
        match self.random.u8(..6) {
            0 => a,
            1 => format!("({a} < {b} ? {a} : {b})"),
            2 => format!("({a} - {b})"),
            3 if is_float => format!("({a} / gain)"),
            3 => format!("({a} % (n + 1))"),
            _ => format!("({a} * {})", if is_float { "gain" } else { "m" }),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        let is_float = self.random.bool();
        match self.random.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => format!("{} < {}", self.value(is_float), self.value(is_float)),
            1 => format!("{} >= {}", self.value(is_float), self.operand(is_float)),
            2 => format!(
                "({} && {})",
                self.condition(depth - 1),
                self.condition(depth - 1)
            ),
            _ => format!(
                "({} || {})",
                self.condition(depth - 1),
                self.condition(depth - 1)
            ),
        }
    }

    /// A statement that sets an output, and what is true after it.
    fn rule(&mut self, output: &str, is_float: bool, depth: u8) -> [String; 2] {
        if depth == 0 {
            let value = format!(
                "({}){}",
                if is_float { "float" } else { "unsigned char" },
                self.value(is_float)
            );
            return [
                format!("{output} = {value};"),
                format!("{output} == {value}"),
            ];
        }
        let (test, below) = (self.condition(2), self.random.u8(..depth));
        let [then, otherwise] = [below, depth - 1].map(|depth| self.rule(output, is_float, depth));
        [
            format!("if ({test}) {{ {} }} else {{ {} }}", then[0], otherwise[0]),
            format!("({test} ? {} : {})", then[1], otherwise[1]),
        ]
    }
}

/// A safe program.
pub fn controller(seed: u64) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        floats: FLOATS.map(String::from).into(),
        integers: INTEGERS.map(String::from).into(),
    };
    let (mut step, mut claims) = (String::new(), Vec::new());
    for at in 0..8 {
        let is_float = at % 2 == 0;
        let output = format!("{}[{at}]", if is_float { "f" } else { "i" });
        let [statement, claim] = writer.rule(&output, is_float, 2);
        step += &format!("  {statement}\n");
        claims.push(claim);
        if is_float {
            &mut writer.floats
        } else {
            &mut writer.integers
        }
        .push(output);
    }
    format!(
        "{PRELUDE}float u, v, gain, last_f, f[8]; unsigned char m, n, mode, last_i, i[8];
void step(void) {{
{step}}}
int main(void) {{
  for (;;) {{
    last_f = f[6] > 9 ? 9 : f[6] < -9 ? -9 : f[6]; last_i = i[7];
    u = input(-1e9f, 1e9f); v = input(0, 100); m = coin(); n = coin(); mode = coin() & 1;
    gain = __VERIFIER_nondet_float();
    __VERIFIER_assume((gain >= -4 && gain <= -0.25f) || (gain >= 0.25f && gain <= 4));
    step();
    check({});
  }}
}}
",
        claims.join("\n      && ")
    )
}

#[test]
fn a_specification_that_repeats_the_step_is_proved_in_little_work() {
    for seed in 0..10 {
        let allowance = prove(&controller(seed));
        assert!(allowance < 0.5, "seed {seed} is allowed {allowance}");
    }
}
