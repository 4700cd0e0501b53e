//! Tells operations apart by the chain of calls that leads to them.

use super::Session;
use crate::binary::{Library, Registers};
use crate::observations::SiteId;
use crate::patch::runtime::{arguments, slice};
use crate::process::Tracee;
use crate::sites::What;
use crate::tuning::MAX_FRAMES;
use fpverify_cfa::Id;
use libc::user_regs_struct;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

impl Session<'_> {
    fn stack_entries(&self, slice: usize) -> impl Iterator<Item = &std::sync::atomic::AtomicU64> {
        (0..slice::STACK_SLOTS).map(move |slot| {
            self.journal
                .in_slice(slice, slice::STACKS + slot * slice::STACK_BYTES + 8)
        })
    }

    pub(super) fn forget_stacks(&self, slice: usize) {
        self.stack_entries(slice)
            .for_each(|entry| entry.store(0, Relaxed));
    }

    /// Records a new chain of calls in the thread's table.
    pub(super) fn enter_stack(
        &mut self,
        thread: Tracee,
        registers: user_regs_struct,
    ) -> io::Result<()> {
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
    pub(super) fn stack(
        &self,
        thread: Tracee,
        site: SiteId,
        mut registers: Registers,
    ) -> io::Result<(String, Vec<[u64; 2]>)> {
        let (space, own) = (self.thread(thread.id)?.space, self.subject.sites.get(site));
        let (mut object, mut address) = (own.object, own.address);
        if let What::Call { .. } = own.what {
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
                if let Some(earlier) = frames.iter().position(|&own| own == frame) {
                    frames.truncate(earlier);
                }
                frames.push(frame);
            }
        }
        Ok((
            Vec::from_iter(frames.iter().rev().map(|frame| frame.index().to_string())).join(" "),
            returns,
        ))
    }
}
