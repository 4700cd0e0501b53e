//! The time and memory of a process, with those that it waits for.

use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

/// The file that gets a process's standard output.
pub const OUTPUT: &str = "stdout";

pub struct Usage {
    /// User and system seconds.
    pub cpu: f64,
    pub wall: f64,
    /// The peak of the largest process.
    pub megabytes: i64,
}

/// Runs a command in a folder. The exit code is none after a signal.
pub fn run(mut command: Command, folder: &Path) -> io::Result<(Option<i32>, Usage)> {
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(File::create(folder.join(OUTPUT))?)
        .stderr(File::create(folder.join("stderr"))?);
    let started = Instant::now();
    let child = command.spawn()?.id() as libc::pid_t;
    // SAFETY: `rusage` is integers only, for which zeros are valid.
    let (mut status, mut used) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to live values, and nothing else waits for this child.
    if unsafe { libc::wait4(child, &mut status, 0, &mut used) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let usage = Usage {
        cpu: seconds(used.ru_utime) + seconds(used.ru_stime),
        wall: started.elapsed().as_secs_f64(),
        megabytes: used.ru_maxrss / 1024,
    };
    Ok((ExitStatus::from_raw(status).code(), usage))
}
