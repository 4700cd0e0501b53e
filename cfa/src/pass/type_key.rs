//! Which types are the same for the purpose of aliasing, across files.

use crate::Id;
use crate::{CType, TypeId, Types, define_id};
use rustc_hash::FxHashMap;

define_id!(
    /// A type without its sign and its array dimensions. Equal structures of two files share one.
    pub(super) TypeKey
);

#[derive(Default)]
pub(super) struct TypeKeys {
    known: FxHashMap<TypeId, TypeKey>,
    by_spelling: FxHashMap<String, TypeKey>,
}

impl TypeKeys {
    pub fn of(&mut self, types: &Types, ty: TypeId) -> TypeKey {
        *self.known.entry(ty).or_insert_with(|| {
            let next = TypeKey::new(self.by_spelling.len());
            *self.by_spelling.entry(spelling(types, ty)).or_insert(next)
        })
    }
}

fn spelling(types: &Types, ty: TypeId) -> String {
    match &types[ty] {
        CType::Void => "void".into(),
        CType::Bool => "_Bool".into(),
        CType::Int { name, .. } => name.rsplit("signed ").next().unwrap_or(name).into(),
        CType::Float { format, .. } => format!("{format:?}"),
        CType::Complex(part) | CType::Array { element: part, .. } => spelling(types, *part),
        CType::Pointer(target) => spelling(types, *target) + "*",
        CType::Record { name, fields, .. } if name.ends_with("{...}") => {
            let members = fields.iter().map(|field| (&field.name, field.bit_offset));
            format!("{name}{:?}", members.collect::<Vec<_>>())
        }
        CType::Record { name, .. } => name.clone(),
        CType::Function(_) => "()".into(),
    }
}
