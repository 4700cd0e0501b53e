//! Declarations.

use super::declarator::Declarator;
use super::specifier::{Specifiers, StorageClass};
use super::{Meaning, Parsed, Parser, fail};
use crate::text::{Token, TokenKind};
use crate::tree::{Definition, ExprId, ExprKind, Item, Local, Object, Statement, SymbolId};
use crate::types::{Kind, Length, Type};
use fpverify_cfa::syntax::StatementKind;

impl<'a> Parser<'a> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        if self.eat(";") {
            Ok(())
        } else if self.eat("__asm__") || self.at_soft("asm") && self.eat("asm") {
            self.skip_group()
        } else if self.at_declaration() || self.at_identifier() || self.at("*") || self.at("(") {
            self.declaration()
        } else {
            self.expected("a declaration")
        }
    }

    pub(super) fn at_declaration(&self) -> bool {
        self.starts_specifiers(self.peek())
            || self.at_attribute()
            || self.at("_Static_assert")
            || self.at_soft("static_assert")
    }

    /// Takes a static assertion, if one is next.
    pub(super) fn static_assertion(&mut self) -> Parsed<bool> {
        if !self.at("_Static_assert") && !self.at_soft("static_assert") {
            return Ok(false);
        }
        let keyword = self.advance();
        self.expect("(")?;
        let (holds, _) = self.integer_constant()?;
        let mut message = String::from("static assertion failed");
        if self.eat(",") {
            message += ":";
            while self.peek().kind == TokenKind::String {
                message = message + " " + &self.advance().spelling();
            }
        }
        self.expect(")")?;
        self.expect(";")?;
        if holds == 0 {
            fail(keyword.span(), message)
        } else {
            Ok(true)
        }
    }

    pub(super) fn declaration(&mut self) -> Parsed<()> {
        if self.static_assertion()? {
            return Ok(());
        }
        let (first, mark) = (self.position, self.lengths.len());
        let specifiers = self.specifiers()?;
        let (specifier_tokens, mut names) = (first..self.position, Vec::new());
        self.forget_expressions(first);
        if self.eat(";") {
            return Ok(());
        }
        loop {
            let start = self.position;
            let mut declarator = self.declarator(&specifiers)?;
            self.forget_expressions(start);
            let Some(name) = declarator.name else {
                return self.expected("a name");
            };
            for length in self.lengths.split_off(mark) {
                if self.function.is_none() {
                    return fail(name.span(), "outside a function, a length must be constant");
                }
                self.emit(Statement::Evaluate(length));
            }
            if let Some(parameters) = declarator.parameters.take()
                && specifiers.storage != StorageClass::Typedef
                && (self.at("{") || !parameters.is_stated && self.at_declaration())
            {
                return self.function_definition(name, &specifiers, declarator, parameters);
            }
            if !self.types().is_function(declarator.ty) {
                names.push((name.span(), self.type_class(declarator.ty)));
            }
            self.init_declarator(name, &specifiers, declarator)?;
            if !self.eat(",") {
                break;
            }
        }
        let is_automatic = self.function.is_some() && specifiers.storage == StorageClass::Unstated;
        let kind = match is_automatic {
            true => StatementKind::Declaration,
            false => StatementKind::Static,
        };
        if !names.is_empty() && specifiers.storage != StorageClass::Typedef {
            self.note_declaration(kind, specifier_tokens, names);
        }
        self.expect(";")
    }

    fn init_declarator(
        &mut self,
        name: &'a Token<'a>,
        specifiers: &Specifiers,
        mut declarator: Declarator<'a>,
    ) -> Parsed<()> {
        let mut inferred = None;
        if specifiers.is_inferred && self.eat("=") {
            let value = self.assignment()?;
            let value = self.value(value)?;
            declarator.ty = self.ty(value).qualified_as(specifiers.ty);
            inferred = Some(value);
        }
        let is_function = self.types().is_function(declarator.ty);
        match specifiers.storage {
            StorageClass::Typedef => self.typedef(name, declarator),
            StorageClass::Unstated if self.function.is_some() && !is_function => {
                self.local(name, declarator, inferred)
            }
            storage => {
                let symbol = if self.function.is_some() && storage == StorageClass::Static {
                    self.require_new(name)?;
                    let symbol = self.new_symbol(name, declarator.ty);
                    self.tree
                        .hooks
                        .extend(declarator.attributes.runs_outside_main.then_some(symbol));
                    self.names
                        .declare(name.text, Meaning::Symbol(symbol, declarator.ty));
                    symbol
                } else {
                    self.link(name, storage, &declarator)?
                };
                if let Some(original) = declarator.attributes.alias {
                    self.alias(symbol, original)
                } else if is_function || storage == StorageClass::Extern && !self.at("=") {
                    Ok(())
                } else {
                    self.static_object(name, symbol, &declarator, inferred)
                }
            }
        }
    }

    fn typedef(&mut self, name: &'a Token<'a>, declarator: Declarator) -> Parsed<()> {
        let Declarator {
            mut ty, attributes, ..
        } = declarator;
        match self.names.find_innermost(name.text) {
            Some(Meaning::Typedef(earlier)) if self.types().compatible(earlier, ty) => {}
            _ => self.require_new(name)?,
        }
        if let Some(align) = attributes.align {
            ty.align_log = Some(align.ilog2() as u8);
        }
        if let Kind::Record(id) = self.types()[ty] {
            self.tree.types.records[id].is_transparent |= attributes.transparent;
        }
        self.names.declare(name.text, Meaning::Typedef(ty));
        Ok(())
    }

    /// Takes `= initializer`, if it is there, and completes the type by it.
    fn optional_initializer(
        &mut self,
        ty: &mut Type,
        inferred: Option<ExprId>,
    ) -> Parsed<Option<Vec<Item>>> {
        if let Some(value) = inferred {
            return Ok(Some(vec![Item {
                bit_offset: 0,
                bit_width: None,
                value,
            }]));
        }
        if self.eat("=") {
            self.initializer(ty).map(Some)
        } else {
            Ok(None)
        }
    }

    fn note_constant(&mut self, object: Object, ty: Type, items: Option<&[Item]>) {
        if let Some(&[item]) = items
            && ty.is_const
            && !ty.is_volatile
            && self.types().is_arithmetic(ty)
            && let Some(value) = self.constant(item.value)
        {
            self.tree.constants.insert(object, value);
        }
    }

    fn local(
        &mut self,
        name: &'a Token<'a>,
        declarator: Declarator,
        inferred: Option<ExprId>,
    ) -> Parsed<()> {
        let Declarator {
            mut ty, attributes, ..
        } = declarator;
        let span = name.span();
        self.require_new(name)?;
        let align = self.types().align(ty).max(attributes.align.unwrap_or(1));
        let local = self.tree.locals.push(Local {
            name: name.spelling(),
            ty,
            align,
            span,
        });
        self.names.declare(name.text, Meaning::Local(local));
        let first = self.position;
        let items = self.optional_initializer(&mut ty, inferred)?;
        self.require_complete(ty, span)?;
        // An initializer that names the local must not find the value of its last life.
        if self.tokens[first..self.position]
            .iter()
            .any(|token| token.text == name.text)
        {
            self.emit(Statement::Declare(local, None));
        }
        self.tree.locals[local].ty = ty;
        self.note_constant(Object::Local(local), ty, items.as_deref());
        self.emit(Statement::Declare(local, items));
        self.context().lifetimes.begin(local);
        if attributes.cleanup {
            let object = self.make(ExprKind::Local(local), ty, span);
            let refusal = self.unsupported("the `cleanup` attribute", self.types().void, span);
            self.leave_out(refusal, &[object]);
            self.emit(Statement::Evaluate(refusal));
        }
        Ok(())
    }

    fn static_object(
        &mut self,
        name: &'a Token<'a>,
        id: SymbolId,
        declarator: &Declarator,
        inferred: Option<ExprId>,
    ) -> Parsed<()> {
        let Some(Meaning::Symbol(_, mut ty)) = self.names.find(name.text) else {
            unreachable!("it was just declared")
        };
        if self.types().has_variable_size(ty) {
            return fail(name.span(), "a static array must have a constant length");
        }
        let items = self.optional_initializer(&mut ty, inferred)?;
        self.names.declare(name.text, Meaning::Symbol(id, ty));
        self.note_constant(Object::Static(id), ty, items.as_deref());
        let is_unsupported =
            |item: &Item| matches!(self.expr(item.value).kind, ExprKind::Unsupported(_));
        let definition = match items {
            _ if declarator.attributes.may_start_unset && !ty.is_const => Definition::None,
            Some(items) if items.iter().any(is_unsupported) => Definition::None,
            Some(items) => Definition::Object(items),
            None => Definition::Tentative,
        };
        if let Some((element, Length::Unstated)) = self.types().array(ty) {
            ty = self.tree.types.array_of(element, Length::Fixed(1));
        }
        if self.function.is_some() || self.types().record(ty).is_none() {
            self.require_complete(ty, name.span())?;
        }
        let is_root = self.function.is_none() && !name.in_system_header;
        let symbol = &mut self.tree.symbols[id];
        symbol.align = symbol.align.max(declarator.attributes.align.unwrap_or(1));
        symbol.is_root |= is_root;
        self.define(id, name, ty, definition, declarator.attributes.weak)
    }
}
