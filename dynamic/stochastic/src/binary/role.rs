//! Tells which instructions compute with floats.

use super::form::{Form, Shape, Signs};
use super::x87::X87;
use fpverify_cfa::{FloatOp, Format};
use iced_x86::{EncodingKind, Instruction, Mnemonic, OpKind, RoundingControl};
use std::sync::LazyLock;

/// The displacements of the two `nop`s in `fpverify.h`.
const MARKS: [(u64, Mark); 2] = [(0x4650_5630, Mark::Perturb), (0x4650_5631, Mark::Phase)];

/// Why an instruction is patched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Arithmetic(Arithmetic),
    X87(X87),
    Decision(Decision),
    Mark(Mark),
    /// It starts one of the compiler's functions for a format that the processor lacks.
    SoftFloat {
        op: FloatOp,
        from: Format,
    },
    /// It rounds, in a way that cannot be perturbed.
    Unsupported,
}

/// An SSE, AVX, AVX-512 or FMA instruction that rounds. Its result goes to its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arithmetic {
    /// What it does to each 256 bits.
    pub form: Form,
    /// Two for 512 bits, and otherwise one.
    pub parts: u32,
    /// The positions of the form's operands among the instruction's.
    pub sources: [u32; 3],
    /// For a scalar, the position of the operand whose other lanes the result gets.
    pub rest: u32,
}

/// Where a float decides what happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// A comparison that sets the flags.
    Flags,
    /// A comparison that gives a mask of this many bytes.
    Mask(u32),
    /// A conversion to an integer.
    Integer,
}

/// A function of `fpverify.h`. Its argument is in `rdi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Perturb,
    Phase,
}

/// What a mnemonic alone tells.
#[derive(Clone, Copy)]
enum Family {
    Rounding {
        shape: Shape,
        from: Option<Format>,
        to: Format,
        is_scalar: bool,
        order: Option<[u32; 3]>,
    },
    Comparison,
    Mask {
        bytes: Option<u32>,
    },
    ToInteger,
    X87,
    Nop,
    Unsupported,
    Other,
}

/// The family of each mnemonic, and whether its results depend on the rounding mode.
static FAMILIES: LazyLock<Vec<(Family, bool)>> = LazyLock::new(|| {
    let of = |mnemonic: Mnemonic| {
        let name = format!("{mnemonic:?}").to_lowercase();
        let name = name.strip_prefix('v').unwrap_or(&name);
        let is_exact = name.starts_with("cvtt")
            || ["cvtss2sd", "cvtps2pd", "cvtdq2pd", "cvtsi2sd"].contains(&name);
        let rounds = ["cvt", "round", "rndscale", "scalef", "reduce"]
            .iter()
            .any(|start| name.starts_with(start));
        (family(name).unwrap_or(Family::Other), rounds && !is_exact)
    };
    Mnemonic::values().map(of).collect()
});

/// The format that a suffix such as `sd` names, and whether it is scalar.
fn suffix(letters: &str) -> Option<(Format, bool)> {
    let format = match letters {
        "ss" | "ps" => Format::BINARY32,
        "sd" | "pd" => Format::BINARY64,
        "sh" | "ph" => Format::BINARY16,
        _ => return None,
    };
    Some((format, letters.starts_with('s')))
}

/// The family of a mnemonic, which is spelled without its `v`.
fn family(name: &str) -> Option<Family> {
    match name {
        "nop" => return Some(Family::Nop),
        "fcomi" | "fcomip" | "fucomi" | "fucomip" => return Some(Family::Comparison),
        "fiadd" | "fisub" | "fisubr" | "fimul" | "fidiv" | "fidivr" | "fsin" | "fcos"
        | "fsincos" | "fptan" | "fpatan" | "f2xm1" | "fyl2x" | "fyl2xp1" | "dpbf16ps"
        | "tdpbf16ps" | "tdpfp16ps" | "cvtneps2bf16" | "cvtne2ps2bf16" | "cvtps2phx"
        | "cvtpi2ps" => return Some(Family::Unsupported),
        _ if X87::has_mnemonic(name) => return Some(Family::X87),
        _ if name.ends_with("bf16") && !name.starts_with("cvt") => {
            return Some(Family::Unsupported);
        }
        _ => {}
    }
    if let Some((from, to)) = name
        .strip_prefix("cvt")
        .and_then(|rest| rest.split_once('2'))
    {
        return conversion(from, to);
    }
    let (stem, letters) = name.split_at_checked(name.len().checked_sub(2)?)?;
    let (format, is_scalar) = suffix(letters)?;
    let plain = |op| Shape::Plain(op, Signs::default());
    let fused = |first, last| Shape::Plain(FloatOp::Fma, Signs { first, last });
    let operation = stem.trim_end_matches(['1', '2', '3']);
    let shape = match operation {
        "comi" | "ucomi" => return Some(Family::Comparison),
        "cmp" => {
            return Some(Family::Mask {
                bytes: is_scalar.then_some(format.width() / 8),
            });
        }
        "dp" | "fmulc" | "fcmulc" | "fmaddc" | "fcmaddc" | "4fmadd" | "4fnmadd" => {
            return Some(Family::Unsupported);
        }
        "add" => plain(FloatOp::Add),
        "sub" => plain(FloatOp::Sub),
        "mul" => plain(FloatOp::Mul),
        "div" => plain(FloatOp::Div),
        "sqrt" => plain(FloatOp::Sqrt),
        "addsub" => Shape::Plain(
            FloatOp::Add,
            Signs {
                first: false,
                last: [true, false],
            },
        ),
        "hadd" => Shape::Horizontal(FloatOp::Add),
        "hsub" => Shape::Horizontal(FloatOp::Sub),
        "fmadd" => fused(false, [false; 2]),
        "fmsub" => fused(false, [true; 2]),
        "fnmadd" => fused(true, [false; 2]),
        "fnmsub" => fused(true, [true; 2]),
        "fmaddsub" => fused(false, [true, false]),
        "fmsubadd" => fused(false, [false, true]),
        _ => return None,
    };
    let order = match &stem[operation.len()..] {
        "132" => Some([0, 2, 1]),
        "213" => Some([1, 0, 2]),
        "231" => Some([1, 2, 0]),
        _ => None,
    };
    // Without digits, it is AMD's former form with four operands.
    let is_known = format != Format::BINARY16 && order.is_some() == operation.starts_with('f');
    Some(match is_known {
        true => Family::Rounding {
            shape,
            from: Some(format),
            to: format,
            is_scalar,
            order,
        },
        false => Family::Unsupported,
    })
}

fn conversion(from: &str, to: &str) -> Option<Family> {
    if to == "si" || to == "usi" {
        return Some(Family::ToInteger);
    }
    let (to, is_scalar) = suffix(to)?;
    let integer = Shape::FromInteger {
        signed: !from.starts_with('u'),
    };
    let (shape, from) = match from.trim_start_matches('u') {
        _ if to == Format::BINARY16 => return Some(Family::Unsupported),
        "sd" | "pd" => (
            Shape::Plain(FloatOp::Convert(to), Signs::default()),
            Some(Format::BINARY64),
        ),
        "si" => (integer, None),
        "dq" => (integer, Some(Format::BINARY32)),
        "qq" => (integer, Some(Format::BINARY64)),
        _ => return None,
    };
    Some(Family::Rounding {
        shape,
        from,
        to,
        is_scalar,
        order: None,
    })
}

/// Whether an instruction that is not perturbed needs the program's own rounding mode.
pub(crate) fn depends_on_mode(instruction: &Instruction) -> bool {
    FAMILIES[instruction.mnemonic() as usize].1
}

/// The role of an instruction, if it has one.
pub(crate) fn role(instruction: &Instruction) -> Option<Role> {
    Some(match FAMILIES[instruction.mnemonic() as usize].0 {
        Family::Other => return None,
        Family::Nop => {
            let displacement = instruction.memory_displacement64();
            Role::Mark(MARKS.iter().find(|(own, _)| *own == displacement)?.1)
        }
        Family::Unsupported => Role::Unsupported,
        Family::X87 => Role::X87(X87::new(instruction)?),
        Family::Comparison => Role::Decision(Decision::Flags),
        Family::ToInteger => Role::Decision(Decision::Integer),
        Family::Mask { bytes } => {
            let register = instruction.op0_register();
            let is_vector = register.is_xmm() || register.is_ymm();
            Role::Decision(Decision::Mask(
                is_vector.then(|| bytes.unwrap_or(register.size() as u32))?,
            ))
        }
        Family::Rounding {
            shape,
            from,
            to,
            is_scalar,
            order,
        } => {
            let last = instruction.op_count() - 1;
            let bytes = match instruction.op_kind(last) {
                OpKind::Register => instruction.op_register(last).size(),
                _ if instruction.is_broadcast() => instruction.op0_register().size(),
                _ => instruction.memory_size().size(),
            } as u32;
            let from = from.unwrap_or(if bytes == 4 {
                Format::BINARY32
            } else {
                Format::BINARY64
            });
            let narrows = from.width() > to.width();
            if from.width() < to.width() {
                return None;
            } else if instruction.rounding_control() != RoundingControl::None
                || narrows && instruction.is_broadcast()
            {
                return Some(Role::Unsupported);
            }
            let lanes = if is_scalar {
                1
            } else {
                8 * bytes.min(32) / from.width()
            };
            let form = Form {
                shape,
                from,
                to,
                lanes,
            };
            let is_legacy = instruction.encoding() == EncodingKind::Legacy;
            Role::Arithmetic(Arithmetic {
                form,
                parts: if is_scalar { 1 } else { bytes.div_ceil(32) },
                sources: order.unwrap_or_else(|| [last + 1 - form.arity() as u32, last, last]),
                rest: u32::from(!is_legacy && order.is_none()),
            })
        }
    })
}
