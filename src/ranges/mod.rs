//! Reads what `--range` and `--length` say of a function's inputs.

mod constant;

use constant::evaluate;
use fpverify_cfa::pass::{EntryError, InputPath, Length, Range, Sign};
use fpverify_cfa::{FloatClass, Op, RoundingMode, Value, eval};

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
    #[error("`{0}` is not a number such as 1.5f, FLT_MAX or 2*M_PI")]
    Number(String),
    /// Its ends are in the wrong order.
    #[error("the range is empty: its low end is above its high end")]
    Empty,
}

fn assignment<'a>(text: &'a str, form: &'static str) -> Result<(InputPath, &'a str), RangeError> {
    let (path, value) = text.split_once('=').ok_or(RangeError::Form(form))?;
    Ok((path.parse()?, value.trim()))
}

/// Reads `NAME=LO..HI`, `NAME=VALUE` or `NAME=any`.
pub fn parse_range(text: &str) -> Result<Range, RangeError> {
    const FORM: &str = "NAME=LO..HI, NAME=VALUE or NAME=any";
    let (path, values) = assignment(text, FORM)?;
    let is_any = values == "any";
    let (low_text, high_text) = match values.split_once("..") {
        Some((_, high)) if high.starts_with('.') => return Err(RangeError::Form(FORM)),
        Some(ends) => ends,
        None if is_any => ("-inf", "inf"),
        None => (values, values),
    };
    let end = |text: &str| evaluate(text).ok_or_else(|| RangeError::Number(text.into()));
    let (low, high) = (end(low_text)?, end(high_text)?);
    let holds = |op, operands: &[Value]| eval(op, RoundingMode::default(), operands).is_true();
    let [is_zero, is_negative] = [FloatClass::Zero, FloatClass::SignBit]
        .map(|class| move |end| holds(Op::Is(class), &[end]));
    // A plain 0 stands for both zeros.
    let is_positive = !is_negative(low) && (!is_zero(low) || low_text.trim().starts_with('+'));
    let sign = match (is_positive, is_negative(high)) {
        _ if holds(Op::FLt, &[high, low]) => return Err(RangeError::Empty),
        (true, true) => return Err(RangeError::Empty),
        (true, false) => Some(Sign::Positive),
        (false, true) => Some(Sign::Negative),
        (false, false) => None,
    };
    Ok(Range {
        path,
        low,
        high,
        sign,
        is_any,
    })
}

/// Reads `POINTER=N` or `POINTER=INPUT`.
pub fn parse_length(text: &str) -> Result<(InputPath, Length), RangeError> {
    let (path, length) = assignment(text, "POINTER=N or POINTER=INPUT")?;
    Ok((path, length.into()))
}
