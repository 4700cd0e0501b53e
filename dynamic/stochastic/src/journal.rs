//! What a run records for its parent, in shared memory that outlives a crash.

use crate::mapping::Mapping;
use crate::{Catalog, DecisionId, Error, OperationId};
use fpverify_cfa::{FileId, Id, IdVec, Span};
use std::sync::atomic::{AtomicU64, Ordering};

const NOTE_BYTES: u64 = 16 << 20;

/// How one decision went over a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct History {
    /// How often it was made.
    pub times: u64,
    /// The sum of its results: for a comparison, how often it held.
    pub sum: u64,
    /// The sum of the partial sums, which depends on their order.
    pub order: u64,
}

/// Something worth knowing about an operation's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It is a NaN, and no operand is.
    Nan,
    /// It is infinite, and no operand is.
    Infinity,
    /// It is subnormal, and no operand is.
    Subnormal,
    /// At least half of the bits of operands that had been rounded cancelled.
    Cancellation,
}

impl Event {
    const ALL: [Self; 4] = [
        Self::Nan,
        Self::Infinity,
        Self::Subnormal,
        Self::Cancellation,
    ];
}

/// A rare occurrence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// This happened at this operation for the first time.
    Event(Event, OperationId),
    /// Operations were done in this context of a [`Timeline`](crate::Timeline).
    Context(String),
    /// The run reached this construct, which cannot be run.
    Unsupported(String, Span),
    /// The program could not be loaded, for this reason.
    NotLoaded(String),
}

impl Note {
    /// A line of text, ended by a zero.
    fn encode(&self) -> String {
        match self {
            Self::Event(event, at) => format!("e{} {}\0", *event as u8, at.index()),
            Self::Context(name) => format!("c{name}\0"),
            Self::Unsupported(what, span) => {
                let (file, start, end) = (span.file.index(), span.start, span.end);
                format!("u{file} {start} {end} {} {what}\0", span.focus)
            }
            Self::NotLoaded(why) => format!("l{why}\0"),
        }
    }

    fn decode(line: &str, catalog: &Catalog) -> Option<Self> {
        let (tag, text) = line.split_at_checked(1)?;
        let mut words = text.splitn(5, ' ');
        let mut number = || words.next()?.parse::<u32>().ok();
        Some(match tag {
            "e" => {
                let event = *Event::ALL.get(number()? as usize)?;
                Self::Event(event, catalog.operations.ids().nth(number()? as usize)?)
            }
            "u" => {
                let span = Span {
                    file: FileId::new(number()? as usize),
                    start: number()?,
                    end: number()?,
                    focus: number()?,
                };
                Self::Unsupported(words.next()?.into(), span)
            }
            "c" => Self::Context(text.into()),
            "l" => Self::NotLoaded(text.into()),
            _ => return None,
        })
    }
}

/// What a run recorded.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// How often each operation was done. Only watching code counts.
    pub counts: IdVec<OperationId, u64>,
    /// How each decision went.
    pub histories: IdVec<DecisionId, History>,
    /// The notes, in order.
    pub notes: Vec<Note>,
}

/// The length of the notes, the counts, the histories, and the notes.
pub(crate) struct Journal {
    pub pages: Mapping,
    histories: u64,
    notes: u64,
}

impl Journal {
    pub fn new(catalog: &Catalog) -> Result<Self, Error> {
        let histories = 8 + 8 * catalog.operations.len() as u64;
        let notes = histories + (size_of::<History>() * catalog.decisions.len()) as u64;
        Ok(Self {
            pages: Mapping::shared(notes + NOTE_BYTES)?,
            histories,
            notes,
        })
    }

    pub fn count(&self, operation: OperationId) -> *mut u64 {
        self.pages.at(8 + 8 * operation.index() as u64)
    }

    pub fn history(&self, decision: DecisionId) -> *mut History {
        let offset = size_of::<History>() * decision.index();
        self.pages.at(self.histories + offset as u64)
    }

    fn length(&self) -> &AtomicU64 {
        // SAFETY: the first word is aligned, and only ever used as this atomic.
        unsafe { AtomicU64::from_ptr(self.pages.at(0)) }
    }

    /// Adds a note, if there is room.
    pub fn note(&self, note: &Note) {
        let text = note.encode();
        let start = self
            .length()
            .fetch_add(text.len() as u64, Ordering::Relaxed);
        if start.saturating_add(text.len() as u64) <= NOTE_BYTES {
            let to = self.pages.at::<u8>(self.notes + start);
            // SAFETY: these bytes are inside the mapping, and were just reserved.
            unsafe { to.copy_from(text.as_ptr(), text.len()) };
        }
    }

    /// What a run that has ended left. `counters` tells whose count each operation shares.
    pub fn read(&self, catalog: &Catalog, counters: &[OperationId]) -> Observations {
        let length = self.length().load(Ordering::Relaxed).min(NOTE_BYTES) as usize;
        // SAFETY: all of these lie inside the mapping, and any bits are valid for them.
        let (counts, histories, text) = unsafe {
            let histories = catalog.decisions.ids().map(|id| self.history(id).read());
            (
                counters.iter().map(|&id| self.count(id).read()).collect(),
                histories.collect(),
                std::slice::from_raw_parts(self.pages.at::<u8>(self.notes), length).to_vec(),
            )
        };
        let text = String::from_utf8_lossy(&text);
        let notes = text
            .split('\0')
            .flat_map(|line| Note::decode(line, catalog));
        Observations {
            counts,
            histories,
            notes: notes.collect(),
        }
    }
}
