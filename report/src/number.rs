//! Numbers to text and back.

use fpverify_cfa::{FloatClass, Format, Op, RoundingMode, Sort, Value, eval};
use num_bigint::BigUint;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An integer or a float, as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Number {
    /// The shortest decimal that reads back as this value.
    pub decimal: String,
    /// A float in C's `%a` form, or an integer's bits.
    pub hex: String,
    /// The bits of a NaN, which the other two do not show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<String>,
}

/// Reads an end of a range, in decimal or C's hexadecimal form, as a binary128 float.
pub fn parse_bound(text: &str) -> Option<Value> {
    let text = text.trim().to_ascii_lowercase();
    let (sign, magnitude) = match text.strip_prefix('-') {
        Some(magnitude) => ("-", magnitude),
        None => ("", text.strip_prefix('+').unwrap_or(&text)),
    };
    let is_hex = magnitude.starts_with("0x");
    let mut digits = if is_hex { &magnitude[2..] } else { magnitude }
        .trim_start_matches('.')
        .chars();
    if magnitude != "inf" && !digits.next()?.is_digit(if is_hex { 16 } else { 10 }) {
        return None;
    }
    let exponent = if is_hex && !magnitude.contains('p') {
        "p0"
    } else {
        ""
    };
    let number: Quad = format!("{sign}{magnitude}{exponent}").parse().ok()?;
    Some(Value::new(Sort::Float(Format::BINARY128), number.to_bits()))
}

/// A C expression for a value that is no NaN.
pub fn c_constant(value: Value, signed: bool) -> String {
    let number = show(value, signed);
    let suffix = match value.sort() {
        Sort::Float(Format::BINARY32) => "f",
        Sort::Float(Format::X87 | Format::BINARY128) => "L",
        Sort::Float(_) => "",
        _ if value.bits() > i64::MAX as u128 && !signed => "ULL",
        _ => "",
    };
    match (value.sort(), number.decimal.strip_suffix("inf")) {
        (_, Some(sign)) => format!("({sign}1.0 / 0.0)"),
        (Sort::Float(_), _) if !number.decimal.contains(['.', 'e']) => {
            format!("{}.0{suffix}", number.decimal)
        }
        _ => format!("{}{suffix}", number.decimal),
    }
}

/// A value as text. `signed` matters only to an integer.
pub fn show(value: Value, signed: bool) -> Number {
    let raw = format!("{:#x}", value.bits());
    let Sort::Float(format) = value.sort() else {
        let decimal = if signed {
            value.signed().to_string()
        } else {
            value.bits().to_string()
        };
        return Number {
            decimal,
            hex: raw,
            bits: None,
        };
    };
    let apply = |op| eval(op, RoundingMode::default(), &[value]);
    let is = |class| apply(Op::Is(class)).is_true();
    let magnitude = apply(Op::FAbs).bits();
    let (decimal, hex) = match () {
        () if is(FloatClass::Nan) => ("nan".into(), "nan".into()),
        () if is(FloatClass::Infinite) => ("inf".into(), "inf".into()),
        () if is(FloatClass::Zero) => ("0".into(), "0x0p+0".into()),
        () => (decimal(magnitude, format), hexadecimal(magnitude, format)),
    };
    let sign = if is(FloatClass::SignBit) { "-" } else { "" };
    let bits = is(FloatClass::Nan).then_some(raw);
    Number {
        decimal: format!("{sign}{decimal}"),
        hex: format!("{sign}{hex}"),
        bits,
    }
}

/// A positive finite float as a whole number, and the power of two that it counts.
fn split(bits: u128, format: Format) -> (u128, i32) {
    let fraction_bits = format.precision() - 1;
    let stored_bits = fraction_bits + u32::from(format.has_explicit_leading_bit());
    let biased = (bits >> stored_bits) as i32;
    let significand = bits & ((1 << stored_bits) - 1) | u128::from(biased > 0) << fraction_bits;
    (
        significand,
        biased.max(1) - 1 + format.min_subnormal_exponent(),
    )
}

/// A positive finite float in `%a` form, with a leading 1.
fn hexadecimal(bits: u128, format: Format) -> String {
    let (significand, unit) = split(bits, format);
    let leading = significand.ilog2();
    let exponent = unit + leading as i32;
    let fraction = format!("{:032x}", significand << (127 - leading) << 1);
    let fraction = fraction.trim_end_matches('0');
    format!(
        "0x1{}{fraction}p{exponent:+}",
        if fraction.is_empty() { "" } else { "." }
    )
}

/// A positive finite float with the fewest digits that read back as it.
fn decimal(bits: u128, format: Format) -> String {
    let scientific = match format {
        Format::BINARY32 => format!("{:e}", f32::from_bits(bits as u32)),
        Format::BINARY64 => format!("{:e}", f64::from_bits(bits as u64)),
        _ => shortest(bits, format),
    };
    readable(&scientific)
}

/// A number in scientific form, with its exponent kept only if it is very large or small.
pub fn readable(scientific: &str) -> String {
    if let Some(magnitude) = scientific.strip_prefix('-') {
        return format!("-{}", readable(magnitude));
    }
    let parts = scientific.split_once(['e', 'E']);
    let Some((significand, Ok(exponent))) = parts.map(|(left, right)| (left, right.parse::<i32>()))
    else {
        return scientific.into();
    };
    let digits = significand.replace('.', "");
    let digits = digits.trim_end_matches('0');
    let whole = (exponent + 1).max(0) as usize;
    match exponent {
        -4..0 => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        0..16 if digits.len() <= whole => format!("{digits:0<whole$}"),
        0..16 => format!("{}.{}", &digits[..whole], &digits[whole..]),
        _ if digits.len() == 1 => format!("{digits}e{exponent}"),
        _ => format!("{}.{}e{exponent}", &digits[..1], &digits[1..]),
    }
}

/// The nearest of the shortest decimals that round to a float, in scientific form.
fn shortest(bits: u128, format: Format) -> String {
    let (significand, unit) = split(bits, format);
    // In units of 10^scale the float has 37 or 38 digits: enough for binary128, and within u128.
    let magnitude = f64::from(unit + significand.ilog2() as i32) * std::f64::consts::LOG10_2;
    let scale = magnitude.floor() as i32 - 36;
    let power = |twos: i32, tens: i32| BigUint::from(10u8).pow(tens.max(0) as u32) << twos.max(0);
    let (above, below) = (power(unit - 2, -scale), power(2 - unit, scale));
    // The float, or a point some quarters of an ULP from it, and whether no digit was cut off.
    let scaled = |quarters: i128| {
        let product = &above * (4 * significand).wrapping_add_signed(quarters);
        let quotient = &product / &below;
        let is_exact = &quotient * &below == product;
        (u128::try_from(quotient).unwrap_or(u128::MAX), is_exact)
    };
    let starts_binade =
        significand == 1 << (format.precision() - 1) && unit > format.min_subnormal_exponent();
    let [low, middle, high] = [if starts_binade { -1 } else { -2 }, 0, 2].map(scaled);
    let wins_ties = significand % 2 == 0;
    let reading_back =
        low.0 + u128::from(!(low.1 && wins_ties))..=high.0 - u128::from(high.1 && !wins_ties);
    let steps = (0..=middle.0.ilog10()).rev().map(|zeros| 10u128.pow(zeros));
    let mut candidates = steps.flat_map(|step| {
        let down = middle.0 - middle.0 % step;
        match 2 * (middle.0 - down) < step {
            true => [down, down + step],
            false => [down + step, down],
        }
    });
    let digits = candidates.find(|digits| reading_back.contains(digits));
    let digits = digits.unwrap_or(middle.0).to_string();
    let exponent = scale + digits.len() as i32 - 1;
    format!("{}.{}e{exponent}", &digits[..1], &digits[1..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustc_apfloat::ieee::{BFloat, Double, Half, Single, X87DoubleExtended};

    fn text(value: Value) -> String {
        let number = show(value, true);
        format!("{} {}", number.decimal, number.hex)
    }

    #[test]
    fn shows_known_values() {
        let of = |format, bits| Value::new(Sort::Float(format), bits);
        assert_eq!(text(0.1f32.into()), "0.1 0x1.99999ap-4");
        assert_eq!(text((-0.0f64).into()), "-0 -0x0p+0");
        assert_eq!(text(1500.0f64.into()), "1500 0x1.77p+10");
        assert_eq!(text(f32::from_bits(1).into()), "1e-45 0x1p-149");
        assert_eq!(
            text(f64::MAX.into()),
            "1.7976931348623157e308 0x1.fffffffffffffp+1023"
        );
        assert_eq!(text(f32::NEG_INFINITY.into()), "-inf -inf");
        assert_eq!(text(of(Format::BINARY16, 0x7bff)), "65500 0x1.ffcp+15");
        assert_eq!(
            text(of(Format::X87, 0x3ffb_cccc_cccc_cccc_cccd)),
            "0.1 0x1.999999999999999ap-4"
        );
        assert_eq!(text(Value::int(8, -2)), "-2 0xfe");
        assert_eq!(
            show(f32::from_bits(0xffc0_0001).into(), true).bits.unwrap(),
            "0xffc00001"
        );
    }

    fn round_trips<F: Float>(format: Format) {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let leading = u128::from(format.has_explicit_leading_bit()) << 63;
            let value = Value::new(Sort::Float(format), random.u128(..) | leading);
            let number = show(value, true);
            for text in [number.decimal, number.hex]
                .iter()
                .filter(|_| number.bits.is_none())
            {
                assert_eq!(text.parse::<F>().unwrap().to_bits(), value.bits(), "{text}");
            }
        }
    }

    #[test]
    fn both_forms_read_back_in_every_format() {
        round_trips::<Half>(Format::BINARY16);
        round_trips::<BFloat>(Format::BFLOAT16);
        round_trips::<Single>(Format::BINARY32);
        round_trips::<Double>(Format::BINARY64);
        round_trips::<X87DoubleExtended>(Format::X87);
        round_trips::<Quad>(Format::BINARY128);
    }

    #[test]
    fn the_general_printer_agrees_with_rusts() {
        let mut random = fastrand::Rng::with_seed(2);
        let singles = (0..5000).map(|_| random.u32(1..0x7f80_0000));
        for bits in singles.chain(1..100).chain((1..255).map(|n| n << 23)) {
            let ours = readable(&shortest(bits.into(), Format::BINARY32));
            assert_eq!(ours, decimal(bits.into(), Format::BINARY32));
        }
        let doubles = (0..5000).map(|_| random.u64(1..0x7ff << 52));
        for bits in doubles.chain([1e23, 9e15, 5e-324, f64::MAX].map(f64::to_bits)) {
            let ours = readable(&shortest(bits.into(), Format::BINARY64));
            assert_eq!(ours, decimal(bits.into(), Format::BINARY64));
        }
    }

    #[test]
    fn reads_bounds() {
        for (written, shown) in [
            ("1e3", "1000"),
            ("-0x1.8p1", "-3"),
            ("0x10", "16"),
            (".5", "0.5"),
            ("-inf", "-inf"),
        ] {
            assert_eq!(show(parse_bound(written).unwrap(), true).decimal, shown);
        }
        for bad in ["", "nan", "-", "--1", "1x", "0x", "e5", "."] {
            assert_eq!(parse_bound(bad), None, "{bad}");
        }
    }
}
