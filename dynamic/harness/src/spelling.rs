//! Values, types and names as C text.

use crate::failure::Failure;
use fpverify_cfa::{CType, Program, TypeId, Value};
use fpverify_interpreter::InputRead;

/// Any text as a comment on one line.
pub(super) fn comment(text: &str) -> String {
    format!(
        "/* {} */",
        text.replace(char::is_control, " ")
            .replace("*/", "*''/")
            .replace("/*", "/''*")
    )
}

/// The low and the high word of a value.
pub(super) fn bits(value: Value) -> String {
    format!("{:#x}ull, {:#x}", value.bits() as u64, value.bits() >> 64)
}

pub(super) fn remark(failure: &Failure, input: &InputRead) -> String {
    let signed = failure.program.types.is_signed(input.ty);
    comment(&format!(
        "{} = {}",
        input.name,
        (failure.decimal)(input.value, signed)
    ))
}

/// A name for the linker. Those that are not plain identifiers cannot be reached from C.
pub(super) fn label(name: &str) -> String {
    format!(
        "__asm__(\"{}\")",
        name.replace(|c: char| !c.is_alphanumeric() && c != '$', "_")
    )
}

/// How C spells a scalar type or `void`.
pub(super) fn spelling(program: &Program, ty: TypeId) -> Option<&'static str> {
    match program.types[ty] {
        CType::Void => Some("void"),
        CType::Bool => Some("_Bool"),
        CType::Int { name, .. } | CType::Float { name, .. } => Some(name),
        CType::Pointer(_) | CType::Array { .. } | CType::Function(_) => Some("void *"),
        CType::Record { .. } | CType::Complex(_) => None,
    }
}
