//! What a compiler's command line asks for.
//!
//! A flag that changes what a program computes is honoured or refused. Only flags known to change
//! nothing but headers and macros reach the preprocessor.

use super::Flags;
use fpverify_cfa::{Compiler, Contraction, Formats, Target};
use fpverify_system::with_slashes;
use std::path::Path;

/// Whether a flag, or the argument of an `optimize` attribute or pragma, gives up IEEE 754.
pub(crate) fn loosens_arithmetic(text: &str) -> bool {
    const LOOSE: &[&str] = &[
        "Ofast",
        "fast-math",
        "unsafe-math-optimizations",
        "associative-math",
        "reciprocal-math",
        "finite-math-only",
        "no-signed-zeros",
        "no-honor-nans",
        "no-honor-infinities",
        "approx-func",
        "fp-model=fast",
        "fp-model=aggressive",
        "cx-limited-range",
        "cx-fortran-rules",
    ];
    text.trim_matches('"').split(',').any(|flag| {
        let flag = flag.trim();
        LOOSE.contains(
            &flag
                .strip_prefix("-f")
                .or(flag.strip_prefix('-'))
                .unwrap_or(flag),
        )
    })
}

/// Whether a flag changes layout or arithmetic in a way that has no model.
fn is_unsupported(flag: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "-fpack-struct",
        "-fshort-wchar",
        "-fshort-double",
        "-funsigned-bitfields",
        "-fno-signed-bitfields",
        "-fsso-struct",
        "-fexec-charset",
        "-fwide-exec-charset",
        "-fexcess-precision=16",
        "-fdenormal-fp-math=p",
        "-ffp-eval-method",
        "-malign-double",
        "-mms-bitfields",
        "-mlong-double-64",
        "-mlong-double-128",
        "-m128bit-long-double",
        "-mavx512fp16",
        "-mpc32",
        "-mpc64",
        "-mdaz-ftz",
        "-mx32",
        "-m16",
        "-mbig-endian",
        "-mcpu=",
        "-mthumb",
        "-marm",
        "-mfloat-abi",
        "-mfpu=",
        "-mabi=",
        "-mmcu=",
        "@",
    ];
    PREFIXES.iter().any(|prefix| flag.starts_with(prefix))
        || matches!(flag, "-fopenmp" | "-mno-sse" | "-mno-sse2")
        || flag.starts_with("-mfpmath=") && flag != "-mfpmath=sse"
}

/// Whether `-march=` names a processor with no fused multiply-add.
fn lacks_fma(processor: &str) -> bool {
    let old = [
        "x86-64",
        "x86-64-v2",
        "core2",
        "nocona",
        "nehalem",
        "westmere",
        "sandybridge",
    ];
    old.contains(&processor) || ["ivybridge", "k8", "i686", "pentium4"].contains(&processor)
}

fn check_target(target: &str) -> Result<(), String> {
    if target.starts_with("x86_64") && target.contains("linux") {
        return Ok(());
    }
    Err(format!(
        "the target `{target}` is not supported; give `-I` and `-D` instead to verify the code as x86-64 runs it"
    ))
}

/// The flags of a compiler's command line, which ran in `directory`.
pub(super) fn read(words: &[String], directory: &Path) -> Result<Flags, String> {
    const PATH_FLAGS: [&str; 7] = [
        "-I",
        "-isystem",
        "-iquote",
        "-idirafter",
        "-include",
        "-imacros",
        "--sysroot=",
    ];
    let compiler = words
        .iter()
        .find(|word| !word.ends_with("ccache"))
        .map_or("", String::as_str);
    let compiler = compiler.rsplit('/').next().unwrap_or(compiler);
    if compiler.to_ascii_lowercase().ends_with(".exe") || matches!(compiler, "cl" | "clang-cl") {
        check_target("Windows")?;
    }
    if let Some((target, _)) = compiler
        .split_once("-gcc")
        .or(compiler.split_once("-clang"))
    {
        check_target(target)?;
    }
    let mut words = words
        .iter()
        .skip(1)
        .flat_map(|word| match word.strip_prefix("-Wp,") {
            Some(list) => list.split(',').collect(),
            None => vec![word.as_str()],
        });
    let mut flags = Flags::default();
    let (mut contraction, mut has_fma, mut optimizes, mut uses_sse) = (None, false, false, false);
    let mut loose = Vec::new();
    while let Some(word) = words.next() {
        let mut value = |flag: &str| match &word[flag.len()..] {
            "" => words.next().ok_or(format!("`{flag}` needs a value")),
            joined => Ok(joined),
        };
        if let Some(flag) = PATH_FLAGS.into_iter().find(|flag| word.starts_with(flag)) {
            let name = with_slashes(value(flag)?);
            let path = directory.join(&name);
            // A forced header that is not in the build's folder is searched like any other.
            let is_searched = matches!(flag, "-include" | "-imacros") && !path.exists();
            let path = if is_searched {
                name.into()
            } else {
                path.into()
            };
            flags
                .preprocessor
                .extend([flag.trim_end_matches('=').into(), path]);
            continue;
        }
        // The instruction set defines macros, by which a program can choose other code.
        if [
            "-march=", "-mfma", "-mno-fma", "-mavx", "-msse", "-mssse", "-mf16c",
        ]
        .iter()
        .any(|own| word.starts_with(own))
        {
            flags.preprocessor.push(word.into());
        }
        match word {
            _ if word.starts_with("-D") || word.starts_with("-U") => {
                flags
                    .preprocessor
                    .extend([word[..2].into(), value(&word[..2])?.into()]);
            }
            "-o" | "-MF" | "-MT" | "-MQ" | "-x" | "-Xlinker" | "-Xassembler" => drop(value(word)?),
            "-pthread" | "-nostdinc" | "-undef" | "-trigraphs" | "-ffreestanding" => {
                flags.preprocessor.push(word.into());
            }
            "-ansi" => flags.std = Some("c90".into()),
            "-m32" => flags.model = Some(Target::I386),
            "-m64" => flags.model = Some(Target::X86_64),
            "-mfpmath=sse" => uses_sse = true,
            "-mfma" | "-mfma4" | "-mavx512f" => has_fma = true,
            "-mno-fma" => has_fma = false,
            "-funsigned-char" | "-fno-signed-char" => flags.dialect.unsigned_char = true,
            "-fsigned-char" | "-fno-unsigned-char" => flags.dialect.unsigned_char = false,
            "-fwrapv" | "-fno-strict-overflow" => flags.dialect.wrapping = true,
            "-fno-wrapv" | "-ftrapv" => flags.dialect.wrapping = false,
            "-fshort-enums" | "-fno-short-enums" => flags.dialect.short_enums = word.len() == 13,
            "-fsingle-precision-constant" => flags.dialect.single_precision_constants = true,
            "-fno-single-precision-constant" => flags.dialect.single_precision_constants = false,
            "-ffp-contract=off" => contraction = Some(Contraction::Off),
            "-ffp-contract=on" => contraction = Some(Contraction::On),
            "-ffp-contract=fast" => contraction = Some(Contraction::Fast),
            "-fno-strict-aliasing" => flags.dialect.build.strict_aliasing = false,
            "-fno-math-errno" => flags.dialect.build.math_errno = false,
            "-frounding-math" => flags.dialect.build.rounding_math = true,
            "-fno-builtin" => flags.dialect.build.builtins = false,
            "-fno-fast-math" => loose.retain(|&flag| flag != "-ffast-math"),
            _ if word.starts_with('-') && loosens_arithmetic(word) => loose.push(word),
            _ if is_unsupported(word) || word.starts_with("-ffp-contract") => {
                return Err(format!("`{word}` asks for a target that is not supported"));
            }
            _ if word == "-target" || word.starts_with("--target=") => {
                check_target(value(if word == "-target" { word } else { "--target=" })?)?;
            }
            _ if word.starts_with("-std=") => flags.std = Some(word["-std=".len()..].into()),
            _ if word.starts_with("-march=") => has_fma |= !lacks_fma(&word["-march=".len()..]),
            _ if word.starts_with("-O") => optimizes = word != "-O0",
            _ => {}
        }
    }
    let mut passed_on = flags.preprocessor.iter().map(|word| word.to_string_lossy());
    if let Some(word) = passed_on.find(|word| word.contains(char::REPLACEMENT_CHARACTER)) {
        return Err(format!("`{word}` is not UTF-8"));
    }
    if let Some(flag) = loose.first() {
        return Err(format!(
            "`{flag}` lets the compiler change floating-point results, so no verdict would hold"
        ));
    }
    if flags.model == Some(Target::I386) && !uses_sse {
        return Err(
            "`-m32` computes on the x87 with excess precision, which is not supported; \
                    add `-msse2 -mfpmath=sse`"
                .into(),
        );
    }
    // Outside its ISO modes, gcc fuses by default wherever it optimizes for a processor that can.
    let is_iso = flags
        .std
        .as_ref()
        .is_some_and(|std| !std.starts_with("gnu"));
    let build = &mut flags.dialect.build;
    if compiler.contains("clang") {
        (build.compiler, build.contraction) = (Compiler::Clang, Contraction::On);
    } else if is_iso {
        build.contraction = Contraction::Off;
    }
    build.contraction = contraction.unwrap_or(build.contraction);
    build.fused = Formats::new(has_fma, has_fma);
    (build.may_optimize, build.is_stated) = (optimizes, true);
    Ok(flags)
}
