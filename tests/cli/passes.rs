//! Simplifying a program changes none of its runs, and nor does the interpreter's quick path.

use fpverify_cfa::{
    Indeterminate, Op, Program, Properties, Property, RoundingMode, Sites, Sort, SourceFile, Span,
    Task, Value, eval, pass,
};
use fpverify_frontend::{Preparation, prepare};
use fpverify_interpreter::{Arithmetic, Context, Ending, Ieee, Machine, Oracle, Setup};

/// Statements over a few variables, with jumps that skip declarations and initializations.
fn random_program(random: &mut fastrand::Rng) -> String {
    const LABELS: usize = 4;
    let mut text = String::from(
        "int __VERIFIER_nondet_int(void); void reach_error(void);
         int main(void) { int fuel = 30; unsigned sum = 0; int a, b = 1, c, *p = &b; goto l0;",
    );
    for label in 0..LABELS {
        text += &format!("\nl{label}: if (fuel-- < 0) goto end; {{ int d; m{label}:;");
        for _ in 0..random.usize(1..5) {
            let [x, y, z] = [(); 3].map(|()| ["a", "b", "c", "d", "*p"][random.usize(..5)]);
            let target = format!(
                "{}{}",
                random.choice(['l', 'l', 'm']).unwrap(),
                random.usize(..LABELS)
            );
            text += &match random.u8(..8) {
                0..3 => format!("{x} = __VERIFIER_nondet_int() & 3;"),
                3 => format!("sum = sum * 7 + {y};"),
                4 => format!("{x} = {y} ? {z} : 2;"),
                5 => format!("sum += {x}++;"),
                6 => format!("{x} = ({{ int t = {y}; {z} = 1; t; }});"),
                _ => format!("if (fuel-- > 0 && __VERIFIER_nondet_int() & 1) goto {target};"),
            };
        }
        text += "}";
    }
    text + "\nend: if (sum % 3 == 0) reach_error(); }"
}

struct Random(fastrand::Rng);

impl Oracle for Random {
    fn input(&mut self, sort: Sort, _: Span) -> Option<Value> {
        let random = &mut self.0;
        let top = 1u128 << (sort.width() - 1);
        let bits = match random.u8(..6) {
            0 => random.u128(..70),
            1 => random.u128(..3).wrapping_neg(),
            2 => top.wrapping_add(random.u128(..3)).wrapping_sub(1),
            _ => random.u128(..),
        };
        Some(Value::new(sort, bits))
    }

    fn choice(&mut self, sort: Sort, _: Indeterminate, span: Span) -> Option<Value> {
        self.input(sort, span)
    }
}

fn compile(source: &str) -> Program {
    let file = SourceFile::new("a.i".into(), source.into());
    fpverify_frontend::compile_texts(vec![file], &Default::default()).unwrap()
}

fn run(
    program: &Program,
    properties: Properties,
    seed: u64,
    arithmetic: impl Arithmetic,
) -> Ending {
    let entry = program.functions_named("main").next().unwrap();
    let rounding = if seed.is_multiple_of(8) {
        RoundingMode::Upward
    } else {
        RoundingMode::NearestEven
    };
    let task = Task {
        program,
        entry,
        properties,
        sites: Sites::ALL,
        rounding,
    };
    let oracle = Random(fastrand::Rng::with_seed(seed));
    Machine::with_arithmetic(task, Setup::default(), oracle, arithmetic)
        .run(1 << 20)
        .unwrap()
}

#[test]
fn simplifying_keeps_every_run() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut promoted, mut failures) = (0, 0);
    for _ in 0..300 {
        let source = random_program(&mut random);
        let original = compile(&source);
        let mut simplified = original.clone();
        promoted += pass::simplify(&mut simplified);
        for seed in 0..12 {
            let properties = [Property::Reach, Property::Undefined][..=seed as usize % 2]
                .iter()
                .copied()
                .collect();
            let ending = run(&original, properties, seed, Ieee);
            assert_eq!(run(&simplified, properties, seed, Ieee), ending, "{source}");
            failures += usize::from(matches!(ending, Ending::Violation(_)));
        }
    }
    assert!(
        promoted > 1000 && (500..3500).contains(&failures),
        "{promoted} {failures}"
    );
}

/// The target's arithmetic, with no operation left to the quick path.
struct Plain;

impl Arithmetic for Plain {
    fn compute(&mut self, op: Op, mode: RoundingMode, operands: &[Value], _: Context) -> Value {
        eval(op, mode, operands)
    }
}

#[test]
fn the_quick_path_computes_what_eval_does() {
    for ty in [
        "char", "uchar", "short", "int", "uint", "long", "ulong", "float", "double",
    ] {
        let name = ty
            .strip_prefix('u')
            .map_or(ty.into(), |rest| format!("unsigned {rest}"));
        let mut expressions = vec![
            "a + b",
            "a - b",
            "a * b",
            "a / b",
            "-a",
            "a < b",
            "a <= b",
            "a == b",
            "a != a",
            "(float)a",
            "(double)a",
            "(short)a",
            "(long)a",
        ];
        if !matches!(ty, "float" | "double") {
            expressions.extend(["a % b", "a & b", "a | b", "a ^ b", "~a", "a << b", "a >> b"]);
        }
        for expression in expressions {
            // The result is made the subject of a choice, which a violation records.
            let source = format!(
                "{name} __VERIFIER_nondet_{ty}(void); void reach_error(void);
                 int main(void) {{
                   {name} a = __VERIFIER_nondet_{ty}(), b = __VERIFIER_nondet_{ty}();
                   union {{ __typeof__({expression}) result; unsigned __int128 bits; }} u;
                   u.result = {expression};
                   u.bits + 0;
                   reach_error();
                 }}"
            );
            let reach = Properties::default().with(Property::Reach);
            let properties = reach.with_check(fpverify_cfa::Check::SignedOverflow);
            let mut preparation = Preparation::default();
            preparation.instrumentation.properties = properties;
            let program = prepare(compile(&source), &preparation).unwrap().program;
            for seed in 0..200 {
                let properties = if seed % 2 == 0 { reach } else { properties };
                let ending = run(&program, properties, seed, Ieee);
                assert_eq!(ending, run(&program, properties, seed, Plain), "{source}");
                if let Ending::Violation(violation) = ending
                    && properties == reach
                {
                    assert!(!violation.choices.is_empty());
                }
            }
        }
    }
}
