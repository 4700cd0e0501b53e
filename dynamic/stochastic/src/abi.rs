//! Where the System V calling convention of x86-64 puts arguments and results.
//!
//! Calls to and from C go through a *frame*: an image in memory of the registers, followed by the
//! arguments on the stack. Results take the place of the first arguments.

use fpverify_cfa::{CType, Format, Signature, Sort, TypeId, Types};

/// The offset of the six integer registers in a frame.
pub(crate) const INTEGERS: u64 = 0;
/// The offset of the number of bytes of stack arguments.
pub(crate) const STACK_BYTES: u64 = 48;
/// The offset of the number of results in x87 registers.
pub(crate) const X87_COUNT: u64 = 56;
/// The offset of the eight vector registers.
pub(crate) const VECTORS: u64 = 64;
/// The offset of the two x87 results.
pub(crate) const X87_RESULTS: u64 = 96;
/// The offset of the stack arguments.
pub(crate) const STACK: u64 = 224;

/// A run of a value's bytes, and its place in a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub within: u64,
    pub at: u64,
    pub bytes: u64,
}

/// The places of one call's values. A scalar is always one piece.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub arguments: Vec<Vec<Piece>>,
    pub result: Vec<Piece>,
    /// Whether the result is written through a pointer in the first integer register.
    pub result_in_memory: bool,
    pub x87_results: u64,
    /// A multiple of 16.
    pub stack_bytes: u64,
}

/// A number or pointer within an object.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// Its type.
    pub ty: TypeId,
    /// Its distance from the start of the object, in bits.
    pub bit_offset: u64,
    /// Its width, if it is a bit-field.
    pub bit_width: Option<u8>,
}

/// The scalars that an object of this type is made of, in order.
pub fn scalars(types: &Types, ty: TypeId) -> Vec<Scalar> {
    let part = |ty, bit_offset, bit_width| Scalar {
        ty,
        bit_offset,
        bit_width,
    };
    let (mut found, mut pending) = (Vec::new(), vec![part(ty, 0, None)]);
    while let Some(whole) = pending.pop() {
        let (element, count) = match &types[whole.ty] {
            CType::Record { fields, .. } => {
                let fields = fields.iter().rev().filter(|f| f.bit_width != Some(0));
                pending.extend(
                    fields.map(|f| part(f.ty, whole.bit_offset + f.bit_offset, f.bit_width)),
                );
                continue;
            }
            &CType::Array { element, length } => (element, length.unwrap_or(0)),
            &CType::Complex(element) => (element, 2),
            CType::Void | CType::Function(_) => continue,
            _ => {
                found.push(whole);
                continue;
            }
        };
        let stride = 8 * types.size(element);
        let indices = (0..if stride == 0 { 0 } else { count }).rev();
        pending.extend(indices.map(|i| part(element, whole.bit_offset + i * stride, None)));
    }
    found
}

/// What eight bytes of a value travel in. Where kinds share them, the later one here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Padding,
    UpperVector,
    Vector,
    X87,
    Integer,
}

/// The classes of a value's two halves, unless it is passed in memory.
fn classify(types: &Types, ty: TypeId) -> Option<[Class; 2]> {
    if types.size(ty) > 16 {
        return None;
    }
    let mut classes = [Class::Padding; 2];
    for scalar in scalars(types, ty) {
        if scalar.bit_width.is_none() && scalar.bit_offset % (8 * types.align(scalar.ty)) != 0 {
            return None;
        }
        let own = match types.sort(scalar.ty)? {
            Sort::Float(Format::X87) => [Class::X87; 2],
            Sort::Float(_) => [Class::Vector, Class::UpperVector],
            _ => [Class::Integer; 2],
        };
        let bits = scalar
            .bit_width
            .map_or(8 * types.size(scalar.ty), u64::from);
        let halves = scalar.bit_offset / 64..(scalar.bit_offset + bits).div_ceil(64);
        for (half, class) in halves.zip(own) {
            classes[half as usize] = classes[half as usize].max(class);
        }
    }
    Some(classes)
}

/// How many registers of each kind are taken.
#[derive(Clone, Copy, Default)]
struct Taken {
    integers: u64,
    vectors: u64,
}

impl Taken {
    /// Takes registers for a value, if there are enough.
    fn take(&mut self, classes: [Class; 2], size: u64) -> Option<Vec<Piece>> {
        let (mut taken, mut pieces) = (*self, Vec::<Piece>::new());
        for (class, within) in classes.into_iter().zip([0, 8]) {
            let at = match class {
                Class::Padding => continue,
                Class::X87 => return None,
                Class::Integer => {
                    taken.integers += 1;
                    INTEGERS + 8 * (taken.integers - 1)
                }
                Class::UpperVector if classes[0] == Class::Vector => pieces[0].at + 8,
                Class::Vector | Class::UpperVector => {
                    taken.vectors += 1;
                    VECTORS + 16 * (taken.vectors - 1)
                }
            };
            let bytes = (size - within).min(8);
            match pieces.last_mut() {
                Some(last) if last.at + 8 == at => last.bytes += bytes,
                _ => pieces.push(Piece { within, at, bytes }),
            }
        }
        (taken.integers <= 6 && taken.vectors <= 8).then(|| {
            *self = taken;
            pieces
        })
    }
}

impl Layout {
    /// The layout of a call with these further arguments for `...`.
    pub fn new(types: &Types, signature: &Signature, rest: impl Iterator<Item = TypeId>) -> Self {
        let mut layout = Self::default();
        layout.place_result(types, signature.result);
        let mut taken = Taken {
            integers: layout.result_in_memory.into(),
            vectors: 0,
        };
        let mut stack = 0u64;
        for ty in signature.parameters.iter().copied().chain(rest) {
            let bytes = types.size(ty);
            let in_registers = classify(types, ty).and_then(|classes| taken.take(classes, bytes));
            layout.arguments.push(in_registers.unwrap_or_else(|| {
                let offset = stack.next_multiple_of(types.align(ty).max(8));
                stack = offset + bytes;
                vec![Piece::whole(STACK + offset, bytes)]
            }));
        }
        layout.stack_bytes = stack.next_multiple_of(16);
        layout
    }

    fn place_result(&mut self, types: &Types, ty: TypeId) {
        let (bytes, classes) = (types.size(ty), classify(types, ty));
        let is_x87 = |part| types.sort(part) == Some(Sort::Float(Format::X87));
        if classes == Some([Class::X87; 2]) || matches!(types[ty], CType::Complex(p) if is_x87(p)) {
            self.x87_results = bytes / 16;
            self.result = vec![Piece::whole(X87_RESULTS, bytes)];
            return;
        }
        match classes.and_then(|classes| Taken::default().take(classes, bytes)) {
            Some(pieces) => self.result = pieces,
            None => self.result_in_memory = true,
        }
    }
}

impl Piece {
    fn whole(at: u64, bytes: u64) -> Self {
        Self {
            within: 0,
            at,
            bytes,
        }
    }
}

/// The function type with this identity.
pub(crate) fn signature(types: &Types, ty: TypeId) -> &Signature {
    match &types[ty] {
        CType::Function(signature) => signature,
        other => unreachable!("a function has the type {other:?}"),
    }
}

/// Whether a call passes a value of this type through a pointer.
pub(crate) fn is_aggregate(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], CType::Record { .. } | CType::Complex(_))
}
