//! Floats in the SMT theory of floats.
//!
//! The theory has one NaN, so the bits of a computed NaN are free here: the formula has every model
//! of the query, and some more. What the theory lacks or leaves open goes through fp2bv.

use std::cell::RefCell;

use fp2bv::BitVectors;
use fp2bv::smtlib::{self, Term, Terms};
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatClass, FloatOp, Format, Op, RoundingMode, Sort};

use super::circuits::{Circuits, Datum, describe_floats};
use super::formula::Theory;

#[derive(Default)]
pub(super) struct SmtFloats {
    circuits: Circuits<Terms>,
    definitions: RefCell<Vec<Term>>,
}

#[derive(Clone, Copy)]
pub(super) enum Mixed {
    Circuit(Datum<Terms>),
    Float(SmtFloat),
}

#[derive(Clone, Copy)]
pub(super) struct SmtFloat {
    format: Format,
    value: Term,
    word: Term,
    /// Ties `word` to `value`; needed only if the word is used.
    definition: Term,
}

/// The formats that every solver with floats has.
fn is_standard(format: Format) -> bool {
    matches!(format, Format::BINARY32 | Format::BINARY64)
}

fn conversion(name: &str, format: Format) -> String {
    format!(
        "(_ {name} {} {})",
        format.exponent_bits(),
        format.precision()
    )
}

impl Mixed {
    fn float(self) -> Option<SmtFloat> {
        match self {
            Self::Float(float) => Some(float),
            Self::Circuit(_) => None,
        }
    }
}

impl SmtFloats {
    fn reinterpret(&self, format: Format, word: Term) -> Term {
        self.bits().apply(
            smtlib::Sort::Float(format),
            &conversion("to_fp", format),
            &[word],
        )
    }

    fn test(&self, function: &str, operands: &[Term]) -> Term {
        self.bits().apply(smtlib::Sort::Bool, function, operands)
    }

    fn rounded(
        &self,
        format: Format,
        function: &str,
        mode: RoundingMode,
        operands: &[Term],
    ) -> Mixed {
        let b = self.bits();
        let mode = b.apply(
            smtlib::Sort::RoundingMode,
            ["RNE", "RNA", "RTP", "RTN", "RTZ"][mode as usize],
            &[],
        );
        let value = b.apply(
            smtlib::Sort::Float(format),
            function,
            &[&[mode], operands].concat(),
        );
        let word = b.input(format.width());
        let definition = self.test("=", &[value, self.reinterpret(format, word)]);
        Mixed::Float(SmtFloat {
            format,
            value,
            word,
            definition,
        })
    }

    fn with_sign(&self, x: SmtFloat, function: &str, sign: Term) -> Mixed {
        let b = self.bits();
        let value = b.apply(smtlib::Sort::Float(x.format), function, &[x.value]);
        Mixed::Float(SmtFloat {
            value,
            word: b.prepend(sign, b.extract(x.word, 0, x.format.width() - 1)),
            ..x
        })
    }

    fn in_theory(&self, op: Op, mode: RoundingMode, operands: &[Mixed]) -> Option<Mixed> {
        let b = self.bits();
        match (op, operands) {
            (
                Op::Select,
                &[
                    Mixed::Circuit(Datum::Truth(condition)),
                    Mixed::Float(x),
                    Mixed::Float(y),
                ],
            ) => {
                let [value, word] =
                    [(x.value, y.value), (x.word, y.word)].map(|(x, y)| b.select(condition, x, y));
                return Some(Mixed::Float(SmtFloat {
                    value,
                    word,
                    definition: b.and(x.definition, y.definition),
                    ..x
                }));
            }
            (Op::Float(FloatOp::FromInt { signed, format }), &[integer]) if is_standard(format) => {
                let function = conversion(if signed { "to_fp" } else { "to_fp_unsigned" }, format);
                return Some(self.rounded(format, &function, mode, &[self.encode(integer)]));
            }
            _ => {}
        }
        let x = operands[0].float()?;
        let values: Vec<Term> = operands
            .iter()
            .map(|operand| Some(operand.float()?.value))
            .collect::<Option<_>>()?;
        let rounded = |function| self.rounded(x.format, function, mode, &values);
        let test = |function| Mixed::Circuit(Datum::Truth(self.test(function, &values)));
        Some(match op {
            Op::Float(FloatOp::Add) => rounded("fp.add"),
            Op::Float(FloatOp::Sub) => rounded("fp.sub"),
            Op::Float(FloatOp::Mul) => rounded("fp.mul"),
            Op::Float(FloatOp::Div) => rounded("fp.div"),
            Op::Float(FloatOp::Fma) => rounded("fp.fma"),
            Op::Float(FloatOp::Sqrt) => rounded("fp.sqrt"),
            Op::Float(FloatOp::RoundToIntegral(fixed)) => self.rounded(
                x.format,
                "fp.roundToIntegral",
                fixed.unwrap_or(mode),
                &values,
            ),
            Op::Float(FloatOp::Convert(format)) if is_standard(format) => {
                self.rounded(format, &conversion("to_fp", format), mode, &values)
            }
            Op::FNeg => self.with_sign(x, "fp.neg", !b.top_bit(x.word)),
            Op::FAbs => self.with_sign(x, "fp.abs", b.truth(false)),
            Op::FEq => test("fp.eq"),
            Op::FLt => test("fp.lt"),
            Op::FLe => test("fp.leq"),
            Op::Is(FloatClass::Nan) => test("fp.isNaN"),
            Op::Is(FloatClass::Infinite) => test("fp.isInfinite"),
            Op::Is(FloatClass::Zero) => test("fp.isZero"),
            Op::Is(FloatClass::Subnormal) => test("fp.isSubnormal"),
            Op::Is(FloatClass::Normal) => test("fp.isNormal"),
            _ => return None,
        })
    }

    fn to_circuit(&self, datum: Mixed) -> Datum<Terms> {
        match datum {
            Mixed::Circuit(datum) => datum,
            Mixed::Float(float) => self
                .circuits
                .decode(Sort::Float(float.format), self.encode(datum)),
        }
    }

    fn to_mixed(&self, datum: Datum<Terms>) -> Mixed {
        match datum {
            Datum::Float(float) if is_standard(float.format()) => {
                self.decode(Sort::Float(float.format()), float.to_bits(self.bits()))
            }
            _ => Mixed::Circuit(datum),
        }
    }
}

impl Theory for SmtFloats {
    type Bits = Terms;
    type Datum = Mixed;

    fn bits(&self) -> &Terms {
        self.circuits.bits()
    }

    fn decode(&self, sort: Sort, word: Term) -> Mixed {
        match sort.format().filter(|&format| is_standard(format)) {
            Some(format) => Mixed::Float(SmtFloat {
                format,
                value: self.reinterpret(format, word),
                word,
                definition: self.bits().truth(true),
            }),
            None => Mixed::Circuit(self.circuits.decode(sort, word)),
        }
    }

    fn encode(&self, datum: Mixed) -> Term {
        match datum {
            Mixed::Circuit(datum) => self.circuits.encode(datum),
            Mixed::Float(float) => {
                self.definitions.borrow_mut().push(float.definition);
                float.word
            }
        }
    }

    fn apply(&self, op: Op, mode: RoundingMode, operands: &[Mixed]) -> Mixed {
        self.in_theory(op, mode, operands).unwrap_or_else(|| {
            let operands: Vec<_> = operands
                .iter()
                .map(|&operand| self.to_circuit(operand))
                .collect();
            self.to_mixed(self.circuits.apply(op, mode, &operands))
        })
    }

    fn restrict(&self, datum: Mixed, range: &Range) -> (Term, Mixed) {
        let b = self.bits();
        let as_float = (datum.float()).and_then(|x| Some((x.value, describe_floats(range)?)));
        let Some((x, floats)) =
            as_float.filter(|(_, floats)| !floats.may_be_nan() || range.as_constant().is_none())
        else {
            let (condition, simpler) = self.circuits.restrict(self.to_circuit(datum), range);
            return (condition, self.to_mixed(simpler));
        };
        if *range == Range::full(range.sort()) {
            return (b.truth(true), datum);
        }
        let between = floats.bounds().map_or(b.truth(false), |(low, high)| {
            let compare = |operands: [Mixed; 2]| {
                self.encode(self.apply(Op::FLe, RoundingMode::NearestEven, &operands))
            };
            let sign_fits = b.choose(
                self.test("fp.isNegative", &[x]),
                b.truth(low.signed() < 0),
                b.truth(high.signed() >= 0),
            );
            let ordered = b.bitwise_and(
                compare([self.constant(low), datum]),
                compare([datum, self.constant(high)]),
            );
            b.and(sign_fits, b.bit(ordered, 0))
        });
        let allowed_nan = b.and(b.truth(floats.may_be_nan()), self.test("fp.isNaN", &[x]));
        (
            b.or(allowed_nan, between),
            range
                .as_constant()
                .map_or(datum, |value| self.constant(value)),
        )
    }

    fn take_definitions(&self) -> Vec<Term> {
        let mut definitions = self.definitions.take();
        definitions.retain(|&definition| definition != self.bits().truth(true));
        definitions.sort_unstable();
        definitions.dedup();
        definitions
    }
}
