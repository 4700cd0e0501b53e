//! Constraints that give something one value.

use fpverify_cfa::{FloatOp, Format, Op, Program, RoundingMode, Sort, Span, Value, eval};
use fpverify_report::number::{c_constant, parse_bound, show};

/// The source of a span, on one line.
pub fn text(program: &Program, span: Span) -> String {
    let bytes = program.sources[span.file]
        .text
        .get(span.start as usize..span.end as usize);
    let text = String::from_utf8_lossy(bytes.unwrap_or_default());
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How a constraint names the arbitrary value that is used at a span.
pub fn subject(program: &Program, span: Span) -> String {
    // GraphML ends an assumption at a semicolon.
    format!("({})", text(program, span).replace(';', ""))
}

/// A C expression that says `subject` has this value.
pub fn write(subject: &str, value: Value, signed: bool) -> String {
    let number = show(value, signed);
    if let Some(bits) = number.bits {
        // No comparison can tell one NaN from another.
        return format!("{subject} != {subject} /* {bits} */");
    }
    format!("{subject} == {}", c_constant(value, signed))
}

/// The value that an expression gives `subject`, if it gives it one of this sort.
pub fn read(expression: &str, subject: &str, sort: Sort) -> Option<Value> {
    let compact = |text: &str| text.split_whitespace().collect::<String>();
    let (expression, subject) = (compact(expression), compact(subject));
    let rest = expression.trim_end_matches(';').strip_prefix(&subject)?;
    if let (Some(rest), Sort::Float(format)) = (rest.strip_prefix("!="), sort) {
        return nan(rest.strip_prefix(&subject)?, format);
    }
    let constant = rest.strip_prefix("==").or(rest.strip_prefix('='))?;
    let constant = constant.trim_matches(['(', ')']).to_ascii_lowercase();
    match sort {
        Sort::Float(format) => float(&constant, format),
        Sort::Int(width) => integer(&constant, width),
        Sort::Pointer => None,
    }
}

fn convert(value: Value, format: Format) -> Value {
    let op = Op::Float(FloatOp::Convert(format));
    eval(op, RoundingMode::default(), &[value])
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
            values.push(Value::new(Sort::Int(8), random.u8(..).into()));
        }
        for value in values {
            let text = write("a[0]", value, random.bool());
            assert_eq!(read(&text, "a[0]", value.sort()), Some(value), "{text}");
        }
    }

    #[test]
    fn reads_other_spellings_and_nothing_else() {
        let byte = |text| read(text, "x", Sort::Int(8)).map(Value::bits);
        let given = ["x = 0x1f;", "x == (-128)", "x==010", "x == 255U"].map(byte);
        assert_eq!(given, [31, 128, 8, 255].map(Some));
        let open = [
            "x == 256",
            "x == -129",
            "x <= 1",
            "xy == 1",
            "x == y",
            "x != 1",
        ];
        assert_eq!(open.map(byte), [None; 6]);
        let single = |text| read(text, "x", Sort::Float(Format::BINARY32));
        assert_eq!(single("x == 0x1.8p+1f"), Some(3f32.into()));
        assert_eq!(single("x == 0x1f"), Some(31f32.into()));
        assert_eq!(single("x != x /* 0x1 */"), None);
    }
}
