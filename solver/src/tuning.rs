//! The numbers that were chosen by measurement, in one table for each engine. None of them can make
//! a verdict wrong: they only decide what is tried, in which order, and for how long.

/// How work is shared. An ordinary strand or engine has weight 1.
pub(crate) mod schedule {
    use crate::options::EngineKind;
    use fpverify_cfa::work::Work;

    /// The weight of running a program that has read no input yet.
    pub const ONLY_RUN_WEIGHT: f64 = 2.0;
    /// That of running it on random inputs, while a loop is long.
    pub const RANDOM_RUNS_WEIGHT: f64 = 0.5;
    /// That of an unwinding that holds every run.
    pub const COMPLETE_UNWINDING_WEIGHT: f64 = 8.0;
    /// That of an earlier unwinding in which a failure is still looked for.
    pub const SHALLOW_BUGS_WEIGHT: f64 = 0.5;

    /// Each engine that answers queries, and the work that is done on a query before it starts.
    pub const ENGINE_STARTS: [(EngineKind, Work); 4] = [
        (EngineKind::Search, Work::ZERO),
        (EngineKind::Prune, Work::ZERO),
        (EngineKind::Enumerate, Work::millis(1)),
        (EngineKind::Sat, Work::millis(2)),
    ];
    /// Most bugs that `search` finds at all, it finds within this work.
    pub const SEARCH_OPENING: Work = Work::millis(2);
    /// The weight of `search` after that, and of an enumeration that is far from its end.
    pub const UNLIKELY_WEIGHT: f64 = 0.3;
    /// An enumeration with less than this left is near its end.
    pub const NEAR_END: Work = Work::seconds(20.0);
    /// Its weight then.
    pub const FINISHING_WEIGHT: f64 = 4.0;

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
    /// The question whether the bounds suffice gets at least this.
    pub const PATIENCE: Work = Work::seconds(2.0);
    /// A question that has had this much wakes `invariants`, and its costliest operation is named.
    pub const SLOW: Work = Work::millis(20);
    /// How many counterexamples of one round may fail to replay before the rest are left alone.
    pub const MAX_SETBACKS: usize = 8;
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
}

/// `search`.
pub(crate) mod search {
    use fpverify_cfa::work::Work;

    /// The work of choosing one coordinate of one point.
    pub const COORDINATE: Work = Work::nanos(60);
    /// That of measuring how far one comparison is from its wanted outcome, in a whole batch.
    pub const DISTANCE: Work = Work::nanos(300);
}

/// `invariants`.
pub(crate) mod invariants {
    use fpverify_cfa::work::Work;

    /// The work on a case for each of its terms, apart from ranges: copying it, looking for a split.
    pub const CASE_TERM: Work = Work::nanos(150);
    /// That of making linear forms, for each term.
    pub const LINEAR_TERM: Work = Work::nanos(250);
}
