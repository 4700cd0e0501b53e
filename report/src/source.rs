//! The lines of a source file.

use crate::SourceText;
use fpverify_cfa::SourceFile;
use std::borrow::Cow;
use std::ops::Range;

impl From<&SourceFile> for SourceText {
    fn from(file: &SourceFile) -> Self {
        Self {
            path: file.path.display().to_string(),
            text: file.text.clone(),
        }
    }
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

    /// Which of these lines a byte is on, from 1, and the text before it there.
    pub(crate) fn locate(&self, lines: &[Range<usize>], byte: usize) -> (usize, Cow<'_, str>) {
        let number = lines.partition_point(|line| line.start <= byte).max(1);
        let line = &lines[number - 1];
        let before = &self.text[line.start..byte.clamp(line.start, line.end)];
        (number, String::from_utf8_lossy(before))
    }
}
