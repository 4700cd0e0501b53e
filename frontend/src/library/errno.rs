//! Makes the functions of `math.h` set `errno` and `signgam`, in a program that can read them.

use crate::types::Floating;
use fpverify_cfa::{
    Action, CType, FloatOp, Format, Function, FunctionId, Instruction, LibmFunction, Op, Operand,
    Program, Signature, Sort, Span, TypeId, Value,
};
use rustc_hash::FxHashMap;

/// The global that holds `errno`.
pub(super) const ERRNO_GLOBAL: &str = "__fpverify_errno";

/// Which results of an operation glibc reports. The model knows these numbers.
#[derive(Clone, Copy)]
enum Reports {
    /// A new NaN or infinity.
    Extremes = 0,
    /// Those, and a result that vanishes.
    Underflow = 1,
    /// The same, but the second operand is only a direction.
    Neighbour = 2,
    /// As `Underflow`, unless the compiler replaces the call of `pow`.
    Power = 3,
}

fn reports(op: FloatOp) -> Option<Reports> {
    use LibmFunction::{Atan2, Erfc, Exp, Exp2, Exp10, J1, Pow, Tgamma};
    match op {
        FloatOp::Libm(Pow) => Some(Reports::Power),
        FloatOp::Libm(Atan2 | Erfc | Exp | Exp2 | Exp10 | J1 | Tgamma) | FloatOp::Scalb => {
            Some(Reports::Underflow)
        }
        FloatOp::Libm(_) | FloatOp::Sqrt | FloatOp::Fmod | FloatOp::Remainder => {
            Some(Reports::Extremes)
        }
        FloatOp::NextAfter => Some(Reports::Neighbour),
        _ => None,
    }
}

pub(super) fn report_errors(program: &mut Program, errno: Operand) {
    follow(program, "__fpverify_report", errno, reports);
}

pub(super) fn report_signs(program: &mut Program, signgam: Operand) {
    let is_gamma = |op| (op == FloatOp::Libm(LibmFunction::Lgamma)).then_some(Reports::Extremes);
    follow(program, "__fpverify_report_sign", signgam, is_gamma);
}

/// Follows each operation that `reports` with a call of a model, which is still to be linked.
fn follow(
    program: &mut Program,
    model: &str,
    global: Operand,
    reports: fn(FloatOp) -> Option<Reports>,
) {
    let mut reporters = FxHashMap::default();
    for id in program.functions.ids() {
        let Some(mut body) = program.functions[id].body.take() else {
            continue;
        };
        for block in body.blocks.iter_mut() {
            for instruction in std::mem::take(&mut block.instructions) {
                let span = instruction.span;
                let mut report = None;
                if let Action::Compute {
                    dest,
                    op: Op::Float(op),
                    ref operands,
                    ..
                } = instruction.action
                    && let (Some(reports), Sort::Float(format)) =
                        (reports(op), body.registers[dest].sort)
                {
                    let (callee, signature) = *reporters
                        .entry(format)
                        .or_insert_with(|| declare(program, model, format, span));
                    let second = if op == FloatOp::Scalb {
                        operands[0]
                    } else {
                        operands[operands.len() - 1]
                    };
                    let reports = Operand::Constant(Value::int(32, reports as i128));
                    let arguments = vec![
                        global,
                        Operand::Register(dest),
                        operands[0],
                        second,
                        reports,
                    ];
                    report = Some(Action::call(None, callee, arguments, signature));
                }
                block.instructions.push(instruction);
                block
                    .instructions
                    .extend(report.map(|action| Instruction { action, span }));
            }
        }
        program.functions[id].body = Some(body);
    }
}

fn declare(program: &mut Program, model: &str, format: Format, span: Span) -> (FunctionId, TypeId) {
    let floating = Floating::all()
        .find(|own| own.format(program.target()) == format)
        .expect("C has this format");
    let types = &mut program.types.table;
    let int = types.push(CType::Int {
        width: 32,
        signed: true,
        name: "int",
    });
    let real = types.push(CType::Float {
        format,
        name: floating.name(),
    });
    let (pointer, result) = (types.push(CType::Pointer(int)), types.push(CType::Void));
    let parameters = vec![pointer, real, real, real, int];
    let signature = types.push(CType::Function(Signature {
        result,
        parameters,
        reads_only: Vec::new(),
        variadic: false,
    }));
    let name = format!("{model}{}", floating.suffix());
    let model = Function {
        is_model: true,
        ..Function::declared(name, signature, span)
    };
    (program.functions.push(model), signature)
}
