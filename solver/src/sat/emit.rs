//! Queries as files for other solvers.

use std::io::{self, Write};

use fp2bv::gates::{Cnf, Dimacs, Gates};
use fp2bv::smtlib::Terms;
use fpverify_cfa::Id;
use fpverify_encoder::{Node, Term};

use super::circuits::Circuits;
use super::formula::{Formula, Theory};
use super::smt::Statement;
use super::smt_floats::SmtFloats;
use super::{Encoding, QueryFormat, UnsupportedEncoding};
use crate::Query;

/// Why a query was not written.
#[derive(Debug, thiserror::Error)]
pub enum EmitError {
    /// Clauses have no floats.
    #[error(transparent)]
    Encoding(#[from] UnsupportedEncoding),
    /// The formula would take gigabytes.
    #[error("the formula is too large to write")]
    TooLarge,
    /// Writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes a formula that is satisfiable if `query` is. Comments at its top locate the variables.
///
/// The converse holds unless the query calls libm, whose results are only bounded, or the encoding
/// is native and the query reads the bits of a computed NaN.
pub fn emit(
    query: &Query,
    format: QueryFormat,
    encoding: Encoding,
    out: &mut dyn Write,
) -> Result<(), EmitError> {
    match (format, encoding) {
        (QueryFormat::Dimacs, Encoding::Native) => Err(UnsupportedEncoding(format.name()).into()),
        (QueryFormat::Dimacs, Encoding::Fp2bv) => dimacs(query, out),
        (QueryFormat::Smt2, Encoding::Fp2bv) => smt2::<Circuits<_>>(query, encoding, out),
        (QueryFormat::Smt2, Encoding::Native) => smt2::<SmtFloats>(query, encoding, out),
    }
}

fn formula<T: Theory>(query: &Query) -> Result<Formula<T>, EmitError> {
    Formula::whole(query, None, || Ok(())).map_err(|_| EmitError::TooLarge)
}

fn describe(query: &Query, term: Term) -> String {
    match query.terms.node(term) {
        Node::Variable(variable) => format!("variable {}", variable.index()),
        _ => "a result of libm, free within its bounds".into(),
    }
}

fn dimacs(query: &Query, out: &mut dyn Write) -> Result<(), EmitError> {
    let mut formula = formula::<Circuits<Gates>>(query)?;
    let conditions = formula.take_conditions();
    let (gates, mut cnf, mut dimacs) = (formula.bits(), Cnf::default(), Dimacs::default());
    for condition in conditions {
        cnf.assert(gates, condition, &mut dimacs);
    }
    writeln!(
        out,
        "c Bits are listed from the least significant; 0 is one that does not matter."
    )?;
    for &(term, bus) in formula.free_terms() {
        let literals: Vec<String> = gates
            .wires(bus)
            .into_iter()
            .map(|wire| cnf.existing(wire).unwrap_or(0).to_string())
            .collect();
        writeln!(out, "c {}: {}", describe(query, term), literals.join(" "))?;
    }
    Ok(write!(out, "{dimacs}")?)
}

fn smt2<T: Theory<Bits = Terms>>(
    query: &Query,
    encoding: Encoding,
    out: &mut dyn Write,
) -> Result<(), EmitError> {
    let mut formula = formula::<T>(query)?;
    let conditions = formula.take_conditions();
    let (free, words): (Vec<_>, Vec<_>) = formula.free_terms().iter().copied().unzip();
    let (script, names) = Statement::new(encoding).check(formula.bits(), &conditions, &words);
    for (term, name) in free.into_iter().zip(names) {
        writeln!(out, "; {name}: {}", describe(query, term))?;
    }
    Ok(out.write_all(script.as_bytes())?)
}
