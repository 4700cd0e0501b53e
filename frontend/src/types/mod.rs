//! C's types as the checker needs them: with qualifiers, ranks and variable lengths.

mod arithmetic;
mod export;
mod parts;
mod record;

pub(crate) use arithmetic::{Floating, Integer};
pub(crate) use export::Exporter;
pub(crate) use record::{MemberDeclaration, Record, RecordId};

use fpverify_cfa::{Format, IdVec, Sort, Target, define_id};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::num::NonZeroU32;
use std::ops::Index;
use std::rc::Rc;

/// The most bytes of one object, so that its offsets in bits fit a word.
pub(crate) const MAX_OBJECT_BYTES: u64 = 1 << 56;

define_id!(pub(crate) LocalId);
define_id!(pub(crate) KindId);

/// A qualified type. Those of an array qualify its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    kind: KindId,
    pub is_const: bool,
    pub is_volatile: bool,
    /// The logarithm of the alignment that a `typedef` asks for.
    pub align_log: Option<u8>,
    pub is_restrict: bool,
    /// Whether a handler of an interrupt may write it, so that a read counts as volatile.
    pub is_atomic: bool,
    /// Whether it may alias any other type, as the characters do.
    pub may_alias: bool,
    /// For an enumeration, a hash of its first constant's name, which is the same in every file.
    pub enumeration: Option<NonZeroU32>,
}

impl Type {
    pub fn unqualified(self) -> Self {
        Self {
            is_const: false,
            is_volatile: false,
            is_restrict: false,
            is_atomic: false,
            ..self
        }
    }

    pub fn qualified_as(self, other: Self) -> Self {
        let is_const = self.is_const || other.is_const;
        Self {
            is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            is_atomic: self.is_atomic || other.is_atomic,
            ..self
        }
    }

    /// Whether the types differ at most in their own qualifiers.
    pub fn is(self, other: Self) -> bool {
        self.kind == other.kind
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Void,
    Bool,
    Int(Integer),
    Float(Floating),
    Complex(Floating),
    Pointer(Type),
    /// The element has no qualifiers of its own.
    Array(Type, Length),
    Record(RecordId),
    Function(Rc<Prototype>),
    /// A type with no meaning here. It can be declared, but computing with it is unsupported.
    Opaque {
        name: &'static str,
        size: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Unstated,
    Fixed(u64),
    /// Held by a hidden variable.
    Variable(LocalId),
}

/// The default has no parameters, and does not state them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Prototype {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
    /// False for `f()` and for an old-style definition.
    pub is_stated: bool,
}

impl Prototype {
    pub fn takes(&self, arguments: usize) -> bool {
        arguments == self.parameters.len() || self.variadic && arguments > self.parameters.len()
    }
}

/// Make one with [`Self::new`]: the default lacks even the basic types.
#[derive(Default)]
pub(crate) struct TypeTable {
    pub target: Target,
    pub records: IdVec<RecordId, Record>,
    kinds: IdVec<KindId, Shape>,
    ids: FxHashMap<Kind, KindId>,
    /// The function types found compatible. Comparing them again could take exponential time.
    matched: RefCell<FxHashSet<(KindId, KindId)>>,
    pub void: Type,
    pub bool: Type,
    pub int: Type,
    pub size_t: Type,
    pub ptrdiff_t: Type,
    pub va_list: Type,
}

struct Shape {
    kind: Kind,
    /// How many derivations lie between this and a basic type.
    depth: u32,
}

impl Index<Type> for TypeTable {
    type Output = Kind;

    fn index(&self, ty: Type) -> &Kind {
        &self.kinds[ty.kind].kind
    }
}

impl TypeTable {
    pub fn new(target: Target) -> Self {
        let mut table = Self {
            target,
            ..Self::default()
        };
        let word = Integer::of_width(target.pointer_width(), true, target);
        table.void = table.intern(Kind::Void);
        table.bool = table.intern(Kind::Bool);
        table.int = table.intern(Kind::Int(Integer::INT));
        table.size_t = table.intern(Kind::Int(word.unsigned()));
        table.ptrdiff_t = table.intern(Kind::Int(word));
        table.va_list = table.make_va_list();
        table
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        let known = self.ids.get(&kind).copied();
        Type {
            kind: known.unwrap_or_else(|| self.add_kind(kind)),
            ..Type::default()
        }
    }

    fn add_kind(&mut self, kind: Kind) -> KindId {
        let depth = match &kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) => self.depth(*inner) + 1,
            Kind::Function(prototype) => {
                let parts = prototype.parameters.iter().map(|&ty| self.depth(ty));
                parts.fold(self.depth(prototype.result), u32::max) + 1
            }
            _ => 0,
        };
        let id = self.kinds.push(Shape {
            kind: kind.clone(),
            depth,
        });
        self.ids.insert(kind, id);
        id
    }

    pub fn depth(&self, ty: Type) -> u32 {
        self.kinds[ty.kind].depth
    }

    pub fn pointer_to(&mut self, target: Type) -> Type {
        self.intern(Kind::Pointer(target))
    }

    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        self.intern(Kind::Array(element.unqualified(), length))
            .qualified_as(element)
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match self[ty] {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The element, with the array's qualifiers, and the length.
    pub fn array(&self, ty: Type) -> Option<(Type, Length)> {
        match self[ty] {
            Kind::Array(element, length) => Some((element.qualified_as(ty), length)),
            _ => None,
        }
    }

    pub fn record(&self, ty: Type) -> Option<&Record> {
        match self[ty] {
            Kind::Record(id) => Some(&self.records[id]),
            _ => None,
        }
    }

    pub fn prototype(&self, ty: Type) -> Option<Rc<Prototype>> {
        match &self[ty] {
            Kind::Function(prototype) => Some(prototype.clone()),
            _ => None,
        }
    }

    pub fn is_void(&self, ty: Type) -> bool {
        ty.is(self.void)
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self[ty], Kind::Function(_))
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self[ty], Kind::Bool | Kind::Int(_))
    }

    pub fn is_signed(&self, ty: Type) -> bool {
        matches!(self[ty], Kind::Int(Integer { signed: true, .. }))
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self[ty], Kind::Complex(_))
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        matches!(
            self[ty],
            Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Complex(_)
        )
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.pointee(ty).is_some()
    }

    /// The real type of a real or complex floating type.
    pub fn floating(&self, ty: Type) -> Option<Floating> {
        match self[ty] {
            Kind::Float(floating) | Kind::Complex(floating) => Some(floating),
            _ => None,
        }
    }

    /// The format of a float, or of the parts of a complex number.
    pub fn format(&self, ty: Type) -> Option<Format> {
        Some(self.floating(ty)?.format(self.target))
    }

    /// What a register that holds this type holds.
    pub fn sort(&self, ty: Type) -> Option<Sort> {
        match self[ty] {
            Kind::Bool => Some(Sort::Int(8)),
            Kind::Int(integer) => Some(Sort::Int(integer.width)),
            Kind::Float(floating) => Some(Sort::Float(floating.format(self.target))),
            Kind::Pointer(_) => Some(Sort::Pointer),
            _ => None,
        }
    }

    pub fn word_bytes(&self) -> u64 {
        u64::from(self.target.pointer_width() / 8)
    }

    /// `sizeof`, unless the type is incomplete or its size varies.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match self[ty] {
            Kind::Void | Kind::Bool | Kind::Function(_) => Some(1),
            Kind::Int(integer) => Some(u64::from(integer.width).next_power_of_two() / 8),
            Kind::Float(floating) => Some(floating.size(self.target)),
            Kind::Complex(floating) => Some(2 * floating.size(self.target)),
            Kind::Pointer(_) => Some(self.word_bytes()),
            Kind::Array(element, Length::Fixed(n)) => Some(self.size(element)?.saturating_mul(n)),
            Kind::Array(..) => None,
            Kind::Record(id) => self.records[id].size,
            Kind::Opaque { size, .. } => Some(size),
        }
    }

    /// The bits that an object, or a bit-field of some width, takes up. Zero if that is not known.
    pub fn bits(&self, ty: Type, bit_width: Option<u8>) -> u64 {
        bit_width.map_or_else(|| 8 * self.size(ty).unwrap_or(0), u64::from)
    }

    pub fn has_variable_size(&self, ty: Type) -> bool {
        match self[ty] {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(element, Length::Fixed(_)) => self.has_variable_size(element),
            _ => false,
        }
    }

    /// Whether an object can have this type.
    pub fn is_complete(&self, ty: Type) -> bool {
        !matches!(self[ty], Kind::Void | Kind::Function(_))
            && (self.size(ty).is_some() || self.has_variable_size(ty))
    }

    /// The alignment of a member of this type.
    pub fn align(&self, ty: Type) -> u64 {
        let natural = match self[ty] {
            _ if let Some(log) = ty.align_log => return 1 << log,
            Kind::Array(element, _) => return self.align(element),
            Kind::Record(id) => return self.records[id].align,
            Kind::Complex(part) => part.size(self.target),
            _ => self.size(ty).unwrap_or(1),
        };
        self.target.scalar_align(natural)
    }

    /// Whether two types, with their qualifiers, are compatible.
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        let alike = |a: Type, b: Type| self.compatible(a.unqualified(), b.unqualified());
        let pair = (a.kind, b.kind);
        (a.is_const, a.is_volatile) == (b.is_const, b.is_volatile)
            && a.enumeration.zip(b.enumeration).is_none_or(|(a, b)| a == b)
            && match (&self[a], &self[b]) {
                _ if a.is(b) => true,
                (&Kind::Pointer(a), &Kind::Pointer(b)) => self.compatible(a, b),
                (&Kind::Array(a, first), &Kind::Array(b, second)) => {
                    !matches!((first, second), (Length::Fixed(m), Length::Fixed(n)) if m != n)
                        && alike(a, b)
                }
                _ if self.matched.borrow().contains(&pair) => true,
                (Kind::Function(a), Kind::Function(b)) => {
                    let same_parameters = || {
                        (a.variadic, a.parameters.len()) == (b.variadic, b.parameters.len())
                            && a.parameters
                                .iter()
                                .zip(&b.parameters)
                                .all(|(&a, &b)| alike(a, b))
                    };
                    let matches = alike(a.result, b.result)
                        && (!a.is_stated || !b.is_stated || same_parameters());
                    self.matched.borrow_mut().extend(matches.then_some(pair));
                    matches
                }
                _ => false,
            }
    }

    /// Of two compatible types, the one that says more.
    pub fn composite(&self, earlier: Type, later: Type) -> Type {
        match &self[later] {
            Kind::Array(_, Length::Unstated) => earlier,
            Kind::Function(prototype) if !prototype.is_stated => match &self[earlier] {
                Kind::Function(earlier) if !earlier.is_stated => later,
                _ => earlier,
            },
            _ => later,
        }
    }

    /// A type as a message names it.
    pub fn describe(&self, ty: Type) -> String {
        match &self[ty] {
            Kind::Void => "void".into(),
            Kind::Bool => "_Bool".into(),
            Kind::Int(integer) => integer.name().into(),
            Kind::Float(floating) => floating.name().into(),
            Kind::Complex(floating) => format!("{} _Complex", floating.name()),
            Kind::Pointer(target) => format!("{} *", self.describe(*target)),
            Kind::Array(element, _) => format!("{}[]", self.describe(*element)),
            Kind::Record(id) => self.records[*id].name.clone(),
            Kind::Function(prototype) => format!("{} ()", self.describe(prototype.result)),
            Kind::Opaque { name, .. } => (*name).into(),
        }
    }
}
