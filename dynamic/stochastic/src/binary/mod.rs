//! What an executable or a library holds, read from its file.

mod form;
mod layout;
mod libm;
mod object;
mod places;
mod role;
mod unwind;
mod x87;

pub(crate) use form::{Form, Shape, Signs};
pub(crate) use libm::{Export, Signature, Target};
pub(crate) use object::{Library, Object, Objects};
pub(crate) use places::Places;
pub(crate) use role::{Arithmetic, Decision, Mark, Role, depends_on_mode, role};
pub(crate) use unwind::Registers;
pub(crate) use x87::{X87, X87Operand};
