//! The files that one command leaves. [`output`] has the rule for replacing them.

use fpverify::Error;
use fpverify_report::Diagnostic;
use fpverify_system::output;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Files {
    /// The files that the command reads.
    inputs: Vec<PathBuf>,
    /// Those that the user asked for.
    requested: Vec<PathBuf>,
    /// Where an earlier run's file would pass for this run's, and nothing has been written yet.
    outdated: Vec<PathBuf>,
    /// Whether a requested file could not be written.
    pub is_incomplete: bool,
}

impl Files {
    pub fn add_inputs(&mut self, inputs: impl IntoIterator<Item = PathBuf>) {
        self.inputs.extend(inputs);
    }

    /// Notes a file that the user asked for, or refuses it before any work is done.
    pub fn request(&mut self, path: &Path) -> Result<(), Error> {
        output::check(path, &self.inputs)?;
        let absolute = |path: &Path| std::path::absolute(path).ok();
        if (self.requested.iter()).any(|other| absolute(other) == absolute(path)) {
            return Err(Error::Conflict("two outputs name the same file"));
        }
        self.requested.push(path.into());
        Ok(())
    }

    /// Has an earlier run's file here removed at the end, unless this run replaces it.
    pub fn outdate(&mut self, path: &Path) {
        self.outdated.push(path.into());
    }

    /// Returns the path to show, or adds a warning.
    pub fn write(
        &mut self,
        path: &Path,
        content: &str,
        warnings: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        match output::write(path, content.as_bytes(), &self.inputs) {
            Ok(()) => {
                // As an input, it is spared under any other name too.
                self.inputs.push(path.into());
                Some(path.display().to_string())
            }
            Err(error) => {
                self.fail(path, error.into(), warnings);
                None
            }
        }
    }

    /// Notes that a file could not be made.
    pub fn fail(&mut self, path: &Path, error: Error, warnings: &mut Vec<Diagnostic>) {
        self.is_incomplete |= self.requested.iter().any(|other| other == path);
        warnings.push(error.diagnostic());
    }

    /// Removes what is outdated, and returns a warning for each file that stays.
    pub fn remove_outdated(&self) -> Vec<Diagnostic> {
        let stays = |path: &PathBuf| {
            let error = output::remove(path, &self.inputs).err()?;
            let path = path.display();
            let message = format!("{path} is from an earlier run, and cannot be removed: {error}");
            Some(Diagnostic::new(message))
        };
        self.outdated.iter().filter_map(stays).collect()
    }
}
