//! Reads the files that a request names.

use crate::Error;
use std::path::Path;

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    fpverify_system::read_text(path).map_err(|error| Error::Read(path.into(), error))
}
