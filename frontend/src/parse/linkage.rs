//! The symbols that names stand for, within a file and across files.

use super::declarator::Declarator;
use super::specifier::StorageClass;
use super::{Meaning, Parsed, Parser, blame, fail};
use crate::text::Token;
use crate::text::unescape;
use crate::tree::{Definition, Symbol, SymbolId};
use crate::types::Type;

impl<'a> Parser<'a> {
    /// Records a definition, unless a stronger one exists.
    pub(super) fn define(
        &mut self,
        id: SymbolId,
        name: &Token,
        ty: Type,
        definition: Definition,
        is_weak: bool,
    ) -> Parsed<()> {
        let size = |ty| self.tree.types.size(ty);
        let symbol = &self.tree.symbols[id];
        let replaces = match (&symbol.definition, &definition) {
            (Definition::None, _) => true,
            (Definition::Tentative, Definition::Tentative) => size(ty) > size(symbol.ty),
            (_, _) if is_weak => false,
            (_, _) if symbol.is_weak => true,
            (_, Definition::Tentative) => false,
            (Definition::Tentative, _) => true,
            // That is an error only if it is used. What the second definition writes still counts.
            _ if self.defined.insert(id) => {
                self.tree.clashes.push((id, name.span()));
                let is_root = symbol.is_root;
                let second = Symbol::new(String::new(), ty, name.span(), definition);
                self.tree.symbols.push(Symbol { is_root, ..second });
                return Ok(());
            }
            _ => return blame(name, "is defined twice"),
        };
        if replaces {
            self.defined.insert(id);
            let symbol = &mut self.tree.symbols[id];
            (symbol.definition, symbol.ty, symbol.span) = (definition, ty, name.span());
            symbol.is_weak = is_weak;
        }
        Ok(())
    }

    pub(super) fn alias(&mut self, id: SymbolId, original: &Token) -> Parsed<()> {
        let name = Self::link_name(original);
        let internal = self.internals.get(name.as_bytes()).copied();
        let ty = self.tree.symbols[id].ty;
        let target = internal.unwrap_or_else(|| self.external(name, original, ty));
        let target = self.tree.original(target);
        let is_function = |ty| self.types().is_function(ty);
        if target == id || is_function(ty) != is_function(self.tree.symbols[target].ty) {
            return fail(original.span(), "this cannot be the original of the alias");
        }
        self.define(id, original, ty, Definition::Alias(target), true)
    }

    fn link_name(string: &Token) -> String {
        let units = unescape(string.text, 32).unwrap_or_default();
        units.into_iter().filter_map(char::from_u32).collect()
    }

    pub(super) fn new_symbol(&mut self, name: &Token, ty: Type) -> SymbolId {
        self.tree.symbols.push(Symbol::new(
            name.spelling(),
            ty,
            name.span(),
            Definition::None,
        ))
    }

    pub(super) fn external(&mut self, name: String, token: &Token, ty: Type) -> SymbolId {
        if let Some(&id) = self.tree.externals.get(&name) {
            return id;
        }
        let id = self.new_symbol(token, ty);
        if token.text != name.as_bytes() {
            self.tree.symbols[id].name.clone_from(&name);
        }
        self.tree.externals.insert(name, id);
        id
    }

    /// Declares a name with linkage, and finds or makes its symbol.
    pub(super) fn link(
        &mut self,
        name: &'a Token<'a>,
        storage: StorageClass,
        declarator: &Declarator,
    ) -> Parsed<SymbolId> {
        let mut ty = declarator.ty;
        let conflict = || blame(name, "was declared with another type");
        let mut known = self.internals.get(name.text).copied();
        match (
            self.names.find_innermost(name.text),
            self.names.find(name.text),
        ) {
            (Some(Meaning::Symbol(id, earlier)), _) => {
                if !self.types().compatible(earlier, ty) {
                    return conflict();
                }
                ty = self.types().composite(earlier, ty);
                known = known.or((storage != StorageClass::Static).then_some(id));
            }
            (None, Some(Meaning::Symbol(_, outer))) if self.types().compatible(outer, ty) => {
                ty = self.types().composite(outer, ty);
            }
            _ => self.require_new(name)?,
        }
        // The C library renames its own functions to variants that mean the same.
        let link_name = declarator
            .attributes
            .link_name
            .filter(|_| self.tree.real_library || !name.in_system_header);
        let link_name = link_name
            .map(Self::link_name)
            .filter(|name| !name.is_empty());
        let id = match known {
            Some(id) => id,
            None if storage == StorageClass::Static => {
                let id = self.new_symbol(name, ty);
                self.internals.insert(name.text, id);
                id
            }
            None => self.external(link_name.unwrap_or_else(|| name.spelling()), name, ty),
        };
        let (types, symbol) = (&self.tree.types, &mut self.tree.symbols[id]);
        if types.is_function(symbol.ty) != types.is_function(ty) {
            return conflict();
        }
        if matches!(symbol.definition, Definition::None) {
            symbol.ty = types.composite(symbol.ty, ty);
            symbol.is_weak |= declarator.attributes.weak;
            symbol.inlining = symbol.inlining.max(declarator.attributes.inlining);
        }
        if types.is_function(ty) {
            symbol.never_returns |= declarator.attributes.never_returns;
            symbol.align = symbol.align.max(declarator.attributes.align.unwrap_or(1));
        }
        if declarator.attributes.runs_outside_main {
            self.tree.hooks.push(id);
        }
        self.names.declare(name.text, Meaning::Symbol(id, ty));
        Ok(id)
    }
}
