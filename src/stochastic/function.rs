//! How a run starts: in `main` with words, or in another function with values.

use super::{Request, refusal};
use crate::{Error, number, parse_bound};
use fpverify_cfa::{
    CType, FunctionId, Program, RoundingMode, Sort, TypeId, Types, Value, convert, pass,
};
use fpverify_stochastic::{Argument, Start, scalars};
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

pub(super) fn start<'p>(
    program: &'p Program,
    request: &Request,
) -> Result<(FunctionId, Start<'p>), Error> {
    let Some(name) = &request.function else {
        let stem = request.files.first().and_then(|file| file.file_stem());
        let words = request.arguments.iter().map(AsRef::as_ref);
        let words = [stem.unwrap_or("main".as_ref())].into_iter().chain(words);
        let words = words.map(|word| CString::new(word.as_bytes()).unwrap_or_default());
        let main = pass::defined(program, "main").map_err(|_| {
            refusal("the program has no `main`; name the function to call with --function")
        })?;
        return Ok((main, Start::Main(words.collect())));
    };
    let (id, types) = (pass::defined(program, name)?, &program.types);
    let function = &program.functions[id];
    let CType::Function(signature) = &types[function.signature] else {
        unreachable!("a function has a function's type")
    };
    let (wanted, given) = (signature.parameters.len(), request.arguments.len());
    if wanted != given {
        return Err(refusal(format!(
            "`{name}` takes {wanted} values, to be given after `--`, and there are {given}"
        )));
    }
    let declared = function
        .body
        .iter()
        .flat_map(|body| &body.declared_parameters);
    let names = declared.map(|parameter| parameter.name.as_str());
    let parameters: Vec<_> = names.zip(signature.parameters.iter().copied()).collect();
    let arguments = parameters
        .iter()
        .zip(&request.arguments)
        .map(|(&(name, ty), word)| {
            argument(types, ty, word).ok_or_else(|| {
            refusal(format!(
                "`{}` is no value for the parameter `{name}`; a number takes a number, a string \
                 takes text, and a pointer to numbers takes a list such as 1,2.5,3",
                word.display()
            ))
        })
        });
    let arguments = arguments.collect::<Result<_, _>>()?;
    let print = move |result: &[u8], arguments: &[Argument]| {
        let mut text = line(types, &function.name, signature.result, result);
        for (&(name, ty), argument) in parameters.iter().zip(arguments) {
            if let (&CType::Pointer(element), Argument::Pointer(bytes)) = (&types[ty], argument)
                && !is_character(types, element)
            {
                let elements = bytes.chunks(types.size(element) as usize).enumerate();
                text.extend(
                    elements.map(|(i, own)| line(types, &format!("{name}_{i}"), element, own)),
                );
            }
        }
        text
    };
    Ok((id, Start::Function(arguments, Box::new(print))))
}

fn is_character(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], CType::Int { name: "char", .. })
}

fn argument(types: &Types, ty: TypeId, word: &OsStr) -> Option<Argument> {
    let CType::Pointer(element) = types[ty] else {
        return read_number(types, ty, word.to_str()?).map(Argument::Number);
    };
    if is_character(types, element) {
        return Some(Argument::Pointer([word.as_bytes(), &[0]].concat()));
    }
    let mut bytes = Vec::new();
    for item in word.to_str()?.split(',') {
        let bits = read_number(types, element, item)?.bits();
        bytes.extend(&bits.to_le_bytes()[..types.size(element) as usize]);
    }
    Some(Argument::Pointer(bytes))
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

/// A line with the numbers in an object, each to all of its digits. Empty if it has none.
fn line(types: &Types, name: &str, ty: TypeId, bytes: &[u8]) -> String {
    let shown = scalars(types, ty).into_iter().filter_map(|scalar| {
        let sort = scalar.bit_width.map(Sort::Int).or(types.sort(scalar.ty));
        let sort = sort.filter(|&sort| sort != Sort::Pointer)?;
        let own = bytes[scalar.bit_offset as usize / 8..]
            .iter()
            .take(16)
            .rev();
        let bits = own.fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let value = Value::new(sort, bits >> (scalar.bit_offset % 8));
        let signed = matches!(types[scalar.ty], CType::Int { signed: true, .. });
        Some(match sort {
            Sort::F32 => format!("{:.8e}", value.to_f32()),
            Sort::F64 => format!("{:.16e}", value.to_f64()),
            _ => number::show(value, signed).decimal,
        })
    });
    match shown.collect::<Vec<_>>().join(" ") {
        numbers if numbers.is_empty() => numbers,
        numbers => format!("{name} = {numbers}\n"),
    }
}
