//! What a child process does between the fork and the start of the program.

use super::filter;
use super::job::Job;
use super::redirect::SINKS;
use crate::error::checked;
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};
use std::ffi::{CString, OsString};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

fn limit(resource: libc::__rlimit_resource_t, amount: u64) -> io::Result<()> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe {
        libc::getrlimit(resource, &mut limit);
        limit.rlim_cur = limit.rlim_cur.min(amount);
        checked(libc::setrlimit(resource, &limit)).map(drop)
    }
}

/// Replaces this process by a program, or says why it cannot. The command has its file, its name
/// and its arguments.
pub(super) fn execute(command: &[OsString], memory: u64) -> String {
    let word = |word: &OsString| CString::new(word.as_bytes()).unwrap_or_default();
    let words: Vec<_> = command.iter().map(word).collect();
    let mut pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    pointers.push(std::ptr::null());
    let complaint = format!("cannot run `{}`: ", command[0].display());
    let _ = limit(libc::RLIMIT_DATA, memory);
    // SAFETY: these are C strings, and a null pointer ends them.
    unsafe { libc::execvp(pointers[0], pointers[1..].as_ptr()) };
    complaint + &io::Error::last_os_error().to_string()
}

/// Makes this process look newly started, with `standard` as its first descriptors, and puts it
/// under the tracer at the other end of `parent`.
pub(super) fn prepare(
    job: &Job,
    standard: [RawFd; 3],
    mut parent: &UnixStream,
    stops: &[filter::Rule],
) -> io::Result<()> {
    limit(libc::RLIMIT_CORE, 0)?;
    limit(libc::RLIMIT_CPU, job.limits.cpu.as_secs_f64().ceil() as u64)?;
    let entries = std::fs::read_dir("/proc/self/fd")?.flatten();
    let inherited: Vec<RawFd> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|&descriptor| descriptor > 2 && descriptor != parent.as_raw_fd())
        .collect();
    // SAFETY: these calls change only settings and descriptors of this process, which no Rust
    // value will use again.
    unsafe {
        libc::setsid();
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        for (descriptor, number) in standard.into_iter().zip(0..) {
            checked(libc::dup2(descriptor, number))?;
        }
        for descriptor in inherited {
            libc::close(descriptor);
        }
    }
    parent.read_exact(&mut [0])?;
    if let Some(folder) = job.folder {
        // This is a second line of defence, which older kernels do without.
        let _ = forbid_changes_outside(folder);
    }
    filter::install(stops)
}

fn forbid_changes_outside(folder: &Path) -> Result<(), RulesetError> {
    let changes = AccessFs::from_write(ABI::V3);
    let writes = AccessFs::WriteFile | AccessFs::Truncate;
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(changes)?
        .create()?
        .add_rules(path_beneath_rules([folder], changes))?
        .add_rules(path_beneath_rules(SINKS, writes))?
        .restrict_self()
        .map(drop)
}
