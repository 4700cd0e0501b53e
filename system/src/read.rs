//! From the bytes of a file to its text.

use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The most bytes of a file that is read.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// The bytes of a file, unless it is larger than [`MAX_FILE_BYTES`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, most) = (File::open(path)?, MAX_FILE_BYTES as u64);
    let stated = file.metadata()?.len();
    let mut bytes = Vec::new();
    if stated <= most {
        bytes.reserve(stated as usize + 1);
        // A pipe or a device states no length.
        if file.take(most + 1).read_to_end(&mut bytes)? <= MAX_FILE_BYTES {
            crate::digest::note(path.as_os_str().as_encoded_bytes(), &bytes);
            return Ok(bytes);
        }
    }
    let why = format!("it is larger than the limit of {} MiB", most >> 20);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, why))
}

/// UTF-8, or what a byte-order mark names, without that mark. What is neither becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Whether the bytes start with the mark of UTF-16.
pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// The [decoded](decode) text of a file, with `\n` for every kind of line end.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode(&read(path)?)
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// A path that may have been written on Windows, as it is written here.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}
