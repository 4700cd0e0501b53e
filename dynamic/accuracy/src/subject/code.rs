//! Finds the floats in a type.

use fpverify_cfa::{CType, Sort, TypeId, Types};
use rustc_hash::FxHashSet;

/// The name, sort and bit offset of each float in a value of this type. One that has several names
/// in a union is listed once.
pub(super) fn floats_in(types: &Types, ty: TypeId, name: String) -> Vec<(String, Sort, u64)> {
    let (mut floats, mut pending) = (Vec::new(), vec![(name, ty, 0)]);
    while let Some((name, ty, offset)) = pending.pop() {
        let (element, length) = match types[ty] {
            CType::Array { element, length } => (element, length.unwrap_or(0)),
            CType::Complex(part) => (part, 2),
            CType::Float { format, .. } => {
                floats.push((name, Sort::Float(format), offset));
                continue;
            }
            CType::Record {
                is_union,
                ref fields,
                ..
            } => {
                let mut fields = Vec::from_iter(fields);
                // A structure has the more telling names.
                fields.sort_by_key(|it| is_union && !matches!(types[it.ty], CType::Record { .. }));
                pending.extend(fields.iter().rev().map(|field| {
                    let dot = if field.name.is_empty() { "" } else { "." };
                    let name = format!("{name}{dot}{}", field.name);
                    (name, field.ty, offset + field.bit_offset)
                }));
                continue;
            }
            _ => continue,
        };
        let bits = 8 * types.size(element);
        let part = |index| (format!("{name}[{index}]"), element, offset + index * bits);
        pending.extend((0..length).rev().map(part));
    }
    let mut seen = FxHashSet::default();
    floats.retain(|&(_, sort, offset)| seen.insert((sort, offset)));
    floats
}
