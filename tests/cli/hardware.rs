//! Registers, inline assembly, atomics, and functions that have no body.

use crate::support::Project;

const ARM: &str = "--target cortex-m4f --function f";

const ADC: &str = "
typedef struct { volatile unsigned SR, DR, JDR[4]; volatile struct { int low : 4; } bits; } Adc;
#define ADC ((Adc *)0x40012000u)
#define DATA (*(volatile unsigned *)(0x40012000u + 4))
Adc *const fixed = ADC; Adc memory;
unsigned get(Adc *adc) { return adc->DR; } void set(Adc *adc) { adc->DR = 5; }
";

fn with_adc(body: &str) -> Project {
    Project::new(&format!(
        "{ADC} void f(int n) {{ {body} }} int main(void) {{}}"
    ))
}

#[test]
fn a_register_is_read_anew_and_written_in_vain() {
    for (body, ranges, verdict) in [
        ("ADC->DR = 1; assert(ADC->DR == 1);", "", "unsafe"),
        (
            "unsigned first = DATA; assert(first == DATA);",
            "",
            "unsafe",
        ),
        (
            "while (!(ADC->SR & 2)) {} ADC->SR |= 1; assert((DATA & 255) < 256);",
            "",
            "safe",
        ),
        (
            "assert(ADC->DR < 10 && DATA < 10);",
            "--range 'ADC->DR=0..9'",
            "safe",
        ),
        ("assert(DATA < 10);", "--range 0x40012004=0..9", "safe"),
        (
            "assert(ADC->DR + ADC->SR < 10);",
            "--range 'ADC->DR=0..9'",
            "unsafe",
        ),
        (
            "assert(ADC->JDR[n & 3] < 10);",
            "--range 'ADC->JDR=0..9'",
            "safe",
        ),
        (
            "assert(ADC->bits.low >= 0);",
            "--range 'ADC->bits.low=-1..1'",
            "unsafe",
        ),
        (
            "set(fixed); assert(get(ADC) < 10);",
            "--range 'adc->DR=0..9'",
            "safe",
        ),
        ("set(fixed); assert(get(fixed) == 5);", "", "unsafe"),
        ("Adc own; set(&own); assert(get(&own) == 5);", "", "safe"),
        ("set(n ? ADC : 0);", "", "unsafe"),
        ("assert(*(int *)0x40012000);", "", "unknown"),
    ] {
        with_adc(body).expect(verdict, &format!("{ARM} {ranges}"));
    }
    let result = with_adc("assert(ADC->DR != 77);").expect("unsafe", ARM);
    let mut inputs = result["inputs"].as_array().unwrap().iter();
    assert!(inputs.any(|own| own["name"] == "ADC->DR" && own["decimal"] == "77"));
    assert!(result["assumptions"].to_string().contains("register"));
    assert!(
        with_adc("assert(DATA);")
            .refusal(&format!("{ARM} --range ADC.SR=0..1"))
            .contains("no input")
    );
}

#[test]
fn assembly_has_the_meaning_of_its_instruction() {
    for (body, verdict) in [
        (
            r#"asm volatile("cpsid i\n dsb 0xF" ::: "memory"); asm("nop"); assert(x >= 0);"#,
            "safe",
        ),
        (
            r#"asm("vsqrt.f32 %0, %1" : "=t"(y) : "t"(4 * x)); assert(y <= 2);"#,
            "safe",
        ),
        (
            r#"asm("VSQRT.F32 %0, %0" : "+t"(y)); assert(x == x);"#,
            "unsafe",
        ),
        (
            r#"asm("vfma.f32 %[y], %[x], %[x]" : [y] "+t"(y) : [x] "t"(x)); assert(y <= 0);"#,
            "safe",
        ),
        (
            r#"asm("ssat %0, %1, %2" : "=r"(n) : "I"(8), "r"(n)); assert(n >= -128 && n < 128);"#,
            "safe",
        ),
        (
            r#"asm("usat %0, #8, %1" : "=r"(n) : "r"(n)); assert(n < 255);"#,
            "unsafe",
        ),
        (
            r#"unsigned low = -1, high = 0; asm("smlald %0, %1, %2, %3" : "=r"(low), "=r"(high) : "r"(0x20003), "r"(0x10001), "0"(low), "1"(high)); assert(low == 4 && high == 1);"#,
            "safe",
        ),
        (
            r#"unsigned cell = 1; do asm("strex %0, %2, %1" : "=&r"(n), "=Q"(cell) : "r"(7)); while (n); assert(cell == 7);"#,
            "safe",
        ),
        (
            r#"n = 0; asm volatile("mrs %0, primask" : "=r"(n) :: "memory"); assert(!n);"#,
            "unsafe",
        ),
        (
            r#"asm("sel %0, %1, %1" : "=r"(n) : "r"(1)); assert(x >= 0);"#,
            "safe",
        ),
        (
            r#"asm("str %0, [%1]" :: "r"(1), "r"(&n) : "memory"); assert(x >= 0);"#,
            "unknown",
        ),
        (
            r#"asm("vmsr fpscr, %0" :: "r"(n)); assert(x >= 0);"#,
            "unknown",
        ),
        (
            r#"asm goto("b %l0" :::: out); out: assert(x >= 0);"#,
            "unknown",
        ),
    ] {
        Project::new(&format!(
            "void f(float x, int n) {{ float y = -1; {body} }}"
        ))
        .expect(verdict, &format!("{ARM} --range x=0..1"));
    }
    Project::new(r#"void f(double x) { double y; asm("sqrtsd %1, %0" : "=x"(y) : "x"(x)); assert(y == 3); }"#)
        .expect("safe", "--target x86_64 --function f --range x=9");
}

/// The values are those of Arm's description of each instruction.
#[test]
fn the_intrinsics_of_cmsis_need_no_header() {
    let claims = [
        "__SSAT(200, 8) == 127 && __SSAT(-200, 8) == -128 && __USAT(-1, 8) == 0 && __SSAT(n, 32) == n",
        "__CLZ(0) == 32 && __CLZ(1) == 31 && __RBIT(6) == 0x60000000 && __ROR(3, 1) == 0x80000001",
        "__REV(0x01020304) == 0x04030201 && __REV16(0x01020304) == 0x02010403 && __REVSH(0x80) == -32768",
        "__builtin_arm_qadd(0x7fffffff, 1) == 0x7fffffff && __QSUB(-2, 0x7fffffff) == -0x7fffffff - 1",
        "__QADD16(0x7fff0001, 0x0001fffe) == 0x7fffffff && __QSUB8(0x80000005, 0x01000107) == 0x8000fffe",
        "__SHADD16(0x0004fffd, 0x00020000) == 0x0003fffe && __QASX(0x00050007, 0x00010002) == 0x00070006",
        "__SMLAD(0x00020003, 0xffff0005, 1) == 14 && __SMUSDX(0x00020003, 0x00040005) == 2",
        "__PKHBT(0x11112222, 0x3333, 16) == 0x33332222 && __SXTB16(0x00800001) == 0xff800001",
    ];
    let body: String = claims.map(|claim| format!("assert({claim});\n")).concat();
    Project::new(&format!(
        "void f(int n) {{ __disable_irq(); __DSB(); __ISB(); {body} }}"
    ))
    .expect("safe", ARM);
}

#[test]
fn atomics_are_plain_until_a_handler_writes() {
    let program = Project::new(
        "#include <stdatomic.h>
         static atomic_int count = 0x7fffffff; static _Atomic float gain = 1; static atomic_flag lock;
         int main(void) {
           assert(atomic_fetch_add(&count, 1) == 0x7fffffff && atomic_exchange(&count, 3) < 0);
           int seen = 4, cells[2], *next = cells;
           assert(!atomic_compare_exchange_strong(&count, &seen, 5) && seen == 3);
           while (!atomic_compare_exchange_weak(&count, &seen, 5)) {}
           assert(__sync_val_compare_and_swap(&seen, 3, 6) == 3 && __sync_nand_and_fetch(&seen, 2) == -3);
           assert(__atomic_add_fetch(&next, sizeof(int), 0) == cells + 1);
           float old = 1; atomic_thread_fence(memory_order_seq_cst);
           assert(atomic_compare_exchange_strong(&gain, &old, 2) && atomic_load(&gain) == 2);
           assert(!atomic_flag_test_and_set(&lock) && atomic_flag_test_and_set(&lock));
           assert(atomic_load(&count) == 5);
         }",
    );
    program.expect("safe", "");
    let with = |handler| {
        Project::new(&format!(
            "static _Atomic int ready; {handler} int main(void) {{ ready = 1; assert(ready); }}"
        ))
    };
    with("").expect("safe", "");
    with("void isr(void) { ready = 0; }").expect("unsafe", "");
}

#[test]
fn functions_with_no_body_are_named_and_take_ranges() {
    let program = Project::new(
        "int armed(float *gain); float volts(void); _Noreturn void halt(void);
         short f(void) { float gain; if (!armed(&gain)) return 0; float v = volts(); if (v < 1) halt(); return gain / v; }",
    );
    let help = program.expect("unknown", "--function f")["reason"]["help"].to_string();
    assert!(
        ["`armed`", "`volts`", "`halt`", "--stub-undefined"]
            .iter()
            .all(|own| help.contains(own)),
        "{help}"
    );
    program.expect("unsafe", "--function f --stub-undefined");
    let ranges = "--function f --stub halt --range 'volts()=0..20'";
    program.expect(
        "safe",
        &format!("{ranges} --range 'armed().argument1=0..100'"),
    );
    program.expect("unsafe", &format!("{ranges} --range 'armed()=0..1'"));
    for wrong in ["f()", "volt()", "volts().argument1"] {
        let refusal = program.refusal(&format!("--function f --range '{wrong}=0..1'"));
        assert!(refusal.contains("applies to nothing"), "{refusal}");
    }
    Project::new("char f(float (*read)(void)) { return read(); }")
        .expect("safe", "--function f --range 'read()=0..100'");
}

#[test]
fn an_extern_array_takes_a_length() {
    let program = Project::new(
        "extern volatile unsigned short raw[]; char f(void) { return raw[3] / 64.f; }",
    );
    assert!(
        program.expect("unknown", "--function f")["reason"]["help"]
            .to_string()
            .contains("--length")
    );
    program.expect("safe", "--function f --length raw=4 --range raw=0..4095");
    program.expect("unsafe", "--function f --length raw=3 --range raw=0..4095");
}
