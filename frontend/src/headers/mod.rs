//! The headers that fpverify gives the preprocessor: wrappers that keep the library's macros from
//! hiding its functions, and a whole standard library for a target whose compiler is not there.

mod predefined;

pub(crate) use predefined::{predefined, processor_flags};

use fpverify_system::Scratch;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// In both texts, a line of `//// NAME` starts a header.
const WRAPPERS: &str = include_str!("wrappers.h");
const STANDARD: &str = include_str!("standard.h");
const GUESS_HEADER: &str = "fpverify-guess.h";

/// A set of headers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Headers {
    /// Those that go before a real library's.
    Wrappers {
        /// Whether there are no flags, and so nothing optimized.
        is_plain: bool,
        is_glibc: bool,
        /// Whether to fail unless the compiler is gcc for plain x86-64.
        checks_guess: bool,
        /// Whether glibc's x86-64 headers have to serve i386.
        lends_to_i386: bool,
    },
    /// The wrappers, before fpverify's own standard headers.
    Standard,
}

impl Headers {
    fn has_wrapper(self, name: &str) -> bool {
        match (self, name) {
            (_, "assert.h") => true,
            (Self::Standard, _) => false,
            (Self::Wrappers { checks_guess, .. }, GUESS_HEADER) => checks_guess,
            (Self::Wrappers { lends_to_i386, .. }, "gnu/stubs-32.h") => lends_to_i386,
            (Self::Wrappers { is_plain, .. }, "ctype.h") => !is_plain,
            (Self::Wrappers { is_glibc, .. }, _) => !is_glibc,
        }
    }

    /// Writes them into a folder, and gives the arguments with which they are found.
    fn write(self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut arguments = vec!["-isystem".into(), folder.into()];
        write_headers(folder, WRAPPERS, "", |name| self.has_wrapper(name))?;
        if self == Self::Standard {
            let standard = folder.join("standard");
            write_headers(&standard, STANDARD, "#pragma once\n", |_| true)?;
            arguments.extend(["-isystem".into(), standard.into()]);
        }
        if self.has_wrapper(GUESS_HEADER) {
            arguments.extend(["-imacros".into(), folder.join(GUESS_HEADER).into()]);
        }
        if self.has_wrapper("gnu/stubs-32.h") {
            arguments.extend(["-idirafter".into(), "/usr/include/x86_64-linux-gnu".into()]);
        }
        Ok(arguments)
    }
}

fn write_headers(
    folder: &Path,
    texts: &str,
    start: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> io::Result<()> {
    let headers = texts
        .split("//// ")
        .skip(1)
        .filter_map(|header| header.split_once('\n'));
    for (name, text) in headers.filter(|(name, _)| is_wanted(name)) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, [start, text].concat())?;
    }
    Ok(())
}

/// The temporary folders that hold headers, for as long as this lives.
#[derive(Default)]
pub(crate) struct Shelf(Mutex<FxHashMap<Headers, (Scratch, Vec<OsString>)>>);

impl Shelf {
    /// The arguments with which a preprocessor finds a set of headers.
    pub fn arguments(&self, headers: Headers) -> io::Result<Vec<OsString>> {
        let mut written = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, arguments)) = written.get(&headers) {
            return Ok(arguments.clone());
        }
        let scratch = Scratch::folder()?;
        let arguments = headers.write(scratch.path())?;
        written.insert(headers, (scratch, arguments.clone()));
        Ok(arguments)
    }
}
