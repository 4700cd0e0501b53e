//! What the tests of every crate do when something that they need is missing.

use std::io::Write;
use std::path::{Path, PathBuf};

/// Says why this test checks less than it could. If `FPVERIFY_NO_SKIPS` is set, as it is in CI, the
/// test fails instead.
#[track_caller]
pub fn skip(reason: &str) {
    let is_allowed = std::env::var_os("FPVERIFY_NO_SKIPS").is_none();
    assert!(is_allowed, "this test may not be skipped, but {reason}");
    let thread = std::thread::current();
    let test = thread.name().unwrap_or_default();
    // Unlike `eprintln!`, this is not hidden when the test passes.
    let _ = writeln!(std::io::stderr(), "skipped in {test}: {reason}");
}

/// A folder of `../shared/corpus`, which is not part of the project. Without it, the test is skipped.
#[track_caller]
pub fn corpus(name: &str) -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
    let folder = root.join("../shared/corpus").join(name);
    if !folder.is_dir() {
        skip(&format!("{} is missing", folder.display()));
    }
    folder.is_dir().then_some(folder)
}
