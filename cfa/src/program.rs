//! A whole linked program.

use crate::syntax::Syntax;
use crate::{
    Action, Body, Function, FunctionId, GlobalId, IdVec, Operand, Sources, Span, Target, TypeId,
    Types, Variable, Way,
};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// Every function and static object of the linked files.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The files that spans refer to.
    pub sources: Sources,
    /// Their statements and expressions, as written.
    pub syntax: Arc<Syntax>,
    /// The types, and the target.
    pub types: Types,
    /// Which build of its files it is.
    pub way: Way,
    /// The headers that the files include, but for the system's. Those that only define macros are
    /// not among the sources.
    pub headers: BTreeSet<PathBuf>,
    /// Whether files that it lacks may use its variables. If that is not known, they may unless it
    /// has a `main`.
    pub is_open: Option<bool>,
    /// The functions.
    pub functions: IdVec<FunctionId, Function>,
    /// The global variables, static locals and string literals.
    pub globals: IdVec<GlobalId, Global>,
    /// The name of the only function that is called from outside, if that is known.
    pub entry: Option<String>,
    /// The other names of functions.
    pub aliases: Vec<(String, FunctionId)>,
    /// Where the initializer of a global converts a float to an integer that cannot hold it.
    pub misfits: Vec<(GlobalId, Span)>,
    /// The globals whose address an initializer converts, as in [`Body::casts`].
    pub casts: Vec<(GlobalId, TypeId)>,
    /// The places at which something is taken for granted, each with its function.
    pub caveats: Vec<(FunctionId, Span, Caveat)>,
}

/// A construct whose meaning rests on an assumption.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// An assertion that `NDEBUG` takes out of the build, and that cannot be checked.
    UncheckedAssertion,
    /// Inline assembly that is taken to change only its outputs, which are inputs.
    Assembly,
    /// A volatile access that may be of a register of the hardware.
    Register,
}

impl Program {
    /// What it is built for, and how.
    pub fn target(&self) -> Target {
        self.types.target
    }

    /// Every action of every function.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.bodies().flat_map(Body::actions)
    }

    /// The body of each function that has one.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.functions.iter().flat_map(|function| &function.body)
    }

    /// The same, to be changed.
    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        self.functions.iter_mut().flat_map(|it| &mut it.body)
    }

    /// Those of `functions` that have a body, each with it.
    pub fn bodies_of(&self, functions: &[FunctionId]) -> impl Iterator<Item = (FunctionId, &Body)> {
        let with_body = |&id: &FunctionId| Some((id, self.functions[id].body.as_ref()?));
        functions.iter().filter_map(with_body)
    }

    /// The initializers of all globals.
    pub fn initializers(&self) -> impl Iterator<Item = &Initializer> {
        let defined = self.globals.iter().flat_map(|global| &global.initializers);
        defined.flatten()
    }

    /// Whether any pointer changes its type: see [`Body::casts`].
    pub fn has_casts(&self) -> bool {
        !self.casts.is_empty() || self.bodies().any(|body| !body.casts.is_empty())
    }

    /// The functions of this name: static ones in different files can share it.
    pub fn functions_named(&self, name: &str) -> impl Iterator<Item = FunctionId> {
        let own = self
            .functions
            .entries()
            .map(|(id, function)| (&function.name, id));
        let aliases = self.aliases.iter().map(|(alias, id)| (alias, *id));
        own.chain(aliases)
            .filter_map(move |(known, id)| (known == name).then_some(id))
    }
}

/// How much of an object is `volatile`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Volatility {
    /// Nothing.
    #[default]
    None,
    /// Some of its members.
    Part,
    /// The object, or each of its members.
    Whole,
}

/// An object that lives as long as the program.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name, type and declaration. A literal has an empty name.
    pub variable: Variable,
    /// Its bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// Whether writing to it is undefined.
    pub read_only: bool,
    /// Whether another file could name it.
    pub is_external: bool,
    /// How much of it is `volatile`.
    pub volatility: Volatility,
    /// What is not zero at the start, in order and without overlap. None if it is only declared:
    /// then it starts uninitialized.
    pub initializers: Option<Vec<Initializer>>,
}

/// The first value of a scalar within a static object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Initializer {
    /// Where it lies, in bits from the start of the object.
    pub bit_offset: u64,
    /// A constant, the null pointer, or the address of a static object or function.
    pub value: Operand,
    /// The bytes added to an address.
    pub addend: i64,
}
