//! Every form of instruction that is perturbed, against the one definition of each way of rounding.
//!
//! The AVX-512 forms are among them only on a processor that has them.

use super::*;
use fpverify_cfa::FloatOp::{self, *};
use fpverify_cfa::{Format, Op, RoundingMode, Sort, Value as Number, convert, eval};
use fpverify_interpreter::stochastic::{Draw, Numbers, Random, Rounding};

const SINGLE: Format = Format::BINARY32;
const DOUBLE: Format = Format::BINARY64;
/// The mask of the masked forms.
const MASK: usize = 0x5a6d;

/// The bytes of registers 0, 1 and 2 before an instruction.
type Inputs = [[u8; 64]; 3];
/// For a lane: the operation, and the register and the lane of each operand, and whether it is negated.
type Meaning = Box<dyn Fn(usize) -> Option<(FloatOp, Vec<(usize, usize, bool)>)>>;

struct Form {
    /// Assembly in which `LAST` is register 2 or its memory, and whose result goes to register 0.
    text: String,
    /// How `LAST` is spelled as a register.
    last: &'static str,
    from: Sort,
    to: Format,
    lanes: usize,
    meaning: Meaning,
    cases: usize,
}

fn register(bytes: usize) -> &'static str {
    ["xmm", "ymm", "zmm"][bytes / 32]
}

fn each(op: FloatOp, registers: &[usize]) -> Meaning {
    let registers = registers.to_vec();
    Box::new(move |lane| {
        Some((
            op,
            registers.iter().map(|&own| (own, lane, false)).collect(),
        ))
    })
}

/// The forms of one format and width. With no bytes they are scalar, and with no prefix they are SSE.
fn vector_forms(prefix: &str, format: Format, bytes: usize, forms: &mut Vec<Form>) {
    let (is_avx, size) = (!prefix.is_empty(), format.width() as usize / 8);
    let is_evex = prefix.contains("evex");
    let suffix = format!(
        "{}{}",
        if bytes == 0 { 's' } else { 'p' },
        if format == SINGLE { 's' } else { 'd' }
    );
    let (name, lanes, float) = (register(bytes), (bytes / size).max(1), Sort::Float(format));
    let last = ["%xmm2", "%ymm2", "%zmm2"][bytes / 32];
    let (first, both) = (
        usize::from(is_avx),
        if is_avx {
            format!("%{name}1, %{name}0")
        } else {
            "%xmm0".into()
        },
    );
    let only = if bytes == 0 {
        both.clone()
    } else {
        format!("%{name}0")
    };
    let cases = if bytes == 0 && !is_avx { 30 } else { 1 };
    let mut add = |text: String, last, from, to, meaning| {
        forms.push(Form {
            text: format!("{prefix}{text}"),
            last,
            from,
            to,
            lanes,
            meaning,
            cases,
        });
    };
    for (stem, op) in [("add", Add), ("sub", Sub), ("mul", Mul), ("div", Div)] {
        add(
            format!("{stem}{suffix} LAST, {both}"),
            last,
            float,
            format,
            each(op, &[first, 2]),
        );
    }
    add(
        format!("sqrt{suffix} LAST, {only}"),
        last,
        float,
        format,
        each(Sqrt, &[2]),
    );
    for zeroing in ["", "{z}"].into_iter().filter(|_| is_evex) {
        let meaning = move |lane| each(Mul, &[1, 2])(lane).filter(|_| MASK >> lane & 1 == 1);
        add(
            format!("mul{suffix} LAST, {both}{{%k1}}{zeroing}"),
            last,
            float,
            format,
            Box::new(meaning),
        );
    }
    if is_evex && bytes > 0 {
        let meaning = |lane| Some((Div, vec![(1, lane, false), (2, 0, false)]));
        add(
            format!("div{suffix} 128(%rdi){{1to{lanes}}}, {both}"),
            last,
            float,
            format,
            Box::new(meaning),
        );
    } else if bytes > 0 {
        let meaning = move |lane| Some((Add, vec![(first, lane, false), (2, lane, lane % 2 == 0)]));
        add(
            format!("addsub{suffix} LAST, {both}"),
            last,
            float,
            format,
            Box::new(meaning),
        );
        for (stem, op) in [("hadd", Add), ("hsub", Sub)] {
            let meaning = move |lane: usize| {
                let (start, within) = (lane - lane % (16 / size), 2 * (lane % (16 / size)));
                let (own, at) = ([first, 2][within * size / 16], start + within % (16 / size));
                Some((op, vec![(own, at, false), (own, at + 1, false)]))
            };
            add(
                format!("{stem}{suffix} LAST, {both}"),
                last,
                float,
                format,
                Box::new(meaning),
            );
        }
    }
    let fused = [
        ("fmadd", false, [false; 2]),
        ("fmsub", false, [true; 2]),
        ("fnmadd", true, [false; 2]),
        ("fnmsub", true, [true; 2]),
        ("fmaddsub", false, [true, false]),
        ("fmsubadd", false, [false, true]),
    ];
    for &(stem, product, term) in fused[..if bytes == 0 { 4 } else { 6 }]
        .iter()
        .filter(|_| is_avx)
    {
        for (digits, [a, b, c]) in [(132, [0, 2, 1]), (213, [1, 0, 2]), (231, [1, 2, 0])] {
            let meaning = move |lane: usize| {
                Some((
                    Fma,
                    vec![
                        (a, lane, product),
                        (b, lane, false),
                        (c, lane, term[lane % 2]),
                    ],
                ))
            };
            add(
                format!("{stem}{digits}{suffix} LAST, {both}"),
                last,
                float,
                format,
                Box::new(meaning),
            );
        }
    }
    let integer = |signed, format| each(FromInt { signed, format }, &[2]);
    let (narrow, letter) = (
        register(bytes / 2),
        if is_avx {
            ["x", "y", ""][bytes / 32]
        } else {
            ""
        },
    );
    match (bytes, format) {
        (0, SINGLE) => add(
            format!("cvtsi2ssl LAST, {only}"),
            "%esi",
            Sort::Int(32),
            format,
            integer(true, format),
        ),
        (0, _) => add(
            format!("cvtsd2ss LAST, {only}"),
            last,
            float,
            SINGLE,
            each(Convert(SINGLE), &[2]),
        ),
        (_, SINGLE) => add(
            format!("cvtdq2ps LAST, {only}"),
            last,
            Sort::Int(32),
            format,
            integer(true, format),
        ),
        _ => add(
            format!("cvtpd2ps{letter} LAST, %{narrow}0"),
            last,
            float,
            SINGLE,
            each(Convert(SINGLE), &[2]),
        ),
    }
    if bytes == 0 {
        add(
            format!("cvtsi2{suffix}q LAST, {only}"),
            "%rsi",
            Sort::Int(64),
            format,
            integer(true, format),
        );
    } else if is_evex {
        let stem = if format == SINGLE { "udq" } else { "uqq" };
        add(
            format!("cvt{stem}2{suffix} LAST, {only}"),
            last,
            Sort::Int(format.width() as u8),
            format,
            integer(false, format),
        );
    }
}

/// Each has register 0 on top of the stack and register 1 below, and leaves its result on top.
fn x87_forms(forms: &mut Vec<Form>) {
    let mut add = |text: String, to, meaning| {
        let text = format!("fldl 64(%rdi); fldl (%rdi); {text}; fninit");
        forms.push(Form {
            text,
            last: "",
            from: Sort::Float(DOUBLE),
            to,
            lanes: 1,
            meaning,
            cases: 2,
        });
    };
    let stems = [
        ("add", Add, false),
        ("sub", Sub, false),
        ("subr", Sub, true),
        ("mul", Mul, false),
        ("div", Div, false),
        ("divr", Div, true),
    ];
    for (stem, op, is_reversed) in stems {
        // In this syntax, the top of the stack is the first operand wherever the result goes.
        for (operands, other) in [
            (" %st(1), %st", 1),
            (" %st, %st(1); fxch", 1),
            ("p %st, %st(1)", 1),
            ("l 128(%rdi)", 2),
        ] {
            // In a sum or a product, the place of the result comes first.
            let is_turned = matches!(op, Add | Mul) && operands.contains("%st, ");
            let order = if is_reversed || is_turned {
                [other, 0]
            } else {
                [0, other]
            };
            add(
                format!("f{stem}{operands}; fstpt (%rdx)"),
                Format::X87,
                each(op, &order),
            );
        }
    }
    add("fsqrt; fstpt (%rdx)".into(), Format::X87, each(Sqrt, &[0]));
    add("fsts (%rdx)".into(), SINGLE, each(Convert(SINGLE), &[0]));
    add("fstps (%rdx)".into(), SINGLE, each(Convert(SINGLE), &[0]));
}

fn forms() -> Vec<Form> {
    let mut widths = vec![("", 0), ("", 16), ("v", 0), ("v", 16), ("v", 32)];
    if is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512dq") {
        widths.extend([0, 16, 32, 64].map(|bytes| ("{evex} v", bytes)));
    }
    let mut forms = Vec::new();
    for (prefix, bytes) in widths {
        [SINGLE, DOUBLE]
            .into_iter()
            .for_each(|format| vector_forms(prefix, format, bytes, &mut forms));
    }
    x87_forms(&mut forms);
    forms
}

/// A form as three functions: on registers, on memory, and where its own registers are the least used.
fn functions(form: &Form) -> [String; 3] {
    let (name, prefix) = match form.text.as_bytes()[0] {
        b'{' => ("zmm", "v"),
        b'v' => ("ymm", "v"),
        _ => ("xmm", ""),
    };
    let mut start = String::from_iter(
        (0..3).map(|own| format!("{prefix}movups {}(%rdi), %{name}{own}; ", 64 * own)),
    );
    start += &if name == "zmm" {
        format!("mov ${MASK}, %eax; kmovw %eax, %k1;")
    } else {
        String::new()
    };
    let end = if form.last.is_empty() {
        "ret".into()
    } else {
        format!("{prefix}movups %{name}0, (%rdx); ret")
    };
    let vectors = (3..16).map(|own| format!("{prefix}movaps %xmm{own}, %xmm{own}; "));
    let general = "rax rcx rbx rbp rdx r8 r9 r10 r11 r12 r13 r14 r15"
        .split(' ')
        .map(|own| format!("mov %{own}, %{own}; "));
    let crowd = format!(
        "{prefix}comisd (%rdx), %xmm3; 1: {} cmp %eax, %eax; jne 1b;",
        String::from_iter(vectors.chain(general))
    );
    [("", form.last), ("", "128(%rdi)"), (&crowd[..], form.last)].map(|(before, last)| {
        format!(
            ".cfi_startproc; {start} mov 128(%rdi), %rsi; {before} {}; {end}; .cfi_endproc",
            form.text.replace("LAST", last)
        )
    })
}

/// Special, tiny, huge, short and ordinary numbers.
fn inputs(random: &mut fastrand::Rng, from: Sort) -> Inputs {
    let format = if from.width() == 32 { SINGLE } else { DOUBLE };
    let (fraction_bits, bias) = (format.precision() - 1, format.max_exponent() as u64);
    let mut number = || {
        let exponent = match random.u8(..12) {
            _ if from.format().is_none() => {
                return random.u64(..) >> random.u32(..64) ^ random.u64(..2).wrapping_neg();
            }
            0 => random.u64(..3),
            1 => 2 * bias + 1 - random.u64(..3),
            2 => random.u64(..2 * bias),
            3 => bias - u64::from(fraction_bits) - random.u64(..3),
            4 => bias + random.u64(..40) - 24,
            _ => bias + random.u64(..2),
        };
        let dropped =
            [0, 0, fraction_bits - 2, fraction_bits, fraction_bits / 2][random.usize(..5)];
        let fraction = random.u64(..1 << fraction_bits) >> dropped << dropped;
        random.u64(..2) << (format.width() - 1) | exponent << fraction_bits | fraction
    };
    [[0; 64]; 3].map(|mut register| {
        for lane in register.chunks_mut(from.width() as usize / 8) {
            lane.copy_from_slice(&number().to_le_bytes()[..lane.len()]);
        }
        register
    })
}

fn lane(bytes: &[u8], sort: Sort, position: usize) -> Number {
    let own = bytes
        .chunks(sort.width() as usize / 8)
        .nth(position)
        .unwrap();
    Number::new(
        sort,
        own.iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
    )
}

/// Checks the result of one run of a form, and that all else is as it is natively.
fn check(
    form: &Form,
    inputs: &Inputs,
    found: &[u8],
    native: &[u8],
    rounding: Rounding,
    numbers: &mut Numbers,
) {
    let (mode, size, mut rest) = (
        RoundingMode::default(),
        form.to.width() as usize / 8,
        found.to_vec(),
    );
    for position in 0..form.lanes {
        let Some((op, operands)) = (form.meaning)(position) else {
            continue;
        };
        let operand = |&(register, position, is_negated): &(usize, usize, bool)| {
            let value = lane(&inputs[register], form.from, position);
            let value = if form.last.is_empty() {
                convert(value, Format::X87, mode)
            } else {
                value
            };
            if is_negated {
                eval(Op::FNeg, mode, &[value])
            } else {
                value
            }
        };
        let operands: Vec<_> = operands.iter().map(operand).collect();
        // An integer is converted in other steps, and so with other draws.
        let allowed = match rounding {
            Rounding::Chance(_, draw) if draw == Draw::Fresh || matches!(op, FromInt { .. }) => {
                vec![Rounding::NEAREST, Rounding::Farthest]
            }
            _ => vec![rounding],
        };
        let allowed: Vec<_> = allowed
            .into_iter()
            .map(|own| numbers.perturb(own, op, &operands))
            .collect();
        let result = lane(found, Sort::Float(form.to), position);
        let is_nan = |value| !eval(Op::FEq, mode, &[value, value]).is_true();
        let is_right = allowed.contains(&result) || is_nan(result) && is_nan(allowed[0]);
        assert!(
            is_right,
            "{rounding}, {}, lane {position}: {operands:x?} gave {result:x?}, not {allowed:x?}",
            form.text
        );
        rest[position * size..][..size].copy_from_slice(&native[position * size..][..size]);
    }
    assert_eq!(rest, native, "{rounding}, {}", form.text);
}

#[test]
fn every_form_follows_the_definition_of_every_mode() {
    let (forms, mut random) = (forms(), fastrand::Rng::with_seed(1));
    let (mut assembly, mut table, mut cases) = (String::new(), String::new(), Vec::new());
    for (nth, (form, function)) in forms
        .iter()
        .flat_map(|form| functions(form).map(|own| (form, own)))
        .enumerate()
    {
        assembly += &format!(".text; form{nth}: {function}\n");
        for _ in 0..form.cases {
            table += &format!(".quad form{nth}\n");
            cases.push((form, inputs(&mut random, form.from)));
        }
    }
    let project = Project::new(
        r#"#include <stdio.h>
        extern void (*table[])(void *inputs, int, void *result);
        int main(void) {
          FILE *from = fopen("inputs", "r"), *to = fopen("results", "w");
          _Alignas(64) char inputs[192];
          for (int i = 0; fread(inputs, 192, 1, from); i++) {
            char result[64] = {0};
            table[i](inputs, 0, result);
            fwrite(result, 64, 1, to); } }"#,
    );
    project.write(
        "forms.s",
        &format!("{assembly}.data; .globl table; table: {table}.section .note.GNU-stack"),
    );
    std::fs::write(
        project.folder().join("inputs"),
        Vec::from_iter(cases.iter().flat_map(|(_, own)| own.concat())),
    )
    .unwrap();
    gcc(project.folder(), "a.c forms.s -o forms");
    assert!(
        Command::new("./forms")
            .current_dir(project.folder())
            .status()
            .unwrap()
            .success()
    );
    let results =
        |folder: &str| std::fs::read(project.folder().join(folder).join("results")).unwrap();
    let native = results(".");
    for &(name, rounding) in Rounding::ALL {
        let options = format!(
            "stochastic --rounding {name} --samples 1 --watch 2000 --compare true --keep {name} -- ./forms"
        );
        let run = run_in(project.folder(), &options);
        assert_eq!(
            run.code,
            if name == "nearest" { 3 } else { 0 },
            "{name}: {}{}",
            run.stdout,
            run.stderr
        );
        assert!(results(&format!("{name}/reference/cwd")) == native);
        let (found, mut numbers) = (
            results(&format!("{name}/sample-1/cwd")),
            Numbers::new(Random(0).bits()),
        );
        assert_eq!(found.len(), 64 * cases.len());
        for (((form, inputs), found), native) in
            cases.iter().zip(found.chunks(64)).zip(native.chunks(64))
        {
            check(form, inputs, found, native, rounding, &mut numbers);
        }
    }
}
