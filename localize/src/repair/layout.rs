//! What a person would do around an edit: indent it, break long lines, drop the variables that it
//! leaves unused, and include `math.h`.

use super::edit::Change;
use crate::source::Source;
use fpverify_cfa::Span;
use fpverify_cfa::syntax::StatementId;
use fpverify_frontend::{Token, TokenKind, lex};

const LINE_WIDTH: usize = 100;

/// The empty stretch at the start of a span.
pub(super) fn before(span: Span) -> Span {
    Span {
        end: span.start,
        focus: span.start,
        ..span
    }
}

/// The empty stretch at its end.
pub(super) fn after(span: Span) -> Span {
    before(Span {
        start: span.end,
        ..span
    })
}

/// The place in its file of a token that was lexed from the text that starts at `offset`.
pub(super) fn token_span(token: &Token, offset: u32) -> Span {
    let (start, end) = (offset + token.start, offset + token.end);
    Span {
        start,
        end,
        focus: start,
        ..token.span()
    }
}

impl<'p> Source<'p> {
    fn text_before(&self, span: Span) -> &'p [u8] {
        &self.program.sources[span.file].text[..span.start as usize]
    }

    /// What goes between two statements at this place, in the file's own style.
    pub(super) fn line_break(&self, span: Span) -> String {
        let text = self.text_before(span);
        let line = text.rsplit(|&it| it == b'\n').next().unwrap_or_default();
        let indentation = line.iter().take_while(|it| matches!(it, b' ' | b'\t'));
        let end = if text.contains(&b'\r') { "\r\n" } else { "\n" };
        end.chars()
            .chain(indentation.map(|&it| char::from(it)))
            .collect()
    }

    /// Whether a statement can be put before this place without changing what governs it.
    pub(super) fn is_in_block(&self, span: Span) -> bool {
        let tokens = lex(self.text_before(span), span.file);
        let mut code = tokens
            .iter()
            .filter(|it| !matches!(it.kind, TokenKind::End | TokenKind::Directive));
        let is_in_head = code.clone().fold(0, |depth, it| {
            depth + i32::from(it.text == b"(") - i32::from(it.text == b")")
        }) > 0;
        !is_in_head
            && code
                .next_back()
                .is_some_and(|it| matches!(it.text, b";" | b"{" | b"}"))
    }

    /// A statement with its semicolon.
    pub(super) fn terminated(&self, id: StatementId) -> Option<Span> {
        let span = self.statements[id].span;
        let rest = &self.program.sources[span.file].text[span.end as usize..];
        let gap = rest
            .iter()
            .position(|it| !it.is_ascii_whitespace())
            .filter(|&at| rest[at] == b';')?;
        Some(Span {
            end: span.end + gap as u32 + 1,
            ..span
        })
    }

    /// The same with the space before it, so that no empty line is left where it is removed.
    fn removal(&self, id: StatementId) -> Option<Change> {
        let span = self.terminated(id).filter(|&it| self.is_in_block(it))?;
        let text = self.text_before(span);
        let line = text
            .iter()
            .rposition(|it| !matches!(it, b' ' | b'\t'))
            .map_or(0, |at| at + 1);
        let rest = &self.program.sources[span.file].text[span.end as usize..];
        let line_end = [&b"\n"[..], b"\r\n"]
            .into_iter()
            .find(|it| rest.starts_with(it));
        let line_end = line_end
            .filter(|_| text[..line].ends_with(b"\n"))
            .unwrap_or_default();
        let whole = Span {
            start: line as u32,
            end: span.end + line_end.len() as u32,
            ..span
        };
        Some((whole, String::new()))
    }

    /// A declaration of one variable that only the changed text read.
    fn orphan(&self, changes: &[Change]) -> Option<Change> {
        let is_changed = |span: Span| {
            changes
                .iter()
                .any(|it| (it.0.start..it.0.end).contains(&span.start))
        };
        let file = changes.first()?.0.file;
        let all = self.between(file, 0..u32::MAX).filter(|&id| {
            let span = self.statements[id].span;
            changes
                .iter()
                .any(|it| it.0.start < span.end && span.start < it.0.end)
        });
        let names = all
            .flat_map(|id| self.expressions(id))
            .filter(|it| is_changed(it.span()));
        let mut declared = names.filter_map(|it| Some((it.operator(), self.declaration_of(it)?)));
        declared.find_map(|(name, id)| {
            let (span, declaration) = (
                self.statements[id].span,
                self.statements[id].declaration.as_ref()?,
            );
            let scope = self.between(file, span.start..declaration.scope_end);
            let mut uses = scope
                .flat_map(|id| self.expressions(id))
                .filter(|it| it.operator() == name);
            let is_unused = uses.all(|it| is_changed(it.span()))
                && changes.iter().all(|it| {
                    lex(it.1.as_bytes(), file)
                        .iter()
                        .all(|it| it.text != name.as_bytes())
                });
            self.removal(id)
                .filter(|_| is_unused && declaration.names.len() == 1 && !is_changed(span))
        })
    }

    fn wrapped(&self, (span, text): &Change) -> String {
        let line = self.text_before(*span).rsplit(|&it| it == b'\n').next();
        let (mut column, next) = (line.map_or(0, <[u8]>::len), self.line_break(*span) + "    ");
        if text.contains('\n') || column + text.len() < LINE_WIDTH {
            return text.clone();
        }
        let mut lines = String::new();
        let marked = text
            .replace(" ? ", "\n? ")
            .replace(" : ", "\n: ")
            .replace(" + ", "\n+ ");
        for piece in marked.split('\n') {
            if !lines.is_empty() {
                let breaks =
                    column + piece.len() >= LINE_WIDTH - 1 || piece.starts_with(['?', ':']);
                lines += if breaks { &next } else { " " };
                column = if breaks { next.len() - 1 } else { column + 1 };
            }
            lines += piece;
            column += piece.len();
        }
        lines
    }

    fn math_header(&self, changes: &[Change]) -> Option<Change> {
        let first = changes.first()?.0;
        let calls = |text: &str| {
            text.as_bytes()
                .array_windows()
                .any(|[a, b]| a.is_ascii_alphanumeric() && *b == b'(')
        };
        let has_header = self
            .program
            .sources
            .iter()
            .any(|it| it.path.ends_with("math.h"))
            || String::from_utf8_lossy(self.text_before(first)).contains("math.h");
        let start = self.program.sources[first.file].line_starts()[0];
        let include = format!(
            "#include <math.h>{}",
            self.line_break(first).trim_end_matches([' ', '\t'])
        );
        (!has_header && changes.iter().any(|it| calls(&it.1)))
            .then(|| (before(Span { start, ..first }), include))
    }
}

/// Some changes to one file with all that goes with them, in order.
pub(crate) fn completed(source: &Source, changes: Vec<Change>) -> Vec<Change> {
    let mut all: Vec<_> = changes
        .iter()
        .map(|it| (it.0, source.wrapped(it)))
        .collect();
    while let Some(removal) = source.orphan(&all) {
        all.push(removal);
    }
    all.extend(source.math_header(&changes));
    all.sort_by_key(|it| (it.0.start, it.0.end));
    all
}
