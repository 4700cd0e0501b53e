//! The specifiers of structures, unions and enumerations.

use super::attribute::Attributes;
use super::declarator::Declarator;
use super::{Meaning, Parsed, Parser, Tag, blame, fail};
use crate::text::Token;
use crate::types::{Integer, Kind, Length, MemberDeclaration, Type};
use fpverify_cfa::Span;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::num::NonZeroU32;

impl<'a> Parser<'a> {
    /// The optional tag, and the type that it already names.
    fn tag(&mut self, keyword: &Token) -> Parsed<(Option<&'a Token<'a>>, Option<Type>)> {
        if self.at("{") || self.at(":") {
            return Ok((None, None));
        }
        let name = self.identifier()?;
        let declares = self.at("{") || self.at(";");
        match if declares {
            self.tags.find_innermost(name.text)
        } else {
            self.tags.find(name.text)
        } {
            Some(tag) if tag.keyword != keyword.text => blame(name, "is another kind of tag"),
            earlier => Ok((Some(name), earlier.map(|tag| tag.ty))),
        }
    }

    fn declare_tag(&mut self, keyword: &Token<'a>, name: Option<&Token<'a>>, ty: Type) {
        if let Some(name) = name {
            let keyword = keyword.text;
            self.tags.declare(name.text, Tag { keyword, ty });
        }
    }

    pub(super) fn record(&mut self, keyword: &'a Token<'a>) -> Parsed<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let (name, earlier) = self.tag(keyword)?;
        let ty = earlier.unwrap_or_else(|| {
            let tag = name.map_or("{...}".into(), Token::spelling);
            let spelling = format!("{} {tag}", keyword.spelling());
            let ty = self
                .tree
                .types
                .declare_record(spelling, keyword.text == b"union");
            self.declare_tag(keyword, name, ty);
            ty
        });
        if !self.eat("{") {
            return Ok(ty);
        }
        let mut members = Vec::new();
        while !self.at("}") {
            self.member_declaration(&mut members)?;
        }
        let limit = self.packing.limit_at(self.position);
        self.advance();
        self.attributes(&mut attributes)?;

        let span = name.unwrap_or(keyword).span();
        let Kind::Record(id) = self.types()[ty] else {
            unreachable!("the tag names a record")
        };
        if self.types().records[id].size.is_some() {
            return fail(
                span,
                format!("`{}` is defined twice", self.types().describe(ty)),
            );
        }
        let is_flexible = |member: &MemberDeclaration| self.types().size(member.ty).is_none();
        if members.iter().rev().skip(1).any(is_flexible) {
            return fail(span, "only the last member can be an array with no length");
        }
        members
            .iter_mut()
            .for_each(|member| member.packed |= attributes.packed);
        let types = &mut self.tree.types;
        types.records[id].is_transparent = attributes.transparent;
        types.records[id].may_alias = attributes.may_alias;
        let align = attributes.align.unwrap_or(1);
        types
            .lay_out(id, members, align, limit)
            .or_else(|why| fail(span, why))?;
        Ok(ty)
    }

    fn member_declaration(&mut self, members: &mut Vec<MemberDeclaration>) -> Parsed<()> {
        if self.eat(";") || self.static_assertion()? {
            return Ok(());
        }
        if !self.starts_specifiers(self.peek()) && !self.at_attribute() && !self.at_identifier() {
            return self.expected("a member");
        }
        let first = self.position;
        let specifiers = self.specifiers()?;
        if self.eat(";") {
            let is_untagged = |name: &str| name.ends_with("{...}");
            let is_written_here = self.tokens[first..self.position]
                .iter()
                .any(|t| t.text == b"{");
            if self
                .types()
                .record(specifiers.ty)
                .is_some_and(|record| is_untagged(&record.name))
                && is_written_here
            {
                let Attributes { align, packed, .. } = specifiers.attributes;
                let (name, ty) = (String::new(), specifiers.ty);
                members.push(MemberDeclaration {
                    name,
                    ty,
                    bit_width: None,
                    align,
                    packed,
                });
            }
            return Ok(());
        }
        loop {
            let span = self.here();
            let declarator = self.declarator(&specifiers)?;
            members.push(self.member(declarator, span)?);
            if !self.eat(",") {
                return if self.at("}") {
                    Ok(())
                } else {
                    self.expect(";")
                };
            }
        }
    }

    fn member(&mut self, declarator: Declarator<'a>, span: Span) -> Parsed<MemberDeclaration> {
        let Declarator {
            name,
            ty,
            mut attributes,
            ..
        } = declarator;
        let mut bit_width = None;
        if self.eat(":") {
            let (width, _) = self.integer_constant()?;
            let most = match self.types()[ty] {
                Kind::Bool => 1,
                Kind::Int(integer) => integer.width,
                _ => return fail(span, "a bit-field must have an integer type"),
            };
            if !(i128::from(name.is_some())..=most.into()).contains(&width) {
                return fail(span, format!("this bit-field cannot have {width} bits"));
            }
            bit_width = Some(width as u8);
            self.attributes(&mut attributes)?;
        } else if name.is_none() {
            return self.expected("a name");
        }
        if self.types().has_variable_size(ty) {
            return fail(span, "a member cannot be an array of variable length");
        }
        let is_flexible = matches!(self.types()[ty], Kind::Array(_, Length::Unstated));
        if !is_flexible {
            self.require_complete(ty, span)?;
        }
        let name = name.map_or_else(String::new, Token::spelling);
        Ok(MemberDeclaration {
            name,
            ty,
            bit_width,
            align: attributes.align,
            packed: attributes.packed,
        })
    }

    /// An enumeration is its underlying integer type, but is not compatible with another.
    pub(super) fn enumeration(&mut self, keyword: &'a Token<'a>) -> Parsed<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let (name, earlier) = self.tag(keyword)?;
        let mut fixed = None;
        if self.at(":") && self.starts_specifiers(self.ahead(1)) {
            self.advance();
            fixed = Some(self.specifiers()?.ty.unqualified());
            if !fixed.is_some_and(|ty| self.types().is_integer(ty)) {
                return fail(keyword.span(), "an enumeration must have an integer type");
            }
        }
        let ty = if self.eat("{") {
            let enumerators = self.enumerators(fixed)?;
            self.attributes(&mut attributes)?;
            let narrow = attributes.packed || self.dialect.short_enums;
            let mut ty = fixed.unwrap_or_else(|| self.fitting_type(&enumerators, narrow));
            ty.enumeration =
                NonZeroU32::new(FxBuildHasher.hash_one(enumerators[0].0.text) as u32 | 1);
            for (name, number) in enumerators
                .into_iter()
                .filter(|&(_, n)| !Integer::INT.holds(n))
            {
                self.declare_enumerator(name, number, ty);
            }
            self.retype(ty, &mut attributes)?
        } else if let Some(ty) = earlier {
            return Ok(ty);
        } else if let Some(ty) = fixed {
            ty
        } else {
            return Ok(self.intern(Kind::Int(Integer::INT.unsigned())));
        };
        self.declare_tag(keyword, name, ty);
        Ok(ty)
    }

    fn enumerators(&mut self, fixed: Option<Type>) -> Parsed<Vec<(&'a Token<'a>, i128)>> {
        let mut enumerators = Vec::new();
        let mut number = 0;
        loop {
            let name = self.identifier()?;
            self.require_new(name)?;
            self.skip_attributes()?;
            if self.eat("=") {
                number = self.integer_constant()?.0;
            }
            enumerators.push((name, number));
            let ty = match fixed {
                Some(ty) => ty,
                None if Integer::INT.holds(number) => self.types().int,
                None => self.fitting_type(&[(name, number)], false),
            };
            self.declare_enumerator(name, number, ty);
            number = number.wrapping_add(1);
            if !self.eat(",") || self.at("}") {
                self.expect("}")?;
                return Ok(enumerators);
            }
        }
    }

    fn fitting_type(&mut self, enumerators: &[(&Token, i128)], narrow: bool) -> Type {
        let signed = enumerators.iter().any(|&(_, number)| number < 0);
        let fits = |&width: &u8| {
            let integer = Integer::of_width(width, signed, self.types().target);
            (narrow || width >= 32) && enumerators.iter().all(|&(_, number)| integer.holds(number))
        };
        let width = [8, 16, 32].into_iter().find(fits).unwrap_or(64);
        self.tree.types.integer(width, signed)
    }

    fn declare_enumerator(&mut self, name: &'a Token<'a>, number: i128, ty: Type) {
        let meaning = Meaning::Enumerator(self.wrapped(number, ty), ty);
        self.names.declare(name.text, meaning);
    }
}
