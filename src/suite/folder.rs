//! Reads a folder of tests.

use crate::Error;
use fpverify_frontend::Test;
use fpverify_system::{decode, is_utf16, read};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The most bytes of one file. Each takes several instructions to read.
const MAX_BYTES: u64 = 16 << 20;

/// Tests that stand in for a program's inputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tests {
    /// Where they are. A test is a `NAME.out` with the expected output, and perhaps a `NAME.in` with the
    /// standard input and a `NAME.args` with the arguments.
    pub folder: PathBuf,
    /// How far a number in the output may be off, as a share of the expected one.
    pub tolerance: f64,
    /// How far it may be off besides.
    pub absolute_tolerance: f64,
}

impl Tests {
    /// Each test with the path of its expected output, in the order of those.
    pub(crate) fn read(&self) -> Result<Vec<(PathBuf, Test)>, Error> {
        let unreadable = |error| Error::Read(self.folder.clone(), error);
        let mut outputs = BTreeSet::new();
        for entry in std::fs::read_dir(&self.folder).map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            let is_hidden = path
                .file_name()
                .is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            if !is_hidden
                && path
                    .extension()
                    .is_some_and(|it| it == "in" || it == "args" || it == "out")
            {
                outputs.insert(path.with_extension("out"));
            }
        }
        if outputs.is_empty() {
            return Err(Error::Test(
                self.folder.clone(),
                "it has no NAME.in and NAME.out",
            ));
        }
        let one = |path: PathBuf| self.read_one(&path).map(|test| (path, test));
        outputs.into_iter().map(one).collect()
    }

    fn read_one(&self, output: &Path) -> Result<Test, Error> {
        let missing = || {
            Error::Test(
                output.into(),
                "a test needs this file, with its expected output",
            )
        };
        let expected = content(output)?.ok_or_else(missing)?;
        let mut input = content(&output.with_extension("in"))?.unwrap_or_default();
        // Windows gives a program such lines without their returns.
        if has_windows_lines(&input) && has_windows_lines(&expected) {
            input.retain(|&byte| byte != b'\r');
        }
        let path = output.with_extension("args");
        let words = decode(&content(&path)?.unwrap_or_default()).replace("\r\n", "\n");
        let words = shlex::split(&words).ok_or(Error::Test(path, "a quote is not closed"))?;
        Ok(Test {
            arguments: ["a.out".into()].into_iter().chain(words).collect(),
            input,
            expected,
            tolerance: [self.tolerance, self.absolute_tolerance],
        })
    }
}

/// The bytes of a file, if there is one. With a byte order mark, they are its text in UTF-8.
fn content(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match path.metadata() {
        Err(_) if !path.is_symlink() => return Ok(None),
        Ok(file) if file.len() > MAX_BYTES => {
            return Err(Error::Test(
                path.into(),
                "a file of a test may have 16 MiB at most",
            ));
        }
        _ => {}
    }
    let bytes = read(path).map_err(|error| Error::Read(path.into(), error))?;
    let is_marked = is_utf16(&bytes) || bytes.starts_with("\u{feff}".as_bytes());
    Ok(Some(if is_marked {
        decode(&bytes).as_bytes().into()
    } else {
        bytes
    }))
}

fn has_windows_lines(text: &[u8]) -> bool {
    let count = |byte| text.iter().filter(|&&own| own == byte).count();
    let ends = text.windows(2).filter(|pair| pair == b"\r\n").count();
    ends > 0 && ends == count(b'\n') && ends == count(b'\r')
}
