//! The system calls that a run does not simply make.

use libc::*;

/// Which arguments give a path: a folder's descriptor, if the call takes one, and a string.
#[derive(Clone, Copy)]
pub(super) struct PathAt(pub Option<usize>, pub usize);

const FIRST: PathAt = PathAt(None, 0);
const SECOND: PathAt = PathAt(None, 1);
const FIRST_AT: PathAt = PathAt(Some(0), 1);
const SECOND_AT: PathAt = PathAt(Some(2), 3);

/// Whether a symbolic link at the end of a path is followed.
#[derive(Clone, Copy)]
pub(super) enum Follow {
    Always,
    Never,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlag(usize),
}

/// What a call does to its path. Further arguments follow the path's.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Open,
    Create,
    Read(Follow),
    /// It makes a folder, a symbolic link or a named pipe there.
    Make,
    Truncate,
    ChangeMode,
    RemoveFile,
    RemoveFolder,
    RemoveByFlag,
    Rename(PathAt),
    Link(PathAt),
}

/// The calls whose paths are redirected to the overlay.
#[rustfmt::skip]
pub(super) const REDIRECTED: [(c_long, PathAt, Effect); 33] = [
    (SYS_openat, FIRST_AT, Effect::Open),
    (SYS_open, FIRST, Effect::Open),
    (SYS_creat, FIRST, Effect::Create),
    (SYS_newfstatat, FIRST_AT, Effect::Read(Follow::ByFlag(3))),
    (SYS_stat, FIRST, Effect::Read(Follow::Always)),
    (SYS_lstat, FIRST, Effect::Read(Follow::Never)),
    (SYS_statx, FIRST_AT, Effect::Read(Follow::ByFlag(2))),
    (SYS_statfs, FIRST, Effect::Read(Follow::Always)),
    (SYS_access, FIRST, Effect::Read(Follow::Always)),
    (SYS_faccessat, FIRST_AT, Effect::Read(Follow::Always)),
    (SYS_faccessat2, FIRST_AT, Effect::Read(Follow::ByFlag(3))),
    (SYS_readlink, FIRST, Effect::Read(Follow::Never)),
    (SYS_readlinkat, FIRST_AT, Effect::Read(Follow::Never)),
    (SYS_chdir, FIRST, Effect::Read(Follow::Always)),
    (SYS_execve, FIRST, Effect::Read(Follow::Always)),
    (SYS_mkdir, FIRST, Effect::Make),
    (SYS_mkdirat, FIRST_AT, Effect::Make),
    (SYS_mknod, FIRST, Effect::Make),
    (SYS_mknodat, FIRST_AT, Effect::Make),
    (SYS_symlink, SECOND, Effect::Make),
    (SYS_symlinkat, PathAt(Some(1), 2), Effect::Make),
    (SYS_truncate, FIRST, Effect::Truncate),
    (SYS_chmod, FIRST, Effect::ChangeMode),
    (SYS_fchmodat, FIRST_AT, Effect::ChangeMode),
    (SYS_fchmodat2, FIRST_AT, Effect::ChangeMode),
    (SYS_unlink, FIRST, Effect::RemoveFile),
    (SYS_rmdir, FIRST, Effect::RemoveFolder),
    (SYS_unlinkat, FIRST_AT, Effect::RemoveByFlag),
    (SYS_rename, FIRST, Effect::Rename(SECOND)),
    (SYS_renameat, FIRST_AT, Effect::Rename(SECOND_AT)),
    (SYS_renameat2, FIRST_AT, Effect::Rename(SECOND_AT)),
    (SYS_link, FIRST, Effect::Link(SECOND)),
    (SYS_linkat, FIRST_AT, Effect::Link(SECOND_AT)),
];

/// The calls that change a file's owner, times or attributes, or an open file's mode. They succeed
/// and do nothing.
#[rustfmt::skip]
pub(super) const IGNORED: [c_long; 18] = [
    SYS_fchmod, SYS_chown, SYS_fchown, SYS_lchown, SYS_fchownat,
    SYS_utime, SYS_utimes, SYS_futimesat, SYS_utimensat,
    SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_SETXATTRAT,
    SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, SYS_REMOVEXATTRAT,
    SYS_FILE_SETATTR,
];
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

/// Other ways to open a file. They seem to be missing, so callers fall back on those above.
pub(super) const MISSING: [c_long; 3] = [SYS_openat2, SYS_open_by_handle_at, SYS_io_uring_setup];

/// The calls that read a descriptor, or copy it so that it can be read under another number.
#[rustfmt::skip]
pub(super) const READING: [c_long; 9] = [
    SYS_read, SYS_readv, SYS_pread64, SYS_splice, SYS_copy_file_range,
    SYS_dup, SYS_dup2, SYS_dup3, SYS_fcntl,
];

/// The calls that only ask about a descriptor, as many programs do of an input they never read.
pub(super) const ASKING: [c_long; 4] = [SYS_lseek, SYS_fstat, SYS_newfstatat, SYS_statx];
