//! GNU and C23 attributes. Those that change meaning are kept, and the rest are skipped.

use super::{Parsed, Parser, fail};
use crate::commands::loosens_arithmetic;
use crate::text::{Token, TokenKind};
use crate::types::{Floating, Kind, Type};

const MAX_ALIGNMENT: i128 = 1 << 28;

#[derive(Clone, Copy, Default)]
pub(super) struct Attributes<'a> {
    pub align: Option<u64>,
    pub packed: bool,
    pub weak: bool,
    pub transparent: bool,
    /// `constructor` or `destructor`.
    pub runs_outside_main: bool,
    pub cleanup: bool,
    /// The string that names the original.
    pub alias: Option<&'a Token<'a>>,
    /// The string of `asm("name")`.
    pub link_name: Option<&'a Token<'a>>,
    mode: Option<&'a Token<'a>>,
    vector_size: Option<u64>,
}

fn without_underscores(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"__")
        .and_then(|word| word.strip_suffix(b"__"))
        .unwrap_or(word)
}

impl<'a> Parser<'a> {
    pub(super) fn at_attribute(&self) -> bool {
        self.at("__attribute__") || self.at("[") && self.ahead(1).text == b"["
    }

    pub(super) fn attributes(&mut self, found: &mut Attributes<'a>) -> Parsed<()> {
        while self.at_attribute() {
            let (open, close) = if self.eat("__attribute__") {
                ("(", ")")
            } else {
                ("[", "]")
            };
            self.expect(open)?;
            self.expect(open)?;
            while !self.eat(close) {
                if !self.eat(",") && !self.eat(":") {
                    self.attribute(found)?;
                }
            }
            self.expect(close)?;
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) -> Parsed<()> {
        self.attributes(&mut Attributes::default())
    }

    fn attribute(&mut self, found: &mut Attributes<'a>) -> Parsed<()> {
        if self.peek().kind != TokenKind::Word {
            return self.expected("an attribute");
        }
        let name = self.advance();
        let first = self.position;
        match without_underscores(name.text) {
            b"aligned" | b"vector_size" if self.eat("(") => {
                let bytes = self.alignment()?;
                match without_underscores(name.text) {
                    b"aligned" => found.align = found.align.max(bytes),
                    _ => found.vector_size = bytes,
                }
                return self.expect(")");
            }
            b"aligned" => found.align = found.align.max(Some(16)),
            b"packed" => found.packed = true,
            b"weak" => found.weak = true,
            b"transparent_union" => found.transparent = true,
            b"constructor" | b"destructor" => found.runs_outside_main = true,
            b"cleanup" => found.cleanup = true,
            b"alias" => found.alias = Some(self.ahead(1)),
            b"mode" => found.mode = Some(self.ahead(1)),
            b"scalar_storage_order" | b"ms_struct" => {
                return fail(
                    name.span(),
                    format!("`{}` is not supported", name.spelling()),
                );
            }
            _ => {}
        }
        if self.at("(") {
            self.skip_group()?;
        }
        let arguments = &self.tokens[first..self.position];
        if without_underscores(name.text) == b"optimize"
            && arguments
                .iter()
                .any(|token| loosens_arithmetic(&token.spelling()))
        {
            return fail(
                name.span(),
                "this lets the compiler change floating-point results",
            );
        }
        Ok(())
    }

    /// A constant power of two, or zero for none.
    pub(super) fn alignment(&mut self) -> Parsed<Option<u64>> {
        match self.integer_constant()? {
            (0, _) => Ok(None),
            (bytes @ 1..=MAX_ALIGNMENT, _) if bytes.count_ones() == 1 => Ok(Some(bytes as u64)),
            (_, id) => fail(
                self.expr(id).span,
                "this must be a power of two, at most 2^28",
            ),
        }
    }

    /// Applies `mode` and `vector_size`, and takes them out of `attributes`.
    pub(super) fn retype(&mut self, ty: Type, attributes: &mut Attributes) -> Parsed<Type> {
        if let Some(size) = attributes.vector_size.take() {
            return Ok(self.intern(Kind::Opaque {
                name: "a vector type",
                size,
            }));
        }
        let Some(mode) = attributes.mode.take() else {
            return Ok(ty);
        };
        let signed = self.types().is_signed(ty);
        let types = &mut self.tree.types;
        let changed = match without_underscores(mode.text) {
            b"QI" | b"byte" => types.integer(8, signed),
            b"HI" => types.integer(16, signed),
            b"SI" => types.integer(32, signed),
            b"DI" => types.integer(64, signed),
            b"TI" => types.integer(128, signed),
            b"word" | b"pointer" | b"unwind_word" => {
                types.integer(types.target.pointer_width(), signed)
            }
            [
                size @ (b'H' | b'S' | b'D' | b'X' | b'T'),
                class @ (b'F' | b'C'),
            ] => {
                let floating = match size {
                    b'H' => Floating::Float16,
                    b'S' => Floating::Float,
                    b'D' => Floating::Double,
                    b'X' => Floating::LongDouble,
                    _ => Floating::Float128,
                };
                types.floating_type(floating, *class == b'C')
            }
            _ => return fail(mode.span(), format!("unknown mode `{}`", mode.spelling())),
        };
        Ok(changed.qualified_as(ty))
    }
}
