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

struct Note {
    marked: Range<usize>,
    tone: Tone,
    text: String,
}

struct Line<'a> {
    number: usize,
    pieces: Vec<Piece>,
    notes: &'a [Note],
}

struct Piece {
    text: String,
    class: Option<&'static str>,
    mark: Option<Tone>,
}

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

    /// Shows only the lines within this distance of a note; nothing if there is no note.
    pub fn around_notes(self, lines: usize) -> Option<Self> {
        (!self.notes.is_empty()).then_some(Self {
            context: Some(lines),
            ..self
        })
    }

    /// Where a script finds a byte: its line, from 1, and the UTF-16 units before it on that line.
    pub fn position(&self, byte: usize) -> [usize; 2] {
        let number = self.lines.partition_point(|line| line.start <= byte).max(1);
        let line = &self.lines[number - 1];
        let before = &self.source.text[line.start..byte.clamp(line.start, line.end)];
        let units = String::from_utf8_lossy(before).encode_utf16().count();
        [number, units]
    }

    /// Runs of consecutive lines.
    fn blocks(&self) -> Vec<Vec<Line<'_>>> {
        let mut highlighter = Highlighter::default();
        let mut blocks: Vec<Vec<Line>> = Vec::new();
        for (number, range) in (1usize..).zip(&self.lines) {
            let text = String::from_utf8_lossy(&self.source.text[range.clone()]);
            let colours = highlighter.line(&text);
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
fn pieces(text: &str, colours: &[(Range<usize>, &'static str)], notes: &[Note]) -> Vec<Piece> {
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

impl SourceText {
    /// The bytes of each line, without its end. There is at least one.
    pub(crate) fn lines(&self) -> Vec<Range<usize>> {
        let text = &self.text[..];
        let rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let (mut start, mut lines) = (text.len() - rest.len(), Vec::new());
        while start < text.len() || lines.is_empty() {
            let length = text[start..].iter().position(|byte| b"\r\n".contains(byte));
            let end = length.map_or(text.len(), |length| start + length);
            lines.push(start..end);
            start = end + 1 + usize::from(text[end..].starts_with(b"\r\n"));
        }
        lines
    }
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
