//! Types, objects, and the paths to the scalars within them.

use super::program::Generator;
use fpverify_cfa::Target;

/// The last one exists only in LP64.
const INTEGERS: [&str; 14] = [
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "int",
    "__int128",
];
const FLOATS: [&str; 7] = [
    "float",
    "double",
    "float",
    "double",
    "long double",
    "_Float128",
    "_Float16",
];

#[derive(Clone, PartialEq, Eq)]
pub enum Shape {
    Integer(&'static str),
    Float(&'static str),
    BitField(&'static str, u32),
    Array(Box<Shape>, usize),
    Record(Record),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Record {
    pub name: String,
    pub members: Vec<Shape>,
    pub is_union: bool,
    pub is_packed: bool,
}

/// An lvalue.
#[derive(Clone)]
pub struct Object {
    pub text: String,
    pub shape: Shape,
    pub is_writable: bool,
    pub is_addressable: bool,
    /// Whether its bits can be read as another type.
    pub is_punned: bool,
}

impl Object {
    pub fn new(text: String, shape: Shape) -> Self {
        Self {
            text,
            shape,
            is_writable: true,
            is_addressable: true,
            is_punned: false,
        }
    }
}

impl Shape {
    pub fn declare(&self, name: &str) -> String {
        match self {
            Self::Integer(ty) | Self::Float(ty) => format!("{ty} {name}"),
            Self::BitField(ty, width) => format!("{ty} {name} : {width}"),
            Self::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Self::Record(record) => format!("{} {name}", record.name),
        }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::Array(..) | Self::Record(_))
    }

    /// Every scalar within an object of this shape.
    pub fn scalars(&self, text: &str) -> Vec<(String, bool)> {
        match self {
            Self::Array(element, length) => (0..*length)
                .flat_map(|index| element.scalars(&format!("{text}[{index}]")))
                .collect(),
            Self::Record(record) => (record.members.iter().enumerate())
                .take(if record.is_union { 1 } else { usize::MAX })
                .flat_map(|(index, member)| member.scalars(&format!("{text}.m{index}")))
                .collect(),
            _ => vec![(text.into(), matches!(self, Self::Float(_)))],
        }
    }
}

impl Generator {
    pub fn integer_type(&mut self) -> &'static str {
        self.pick(&INTEGERS[..INTEGERS.len() - usize::from(self.target == Target::I386)])
    }

    pub fn float_type(&mut self) -> &'static str {
        self.pick(&FLOATS)
    }

    pub fn scalar_shape(&mut self) -> Shape {
        if self.rng.bool() {
            Shape::Integer(self.integer_type())
        } else {
            Shape::Float(self.float_type())
        }
    }

    /// A shape that can be assigned.
    pub fn value_shape(&mut self) -> Shape {
        match self.rng.choice(&self.records) {
            Some(record) if self.rng.u8(..3) == 0 => record.clone(),
            _ => self.scalar_shape(),
        }
    }

    pub fn shape(&mut self) -> Shape {
        let mut shape = self.value_shape();
        while self.rng.u8(..4) == 0 && shape.scalars("").len() < 5 {
            shape = Shape::Array(Box::new(shape), self.rng.usize(1..=4));
        }
        shape
    }

    fn bit_field(&mut self) -> Shape {
        let types = [
            ("int", 32),
            ("unsigned", 32),
            ("unsigned char", 8),
            ("short", 16),
            ("_Bool", 1),
            ("long long", 64),
            ("unsigned long long", 64),
        ];
        let (ty, most) = self.pick(&types);
        Shape::BitField(ty, self.rng.u32(1..=most))
    }

    pub fn define_record(&mut self) {
        let is_union = self.rng.u8(..3) == 0;
        let members: Vec<Shape> = if is_union {
            // The first member covers the union, and any bits are a value of each of the others.
            let array = |element, length| Shape::Array(Box::new(element), length);
            let others = [
                Shape::Float("double"),
                array(Shape::Float("float"), 2),
                array(Shape::Integer("unsigned char"), 8),
                array(Shape::Integer("short"), 3),
                Shape::Integer("int"),
                Shape::BitField("int", 13),
            ];
            vec![
                Shape::Integer("unsigned long long"),
                self.pick(&others),
                self.pick(&others),
            ]
        } else {
            let count = self.rng.usize(1..=4);
            (0..count)
                .map(|_| {
                    if self.rng.u8(..3) == 0 {
                        self.bit_field()
                    } else {
                        self.shape()
                    }
                })
                .collect()
        };
        let name = format!(
            "{} {}",
            if is_union { "union" } else { "struct" },
            self.fresh("r")
        );
        let is_packed = self.rng.u8(..4) == 0;
        let fields = members
            .iter()
            .enumerate()
            .map(|(index, member)| member.declare(&format!("m{index}")) + "; ");
        let attribute = if is_packed {
            " __attribute__((packed))"
        } else {
            ""
        };
        self.line(format!(
            "{name} {{ {}}}{attribute};",
            fields.collect::<String>()
        ));
        self.records.push(Shape::Record(Record {
            name,
            members,
            is_union,
            is_packed,
        }));
    }

    /// Some part of an object. Without `depth`, its subscripts are constant.
    pub fn step_into(&mut self, object: &mut Object, depth: u32) {
        match object.shape.clone() {
            Shape::Array(element, length) => {
                let index = match depth {
                    1.. if self.rng.bool() => {
                        format!("(unsigned){} % {length}", self.integer(depth - 1))
                    }
                    _ => self.rng.usize(..length).to_string(),
                };
                object.text = match self.rng.u8(..5) {
                    0 => format!("(*({} + {index}))", object.text),
                    _ => format!("{}[{index}]", object.text),
                };
                object.shape = *element;
            }
            Shape::Record(record) => {
                let index = self.rng.usize(..record.members.len());
                object.text += &format!(".m{index}");
                object.shape = record.members[index].clone();
                object.is_punned |= record.is_union;
                let is_bit_field = matches!(object.shape, Shape::BitField(..));
                object.is_addressable &= !(record.is_union || record.is_packed || is_bit_field);
            }
            _ => {}
        }
    }

    /// A visible object, or a part of one, that is `wanted`.
    pub fn find(&mut self, depth: u32, wanted: impl Fn(&Object) -> bool) -> Option<Object> {
        (0..8).find_map(|_| {
            let mut object = self.rng.choice(&self.visible)?.clone();
            while !wanted(&object) && !object.shape.is_scalar() {
                self.step_into(&mut object, depth);
            }
            wanted(&object).then_some(object)
        })
    }
}
