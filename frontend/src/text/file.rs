//! Reads source files.

use crate::error::Error;
use fpverify_cfa::SourceFile;
use std::path::PathBuf;

pub(super) fn read(path: PathBuf) -> Result<SourceFile, Error> {
    match fpverify_system::read(&path) {
        Ok(text) => Ok(SourceFile::new(path, text)),
        Err(error) => Err(Error::new(format!(
            "cannot read {}: {error}",
            path.display()
        ))),
    }
}

/// A file that the preprocessor has included. One that cannot be read again only loses its places.
pub(super) fn read_header(path: PathBuf) -> Result<SourceFile, Error> {
    let text = path.is_file().then(|| fpverify_system::read(&path).ok());
    let text = text.flatten().unwrap_or_default();
    if fpverify_system::is_utf16(&text) {
        return Err(Error::new(format!(
            "{}: this header is in UTF-16, which `cc` cannot include; save it as UTF-8",
            path.display()
        )));
    }
    Ok(SourceFile::new(path, text))
}
