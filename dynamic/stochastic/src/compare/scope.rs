//! Which outputs, lines and numbers the user wants compared.

use regex_lite::Regex;
use std::ops::Range;
use std::str::FromStr;

/// The numbers that count. By default, all do.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Only these outputs, unless there are none.
    pub outputs: Vec<OutputChoice>,
    /// Only what one of these matches, unless there are none.
    pub select: Vec<Pattern>,
    /// Nothing that one of these matches.
    pub ignore: Vec<Pattern>,
}

/// `stdout`, `stderr`, or files by a shell's pattern for their paths.
#[derive(Clone, Debug)]
pub struct OutputChoice(glob::Pattern);

/// A regular expression. It stands for each line that it matches, or, if it has groups, for the
/// numbers that they touch.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl FromStr for OutputChoice {
    type Err = glob::PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        glob::Pattern::new(text.trim_start_matches("./")).map(Self)
    }
}

impl FromStr for Pattern {
    type Err = regex_lite::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Regex::new(text).map(Self)
    }
}

impl OutputChoice {
    pub(crate) fn text(&self) -> &str {
        self.0.as_str()
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.matches(name) || self.0.matches(name.trim_start_matches("./"))
    }
}

impl Pattern {
    fn has_groups(&self) -> bool {
        self.0.captures_len() > 1
    }

    /// The parts of a line that it stands for.
    fn parts(&self, line: &str) -> Vec<Range<usize>> {
        if !self.has_groups() {
            return Vec::from_iter(self.0.is_match(line).then_some(0..line.len()));
        }
        let groups = |found: regex_lite::Captures| {
            Vec::from_iter(found.iter().skip(1).flatten().map(|group| group.range()))
        };
        self.0.captures_iter(line).flat_map(groups).collect()
    }
}

impl Scope {
    pub(crate) fn has_output(&self, name: &str) -> bool {
        self.outputs.is_empty() || self.outputs.iter().any(|choice| choice.matches(name))
    }

    /// If a line is compared at all, a test of whether the number in some of its bytes is.
    pub(super) fn within_line(&self, line: &str) -> Option<impl Fn(Range<usize>) -> bool> {
        let parts = |patterns: &[Pattern]| -> Vec<_> {
            patterns.iter().flat_map(|own| own.parts(line)).collect()
        };
        let (selected, ignored) = (parts(&self.select), parts(&self.ignore));
        let is_dropped = |own: &Pattern| !own.has_groups() && own.0.is_match(line);
        let is_unselected = !self.select.is_empty() && selected.is_empty();
        if is_unselected || self.ignore.iter().any(is_dropped) {
            return None;
        }
        Some(move |number: Range<usize>| {
            let touches = |part: &Range<usize>| part.start < number.end && number.start < part.end;
            (selected.is_empty() || selected.iter().any(touches)) && !ignored.iter().any(touches)
        })
    }
}
