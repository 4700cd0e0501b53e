//! The functions of libm that round, and how each takes and gives its numbers.

use fpverify_cfa::{FloatOp, Format, LibmFunction};

/// The functions of one real number that the verifier has no model of.
const OTHER_REAL: &str = "j0 j1 y0 y1 jn yn gamma pow10 exp2m1 exp10m1 log2p1 log10p1 logp1 sinpi cospi tanpi \
    asinpi acospi atanpi rsqrt pown rootn compoundn";
const OTHER_BINARY: &str = "atan2pi powr fdim";
const COMPLEX: &str = "cexp clog clog10 csqrt csin ccos ctan casin cacos catan csinh ccosh ctanh casinh cacosh catanh";
/// The ends of names, and the formats that they stand for.
const SUFFIXES: [(&str, Format); 8] = [
    ("", Format::BINARY64),
    ("f", Format::BINARY32),
    ("l", Format::X87),
    ("f32", Format::BINARY32),
    ("f64", Format::BINARY64),
    ("f32x", Format::BINARY64),
    ("f64x", Format::X87),
    ("f128", Format::BINARY128),
];

/// Which floats a function takes and gives. Integers and pointers are passed on as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    /// This many real numbers to one.
    Real(usize),
    /// This many complex numbers to one.
    Complex(usize),
    ComplexToReal,
    /// One real number to two, which are stored through pointers.
    SineAndCosine,
}

/// Where a symbol leads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub address: u64,
    /// Whether the code there only gives the address of the function (a GNU indirect function).
    pub is_resolver: bool,
}

/// A function that libm exports.
#[derive(Clone, Debug)]
pub(crate) struct Export {
    pub name: String,
    /// The address of its entry in the table of dynamic symbols.
    pub symbol: u64,
    pub target: Target,
    pub signature: Signature,
    pub format: Format,
    /// What it computes, if the software float can too.
    pub op: Option<FloatOp>,
    /// The same function in a wider format, which stands for its exact value.
    pub wider: Option<Target>,
}

impl Signature {
    /// How many floats go in, and how many come out.
    pub fn counts(self) -> (usize, usize) {
        match self {
            Self::Real(arity) => (arity, 1),
            Self::Complex(arity) => (2 * arity, 2),
            Self::ComplexToReal => (2, 1),
            Self::SineAndCosine => (1, 2),
        }
    }
}

impl Export {
    /// None unless the name is that of a function that rounds. `find` looks up another name.
    pub(super) fn new(
        name: &str,
        symbol: u64,
        target: Target,
        find: impl Fn(&str) -> Option<Target>,
    ) -> Option<Self> {
        let plain = name
            .strip_prefix("__")
            .and_then(|rest| rest.strip_suffix("_finite"))
            .unwrap_or(name);
        let (plain, ending) = plain
            .strip_suffix("_r")
            .map_or((plain, ""), |rest| (rest, "_r"));
        SUFFIXES.into_iter().find_map(|(suffix, format)| {
            let stem = plain.strip_suffix(suffix)?;
            let (signature, op) = signature(stem)?;
            let wider = if format == Format::BINARY32 { "" } else { "l" };
            let wider = find(&format!("{stem}{wider}{ending}")).filter(|_| format.width() <= 64);
            Some(Self {
                name: name.into(),
                symbol,
                target,
                signature,
                format,
                op,
                wider,
            })
        })
    }

    pub fn kind(&self) -> &'static str {
        match self.op {
            Some(FloatOp::Sqrt) => "sqrt",
            Some(FloatOp::Fma) => "fma",
            _ => "libm",
        }
    }
}

fn signature(stem: &str) -> Option<(Signature, Option<FloatOp>)> {
    let is_in = |list: &str| list.split(' ').any(|own| own == stem);
    let modelled = LibmFunction::ALL
        .iter()
        .find(|own| own.name() == stem && own.has_tolerance());
    let op = match stem {
        "sqrt" => Some(FloatOp::Sqrt),
        "fma" => Some(FloatOp::Fma),
        _ => modelled.map(|&function| FloatOp::Libm(function)),
    };
    let signature = match stem {
        _ if let Some(op) = op => Signature::Real(op.arity()),
        "sincos" => Signature::SineAndCosine,
        "cabs" | "carg" => Signature::ComplexToReal,
        "cpow" => Signature::Complex(2),
        _ if is_in(COMPLEX) => Signature::Complex(1),
        _ if is_in(OTHER_REAL) => Signature::Real(1),
        _ if is_in(OTHER_BINARY) => Signature::Real(2),
        _ => return None,
    };
    Some((signature, op))
}

/// What one of the compiler's own functions for `_Float128` or `_Float16` computes, and from
/// which format.
pub(super) fn soft_float(name: &str) -> Option<(FloatOp, Format)> {
    let format = |letters| match letters {
        "hf" => Some(Format::BINARY16),
        "sf" => Some(Format::BINARY32),
        "df" => Some(Format::BINARY64),
        "tf" => Some(Format::BINARY128),
        _ => None,
    };
    let op = match name {
        "__addtf3" => FloatOp::Add,
        "__subtf3" => FloatOp::Sub,
        "__multf3" => FloatOp::Mul,
        "__divtf3" => FloatOp::Div,
        "__trunctfxf2" => FloatOp::Convert(Format::X87),
        _ => {
            let (from, to) = name
                .strip_prefix("__trunc")?
                .strip_suffix('2')?
                .split_at_checked(2)?;
            return Some((FloatOp::Convert(format(to)?), format(from)?));
        }
    };
    Some((op, Format::BINARY128))
}
