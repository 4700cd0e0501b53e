//! Short programs whose result depends on the choices of their compiler.

use fastrand::Rng;

/// The helpers of all programs, for `float` and `double`. `$` is the suffix of the type.
const HELPERS: &str = "
static inline REAL times$(REAL a, REAL b) { return a * b; }
static inline REAL plus$(REAL a, REAL b) { return a + b; }
static void put$(REAL *to, REAL a, REAL b) { *to = a * b; }
typedef struct { REAL x, y; } Pair$;
static Pair$ scaled$(Pair$ p, REAL by) { return (Pair$){p.x * by, p.y * by}; }
static REAL root$(REAL a) { return cbrt$(a); }
__attribute__((noinline)) static REAL far_times$(REAL a, REAL b) { return a * b; }
__attribute__((noinline)) static REAL far_curve$(REAL a) { return tanh$(a); }
static const REAL table$[] = {0.3, 1.7, 2.9, 27};
REAL _Complex conj$(REAL _Complex);
REAL creal$(REAL _Complex), cimag$(REAL _Complex), cabs$(REAL _Complex);
";
/// Those of one argument that are defined for all positive numbers.
const FUNCTIONS: [&str; 14] = [
    "sin", "cos", "tan", "atan", "exp", "expm1", "log", "log10", "log1p", "cbrt", "sinh", "tanh",
    "asinh", "erfc",
];

/// What the programs need before them. The declarations spare each build its headers.
pub fn prelude() -> String {
    let unary = FUNCTIONS
        .iter()
        .chain(&["fabs", "sqrt"])
        .map(|name| format!("REAL {name}$(REAL);"));
    let binary =
        ["pow", "fmin", "fmax", "copysign"].map(|name| format!("REAL {name}$(REAL, REAL);"));
    let text = unary.chain(binary).collect::<String>() + "REAL fma$(REAL, REAL, REAL);" + HELPERS;
    [Real::Float, Real::Double]
        .map(|real| real.fill(&text))
        .concat()
}

#[derive(Clone, Copy, PartialEq)]
enum Real {
    Float,
    Double,
}

impl Real {
    fn fill(self, text: &str) -> String {
        let (name, suffix) = match self {
            Self::Float => ("float", "f"),
            Self::Double => ("double", ""),
        };
        text.replace("REAL", name).replace('$', suffix)
    }
}

/// The ways to compute a new variable `@`. `V` is an earlier variable, `L` the last one, `K` a
/// constant, `P` what may become a product, `F` a function of the library, and `~` a sum's sign.
const STATEMENTS: [&str; 27] = [
    "REAL @ = P;",
    "REAL @ = P ~ L;",
    "REAL @ = L ~ P;",
    "REAL @ = P ~ P ~ L;",
    "REAL @ = L ~ V;",
    "REAL @ = L ~ K;",
    "REAL @ = plus$(P, L);",
    "REAL @; put$(&@, L, V);",
    "Pair$ @p = scaled$((Pair$){L, V}, V); REAL @ = @p.x ~ @p.y;",
    "volatile REAL @v = P; REAL @ = @v ~ L;",
    "REAL @ = V < V ? P : P; @ = @ ~ L;",
    "REAL @a[] = {L, V, V}, @ = 0; for (int i = 0; i < 3; i++) @ += @a[i] * table$[i];",
    "REAL @ = L * F(K);",
    "REAL @k = K; REAL @ = L * F(@k);",
    "REAL @k = K, @l = K; REAL @ = (@k * @l ~ K) * L;",
    "REAL @ = L; for (int i = 1; i < 3; i++) @ *= F(table$[i]);",
    "REAL @ = L * root$(K) ~ far_curve$(K);",
    "REAL @ = F(fabs$(L) / 64);",
    "REAL @ = pow$(fabs$(L), E) ~ V;",
    "REAL @ = pow$(B, L / 64) ~ V;",
    "REAL @ = copysign$(L, fmin$(V * 0, -V * 0)) ~ fmax$(P, V);",
    "REAL @ = fma$(L, V, P);",
    "REAL _Complex @z = Z * Z; REAL @ = creal$(@z) ~ L * cimag$(@z);",
    "REAL _Complex @z = Z * conj$(Z) ~ Z; REAL @ = cimag$(@z) ~ L;",
    "REAL _Complex @z = Z * V ~ Z; REAL @ = creal$(@z) * L;",
    "REAL _Complex @z = Z / Z; REAL @ = creal$(@z) * L;",
    "REAL @ = sqrt$(P ~ L > 0 ? L * L + V * V : 2);",
];
const PRODUCTS: [&str; 14] = [
    "V * V",
    "L * V",
    "L * K",
    "-(V * V)",
    "times$(V, V)",
    "far_times$(V, V)",
    "V / 4",
    "(L + L)",
    "pow$(V, 2)",
    "fabs$(L * L)",
    "V * 3.0",
    "(float)(V * V)",
    "V * V * 1",
    "(double)V * V",
];

struct Generator {
    rng: Rng,
    variables: usize,
}

impl Generator {
    fn pick(&mut self, options: &[&str]) -> String {
        let template = options[self.rng.usize(..options.len())];
        self.expand(template)
    }

    fn number(&mut self) -> f64 {
        0.25 + 3.0 * self.rng.f64()
    }

    /// Fills in each capital letter that is a word of its own.
    fn expand(&mut self, template: &str) -> String {
        let is_word = |own: char| own.is_alphanumeric() || own == '_';
        let mut text = String::new();
        for piece in template.split_inclusive(|own| !is_word(own)) {
            let word = piece.trim_end_matches(|own| !is_word(own));
            text += &match word {
                "V" => format!("v{}", self.rng.usize(..self.variables)),
                "L" => format!("v{}", self.variables - 1),
                "K" if self.rng.u8(..4) == 0 => self.pick(&["table$[1]", "table$[2]", "3", "0.5"]),
                "K" => format!("{:.3}{}", self.number(), self.pick(&["$", "$", ""])),
                "P" => self.pick(&PRODUCTS),
                "F" => self.pick(&FUNCTIONS) + "$",
                "E" => self.pick(&["2", "-1", "0.5", "1", "3", "-2", "1.5"]),
                "B" => self.pick(&["2", "4", "0.5", "3"]),
                "Z" => self.pick(&[
                    "__builtin_complex((REAL)V, (REAL)L)",
                    "__builtin_complex((REAL)V, (REAL)K)",
                    "__builtin_complex((REAL)K, (REAL)K)",
                ]),
                _ => word.into(),
            };
            text += &match &piece[word.len()..] {
                "~" => self.pick(&["+", "-"]),
                rest => rest.into(),
            };
        }
        text
    }
}

/// One line that defines `double pSEED(void)`. Its inputs are `volatile`, so no compiler knows them.
pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        variables: 3,
    };
    let reals = [Real::Float, Real::Double];
    let usual = reals[generator.rng.usize(..2)];
    let mut body = String::new();
    for at in 0..generator.variables {
        let input = format!(
            "volatile REAL i{at} = {}; REAL v{at} = i{at}; ",
            generator.number()
        );
        body += &usual.fill(&input);
    }
    for _ in 0..generator.rng.usize(1..=4) {
        let real = if generator.rng.u8(..4) == 0 {
            reals[generator.rng.usize(..2)]
        } else {
            usual
        };
        let statement = generator
            .pick(&STATEMENTS)
            .replace('@', &format!("v{}", generator.variables));
        body += &(real.fill(&statement) + " ");
        generator.variables += 1;
    }
    format!(
        "double p{seed}(void) {{ {body}return v{}; }}\n",
        generator.variables - 1
    )
}
