//! The files that a verification leaves: its page and its SARIF log.

use super::report::{ReportOptions, output_path};
use clap::Args;
use fpverify::{Error, Monitor, Request, refuse_to_overwrite, write_output};
use fpverify_report::html::verification_page;
use fpverify_report::{Backdrop, Verdict, Verification, to_sarif};
use std::path::PathBuf;

#[derive(Args, Clone)]
pub struct Documents {
    #[command(flatten)]
    page: ReportOptions,
    /// Write the failures, their paths and their repairs as SARIF 2.1.0
    #[arg(long, value_name = "FILE", value_parser = output_path, help_heading = "Report")]
    sarif: Option<PathBuf>,
}

impl Documents {
    /// Refuses, before any work, to write over a file that the command names.
    pub fn check(&self, request: &Request) -> Result<(), Error> {
        if self.sarif.is_some() && self.sarif == self.page.report {
            return Err(Error::Conflict("--report and --sarif name the same file"));
        }
        let inputs: Vec<_> = request.named_files().cloned().collect();
        let mut outputs = self.page.report.iter().chain(&self.sarif);
        outputs.try_for_each(|path| refuse_to_overwrite(path, &inputs))
    }

    /// Writes the files, and names them in the result. One that cannot be written is a warning.
    pub fn write(&self, request: &Request, monitor: &Monitor, result: &mut Verification) {
        let inputs = monitor.inputs(request);
        let failed = result.verdict == Verdict::Unsafe && !request.verdict_only;
        let page = self.page.write(failed, &inputs, || {
            let backdrop = Backdrop {
                command: command_line(),
                ..monitor.backdrop(result)
            };
            verification_page(result, &backdrop)
        });
        let log = self.sarif.as_ref().map(|path| {
            write_output(path, to_sarif(result).as_bytes(), &inputs).map(|()| path.clone())
        });
        let mut name = |written: Result<Option<PathBuf>, Error>| {
            let written = written.map_err(|error| result.warnings.push(error.diagnostic()));
            Some(written.ok()??.display().to_string())
        };
        (result.report, result.sarif) = (name(page), name(log.transpose()));
    }
}

fn command_line() -> String {
    let arguments = std::env::args_os().skip(1);
    let arguments: Vec<_> = arguments
        .map(|it| it.to_string_lossy().into_owned())
        .collect();
    let quoted = shlex::try_join(arguments.iter().map(String::as_str));
    format!("fpverify {}", quoted.expect("an argument has no NUL"))
}
