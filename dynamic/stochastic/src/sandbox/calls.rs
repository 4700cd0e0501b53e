//! The system calls that a sample does not simply make.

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

/// What an inquiry writes, and through which argument.
#[derive(Clone, Copy)]
pub(super) enum Reply {
    Nothing,
    Record(usize, usize),
    /// As many bytes as the result says, and at most as many as the next argument does.
    Text(usize),
}

/// What a call does to its path. Further arguments follow the path's.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Open,
    Create,
    Inquire(Follow, Reply),
    MakeFolder,
    Truncate,
    RemoveFile,
    RemoveFolder,
    RemoveByFlag,
    Rename {
        to: PathAt,
        has_flags: bool,
    },
    Link {
        to: PathAt,
    },
    /// The first argument is the link's text.
    SymbolicLink,
}

const fn status(follow: Follow, argument: usize) -> Effect {
    Effect::Inquire(follow, Reply::Record(argument, size_of::<stat>()))
}

/// The calls that are performed in the overlay.
#[rustfmt::skip]
pub(super) const REDIRECTED: [(c_long, PathAt, Effect); 25] = [
    (SYS_openat, FIRST_AT, Effect::Open),
    (SYS_open, FIRST, Effect::Open),
    (SYS_creat, FIRST, Effect::Create),
    (SYS_newfstatat, FIRST_AT, status(Follow::ByFlag(3), 2)),
    (SYS_stat, FIRST, status(Follow::Always, 1)),
    (SYS_lstat, FIRST, status(Follow::Never, 1)),
    (SYS_statx, FIRST_AT, Effect::Inquire(Follow::ByFlag(2), Reply::Record(4, 256))),
    (SYS_access, FIRST, Effect::Inquire(Follow::Always, Reply::Nothing)),
    (SYS_faccessat, FIRST_AT, Effect::Inquire(Follow::Always, Reply::Nothing)),
    (SYS_faccessat2, FIRST_AT, Effect::Inquire(Follow::ByFlag(3), Reply::Nothing)),
    (SYS_readlink, FIRST, Effect::Inquire(Follow::Never, Reply::Text(1))),
    (SYS_readlinkat, FIRST_AT, Effect::Inquire(Follow::Never, Reply::Text(2))),
    (SYS_mkdir, FIRST, Effect::MakeFolder),
    (SYS_mkdirat, FIRST_AT, Effect::MakeFolder),
    (SYS_truncate, FIRST, Effect::Truncate),
    (SYS_unlink, FIRST, Effect::RemoveFile),
    (SYS_rmdir, FIRST, Effect::RemoveFolder),
    (SYS_unlinkat, FIRST_AT, Effect::RemoveByFlag),
    (SYS_rename, FIRST, Effect::Rename { to: SECOND, has_flags: false }),
    (SYS_renameat, FIRST_AT, Effect::Rename { to: SECOND_AT, has_flags: false }),
    (SYS_renameat2, FIRST_AT, Effect::Rename { to: SECOND_AT, has_flags: true }),
    (SYS_link, FIRST, Effect::Link { to: SECOND }),
    (SYS_linkat, FIRST_AT, Effect::Link { to: SECOND_AT }),
    (SYS_symlink, SECOND, Effect::SymbolicLink),
    (SYS_symlinkat, PathAt(Some(1), 2), Effect::SymbolicLink),
];

/// The calls that change a file's mode, owner, times or attributes. Landlock does not stop them,
/// so they succeed and do nothing.
#[rustfmt::skip]
pub(super) const IGNORED: [c_long; 21] = [
    SYS_chmod, SYS_fchmod, SYS_fchmodat, SYS_fchmodat2,
    SYS_chown, SYS_fchown, SYS_lchown, SYS_fchownat,
    SYS_utime, SYS_utimes, SYS_futimesat, SYS_utimensat,
    SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_SETXATTRAT,
    SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, SYS_REMOVEXATTRAT,
    SYS_FILE_SETATTR,
];
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

/// Other ways to the same ends. They seem to be missing, so callers fall back on those above.
pub(super) const MISSING: [c_long; 2] = [SYS_openat2, SYS_io_uring_setup];

/// The calls that need the standard input to be there, when it is their first argument.
#[rustfmt::skip]
pub(super) const ON_INPUT: [c_long; 10] = [
    SYS_read, SYS_readv, SYS_pread64, SYS_lseek, SYS_fstat,
    SYS_dup, SYS_dup2, SYS_fcntl, SYS_splice, SYS_copy_file_range,
];
