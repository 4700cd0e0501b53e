//! The numbers that were chosen by measurement. None of them can make an encoding wrong: they decide
//! how large and how exact it is.

/// Terms and their rewriting.
pub(crate) mod terms {
    use fpverify_cfa::work::Work;

    /// How many constants are found again without hashing.
    pub const RECENT_CONSTANTS: usize = 1024;
    /// The work of finding or making a term.
    pub const LOOKUP: Work = Work::nanos(150);
    /// That of visiting one in a pass over the graph.
    pub const VISIT: Work = Work::nanos(60);
    /// How deep rewrites may call each other, so that a long chain of terms cannot exhaust the stack.
    pub const MAX_NESTING: u8 = 24;
}

/// Paths, and what is known on them.
pub(crate) mod paths {
    use fpverify_cfa::work::Work;

    /// How many instructions run between two questions whether to pause.
    pub const STEPS_BETWEEN_PAUSES: u64 = 256;
    /// The work of an instruction, apart from its terms and ranges.
    pub const INSTRUCTION: Work = Work::nanos(300);
    /// Up to this many paths that leave one after another are merged one after another.
    pub const MAX_CHAIN: usize = 32;
    /// How many terms one condition may narrow. The engines do the rest.
    pub const MAX_NARROWED: usize = 256;
    /// The work of narrowing the operands of an operation that rounds.
    pub const FLOAT_NARROWING: Work = Work::nanos(1_200);
    /// How far below a term its range is worked out again.
    pub const REFRESHED_DEPTH: u8 = 3;
    /// The most connectives of a disjunction that are searched for the range that it leaves.
    pub const MAX_CONNECTIVES: u32 = 48;
    /// The most inputs whose values are all tried.
    pub const FEW_INPUTS: usize = 8;
    /// The most runs that this may take.
    pub const FEW_RUNS: u128 = 4096;
    /// How deep into an offset its element size is looked for.
    pub const MAX_DEPTH: u8 = 6;
}

/// Unwinding and summarizing loops.
pub(crate) mod loops {
    /// What an iteration that can leave its loop or fail uses up: one unit of a bound.
    pub const UNDECIDED_COST: u64 = 1024;
    /// What any other iteration uses up if it reads an input.
    pub const READING_COST: u64 = 16;
    /// The most places that have a bound of their own.
    pub const MANY_PLACES: usize = 12;
    /// Fewer steps than this are simply taken again for a higher bound.
    pub const STEPS_WORTH_KEEPING: u64 = 2_000;
    /// The most values of a loop's variables, over its unwound iterations, that a witness covers.
    pub const MAX_NAMED_VALUES: usize = 4096;
    /// An object in which a loop changes more scalars than this is forgotten as a whole.
    pub const MAX_CELLS: usize = 16_384;
    /// The same for an array that has a pool, which keeps the range of its elements.
    pub const MAX_CELLS_WITH_POOL: usize = 1024;
}

/// Memory.
pub(crate) mod memory {
    /// How many terms of an integer are searched for the address that it was made from.
    pub const MAX_SEARCHED: usize = 256;
    /// How many nested choices between the addresses of different objects are told apart.
    pub const MAX_SPLITS: u8 = 6;
    /// Up to this many possible offsets, each is spelled out. Beyond it a write goes to the object's
    /// log, and a read tells apart only the offsets at which something was stored.
    pub const MAX_SPELLED_OUT: u64 = 256;
    /// The most elements of one object that are kept out of its pool.
    pub const MAX_KEPT: usize = 64;
    /// No object of up to this many bytes has a pool.
    pub const SMALL: u128 = 256;
    /// A log of up to this many writes is read exactly.
    pub const SHORT_LOG: usize = 64;
}
