//! Finds the instructions of an object that compute with floats, function by function. Where
//! some may have been missed, the object gets a [gap](Object::gap).

use super::{Function, Object};
use crate::binary::form::Shape;
use crate::binary::layout::Layout;
use crate::binary::role::{Role, role};
use fpverify_cfa::FloatOp;
use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind};
use std::ops::Range;

impl Object {
    /// Scans the `known` functions, and the code between them, which may also be data.
    pub(super) fn scan_all(&mut self, layout: &Layout, mut known: Vec<Range<u64>>) {
        let code = &layout.code;
        let is_outside_sections = |own: Range<u64>| {
            // A linker can leave the entry of a function that it dropped at address zero.
            own.start != 0
                && self.segment_of(own.start).is_some_and(|it| it.is_code)
                && !code
                    .iter()
                    .any(|it| it.start <= own.start && own.end <= it.end)
        };
        let entry = self.entry..self.entry;
        let computes = |addresses| {
            let mut instructions = self.decoder(addresses).into_iter();
            instructions.any(|own| role(&own).is_some())
        };
        if (self.frames.functions().chain([entry])).any(is_outside_sections)
            || layout.unexplained.iter().any(computes)
        {
            self.gap
                .get_or_insert("its table of sections leaves out some of its code");
        }
        known.sort_by_key(|own| (own.start, std::cmp::Reverse(own.end)));
        self.far_targets.extend(known.iter().map(|own| own.start));
        for section in code {
            let mut next = section.start;
            // A size that leaves the section is damaged, and would hide the functions after it.
            let is_inside =
                |own: &&Range<u64>| section.contains(&own.start) && own.end <= section.end;
            let (first, mut decodes) = (self.functions.len(), true);
            for function in known.iter().filter(is_inside) {
                if function.start >= next {
                    decodes &= self.scan(next..function.start, false);
                    decodes &= self.scan(function.clone(), true);
                    next = function.end;
                }
            }
            decodes &= self.scan(next..section.end, false);
            if !decodes && self.sweep_finds_more(section, &self.functions[first..]) {
                self.gap = Some("its tables put a function in the middle of an instruction");
            }
        }
        self.functions.sort_by_key(|own| own.addresses.start);
        let count = self.functions.len();
        self.functions
            .dedup_by(|next, last| next.addresses.start < last.addresses.end);
        if self.functions.len() < count {
            self.gap = Some("its sections overlap");
        }
        self.far_targets.sort_unstable();
        self.far_targets.dedup();
    }

    /// Whether a section decodes from end to end, and so has arithmetic that its functions lack.
    /// Then it was their bounds that did not decode, and not data among them.
    fn sweep_finds_more(&self, section: &Range<u64>, functions: &[Function]) -> bool {
        let mut finds_more = false;
        for instruction in self.decoder(section) {
            if instruction.is_invalid() {
                return false;
            }
            if let Some(Role::Arithmetic(arithmetic)) = role(&instruction) {
                let at = instruction.ip();
                let position = functions.partition_point(|own| own.addresses.end <= at);
                let is_site = |own: &Function| own.sites.binary_search(&at).is_ok();
                // A conversion may be left out as that of a literal.
                finds_more |= !functions.get(position).is_some_and(is_site)
                    && !matches!(arithmetic.form.shape, Shape::Plain(FloatOp::Convert(_), _));
            }
        }
        finds_more
    }

    /// Adds a function, if the code has any sites. Tells whether it all decodes.
    fn scan(&mut self, addresses: Range<u64>, is_function: bool) -> bool {
        if self.soft_floats.contains_key(&addresses.start) && is_function {
            let sites = vec![addresses.start];
            self.functions.push(Function { addresses, sites });
            return true;
        }
        let (mut sites, mut targets) = (Vec::new(), Vec::new());
        let (mut is_valid, mut vector_operations, mut has_marks) = (true, 0, false);
        let (mut instruction, mut previous) = (Instruction::default(), Instruction::default());
        let mut decoder = self.decoder(&addresses);
        while decoder.can_decode() {
            decoder.decode_out(&mut instruction);
            is_valid &= !instruction.is_invalid();
            let target = instruction.near_branch_target();
            if target != 0
                && (!addresses.contains(&target) || instruction.flow_control() == FlowControl::Call)
            {
                targets.push(target);
            }
            if let Some(role) = role(&instruction)
                .filter(|&role| !self.converts_literal(role, &instruction, &previous))
            {
                vector_operations += usize::from(matches!(role, Role::Arithmetic(_)));
                has_marks |= matches!(role, Role::Mark(_));
                sites.push(instruction.ip());
            }
            previous = instruction;
        }
        // Tables among the code decode as anything, x87 instructions above all, and must not change.
        if !is_valid || !is_function && vector_operations == 0 {
            let is_dense = vector_operations >= 4
                && vector_operations as u64 * 1000 > addresses.end - addresses.start;
            if is_dense {
                self.gap = Some("some of its code is mixed with data");
            }
            return is_valid;
        }
        self.far_targets.extend(targets);
        self.has_marks |= has_marks;
        if !sites.is_empty() {
            self.functions.push(Function { addresses, sites });
        }
        true
    }

    /// Whether an instruction only narrows a constant. That is how `-frounding-math` compiles
    /// `float x = 0.1`, and literals are not perturbed.
    fn converts_literal(
        &self,
        role: Role,
        instruction: &Instruction,
        previous: &Instruction,
    ) -> bool {
        let Role::Arithmetic(arithmetic) = role else {
            return false;
        };
        let reads_constant = |own: &Instruction| {
            own.is_ip_rel_memory_operand()
                && self
                    .segment_of(own.ip_rel_memory_address())
                    .is_some_and(|own| !own.is_writable)
        };
        let last = arithmetic.sources[0];
        let follows_load = matches!(previous.mnemonic(), Mnemonic::Movsd | Mnemonic::Vmovsd)
            && instruction.op_kind(last) == OpKind::Register
            && instruction.op_register(last) == previous.op0_register();
        matches!(arithmetic.form.shape, Shape::Plain(FloatOp::Convert(_), _))
            && (reads_constant(instruction) || follows_load && reads_constant(previous))
    }
}
