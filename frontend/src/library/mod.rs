//! The C library: the functions that are instructions, and models of the others, written in C.
//!
//! A model is one paragraph of a file in `models/`, and is compiled only if it is used. It needs no
//! declarations: calling a function of the library declares it. A model with `$` in its name has a
//! version for each floating type, in which `$` is the type's suffix and `REAL` is the type.
//! The other names in capitals are filled in when it is linked, and a line that starts with
//! `FOLDING` is left out unless the compiler may compute the function itself.

mod errno;
mod format;
mod generic;
pub(crate) mod instructions;
mod intrinsic;
mod link;
mod output;
pub(crate) mod tested;

pub(crate) use format::conversions;
pub(crate) use intrinsic::{
    Intrinsic, Relation, Test, float_test, is_error_function, reports_assertion,
};
pub use intrinsic::{NONDET_MEMORY, input_kind};
pub use link::link_models;
pub(crate) use link::{leave_to_real_library, library_state, link_compiler_models};
pub(crate) use output::{check_output, output_may_write};

use crate::types::Floating;
use generic::{by_type, instantiate};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The global that holds the raised exceptions as x86 `FE_*` bits, in a program that uses them.
pub(crate) const EXCEPTIONS_GLOBAL: &str = "__fpverify_exceptions";

const OUTPUT: &str = include_str!("models/stdio.c");
/// The models that keep no state.
const COMPUTATIONS: &[&str] = &[
    include_str!("models/arm.c"),
    include_str!("models/math.c"),
    include_str!("models/complex.c"),
    include_str!("models/string.c"),
    include_str!("models/ctype.c"),
];
const OTHERS: [&str; 8] = [
    include_str!("models/fenv.c"),
    include_str!("models/stdlib.c"),
    include_str!("models/format.c"),
    include_str!("models/print.c"),
    include_str!("models/scan.c"),
    include_str!("models/input.c"),
    include_str!("models/tested.c"),
    OUTPUT,
];

#[derive(Clone, Copy)]
struct Model {
    name: &'static str,
    /// What comes before its body or initializer.
    head: &'static str,
    text: &'static str,
}

static MODELS: LazyLock<FxHashMap<&str, Model>> =
    LazyLock::new(|| models().map(|model| (model.name, model)).collect());

fn models() -> impl Iterator<Item = Model> {
    let paragraphs = COMPUTATIONS
        .iter()
        .chain(&OTHERS)
        .flat_map(|file| file.split("\n\n"));
    paragraphs.filter_map(|text| {
        let line = text.lines().find(|line| !line.starts_with("//"))?;
        let head = line
            .find(") {")
            .map(|end| &line[..=end])
            .or(line.split(" =").next())?;
        let name = head.split(['(', '[']).next()?.rsplit([' ', '*']).next()?;
        Some(Model { name, head, text })
    })
}

fn find_model(name: &str) -> Option<(Model, Floating)> {
    let generic = |(stem, floating): (&str, Floating)| {
        let model = MODELS
            .get(&*format!("{stem}$"))
            .filter(|_| !floating.has_excess_precision());
        Some((*model?, floating))
    };
    MODELS
        .get(name)
        .or_else(|| MODELS.get(&*instructions::arm_model(name)?))
        .map(|&model| (model, Floating::Double))
        .or_else(|| by_type(name).find_map(generic))
}

pub(crate) fn intrinsic(name: &str) -> Option<Intrinsic> {
    intrinsic::find(name).map(|(intrinsic, _)| intrinsic)
}

/// Whether the library's function of this name uses the exception flags.
pub(crate) fn uses_flags(name: &str) -> bool {
    name.starts_with("fe")
        && MODELS.get(name).is_some_and(|model| {
            [EXCEPTIONS_GLOBAL, "fetestexcept"]
                .iter()
                .any(|own| model.text.contains(own))
        })
}

/// Whether the library's function of this name does nothing but give an arbitrary result.
fn is_output(name: &str) -> bool {
    MODELS
        .get(name)
        .is_some_and(|model| OUTPUT.contains(model.text))
}

/// Whether the library's function of this name changes nothing that the program can read.
pub(crate) fn is_pure(name: &str) -> bool {
    use Intrinsic::{Assert, Fail, Infinity, Input, Nan, Op, Relation, Test};
    let only_reads = |model: Model| {
        let parameters = model.head.split_once('(').map_or("", |(_, list)| list);
        let mut pointers = parameters.split(',').filter(|own| own.contains('*'));
        pointers.all(|own| own.trim_start().starts_with("const"))
    };
    let computes = |model: Model| {
        COMPUTATIONS.iter().any(|file| file.contains(model.text))
            || name.ends_with("abs")
            || name.starts_with("__builtin_")
    };
    match intrinsic(name) {
        Some(own) => matches!(
            own,
            Op(_) | Infinity | Nan { .. } | Test(_) | Relation(_) | Input | Assert | Fail(_)
        ),
        None => find_model(name).is_some_and(|(model, _)| only_reads(model) && computes(model)),
    }
}

/// A declaration, without its `;`, of what the library has under this name.
pub(crate) fn declaration(name: &str) -> Option<String> {
    let modelled = || find_model(name).map(|(model, floating)| instantiate(model.head, floating));
    intrinsic::find(name)
        .map(|(_, declaration)| declaration)
        .or_else(modelled)
}

/// How many parameters the library's function of this name has.
pub(crate) fn arity(name: &str) -> Option<usize> {
    declaration(name).map(|text| text.split(',').count())
}

/// The letter of a floating type in the names of gcc's own library.
pub(crate) fn mode_letter(format: fp2bv::Format) -> char {
    match format.width() {
        ..=32 => 's',
        64 => 'd',
        80 => 'x',
        _ => 't',
    }
}

#[cfg(test)]
mod tests {
    /// One would hide the other, since a generic model has no suffix for `double`.
    #[test]
    fn no_two_models_have_one_name() {
        let mut names = rustc_hash::FxHashSet::default();
        for name in super::models().map(|model| model.name.trim_end_matches('$')) {
            assert!(names.insert(name), "{name}");
        }
    }
}
