//! Compiles a program with its harness, and runs it.

use crate::recipe::{ENDLESS, Recipe};
use fpverify_report::Native;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// How long the compiled program may run.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How much of the end of its standard error is read.
const TAIL_BYTES: u64 = 1 << 16;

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
    let [source, binary, log] = ["harness.c", "program", "stderr"].map(|name| root.join(name));
    std::fs::write(&source, harness)?;
    let mut compiler = Command::new("cc");
    compiler
        .args(recipe.arguments(&source))
        .arg("-o")
        .arg(&binary)
        .env("LC_ALL", "C")
        .env("TMPDIR", root);
    let built = compiler.stdin(Stdio::null()).output()?;
    if !built.status.success() {
        let messages = String::from_utf8_lossy(&built.stderr);
        let first = messages
            .lines()
            .find(|line| line.contains("rror"))
            .or(messages.lines().next());
        return Ok(Err(format!("cc failed: {}", first.unwrap_or_default())));
    }

    let mut child = Command::new(&binary)
        .current_dir(root)
        .env("LC_ALL", "C")
        .env(
            "ASAN_OPTIONS",
            "detect_leaks=0:detect_stack_use_after_return=1:detect_invalid_pointer_pairs=2",
        )
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log)?)
        .spawn()?;
    let deadline = deadline.min(Instant::now() + TIME_LIMIT);
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(1)),
            None => {
                child.kill()?;
                child.wait()?;
                let is_sign = recipe.signs.contains(&ENDLESS);
                return Ok(if is_sign { Ok } else { Err }(ENDLESS.into()));
            }
        }
    };
    let (mut log, mut tail) = (File::open(log)?, Vec::new());
    log.seek(SeekFrom::Start(
        log.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    log.read_to_end(&mut tail)?;
    let tail = format!(
        "{}\nthe program ended with {status}",
        String::from_utf8_lossy(&tail)
    );
    let shown = tail
        .lines()
        .find(|line| !status.success() && recipe.signs.iter().any(|sign| line.contains(sign)));
    Ok(shown
        .map(str::to_owned)
        .ok_or_else(|| format!("the program ended without this failure ({status})")))
}
