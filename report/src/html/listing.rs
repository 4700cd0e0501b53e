//! A source file, highlighted and numbered, with notes under its lines.

use super::Tone;
use super::highlight::Highlighter;
use crate::{Place, SourceText};
use askama::Template;
use askama::filters::HtmlSafe;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The browser lays out only the blocks that are in view.
const BLOCK_LINES: usize = 100;
/// The bytes of a line that are shown.
const MAX_LINE: usize = 4_000;

/// A view of a source file.
#[derive(Template)]
#[template(path = "listing.html")]
pub struct Listing<'a> {
    source: &'a SourceText,
    lines: Vec<Range<usize>>,
    notes: BTreeMap<usize, Vec<Note>>,
    context: Option<usize>,
}

impl HtmlSafe for Listing<'_> {}

pub(super) struct Note {
    marked: Range<usize>,
    tone: Tone,
    text: String,
}

struct Line<'a> {
    number: usize,
    pieces: Vec<Piece>,
    notes: &'a [Note],
}

/// A stretch of a line that has one look.
#[derive(Template)]
#[template(path = "piece.html")]
pub(super) struct Piece {
    text: String,
    class: Option<&'static str>,
    mark: Option<Tone>,
}

impl HtmlSafe for Piece {}

impl<'a> Listing<'a> {
    /// The whole of a file.
    pub fn new(source: &'a SourceText) -> Self {
        Self {
            source,
            lines: source.lines(),
            notes: BTreeMap::new(),
            context: None,
        }
    }

    /// Marks a place if it is in this file, and puts the text, if any, under its line.
    pub fn note(&mut self, place: &Place, tone: Tone, text: impl Into<String>) {
        if place.file == self.source.path {
            let notes = self.notes.entry(place.line as usize).or_default();
            notes.push(Note {
                marked: place.excerpt.marked.clone(),
                tone,
                text: text.into(),
            });
        }
    }

    /// Has a line count as noted, without marking it.
    pub fn keep(&mut self, line: usize) {
        self.notes.entry(line).or_default();
    }

    /// Shows only the lines within this distance of a note; nothing if there is no note.
    pub fn around_notes(self, lines: usize) -> Option<Self> {
        (!self.notes.is_empty()).then_some(Self {
            context: Some(lines),
            ..self
        })
    }

    /// The path and the listing of each source in which `annotate` makes notes, cut down to so
    /// many `lines` around them.
    pub(crate) fn of_noted(
        sources: &'a [SourceText],
        lines: usize,
        annotate: impl Fn(&mut Self),
    ) -> Vec<(&'a str, Self)> {
        let listings = sources.iter().filter_map(|source| {
            let mut listing = Self::new(source);
            annotate(&mut listing);
            Some((source.path.as_str(), listing.around_notes(lines)?))
        });
        listings.collect()
    }

    /// Where a script finds a byte: its line, from 1, and the UTF-16 units before it on that line.
    pub fn position(&self, byte: usize) -> [usize; 2] {
        // What is cut off a long line is all in one place, and need not be counted.
        let number = self.lines.partition_point(|line| line.start <= byte);
        let shown = self.lines[number.saturating_sub(1)].start + MAX_LINE;
        let (line, before) = self.source.locate(&self.lines, byte.min(shown));
        [line, before.encode_utf16().count()]
    }

    /// Runs of consecutive lines.
    fn blocks(&self) -> Vec<Vec<Line<'_>>> {
        let mut highlighter = Highlighter::default();
        let mut blocks: Vec<Vec<Line>> = Vec::new();
        for (number, range) in (1usize..).zip(&self.lines) {
            let mut text = String::from_utf8_lossy(&self.source.text[range.clone()]);
            let mut colours = highlighter.line(&text);
            if text.len() > MAX_LINE {
                text = format!("{}…", &text[..text.floor_char_boundary(MAX_LINE)]).into();
                colours.retain(|(range, _)| range.start < MAX_LINE);
            }
            if let Some(context) = self.context {
                let near = number.saturating_sub(context)..=number.saturating_add(context);
                if self.notes.range(near).next().is_none() {
                    continue;
                }
            }
            let notes = self.notes.get(&number).map_or(&[][..], Vec::as_slice);
            let line = Line {
                number,
                pieces: pieces(&text, &colours, notes),
                notes,
            };
            let has_room = |block: &[Line]| self.context.is_some() || block.len() < BLOCK_LINES;
            match blocks.last_mut() {
                Some(block) if block[0].number + block.len() == number && has_room(block) => {
                    block.push(line)
                }
                _ => blocks.push(vec![line]),
            }
        }
        blocks
    }
}

/// Cuts a line wherever a colour or a mark starts or ends.
pub(super) fn pieces(
    text: &str,
    colours: &[(Range<usize>, &'static str)],
    notes: &[Note],
) -> Vec<Piece> {
    let coloured = colours.iter().map(|(range, _)| range);
    let ranges = coloured.chain(notes.iter().map(|note| &note.marked));
    let ends = ranges.flat_map(|range| [range.start, range.end]);
    let cuts = ends.chain([0, text.len()]);
    let cuts: BTreeSet<_> = cuts.map(|at| text.floor_char_boundary(at)).collect();
    let piece = |(&start, &end): (&usize, &usize)| {
        let colour = colours.get(colours.partition_point(|(range, _)| range.end <= start));
        let colour = colour.filter(|(range, _)| range.start <= start);
        let note = notes.iter().find(|note| note.marked.contains(&start));
        Piece {
            text: text[start..end].replace(is_deceptive, "\u{fffd}"),
            class: colour.map(|&(_, class)| class),
            mark: note.map(|note| note.tone),
        }
    };
    cuts.iter().zip(cuts.iter().skip(1)).map(piece).collect()
}

/// Whether a character is invisible, or reorders the text around it.
fn is_deceptive(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_give_the_same_position() {
        for text in ["a\n/*é😀*/x", "a\r\n/*é😀*/x\r\n", "\u{feff}a\r/*é😀*/x"] {
            let source = SourceText {
                path: "a.c".into(),
                text: text.into(),
            };
            let listing = Listing::new(&source);
            assert_eq!(listing.lines.len(), 2);
            assert_eq!(listing.position(text.find('a').unwrap()), [1, 0]);
            assert_eq!(listing.position(text.find('x').unwrap()), [2, 7]);
        }
    }
}
