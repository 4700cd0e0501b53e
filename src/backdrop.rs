//! What a report needs beside the result. It can be had at any time, like the result itself.

use crate::{Monitor, Request, automata};
use fpverify_report::{Backdrop, Place, Verification};
use std::path::PathBuf;

impl Monitor {
    /// Every file that the verification is known to read.
    pub fn inputs(&self, request: &Request) -> Vec<PathBuf> {
        let prepared = self.state().prepared.clone();
        let sources = prepared.iter().flat_map(|it| it.program.sources.iter());
        let sources = sources.map(|source| &source.path);
        request.named_files().chain(sources).cloned().collect()
    }

    /// The program and the state of the work, for the page of a verification.
    pub fn backdrop(&self, result: &Verification) -> Backdrop {
        let (snapshot, times) = (self.progress.snapshot(), self.times());
        let mut backdrop = Backdrop {
            coverage: snapshot.coverage,
            bound: snapshot.bound,
            times,
            ..Backdrop::default()
        };
        let state = self.state();
        if let Some(prepared) = &state.prepared {
            let program = &prepared.program;
            let checks = prepared.checks().map(|sites| sites[0]);
            backdrop.sources = program.sources.iter().map(Into::into).collect();
            backdrop.checks = checks
                .take(Backdrop::MOST_CHECKS)
                .map(|site| (site.check.property().name(), Place::new(program, site.span)))
                .collect();
            if let (Some((run, rounding)), Some(found)) =
                (&state.failure, result.verdict.localization())
            {
                let suspect = found.faults.iter().flat_map(|fault| &fault.extents).next();
                backdrop.automata = automata::along(prepared, run, *rounding, suspect);
            }
        }
        backdrop
    }
}
