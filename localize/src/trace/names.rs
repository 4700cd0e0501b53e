//! Names the scalar at a position within a variable.

use fpverify_cfa::{CType, TypeId, Types, Variable};

/// The scalar as a C expression, with its type.
pub(super) fn scalar_at(types: &Types, variable: &Variable, mut offset: u64) -> (String, TypeId) {
    let (mut name, mut ty) = (variable.name.clone(), variable.ty);
    loop {
        match &types[ty] {
            CType::Array { element, .. } => {
                let bits = types.size(*element).saturating_mul(8).max(1);
                name += &format!("[{}]", offset / bits);
                (ty, offset) = (*element, offset % bits);
            }
            CType::Complex(part) => {
                let function = if offset == 0 { "creal" } else { "cimag" };
                return (format!("{function}({name})"), *part);
            }
            CType::Record { fields, .. } => {
                let Some(field) = fields.iter().rfind(|field| field.bit_offset <= offset) else {
                    return (name, ty);
                };
                if !field.name.is_empty() {
                    name += &format!(".{}", field.name);
                }
                (ty, offset) = (field.ty, offset - field.bit_offset);
            }
            _ => return (name, ty),
        }
    }
}
