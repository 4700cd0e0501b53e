//! The functions that are instructions, by name.

use super::generic::{by_type, instantiate};
use crate::operator::Operator;
use crate::types::Floating;
use fpverify_cfa::{
    BuildChoice, Caveat, Check, FloatOp, Indeterminate, LibmFunction, Op, RoundingMode, Storage,
};

/// SV-COMP's function that fills memory with inputs.
pub const NONDET_MEMORY: &str = "__VERIFIER_nondet_memory";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Intrinsic {
    Input,
    Assert,
    /// An `assert` under `NDEBUG`, with its condition if that compiles.
    DisabledAssert,
    /// It only notes an assumption.
    Note(Caveat),
    Assume,
    Fail(Check),
    Exit,
    /// A function of the named facility.
    Unsupported(&'static str),

    Op(Op),
    Infinity,
    Nan {
        is_quiet: bool,
    },
    Test(Test),
    Relation(Relation),
    /// `__builtin_add_overflow` and its kin.
    Checked(Operator),
    /// `__builtin_assume_aligned`.
    AssumeAligned(u64),
    VaStart,
    VaArg,
    Copy {
        may_overlap: bool,
    },
    Fill,
    Allocate(Storage),

    // These serve the models.
    Free,
    ObjectSize,
    ExponentField,
    Choose(Indeterminate),
    /// Makes a check of its operand.
    Require(Check),
    /// Checks that two runs of bytes do not overlap.
    Apart,
    IsKnown,
    GetRounding,
    SetRounding,
}

/// A question about one float. glibc's functions say yes with other numbers than gcc's own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Nan { in_library: bool },
    SignBit { in_library: bool },
    Infinite,
    InfiniteSign,
    Finite,
    Normal,
    Classify,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Relation {
    Ordered(Operator),
    LessOrGreater,
    Unordered,
}

impl Intrinsic {
    /// Whether it is called as the program declares it, for programs declare these in many ways.
    pub fn takes_any_type(self) -> bool {
        use Intrinsic::{Assert, Assume, Exit, Fail, Input, Unsupported};
        matches!(
            self,
            Input | Assert | Assume | Fail(_) | Exit | Unsupported(_)
        )
    }
}

pub(crate) fn is_error_function(name: &str) -> bool {
    matches!(name, "reach_error" | "__VERIFIER_error")
}

/// Whether a C library's `assert` calls this function to fail. Firmware often defines it itself.
pub(crate) fn reports_assertion(name: &str) -> bool {
    matches!(
        name,
        "__assert_fail"
            | "__assert_perror_fail"
            | "__assert"
            | "__assert_func"
            | "__assert_no_args"
            | "__aeabi_assert"
    )
}

/// What follows the prefix of a function that reads inputs, as SV-COMP, CBMC and ESBMC name them.
pub fn input_kind(name: &str) -> Option<&str> {
    let mut prefixes = ["__VERIFIER_nondet_", "nondet_"].into_iter();
    prefixes.find_map(|prefix| name.strip_prefix(prefix))
}

/// The type-generic `__builtin_` function of this name.
pub(crate) fn float_test(name: &str) -> Option<Intrinsic> {
    let ordered = |operator| Intrinsic::Relation(Relation::Ordered(operator));
    Some(match name {
        "isnan" => Intrinsic::Test(Test::Nan { in_library: false }),
        "signbit" => Intrinsic::Test(Test::SignBit { in_library: false }),
        "isinf" => Intrinsic::Test(Test::Infinite),
        "isinf_sign" => Intrinsic::Test(Test::InfiniteSign),
        "isfinite" => Intrinsic::Test(Test::Finite),
        "isnormal" => Intrinsic::Test(Test::Normal),
        "fpclassify" => Intrinsic::Test(Test::Classify),
        "isgreater" => ordered(Operator::Gt),
        "isgreaterequal" => ordered(Operator::Ge),
        "isless" => ordered(Operator::Lt),
        "islessequal" => ordered(Operator::Le),
        "islessgreater" => Intrinsic::Relation(Relation::LessOrGreater),
        "isunordered" => Intrinsic::Relation(Relation::Unordered),
        _ => return None,
    })
}

/// An intrinsic, and a declaration of its type.
pub(super) fn find(name: &str) -> Option<(Intrinsic, String)> {
    if let Some(kind) = input_kind(name).filter(|_| name != NONDET_MEMORY) {
        return Some((Intrinsic::Input, format!("{} f()", input_type(kind))));
    }
    let plain = name.strip_prefix("__builtin_").unwrap_or(name);
    if let Some((intrinsic, declaration)) = untyped(name).or_else(|| untyped(plain)) {
        return Some((intrinsic, declaration.into()));
    }
    by_type(name).find_map(|(stem, floating)| {
        let plain = stem.strip_prefix("__builtin_").unwrap_or(stem);
        let (intrinsic, declaration) = typed(stem, floating).or_else(|| typed(plain, floating))?;
        Some((intrinsic, instantiate(declaration, floating)))
    })
}

/// The type of an input function that the program does not declare.
fn input_type(kind: &str) -> String {
    let ty = match kind {
        "bool" | "_Bool" => "_Bool",
        "uchar" | "u8" => "unsigned char",
        "ushort" | "u16" => "unsigned short",
        "uint" | "u32" | "unsigned" => "unsigned",
        "schar" => "signed char",
        "ulong" | "size_t" => "unsigned long",
        "longlong" => "long long",
        "ulonglong" | "u64" => "unsigned long long",
        "longdouble" => "long double",
        "pointer" | "pchar" => "void *",
        _ => return kind.replace('_', " "),
    };
    ty.into()
}

fn untyped(name: &str) -> Option<(Intrinsic, &'static str)> {
    const ANY: &str = "void f()";
    let build = |choice| Intrinsic::Choose(Indeterminate::Build(choice));
    let require = |check| (Intrinsic::Require(check), "void f(_Bool)");
    let refuse = |what| (Intrinsic::Unsupported(what), ANY);
    const THREADS: Intrinsic = Intrinsic::Unsupported("threads");
    Some(match name {
        "assert" | "__VERIFIER_assert" | "__CPROVER_assert" | "__ESBMC_assert" => {
            (Intrinsic::Assert, ANY)
        }
        "__VERIFIER_assume" | "__CPROVER_assume" | "__ESBMC_assume" | "__fpverify_assume" => {
            (Intrinsic::Assume, ANY)
        }
        _ if reports_assertion(name) => (Intrinsic::Fail(Check::Assertion), ANY),
        _ if is_error_function(name) => (Intrinsic::Fail(Check::ErrorCall), ANY),
        "__builtin_unreachable" => (Intrinsic::Fail(Check::Unreachable), ANY),
        "abort" => (Intrinsic::Fail(Check::Abort), ANY),
        "__builtin_trap" => (Intrinsic::Fail(Check::Trap), ANY),
        "exit" | "_Exit" | "_exit" | "quick_exit" => (Intrinsic::Exit, ANY),
        "pthread_create" | "thrd_create" | "fork" | "vfork" => (THREADS, "int f()"),
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "longjmp" | "_longjmp"
        | "siglongjmp" => (Intrinsic::Unsupported("a non-local jump"), "int f()"),
        "__fpverify_overaligned" => refuse("an allocation aligned to over 16 bytes"),
        "memcpy" | "memmove" => (
            Intrinsic::Copy {
                may_overlap: name == "memmove",
            },
            "void *f(void *, const void *, unsigned long)",
        ),
        "memset" => (Intrinsic::Fill, "void *f(void *, int, unsigned long)"),
        "alloca" => (
            Intrinsic::Allocate(Storage::Stack),
            "void *f(unsigned long)",
        ),
        "__fpverify_allocate" => (Intrinsic::Allocate(Storage::Heap), "void *f(unsigned long)"),
        "__fpverify_free" => (Intrinsic::Free, "void f(void *)"),
        "__fpverify_object_size" => (Intrinsic::ObjectSize, "unsigned long f(void *)"),
        "__fpverify_choose" => (Intrinsic::Choose(Indeterminate::Library), "int f(void)"),
        "__fpverify_choose_folding" => (build(BuildChoice::Folding), "int f(void)"),
        "__fpverify_skips_errno" => (build(BuildChoice::Errno), "int f(void)"),
        "__fpverify_flushed_argument" => {
            refuse("this function of a subnormal number, when those are flushed")
        }
        "__fpverify_choose_text" => (Intrinsic::Choose(Indeterminate::Text), "int f(void)"),
        "__fpverify_is_known" => (Intrinsic::IsKnown, "unsigned char f(unsigned long long)"),
        "__fpverify_require_output" => require(Check::Output),
        "__fpverify_rare_stream" => refuse("this use of a stream"),
        "__fpverify_suggest" => require(Check::Suggestion),
        "__fpverify_ensure" => require(Check::Ensure),
        "__fpverify_require_fit" => require(Check::Cast),
        "__fpverify_require_bits" => require(Check::ZerosOfZero),
        "__fpverify_require_pointer" => (
            Intrinsic::Require(Check::NullArgument),
            "void f(const void *)",
        ),
        "__fpverify_require_order" => require(Check::Comparison),
        "__fpverify_require_apart" => (
            Intrinsic::Apart,
            "void f(const void *, unsigned long, const void *, unsigned long)",
        ),
        "__fpverify_rare_conversion" => refuse("a conversion in this format"),
        "__fpverify_extreme_complex" => {
            refuse("a complex function of a huge, tiny or NaN part, or in ILP32")
        }
        "__fpverify_get_rounding" => (Intrinsic::GetRounding, "unsigned char f(void)"),
        "__fpverify_set_rounding" => (Intrinsic::SetRounding, "void f(unsigned char)"),
        _ => return None,
    })
}

/// The functions that have a version for each floating type.
fn typed(stem: &str, floating: Floating) -> Option<(Intrinsic, &'static str)> {
    let test = |test| Some((Intrinsic::Test(test), "int f(REAL)"));
    let rounding = |mode| Op::Float(FloatOp::RoundToIntegral(Some(mode)));
    let op = match stem {
        "__builtin_inf" | "__builtin_huge_val" => {
            return Some((Intrinsic::Infinity, "REAL f(void)"));
        }
        "nan" | "__builtin_nans" => {
            return Some((
                Intrinsic::Nan {
                    is_quiet: stem == "nan",
                },
                "REAL f(const char *)",
            ));
        }
        "__builtin_isnan" => return test(Test::Nan { in_library: false }),
        "__builtin_isinf" => return test(Test::Infinite),
        "__builtin_signbit" => return test(Test::SignBit { in_library: false }),
        "isnan" | "__isnan" => return test(Test::Nan { in_library: true }),
        "isinf" | "__isinf" => return test(Test::InfiniteSign),
        "finite" | "__finite" => return test(Test::Finite),
        "__signbit" => return test(Test::SignBit { in_library: true }),
        "__fpclassify" => return test(Test::Classify),
        "__fpverify_exponent_field" => return Some((Intrinsic::ExponentField, "int f(REAL)")),
        "scalbn" | "ldexp" if !floating.has_excess_precision() => {
            return Some((
                Intrinsic::Op(Op::Float(FloatOp::Scalb)),
                "REAL f(REAL, int)",
            ));
        }
        "fabs" => Op::FAbs,
        "copysign" => Op::CopySign,
        _ if floating.has_excess_precision() => return None,
        "sqrt" => Op::Float(FloatOp::Sqrt),
        "fma" => Op::Float(FloatOp::Fma),
        "fmod" => Op::Float(FloatOp::Fmod),
        "remainder" | "drem" => Op::Float(FloatOp::Remainder),
        "fmin" => Op::Float(FloatOp::Min),
        "fmax" => Op::Float(FloatOp::Max),
        "nextafter" => Op::Float(FloatOp::NextAfter),
        "rint" => Op::Float(FloatOp::RoundToIntegral(None)),
        "floor" => rounding(RoundingMode::Downward),
        "ceil" => rounding(RoundingMode::Upward),
        "trunc" => rounding(RoundingMode::TowardZero),
        "round" => rounding(RoundingMode::NearestAway),
        "roundeven" => rounding(RoundingMode::NearestEven),
        _ => Op::Float(FloatOp::Libm(
            *LibmFunction::ALL.iter().find(|own| own.name() == stem)?,
        )),
    };
    let declarations = [
        "REAL f(REAL)",
        "REAL f(REAL, REAL)",
        "REAL f(REAL, REAL, REAL)",
    ];
    Some((Intrinsic::Op(op), declarations[op.arity() - 1]))
}
