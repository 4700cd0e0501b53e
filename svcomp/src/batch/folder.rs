//! The files in a batch's output folder.

use super::error::{Error, at};
use fpverify_report::batch::{self as report, Batch};
use fpverify_report::{from_json, to_json};
use fpverify_system::output;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

const RESULTS: &str = "results.json";
const TABLE: &str = "results.csv";
/// The page of the whole batch.
pub(super) const INDEX: &str = "index.html";

pub(super) const PAGE: &str = "html";
pub(super) const YAML: &str = "witness.yml";
pub(super) const GRAPHML: &str = "witness.graphml";

/// One file of a run, within the folder.
pub(super) fn file_of(task: &str, property: &str, extension: &str) -> String {
    let parts = [task, property, extension];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    format!("tasks/{}", parts.join("."))
}

/// The results in a batch's folder, or in a file.
pub(super) fn read(path: &Path) -> Result<Batch, Error> {
    let path = match path.is_dir() {
        true => path.join(RESULTS),
        false => path.into(),
    };
    let json = fpverify_system::read_text(&path).map_err(at(&path))?;
    from_json(&json).map_err(|error| Error::Earlier(path, error))
}

/// Refuses, before any work, to replace a file that is not an earlier batch's.
pub(super) fn check(folder: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let mut paths = [RESULTS, TABLE, INDEX]
        .map(|name| folder.join(name))
        .into_iter();
    Ok(paths.try_for_each(|path| output::check(&path, inputs))?)
}

/// Replaces the earlier batch with this one. Of the runs' files, only those to `keep` stay.
pub(super) fn write(
    folder: &Path,
    batch: &Batch,
    keep: &HashSet<&Path>,
    inputs: &[PathBuf],
) -> Result<(), Error> {
    let earlier = read(folder).map_or(Vec::new(), |earlier| earlier.runs);
    let files = (earlier.iter().chain(&batch.runs))
        .flat_map(|run| [PAGE, YAML, GRAPHML].map(|end| file_of(&run.task, &run.property, end)));
    let is_inside = |file: &String| {
        Path::new(file)
            .components()
            .all(|it| it != Component::ParentDir)
    };
    let files = files.filter(is_inside).map(|file| folder.join(file));
    // The old summaries go too, so that a full disk cannot leave them beside new results.
    for path in files.chain([TABLE, INDEX].map(|name| folder.join(name))) {
        if !keep.contains(&*path) {
            output::remove(&path, inputs).map_err(at(&path))?;
        }
    }
    let write = |name, content: &[u8]| output::write(&folder.join(name), content, inputs);
    write(RESULTS, (to_json(batch) + "\n").as_bytes())?;
    write(TABLE, &report::csv(batch))?;
    Ok(write(INDEX, report::page(batch).as_bytes())?)
}

/// The page to store at `path`, whose links lead from there into the output folder.
pub(super) fn page_elsewhere(mut batch: Batch, path: &Path, folder: &Path) -> String {
    let here = Path::new(".").join(path).with_file_name("");
    // If this fails, so will writing the page.
    let here = std::fs::create_dir_all(&here).and_then(|()| here.canonicalize());
    let here = here.unwrap_or_default();
    let mut ancestors = here.ancestors().enumerate();
    let way = ancestors.find_map(|(ups, shared)| {
        let down = folder.strip_prefix(shared).ok()?;
        Some(Path::new(&"../".repeat(ups)).join(down))
    });
    let way = way.unwrap_or_default();
    for run in &mut batch.runs {
        for link in run.report.iter_mut().chain(&mut run.witness) {
            *link = way.join(&link).display().to_string();
        }
    }
    report::page(&batch)
}
