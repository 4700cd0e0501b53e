//! Structures and unions, laid out as each ABI and gcc lay them out.

use super::{Integer, Kind, Length, MAX_OBJECT_BYTES, Type, TypeTable};
use fpverify_cfa::{Architecture, Volatility, define_id};
use rustc_hash::FxHashMap;

define_id!(pub(crate) RecordId);

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub name: String,
    pub is_union: bool,
    /// Whether an argument may be any of the union's members.
    pub is_transparent: bool,
    /// Whether it may alias any other type.
    pub may_alias: bool,
    /// Without the unnamed bit-fields.
    pub members: Vec<Member>,
    /// For each name, the member that has it or that holds it anonymously.
    pub positions: FxHashMap<String, usize>,
    /// None until it is complete.
    pub size: Option<u64>,
    pub align: u64,
    volatility: Volatility,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    pub ty: Type,
    pub bit_offset: u64,
    pub bit_width: Option<u8>,
}

#[derive(Default)]
pub(crate) struct MemberDeclaration {
    pub name: String,
    pub ty: Type,
    pub bit_width: Option<u8>,
    pub align: Option<u64>,
    pub packed: bool,
}

impl TypeTable {
    pub fn declare_record(&mut self, name: String, is_union: bool) -> Type {
        let id = self.records.push(Record {
            name,
            is_union,
            align: 1,
            ..Record::default()
        });
        self.intern(Kind::Record(id))
    }

    /// Completes a record, or says why not. `limit` is that of `#pragma pack`.
    pub fn lay_out(
        &mut self,
        id: RecordId,
        declarations: Vec<MemberDeclaration>,
        mut align: u64,
        limit: Option<u64>,
    ) -> Result<(), String> {
        let mut members = Vec::with_capacity(declarations.len());
        let mut positions = FxHashMap::default();
        let mut end = 0u64;
        for MemberDeclaration {
            name,
            ty,
            bit_width,
            align: asked,
            packed,
        } in declarations
        {
            let (bits, natural) = (8 * self.size(ty).unwrap_or(0), self.align(ty));
            let limited = |align: u64| align.min(limit.unwrap_or(u64::MAX));
            let own = limited(asked.unwrap_or(1).max(if packed { 1 } else { natural }));
            let free = if self.records[id].is_union { 0 } else { end };
            let bit_offset = match bit_width.map(u64::from) {
                None => free.next_multiple_of(8 * own),
                Some(0) => free.next_multiple_of(8 * natural),
                Some(width) => {
                    let free = free.next_multiple_of(asked.map_or(1, |asked| 8 * limited(asked)));
                    let straddles = free % (8 * natural) + width > bits;
                    let moves = straddles && !packed && limit.is_none();
                    if moves {
                        free.next_multiple_of(8 * natural)
                    } else {
                        free
                    }
                }
            };
            end = end.max(bit_offset + bit_width.map_or(bits, u64::from));
            if end / 8 > MAX_OBJECT_BYTES {
                return Err(format!("`{}` is too large", self.records[id].name));
            }
            if bit_width.is_some() && name.is_empty() {
                // Only on Arm does a bit-field with no name align its record.
                if self.target.architecture.is_arm() {
                    align = align.max(if bit_width == Some(0) { natural } else { own });
                }
                continue;
            }
            align = align.max(own);
            let names = match self.record(ty) {
                Some(inner) if name.is_empty() => inner.positions.keys().cloned().collect(),
                _ => vec![name.clone()],
            };
            for name in names {
                if positions.insert(name.clone(), members.len()).is_some() {
                    return Err(format!("there are two members named `{name}`"));
                }
            }
            members.push(Member {
                name,
                ty,
                bit_offset,
                bit_width,
            });
        }
        let parts = members.iter().map(|member| self.volatility(member.ty));
        let volatility = parts.reduce(|a, b| if a == b { a } else { Volatility::Part });
        let record = &mut self.records[id];
        record.volatility = volatility.unwrap_or_default();
        record.size = Some(end.div_ceil(8).next_multiple_of(align));
        (record.members, record.positions, record.align) = (members, positions, align);
        Ok(())
    }

    pub fn volatility(&self, mut ty: Type) -> Volatility {
        while let Some((element, _)) = self.array(ty) {
            ty = element;
        }
        match self.record(ty) {
            _ if ty.is_volatile => Volatility::Whole,
            record => record.map_or(Volatility::None, |record| record.volatility),
        }
    }

    pub(super) fn make_va_list(&mut self) -> Type {
        let byte = self.intern(Kind::Int(Integer::plain_char(true)));
        let pointer = self.pointer_to(byte);
        // Arm's is a structure of one pointer, which nothing but its spelling tells from a pointer.
        let members = match self.target.architecture {
            Architecture::X86_64 => &[
                ("gp_offset", self.int),
                ("fp_offset", self.int),
                ("overflow_arg_area", pointer),
                ("reg_save_area", pointer),
            ][..],
            Architecture::Aarch64 => &[
                ("__stack", pointer),
                ("__gr_top", pointer),
                ("__vr_top", pointer),
                ("__gr_offs", self.int),
                ("__vr_offs", self.int),
            ],
            _ => return pointer,
        };
        let declare = |&(name, ty): &(&str, Type)| MemberDeclaration {
            name: name.into(),
            ty,
            ..MemberDeclaration::default()
        };
        let id = self.records.push(Record {
            name: "va_list".into(),
            ..Record::default()
        });
        self.lay_out(id, members.iter().map(declare).collect(), 1, None)
            .expect("the members are distinct");
        let record = self.intern(Kind::Record(id));
        match self.target.architecture {
            Architecture::X86_64 => self.array_of(record, Length::Fixed(1)),
            _ => record,
        }
    }
}
