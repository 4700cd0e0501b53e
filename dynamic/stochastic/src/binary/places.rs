//! From an address to a line and a function: by debug information, or else by symbols.

use super::object::Object;
use addr2line::Loader;
use fpverify_report::{Excerpt, Place, SourceText};
use object::Object as _;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Where the headers of the compiler and of the system are.
const SYSTEM_HEADERS: [&str; 3] = ["/usr/include/", "/usr/lib/", "/usr/local/include/"];

#[derive(Default)]
pub(crate) struct Places {
    loaders: FxHashMap<usize, Option<Loader>>,
    /// The lines of each source file that was asked for, by the name that is shown.
    sources: BTreeMap<String, Vec<Arc<str>>>,
}

/// The file with an object's debug information: the one that a debug package installs, or itself.
fn debug_file(path: &Path) -> PathBuf {
    let installed = || {
        let cache = object::ReadCache::new(std::fs::File::open(path).ok()?);
        let id = object::File::parse(&cache).ok()?.build_id().ok()??;
        let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
        let (folder, name) = hex.split_at_checked(2)?;
        Some(PathBuf::from(format!(
            "/usr/lib/debug/.build-id/{folder}/{name}.debug"
        )))
    };
    installed()
        .filter(|own| own.exists())
        .unwrap_or_else(|| path.into())
}

/// A path as it is shown: from the current folder, if it is under that.
fn shown(path: &str) -> String {
    let (path, current) = (Path::new(path), std::env::current_dir().unwrap_or_default());
    let inner = path.strip_prefix(current).unwrap_or(path);
    inner
        .strip_prefix(".")
        .unwrap_or(inner)
        .display()
        .to_string()
}

impl Places {
    /// The place of an instruction, the function that it is written in, and those into which that
    /// was inlined. What was inlined from a system header has the place of its use.
    pub fn find(&mut self, object: &Object, address: u64) -> (Place, Vec<String>) {
        let loader = self
            .loaders
            .entry(object.number)
            .or_insert_with(|| Loader::new(debug_file(&object.path)).ok());
        let (mut lines, mut functions) = (Vec::new(), Vec::new());
        let mut frames = loader
            .as_ref()
            .and_then(|loader| loader.find_frames(address).ok());
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            functions.extend(
                frame
                    .function
                    .and_then(|own| Some(own.demangle().ok()?.into_owned())),
            );
            lines.extend(
                frame
                    .location
                    .and_then(|at| Some((shown(at.file?), at.line?, at.column.unwrap_or(1)))),
            );
        }
        drop(frames);
        if functions.is_empty() {
            // In a stripped file, the nearest symbol may be that of another function.
            let start = object.start_of_function(address);
            let symbol = loader
                .as_ref()
                .and_then(|loader| loader.find_symbol_info(address));
            let symbol = symbol.filter(|own| start.is_none_or(|start| own.address() >= start));
            functions.push(match symbol {
                Some(symbol) => addr2line::demangle_auto(symbol.name().into(), None).into_owned(),
                None => format!("{:#x}", start.unwrap_or(address)),
            });
        }
        let is_users = |(file, ..): &&(String, u32, u32)| {
            !SYSTEM_HEADERS.iter().any(|folder| file.starts_with(folder))
        };
        let place = match lines.iter().find(is_users).or(lines.first()) {
            Some((file, line, column)) => self.in_source(file, *line, *column),
            None => {
                let file = format!(
                    "{}({})",
                    object.path.file_name().unwrap_or_default().display(),
                    functions[0]
                );
                Place {
                    file,
                    line: 0,
                    column: 0,
                    excerpt: Excerpt::default(),
                }
            }
        };
        (place, functions)
    }

    /// Debug information counts a column in bytes.
    fn in_source(&mut self, file: &str, line: u32, byte: u32) -> Place {
        let lines = self.sources.entry(file.into()).or_insert_with(|| {
            let path = Path::new(file);
            let text = path
                .is_file()
                .then(|| fpverify_system::read_text(path).ok())
                .flatten();
            text.unwrap_or_default().lines().map(Arc::from).collect()
        });
        let text = lines
            .get((line as usize).wrapping_sub(1))
            .cloned()
            .unwrap_or_default();
        let before = text.get(..byte.saturating_sub(1) as usize);
        let column = before.map_or(byte, |before| before.chars().count() as u32 + 1);
        Place {
            file: file.into(),
            line,
            column,
            excerpt: Excerpt::at_column(text, column),
        }
    }

    /// The files that places have referred to.
    pub fn sources(&self) -> Vec<SourceText> {
        let readable = self.sources.iter().filter(|(_, lines)| !lines.is_empty());
        readable
            .map(|(file, lines)| SourceText {
                path: file.clone(),
                text: lines.join("\n").into_bytes(),
            })
            .collect()
    }
}
