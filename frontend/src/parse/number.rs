//! Integer and floating constants. A floating one is rounded to nearest, once.

use super::{Parsed, Parser, fail};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Floating, Integer, Kind};
use fp2bv::Format;
use fpverify_cfa::{Sort, Span, Value};
use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};

/// More significant digits than any tie between two binary128 numbers has.
const DECISIVE_DIGITS: usize = 12_000;
/// An exponent, of two or of ten, that is beyond every format.
const EXTREME_EXPONENT: i64 = 20_000;

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn number(&mut self) -> Parsed<ExprId> {
        let token = self.advance();
        let text = String::from_utf8_lossy(token.text);
        let text = if text.contains('\'') {
            text.replace('\'', "").into()
        } else {
            text
        };
        let (radix, start) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            _ => (10, 0),
        };
        let is_digit = |c: char| c.is_digit(radix.max(10)) || c == '.';
        let rest = &text[start..];
        let (digits, rest) = rest.split_at(rest.find(|c| !is_digit(c)).unwrap_or(rest.len()));
        let exponent = rest.strip_prefix(if radix == 16 { ['p', 'P'] } else { ['e', 'E'] });
        let number = if exponent.is_some() || digits.contains('.') {
            self.floating_constant(&text, radix, digits, exponent, rest, token.span())
        } else {
            let radix = if radix == 10 && digits.starts_with('0') {
                8
            } else {
                radix
            };
            let number = u64::from_str_radix(digits, radix);
            if number
                .as_ref()
                .is_err_and(|error| *error.kind() == std::num::IntErrorKind::PosOverflow)
            {
                return fail(token.span(), "this integer is too large for any type");
            }
            number
                .ok()
                .and_then(|number| self.integer_literal(number, radix, rest, token.span()))
        };
        number.map_or_else(
            || fail(token.span(), format!("`{text:.40}` is not a number")),
            Ok,
        )
    }

    fn integer_literal(
        &mut self,
        number: u64,
        radix: u32,
        suffix: &str,
        span: Span,
    ) -> Option<ExprId> {
        let (suffix, is_imaginary) = without(suffix, ['i', 'j', 'I', 'J']);
        let (longs, is_unsigned) = without(suffix, ['u', 'U']);
        let longs = matches!(longs, "" | "l" | "L" | "ll" | "LL").then_some(longs.len())?;
        if is_imaginary {
            let ty = self.opaque_type("a complex integer", 8);
            return Some(self.unsupported("a complex integer", ty, span));
        }
        let target = self.types().target;
        let ranks = [Integer::INT, Integer::long(target), Integer::LONG_LONG];
        let allowed = |ty: &Integer| {
            if ty.signed {
                !is_unsigned
            } else {
                is_unsigned || radix != 10
            }
        };
        let mut candidates = ranks[longs..]
            .iter()
            .flat_map(|&ty| [ty, ty.unsigned()])
            .filter(allowed);
        let widest = match target.pointer_width() {
            64 => Integer::of_width(128, true, target),
            _ => Integer::LONG_LONG,
        };
        let ty = candidates
            .find(|ty| ty.holds(number.into()))
            .unwrap_or(widest);
        let ty = self.intern(Kind::Int(ty));
        Some(self.integer(number.into(), ty, span))
    }

    fn floating_constant<'t>(
        &mut self,
        text: &'t str,
        radix: u32,
        digits: &str,
        exponent: Option<&str>,
        mut suffix: &'t str,
        span: Span,
    ) -> Option<ExprId> {
        let mut power = 0;
        if let Some(exponent) = exponent {
            let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            let length = unsigned.bytes().take_while(u8::is_ascii_digit).count();
            let magnitude = unsigned[..length].parse::<u32>().unwrap_or(u32::MAX);
            power = i64::from(magnitude) * if exponent.starts_with('-') { -1 } else { 1 };
            suffix = (length > 0).then_some(&text[text.len() - unsigned.len() + length..])?;
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if radix == 2
            || radix == 16 && exponent.is_none()
            || fraction.contains('.')
            || digits == "."
            || digits.is_empty()
        {
            return None;
        }
        let bare = &text[..text.len() - suffix.len()];
        let (suffix, is_imaginary) = without(suffix, ['i', 'j', 'I', 'J']);
        let floating = match suffix {
            "" if self.dialect.single_precision_constants => Floating::Float,
            "d" | "D" => Floating::Double,
            "q" | "Q" => Floating::Float128,
            "w" | "W" => Floating::LongDouble,
            "df" | "dd" | "dl" | "DF" | "DD" | "DL" => {
                let ty = self.opaque_type("decimal floating point", 8);
                return Some(self.unsupported("decimal floating point", ty, span));
            }
            _ => Floating::all().find(|own| own.suffix().eq_ignore_ascii_case(suffix))?,
        };
        if floating == Floating::Float16 && !self.dialect.widens_halves {
            let ty = self.intern(Kind::Float(floating));
            return Some(self.unsupported("`_Float16` in this build", ty, span));
        }
        let wide = floating.max(Floating::Float);
        let value = match (radix, wide.format(self.types().target)) {
            (10, Format::BINARY32) => bare.parse::<f32>().ok()?.into(),
            (10, Format::BINARY64) => bare.parse::<f64>().ok()?.into(),
            (_, format) => nearest(format, radix, whole, fraction, power)?,
        };
        let real = self.intern(Kind::Float(wide));
        let mut constant = self.make(ExprKind::Constant(value), real, span);
        if is_imaginary {
            let (zero, ty) = (
                self.integer(0, real, span),
                self.intern(Kind::Complex(wide)),
            );
            constant = self.make(ExprKind::Complex(zero, constant), ty, span);
        }
        let ty = self.tree.types.floating_type(floating, is_imaginary);
        Some(self.with_excess(constant, ty))
    }
}

/// A suffix without one of `letters` at either end, and whether it had one.
fn without<const N: usize>(suffix: &str, letters: [char; N]) -> (&str, bool) {
    let shorter = suffix
        .strip_prefix(letters)
        .or(suffix.strip_suffix(letters));
    (shorter.unwrap_or(suffix), shorter.is_some())
}

/// The float nearest to `whole.fraction` times ten, or in hexadecimal two, to the `power`.
fn nearest(format: Format, radix: u32, whole: &str, fraction: &str, power: i64) -> Option<Value> {
    let (base, digit_weight) = if radix == 16 { (2u32, 4) } else { (10, 1) };
    let all = [whole, fraction].concat();
    let significant = all.trim_start_matches('0');
    let (kept, dropped) = significant.split_at(significant.len().min(DECISIVE_DIGITS));
    let sticky = if dropped.bytes().all(|digit| digit == b'0') {
        "0"
    } else {
        "1"
    };
    let mut numerator = BigUint::parse_bytes([kept, sticky].concat().as_bytes(), radix)?;
    let length = digit_weight * kept.len() as i64;
    let power = power + digit_weight * (dropped.len() as i64 - fraction.len() as i64 - 1);
    let power = power.clamp(-EXTREME_EXPONENT - length, EXTREME_EXPONENT);
    let mut denominator = BigUint::from(1u8);
    *(if power < 0 {
        &mut denominator
    } else {
        &mut numerator
    }) *= BigUint::from(base).pow(power.unsigned_abs() as u32);
    if numerator.is_zero() {
        return Some(encode(format, 0, 0));
    }

    let precision = i64::from(format.precision());
    let scaled = |unit: i64| (&numerator << (-unit).max(0), &denominator << unit.max(0));
    let estimate = numerator.bits() as i64 - denominator.bits() as i64;
    let (above, below) = scaled(estimate);
    let exponent = (estimate - i64::from(above < below)).max(format.min_exponent().into());
    let (above, below) = scaled(exponent - precision + 1);
    let (truncated, twice_remainder) = ((&above / &below).to_u128()?, (&above % &below) << 1u8);
    let rounds_up = twice_remainder > below || twice_remainder == below && truncated & 1 == 1;
    // A leading bit, or a carry out of it, adds to the exponent field.
    let significand = truncated + u128::from(rounds_up);
    let field =
        exponent - i64::from(format.min_exponent()) + (significand >> (precision - 1)) as i64;
    let infinite = (1 << format.exponent_bits()) - 1;
    let fraction = if field < infinite { significand } else { 0 };
    Some(encode(format, field.min(infinite) as u128, fraction))
}

/// The positive float with this exponent field, and with the low bits of `fraction`.
pub(crate) fn encode(format: Format, field: u128, fraction: u128) -> Value {
    let fraction_bits = format.precision() - 1;
    let explicit = format.has_explicit_leading_bit();
    let high = if explicit {
        field << 1 | u128::from(field != 0)
    } else {
        field
    };
    Value::new(
        Sort::Float(format),
        high << fraction_bits | fraction & ((1 << fraction_bits) - 1),
    )
}
