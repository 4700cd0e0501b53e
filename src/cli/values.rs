//! Reads the values of options.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fpverify::{PropertyChoice, parse_bound, rounding_name};
use fpverify_cfa::pass::{InputPath, Length, Range};
use fpverify_cfa::{Op, Property, RoundingMode, eval};
use std::path::PathBuf;
use std::time::Duration;

/// Accepts one of some names, which the help lists.
pub fn one_of<T: Clone + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (impl Into<PossibleValue>, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<(PossibleValue, T)> = choices
        .into_iter()
        .map(|(name, value)| (name.into(), value))
        .collect();
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).try_map(move |text| {
        let chosen = choices.iter().find(|(name, _)| name.matches(&text, false));
        chosen.map(|(_, value)| value.clone()).ok_or("unknown name")
    })
}

/// One rounding mode, or all.
#[derive(Clone)]
pub struct Modes(pub Vec<RoundingMode>);

pub fn rounding() -> impl TypedValueParser<Value = Modes> {
    let single = RoundingMode::ALL
        .into_iter()
        .zip(["rne", "rna", "rtp", "rtn", "rtz"]);
    let single = single.map(|(mode, alias)| {
        (
            PossibleValue::new(rounding_name(mode)).alias(alias),
            Modes(vec![mode]),
        )
    });
    one_of(single.chain([("any".into(), Modes(RoundingMode::ALL.into()))]))
}

pub fn property(text: &str) -> Result<PropertyChoice, String> {
    match Property::ALL
        .into_iter()
        .find(|property| property.name() == text)
    {
        Some(property) => Ok(PropertyChoice::Named(property)),
        None if text.ends_with(".prp") => Ok(PropertyChoice::File(text.into())),
        None => Err(format!(
            "expected {}, or a .prp file",
            Property::ALL.map(Property::name).join(", ")
        )),
    }
}

pub fn witness(text: &str) -> Result<PathBuf, &'static str> {
    let format = fpverify_witness::Format::of(text.as_ref());
    format
        .map(|_| text.into())
        .ok_or("expected a name that ends in .yml or .graphml")
}

fn assignment<'a>(text: &'a str, form: &str) -> Result<(InputPath, &'a str), String> {
    let (path, value) = text
        .split_once('=')
        .ok_or_else(|| format!("expected {form}"))?;
    Ok((
        path.parse().map_err(|error| format!("{error}"))?,
        value.trim(),
    ))
}

pub fn range(text: &str) -> Result<Range, String> {
    let (path, ends) = assignment(text, "NAME=LO..HI")?;
    let (low, high) = ends
        .split_once("..")
        .filter(|(_, high)| !high.starts_with('.'))
        .ok_or("expected NAME=LO..HI")?;
    let bound = |text| parse_bound(text).ok_or_else(|| format!("`{text}` is not a number"));
    let (low, high) = (bound(low)?, bound(high)?);
    if eval(Op::FLt, RoundingMode::default(), &[high, low]).is_true() {
        return Err("the range is empty: its low end is above its high end".into());
    }
    Ok(Range { path, low, high })
}

pub fn length(text: &str) -> Result<(InputPath, Length), String> {
    let (path, length) = assignment(text, "POINTER=N or POINTER=PARAMETER")?;
    Ok((
        path,
        length
            .parse()
            .map_or_else(|_| Length::Parameter(length.into()), Length::Fixed),
    ))
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    /// Over thirty years, yet far from overflowing a clock.
    const MOST: f64 = 1e9;
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(MOST)))
        .ok_or("expected a positive number of seconds")
}

pub fn distance(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number));
    number.ok_or("expected a number that is not negative")
}
