//! The files that checking a project leaves: its page, those of its checks, and its SARIF log.

use super::plan::Running;
use crate::cli::files::Files;
use fpverify::Error;
use fpverify_report::Diagnostic;
use fpverify_report::project::{self as report, CheckedProject, ProjectCheck};
use fpverify_system::output;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const USUAL_PAGE: &str = "fpverify-out/project.html";
/// The most characters that a check's name gives to the name of its page.
const MAX_STEM: usize = 100;

pub struct Documents {
    page: Option<PathBuf>,
    /// Where the pages of the checks go.
    folder: PathBuf,
    /// The names of those that have been written, in small letters.
    names: HashSet<String>,
    sarif: Option<PathBuf>,
    errors: Vec<Diagnostic>,
}

impl Documents {
    /// Refuses protected paths before any work, and removes the pages of an earlier run.
    pub fn prepare(running: &Running, files: &mut Files) -> Result<Self, Error> {
        let page = running.report.clone().unwrap_or(USUAL_PAGE.into());
        let folder = page.with_extension("checks");
        files.outdate(&page);
        let page = (!running.no_report).then_some(page);
        for path in page.iter().chain(&running.sarif) {
            files.request(path)?;
            files.outdate(path);
        }
        let earlier = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        for path in earlier
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|ending| ending == "html"))
        {
            output::remove(&path, &[]).map_err(|error| Error::Write(path, error))?;
        }
        Ok(Self {
            page,
            folder,
            names: HashSet::new(),
            sarif: running.sarif.clone(),
            errors: Vec::new(),
        })
    }

    /// Writes the page of a check, and names it in the result.
    pub fn write_check(&mut self, check: &mut ProjectCheck, page: &str) {
        let tame = |letter: char| {
            if letter.is_ascii_alphanumeric() || letter == '-' {
                letter
            } else {
                '_'
            }
        };
        let stem: String = check.name.chars().take(MAX_STEM).map(tame).collect();
        let mut names = (1..).map(|count| {
            if count == 1 {
                format!("{stem}.html")
            } else {
                format!("{stem}.{count}.html")
            }
        });
        let name = names
            .find(|name| self.names.insert(name.to_lowercase()))
            .expect("the names never end");
        let path = self.folder.join(name);
        match output::write(&path, page.as_bytes(), &[]) {
            Ok(()) => check.name_page(path.display().to_string()),
            Err(error) if self.errors.is_empty() => {
                self.errors.push(Error::from(error).diagnostic())
            }
            _ => {}
        }
    }

    /// Writes the others, and names them in the result.
    pub fn write(mut self, project: &mut CheckedProject, files: &mut Files) {
        project.errors.append(&mut self.errors);
        if let Some(path) = &self.page {
            let folder = self
                .folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            project.report = files.write(path, &report::page(project, &folder), &mut self.errors);
        }
        if let Some(path) = &self.sarif {
            project.sarif = files.write(
                path,
                &report::to_sarif(project, &within_repository()),
                &mut self.errors,
            );
        }
        project.errors.append(&mut self.errors);
    }
}

/// The way from the root of the repository to the current folder: empty, or with a last `/`.
fn within_repository() -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let root = here.ancestors().find(|folder| folder.join(".git").exists());
    let way = root
        .and_then(|root| here.strip_prefix(root).ok())
        .unwrap_or(Path::new(""));
    way.iter()
        .map(|part| format!("{}/", part.display()))
        .collect()
}
