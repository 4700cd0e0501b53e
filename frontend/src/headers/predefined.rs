//! The macros that gcc 12 defines for each named target, for a preprocessor that defines none.

use crate::commands::Dialect;
use fpverify_cfa::{Architecture, Format, Formats, Library, Target};

const EVERYWHERE: &str = "__GNUC__=12 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0 __VERSION__=\"12.2.0\" \
    __GNUC_STDC_INLINE__ __ELF__ __USER_LABEL_PREFIX__= __CHAR_BIT__=8 __ORDER_LITTLE_ENDIAN__=1234 \
    __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412 __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__ \
    __FLOAT_WORD_ORDER__=__ORDER_LITTLE_ENDIAN__ __SIZEOF_SHORT__=2 __SIZEOF_INT__=4 \
    __SIZEOF_LONG_LONG__=8 __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __SIZEOF_WCHAR_T__=4 \
    __SCHAR_MAX__=0x7f __SHRT_MAX__=0x7fff __INT_MAX__=0x7fffffff \
    __LONG_LONG_MAX__=0x7fffffffffffffffLL __FLT_RADIX__=2 __FLT_EVAL_METHOD__=0 __ATOMIC_RELAXED=0 \
    __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3 __ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5";
const LINUX: &str = "__linux__ __linux __gnu_linux__ __unix__ __unix __STDC_IEC_559__";
const CORTEX_M: &str = "__arm__ __thumb__ __ARMEL__ __THUMBEL__ __ARM_EABI__ __VFP_FP__ __APCS_32__ \
    __THUMB_INTERWORK__ __ARM_ARCH_PROFILE=77 __ARM_SIZEOF_WCHAR_T=4";
const ARMV6_M: &str = "__ARM_ARCH=6 __ARM_ARCH_6M__ __ARM_ARCH_ISA_THUMB=1 __ARM_PCS __SOFTFP__";
const ARMV7E_M: &str = "__ARM_ARCH=7 __ARM_ARCH_7EM__ __ARM_ARCH_ISA_THUMB=2 __thumb2__ __ARM_PCS_VFP \
    __ARM_32BIT_STATE __ARM_ARCH_EXT_IDIV__ __ARM_FEATURE_CLZ __ARM_FEATURE_DSP __ARM_FEATURE_FMA \
    __ARM_FEATURE_IDIV __ARM_FEATURE_LDREX=7 __ARM_FEATURE_QBIT __ARM_FEATURE_SAT \
    __ARM_FEATURE_SIMD32 __ARM_FEATURE_UNALIGNED __ARM_FEATURE_COPROC=15";
const AARCH64: &str = "__aarch64__ __AARCH64EL__ __ARM_64BIT_STATE __ARM_ARCH=8 __ARM_ARCH_8A \
    __ARM_ARCH_ISA_A64 __ARM_ARCH_PROFILE=65 __ARM_FEATURE_CLZ __ARM_FEATURE_FMA __ARM_FEATURE_IDIV \
    __ARM_FEATURE_NUMERIC_MAXMIN __ARM_FEATURE_UNALIGNED __ARM_FP=14 __ARM_FP16_ARGS \
    __ARM_FP16_FORMAT_IEEE __ARM_NEON __ARM_PCS_AAPCS64 __ARM_SIZEOF_WCHAR_T=4";
const X86: &str = "__MMX__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __SIZEOF_FLOAT128__=16";
const X86_64: &str = "__x86_64__ __x86_64 __amd64__ __amd64 __SIZEOF_FLOAT80__=16";
const I386: &str = "__i386__ __i386 __i686__ __i686 __ILP32__ _ILP32 __SIZEOF_FLOAT80__=12";
const RISCV: &str = "__riscv __riscv_atomic __riscv_compressed __riscv_div __riscv_fdiv __riscv_flen=64 \
    __riscv_float_abi_double __riscv_fsqrt __riscv_mul __riscv_muldiv __riscv_arch_test \
    __riscv_i=2001000 __riscv_m=2000000 __riscv_a=2001000 __riscv_f=2002000 __riscv_d=2002000 \
    __riscv_c=2000000 __riscv_zicsr=2000000 __riscv_zifencei=2000000";

/// The flags that a command may have if it builds for a named target.
pub(crate) fn processor_flags(named: Target) -> &'static str {
    match (named.architecture, named.hardware) {
        (Architecture::Arm, Formats::NONE) => {
            "-mthumb -mcpu=cortex-m0 -mcpu=cortex-m0plus -march=armv6-m -march=armv6s-m -mfloat-abi=soft"
        }
        (Architecture::Arm, Formats::SINGLE) => {
            "-mthumb -mcpu=cortex-m4 -march=armv7e-m -march=armv7e-m+fp -mfpu=fpv4-sp-d16 -mfloat-abi=hard"
        }
        (Architecture::Arm, _) => {
            "-mthumb -mcpu=cortex-m7 -march=armv7e-m -march=armv7e-m+fp.dp -mfpu=fpv5-d16 -mfloat-abi=hard"
        }
        (Architecture::Aarch64, _) => "-march=armv8-a -mabi=lp64",
        (Architecture::Riscv32, _) => "-march=rv32gc -march=rv32imafdc -mabi=ilp32d",
        (Architecture::Riscv64, _) => "-march=rv64gc -march=rv64imafdc -mabi=lp64d",
        (Architecture::X86_64 | Architecture::I386, _) => "",
    }
}

/// Each macro as `-D` takes it. `modes` are the flags that change some.
pub(crate) fn predefined(
    named: Target,
    dialect: &Dialect,
    is_iso: bool,
    modes: &[String],
) -> Vec<String> {
    let level = modes
        .iter()
        .rfind(|flag| flag.starts_with("-O"))
        .map_or("-O0", String::as_str);
    let has = |flag: &str| modes.iter().any(|own| own == flag);
    let is_fast = has("-ffast-math") || level == "-Ofast";
    let (is_linux, is_wide) = (named.library.is_glibc(), named.pointer_width() == 64);
    let (architecture, hardware) = (named.architecture, named.hardware);
    let is_cortex = architecture == Architecture::Arm;
    let groups = [
        (true, EVERYWHERE),
        (is_linux, LINUX),
        (is_linux && !is_iso, "linux unix"),
        (is_wide, "__LP64__ _LP64 __SIZEOF_INT128__=16"),
        (is_cortex, CORTEX_M),
        (is_cortex && hardware == Formats::NONE, ARMV6_M),
        (is_cortex && hardware != Formats::NONE, ARMV7E_M),
        (is_cortex && hardware == Formats::SINGLE, "__ARM_FP=4"),
        (is_cortex && hardware == Formats::BOTH, "__ARM_FP=14"),
        (architecture == Architecture::Aarch64, AARCH64),
        (
            architecture.is_arm() && dialect.short_enums,
            "__ARM_SIZEOF_MINIMAL_ENUM=1",
        ),
        (
            architecture.is_arm() && !dialect.short_enums,
            "__ARM_SIZEOF_MINIMAL_ENUM=4",
        ),
        (architecture.is_x86(), X86),
        (architecture == Architecture::X86_64, X86_64),
        (architecture == Architecture::I386, I386),
        (!architecture.is_arm() && !architecture.is_x86(), RISCV),
        (architecture == Architecture::Riscv32, "__riscv_xlen=32"),
        (architecture == Architecture::Riscv64, "__riscv_xlen=64"),
        (named.build.fused.binary32, "__FP_FAST_FMAF"),
        (named.build.fused.binary64, "__FP_FAST_FMA"),
        (dialect.unsigned_char, "__CHAR_UNSIGNED__"),
        (is_iso, "__STRICT_ANSI__"),
        (level == "-O0", "__NO_INLINE__"),
        (level != "-O0", "__OPTIMIZE__"),
        (level == "-Os" || level == "-Oz", "__OPTIMIZE_SIZE__"),
        (!dialect.build.math_errno, "__NO_MATH_ERRNO__"),
        (is_fast, "__FAST_MATH__ __FINITE_MATH_ONLY__"),
        (!is_fast, "__FINITE_MATH_ONLY__=0"),
    ];
    let chosen = groups.into_iter().filter(|&(applies, _)| applies);
    let mut all: Vec<String> = chosen
        .flat_map(|(_, names)| names.split_whitespace())
        .map(Into::into)
        .collect();
    all.push(format!(
        "__BIGGEST_ALIGNMENT__={}",
        named.biggest_alignment()
    ));
    all.extend(integers(named));
    all.extend(floats("FLT", Format::BINARY32, "F"));
    all.extend(floats("DBL", Format::BINARY64, ""));
    all.extend(floats("LDBL", named.long_double(), "L"));
    all.push(format!(
        "__SIZEOF_LONG_DOUBLE__={}",
        named.float_size(named.long_double())
    ));
    all
}

/// An integer type: its name, the suffix of its constants, and its bits.
type Integer = (&'static str, &'static str, u32);

fn integers(named: Target) -> Vec<String> {
    let bits = u32::from(named.pointer_width());
    let (int, long): (Integer, Integer) = (("int", "", 32), ("long", "L", bits));
    let (word, wide) = if bits == 64 {
        (long, long)
    } else {
        (int, ("long long", "LL", 64))
    };
    let int32 = if matches!(named.library, Library::Newlib | Library::Picolibc) {
        long
    } else {
        int
    };
    let (byte, short) = (("char", "", 8), ("short", "", 16));
    let fast8 = if named.library.is_glibc() { byte } else { int };
    let families = [
        ("8", byte),
        ("16", short),
        ("32", int32),
        ("64", wide),
        ("_LEAST8", byte),
        ("_LEAST16", short),
        ("_LEAST32", int32),
        ("_LEAST64", wide),
        ("_FAST8", fast8),
        ("_FAST16", word),
        ("_FAST32", word),
        ("_FAST64", wide),
        ("PTR", word),
        ("MAX", wide),
    ];
    let mut all = Vec::new();
    let mut define = |name: &str, (spelling, suffix, bits): Integer, is_signed: bool| {
        let sign = if is_signed { "signed" } else { "unsigned" };
        let mark = if is_signed || bits < 32 { "" } else { "U" };
        let max = u64::MAX >> (64 - bits + u32::from(is_signed));
        let pasted = if mark.is_empty() && suffix.is_empty() {
            ""
        } else {
            "##"
        };
        all.push(format!("__{name}_TYPE__={sign} {spelling}"));
        all.push(format!("__{name}_MAX__={max:#x}{mark}{suffix}"));
        all.push(format!("__{name}_C(c)=c{pasted}{mark}{suffix}"));
    };
    for (family, integer) in families {
        define(&format!("INT{family}"), integer, true);
        define(&format!("UINT{family}"), integer, false);
    }
    define("LONG", long, true);
    define("PTRDIFF", word, true);
    define("SIZE", word, false);
    let wide_char = if named.architecture == Architecture::I386 {
        long
    } else {
        int
    };
    define("WCHAR", wide_char, !named.architecture.is_arm());
    define("WINT", int, false);
    define("CHAR16", short, false);
    define("CHAR32", int32, false);
    let sized = ["LONG", "POINTER", "SIZE_T", "PTRDIFF_T"];
    all.extend(sized.map(|name| format!("__SIZEOF_{name}__={}", bits / 8)));
    all
}

/// The macros behind `<float.h>`, by the formulas of C11 5.2.4.2.2.
fn floats(prefix: &str, format: Format, suffix: &str) -> Vec<String> {
    let precision = format.precision() as i32;
    let (least, most) = (format.min_exponent(), format.max_exponent());
    let digits = |bits: i32| f64::from(bits) * std::f64::consts::LOG10_2;
    // As in gcc, so that -fsingle-precision-constant leaves it a `double`.
    let constant = |text: String| match suffix {
        "" => format!("((double){text}L)"),
        _ => format!("{text}{suffix}"),
    };
    let power = |exponent: i32| constant(format!("0x1p{exponent}"));
    let largest = (1u128 << precision) - 1;
    let values = [
        ("MANT_DIG", precision.to_string()),
        ("DIG", digits(precision - 1).floor().to_string()),
        ("DECIMAL_DIG", (1.0 + digits(precision)).ceil().to_string()),
        ("MIN_EXP", format!("({})", least + 1)),
        ("MAX_EXP", (most + 1).to_string()),
        ("MIN_10_EXP", format!("({})", digits(least).ceil())),
        ("MAX_10_EXP", digits(most + 1).floor().to_string()),
        (
            "MAX",
            constant(format!("{largest:#x}p{}", most + 1 - precision)),
        ),
        ("MIN", power(least)),
        ("EPSILON", power(1 - precision)),
        ("DENORM_MIN", power(least + 1 - precision)),
    ];
    values
        .map(|(name, value)| format!("__{prefix}_{name}__={value}"))
        .into()
}
