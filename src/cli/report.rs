//! Whether and where a command writes its HTML page.

use super::files::Files;
use clap::Args;
use fpverify::{Error, Request};
use fpverify_report::Diagnostic;
use std::path::{Path, PathBuf};

const DEFAULT_FOLDER: &str = "fpverify-out";

#[derive(Args, Clone)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// Write the HTML report here, whatever the result [default: fpverify-out/NAME.html, on a
    /// failure]
    #[arg(long, value_name = "FILE.html", value_parser = output_path)]
    report: Option<PathBuf>,
    /// Write no HTML report
    #[arg(long, conflicts_with = "report")]
    no_report: bool,
}

/// Where the page of one run goes.
pub struct Page {
    requested: Option<PathBuf>,
    on_failure: Option<PathBuf>,
}

impl ReportOptions {
    /// Whether there is to be a page, given whether the command `failed`.
    pub fn writes(&self, failed: bool) -> bool {
        self.report.is_some() || failed && !self.no_report
    }

    /// As [`Self::prepare`], for a request whose first file gives the page its name.
    pub fn prepare_for(&self, request: &Request, files: &mut Files) -> Result<Page, Error> {
        files.add_inputs(request.named_files().cloned());
        self.prepare(request.named_files().next().map(AsRef::as_ref), files)
    }

    /// Refuses a protected path before any work, and outdates the pages of earlier runs. `subject`
    /// gives the page its default name; with none, there is no default page.
    pub fn prepare(&self, subject: Option<&Path>, files: &mut Files) -> Result<Page, Error> {
        let usual = subject.map(|subject| {
            let mut name = subject.file_stem().unwrap_or("report".as_ref()).to_owned();
            name.push(".html");
            Path::new(DEFAULT_FOLDER).join(name)
        });
        self.report
            .iter()
            .try_for_each(|path| files.request(path))?;
        (self.report.iter().chain(&usual)).for_each(|path| files.outdate(path));
        Ok(Page {
            requested: self.report.clone(),
            on_failure: usual.filter(|_| !self.no_report),
        })
    }
}

impl Page {
    /// Writes the page if it was asked for, or if the command `failed`. Returns its path, or why
    /// it could not be written.
    pub fn write(
        &self,
        failed: bool,
        files: &mut Files,
        render: impl FnOnce() -> String,
    ) -> (Option<String>, Vec<Diagnostic>) {
        // Ctrl-C makes runs fail, and a page of those must not replace an earlier one.
        fpverify_system::signals::obey_signal();
        let path = (self.requested.as_ref()).or(self.on_failure.as_ref().filter(|_| failed));
        let mut warnings = Vec::new();
        let written = path.and_then(|path| files.write(path, &render(), &mut warnings));
        (written, warnings)
    }
}

/// Refuses the name of a C file, which is an input that took the place of a forgotten value.
pub fn output_path(text: &str) -> Result<PathBuf, &'static str> {
    match text.rsplit_once('.') {
        Some((_, "c" | "h" | "i")) => Err("this names a C file, which will not be overwritten"),
        _ => Ok(text.into()),
    }
}
