//! The functions that have a version for each floating type.

use crate::types::Floating;

/// Each way to read a name as a stem and the suffix of a floating type.
pub(super) fn by_type(name: &str) -> impl Iterator<Item = (&str, Floating)> {
    let quad = name
        .starts_with("__builtin_")
        .then(|| name.strip_suffix('q'))
        .flatten();
    let standard = Floating::all().filter_map(|own| Some((name.strip_suffix(own.suffix())?, own)));
    standard.chain(quad.map(|stem| (stem, Floating::Float128)))
}

pub(super) fn instantiate(template: &str, floating: Floating) -> String {
    template
        .replace("REAL", floating.name())
        .replace('$', floating.suffix())
}
