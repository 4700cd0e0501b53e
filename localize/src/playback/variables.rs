//! Reads a variable from a run's memory, as the scalars that its type gives it.

use super::expressions::Number;
use crate::drift::Drift;
use fpverify_cfa::{CType, Program, Sort, TypeId, Value};
use fpverify_interpreter::{Inspector, Pointer};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The most scalars that are read of one variable,
const MAX_PARTS: usize = 200;
/// of one array in it,
const MAX_ELEMENTS: u64 = 128;
/// and of one array that it points to.
const MAX_BEHIND_POINTER: u64 = 16;
/// How many pointers in a row are followed.
const MAX_HOPS: u32 = 2;

/// What is kept beside each scalar of the run.
#[derive(Clone, Default)]
pub(super) struct Shadow {
    pub drift: Drift,
    /// When the run of a statement that has computed it began, and its position among the results.
    pub result: Option<(u64, usize)>,
}

/// Where a variable is, or what it holds if it has no address.
#[derive(Clone)]
pub(super) enum Home {
    Number(Number),
    Pointer(Pointer),
    Memory(Pointer),
}

/// What a part holds.
#[derive(Clone, PartialEq)]
pub(super) enum Content {
    /// A number, and whether it is signed.
    Number(Number, bool),
    /// What a pointer points to, and its address.
    Pointer(String, u64),
    Remark(&'static str),
}

/// A scalar of a variable, or one that it points to.
pub(super) struct Part {
    pub name: String,
    pub content: Content,
    /// Its address in bits; none if it has none.
    pub bits: Option<Range<u64>>,
}

/// The last write to an object.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub time: u64,
    /// Its address in bits.
    pub bit: u64,
}

pub(super) struct Viewer<'a, 'p> {
    pub program: &'p Program,
    pub memory: &'a Inspector<'a, 'p, Shadow>,
    pub writes: &'a FxHashMap<u64, Write>,
}

/// A variable as it is at one moment.
#[derive(Default)]
pub(super) struct View {
    pub parts: Vec<Part>,
    /// The objects that it was read from.
    pub objects: Vec<u64>,
}

/// A place in memory, and how many pointers have led there.
#[derive(Clone, Copy)]
struct Cursor {
    base: Pointer,
    bit_offset: u64,
    hops: u32,
}

impl Cursor {
    fn plus(self, bits: u64) -> Self {
        Self {
            bit_offset: self.bit_offset + bits,
            ..self
        }
    }

    fn bit(self) -> u64 {
        (self.base.address().wrapping_mul(8)).wrapping_add(self.bit_offset)
    }
}

impl Viewer<'_, '_> {
    pub fn view(&self, name: &str, ty: TypeId, home: &Home) -> View {
        let mut view = View::default();
        match *home {
            Home::Number(ref number) => view.parts.push(Part {
                name: name.into(),
                content: Content::Number(number.clone(), self.program.types.is_signed(ty)),
                bits: None,
            }),
            Home::Pointer(pointer) => self.pointer(&mut view, name, ty, pointer, None, 0),
            Home::Memory(base) => {
                view.objects.push(base.object());
                let (bit_offset, hops) = (0, 0);
                self.object(
                    &mut view,
                    name,
                    ty,
                    Cursor {
                        base,
                        bit_offset,
                        hops,
                    },
                );
            }
        }
        view
    }

    fn object(&self, view: &mut View, name: &str, ty: TypeId, at: Cursor) {
        let types = &self.program.types;
        match (&types[ty], types.sort(ty)) {
            _ if view.parts.len() >= MAX_PARTS => {}
            (&CType::Array { element, length }, _) => {
                self.elements(view, name, element, length.unwrap_or(0), at)
            }
            (CType::Record { .. }, _) => self.members(view, &format!("{name}."), ty, at),
            (&CType::Complex(part), _) => {
                self.object(view, &format!("creal({name})"), part, at);
                self.object(
                    view,
                    &format!("cimag({name})"),
                    part,
                    at.plus(8 * types.size(part)),
                );
            }
            (_, Some(Sort::Pointer)) => {
                let bits = Some(at.bit()..at.bit() + 8 * types.size(ty));
                match self.memory.pointer(at.base, at.bit_offset) {
                    Some(pointer) => self.pointer(view, name, ty, pointer, bits, at.hops),
                    None => view.remark(name, "uninitialized", bits),
                }
            }
            (_, Some(sort)) => self.number(view, name, ty, sort, at),
            _ => {}
        }
    }

    /// `stored` is the sort of the type, or that of a bit-field of it.
    fn number(&self, view: &mut View, name: &str, ty: TypeId, stored: Sort, at: Cursor) {
        let bits = Some(at.bit()..at.bit() + u64::from(stored.width()));
        let Some((value, shadow)) = self.memory.number(at.base, at.bit_offset, stored) else {
            return view.remark(name, "uninitialized", bits);
        };
        let is_signed = self.program.types.is_signed(ty);
        let value = match self.program.types.sort(ty) {
            Some(Sort::Int(width)) if is_signed => Value::int(width, value.signed()),
            sort => Value::new(sort.unwrap_or(stored), value.bits()),
        };
        view.parts.push(Part {
            name: name.into(),
            content: Content::Number((value, shadow.and_then(|it| it.drift)), is_signed),
            bits,
        });
    }

    /// `prefix` ends in `.` or `->`.
    fn members(&self, view: &mut View, prefix: &str, ty: TypeId, at: Cursor) {
        let CType::Record { fields, .. } = &self.program.types[ty] else {
            return;
        };
        for field in fields {
            let (name, at) = (format!("{prefix}{}", field.name), at.plus(field.bit_offset));
            match field.bit_width {
                _ if field.name.is_empty() => self.members(view, prefix, field.ty, at),
                Some(width) => self.number(view, &name, field.ty, Sort::Int(width), at),
                None => self.object(view, &name, field.ty, at),
            }
        }
    }

    /// Of a long array, these are the elements around the one that was written last.
    fn elements(&self, view: &mut View, name: &str, ty: TypeId, length: u64, at: Cursor) {
        let types = &self.program.types;
        let stride = (8 * types.size(ty)).max(1);
        let scalars = types.sort(ty).map_or(stride / 32, |_| 1).max(1);
        let room = if at.hops == 0 {
            MAX_ELEMENTS
        } else {
            MAX_BEHIND_POINTER
        };
        let count = (room / scalars).max(1);
        let written = self.writes.get(&at.base.object());
        let written = written.map(|it| it.bit.wrapping_sub(at.bit()) / stride);
        let first = written
            .filter(|&it| it < length)
            .map_or(0, |it| it - it % count);
        for index in first..length.min(first + count) {
            self.object(
                view,
                &format!("{name}[{index}]"),
                ty,
                at.plus(index * stride),
            );
        }
        if length > count && view.parts.len() < MAX_PARTS {
            view.remark(&format!("{name}[…]"), "more elements", None);
        }
    }

    fn pointer(
        &self,
        view: &mut View,
        name: &str,
        ty: TypeId,
        pointer: Pointer,
        bits: Option<Range<u64>>,
        hops: u32,
    ) {
        let types = &self.program.types;
        // The type of a parameter may still be that of an array.
        let (CType::Pointer(pointee)
        | CType::Array {
            element: pointee, ..
        }) = types[ty]
        else {
            return;
        };
        let (target, count) = self.target(pointer, pointee);
        view.objects.push(pointer.object());
        view.parts.push(Part {
            name: name.into(),
            content: Content::Pointer(target, pointer.address()),
            bits,
        });
        let at = Cursor {
            base: pointer,
            bit_offset: 0,
            hops: hops + 1,
        };
        let name = &if name.starts_with('*') {
            format!("({name})")
        } else {
            name.into()
        };
        match (&types[pointee], count) {
            _ if count == 0 || hops == MAX_HOPS => {}
            (CType::Array { .. }, _) | (_, 2..) => self.elements(view, name, pointee, count, at),
            (CType::Record { .. }, _) => self.members(view, &format!("{name}->"), pointee, at),
            _ => self.object(view, &format!("*{name}"), pointee, at),
        }
    }

    /// What a pointer points to, as C, and how many objects of its type lie there.
    fn target(&self, pointer: Pointer, pointee: TypeId) -> (String, u64) {
        let types = &self.program.types;
        let address = format!("{:#x}", pointer.address());
        let place = match (pointer.function(), self.memory.place(pointer, 0)) {
            (Some(id), _) => return (self.program.functions[id].name.clone(), 0),
            (_, Some(place)) if place.bit_offset / 8 < place.size => place,
            _ if pointer.address() == 0 => return ("NULL".into(), 0),
            _ => return (address, 0),
        };
        let wanted = (types[pointee] != CType::Void).then(|| types.size(pointee));
        let mut offset = place.bit_offset / 8;
        let fitting = wanted.and_then(|size| (place.size - offset).checked_div(size));
        let fitting = fitting.unwrap_or(0);
        let Some(variable) = place.variable.filter(|it| !it.name.is_empty()) else {
            return (address, fitting);
        };
        let (mut name, mut ty, mut count) = (format!("&{}", variable.name), variable.ty, 1);
        while offset > 0 || wanted.is_some_and(|size| size < types.size(ty)) {
            match &types[ty] {
                &CType::Array { element, length } if types.size(element) > 0 => {
                    let index = offset / types.size(element);
                    name += &format!("[{index}]");
                    count = length.unwrap_or(u64::MAX).saturating_sub(index);
                    (ty, offset) = (element, offset % types.size(element));
                }
                CType::Record { fields, .. }
                    if let Some(field) = fields.iter().find(|field| {
                        let start = field.bit_offset / 8;
                        let bytes = start..start + types.size(field.ty);
                        field.bit_width.is_none() && bytes.contains(&offset)
                    }) =>
                {
                    if !field.name.is_empty() {
                        name += &format!(".{}", field.name);
                    }
                    (ty, offset, count) = (field.ty, offset - field.bit_offset / 8, 1);
                }
                _ => return (address, fitting),
            }
        }
        (name, count.min(fitting))
    }
}

impl View {
    fn remark(&mut self, name: &str, text: &'static str, bits: Option<Range<u64>>) {
        self.parts.push(Part {
            name: name.into(),
            content: Content::Remark(text),
            bits,
        });
    }
}
