//! Each named target against its real compiler, where that is installed.

use crate::{compile_with, constants};
use fpverify_cfa::{Library, Target};
use fpverify_frontend::Options;
use std::io::Write;
use std::process::{Command, Stdio};

const CORTEX_M4F: &str =
    "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard";

/// Each target with a command that builds for it, and whether that has the target's usual library.
const COMPILERS: [(&str, &str, bool); 8] = [
    ("x86_64", "gcc", true),
    ("i386", "gcc -m32 -msse2 -mfpmath=sse", false),
    ("aarch64", "aarch64-linux-gnu-gcc", true),
    (
        "cortex-m0",
        "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0",
        true,
    ),
    ("cortex-m4f", CORTEX_M4F, true),
    (
        "cortex-m7",
        "arm-none-eabi-gcc -mthumb -mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard",
        true,
    ),
    (
        "riscv32",
        "riscv64-linux-gnu-gcc -march=rv32gc -mabi=ilp32d",
        false,
    ),
    ("riscv64", "riscv64-linux-gnu-gcc", true),
];

const TYPES: &str = "
    struct wide { int i; double d; }; struct wider { char c; long double d; long long n; };
    struct unnamed { char c; int : 3; }; struct empty { char c; long long : 0; char d; };
    struct __attribute__((packed)) tight { char c; int : 0; char d; };
    struct fields { char c; long long n : 40; short s : 9; };
    struct most { char c; } __attribute__((aligned));
    enum small { A, B }; enum negative { C = -200 }; enum large { D = 70000 };
    #define IS(value, type) _Generic(value, type: 1, default: 0)\n";
const OF_THE_LANGUAGE: &str = "sizeof(long); sizeof(void *); sizeof(long double); _Alignof(long double); \
    sizeof(struct wide); sizeof(struct wider); _Alignof(struct unnamed); sizeof(struct empty); \
    sizeof(struct tight); sizeof(struct fields); sizeof(struct most); sizeof(enum small); \
    sizeof(enum negative); sizeof(enum large); (char)200; '\\377'; L'a' - 98 < 0; \
    sizeof(__builtin_va_list); __alignof__(long long); _Alignof(double _Complex); \
    1.0L + 0x1p-60L > 1; 1.0L + 0x1p-100L > 1; IS(sizeof 0, unsigned); IS(1ll << 40, long); \
    __BIGGEST_ALIGNMENT__; __LDBL_MANT_DIG__";
const HEADERS: &str = "stdio assert complex ctype errno fenv float inttypes iso646 limits math stdalign stdarg \
    stdbool stddef stdint stdlib string time";
const OF_THE_LIBRARY: &str = "IS((int32_t)0, int); IS((uint64_t)0, unsigned long); IS((intptr_t)0, int); \
    IS(UINT32_C(1), unsigned); IS(UINT16_MAX, int); IS(U'a', unsigned); IS((wchar_t)0, int); \
    sizeof(int_fast8_t); sizeof(int_fast16_t); sizeof(uint_least32_t); INT_FAST32_MAX; SIZE_MAX >> 1; \
    CHAR_MIN; LONG_MIN; ULONG_MAX >> 1; RAND_MAX; EDOM; ERANGE; EILSEQ; ETIMEDOUT; FP_NORMAL; FP_ZERO; \
    sizeof(time_t); CLOCKS_PER_SEC; _Alignof(max_align_t); sizeof PRId32; sizeof PRIu64; DECIMAL_DIG; \
    FLT_DIG; DBL_DIG; LDBL_DIG; FLT_DECIMAL_DIG; FLT_MIN_10_EXP; DBL_MAX_10_EXP; LDBL_MIN_EXP; \
    LDBL_MIN_10_EXP; FLT_MAX / 0x1p100f; DBL_MAX / 0x1p970; LDBL_MAX > DBL_MAX; 1 / DBL_EPSILON; \
    DBL_MIN / DBL_TRUE_MIN; M_PI * 0x1p60; M_SQRT1_2 * 0x1p60; sizeof(float_t)";
/// What newlib has in `<fenv.h>` depends on its version.
const OF_GLIBC: &str = "FE_ALL_EXCEPT; FE_OVERFLOW; FE_UPWARD; sizeof(fenv_t); sizeof(fexcept_t)";

fn words(command: &str) -> Vec<String> {
    command.split(' ').map(String::from).collect()
}

/// Whether a compiler takes a text, or None if it is not installed.
fn accepts(command: &str, text: &str) -> Option<bool> {
    let words = words(command);
    let mut compiler = Command::new(&words[0]);
    compiler
        .args(&words[1..])
        .args(["-w", "-fsyntax-only", "-xc", "-"]);
    let Ok(mut child) = compiler.stdin(Stdio::piped()).spawn() else {
        fpverify_system::testing::skip(&format!("there is no {}", words[0]));
        return None;
    };
    child.stdin.take()?.write_all(text.as_bytes()).unwrap();
    Some(child.wait().unwrap().success())
}

#[test]
fn named_targets_are_what_their_compilers_build() {
    for ((name, named), (own_name, command, has_library)) in
        Target::NAMED.into_iter().zip(COMPILERS)
    {
        assert_eq!(name, own_name);
        let (mut start, mut queries) = (TYPES.to_owned(), OF_THE_LANGUAGE.to_owned());
        if has_library {
            start.extend(
                HEADERS
                    .split_whitespace()
                    .map(|name| format!("#include <{name}.h>\n")),
            );
            queries += &format!("; {OF_THE_LIBRARY}");
            if named.library.is_glibc() {
                queries += &format!("; {OF_GLIBC}");
            }
        }
        let queries: Vec<_> = queries.split("; ").collect();
        let definitions = queries
            .iter()
            .enumerate()
            .map(|(at, query)| format!("long long v{at} = {query};\n"));
        let text = start.clone() + &definitions.collect::<String>();
        let compile = |options| compile_with(&[("a.c", text.as_bytes())], &options).unwrap();
        let values = constants(&compile(Options {
            target: Some(named),
            ..Options::default()
        }));
        assert_eq!(values.len(), queries.len());

        let claims = queries.iter().zip(&values).enumerate().map(|(at, (query, value))| {
            format!("enum {{ q{at} = (long long)({query}) == (long long){}ull }}; _Static_assert(q{at}, \"{name}: {at}\");\n", *value as u64)
        });
        let Some(agrees) = accepts(command, &(start + &claims.collect::<String>())) else {
            continue;
        };
        assert!(agrees, "{name}");
        let built = compile(Options {
            cc: words(command),
            ..Options::default()
        });
        assert_eq!(constants(&built), values, "{name}");
        let summary = |it: Target| {
            (
                it.architecture,
                it.hardware,
                it.char_is_signed,
                it.short_enums,
                it.build.fused,
            )
        };
        assert_eq!(summary(built.target()), summary(named));
    }
}

#[test]
fn the_library_is_learnt_and_its_headers_compile() {
    let mut text: String = HEADERS
        .split_whitespace()
        .map(|name| format!("#include <{name}.h>\n"))
        .collect();
    text +=
        "int f(float x, int c) { errno = 0; assert(isfinite(x)); fprintf(stderr, \"%f\", sqrtf(x));
             return isdigit(c) + tolower(c) + putchar(c) + isnan(x) + atoi(\"1\") + errno; }";
    let picolibc = format!("{CORTEX_M4F} -O2 --specs=picolibc.specs");
    let nano = format!("{CORTEX_M4F} -Os --specs=nano.specs");
    let builds = [
        ("gcc -O2 -D_FORTIFY_SOURCE=2", Library::ThisMachine),
        ("clang -O2 -D_FORTIFY_SOURCE=2", Library::ThisMachine),
        (&nano, Library::Newlib),
        (&picolibc, Library::Picolibc),
    ];
    for (command, library) in builds
        .into_iter()
        .filter(|(command, _)| accepts(command, &text) == Some(true))
    {
        let options = Options {
            cc: words(command),
            ..Options::default()
        };
        let mut program = compile_with(&[("a.c", text.as_bytes())], &options).unwrap();
        assert_eq!(program.target().library, library);
        fpverify_frontend::link_models(&mut program);
        let functions = program
            .functions
            .iter()
            .filter(|function| function.body.is_none());
        let globals = program
            .globals
            .iter()
            .filter(|global| global.initializers.is_none());
        let missing: Vec<_> = functions
            .map(|own| &own.name)
            .chain(globals.map(|own| &own.variable.name))
            .collect();
        assert!(missing.is_empty(), "{command}: {missing:?}");
    }
}
