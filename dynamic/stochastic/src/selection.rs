//! Which operations are perturbed.

use crate::binary::{Library, Objects};
use crate::error::{Error, refusal};
use crate::observations::SiteId;
use crate::sites::{KINDS, Sites, Whereabouts};
use std::cell::LazyCell;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The operations in an included place and of an included kind, less those that are excluded.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// With no place here, all places are included, and likewise with no kind.
    pub include: Vec<Selector>,
    /// What is never perturbed.
    pub exclude: Vec<Selector>,
}

/// Some operations: `file:NAME`, `function:NAME`, `line:[FILE:]N[-M]`, `object:NAME` or `op:KIND`.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
    criterion: Criterion,
}

#[derive(Clone, Debug)]
enum Criterion {
    /// In a file whose path ends so, which an empty path always does.
    Lines(PathBuf, RangeInclusive<u32>),
    Function(String),
    Object(String),
    Kind(String),
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let path = |file: &str| PathBuf::from(file.trim_start_matches("./"));
        let criterion = match text.split_once(':') {
            Some(("file", file)) => Criterion::Lines(path(file), 0..=u32::MAX),
            Some(("function", name)) => Criterion::Function(name.into()),
            Some(("object", name)) => Criterion::Object(name.trim_start_matches("./").into()),
            Some(("op", kind)) if KINDS.contains(&kind) => Criterion::Kind(kind.into()),
            Some(("op", _)) => return Err(format!("the kinds are {}", KINDS.join(", "))),
            Some(("line", place)) => {
                let (file, lines) = place.rsplit_once(':').unwrap_or(("", place));
                let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
                let line = |text: &str| text.parse().map_err(|_| format!("`{text}` is no line"));
                Criterion::Lines(path(file), line(first)?..=line(last)?)
            }
            _ => {
                let forms = "file:NAME, function:NAME, line:[FILE:]N[-M], object:NAME or op:KIND";
                return Err(format!("expected {forms}"));
            }
        };
        let text = text.into();
        Ok(Self { text, criterion })
    }
}

/// Whether `whole` is `name`, or goes on after it with one of these characters.
fn starts_with_word(whole: &str, name: &str, ends: &[char]) -> bool {
    let rest = whole.strip_prefix(name);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(ends))
}

impl Selector {
    fn matches(
        &self,
        kind: Option<&str>,
        at: &LazyCell<Whereabouts, impl FnOnce() -> Whereabouts>,
    ) -> bool {
        match &self.criterion {
            Criterion::Lines(path, lines) => {
                Path::new(&at.place.file).ends_with(path) && lines.contains(&at.place.line)
            }
            // A C++ function goes without its parameters, and a copy that gcc made without its suffix.
            Criterion::Function(name) => {
                let is_named = |own: &String| starts_with_word(own, name, &['(', '<', '.']);
                at.functions.iter().any(is_named)
            }
            // A library goes without its version.
            Criterion::Object(name) => {
                let file = at.object.file_name().unwrap_or_default().to_string_lossy();
                at.object.ends_with(name) || starts_with_word(&file, name, &['.', '-'])
            }
            Criterion::Kind(name) => kind == Some(name),
        }
    }
}

impl Selection {
    /// Whether an operation is selected. With no kind, it may be of any. `locate` is called only if
    /// its place matters.
    pub(crate) fn admits(&self, kind: Option<&str>, locate: impl FnOnce() -> Whereabouts) -> bool {
        let at = LazyCell::new(locate);
        let matches = |selector: &Selector| selector.matches(kind, &at);
        let is_included = |as_kind: bool| {
            let is_wanted =
                |own: &&Selector| matches!(own.criterion, Criterion::Kind(_)) == as_kind;
            let mut selectors = self.include.iter().filter(is_wanted).peekable();
            selectors.peek().is_none() || selectors.any(matches)
        };
        (kind.is_none() || is_included(true))
            && is_included(false)
            && !self.exclude.iter().any(matches)
    }

    pub(crate) fn has(&self, sites: &Sites, id: SiteId) -> bool {
        let operation = sites.get(id).what.operation();
        operation.is_some_and(|(kind, ..)| self.admits(Some(kind), || sites.whereabouts(id)))
    }

    /// Refuses a selector that names nothing, since it is probably misspelt.
    pub(crate) fn check(&self, sites: &Sites, objects: &Objects) -> Result<(), Error> {
        let objects = objects.all();
        let objects = || {
            objects
                .iter()
                .filter(|object| matches!(object.library, Library::Other))
        };
        for selector in self.include.iter().chain(&self.exclude) {
            let names_met = |(id, what, _): (SiteId, crate::sites::What, SiteId)| {
                what.operation().is_some_and(|(kind, ..)| {
                    selector.matches(Some(kind), &LazyCell::new(|| sites.whereabouts(id)))
                })
            };
            // What no run has reached is searched last, since there can be a great deal of it.
            let names_any = |object: &std::sync::Arc<crate::binary::Object>| {
                let whole = || Whereabouts::of(object);
                let mut addresses = object.functions.iter().flat_map(|function| &function.sites);
                match selector.criterion {
                    Criterion::Kind(_) => true,
                    Criterion::Object(_) => selector.matches(None, &LazyCell::new(whole)),
                    _ => addresses.any(|&address| {
                        selector.matches(None, &LazyCell::new(|| sites.locate(object, address)))
                    }),
                }
            };
            if !sites.all().into_iter().any(names_met) && !objects().any(names_any) {
                return Err(refusal(format!(
                    "`{}` matches no operation that rounds",
                    selector.text
                )));
            }
        }
        Ok(())
    }
}
