//! Seeded functions of so few inputs that a native build can try them all.

use fastrand::Rng;

/// A C function `T NAME(T x, T y, int k)` with no undefined behaviour, and its domain.
pub struct Subject {
    /// The floating type `T`.
    pub real: &'static str,
    /// What follows the function's name.
    pub definition: String,
    /// For `x` and `y`: a literal, and how many neighbours on each side of it are inputs too.
    pub windows: [(String, u32); 2],
    /// `k` is from minus this to this.
    pub reach: u32,
    /// The rounding mode, as the command line and as `fenv.h` name it.
    pub rounding: (&'static str, &'static str),
}

struct Writer {
    random: Rng,
    real: &'static str,
    suffix: &'static str,
}

const REALS: [&str; 4] = ["x", "y", "a", "b"];

pub fn subject(seed: u64) -> Subject {
    let mut random = Rng::with_seed(seed);
    let (real, suffix) = match random.u8(..10) {
        0..6 => ("float", "f"),
        6..9 => ("double", ""),
        _ => ("long double", "l"),
    };
    let mut writer = Writer {
        random,
        real,
        suffix,
    };
    let statements: String = (0..writer.random.u8(1..5))
        .map(|_| writer.statement(2))
        .collect();
    let result = writer.real(1);
    let definition = format!(
        "({real} x, {real} y, int k) {{
  {real} a = x, b = y, table[8] = {{1, -2, 0.5, 3, 0, 7}}, *p = &a;
  {real} big[600] = {{4, 5}};
  int n = k;
{statements}  return a + ({result});
}}
"
    );
    let [x, y, reach] = writer.pick(&[
        [3000, 0, 0],
        [40, 40, 0],
        [300, 0, 6],
        [8, 8, 20],
        [0, 0, 900],
    ]);
    let directed = [
        ("upward", "FE_UPWARD"),
        ("downward", "FE_DOWNWARD"),
        ("toward_zero", "FE_TOWARDZERO"),
    ];
    let rounding = if writer.random.u8(..4) == 0 {
        writer.pick(&directed)
    } else {
        ("nearest", "FE_TONEAREST")
    };
    Subject {
        real,
        definition,
        windows: [(writer.centre(), x), (writer.centre(), y)],
        reach,
        rounding,
    }
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    /// A literal that every format holds exactly.
    fn literal(&mut self) -> String {
        let digits = match self.random.u8(..3) {
            0 => format!("{}.0", self.random.i8(-4..9)),
            _ => format!(
                "{}0x1.{:05x}p{}",
                self.pick(&["", "", "-"]),
                self.random.u32(..1 << 20),
                self.random.i8(-4..4)
            ),
        };
        format!("({digits}{})", self.suffix)
    }

    /// Often a place where arithmetic changes its ways.
    fn centre(&mut self) -> String {
        let edges: &[&str] = match self.real {
            "float" => &[
                "0.0", "1.0", "-2.0", "0x1p-126", "0x1p24", "0x1p64", "-0x1p127", "0x1p-75",
            ],
            _ => &[
                "0.0",
                "1.0",
                "-2.0",
                "0x1p-1022",
                "0x1p53",
                "0x1p512",
                "-0x1p1023",
                "0x1p-537",
            ],
        };
        if self.random.bool() {
            self.literal()
        } else {
            format!("({}{})", self.pick(edges), self.suffix)
        }
    }

    fn real(&mut self, depth: u8) -> String {
        if depth == 0 {
            return if self.random.u8(..4) == 0 {
                self.literal()
            } else {
                self.pick(&REALS).into()
            };
        }
        let ([a, b], suffix, real) = (
            [(); 2].map(|()| self.real(depth - 1)),
            self.suffix,
            self.real,
        );
        match self.random.u8(..26) {
            0..12 => format!(
                "({a} {} {b})",
                self.pick(&["+", "+", "-", "-", "*", "*", "/"])
            ),
            12 => format!("(-{a})"),
            13 | 14 => format!(
                "{}{suffix}({a})",
                self.pick(&["fabs", "sqrt", "floor", "rint", "round"])
            ),
            15 => format!(
                "{}{suffix}({a}, {b})",
                self.pick(&["fmin", "fmax", "copysign", "fmod"])
            ),
            16 => format!("fma{suffix}({a}, {b}, {})", self.real(0)),
            17 => format!(
                "{}{suffix}({a})",
                self.pick(&["sin", "cos", "exp", "log", "tanh", "atan"])
            ),
            18 | 19 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            20 => format!("({real}){}", self.integer(depth - 1)),
            21 => format!("({real})((float){a} * (double){b})"),
            22 => format!("table[{} & 7]", self.integer(depth - 1)),
            23 => format!("big[(unsigned){} % 600]", self.integer(depth - 1)),
            24 => "(*p)".into(),
            _ => format!("(({a} - {b}) * 0x1p20{suffix})"),
        }
    }

    fn integer(&mut self, depth: u8) -> String {
        if depth == 0 {
            return self.pick(&["k", "n", "n", "3", "low_word(x)"]).into();
        }
        let [a, b] = [(); 2].map(|()| self.integer(depth - 1));
        match self.random.u8(..8) {
            0..4 => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^"])),
            4 => format!(
                "({a} {} {})",
                self.pick(&["/", "%", ">>", "<<"]),
                self.random.u8(1..12)
            ),
            5 => format!("whole({})", self.real(depth - 1)),
            6 => format!("low_word({})", self.real(depth - 1)),
            _ => format!("(signed char){a}"),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.u8(..6) {
            0 => format!("({} {relation} {})", self.integer(depth), self.integer(0)),
            1 => format!("({} & 1)", self.integer(depth)),
            2 => format!(
                "({} {} {})",
                self.condition(0),
                self.pick(&["&&", "||"]),
                self.condition(0)
            ),
            _ => format!("({} {relation} {})", self.real(depth), self.real(0)),
        }
    }

    fn statement(&mut self, depth: u8) -> String {
        let target = self.pick(&["a", "a", "b", "*p"]);
        let text = match self.random.u8(if depth == 0 { 4..14 } else { 0..14 }) {
            0 | 1 => {
                let [then, otherwise] = [(); 2].map(|()| self.statement(depth - 1));
                format!(
                    "if {} {{\n{then}  }} else {{\n{otherwise}  }}",
                    self.condition(1)
                )
            }
            2 | 3 => {
                let (turns, body) = (self.pick(&[2, 5, 12, 40]), self.statement(depth - 1));
                let (decay, exit) = (
                    self.pick(&["0.5", "0.875", "1.0", "-0.75"]),
                    self.condition(0),
                );
                let leave = if self.random.bool() {
                    format!("if {exit} break;")
                } else {
                    String::new()
                };
                format!(
                    "for (int i = 0; i < {turns}; i++) {{\n  a = a * {decay}{} + y;\n{body}  {leave} }}",
                    self.suffix
                )
            }
            4 => format!("n = {};", self.integer(2)),
            5 => format!(
                "table[{} & 7] = {}; a += table[n & 7];",
                self.integer(1),
                self.real(1)
            ),
            6 => format!(
                "big[(unsigned){} % 600] = {}; a += big[k & 255];",
                self.integer(1),
                self.real(1)
            ),
            7 => format!("p = {} ? &b : &table[n & 3];", self.condition(0)),
            8 => format!(
                "memmove(table + (n & 3), table + (k & 1), (k & 3) * sizeof *table); a -= table[{}];",
                self.random.u8(..6)
            ),
            _ => format!("{target} = {};", self.real(2)),
        };
        format!("  {text}\n")
    }
}
