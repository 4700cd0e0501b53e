//! Declaration specifiers and type names.

use super::attribute::Attributes;
use super::{Meaning, Parsed, Parser, fail};
use crate::text::{Token, TokenKind};
use crate::types::{Floating, Integer, Kind, Type};
use fpverify_cfa::Span;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum StorageClass {
    #[default]
    Unstated,
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Specifiers<'a> {
    pub ty: Type,
    pub storage: StorageClass,
    pub is_inline: bool,
    /// Whether the initializer gives the type: `__auto_type`, or C23's `auto`.
    pub is_inferred: bool,
    pub attributes: Attributes<'a>,
}

/// The words that make up a basic type.
#[derive(Default)]
struct Words<'a> {
    base: Option<&'a [u8]>,
    named: Option<Type>,
    signed: Option<bool>,
    shorts: u32,
    longs: u32,
    complex: bool,
    conflicts: bool,
}

impl Words<'_> {
    fn has_modifiers(&self) -> bool {
        self.signed.is_some() || self.shorts + self.longs > 0
    }

    fn is_empty(&self) -> bool {
        self.base.is_none() && self.named.is_none() && !self.has_modifiers() && !self.complex
    }
}

fn is_specifier_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"void"
            | b"char"
            | b"short"
            | b"int"
            | b"long"
            | b"float"
            | b"double"
            | b"signed"
            | b"unsigned"
            | b"_Bool"
            | b"_Complex"
            | b"__int128"
            | b"struct"
            | b"union"
            | b"enum"
            | b"const"
            | b"volatile"
            | b"restrict"
            | b"_Atomic"
            | b"typedef"
            | b"extern"
            | b"static"
            | b"auto"
            | b"register"
            | b"_Thread_local"
            | b"inline"
            | b"_Noreturn"
            | b"_Alignas"
            | b"__typeof__"
            | b"__auto_type"
            | b"__attribute__"
    )
}

pub(super) fn is_keyword(word: &[u8]) -> bool {
    is_specifier_keyword(word)
        || matches!(
            word,
            b"if"
                | b"else"
                | b"while"
                | b"do"
                | b"for"
                | b"switch"
                | b"case"
                | b"default"
                | b"break"
                | b"continue"
                | b"goto"
                | b"return"
                | b"sizeof"
                | b"_Alignof"
                | b"_Generic"
                | b"_Static_assert"
                | b"__asm__"
        )
}

/// The keywords that older C leaves to the program. They count where they are not declared.
fn soft_keyword(word: &[u8]) -> Option<&'static [u8]> {
    Some(match word {
        b"bool" => b"_Bool",
        b"typeof" => b"__typeof__",
        b"typeof_unqual" | b"__typeof_unqual__" => b"typeof_unqual",
        b"alignas" => b"_Alignas",
        b"thread_local" => b"_Thread_local",
        b"constexpr" => b"constexpr",
        _ => return None,
    })
}

/// The types that gcc names in advance, which headers for other compilers declare themselves.
fn predeclared(word: &[u8], wide: Integer) -> Option<Kind> {
    let decimal = |size| Kind::Opaque {
        name: "decimal floating point",
        size,
    };
    Some(match word {
        b"__int128_t" => Kind::Int(wide),
        b"__uint128_t" => Kind::Int(wide.unsigned()),
        b"__float80" => Kind::Float(Floating::LongDouble),
        b"__fp16" => Kind::Opaque {
            name: "`__fp16`",
            size: 2,
        },
        b"_Decimal32" => decimal(4),
        b"_Decimal64" => decimal(8),
        b"_Decimal128" => decimal(16),
        [b'_', ..] => Kind::Float(Floating::all().find(|ty| ty.name().as_bytes() == word)?),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// Whether the next token is this soft keyword.
    pub(super) fn at_soft(&self, word: &str) -> bool {
        self.at(word) && self.names.find(word.as_bytes()).is_none()
    }

    fn wide_integer(&self) -> Integer {
        Integer::of_width(128, true, self.types().target)
    }

    pub(super) fn starts_specifiers(&self, token: &Token) -> bool {
        token.kind == TokenKind::Word
            && (is_specifier_keyword(token.text)
                || match self.names.find(token.text) {
                    Some(meaning) => matches!(meaning, Meaning::Typedef(_)),
                    None => {
                        token.text == b"__builtin_va_list"
                            || soft_keyword(token.text).is_some()
                            || predeclared(token.text, self.wide_integer()).is_some()
                    }
                })
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers<'a>> {
        let first = self.position;
        let mut found = Specifiers::default();
        let mut words = Words::default();
        let mut has_auto = false;
        loop {
            self.attributes(&mut found.attributes)?;
            has_auto |= self.at("auto");
            if self.peek().kind != TokenKind::Word || !self.specifier(&mut found, &mut words)? {
                break;
            }
        }
        found.is_inferred |= has_auto && words.is_empty() && self.ahead(1).text == b"=";
        if words.is_empty() && self.at_identifier() && !found.is_inferred {
            let next = self.ahead(1);
            if next.text == b"*" || next.kind == TokenKind::Word && !is_keyword(next.text) {
                return fail(
                    self.here(),
                    format!("unknown type `{}`", self.peek().spelling()),
                );
            }
        }
        let ty = self
            .basic_type(&words, self.since(first))?
            .qualified_as(found.ty);
        found.ty = self.retype(ty, &mut found.attributes)?;
        Ok(found)
    }

    /// Takes one specifier, if one is next.
    fn specifier(&mut self, found: &mut Specifiers<'a>, words: &mut Words<'a>) -> Parsed<bool> {
        let token = self.peek();
        let is_name = matches!(self.ahead(1).text, b";" | b"," | b"=" | b")" | b"[");
        let soft = soft_keyword(token.text).filter(|&word| {
            (words.is_empty() || word != b"_Bool" && !is_name)
                && self.names.find(token.text).is_none()
        });
        let mut named = None;
        self.position += 1;
        match soft.unwrap_or(token.text) {
            b"typedef" => found.storage = StorageClass::Typedef,
            b"extern" => found.storage = StorageClass::Extern,
            b"static" => found.storage = StorageClass::Static,
            b"constexpr" if soft.is_some() => {
                (found.storage, found.ty.is_const) = (StorageClass::Static, true);
            }
            b"inline" => found.is_inline = true,
            b"__auto_type" => found.is_inferred = true,
            b"const" => found.ty.is_const = true,
            b"volatile" => found.ty.is_volatile = true,
            b"_Atomic" if self.at("(") => {
                (named, found.ty.is_atomic) = (Some(self.type_of()?), true)
            }
            b"_Atomic" => found.ty.is_atomic = true,
            b"restrict" => found.ty.is_restrict = true,
            b"_Noreturn" => found.attributes.never_returns = true,
            b"auto" | b"register" | b"_Thread_local" => {}
            b"_Alignas" => {
                let align = if self.at_parenthesized_type() {
                    let ty = self.type_of()?;
                    Some(self.types().align(ty))
                } else {
                    self.parenthesized(Self::alignment)?
                };
                found.attributes.align = found.attributes.align.max(align);
            }
            b"signed" => words.conflicts |= words.signed.replace(true).is_some(),
            b"unsigned" => words.conflicts |= words.signed.replace(false).is_some(),
            b"short" => words.shorts += 1,
            b"long" => words.longs += 1,
            b"_Complex" => words.complex = true,
            base @ (b"void" | b"char" | b"int" | b"float" | b"double" | b"_Bool" | b"__int128") => {
                words.conflicts |= words.base.replace(base).is_some();
            }
            b"struct" | b"union" => named = Some(self.nested(|parser| parser.record(token))?),
            b"enum" => named = Some(self.nested(|parser| parser.enumeration(token))?),
            b"__typeof__" => named = Some(self.type_of()?),
            b"typeof_unqual" if soft.is_some() => named = Some(self.type_of()?.unqualified()),
            word => {
                let is_first =
                    words.base.is_none() && words.named.is_none() && !words.has_modifiers();
                named = if is_first {
                    self.typedef_name(word)
                } else {
                    None
                };
                if named.is_none() {
                    self.position -= 1;
                    return Ok(false);
                }
            }
        }
        if let Some(ty) = named {
            words.conflicts |= words.named.replace(ty).is_some();
        }
        Ok(true)
    }

    fn typedef_name(&mut self, word: &[u8]) -> Option<Type> {
        match self.names.find(word) {
            Some(Meaning::Typedef(ty)) => Some(ty),
            Some(_) => None,
            None if word == b"_Float16" && !self.dialect.widens_halves => {
                Some(self.opaque_type("`_Float16` in this build", 2))
            }
            None if word == b"__builtin_va_list" => Some(self.types().va_list),
            None => predeclared(word, self.wide_integer()).map(|kind| self.intern(kind)),
        }
    }

    fn basic_type(&mut self, words: &Words, span: Span) -> Parsed<Type> {
        let invalid = || fail(span, "these words name no type; is a `;` missing?");
        let target = self.types().target;
        let signed = words.signed.unwrap_or(true);
        let with_sign =
            |integer: Integer| Kind::Int(if signed { integer } else { integer.unsigned() });
        let kind = match (
            words.named,
            words.base,
            words.shorts,
            words.longs,
            words.signed,
        ) {
            _ if words.conflicts => return invalid(),
            (Some(ty), None, 0, 0, None) if !words.complex => return Ok(ty),
            (Some(ty), None, 0, 0, None) => self.types()[ty].clone(),
            (Some(_), ..) => return invalid(),
            (_, None, 0, 0, None) if words.complex => Kind::Float(Floating::Double),
            (_, Some(b"void"), 0, 0, None) => Kind::Void,
            (_, Some(b"_Bool"), 0, 0, None) => Kind::Bool,
            (_, Some(b"float"), 0, 0, None) => Kind::Float(Floating::Float),
            (_, Some(b"double"), 0, 0, None) => Kind::Float(Floating::Double),
            (_, Some(b"double"), 0, 1, None) => Kind::Float(Floating::LongDouble),
            (_, Some(b"char"), 0, 0, None) => Kind::Int(self.plain_char()),
            (_, Some(b"char"), 0, 0, _) => with_sign(Integer::of_width(8, true, target)),
            (_, Some(b"__int128"), 0, 0, _) => with_sign(self.wide_integer()),
            (_, None | Some(b"int"), 1, 0, _) => with_sign(Integer::of_width(16, true, target)),
            (_, None | Some(b"int"), 0, 0, _) => with_sign(Integer::INT),
            (_, None | Some(b"int"), 0, 1, _) => with_sign(Integer::long(target)),
            (_, None | Some(b"int"), 0, 2, _) => with_sign(Integer::LONG_LONG),
            _ => return invalid(),
        };
        let kind = match kind {
            _ if !words.complex => kind,
            Kind::Float(part) => Kind::Complex(part),
            Kind::Int(part) => Kind::Opaque {
                name: "a complex integer",
                size: u64::from(part.width / 4),
            },
            _ => return invalid(),
        };
        Ok(self.intern(kind))
    }

    pub(super) fn plain_char(&self) -> Integer {
        Integer::plain_char(!self.dialect.unsigned_char)
    }

    pub(super) fn parenthesized<T>(
        &mut self,
        production: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect("(")?;
        let result = self.nested(production)?;
        self.expect(")")?;
        Ok(result)
    }

    pub(super) fn at_parenthesized_type(&self) -> bool {
        self.at("(") && self.starts_specifiers(self.ahead(1))
    }

    /// `( type-name )` or `( expression )`
    fn type_of(&mut self) -> Parsed<Type> {
        if self.at_parenthesized_type() {
            return self.parenthesized(Self::type_name);
        }
        let operand = self.parenthesized(Self::expression)?;
        Ok(self.ty(operand))
    }

    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        if !self.starts_specifiers(self.peek()) {
            return self.expected("a type");
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        match declarator.name {
            Some(name) => fail(
                name.span(),
                format!("expected `)` before `{}`", name.spelling()),
            ),
            None => Ok(declarator.ty),
        }
    }
}
