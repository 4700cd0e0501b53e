//! The program that is being built, and the address of each symbol in it.

use super::journal::Journal;
use super::puns::Puns;
use crate::library::{self, Intrinsic};
use crate::purity::Purity;
use crate::tree::{Definition, Expr, ExprKind, Symbol, SymbolId, Tree};
use crate::types::{Exporter, Type};
use fpverify_cfa::{
    CType, Function, Global, GlobalId, Initializer, Operand, Program, Span, TypeId, Value, Variable,
};
use rustc_hash::FxHashMap;

/// The program that is being built.
pub(super) struct Linker<'a> {
    pub tree: &'a Tree,
    pub program: &'a mut Program,
    exporter: Exporter,
    pub addresses: FxHashMap<SymbolId, Operand>,
    /// The symbols that have an address and still lack their content.
    pub queue: Vec<SymbolId>,
    pub strings: FxHashMap<(&'a [u32], Type), GlobalId>,
    /// For each weak symbol that no file defines, the input that says whether another does.
    pub presences: FxHashMap<SymbolId, GlobalId>,
    /// Whether the program can see the exception flags.
    pub shows_flags: bool,
    /// Whether the tree holds models of the library.
    pub is_model: bool,
    pub puns: Puns,
    pub purity: Purity,
    pub journal: &'a mut Journal,
}

/// What a call of this function does in place. A program's own definition wins, but for an error.
pub(super) fn intrinsic_of(symbol: &Symbol) -> Option<Intrinsic> {
    match symbol.definition {
        Definition::None => symbol
            .library_type
            .and_then(|_| library::intrinsic(&symbol.name)),
        Definition::Function(_) if library::is_error_function(&symbol.name) => {
            Some(Intrinsic::Fail(fpverify_cfa::Check::ErrorCall))
        }
        Definition::Function(_) if library::reports_assertion(&symbol.name) => {
            Some(Intrinsic::Fail(fpverify_cfa::Check::Assertion))
        }
        _ => None,
    }
}

impl<'a> Linker<'a> {
    pub fn new(tree: &'a Tree, program: &'a mut Program, journal: &'a mut Journal) -> Self {
        let (addresses, strings) = Default::default();
        Self {
            tree,
            program,
            exporter: Exporter::default(),
            addresses,
            queue: Vec::new(),
            strings,
            presences: FxHashMap::default(),
            shows_flags: false,
            is_model: false,
            puns: Puns::default(),
            purity: Purity::default(),
            journal,
        }
    }

    pub fn export(&mut self, ty: Type) -> TypeId {
        self.exporter
            .export(&self.tree.types, ty, &mut self.program.types)
    }

    pub fn share(&mut self, ty: CType) -> TypeId {
        self.exporter.share(ty, &mut self.program.types)
    }

    pub fn variable(&mut self, name: &str, ty: Type, span: Span) -> Variable {
        Variable {
            name: name.into(),
            ty: self.export(ty),
            span,
        }
    }

    /// The type that a function really has, if more is known than its declaration.
    pub fn true_type(&self, symbol: &Symbol) -> Option<Type> {
        match &symbol.definition {
            Definition::Function(definition) => Some(definition.ty),
            _ if intrinsic_of(symbol).is_some_and(Intrinsic::takes_any_type) => None,
            _ => symbol.library_type.flatten(),
        }
    }

    pub fn address(&mut self, id: SymbolId) -> Operand {
        let id = self.tree.original(id);
        if let Some(&address) = self.addresses.get(&id) {
            return address;
        }
        let symbol = &self.tree.symbols[id];
        let address = if self.tree.types.is_function(symbol.ty) {
            let signature = self.export(self.true_type(symbol).unwrap_or(symbol.ty));
            let function = Function::declared(symbol.name.clone(), signature, symbol.span);
            Operand::Function(self.program.functions.push(function))
        } else {
            let global = self.global(&symbol.name, symbol.ty, symbol.align, symbol.span);
            let external = self.tree.externals.get(&symbol.name);
            self.program.globals[global].is_external =
                external.is_some_and(|&external| self.tree.original(external) == id);
            Operand::Global(global)
        };
        self.addresses.insert(id, address);
        self.queue.push(id);
        address
    }

    pub fn global(&mut self, name: &str, ty: Type, align: u64, span: Span) -> GlobalId {
        let global = Global {
            variable: self.variable(name, ty, span),
            size: self.tree.types.size(ty).unwrap_or(0),
            align: self.tree.types.align(ty).max(align),
            read_only: ty.is_const,
            is_external: false,
            volatility: self.tree.types.volatility(ty),
            initializers: None,
        };
        self.program.globals.push(global)
    }

    /// The object of a string literal. Equal ones share it, as in gcc.
    pub fn string(&mut self, literal: &'a Expr) -> GlobalId {
        let (ExprKind::String(units), Some((unit, _))) =
            (&literal.kind, self.tree.types.array(literal.ty))
        else {
            unreachable!("it is a string literal")
        };
        if let Some(&id) = self.strings.get(&(&units[..], unit)) {
            return id;
        }
        let sort = self
            .tree
            .types
            .sort(unit)
            .expect("a code unit is an integer");
        let initializers =
            units
                .iter()
                .zip(0..)
                .filter(|&(&code, _)| code != 0)
                .map(|(&code, index)| {
                    let value = Operand::Constant(Value::new(sort, code.into()));
                    Initializer {
                        bit_offset: index * u64::from(sort.width()),
                        value,
                        addend: 0,
                    }
                });
        let id = self.global("", literal.ty, 1, literal.span);
        let global = &mut self.program.globals[id];
        (global.read_only, global.initializers) = (true, Some(initializers.collect()));
        self.strings.insert((units, unit), id);
        id
    }
}
