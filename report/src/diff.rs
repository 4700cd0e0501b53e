//! Reads the unified diff of a repair.

/// The changes to one file.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Diff<'a> {
    pub file: String,
    pub lines: Vec<DiffLine<'a>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct DiffLine<'a> {
    /// `-`, `+` or a space.
    pub sign: char,
    /// Its number in the old file; for an added line, that of the line after it.
    pub number: usize,
    /// The line with its end, if it has one.
    pub text: &'a str,
}

impl<'a> Diff<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut lines = text.split_inclusive('\n');
        let name = lines.nth(1).and_then(|line| line.strip_prefix("+++ "));
        let name = name.unwrap_or_default().trim_end();
        let mut diff = Self {
            file: serde_json::from_str(name).unwrap_or_else(|_| name.into()),
            lines: Vec::new(),
        };
        let mut number = 0;
        for line in lines {
            if let Some(header) = line.strip_prefix("@@ -") {
                let old = header.split(' ').next().unwrap_or_default();
                let (first, count) = old.split_once(',').unwrap_or((old, "1"));
                // An empty range is named by the line before it.
                number = first.parse().unwrap_or(1) + usize::from(count == "0");
            } else if let Some(text) = line.strip_prefix([' ', '-', '+']) {
                let sign = line.as_bytes()[0].into();
                diff.lines.push(DiffLine { sign, number, text });
                number += usize::from(sign != '+');
            } else if let Some(last) = diff.lines.last_mut() {
                last.text = last.text.strip_suffix('\n').unwrap_or(last.text);
            }
        }
        diff
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_lines_as_in_the_old_file() {
        let text = "--- \"a b.c\"\n+++ \"a b.c\"\n@@ -0,0 +1 @@\n+w\n@@ -7,2 +8,2 @@\n x\n-y\n\
                    \\ No newline at end of file\n+z\n";
        let diff = Diff::parse(text);
        let lines = diff.lines.iter().map(|it| (it.sign, it.number, it.text));
        assert_eq!(diff.file, "a b.c");
        assert_eq!(
            lines.collect::<Vec<_>>(),
            [
                ('+', 1, "w\n"),
                (' ', 7, "x\n"),
                ('-', 8, "y"),
                ('+', 9, "z\n")
            ]
        );
    }
}
