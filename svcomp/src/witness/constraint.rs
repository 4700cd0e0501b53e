//! Writes a value as a constraint, and finds a value that meets one.

use super::model::RESULT;
use fpverify_cfa::{Format, Program, RoundingMode, Sort, Span, Value};
use fpverify_report::number::{c_constant, parse_bound, show};

const NAN: &str = "0.0/0.0";

/// The source of a span, on one line.
pub fn text(program: &Program, span: Span) -> String {
    let text = String::from_utf8_lossy(program.sources[span.file].bytes(span));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How a constraint names the arbitrary value that is used at a span.
pub fn subject(program: &Program, span: Span) -> String {
    // GraphML ends an assumption at a semicolon.
    format!("({})", text(program, span).replace(';', ""))
}

/// A C expression that says `subject` has this value.
pub fn write(subject: &str, value: Value, signed: bool) -> String {
    match (show(value, signed).bits, value.sort()) {
        (Some(_), Sort::Float(format)) if Some(value) == nan("", format) => {
            format!("{subject} != {subject}")
        }
        // No comparison can tell one NaN from another.
        (Some(bits), _) => format!("{subject} != {subject} /* {bits} */"),
        (None, _) => format!("{subject} == {}", constant(value, signed)),
    }
}

/// A constraint on a call's value as format 2.0 wants it, with a constant on its right. Only a NaN
/// has none. What it gets is true of any value, and tells a reader which one is meant.
pub fn with_constant(expression: &str) -> String {
    expression.replace(&format!("!= {RESULT}"), &format!("!= {NAN}"))
}

fn constant(value: Value, signed: bool) -> String {
    let fits = if signed {
        i64::try_from(value.signed()).is_ok()
    } else {
        u64::try_from(value.bits()).is_ok()
    };
    match value.sort() {
        Sort::Int(_) if !fits => {
            let (high, low) = (value.bits() >> 64, value.bits() as u64);
            let cast = if signed { "(__int128)" } else { "" };
            format!("{cast}((unsigned __int128){high:#x}ULL << 64 | {low:#x}ULL)")
        }
        Sort::Float(format) if format.width() <= 64 => {
            match f64::from_bits(convert(value, Format::BINARY64).bits() as u64) {
                number if number.is_finite() => exact_decimal(number),
                _ => c_constant(value, signed),
            }
        }
        _ => c_constant(value, signed),
    }
}

/// All the digits, so that it is the same number in whatever type a validator reads it.
fn exact_decimal(number: f64) -> String {
    // The least `double` has so many digits after the point.
    let digits = format!("{number:.1074}");
    let digits = digits.trim_end_matches('0');
    format!("{digits}{}", if digits.ends_with('.') { "0" } else { "" })
}

/// A value that meets a constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub value: Value,
    /// Whether other values meet it too.
    pub is_open: bool,
}

/// A value of this sort for `subject`, if the expression compares that with a constant. Of several
/// comparisons that `&&` joins, an equality goes first.
pub fn read(expression: &str, subject: &str, sort: Sort) -> Option<Reading> {
    let compact = |text: &str| text.split_whitespace().collect::<String>();
    let (expression, subject) = (compact(expression), compact(subject));
    let conjuncts = expression.trim_end_matches(';').split("&&");
    let readings = conjuncts.filter_map(|it| comparison(it, &subject, sort));
    readings
        .filter(|_| !expression.contains("||"))
        .min_by_key(|it| it.is_open)
}

fn comparison(text: &str, subject: &str, sort: Sort) -> Option<Reading> {
    let text = text.trim_start_matches('(');
    let rest = text
        .strip_prefix(subject.trim_start_matches('('))?
        .trim_start_matches(')');
    // Each operator, with the number of steps from the constant to a value that meets it.
    let operators = [
        ("==", 0),
        ("!=", 1),
        ("<=", 0),
        (">=", 0),
        ("<", -1),
        (">", 1),
        ("=", 0),
    ];
    let (operator, steps) = operators.into_iter().find(|it| rest.starts_with(it.0))?;
    let right = rest[operator.len()..].replace(['(', ')'], "");
    let after_nan =
        (right.strip_prefix(NAN)).or(right.strip_prefix(&subject.replace(['(', ')'], "")));
    if let (Some(comment), "!=", Sort::Float(format)) = (after_nan, operator, sort) {
        return nan(comment, format).map(|value| Reading {
            value,
            is_open: false,
        });
    }
    let constant = right.to_ascii_lowercase();
    let value = match sort {
        Sort::Float(format) => beside(float(&constant, format)?, steps),
        Sort::Int(width) => Value::int(
            width,
            integer(&constant, width)?.signed().wrapping_add(steps),
        ),
        Sort::Pointer => return None,
    };
    Some(Reading {
        value,
        is_open: !matches!(operator, "==" | "="),
    })
}

/// The float itself, or its neighbour on the side of `steps`.
fn beside(float: Value, steps: i128) -> Value {
    let is_zero = show(float, true).decimal.trim_start_matches('-') == "0";
    let sign = 1 << (float.sort().width() - 1);
    let bits = match (steps, float.bits() & sign != 0) {
        (0, _) => float.bits(),
        _ if is_zero => 1 | if steps < 0 { sign } else { 0 },
        (_, true) => float.bits().wrapping_add_signed(-steps),
        (_, false) => float.bits().wrapping_add_signed(steps),
    };
    Value::new(float.sort(), bits)
}

fn convert(value: Value, format: Format) -> Value {
    fpverify_cfa::convert(value, format, RoundingMode::default())
}

fn nan(comment: &str, format: Format) -> Option<Value> {
    if comment.is_empty() {
        return Some(convert(f64::NAN.into(), format));
    }
    let digits = comment.strip_prefix("/*0x")?.strip_suffix("*/")?;
    let value = Value::new(Sort::Float(format), u128::from_str_radix(digits, 16).ok()?);
    show(value, true).bits.map(|_| value)
}

fn float(constant: &str, format: Format) -> Option<Value> {
    let is_hex_integer = constant.contains('x') && !constant.contains('p');
    let digits = match constant {
        "1.0/0.0" => "inf",
        "-1.0/0.0" => "-inf",
        _ if is_hex_integer || constant.ends_with("inf") => constant,
        _ => constant.trim_end_matches(['f', 'l']),
    };
    Some(convert(parse_bound(digits)?, format))
}

fn integer(constant: &str, width: u8) -> Option<Value> {
    if let (Some((high, low)), 128) = (constant.split_once("<<64|"), width) {
        let high = high.rsplit("__int128").next()?;
        let [high, low] = [integer(high, 64)?, integer(low, 64)?].map(Value::bits);
        return Some(Value::new(Sort::Int(128), high << 64 | low));
    }
    let digits = constant.trim_end_matches(['u', 'l']);
    let (is_negative, digits) = match digits.strip_prefix('-') {
        Some(digits) => (true, digits),
        None => (false, digits),
    };
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => u128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let (magnitude, all_ones) = (magnitude.ok()?, u128::MAX >> (128 - width));
    let (bits, most) = match is_negative {
        true => (magnitude.wrapping_neg() & all_ones, all_ones / 2 + 1),
        false => (magnitude, all_ones),
    };
    (magnitude <= most).then(|| Value::new(Sort::Int(width), bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_is_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let special = [
            0.0,
            -0.0,
            1.0,
            1e30,
            f64::INFINITY,
            -f64::INFINITY,
            -f64::NAN,
        ];
        let formats = [
            Format::BINARY16,
            Format::BINARY32,
            Format::BINARY64,
            Format::X87,
        ];
        let mut values: Vec<Value> = Vec::new();
        for format in formats {
            values.extend(special.map(|number| convert(number.into(), format)));
        }
        for _ in 0..2000 {
            values.push(f32::from_bits(random.u32(..)).into());
            values.push(f64::from_bits(random.u64(..)).into());
            values.push(Value::new(Sort::Int(64), random.u64(..).into()));
            values.push(Value::new(Sort::Int(128), random.u128(..)));
            values.push(Value::new(Sort::Int(8), random.u8(..).into()));
        }
        for value in values {
            let text = with_constant(&write(RESULT, value, random.bool()));
            let exact = Reading {
                value,
                is_open: false,
            };
            assert_eq!(read(&text, RESULT, value.sort()), Some(exact), "{text}");
        }
    }

    #[test]
    fn reads_other_spellings_and_nothing_else() {
        let byte = |text| read(text, "x", Sort::Int(8)).map(|it| it.value.bits());
        let given = ["x = 0x1f;", "x == (-128)", "x==010", "x == 255U"].map(byte);
        assert_eq!(given, [31, 128, 8, 255].map(Some));
        let open = [
            "x == 256",
            "x == -129",
            "x == 1 || x == 2",
            "xy == 1",
            "x == y",
            "x != y",
        ];
        assert_eq!(open.map(byte), [None; 6]);
        let bounded = [
            "(x == 7)",
            "x > 4",
            "(x) < (-1)",
            "x >= 2 && x == 3",
            "x != 0",
        ]
        .map(byte);
        assert_eq!(bounded, [7, 5, 254, 3, 1].map(Some));
        let single = |text| read(text, "x", Sort::Float(Format::BINARY32)).map(|it| it.value);
        assert_eq!(single("x > -1.5"), Some((-1.5f32).next_up().into()));
        assert_eq!(single("x < 0.0"), Some(0f32.next_down().into()));
        assert_eq!(single("x == 0x1.8p+1f"), Some(3f32.into()));
        assert_eq!(single("x == 0x1f"), Some(31f32.into()));
        assert_eq!(single("x != x /* 0x1 */"), None);
    }
}
