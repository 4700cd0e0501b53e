//! A number that a program wrote, and how samples changed it.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use std::ops::Range;
use std::sync::Arc;

/// The name of the standard output among a program's outputs.
pub const STDOUT: &str = "stdout";
/// The name of the standard error.
pub const STDERR: &str = "stderr";

/// A number in the output.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct PrintedNumber {
    /// Where it was written: `stdout`, `stderr`, or a file's path.
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    pub output: Arc<str>,
    /// Its line there, from 1.
    pub line: usize,
    /// Its bytes within that line.
    #[serde(skip)]
    pub bytes: Range<usize>,
    /// Its text in the reference run.
    pub reference: String,
    /// How many of its digits the samples agree on. They never exceed those printed.
    pub significant_digits: f64,
    /// The greatest distance of a sample from it, over its magnitude.
    #[serde(serialize_with = "finite_or_text")]
    #[schemars(with = "crate::search::Magnitude")]
    pub relative_error: f64,
    /// The greatest distance of a sample from it.
    #[serde(serialize_with = "finite_or_text")]
    #[schemars(with = "crate::search::Magnitude")]
    pub absolute_error: f64,
    /// Whether it varies with nothing perturbed, and so is not compared.
    #[serde(skip)]
    pub is_left_out: bool,
    /// Its text in each sample that printed it.
    #[schemars(with = "Vec<String>")]
    pub samples: Words,
}

/// Many short texts with no space in them, stored as one.
#[derive(Clone, Debug, Default)]
pub struct Words(String);

/// A line of an output, as a phrase.
pub fn line_phrase(output: &str, line: usize) -> String {
    match output {
        STDOUT => format!("line {line}"),
        STDERR => format!("line {line} of the standard error"),
        file => format!("line {line} of {file}"),
    }
}

/// A printed number as C would spell it, which Fortran does not.
pub fn as_in_c(text: &str) -> String {
    let text = text.to_ascii_lowercase().replace("inity", "");
    if text.contains('x') {
        text
    } else {
        text.replace('d', "e")
    }
}

fn as_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

fn finite_or_text<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match number.is_finite() {
        true => serializer.serialize_f64(*number),
        false => serializer.serialize_str("inf"),
    }
}

impl Words {
    /// Adds a text.
    pub fn push(&mut self, word: &str) {
        self.0.extend([word, " "]);
    }

    /// The texts, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator(' ')
    }
}

impl Serialize for Words {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl PrintedNumber {
    /// Its line, as a phrase.
    pub fn line_phrase(&self) -> String {
        line_phrase(&self.output, self.line)
    }

    /// Whether it was printed as zero, so that no change in it is small beside it.
    pub fn is_zero(&self) -> bool {
        let mut rest = self
            .reference
            .trim_start_matches(['+', '-', '0', '.', 'x', 'X'])
            .chars();
        let marks = if self.reference.contains(['x', 'X']) {
            "pP"
        } else {
            "eEdD"
        };
        rest.next().is_none_or(|next| marks.contains(next))
    }

    /// Its significant digits, rounded down to a tenth; `all` if no sample differs.
    pub(super) fn digits(&self) -> String {
        match self.relative_error {
            _ if self.is_left_out => "varies".into(),
            0.0 => "all".into(),
            _ => format!("{:.1}", (10.0 * self.significant_digits).floor() / 10.0),
        }
    }

    /// Its text in three parts, of which the second is the digits that cannot be trusted.
    pub fn parts(&self) -> [&str; 3] {
        let text = self.reference.as_str();
        let is_hex = text.contains(['x', 'X']);
        let marks: &[char] = if is_hex {
            &['p', 'P']
        } else {
            &['e', 'E', 'd', 'D']
        };
        let (mantissa, exponent) = text.split_at(text.find(marks).unwrap_or(text.len()));
        let each = if is_hex { 16f64.log10() } else { 1.0 };
        let leading = mantissa.find(|c: char| c.is_ascii_hexdigit() && c != '0');
        let mut digits = mantissa.char_indices().skip(leading.unwrap_or(0));
        let mut digits = digits.by_ref().filter(|(_, c)| c.is_ascii_hexdigit());
        let doubted = digits.nth((self.significant_digits / each) as usize);
        let end = doubted.filter(|_| self.relative_error > 0.0);
        let (trusted, rest) = mantissa.split_at(end.map_or(mantissa.len(), |(at, _)| at));
        [trusted, rest, exponent]
    }
}
