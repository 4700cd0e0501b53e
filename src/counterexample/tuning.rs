//! How much is spent on making a counterexample readable.

use fpverify_cfa::work::Work;

/// The work for simplifying a run if only the verdict is wanted, and otherwise.
pub const BRIEF: Work = Work::millis(20);
pub const THOROUGH: Work = Work::millis(200);
/// The work of setting up a run and recording it, for each of its inputs.
pub const PER_INPUT: Work = Work::nanos(100);
/// A changed run may take this many times the steps of the first, and this many more.
pub const STEP_FACTOR: u64 = 4;
pub const SPARE_STEPS: u64 = 10_000;
/// From this many reads of one name, it is tried whether one value does for all.
pub const MANY_READS: usize = 4;
/// The most inputs that a reader takes in at a glance.
pub const FEW_INPUTS: usize = 24;

/// The work for a safe box, for its first proof, and for each further one beyond twice that.
pub const BOX: Work = Work::millis(400);
pub const FIRST_PROOF: Work = Work::millis(60);
pub const PROOF: Work = Work::millis(4);
/// The work of copying an instruction of the entry for a proof.
pub const PER_INSTRUCTION: Work = Work::nanos(100);
/// The most inputs that a box confines, and how often more are taken in.
pub const MAX_CONFINED: usize = 12;
pub const BOX_ATTEMPTS: usize = 4;
/// A side that may be more round numbers than this short of its best is not worth showing.
pub const MAX_SHORTFALL: usize = 10;
