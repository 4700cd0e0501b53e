//! The files that a page shows, and links into them.

use super::checks::Check;
use crate::html::{Listing, Tone};
use crate::{Backdrop, Extent, Place, SourceText, Verdict, Verification};
use askama::Template;
use askama::filters::HtmlSafe;
use std::collections::BTreeMap;

/// Of a file with more bytes, only the surroundings of what the page refers to are shown.
const WHOLE_FILE: usize = 400_000;
const SURROUNDINGS: usize = 5;

/// A file's number, then a line and a column for each end.
pub(super) type Span = [usize; 5];

pub(super) struct Sources<'a> {
    files: &'a [SourceText],
    pub listings: BTreeMap<usize, Listing<'a>>,
}

/// A link that shows a place in the source.
#[derive(Template)]
#[template(
    ext = "html",
    source = r##"<a href="#" class="place" data-span="{{ span }}">{{ label }}</a>"##
)]
pub(super) struct Link {
    span: String,
    pub label: String,
}

impl HtmlSafe for Link {}

impl<'a> Sources<'a> {
    pub fn new(result: &Verification, backdrop: &'a Backdrop, checks: &[Check]) -> Self {
        let mut sources = Self {
            files: &backdrop.sources,
            listings: BTreeMap::new(),
        };
        let runs = checks.iter().filter_map(|check| check.run);
        let others = runs.filter(|&run| Some(run) != result.verdict.counterexample());
        for run in result.verdict.counterexample().into_iter().chain(others) {
            sources.note(&run.violation.place, Tone::Bad, &run.violation.message);
            let calls = run.violation.calls.iter().map(|call| &call.place);
            calls.for_each(|place| sources.keep(place));
        }
        for remark in result.verdict.reason().into_iter().chain(&result.warnings) {
            if let Some(place) = &remark.place {
                sources.note(place, Tone::Warn, &remark.message);
            }
        }
        for check in checks.iter().take(Backdrop::MOST_CHECKS) {
            check
                .fault
                .iter()
                .for_each(|fault| sources.keep(&fault.locations[0]));
            match check.verdict {
                Some(Verdict::Safe) if result.verdict == Verdict::Safe => {
                    sources.note(&check.place.unmarked(), Tone::Good, "")
                }
                _ => sources.keep(check.place),
            }
        }
        for found in result.failures().filter_map(|(_, found)| found) {
            let suspects = found.faults.iter().flat_map(|fault| &fault.extents);
            for extent in found.trace.extents.iter().chain(suspects) {
                sources.listing(extent.file).keep(extent.line as usize);
            }
        }
        if sources.listings.is_empty() && !sources.files.is_empty() {
            sources.listing(0).keep(1);
        }
        let abridge = |(file, listing): (usize, Listing<'a>)| match sources.files[file].text.len()
            > WHOLE_FILE
        {
            true => Some((file, listing.around_notes(SURROUNDINGS)?)),
            false => Some((file, listing)),
        };
        sources.listings = sources.listings.into_iter().filter_map(abridge).collect();
        sources
    }

    fn number(&self, place: &Place) -> Option<usize> {
        self.files.iter().position(|file| file.path == place.file)
    }

    fn listing(&mut self, file: usize) -> &mut Listing<'a> {
        let new = || Listing::new(&self.files[file]);
        self.listings.entry(file).or_insert_with(new)
    }

    fn note(&mut self, place: &Place, tone: Tone, text: &str) {
        if let Some(file) = self.number(place) {
            self.listing(file).note(place, tone, text);
        }
    }

    fn keep(&mut self, place: &Place) {
        if let Some(file) = self.number(place) {
            self.listing(file).keep(place.line as usize);
        }
    }

    pub fn path(&self, file: &usize) -> &str {
        &self.files[*file].path
    }

    /// The shortest name that tells a file from the others on the page.
    pub fn name<'p>(&self, path: &'p str) -> &'p str {
        let name = path.rsplit('/').next().unwrap_or(path);
        let paths = self.listings.keys().map(|file| self.path(file));
        let mut namesakes = paths.filter(|other| other.rsplit('/').next() == Some(name));
        namesakes.nth(1).map_or(name, |_| path)
    }

    pub fn span(&self, extent: &Extent) -> Span {
        let position = |byte: u32| self.listings[&extent.file].position(byte as usize);
        let ([line, column], [last, end]) = (position(extent.start), position(extent.end));
        [extent.file, line, column, last, end]
    }

    /// Some extents, as the JSON that the script reads.
    pub fn spans(&self, extents: &[Extent]) -> String {
        format!(
            "{:?}",
            Vec::from_iter(extents.iter().map(|it| self.span(it)))
        )
    }

    /// A place, likewise.
    pub fn at(&self, place: &Place) -> String {
        let (line, excerpt) = (place.line as usize, &place.excerpt);
        let units = |byte: usize| excerpt.text[..byte].encode_utf16().count();
        let (start, end) = (units(excerpt.marked.start), units(excerpt.marked.end));
        let file = self.number(place).unwrap_or(self.files.len());
        format!("{:?}", [file, line, start, line, end])
    }

    /// A place by its file and line.
    pub fn full_link(&self, place: &Place) -> Link {
        Link {
            span: self.at(place),
            label: format!("{}:{}", self.name(&place.file), place.line),
        }
    }

    /// A place by its line alone, if the page has one file.
    pub fn link(&self, place: &Place) -> Link {
        let mut link = self.full_link(place);
        if self.listings.len() == 1 {
            link.label = format!("line {}", place.line);
        }
        link
    }
}

impl Place {
    fn unmarked(&self) -> Self {
        let mut place = self.clone();
        place.excerpt.marked = 0..0;
        place
    }

    /// The expression; or its whole line, if a bare name or operator would say too little.
    pub(super) fn caption(&self) -> &str {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let text = self.code();
        match text.contains(is_word) && !text.chars().all(is_word) {
            true => text,
            false => self.excerpt.text.trim(),
        }
    }
}
