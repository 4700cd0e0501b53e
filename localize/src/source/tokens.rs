//! The tokens of a file, and as much of C's grammar as finding an operand takes.

use fpverify_cfa::Span;
use fpverify_frontend::{Token, TokenKind};
use std::ops::Range;

const TYPE_WORDS: [&str; 19] = [
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool",
    "struct", "union", "enum", "const", "volatile", "static", "extern", "register", "typedef",
];

/// How tightly a binary operator binds.
pub(crate) fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "," | ";" => 0,
        "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "<<=" | ">>=" | "&=" | "|=" | "^=" => 1,
        "?" | ":" => 2,
        "||" => 3,
        "&&" => 4,
        "|" => 5,
        "^" => 6,
        "&" => 7,
        "==" | "!=" => 8,
        "<" | "<=" | ">" | ">=" => 9,
        "<<" | ">>" => 10,
        "+" | "-" => 11,
        "*" | "/" | "%" => 12,
        _ => return None,
    })
}

/// A file before preprocessing. Positions count the tokens outside directives.
pub(crate) struct Tokens<'p> {
    pub text: &'p [u8],
    pub list: Vec<Token<'p>>,
    pub directives: Vec<Token<'p>>,
}

impl<'p> Tokens<'p> {
    /// The spelling of a token; empty if there is none.
    pub fn at(&self, position: usize) -> &'p str {
        let text = self.list.get(position).map(|token| token.text);
        str::from_utf8(text.unwrap_or_default()).unwrap_or_default()
    }

    pub fn before(&self, position: usize) -> &'p str {
        self.at(position.wrapping_sub(1))
    }

    fn is(&self, position: usize, kind: TokenKind) -> bool {
        self.list.get(position).is_some_and(|it| it.kind == kind)
    }

    pub fn is_word(&self, position: usize) -> bool {
        self.is(position, TokenKind::Word)
    }

    pub fn is_number(&self, position: usize) -> bool {
        self.is(position, TokenKind::Number)
    }

    pub fn is_type_word(&self, position: usize) -> bool {
        TYPE_WORDS.contains(&self.at(position)) || self.at(position).ends_with("_t")
    }

    /// The place of some tokens, of which there is at least one.
    pub fn span(&self, tokens: Range<usize>) -> Span {
        Span {
            end: self.list[tokens.end - 1].end,
            ..self.list[tokens.start].span()
        }
    }

    /// The text of some tokens, with what lies between them.
    pub fn spell(&self, tokens: Range<usize>) -> String {
        if tokens.is_empty() {
            return String::new();
        }
        let Span { start, end, .. } = self.span(tokens);
        String::from_utf8_lossy(&self.text[start as usize..end as usize]).into_owned()
    }

    /// The position after a token, or after the bracket that closes it.
    pub fn after(&self, position: usize) -> usize {
        let mut depth = 0usize;
        for at in position..self.list.len() {
            match self.at(at) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth == 0 {
                return at + 1;
            }
        }
        self.list.len()
    }

    /// The positions in a range that are in no brackets, and those of the opening brackets.
    pub fn outermost(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(tokens.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < tokens.end.min(self.list.len()))
    }

    /// The parts of a range between the outermost tokens that are `separator`.
    pub fn split(&self, tokens: Range<usize>, separator: &str) -> Vec<Range<usize>> {
        let cuts = self.outermost(tokens.clone());
        let ends = cuts.filter(|&at| self.at(at) == separator);
        let mut start = tokens.start;
        let part = |end| std::mem::replace(&mut start, end + 1)..end;
        ends.chain([tokens.end]).map(part).collect()
    }

    /// The precedence of the token at a position, if it is a binary operator there.
    pub fn binary(&self, position: usize) -> Option<u8> {
        let follows_operand = match self.before(position) {
            ")" => !self.is_type_word(position.wrapping_sub(2)),
            "]" | "++" | "--" => true,
            "return" | "sizeof" => false,
            _ => {
                let previous = position.wrapping_sub(1);
                !self.is(previous, TokenKind::Punctuator) && !self.is_type_word(previous)
            }
        };
        precedence(self.at(position)).filter(|_| follows_operand)
    }

    /// The two operands of the binary operator at a position within an expression.
    pub fn operands(&self, position: usize, expression: &Range<usize>) -> [Range<usize>; 2] {
        let own = self.binary(position).unwrap_or(0);
        let (mut start, mut depth) = (position, 0);
        while start > expression.start {
            match self.before(start) {
                ")" | "]" | "}" => depth += 1,
                "(" | "[" | "{" if depth == 0 => break,
                "(" | "[" | "{" => depth -= 1,
                _ if depth == 0 && self.binary(start - 1).is_some_and(|it| it < own) => break,
                _ => {}
            }
            start -= 1;
        }
        let ends_it = |&at: &usize| {
            matches!(self.at(at), ")" | "]" | "}") || self.binary(at).is_some_and(|it| it <= own)
        };
        let end = self.outermost(position + 1..expression.end).find(ends_it);
        [start..position, position + 1..end.unwrap_or(expression.end)]
    }

    /// A range without the parentheses around it.
    pub fn bare(&self, mut tokens: Range<usize>) -> Range<usize> {
        while tokens.len() > 2
            && self.at(tokens.start) == "("
            && self.after(tokens.start) == tokens.end
        {
            tokens = tokens.start + 1..tokens.end - 1;
        }
        tokens
    }

    /// The function's name and the arguments, if a range is just one call.
    pub fn call(&self, tokens: Range<usize>) -> Option<(&'p str, Vec<Range<usize>>)> {
        let Range { start, end } = self.bare(tokens);
        (self.is_word(start) && self.at(start + 1) == "(" && self.after(start + 1) == end)
            .then(|| (self.at(start), self.split(start + 2..end - 1, ",")))
    }

    /// The text of a range, in parentheses if it has a binary operator outside any.
    pub fn enclosed(&self, tokens: Range<usize>) -> String {
        let mut inner = self.outermost(tokens.clone()).skip(1);
        match inner.any(|at| self.binary(at).is_some()) {
            true => format!("({})", self.spell(tokens)),
            false => self.spell(tokens),
        }
    }
}
