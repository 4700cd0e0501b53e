//! A build that is not stated may be optimized or not, and a text can tell which.

use super::session::Loaded;
use crate::Options;
use fpverify_cfa::Way;

/// The macros by which it can.
const LEVEL_MACROS: [&str; 2] = ["__OPTIMIZE__", "__NO_INLINE__"];

/// The way that files without compile commands have been built in.
pub(super) fn level_way(options: &Options, loaded: &Loaded) -> Way {
    let mut units = loaded.units.iter();
    let tests_level =
        options.cc.is_empty() && units.any(|unit| unit.expanded.mentions(&LEVEL_MACROS));
    match tests_level || options.way > 0 {
        true => Way {
            number: options.way,
            count: 2,
            distinction: ["at -O0", "at -O1 to -O3"][options.way.min(1)].into(),
        },
        false => Way::default(),
    }
}
