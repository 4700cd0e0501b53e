//! The options of fault localization.

use super::values::{self, one_of};
use clap::Args;
use fpverify_localize::{Granularity, Localizer, Options};
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "Localizing")]
pub struct Localizing {
    /// The algorithm that ranks faults; only `combined` looks for a repair
    #[arg(long, value_name = "NAME", default_value = "combined", value_parser = one_of(Localizer::ALL))]
    localizer: Localizer,
    /// Never blame this code; repeatable
    #[arg(long, value_name = "FILE_OR_FUNCTION")]
    trust: Vec<String>,
    /// Never blame a statement that names this variable; repeatable
    #[arg(long, value_name = "VARIABLE")]
    ban: Vec<String>,
    /// Blame each statement as a whole, or each time that it runs apart
    #[arg(long, value_name = "PER", default_value = "statement",
          value_parser = one_of([("statement", Granularity::Statement), ("occurrence", Granularity::Occurrence)]))]
    selectors: Granularity,
    /// The counted work for localizing, in about seconds; at most half of what is left of --timeout
    #[arg(long, value_name = "S", default_value = "10", value_parser = values::seconds)]
    localize_time: Duration,
}

impl From<Localizing> for Options {
    fn from(given: Localizing) -> Self {
        Self {
            localizer: given.localizer,
            granularity: given.selectors,
            trusted: given.trust,
            banned: given.ban,
            time: given.localize_time,
        }
    }
}
