//! The numbers that steer the search, and what each does. None affects a reported error.

use fpverify_cfa::work::{self, Allowance, Budget};
use std::time::Instant;

/// Counted work, in nanoseconds. The filter takes so little for a point that it keeps its own count.
pub(crate) type Work = u64;

/// So much work for the oracle, from now on.
pub(crate) fn budget(most: Work, deadline: Instant) -> Budget {
    let (work, deadline) = (work::Work::nanos(most), Some(deadline));
    Allowance { work, deadline }.start()
}

/// Does something, and tells the work that it was charged.
pub(crate) fn counted<T>(action: impl FnOnce() -> T) -> (T, Work) {
    let (result, work) = work::measure(action);
    (result, (work.as_seconds() * 1e9) as Work)
}

/// The parts of the time left that go into searching, and into that and confirming.
pub(crate) const TIME_SHARES: [f64; 2] = [0.8, 0.95];
/// How many points are tried first, to learn what one costs.
pub(crate) const PILOT_POINTS: usize = 25;
/// The most work on those.
pub(crate) const PILOT_WORK: Work = 300_000_000;
/// The points to try for a function of one input. More inputs get more, by the root of their number.
pub(crate) const POINTS: f64 = 300_000.0;
/// The least and the most work of a search, whatever those points would take.
pub(crate) const WORK_BOUNDS: [f64; 2] = [3e7, 1e9];
/// The part of the work that goes into the survey. The tiers share the rest equally.
pub(crate) const SURVEY_SHARE: f64 = 0.4;
/// For each tier, how many spots reach it and how many climbs start from each.
pub(crate) const TIERS: [(usize, usize); 4] = [(32, 1), (12, 1), (4, 2), (2, 4)];
/// The most steps of the secant method towards one zero.
pub(crate) const MAX_SECANT_STEPS: u32 = 64;
/// The most work on confirming the worst point.
pub(crate) const CONFIRMING_WORK: Work = 20_000_000_000;
/// The most points that are kept for the oracle because the function fails there, or gives a NaN
/// or an infinity.
pub(crate) const MAX_BREAKDOWNS: usize = 48;
/// How many of them one piece of work may add.
pub(crate) const BREAKDOWNS_PER_PIECE: usize = 2;
/// The most work of the oracle on all of them.
pub(crate) const BREAKDOWN_WORK: Work = 3_000_000_000;
/// The most nodes of recorded paths that all threads together hold.
pub(crate) const MAX_NODES: usize = 1 << 24;
/// The work around each point, and for each of its coordinates.
pub(crate) const POINT_WORK: [Work; 2] = [60, 4];
/// The work between two looks at the deadline.
pub(crate) const CLOCK_WORK: Work = 1_000_000;
/// The work of one piece of an exhaustive search.
pub(crate) const PIECE_WORK: f64 = 2e7;
/// How many pieces are done between two updates of the worst score.
pub(crate) const WAVE: usize = 128;
/// The bins of a map of the error over one input, and of each side of one over two.
pub(crate) const MAP_BINS: [usize; 2] = [256, 48];
/// The most points of a map, and the most work on them.
pub(crate) const MAP_POINTS: usize = 16 * 48 * 48;
pub(crate) const MAP_WORK: Work = 1_000_000_000;
/// The share by which a cell's error may be more than a map shows.
pub(crate) const MAP_TOLERANCE: f64 = 0.05;
/// How many values of each input show whether it matters, and the most work on all of them.
pub(crate) const SWAY_POINTS: usize = 16;
pub(crate) const SWAY_WORK: Work = 500_000_000;
/// The most powers of two by which one of those values counts as lowering the error.
pub(crate) const MAX_FALL: f64 = 32.0;
/// The fewest cancelled bits that are worth a word.
pub(crate) const NOTABLE_BITS: i64 = 4;
/// If the filter leaves more than this share of even points in doubt, the oracle samples on its own.
pub(crate) const DOUBTFUL_SHARE: f64 = 0.02;
/// The pieces that this sampling is done in.
pub(crate) const PLAIN_PIECES: usize = 2;

/// An error of more ULPs is large, and a problem that makes as many of one ULP may be ill-conditioned.
pub(crate) const LARGE_ULPS: f64 = 10.0;
/// The ULPs of each input whose effect a stable formula may be off by.
pub(crate) const INPUT_ROUNDINGS: f64 = 4.0;
/// The work of looking for regions, at an effort of 1 or less, and again that of confirming them.
pub(crate) const REGION_WORK: Work = 250_000_000;
/// The points that are drawn for that.
pub(crate) const REGION_POINTS: usize = 2_000;
/// How many climbs follow, and the steps of each.
pub(crate) const CLIMBS: usize = 4;
pub(crate) const STEPS_PER_CLIMB: usize = 250;
/// The bins of an input, and how many of them must be free of large errors between two regions.
pub(crate) const REGION_BINS: usize = 64;
pub(crate) const REGION_GAP: f64 = 3.0;
/// The most regions of each kind.
pub(crate) const MAX_REGIONS: usize = 4;
/// How many points of a region the oracle is asked to confirm before the region is dropped.
pub(crate) const WITNESS_TRIES: usize = 4;
/// How many of the unstable points, and of all points, guide the search for a better formula.
pub(crate) const GUIDING_POINTS: [usize; 2] = [80, 300];
