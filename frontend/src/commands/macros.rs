//! Learns a target from the macros that its compiler and its C library define.

use fpverify_cfa::{Architecture, Build, Compiler, Contraction, Formats, Library, Target};
use rustc_hash::FxHashMap;

/// The text to preprocess. Every C library names itself in any of its headers.
pub(super) const PROBE: &str =
    "#if __has_include(<errno.h>) && __has_include(<stdlib.h>)\n#include <stdlib.h>\n#endif\n";

/// The output of `-E -dM`.
pub(super) struct Macros(FxHashMap<String, String>);

impl Macros {
    pub fn parse(text: &str) -> Self {
        let definitions = text
            .lines()
            .filter_map(|line| line.strip_prefix("#define "));
        let split = |line: &str| {
            let (name, value) = line.split_once(' ').unwrap_or((line, ""));
            (name.to_owned(), value.to_owned())
        };
        Self(definitions.map(split).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        let value = self.0.get(name)?;
        match value.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => value.parse().ok(),
        }
    }

    pub fn compiler(&self) -> Result<Compiler, String> {
        let imitators = [
            "__INTEL_COMPILER",
            "__INTEL_LLVM_COMPILER",
            "__NVCOMPILER",
            "__ARMCC_VERSION",
        ];
        if !self.has("__GNUC__") || imitators.iter().any(|name| self.has(name)) {
            return Err("it is not gcc or clang, the only compilers whose builds are known".into());
        }
        Ok(if self.has("__clang__") {
            Compiler::Clang
        } else {
            Compiler::Gcc
        })
    }

    /// The target, with the compiler's default for each freedom. `has_sysroot` tells that the
    /// library is not the system's own.
    pub fn target(&self, has_sysroot: bool) -> Result<Target, String> {
        let (compiler, architecture) = (self.compiler()?, self.architecture()?);
        let (hardware, fused) = self.floating_point(architecture)?;
        let library = self.library(architecture.is_x86() && !has_sysroot);
        let mut build = Build {
            compiler,
            ..Build::gcc(fused)
        };
        if compiler == Compiler::Clang {
            build.contraction = Contraction::On;
        }
        build.math_errno =
            !self.has("__NO_MATH_ERRNO__") && (compiler == Compiler::Gcc || library.is_glibc());
        let target = Target {
            architecture,
            hardware,
            char_is_signed: !self.has("__CHAR_UNSIGNED__"),
            short_enums: self.number("__ARM_SIZEOF_MINIMAL_ENUM") == Some(1),
            flushes_subnormals: false,
            library,
            build,
        };
        let word = u32::from(target.pointer_width() / 8);
        let long_double = target.long_double();
        let layout = [
            ("__SIZEOF_POINTER__", word),
            ("__SIZEOF_LONG__", word),
            ("__SIZEOF_INT__", 4),
            ("__SIZEOF_WCHAR_T__", 4),
            ("__DBL_MANT_DIG__", 53),
            ("__LDBL_MANT_DIG__", long_double.precision()),
            (
                "__SIZEOF_LONG_DOUBLE__",
                target.float_size(long_double) as u32,
            ),
        ];
        match layout
            .iter()
            .find(|&&(name, value)| self.number(name) != Some(value))
        {
            Some((name, value)) => {
                Err(format!("its ABI is not supported: `{name}` is not {value}"))
            }
            None => Ok(target),
        }
    }

    fn architecture(&self) -> Result<Architecture, String> {
        if !self.has("__ELF__") {
            return Err(
                "it builds for a system that is not supported, such as Windows or macOS".into(),
            );
        } else if self
            .0
            .get("__BYTE_ORDER__")
            .is_none_or(|order| order != "__ORDER_LITTLE_ENDIAN__")
        {
            return Err("it builds for a big-endian processor, which is not supported".into());
        }
        Ok(match self.number("__riscv_xlen") {
            Some(32) if !self.has("__riscv_abi_rve") => Architecture::Riscv32,
            Some(64) => Architecture::Riscv64,
            _ if self.has("__x86_64__") => Architecture::X86_64,
            _ if self.has("__i386__") => Architecture::I386,
            _ if self.has("__aarch64__") => Architecture::Aarch64,
            _ if self.has("__arm__") && self.has("__ARM_EABI__") => Architecture::Arm,
            _ => {
                return Err(
                    "it builds for a processor that is not supported; x86, Arm and RISC-V are"
                        .into(),
                );
            }
        })
    }

    /// The formats that the processor computes in, and those that it can fuse.
    fn floating_point(&self, architecture: Architecture) -> Result<(Formats, Formats), String> {
        let (hardware, fuses) = if architecture.is_x86() {
            if !self.has("__SSE2_MATH__") {
                return Err(
                    "it computes on the x87 with excess precision, as `-m32` does without \
                            `-msse2 -mfpmath=sse`, which is not supported"
                        .into(),
                );
            }
            let fuses = ["__FMA__", "__FMA4__", "__AVX512F__"]
                .iter()
                .any(|name| self.has(name));
            (Formats::BOTH, fuses)
        } else if architecture.is_arm() {
            let widths = self.number("__ARM_FP").unwrap_or(0);
            (
                Formats::new(widths & 4 != 0, widths & 8 != 0),
                self.has("__ARM_FEATURE_FMA"),
            )
        } else {
            let width = self.number("__riscv_flen").unwrap_or(0);
            let in_integers = Formats::new(self.has("__riscv_zfinx"), self.has("__riscv_zdinx"));
            (
                Formats::new(width >= 32, width >= 64).union(in_integers),
                true,
            )
        };
        Ok((hardware, if fuses { hardware } else { Formats::NONE }))
    }

    fn library(&self, is_local: bool) -> Library {
        let part = |name| u8::try_from(self.number(name)?).ok();
        match part("__GLIBC__").zip(part("__GLIBC_MINOR__")) {
            _ if self.has("__UCLIBC__") => Library::Unknown,
            Some(version) if is_local && Some(version) == own_glibc() => Library::ThisMachine,
            Some(version) => Library::Glibc(Some(version)),
            None if self.has("__PICOLIBC__") || self.has("_PICOLIBC__") => Library::Picolibc,
            None if self.has("_NEWLIB_VERSION") => Library::Newlib,
            // musl has no macro of its own, but this is how it guards its types.
            None if self.has("__DEFINED_size_t") => Library::Musl,
            None => Library::Unknown,
        }
    }
}

/// The version of the glibc that this process runs with.
#[cfg(target_env = "gnu")]
fn own_glibc() -> Option<(u8, u8)> {
    // SAFETY: it returns a constant string that ends with a zero.
    let version = unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) };
    let mut parts = version
        .to_str()
        .ok()?
        .split('.')
        .map(|part| part.parse().ok());
    parts.next()?.zip(parts.next()?)
}

#[cfg(not(target_env = "gnu"))]
fn own_glibc() -> Option<(u8, u8)> {
    None
}
