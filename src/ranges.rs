//! Reads what `--range` and `--length` say of a function's inputs.

use crate::number::parse_bound;
use fpverify_cfa::pass::{EntryError, InputPath, Length, Range};
use fpverify_cfa::{Op, RoundingMode, eval};

/// Why a text is no range or no length.
#[derive(Debug, thiserror::Error)]
pub enum RangeError {
    /// It is not of this form.
    #[error("expected {0}")]
    Form(&'static str),
    /// It does not start with the name of an input.
    #[error(transparent)]
    Name(#[from] EntryError),
    /// One of its ends is no number.
    #[error("`{0}` is not a number")]
    Number(String),
    /// Its ends are in the wrong order.
    #[error("the range is empty: its low end is above its high end")]
    Empty,
}

fn assignment<'a>(text: &'a str, form: &'static str) -> Result<(InputPath, &'a str), RangeError> {
    let (path, value) = text.split_once('=').ok_or(RangeError::Form(form))?;
    Ok((path.parse()?, value.trim()))
}

/// Reads `NAME=LO..HI`.
pub fn parse_range(text: &str) -> Result<Range, RangeError> {
    const FORM: &str = "NAME=LO..HI";
    let (path, ends) = assignment(text, FORM)?;
    let (low, high) = ends
        .split_once("..")
        .filter(|(_, high)| !high.starts_with('.'))
        .ok_or(RangeError::Form(FORM))?;
    let bound = |text: &str| parse_bound(text).ok_or_else(|| RangeError::Number(text.into()));
    let (low, high) = (bound(low)?, bound(high)?);
    if eval(Op::FLt, RoundingMode::default(), &[high, low]).is_true() {
        return Err(RangeError::Empty);
    }
    Ok(Range { path, low, high })
}

/// Reads `POINTER=N` or `POINTER=INPUT`.
pub fn parse_length(text: &str) -> Result<(InputPath, Length), RangeError> {
    let (path, length) = assignment(text, "POINTER=N or POINTER=INPUT")?;
    let parameter = |_| Length::Parameter(length.into());
    Ok((path, length.parse().map_or_else(parameter, Length::Fixed)))
}
