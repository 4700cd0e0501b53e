//! Answers each stop of a run that is about its arithmetic.

mod breakpoints;
mod calls;
mod stacks;

use super::journal::{Journal, LOG};
use super::space::Space;
use super::subject::Subject;
use super::timeline::Tracker;
use super::watch;
use crate::binary::{Object, Role, role};
use crate::error::{Error, refusal};
use crate::observations::{Observations, SiteId};
use crate::patch::Switch;
use crate::patch::runtime::{self, Routine, slice};
use crate::plan::{Plan, Timeline};
use crate::process::{self, Ending, Finished, Guide, Job, Tracee};
use crate::sites::{Site, What, Whereabouts};
use crate::tuning::{MANY_STOPS, MAX_GENERATED_BYTES, SLICES};
use fpverify_cfa::Id;
use fpverify_interpreter::stochastic::{Numbers, Random};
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
            let at = Whereabouts::of(&object);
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
        let help = "if the results do not depend on it, leave it out with --exclude or --include";
        let place = (at.place.line > 0).then(|| at.place.clone());
        let diagnostic = Diagnostic::advice(message, help).at(place);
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

    fn number(&self, object: &Arc<Object>, address: u64, what: What) -> io::Result<SiteId> {
        checked_site(self.subject.sites.number(Site {
            object: object.clone(),
            address,
            what,
            counter: None,
        }))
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
