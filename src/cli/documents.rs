//! The files that a verification leaves: its page, its SARIF log, a harness, and witnesses.

use super::files::Files;
use super::report::{Page, ReportOptions, output_path};
use super::values;
use clap::Args;
use fpverify::{Error, Monitor, Request};
use fpverify_report::html::verification_page;
use fpverify_report::{Backdrop, Place, Verdict, Verification, to_sarif};
use fpverify_svcomp::witness::Format;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Args, Clone)]
pub struct DocumentOptions {
    #[command(flatten)]
    page: ReportOptions,
    /// Write the failures, their paths and their repairs as SARIF 2.1.0
    #[arg(long, value_name = "FILE", value_parser = output_path, help_heading = "Report")]
    sarif: Option<PathBuf>,
    /// Write a C file that reproduces the failure when compiled with the program
    #[arg(long, value_name = "FILE.c", help_heading = "Report")]
    harness: Option<PathBuf>,
    /// Write an SV-COMP witness of the verdict, as FILE.yml or FILE.graphml; repeatable
    #[arg(long, value_name = "FILE", value_parser = values::witness, help_heading = "Report")]
    witness: Vec<(PathBuf, Format)>,
    /// As a task, link the page to this page of the batch
    #[arg(long, hide = true, requires = "task_time")]
    task_index: Option<String>,
    /// As a task, name this verdict on the page as the expected one
    #[arg(long, hide = true, requires = "task_time",
          value_parser = values::one_of([("safe", Verdict::Safe), ("unsafe", Verdict::Unsafe)]))]
    task_expected: Option<Verdict>,
}

/// What is written when a verification ends.
pub struct Documents {
    options: DocumentOptions,
    page: Page,
    request: Request,
}

impl DocumentOptions {
    /// Refuses protected paths before any work. A task of a batch has no default page.
    pub fn prepare(
        self,
        request: &Request,
        is_task: bool,
        files: &mut Files,
    ) -> Result<Documents, Error> {
        files.add_inputs(request.named_files().cloned());
        let subject = request.named_files().next().filter(|_| !is_task);
        let page = self.page.prepare(subject.map(AsRef::as_ref), files)?;
        for path in (self.sarif.iter()).chain(self.witness.iter().map(|(path, _)| path)) {
            files.request(path)?;
            files.outdate(path);
        }
        // An earlier harness stays: it is a test of the mended program.
        self.harness
            .iter()
            .try_for_each(|path| files.request(path))?;
        Ok(Documents {
            options: self,
            page,
            request: request.clone(),
        })
    }
}

impl Documents {
    /// Writes the files, and names them in the result. One that cannot be written is a warning.
    pub fn write(&self, monitor: &Monitor, files: &mut Files, result: &mut Verification) {
        let (options, request) = (&self.options, &self.request);
        files.add_inputs(monitor.inputs(request));
        if let Some((first, _)) = options.witness.first() {
            match fpverify::witness(request, monitor) {
                Ok(None) => {}
                Ok(Some(witness)) => {
                    for (path, format) in &options.witness {
                        let text = witness.write(*format, SystemTime::now());
                        files.write(path, &text, &mut result.warnings);
                    }
                }
                Err(error) => files.fail(first, error, &mut result.warnings),
            }
        }
        if let Some(path) = &options.harness
            && let Some(harness) = fpverify::harness(request, monitor, path)
        {
            result.harness = files.write(path, &harness.text, &mut result.warnings);
            result.warnings.extend(harness.warnings);
        }
        let failed = result.verdict == Verdict::Unsafe && !request.verdict_only;
        let (page, warnings) = self.page.write(failed, files, || {
            let backdrop = Backdrop {
                command: command_line(),
                batch_page: options.task_index.clone(),
                expected: options.task_expected,
                ..monitor.backdrop(result)
            };
            verification_page(result, &backdrop)
        });
        result.warnings.extend(warnings);
        result.report = page;
        if let Some(path) = &options.sarif {
            // Even if the time ran out while compiling, a result needs a place.
            if let (None, Some(file)) = (&result.start, request.named_files().next()) {
                let place = Place {
                    file: file.display().to_string(),
                    line: 1,
                    column: 1,
                    excerpt: Default::default(),
                };
                result.start = Some((request.function.clone().unwrap_or("main".into()), place));
            }
            result.sarif = files.write(path, &to_sarif(result), &mut result.warnings);
        }
    }
}

pub fn command_line() -> String {
    let arguments = std::env::args_os().skip(1);
    let arguments: Vec<_> = arguments
        .map(|it| it.to_string_lossy().into_owned())
        .collect();
    let quoted = shlex::try_join(arguments.iter().map(String::as_str));
    format!("fpverify {}", quoted.expect("an argument has no NUL"))
}
