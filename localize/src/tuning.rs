//! Every number that steers localization, and what it does.
//!
//! None of them affects a verdict. They were set on the programs in `benchmarks/localization/tuning`,
//! and are checked on those in `held_out`.

use fpverify_cfa::work::Work;

// Finding more runs.

/// The most runs on varied inputs.
pub(crate) const MAX_RUNS: usize = 12_000;
/// The instructions that those runs may take together.
pub(crate) const SEARCH_INSTRUCTIONS: u64 = 20_000_000;
/// The instructions that may be watched to learn which statements a run executes.
pub(crate) const COVERAGE_INSTRUCTIONS: u64 = 1_000_000;
/// The most failing runs that are kept.
pub(crate) const MAX_FAILING: usize = 48;
/// The most passing runs that are kept.
pub(crate) const MAX_PASSING: usize = 240;
/// How many runs of one length are kept to choose from.
pub(crate) const RUNS_PER_LENGTH: usize = 48;
/// How many runs in a row one thread makes to learn which statements they execute.
pub(crate) const RUNS_PER_PIECE: usize = 64;
/// The instructions that any test may take, however short the failing one is.
pub(crate) const TEST_STEPS: u64 = 3_000_000;

// Telling the specification from the code.

/// How many statements before the assertion an error can be measured.
pub(crate) const MAX_ORACLE_DISTANCE: u32 = 2;
/// The most statements that a bound or an expected value can take.
pub(crate) const MAX_ORACLE_STATEMENTS: usize = 2;
/// The most comparisons of an assertion whose expected side is looked for.
pub(crate) const MAX_ORACLE_COMPARISONS: usize = 6;

// Cores and correction sets.

/// The most steps of a run that go into a formula.
pub(crate) const MAX_PATH_STEPS: usize = 2_000;
/// The most statements that get a selector in the formula over both arms of each branch.
pub(crate) const MAX_RELAXED: usize = 200;
/// The most failing inputs that share selectors.
pub(crate) const MAX_SHARING: usize = 8;
/// The most terms for all those inputs together.
pub(crate) const MAX_TERMS: usize = 12_000;
/// The gates that a formula may spend on costly operations.
pub(crate) const GATES: u64 = 12_000;
/// The size of the largest correction set that is looked for.
pub(crate) const MAX_CORRECTION_SIZE: usize = 4;
/// The most correction sets of each size above one.
pub(crate) const MAX_LARGER_CORRECTIONS: usize = 24;

// Error invariants.

/// The most points of the path at which an invariant is made.
pub(crate) const MAX_INVARIANT_POINTS: usize = 40;
/// A point at which more values are live is passed over: nobody could read its invariant.
pub(crate) const MAX_LIVE: usize = 16;
/// The work of carrying an invariant over one step.
pub(crate) const INVARIANT_STEP_WORK: Work = Work::nanos(80);

// Rounding.

/// The bits of an "exact" number: enough to keep what binary64 loses to cancellation.
pub(crate) const EXACT_PRECISION: u64 = 256;
/// The most sets of operations that remove the failure when they are exact.
pub(crate) const MAX_EXACT_SETS: usize = 3;
/// The most failing inputs that such a set is tried on.
pub(crate) const MAX_EXACT_INPUTS: usize = 16;
/// The instructions for trying one set on all those inputs.
pub(crate) const EXACT_INSTRUCTIONS: u64 = 100_000;
/// The most faults that are confirmed by random rounding.
pub(crate) const MAX_CONFIRMED: usize = 4;
/// The most failing inputs that each is confirmed on.
pub(crate) const MAX_CONFIRMING_INPUTS: usize = 5;
/// The most samples of random rounding on one input.
pub(crate) const MAX_SAMPLES: usize = 16;
/// The fewest, however long the run is.
pub(crate) const MIN_SAMPLES: usize = 4;
/// The instructions for one choice of perturbed operations.
pub(crate) const CONFIRMING_INSTRUCTIONS: u64 = 400_000;
/// The bits of error that a subtraction must add for it to count as a cancellation.
pub(crate) const HARMFUL_BITS: f64 = 4.0;
/// The size of a multiplier in an elimination from which its pivot counts as small.
pub(crate) const LARGE_MULTIPLIER: f64 = 1e3;

// Forms that are equal over the reals.

/// The most formulas that are rewritten, and the most nodes of each.
pub(crate) const MAX_FORMULAS: usize = 8;
pub(crate) const MAX_FORMULA_SIZE: usize = 60;
/// The most values of a formula's operands that are taken from one run, and from all.
pub(crate) const POINTS_PER_RUN: usize = 6;
pub(crate) const MAX_FORMULA_POINTS: usize = 400;
/// The most instructions of a run that are watched for those.
pub(crate) const MAX_WATCHED_STEPS: u64 = 1_000_000;
/// One point in so many is also tried with the sign of an operand changed.
pub(crate) const MIRRORED_SHARE: usize = 4;
/// The bits by which a form may be worse than the original there.
pub(crate) const MIRROR_SLACK: f64 = 8.0;
/// The bits of a formula's true value.
pub(crate) const FORMULA_PRECISION: u64 = 320;
/// The error that is not held against a form, and that from which it costs extra.
pub(crate) const HARMLESS_ULPS: f64 = 2.0;
pub(crate) const HARMFUL_ULPS: f64 = 6.0;
/// The mean bits of accuracy that one more node, and a branch, must be worth.
pub(crate) const NODE_COST: f64 = 0.002;
pub(crate) const BRANCH_COST: f64 = 0.05;
/// How many forms are rewritten further, how often, and on how many samples they are compared.
pub(crate) const BEAM_WIDTH: usize = 12;
pub(crate) const BEAM_DEPTH: usize = 4;
pub(crate) const BEAM_SAMPLES: usize = 64;
/// The most nodes that a form may have beyond the original's.
pub(crate) const MAX_GROWTH: usize = 30;
/// The most terms of a sum that is multiplied out.
pub(crate) const MAX_MONOMIALS: usize = 32;
/// The most parts of a formula that are expanded in one variable.
pub(crate) const MAX_EXPANSIONS: usize = 2;
/// The coefficients of a series that are worked out, and the numbers of terms that are tried.
pub(crate) const SERIES_LENGTH: usize = 44;
pub(crate) const SERIES_TERMS: [usize; 10] = [2, 3, 4, 6, 8, 10, 12, 14, 16, 19];
/// The work for a node: of evaluating it, of rewriting and simplifying it, and of its series.
pub(crate) const EVALUATION_WORK: Work = Work::nanos(25);
pub(crate) const REWRITING_WORK: Work = Work::micros(1);
pub(crate) const SERIES_WORK: Work = Work::micros(500);

// Repairs.

/// The most statements for which equal forms and recipes are sought.
pub(crate) const MAX_REWRITTEN: usize = 6;
/// The most edits that each need a program of their own.
pub(crate) const MAX_SINGLES: usize = 12;
/// The most passing runs whose results an edit is held to, and the instructions for those.
pub(crate) const MAX_MEANINGS: usize = 24;
pub(crate) const MEANING_INSTRUCTIONS: u64 = 40_000;
/// The relative difference within which a result counts as the same.
pub(crate) const SAME_RESULT: f64 = 0.01;
/// The most statements that are edited.
/// The second is for tests, which point less sharply.
pub(crate) const MAX_EDITED: [usize; 2] = [60, 200];
/// The most edits.
pub(crate) const MAX_EDITS: usize = 1_500;
/// The most programs that are compiled to screen them.
pub(crate) const MAX_BENCHES: usize = 14;
/// The most other variables, members or functions that are tried in place of one.
pub(crate) const MAX_SUBSTITUTES: usize = 10;
/// The most variables that are tried as a missing term or factor, the last declared first.
pub(crate) const MAX_OMITTED_VARIABLES: usize = 8;
/// For each stage of screening: how many failing and passing runs an edit gets, and the merit that
/// it needs to go on.
pub(crate) const SCREENING: [(usize, usize, f64); 4] = [
    (8, 0, 0.01),
    (8, 12, 0.2),
    (24, 60, 0.6),
    (usize::MAX, usize::MAX, 0.0),
];
/// The instructions of failing runs after which an edit that has mended none is dropped.
pub(crate) const GLANCE_INSTRUCTIONS: u64 = 30_000;
/// How many failing runs, and how many passing ones, guide the search for a constant at first.
pub(crate) const GUIDING_RUNS: usize = 4;
/// The most probes of one descent towards a constant.
pub(crate) const MAX_PROBES: usize = 120;
/// How often a constant is solved for again after a counterexample.
pub(crate) const MAX_RESOLUTIONS: usize = 5;
/// The most edits that are verified.
pub(crate) const MAX_REPAIRS: usize = 3;
/// Once one repair is proved, others are looked for until verifying has taken this much.
pub(crate) const ALTERNATIVES_WORK: Work = Work::millis(500);
/// Once one repair is proved, another must be at least this likely to be verified too.
pub(crate) const ALTERNATIVE_LIKELIHOOD: f64 = 0.7;

/// The most faults that are listed.
pub(crate) const MAX_FAULTS: usize = 20;

/// How far an edit may be from what the program was meant to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// It widens a type that inputs may have too.
    Retyping,
    /// It computes the same real number, or guards against leaving a function's domain.
    Numerical,
    /// It moves a boundary: a comparison, or a count by one.
    Boundary,
    /// It changes an operator or a sign.
    Operator,
    /// It changes or drops an operand.
    Operand,
}

/// What is believed of a kind of edit before it is tried.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prior {
    pub class: Class,
    /// How much it looks like the undoing of a common slip, up to 1.
    pub likelihood: f64,
}

/// The prior of each kind of edit.
#[rustfmt::skip]
pub(crate) mod prior {
    use super::Class::{self, Boundary, Numerical, Operand, Operator, Retyping};
    use super::Prior;

    const fn of(class: Class, likelihood: f64) -> Prior { Prior { class, likelihood } }

    pub const STABLE_FORM: Prior       = of(Numerical, 1.0); // `log1p(x)` for `log(1 + x)`
    pub const GUARD: Prior             = of(Numerical, 0.9); // `sqrt(fmax(x, 0))`, `!(a >= b)`
    pub const HALVES: Prior            = of(Numerical, 0.9); // `a / 2 + b / 2`
    pub const ROUND_BEFORE_CAST: Prior = of(Numerical, 0.8); // `(int)round(x)`
    pub const ROUND_INSTEAD: Prior     = of(Numerical, 0.7); // `round` for `floor`
    pub const WIDEN_BLAMED: Prior      = of(Numerical, 0.8); // a wider type for the blamed operations
    pub const WIDEN_ALL: Prior         = of(Numerical, 0.7); // and for their whole functions
    pub const RETYPE: Prior            = of(Retyping, 0.85); // a wider `typedef` or member
    pub const BARRIER: Prior           = of(Numerical, 1.0); // a `volatile` product, which is not fused
    pub const RECIPE: Prior            = of(Numerical, 0.9); // Welford, a shift by the maximum, `remainder`
    pub const WHOLE_PERIODS: Prior     = of(Numerical, 0.8); // `fmod` before the loops that wrap
    pub const COMPENSATE: Prior        = of(Numerical, 0.65); // Kahan's sum
    pub const FUSE: Prior              = of(Numerical, 0.6); // `fma(a, b, c)`
    pub const DROP_ONE: Prior          = of(Boundary, 0.9);  // `n` for `n - 1`
    pub const NEXT_INTEGER: Prior      = of(Boundary, 0.9);  // `7` for `8`
    pub const OFF_BY_ONE: Prior        = of(Boundary, 0.6);  // `n + 1` for `n`
    pub const REAL_QUOTIENT: Prior     = of(Operator, 1.0);  // `1.0 / 3` for `1 / 3`
    pub const DROP_SIGN: Prior         = of(Operator, 0.9);  // `x` for `-x` or `!x`
    pub const LIBRARY_FUNCTION: Prior  = of(Operator, 0.8);  // `cos` for `sin`
    pub const STEP: Prior              = of(Operator, 0.7);  // `--` for `++`
    pub const SWAP_OPERANDS: Prior     = of(Operator, 0.7);  // `b - a` for `a - b`
    pub const REGROUP: Prior           = of(Operator, 0.7);  // `(a + b) * c` for `a + b * c`
    pub const NEGATE: Prior            = of(Operator, 0.6);  // `-x` for `x`
    pub const NEGATE_TEST: Prior       = of(Operator, 0.4);  // `if (!(c))` for `if (c)`
    pub const MAGNITUDE: Prior         = of(Operator, 0.4);  // `fabs(x)` for `x`
    pub const UNUSED_VARIABLE: Prior   = of(Operand, 1.0);   // a variable that nothing reads
    pub const CONSTANT: Prior          = of(Operand, 0.8);   // another value for a number
    pub const OTHER_MACRO: Prior       = of(Operand, 0.75);  // another macro that is a number
    pub const MACRO_DEFINITION: Prior  = of(Operand, 0.7);   // another value in its `#define`
    pub const FIELD: Prior             = of(Operand, 0.7);   // another member of the same type
    pub const SWAP_ARGUMENTS: Prior    = of(Operand, 0.7);   // `f(b, a)` for `f(a, b)`
    pub const OTHER_VARIABLE: Prior    = of(Operand, 0.65);  // another variable of the same type
    pub const MACRO_USE: Prior         = of(Operand, 0.6);   // a number for one use of a macro
    pub const DROP_CONSTANT: Prior     = of(Operand, 0.6);   // `x` for `x * 2`
    pub const DROP_TEST: Prior         = of(Operand, 0.5);   // `a` for `a && b`
    pub const OMISSION: Prior          = of(Operand, 0.5);   // `x * dt` for `x`
    pub const OWN_FUNCTION: Prior      = of(Operand, 0.45);  // another function of the same type
    pub const ONLY_READ: Prior         = of(Operand, 0.2);   // replacing a variable's only read
}

/// For each operator, those that it is mistaken for, and the likelihood of that edit.
#[rustfmt::skip]
pub(crate) const MISTAKEN_OPERATORS: &[(&str, &[(&str, f64)])] = &[
    ("<", &[("<=", 1.0), (">", 0.7), (">=", 0.5)]),
    ("<=", &[("<", 1.0), (">=", 0.7), (">", 0.5), ("==", 0.4)]),
    (">", &[(">=", 1.0), ("<", 0.7), ("<=", 0.5)]),
    (">=", &[(">", 1.0), ("<=", 0.7), ("<", 0.5), ("==", 0.4)]),
    ("==", &[("!=", 0.8), ("<=", 0.6), (">=", 0.6)]),
    ("!=", &[("==", 0.8), ("<", 0.6), (">", 0.6)]),
    ("&&", &[("||", 0.9)]), ("||", &[("&&", 0.9)]),
    ("&", &[("|", 0.8)]), ("|", &[("&", 0.8)]), ("<<", &[(">>", 0.8)]), (">>", &[("<<", 0.8)]),
    ("+", &[("-", 0.9), ("*", 0.7)]),
    ("-", &[("+", 0.9), ("*", 0.4), ("/", 0.4)]),
    ("*", &[("/", 0.8), ("+", 0.7), ("-", 0.4)]),
    ("/", &[("*", 0.8), ("-", 0.4)]),
    ("=", &[("+=", 0.7), ("-=", 0.5), ("*=", 0.4)]),
    ("+=", &[("-=", 0.9), ("=", 0.5), ("*=", 0.5)]),
    ("-=", &[("+=", 0.9), ("=", 0.4)]),
    ("*=", &[("/=", 0.8), ("+=", 0.6), ("=", 0.4)]),
    ("/=", &[("*=", 0.8)]),
];

/// What each piece of evidence adds to a statement's score. The scores only order the statements.
#[rustfmt::skip]
pub(crate) mod weight {
    pub const PROVED_EDIT: f64        = 6.0;  // an edit here is proved to mend the program
    pub const FITTING_EDIT: f64       = 4.5;  // an edit here passes every known run
    pub const EDIT_LIKELIHOOD: f64    = 4.0;  // added to either, times the edit's likelihood
    pub const PARTIAL_EDIT: f64       = 3.0;  // times the merit of an edit that passes only some
    pub const NUMERICAL_EDIT: f64     = 0.3;  // a factor on those four where the logic is right
    pub const EXACT_SET: f64          = 4.0;  // doing it exactly removes the failure
    pub const SMALL_EXACT_SET: f64    = 2.0;  // over the number of lines in that set
    pub const OUT_OF_RANGE: f64       = 4.0;  // a value leaves its type here
    pub const HARMLESS_RANGE: f64     = 0.5;  // the same, where the cause is logic
    pub const MAGNIFIES: f64          = 6.5;  // a cancellation or a jump exposes earlier errors
    pub const BLAMED_MAGNIFIES: f64   = 2.0;  // a cancellation that is in an exact set as well
    pub const CANCELLED_BIT: f64      = 1.0 / 53.0; // added to either for each bit that cancels
    pub const ORIGIN: f64             = 9.0;  // a fused product or a small pivot, which the rest follows from
    pub const SYMPTOM: f64            = 0.5;  // a NaN, a pole or a failure that follows from a cancellation
    pub const FLIP: f64               = 4.0;  // an earlier error turns a comparison
    pub const NAN_FROM_ERROR: f64     = 6.4;  // an earlier error leads to a NaN
    pub const NAN: f64                = 2.0;  // a NaN is born, where the cause is logic
    pub const TRUNCATION: f64         = 2.0;  // an integer quotient is used as a float
    pub const MINOR_EVENT: f64        = 1.0;  // a pole, an absorbed term, a NaN that passes a test
    pub const LOST_BIT: f64           = 0.1;  // for each bit lost to rounding, up to a minor event
    pub const CONFIRMED: f64          = 1.0;  // random rounding here moves the asserted value
    pub const FAILING_OPERATION: f64  = 2.0;  // the failing operation is here
    pub const CORRECTION_SET: f64     = 1.5;  // for a smallest one; less by the square of the size
    pub const CORES: f64              = 0.3;  // times the share of minimal cores that it is in
    pub const SMALL_CORE: f64         = 0.2;  // over the size of the smallest of those
    pub const ABSTRACT_TRACE: f64     = 0.2;  // the error invariant changes here
    pub const COVERAGE: f64           = 3.0;  // times Ochiai's coefficient
    pub const TEST_COVERAGE: f64      = 8.0;  // the same where the runs are tests, which differ more
    pub const STEERING_EDIT: f64      = 1.0;  // an edit here only makes the runs use another algorithm
    pub const BYPASSED: f64           = 1.5;  // such an edit takes them round this statement
    pub const DEPENDENCE: f64         = 0.5;  // times the share of failing runs that depend on it
    pub const NEARNESS: f64           = 0.2;  // over the root of its distance from the failure
    pub const COMPLEXITY: f64         = 0.25; // times the log of its operators and numbers, up to 2
    pub const INDIRECT: f64           = -0.5; // it only counts iterations or picks an element
    pub const COPY: f64               = -1.0; // it only passes a value on
    pub const ASSERTION: f64          = -1.0; // it is part of the assertion
    pub const DRIVER: f64             = -1.5; // it is in the function that tests the others
    pub const ORACLE: f64             = -2.0; // it says what the assertion expects
    pub const INPUT: f64              = -4.0; // it only reads an input
}

/// The most instructions of a run that are followed one by one. Of a longer run, only the recorded
/// end is shown, with no exact values.
pub(crate) const MAX_FOLLOWED: u64 = 5_000_000;
/// The most work on exact operations in following a run.
pub(crate) const FOLLOWING_EXACTLY: Work = Work::millis(1_500);
