//! The last step before parsing: obeys the directives that remain, and gives each keyword and
//! punctuator its one spelling.

use super::{Token, TokenKind, Unit};
use crate::error::Fault;

/// Where `#pragma pack` limits the alignment of members.
#[derive(Default)]
pub(crate) struct Packing {
    /// The position of a token, and the limit from there on.
    changes: Vec<(usize, Option<u64>)>,
    pushed: Vec<Option<u64>>,
}

impl Packing {
    pub fn limit_at(&self, position: usize) -> Option<u64> {
        let before = self.changes.partition_point(|&(from, _)| from <= position);
        self.changes[..before].last()?.1
    }

    fn change(&mut self, position: usize, arguments: &[Token]) {
        let has = |word: &[u8]| arguments.iter().any(|token| token.text == word);
        let number = arguments
            .iter()
            .find_map(|token| token.spelling().parse::<u64>().ok());
        let unstated = if has(b"push") {
            self.pushed.push(self.limit_at(position));
            self.limit_at(position)
        } else if has(b"pop") {
            self.pushed.pop().flatten()
        } else {
            None
        };
        self.changes.push((
            position,
            number.or(unstated).filter(|n| n.is_power_of_two()),
        ));
    }
}

pub(super) fn apply(mut tokens: Vec<Token>) -> Result<Unit, Fault> {
    let mut packing = Packing::default();
    let mut kept = 0;
    for position in 0..tokens.len() {
        let mut token = tokens[position];
        match token.kind {
            TokenKind::Directive => {
                obey(&token, kept, &mut packing)?;
                continue;
            }
            TokenKind::Stray => return Err(Fault::new(token.span(), describe_stray(&token))),
            _ if token.text == b"__extension__" => continue,
            _ => token.text = standard_spelling(token.text),
        }
        tokens[kept] = token;
        kept += 1;
    }
    tokens.truncate(kept);
    Ok(Unit { tokens, packing })
}

fn obey(directive: &Token, position: usize, packing: &mut Packing) -> Result<(), Fault> {
    let words = directive.directive_words();
    let texts: Vec<&[u8]> = words.iter().map(|word| word.text).collect();
    let refuse = |message: String| Err(Fault::new(directive.span(), message));
    match texts[..] {
        [b"pragma", b"pack", ..] => packing.change(position, &words[2..]),
        [b"pragma", b"GCC", b"optimize", ..] => {
            if words
                .iter()
                .any(|word| crate::commands::loosens_arithmetic(&word.spelling()))
            {
                return refuse(
                    "this pragma lets the compiler change floating-point results".into(),
                );
            }
        }
        [b"pragma", b"scalar_storage_order" | b"redefine_extname", ..] => {
            return refuse(format!(
                "`#pragma {}` is not supported",
                words[1].spelling()
            ));
        }
        []
        | [
            b"pragma" | b"line" | b"ident" | b"define" | b"undef" | [b'0'..=b'9', ..],
            ..,
        ] => {}
        _ => return refuse("a preprocessed file cannot hold this directive; name it `.c`".into()),
    }
    Ok(())
}

fn describe_stray(token: &Token) -> String {
    match token.text {
        [b'/', b'*', ..] => "this comment is never closed".into(),
        [byte] if !b"\"'".contains(byte) => format!("stray `{}`", byte.escape_ascii()),
        _ => "this quote is never closed".into(),
    }
}

fn standard_spelling(text: &[u8]) -> &[u8] {
    match text {
        b"<:" => b"[",
        b":>" => b"]",
        b"<%" => b"{",
        b"%>" => b"}",
        [b'_', b'_', ..] => match text {
            b"__const" | b"__const__" => b"const",
            b"__volatile" | b"__volatile__" => b"volatile",
            b"__restrict" | b"__restrict__" => b"restrict",
            b"__inline" | b"__inline__" => b"inline",
            b"__signed" | b"__signed__" => b"signed",
            b"__complex" | b"__complex__" => b"_Complex",
            b"__thread" => b"_Thread_local",
            b"__float128" => b"_Float128",
            b"__int128__" => b"__int128",
            b"__attribute" => b"__attribute__",
            b"__asm" => b"__asm__",
            b"__typeof" => b"__typeof__",
            b"__alignof" => b"__alignof__",
            b"__real" => b"__real__",
            b"__imag" => b"__imag__",
            _ => text,
        },
        _ => text,
    }
}
