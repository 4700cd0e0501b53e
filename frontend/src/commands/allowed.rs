//! The lists of flags. A name that ends in `*` stands for all that start so.

/// Flags that change neither macros nor results.
pub(super) const IGNORED: &str = "
    -c -S -v -w -s -p -pg -pipe -pedantic -pedantic-errors -g* -W* -R* -l* -L* -T* -M -MM -MD -MMD -MP
    -MG -save-temps* --coverage -coverage --param=* -static -static-* -shared -pie -no-pie -rdynamic
    -nostdlib -nostartfiles -nodefaultlibs -nolibc -no-canonical-prefixes -Qunused-arguments
    --rtlib=* -rtlib=* --stdlib=* -stdlib=* --unwindlib=* -integrated-as -no-integrated-as
    --oslib=* --crt0=* -emit-llvm";

/// What follows `-f` or `-fno-` in flags that only steer diagnostics, code layout, instrumentation
/// or optimizations that keep every result.
pub(super) const HARMLESS_FEATURES: &str = "
    diagnostics-* color-diagnostics caret-diagnostics ansi-escape-codes message-length=* max-errors=*
    error-limit=* show-column analyzer* opt-info* dump-* verbose-asm stack-usage callgraph-info*
    cyclomatic-complexity time-report time-trace* syntax-only track-macro-expansion* pch-* debug-*
    var-tracking* eliminate-unused-* standalone-debug limit-debug-info dwarf2-cfi-asm record-*
    random-seed=* canonical-system-headers working-directory ident permissive crash-diagnostics*
    function-sections data-sections common zero-initialized-in-bss visibility* plt addrsig
    semantic-interposition tls-model=* asynchronous-unwind-tables unwind-tables omit-frame-pointer
    lto* fat-lto-objects use-linker-plugin use-ld=* whole-program integrated-as integrated-cc1
    profile-* test-coverage coverage-mapping instrument-functions* patchable-function-entry=*
    stack-clash-protection stack-check* conserve-stack zero-call-used-regs=* sanitize-*
    trivial-auto-var-init=* strict-flex-arrays* strict-volatile-bitfields delete-null-pointer-checks
    aggressive-loop-optimizations allow-store-data-races isolate-erroneous-paths-* builtin-*
    inline* early-inlining partial-inlining keep-inline-functions keep-static-* optimize-* defer-pop
    unroll-* peel-loops split-* unswitch-loops move-loop-* loop-* prefetch-loop-arrays ivopts
    predictive-commoning tree-* ipa-* gcse* cse-* dce dse rerun-cse-after-loop strength-reduce web
    vectorize slp-vectorize vect-cost-model=* graphite* sched* modulo-sched* ira-* rename-registers
    align-* reorder-* toplevel-reorder unit-at-a-time jump-tables thread-jumps crossjumping tracer
    if-conversion* peephole* expensive-optimizations caller-saves shrink-wrap* section-anchors
    merge-constants merge-all-constants store-merging code-hoisting guess-branch-probability
    devirtualize* printf-return-value fixed-* call-saved-* call-used-* reg-struct-return
    float-store trapping-math signaling-nans excess-precision=standard excess-precision=fast
    fp-int-builtin-inexact fp-exception-behavior=* denormal-fp-math=ieee strict-float-cast-overflow
    lax-vector-conversions* dollars-in-identifiers asm rtti threadsafe-statics use-cxa-atexit";

/// The same, of flags that also set macros, and so go to the preprocessor.
pub(super) const MACRO_FEATURES: &str = "
    pic PIC pie PIE stack-protector* exceptions non-call-exceptions cf-protection* sanitize=*
    gnu89-inline inline macro-prefix-map=* file-prefix-map=* input-charset=UTF-8 input-charset=utf-8
    exec-charset=UTF-8 exec-charset=utf-8";

/// What follows `-f` in flags that give up IEEE 754, each with the flag that takes it back.
pub(super) const LOOSE_FEATURES: [(&str, &str); 15] = [
    ("fast-math", "no-fast-math"),
    ("unsafe-math-optimizations", "no-unsafe-math-optimizations"),
    ("associative-math", "no-associative-math"),
    ("reciprocal-math", "no-reciprocal-math"),
    ("finite-math-only", "no-finite-math-only"),
    ("no-signed-zeros", "signed-zeros"),
    ("no-honor-nans", "honor-nans"),
    ("no-honor-infinities", "honor-infinities"),
    ("approx-func", "no-approx-func"),
    ("cx-limited-range", "no-cx-limited-range"),
    ("cx-fortran-rules", "no-cx-fortran-rules"),
    ("fp-model=fast", "fp-model=precise"),
    ("fp-model=aggressive", "fp-model=precise"),
    ("denormal-fp-math=preserve-sign", "denormal-fp-math=ieee"),
    ("denormal-fp-math=positive-zero", "denormal-fp-math=ieee"),
];

/// What follows `-m` or `-mno-` in flags that choose a processor. The compiler's macros then tell
/// what was chosen, and whether it is supported.
pub(super) const PROCESSOR: &str = "
    32 64 arch=* cpu=* fpu=* float-abi=* fpmath=sse thumb arm abi=sysv abi=aapcs abi=aapcs-linux
    abi=lp64 abi=lp64f abi=lp64d abi=ilp32 abi=ilp32f abi=ilp32d hard-float soft-float isa-spec=*
    mmx sse* ssse3 avx* amx-* fma fma4 f16c xop bmi bmi2 popcnt lzcnt abm adx aes vaes sha gfni pclmul
    vpclmulqdq crc32 cx16 movbe sahf rdrnd rdseed fsgsbase fxsr xsave* prfchw rtm 3dnow*";

/// The same, of flags that only steer the choice of instructions.
pub(super) const HARMLESS_MACHINE: &str = "
    tune=* little-endian thumb-interwork long-calls unaligned-access strict-align cmse pure-code
    slow-flash-data execute-only word-relocations single-pic-base pic-* tp=* fp16-format=ieee
    sched-prolog poke-function-name apcs-frame implicit-it=* asm-syntax-unified fix-* be8
    branch-protection=* outline-atomics cmodel=* code-model=* small-data-limit=* save-restore relax
    explicit-relocs div fdiv plt omit-leaf-frame-pointer red-zone stackrealign vzeroupper
    preferred-stack-boundary=* incoming-stack-boundary=* prefer-vector-width=* ieee-fp tls-*
    indirect-branch* function-return=* retpoline shstk stack-protector-* accumulate-outgoing-args
    long-double-80 fentry record-mcount";

/// The specs that only choose how the C library is linked.
pub(super) const LINKING_SPECS: &str =
    "nano.specs nosys.specs rdimon.specs rdpmon.specs semihost.specs";

/// Whether a list has a name.
pub(super) fn has(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|entry| match entry.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == entry,
        })
}

/// Whether a list has a name, with or without `no-` before it.
pub(super) fn has_either(list: &str, name: &str) -> bool {
    has(list, name.strip_prefix("no-").unwrap_or(name))
}
