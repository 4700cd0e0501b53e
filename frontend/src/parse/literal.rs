//! Character constants and string literals.

use super::{Parsed, Parser, fail};
use crate::text::{Token, TokenKind};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Integer, Kind, Length};
use fpverify_cfa::{Architecture, Library, Span};

fn prefix<'a>(token: &Token<'a>) -> &'a [u8] {
    token
        .text
        .split(|byte| matches!(byte, b'"' | b'\''))
        .next()
        .unwrap_or_default()
}

/// The code units of a quoted literal, each `width` bits wide. None if an escape is malformed.
pub(crate) fn unescape(literal: &[u8], width: u8) -> Option<Vec<u32>> {
    let opening = literal
        .iter()
        .position(|byte| matches!(byte, b'"' | b'\''))?;
    let mut rest = literal.get(opening + 1..literal.len() - 1)?;
    let mut units = Vec::with_capacity(rest.len() + 1);
    let push_character = |units: &mut Vec<u32>, character: char| match width {
        8 => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        16 => units.extend(
            character
                .encode_utf16(&mut [0; 2])
                .iter()
                .map(|&unit| u32::from(unit)),
        ),
        _ => units.push(character.into()),
    };
    while !rest.is_empty() {
        let plain = rest
            .iter()
            .position(|&byte| byte == b'\\')
            .unwrap_or(rest.len());
        if width == 8 {
            units.extend(rest[..plain].iter().map(|&byte| u32::from(byte)));
        } else {
            let text = std::str::from_utf8(&rest[..plain]).ok()?;
            text.chars()
                .for_each(|character| push_character(&mut units, character));
        }
        let Some(escape) = rest.get(plain + 1..) else {
            break;
        };
        let (skipped, radix, most) = match escape.first()? {
            b'0'..=b'7' => (0, 8, 3),
            b'x' => (1, 16, usize::MAX),
            b'u' => (1, 16, 4),
            b'U' => (1, 16, 8),
            &letter => {
                let position = b"abtnvfr".iter().position(|&known| known == letter);
                let other = if matches!(letter, b'e' | b'E') {
                    27
                } else {
                    letter.into()
                };
                units.push(position.map_or(other, |position| position as u32 + 7));
                rest = &escape[1..];
                continue;
            }
        };
        let digits = escape[skipped..]
            .iter()
            .take(most)
            .map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, code) = digits.fold((0, 0u32), |(count, code), digit| {
            (count + 1, code.wrapping_mul(radix) | digit)
        });
        match escape[0] {
            b'u' | b'U' => {
                push_character(&mut units, char::from_u32(code).filter(|_| count == most)?)
            }
            _ if count == 0 => return None,
            _ => units.push(code & u32::MAX >> (32 - width)),
        }
        rest = &escape[skipped + count..];
    }
    Some(units)
}

impl Parser<'_> {
    fn unit_type(&self, prefix: &[u8]) -> Integer {
        let target = self.types().target;
        match prefix {
            b"L" if target.architecture == Architecture::I386 => Integer::long(target),
            b"L" if target.architecture.is_arm() => Integer::INT.unsigned(),
            b"L" => Integer::INT,
            b"U" if target.pointer_width() == 32
                && matches!(target.library, Library::Newlib | Library::Picolibc) =>
            {
                Integer::long(target).unsigned()
            }
            b"u" => Integer::of_width(16, false, target),
            b"U" => Integer::INT.unsigned(),
            _ => self.plain_char(),
        }
    }

    fn units(token: &Token, unit: Integer) -> Parsed<Vec<u32>> {
        let malformed = || {
            fail(
                token.span(),
                "this literal has a malformed escape or character",
            )
        };
        unescape(token.text, unit.width).map_or_else(malformed, Ok)
    }

    #[inline(never)]
    pub(super) fn character(&mut self) -> Parsed<ExprId> {
        let token = self.advance();
        let unit = self.unit_type(prefix(token));
        let (number, ty) = match (prefix(token), &Self::units(token, unit)?[..]) {
            (_, []) => return fail(token.span(), "this character constant is empty"),
            (b"", &[byte]) if unit.signed => ((byte as i8).into(), Integer::INT),
            (b"", bytes) => (
                bytes.iter().fold(0, |high, byte| high << 8 | byte).into(),
                Integer::INT,
            ),
            (b"u8", &[.., last]) => (
                last.into(),
                Integer::of_width(8, false, self.types().target),
            ),
            (_, &[.., last]) => (last.into(), unit),
        };
        let ty = self.intern(Kind::Int(ty));
        Ok(self.integer(number, ty, token.span()))
    }

    #[inline(never)]
    pub(super) fn string(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        while self.peek().kind == TokenKind::String {
            self.advance();
        }
        let pieces = &self.tokens[first..self.position];
        let unit = self.unit_type(pieces.iter().map(prefix).max().unwrap_or_default());
        let mut units = Vec::new();
        for piece in pieces {
            units.extend(Self::units(piece, unit)?);
        }
        self.string_of(units, unit, self.since(first))
    }

    pub(super) fn string_of(
        &mut self,
        mut units: Vec<u32>,
        unit: Integer,
        span: Span,
    ) -> Parsed<ExprId> {
        units.push(0);
        let unit = self.intern(Kind::Int(unit));
        let ty = self.array_type(unit, Length::Fixed(units.len() as u64), span)?;
        Ok(self.make(ExprKind::String(units.into()), ty, span))
    }
}
