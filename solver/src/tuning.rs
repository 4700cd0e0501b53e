//! The numbers that were chosen by measurement, in one table for each engine. None of them can make
//! a verdict wrong: they only decide what is tried, in which order, and for how long.

use fpverify_cfa::work::Work;

/// The work of one unit that a propagator counts.
pub(crate) const RANGE_STEP: Work = Work::nanos(65);

/// How work is shared. An ordinary strand or engine has weight 1.
pub(crate) mod schedule {
    use crate::options::Method;
    use fpverify_cfa::work::Work;

    /// The weight of running a program that has read no input yet.
    pub const ONLY_RUN_WEIGHT: f64 = 2.0;
    /// That of running it on random inputs, while a loop is long.
    pub const RANDOM_RUNS_WEIGHT: f64 = 0.5;
    /// That of running it on each of a few inputs.
    pub const FEW_RUNS_WEIGHT: f64 = 1.0;
    /// That of an unwinding that holds every run.
    pub const COMPLETE_UNWINDING_WEIGHT: f64 = 8.0;
    /// That of an earlier unwinding in which a failure is still looked for.
    pub const SHALLOW_BUGS_WEIGHT: f64 = 0.5;
    /// That of unwinding one case after another.
    pub const CASES_WEIGHT: f64 = 1.0;
    /// The work on a task before that starts.
    pub const CASES_DELAY: Work = Work::millis(100);
    /// The most cases.
    pub const MAX_CASES: u128 = 256;
    /// The work on a task before the second track of invariants starts.
    pub const SECOND_TRACK_DELAY: Work = Work::millis(40);

    /// Each way to answer a query, and the work that is done on a query before it starts.
    pub const STARTS: [(Method, Work); 5] = [
        (Method::Search, Work::ZERO),
        (Method::Prune, Work::ZERO),
        (Method::Enumerate, Work::millis(1)),
        (Method::Sat, Work::millis(2)),
        (Method::Lemmas, Work::millis(60)),
    ];
    /// Most bugs that `search` finds at all, it finds within this work.
    pub const SEARCH_OPENING: Work = Work::millis(2);
    /// The weight of `search` after that, and of an enumeration that is far from its end.
    pub const UNLIKELY_WEIGHT: f64 = 0.3;
    /// An enumeration with less than this left is near its end.
    pub const NEAR_END: Work = Work::seconds(20.0);
    /// Its weight then.
    pub const FINISHING_WEIGHT: f64 = 4.0;

    /// The work on the ranges that are shown at the open checks, each time that they are listed.
    pub const OPEN_RANGES: Work = Work::millis(3);

    /// Engines stay on one thread until they have done this much: most tasks end sooner.
    pub const ALONE: Work = Work::millis(100);
    /// Engines that run side by side each get this fraction of the work so far. What the others do
    /// in the slice in which one answers is lost.
    pub const SHARED_SLICE_DIVISOR: u64 = 32;
    /// The least and the most that they get.
    pub const SHARED_SLICES: (Work, Work) = (Work::millis(3), Work::millis(50));
}

/// `execute`.
pub(crate) mod execution {
    /// The instructions between two looks at the budget.
    pub const STEPS_PER_LOOK: u64 = 20_000;
    /// A run with no inputs that has lasted this many instructions may never end.
    pub const LONG_RUN: u64 = 1_000_000;
    /// The instructions allowed to the shortest random runs.
    pub const SHORTEST_TRIAL: u64 = 20_000;
}

/// Bounded model checking.
pub(crate) mod unwinding {
    use fpverify_cfa::work::Work;

    /// No unwinding is made larger than this many terms, which keeps it within about a gigabyte.
    pub const MAX_TERMS: usize = 2_000_000;
    /// Bounds grow fourfold until an unwinding has this many terms, and then twofold.
    pub const SMALL: usize = 20_000;
    /// A question on a round that is to be left gets this fraction of the work on all rounds.
    pub const PATIENCE_DIVISOR: u64 = 4;
    /// The question whether the bounds suffice gets at least this, if the unwinding reaches a
    /// check.
    pub const PATIENCE: Work = Work::seconds(2.0);
    /// A question that has had this much wakes `invariants`, and its costliest operation is named.
    pub const SLOW: Work = Work::millis(20);
    /// How many counterexamples of one round may fail to replay before the rest are left alone.
    pub const MAX_SETBACKS: usize = 8;
}

/// `prune`. Its unit of work is about one operation on ranges.
pub(crate) mod prune {
    /// The most pairs of terms that are tried as twins.
    pub const MAX_TWIN_PAIRS: usize = 20_000;
    /// The longest chain of operations through two twins.
    pub const MAX_TWIN_DEPTH: u32 = 500;
    /// Two constants are twins if they differ by at most this share.
    pub const TWIN_CONSTANTS: f64 = 0.125;
    /// The work of one turn of a search.
    pub const WORK_PER_LOOK: u64 = 400;
    /// The most terms of a query.
    pub const MAX_TERMS: usize = 1_500_000;
    /// The most ranges that all searches keep, for backtracking too. Each takes some 200 bytes.
    pub const MAX_RANGES: usize = 3_000_000;
    /// The work that the search that seems nearest its end does before any other starts.
    pub const HEAD_START: u64 = 20_000;
    /// How deep disjunctions are split into cases. Deeper ones are mostly joins of paths, whose cases multiply.
    pub const MAX_NESTING: usize = 2;
    /// Beyond this size, a range that spans many binades is cut by exponent rather than by value.
    pub const LARGE: f64 = 65536.0;
    /// After this many cuts by value, every other one is by float order, which reaches tiny numbers.
    pub const CUTS_BY_VALUE: u32 = 12;
    /// The least work that algebra gets for the first box of a search.
    pub const LEAST: u64 = 16_000;
    /// The most that this grows to.
    pub const MOST: u64 = 4_000_000;
    /// The factor by which it grows when a search starts again.
    pub const GROWTH: u64 = 4;
    /// The work that algebra gets for each term of a computation without branches.
    pub const PER_TERM: u64 = 3_000;
    /// The most terms for which the first box gets that much.
    pub const LONGEST_CHAIN: u64 = 8_000;
    /// About how long a unit of work takes.
    pub const NANOSECONDS_PER_UNIT: f64 = 25.0;
    /// How often the forms are evaluated on one box, if it keeps shrinking.
    pub const MAX_CONTRACTIONS: usize = 4;
    /// A box is enumerated if that costs no more than refuting its sibling did, but within these
    /// multiples of the cost of looking at one box.
    pub const ENUMERATION: (u64, u64) = (8, 256);
    /// The most work on enumerating one box.
    pub const MAX_ENUMERATION: u64 = 200_000;
    /// A problem that has shrunk by a third is rebuilt without its settled terms, if the sibling of
    /// the box took this many times the problem's weight. Enumeration starts once the whole search
    /// has.
    pub const REBUILD: u64 = 64;
    /// The search that seems nearest its end gets this many times the work of another.
    pub const FAVOUR: u64 = 4;
    /// Algebra is not tried on larger problems.
    pub const MAX_ALGEBRA_TERMS: usize = 20_000;
}

/// The affine forms of `prune`.
pub(crate) mod affine {
    /// The most weights that one evaluation stores.
    pub const MAX_WEIGHTS: usize = 1 << 24;
    /// The most symbols that it makes.
    pub const MAX_SYMBOLS: usize = 1024;
    /// An error below this share of the radius is not worth a symbol, except in a scalar computation,
    /// which may be an iteration that converges.
    pub const NEGLIGIBLE: f64 = 1.0 / 512.0;
    /// A scalar computation has fewer inputs than this, and fewer than twice as many uses of a term.
    pub const FEW: usize = 5;
    /// The largest linear program worth solving for one box, in entries of its tableau.
    pub const MAX_TABLEAU: usize = 200_000;
    /// How much an input's own weight counts beside the curvature that it causes.
    pub const LINEAR_SHARE: f64 = 0.02;
    /// A sum that must avoid the top `1 / n` of its span counts `exp(-URGENCY * n)`.
    pub const URGENCY: f64 = 1.4;
    /// The work of the form of a library function, in blocks of weights.
    pub const LIBRARY_WORK: u64 = 400;
}

/// The algebra of `prune`.
pub(crate) mod relations {
    /// How many of the newest assumptions are denied.
    pub const MAX_DENIALS: usize = 8;
    /// The most steps of a proof that are not the most promising one from their claim.
    pub const MAX_DETOURS: u32 = 3;
    /// How deep claims can wait for the proofs of others.
    pub const MAX_NESTING: u32 = 256;
    /// Detours are tried on this many of a claim's atoms, and to this many values below each.
    pub const MAX_CHOICES: usize = 4;
    /// The work of bounding one product of atoms, with all that goes with it.
    pub const WORK_PER_PRODUCT: u64 = 12;
    /// The most summands of a claim.
    pub const MAX_SUMMANDS: usize = 256;
    /// Its highest degree.
    pub const MAX_DEGREE: usize = 16;
    /// A summand is slight if it is this many bits below the largest.
    pub const SLIGHT_BITS: i32 = 16;
    /// In a longer sum, slight summands join the constant if they are rounding errors smaller than it.
    pub const SHORT: usize = 8;
    /// In a longer sum, they always do.
    pub const LONG: usize = 32;
    /// Only the newest facts are used.
    pub const MAX_FACTS: usize = 256;
    /// The share of a term's distance from its assumed bound that a claim gives away, as a power of two. It is far below
    /// the rounding error of a `double`, and yet pays for the underflows in the term's operands.
    pub const RESERVE: i32 = -70;
    /// How many operations are looked through for the polynomial that an assumption is about.
    pub const PREMISE_DEPTH: u32 = 12;
    /// The share of a coefficient that the use of such an assumption leaves, as a power of two.
    pub const LEFT_OVER: i32 = -16;
    /// How many operations are looked through for whole numbers.
    pub const WHOLE_DEPTH: u32 = 3;
    /// And for an input that nothing else uses.
    pub const ISOLATION_DEPTH: u32 = 3;
}

/// The linear forms of `invariants`.
pub(crate) mod linear {
    /// A term whose form would have more symbols than this is a symbol itself.
    pub const MAX_SYMBOLS: usize = 64;
    /// Only the last of a case's constraints are used.
    pub const MAX_CONSTRAINTS: usize = 24;
    /// How often a guess is pushed through the step, so that values follow those that they copy.
    pub const SETTLING: usize = 6;
    /// The most variables of one filter.
    pub const MAX_ORDER: usize = 64;
    /// The most multiplications for one bound.
    pub const MAX_WORK: usize = 1 << 21;
    /// A chain ends once its direction has shrunk, or grown, by this factor.
    pub const NEGLIGIBLE: f64 = 1e-7;
    /// A chain that has not begun to shrink after this many links is cut short.
    pub const PATIENCE: usize = 2048;
    /// So is one that changes by less than this share at a link: it would not shrink in time.
    pub const STILL: f64 = 1e-6;
}

/// Lemmas on intermediate values.
pub(crate) mod lemmas {
    use fpverify_cfa::work::Work;

    /// No larger query is tried.
    pub const MAX_TERMS: usize = 100_000;
    /// About how many terms are evaluated in all the runs that guesses come from.
    pub const EVALUATIONS: usize = 1_000_000;
    /// The least and the most of those runs.
    pub const RUNS: (usize, usize) = (24, 200);
    /// The values at which a guessed range can end.
    pub const LANDMARKS: [f64; 3] = [-1.0, 0.0, 1.0];
    /// A divisor is guessed to be at least its least value in those runs, over this.
    pub const DIVISOR_MARGIN: f64 = 16.0;
    /// A weighted mean is guessed to leave its values by at most so many ULPs of the largest.
    pub const MEAN_ULPS: f64 = 4.0;
    /// The operations below a term that its first proof looks at.
    pub const NEAR: usize = 3;
    /// The same for the goal.
    pub const NEAR_GOAL: usize = 64;
    /// The work on that first proof, and on the one that looks at all operations.
    pub const PATIENCE: [Work; 2] = [Work::millis(300), Work::millis(600)];
    /// The work on the goal when only its divisors have lemmas, for each attempt that a proof would spare.
    /// It is tried again at the end, with no limit.
    pub const EARLY_PATIENCE: Work = Work::millis(8);
    /// How many more guesses may fail than are proved.
    pub const MAX_FAILURES: usize = 2;
    /// The work of evaluating or copying a term.
    pub const TERM: Work = Work::nanos(100);
}

/// Case analysis with rewriting.
pub(crate) mod tableau {
    use fpverify_cfa::work::Work;

    /// A goal is taken apart into at most this many cases.
    pub const MAX_CASES: usize = 2_000;
    /// A case is left open after this many branches.
    pub const MAX_BRANCHES: usize = 200;
    /// The most conjuncts of a case, newest first, that are rewritten on one branch.
    pub const MAX_CONJUNCTS: usize = 8;
    /// The cases that stay open may take this much more work than those that are refuted.
    pub const WASTE: Work = Work::millis(10);
    /// No larger graph is tried.
    pub const MAX_TERMS: usize = 200_000;
    /// The work of looking at a term or a conjunct, apart from its rewriting and its range.
    pub const VISIT: Work = Work::nanos(80);
}

/// `enumerate`.
pub(crate) mod enumerate {
    use fpverify_cfa::work::Work;

    /// A sweep that is estimated to take more than this is not begun.
    pub const LONGEST_SWEEP: Work = Work::seconds(600.0);
    /// Threads pay only in a turn of this length.
    pub const SHORTEST_PARALLEL_TURN: Work = Work::millis(5);
    /// A box is halved while sweeping it takes more than this for each term of the query. Narrowing
    /// takes a few hundredths of that, so little is lost where it refutes nothing.
    pub const LEAF_PER_TERM: Work = Work::micros(35);
}

/// `sat`.
pub(crate) mod sat {
    use fpverify_cfa::work::Work;

    /// The work of making a gate, or a term of SMT-LIB.
    pub const GATE: Work = Work::nanos(150);
    /// That of handing a clause to a solver.
    pub const CLAUSE: Work = Work::nanos(450);
    /// That of starting a solver.
    pub const START: Work = Work::micros(100);
    /// That of a tick, which is CaDiCaL's estimate of a cache miss in its search.
    pub const CADICAL_TICK: Work = Work::nanos(15);
    /// That of all else between two of its callbacks.
    pub const CADICAL_CALLBACK: Work = Work::micros(7);
    /// Both grow by as much again with each so many clauses, which outgrow the caches.
    pub const CACHED_CLAUSES: f64 = 2e6;
    /// That of what varisat does for one byte of its proof.
    pub const VARISAT_BYTE: Work = Work::nanos(700);

    /// A query with fewer gates in its arithmetic than this is cheaper to solve at once.
    pub const WORTHWHILE_GATES: u64 = 20_000;
    /// Each refinement starts the solver afresh, so the last one builds everything.
    pub const MAX_REFINEMENTS: usize = 4;
    /// Past this many gates or terms, a solver would need gigabytes.
    pub const MAX_SIZE: usize = 3_000_000;
    /// With fewer comparisons of a selected float there is little to gain, and with more floats to
    /// rank, little hope.
    pub const MIN_COMPARISONS: usize = 4;
    pub const MAX_RANKED: usize = 64;
}

/// `search`.
pub(crate) mod search {
    use fpverify_cfa::work::Work;

    /// The work of choosing one coordinate of one point.
    pub const COORDINATE: Work = Work::nanos(60);
    /// That of measuring how far one comparison is from its wanted outcome, in a whole generation.
    pub const DISTANCE: Work = Work::nanos(300);

    /// Most bugs show in these first generations of samples, before descent is worth setting up.
    pub const OPENING_GENERATIONS: u64 = 4;
    /// After them, one generation in this many is of samples.
    pub const SAMPLING_PERIOD: u64 = 3;
    /// A generation of more variables than this would take too much memory.
    pub const MOST_VARIABLES: usize = 100_000;
    /// Beyond this many, the parts of a goal are only true or false.
    pub const MOST_PARTS: usize = 20_000;
    /// How many selections deep a comparison with a constant is split into cases.
    pub const DEEPEST_CASE: u32 = 3;
    /// The most operations between a comparison and the variable that it is solved for.
    pub const DEEPEST_PROJECTION: usize = 6;
    /// The roundings of a coordinate that are tried side by side.
    pub const TIDYING_ATTEMPTS: usize = 16;
    /// Tidying stops after about this much work.
    pub const TIDYING_NANOSECONDS: f64 = 500_000.0;
    /// A conjunct of more operations than this is rarely an assumption, and is slow to narrow by.
    pub const LARGEST_ASSUMPTION: u16 = 200;
}

/// `invariants`.
pub(crate) mod invariants {
    use fpverify_cfa::work::Work;
    use std::ops::RangeInclusive;

    /// The work on a case for each of its terms, apart from ranges: copying it, looking for a split.
    pub const CASE_TERM: Work = Work::nanos(15);
    /// That of a step in making a linear form.
    pub const LINEAR_TERM: Work = Work::nanos(250);
    /// That of making a slice, for each term of the system that it is cut from.
    pub const SLICED_TERM: Work = Work::nanos(100);

    /// No larger encoding is analysed as a whole: every case holds a range for each term.
    pub const MAX_TERMS: usize = 200_000;
    /// A long program may have this many terms for each instruction, to be analysed in slices.
    pub const TERMS_PER_INSTRUCTION: usize = 16;
    /// Only a system with more loop variables than this is sliced.
    pub const LARGE_SYSTEM: usize = 48;
    /// A slice with up to this many is not cut further.
    pub const SMALL_SLICE: usize = 16;
    /// Nor is one unless each half of its failures depends on at most this share of them.
    pub const SLICE_SHRINKAGE: f64 = 0.75;
    /// Slicing ends once this many more slices have resisted than were proved.
    pub const SLICE_SETBACKS: i32 = 2;
    /// The parts of several invariants are told apart up to this many combinations.
    pub const MAX_COMBINATIONS: usize = 256;
    /// The most ranges that the cases of one search may hold together.
    pub const MAX_RANGES: usize = 1 << 20;
    /// An integer factor with at most this many values is taken value by value.
    pub const FEW_VALUES: u128 = 16;
    /// The most iterations that narrow an invariant.
    pub const NARROWINGS: usize = 4;
    /// A counted loop is followed for this many iterations between two leaps.
    pub const STEPS_BETWEEN_LEAPS: u64 = 4;
    /// The shortest leap, in iterations. A loop with few times more is followed one by one.
    pub const SHORTEST_LEAP: u64 = 64;
    /// No leap is longer than this share of all iterations.
    pub const LEAPS_AT_LEAST: u64 = 32;
    /// By how much of its width a range of floats is widened each time, before it is given up.
    pub const LEAPS: [f64; 10] = [1e-3, 0.125, 1.0, 1.0, 3.0, 3.0, 7.0, 31.0, 1e3, 1e9];
    /// A range of floats leaps at every third growth, so that the values that copy it can catch up.
    pub const PERIOD: u32 = 3;
    /// How often one range may stop at a threshold.
    pub const MAX_STOPS: u32 = 16;
    /// The most comparisons that are tried as invariants of one loop.
    pub const MAX_CANDIDATES: usize = 12;
    /// With more open cases than this, a failure stays one question.
    pub const MAX_OPEN_CASES: usize = 32;
    /// The iterations of the run that shows the length of a vector.
    pub const WARM_UP: usize = 16;
    /// The square of that length is guessed to stay within this factor.
    pub const NORM_MARGIN: f64 = 2.0;
    /// The most iterations that are waited for a part of the state to settle.
    pub const MAX_TRANSIENT: usize = 20_000;
    /// How often in a row the ranges of a filter's parameters are halved.
    pub const MAX_HALVINGS: u32 = 12;
    /// The least work between two lists of the checks that are still open.
    pub const REPORTING_PERIOD: Work = Work::millis(30);
    /// An invariant with more parts than this is shown as their hull.
    pub const MAX_SHOWN_PARTS: usize = 8;
    /// A relation with more operations and operands than this is not shown.
    pub const MAX_SHOWN_TERMS: usize = 200;
    /// The numbers of values that make an integer a flag.
    pub const FLAG: RangeInclusive<u128> = 2..=4;
    /// Those that make it a phase, such as the count of a timer or a position in a ring buffer.
    pub const PHASE: RangeInclusive<u128> = 5..=256;
    /// The most parts that several flags together may make.
    pub const MAX_PARTS: u128 = 32;
    /// The most flags of a loop that are tried alone.
    pub const MAX_FLAGS: usize = 12;
}

/// The guess of an ellipsoid.
pub(crate) mod ellipsoid {
    use fpverify_cfa::work::Work;

    /// The most variables. Checking the guess takes time exponential in their number.
    pub const ORDER: usize = 4;
    /// A wider range than this is of no use.
    pub const UNBOUNDED: f64 = 1e30;
    /// The inputs on which the iteration is sampled.
    pub const SAMPLES: usize = 48;
    /// The steps of the search, for each entry of its matrix.
    pub const TRIES: usize = 150;
    /// The guess is this many times wider than the samples need, which makes it easier to check.
    pub const MARGIN: f64 = 8.0;
    /// The work of multiplying two matrices.
    pub const MATRIX_PRODUCT: Work = Work::nanos(40);
}

/// The SIMD evaluator. The work of each kind of instruction is in its compiler, `simd/tape.rs`.
pub(crate) mod simd {
    use fpverify_cfa::work::Work;

    /// The registers should fit the first-level cache.
    pub const CACHE_BYTES: usize = 24 << 10;
    /// The work between two looks at the budget.
    pub const NANOSECONDS_PER_LOOK: f64 = 10_000.0;
    /// What a product, quotient or root of a subnormal number takes in addition.
    pub const SUBNORMAL_PENALTY: Work = Work::nanos(4);
    /// The work of starting a step, however few lanes it has.
    pub const STEP: Work = Work::nanos(10);
    /// The work of compiling one term.
    pub const COMPILING: Work = Work::nanos(250);
}
