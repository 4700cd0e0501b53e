//! A thread reaches a function that has not been patched yet, or a mark of the user.

use super::{Session, checked_site};
use crate::binary::{Mark, Role};
use crate::patch::Variant;
use crate::plan::Timeline;
use crate::process::Tracee;
use crate::sites::{self, What};
use fpverify_cfa::FloatOp;
use libc::user_regs_struct;
use std::io;

impl Session<'_> {
    /// Deals with a breakpoint at `rip`, if it is one of ours.
    pub(super) fn reach_site(
        &mut self,
        thread: Tracee,
        mut registers: user_regs_struct,
    ) -> io::Result<bool> {
        let (subject, own) = (self.subject, self.thread(thread.id)?);
        let mut space = own.space.borrow_mut();
        let switch = self.switch(&space);
        let Some(loaded) = space.at(registers.rip) else {
            return Ok(false);
        };
        let (object, address) = (
            loaded.object.clone(),
            registers.rip.wrapping_sub(loaded.bias),
        );
        let Some(function) = object.function_at(address) else {
            return Ok(false);
        };
        let body = subject.body(&object, function);
        let is_patched =
            |&index: &usize| body.lines[index].role.is_some() || body.lines[index].entry.is_some();
        let Some(index) = body.index_of(address).filter(is_patched) else {
            return Ok(false);
        };
        if !loaded.installed.contains_key(&function) {
            let mut perturbed = Vec::new();
            for (index, line) in body.lines.iter().enumerate() {
                let site = line.site.map(checked_site).transpose()?;
                perturbed.extend(
                    site.filter(|&site| line.is_operation() && subject.perturbs(self.plan, site))
                        .map(|_| index),
                );
            }
            let translation = subject.translation(
                (object.number, function),
                &body,
                Variant {
                    perturbed,
                    watches: self.plan.watches,
                    switch,
                },
            );
            let copy = loaded.add(thread, subject, &translation.code)?;
            loaded.link(thread, function, &body, copy, &translation)?;
            loaded.installed.insert(function, (copy, translation));
        }
        let (copy, translation) = loaded.installed[&function].clone();
        drop(space);
        let instruction = &body.lines[index].instruction;
        match body.lines[index].role {
            Some(Role::SoftFloat { op, from }) => {
                let format = if let FloatOp::Convert(format) = op {
                    format
                } else {
                    from
                };
                let site = self.caller(
                    thread,
                    What::Call {
                        kind: sites::kind(op),
                        op: Some(op),
                        format,
                        arity: op.arity(),
                    },
                )?;
                return self.compute_call(thread, site, op, from).map(|()| true);
            }
            Some(Role::Mark(mark)) => {
                registers.rip += instruction.len() as u64;
                let mut context = self.tracker.current.clone();
                match mark {
                    Mark::Perturb => own.space.borrow_mut().is_paused = registers.rdi as u32 == 0,
                    Mark::Phase if self.plan.timeline() == Some(Timeline::Phases) => {
                        context = thread
                            .read_text(registers.rdi)
                            .unwrap_or_default()
                            .display()
                            .to_string();
                    }
                    Mark::Phase => {}
                }
                self.enter_context(context);
            }
            Some(Role::Unsupported) => {
                let (name, at) = (
                    format!("{:?}", instruction.mnemonic()).to_lowercase(),
                    subject.sites.locate(&object, address),
                );
                self.report(
                    format!(
                        "the instruction `{name}` at {} cannot be perturbed",
                        at.place.line_text()
                    ),
                    at,
                );
                thread.patch(&[(registers.rip, object.bytes_at(&(address..address + 1)))])?;
            }
            _ => {
                registers.rip = translation
                    .entries
                    .get(&index)
                    .map_or(registers.rip, |&offset| copy + offset as u64)
            }
        }
        thread.set_registers(registers).map(|()| true)
    }
}
