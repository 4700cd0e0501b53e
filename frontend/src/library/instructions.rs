//! What the templates of inline assembly mean.

use crate::types::Floating;
use fpverify_cfa::Architecture;

/// The prefix of the models of ARM's integer instructions, in `models/arm.c`.
pub(crate) const ARM: &str = "__fpverify_arm_";

/// Barriers, hints and masks for interrupts, which change no variable.
const HARMLESS: &str = "nop yield wfi wfe sev dmb dsb isb clrex cpsid cpsie bkpt pld mrs vmrs msr \
    fence fence.i ebreak csrr csrw csrs csrc csrsi csrci csrwi csrrs csrrc csrrsi csrrci csrrw \
    pause mfence lfence sfence cli sti rdtsc rdtscp cpuid .syntax";
/// What leaves the statement, or changes how floats are computed.
const FORBIDDEN: &str = "bl blx bx blr br svc swi smc hvc udf brk pop ret eret mret call tail jal jalr \
    jr ecall unimp syscall sysenter int int3 ud2 hlt vmsr fmxr ldmxcsr vldmxcsr fldcw fldenv fninit \
    finit fnclex fclex fxrstor xrstor fsrm fsrmi fscsr fsflags fsflagsi";
const FLOAT_CONTROLS: &str = "fpscr fpcr fpsr fcsr frm fflags";

/// Each floating-point function, with its instructions on ARM, AArch64, RISC-V and x86.
const FLOAT_FUNCTIONS: [(&str, &str); 11] = [
    ("sqrt", "vsqrt fsqrt sqrtss sqrtsd"),
    ("fabs", "vabs fabs"),
    ("fmin", "vminnm fminnm"),
    ("fmax", "vmaxnm fmaxnm"),
    ("fma", "vfma fmadd"),
    ("round", "vrinta frinta"),
    ("floor", "vrintm frintm"),
    ("ceil", "vrintp frintp"),
    ("trunc", "vrintz frintz"),
    ("roundeven", "vrintn frintn"),
    ("rint", "vrintx frintx"),
];

/// What a template does.
pub(crate) enum Effect {
    /// It has no instruction.
    Empty,
    /// It changes nothing but its outputs, even if it names memory among its clobbers.
    Harmless,
    Computes(Computation),
    /// It changes its outputs and its clobbers in a way that is not known.
    Unknown,
    /// It has this instruction, which does more than an `asm` statement can declare.
    Forbidden(String),
}

/// An instruction that a function of the library stands for.
pub(crate) struct Computation {
    pub function: Function,
    /// The operands that get the result: one, or the low and the high half of an accumulator.
    pub results: Vec<usize>,
    pub arguments: Vec<Argument>,
}

pub(crate) enum Function {
    /// The stem of its name, and its type if the instruction states that.
    Float(&'static str, Option<Floating>),
    Model(String),
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    /// The operand at this position.
    Operand(usize),
    Immediate(i128),
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|own| own == word)
}

/// The name of the model that a CMSIS intrinsic or one of gcc's and clang's stands for.
pub(super) fn arm_model(name: &str) -> Option<String> {
    let builtin = name
        .strip_prefix("__builtin_arm_")
        .filter(|own| !own.ends_with("rex"));
    let is_cmsis = |own: &&str| !own.contains(char::is_lowercase) || own.ends_with("_irq");
    let plain = builtin
        .or(name.strip_prefix("__").filter(is_cmsis))?
        .to_lowercase();
    Some(match plain.as_str() {
        "ldrexw" | "strexw" => format!("{ARM}{}", &plain[..5]),
        "pkhbt" => format!("{ARM}pkhbt_lsl"),
        "pkhtb" => format!("{ARM}pkhtb_asr"),
        "enable_irq" | "disable_irq" => format!("{ARM}nop"),
        own if is_among("dmb dsb isb wfi wfe sev clrex", own) => format!("{ARM}nop"),
        _ => format!("{ARM}{plain}"),
    })
}

/// `names` are those of the operands, by position.
pub(crate) fn effect(template: &str, names: &[&str], architecture: Architecture) -> Effect {
    let statements = template.lines().flat_map(|line| {
        let code = line
            .split('@')
            .next()
            .and_then(|own| own.split("//").next());
        code.unwrap_or_default().split(';')
    });
    // A label comes before the last colon.
    let statements = statements.filter_map(|own| own.rsplit(": ").next().map(str::trim));
    let instructions: Vec<_> = statements
        .filter(|own| !own.is_empty() && !own.ends_with(':') && !own.starts_with("# "))
        .map(|own| own.split_once(char::is_whitespace).unwrap_or((own, "")))
        .map(|(mnemonic, operands)| (mnemonic.to_lowercase(), operands))
        .collect();
    let is_forbidden = |(mnemonic, operands): &&(String, &str)| {
        let mut words = operands.split(|own: char| !own.is_alphanumeric());
        is_among(FORBIDDEN, mnemonic)
            || is_among(
                ".word .hword .short .long .byte .inst .inst.w .inst.n .insn",
                mnemonic,
            )
            || words.any(|word| is_among(FLOAT_CONTROLS, &word.to_lowercase()))
    };
    match &instructions[..] {
        [] => Effect::Empty,
        all if let Some((mnemonic, _)) = all.iter().find(is_forbidden) => {
            Effect::Forbidden(mnemonic.clone())
        }
        all if all.iter().all(|(mnemonic, _)| is_among(HARMLESS, mnemonic)) => Effect::Harmless,
        [(mnemonic, operands)] => computation(mnemonic, operands, names, architecture)
            .map_or(Effect::Unknown, Effect::Computes),
        _ => Effect::Unknown,
    }
}

fn computation(
    mnemonic: &str,
    operands: &str,
    names: &[&str],
    architecture: Architecture,
) -> Option<Computation> {
    let (stem, suffix) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let mut model = format!("{ARM}{stem}");
    let mut arguments = Vec::new();
    for mut text in operands.split(',').map(str::trim) {
        // A shifted operand, such as `ror #8`, has a model of its own.
        if let Some((shift, amount)) = text.split_once(' ') {
            model = format!("{model}_{}", shift.to_lowercase());
            text = amount.trim();
        }
        arguments.push(argument(text, names)?);
    }
    if matches!(architecture, Architecture::X86_64 | Architecture::I386) {
        arguments.reverse();
    }
    let halves = if stem.starts_with("smlald") || stem.starts_with("smlsld") {
        2
    } else {
        1
    };
    let results: Vec<_> = arguments.drain(..halves.min(arguments.len())).collect();
    let function = match FLOAT_FUNCTIONS
        .iter()
        .find(|(_, list)| is_among(list, stem))
    {
        Some(&(function, _)) => Function::Float(
            function,
            match (stem, suffix) {
                ("sqrtss", _) | (_, "f32" | "s") => Some(Floating::Float),
                ("sqrtsd", _) | (_, "f64" | "d") => Some(Floating::Double),
                (_, "") => None,
                _ => return None,
            },
        ),
        None if architecture == Architecture::Arm && suffix.is_empty() => Function::Model(model),
        None => return None,
    };
    match stem {
        "vfma" => arguments.extend(&results),
        "ssat" | "usat" => arguments.reverse(),
        _ => {}
    }
    let position = |result| match result {
        Argument::Operand(at) => Some(at),
        Argument::Immediate(_) => None,
    };
    let results = results.into_iter().map(position).collect::<Option<_>>()?;
    Some(Computation {
        function,
        results,
        arguments,
    })
}

/// Reads `%0`, `%[name]` or `#8`. A letter after the `%` picks the register's width.
fn argument(text: &str, names: &[&str]) -> Option<Argument> {
    let Some(operand) = text.strip_prefix('%') else {
        return text
            .trim_start_matches('#')
            .parse()
            .ok()
            .map(Argument::Immediate);
    };
    let operand = operand.strip_prefix(['P', 's', 'd']).unwrap_or(operand);
    let position = match operand.strip_prefix('[') {
        Some(name) => names
            .iter()
            .position(|&own| name.strip_suffix(']') == Some(own))?,
        None => operand.parse().ok().filter(|&at| at < names.len())?,
    };
    Some(Argument::Operand(position))
}
