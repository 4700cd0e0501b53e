//! Calls of the math library, and operations that the tracer computes in software.

use super::Session;
use crate::binary::{Library, Registers};
use crate::follow::software;
use crate::observations::SiteId;
use crate::patch::runtime::{self, Routine, arguments, cell};
use crate::patch::{Treatment, stub};
use crate::plan::Timeline;
use crate::process::Tracee;
use crate::sites::{What, Whereabouts};
use fpverify_cfa::{FloatOp, Format};
use fpverify_interpreter::stochastic::Rounding;
use libc::user_regs_struct;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

impl Session<'_> {
    /// The site of the call that a thread has just made. None if that is not the program's own.
    pub(super) fn caller(&mut self, thread: Tracee, what: What) -> io::Result<Option<SiteId>> {
        let (space, address) = (
            self.thread(thread.id)?.space,
            thread.read_word(thread.registers()?.rsp)? - 1,
        );
        let mut space = space.borrow_mut();
        if space
            .loaded
            .iter()
            .any(|loaded| loaded.arena.contains(&address))
        {
            return Ok(None);
        }
        let Some(loaded) = space.at(address) else {
            self.report("code that the program made as it ran calls a function that cannot be perturbed there".into(), Whereabouts::default());
            return Ok(None);
        };
        let is_own = matches!(loaded.object.library, Library::Other);
        is_own
            .then(|| self.number(&loaded.object, address.wrapping_sub(loaded.bias), what))
            .transpose()
    }

    /// Computes what the frame at an address asks for.
    pub(super) fn compute(&mut self, thread: Tracee, frame: u64) -> io::Result<()> {
        let (word, rounding) = (
            thread.read_word(frame + u64::from(arguments::SITE))?,
            self.subject.request.rounding,
        );
        let site = self
            .subject
            .sites
            .checked(word as u32 as usize)
            .map(|site| self.subject.sites.get(site).what);
        let form = self.subject.made().templates.form((word >> 56) as u8);
        let calculate = &mut |op, operands: &[_]| self.numbers.perturb(rounding, op, operands);
        match (site, form) {
            (Some(What::X87(x87)), _) => software::compute_x87(thread, frame, x87, calculate),
            (Some(_), Some(form)) => software::compute_form(thread, frame, form, calculate),
            _ => Err(io::Error::other("the program has overwritten its stack")),
        }
    }

    pub(super) fn compute_call(
        &mut self,
        thread: Tracee,
        site: Option<SiteId>,
        op: FloatOp,
        from: Format,
    ) -> io::Result<()> {
        let (own, registers) = (self.thread(thread.id)?, thread.registers()?);
        let mut rounding = Rounding::NEAREST;
        if let Some(site) = site {
            self.journal
                .in_slice(own.slice, cell(site))
                .fetch_add(self.plan.watches.into(), Relaxed);
            if self.subject.perturbs(self.plan, site) {
                if self.plan.timeline() == Some(Timeline::Stacks) {
                    self.tracker.current = self
                        .stack(
                            thread,
                            site,
                            Registers {
                                rsp: registers.rsp,
                                rbp: registers.rbp,
                            },
                        )?
                        .0;
                }
                self.tracker.note();
                if self.tracker.is_chosen() && !own.space.borrow().is_paused {
                    rounding = self.subject.request.rounding;
                }
            }
        }
        software::compute_call(thread, op, from, &mut |op, operands| {
            self.numbers.perturb(rounding, op, operands)
        })
    }

    /// Makes the code for a call of libm from a new place.
    pub(super) fn dispatch(
        &mut self,
        thread: Tracee,
        mut registers: user_regs_struct,
    ) -> io::Result<()> {
        let (subject, own) = (self.subject, self.thread(thread.id)?);
        let lost = || io::Error::other("libm has been unloaded");
        let libm = own
            .space
            .borrow_mut()
            .libm()
            .ok_or_else(lost)?
            .object
            .clone();
        let export = match &libm.library {
            Library::Maths(exports) => exports.get(registers.r11 as usize).ok_or_else(lost)?,
            _ => return Err(lost()),
        };
        let (op, format) = (export.op, export.format);
        let mut site = self.caller(
            thread,
            What::Call {
                kind: export.kind(),
                op,
                format,
                arity: export.signature.counts().0,
            },
        )?;
        if let Some(known) = site.filter(|_| export.wider.is_none()) {
            match op.filter(|_| format.width() > 64) {
                Some(op) if subject.perturbs(self.plan, known) => {
                    return self.compute_call(thread, site, op, format);
                }
                Some(_) => {}
                None => {
                    let at = subject.sites.whereabouts(known);
                    self.report(
                        format!(
                            "`{}`, called at {}, cannot be perturbed",
                            export.name,
                            at.place.line_text()
                        ),
                        at,
                    );
                    site = None;
                }
            }
        }
        let [key, code] = [runtime::CALL_KEYS, runtime::CALL_STUBS]
            .map(|table| u64::from(table) + 8 * registers.rax);
        // Another thread may have taken the slot meanwhile.
        if thread.read_word(key)? == 0 {
            let mut space = own.space.borrow_mut();
            space.calls += 1;
            if space.calls == runtime::CALL_SLOTS {
                return Err(io::Error::other("it calls libm from too many places"));
            }
            let (watches, switch) = (self.plan.watches, self.switch(&space));
            let treatment = site.map(|site| Treatment {
                site,
                perturbs: subject.perturbs(self.plan, site),
                watches,
                switch,
            });
            let made = stub(export, treatment, &mut subject.made().templates);
            let address = space.libm().ok_or_else(lost)?.add(thread, subject, &made)?;
            thread.write(code, &address.to_le_bytes())?;
            thread.write(key, &registers.r10.to_le_bytes())?;
        }
        registers.rip = Routine::Dispatch.address();
        thread.set_registers(registers)
    }
}
