//! The `main` of `--function`: it calls the function on the user's values, and prints what it gives.

use crate::error::{Error, refusal};
use fpverify_cfa::{CType, Format, Program, RoundingMode, TypeId, Types, Value, convert, pass};
use fpverify_report::number::parse_bound;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The program may have declared the library's functions in any way, so they get other names.
const PRELUDE: &str = r#"#undef main
int fpverify_print(const char *, ...) __asm__("printf");
int fpverify_format(char *, unsigned long, const char *, __float128) __asm__("strfromf128");
#define FPVERIFY_READ(type, at) __extension__({ type own; __builtin_memcpy(&own, at, sizeof own); own; })
int main(void) {
  char fpverify_text[64];
"#;

pub(super) struct Driver {
    /// The file that defines the function.
    pub file: PathBuf,
    /// C to compile after that file.
    pub text: String,
}

pub(super) fn write(program: &Program, name: &str, words: &[OsString]) -> Result<Driver, Error> {
    let function = &program.functions
        [pass::defined(program, name).map_err(|error| refusal(error.to_string()))?];
    let types = &program.types;
    let signature = types.signature(function.signature);
    let (wanted, given) = (signature.parameters.len(), words.len());
    if wanted != given {
        return Err(refusal(format!(
            "`{name}` takes {wanted} values, to be given after `--`, and there are {given}"
        )));
    }
    let declared = function
        .body
        .iter()
        .flat_map(|body| &body.declared_parameters);
    let (mut text, mut arguments, mut lists) = (PRELUDE.to_owned(), Vec::new(), String::new());
    for (nth, ((parameter, &ty), word)) in
        declared.zip(&signature.parameters).zip(words).enumerate()
    {
        let bytes = argument(types, ty, word).ok_or_else(|| {
            refusal(format!(
                "`{}` is no value for the parameter `{}`; a number takes a number, a string takes text, and a \
                 pointer to numbers takes a list such as 1,2.5,3",
                word.display(),
                parameter.name
            ))
        })?;
        // The compiler must not know the values, or it would compute with them itself.
        let (array, values) = (
            format!("fpverify_{nth}"),
            Vec::from_iter(bytes.iter().map(u8::to_string)).join(","),
        );
        text += &format!(
            "  static unsigned char {array}[] __attribute__((aligned(64))) = {{{values}}};\n"
        );
        text += &format!("  __asm__ volatile(\"\" : : \"r\"({array}) : \"memory\");\n");
        arguments.push(match types[ty] {
            CType::Pointer(element) => {
                let size = if is_character(types, element) {
                    usize::MAX
                } else {
                    types.size(element) as usize
                };
                for index in 0..bytes.len() / size {
                    lists += &print(
                        types,
                        &format!("{}_{index}", parameter.name),
                        element,
                        &format!("{array} + {}", index * size),
                    );
                }
                format!("(void *){array}")
            }
            _ => format!("FPVERIFY_READ({}, {array})", spelling(types, ty)),
        });
    }
    let call = format!(
        "{}({})",
        if name == "main" {
            "fpverify_former_main"
        } else {
            name
        },
        arguments.join(", ")
    );
    text += &match print(types, name, signature.result, "(char *)&fpverify_result") {
        printing if printing.is_empty() => format!("  {call};\n"),
        printing => format!("  __auto_type fpverify_result = {call};\n{printing}"),
    };
    Ok(Driver {
        file: program.sources[function.span.file].path.clone(),
        text: text + &lists + "  return 0;\n}\n",
    })
}

fn is_character(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], CType::Int { name: "char", .. })
}

/// The bytes of a number, or those that a pointer is to point to.
fn argument(types: &Types, ty: TypeId, word: &OsStr) -> Option<Vec<u8>> {
    let number = |ty, text| {
        Some(read_number(types, ty, text)?.bits().to_le_bytes()[..types.size(ty) as usize].to_vec())
    };
    match types[ty] {
        CType::Pointer(element) if is_character(types, element) => {
            Some([word.as_bytes(), &[0]].concat())
        }
        CType::Pointer(element) => Some(
            word.to_str()?
                .split(',')
                .map(|item| number(element, item))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        _ => number(ty, word.to_str()?),
    }
}

fn read_number(types: &Types, ty: TypeId, text: &str) -> Option<Value> {
    match types[ty] {
        CType::Float { format, .. } => {
            Some(convert(parse_bound(text)?, format, RoundingMode::default()))
        }
        CType::Bool => Some(Value::int(
            8,
            text.parse().ok().filter(|n| (0..=1).contains(n))?,
        )),
        CType::Int { width, signed, .. } => {
            let number: i128 = text.trim().parse().ok()?;
            let value = Value::int(width, number);
            let read_back = if signed {
                value.signed()
            } else {
                value.bits() as i128
            };
            (read_back == number).then_some(value)
        }
        _ => None,
    }
}

/// A C type that has the same values as a number's.
fn spelling(types: &Types, ty: TypeId) -> String {
    match types[ty] {
        CType::Float { format, .. } => match format {
            Format::BINARY16 => "_Float16".into(),
            Format::BINARY32 => "float".into(),
            Format::BINARY64 => "double".into(),
            Format::X87 => "long double".into(),
            _ => "__float128".into(),
        },
        CType::Int {
            width: 128, signed, ..
        } => format!("__{}int128_t", if signed { "" } else { "u" }),
        CType::Int { width, signed, .. } => {
            format!("__{}INT{width}_TYPE__", if signed { "" } else { "U" })
        }
        _ => "unsigned char".into(),
    }
}

/// Statements that print a line with the numbers in an object, each to all of its digits. None if it has none.
fn print(types: &Types, name: &str, ty: TypeId, address: &str) -> String {
    let mut statements = String::new();
    // Each part has its type, its offset in bits, and a width if it is a bit-field.
    let mut pending = vec![(ty, 0, None)];
    while let Some((ty, offset, width)) = pending.pop() {
        let mut elements = |element, count: u64| {
            pending.extend(
                (0..count)
                    .rev()
                    .map(|index| (element, offset + 8 * index * types.size(element), None)),
            );
        };
        let read = |spelling: &str, offset: u64| {
            format!("FPVERIFY_READ({spelling}, {address} + {})", offset / 8)
        };
        let (format, value) = match &types[ty] {
            CType::Record { fields, .. } => {
                let fields = fields.iter().rev().filter(|own| own.bit_width != Some(0));
                pending.extend(fields.map(|own| (own.ty, offset + own.bit_offset, own.bit_width)));
                continue;
            }
            &CType::Array { element, length } => {
                elements(element, length.unwrap_or(0));
                continue;
            }
            &CType::Complex(element) => {
                elements(element, 2);
                continue;
            }
            CType::Float {
                format: Format::BINARY128,
                ..
            } => (
                "s".into(),
                format!(
                    "(fpverify_format(fpverify_text, 64, \"%.35e\", {}), fpverify_text)",
                    read("__float128", offset)
                ),
            ),
            CType::Float { format, .. } => {
                let decimals = (f64::from(format.precision()) * 2f64.log10()).ceil();
                (
                    format!(".{decimals}Le"),
                    format!("(long double){}", read(&spelling(types, ty), offset)),
                )
            }
            CType::Int { .. } | CType::Bool => {
                let bits = 8 * types.size(ty);
                let (own, width) = (spelling(types, ty), width.map_or(bits, u64::from));
                // A bit-field is moved to the top of the unit that holds it, and then down with its sign.
                let shifts = (bits.saturating_sub(offset % bits + width), bits - width);
                let start = if width < bits {
                    offset - offset % bits
                } else {
                    offset
                };
                let (up, down) = if width < bits { shifts } else { (0, 0) };
                (
                    ".0Lf".into(),
                    format!(
                        "(long double)(({own})({} << {up}) >> {down})",
                        read(&own, start)
                    ),
                )
            }
            _ => continue,
        };
        statements += &format!("  fpverify_print(\" %{format}\", {value});\n");
    }
    match statements.is_empty() {
        true => statements,
        false => {
            format!("  fpverify_print(\"{name} =\");\n{statements}  fpverify_print(\"\\n\");\n")
        }
    }
}
