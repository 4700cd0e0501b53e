//! Reads the values of options.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fpverify::{PropertyChoice, rounding_name};
use fpverify_cfa::{Property, RoundingMode};
use fpverify_svcomp::witness::Format;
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
        None if text.to_ascii_lowercase().ends_with(".prp") => {
            Ok(PropertyChoice::File(text.into()))
        }
        None => Err(format!(
            "expected {}, or a .prp file",
            Property::ALL.map(Property::name).join(", ")
        )),
    }
}

/// A command, split as a shell splits it.
#[derive(Clone)]
pub struct Words(pub Vec<String>);

pub fn command(text: &str) -> Result<Words, &'static str> {
    match shlex::split(text) {
        None => Err("a quote is never closed"),
        Some(words) if words.is_empty() => Err("expected a compiler, and perhaps its flags"),
        Some(words) => Ok(Words(words)),
    }
}

pub fn witness(text: &str) -> Result<(PathBuf, Format), &'static str> {
    Format::of(text.as_ref())
        .map(|format| (text.into(), format))
        .ok_or("expected a name that ends in .yml or .graphml")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    /// Over thirty years, yet far from overflowing a clock.
    const MOST: f64 = 1e9;
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(MOST)))
        .ok_or("expected a positive number of seconds")
}

pub fn work(text: &str) -> Result<fpverify::Work, &'static str> {
    let units = text.parse::<f64>().ok().filter(|&units| units > 0.0);
    (units.map(fpverify::Work::seconds)).ok_or("expected a positive number")
}

pub fn distance(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number));
    number.ok_or("expected a number that is not negative")
}
