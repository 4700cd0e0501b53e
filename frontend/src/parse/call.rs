//! Calls, and the functions that a call declares.

use super::{Meaning, Parsed, Parser, blame, fail};
use crate::commands::Dialect;
use crate::library;
use crate::text::{Token, plain_unit};
use crate::tree::{Definition, ExprId, ExprKind, SymbolId};
use crate::types::{Kind, Prototype, Type};
use fpverify_cfa::{FileId, Span};
use std::rc::Rc;

impl<'a> Parser<'a> {
    pub(super) fn call(
        &mut self,
        callee: ExprId,
        mut arguments: Vec<ExprId>,
        span: Span,
    ) -> Parsed<ExprId> {
        let callee = self.value(callee)?;
        if let Some(refusal) = self.opaque(&[callee], span) {
            return Ok(self.leave_out(refusal, &arguments));
        }
        let target = self.types().pointee(self.ty(callee));
        let Some(own) = target.and_then(|ty| self.types().prototype(ty)) else {
            let ty = self.types().describe(self.ty(callee));
            return fail(span, format!("`{ty}` is not a function"));
        };
        if own.is_stated && !own.takes(arguments.len()) {
            let (named, given) = (own.parameters.len(), arguments.len());
            let least = if own.variadic { "at least " } else { "" };
            let plural = if named == 1 { "" } else { "s" };
            return fail(
                span,
                format!("this function takes {least}{named} argument{plural}, not {given}"),
            );
        }
        for (position, argument) in arguments.iter_mut().enumerate() {
            let ty = match own.parameters.get(position).filter(|_| own.is_stated) {
                Some(&ty) => ty,
                None => {
                    let ty = self.tree.types.promoted_argument(self.ty(*argument));
                    let described = self.types().describe(ty);
                    self.tree.syntax.unconverted_arguments.push(described);
                    ty
                }
            };
            let is_transparent = self
                .types()
                .record(ty)
                .is_some_and(|own| own.is_transparent);
            let union = is_transparent
                .then(|| self.union_of(*argument, ty, span))
                .flatten();
            *argument = self.assigned(union.unwrap_or(*argument), ty)?;
        }
        self.require_complete_or_void(own.result, span)?;
        Ok(self.make(ExprKind::Call(callee, arguments.into()), own.result, span))
    }

    /// A use of a symbol. An undefined function is looked up in the library.
    pub(super) fn use_symbol(&mut self, id: SymbolId, ty: Type, span: Span) -> ExprId {
        let symbol = &self.tree.symbols[id];
        if symbol.library_type.is_none()
            && matches!(symbol.definition, Definition::None)
            && self.types().is_function(ty)
        {
            self.tree.symbols[id].library_type = Some(self.library_type(&symbol.name.clone()));
        }
        self.make(ExprKind::Symbol(id), ty, span)
    }

    fn library_type(&mut self, name: &str) -> Option<Type> {
        let declaration = library::declaration(name)?;
        let unit = plain_unit(declaration.as_bytes(), FileId::default()).ok()?;
        let mut parser = Parser::new(&unit, Dialect::of(self.types().target), self.tree);
        let specifiers = parser.specifiers().ok()?;
        Some(parser.declarator(&specifiers).ok()?.ty).filter(|&ty| self.types().is_function(ty))
    }

    /// Calls a function that the compiler knows without a declaration.
    pub(super) fn call_library(
        &mut self,
        name: String,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> Parsed<ExprId> {
        let ty = self
            .library_type(&name)
            .expect("the library has this function");
        let token = Token {
            file: span.file,
            start: span.focus,
            end: span.end,
            ..*self.peek()
        };
        let callee = self.external(name, &token, ty);
        let callee = self.use_symbol(callee, ty, span);
        let arguments = arguments
            .into_iter()
            .map(|id| self.value(id))
            .collect::<Parsed<_>>()?;
        self.call(callee, arguments, span)
    }

    /// Declares a function at its call: as the library has it, or else as `int name()`.
    pub(super) fn implicit_function(
        &mut self,
        name: &'a Token<'a>,
        link_name: String,
    ) -> Parsed<ExprId> {
        let ty = self.library_type(&link_name).unwrap_or_else(|| {
            let unstated = Prototype {
                result: self.types().int,
                ..Prototype::default()
            };
            self.intern(Kind::Function(Rc::new(unstated)))
        });
        let id = self.external(link_name, name, ty);
        if !self.types().is_function(self.tree.symbols[id].ty) {
            return blame(name, "is not a function");
        }
        self.names.declare(name.text, Meaning::Implicit(id, ty));
        self.tree.syntax.type_warnings += 1;
        Ok(self.use_symbol(id, ty, name.span()))
    }
}
