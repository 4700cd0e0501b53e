//! Which instructions of a function are copied, and where the jumps to the copy go.

use crate::binary::{Decision, Object, Role};
use crate::observations::SiteId;
use crate::sites::{Site, Sites, What};
use crate::tuning::{FLAG_SEARCH, LOOP_WEIGHT};
use iced_x86::{
    ConditionCode, EncodingKind, FlowControl, Instruction, InstructionInfoFactory, Mnemonic,
    OpKind, Register, RflagsBits,
};
use std::sync::Arc;

pub(crate) const JUMP_BYTES: usize = 5;
const STATUS_FLAGS: u32 = RflagsBits::OF
    | RflagsBits::SF
    | RflagsBits::ZF
    | RflagsBits::AF
    | RflagsBits::CF
    | RflagsBits::PF;

/// How the original code comes to the copy of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Jump,
    /// There is no room for a jump. A breakpoint stays, and the tracer makes the jump.
    Trap,
    /// It is under the end of an earlier jump, and so is never run in place.
    Covered,
}

pub(crate) struct Line {
    pub instruction: Instruction,
    pub role: Option<Role>,
    /// Every operation and decision that is copied has one.
    pub site: Option<SiteId>,
    pub entry: Option<Entry>,
    /// Whether a jump leads to it.
    pub(super) is_target: bool,
    /// Whether it has a count of its own.
    pub(super) counts: bool,
    pub(super) is_copied: bool,
    is_copyable: bool,
}

/// The instructions of a function, in the order of their addresses.
pub(crate) struct Body {
    pub lines: Vec<Line>,
    /// Whether any of them can leave a value beyond the first 128 bits of a register.
    pub(super) has_avx: bool,
}

/// Whether an instruction does the same in a copy, where the stack pointer and the rounding mode
/// are others, and some registers are borrowed.
fn is_copyable(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let names_stack = |position| {
        instruction.op_kind(position) == OpKind::Register
            && instruction.op_register(position).full_register() == Register::RSP
    };
    let goes_on = match instruction.flow_control() {
        FlowControl::Next => true,
        _ => instruction.is_jcc_short_or_near() || instruction.is_jmp_short_or_near(),
    };
    goes_on
        && !instruction.is_stack_instruction()
        && !instruction.is_save_restore_instruction()
        && !(0..instruction.op_count()).any(names_stack)
        && !matches!(instruction.memory_base(), Register::ESP | Register::EIP)
        && !matches!(
            instruction.mnemonic(),
            Ldmxcsr | Vldmxcsr | Stmxcsr | Vstmxcsr | Vzeroupper | Vzeroall
        )
}

fn what(role: Role) -> Option<What> {
    Some(match role {
        Role::Arithmetic(own) => What::Vector(own.form, own.parts),
        Role::X87(own) => What::X87(own),
        Role::Decision(own) => What::Decision {
            is_comparison: matches!(own, Decision::Flags | Decision::Mask(..=8)),
        },
        Role::Mark(_) | Role::SoftFloat { .. } | Role::Unsupported => return None,
    })
}

impl Line {
    pub fn is_operation(&self) -> bool {
        matches!(self.role, Some(Role::Arithmetic(_) | Role::X87(_)))
    }

    pub(super) fn goes_on(&self) -> bool {
        matches!(
            self.instruction.flow_control(),
            FlowControl::Next | FlowControl::ConditionalBranch
        )
    }

    /// Whether it can be done in a copy, or else just after leaving one.
    fn can_move(&self) -> bool {
        let instruction = &self.instruction;
        let is_simple = matches!(
            instruction.flow_control(),
            FlowControl::Next | FlowControl::Return
        ) || instruction.is_call_near();
        !self.is_target && (self.is_copyable || is_simple && self.role.is_none())
    }
}

impl Body {
    /// The function at this position of [`Object::functions`]. Its sites get their numbers.
    pub fn new(object: &Arc<Object>, function: usize, sites: &Sites) -> Self {
        let function = &object.functions[function];
        let line = |instruction: Instruction| {
            let role = function
                .sites
                .binary_search(&instruction.ip())
                .ok()
                .and_then(|_| object.role_of(&instruction));
            Line {
                instruction,
                role,
                site: None,
                entry: None,
                is_target: object.is_far_target(instruction.ip()),
                counts: false,
                is_copied: false,
                is_copyable: is_copyable(&instruction)
                    && role.is_none_or(|role| what(role).is_some()),
            }
        };
        let lines: Vec<_> = object
            .decoder(&function.addresses)
            .into_iter()
            .map(line)
            .collect();
        let has_avx = lines
            .iter()
            .any(|line| line.instruction.encoding() != EncodingKind::Legacy);
        let mut body = Self { lines, has_avx };
        for index in 0..body.lines.len() {
            if let Some(target) = body.target_of(index) {
                body.lines[target].is_target = true;
            }
        }
        // A jump through a table can lead anywhere. One through a fixed pointer is a tail call.
        let is_computed = |own: &Instruction| {
            own.flow_control() == FlowControl::IndirectBranch && !own.is_ip_rel_memory_operand()
        };
        let knows_targets = !body.lines.iter().any(|line| is_computed(&line.instruction));
        body.number_sites(object, sites, knows_targets);
        body.place_entries(knows_targets);
        body.choose_copied();
        body
    }

    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.lines
            .binary_search_by_key(&address, |line| line.instruction.ip())
            .ok()
    }

    /// The line that a line jumps to, if that is in the function.
    fn target_of(&self, index: usize) -> Option<usize> {
        let instruction = &self.lines[index].instruction;
        let jumps = instruction.near_branch_target() != 0 && !instruction.is_call_near();
        jumps.then(|| self.index_of(instruction.near_branch_target()))?
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let next =
            (self.lines[index].goes_on() && index + 1 < self.lines.len()).then_some(index + 1);
        next.into_iter().chain(self.target_of(index))
    }

    /// Operations that follow each other with no jump between them share one count.
    fn number_sites(&mut self, object: &Arc<Object>, sites: &Sites, knows_targets: bool) {
        let mut first = None;
        for line in &mut self.lines {
            if line.is_target
                || !knows_targets
                || line.instruction.flow_control() != FlowControl::Next
            {
                first = None;
            }
            if let Some(what) = line.role.and_then(what) {
                let counter = first.filter(|_| line.is_operation());
                line.site = Some(sites.number(Site {
                    object: object.clone(),
                    address: line.instruction.ip(),
                    what,
                    counter,
                }));
                line.counts = line.is_operation() && counter.is_none();
                first = if line.counts { line.site } else { first };
            }
        }
    }

    /// A site that is shorter than a jump also gives up the instructions after it, if nothing else
    /// leads to them. Failing that, the jump goes on a longer instruction before it.
    fn place_entries(&mut self, knows_targets: bool) {
        for index in 0..self.lines.len() {
            if self.lines[index].site.is_none() || self.lines[index].entry.is_some() {
                continue;
            }
            let (mut bytes, mut end) = (self.lines[index].instruction.len(), index + 1);
            while bytes < JUMP_BYTES
                && knows_targets
                && self.lines[end - 1].goes_on()
                && self.lines.get(end).is_some_and(Line::can_move)
            {
                (bytes, end) = (bytes + self.lines[end].instruction.len(), end + 1);
            }
            if bytes >= JUMP_BYTES {
                self.lines[index].entry = Some(Entry::Jump);
                self.lines[index + 1..end]
                    .iter_mut()
                    .for_each(|line| line.entry = Some(Entry::Covered));
                continue;
            }
            self.lines[index].entry = Some(Entry::Trap);
            let before = self.lines[..index].iter_mut().rev();
            let mut before = before
                .take_while(|line| line.is_copyable && line.goes_on() && line.entry.is_none());
            if let Some(line) = before.find(|line| line.instruction.len() >= JUMP_BYTES) {
                line.entry = Some(Entry::Jump);
            }
        }
    }

    /// The copy has what lies on a way from an entry to a site.
    fn choose_copied(&mut self) {
        let mut leads_to_site: Vec<_> = self.lines.iter().map(|line| line.site.is_some()).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for index in (0..self.lines.len()).rev() {
                if !leads_to_site[index]
                    && self.lines[index].is_copyable
                    && self.successors(index).any(|next| leads_to_site[next])
                {
                    (leads_to_site[index], has_grown) = (true, true);
                }
            }
        }
        let mut pending: Vec<_> = (0..self.lines.len())
            .filter(|&index| self.is_entered(index))
            .collect();
        while let Some(index) = pending.pop() {
            if leads_to_site[index] && !std::mem::replace(&mut self.lines[index].is_copied, true) {
                pending.extend(self.successors(index));
            }
        }
    }

    /// Whether the copy can be entered at a line.
    pub(super) fn is_entered(&self, index: usize) -> bool {
        self.lines[index].site.is_some() || self.lines[index].entry == Some(Entry::Jump)
    }

    /// Whether the flags that a line starts with may be read later.
    pub(super) fn needs_flags(&self, index: usize) -> bool {
        let (mut pending, mut seen) = (vec![(index, STATUS_FLAGS)], Vec::new());
        while let Some(state @ (index, kept)) = pending.pop() {
            if seen.contains(&state) {
                continue;
            }
            seen.push(state);
            let instruction = &self.lines[index].instruction;
            let expected = match instruction.flow_control() {
                FlowControl::Call | FlowControl::IndirectCall | FlowControl::Return => continue,
                FlowControl::ConditionalBranch => 2,
                _ => 1,
            };
            let still_kept = kept & !instruction.rflags_modified();
            if instruction.rflags_read() & kept != 0
                || seen.len() > FLAG_SEARCH
                || still_kept != 0 && self.successors(index).count() < expected
            {
                return true;
            } else if still_kept != 0 {
                pending.extend(self.successors(index).map(|next| (next, still_kept)));
            }
        }
        false
    }

    /// What the code after a comparison asks of it, apart from whether it met a NaN.
    pub(super) fn condition_after(&self, index: usize) -> ConditionCode {
        let later = self.lines[index + 1..].iter().map(|line| &line.instruction);
        let mut conditions = later
            .take_while(|own| own.rflags_modified() == 0)
            .take(FLAG_SEARCH)
            .map(Instruction::condition_code);
        let is_telling = |own: &ConditionCode| {
            !matches!(
                own,
                ConditionCode::None | ConditionCode::p | ConditionCode::np
            )
        };
        conditions.find(is_telling).unwrap_or(ConditionCode::b)
    }

    /// The numbers of the general registers and of the vector registers, each with those first
    /// that the copy is likely to use least often.
    pub(super) fn registers_by_use(&self) -> [Vec<usize>; 2] {
        let mut depth_changes = vec![0i32; self.lines.len() + 1];
        for index in (0..self.lines.len()).filter(|&index| self.lines[index].is_copied) {
            if let Some(start) = self.target_of(index).filter(|&start| start <= index) {
                depth_changes[start] += 1;
                depth_changes[index + 1] -= 1;
            }
        }
        let (mut uses, mut depth, mut factory) = ([[0.0; 32]; 2], 0, InstructionInfoFactory::new());
        for (line, change) in self.lines.iter().zip(depth_changes) {
            depth += change;
            let used = if line.is_copied {
                factory.info(&line.instruction).used_registers()
            } else {
                &[]
            };
            for register in used.iter().map(|own| own.register().full_register()) {
                if register.is_gpr() || register.is_vector_register() {
                    uses[usize::from(!register.is_gpr())][register.number()] +=
                        LOOP_WEIGHT.powi(depth.min(64));
                }
            }
        }
        uses[0][Register::RSP.number()] = f64::INFINITY;
        uses.map(|uses| {
            let mut numbers: Vec<_> = (0..16).rev().collect();
            numbers.sort_by(|&a, &b| f64::total_cmp(&uses[a], &uses[b]));
            numbers
        })
    }
}
