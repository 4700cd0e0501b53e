//! Declarators, named or abstract.

use super::attribute::Attributes;
use super::specifier::Specifiers;
use super::{MAX_TYPE_DEPTH, Meaning, Parsed, Parser, blame, fail};
use crate::text::Token;
use crate::tree::{ExprId, ExprKind, Local, LocalId, Operator};
use crate::types::{Kind, Length, MAX_OBJECT_BYTES, Prototype, Type};
use fpverify_cfa::{Dimensions, Span};
use std::rc::Rc;

pub(super) struct Declarator<'a> {
    pub name: Option<&'a Token<'a>>,
    pub ty: Type,
    pub attributes: Attributes<'a>,
    /// Present if it declares a function with a parameter list of its own.
    pub parameters: Option<Parameters<'a>>,
}

#[derive(Clone, Default)]
pub(super) struct Parameters<'a> {
    pub list: Vec<Parameter<'a>>,
    /// The assignments of their variable array lengths.
    pub lengths: Vec<ExprId>,
    /// Those that are written with a variable length, by name.
    pub shapes: Vec<(String, Dimensions)>,
    variadic: bool,
    pub is_stated: bool,
}

#[derive(Clone)]
pub(super) struct Parameter<'a> {
    pub name: Option<&'a Token<'a>>,
    pub local: LocalId,
    /// The type as written, if it is an array of constant length.
    pub array: Option<Type>,
}

enum Derivation<'a> {
    /// The type carries only the pointer's qualifiers.
    Pointer(Type),
    Array(Length),
    Function(Parameters<'a>),
}

impl<'a> Parser<'a> {
    pub(super) fn declarator(&mut self, specifiers: &Specifiers<'a>) -> Parsed<Declarator<'a>> {
        let span = self.here();
        let mut attributes = specifiers.attributes;
        let mut derivations = Vec::new();
        let name = self.derivations(&mut derivations, &mut attributes)?;
        if self.eat("__asm__") || self.at_soft("asm") && self.eat("asm") {
            attributes.link_name = Some(self.ahead(1));
            self.skip_group()?;
        }
        self.attributes(&mut attributes)?;

        let span = name.map_or(span, Token::span);
        let mut ty = self.retype(specifiers.ty, &mut attributes)?;
        ty.may_alias |= attributes.may_alias;
        let mut parameters = None;
        for derivation in derivations.into_iter().rev() {
            ty = self.derive(ty, &derivation, span)?;
            parameters = match derivation {
                Derivation::Function(list) => Some(list),
                _ => None,
            };
        }
        Ok(Declarator {
            name,
            ty,
            attributes,
            parameters,
        })
    }

    /// Collects the derivations from the name outwards.
    fn derivations(
        &mut self,
        derivations: &mut Vec<Derivation<'a>>,
        attributes: &mut Attributes<'a>,
    ) -> Parsed<Option<&'a Token<'a>>> {
        let mut pointers = Vec::new();
        self.attributes(attributes)?;
        while self.eat("*") {
            pointers.push(Derivation::Pointer(self.qualifiers(attributes)?));
        }
        let name = if self.at_identifier() {
            Some(self.advance())
        } else if self.at_inner_declarator()? {
            self.parenthesized(|parser| parser.derivations(derivations, attributes))?
        } else {
            None
        };
        loop {
            if self.at("[") && self.at_attribute() {
                self.attributes(attributes)?;
            } else if self.eat("[") {
                derivations.push(Derivation::Array(self.array_length()?));
                self.expect("]")?;
            } else if self.at("(") {
                let list = self.parenthesized(|parser| parser.scoped(Self::parameters))?;
                derivations.push(Derivation::Function(list));
            } else {
                derivations.extend(pointers.into_iter().rev());
                return Ok(name);
            }
        }
    }

    /// Whether a parenthesis is next that does not start a parameter list.
    fn at_inner_declarator(&mut self) -> Parsed<bool> {
        let start = self.position;
        if !self.eat("(") {
            return Ok(false);
        }
        while self.eat("__attribute__") {
            self.skip_group()?;
        }
        let lists = self.at(")") || self.at("...") || self.starts_specifiers(self.peek());
        self.position = start;
        Ok(!lists)
    }

    fn qualifiers(&mut self, attributes: &mut Attributes<'a>) -> Parsed<Type> {
        let mut qualifiers = Type::default();
        loop {
            self.attributes(attributes)?;
            match self.peek().text {
                b"const" => qualifiers.is_const = true,
                b"volatile" => qualifiers.is_volatile = true,
                b"restrict" => qualifiers.is_restrict = true,
                b"_Atomic" => qualifiers.is_atomic = true,
                b"static" => {}
                _ => return Ok(qualifiers),
            }
            self.advance();
        }
    }

    fn array_length(&mut self) -> Parsed<Length> {
        self.qualifiers(&mut Attributes::default())?;
        let size_t = self.types().size_t;
        if self.at("]") {
            return Ok(Length::Unstated);
        }
        if self.ahead(1).text == b"]" && self.eat("*") {
            return Ok(Length::Variable(self.hidden_local(size_t, self.here())));
        }
        let length = self.nested(Self::assignment)?;
        let length = self.value(length)?;
        let (ty, span) = (self.ty(length), self.expr(length).span);
        if !self.types().is_integer(ty) {
            return fail(span, "the length of an array must be an integer");
        }
        match self.integer_value(length).map(u64::try_from) {
            Some(Ok(length)) => return Ok(Length::Fixed(length)),
            Some(Err(_)) => return fail(span, "the length of this array is negative"),
            None => {}
        }
        let bound = self.make(ExprKind::Bound(length), ty, span);
        let mut count = self.convert(bound, size_t);
        if self.types().is_signed(ty) {
            let zero = self.integer(0, ty, span);
            let is_negative = self.binary(Operator::Lt, bound, zero, span)?;
            let refusal = self.unsupported("an array of negative length", size_t, span);
            count = self.make(
                ExprKind::Conditional(is_negative, refusal, count),
                size_t,
                span,
            );
        }
        let count = self.make(ExprKind::Sequence(length, count), size_t, span);
        let holder = self.hidden_local(size_t, span);
        let target = self.make(ExprKind::Local(holder), size_t, span);
        let assignment = self.make(ExprKind::Assign(target, count), size_t, span);
        self.lengths.push(assignment);
        Ok(Length::Variable(holder))
    }

    fn parameters(&mut self) -> Parsed<Parameters<'a>> {
        let mut parameters = Parameters::default();
        let is_old_style = self.at_identifier()
            && !self.starts_specifiers(self.peek())
            && matches!(self.ahead(1).text, b"," | b")");
        if self.at(")") {
            return Ok(parameters);
        }
        parameters.is_stated = !is_old_style;
        let mark = self.lengths.len();
        loop {
            if self.eat("...") {
                parameters.variadic = true;
                break;
            }
            let span = self.here();
            if !self.starts_specifiers(self.peek()) && !self.at_identifier() && !self.at_attribute()
            {
                return self.expected("a parameter");
            }
            let specifiers = self.specifiers()?;
            let first = self.position;
            let Declarator { name, ty, .. } = self.declarator(&specifiers)?;
            if self.types().is_void(ty) {
                if name.is_none() && parameters.list.is_empty() && self.at(")") {
                    break;
                }
                return fail(span, "a parameter cannot be `void`");
            }
            let array = self
                .types()
                .array(ty)
                .and(self.types().size(ty))
                .map(|_| ty);
            let dimensions = self.dimensions(ty);
            // `a[restrict]` qualifies the pointer that the array stands for.
            let written = self.tokens[first..self.position]
                .iter()
                .map(|token| token.text);
            let mut bracket = written
                .skip_while(|&text| text != b"[")
                .take_while(|&text| text != b"]");
            let mut ty = self.adjusted(ty);
            ty.is_restrict |= bracket.any(|text| text == b"restrict");
            let local = self.tree.locals.push(Local {
                name: name.map_or_else(String::new, Token::spelling),
                ty,
                align: self.tree.types.align(ty),
                span: name.map_or(span, Token::span),
            });
            if let Some(name) = name {
                self.require_new(name)?;
                self.names.declare(name.text, Meaning::Local(local));
            }
            if !dimensions.is_empty() {
                parameters
                    .shapes
                    .push((self.tree.locals[local].name.clone(), dimensions));
            }
            parameters.list.push(Parameter { name, local, array });
            if !self.eat(",") {
                break;
            }
        }
        parameters.lengths = self.lengths.split_off(mark);
        Ok(parameters)
    }

    /// The lengths in a parameter's type, as far as its size varies.
    fn dimensions(&self, mut ty: Type) -> Dimensions {
        let (types, mut dimensions) = (self.types(), Vec::new());
        if let Some(row) = types
            .pointee(ty)
            .filter(|&row| types.has_variable_size(row))
        {
            dimensions.push(None);
            ty = row;
        }
        while let Some((element, length)) = types.array(ty)
            && (matches!(length, Length::Variable(_)) || types.has_variable_size(element))
        {
            dimensions.push(match length {
                Length::Fixed(length) => Some(length.to_string()),
                Length::Variable(holder) => self
                    .counting_local(holder)
                    .map(|id| self.tree.locals[id].name.clone()),
                Length::Unstated => None,
            });
            ty = element;
        }
        dimensions
    }

    /// The local that alone gives a length that was just parsed.
    fn counting_local(&self, holder: LocalId) -> Option<LocalId> {
        let kind = |id| &self.expr(id).kind;
        self.lengths.iter().rev().find_map(|&assignment| {
            if let ExprKind::Assign(target, value) = *kind(assignment)
                && matches!(*kind(target), ExprKind::Local(id) if id == holder)
                && let ExprKind::Sequence(length, _) = *kind(value)
                && let ExprKind::Read(object) = *kind(length)
                && let ExprKind::Local(count) = *kind(object)
            {
                return Some(count);
            }
            None
        })
    }

    /// The type that a parameter declared with `ty` has.
    pub(super) fn adjusted(&mut self, ty: Type) -> Type {
        match self.types().array(ty) {
            Some((element, _)) => self.tree.types.pointer_to(element),
            None if self.types().is_function(ty) => self.tree.types.pointer_to(ty),
            None => ty,
        }
    }

    fn derive(&mut self, ty: Type, derivation: &Derivation, span: Span) -> Parsed<Type> {
        let derived = match derivation {
            Derivation::Pointer(qualifiers) => {
                self.tree.types.pointer_to(ty).qualified_as(*qualifiers)
            }
            Derivation::Array(length) => self.array_type(ty, *length, span)?,
            Derivation::Function(written) => {
                if matches!(self.types()[ty], Kind::Array(..) | Kind::Function(_)) {
                    return fail(span, "a function cannot return an array or a function");
                }
                let stated = written.list.iter().filter(|_| written.is_stated);
                let parameters = stated.map(|own| self.tree.locals[own.local].ty.unqualified());
                self.intern(Kind::Function(Rc::new(Prototype {
                    result: ty.unqualified(),
                    parameters: parameters.collect(),
                    variadic: written.variadic,
                    is_stated: written.is_stated,
                })))
            }
        };
        if self.types().depth(derived) > MAX_TYPE_DEPTH {
            return fail(
                span,
                format!("this type is deeper than the limit of {MAX_TYPE_DEPTH}"),
            );
        }
        Ok(derived)
    }

    pub(super) fn array_type(&mut self, element: Type, length: Length, span: Span) -> Parsed<Type> {
        self.require_complete(element, span)?;
        let array = self.tree.types.array_of(element, length);
        let limit = MAX_OBJECT_BYTES.min((1 << (self.types().target.pointer_width() - 1)) - 1);
        if self.types().size(array).is_some_and(|size| size > limit) {
            return fail(span, "this array is too large");
        }
        Ok(array)
    }

    pub(super) fn require_complete(&self, ty: Type, span: Span) -> Parsed<()> {
        if self.types().is_complete(ty) {
            return Ok(());
        }
        fail(
            span,
            format!(
                "the size of `{}` is not known here",
                self.types().describe(ty)
            ),
        )
    }

    pub(super) fn require_complete_or_void(&self, ty: Type, span: Span) -> Parsed<()> {
        match self.types().is_void(ty) {
            true => Ok(()),
            false => self.require_complete(ty, span),
        }
    }

    pub(super) fn require_new(&self, name: &Token) -> Parsed<()> {
        match self.names.find_innermost(name.text) {
            None | Some(Meaning::Implicit(..)) => Ok(()),
            _ => blame(name, "is already declared"),
        }
    }
}
