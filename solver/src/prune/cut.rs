//! Where to cut the range of an input.
//!
//! Halving by value suits a range of ordinary size, but would take about a thousand cuts to get
//! from the largest `double` down to 1, and as many from 1 to the subnormal numbers. So a huge
//! range of one sign is cut at a geometric mean. A range that spans many binades and has been cut
//! often is cut, every other time, by [`Range::split`], which goes by the order of the floats.

use crate::tuning::prune::{CUTS_BY_VALUE, LARGE};
use fpverify_cfa::range::Range;

/// Two ranges that share out the members of one that has been cut `cuts` times before.
pub(super) fn halves(range: &Range, cuts: u32) -> Option<[Range; 2]> {
    let by_value = || {
        let (format, (low, high)) = (range.sort().format()?, range.finite_bounds()?);
        let (near, far) = (0f64.clamp(low, high).abs(), low.abs().max(high.abs()));
        let many_binades = far > 256.0 * near;
        let at = if many_binades && far > LARGE {
            (low >= 0.0 || high <= 0.0)
                .then(|| (near.max(1.0).sqrt() * far.sqrt()).copysign(low + high))?
        } else {
            (!many_binades || cuts < CUTS_BY_VALUE || cuts % 2 == 1).then(|| low.midpoint(high))?
        };
        let (_, last) = Range::reals(format, low, at).float().bounds()?;
        Some(range.split_after(last)).filter(|parts| !parts.iter().any(Range::is_empty))
    };
    by_value().or_else(|| range.split())
}
