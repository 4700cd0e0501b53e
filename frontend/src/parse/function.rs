//! Function definitions, and what their statements share.

use super::clause::Subject;
use super::declarator::{Declarator, Parameter, Parameters};
use super::lifetime::Lifetimes;
use super::specifier::{Specifiers, StorageClass};
use super::switch::OpenSwitch;
use super::{Meaning, Parsed, Parser, blame, fail};
use crate::text::Token;
use crate::tree::{Case, Definition, FunctionDefinition, LabelId, Statement};
use crate::types::{Kind, Prototype, Type};
use fpverify_cfa::Span;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(super) struct FunctionContext<'a> {
    pub name: &'a Token<'a>,
    pub prototype: Rc<Prototype>,
    pub statements: Vec<Statement>,
    pub labels: FxHashMap<&'a [u8], LabelId>,
    /// Each use of a named label.
    pub label_uses: Vec<(LabelId, &'a Token<'a>)>,
    /// The labels whose address is taken: the address of each is its position plus one.
    pub addressed: Vec<LabelId>,
    /// Where each `goto *` continues, and with what.
    pub computed_gotos: Vec<(LabelId, crate::tree::ExprId)>,
    pub break_to: Option<LabelId>,
    pub continue_to: Option<LabelId>,
    pub switch: Option<OpenSwitch>,
    pub lifetimes: Lifetimes,
}

impl<'a> Parser<'a> {
    pub(super) fn context(&mut self) -> &mut FunctionContext<'a> {
        self.function
            .as_mut()
            .expect("statements are parsed only within a function")
    }

    pub(super) fn emit(&mut self, statement: Statement) {
        self.context().statements.push(statement);
    }

    pub(super) fn emit_unsupported(&mut self, name: &str, span: Span) {
        let refusal = self.unsupported(name, self.types().void, span);
        self.emit(Statement::Evaluate(refusal));
    }

    pub(super) fn function_definition(
        &mut self,
        name: &'a Token<'a>,
        specifiers: &Specifiers,
        mut declarator: Declarator<'a>,
        mut parameters: Parameters<'a>,
    ) -> Parsed<()> {
        if !parameters.is_stated {
            self.scoped(|parser| parser.old_style_declarations(&mut parameters))?;
        }
        if self.function.is_some() {
            let opaque = self.opaque_type("a nested function", 1);
            let local = self.hidden_local(opaque, name.span());
            self.names.declare(name.text, Meaning::Local(local));
            return self.skip_operands();
        }
        let id = self.link(name, specifiers.storage, &declarator)?;
        // A library's header may offer a faster body of a function that has a model.
        let is_offer = name.in_system_header
            && specifiers.is_inline
            && specifiers.storage != StorageClass::Static;
        if is_offer && crate::library::declaration(&name.spelling()).is_some() {
            return self.skip_group();
        }
        if let Some(Meaning::Symbol(_, composite)) = self.names.find(name.text) {
            declarator.ty = composite;
        }
        let mut prototype = self
            .types()
            .prototype(declarator.ty)
            .expect("it has parameters");
        if !prototype.is_stated {
            let declared = parameters
                .list
                .iter()
                .map(|own| self.tree.locals[own.local].ty);
            let promoted = declared.map(|ty| self.tree.types.promoted_argument(ty.unqualified()));
            prototype = Rc::new(Prototype {
                parameters: promoted.collect(),
                ..(*prototype).clone()
            });
        }
        self.check_parameters(name, &prototype, &parameters)?;
        let ty = self.intern(Kind::Function(prototype.clone()));
        if self
            .entry
            .is_some_and(|entry| entry.as_bytes() == name.text)
        {
            let (prototype, parameters) = (prototype.clone(), parameters.clone());
            self.subject = Some(Subject {
                name,
                prototype,
                parameters,
            });
        }
        let definition = Definition::Function(Box::new(
            self.function_body(name, ty, prototype, parameters)?,
        ));
        self.tree.symbols[id].is_root |= !name.in_system_header;
        let is_shared_inline = specifiers.is_inline && specifiers.storage != StorageClass::Static;
        self.define(
            id,
            name,
            ty,
            definition,
            is_shared_inline || declarator.attributes.weak,
        )
    }

    pub(super) fn function_body(
        &mut self,
        name: &'a Token<'a>,
        ty: Type,
        prototype: Rc<Prototype>,
        mut parameters: Parameters<'a>,
    ) -> Parsed<FunctionDefinition> {
        self.function = Some(FunctionContext {
            name,
            prototype,
            statements: parameters
                .lengths
                .drain(..)
                .map(Statement::Evaluate)
                .collect(),
            labels: FxHashMap::default(),
            label_uses: Vec::new(),
            addressed: Vec::new(),
            computed_gotos: Vec::new(),
            break_to: None,
            continue_to: None,
            switch: None,
            lifetimes: Lifetimes::default(),
        });
        self.scoped(|parser| {
            for &Parameter { name, local, .. } in &parameters.list {
                name.inspect(|name| parser.names.declare(name.text, Meaning::Local(local)));
            }
            parser.block_items()
        })?;
        let end = self.since(self.position - 1);
        self.dispatch_computed_gotos(end);
        let context = self.function.take().expect("it was just set");
        if let Some((_, label)) = context
            .label_uses
            .iter()
            .find(|&&(id, _)| !self.tree.labels[id])
        {
            return fail(
                label.span(),
                format!("there is no label `{}`", label.spelling()),
            );
        }

        Ok(FunctionDefinition {
            ty,
            shapes: parameters.shapes,
            parameters: parameters
                .list
                .into_iter()
                .map(|own| (own.local, own.array))
                .collect(),
            statements: context.statements,
            end,
            wrapping: self.dialect.wrapping,
        })
    }

    fn check_parameters(
        &self,
        name: &Token,
        prototype: &Prototype,
        own: &Parameters,
    ) -> Parsed<()> {
        let types = self.types();
        let receives = |(&passed, own): (&Type, &Parameter)| {
            let declared = self.tree.locals[own.local].ty;
            types.compatible(passed, declared.unqualified())
                || types.is_arithmetic(passed) && types.is_arithmetic(declared)
        };
        if prototype.parameters.len() != own.list.len()
            || !prototype.parameters.iter().zip(&own.list).all(receives)
        {
            return fail(
                name.span(),
                "these parameters differ from those declared before",
            );
        }
        let mut passed = prototype.parameters.iter().chain([&prototype.result]);
        passed.try_for_each(|&ty| self.require_complete_or_void(ty, name.span()))
    }

    fn old_style_declarations(&mut self, parameters: &mut Parameters<'a>) -> Parsed<()> {
        let mark = self.lengths.len();
        while !self.at("{") {
            let specifiers = self.specifiers()?;
            loop {
                let Declarator { name, ty, .. } = self.declarator(&specifiers)?;
                let Some(name) = name else {
                    return self.expected("a parameter or `{`");
                };
                let is_named = |own: &&Parameter| own.name.is_some_and(|own| own.text == name.text);
                let Some(&Parameter { local: id, .. }) = parameters.list.iter().find(is_named)
                else {
                    return blame(name, "is not a parameter");
                };
                let ty = self.adjusted(ty);
                self.require_complete(ty, name.span())?;
                let local = &mut self.tree.locals[id];
                (local.ty, local.align) = (ty, self.tree.types.align(ty));
                self.names.declare(name.text, Meaning::Local(id));
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        parameters.lengths = self.lengths.split_off(mark);
        Ok(())
    }

    /// Appends a switch over the labels whose address is taken, for each `goto *`.
    fn dispatch_computed_gotos(&mut self, end: Span) {
        let gotos = std::mem::take(&mut self.context().computed_gotos);
        if gotos.is_empty() {
            return;
        }
        let (default, past) = (self.new_label(), self.new_label());
        let width = self.types().target.pointer_width();
        self.emit(Statement::Goto(past, end));
        for (label, value) in gotos {
            let cases = self
                .context()
                .addressed
                .iter()
                .zip(1..)
                .map(|(&label, address)| {
                    let address = fpverify_cfa::Value::int(width, address);
                    Case {
                        low: address,
                        high: address,
                        label,
                        span: end,
                    }
                });
            let cases = cases.collect();
            self.place_label(label, end);
            self.emit(Statement::Switch {
                value,
                cases,
                default,
            });
        }
        self.place_label(default, end);
        self.emit_unsupported("a jump to an address that is no label", end);
        self.place_label(past, end);
    }
}
