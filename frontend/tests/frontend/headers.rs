//! The system's own headers, and the library that they declare.

use crate::compile_with;
use fpverify_cfa::Target;
use fpverify_frontend::{Options, PreprocessorFlag, link_models};

const STANDARD: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp \
    signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string threads \
    time uchar wchar wctype tgmath";
const POSIX: &str = "unistd fcntl pthread sched semaphore strings dirent dlfcn getopt poll termios regex \
    alloca malloc endian byteswap sys/types sys/stat sys/time sys/mman sys/socket sys/wait sys/ioctl \
    sys/param sys/resource netinet/in arpa/inet";

const MATH: &str = "acos asin atan atan2 cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 expm1 frexp \
    ilogb ldexp log log10 log1p log2 logb modf scalbn scalbln cbrt fabs hypot pow sqrt erf erfc lgamma \
    tgamma ceil floor nearbyint rint lrint llrint round lround llround trunc fmod remainder remquo \
    copysign nan nextafter nexttoward fdim fmax fmin fma";

fn includes(names: &str) -> String {
    names
        .split_whitespace()
        .map(|name| format!("#include <{name}.h>\n"))
        .collect()
}

#[test]
fn standard_and_posix_headers_compile() {
    let text = includes(STANDARD) + &includes(POSIX) + "int f(void) { return 0; }";
    let gnu = vec![PreprocessorFlag::Define("_GNU_SOURCE".into())];
    for target in [Target::X86_64, Target::I386] {
        for (std, preprocessor) in [("c11", vec![]), ("gnu2x", gnu.clone())] {
            let options = Options {
                target: Some(target),
                preprocessor,
                std: Some(std.into()),
                ..Options::default()
            };
            let program = compile_with(&[("a.c", text.as_bytes())], &options).unwrap();
            assert_eq!(
                program.functions.len(),
                1,
                "unused parts of headers are left out"
            );
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn vector_headers_compile() {
    let program = crate::compile(
        includes("immintrin") + "float f(float x) { return _mm_cvtss_f32(_mm_set_ss(x)); }",
    );
    assert_eq!(program.unwrap().functions_named("f").count(), 1);
}

#[test]
fn all_of_math_h_has_a_meaning() {
    let names = MATH
        .split_whitespace()
        .map(|name| format!("{name}f, {name}, {name}l, "));
    let text = includes("math stdio")
        + &format!("void *all[] = {{ {} &stderr }};", names.collect::<String>());
    let mut program = crate::compile(text).unwrap();
    link_models(&mut program);
    assert!(program.functions.len() >= 3 * MATH.split_whitespace().count());
    assert!(
        program
            .functions
            .iter()
            .all(|function| function.body.is_some())
    );
    assert!(
        program
            .globals
            .iter()
            .all(|global| global.initializers.is_some())
    );
}
