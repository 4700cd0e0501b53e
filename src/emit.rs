//! The query of a verification, as a file for another solver.

use crate::prepare::Prepared;
use crate::{Error, Monitor, Request};
use fpverify_cfa::Sites;
use fpverify_report::Diagnostic;
use fpverify_solver::sat::{self, Encoding, QueryFormat};
use std::sync::Arc;

/// How to write a query.
#[derive(Clone, Copy, Debug)]
pub struct Emission {
    /// The file format.
    pub format: QueryFormat,
    /// How floats are written.
    pub encoding: Encoding,
    /// How often a loop is unwound at most.
    pub unwind: u64,
}

/// A formula that is unsatisfiable only if the program is safe, and a warning if loops were cut.
pub fn emit(
    request: &Request,
    emission: Emission,
    monitor: &Monitor,
) -> Result<(Vec<u8>, Option<Diagnostic>), Error> {
    let &[rounding] = request.modes() else {
        return Err(Error::Conflict(
            "--emit writes the query of one rounding mode, not of `any`",
        ));
    };
    let prepared = Arc::new(Prepared::new(request, monitor)?);
    monitor.state().prepared = Some(prepared.clone());
    let Emission {
        format,
        encoding,
        unwind,
    } = emission;
    monitor.timed("emit", || {
        let (query, is_cut) =
            fpverify_solver::bounded_query(prepared.task(rounding, Sites::ALL), unwind);
        let mut text = Vec::new();
        sat::emit(&query, format, encoding, &mut text)?;
        let warning = is_cut.then(|| {
            let message = format!(
                "a run that goes round a loop more than {unwind} times satisfies the query too"
            );
            Diagnostic::advice(message, "raise --unwind")
        });
        Ok((text, warning))
    })
}
