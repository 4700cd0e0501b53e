//! C programs, through the frontend, the passes and the first turns of the engines.

use crate::campaign::Target;
use crate::mutate::Material;
use fpverify::{Monitor, PropertyChoice, Request};
use fpverify_cfa::Property;
use fpverify_cfa::pass::Fusion;
use fpverify_report::html::verification_page;
use fpverify_report::{render_error, render_verification, to_json, to_sarif};
use std::path::Path;
use std::time::Duration;

const WORDS: &str = "void char short int long unsigned signed float double _Bool _Complex _Float16 \
    __bf16 _Float128 __int128 struct union enum typedef static extern auto register inline const \
    volatile restrict _Atomic _Noreturn _Thread_local constexpr nullptr bool true sizeof _Alignof \
    _Alignas(64) __typeof__ __auto_type _Generic _Static_assert __real__ __imag__ __label__ if else \
    for while do switch case default break continue return goto main __func__ __asm__(\"\") \
    __attribute__((packed)) __attribute__((aligned)) __attribute__((vector_size(16))) \
    __attribute__((mode(TI))) __attribute__((weak)) __builtin_va_list __builtin_va_arg \
    __builtin_offsetof __builtin_alloca __builtin_memcpy __builtin_clz __builtin_isnan \
    __builtin_nan __builtin_complex __builtin_fpclassify __builtin_add_overflow __builtin_expect \
    __builtin_choose_expr __builtin_unreachable __VERIFIER_assume __VERIFIER_assert reach_error \
    __VERIFIER_nondet_float __VERIFIER_nondet_pointer malloc free exit sqrt fma frexp printf errno \
    ++ -- -> ... << >>= && || ?: % ~ ! [] [*] [0] () {} (void) (_Bool) (double) (char*) \"\" L\"a\" ''";

const BRACKETS: &[(&str, &str)] = &[
    ("(", ")"),
    ("{", "}"),
    ("[", "]"),
    ("({", ";})"),
    ("- ", ""),
    ("*", ""),
    ("*&", ""),
    ("(int)", ""),
    ("sizeof ", ""),
    ("1 ? 1 : ", ""),
    ("", " + 1"),
    ("", "[0]"),
    ("", "()"),
    ("if (1) ", ""),
    ("for (;;) ", ""),
    ("do { ", " } while (0);"),
    ("struct { ", " } m;"),
    ("__typeof__(", ")"),
    ("(int){", "}"),
    ("_Generic(0, default: ", ")"),
    ("__builtin_expect(", ", 0)"),
    ("__attribute__((aligned(sizeof(int ", "))))"),
];

/// Verifies for a moment, renders the answer, and tells whether the request was accepted.
pub fn is_verified(request: Request) -> bool {
    let mut request = Request {
        verdict_only: true,
        ..request
    };
    request.solver.jobs = 1;
    match fpverify::verify(
        &request,
        &Monitor::new(Duration::MAX).with_work(fpverify::Work::millis(3)),
    ) {
        Ok(result) => !(render_verification(&result) + &to_json(&result)).is_empty(),
        Err(error) => render_error(&error.diagnostic()).is_empty(),
    }
}

/// Goes on to localize a failure, and to write its page and its log.
fn is_explained(mut request: Request) -> bool {
    request.solver.jobs = 1;
    request.localization.time = Duration::from_millis(60);
    let monitor = Monitor::new(Duration::MAX).with_work(fpverify::Work::millis(50));
    fpverify::verify(&request, &monitor).is_ok_and(|result| {
        let page = verification_page(&result, &monitor.backdrop(&result));
        !(page + &to_sarif(&result) + &render_verification(&result)).is_empty()
    })
}

/// The length of the file chooses the passes, so that they vary and yet follow from the input.
fn request(file: &Path) -> Request {
    let length = file.metadata().unwrap().len();
    let chosen = |bit: u32| length >> bit & 1 == 1;
    let mut request = Request {
        files: vec![file.into()],
        properties: Property::ALL.map(PropertyChoice::Named).into(),
        function: chosen(0).then(|| "entry".into()),
        fusion: chosen(1).then_some(Fusion::Any),
        flush_subnormals: chosen(2) && chosen(3),
        ..Request::default()
    };
    if chosen(4) {
        request.properties.truncate(1);
    }
    if chosen(5) && file.extension() == Some("i".as_ref()) {
        request.compile.target = Some(fpverify_cfa::Target::I386);
    }
    request
}

pub fn preprocessed() -> Target {
    let valid = [
        include_str!("valid/declarations.i"),
        include_str!("valid/expressions.i"),
        include_str!("valid/statements.i"),
        include_str!("valid/library.i"),
    ];
    Target {
        name: "program.i",
        beside: &[],
        material: Material {
            valid: valid.map(Vec::from).into(),
            words: WORDS,
            brackets: BRACKETS,
            most_added: 1 << 20,
        },
        read: |file| is_verified(request(file)),
    }
}

pub fn explained() -> Target {
    Target {
        name: "explained.i",
        read: |file| is_explained(request(file)),
        ..preprocessed()
    }
}

pub fn with_directives() -> Target {
    Target {
        name: "program.c",
        beside: &[("macros.h", include_str!("valid/macros.h"))],
        material: Material {
            valid: vec![include_str!("valid/macros.c").into()],
            words: "# ## #define #undef #if #else #endif #line #pragma #error defined _Pragma \
                    __LINE__ __FILE__ __COUNTER__ __VA_ARGS__ __VA_OPT__ ??/ %: /* */ // ( ) ,",
            brackets: &[("(", ")"), ("SAME(", ")"), ("\n#if 1\n", "\n#endif\n")],
            // gcc's time and memory grow with the square of the depth of macros.
            most_added: 1 << 13,
        },
        read: |file| is_verified(request(file)),
    }
}
