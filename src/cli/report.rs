//! Whether and where a command writes its HTML page.

use clap::Args;
use fpverify::{Error, write_output};
use std::path::{Path, PathBuf};

const DEFAULT_FOLDER: &str = "fpverify-out";

#[derive(Args, Clone)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// Write the HTML report here, whatever the result [default: fpverify-out/NAME.html, on a
    /// failure]
    #[arg(long, value_name = "FILE.html", value_parser = output_path)]
    pub report: Option<PathBuf>,
    /// Write no HTML report
    #[arg(long, conflicts_with = "report")]
    pub no_report: bool,
}

impl ReportOptions {
    /// Writes the page if it was asked for, or if the command `failed`, and returns its path. The
    /// first input gives it its default name.
    pub fn write(
        &self,
        failed: bool,
        inputs: &[PathBuf],
        page: impl FnOnce() -> String,
    ) -> Result<Option<PathBuf>, Error> {
        let path = match &self.report {
            Some(path) => path.clone(),
            None if failed && !self.no_report => {
                let stem = inputs.first().and_then(|input| input.file_stem());
                let mut name = stem.unwrap_or("report".as_ref()).to_owned();
                name.push(".html");
                Path::new(DEFAULT_FOLDER).join(name)
            }
            None => return Ok(None),
        };
        // Ctrl-C makes runs fail, and a page of those must not replace an earlier one.
        super::process::obey_signal();
        write_output(&path, page().as_bytes(), inputs)?;
        Ok(Some(path))
    }
}

/// Refuses the name of a C file, which is an input that took the place of a forgotten value.
pub fn output_path(text: &str) -> Result<PathBuf, &'static str> {
    match text.rsplit_once('.') {
        Some((_, "c" | "h" | "i")) => Err("this names a C file, which will not be overwritten"),
        _ => Ok(text.into()),
    }
}
