//! The flags of each file, from the options and from `compile_commands.json`.
//!
//! A flag that changes what a program computes is honoured or refused. Only flags known to change
//! nothing but headers and macros reach the preprocessor.

use crate::{Contraction, Error, Options, PreprocessorFlag};
use fpverify_cfa::DataModel;
use fpverify_files::with_slashes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The variations of C that flags select.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    pub unsigned_char: bool,
    pub wrapping: bool,
    pub short_enums: bool,
    pub single_precision_constants: bool,
}

/// How one file is compiled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    pub preprocessor: Vec<OsString>,
    pub std: Option<String>,
    pub dialect: Dialect,
    pub model: Option<DataModel>,
    pub contraction: Contraction,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(deserialize_with = "path")]
    directory: PathBuf,
    #[serde(deserialize_with = "path")]
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

fn path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    Ok(with_slashes(&String::deserialize(from)?).into())
}

/// Each file with its flags. With no files, those of the compile commands that are C.
pub(crate) fn plan(files: &[PathBuf], options: &Options) -> Result<Vec<(PathBuf, Flags)>, Error> {
    let mut plan = match &options.compile_commands {
        Some(database) => from_database(database, files)
            .map_err(|message| Error::new(format!("{}: {message}", database.display())))?,
        None => files
            .iter()
            .map(|file| (file.clone(), Flags::default()))
            .collect(),
    };
    if plan.is_empty() {
        return Err(Error::new("there is no C file to compile"));
    }
    for (_, flags) in &mut plan {
        flags.std = options.std.clone().or(flags.std.take());
        for flag in &options.preprocessor {
            flags.preprocessor.extend(match flag {
                PreprocessorFlag::Include(folder) => ["-I".into(), folder.into()],
                PreprocessorFlag::Define(definition) => ["-D".into(), definition.into()],
                PreprocessorFlag::Undefine(name) => ["-U".into(), OsString::from(name)],
            });
        }
        if let Some(std) = flags.std.as_ref().filter(|std| !is_c_standard(std)) {
            return Err(Error::new(format!(
                "`{std}` is not a C standard; try `c11` or `gnu17`"
            )));
        }
    }
    Ok(plan)
}

/// The one data model of all the files.
pub(crate) fn data_model(plan: &[(PathBuf, Flags)], options: &Options) -> Result<DataModel, Error> {
    let model = |flags: &Flags| flags.model.unwrap_or(options.data_model);
    let first = model(&plan[0].1);
    if plan.iter().any(|(_, flags)| model(flags) != first) {
        Err(Error::new(
            "the compile commands mix `-m32` with 64-bit code",
        ))
    } else if first == DataModel::Lp64 && options.data_model == DataModel::Ilp32 {
        Err(Error::new(
            "the compile commands say `-m64`, but the data model is ILP32",
        ))
    } else {
        Ok(first)
    }
}

fn is_c_standard(name: &str) -> bool {
    let year = name.strip_prefix("gnu").or(name.strip_prefix('c'));
    let years = ["89", "90", "9x", "99", "1x", "11", "17", "18", "2x", "23"];
    name.starts_with("iso9899:") || year.is_some_and(|year| years.contains(&year))
}

fn from_database(database: &Path, files: &[PathBuf]) -> Result<Vec<(PathBuf, Flags)>, String> {
    let text = fpverify_files::read_text(database).map_err(|error| error.to_string())?;
    let mut entries: Vec<Entry> = serde_json::from_str(&text)
        .map_err(|error| format!("this is not a list of compile commands: {error}"))?;
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut first_entries = FxHashMap::default();
    let mut listed = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        entry.directory = database.parent().unwrap_or(database).join(&entry.directory);
        entry.file = identity(&entry.directory.join(&entry.file));
        let is_first = *first_entries.entry(entry.file.clone()).or_insert(index) == index;
        if is_first
            && entry
                .file
                .extension()
                .is_some_and(|ending| ending == "c" || ending == "i")
        {
            listed.push(entry.file.clone());
        }
    }
    let flags_of = |file: &PathBuf| {
        // A harness that the build does not know is compiled with the options alone.
        let flags = match first_entries.get(&identity(file)) {
            Some(&index) => read_entry(&entries[index]),
            None => Ok(Flags::default()),
        };
        let flags = flags.map_err(|why| format!("the command for {}: {why}", file.display()))?;
        Ok((file.clone(), flags))
    };
    if !files.is_empty()
        && !files
            .iter()
            .any(|file| first_entries.contains_key(&identity(file)))
    {
        return Err(format!("no command compiles {}", files[0].display()));
    }
    if files.is_empty() { &listed[..] } else { files }
        .iter()
        .map(flags_of)
        .collect()
}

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

fn read_entry(entry: &Entry) -> Result<Flags, String> {
    const PATH_FLAGS: [&str; 7] = [
        "-I",
        "-isystem",
        "-iquote",
        "-idirafter",
        "-include",
        "-imacros",
        "--sysroot=",
    ];
    let split = || shlex::split(entry.command.as_ref()?);
    let words = entry
        .arguments
        .clone()
        .or_else(split)
        .ok_or("it is missing or badly quoted")?;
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
            let path = entry.directory.join(&name);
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
            "-m32" => flags.model = Some(DataModel::Ilp32),
            "-m64" => flags.model = Some(DataModel::Lp64),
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
    if flags.model == Some(DataModel::Ilp32) && !uses_sse {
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
    let default = match has_fma {
        true if compiler.contains("clang") => Contraction::On,
        true if optimizes && !is_iso => Contraction::Fast,
        _ => Contraction::Off,
    };
    flags.contraction = contraction.unwrap_or(default);
    Ok(flags)
}
