//! Changes to the text of a file.

use crate::tuning::Prior;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{GlobalId, SourceFile, Span, Value};
use fpverify_report::Repair;
use similar::TextDiff;
use std::path::Path;

/// Bytes and what replaces them.
pub(crate) type Change = (Span, String);

/// A candidate for a repair.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    /// The statement that it would show to be at fault.
    pub statement: StatementId,
    /// In order, in one file.
    pub changes: Vec<Change>,
    pub prior: Prior,
    /// What it does, if the diff does not say it well enough.
    pub description: Option<String>,
    /// If it is set, the text of the one change goes on with a number that is yet to be found.
    pub unknown: Option<Unknown>,
}

/// A constant to solve for.
#[derive(Clone, Debug)]
pub(super) struct Unknown {
    /// The number that is there now.
    pub original: Value,
    /// Its spelling, if it is a literal.
    pub spelling: String,
    /// Its object and offset in bits, if it is the first value of a static scalar.
    pub initializes: Option<(GlobalId, u64)>,
}

/// Some bytes of a text, with the changes that lie in them made.
pub(super) fn apply(text: &[u8], within: std::ops::Range<u32>, changes: &[Change]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::new(), within.start);
    for (span, replacement) in changes {
        out.extend(&text[copied as usize..span.start.max(copied) as usize]);
        out.extend(replacement.bytes());
        copied = span.end.max(copied);
    }
    out.extend(&text[copied as usize..within.end as usize]);
    out
}

/// A whole file, changed.
pub(crate) fn edited(file: &SourceFile, changes: &[Change]) -> Vec<u8> {
    apply(&file.text, 0..file.text.len() as u32, changes)
}

/// Where an untouched span comes to lie.
pub(super) fn moved(span: Span, changes: &[Change]) -> Span {
    let before = changes
        .iter()
        .filter(|(at, _)| at.file == span.file && at.end <= span.start);
    let growth: i64 = before
        .map(|(at, text)| text.len() as i64 - i64::from(at.end - at.start))
        .sum();
    let shift = |offset: u32| offset.saturating_add_signed(growth as i32);
    Span {
        start: shift(span.start),
        end: shift(span.end),
        focus: shift(span.focus),
        ..span
    }
}

/// Some changes as a report shows them.
pub(crate) fn repair(
    file: &SourceFile,
    changes: &[Change],
    description: String,
    verified: bool,
) -> Repair {
    let (bytes, folder) = diff(file, changes);
    Repair {
        description,
        diff: String::from_utf8_lossy(&bytes).into(),
        bytes,
        folder,
        verified,
    }
}

/// The changes as a unified diff for `patch -p0`, and the folder to run that in if it is not the
/// current one: `patch` refuses a name that leads out of its folder.
fn diff(file: &SourceFile, changes: &[Change]) -> (Vec<u8>, Option<String>) {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let (here, path) = (real(".".as_ref()), real(&file.path));
    let mut ancestors = here.ancestors().enumerate();
    let way = ancestors.find_map(|(ups, shared)| Some((ups, path.strip_prefix(shared).ok()?)));
    let (ups, path) = way.unwrap_or((0, &path));
    let mut name = path.display().to_string();
    if name.contains(|c: char| c.is_whitespace() || c == '"') {
        name = format!("{name:?}");
    }
    let is_text = str::from_utf8(&file.text).is_ok();
    // A character for each byte takes any encoding through unchanged.
    let widen = |bytes: &[u8]| String::from_iter(bytes.iter().map(|&byte| char::from(byte)));
    let [old, new, name] = [&file.text[..], &edited(file, changes), name.as_bytes()].map(widen);
    let lines = TextDiff::from_lines(&old, &new);
    // With no context, a diff is UTF-8 unless a line that it changes is not.
    let mut diff = lines.unified_diff();
    let diff = diff.context_radius(is_text.into()).header(&name, &name);
    let bytes = diff.to_string().chars().map(|it| it as u8).collect();
    (bytes, (ups > 0).then(|| vec![".."; ups].join("/")))
}
