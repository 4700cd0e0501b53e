//! Translates a function to the copy that its jumps lead to.

use super::assembler::{Code, Goal, Label, based, codes_of, in_slice, x86};
use super::body::{Body, Entry, Line};
use super::emitter::{Emitter, Location, Mode, Switch};
use super::forms::Templates;
use super::frame::{self, Borrowed, FRAME_BYTES};
use super::runtime::slice;
use crate::binary::{Role, Shape, depends_on_mode};
use crate::observations::SiteId;
use iced_x86::{Code as Op, EncodingKind, FlowControl, MemoryOperand, OpKind, Register};
use rustc_hash::FxHashMap;

/// What a copy does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// The lines that are perturbed, in order.
    pub perturbed: Vec<usize>,
    pub watches: bool,
    pub switch: Switch,
}

pub(crate) struct Translation {
    pub code: Code,
    /// For each line at which the copy can be entered, the offset in the code to go to.
    pub entries: FxHashMap<usize, usize>,
    /// The lines that must have a jump, and those that must keep a breakpoint. The others are as they were.
    pub jumps: Vec<usize>,
    pub traps: Vec<usize>,
}

/// Where a line starts in a copy, and the mode that it expects.
type Start = (Label, Option<Mode>);

struct Translator<'a> {
    out: Emitter<'a>,
    body: &'a Body,
    variant: &'a Variant,
    /// The code that leaves for each address.
    exits: FxHashMap<u64, Label>,
}

impl Variant {
    fn perturbs(&self, index: usize) -> bool {
        self.perturbed.binary_search(&index).is_ok()
    }
}

pub(crate) fn translate(body: &Body, variant: &Variant, templates: &mut Templates) -> Translation {
    let lines = || body.lines.iter().enumerate();
    let is_wanted = |index: usize, line: &Line| {
        variant.perturbs(index) || variant.watches && line.is_operation()
    };
    let is_idle = !lines().any(|(index, line)| {
        is_wanted(index, line) || matches!(line.role, Some(Role::Decision(_)))
    });
    // A decision is not worth a stop. Whatever has a role and is not copied is the tracer's to do.
    let stops = |&(index, line): &(usize, &Line)| match line.site {
        Some(_) => line.entry == Some(Entry::Trap) && is_wanted(index, line),
        None => line.role.is_some(),
    };
    let traps = lines().filter(stops).map(|(index, _)| index).collect();
    if is_idle {
        return Translation {
            code: Code::default(),
            entries: FxHashMap::default(),
            jumps: Vec::new(),
            traps,
        };
    }
    let jumps = lines()
        .filter(|(_, line)| line.entry == Some(Entry::Jump))
        .map(|(index, _)| index)
        .collect();
    let borrowed = borrow(body, variant, templates);
    let changes_mode = variant
        .perturbed
        .iter()
        .any(|&index| matches!(body.lines[index].role, Some(Role::Arithmetic(_))));
    let out = Emitter::new(templates, borrowed, changes_mode);
    let (code, entries) = Translator {
        out,
        body,
        variant,
        exits: FxHashMap::default(),
    }
    .run();
    Translation {
        code,
        entries,
        jumps,
        traps,
    }
}

/// Borrows the registers that the copy uses least, and as few as its templates can do with.
fn borrow(body: &Body, variant: &Variant, templates: &mut Templates) -> Borrowed {
    let [general, vectors] = body.registers_by_use();
    let mut needed = |line: &Line, taken: &[usize]| {
        let (instruction, Some(Role::Arithmetic(arithmetic))) = (&line.instruction, line.role)
        else {
            return 0;
        };
        let is_staged = instruction.encoding() == EncodingKind::EVEX;
        let is_loaded = |&&position: &&u32| {
            let register = instruction.op_register(position);
            is_staged
                || instruction.op_kind(position) != OpKind::Register
                || register.is_gpr()
                || taken.contains(&register.number())
        };
        let loaded = arithmetic.sources[..arithmetic.form.arity()]
            .iter()
            .filter(is_loaded)
            .count();
        (templates.get(arithmetic.form, false).registers + loaded).max(if is_staged {
            3
        } else {
            0
        })
    };
    let is_enough = |&count: &usize| {
        variant
            .perturbed
            .iter()
            .all(|&index| needed(&body.lines[index], &vectors[..count]) <= count)
    };
    let count = (2..=vectors.len())
        .find(is_enough)
        .expect("no template needs more registers than there are");
    let vector_bytes = match body.has_avx {
        true if is_x86_feature_detected!("avx512f") => 64,
        true => 32,
        false => 16,
    };
    let [random, index] = [0, 1].map(|position| Register::RAX + general[position] as u32);
    Borrowed {
        random,
        index,
        vectors: vectors[..count].into(),
        vector_bytes,
    }
}

impl Translator<'_> {
    fn run(mut self) -> (Code, FxHashMap<usize, usize>) {
        let is_switched =
            self.variant.switch != Switch::AlwaysOn && !self.variant.perturbed.is_empty();
        let on = self.copy(true);
        let off = is_switched.then(|| self.copy(false));
        let [enter, leave] = [Emitter::enter, Emitter::leave].map(|half| {
            let label = self.out.asm.label();
            self.out.asm.bind(label);
            self.out.depth = 8;
            half(&mut self.out);
            self.out.depth = 0;
            self.out.emit(x86!(Retnq));
            label
        });
        let (mut offsets, mut labels) = (FxHashMap::default(), FxHashMap::default());
        for index in (0..self.body.lines.len()).filter(|&index| self.body.is_entered(index)) {
            let label = self.out.asm.label();
            self.out.asm.bind(label);
            labels.insert(index, label);
            offsets.insert(index, self.out.asm.position());
            self.out.move_stack(-i64::from(FRAME_BYTES));
            self.out.asm.call(enter);
            self.choose_copy(index, on[index], off.as_ref().map(|off| off[index]));
        }
        for (address, label) in std::mem::take(&mut self.exits) {
            self.out.asm.bind(label);
            self.out.asm.call(leave);
            self.out.move_stack(FRAME_BYTES.into());
            self.resume(address, &labels);
        }
        (self.out.finish(), offsets)
    }

    /// Goes on from an entry, to the copy that perturbs or to the one that does not.
    fn choose_copy(&mut self, index: usize, on: Start, off: Option<Start>) {
        let keeps_flags = off.is_some() && self.body.needs_flags(index);
        let go_to = move |out: &mut Emitter, (label, mode): Start| {
            if keeps_flags {
                out.restore_flags();
            }
            out.mode = mode.and(Some(Mode::Working));
            out.set_mode(mode.unwrap_or(Mode::Own));
            out.asm.jump(label);
        };
        if let Some(off) = off {
            if keeps_flags {
                self.out.save_flags();
            }
            let site = self.body.lines[index..]
                .iter()
                .find_map(|line| line.site)
                .expect("an entry leads to a site");
            self.out.test_switch(self.variant.switch, site);
            self.out.toss();
            let inactive = self.out.defer(move |out| go_to(out, off));
            self.out.asm.branch(Op::Je_rel32_64, inactive);
        }
        go_to(&mut self.out, on);
    }

    /// Emits the copied lines. At a jump, the processor is in the working mode and no coin is left.
    fn copy(&mut self, is_on: bool) -> Vec<Start> {
        let body = self.body;
        let mut starts: Vec<Start> = body
            .lines
            .iter()
            .map(|_| (self.out.asm.label(), None))
            .collect();
        for (index, line) in body
            .lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.is_copied)
        {
            let instruction = &line.instruction;
            if line.is_target {
                self.out.set_mode(Mode::Working);
                self.out.coins = 0;
            }
            self.out.asm.bind(starts[index].0);
            starts[index].1 = self.out.mode;
            let copied = |address| {
                body.index_of(address)
                    .filter(|&own| body.lines[own].is_copied)
            };
            match (line.role, line.site) {
                (Some(Role::Decision(decision)), Some(site)) => {
                    self.out
                        .decide(site, instruction, decision, body.condition_after(index))
                }
                (_, Some(site)) => self.operation(index, site, is_on),
                _ if instruction.flow_control() == FlowControl::Next => {
                    if depends_on_mode(instruction) {
                        self.out.set_mode(Mode::Own);
                    }
                    self.out.original(*instruction);
                }
                _ => {
                    let target = instruction.near_branch_target();
                    let goal =
                        copied(target).map_or_else(|| self.exit(target), |own| starts[own].0);
                    self.out.set_mode(Mode::Working);
                    self.out
                        .asm
                        .branch(codes_of(instruction.condition_code()).0, goal);
                }
            }
            if line.goes_on() && copied(instruction.next_ip()).is_none() {
                let exit = self.exit(instruction.next_ip());
                self.out.asm.jump(exit);
                (self.out.mode, self.out.coins) = (self.out.mode.and(Some(Mode::Working)), 0);
            }
        }
        starts
    }

    fn exit(&mut self, address: u64) -> Label {
        *self
            .exits
            .entry(address)
            .or_insert_with(|| self.out.asm.label())
    }

    fn operation(&mut self, index: usize, site: SiteId, is_on: bool) {
        let (out, line, watches) = (&mut self.out, &self.body.lines[index], self.variant.watches);
        let (instruction, is_chosen) = (&line.instruction, self.variant.perturbs(index));
        let arithmetic = if let Some(Role::Arithmetic(own)) = line.role {
            Some(own)
        } else {
            None
        };
        let may_doubt = is_chosen
            && is_on
            && arithmetic.is_some_and(|own| out.templates.get(own.form, false).doubt.is_some());
        let keeps_flags = (watches || may_doubt) && self.body.needs_flags(index);
        if keeps_flags {
            out.save_flags();
        }
        if watches && line.counts {
            out.count(site);
        }
        let is_plain = |shape| {
            instruction.encoding() != EncodingKind::EVEX && !matches!(shape, Shape::Horizontal(_))
        };
        let watched = arithmetic
            .filter(|own| watches && is_plain(own.form.shape))
            .map(|arithmetic| {
                let (mut operands, result) = (
                    out.sources(instruction, arithmetic),
                    out.locate(instruction, 0),
                );
                let is_result = |operand: &Location| match (*operand, result) {
                    (Location::Register(a), Location::Register(b)) => {
                        a.full_register() == b.full_register()
                    }
                    (a, b) => a == b,
                };
                if let Some(&overwritten) = operands.iter().find(|own| is_result(own)) {
                    let bytes = arithmetic.form.operand_bytes();
                    let register = out.in_register(overwritten, 0, bytes);
                    out.store(frame::OVERWRITTEN, register, bytes);
                    operands
                        .iter_mut()
                        .filter(|own| is_result(own))
                        .for_each(|own| *own = out.in_frame(frame::OVERWRITTEN));
                }
                (arithmetic.form, operands, result)
            });
        match line.role {
            Some(Role::Arithmetic(own)) if is_chosen && is_on => {
                out.perturb_instruction(site, instruction, own)
            }
            Some(Role::X87(own)) if is_chosen && is_on => out.perturb_x87(site, instruction, own),
            _ => {
                if is_chosen {
                    out.emit(x86!(Mov_rm8_imm8, in_slice(slice::TOUCHED), 1));
                }
                out.set_mode(Mode::Own);
                out.original(*instruction);
            }
        }
        if let Some((form, operands, result)) = watched {
            out.watch(site, form, operands, result);
        }
        if keeps_flags {
            out.restore_flags();
        }
    }

    /// Goes on in the original code, after doing those instructions there that a jump has covered.
    fn resume(&mut self, mut address: u64, entries: &FxHashMap<usize, Label>) {
        let (asm, body) = (&mut self.out.asm, self.body);
        while let Some(index) = body
            .index_of(address)
            .filter(|&own| body.lines[own].entry == Some(Entry::Covered))
        {
            let instruction = body.lines[index].instruction;
            let target = Goal::Original(instruction.near_branch_target());
            if let Some(&entry) = entries.get(&index) {
                return asm.jump(entry);
            }
            match instruction.flow_control() {
                FlowControl::Next => asm.emit(Ok(instruction)),
                FlowControl::Return => return asm.emit(Ok(instruction)),
                FlowControl::Call => {
                    // The callee must see the original return address.
                    let back =
                        MemoryOperand::with_base_displ(Register::RIP, instruction.next_ip() as i64);
                    asm.emit(x86!(Push_r64, Register::RAX));
                    asm.emit(x86!(Push_r64, Register::RAX));
                    asm.emit(x86!(Lea_r64_m, Register::RAX, back));
                    asm.emit(x86!(Mov_rm64_r64, based(Register::RSP, 8), Register::RAX));
                    asm.emit(x86!(Pop_r64, Register::RAX));
                    return asm.jump(target);
                }
                FlowControl::UnconditionalBranch => return asm.jump(target),
                _ => asm.branch(codes_of(instruction.condition_code()).0, target),
            }
            address = instruction.next_ip();
        }
        asm.jump(Goal::Original(address));
    }
}
