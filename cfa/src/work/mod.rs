//! Counted work: a clock that gives the same readings on every run.
//!
//! Whatever takes time [charges](charge) an estimate of it to a meter that each thread has. All
//! choices of what to do next, and when to stop, read that meter. So they depend neither on the
//! machine nor on its load. Wall time comes in only as a deadline, which ends the whole run.

mod amount;
mod budget;
mod parallel;
mod scheduler;

pub use amount::Work;
pub use budget::{Allowance, Budget, charge, done, measure};
pub use parallel::{cores, in_parallel, side_by_side};
pub use scheduler::{Job, Scheduler};
