//! Numbers in decimal, rounded to a stated side.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The significant digits of an error, and the least of an end of a range.
const DIGITS: usize = 4;
/// No `double` has more significant digits.
const ALL_DIGITS: usize = 770;

/// A number in decimal, rounded so that what is said of it stays true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Figure(String);

impl Figure {
    /// At least a bound, if that is finite.
    pub fn above(bound: f64) -> Option<Self> {
        bound
            .is_finite()
            .then(|| Self::rounded(bound, DIGITS, true))
    }

    /// At most a number, which may be infinite.
    pub fn below(number: f64) -> Self {
        Self::rounded(number, DIGITS, false)
    }

    /// The ends of a finite range, with enough digits to show its width.
    pub fn around(low: f64, high: f64) -> [Self; 2] {
        let lost = (low.abs().max(high.abs()) / (high - low))
            .log10()
            .clamp(0.0, 13.0);
        let digits = DIGITS + lost as usize;
        [
            Self::rounded(low, digits, false),
            Self::rounded(high, digits, true),
        ]
    }

    /// The nearest `double`.
    pub fn value(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }

    fn rounded(number: f64, digits: usize, is_upward: bool) -> Self {
        if number == 0.0 || !number.is_finite() {
            return Self((number + 0.0).to_string());
        }
        let exact = format!("{:.ALL_DIGITS$e}", number.abs()).replace('.', "");
        let (all, exponent) = exact.split_once('e').expect("it is in scientific notation");
        let (kept, dropped) = all.split_at(digits);
        let grows = is_upward == (number > 0.0) && dropped.bytes().any(|digit| digit != b'0');
        let kept =
            (kept.parse::<u64>().expect("these are few digits") + u64::from(grows)).to_string();
        let exponent = exponent.parse::<i32>().expect("an exponent is a number")
            + (kept.len() - digits) as i32;
        let (kept, sign) = (
            kept.trim_end_matches('0'),
            if number < 0.0 { "-" } else { "" },
        );
        let pointed = |text: &str, at: usize| {
            format!("{}.{}", &text[..at], &text[at..])
                .trim_end_matches('.')
                .to_owned()
        };
        Self(match exponent {
            -3..0 => format!("{sign}0.{}{kept}", "0".repeat((-1 - exponent) as usize)),
            0..6 => format!(
                "{sign}{}",
                pointed(
                    &format!("{kept:0<0$}", exponent as usize + 1),
                    exponent as usize + 1
                )
            ),
            _ => format!("{sign}{}e{exponent}", pointed(kept, 1)),
        })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
