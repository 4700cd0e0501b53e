//! Compiles a program with its harness, and runs it.

use crate::recipe::{ENDLESS, Recipe};
use fpverify_report::Native;
use fpverify_system::{Limits, Runner};
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

/// How long the compiled program may run.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Builds the program with its harness, and runs it until the `deadline` at most.
pub fn confirm(recipe: &Recipe, harness: &str, deadline: Instant) -> Native {
    let outcome = match recipe.signs {
        [] => Ok(Err("the program was not run".into())),
        _ => build_and_run(recipe, harness, deadline),
    };
    match outcome.unwrap_or_else(|error| Err(format!("cannot build or run the program: {error}"))) {
        Ok(detail) => Native {
            confirmed: true,
            detail,
        },
        Err(detail) => {
            let parts: Vec<_> = std::iter::once(detail.as_str())
                .chain(recipe.doubts.iter().copied())
                .collect();
            Native {
                confirmed: false,
                detail: parts.join("; "),
            }
        }
    }
}

/// The line that shows the failure, or else what happened instead.
fn build_and_run(
    recipe: &Recipe,
    harness: &str,
    deadline: Instant,
) -> io::Result<Result<String, String>> {
    let folder = fpverify_system::Scratch::folder()?;
    let root = folder.path();
    let [source, binary] = ["harness.c", "program"].map(|name| root.join(name));
    std::fs::write(&source, harness)?;
    let mut compiler = Command::new("cc");
    compiler
        .args(recipe.arguments(&source))
        .arg("-o")
        .arg(&binary)
        .env("LC_ALL", "C")
        .env("TMPDIR", root);
    let built = Runner::new(&compiler).run()?;
    if !built.succeeded() {
        let messages = String::from_utf8_lossy(&built.stderr);
        let first = messages
            .lines()
            .find(|line| line.contains("rror"))
            .or(messages.lines().next());
        return Ok(Err(format!("cc failed: {}", first.unwrap_or_default())));
    }

    let mut program = Command::new(&binary);
    program.current_dir(root).env("LC_ALL", "C").env(
        "ASAN_OPTIONS",
        "detect_leaks=0:detect_stack_use_after_return=1:detect_invalid_pointer_pairs=2",
    );
    let limits = Limits {
        wall: TIME_LIMIT.min(deadline.saturating_duration_since(Instant::now())),
        ..Limits::NONE
    };
    let finished = Runner::new(&program).limits(limits).run()?;
    if finished.exceeded.is_some() {
        let is_sign = recipe.signs.contains(&ENDLESS);
        return Ok(if is_sign { Ok } else { Err }(ENDLESS.into()));
    }
    let (status, tail) = (finished.status, String::from_utf8_lossy(&finished.stderr));
    let tail = format!("{tail}\nthe program ended with {status}");
    let shown = tail
        .lines()
        .find(|line| !status.success() && recipe.signs.iter().any(|sign| line.contains(sign)));
    Ok(shown
        .map(str::to_owned)
        .ok_or_else(|| format!("the program ended without this failure ({status})")))
}
