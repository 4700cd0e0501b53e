//! The variation of C that one file is written in, and what pragmas and attributes change in it.

use super::allowed::{self, has, has_either};
use super::flags::{Choices, refuse_loose};
use fpverify_cfa::{Build, Compiler, Contraction, Formats, Target};

/// What the parser has to know of a file's flags.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub unsigned_char: bool,
    pub wrapping: bool,
    pub short_enums: bool,
    pub single_precision_constants: bool,
    /// Whether `_Float16` is computed in `float`, which is the only way that has a model.
    pub widens_halves: bool,
    /// Whether the user lets a pragma or an attribute ask for fast-math.
    pub accepts_fast_math: bool,
    /// Whether `optimize` starts again from the default flags, as it did before gcc 12.
    pub optimize_forgets_flags: bool,
    /// What the compiler may do in this file.
    pub build: Build,
}

impl Dialect {
    /// That of a file with no flags of its own.
    pub fn of(target: Target) -> Self {
        Self {
            unsigned_char: !target.char_is_signed,
            wrapping: false,
            short_enums: target.short_enums,
            single_precision_constants: false,
            widens_halves: true,
            accepts_fast_math: false,
            optimize_forgets_flags: false,
            build: target.build,
        }
    }

    /// Allows what the argument of an `optimize` pragma or attribute allows. Returns the contraction
    /// that it asks for. A freedom that it takes away stays, since that holds only in places.
    pub fn optimize(&mut self, argument: &str) -> Result<Option<Contraction>, String> {
        let mut choices = Choices::default();
        for written in argument.trim_matches('"').split(',').map(str::trim) {
            let flag = match written.as_bytes() {
                [b'-', ..] => written.into(),
                [b'O', ..] => format!("-{written}"),
                [b'0'..=b'9', ..] | b"s" => format!("-O{written}"),
                _ => format!("-f{written}"),
            };
            let is_known = choices.take(&flag).is_some();
            let changes_types = choices.single_precision_constants
                || choices.short_enums.or(choices.unsigned_char).is_some();
            let stops_wrapping =
                self.wrapping && has("-fno-wrapv -ftrapv -fstrict-overflow", &flag);
            if !is_known || changes_types || stops_wrapping {
                return Err(format!("`optimize` with `{written}` is not supported"));
            }
        }
        if let Some(flag) = choices.loose.first().filter(|_| !self.accepts_fast_math) {
            return Err(refuse_loose(flag));
        }
        let build = &mut self.build;
        if self.optimize_forgets_flags {
            (build.contraction, build.strict_aliasing) = (Contraction::Fast, true);
        }
        build.may_optimize |= choices.optimizes;
        build.contraction = build
            .contraction
            .max(choices.contraction.unwrap_or(Contraction::Off));
        build.strict_aliasing |= choices.strict_aliasing == Some(true);
        build.math_errno &= choices.math_errno != Some(false);
        build.rounding_math &= !argument.contains("no-rounding-math");
        build.ignores_fast_math |= !choices.loose.is_empty();
        Ok(choices
            .contraction
            .filter(|_| build.compiler == Compiler::Gcc))
    }

    /// Allows what the argument of a `target` pragma or attribute allows.
    pub fn retarget(&mut self, argument: &str) -> Result<(), String> {
        for name in argument.trim_matches('"').split(',').map(str::trim) {
            let is_known = has_either(allowed::PROCESSOR, name)
                || has_either(allowed::HARMLESS_MACHINE, name)
                || has("default general-regs-only +*", name);
            if !is_known || has("no-sse no-sse2 soft-float", name) {
                return Err(format!("`target` with `{name}` is not supported"));
            } else if has("fma fma4 xop avx512* avx10* arch=* cpu=* fpu=*", name) {
                self.build.fused = Formats::BOTH;
            }
        }
        Ok(())
    }
}
