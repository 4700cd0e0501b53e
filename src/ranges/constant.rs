//! The ends of a range, as C writes constants: literals, the names of `float.h`, `limits.h`,
//! `stdint.h` and `math.h` that are the same on every target, and arithmetic on them.

use fpverify_cfa::{FloatOp, Format, Op, RoundingMode, Value, eval};
use fpverify_report::number::parse_bound;
use std::f64::consts;

/// The most levels of signs and parentheses.
const MAX_DEPTH: usize = 32;
const WIDE: Format = Format::BINARY128;

/// The type of a constant, in the order of C's conversions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Integer,
    Float,
    Double,
    LongDouble,
}

/// A constant. A literal with no suffix keeps its digits until it is an operand, so that it can be
/// rounded once, to the type of an input.
#[derive(Clone, Copy)]
struct Constant(Value, Kind);

fn apply(op: FloatOp, operands: &[Value]) -> Value {
    eval(Op::Float(op), RoundingMode::NearestEven, operands)
}

impl Kind {
    fn narrow(self, value: Value) -> Value {
        let format = match self {
            Self::Float => Format::BINARY32,
            Self::Double => Format::BINARY64,
            Self::Integer | Self::LongDouble => WIDE,
        };
        apply(FloatOp::Convert(format), &[value])
    }
}

impl Constant {
    fn new(value: Value, kind: Kind) -> Self {
        Self(apply(FloatOp::Convert(WIDE), &[value]), kind)
    }

    /// None for a NaN, and for a quotient of integers that C would cut off.
    fn combine(self, op: FloatOp, other: Self) -> Option<Self> {
        let kind = self.1.max(other.1);
        let result = apply(op, &[kind.narrow(self.0), kind.narrow(other.0)]);
        let is_whole = apply(FloatOp::RoundToIntegral(None), &[result]) == result;
        (!result.is_nan() && (is_whole || kind != Kind::Integer)).then(|| Self::new(result, kind))
    }
}

/// The value of a constant expression, as a binary128 float.
pub(super) fn evaluate(text: &str) -> Option<Value> {
    let mut parser = Parser { rest: text };
    let constant = parser.sum(MAX_DEPTH)?;
    parser.rest.trim().is_empty().then_some(constant.0)
}

struct Parser<'t> {
    rest: &'t str,
}

impl Parser<'_> {
    fn eat(&mut self, symbol: char) -> bool {
        let rest = self.rest.trim_start().strip_prefix(symbol);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn chain(
        &mut self,
        operators: [(char, FloatOp); 2],
        operand: impl Fn(&mut Self) -> Option<Constant>,
    ) -> Option<Constant> {
        let mut left = operand(self)?;
        while let Some((_, op)) = operators.into_iter().find(|&(symbol, _)| self.eat(symbol)) {
            left = left.combine(op, operand(self)?)?;
        }
        Some(left)
    }

    fn sum(&mut self, depth: usize) -> Option<Constant> {
        self.chain([('+', FloatOp::Add), ('-', FloatOp::Sub)], |parser| {
            parser.chain([('*', FloatOp::Mul), ('/', FloatOp::Div)], |parser| {
                parser.factor(depth)
            })
        })
    }

    fn factor(&mut self, depth: usize) -> Option<Constant> {
        let depth = depth.checked_sub(1)?;
        if self.eat('-') {
            let Constant(value, kind) = self.factor(depth)?;
            return Some(Constant(value.negated(), kind));
        } else if self.eat('+') {
            return self.factor(depth);
        } else if self.eat('(') {
            return self.sum(depth).filter(|_| self.eat(')'));
        }
        let text = self.rest.trim_start();
        let is_literal = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let exponent = if is_hexadecimal(text) {
            ['p', 'P']
        } else {
            ['e', 'E']
        };
        let ends = |&(at, c): &(usize, char)| match c {
            '+' | '-' => !(is_literal && text[..at].ends_with(exponent)),
            _ => !c.is_ascii_alphanumeric() && c != '_' && c != '.',
        };
        let length = text
            .char_indices()
            .find(ends)
            .map_or(text.len(), |(at, _)| at);
        let word;
        (word, self.rest) = text.split_at(length);
        if is_literal {
            literal(&word.to_ascii_lowercase())
        } else {
            named(word)
        }
    }
}

fn is_hexadecimal(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X")
}

fn literal(text: &str) -> Option<Constant> {
    let is_hexadecimal = is_hexadecimal(text);
    let is_floating = text.contains(['.', if is_hexadecimal { 'p' } else { 'e' }]);
    let (digits, kind) = match text.strip_suffix('f') {
        Some(digits) if !is_hexadecimal || text.contains('p') => (digits, Kind::Float),
        _ if !is_floating => (text.trim_end_matches(['u', 'l']), Kind::Integer),
        _ => text
            .strip_suffix('l')
            .map_or((text, Kind::Double), |digits| (digits, Kind::LongDouble)),
    };
    let value = parse_bound(digits)?;
    Some(Constant::new(
        if kind == Kind::Float {
            kind.narrow(value)
        } else {
            value
        },
        kind,
    ))
}

fn named(name: &str) -> Option<Constant> {
    let float = |value: f32| Some(Constant::new(value.into(), Kind::Float));
    let double = match name {
        "FLT_MAX" => return float(f32::MAX),
        "FLT_MIN" => return float(f32::MIN_POSITIVE),
        "FLT_TRUE_MIN" => return float(f32::from_bits(1)),
        "FLT_EPSILON" => return float(f32::EPSILON),
        "INFINITY" | "HUGE_VALF" | "HUGE_VAL" => return float(f32::INFINITY),
        _ if name.eq_ignore_ascii_case("inf") => return float(f32::INFINITY),
        "DBL_MAX" => f64::MAX,
        "DBL_MIN" => f64::MIN_POSITIVE,
        "DBL_TRUE_MIN" => f64::from_bits(1),
        "DBL_EPSILON" => f64::EPSILON,
        "M_PI" => consts::PI,
        "M_PI_2" => consts::FRAC_PI_2,
        "M_PI_4" => consts::FRAC_PI_4,
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "M_E" => consts::E,
        "M_LN2" => consts::LN_2,
        "M_LN10" => consts::LN_10,
        "M_LOG2E" => consts::LOG2_E,
        "M_LOG10E" => consts::LOG10_E,
        "M_SQRT2" => consts::SQRT_2,
        "M_SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => {
            return Some(Constant(
                parse_bound(&integer_limit(name)?.to_string())?,
                Kind::Integer,
            ));
        }
    };
    Some(Constant::new(double.into(), Kind::Double))
}

fn integer_limit(name: &str) -> Option<i128> {
    let (ty, end) = name.rsplit_once('_')?;
    let (is_signed, ty) = ty.strip_prefix('U').map_or((true, ty), |ty| (false, ty));
    let bits = match (ty, is_signed) {
        ("INT8", _) | ("SCHAR", true) | ("CHAR", false) => 8,
        ("INT16" | "SHRT", _) => 16,
        ("INT32" | "INT", _) => 32,
        ("INT64" | "LLONG", _) => 64,
        _ => return None,
    };
    match (end, is_signed) {
        ("MAX", _) => Some((1 << (bits - u32::from(is_signed))) - 1),
        ("MIN", true) => Some(-(1 << (bits - 1))),
        _ => None,
    }
}
