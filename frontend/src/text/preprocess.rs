//! Runs a compiler's preprocessor.

use super::{Token, TokenKind, read_header};
use crate::commands::Recipe;
use crate::error::Error;
use crate::headers::Shelf;
use fpverify_cfa::SourceFile;
use fpverify_system::{Exceeded, MAX_FILE_BYTES, Runner, Scratch};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

/// Whether the preprocessor could change any token of this text.
pub(super) fn is_needed(text: &[u8], tokens: &[Token]) -> bool {
    let joins_lines_or_is_trigraph =
        |pair: &[u8]| matches!(pair, [b'\\', b'\r' | b'\n' | b' ' | b'\t'] | b"??");
    text.windows(2).any(joins_lines_or_is_trigraph)
        || tokens.iter().any(|token| match token.kind {
            TokenKind::Directive => true,
            TokenKind::Word => may_be_predefined(token.text),
            _ => false,
        })
}

fn may_be_predefined(word: &[u8]) -> bool {
    match word {
        b"linux" | b"unix" | b"i386" | b"_Pragma" => true,
        b"__linux" | b"__unix" | b"__amd64" | b"__x86_64" | b"__k8" => true,
        b"__riscv" | b"__riscv_xlen" | b"__riscv_flen" => true,
        b"__i386" | b"__i586" | b"__i686" | b"__pentium" | b"__pentiumpro" => true,
        b"__attribute__" | b"__extension__" | b"__nothrow__" | b"__leaf__" | b"__noreturn__" => {
            false
        }
        _ if word.starts_with(b"__VERIFIER_") => false,
        [b'_', b'_', b'A'..=b'Z', ..] | [b'_', b'_', .., b'_', b'_'] => true,
        [b'_', b'A'..=b'Z', rest @ ..] => !rest.iter().any(u8::is_ascii_lowercase),
        _ => word.starts_with(b"__has_"),
    }
}

pub(super) fn run(
    file: &SourceFile,
    tokens: &[Token],
    is_stored: bool,
    recipe: &Recipe,
    shelf: &Shelf,
) -> Result<Vec<u8>, Error> {
    let compiler = recipe.program.file_name().unwrap_or_default().display();
    let failed = |why: String| {
        let path = file.path.display();
        Error::new(format!(
            "cannot preprocess {path} with `{compiler} -E`: {why}"
        ))
    };
    let unwritten = |error: io::Error| {
        let folder = std::env::temp_dir();
        Error::new(format!(
            "cannot write a temporary file in {} (set TMPDIR): {error}",
            folder.display()
        ))
    };
    let mut command = Command::new(&recipe.program);
    command.env("LC_ALL", "C").args(["-E", "-xc", "-w"]);
    command.args(
        shelf
            .arguments(recipe.headers)
            .map_err(|error| Error::new(error.to_string()))?,
    );
    let renumberings: Vec<_> = tokens
        .iter()
        .filter(|token| renumbers_lines(token))
        .collect();
    let starts_with =
        |path: &Path, mark| path.as_os_str().as_encoded_bytes().first() == Some(&mark);
    let as_operand = |path: &Path| {
        Path::new(if starts_with(path, b'-') || starts_with(path, b'@') {
            "."
        } else {
            ""
        })
        .join(path)
    };
    // gcc passes the file's own name on, and would read flags from what follows an `@` in it.
    let names_flags = file
        .path
        .file_name()
        .is_some_and(|name| starts_with(name.as_ref(), b'@'));
    let scratch;
    if is_stored && renumberings.is_empty() && !names_flags {
        command.arg(as_operand(&file.path));
    } else {
        scratch = Scratch::folder().map_err(|error| Error::new(error.to_string()))?;
        let copy = scratch.path().join("copy.c");
        fs::write(&copy, with_true_lines(file, &renumberings)).map_err(unwritten)?;
        let folder = file
            .path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        command
            .arg("-iquote")
            .arg(as_operand(folder.unwrap_or(Path::new("."))))
            .arg(copy);
    }
    command.args(&recipe.arguments);

    let finished = Runner::new(&command)
        .capture(MAX_FILE_BYTES)
        .run()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => failed(format!(
                "there is no `{compiler}` on the PATH; install gcc, or give a preprocessed .i file"
            )),
            _ => failed(error.to_string()),
        })?;
    if finished.exceeded == Some(Exceeded::Output) {
        return Err(failed(format!(
            "it expands past the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    } else if !finished.succeeded() {
        let messages = String::from_utf8_lossy(&finished.stderr);
        return Err(first_error(&messages, file)
            .unwrap_or_else(|| failed(format!("{} {}", finished.status, messages.trim()))));
    }
    Ok(finished.stdout)
}

fn renumbers_lines(token: &Token) -> bool {
    token.kind == TokenKind::Directive
        && (token.directive_words().first())
            .is_some_and(|first| first.kind == TokenKind::Number || first.text == b"line")
}

/// The text under its own name and without its `#line` directives, so that places stay physical.
fn with_true_lines(file: &SourceFile, renumberings: &[&Token]) -> Vec<u8> {
    let mut text = file.text.clone();
    for token in renumberings {
        let bytes = text[token.start as usize..token.end as usize].iter_mut();
        bytes
            .filter(|byte| !matches!(byte, b'\r' | b'\n'))
            .for_each(|byte| *byte = b' ');
    }
    let name = file.path.as_os_str().as_encoded_bytes().iter();
    let name: String = name.map(|byte| format!("\\{byte:03o}")).collect();
    [
        format!("#line 1 \"{name}\"\n").as_bytes(),
        &text[file.line_starts()[0] as usize..],
    ]
    .concat()
}

/// Reads `FILE:LINE:COLUMN: error: MESSAGE`, where the column may be missing.
fn first_error(messages: &str, main: &SourceFile) -> Option<Error> {
    let (place, message) = messages.lines().find_map(|line| {
        line.split_once(": fatal error: ")
            .or_else(|| line.split_once(": error: "))
    })?;
    let split_number = |text: &str| {
        let (before, number) = text.rsplit_once(':')?;
        Some((before.to_owned(), number.parse::<usize>().ok()?))
    };
    let located = split_number(place).and_then(|(before, last)| {
        let (path, line, column) = match split_number(&before) {
            Some((path, line)) => (path, line, last),
            None => (before, last, 1),
        };
        let file = if path == main.path.to_string_lossy() {
            main.clone()
        } else {
            match read_header(path.into()) {
                Ok(header) => header,
                Err(error) => return Some(error),
            }
        };
        let start = *file.line_starts().get(line.checked_sub(1)?)? as usize;
        let offset = (start + column.saturating_sub(1)).min(file.text.len());
        Some(Error::at(&file, offset as u32, message))
    });
    let unlocated = || format!("cannot preprocess {}: {message}", main.path.display());
    Some(located.unwrap_or_else(|| Error::new(unlocated())))
}
