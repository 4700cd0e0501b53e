//! Writes the code that fills variables of any type with inputs.

mod length;
mod object;
mod pointer;
mod scalar;
mod state;
mod union;
mod variable;

pub(super) use state::{Builder, Fill, Place};
