//! Translates the checker's types into those of the program.

use super::{Kind, Length, Prototype, RecordId, Type, TypeTable};
use fpverify_cfa::{CType, Field, Signature, TypeId, Types};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Exporter {
    known: FxHashMap<super::KindId, TypeId>,
    shared: FxHashMap<CType, TypeId>,
    /// Records whose fields are still missing. They wait here because they can refer to themselves.
    unfilled: Vec<(RecordId, TypeId)>,
}

impl TypeTable {
    /// The positions of the parameters that point to something `const`.
    pub fn reads_only(&self, prototype: &Prototype) -> Vec<usize> {
        let is_const = |mut ty: Type| {
            while let Some((element, _)) = self.array(ty).filter(|_| !ty.is_const) {
                ty = element;
            }
            ty.is_const
        };
        let parameters = &prototype.parameters;
        (0..parameters.len())
            .filter(|&at| self.pointee(parameters[at]).is_some_and(is_const))
            .collect()
    }
}

impl Exporter {
    pub fn export(&mut self, table: &TypeTable, ty: Type, types: &mut Types) -> TypeId {
        let id = self.outline(table, ty, types);
        while let Some((record, id)) = self.unfilled.pop() {
            let filled = table.records[record].members.iter().map(|member| Field {
                name: member.name.clone(),
                ty: self.outline(table, member.ty, types),
                bit_offset: member.bit_offset,
                bit_width: member.bit_width,
            });
            let filled = filled.collect();
            if let CType::Record { fields, .. } = &mut types.table[id] {
                *fields = filled;
            }
        }
        id
    }

    pub fn share(&mut self, ty: CType, types: &mut Types) -> TypeId {
        *self
            .shared
            .entry(ty)
            .or_insert_with_key(|ty| types.table.push(ty.clone()))
    }

    fn outline(&mut self, table: &TypeTable, ty: Type, types: &mut Types) -> TypeId {
        if let Some(&id) = self.known.get(&ty.kind) {
            return id;
        }
        let real = |part: super::Floating| CType::Float {
            format: part.format(table.target),
            name: part.name(),
        };
        let record = |name: &str, is_union, align| CType::Record {
            name: name.into(),
            is_union,
            fields: Vec::new(),
            size: table.size(ty).unwrap_or(0),
            align,
        };
        let exported = match &table[ty] {
            Kind::Void => CType::Void,
            Kind::Bool => CType::Bool,
            Kind::Int(integer) => CType::Int {
                width: integer.width.next_power_of_two(),
                signed: integer.signed,
                name: integer.name(),
            },
            Kind::Float(floating) => real(*floating),
            Kind::Complex(part) => CType::Complex(self.share(real(*part), types)),
            Kind::Pointer(target) => CType::Pointer(self.outline(table, *target, types)),
            Kind::Array(element, length) => CType::Array {
                element: self.outline(table, *element, types),
                length: if let Length::Fixed(length) = length {
                    Some(*length)
                } else {
                    None
                },
            },
            Kind::Function(prototype) => CType::Function(Signature {
                result: self.outline(table, prototype.result, types),
                parameters: (prototype.parameters.iter())
                    .map(|&parameter| self.outline(table, parameter, types))
                    .collect(),
                reads_only: table.reads_only(prototype),
                variadic: prototype.variadic,
            }),
            Kind::Opaque { name, size } => record(name, false, *size),
            Kind::Record(own) => {
                let declared = &table.records[*own];
                let id =
                    types
                        .table
                        .push(record(&declared.name, declared.is_union, declared.align));
                self.unfilled.push((*own, id));
                self.known.insert(ty.kind, id);
                return id;
            }
        };
        let id = self.share(exported, types);
        self.known.insert(ty.kind, id);
        id
    }
}
