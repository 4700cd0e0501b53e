//! Rewrites that take a program from the frontend's form to the one that is verified.
//!
//! The frontend's `prepare` runs them in their order.

mod accesses;
mod aliasing;
mod blocks;
mod compiler;
mod contract;
mod definitions;
mod emit;
mod entry;
mod external;
mod float;
mod flow;
mod flush;
mod footprint;
mod instrument;
mod library;
mod lifetime;
mod missing_result;
mod nan;
mod parts;
mod points_to;
mod probe;
mod promote;
mod restrict;
mod sites;
mod termination;
mod type_key;

pub use accesses::check_accesses;
pub use contract::{Fusion, contract};
pub use emit::{Emitter, rewrite};
pub use entry::{
    Confinement, Content, Entry, EntryError, InputPath, InputSpec, Length, Object, Range, Repeat,
    Sign, Write, confine, defined, map_registers, size_external_arrays, start_in_function,
    start_in_main, stub, stub_callback, without_indices,
};
pub use footprint::{Footprint, Footprints};
pub use instrument::{Instrumentation, instrument};
pub use lifetime::end_lifetimes;
pub use nan::TargetNans;
pub use probe::{Probe, assuming, probe_assertions, probe_assumptions, probe_places};
pub use sites::{in_use, reachable_functions, sites};
pub use termination::{count_iterations, endless_loops, watch_loops};

use crate::Program;

/// Merges trivial blocks and moves scalar variables to registers. Returns how many of the user's
/// reads it thereby proved initialized.
pub fn simplify(program: &mut Program) -> usize {
    let mut proved = 0;
    for function in program.functions.iter_mut() {
        if let Some(body) = &mut function.body {
            blocks::merge(body);
            let reads = promote::promote(body, program.types.target);
            proved += if function.is_model { 0 } else { reads };
        }
    }
    proved
}
