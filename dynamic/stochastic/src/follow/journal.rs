//! The memory that all processes of a run share with the tracer. It outlives a crash.

use crate::error::checked;
use crate::observations::{History, Observations, SiteId};
use crate::patch::runtime::{RECORD_WORDS, RECORDS, cell, slice};
use crate::sites::What;
use crate::tuning::{MAX_WATCHED, SLICES, UNUSUAL_RECORDS};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A slice for each thread, and then a log of operations.
///
/// It is System V shared memory, which a process can attach without a path or a descriptor, and
/// which goes when the last one does.
pub(super) struct Journal {
    pub id: i32,
    words: *const AtomicU64,
    length: usize,
}

/// Where the log starts.
pub(super) const LOG: u64 = SLICES as u64 * slice::BYTES as u64;

impl Journal {
    /// A journal that is to log this many operations.
    pub fn new(watched: u64) -> io::Result<Self> {
        let watched = watched.min(MAX_WATCHED);
        let room = watched + UNUSUAL_RECORDS;
        let bytes = (LOG + RECORDS + 8 * RECORD_WORDS * room) as usize;
        // SAFETY: the kernel picks the address. Linux lets others attach a removed segment.
        let (id, words) = unsafe {
            let id = checked(libc::shmget(
                libc::IPC_PRIVATE,
                bytes,
                libc::SHM_NORESERVE | 0o600,
            ))?;
            let address = checked(libc::shmat(id, std::ptr::null(), 0) as i64);
            libc::shmctl(id, libc::IPC_RMID, std::ptr::null_mut());
            (id, address? as *const AtomicU64)
        };
        let journal = Self {
            id,
            words,
            length: bytes / 8,
        };
        journal.word(LOG + 8).store(watched, Relaxed);
        journal.word(LOG + 16).store(room, Relaxed);
        Ok(journal)
    }

    fn word(&self, offset: u64) -> &AtomicU64 {
        // SAFETY: these words stay mapped, and this process uses them only as atomics.
        let words = unsafe { std::slice::from_raw_parts(self.words, self.length) };
        &words[offset as usize / 8]
    }

    /// The word of a slice that has this offset.
    pub fn in_slice(&self, slice: usize, offset: u32) -> &AtomicU64 {
        self.word(slice as u64 * u64::from(slice::BYTES) + u64::from(offset))
    }

    /// Sets or clears a byte of a slice, and tells whether it was set.
    pub fn swap_flag(&self, slice: usize, offset: u32, is_set: bool) -> bool {
        let (word, bit) = (self.in_slice(slice, offset), 1 << (8 * (offset % 8)));
        bit & if is_set {
            word.fetch_or(bit, Relaxed)
        } else {
            word.fetch_and(!bit, Relaxed)
        } != 0
    }

    pub fn records(&self) -> impl Iterator<Item = [u64; RECORD_WORDS as usize]> {
        let room = (8 * self.length as u64 - LOG - RECORDS) / (8 * RECORD_WORDS);
        let record = |nth| {
            std::array::from_fn(|word| {
                self.word(LOG + RECORDS + 8 * (RECORD_WORDS * nth + word as u64))
                    .load(Relaxed)
            })
        };
        (0..self.word(LOG).load(Relaxed).min(room)).map(record)
    }

    /// The counts and the histories, summed over the first so many slices.
    pub fn read(&self, slices: usize, sites: &[(SiteId, What, SiteId)], into: &mut Observations) {
        let total = |site: SiteId, word: u32| {
            let each =
                (0..slices).map(|slice| self.in_slice(slice, cell(site) + 8 * word).load(Relaxed));
            each.fold(0, u64::wrapping_add)
        };
        for &(site, what, counter) in sites.iter().take(slice::MAX_SITES) {
            if let Some((.., results)) = what.operation()
                && let times @ 1.. = total(counter, 0)
            {
                into.counts
                    .insert(site, times.saturating_mul(results.into()));
            } else if let What::Decision { .. } = what
                && let times @ 1.. = total(site, 1)
            {
                into.histories.insert(
                    site,
                    History {
                        times,
                        sum: total(site, 0),
                        order: total(site, 2),
                    },
                );
            }
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // SAFETY: nothing refers to the words any more.
        unsafe { libc::shmdt(self.words.cast()) };
    }
}
