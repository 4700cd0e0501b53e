//! The code that stands for one call of a libm function, which counts as a single operation.
//!
//! It calls the function itself, which sets `errno`, and then the same function in a wider format,
//! whose result stands for the exact one and is rounded.

use super::assembler::{Code, Goal, based, in_slice, x86};
use super::emitter::{Emitter, Location, Switch};
use super::forms::Templates;
use super::frame::{self, Borrowed, FRAME_BYTES, vector};
use super::runtime::slice;
use crate::binary::{Export, Form, Shape, Signature, Signs, Target};
use crate::observations::SiteId;
use fpverify_cfa::{FloatOp, Format};
use iced_x86::Code as Op;
use iced_x86::Register::{R10, R11, RAX, RDI, RDX, RSI, RSP};

/// Where the vector registers of the arguments and of the results are kept, 16 bytes each.
const ARGUMENTS: u32 = frame::STAGE;
const RESULTS: u32 = frame::STAGE + 64;
/// The results of the wider function, 32 bytes each.
const WIDE: u32 = frame::STAGE + 128;

/// What is done with a call.
#[derive(Clone, Copy)]
pub(crate) struct Treatment {
    pub site: SiteId,
    pub perturbs: bool,
    pub watches: bool,
    pub switch: Switch,
}

struct Stub<'a> {
    out: Emitter<'a>,
    export: &'a Export,
    site: SiteId,
    /// Where each float that goes in or comes out is.
    inputs: Vec<u32>,
    outputs: Vec<u32>,
}

/// With no treatment, the call is simply made. Wider formats than `double` are only counted here.
pub(crate) fn stub(
    export: &Export,
    treatment: Option<Treatment>,
    templates: &mut Templates,
) -> Code {
    // A function may change all of these.
    let borrowed = Borrowed {
        random: R10,
        index: R11,
        vectors: Vec::from_iter(0..16),
        vector_bytes: 0,
    };
    let mut out = Emitter::new(templates, borrowed, true);
    if let Some(Treatment {
        site,
        watches: true,
        ..
    }) = treatment
    {
        out.count(site);
    }
    let Some(treatment) =
        treatment.filter(|own| (own.perturbs || own.watches) && export.format.width() <= 64)
    else {
        reach(&mut out, export.target, false);
        return out.finish();
    };
    // The two parts of a complex `float` share a register.
    let is_packed = |is_complex| is_complex && export.format == Format::BINARY32;
    let places = |start: u32, count: usize, is_complex| {
        let place = |nth: u32| {
            start
                + if is_packed(is_complex) {
                    16 * (nth / 2) + 4 * (nth % 2)
                } else {
                    16 * nth
                }
        };
        (0..count as u32).map(place).collect()
    };
    let (signature, (inputs, outputs)) = (export.signature, export.signature.counts());
    let inputs = places(
        ARGUMENTS,
        inputs,
        matches!(signature, Signature::Complex(_) | Signature::ComplexToReal),
    );
    let outputs = places(RESULTS, outputs, matches!(signature, Signature::Complex(_)));
    Stub {
        out,
        export,
        site: treatment.site,
        inputs,
        outputs,
    }
    .run(treatment)
}

/// Calls a function of libm, or jumps to it.
fn reach(out: &mut Emitter, target: Target, returns: bool) {
    if !target.is_resolver {
        return out.asm.branch(
            if returns {
                Op::Call_rel32_64
            } else {
                Op::Jmp_rel32_64
            },
            Goal::Original(target.address),
        );
    }
    let kept = [RDI, RSI, RDX];
    kept.iter()
        .for_each(|&register| out.emit(x86!(Push_r64, register)));
    out.asm.call(Goal::Original(target.address));
    kept.iter()
        .rev()
        .for_each(|&register| out.emit(x86!(Pop_r64, register)));
    out.emit(x86!(
        (if returns { Op::Call_rm64 } else { Op::Jmp_rm64 }),
        RAX
    ));
}

impl Stub<'_> {
    fn run(
        mut self,
        Treatment {
            site,
            perturbs,
            watches,
            switch,
        }: Treatment,
    ) -> Code {
        let (format, bytes) = (self.export.format, self.export.format.width() / 8);
        let (plain, done) = (self.out.asm.label(), self.out.asm.label());
        self.out.move_stack(-i64::from(FRAME_BYTES));
        (0..self.inputs.len()).for_each(|nth| {
            self.out
                .store(ARGUMENTS + 16 * nth as u32, vector(nth, 16), 16)
        });
        [RDI, RSI].into_iter().zip([0, 8]).for_each(|(own, at)| {
            self.out.emit(x86!(
                Mov_rm64_r64,
                self.out.slot(frame::GENERAL_HOMES + at),
                own
            ))
        });
        if perturbs {
            if switch != Switch::AlwaysOn {
                self.out.test_switch(switch, site);
                self.out.asm.branch(Op::Je_rel32_64, plain);
            }
            self.perturbed();
            self.out.asm.jump(done);
            self.out.asm.bind(plain);
            self.out
                .emit(x86!(Mov_rm8_imm8, in_slice(slice::TOUCHED), 1));
        }
        self.call_itself();
        self.out.asm.bind(done);
        if watches {
            let operands = self
                .inputs
                .iter()
                .take(3)
                .map(|&at| self.out.in_frame(at))
                .collect();
            self.out.watch(
                site,
                Form::scalar(Shape::Pair, format, format),
                operands,
                self.out.in_frame(RESULTS),
            );
        }
        for (nth, &at) in self.outputs.iter().enumerate() {
            self.out.load(vector(nth, 16), self.out.in_frame(at), bytes);
            if self.export.signature == Signature::SineAndCosine {
                self.out.emit(x86!(
                    Mov_r64_rm64,
                    RAX,
                    self.out.slot(frame::GENERAL_HOMES + 8 * nth as u32)
                ));
                self.out.emit(x86!(
                    (super::codes::moves(bytes).1),
                    based(RAX, 0),
                    vector(nth, 16)
                ));
            } else if at == RESULTS + 4 {
                self.out.emit(x86!(
                    VEX_Vunpcklps_xmm_xmm_xmmm128,
                    vector(0, 16),
                    vector(0, 16),
                    vector(1, 16)
                ));
            }
        }
        self.out.move_stack(FRAME_BYTES.into());
        self.out.emit(x86!(Retnq));
        self.out.finish()
    }

    /// Gives the call its integers and pointers. `sincos` is to store its results at two places.
    fn pass_words(&mut self, results: [u32; 2]) {
        for (nth, register) in [RDI, RSI].into_iter().enumerate() {
            self.out.emit(match self.export.signature {
                Signature::SineAndCosine => x86!(Lea_r64_m, register, self.out.slot(results[nth])),
                _ => x86!(
                    Mov_r64_rm64,
                    register,
                    self.out.slot(frame::GENERAL_HOMES + 8 * nth as u32)
                ),
            });
        }
    }

    /// Calls a function that has its arguments in registers, and keeps its results at two places.
    fn call(&mut self, target: Target, results: [u32; 2]) {
        self.pass_words(results);
        reach(&mut self.out, target, true);
        if self.export.signature != Signature::SineAndCosine {
            (0..self.outputs.len())
                .for_each(|nth| self.out.store(results[nth], vector(nth, 16), 16));
        }
    }

    fn call_itself(&mut self) {
        (0..self.inputs.len()).for_each(|nth| {
            self.out.load(
                vector(nth, 16),
                self.out.in_frame(ARGUMENTS + 16 * nth as u32),
                16,
            )
        });
        self.call(self.export.target, [RESULTS, RESULTS + 16]);
    }

    fn perturbed(&mut self) {
        let (format, plain) = (self.export.format, |op| Shape::Plain(op, Signs::default()));
        let same = |places: &[u32]| Vec::from_iter(places.iter().map(|&at| (vec![at], at)));
        let wide = |count: u32, outputs: &[u32]| {
            let parts = |nth: u32| (0..count).map(|part| WIDE + 32 * nth + 16 * part).collect();
            Vec::from_iter((0..).map(parts).zip(outputs.iter().copied()))
        };
        if !self.out.templates.rounding.picks_neighbour() {
            self.round(Shape::Argument, format, same(&self.inputs));
            self.call_itself();
            return self.round(plain(FloatOp::Convert(format)), format, same(&self.outputs));
        }
        self.call_itself();
        match (self.export.op, self.export.wider) {
            (Some(op @ (FloatOp::Sqrt | FloatOp::Fma)), _) => {
                self.round(plain(op), format, vec![(self.inputs.clone(), RESULTS)])
            }
            (_, Some(wider)) if format == Format::BINARY32 => {
                for (nth, &at) in self.inputs.iter().enumerate() {
                    self.out.emit(x86!(
                        VEX_Vcvtss2sd_xmm_xmm_xmmm32,
                        vector(nth, 16),
                        vector(nth, 16),
                        self.out.slot(at)
                    ));
                }
                self.call(wider, [WIDE, WIDE + 32]);
                self.round(
                    plain(FloatOp::Convert(format)),
                    Format::BINARY64,
                    wide(1, &self.outputs),
                );
            }
            (_, Some(wider)) => {
                self.call_extended(wider);
                self.round(Shape::Pair, format, wide(2, &self.outputs));
            }
            (_, None) => unreachable!("a function with no wider one is not perturbed"),
        }
    }

    /// Calls a function of `long double`, and splits each result into a `double` and the rest.
    fn call_extended(&mut self, target: Target) {
        const ROOM: u32 = 64;
        self.out.move_stack(-i64::from(ROOM));
        self.out.depth = ROOM;
        for (nth, &at) in (0..).zip(&self.inputs) {
            self.out.emit(x86!(Fld_m64fp, self.out.slot(at)));
            self.out.emit(x86!(Fstp_m80fp, based(RSP, 16 * nth)));
        }
        self.pass_words([WIDE, WIDE + 32]);
        reach(&mut self.out, target, true);
        self.out.move_stack(ROOM.into());
        self.out.depth = 0;
        for at in (WIDE..).step_by(32).take(self.outputs.len()) {
            if self.export.signature == Signature::SineAndCosine {
                self.out.emit(x86!(Fld_m80fp, self.out.slot(at)));
            }
            self.out.emit(x86!(Fst_m64fp, self.out.slot(at)));
            self.out.emit(x86!(Fsub_m64fp, self.out.slot(at)));
            self.out.emit(x86!(Fstp_m64fp, self.out.slot(at + 16)));
        }
    }

    /// Applies one form to each list of operands, and stores each result.
    fn round(&mut self, shape: Shape, from: Format, operands_and_results: Vec<(Vec<u32>, u32)>) {
        let form = Form::scalar(shape, from, self.export.format);
        self.out.enter();
        for (operands, at) in operands_and_results {
            let operands: Vec<Location> = operands
                .into_iter()
                .map(|own| self.out.in_frame(own))
                .collect();
            let result = self.out.perturb(self.site, form, &operands);
            self.out.store(at, result, form.result_bytes());
        }
        self.out.leave();
    }
}
