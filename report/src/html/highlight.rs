//! Colours C as it was written: before preprocessing, a line at a time, and whatever its faults.

use std::ops::Range;

const KEYWORDS: &str = "break case continue default do else enum extern for goto if inline \
    register restrict return sizeof static struct switch typedef union volatile while const";
const TYPES: &str = "_Bool _Complex _Float16 _Float128 __float128 __int128 bool char double \
    float int long short signed unsigned void";

/// What one line leaves open for the next.
#[derive(Default)]
pub struct Highlighter {
    in_comment: bool,
}

impl Highlighter {
    /// The coloured stretches of the next line, with their CSS classes.
    pub fn line(&mut self, line: &str) -> Vec<(Range<usize>, &'static str)> {
        let (mut at, mut stretches) = (0, Vec::new());
        while at < line.len() {
            let (length, class) = self.token(&line[at..], || line[..at].trim().is_empty());
            stretches.extend(class.map(|class| (at..at + length, class)));
            at += length;
        }
        stretches
    }

    fn token(&mut self, text: &str, is_first: impl Fn() -> bool) -> (usize, Option<&'static str>) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let word_end = |from: usize| text.len() - text[from..].trim_start_matches(is_word).len();
        if self.in_comment || text.starts_with("/*") {
            let from = if self.in_comment { 0 } else { 2 };
            let end = text[from..].find("*/").map(|at| from + at + 2);
            self.in_comment = end.is_none();
            return (end.unwrap_or(text.len()), Some("c"));
        }
        match text.as_bytes() {
            [b'/', b'/', ..] => (text.len(), Some("c")),
            [b'"' | b'\'', ..] => (quoted(text.as_bytes()), Some("s")),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (number(text.as_bytes()), Some("n")),
            [b'#', ..] if is_first() => {
                let name = text.len() - text[1..].trim_start().len();
                (word_end(name), Some("k"))
            }
            _ if text.starts_with(is_word) => {
                let (word, rest) = text.split_at(word_end(0));
                let is_in = |list: &str| list.split(' ').any(|known| known == word);
                let class = if is_in(KEYWORDS) {
                    Some("k")
                } else if is_in(TYPES) || word.ends_with("_t") {
                    Some("t")
                } else {
                    rest.starts_with('(').then_some("f")
                };
                (word.len(), class)
            }
            _ => (text.ceil_char_boundary(1), None),
        }
    }
}

fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

fn number(text: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair[1] {
        b'+' | b'-' => b"eEpP".contains(&pair[0]),
        next => next.is_ascii_alphanumeric() || b".'".contains(&next),
    };
    1 + text.windows(2).take_while(continues).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_tokens_across_lines() {
        let mut highlighter = Highlighter::default();
        let lines = ["# if 1e-3f+x /*/ é", r#"int */ float f("\"/*\é", 'é"#];
        let tokens = lines.map(|line| {
            let stretches = highlighter.line(line).into_iter();
            let tokens = stretches.map(|(range, class)| format!("{class}[{}]", &line[range]));
            tokens.collect::<String>()
        });
        assert_eq!(
            tokens,
            [
                "k[# if]n[1e-3f]c[/*/ é]",
                r#"c[int */]t[float]f[f]s["\"/*\é"]s['é]"#
            ]
        );
    }
}
