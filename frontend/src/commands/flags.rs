//! What the flags of one command ask for.

use super::allowed::{self, has, has_either};
use super::words;
use crate::Options;
use fpverify_cfa::Contraction;
use fpverify_system::with_slashes;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The flags that name a folder in which the C library's headers may lie.
const LIBRARY_PATHS: [&str; 5] = [
    "-isystem",
    "-idirafter",
    "-isysroot",
    "--sysroot=",
    "--gcc-toolchain=",
];
/// The flags whose value, in the next word, matters to nothing here.
const WITH_IGNORED_VALUE: &str = "-o -MF -MT -MQ -MJ -Xassembler -T -L -l -u -z -e -dumpbase \
    -dumpbase-ext -dumpdir --serialize-diagnostics";

/// The flags of one command, sorted by what they are for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    /// The compiler, as the command writes it.
    pub compiler: String,
    /// Those that choose the processor.
    pub processor: Vec<String>,
    /// The others that change predefined macros.
    pub modes: Vec<String>,
    /// Those that choose the headers of the C library.
    pub library: Vec<OsString>,
    pub uses_picolibc: bool,
    /// `-I`, `-D` and their kin, in order.
    pub preprocessor: Vec<OsString>,
    /// The headers of `-include`.
    pub forced: Vec<PathBuf>,
    pub std: Option<String>,
    pub choices: Choices,
    /// Every flag that matters, to compare commands by.
    pub significant: Vec<String>,
}

/// What the flags say of the meaning of C. What they leave open, the target decides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Choices {
    pub optimizes: bool,
    pub contraction: Option<Contraction>,
    pub unsigned_char: Option<bool>,
    pub short_enums: Option<bool>,
    pub strict_aliasing: Option<bool>,
    pub math_errno: Option<bool>,
    pub builtins: Option<bool>,
    pub rounding_math: bool,
    pub wrapping: bool,
    pub single_precision_constants: bool,
    pub flushes_subnormals: bool,
    /// The flags in force that give up IEEE 754.
    pub loose: Vec<String>,
}

/// Who needs to hear of a flag.
#[derive(PartialEq)]
pub(super) enum Concern {
    Nobody,
    Parser,
    PreprocessorToo,
}

impl Choices {
    /// Takes a flag that starts with `-O` or `-f`, if it is allowed.
    pub(super) fn take(&mut self, flag: &str) -> Option<Concern> {
        if let Some(level) = flag.strip_prefix("-O") {
            let is_number = level.bytes().all(|digit| digit.is_ascii_digit());
            self.optimizes = level != "0";
            self.loose.retain(|own| own != "-Ofast");
            self.loose.extend((level == "fast").then(|| flag.into()));
            return (is_number || has("s z g fast", level)).then_some(Concern::PreprocessorToo);
        }
        let feature = flag.strip_prefix("-f")?;
        let mut is_about_ieee = false;
        for (loose, strict) in allowed::LOOSE_FEATURES {
            if feature == loose {
                self.loose.push(flag.into());
            } else if feature == strict {
                self.loose.retain(|own| own[2..] != *loose);
            }
            is_about_ieee |= feature == loose || feature == strict;
        }
        let name = feature.strip_prefix("no-").unwrap_or(feature);
        let is_on = name == feature;
        match name {
            "unsigned-char" => self.unsigned_char = Some(is_on),
            "signed-char" => self.unsigned_char = Some(!is_on),
            "short-enums" => self.short_enums = Some(is_on),
            "math-errno" => self.math_errno = Some(is_on),
            "rounding-math" => self.rounding_math = is_on,
            "builtin" | "hosted" => self.builtins = Some(is_on),
            "freestanding" => self.builtins = Some(!is_on),
            "fp-model=precise" => self.contraction = Some(Contraction::On),
            "fp-model=strict" => {
                (self.contraction, self.rounding_math) = (Some(Contraction::Off), true)
            }
            _ if is_about_ieee || has(allowed::MACRO_FEATURES, name) => {}
            _ => return self.take_silent(name, is_on),
        }
        Some(Concern::PreprocessorToo)
    }

    /// Takes a feature that no macro shows.
    fn take_silent(&mut self, name: &str, is_on: bool) -> Option<Concern> {
        match name {
            "strict-aliasing" => self.strict_aliasing = Some(is_on),
            "wrapv" => self.wrapping = is_on,
            "strict-overflow" => self.wrapping = !is_on,
            "trapv" => self.wrapping &= !is_on,
            "single-precision-constant" => self.single_precision_constants = is_on,
            "fp-contract=off" => self.contraction = Some(Contraction::Off),
            "fp-contract=on" => self.contraction = Some(Contraction::On),
            "fp-contract=fast" | "fp-contract=fast-honor-pragmas" => {
                self.contraction = Some(Contraction::Fast)
            }
            // These only ask for what is the default.
            "signed-bitfields" if is_on => return Some(Concern::Nobody),
            "unsigned-bitfields" | "short-wchar" | "pack-struct" | "ms-extensions" | "openmp"
                if !is_on =>
            {
                return Some(Concern::Nobody);
            }
            // It lets loops run in threads, and sums in any order.
            _ if name.starts_with("tree-parallelize") => return None,
            _ => return has(allowed::HARMLESS_FEATURES, name).then_some(Concern::Nobody),
        }
        Some(Concern::Parser)
    }
}

impl Flags {
    /// Reads a command that ran in `directory`.
    pub fn of_command(command: &[String], directory: &Path) -> Result<Self, String> {
        let mut flags = Self::default();
        flags.add_command(command, directory)?;
        Ok(flags)
    }

    /// Adds what the user's own options say, which comes last and so wins.
    pub fn with_options(mut self, options: &Options) -> Result<Self, String> {
        if !options.cc.is_empty() {
            self.add_command(&options.cc, Path::new(""))
                .map_err(|why| format!("--cc: {why}"))?;
        }
        self.std = options.std.clone().or(self.std);
        for flag in &options.preprocessor {
            self.preprocessor.extend(flag.words());
        }
        if let Some(std) = self.std.as_ref().filter(|std| !is_c_standard(std)) {
            return Err(format!("`{std}` is not a C standard; try `c11` or `gnu17`"));
        }
        match self.choices.loose.first() {
            Some(flag) if !options.ignore_fast_math => Err(refuse_loose(flag)),
            _ => Ok(self),
        }
    }

    fn add_command(&mut self, command: &[String], directory: &Path) -> Result<(), String> {
        let (compiler, arguments) = words::split_compiler(command);
        self.compiler = compiler.into();
        let mut words = words::normalize(arguments, directory)?.into_iter();
        while let Some(word) = words.next() {
            let mut value = |flag: &str| match &word[flag.len()..] {
                "" => words.next().ok_or(format!("`{flag}` needs a value")),
                joined => Ok(joined.to_owned()),
            };
            let with_value = [
                "-include-pch",
                "-include",
                "-imacros",
                "-iquote",
                "-I",
                "-D",
                "-U",
            ];
            let mut with_value = with_value.into_iter().chain(LIBRARY_PATHS);
            if let Some(flag) = with_value.find(|flag| word.starts_with(flag)) {
                self.add_valued(flag, &value(flag)?, directory)?;
            } else if has(WITH_IGNORED_VALUE, &word) {
                value(&word)?;
            } else if word.starts_with("-x") {
                let language = value("-x")?;
                if !has("c cpp-output none", &language) {
                    return Err(format!("`-x {language}` is not C"));
                }
            } else if word == "-Xlinker" {
                self.add(&format!("-Wl,{}", value(&word)?))?;
            } else if word.starts_with('-') {
                self.add(&word)?;
            }
        }
        Ok(())
    }

    fn add_valued(&mut self, flag: &str, value: &str, directory: &Path) -> Result<(), String> {
        if value.contains(char::REPLACEMENT_CHARACTER) {
            return Err(format!("`{flag} {value}` is not UTF-8"));
        } else if flag == "-I" && value == "-" {
            return Err(refuse("-I-"));
        }
        let name = PathBuf::from(with_slashes(value));
        // A path that starts with `=` is within the sysroot.
        let path = if value.starts_with('=') {
            name.clone()
        } else {
            directory.join(&name)
        };
        // A forced header that is not in the build's folder is searched like any other.
        let header = |path: PathBuf| if path.exists() { path } else { name.clone() };
        let shown = if has("-D -U", flag) {
            value.into()
        } else {
            path.to_string_lossy()
        };
        self.significant.push(format!("{flag}{shown}"));
        match flag {
            "-D" | "-U" => self.preprocessor.extend([flag.into(), value.into()]),
            "-I" | "-iquote" => self.preprocessor.extend([flag.into(), path.into()]),
            "-imacros" => self.preprocessor.extend([flag.into(), header(path).into()]),
            "-include" | "-include-pch" => {
                let path = if flag == "-include" {
                    header(path)
                } else {
                    source_of_precompiled(&path)?
                };
                if !self.forced.contains(&path) {
                    self.forced.push(path);
                }
            }
            _ if flag.ends_with('=') => self
                .library
                .push([flag.as_ref(), path.as_os_str()].join("".as_ref())),
            _ => self.library.extend([flag.into(), path.into()]),
        }
        Ok(())
    }

    fn add(&mut self, flag: &str) -> Result<(), String> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+.,".contains(letter);
        let machine = flag
            .strip_prefix("-m")
            .filter(|_| flag.chars().all(is_plain));
        let is_machine = |list| machine.is_some_and(|name| has_either(list, name));
        match flag {
            "-ansi" => self.std = Some("c90".into()),
            "-pthread" | "-trigraphs" => self.modes.push(flag.into()),
            "-undef" => self.preprocessor.push(flag.into()),
            "-nostdinc" | "-nostdlibinc" => self.library.push(flag.into()),
            "-specs=picolibc.specs" => self.uses_picolibc = true,
            "-mdaz-ftz" | "-mno-daz-ftz" => self.choices.flushes_subnormals = flag == "-mdaz-ftz",
            _ if let Some(std) = flag.strip_prefix("-std=") => self.std = Some(std.into()),
            _ if flag.starts_with("--target=") && flag.chars().all(is_plain) => {
                self.processor.push(flag.into())
            }
            _ if is_machine(allowed::PROCESSOR) => self.processor.push(flag.into()),
            _ if is_machine(allowed::HARMLESS_MACHINE) => self.modes.push(flag.into()),
            // With these, the linker gives a name to another function.
            _ if flag.starts_with("-Wl,")
                && ["-wrap", "-defsym"].iter().any(|own| flag.contains(own)) =>
            {
                return Err(refuse(flag));
            }
            _ if let Some(specs) = flag.strip_prefix("-specs=") => {
                return has(allowed::LINKING_SPECS, specs)
                    .then_some(())
                    .ok_or_else(|| refuse(flag));
            }
            _ if has(allowed::IGNORED, flag) || has("-o* -MF* -MT* -MQ*", flag) => return Ok(()),
            _ => match self.choices.take(flag).ok_or_else(|| refuse(flag))? {
                Concern::Nobody => return Ok(()),
                Concern::Parser => {}
                Concern::PreprocessorToo => self.modes.push(flag.into()),
            },
        }
        self.significant.push(flag.into());
        Ok(())
    }
}

fn refuse(flag: &str) -> String {
    format!(
        "the flag `{flag}` is not supported, and a verdict that overlooked it might not hold for this build"
    )
}

pub(super) fn refuse_loose(flag: &str) -> String {
    format!(
        "`{flag}` lets the compiler change floating-point results, so no verdict would hold for this \
         build; --ignore-fast-math verifies the code as it is written instead"
    )
}

/// The header that was precompiled, which build systems keep beside the result.
fn source_of_precompiled(precompiled: &Path) -> Result<PathBuf, String> {
    let header = precompiled.with_extension("");
    match header.is_file() {
        true => Ok(header),
        false => Err(format!(
            "`-include-pch {}`: its header {} is not there",
            precompiled.display(),
            header.display()
        )),
    }
}

fn is_c_standard(name: &str) -> bool {
    let year = name.strip_prefix("gnu").or(name.strip_prefix('c'));
    let is_iso = name
        .strip_prefix("iso9899:")
        .is_some_and(|year| has("1990 199409 1999 199x 2011 2017 2018 2024", year));
    is_iso || year.is_some_and(|year| has("89 90 9x 99 1x 11 17 18 2x 23", year))
}
