//! Reads the values of options.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fpverify::search::Metric;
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
    let seconds = number(text, |it| it > 0.0).ok_or("expected a positive number of seconds")?;
    Ok(Duration::from_secs_f64(seconds.min(MOST)))
}

pub fn work(text: &str) -> Result<fpverify::Work, &'static str> {
    let units = number(text, |it| it > 0.0).ok_or("expected a positive number")?;
    Ok(fpverify::Work::seconds(units))
}

pub fn distance(text: &str) -> Result<f64, &'static str> {
    number(text, |it| (0.0..f64::INFINITY).contains(&it))
        .ok_or("expected a number that is not negative")
}

pub fn effort(text: &str) -> Result<f64, &'static str> {
    number(text, |it| (0.01..=1e6).contains(&it)).ok_or("expected a number from 0.01 to 1000000")
}

/// The number in a text, if it is one that is allowed.
pub fn number(text: &str, is_allowed: impl Fn(f64) -> bool) -> Option<f64> {
    text.parse().ok().filter(|&number| is_allowed(number))
}

/// The limits on an error that are given, of those for each of [`Metric::ALL`].
pub fn error_limits(given: [Option<f64>; 3]) -> Vec<(Metric, f64)> {
    let all = Metric::ALL.into_iter().zip(given);
    all.filter_map(|(metric, limit)| Some((metric, limit?)))
        .collect()
}
