//! How far apart two printed numbers are.

use fpverify_cfa::{FloatOp, Format, Op, RoundingMode, convert, eval};
use fpverify_report::number::parse_bound;
use fpverify_report::stochastic::as_in_c;

/// How far a sample's number is from the reference's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Distance {
    pub absolute: f64,
    pub relative: f64,
}

pub(crate) fn is_nan(text: &str) -> bool {
    text.ends_with(['n', 'N'])
}

pub(crate) fn is_finite(text: &str) -> bool {
    !text.contains(['n', 'N'])
}

/// Whether a number is printed as a count would be, with no point and no exponent.
pub(crate) fn is_whole(text: &str) -> bool {
    let digits = text.trim_start_matches(['+', '-']);
    digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// How many significant decimal digits a number is printed with.
pub(crate) fn printed_digits(text: &str) -> f64 {
    let text = as_in_c(text.trim_start_matches(['+', '-']));
    let (mantissa, each) = match text.strip_prefix("0x") {
        Some(hex) => (hex.split('p').next(), 16f64.log10()),
        None if text.starts_with(['n', 'i']) => return 0.0,
        None => (text.split('e').next(), 1.0),
    };
    let digits = mantissa.unwrap_or_default().replace('.', "");
    match digits.trim_start_matches('0').len() {
        0 => digits.len() as f64,
        length => 1.0 + (length - 1) as f64 * each,
    }
}

impl Distance {
    const INFINITE: Self = Self {
        absolute: f64::INFINITY,
        relative: f64::INFINITY,
    };

    pub fn between(reference: &str, sample: &str) -> Self {
        if reference == sample {
            return Self::default();
        }
        if is_nan(reference) || is_nan(sample) {
            return if is_nan(reference) == is_nan(sample) {
                Self::default()
            } else {
                Self::INFINITE
            };
        }
        let in_double = |text: &str| {
            let number = text.parse::<f64>().ok().filter(|number| number.is_normal());
            number.filter(|_| printed_digits(text) <= 17.0)
        };
        match (in_double(reference), in_double(sample)) {
            (Some(a), Some(b)) => Self {
                absolute: (a - b).abs(),
                relative: ((a - b) / a).abs(),
            },
            _ => Self::in_binary128(reference, sample).unwrap_or(Self::INFINITE),
        }
    }

    fn in_binary128(reference: &str, sample: &str) -> Option<Self> {
        let (a, b, mode) = (
            parse_bound(&as_in_c(reference))?,
            parse_bound(&as_in_c(sample))?,
            RoundingMode::default(),
        );
        if eval(Op::FEq, mode, &[a, b]).is_true() {
            return Some(Self::default());
        }
        let gap = eval(Op::Float(FloatOp::Sub), mode, &[a, b]);
        let ratio = eval(Op::Float(FloatOp::Div), mode, &[gap, a]);
        let [absolute, relative] = [gap, ratio].map(|value| {
            let size = convert(value, Format::BINARY64, mode).to_f64().abs();
            size.min(f64::INFINITY)
        });
        Some(Self { absolute, relative })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_hold_at_every_precision() {
        let relative = |a, b| Distance::between(a, b).relative;
        assert_eq!(relative("2", "2.5"), 0.25);
        assert_eq!(relative("0.2D+01", "0.25D+01"), 0.25);
        assert_eq!(relative("0x1p+1", "0x1.4p+1"), 0.25);
        assert_eq!(relative("0.0", "-0.0") + relative("nan", "-nan"), 0.0);
        assert!(
            (relative("1.00000000000000000000", "1.00000000000000000001") / 1e-20 - 1.0).abs()
                < 1e-9
        );
        assert!((relative("2e-4000", "3e-4000") - 0.5).abs() < 1e-9);
        for (a, b) in [("0", "1e-300"), ("inf", "1"), ("1", "nan"), ("inf", "-inf")] {
            assert_eq!(relative(a, b), f64::INFINITY);
        }
        assert_eq!(
            ["-0.0120", "1.50e+10", "nan"].map(printed_digits),
            [3.0, 3.0, 0.0]
        );
    }
}
