//! Finds the numbers in a program's output, and lines one output up with another.

use crate::parse_bound;
use fpverify_cfa::{FloatOp, Format, Op, RoundingMode, convert, eval};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

/// An output, cut into lines and numbers.
pub(super) struct Printed<'t> {
    lines: Vec<Line<'t>>,
    pub numbers: Vec<Number<'t>>,
}

struct Line<'t> {
    text: &'t str,
    /// A hash of what is neither number nor space, and of where the numbers are within that.
    shape: u64,
    numbers: Range<usize>,
}

impl Line<'_> {
    fn quoted(&self) -> String {
        self.text.trim().chars().take(60).collect()
    }
}

pub(super) struct Number<'t> {
    /// From 1.
    pub line: usize,
    /// Its offset within the line.
    pub start: usize,
    pub text: &'t str,
}

/// How far a sample's number is from the reference's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Distance {
    pub absolute: f64,
    pub relative: f64,
}

impl<'t> Printed<'t> {
    pub fn new(output: &'t str) -> Self {
        let (mut lines, mut numbers) = (Vec::new(), Vec::new());
        for (text, line) in output.lines().zip(1..) {
            let (bytes, first) = (text.as_bytes(), numbers.len());
            let (mut shape, mut start, mut previous) = (DefaultHasher::new(), 0, b' ');
            while let Some(&byte) = bytes.get(start) {
                let is_inside_word = previous.is_ascii_alphanumeric() || b"_.".contains(&previous);
                let starts_anew = !is_inside_word || previous == b'.' && !byte.is_ascii_digit();
                match number_length(&bytes[start..]).filter(|_| starts_anew) {
                    Some(length) => {
                        let text = &text[start..start + length];
                        numbers.push(Number { line, start, text });
                        shape.write_u8(b'\n');
                        start += length;
                        previous = if bytes.get(start) == Some(&b'.') {
                            b'0'
                        } else {
                            b' '
                        };
                    }
                    None => {
                        if !byte.is_ascii_whitespace() {
                            shape.write_u8(byte);
                        }
                        (start, previous) = (start + 1, byte);
                    }
                }
            }
            lines.push(Line {
                text,
                shape: shape.finish(),
                numbers: first..numbers.len(),
            });
        }
        Self { lines, numbers }
    }

    /// Where the shape of `other` first differs from this one's, as a phrase.
    pub fn difference(&self, other: &Printed) -> Option<String> {
        let index = self.common_start(other);
        let line = index + 1;
        Some(match (self.lines.get(index), other.lines.get(index)) {
            (None, None) => return None,
            (Some(_), None) => format!("printed nothing from line {line} on"),
            (None, Some(_)) => format!("printed more than the {index} lines of the reference"),
            (Some(own), Some(_)) => {
                let text = own.quoted();
                format!("printed another shape of line {line}, where the reference has `{text}`")
            }
        })
    }

    /// The start of the first line of `other` that has another shape than this one's.
    pub fn first_stray(&self, other: &Printed) -> Option<String> {
        other.lines.get(self.common_start(other)).map(Line::quoted)
    }

    fn common_start(&self, other: &Printed) -> usize {
        let pairs = self.lines.iter().zip(&other.lines);
        pairs.take_while(|(a, b)| a.shape == b.shape).count()
    }

    /// The numbers of `other`, each with the index of the one that it stands for here. If lines
    /// came or went, those before and after the change are still paired.
    pub fn pair<'o>(&self, other: &Printed<'o>) -> Vec<(usize, &'o str)> {
        let is_as_long = self.lines.len() == other.lines.len();
        let start = if is_as_long {
            self.lines.len()
        } else {
            self.common_start(other)
        };
        let ((own_start, own_end), (other_start, other_end)) =
            (self.lines.split_at(start), other.lines.split_at(start));
        let alike =
            |(a, b): &(&Line, &Line)| a.shape == b.shape && a.numbers.len() == b.numbers.len();
        let first = own_start.iter().zip(other_start).filter(alike);
        let last = own_end
            .iter()
            .rev()
            .zip(other_end.iter().rev())
            .take_while(alike);
        let indices = first
            .chain(last)
            .flat_map(|(a, b)| a.numbers.clone().zip(b.numbers.clone()));
        indices
            .map(|(own, theirs)| (own, other.numbers[theirs].text))
            .collect()
    }
}

/// The length of the number that `text` starts with, as `printf` would write one.
fn number_length(text: &[u8]) -> Option<usize> {
    let is_at = |at: usize, choices: &[u8]| text.get(at).is_some_and(|byte| choices.contains(byte));
    let skip = |from: usize, is_digit: fn(&u8) -> bool| {
        from + text
            .iter()
            .skip(from)
            .take_while(|byte| is_digit(byte))
            .count()
    };
    let start = usize::from(is_at(0, b"+-"));
    let word = &text[start..skip(start, |&byte| byte.is_ascii_alphanumeric() || byte == b'_')];
    if ["nan", "inf", "NAN", "INF", "NaN", "infinity"]
        .iter()
        .any(|own| own.as_bytes() == word)
    {
        return Some(start + word.len());
    }
    let is_hex = is_at(start, b"0") && is_at(start + 1, b"xX");
    let (first, is_digit, marks): (_, fn(&u8) -> bool, _) = match is_hex {
        true => (start + 2, u8::is_ascii_hexdigit, b"pP"),
        false => (start, u8::is_ascii_digit, b"eE"),
    };
    let mut end = skip(first, is_digit);
    if is_at(end, b".")
        && (text.get(end + 1).is_some_and(is_digit) || end > first && is_at(end + 1, marks))
    {
        end = skip(end + 1, is_digit);
    }
    let exponent = end + 1 + usize::from(is_at(end + 1, b"+-"));
    let has_exponent = is_at(end, marks) && skip(exponent, u8::is_ascii_digit) > exponent;
    match (end > first, has_exponent) {
        (true, true) => Some(skip(exponent, u8::is_ascii_digit)),
        (true, false) if !is_hex => Some(end),
        _ => None,
    }
}

/// How many significant decimal digits a number is printed with.
pub(super) fn printed_digits(text: &str) -> f64 {
    let text = text.trim_start_matches(['+', '-']).to_ascii_lowercase();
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
        let is_nan = |text: &str| text.ends_with(['n', 'N']);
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
            parse_bound(reference)?,
            parse_bound(sample)?,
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
    fn numbers_are_found_and_names_are_not() {
        let text = "x1=-1.5e-3, info: .5s 0x1.8p+1 0xff v1.2.3 1.0-2.0i -nan inf. 7. é2";
        let found: Vec<_> = Printed::new(text)
            .numbers
            .iter()
            .map(|own| own.text)
            .collect();
        assert_eq!(
            found,
            [
                "-1.5e-3", ".5", "0x1.8p+1", "1.0", "-2.0", "-nan", "inf", "7", "2"
            ]
        );
    }

    #[test]
    fn padding_is_no_shape_and_extra_lines_do_not_hide_the_last() {
        let reference = Printed::new("step 1\nstep 2\nresult   0.5\n");
        assert_eq!(
            reference.difference(&Printed::new("step 1\nstep 3\nresult -0.25")),
            None
        );
        let longer = Printed::new("step 1\nstep 2\nstep 3\nresult 0.6\n");
        assert!(reference.difference(&longer).unwrap().contains("line 3"));
        assert_eq!(reference.pair(&longer), [(0, "1"), (1, "2"), (2, "0.6")]);
    }

    #[test]
    fn distances_hold_at_every_precision() {
        let relative = |a, b| Distance::between(a, b).relative;
        assert_eq!(relative("2", "2.5"), 0.25);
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
