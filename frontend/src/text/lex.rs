//! Splits text into preprocessing tokens. It never fails: what is no token is a stray one.

use fpverify_cfa::{FileId, Span};

/// The class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or keyword.
    Word,
    /// An integer or floating constant, valid or not.
    Number,
    /// A character constant.
    Character,
    /// A string literal.
    String,
    /// An operator or separator.
    Punctuator,
    /// A whole line that starts with `#`.
    Directive,
    /// A byte that starts no token, or an unclosed quote or comment.
    Stray,
    /// The empty token after the last.
    End,
}

/// How a token came into the text that is parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// It was written there.
    Text,
    /// It was written in the argument of a macro.
    MacroArgument,
    /// A macro made it.
    MacroBody,
}

/// A preprocessing token.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Its spelling.
    pub text: &'a [u8],
    /// The file in which it was written.
    pub file: FileId,
    /// Its first byte there.
    pub start: u32,
    /// Just past its last.
    pub end: u32,
    /// The line in the text that was split, from 1.
    pub line: u32,
    /// Its class.
    pub kind: TokenKind,
    pub(crate) in_system_header: bool,
    pub(crate) provenance: Provenance,
    /// The start and the end of the use of the macro that it comes from, or else its own.
    pub(crate) extent: [u32; 2],
}

impl Token<'_> {
    /// Where it was written.
    pub fn span(&self) -> Span {
        Span {
            file: self.file,
            start: self.start,
            end: self.end,
            focus: self.start,
        }
    }

    pub(crate) fn spelling(&self) -> String {
        String::from_utf8_lossy(self.text).into_owned()
    }

    /// The tokens of a directive, after its `#`.
    pub(crate) fn directive_words(&self) -> Vec<Token<'_>> {
        let mark = if self.text.starts_with(b"#") { 1 } else { 2 };
        let mut scanner = Scanner {
            text: self.text,
            at: mark,
            line: 1,
            starts_line: false,
        };
        std::iter::from_fn(|| scanner.token(self.file)).collect()
    }
}

/// The tokens of a text, and then one of kind [`TokenKind::End`].
pub fn lex(text: &[u8], file: FileId) -> Vec<Token<'_>> {
    let at = if text.starts_with("\u{feff}".as_bytes()) {
        3
    } else {
        0
    };
    let mut scanner = Scanner {
        text,
        at,
        line: 1,
        starts_line: true,
    };
    let mut tokens = Vec::with_capacity(text.len() / 4);
    tokens.extend(std::iter::from_fn(|| scanner.token(file)));
    let end = tokens.last().map_or(0, |last| last.end);
    let (kind, line) = (TokenKind::End, u32::MAX);
    tokens.push(Token {
        text: b"",
        file,
        start: end,
        end,
        line,
        kind,
        in_system_header: false,
        provenance: Provenance::Text,
        extent: [end, end],
    });
    tokens
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
    starts_line: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn eat_line_end(&mut self) -> bool {
        self.at += match self.rest() {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => return false,
        };
        self.line += 1;
        true
    }

    /// Skips a backslash that ends a line.
    fn eat_splice(&mut self) -> bool {
        let [b'\\', after @ ..] = self.rest() else {
            return false;
        };
        let blanks = after
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t'))
            .count();
        let splices = matches!(after.get(blanks), Some(b'\r' | b'\n'));
        if splices {
            self.at += 1 + blanks;
            self.eat_line_end();
        }
        splices
    }

    /// Skips blanks and comments within a logical line.
    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | 0 | 0x0b | 0x0c, ..] => self.at += 1,
                [b'/', b'/', ..] => {
                    while !matches!(self.rest(), [] | [b'\r' | b'\n', ..]) {
                        self.at += usize::from(!self.eat_splice());
                    }
                }
                [b'/', b'*', inside @ ..] => {
                    let Some(length) = inside.windows(2).position(|pair| pair == b"*/") else {
                        return;
                    };
                    let end = self.at + length + 4;
                    while self.at < end {
                        self.at += usize::from(!self.eat_line_end());
                    }
                }
                [b'\\', ..] if self.eat_splice() => {}
                _ => return,
            }
        }
    }

    fn token(&mut self, file: FileId) -> Option<Token<'a>> {
        self.skip_blanks();
        while self.eat_line_end() {
            self.starts_line = true;
            self.skip_blanks();
        }
        let (start, line) = (self.at, self.line);
        let kind = match self.rest() {
            [] => return None,
            [b'#', ..] | [b'%', b':', ..] if self.starts_line => self.directive(),
            _ => self.scan(),
        };
        self.starts_line = false;
        let text = &self.text[start..self.at];
        let (start, end) = (start as u32, self.at as u32);
        Some(Token {
            text,
            file,
            start,
            end,
            line,
            kind,
            in_system_header: false,
            provenance: Provenance::Text,
            extent: [start, end],
        })
    }

    fn directive(&mut self) -> TokenKind {
        while !matches!(self.rest(), [] | [b'\r' | b'\n', ..]) {
            self.scan();
            self.skip_blanks();
        }
        TokenKind::Directive
    }

    fn scan(&mut self) -> TokenKind {
        let rest = self.rest();
        let (length, kind) = match rest {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (number_length(rest), TokenKind::Number),
            [b'"' | b'\'', ..] => return self.quoted(0),
            [b'L' | b'u' | b'U', b'"' | b'\'', ..] => return self.quoted(1),
            [b'u', b'8', b'"' | b'\'', ..] => return self.quoted(2),
            [b'/', b'*', ..] => (rest.len(), TokenKind::Stray),
            [first, ..] if is_word_byte(*first) => (word_length(rest), TokenKind::Word),
            [b'\\', b'u' | b'U', ..] => (word_length(rest), TokenKind::Word),
            _ => match punctuator_length(rest) {
                0 => (1, TokenKind::Stray),
                length => (length, TokenKind::Punctuator),
            },
        };
        self.at += length;
        kind
    }

    fn quoted(&mut self, prefix: usize) -> TokenKind {
        let quote = self.rest()[prefix];
        self.at += prefix + 1;
        loop {
            match self.rest() {
                [] | [b'\r' | b'\n', ..] => return TokenKind::Stray,
                [b'\\', ..] if self.eat_splice() => {}
                [b'\\', _, ..] => self.at += 2,
                [byte, ..] => {
                    self.at += 1;
                    if *byte == quote {
                        return if quote == b'"' {
                            TokenKind::String
                        } else {
                            TokenKind::Character
                        };
                    }
                }
            }
        }
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        match text[length..] {
            [byte, ..] if is_word_byte(byte) => length += 1,
            [b'\\', b'u' | b'U', ..] => length += 2,
            _ => return length,
        }
    }
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match text[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => length += 2,
            [b'\'', next, ..] if next.is_ascii_alphanumeric() => length += 1,
            [byte, ..] if is_word_byte(byte) || byte == b'.' => length += 1,
            _ => return length,
        }
    }
}

fn punctuator_length(text: &[u8]) -> usize {
    match text {
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [
            first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|'),
            second,
            ..,
        ] if first == second => 2,
        [b'-' | b':' | b'%', b'>', ..] | [b'<', b':' | b'%', ..] => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        [first, ..] => usize::from(b"(),;*[]{}.=+-/%&|^<>!~?:".contains(first)),
        [] => 0,
    }
}
