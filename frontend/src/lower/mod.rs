//! Lowers the checked tree to control-flow automata, starting from what the user wrote.

mod arithmetic;
mod builder;
mod call;
mod classify;
mod condition;
mod constant;
mod control;
mod expression;
mod initialize;
mod input;
mod intrinsic;
mod journal;
mod place;
mod refusal;
mod statement;
mod unordered;
mod variadic;
mod view;
mod volatile;
mod weak;

pub(crate) use constant::constant;
pub(crate) use journal::{Deed, Journal};

use crate::error::Fault;
use crate::library::{self, Intrinsic};
use crate::purity::Purity;
use crate::tree::{Definition, Expr, ExprKind, Symbol, SymbolId, Tree};
use crate::types::{Exporter, Type};
use builder::Builder;
use fpverify_cfa::{
    Access, Function, Global, GlobalId, Initializer, Operand, Program, Span, TypeId, Value,
    Variable,
};
use rustc_hash::FxHashMap;
use view::Puns;

/// What an expression yields.
#[derive(Clone, Copy)]
enum Yield {
    Nothing,
    Scalar(Operand),
    Complex([Operand; 2]),
    /// A record, which stays where it is.
    Memory(Access),
}

/// The program that is being built.
struct Linker<'a> {
    tree: &'a Tree,
    program: &'a mut Program,
    exporter: Exporter,
    addresses: FxHashMap<SymbolId, Operand>,
    /// The symbols that have an address and still lack their content.
    queue: Vec<SymbolId>,
    strings: FxHashMap<(&'a [u32], Type), GlobalId>,
    /// For each weak symbol that no file defines, the input that says whether another does.
    presences: FxHashMap<SymbolId, GlobalId>,
    /// Whether the program can see the exception flags.
    shows_flags: bool,
    /// Whether the tree holds models of the library.
    is_model: bool,
    puns: Puns,
    purity: Purity,
    journal: &'a mut Journal,
}

/// Adds `tree` to `program`, and gives the address of each symbol that it took. A tree of models
/// comes with the places in the program that it fills.
pub(crate) fn lower(
    tree: &Tree,
    program: &mut Program,
    declared: FxHashMap<SymbolId, Operand>,
    journal: &mut Journal,
) -> Result<FxHashMap<SymbolId, Operand>, Fault> {
    let is_model = !declared.is_empty();
    let mut linker = Linker::new(tree, program, journal);
    linker.is_model = is_model;
    if !is_model && !tree.real_library {
        linker.puns = Puns::new(tree);
    }
    linker.queue = declared.keys().copied().collect();
    linker.queue.sort_unstable();
    linker.addresses = declared;
    let is_used = |symbol: &&Symbol| is_model || symbol.library_type.is_some();
    linker.shows_flags = tree
        .symbols
        .iter()
        .filter(is_used)
        .any(|symbol| library::uses_flags(&symbol.name));
    for (id, symbol) in tree.symbols.entries() {
        let is_kept = match intrinsic_of(symbol) {
            // Whoever runs the program natively must know which of these to define.
            Some(intrinsic) => matches!(intrinsic, Intrinsic::Input),
            None => symbol.is_root,
        };
        if is_kept && !is_model {
            linker.address(id);
        }
    }
    let mut done = 0;
    while let Some(&id) = linker.queue.get(done) {
        linker.fill(id, is_model)?;
        done += 1;
    }
    for (id, symbol) in tree.symbols.entries() {
        if let Definition::Alias(_) = symbol.definition
            && let Some(&Operand::Function(original)) = linker.addresses.get(&tree.original(id))
        {
            linker.program.aliases.push((symbol.name.clone(), original));
        }
    }
    Ok(linker.addresses)
}

/// What a call of this function does in place. A program's own definition wins, but for an error.
fn intrinsic_of(symbol: &Symbol) -> Option<Intrinsic> {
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
    fn new(tree: &'a Tree, program: &'a mut Program, journal: &'a mut Journal) -> Self {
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

    fn export(&mut self, ty: Type) -> TypeId {
        self.exporter
            .export(&self.tree.types, ty, &mut self.program.types)
    }

    fn variable(&mut self, name: &str, ty: Type, span: Span) -> Variable {
        Variable {
            name: name.into(),
            ty: self.export(ty),
            span,
        }
    }

    /// The type that a function really has, if more is known than its declaration.
    fn true_type(&self, symbol: &Symbol) -> Option<Type> {
        match &symbol.definition {
            Definition::Function(definition) => Some(definition.ty),
            _ if intrinsic_of(symbol).is_some_and(Intrinsic::takes_any_type) => None,
            _ => symbol.library_type.flatten(),
        }
    }

    fn address(&mut self, id: SymbolId) -> Operand {
        let id = self.tree.original(id);
        if let Some(&address) = self.addresses.get(&id) {
            return address;
        }
        let symbol = &self.tree.symbols[id];
        let address = if self.tree.types.is_function(symbol.ty) {
            let signature = self.export(self.true_type(symbol).unwrap_or(symbol.ty));
            let (name, span) = (symbol.name.clone(), symbol.span);
            let function = Function {
                name,
                signature,
                span,
                body: None,
                is_model: false,
            };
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

    fn global(&mut self, name: &str, ty: Type, align: u64, span: Span) -> GlobalId {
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
    fn string(&mut self, literal: &'a Expr) -> GlobalId {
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

    fn fill(&mut self, id: SymbolId, is_model: bool) -> Result<(), Fault> {
        let symbol = &self.tree.symbols[id];
        match (self.addresses[&id], &symbol.definition) {
            (Operand::Function(function), _) if let Some(intrinsic) = intrinsic_of(symbol) => {
                let ty = self.true_type(symbol).unwrap_or(symbol.ty);
                let body = Builder::new(self).intrinsic_body(intrinsic, symbol, ty);
                let function = &mut self.program.functions[function];
                (function.body, function.is_model) = (Some(body), true);
            }
            (Operand::Function(function), Definition::Function(definition)) => {
                let body = Builder::new(self).function_body(function, symbol, definition);
                let function = &mut self.program.functions[function];
                (function.body, function.is_model) = (Some(body), is_model);
            }
            (Operand::Global(global), Definition::Tentative) => {
                if !self.tree.types.is_complete(symbol.ty) {
                    let message = format!("the size of `{}` is never known", symbol.name);
                    return Err(Fault::new(symbol.span, message));
                }
                self.program.globals[global].initializers = Some(Vec::new());
            }
            (Operand::Global(global), Definition::Object(items)) => {
                let (initializers, end) = Builder::new(self).initializers(global, items)?;
                let global = &mut self.program.globals[global];
                // A flexible array member can reach past its type.
                (global.initializers, global.size) = (Some(initializers), global.size.max(end));
            }
            _ => {}
        }
        Ok(())
    }
}
