//! Finds the numbers in a program's output, and lines one output up with another.

use super::scope::Scope;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

/// The lines of an output that are in scope, and their numbers.
pub(super) struct Printed<'t> {
    pub lines: Vec<Line<'t>>,
    pub numbers: Vec<Number<'t>>,
}

pub(super) struct Line<'t> {
    /// Its position in the whole output, from 1.
    pub position: usize,
    text: &'t str,
    /// A hash of what is neither number nor space, and of where the numbers are within that.
    shape: u64,
    pub numbers: Range<usize>,
}

impl Line<'_> {
    pub fn quoted(&self) -> String {
        self.text.trim().chars().take(60).collect()
    }
}

pub(super) struct Number<'t> {
    /// Its offset within its line.
    pub start: usize,
    pub text: &'t str,
}

impl<'t> Printed<'t> {
    pub fn new(output: &'t str, scope: &Scope) -> Self {
        let (mut lines, mut numbers) = (Vec::new(), Vec::new());
        for (text, position) in output.lines().zip(1..) {
            let Some(counts) = scope.within_line(text) else {
                continue;
            };
            let (bytes, first) = (text.as_bytes(), numbers.len());
            let (mut shape, mut start, mut previous) = (DefaultHasher::new(), 0, b' ');
            while let Some(&byte) = bytes.get(start) {
                let is_inside_word = previous.is_ascii_alphanumeric() || b"_.".contains(&previous);
                let starts_anew = !is_inside_word || previous == b'.' && !byte.is_ascii_digit();
                match number_length(&bytes[start..]).filter(|_| starts_anew) {
                    Some(length) => {
                        if counts(start..start + length) {
                            let text = &text[start..start + length];
                            numbers.push(Number { start, text });
                        }
                        shape.write_u8(b'\n');
                        // A point after a number is no part of the shape: numpy prints `1.` for 1.0.
                        let has_point = bytes.get(start + length) == Some(&b'.');
                        start += length + usize::from(has_point);
                        previous = if has_point { b'.' } else { b' ' };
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
                position,
                text,
                shape: shape.finish(),
                numbers: first..numbers.len(),
            });
        }
        Self { lines, numbers }
    }

    /// For each line here, the one of the same shape that stands for it in `other`. If lines came
    /// or went, those before and after the change still have theirs.
    pub fn align<'o, 'p>(&self, other: &'o Printed<'p>) -> Vec<Option<&'o Line<'p>>> {
        let alike = |a: &Line, b: &Line| a.shape == b.shape && a.numbers.len() == b.numbers.len();
        let pairs = self.lines.iter().zip(&other.lines);
        if self.lines.len() == other.lines.len() {
            return pairs.map(|(a, b)| alike(a, b).then_some(b)).collect();
        }
        let first = pairs.take_while(|(a, b)| alike(a, b));
        let mut partners: Vec<_> = first.map(|(_, b)| Some(b)).collect();
        let start = partners.len();
        partners.resize(self.lines.len(), None);
        let from_end = (start..self.lines.len())
            .rev()
            .zip(other.lines[start..].iter().rev());
        for (index, line) in from_end.take_while(|&(index, b)| alike(&self.lines[index], b)) {
            partners[index] = Some(line);
        }
        partners
    }
}

/// The length of the number that `text` starts with, as C or Fortran would write one.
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
    if [
        "nan", "NAN", "NaN", "inf", "INF", "Inf", "infinity", "Infinity",
    ]
    .iter()
    .any(|own| own.as_bytes() == word)
    {
        return Some(start + word.len());
    }
    let is_hex = is_at(start, b"0") && is_at(start + 1, b"xX");
    let (first, is_digit, marks): (_, fn(&u8) -> bool, &[u8]) = match is_hex {
        true => (start + 2, u8::is_ascii_hexdigit, b"pP"),
        false => (start, u8::is_ascii_digit, b"eEdD"),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_found_and_names_are_not() {
        let text = "x1=-1.5e-3, info: .5s 0x1.8p+1 0xff v1.2.3 1.0-2.0i -nan inf. 7. é2 1.0D+02 3d";
        let printed = Printed::new(text, &Scope::default());
        let found: Vec<_> = printed.numbers.iter().map(|own| own.text).collect();
        assert_eq!(
            found.join(" "),
            "-1.5e-3 .5 0x1.8p+1 1.0 -2.0 -nan inf 7 2 1.0D+02 3"
        );
    }

    #[test]
    fn padding_is_no_shape_and_extra_lines_do_not_hide_the_last() {
        let partners = |text| {
            let [own, other] = ["step 1\nstep 2\nresult   [1.]\n", text]
                .map(|text| Printed::new(text, &Scope::default()));
            let lines = own.align(&other).into_iter();
            Vec::from_iter(lines.map(|line| line.map_or(0, |line| line.position)))
        };
        assert_eq!(partners("step 1\nstep 3\nresult [-0.25]"), [1, 2, 3]);
        assert_eq!(
            partners("step 1\nstep 2\nstep 3\nresult [0.6]\n"),
            [1, 2, 4]
        );
        assert_eq!(partners("step 1\nfailed\nresult [0.6]\n"), [1, 0, 3]);
    }
}
