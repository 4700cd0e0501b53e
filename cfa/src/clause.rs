//! C that the user gives beside a function: what sets it up, and what holds around each call.

use crate::{Function, FunctionId, Program};

/// When a [`Clause`] is run, and what its value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClauseKind {
    /// Once, before the first call. It can name the pointer parameters.
    Init,
    /// Before each call. Only the runs in which it is true count.
    Assume,
    /// After each call, where `result` is the value. It must be true.
    Ensure,
    /// A guess at what holds whenever a loop repeats, or a repeated function is called. It changes no
    /// run: a proof may use it once that has shown it to be true.
    Invariant,
}

impl ClauseKind {
    /// Its option, which is also what its text is called in place of a file.
    pub fn option(self) -> &'static str {
        match self {
            Self::Init => "--init",
            Self::Assume => "--assume",
            Self::Ensure => "--ensure",
            Self::Invariant => "--invariant",
        }
    }
}

/// A C expression about the function that is verified, in the scope of its parameters and of the
/// end of its file.
///
/// It is compiled to a function with the same parameters, and after those `result`, if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clause {
    /// What it is for.
    pub kind: ClauseKind,
    /// The expression.
    pub text: String,
}

impl Clause {
    /// The name of the function that it is compiled to.
    pub fn symbol(&self) -> String {
        format!("{} {}", self.kind.option(), self.text)
    }

    /// That function.
    pub fn compiled(&self, program: &Program) -> Option<FunctionId> {
        program.functions_named(&self.symbol()).next()
    }
}

impl Function {
    /// Whether it was compiled from a [`Clause`].
    pub fn is_clause(&self) -> bool {
        self.name.starts_with("--")
    }
}
