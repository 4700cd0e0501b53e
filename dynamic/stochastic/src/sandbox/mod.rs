//! Keeps a sample's changes to files in a folder of its own.
//!
//! Two mechanisms of the kernel do this, and both pass on to every process that the sample starts.
//! Seccomp hands each system call on a path to the parent, which performs it in an [`overlay`].
//! Behind that, Landlock forbids the sample, and the parent's thread that serves it, to change
//! anything outside the folder: a call that is not redirected fails.

mod calls;
mod filter;
mod overlay;
mod supervisor;

pub(crate) use filter::submit;
pub(crate) use supervisor::Supervisor;

use crate::Error;
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};
use std::path::Path;

/// The files that may be written because nothing is kept in them.
const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// Forbids this thread, and the processes that it starts, to change files outside `folder`.
pub(crate) fn confine_thread(folder: &Path) -> Result<(), Error> {
    let changes = AccessFs::from_write(ABI::V3);
    let confine = || -> Result<_, RulesetError> {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(changes)?
            .create()?
            .add_rules(path_beneath_rules([folder], changes))?
            .add_rules(path_beneath_rules(
                SINKS,
                AccessFs::WriteFile | AccessFs::Truncate,
            ))?
            .restrict_self()
    };
    confine().map_err(|error| Error::Confine(error.to_string()))?;
    Ok(())
}
