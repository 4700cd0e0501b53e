//! The numbers that were chosen by measurement. None of them can make a bound wrong: they only
//! trade its tightness against work. `--effort` multiplies the budgets.

use fpverify_cfa::work::Work;

/// No unrolled program has more terms than this, which keeps it within about two gigabytes.
pub const MAX_TERMS: usize = 4_000_000;
/// The factor by which the bound of a loop rises when a run may go beyond it.
pub const UNROLLING_GROWTH: u64 = 4;
/// The most iterations of a loop whose end depends on floats or on inputs.
pub const MAX_ITERATIONS: u64 = 1 << 16;
/// The most that such a loop is unrolled to, if no input is known on which it goes on.
pub const MAX_DOUBTFUL_ITERATIONS: u64 = 64;
/// The work between two looks at the size of an unrolling.
pub const UNROLLING_SLICE: Work = Work::millis(20);

/// A bound is done when it is within this share of what the method gives at a single point.
pub const TOLERANCE: f64 = 0.005;
/// The same for an end of a range.
pub const RANGE_TOLERANCE: f64 = 5e-4;
/// The first round of work on an absolute error, and the most of all rounds. Each is twice the last.
pub const ERROR_WORK: [Work; 2] = [Work::millis(8), Work::seconds(1.0)];
/// The same for each other figure.
pub const OTHER_WORK: [Work; 2] = [Work::millis(2), Work::millis(100)];
/// The same for showing that a failure cannot happen.
pub const FAILURE_WORK: [Work; 2] = [Work::millis(2), Work::millis(500)];
/// The work on all outputs, after which the others keep the bounds of the first pass.
pub const OUTPUTS_WORK: Work = Work::seconds(3.0);
/// A round that lowers a bound by less than this share of it is the last.
pub const STAGNATION: f64 = 0.01;
/// A bound that is this many times that of any single point may only need more splits.
pub const COARSE_FACTOR: f64 = 1e3;
/// It then gets this many times the usual work.
pub const COARSE_PATIENCE: u64 = 8;
/// About how many passes over the tape one split takes. A figure that cannot afford one is left as it is.
pub const PASSES_PER_SPLIT: u64 = 8;
/// The most regions that are kept.
pub const MAX_REGIONS: usize = 1_000_000;

/// Up to this many inputs are all tried for each split.
pub const MAX_TRIALS: usize = 10;
/// Of more, this many of the most influential are.
pub const FEW_TRIALS: usize = 2;
/// What lowering the better half of a region counts, beside lowering the worse.
pub const BETTER_HALF: f64 = 0.1;
/// A split that closes less than this share of the gap is no better than any other.
pub const SLIGHT_GAIN: f64 = 0.02;
/// With more open decisions than this, splits on them alternate with splits of inputs.
pub const MAX_DECISIONS: usize = 16;
/// A range whose ends are further apart than this factor is split at their geometric mean.
pub const WIDE_RATIO: f64 = 8.0;
/// A range that ends at zero is halved this often before every other split goes by exponent.
pub const HALVINGS: u16 = 12;
/// The most nodes that one restriction narrows.
pub const MAX_NARROWED: usize = 64;

/// The most symbols of an affine form, at each level of precision.
pub const SYMBOLS: [usize; 4] = [12, 64, 512, 4096];
/// A level is worth its work if it takes this share off a bound, or off the gap to the best one.
pub const WORTHWHILE: f64 = 0.3;
/// An error below this share of its value hardly widens the derivatives, so it needs no further level.
pub const NEGLIGIBLE_ERROR: f64 = 1e-9;
/// The work up to which a further level is tried on the whole program in any case, and that up to
/// which it is while levels help or there is no bound.
pub const LEVEL_WORK: [Work; 2] = [Work::millis(40), Work::seconds(4.0)];
/// A constant is folded if its error is known to within this share of a rounding.
pub const FOLDING_SHARE: f64 = 1e-6;

/// The work of a node in a forward pass.
pub const FORWARD: Work = Work::nanos(90);
/// That in a reverse sweep.
pub const REVERSE: Work = Work::nanos(35);
/// That of a library function in a forward pass.
pub const LIBRARY: Work = Work::micros(2);
/// That of a node's affine forms.
pub const FORM: Work = Work::nanos(300);
/// That of each of their summands.
pub const SUMMAND: Work = Work::nanos(12);
/// That of keeping a region, for each of its restrictions and for itself.
pub const REGION: Work = Work::nanos(30);
/// That of the two Taylor series of a node.
pub const SERIES: Work = Work::micros(1);

/// The order of the remainder of a Taylor series.
pub const ORDER: usize = 8;
/// A rational function with more summands than this is an unknown of its own.
pub const MAX_SUMMANDS: usize = 4096;
/// The most products of summands in comparing a function with its reference.
pub const MAX_PRODUCTS: usize = 2_000_000;

/// The numbers of calls over which a box of states is tried as an invariant.
pub const STRIDES: [usize; 7] = [4, 16, 64, 256, 1024, 4096, 16384];
/// The factors by which that box grows, each time it fails.
pub const INFLATIONS: [f64; 6] = [1.25, 2.0, 16.0, 1e3, 1e6, 1e12];
/// A bound for all time is done when it is within this factor of that for the first calls.
pub const CLOSE_TO_START: f64 = 1.02;
/// The most work on it.
pub const FOREVER_WORK: Work = Work::seconds(5.0);
