//! What the user says about the inputs of a function.

use super::EntryError;
use crate::{FloatOp, Format, GlobalId, Op, RoundingMode, Value, eval};
use std::fmt;
use std::str::FromStr;

/// The ranges and lengths of a function's inputs.
#[derive(Clone, Debug, Default)]
pub struct InputSpec {
    /// The ranges. Of those that apply to a number, the one with the longest path holds.
    pub ranges: Vec<Range>,
    /// How many elements pointers point to, likewise.
    pub lengths: Vec<(InputPath, Length)>,
    /// Whether globals start at their initial values instead of being inputs.
    pub initial_state: bool,
    /// The globals that do so in any case: those of the C library.
    pub not_inputs: Vec<GlobalId>,
}

/// The values of the numbers at or under a path, both ends included.
#[derive(Clone, Debug)]
pub struct Range {
    /// The numbers.
    pub path: InputPath,
    /// The least value, as a binary128 float.
    pub low: Value,
    /// The greatest, likewise.
    pub high: Value,
}

/// A number of elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Length {
    /// This many.
    Fixed(u64),
    /// As many as the integer parameter or field of this name says, or a product such as `2*n*m`.
    Parameter(String),
}

impl From<&str> for Length {
    fn from(text: &str) -> Self {
        text.parse()
            .map_or_else(|_| Self::Parameter(text.into()), Self::Fixed)
    }
}

impl Length {
    pub(super) fn factors(&self) -> Vec<Self> {
        match self {
            Self::Fixed(_) => vec![self.clone()],
            Self::Parameter(text) => text.split('*').map(|factor| factor.trim().into()).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Name(String),
    Index(u64),
}

/// A variable or a part of one, as C names it: `gain`, `state->x`, `m[1][2]`. An index that is
/// left out, or written `[]` or `[*]`, stands for all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputPath {
    text: String,
    /// `None` is any index.
    steps: Vec<Option<Step>>,
}

impl FromStr for InputPath {
    type Err = EntryError;

    fn from_str(text: &str) -> Result<Self, EntryError> {
        let malformed = || EntryError::MalformedPath(text.into());
        let mut steps = Vec::new();
        for part in text
            .trim()
            .trim_start_matches('*')
            .replace("->", ".")
            .split('.')
        {
            let mut pieces = part.split('[');
            let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
            let name = pieces
                .next()
                .filter(|name| !name.is_empty() && name.chars().all(is_letter));
            steps.push(Some(Step::Name(name.ok_or_else(malformed)?.into())));
            for index in pieces {
                steps.push(match index.strip_suffix(']').ok_or_else(malformed)? {
                    "" | "*" => None,
                    index => Some(Step::Index(index.parse().map_err(|_| malformed())?)),
                });
            }
        }
        Ok(Self {
            text: text.trim().into(),
            steps,
        })
    }
}

impl fmt::Display for InputPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl InputPath {
    /// If this names `place` or something that contains it, the steps that remain.
    pub(super) fn strip<'a>(&self, mut place: &'a [Step]) -> Option<&'a [Step]> {
        for wanted in &self.steps {
            while let (Some(Step::Name(_)), [Step::Index(_), rest @ ..]) = (wanted, place) {
                place = rest;
            }
            let (step, rest) = place.split_first()?;
            if !wanted
                .as_ref()
                .map_or(matches!(step, Step::Index(_)), |wanted| wanted == step)
            {
                return None;
            }
            place = rest;
        }
        Some(place)
    }

    /// Greater for a path that names less.
    pub(super) fn specificity(&self) -> usize {
        self.steps.iter().flatten().count()
    }
}

fn float(op: FloatOp, mode: RoundingMode, value: Value) -> Value {
    eval(Op::Float(op), mode, &[value])
}

fn is_true(op: Op, operands: &[Value]) -> bool {
    eval(op, RoundingMode::default(), operands).is_true()
}

impl Range {
    /// The ends, rounded as constants of this format are. A finite end stays finite.
    pub(super) fn floats(&self, format: Format) -> Option<[Value; 2]> {
        let ends = [self.low, self.high].map(|end| {
            let nearest = float(FloatOp::Convert(format), RoundingMode::NearestEven, end);
            match is_true(Op::Is(crate::FloatClass::Infinite), &[nearest]) {
                true => float(FloatOp::Convert(format), RoundingMode::TowardZero, end),
                false => nearest,
            }
        });
        is_true(Op::FLe, &ends).then_some(ends)
    }

    /// The least and greatest integers of a type that are in the range, if any is.
    pub(super) fn integers(&self, signed: bool, width: u8) -> Option<[Value; 2]> {
        let cast = FloatOp::ToInt { signed, width };
        let whole = |end, mode| float(FloatOp::RoundToIntegral(Some(mode)), mode, end);
        let ends = [
            whole(self.low, RoundingMode::Upward),
            whole(self.high, RoundingMode::Downward),
        ];
        let integers = ends.map(|end| float(cast, RoundingMode::default(), end));
        let back = FloatOp::FromInt {
            signed,
            format: Format::BINARY128,
        };
        let [least, greatest] = integers.map(|end| float(back, RoundingMode::default(), end));
        (is_true(Op::FLe, &[self.low, least])
            && is_true(Op::FLe, &[least, self.high])
            && is_true(Op::FLe, &[least, greatest]))
        .then_some(integers)
    }
}
