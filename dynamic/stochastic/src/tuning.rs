//! The limits and thresholds of sampling.

use std::time::Duration;

/// How long the reference run may take, unless the user says otherwise.
pub(crate) const REFERENCE_TIME: Duration = Duration::from_secs(60);
/// How many bytes the reference run may print. A file that is longer is not searched for numbers.
pub(crate) const REFERENCE_OUTPUT: usize = 64 << 20;
/// How many bytes of standard input are kept for the runs.
pub(crate) const MAX_INPUT_BYTES: u64 = 1 << 30;

/// A sample may take this many times the reference run's processor time, and [`SPARE_TIME`] more.
pub(crate) const SLOWDOWN: u32 = 100;
pub(crate) const SPARE_TIME: Duration = Duration::from_secs(1);
/// How many times its processor time a sample may take on the clock, beyond [`REFERENCE_TIME`].
pub(crate) const WALL_PER_CPU: u32 = 4;
/// A sample may print this many times as much as the reference run, and [`SPARE_OUTPUT`] more.
pub(crate) const OUTPUT_GROWTH: usize = 4;
pub(crate) const SPARE_OUTPUT: usize = 1 << 20;

/// A fraction that differs by less than this share between two unperturbed runs is taken for a
/// result whose terms threads add in any order, and is still compared. A timer differs by more.
pub(crate) const OWN_NOISE: f64 = 1e-5;
/// A suggested tolerance is this many times the worst error, rounded up to a power of ten.
pub(crate) const TOLERANCE_MARGIN: f64 = 2.0;

/// With no test, localizing looks for what causes this share of the worst error.
pub(crate) const LOCALIZED_SHARE: f64 = 0.1;
/// How many samples a set must pass to be cleared, unless failures prove rarer.
pub(crate) const CLEARING_SAMPLES: usize = 5;

/// The most places of NaNs, and of infinities, that one run adds to the result.
pub(crate) const MAX_ORIGINS: usize = 8;
/// The most samples that are run again to find where theirs arise.
pub(crate) const TRACED_SAMPLES: usize = 3;

/// How many threads of a run have a slice of the journal to themselves. Later ones share.
pub(crate) const SLICES: usize = 32;
/// The most operations that are followed to find cancellations. Each takes 40 bytes.
pub(crate) const MAX_WATCHED: u64 = 1 << 26;
/// How many NaNs, infinities and subnormal numbers can be logged after those.
pub(crate) const UNUSUAL_RECORDS: u64 = 1 << 20;
/// The table of rounded values has two to this power places.
pub(crate) const REMEMBERED_BITS: u32 = 16;
/// How many calls deep a stack is followed.
pub(crate) const MAX_FRAMES: usize = 256;
/// A run that has stopped for the tracer this often, and is out of time, is not blamed for it.
pub(crate) const MANY_STOPS: u64 = 50_000;
/// Code that a program makes is searched for arithmetic if it is no longer than this.
pub(crate) const MAX_GENERATED_BYTES: u64 = 4 << 20;

/// The least and the most address space for an object's copies, and how much each site adds.
pub(crate) const ARENA_BYTES: std::ops::Range<u64> = 16 << 20..96 << 20;
pub(crate) const ARENA_BYTES_PER_SITE: u64 = 2048;
/// How many times as often an instruction is taken to run for each loop around it.
pub(crate) const LOOP_WEIGHT: f64 = 8.0;
/// How many instructions are searched for the next use of the flags.
pub(crate) const FLAG_SEARCH: usize = 64;
