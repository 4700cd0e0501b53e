//! The enums of other crates as the names that JSON gives them.

use fpverify_cfa::{Property, RoundingMode};
use schemars::Schema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub(crate) trait Named: Copy + 'static {
    const VALUES: &[Self];
    fn text(self) -> &'static str;
}

impl Named for Property {
    const VALUES: &[Self] = &Self::ALL;
    fn text(self) -> &'static str {
        self.name()
    }
}

impl Named for RoundingMode {
    const VALUES: &[Self] = &Self::ALL;
    fn text(self) -> &'static str {
        rounding_name(self)
    }
}

/// The name of a rounding mode on the command line and in JSON.
pub fn rounding_name(mode: RoundingMode) -> &'static str {
    match mode {
        RoundingMode::NearestEven => "nearest",
        RoundingMode::NearestAway => "nearest_away",
        RoundingMode::Upward => "upward",
        RoundingMode::Downward => "downward",
        RoundingMode::TowardZero => "toward_zero",
    }
}

pub(crate) fn serialize<T: Named, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(value.text())
}

pub(crate) fn deserialize<'de, T: Named, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    let text = String::deserialize(from)?;
    let found = T::VALUES.iter().find(|value| value.text() == text);
    (found.copied()).ok_or_else(|| Error::custom(format!("unknown name `{text}`")))
}

/// Lets the schema of a string allow only the names.
pub(crate) fn restrict<T: Named>(schema: &mut Schema) {
    schema.insert(
        "enum".into(),
        T::VALUES.iter().map(|it| it.text()).collect(),
    );
}
