//! The choice of solver and encoding.

use std::process::Command;

/// The program of a solver cannot be started.
#[derive(Debug, thiserror::Error)]
#[error("cannot run `{program}`: {error}; install it, or choose another --solver")]
pub struct MissingSolver {
    pub(super) program: &'static str,
    pub(super) error: std::io::Error,
}

/// A SAT or SMT solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// CaDiCaL, built in.
    #[default]
    Cadical,
    /// varisat, built in.
    Varisat,
    /// The `z3` program, or the library with the cargo feature `z3`.
    Z3,
    /// The `bitwuzla` program.
    Bitwuzla,
    /// The `cvc5` program.
    Cvc5,
    /// The `yices-smt2` program.
    Yices,
}

impl Backend {
    /// Every back end.
    pub const ALL: [Self; 6] = [
        Self::Cadical,
        Self::Varisat,
        Self::Z3,
        Self::Bitwuzla,
        Self::Cvc5,
        Self::Yices,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cadical => "cadical",
            Self::Varisat => "varisat",
            Self::Z3 => "z3",
            Self::Bitwuzla => "bitwuzla",
            Self::Cvc5 => "cvc5",
            Self::Yices => "yices",
        }
    }

    /// Checks that the program that it needs, if any, can be started.
    pub fn check_installed(self) -> Result<(), MissingSolver> {
        let is_linked = cfg!(feature = "z3") && self == Self::Z3;
        let Some((program, _)) = self.program().filter(|_| !is_linked) else {
            return Ok(());
        };
        let started = fpverify_system::Runner::new(Command::new(program).arg("--version")).run();
        started
            .map(drop)
            .map_err(|error| MissingSolver { program, error })
    }

    /// The program that reads SMT-LIB from its standard input, and its arguments.
    pub(super) fn program(self) -> Option<(&'static str, &'static [&'static str])> {
        match self {
            Self::Cadical | Self::Varisat => None,
            Self::Z3 => Some(("z3", &["-smt2", "-in"])),
            Self::Bitwuzla => Some(("bitwuzla", &[])),
            Self::Cvc5 => Some(("cvc5", &["--lang=smt2"])),
            Self::Yices => Some(("yices-smt2", &[])),
        }
    }
}

/// How floats reach the solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// As the bits and bit-vectors of fp2bv.
    #[default]
    Fp2bv,
    /// In the solver's own theory of floats, where that has the operation and format.
    Native,
}

impl Encoding {
    /// Every encoding.
    pub const ALL: [Self; 2] = [Self::Fp2bv, Self::Native];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fp2bv => "fp2bv",
            Self::Native => "native",
        }
    }
}

/// A file format for queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryFormat {
    /// Clauses.
    Dimacs,
    /// SMT-LIB 2.
    Smt2,
}

impl QueryFormat {
    /// Every format.
    pub const ALL: [Self; 2] = [Self::Dimacs, Self::Smt2];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dimacs => "dimacs",
            Self::Smt2 => "smt2",
        }
    }
}

/// The named solver or file format has no theory of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0} has no floats of its own: --encoding native needs --solver z3, bitwuzla or cvc5, or --emit smt2"
)]
pub struct UnsupportedEncoding(pub(super) &'static str);

/// A back end, and an encoding that it understands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SatOptions {
    backend: Backend,
    encoding: Encoding,
}

impl SatOptions {
    /// Checks that `backend` understands `encoding`.
    pub fn new(backend: Backend, encoding: Encoding) -> Result<Self, UnsupportedEncoding> {
        match (backend, encoding) {
            (Backend::Cadical | Backend::Varisat | Backend::Yices, Encoding::Native) => {
                Err(UnsupportedEncoding(backend.name()))
            }
            _ => Ok(Self { backend, encoding }),
        }
    }

    /// The solver.
    pub fn backend(self) -> Backend {
        self.backend
    }

    /// The encoding.
    pub fn encoding(self) -> Encoding {
        self.encoding
    }
}
