//! Z3 proves the circuits equal to its own theory of floats. Skipped if `z3` is not installed.

use std::fmt::Write as _;
use std::io::{ErrorKind, Write as _};
use std::process::{Command, Stdio};

use fp2bv::gates::{Cnf, Dimacs, Gates};
use fp2bv::smtlib::{Script, Terms};
use fp2bv::{BitVectors, Format};

use crate::operation::{Operation, format, selected_mode};

/// Defines the bit-vectors `selector`, `in0`.. and `out` by the clauses of the circuit.
fn as_clauses(operation: Operation, format: Format) -> String {
    let b = &Gates::default();
    let named = named_words(b, |width| b.input(width), operation, format);
    let (mut cnf, mut dimacs) = (Cnf::default(), Dimacs::default());
    let term = |literal: &i32| {
        if *literal < 0 {
            format!("(not v{})", -literal)
        } else {
            format!("v{literal}")
        }
    };
    let mut words = String::new();
    for (name, bus) in named {
        let literals = cnf.literals(b, &b.wires(bus), &mut dimacs);
        let bits = literals
            .iter()
            .map(|literal| format!("(ite {} #b1 #b0)", term(literal)));
        let word = bits
            .reduce(|low, high| format!("(concat {high} {low})"))
            .unwrap();
        writeln!(
            words,
            "(define-const {name} (_ BitVec {}) {word})",
            literals.len()
        )
        .unwrap();
    }
    let variables =
        (1..=cnf.variables()).map(|variable| format!("(declare-const v{variable} Bool)\n"));
    let clauses = dimacs.clauses().map(|clause| {
        format!(
            "(assert (or {}))\n",
            clause.iter().map(term).collect::<Vec<_>>().join(" ")
        )
    });
    variables.chain(clauses).chain([words]).collect()
}

/// Defines the same bit-vectors by terms.
fn as_terms(operation: Operation, format: Format) -> String {
    let b = &Terms::default();
    let named = named_words(b, |width| b.input(width), operation, format);
    let mut script = Script::default();
    let define = |(name, term)| {
        format!(
            "(define-const {name} (_ BitVec {}) {})\n",
            b.width(term),
            script.name(b, term)
        )
    };
    let words: String = named.into_iter().map(define).collect();
    script.take_definitions() + &words
}

/// The operation built on free inputs, with the name of each word.
fn named_words<B: BitVectors>(
    b: &B,
    input: impl Fn(u32) -> B::Word,
    operation: Operation,
    format: Format,
) -> Vec<(&'static str, B::Word)> {
    let selector = input(3);
    let operands: Vec<_> = operation
        .operand_widths(format)
        .into_iter()
        .map(input)
        .collect();
    let result = operation
        .build(b, format, selected_mode(b, selector), &operands)
        .0;
    let operands = ["in0", "in1", "in2"].into_iter().zip(operands);
    operands
        .chain([("selector", selector), ("out", result)])
        .collect()
}

/// What must hold of `out`, in the theory of floats.
fn specification(operation: Operation, format: Format) -> String {
    use Operation::*;
    let to_fp = |format: Format| {
        format!(
            "(_ to_fp {} {})",
            format.exponent_bits(),
            format.precision()
        )
    };
    let (own, wide) = (to_fp(format), "(_ to_fp 8 24)");
    let [x, y, z] = ["in0", "in1", "in2"].map(|name| format!("({own} {name})"));
    let is = |value: String| {
        format!(
            "(= ({} out) {value})",
            to_fp(operation.result_format(format).unwrap())
        )
    };
    let bit = |holds: String| format!("(ite {holds} #b1 #b0)");
    let quiet = |name| {
        format!(
            "(=> (fp.isNaN ({own} {name})) (= #b1 ((_ extract {0} {0}) {name})))",
            format.precision() - 2
        )
    };
    // The theory has no signaling NaN, and leaves the sign of the least of two zeros open.
    let extreme = |name| {
        format!(
            "(=> (and {} {}) (or {} (and (fp.isZero {x}) (fp.eq {x} {y}) (fp.isZero ({own} out)))))",
            quiet("in0"),
            quiet("in1"),
            is(format!("({name} {x} {y})"))
        )
    };
    match operation {
        Add => is(format!("(fp.add mode {x} {y})")),
        Sub => is(format!("(fp.sub mode {x} {y})")),
        Mul => is(format!("(fp.mul mode {x} {y})")),
        Div => is(format!("(fp.div mode {x} {y})")),
        Fma => is(format!("(fp.fma mode {x} {y} {z})")),
        Sqrt => is(format!("(fp.sqrt mode {x})")),
        RoundToIntegral => is(format!("(fp.roundToIntegral mode {x})")),
        // The theory has no fmod. In a wide format, a whole quotient and its product are exact.
        Remainder | Fmod => {
            let (a, b, rounding) = (
                format!("({wide} RNE {x})"),
                format!("({wide} RNE {y})"),
                if operation == Fmod { "RTZ" } else { "RNE" },
            );
            let rest = format!(
                "({own} RNE (fp.sub RNE {a} (fp.mul RNE {b} (fp.roundToIntegral {rounding} (fp.div RNE {a} {b})))))"
            );
            let signed = format!(
                "(ite (and (fp.isZero {rest}) (fp.isNegative {x})) (fp.neg (fp.abs {rest})) {rest})"
            );
            is(format!(
                "(ite (and (fp.isInfinite {y}) (not (fp.isInfinite {x}))) {x} {signed})"
            ))
        }
        Min => extreme("fp.min"),
        Max => extreme("fp.max"),
        NextAfter => {
            let tiny = format!("({own} (_ bv1 {}))", format.width());
            let largest = format!("({own} RTZ 1000000.0)");
            let up = |x: &str| {
                format!(
                    "(ite (fp.lt {x} (fp.neg {largest})) (fp.neg {largest}) (ite (= {x} (fp.neg {tiny})) (fp.mul RTZ {x} {tiny}) (fp.add RTP {x} {tiny})))"
                )
            };
            is(format!(
                "(ite (fp.lt {x} {y}) {} (ite (fp.gt {x} {y}) (fp.neg {}) (ite (fp.isNaN {x}) {x} {y})))",
                up(&x),
                up(&format!("(fp.neg {x})"))
            ))
        }
        Scalb { width } => {
            let power = format!(
                "(fp #b0 (bvadd #x7f ((_ sign_extend {}) in1)) (_ bv0 23))",
                8 - width
            );
            is(format!(
                "({own} mode (fp.mul RNE ({wide} RNE {x}) {power}))"
            ))
        }
        Convert(target) => is(format!("({} mode {x})", to_fp(target))),
        FromInt { width, signed } => is(format!(
            "({own} mode ({wide} RNE ((_ {}_extend {}) in0)))",
            if signed { "sign" } else { "zero" },
            16 - width
        )),
        ToInt { width, signed } => {
            let (min, max) = if signed {
                (1 << (width - 1), (1 << (width - 1)) - 1)
            } else {
                (0, (1 << width) - 1)
            };
            let clamped = format!(
                "(fp.max ({wide} RNE (- {min}.0)) (fp.min ({wide} RNE {max}.0) ({wide} RNE {x})))"
            );
            format!(
                "(= out (ite (fp.isNaN {x}) (_ bv0 {width}) ((_ extract {} 0) ((_ fp.to_sbv 16) mode {clamped}))))",
                width - 1
            )
        }
        Equal => format!("(= out {})", bit(format!("(fp.eq {x} {y})"))),
        Less => format!("(= out {})", bit(format!("(fp.lt {x} {y})"))),
        LessEqual => format!("(= out {})", bit(format!("(fp.leq {x} {y})"))),
        Classify => {
            let classes = ["NaN", "Infinite", "Zero", "Subnormal", "Normal"]
                .map(|class| bit(format!("(fp.is{class} {x})")));
            format!("(= ((_ extract 5 1) out) (concat {}))", classes.join(" "))
        }
        Signs => format!(
            "(or (fp.isNaN {y}) {})",
            is(format!(
                "(ite (fp.isNegative {y}) (fp.abs {x}) (fp.neg (fp.abs {x})))"
            ))
        ),
    }
}

/// Z3's answer, unless it is not installed.
fn ask(script: &str) -> Option<String> {
    let mut z3 = match Command::new("z3")
        .arg("-in")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
    {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fpverify_system::testing::skip("z3 is not installed");
            return None;
        }
        child => child.unwrap(),
    };
    z3.stdin
        .take()
        .unwrap()
        .write_all(script.as_bytes())
        .unwrap();
    let answer = z3.wait_with_output().unwrap().stdout;
    Some(String::from_utf8_lossy(&answer).trim().into())
}

/// Asserts that `out` breaks its specification, in the mode that `selector` names.
fn refutation(operation: Operation, format: Format) -> String {
    let mode = "(ite (= selector #b000) RNE (ite (= selector #b001) RNA (ite (= selector #b010) RTP (ite (= selector #b011) RTN RTZ))))";
    format!(
        "(define-const mode RoundingMode {mode})\n(assert (not {}))\n",
        specification(operation, format)
    )
}

fn prove(operation: Operation, format: Format) {
    let tactic = "(then simplify fpa2bv simplify solve-eqs bit-blast (or-else sat smt))";
    for encode in [as_clauses, as_terms] {
        let claim = encode(operation, format) + &refutation(operation, format);
        if let Some(answer) = ask(&format!("{claim}(check-sat-using {tactic})")) {
            assert_eq!(answer, "unsat", "{format} {operation:?}");
        }
    }
}

#[test]
fn z3_proves_the_basic_operations() {
    for operation in [
        Operation::Add,
        Operation::Mul,
        Operation::Div,
        Operation::Sqrt,
        Operation::Less,
    ] {
        prove(operation, format(3, 4));
    }
}

/// A SAT solver cannot tell that two 11-bit multipliers agree. So Z3 first lowers its floats to
/// bit-vectors, and the claim is then proved for any function in place of its `bvmul` that gives
/// our product on our operands, as `bvmul` does.
#[test]
fn z3_proves_binary16_products() {
    let ours = as_terms(Operation::Mul, Format::BINARY16);
    let refutation = refutation(Operation::Mul, Format::BINARY16);
    let Some(lowered) = ask(&format!("{ours}{refutation}(apply fpa2bv)")) else {
        return;
    };
    let goal = lowered
        .split_once("(goal\n")
        .unwrap()
        .1
        .rsplit_once(":precision precise")
        .unwrap()
        .0;
    let operands = ours
        .split_once("(bvmul ")
        .unwrap()
        .1
        .split_once(')')
        .unwrap()
        .0;
    let script = format!(
        "{ours}(declare-fun product ((_ BitVec 22) (_ BitVec 22)) (_ BitVec 22))
        (assert (= (product {operands}) (bvmul {operands})))
        (assert (and {}))
        (check-sat-using (then simplify ackermannize_bv simplify bit-blast sat))",
        goal.replace("(bvmul", "(product")
    );
    assert_eq!(ask(&script).unwrap(), "unsat");
}

#[test]
#[ignore = "long"]
fn long_z3_proves_every_operation() {
    for operation in Operation::all() {
        prove(operation, format(3, 4));
    }
}

#[test]
#[ignore = "long"]
fn long_z3_proves_binary16_sums() {
    prove(Operation::Add, Format::BINARY16);
}
