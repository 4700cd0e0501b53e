//! Answers each stop of a run that is about its arithmetic.

use super::journal::{Journal, LOG};
use super::software;
use super::space::Space;
use super::subject::Subject;
use super::timeline::Tracker;
use super::watch;
use crate::binary::{Library, Mark, Object, Registers, Role, role};
use crate::error::{Error, refusal};
use crate::observations::{Observations, SiteId};
use crate::patch::runtime::{self, Routine, arguments, cell, slice};
use crate::patch::{Switch, Treatment, Variant, stub};
use crate::plan::{Plan, Timeline};
use crate::process::{self, Ending, Finished, Guide, Job, Tracee};
use crate::sites::{self, Site, What, Whereabouts};
use crate::tuning::{MANY_STOPS, MAX_FRAMES, MAX_GENERATED_BYTES, SLICES};
use fpverify_cfa::{FloatOp, Format, Id};
use fpverify_interpreter::stochastic::{Numbers, Random, Rounding};
use fpverify_report::Diagnostic;
use iced_x86::{Decoder, DecoderOptions};
use libc::user_regs_struct;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::io;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

#[derive(Clone)]
struct Thread {
    space: Rc<RefCell<Space>>,
    /// Its part of the journal.
    slice: usize,
}

struct Session<'s> {
    subject: &'s Subject<'s>,
    plan: &'s Plan,
    journal: Journal,
    threads: FxHashMap<i32, Thread>,
    /// How many threads have started.
    started: usize,
    numbers: Numbers,
    tracker: Tracker<'s>,
    /// How long after the experiment this run started.
    delay: Duration,
    /// How often a thread has stopped for the tracer.
    stops: u64,
    unperturbed: Vec<Diagnostic>,
}

/// Runs the program to its end, whatever that is.
pub(crate) fn run(
    subject: &Subject,
    plan: &Plan,
    job: Job,
) -> Result<(Finished, Observations), Error> {
    let job = &Job {
        follows_output: plan.timeline() == Some(Timeline::Output),
        ..job
    };
    let watched = if plan.watches {
        subject.request.watched
    } else {
        0
    };
    process::on_own_thread(|| {
        let mut session = Session {
            subject,
            plan,
            journal: Journal::new(watched)
                .map_err(Error::during("make shared memory (see `ulimit -v`)"))?,
            threads: FxHashMap::default(),
            started: 0,
            numbers: Numbers::new(plan.seed),
            tracker: Tracker::new(plan.contexts()),
            delay: subject.started.elapsed(),
            stops: 0,
            unperturbed: Vec::new(),
        };
        let finished = process::run(job, &subject.command, &mut session)?;
        if finished.ending == Ending::OutOfTime
            && session.stops > MANY_STOPS
            && subject.request.timeout.is_none()
        {
            return Err(refusal(
                "a run took too long over operations that are computed in software, such as those of `_Float128`, or of \
                 `long double` in any rounding but `random`; give it more time with --timeout",
            ));
        }
        session.enter_context(String::new());
        let (sites, mut observations) = (subject.sites.all(), Observations::default());
        session
            .journal
            .read(session.started.min(SLICES), &sites, &mut observations);
        observations.events = watch::events(session.journal.records(), watched, &sites);
        (observations.contexts, observations.unperturbed) =
            (session.tracker.noted, session.unperturbed);
        Ok((finished, observations))
    })
}

impl Guide for Session<'_> {
    fn has_executed(&mut self, thread: Tracee) -> io::Result<()> {
        // Every run is told that it started when the experiment did.
        let shift = [
            !self.delay.as_secs(),
            1_000_000_000 - u64::from(self.delay.subsec_nanos()),
        ];
        let space = Space::start(thread, self.journal.id, |journal| {
            runtime::data(&mut self.numbers, journal + LOG, shift)
        })?;
        self.adopt(thread, Rc::new(RefCell::new(space)))?;
        let vector = std::fs::read(thread.entry("auxv"))?;
        let mut pairs = vector
            .as_chunks()
            .0
            .as_chunks()
            .0
            .iter()
            .map(|pair: &[[u8; 8]; 2]| pair.map(u64::from_le_bytes));
        let entry = pairs
            .find(|&[key, _]| key == libc::AT_ENTRY)
            .map(|[_, entry]| entry);
        match self.subject.objects.read(&thread.entry("exe"))?.zip(entry) {
            Some((object, entry)) => self.load(thread, entry.wrapping_sub(object.entry), object),
            None => Err(io::Error::other("it is no x86-64 program")),
        }
    }

    fn has_spawned(&mut self, parent: i32, child: Tracee, shares_memory: bool) -> io::Result<()> {
        let space = self.thread(parent)?.space;
        self.adopt(
            child,
            if shares_memory {
                space.clone()
            } else {
                Rc::new(RefCell::new(space.borrow().forked()))
            },
        )
    }

    fn has_ended(&mut self, thread: i32) {
        self.threads.remove(&thread);
    }

    fn has_mapped(
        &mut self,
        thread: Tracee,
        addresses: Range<u64>,
        is_writable: bool,
        file: Option<(i32, u64)>,
    ) -> io::Result<()> {
        let space = self.thread(thread.id)?.space;
        if let Some((descriptor, offset)) = file
            && let Some(object) = self
                .subject
                .objects
                .read(&thread.entry(&format!("fd/{descriptor}")))?
            && let Some(segment) = object
                .segments
                .iter()
                .find(|own| own.is_code && own.offset & !0xfff == offset)
        {
            let bias =
                (addresses.start + segment.offset - offset).wrapping_sub(segment.addresses.start);
            return self.load(thread, bias, object);
        }
        // A program may change the protection of its own code, to hook or to relocate it.
        if space.borrow_mut().at(addresses.start).is_some() && thread.maps_file_at(addresses.start)
        {
            return Ok(());
        }
        space.borrow_mut().vacate(&addresses);
        match is_writable {
            true => space.borrow_mut().writable_code.push(addresses),
            false => self.inspect_generated(thread, &addresses),
        }
        Ok(())
    }

    fn is_leaving(&mut self, thread: Tracee) {
        let code = self
            .thread(thread.id)
            .map(|own| std::mem::take(&mut own.space.borrow_mut().writable_code));
        code.iter()
            .flatten()
            .for_each(|addresses| self.inspect_generated(thread, addresses));
    }

    fn is_printing(&mut self, text: &[u8]) {
        if let Some(context) = self.tracker.after_printing(text) {
            self.enter_context(context);
        }
    }

    fn has_trapped(&mut self, thread: Tracee) -> io::Result<bool> {
        let mut registers = thread.registers()?;
        self.stops += 1;
        match Routine::at(registers.rip) {
            Some(Routine::Software) => self.compute(thread, registers.rsp + 8)?,
            Some(Routine::Dispatch) => self.dispatch(thread, registers)?,
            Some(Routine::Stack) => self.enter_stack(thread, registers)?,
            _ => {
                registers.rip = registers.rip.wrapping_sub(1);
                return self.reach_site(thread, registers);
            }
        }
        Ok(true)
    }
}

impl Session<'_> {
    fn thread(&self, id: i32) -> io::Result<Thread> {
        self.threads
            .get(&id)
            .cloned()
            .ok_or_else(|| io::Error::other("a thread is unknown"))
    }

    /// Gives a new thread a slice of the journal, with a generator of its own.
    fn adopt(&mut self, thread: Tracee, space: Rc<RefCell<Space>>) -> io::Result<()> {
        let slice = self.started % SLICES;
        self.started += 1;
        let state = Random(Random(!self.plan.seed).bits() ^ self.started as u64).bits() as u32 | 1;
        let _ =
            self.journal
                .in_slice(slice, slice::RANDOM)
                .fetch_update(Relaxed, Relaxed, |word| {
                    Some(word >> 32 << 32 | u64::from(state))
                });
        let gs_base = space.borrow().journal + slice as u64 * u64::from(slice::BYTES);
        self.threads.insert(thread.id, Thread { space, slice });
        self.set_switches();
        thread.set_registers(user_regs_struct {
            gs_base,
            ..thread.registers()?
        })
    }

    fn load(&mut self, thread: Tracee, bias: u64, object: Arc<Object>) -> io::Result<()> {
        let has_room = self.thread(thread.id)?.space.borrow_mut().load(
            thread,
            self.subject,
            object.clone(),
            bias,
        )?;
        if let Some(why) = object
            .gap
            .or((!has_room).then_some("the memory around it is taken"))
        {
            let at = Whereabouts {
                object: object.path.clone(),
                ..Whereabouts::default()
            };
            self.report(
                format!(
                    "the arithmetic of {} cannot be perturbed: {why}",
                    object.path.display()
                ),
                at,
            );
        }
        Ok(())
    }

    /// Notes floating-point work that is not perturbed, unless the user has left its place out.
    fn report(&mut self, message: String, at: Whereabouts) {
        let diagnostic = Diagnostic {
            message,
            place: (at.place.line > 0).then(|| at.place.clone()),
            help: Some(
                "if the results do not depend on it, leave it out with --exclude or --include"
                    .into(),
            ),
        };
        if !self.unperturbed.contains(&diagnostic)
            && self.subject.request.selection.admits(None, || at)
        {
            self.unperturbed.push(diagnostic);
        }
    }

    /// Code that a program makes is not patched. It is reported if it seems to compute with floats,
    /// or is gone before it can be read.
    fn inspect_generated(&mut self, thread: Tracee, addresses: &Range<u64>) {
        let is_innocent = |bytes: Vec<u8>| {
            let mut instructions = Decoder::new(64, &bytes, DecoderOptions::NONE).into_iter();
            !instructions.any(|own| matches!(role(&own), Some(Role::Arithmetic(_))))
        };
        let bytes = addresses.end - addresses.start;
        if bytes > MAX_GENERATED_BYTES
            || !thread
                .read(addresses.start, bytes as usize)
                .is_ok_and(is_innocent)
        {
            self.report(
                "the program makes code as it runs, and the arithmetic of that cannot be perturbed"
                    .into(),
                Whereabouts::default(),
            );
        }
    }

    fn switch(&self, space: &Space) -> Switch {
        match self.plan.timeline() {
            Some(Timeline::Stacks) => Switch::Stack,
            None if !space.loaded.iter().any(|loaded| loaded.object.has_marks) => Switch::AlwaysOn,
            _ => Switch::Thread,
        }
    }

    fn enter_context(&mut self, name: String) {
        let touched = (0..self.started.min(SLICES))
            .filter(|&slice| self.journal.swap_flag(slice, slice::TOUCHED, false));
        if touched.count() > 0 && self.plan.timeline() != Some(Timeline::Stacks) {
            self.tracker.note();
        }
        self.tracker.current = name;
        self.set_switches();
    }

    fn set_switches(&self) {
        for Thread { space, slice } in self.threads.values() {
            self.journal.swap_flag(
                *slice,
                slice::ACTIVE,
                self.tracker.is_chosen() && !space.borrow().is_paused,
            );
            if self.plan.timeline() == Some(Timeline::Stacks) {
                self.forget_stacks(*slice);
            }
        }
    }

    fn stack_entries(&self, slice: usize) -> impl Iterator<Item = &std::sync::atomic::AtomicU64> {
        (0..slice::STACK_SLOTS).map(move |slot| {
            self.journal
                .in_slice(slice, slice::STACKS + slot * slice::STACK_BYTES + 8)
        })
    }

    fn forget_stacks(&self, slice: usize) {
        self.stack_entries(slice)
            .for_each(|entry| entry.store(0, Relaxed));
    }

    fn number(&self, object: &Arc<Object>, address: u64, what: What) -> io::Result<SiteId> {
        checked_site(self.subject.sites.number(Site {
            object: object.clone(),
            address,
            what,
            counter: None,
        }))
    }

    /// Deals with a breakpoint at `rip`, if it is one of ours.
    fn reach_site(&mut self, thread: Tracee, mut registers: user_regs_struct) -> io::Result<bool> {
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

    /// The site of the call that a thread has just made. None if that is not the program's own.
    fn caller(&mut self, thread: Tracee, what: What) -> io::Result<Option<SiteId>> {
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
    fn compute(&mut self, thread: Tracee, frame: u64) -> io::Result<()> {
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

    fn compute_call(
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
    fn dispatch(&mut self, thread: Tracee, mut registers: user_regs_struct) -> io::Result<()> {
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

    /// Records a new chain of calls in the thread's table.
    fn enter_stack(&mut self, thread: Tracee, registers: user_regs_struct) -> io::Result<()> {
        let (own, frame, entry) = (self.thread(thread.id)?, registers.rdx, registers.rsi as u32);
        let site = self
            .subject
            .sites
            .checked(thread.read_word(frame)? as u32 as usize);
        let site = site.ok_or_else(|| io::Error::other("the program has overwritten its stack"))?;
        let rbp = thread.read_word(frame + u64::from(arguments::FRAME_POINTER))?;
        let (name, returns) = self.stack(
            thread,
            site,
            Registers {
                rsp: frame + u64::from(arguments::FRAME_BYTES),
                rbp,
            },
        )?;
        self.tracker.current = name;
        self.tracker.note();
        if self
            .stack_entries(own.slice)
            .filter(|entry| entry.load(Relaxed) != 0)
            .count()
            > slice::STACK_SLOTS as usize / 2
        {
            self.forget_stacks(own.slice);
        }
        let is_active = self.tracker.is_chosen() && !own.space.borrow().is_paused;
        let pairs = returns
            .into_iter()
            .take(slice::STACK_BYTES as usize / 16 - 2)
            .flatten();
        let words = [site.index() as u64 | u64::from(is_active) << 32, frame]
            .into_iter()
            .chain(pairs)
            .chain([0]);
        for (word, offset) in words.zip((entry..).step_by(8)) {
            self.journal
                .in_slice(own.slice, offset)
                .store(word, Relaxed);
        }
        Ok(())
    }

    /// The name of the chain of calls that has led to a site, and each return address after its place.
    fn stack(
        &self,
        thread: Tracee,
        site: SiteId,
        mut registers: Registers,
    ) -> io::Result<(String, Vec<[u64; 2]>)> {
        let (
            space,
            Site {
                mut object,
                mut address,
                what,
                ..
            },
        ) = (self.thread(thread.id)?.space, self.subject.sites.get(site));
        if let What::Call { .. } = what {
            registers.rsp += 8;
        }
        let mut frames = vec![self.number(
            &object,
            object.start_of_function(address).unwrap_or(address),
            What::Frame,
        )?];
        let mut returns = Vec::new();
        while let Some((outer, place)) =
            object.unwind(address, registers, |at| thread.read_word(at).ok())
            && let Ok(back @ 1..) = thread.read_word(place)
            && let Some(loaded) = space
                .borrow_mut()
                .at(back - 1)
                .filter(|_| returns.len() < MAX_FRAMES)
        {
            (object, address, registers) = (
                loaded.object.clone(),
                (back - 1).wrapping_sub(loaded.bias),
                outer,
            );
            returns.push([place, back]);
            if matches!(object.library, Library::Other) {
                let frame = self.number(&object, address, What::Frame)?;
                frames.truncate(
                    frames
                        .iter()
                        .position(|&own| own == frame)
                        .unwrap_or(frames.len()),
                );
                frames.push(frame);
            }
        }
        Ok((
            Vec::from_iter(frames.iter().rev().map(|frame| frame.index().to_string())).join(" "),
            returns,
        ))
    }
}

fn checked_site(site: SiteId) -> io::Result<SiteId> {
    match site.index() < slice::MAX_SITES {
        true => Ok(site),
        false => Err(io::Error::other(format!(
            "it reaches more than {} floating-point instructions",
            slice::MAX_SITES
        ))),
    }
}
