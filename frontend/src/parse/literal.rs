//! Character constants and string literals.

use super::{Parsed, Parser, fail};
use crate::text::{Token, TokenKind, unescape};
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
